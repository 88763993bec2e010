"""What a message asks for besides a search, by the patterns of the language's `intents` phrasebook."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property
from itertools import pairwise
from typing import Any, NamedTuple

from slotwise.dialogue import IntentName, Slot
from slotwise.language.attributes import Attributes, ColumnMention, Degree, singular
from slotwise.language.faq import content_words
from slotwise.language.phrasebook import languages_with, load_phrasebook
from slotwise.language.words import Folded, base_language, fold_text, split_words

Span = tuple[int, int]

# Folded text has no capitals, so these are letters that no message holds. The phrasebook writes them as signs.
_NOUN, _COLUMN, _DEGREE, _NAME = "NCGX"
_MASKS = str.maketrans("¤§¶□", _NOUN + _COLUMN + _DEGREE + _NAME)
_SENTENCE_END = re.compile(r"[:;?!：；？！。]|\.(?= |$)")
_MOST_SIDES = 5


class Reading(NamedTuple):
    """An intent as it was worded, before its words are looked up in the rows."""

    name: IntentName
    spans: tuple[Span, ...]
    """The words that said it. The rest of the message is for the search."""
    slot: Slot | None = None
    descending: bool | None = None
    number: int | None = None
    sides: tuple[Span, ...] = ()
    """The words for each thing that is compared."""
    unread: Span | None = None
    """A comparative that fits no column."""
    is_tentative: bool = False
    """The same words may be a plain search or a question about one row, so it is for the rows to decide."""


class IntentReader:
    """One message, as a question about one table. No word within the `names` of its rows or values is a cue."""

    def __init__(self, text: str, attributes: Attributes, language: str, names: Iterable[Span] = ()) -> None:
        self._text, self._attributes, self._language = text, attributes, language
        self._folded, self._names = Folded.of(text, language), list(names)
        words = split_words(text, language)
        self.columns = [it for it in attributes.columns(words) if not _overlaps(it.span, self._names)]
        self._questions = [it for it in attributes.questions(words) if not _overlaps(it.span, self._names)]
        self._degrees = [it for it in attributes.degrees(words) if not _overlaps(it.span, self._names)]
        self._kinds = attributes.likeliest(attributes.named("kind"), words)
        self.nouns = attributes.nouns(words)
        """Where the message says what the rows are called."""

    @cached_property
    def reading(self) -> Reading | None:
        for name in ("help", "more", "list"):
            if found := self._find(name, self._plain):
                return Reading(name, ((0, len(self._text)),), number=_number(found))
        readers = (self._comparison, self._values, self._aggregate, self._count, self._beyond, self._details)
        return next(filter(None, (read() for read in (*readers, self._rows, self._values_in_passing))), None)

    @cached_property
    def superlative(self) -> Degree | None:
        """The last that asks for an order, as "cheapest" does and "at least" does not."""
        barred = [self._span(it) for it in self._find_all("not_order", self._masked)]
        plain = [self._span(it) for it in self._find_all("plain_order", self._masked) if not self._beyond()]
        orders = [it for it in self._degrees[::-1] if it.is_superlative]
        orders += [it for it in self._degrees[::-1] if it.span in plain]
        return next((it for it in orders if not _overlaps(it.span, barred)), None)

    @property
    def questions(self) -> list[ColumnMention]:
        """Such as "how heavy", but not the "how much" of "how much storage"."""
        starts = {it.span[0] for it in self.columns if it.slots[0].is_quantity}
        return [
            it for it in self._questions if starts.isdisjoint(range(it.span[0], it.span[1] + 2)) or it in self.columns
        ]

    @property
    def has_cue(self) -> bool:
        return bool(self.superlative or self.reading or self._find("number_first", self._plain))

    @property
    def claimed(self) -> list[Span]:
        """The words that are about the table itself."""
        return [
            *self.nouns,
            *(it.span for it in (*self.columns, *self._questions)),
            *(it.span for it in self._degrees),
        ]

    @property
    def follows_up(self) -> bool:
        """As "and in Leeds?" does."""
        return self._find("follow_up", self._plain) is not None

    @property
    def is_greeting(self) -> bool:
        return self._find("greeting", self._plain) is not None

    def _comparison(self) -> Reading | None:
        text, degree = self._masked, self._comparative
        comparing, joints = self._find("comparing", text), [*self._find_all("versus", text)]
        ends_clause = (self._span(it) for it in self._find_all("last_degree", text))
        if is_tentative := bool(not degree and self.superlative and _overlaps(self.superlative.span, ends_clause)):
            degree = self.superlative
        vague = None if degree else self._find("vague_comparative", text)
        is_question = bool(degree or vague) and self._find("which", text) is not None
        if not (comparing or joints or is_question):
            return None
        joints += self._find_all("joining" if comparing else "or", text)
        joints += self._find_all("than", text) if is_question else []
        columns = [*self._questions, *(it for it in self.columns if not it.slots[0].names_row)]
        column = degree or next(iter(columns), None)
        cuts = [
            it.span() for it in (comparing, vague, *self._find_all("which", text), *_SENTENCE_END.finditer(text)) if it
        ]
        cuts += [it.span() for it in self._find_all("average", text)] + ([self._within(column.span)] if column else [])
        cuts += [self._within(it.span) for it in self._degrees if degree and it != degree and it.slots == degree.slots]
        sides = self._sides([it.span() for it in joints], cuts)
        rest = rest_of(self._text, [*map(self._original, cuts), *self.nouns], self._language)
        if len(sides) == 1 or ((rest or is_tentative or vague) and not sides):
            return None
        slot, descending = column.slots[0] if column else None, degree.descending if degree else None
        unread = self._span(vague, "unread") if vague and vague.groupdict().get("unread") else None
        whole = ((0, len(self._text)),)
        return Reading("compare", whole, slot, descending, None, sides, unread, is_tentative or vague is not None)

    def _sides(self, joints: list[Span], cuts: list[Span]) -> tuple[Span, ...]:
        """What stands around the joints, up to the nearest cuts. A cut beside a joint is a part of it."""
        if not joints:
            return ()
        text = self._masked
        cuts = [cut for cut in cuts if not _overlaps(cut, joints)]
        joints = sorted([*joints, *(cut for cut in cuts for joint in joints if 0 <= joint[0] - cut[1] <= 1)])
        start = max((end for _, end in cuts if end <= joints[0][0]), default=0)
        end = min((begin for begin, _ in cuts if begin >= joints[-1][1]), default=len(text))
        commas = [it.span() for it in re.finditer("[,，、]", text) if start <= it.start() < end]
        edges = sorted([(start, start), *joints, *commas, *(it for it in cuts if start < it[0] < end), (end, end)])
        stretches = (self._original((left[1], right[0])) for left, right in pairwise(edges) if left[1] < right[0])
        return tuple(it for it in stretches if split_words(self._text[it[0] : it[1]], self._language))[:_MOST_SIDES]

    def _values(self) -> Reading | None:
        if self._find("about_a_row", self._masked):
            return None
        texts = self._with_columns, self._with_columns_but_kinds  # The "kind" of "what kind of" names a column too.
        for found in (it for text in texts for it in self._find_all("values", text)):
            groups = {name: self._span(found, name) for name, words in found.groupdict().items() if words}
            named = [it.slots for it in self.columns if it.span in groups.values() and it.span != groups.get("kept")]
            slots = self._kinds if "kinds" in groups else next(iter(named), ())
            slots = tuple(it for it in slots if not it.names_row and it.role not in ("prose", "contact"))
            is_flag = slots and "choice_column" in groups and slots[0].type == "boolean"
            if slots and not is_flag and not ("text_column" in groups and slots[0].type != "string"):
                (start, end), kept = self._span(found), groups.get("kept")
                return Reading("values", ((start, kept[0]), (kept[1], end)) if kept else ((start, end),), slots[0])
        return None

    def _values_in_passing(self) -> Reading | None:
        """As in "which breweries are in Oregon?" and "how much are the gloves?"."""
        if self._find("about_rows", self._masked) or self._degrees:
            return None
        if (found := self._find("prices", self._plain)) and (price := self._attributes.named("price")):
            return Reading("values", (self._span(found),), price[0], is_tentative=True)
        found = self._find("which_column", self._with_columns)
        for slots, (start, end) in self.columns if found else ():
            said = self._text[start:end].lower()
            is_asked = found and self._span(found, "column") == (start, end) and singular(said, self._language) != said
            if is_asked and slots[0].type == "string" and slots[0].informable and not slots[0].names_row:
                return Reading("values", ((start, end),), slots[0], is_tentative=True)
        return None

    def _aggregate(self) -> Reading | None:
        price = self._attributes.named("price")
        columns = [it for it in (*self.columns, *self.questions) if it.slots[0].type == "number" or it.slots == price]
        if not columns or self.superlative:
            return None
        for name in ("average", "median", "total"):
            # The word may be a part of the column's name, and "mean" counts only before a column.
            if found := self._find(name, self._plain) or self._find(name, self._with_columns):
                start, end = self._span(found)
                column = min(columns, key=lambda it: max(it.span[0] - end, start - it.span[1] + 1))
                bounded = [self._span(it) for it in self._find_all("not_aggregate", self._with_columns)]
                bounded += [self._span(it) for it in self._find_all("not_aggregate", self._plain)]
                if not _overlaps((start, end), bounded) and not _overlaps(column.span, bounded):
                    said = (it.span for it in columns if it.slots == column.slots)
                    slot = column.slots[0]  # Price bands have no average, so they are listed.
                    return Reading(name if slot.type == "number" else "values", ((start, end), *said), slot)
        return None

    def _count(self) -> Reading | None:
        found = self._find("count", self._with_columns)
        return Reading("count", (self._span(found),), is_tentative=True) if found else None

    def _beyond(self) -> Reading | None:
        degree, text = self._comparative, self._masked
        if degree and (found := self._find("beyond_what", text)):
            side = self._span(found, "side")
            return Reading("beyond", (self._span(found),), degree.slots[0], degree.descending, sides=(side,))
        if not degree or degree.is_plain or not _overlaps(degree.span, map(self._span, self._find_all("beyond", text))):
            return None
        than = next((it for it in self._find_all("than", text) if self._span(it)[0] >= degree.span[1]), None)
        sides = self._sides([than.span()], [it.span() for it in _SENTENCE_END.finditer(text)])[-1:] if than else ()
        spans = ((degree.span[0], sides[0][1] if sides else degree.span[1]),)
        return Reading("beyond", spans, degree.slots[0], degree.descending, sides=sides)

    def _details(self) -> Reading | None:
        found = self._find("details", self._plain)
        return Reading("details", (self._span(found),)) if found else None

    def _rows(self) -> Reading | None:
        found = self._find("how_many_rows", self._masked)
        if found is None:
            return None
        rating = self._attributes.named("rating") if found.groupdict().get("best") else ()
        if found.groupdict().get("column"):
            rating = next((it.slots for it in self.columns if it.span == self._span(found, "column")), ())
            if rating and rating == self._attributes.named("rank"):
                return None  # The number bounds that column.
        return Reading("list", (self._span(found),), next(iter(rating), None), number=_number(found))

    @cached_property
    def _comparative(self) -> Degree | None:
        barred = [self._span(it) for it in self._find_all("not_comparison", self._masked)]
        return next((it for it in self._degrees if not it.is_superlative and not _overlaps(it.span, barred)), None)

    @cached_property
    def _plain(self) -> str:
        return self._mask(self._mask(self._folded.text, self.nouns, _NOUN), self._names, _NAME)

    @cached_property
    def _with_columns(self) -> str:
        return self._mask(self._plain, (it.span for it in self.columns if it.span not in self.nouns), _COLUMN)

    @cached_property
    def _with_columns_but_kinds(self) -> str:
        return self._mask(self._plain, (it.span for it in self.columns if it.slots != self._kinds), _COLUMN)

    @cached_property
    def _masked(self) -> str:
        return self._mask(self._with_columns, (it.span for it in self._degrees), _DEGREE)

    def _mask(self, text: str, spans: Iterable[Span], mark: str) -> str:
        for start, end in map(self._within, spans):
            text = text[:start] + mark * (end - start) + text[end:]
        return text

    def _within(self, span: Span) -> Span:
        """A span of the message as one of the folded text."""
        return bisect_left(self._folded.origins, span[0]), bisect_left(self._folded.origins, span[1])

    def _original(self, span: Span) -> Span:
        return self._folded.origins[span[0]], self._folded.origins[span[1]]

    def _span(self, found: re.Match[str], group: int | str = 0) -> Span:
        return self._original(found.span(group))

    def _find(self, name: str, text: str) -> re.Match[str] | None:
        return next(self._find_all(name, text), None)

    def _find_all(self, name: str, text: str) -> Iterator[re.Match[str]]:
        return (found for pattern in _patterns(base_language(self._language), name) for found in pattern.finditer(text))


def has_intents(language: str) -> bool:
    return base_language(language) in languages_with("intents")


def is_question(text: str, language: str) -> bool:
    return any(it.search(fold_text(text, language)) for it in _patterns(base_language(language), "question"))


def is_pronoun(text: str, language: str) -> bool:
    return fold_text(text, language) in {fold_text(it, language) for it in _words(language)["pronouns"]}


def word_for(name: str, language: str) -> str:
    return str(_words(language)[name])


def rest_of(text: str, spans: Iterable[Span], language: str) -> str:
    """Return the text without the spans or the opening of a question, or nothing if no content word is left."""
    gone = {at for span in spans for at in range(*span)}
    rest = " ".join("".join(" " if at in gone else it for at, it in enumerate(text)).split())
    if not (content := content_words(rest, language)):
        return ""
    kept = (it for it in split_words(rest, language) if it.text not in _words(language)["opening"])
    return rest[min(next(kept, content[0]).start, content[0].start) :].rstrip(" ?？,，")


def _words(language: str) -> Mapping[str, Any]:
    return dict(load_phrasebook(base_language(language), "intents")["words"])


def _number(found: re.Match[str]) -> int | None:
    return next((int(it) for name, it in found.groupdict().items() if it and name.startswith("number")), None)


def _overlaps(span: Span, others: Iterable[Span]) -> bool:
    return any(start < span[1] and span[0] < end for start, end in others)


@cache
def _patterns(language: str, name: str) -> list[re.Pattern[str]]:
    book = load_phrasebook(language, "intents")

    def expanded(pattern: str) -> str:
        return re.sub(r"(?<!\?P)<(\w+)>", lambda part: f"(?:{expanded(book['parts'][part[1]])})", pattern)

    return [re.compile(expanded(pattern).translate(_MASKS)) for pattern in book["patterns"][name]]
