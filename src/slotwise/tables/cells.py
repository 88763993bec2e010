"""Reading one cell as a number, time or date. Each reader gives None for a cell that is not one."""

import math
import re
import unicodedata
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import NamedTuple

from slotwise.dialogue import Scalar
from slotwise.tables.units import NO_UNIT, Unit

_AMOUNT = re.compile(
    r"(?P<sign>[-−]?)(?P<prefix>(?:[A-Z]{0,2}[$£€¥₹₩₽]|GBP|USD|EUR|CHF|JPY|INR) ?)?(?P<inner_sign>[-−]?)"
    r"(?P<digits>\d(?:[\d.,'’]| (?=\d{3}))*(?<=\d)|\.\d+)(?P<exponent>[eE][-+]\d{1,2})?"
    r"(?P<suffix> ?(?:[^\W\d_]|[%°\"″$£€¥₹₩₽/²]){1,12}(?: per [^\W\d_]+)?)?"
)
_DIGITS = {
    ".": re.compile(r"(?:\d*|[1-9]\d{0,2}(?:[, '’]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d+)?"),
    ",": re.compile(r"(?:\d+|[1-9]\d{0,2}(?:[. '’]\d{3})+)(?:,\d+)?"),
}
_TIME = re.compile(r"(\d{1,2})(?::([0-5]\d)(?::00(?:\.0+)?)?)? ?(?:([ap])\.?m\.?)?", re.IGNORECASE)
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年](\d{1,2})[-/.月](\d{1,2})[日号]?(?:[ T]00:00(?::00(?:\.0+)?)?Z?)?")
_YEAR_LAST = re.compile(r"(\d{1,2})([-/.])(\d{1,2})\2(\d{4}|\d\d)(?: 00:00(?::00)?)?")
_DAY, _MONTH = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?", r"(?P<month>[^\W\d]{3,})\.?"
_IN_WORDS = [
    re.compile(rf"(?:[^\W\d]+,? )?{first}[- ]{second},?[- ](?P<year>\d{{4}}|\d\d)")
    for first, second in ((_DAY, _MONTH), (_MONTH, _DAY))
]
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_INVISIBLE = dict.fromkeys([0xAD, 0x200B, 0xFEFF])
_CONTROLS = dict.fromkeys([*range(32), *range(127, 160), *range(8234, 8239), *range(8294, 8298)], " ")
_HALF_CHARACTERS = dict.fromkeys(range(0xD800, 0xE000), "\N{REPLACEMENT CHARACTER}")
_UNPRINTABLE = _INVISIBLE | _CONTROLS | _HALF_CHARACTERS


class Amount(NamedTuple):
    number: int | float
    unit: Unit


def tidy(text: str) -> str:
    """One line of text, with no stray spaces and nothing that a terminal would act on."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _COLOUR.sub("", text).translate(_UNPRINTABLE))
    return " ".join(text.split())


def fold(text: str) -> str:
    """Equal for texts that differ only in case, spacing, width, a closing full stop or the shape of an apostrophe."""
    return _narrow(tidy(text)).casefold().replace("’", "'").removesuffix(".")


def plain(cell: object) -> Scalar:
    """Any reader's cell as text, a number or a boolean. An empty one is ""."""
    match cell:
        case str():
            return tidy(cell)
        case bool():
            return cell
        case int():
            return cell if abs(cell) < 10**15 else str(cell)
        case float():
            return _shortest(cell) if math.isfinite(cell) else ""
        case Decimal():  # As text, an SQL server's 1.200 could be taken for 1200.
            return plain(int(cell) if cell.is_finite() and cell == cell.to_integral_value() else float(cell))
        case None | bytes():
            return ""
        case datetime():
            return cell.strftime("%Y-%m-%d %H:%M").removesuffix(" 00:00")
        case time():
            return cell.isoformat("seconds").removesuffix(":00")
        case timedelta():
            return "{:02}:{:02}".format(*divmod(round(cell.total_seconds() / 60), 60))
        case list() | tuple():
            return ", ".join(str(item) for item in map(plain, cell) if item != "")
        case dict():
            return ", ".join(f"{plain(key)} {plain(item)}" for key, item in cell.items())
        case _:
            return tidy(str(cell))


def read_amount(cell: Scalar, decimal: str) -> Amount | None:
    """A number with any currency or unit, given the decimal mark."""
    if not isinstance(cell, str):
        return None if isinstance(cell, bool) else Amount(cell, NO_UNIT)
    found = _AMOUNT.fullmatch(_narrow(cell)) if len(cell) < 50 else None
    if not found or not _DIGITS[decimal].fullmatch(found["digits"]):
        return None
    whole, _, fraction = found["digits"].partition(decimal)
    size = float(f"{''.join(filter(str.isdigit, whole))}.{fraction}{found['exponent'] or ''}")
    number = -size if found["sign"] or found["inner_sign"] else size
    return Amount(_shortest(number), Unit(found["prefix"] or "", found["suffix"] or ""))


def read_time(cell: Scalar) -> str | None:
    """HH:MM. Timetables run on past midnight, so 24:08 is a time."""
    found = _TIME.fullmatch(str(cell))
    if not found or not (found[2] or found[3]):
        return None
    hour, half = int(found[1]), (found[3] or "").lower()
    if hour > (12 if half else 29):
        return None
    return f"{hour % 12 + 12 * (half == 'p') if half else hour:02}:{int(found[2] or 0):02}"


def read_date(cell: Scalar, order: str, months: Sequence[str]) -> str | None:
    """An ISO date, given whether 01/02/2024 is "day-first" or "month-first"."""
    text = str(cell).lower()
    if found := _YEAR_FIRST.fullmatch(str(cell)):
        return _iso(found[1], int(found[2]), found[3])
    if found := _YEAR_LAST.fullmatch(text):
        # Nobody writes the month first with dots.
        day, month = (found[1], found[3]) if order == "day-first" or found[2] == "." else (found[3], found[1])
        return _iso(found[4], int(month), day)
    if found := _IN_WORDS[0].fullmatch(text) or _IN_WORDS[1].fullmatch(text):
        numbers = (number for number, name in enumerate(months, 1) if name.startswith(found["month"]))
        return _iso(found["year"], next(numbers, 0), found["day"])
    return None


def read_serial_date(cell: Scalar) -> str | None:
    """The date of a spreadsheet's day number, between 1968 and 2064."""
    if re.fullmatch(r"[0-9]{5}", str(cell)) and 25_000 <= int(cell) <= 60_000:
        return (date(1899, 12, 30) + timedelta(days=int(cell))).isoformat()
    return None


def _narrow(text: str) -> str:
    return text if text.isascii() else text.translate(_FULL_WIDTH)


def _iso(year: str, month: int, day: str) -> str | None:
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000
    try:
        return date(century + int(year), month, int(day)).isoformat()
    except ValueError:
        return None


def _shortest(number: float) -> int | float:
    return int(number) if number.is_integer() and abs(number) < 1e15 else number
