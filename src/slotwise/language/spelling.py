"""Which known words a typed word may stand for: its typos mended, and its other inflections."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from rapidfuzz import process
from rapidfuzz.distance import OSA

from slotwise.language.wordlists import WordLists

_SHORTEST_STEM = 3
_SHORTEST_TYPO = 4
_SHORTEST_WITH_WRONG_INITIAL = 6
_SHORTEST_WITH_TWO_TYPOS = 8
_MOST_TYPO_READINGS = 8


class Speller:
    def __init__(self, known: Iterable[str], lists: WordLists) -> None:
        self._lists = lists
        self._known = dict.fromkeys(known)
        self._endings = lists.endings | {""}
        self._by_outline: dict[str, list[str]] = defaultdict(list)
        for word in self._known:
            if len(word) >= _SHORTEST_TYPO and word.isalpha():
                for outline in _outlines(word):
                    self._by_outline[outline].append(word)

    def __contains__(self, word: str) -> bool:
        return word in self._known

    def similar(self, word: str) -> list[str]:
        """The other known words that `word` may stand for. A number or a code stands only for itself."""
        if word in self._lists.function_words or not word.isalpha():
            return []
        found = set(self._inflections(word))
        if len(word) >= _SHORTEST_TYPO and word not in self._lists.everyday_words:
            found.update(self._corrections(word))
        if self._lists.compounds:
            found.update(self._compound_parts(word))
        return sorted(found - self._lists.function_words - {word})

    def _inflections(self, word: str) -> Iterator[str]:
        for cut in range(_SHORTEST_STEM, len(word) + 1):
            if word[cut:] in self._endings:
                # "car" and "cars" are one word, but "cars" and "care" are two: a short stem takes only short endings.
                room = 99 if cut > _SHORTEST_STEM else 1 if cut == len(word) else 2
                if len(word) - cut <= room:
                    forms = (word[:cut] + ending for ending in self._endings if len(ending) <= room)
                    yield from filter(self._known.__contains__, forms)

    def _corrections(self, word: str) -> Iterator[str]:
        edits = 2 if len(word) >= _SHORTEST_WITH_TWO_TYPOS else 1
        for outline in _outlines(word):
            choices = self._by_outline.get(outline, ())
            close = process.extract(word, choices, scorer=OSA.distance, score_cutoff=edits, limit=_MOST_TYPO_READINGS)
            yield from (known for known, distance, _ in close if _is_likely_typo(word, known, distance))

    def _compound_parts(self, word: str) -> Iterator[str]:
        for cut in range(_SHORTEST_STEM, len(word) - _SHORTEST_STEM):
            yield from self._inflections(word[:cut]) if cut > _SHORTEST_STEM else {word[:cut]} & self._known.keys()
            if word[cut:] in self._known:
                yield word[cut:]


def _outlines(word: str) -> tuple[str, str, str]:
    """One typo leaves at least one of these as it was, so only words that share one need comparing."""
    return f"{word[:2]}-", f"-{word[-2:]}", f"{word[0]}-{word[-1]}"


def _is_likely_typo(typed: str, known: str, distance: float) -> bool:
    """Short words lie close together ("best", "west"; "worth", "north"), so they must agree in more."""
    shorter, longer = sorted((len(typed), len(known)))
    if distance > 1:
        return shorter >= _SHORTEST_WITH_TWO_TYPOS and typed[0] == known[0]
    if longer == _SHORTEST_TYPO:
        return sorted(typed) == sorted(known)
    return typed[0] == known[0] or longer >= _SHORTEST_WITH_WRONG_INITIAL or sorted(typed) == sorted(known)
