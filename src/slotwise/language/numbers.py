"""Numbers in digits or words, with their separators, signs and attached units."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import lru_cache

from slotwise.language.wordlists import word_lists
from slotwise.language.words import SCALE, Word

Number = int | float

# Longer runs of digits are codes, and a float would not hold them.
_MOST_DIGITS = 15
_DIGITS_AND_UNIT = re.compile(r"(\d[\d.,/ ]*+)([^\W\d]*+[23]?)")
# Only a minus that touches its number and nothing before it: "3-4" is a range and "a - 4" is punctuation.
_SIGN_AND_POINT = re.compile(r"(?<![^\s(=:<>$€£])(?P<minus>[-−][$€£]?)?(?P<point>\.)?\Z")


def find_numbers(text: str, words: Sequence[Word], language: str) -> Iterator[tuple[Number, int, int]]:
    """Each reading of each number, with its start and end."""
    scaled = -1
    for place, word in enumerate(words):
        if place == scaled or not word.text[0].isdecimal():
            continue
        digits, start, end, scale = word.text, word.start, word.end, 1
        prefix = _SIGN_AND_POINT.search(text, max(start - 3, 0), start)
        if prefix and not word.spelled and not _follows_number(text, words, place):
            start = prefix.start()
            digits = f"0.{digits}" if prefix["point"] else digits
            scale = -1 if prefix["minus"] else 1
        if place + 1 < len(words) and _is_scale(text, word, words[place + 1]):
            scaled, end = place + 1, words[place + 1].end
            scale *= int(words[scaled].text)
        for amount in _amounts(digits, language):
            value = amount * scale
            yield int(value) if value == int(value) else float(value), start, end


def _follows_number(text: str, words: Sequence[Word], place: int) -> bool:
    """As the 4 of "3 -4" does."""
    return place > 0 and words[place - 1].text.isdecimal() and text[words[place - 1].end : words[place].start] == " -"


def _is_scale(text: str, word: Word, following: Word) -> bool:
    """As in "1.5 million"."""
    is_next = following.spelled and not word.spelled and not text[word.end : following.start].strip()
    return is_next and SCALE.fullmatch(following.text) is not None


@lru_cache(maxsize=1 << 12)
def _amounts(word: str, language: str) -> tuple[Decimal, ...]:
    found = _DIGITS_AND_UNIT.fullmatch(word)
    if not found or sum(map(str.isdecimal, found[1])) > _MOST_DIGITS:
        return ()
    digits, unit = found.groups()
    plain = [number for mark in word_lists(language).decimal_marks if (number := _ungrouped(digits, mark))]
    if not plain:  # The other convention ("4,5" in English), or a list ("3/4").
        plain = [part for part in re.split(r"[,/ ]", digits) if re.fullmatch(r"\d+(\.\d+)?", part)]
        plain += [number for mark in ".," if (number := _ungrouped(digits, mark))]
    return tuple(dict.fromkeys(Decimal(number) * (1000 if unit == "k" else 1) for number in plain))


def _ungrouped(digits: str, decimal_mark: str) -> str | None:
    """The number as Python writes it, if it is well formed with this decimal mark."""
    group = "[, ]" if decimal_mark == "." else "[. ]"
    whole = rf"\d+|[1-9]\d{{0,2}}(?:{group}\d{{2,3}})*{group}\d{{3}}"  # Groups of two are Indian: 1,20,000.
    found = re.fullmatch(rf"({whole})(?:[{decimal_mark}](\d+))?", digits)
    return f"{re.sub(group, '', found[1])}.{found[2] or 0}" if found else None
