"""Which known words a typed word may stand for: its typos mended, and its other inflections."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from rapidfuzz import process
from rapidfuzz.distance import OSA, Prefix

from slotwise.language.wordlists import WordLists

_SHORTEST_STEM = 3
_SHORTEST_ROOT = 6
_SHORTEST_TYPO = 4
_SHORTEST_WITH_WRONG_INITIAL = 6
_SHORTEST_WITH_TWO_TYPOS = 8
_MOST_READINGS = 8


class Speller:
    def __init__(self, known: Iterable[str], lists: WordLists) -> None:
        self._lists = lists
        self._known = dict.fromkeys(known)
        self._endings = lists.endings | {""}
        self._short_stem_endings = (lists.short_stem_endings or lists.endings) | {""}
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
            found.update(self._corrections(word), self._relatives(word))
            for stem in self._stems(word):
                if _SHORTEST_WITH_TWO_TYPOS <= len(stem) < len(word):
                    found.update(self._corrections(stem))
        if self._lists.compounds:
            found.update(self._compound_parts(word))
        return sorted(found - self._lists.function_words - {word})

    def _stems(self, word: str) -> list[str]:
        cuts = range(_SHORTEST_STEM, len(word) + 1)
        return [word[:cut] for cut in cuts if word[cut:] in self._endings_after(word[:cut])]

    def _endings_after(self, stem: str) -> frozenset[str]:
        return self._endings if len(stem) > _SHORTEST_STEM else self._short_stem_endings

    def _inflections(self, word: str) -> Iterator[str]:
        forms = (stem + ending for stem in self._stems(word) for ending in self._endings_after(stem))
        return filter(self._known.__contains__, forms)

    def _relatives(self, word: str) -> Iterator[str]:
        """Words that differ only in an ending that no list has: "portugal" and "portuguese"."""
        choices = self._by_outline.get(_outlines(word)[0], ())
        close = process.extract(
            word, choices, scorer=Prefix.similarity, score_cutoff=_SHORTEST_ROOT, limit=_MOST_READINGS
        )
        for known, shared, _ in close:
            shorter, longer = sorted((len(word) - shared, len(known) - shared))
            # A whole word with much added is more often a compound: "cambridge" and "cambridgebelfry".
            if shorter <= 3 and longer <= (5 if shorter else 2):
                yield known

    def _corrections(self, word: str) -> Iterator[str]:
        edits = 2 if len(word) >= _SHORTEST_ROOT else 1
        for outline in _outlines(word):
            choices = self._by_outline.get(outline, ())
            close = process.extract(word, choices, scorer=OSA.distance, score_cutoff=edits, limit=_MOST_READINGS)
            yield from (known for known, distance, _ in close if _is_likely_typo(word, known, distance))

    def _compound_parts(self, word: str) -> Iterator[str]:
        for cut in range(_SHORTEST_STEM, len(word) - _SHORTEST_STEM):
            yield from self._inflections(word[:cut])
            if word[cut:] in self._known:
                yield word[cut:]


def is_slip_for(word: str, known: Iterable[str]) -> bool:
    """Whether it is one slip from a known word, as "agust" and "nex" are."""
    return any(len(it) >= _SHORTEST_TYPO and it[0] == word[0] and OSA.distance(word, it) == 1 for it in known)


def _outlines(word: str) -> tuple[str, str, str]:
    """One typo leaves at least one of these as it was, so only words that share one need comparing."""
    return f"{word[:2]}-", f"-{word[-2:]}", f"{word[0]}-{word[-1]}"


def _is_likely_typo(typed: str, known: str, distance: float) -> bool:
    """Short words lie close together ("best", "west"; "worth", "north"), so they must agree in more."""
    shorter, longer = sorted((len(typed), len(known)))
    same_letters = sorted(typed) == sorted(known)
    if distance > 1:
        return typed[0] == known[0] and (shorter >= _SHORTEST_WITH_TWO_TYPOS or same_letters)
    if longer == _SHORTEST_TYPO:
        return same_letters
    return typed[0] == known[0] or longer >= _SHORTEST_WITH_WRONG_INITIAL or same_letters
