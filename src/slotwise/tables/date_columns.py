"""Reading a column of dates, which has one order of day and month, and may have times of day in it."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple, get_args

from slotwise.dialogue import Scalar
from slotwise.language import DateOrder
from slotwise.tables.cells import read_date, read_serial_date, read_time
from slotwise.tables.conventions import AmbiguousError, OtherColumns, covers, read_each, shown_by
from slotwise.tables.headers import Vocabulary, suggests

_REMEDY = 'Write dates as YYYY-MM-DD, or set dates = "day-first" or "month-first"'
# Cells in the other order are taken for slips when they are this many times fewer.
_OUTNUMBERED = 4
_WITH_TIME = re.compile(
    r"(?P<date>.{5,}?[\d日号])(?:T|,? (?:at |@ |- )?|(?<=[日号]))"
    r"(?P<clock>\d\d?(?:[:.]\d\d|(?= ?[ap]\.?m)))(?P<seconds>:\d\d)?(?:\.\d+)?(?P<half> ?[ap]\.?m\.?)?"
    r"(?: ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?))?",
    re.IGNORECASE,
)
_IN_CHINESE = re.compile(r"(.{5,12}[日号]) ?(.{2,12})")
_SERIAL_WITH_TIME = re.compile(r"(\d{5})(\.\d+)")


class Dates(NamedTuple):
    days: Mapping[Scalar, str]
    order: str | None = None
    """The order of day and month that some of its cells needed."""


class Moment(NamedTuple):
    date: str
    """As it was written."""
    time: str
    has_seconds: bool


def split_moment(cell: Scalar) -> Moment | None:
    """Part a cell such as "14/03/2025 7.30pm" into its date and its time. The time is the clock's, in any zone."""
    text = str(cell)
    if found := _SERIAL_WITH_TIME.fullmatch(text):
        minutes = min(round(float(found[2]) * 24 * 60), 24 * 60 - 1)
        return Moment(found[1], "{:02}:{:02}".format(*divmod(minutes, 60)), False)
    if (found := _IN_CHINESE.fullmatch(text)) and (time := read_time(found[2], "zh")):
        return Moment(found[1], time, False)
    found = _WITH_TIME.fullmatch(text) if len(text) < 60 else None
    if found and (time := read_time(found["clock"].replace(".", ":") + (found["half"] or ""))):
        return Moment(found["date"], time, found["seconds"] not in (None, ":00"))
    return None


class DateReader:
    def __init__(self, vocabulary: Vocabulary, language: str, order: str | None, columns: OtherColumns) -> None:
        """`order` is the declared one."""
        self._vocabulary, self._order, self._columns = vocabulary, order, columns
        self._language = language
        self._readers = {str(name): partial(self._read, order=name) for name in get_args(DateOrder)}

    def could_read(self, cell: Scalar) -> bool:
        return any(reader(cell) for reader in self._readers.values()) or bool(_serial(cell))

    def read(self, header: str, filled: Counter[Scalar], is_expected: bool, earlier_order: str | None) -> Dates:
        """`is_expected` says that the column is declared to hold dates, or did when it was last read."""
        readings = {name: read_each(filled, reader) for name, reader in self._readers.items()}
        day_first, month_first = readings.values()
        written = day_first.keys() | month_first.keys()
        # A cell that has lost its format shows the spreadsheet's number for the day.
        has_serials = is_expected or written or suggests(header, self._vocabulary, "date")
        serials = read_each(filled.keys() - written, _serial) if has_serials else {}
        if day_first == month_first or not (is_expected or covers([*written, *serials], filled)):
            return Dates(day_first | serials)
        order = self._order or self._order_of(header, filled, readings, earlier_order)
        return Dates(readings[order] | serials, order)

    def _read(self, cell: Scalar, order: DateOrder) -> str | None:
        if isinstance(cell, str):
            return read_date(moment.date if (moment := split_moment(cell)) else cell, order, self._language)
        return None

    def _order_of(
        self, header: str, filled: Counter[Scalar], readings: Mapping[str, Mapping[Scalar, str]], earlier: str | None
    ) -> str:
        day_first, month_first = readings.values()
        witnesses = {
            "day-first": [cell for cell in day_first if cell not in month_first],
            "month-first": [cell for cell in month_first if cell not in day_first],
        }
        weights = {name: sum(filled[cell] for cell in cells) for name, cells in witnesses.items()}
        fewer, more = sorted(weights, key=weights.__getitem__)
        # One new cell does not turn every date of a table in service around.
        if earlier and weights[fewer if earlier == more else more] <= 1:
            return earlier
        if weights[more] and weights[more] >= _OUTNUMBERED * weights[fewer]:
            return more
        if weights[fewer]:
            day, month = (cells[0] for cells in witnesses.values())
            raise AmbiguousError(header, f"{day!r} has its day first, and {month!r} its month", _REMEDY)
        if shown := self._shown_elsewhere(header):
            return shown
        # Where nothing says otherwise, dots are the mark of countries that put the day first.
        doubtful = [cell for cell, day in day_first.items() if day != month_first[cell] and "." not in str(cell)[:3]]
        for cell in doubtful:
            raise AmbiguousError(header, f"{cell!r} could be {day_first[cell]} or {month_first[cell]}", _REMEDY)
        return "day-first"

    def _shown_elsewhere(self, header: str) -> str | None:
        return shown_by(self._columns(header), self._readers, self._vocabulary["blank"])


def _serial(cell: Scalar) -> str | None:
    return read_serial_date(str(cell).partition(".")[0] if _SERIAL_WITH_TIME.fullmatch(str(cell)) else cell)
