"""A column's currency or unit."""

import re
import unicodedata
from typing import NamedTuple

from slotwise.language.words import UNSPACED

_CURRENCY_NAME = re.compile(r"(pound|dollar|euro)s?|gbp|usd|eur|chf|inr|万?元", re.IGNORECASE)
_OF_YEARS = ("年", "AD", "CE", "BC", "BCE", "yyyy", "YYYY")


class Unit(NamedTuple):
    """What is written before and after each number of a column."""

    prefix: str = ""
    suffix: str = ""

    @staticmethod
    def named(name: str) -> "Unit":
        if name and unicodedata.category(name[-1]) == "Sc":
            return Unit(prefix=name)
        return Unit(suffix=f" {name}" if name[:1].isalpha() and not re.match(f"[{UNSPACED}]", name) else name)

    @property
    def name(self) -> str:
        return f"{self.prefix}{self.suffix}".strip()

    @property
    def is_money(self) -> bool:
        return bool(_CURRENCY_NAME.fullmatch(self.name)) or "Sc" in map(unicodedata.category, self.name)

    def write(self, number: float, *, is_price: bool = False) -> str:
        """Money is rounded to hundredths, except that a small price such as €1.459 a litre keeps four digits."""
        size = abs(number)
        if self.is_money or is_price:
            size = round(size, 2) if size >= 10 else float(f"{size:.4g}")
        # Four bare digits may be a year, which has no comma.
        grouping = "," if (self.name and self.name not in _OF_YEARS) or size >= 10_000 else ""
        digits = format(size, f"{grouping}.15g")
        if self.is_money and size != int(size) and size == round(size, 2):
            digits = f"{size:,.2f}"
        return f"{'-' if number < 0 else ''}{self.prefix}{digits}{self.suffix}"


NO_UNIT = Unit()
