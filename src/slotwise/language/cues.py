"""Set phrases, for the few things that must never be left to a model's guess, such as the yes that makes a booking."""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache

from slotwise.dialogue import Edit, Slot, Value, revise, revise_listed
from slotwise.language.wordlists import one_of, word_lists
from slotwise.language.words import UNSPACED, fold_text, fold_with_origins, split_words

_NEGATION_REACH = 4  # Words.
CLAUSE_END = re.compile(r"[.,;!?，。；！？]| - ")
_WORD_START = rf"(?:(?=[{UNSPACED}])|(?<![^\W{UNSPACED}]))"


class Cues:
    """One message. A cue is the name of a list under `cues` in the language's words."""

    def __init__(self, text: str, language: str) -> None:
        self.text, self._language, self._lists = text, language, word_lists(language)
        self._folded, self._origins = fold_with_origins(text, split_words(text, language))

    def spans(self, cue: str | Iterable[str]) -> list[tuple[int, int]]:
        """Where the text has the cue, or one of the phrases given."""
        phrases = self.phrases(cue)
        # Most cues are nowhere in a message, and a pattern takes a millisecond or two to compile.
        found = _pattern(phrases).finditer(self._folded) if any(map(self._folded.__contains__, phrases)) else ()
        return [(self._origins[it.start()], self._origins[it.end()]) for it in found]

    @property
    def asks(self) -> bool:
        return "?" in self.text or "？" in self.text

    def is_yes(self, also: Iterable[str] = ()) -> bool:
        return self.is_only("yes", [*self.phrases("assent"), *also])

    def has(self, cue: str | Iterable[str]) -> bool:
        return bool(self.spans(cue))

    def asserts(self, cue: str | Iterable[str]) -> bool:
        """It has the cue, with no negation shortly before: not "I don't want to cancel"."""
        return not all(self.is_negated(start) for start, _ in self.spans(cue))

    def is_negated(self, start: int) -> bool:
        return is_negated(self.text, start, self._language)

    def start_before(self, cue: str | Iterable[str], place: int) -> int | None:
        """Where the cue starts, if it stands just before `place`."""
        return next(
            (start for start, end in self.spans(cue) if end <= place and not self.text[end:place].strip()), None
        )

    def opens_with(self, cue: str) -> bool:
        """Courtesies apart."""
        opening = rf"(?:\W|{one_of(self.phrases('courtesy') | self.phrases('no'))})*+{one_of(self.phrases(cue))}"
        return re.match(opening, self._folded) is not None

    def is_only(self, cue: str, also: Iterable[str] = ()) -> bool:
        """It has the cue or one of the phrases `also`, and otherwise nothing but courtesies. A question never does."""
        wanted = self.phrases(cue) | self.phrases(also)
        rest = _pattern(wanted | self.phrases("courtesy")).sub("", self._folded)
        return bool(_pattern(wanted).search(self._folded)) and not re.search(r"[\w?？]", rest)

    def place(self, nouns: Iterable[str] = ()) -> tuple[int, int, int] | None:
        """For "the second one", "option 2" or, with the `nouns` of the rows, "the third inn": its number and span."""
        ordinal, articles = one_of(self._lists.ordinals), one_of(self._lists.articles)
        rows, numbering, courtesy = (one_of(self.phrases(it)) for it in ("row_words", "numbering", "courtesy"))
        # "The first train" and "the last train" are the earliest and the latest, whichever were listed.
        later = one_of(word for word, number in self._lists.ordinals.items() if number > 1)
        definite, named = one_of(self.phrases("definite")), one_of(self.phrases("row_nouns") | self.phrases(nouns))
        patterns = (
            rf"{_WORD_START}(?:{articles} )?(?P<ordinal>{ordinal}) ?{rows}",
            rf"^(?:{articles} )?(?P<ordinal>{ordinal})(?=(?:\W+{courtesy})*\W*$)",
            rf"(?<!\w){numbering} (?P<ordinal>[1-9])(?![\w.,:]\d|\w)",
            rf"(?<!\w){definite} (?P<ordinal>{later}) {named}(?! {one_of(self.phrases('of_a_series'))})",
        )
        for found in filter(None, (re.search(pattern, self._folded) for pattern in patterns)):
            number = self._lists.ordinals.get(found["ordinal"]) or int(found["ordinal"])
            return number, self._origins[found.start()], self._origins[found.end()]
        return None

    def phrases(self, cue: str | Iterable[str]) -> frozenset[str]:
        if isinstance(cue, str):
            return self._lists.cues.get(cue, frozenset())
        return frozenset(fold_text(phrase, self._language) for phrase in cue)


def is_negated(text: str, start: int, language: str, reach: int = _NEGATION_REACH) -> bool:
    """Return whether one of the `reach` words before `start`, in the same clause, is a negation."""
    lead = split_words(CLAUSE_END.split(text[:start])[-1], language)
    return not word_lists(language).negations.isdisjoint(word.text for word in lead[-reach:])


def revise_as_said(slot: Slot, held: Value | None, edits: Collection[Edit], text: str, language: str) -> Value | None:
    """Edits have one relation for "and" and for "or", which only a column of lists tells apart."""
    if not slot.multiple:
        return revise(held, edits, slot.comparison)
    cues = Cues(text, language)
    return revise_listed(held, edits, either=cues.has("either"), afresh=cues.has("replacing"))


@lru_cache(maxsize=1 << 10)
def _pattern(phrases: frozenset[str]) -> re.Pattern[str]:
    return re.compile(f"{_WORD_START}{one_of(phrases)}")
