"""Finding a name of several words from some of them: "the acorn" for "acorn guest house"."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from slotwise.language.wordlists import WordLists
from slotwise.language.words import glue

_LONGEST_NAME = 16
# A word or pair found in more names than this tells none of them apart. The cap also keeps the cost of a search flat.
_MOST_NAMES_PER_ANCHOR = 24
_MOST_NAMES_PER_SPAN = 6
_FUNCTION_WORD_WEIGHT = 0.2
_ENOUGH_COVERAGE = 0.5
_ENOUGH_WITH_RAREST_WORD = 0.25

Readings = Sequence[Sequence[str]]
"""For each word of a text, the word itself and then the known words that it may stand for."""


class Run(NamedTuple):
    """The words `first:stop` of a text, which hold the share `coverage` of a name."""

    name: int
    first: int
    stop: int
    coverage: float
    complete: bool
    """They are all of the name's words, in order, and no others."""


class _Profile(NamedTuple):
    """A name prepared for comparison. Sets of its words are bit masks."""

    pieces: dict[str, int]
    shares: list[float]
    telling: int


class NameIndex:
    """An inverted index of words and neighbouring pairs. A rare one anchors a run, which then grows both ways."""

    def __init__(self, names: Sequence[tuple[str, ...]], lists: WordLists) -> None:
        self._names = names
        self._function_words = lists.function_words
        self._weak_words = lists.function_words | lists.everyday_words
        postings: dict[str, list[int]] = defaultdict(list)
        for index, words in enumerate(names):
            if 1 < len(words) <= _LONGEST_NAME:
                for piece in {*words, *map(glue, words, words[1:])}:
                    postings[piece].append(index)
        self._common = {piece: len(found) for piece, found in postings.items() if len(found) > _MOST_NAMES_PER_ANCHOR}
        self._anchors = {piece: tuple(found) for piece, found in postings.items() if piece not in self._common}
        self._profile = lru_cache(maxsize=1 << 13)(self._make_profile)

    def find(self, readings: Readings) -> Iterator[Run]:
        by_span: dict[tuple[int, int], list[Run]] = defaultdict(list)
        grown_to: dict[int, int] = {}
        for place, anchor in self._anchors_in(readings):
            for name in self._anchors[anchor]:
                if grown_to.get(name, 0) <= place:
                    run = self._grow(name, place, readings)
                    grown_to[name] = run.stop if run else place + 1
                    if run:
                        by_span[run.first, run.stop].append(run)
        for runs in by_span.values():
            yield from sorted(runs, key=lambda run: -run.coverage)[:_MOST_NAMES_PER_SPAN]

    def _anchors_in(self, readings: Readings) -> Iterator[tuple[int, str]]:
        for place, options in enumerate(readings):
            if options[0] in self._function_words:
                continue
            if not self._is_weak(options[0]):
                yield from (
                    (place, option) for option in options if option in self._anchors and not self._is_weak(option)
                )
            if place + 1 < len(readings) and readings[place + 1][0] not in self._function_words:
                pairs = (glue(left, right) for left in options for right in readings[place + 1])
                yield from ((place, pair) for pair in pairs if pair in self._anchors)

    def _is_weak(self, word: str) -> bool:
        """On its own it is short for nothing."""
        return word in self._weak_words or (len(word) < 3 and word.isascii()) or (len(word) < 4 and word.isdigit())

    def _make_profile(self, name: int) -> _Profile:
        words = self._names[name]
        pieces: dict[str, int] = defaultdict(int)
        for place, word in enumerate(words):
            pieces[word] |= 1 << place
        for place, pair in enumerate(map(glue, words, words[1:])):
            pieces[pair] |= 0b11 << place
        weights = [self._weight(word) for word in words]
        # People shorten a name to its start or to its rarest word.
        telling = sum(1 << place for place, weight in enumerate(weights) if place == 0 or weight == max(weights))
        return _Profile(dict(pieces), [weight / sum(weights) for weight in weights], telling)

    def _weight(self, word: str) -> float:
        """Inverse document frequency."""
        if word in self._function_words:
            return _FUNCTION_WORD_WEIGHT
        return math.log(1 + len(self._names) / (self._common.get(word) or len(self._anchors[word])))

    def _grow(self, name: int, anchor: int, readings: Readings) -> Run | None:
        """The run of the name's words around `anchor`, if it covers enough of the name."""
        pieces, shares, telling = self._profile(name)
        masks = {anchor: _mask(pieces, readings[anchor])}
        covered = masks[anchor]
        for step in (1, -1):
            place, strangers = anchor + step, 0
            while 0 <= place < len(readings) and strangers < 2 and abs(place - anchor) <= len(shares):
                mask = _mask(pieces, readings[place])
                if mask & ~covered or (mask and mask == masks.get(place - step)):
                    masks[place] = mask
                    covered |= mask
                else:
                    strangers += 1
                place += step

        places = sorted(masks)
        content = [place for place in places if readings[place][0] not in self._function_words]
        in_order = [masks[place] for place in places]
        if covered == (1 << len(shares)) - 1 and places[-1] - places[0] < len(places) and in_order == sorted(in_order):
            return Run(name, places[0], places[-1] + 1, 1.0, complete=True)
        coverage = sum(share for bit, share in enumerate(shares) if covered >> bit & 1)
        if coverage < (_ENOUGH_WITH_RAREST_WORD if covered & telling else _ENOUGH_COVERAGE):
            return None
        if len(content) == 1 and self._is_weak(readings[anchor][0]):
            return None
        return Run(name, content[0], content[-1] + 1, coverage, complete=False)


def _mask(pieces: dict[str, int], options: Sequence[str]) -> int:
    for option in options:
        if option in pieces:
            return pieces[option]
    return 0
