"""The columns that customers care about, and the words that mean them: "brands" for Company, "lightest" for Weight."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from slotwise.dialogue import Domain, Schema, Slot
from slotwise.dialogue.caching import per_schema
from slotwise.language.phrasebook import languages_with, load_phrasebook
from slotwise.language.segmentation import dictionary_words
from slotwise.language.slot_quantities import holds_years
from slotwise.language.wordlists import word_lists
from slotwise.language.words import Word, base_language, simplified, split_words

_LONGEST_PHRASE = 8  # Words.
_COMPARATIVE, _SUPERLATIVE = 1, 2
_SHORTEST_HALF = 3  # Letters.
_DEGREE_REACH = 2  # Words between a degree and its column, as in "the most number of votes".

_Phrase = tuple[str, ...]
_Meaning = TypeVar("_Meaning")


class ColumnMention(NamedTuple):
    slots: tuple[Slot, ...]
    """The columns that the words may mean, the likeliest first."""
    span: tuple[int, int]


class Degree(NamedTuple):
    """A comparative or a superlative: "cheaper", "the most votes"."""

    slots: tuple[Slot, ...]
    descending: bool
    is_superlative: bool
    span: tuple[int, int]
    is_plain: bool = False
    """It is a plain adjective too, as Chinese ones are."""


class _Adjective(NamedTuple):
    slots: tuple[Slot, ...]
    """Empty if it takes the column that is named beside it, as "highest" does."""
    end: str
    """The "high", "low", "good" or "bad" end of the scale."""
    grade: int


_Scale = tuple[_Adjective, tuple[int, int]]


class Attributes:
    """One table's columns, as the language's `attributes` phrasebook sees them."""

    def __init__(self, domain: Domain, language: str) -> None:
        self.domain, self._language = domain, language
        base = base_language(language)
        self._book = load_phrasebook(base if base in languages_with("attributes") else "en", "attributes")
        self._found = [(it, slots) for it in self._book["attributes"] if (slots := self._columns_of(it))]
        self.notable = list(
            dict.fromkeys(it.name for its, slots in self._found if not its.get("minor") for it in slots)
        )
        """The names of the columns that customers choose by, the most important first."""

    def named(self, attribute: str) -> tuple[Slot, ...]:
        """Return the columns that best fit an attribute of the phrasebook, such as "price"."""
        return next((slots for it, slots in self._found if it["name"] == attribute), ())

    def columns(self, words: Sequence[Word]) -> list[ColumnMention]:
        """Return where the words name columns."""
        return [
            ColumnMention(self.likeliest(slots, words), (words[first].start, words[stop - 1].end))
            for slots, first, stop in _longest_first([self.stem(word.text) for word in words], self._column_names)
        ]

    def likeliest(self, slots: Sequence[Slot], words: Sequence[Word]) -> tuple[Slot, ...]:
        """Return the columns, and first those with most of their label said: "animal type" for "types of animals"."""
        said = {self.stem(word.text) for word in words} - word_lists(self._language).function_words
        said -= {self.stem(self.domain.spoken_name)}
        return tuple(sorted(slots, key=lambda it: -len(said.intersection(self._stemmed(it.spoken_name)))))

    def is_upward(self, word: str, slot: Slot) -> bool | None:
        """Return whether a comparative asks for more of a column, or None if the word says nothing of it."""
        readings = [it for it in self._adjectives.get((word,), ()) if it.grade == _COMPARATIVE]
        ends = (it.end for it in readings if slot in it.slots or not (it.slots or holds_years(slot)))
        return next((end == "high" for end in ends if end in ("high", "low")), None)

    def nouns(self, words: Sequence[Word]) -> list[tuple[int, int]]:
        """Return where the words say what the rows are called."""
        found = _longest_first([self.stem(word.text) for word in words], self._row_names)
        return [(words[first].start, words[stop - 1].end) for _, first, stop in found]

    def questions(self, words: Sequence[Word]) -> list[ColumnMention]:
        """Return where the words ask for a column without naming it: "how heavy"."""
        found = _longest_first([word.text for word in words], self._asks)
        return [ColumnMention(slots, (words[first].start, words[stop - 1].end)) for slots, first, stop in found]

    def degrees(self, words: Sequence[Word]) -> list[Degree]:
        """Return the comparatives and superlatives that are about one of the table's quantities."""
        adjectives = list(_longest_first([word.text for word in words], self._adjectives))
        columns = [it for it in self.columns(words) if _quantities(it.slots)]
        # A plain adjective says which end is meant, and a column's name leaves that to the degree.
        scales = [
            (_Adjective(it.slots, it.end, 0), (words[first].start, words[stop - 1].end))
            for readings, first, stop in adjectives
            for it in [it for it in readings if it.slots and not it.grade][:1]
        ]
        scales += [(_Adjective(_quantities(it.slots), "high", 0), it.span) for it in columns]
        degrees = []
        for readings, first, stop in adjectives:
            if not (graded := [it for it in readings if it.grade]):
                continue
            span, own, free = (words[first].start, words[stop - 1].end), graded[0], graded[-1]
            is_superlative, is_plain = own.grade == _SUPERLATIVE, len(graded) < len(readings)
            if not free.slots and (beside := self._beside(words, first, stop, scales)):
                scale, (start, end) = beside
                descending = (scale.end == "high") == self._is_high(free.end, scale.slots)
                span = min(start, span[0]), max(end, span[1])
                degrees.append(Degree(scale.slots, descending, is_superlative, span, is_plain))
            elif own.slots:
                degrees.append(Degree(own.slots, own.end == "high", is_superlative, span, is_plain))
        return degrees

    def stem(self, word: str) -> str:
        return word if word in self._plural_labels else singular(word, self._language)

    def _beside(self, words: Sequence[Word], first: int, stop: int, scales: Sequence[_Scale]) -> _Scale | None:
        """The adjective or column that a degree goes with: "least expensive", "most votes", or else "costs less"."""
        starts = set()
        for word in words[stop : stop + 1 + _DEGREE_REACH]:
            starts.add(word.start)
            if word.text not in self._book["labels"]["between"]:
                break
        earlier = words[max(first - 1 - _DEGREE_REACH, 0) : first]
        if not self._book["degrees"].get("follows"):
            earlier = (
                earlier[-2:-1] if earlier and earlier[-1].text in self._book["labels"]["articles"] else earlier[-1:]
            )
        before = (it for word in earlier[::-1] for it in scales if it[1][1] == word.end)
        after = (it for it in scales if it[1][0] in starts and not self._book["degrees"].get("follows"))
        return next(chain(after, before), None)

    def _is_high(self, end: str, slots: tuple[Slot, ...]) -> bool:
        if end in ("high", "low"):
            return (end == "high") != any(it.get("inverted") and slots[0] in own for it, own in self._found)
        is_low_better = any(it.get("better") == "low" and slots[0] in own for it, own in self._found)
        return (end == "good") != is_low_better

    def _columns_of(self, attribute: Mapping[str, Any]) -> tuple[Slot, ...]:
        if attribute["name"] == "price" and self.domain.price:
            return (self.domain.price,)
        fitting = [it for it in self._usable if it.type in attribute.get("types", ["string"]) and not it.names_row]
        for pattern in attribute["columns"]:
            found = [it for it in fitting if any(re.search(pattern, text) for text in _labels(it))]
            if found:
                return tuple(found)
        return ()

    @cached_property
    def _usable(self) -> list[Slot]:
        return sorted((it for it in self.domain.slots if it.is_described), key=lambda it: not it.informable)

    @cached_property
    def _column_names(self) -> dict[_Phrase, tuple[Slot, ...]]:
        """A whole label outranks an attribute's noun, which outranks a part of a label."""
        ignored = {*self._book["labels"]["vague"], *word_lists(self._language).function_words}
        ignored.add(self.stem(self.domain.spoken_name))
        parts: dict[_Phrase, tuple[Slot, ...]] = {}
        labels: dict[_Phrase, tuple[Slot, ...]] = {}
        for slot in [*self._usable, *(it for it in self.domain.slots if it.role == "junk" and it.requestable)]:
            words = self._stemmed(slot.spoken_name)
            labels[words] = (*labels.get(words, ()), slot)
            for part in map(self._stemmed, self._chinese_parts(slot)):
                parts[part] = (*parts.get(part, ()), slot)
            if len(words) == 1 and slot.is_quantity:  # It may be two words run together, as "sugarpercent" is.
                parts |= {part: (slot,) for part in _halves(words[0]) if part not in parts and part[0] not in ignored}
            for part in _runs(words) if " " in slot.spoken_name else ():
                if part[0] not in ignored and (len(part) > 1 or len(part[0]) > 1) and part[-1] not in ignored:
                    parts[part] = (*parts.get(part, ()), slot)
        nouns = {self._stemmed(noun): slots for it, slots in self._found[::-1] for noun in it.get("nouns", ())}
        return {phrase: slots for phrase, slots in (parts | nouns | labels).items() if phrase}

    def _chinese_parts(self, slot: Slot) -> list[str]:
        """A yes or no column without its 是否, or else the words of a longer label: the 地址 of 具体地址."""
        label = simplified(slot.spoken_name)
        if "flag_starts" not in self._book["labels"] or label.isascii():
            return []
        if slot.type == "boolean":
            return [re.sub(self._book["labels"]["flag_starts"], "", label)]
        vague = (*self._book["labels"]["vague"], simplified(self.domain.spoken_name))
        return [word for word, _ in dictionary_words(label) if word[1:] and word not in vague]

    @cached_property
    def _plural_labels(self) -> set[str]:
        """A column of "ratings" beside one of "average rating" is not what "rating" means."""
        meant = {noun: slots for it, slots in self._found for noun in it.get("nouns", ())}
        labels = ((slot, slot.spoken_name) for slot in self._usable)
        return {
            it for slot, it in labels if it not in meant and slot not in meant.get(singular(it, self._language), [slot])
        }

    @cached_property
    def _row_names(self) -> dict[_Phrase, None]:
        nouns = [self._stemmed(it) for it in (self.domain.spoken_name, *self.domain.synonyms)]
        return dict.fromkeys([*nouns, *([nouns[0][-1:]] if " " in self.domain.spoken_name else [])])

    @cached_property
    def _asks(self) -> dict[_Phrase, tuple[Slot, ...]]:
        by_unit: dict[_Phrase, tuple[Slot, ...]] = {
            self._folded(ask.format(unit)): (slot,)
            for slot in self._usable[::-1]
            for unit in (_units(slot) if slot.type == "number" else ())
            for ask in self._book["labels"].get("asking_by_unit", ())
        }
        return by_unit | {self._folded(ask): slots for it, slots in self._found[::-1] for ask in it.get("asks", ())}

    @cached_property
    def _adjectives(self) -> dict[_Phrase, list[_Adjective]]:
        """An attribute's own come before the degrees."""
        scales = [(it, _quantities(slots)) for it, slots in self._found]
        adjectives: dict[_Phrase, list[_Adjective]] = {}
        for scale, slots in [*(it for it in scales if it[1]), (self._book["degrees"], ())]:
            for end in ("high", "low", "good", "bad"):
                for wording, grade in (form for it in scale.get(end, ()) for form in self._forms(it)):
                    adjectives.setdefault(self._folded(wording), []).append(_Adjective(slots, end, grade))
        return adjectives

    def _forms(self, adjective: str) -> list[tuple[str, int]]:
        degrees = self._book["degrees"]
        made = ((_COMPARATIVE, degrees.get("comparative", ())), (_SUPERLATIVE, degrees.get("superlative", ())))
        forms = [(form, grade) for grade, form in enumerate(adjective.split("|"))]
        return [*forms, *((it.format(forms[0][0]), grade) for grade, templates in made for it in templates)]

    def _folded(self, text: str) -> _Phrase:
        return tuple(word.text for word in split_words(text, self._language))

    def _stemmed(self, text: str) -> _Phrase:
        return tuple(map(self.stem, self._folded(text)))


@partial(per_schema, limit=64)
def attributes_of(schema: Schema) -> dict[str, Attributes]:
    return {domain.name: Attributes(domain, schema.language) for domain in schema.domains}


@lru_cache(maxsize=1 << 12)
def singular(word: str, language: str) -> str:
    language = base_language(language)
    rules = load_phrasebook(language, "tables")["singulars"] if language in languages_with("tables") else ()
    return next((re.sub(old, new, word, count=1) for old, new in rules if re.search(old, word)), word)


def _quantities(slots: Iterable[Slot]) -> tuple[Slot, ...]:
    return tuple(slot for slot in slots if slot.is_quantity)


def _labels(slot: Slot) -> tuple[str, str]:
    label = simplified(slot.spoken_name.lower())
    return label, f"{label} {''.join(slot.unit).strip().lower()}".strip()


def _units(slot: Slot) -> set[str]:
    """What a Chinese column counts: 公里 under 万公里, and 页 under 页数."""
    label = simplified(slot.spoken_name)
    return {slot.unit[1].strip().removeprefix("万"), label[:-1] if label.endswith(("数", "级")) else ""} - {""}


def _halves(word: str) -> Iterator[_Phrase]:
    for cut in range(_SHORTEST_HALF, len(word) - _SHORTEST_HALF):
        yield word[:cut], word[cut:]
        if cut > _SHORTEST_HALF + 1:
            yield (word[:cut],)


def _runs(words: _Phrase) -> Iterator[_Phrase]:
    return (words[first:stop] for first in range(len(words)) for stop in range(first + 1, len(words) + 1))


def _longest_first(words: Sequence[str], phrases: Mapping[_Phrase, _Meaning]) -> Iterator[tuple[_Meaning, int, int]]:
    """Each phrase's meaning with its first word and the one after its last. None overlap."""
    first = 0
    while first < len(words):
        stops = range(min(first + _LONGEST_PHRASE, len(words)), first, -1)
        if stop := next((stop for stop in stops if tuple(words[first:stop]) in phrases), None):
            yield phrases[tuple(words[first:stop])], first, stop
        first = stop or first + 1
