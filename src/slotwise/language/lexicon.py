"""Finding listed values in text, however they are spaced, spelled, inflected or shortened.

The matches are candidates for a model to choose among, so a doubtful one is kept, and so is a short one inside a
longer one ("north" in "north indian").
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from typing import Generic, Literal, NamedTuple, TypeVar

from slotwise.language.names import NameIndex, Run
from slotwise.language.spelling import Speller
from slotwise.language.wordlists import word_lists
from slotwise.language.words import folded_words, glue, split_words, squash

Key = TypeVar("Key", bound=Hashable)
Quality = Literal["exact", "near", "partial"]

_BEST_FIRST: tuple[Quality, ...] = ("exact", "near", "partial")
_MOST_WORDS_RUN_TOGETHER = 2


@dataclass(frozen=True, slots=True)
class Match(Generic[Key]):
    """`text[start:end]` names `key`: as listed, with a typo or another ending ("near"), or in part."""

    key: Key
    start: int
    end: int
    quality: Quality


class _Hit(NamedTuple):
    """A wording found at `words[first:stop]`."""

    wording: int
    first: int
    stop: int
    quality: Quality


class Lexicon(Generic[Key]):
    """An index of (wording, key) entries. A wording may have several keys, and a key several wordings."""

    def __init__(self, entries: Iterable[tuple[str, Key]], language: str = "en") -> None:
        self._language = language
        self._lists = word_lists(language)
        keys: dict[tuple[str, ...], list[Key]] = defaultdict(list)
        for wording, key in entries:
            if words := folded_words(wording, language):
                keys[words].append(key)
        self._keys = list(keys.values())
        self._wordings = [self._without_article(words) for words in keys]

        self._by_squashed: dict[str, list[int]] = defaultdict(list)
        for index, (whole, bare) in enumerate(zip(keys, self._wordings, strict=True)):
            self._by_squashed[squash(whole)].append(index)
            if bare != whole:
                self._by_squashed[squash(bare)].append(index)
        self._squashed = sorted(self._by_squashed)

        known = list(chain.from_iterable(self._wordings))
        known += [squash(words) for words in self._wordings if len(words) == _MOST_WORDS_RUN_TOGETHER]
        self._speller = Speller(known, self._lists)
        self._similar = lru_cache(maxsize=1 << 14)(self._speller.similar)
        self._names = NameIndex(self._wordings, self._lists)

    def find(self, text: str) -> list[Match[Key]]:
        """Every match, in the order of the text. Where matches of one key overlap, only the best is given."""
        words = split_words(text, self._language)
        folded = [word.text for word in words]
        hits = list(self._whole_wordings(folded))
        hits += self._names_in_part(folded, hits)
        hits.sort(key=lambda hit: (_BEST_FIRST.index(hit.quality), hit.first - hit.stop))

        matches = []
        taken: dict[Key, set[int]] = defaultdict(set)
        for wording, first, stop, quality in hits:
            for key in self._keys[wording]:
                if taken[key].isdisjoint(range(first, stop)):
                    taken[key].update(range(first, stop))
                    matches.append(Match(key, words[first].start, words[stop - 1].end, quality))
        return sorted(matches, key=lambda match: match.start)

    def _without_article(self, words: tuple[str, ...]) -> tuple[str, ...]:
        # A lone letter, as in "A-level", is more often part of the name.
        is_article = words[0] in self._lists.articles and len(words[0]) > 1
        return words[1:] if is_article and not self._lists.function_words.issuperset(words[1:]) else words

    def _whole_wordings(self, words: Sequence[str]) -> Iterator[_Hit]:
        """From each word, read on for as long as the words, run together, begin some wording."""
        for first, word in enumerate(words):
            squashed, stop = word, first + 1
            while True:
                for wording in self._by_squashed.get(squashed, ()):
                    if not self._is_accident(words[first:stop], wording):
                        yield _Hit(wording, first, stop, "exact")
                if stop == first + 1 or self._may_be_respaced(words[first:stop]):
                    for similar in self._similar(squashed):
                        for wording in self._by_squashed.get(similar, ()):
                            yield _Hit(wording, first, stop, "near")
                if stop == len(words) or not self._begins_a_wording(squashed):
                    break
                squashed, stop = glue(squashed, words[stop]), stop + 1

    def _begins_a_wording(self, squashed: str) -> bool:
        place = bisect_left(self._squashed, squashed)
        return place < len(self._squashed) and self._squashed[place].startswith(squashed)

    def _is_accident(self, words: Sequence[str], wording: int) -> bool:
        """Function words can spell a value by chance, as "so up" does."""
        return len(words) > len(self._wordings[wording]) == 1 and self._lists.function_words.issuperset(words)

    def _may_be_respaced(self, words: Sequence[str]) -> bool:
        """Without this check "north a" would be a typo of "north"."""
        return len(words) <= _MOST_WORDS_RUN_TOGETHER and all(
            len(word) > 2 and word not in self._lists.function_words for word in words
        )

    def _names_in_part(self, words: Sequence[str], whole: list[_Hit]) -> list[_Hit]:
        readings = [[word, *self._similar(word)] for word in words]
        for place, pair in enumerate(map(glue, words, words[1:])):
            if pair in self._speller and self._lists.function_words.isdisjoint(words[place : place + 2]):
                readings[place].append(pair)
                readings[place + 1].append(pair)

        # Words that spell out one name ("kings college") are not short for another ("kings hedges").
        reach = [0] * len(words)
        for hit in whole:
            if hit.quality == "exact":
                reach[hit.first] = max(reach[hit.first], hit.stop)
                for place in range(hit.first + 1, hit.stop):
                    reach[place] = max(reach[place], hit.stop + 1)

        def is_free(run: Run) -> bool:
            return run.complete or run.stop >= reach[run.first]

        return [
            _Hit(run.name, run.first, run.stop, "near" if run.complete else "partial")
            for run in filter(is_free, self._names.find(readings))
        ]
