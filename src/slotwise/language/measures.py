"""The unit in which a number is said, and its size in a column's own unit."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from slotwise.dialogue import Slot
from slotwise.language.wordlists import word_lists
from slotwise.language.words import simplified

Agreement = Literal["quantity", "in_unit", "other_unit"]
"""No unit tells either way; it is the column's; or it is of another kind than the column's."""

MONEY = "¤"
_LARGE_UNITS = {"万": 10**4, "亿": 10**8}
_WORD = re.compile(r"[^\W\d]+")
_CURRENCY_BEFORE = re.compile(r"\b(rs|inr|usd|gbp|eur)\.? ?\Z")
_NEXT_WORD = re.compile(r"[ -]?[^\W\d]+")


def convert(number: float, unit: str, wanted: str, language: str) -> int | float | None:
    """The number in the `wanted` unit, or None unless both are known units of one measure."""
    if (factor := _factor(unit, wanted, language)) is None:
        return None
    return to_12_digits(number * factor)


def to_12_digits(number: float) -> int | float:
    """Return the number without the error of a conversion, and as an int if it is whole."""
    rounded = float(f"{number:.12g}")
    return int(rounded) if rounded.is_integer() else rounded


def units_said(text: str, start: int, end: int, language: str) -> list[str]:
    """The words in and just after a number, of which one may be its unit."""
    following = _NEXT_WORD.match(text, end)
    words = _WORD.findall(text[start:end].casefold())
    if following and (word := following[0].lstrip(" -").casefold()):
        # Where words are not spaced, the unit is the longest start of what follows.
        words += [word] if word.isascii() else [simplified(word[:length]) for length in (3, 2, 1)]
    signs = [sign for sign in text[max(start - 1, 0) : end + 1] if not sign.isalnum()]
    signs += _CURRENCY_BEFORE.findall(text[max(start - 5, 0) : start].casefold())
    return [MONEY] if is_money([*signs, *words], language) else words


class Scale:
    """A number column's unit: the declared one, or else the last word of its name, as in "duration minutes"."""

    def __init__(self, slot: Slot, language: str) -> None:
        declared, name = "".join(slot.unit).strip().casefold(), slot.spoken_name.casefold().split()
        unit = MONEY if is_money([declared], language) else declared or "".join(name[-1:])
        self._unit, self._language, self._highest = unit, language, float(slot.range[1]) if slot.range else 0
        self._words = {word.removesuffix("s") for word in (*name, *declared.split())}
        known = {MONEY, *(other for sizes in word_lists(language).measures.values() for other in sizes)}
        self._foreign = known if unit in known else set()
        self._size = _LARGE_UNITS.get(declared[:1], 1)

    def read(self, number: float, units: Sequence[str]) -> tuple[int | float, Agreement]:
        """For a column in gigabytes, "1 TB" is 1000."""
        if self._size > 1 and (number >= self._size or (MONEY in units and number > self._highest)):
            return to_12_digits(number / self._size), "in_unit"  # In a column of 万, "300万" is 300.
        if converted := next(filter(None, (convert(number, it, self._unit, self._language) for it in units)), None):
            return converted, "in_unit"
        if self._unit == MONEY and "m" in units[:1] and number * 10**5 <= self._highest:  # "Under 1.2m".
            return round(number * 10**6), "in_unit"
        if self._unit in units or any(unit.removesuffix("s") in self._words for unit in units):
            return number, "in_unit"
        return number, "quantity" if self._foreign.isdisjoint(units) else "other_unit"


@lru_cache(maxsize=1 << 10)
def _factor(unit: str, wanted: str, language: str) -> float | None:
    unit, wanted = unit.casefold(), wanted.casefold()
    measures = word_lists(language).measures.values()
    return next((sizes[unit] / sizes[wanted] for sizes in measures if unit in sizes and wanted in sizes), None)


def is_money(words: Sequence[str], language: str) -> bool:
    """One of the words names a currency, or has its sign."""
    names = (word.strip(". ").casefold() for word in words)
    return "Sc" in map(unicodedata.category, "".join(words)) or not word_lists(language).money.isdisjoint(names)
