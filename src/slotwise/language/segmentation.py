"""Cutting Chinese text into words, by jieba's dictionary and a table's own names."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from slotwise.language.words import Word, simplified

_LONGEST_LISTED = 6


class Segment(NamedTuple):
    """One word, as the places of its characters among `split_words`."""

    places: range
    part: str
    """Its part of speech in jieba's notation, or else "name" or "listed"."""


@lru_cache(maxsize=1 << 10)
def dictionary_words(text: str) -> tuple[tuple[str, str], ...]:
    """Return the text's words, in simplified characters, each with its part of speech."""
    import rjieba  # It loads its dictionary, which other languages need not pay for.

    return tuple(rjieba.tag(simplified(text.encode(errors="replace").decode()), False))


def is_in_dictionary(word: str) -> bool:
    """Return whether the dictionary has these characters as one word."""
    return len(dictionary_words(word)) == 1


def segments(
    text: str, words: Sequence[Word], names: Collection[range], is_listed: Callable[[range], bool]
) -> list[Segment]:
    """Return the words of a text, which `split_words` has cut into characters and numbers.

    Each of `names` is one word, unless it is there by accident, as 京东 is in 北京东城. So is each listed phrase that
    is made of whole words.
    """
    parts = _parts(text, words)
    cuts = {*parts, len(words)}
    taken: list[range] = []
    for name in sorted(names, key=lambda it: (not cuts >= {it.start, it.stop}, -len(it), it.start)):
        left = range(max(cut for cut in cuts if cut <= name.start), name.start)
        right = range(name.stop, min(cut for cut in cuts if cut >= name.stop))
        is_clean = not (left and right) and all(len(it) != 1 or is_listed(it) for it in (left, right))
        if is_clean and all(it.stop <= name.start or name.stop <= it.start for it in taken):
            taken.append(name)
    cuts = cuts.difference(*taken) | {edge for it in taken for edge in (it.start, it.stop)}

    found: list[Segment] = []
    for first, stop in pairwise(sorted(cuts)):
        if found and first < found[-1].places.stop:
            continue
        reach = min([first + _LONGEST_LISTED, *(it.start for it in taken if it.start > first)])
        phrases = (range(first, end) for end in range(reach, first, -1) if end in cuts)
        if range(first, stop) in taken:
            found.append(Segment(range(first, stop), "name"))
        elif phrase := next(filter(is_listed, phrases), None):
            found.append(Segment(phrase, "listed"))
        else:
            found.append(Segment(range(first, stop), parts.get(first, "x")))
    return found


def _parts(text: str, words: Sequence[Word]) -> dict[int, str]:
    """The part of speech of each dictionary word, by the place at which it starts.

    The dictionary runs numerals on, as in 万左右, so what follows a number in one is cut into characters.
    """
    tagged = dictionary_words(text)
    edges = list(accumulate((len(it) for it, _ in tagged), initial=0))
    parts: dict[int, str] = {}
    is_after_number = False
    for at, word in enumerate(words):
        number = bisect_right(edges, word.start) - 1
        is_start = edges[number] == word.start
        if is_start or is_after_number or not at:
            parts[at] = tagged[number][1] if is_start else "x"
        is_numeral = word.text[0].isdigit() and (tagged[number][1] == "m" or text[word.start].isdigit())
        is_after_number = is_numeral or (is_after_number and not is_start)
    return parts
