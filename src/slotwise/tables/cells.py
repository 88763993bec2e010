"""Reading one cell as a number, time or date. Each reader gives None for a cell that is not one."""

import math
import re
import unicodedata
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import NamedTuple

from slotwise.dialogue import Scalar
from slotwise.language import DateOrder, whole_amount, whole_date, whole_time
from slotwise.language.amounts import shortest
from slotwise.tables.units import NO_UNIT, Unit

_MIDNIGHT = re.compile(r"[ T]00:00(?::00(?:\.0+)?)?Z?$")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {ord("￥"): ord("¥"), ord("￡"): ord("£")}
_INVISIBLE = dict.fromkeys([0xAD, 0x200B, 0xFEFF])
_CONTROLS = dict.fromkeys([*range(32), *range(127, 160), *range(8234, 8239), *range(8294, 8298)], " ")
_HALF_CHARACTERS = dict.fromkeys(range(0xD800, 0xE000), "\N{REPLACEMENT CHARACTER}")
_UNPRINTABLE = _INVISIBLE | _CONTROLS | _HALF_CHARACTERS


class Amount(NamedTuple):
    number: int | float
    unit: Unit


class Listed(str):
    """A cell that was a list in its source, as in JSON."""


class Lines(str):
    """A cell that had several lines, which may be the items of a list."""

    separated: str
    """The same with a semicolon between them."""


def tidy(text: str) -> str:
    """One line of text, with no stray spaces and nothing that a terminal would act on."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _COLOUR.sub("", text).translate(_UNPRINTABLE))
    return " ".join(text.split())


def text_cell(text: str) -> str:
    """Return a cell's tidy text, which remembers where its lines ended."""
    if "\n" not in text or len(lines := list(filter(None, map(tidy, text.splitlines())))) < 2:
        return tidy(text)
    cell = Lines(tidy(text))
    cell.separated = "; ".join(line.rstrip(",;") for line in lines)
    return cell


def fold(text: str) -> str:
    """Equal for texts that differ only in case, spacing, width, a closing full stop or the shape of an apostrophe."""
    return _narrow(tidy(text)).casefold().replace("’", "'").removesuffix(".")


def as_scalar(cell: object) -> Scalar:
    """Any reader's cell as text, a number or a boolean. An empty one is ""."""
    match cell:
        case str():
            return text_cell(cell)
        case bool():
            return cell
        case int():
            return cell if abs(cell) < 10**15 else str(cell)
        case float():
            return shortest(cell) if math.isfinite(cell) else ""
        case Decimal():  # As text, an SQL server's 1.200 could be taken for 1200.
            return as_scalar(int(cell) if cell.is_finite() and cell == cell.to_integral_value() else float(cell))
        case None | bytes():
            return ""
        case datetime():
            return cell.strftime("%Y-%m-%d %H:%M").removesuffix(" 00:00")
        case time():
            return cell.isoformat("seconds").removesuffix(":00")
        case timedelta():
            return "{:02}:{:02}".format(*divmod(round(cell.total_seconds() / 60), 60))
        case list() | tuple():
            return Listed(", ".join(str(item) for item in map(as_scalar, cell) if item != ""))
        case dict():
            return ", ".join(f"{as_scalar(key)} {as_scalar(item)}" for key, item in cell.items())
        case _:
            return tidy(str(cell))


def read_amount(cell: Scalar, decimal: str, language: str = "en") -> Amount | None:
    """A number with any currency or unit, given the decimal mark."""
    if not isinstance(cell, str):
        return None if isinstance(cell, bool) else Amount(cell, NO_UNIT)
    found = whole_amount(_narrow(cell), language, decimal)
    return found and Amount(found.number, Unit(found.prefix, found.suffix))


def read_time(cell: Scalar, language: str = "en") -> str | None:
    """HH:MM. Timetables run on past midnight, so 24:08 is a time."""
    return whole_time(_narrow(cell), language) if isinstance(cell, str) else None


def read_date(cell: Scalar, order: DateOrder, language: str = "en") -> str | None:
    """An ISO date, given whether 01/02/2024 is "day-first" or "month-first". A time of midnight is ignored."""
    if not isinstance(cell, str):
        return None
    return whole_date(_narrow(_MIDNIGHT.sub("", cell) if ":" in cell else cell), language, order)


def read_serial_date(cell: Scalar) -> str | None:
    """The date of a spreadsheet's day number, between 1968 and 2064."""
    if re.fullmatch(r"[0-9]{5}", str(cell)) and 25_000 <= int(cell) <= 60_000:
        return (date(1899, 12, 30) + timedelta(days=int(cell))).isoformat()
    return None


def _narrow(text: str) -> str:
    return text if text.isascii() else text.translate(_FULL_WIDTH)
