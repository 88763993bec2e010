"""A message about a booking, read a part at a time, so that whatever is left unread can be seen."""

import re
from collections.abc import Iterable
from functools import lru_cache

from slotwise.language.cues import Cues
from slotwise.language.phrasebook import load_phrasebook
from slotwise.language.wordlists import word_lists
from slotwise.language.words import UNSPACED, Word, base_language, fold_text, split_words

Span = tuple[int, int]

BLANK = "□"
"""It stands for what has been read, and is neither a word nor a pause."""

_PAUSE = re.compile(r"[,;!?，。；！？]|\.(?!\w)| [-–—] ")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_ORDINARY = ("ordinary", "greeting", "courtesy", "yes", "assent", "no", "name_if_asked", "name_ends", "change")


class Scan(Cues):
    """A cue is the name of a list in the language's `booking.toml`, or under `cues` in its words.

    A value that is read is *taken*, and cuts the text in two. Other words that are read are just *used*.
    """

    def __init__(self, text: str, language: str) -> None:
        super().__init__(text, language)
        self.language, self.words = language, split_words(text, language)
        self._taken: set[int] = set()
        self._used: set[int] = set()
        self._spans: dict[str, list[Span]] = {}

    def phrases(self, cue: str | Iterable[str]) -> frozenset[str]:
        own = _cues(self.language)
        return own[cue] if isinstance(cue, str) and cue in own else super().phrases(cue)

    def spans(self, cue: str | Iterable[str]) -> list[Span]:
        if not isinstance(cue, str):
            return super().spans(cue)
        if cue not in self._spans:
            self._spans[cue] = super().spans(cue)
        return self._spans[cue]

    def take(self, start: int, end: int) -> None:
        self._taken.update(range(start, end))

    def use(self, start: int, end: int) -> None:
        self._used.update(range(start, end))

    def is_free(self, start: int, end: int) -> bool:
        return self._taken.isdisjoint(range(start, end)) and self._used.isdisjoint(range(start, end))

    def free(self, cue: str | Iterable[str], start: int = 0, end: int | None = None) -> list[Span]:
        """Where the cue stands unread, between `start` and `end`."""
        end = len(self.text) if end is None else end
        return [it for it in self.spans(cue) if start <= it[0] and it[1] <= end and self.is_free(*it)]

    def unread(self, for_values: str = BLANK, also: Iterable[Span] = ()) -> str:
        """The text, of the same length, with what is read and the spans `also` blanked out."""
        blanks = self._used.union(*(range(*span) for span in also))
        return "".join(
            for_values if at in self._taken else BLANK if at in blanks else it for at, it in enumerate(self.text)
        )

    def is_negated(self, start: int) -> bool:
        """A negation reaches no further than the first value after it.

        The "no" of "no make it 3" is an answer, and that of "Friday no Saturday" a correction.
        """
        answers = [
            (left, right)
            for left, right in self.spans("denial")
            if (self.touches(0, left) and not self.touches(right, start))
            or len(self.text[:left].rstrip(" ,")) - 1 in self._taken
            or self.end_after("correction", right)
        ]
        return Cues(self.unread(",", [*answers, *self.spans("neutral")]), self.language).is_negated(start)

    def without(self, cues: Iterable[str], start: int, end: int) -> str:
        """A stretch of the text, less these cues."""
        return "".join(self.text[at] for at in range(start, end) if not any(self.is_within(it, at) for it in cues))

    def is_within(self, cue: str, place: int) -> bool:
        return any(start <= place < end for start, end in self.spans(cue))

    def touches(self, end: int, start: int) -> bool:
        """Whether nothing but spaces or a hyphen lies between."""
        return end <= start and self.text[end:start].strip() in ("", "-")

    def follows(self, cue: str | Iterable[str], place: int) -> bool:
        """Whether what starts at `place` follows the cue."""
        return self.start_before(cue, place) is not None

    def end_after(self, cue: str, place: int) -> int | None:
        """Where the cue ends, if it stands just after `place`."""
        return next((end for start, end in self.spans(cue) if self.touches(place, start)), None)

    def skip_back(self, cue: str, place: int) -> int:
        """The place before any run of the cue's phrases."""
        while (start := self.start_before(cue, place)) is not None:
            place = start
        return place

    def word_after(self, place: int) -> Word | None:
        """The next word, unless punctuation comes first."""
        word = next((word for word in self.words if word.start >= place), None)
        return word if word and self.touches(place, word.start) else None

    def is_before_noun(self, place: int) -> bool:
        """Whether an unread word follows that a number at `place` might count."""
        word = self.word_after(place)
        if word is None or not self.is_free(word.start, word.end) or word.text[0].isdigit():
            return False
        harmless = ("after_number", "courtesy", "name_ends", "joining", "more_beside", "fewer_beside")
        return not self.is_function_word(word.text) and not any(self.is_within(it, word.start) for it in harmless)

    def clause(self, start: int, end: int) -> Span:
        """The stretch around a span that no unread punctuation or conjunction interrupts."""
        breaks = [it.span() for it in _PAUSE.finditer(self.text) if self.is_free(*it.span())] + self.free("conjunction")
        return (
            max((right for _, right in breaks if right <= start), default=0),
            min((left for left, _ in breaks if left >= end), default=len(self.text)),
        )

    def surroundings(self, start: int, end: int) -> Span:
        """The part of a span's clause that has no other value."""
        left, right = self.clause(start, end)
        return (
            max((at + 1 for at in self._taken if left <= at < start), default=left),
            min((at for at in self._taken if end <= at < right), default=right),
        )

    def is_function_word(self, word: str) -> bool:
        return word in self._lists.function_words

    def is_ordinary(self, word: Word) -> bool:
        """Whether it is a word of any request, which tells nothing of a booking's details."""
        if _UNSPACED.match(word.text) and not self.is_function_word(word.text):
            return any(self.is_within(cue, word.start) for cue in _ORDINARY)
        return word.text in _ordinary_words(self.language)

    def strange_words(self, start: int = 0, end: int | None = None) -> list[Word]:
        """The unread words that are not ordinary."""
        words = (it for it in self.words if start <= it.start < (len(self.text) if end is None else end))
        return [it for it in words if self.is_free(it.start, it.end) and not self.is_ordinary(it)]


@lru_cache(maxsize=32)
def _cues(language: str) -> dict[str, frozenset[str]]:
    lists = load_phrasebook(base_language(language), "booking")
    return {name: frozenset(fold_text(it, language) for it in phrases) for name, phrases in lists.items()}


@lru_cache(maxsize=32)
def _ordinary_words(language: str) -> frozenset[str]:
    lists = word_lists(language)
    cues = {**lists.cues, **_cues(language)}
    listed = (word for cue in _ORDINARY for phrase in cues.get(cue, ()) for word in phrase.split())
    return frozenset(word for word in listed if not word.isdecimal()) | lists.function_words
