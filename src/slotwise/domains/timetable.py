"""An action's capacity, read against its table: how much each row has, and when."""

import logging
from collections.abc import Callable, Sequence
from datetime import date
from functools import cache, cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from slotwise.dialogue import Scalar
from slotwise.domains.actions import Action, Capacity, Detail
from slotwise.domains.hours import DAY, EVERY_DAY, Week, minutes_of, read_days, read_hours, time_of
from slotwise.errors import SlotwiseError, unknown
from slotwise.language.measures import convert
from slotwise.tables import Table, Unit
from slotwise.tables.cells import read_amount, read_date, read_time

Read = TypeVar("Read")

_LONGEST = 31 * DAY
_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_log = logging.getLogger("slotwise")


class Terms(NamedTuple):
    """What one row offers."""

    room: float = 0
    minutes: int = 0
    """How long a booking lasts, unless the user says."""
    days: frozenset[int] = EVERY_DAY
    hours: Week | None = None
    day: date | None = None
    """The row's own date, if it has one."""
    time: str | None = None
    """The row's own time, if it has one."""

    def is_on(self, day: date) -> bool:
        """Whether it opens on that day."""
        weekday = day.weekday()
        return self.day in (None, day) and weekday in self.days and (self.hours is None or bool(self.hours[weekday]))


class Timetable:
    """`action` is the declared one, with a slot for any date or time that the rows give, and `capacity` names slots.

    A fault in the declaration raises `SlotwiseError`. A row with a cell that cannot be read has no room.
    """

    def __init__(self, table: Table, action: Action, capacity: Capacity) -> None:
        self.table, self._language = table, table.language
        self._columns = {column.header: column for column in table.columns}
        self._cells: dict[str, Sequence[Scalar | None]] = {it.header: it.cells for it in table.columns}
        self._cells |= table.hidden
        self.unread: list[str] = []
        """A sentence for each column that has cells which were filled in and cannot be read."""
        is_dated, is_timed = capacity.stock is None, capacity.at_once is not None
        day, self.date_column = self._source("date", action, capacity) if is_dated else ("", "")
        time, self.time_column = self._source("time", action, capacity) if is_timed else ("", "")
        self.capacity = capacity.model_copy(update={"date": day, "time": time})
        own = {day: Detail(type="date")} if self.date_column else {}
        own |= {time: Detail(type="time")} if self.time_column else {}
        self.action = action.model_copy(update={"slots": own | action.slots, "capacity": self.capacity})
        if time and not self.time_column and not capacity.minutes:
            raise SlotwiseError("it does not say how long a booking lasts. Add a number or a column: minutes = 30.")
        if time and capacity.until:
            raise SlotwiseError("a booking at a time lasts for `minutes`. Remove `until`.")
        codes: dict[Terms, int] = {}
        self.codes = np.array([codes.setdefault(it, len(codes)) for it in self._read_terms()], np.intp)
        """For each row, where its terms are in `distinct`."""
        self.distinct = list(codes)

    def __getitem__(self, position: int) -> Terms:
        return self.distinct[int(self.codes[position])]

    @property
    def has_slot_rows(self) -> bool:
        """Whether a row is one date or time, so that another date or time means another row."""
        return bool(self.date_column or self.time_column)

    def details_of(self, position: int) -> dict[str, str]:
        """Return any date and time that a row gives a booking."""
        terms = self[position]
        given = {self.date_column: terms.day and terms.day.isoformat(), self.time_column: terms.time}
        return {slot: value for slot, value in given.items() if value}

    def is_public(self, key: str) -> bool:
        """Whether a reply may quote what the capacity has under this key."""
        given = getattr(self.capacity, key)
        return not any(it in self.table.hidden for it in (given if isinstance(given, tuple) else [given]))

    @cached_property
    def naming(self) -> str | None:
        """The column that says what is booked. Of a row that is a slot, it is the doctor or the class, not the id."""
        domain = self.table.domain
        named = next((slot.name for slot in domain.slots if slot.names_row), None)
        if not self.has_slot_rows:
            return named

        def is_telling(header: str) -> bool:
            cells = list(map(str, self._columns[header].distinct))
            is_id = len(cells) == len(self.table) and all(it[-1].isdigit() for it in cells)
            return not (is_id or header == self.time_column or all(read_days(it, self._language) for it in cells))

        texts = [it.name for it in domain.slots if it.type == "string" and (it.informable or it.names_row)]
        return next(filter(is_telling, sorted(texts, key=lambda it: it != named)), None)

    @cached_property
    def names(self) -> frozenset[Scalar]:
        """The cells of that column."""
        return frozenset(self._columns[self.naming].distinct if self.naming else ())

    @cached_property
    def open_minutes(self) -> frozenset[int]:
        """The minutes of the day at which any row may start a booking. It is empty if no hours are given."""
        weeks = {it.hours for it in self.distinct if it.hours}
        sessions = {session for week in weeks for day in week for session in day}
        if times := [minutes_of(it.time) for it in self.distinct if it.time]:
            sessions = {(min(times), max(times) + 1)}
        return frozenset(minute % DAY for session in sessions for minute in range(*session))

    @cached_property
    def longest(self) -> int:
        """The most minutes that a booking of any row lasts."""
        return max(it.minutes for it in self.distinct)

    @cached_property
    def last_day(self) -> date:
        """The latest of the rows' own dates."""
        return max((it.day for it in self.distinct if it.day), default=date.min)

    @cached_property
    def slot_rows(self) -> NDArray[np.float64]:
        """Three lines, with each row's own day as an ordinal, its own time in minutes, and its room."""
        terms = [
            (it.day.toordinal(), minutes_of(it.time), it.room)
            if it.day and it.time and it.is_on(it.day)
            else (0, 0, -1)
            for it in self.distinct
        ]
        return np.array(terms, float)[self.codes].T

    def log_remarks(self, place: str) -> None:
        """Tell the owner of the rows that cannot be booked because a cell cannot be read."""
        for remark in self.unread:
            _log.warning("%s: %s", place, remark)

    def _source(self, kind: str, action: Action, capacity: Capacity) -> tuple[str, str]:
        """The slot of the date or the time, and any column that it is taken from."""
        name, slots = getattr(capacity, kind), action.slots_of(kind)
        columns = [it.header for it in self.table.columns if it.type == kind]
        if not name and len(slots or columns) == 1:
            name = (slots or columns)[0]
        if name in columns and (name not in action.slots or (name in slots and capacity.at_once is not None)):
            return name, name
        if name in slots or (kind == "time" and not (name or slots or columns or capacity.minutes)):
            return name, ""
        if kind == "time" and name in self._columns and name not in action.slots:
            # A column of moments is read as two, and one of "10:00-10:30" as text.
            name = next((it for it in columns if it.startswith(name)), name)
            return name, name
        remedy = "Do not hide it" if name in self.table.hidden else "Declare it"
        raise SlotwiseError(
            f"`{kind}` is {name!r}, which is no slot of type {kind}, and no such column that users see. "
            f"{remedy}, or choose from: {', '.join(dict.fromkeys([*slots, *columns])) or 'none'}."
        )

    def _read_terms(self) -> list[Terms]:
        capacity, language = self.capacity, self._language
        given = next(it for it in (capacity.per_day, capacity.at_once, capacity.stock) if it is not None)
        parts: dict[str, Sequence[object]] = {"room": self._read(given, _room, "number")}
        if self.date_column:
            parts["day"] = self._read(self.date_column, _day, "date")
        if self.time_column:
            parts["time"] = self._read(self.time_column, self._time, "time")
        if capacity.minutes and capacity.minutes not in self.action.slots_of("number"):
            column = self._columns.get(str(capacity.minutes))
            unit = column.unit if column else Unit()
            parts["minutes"] = self._read(capacity.minutes, lambda it: self._length(it, unit), "length of time")
        if capacity.days:
            parts["days"] = self._read_words(capacity.days, lambda it: read_days(it, language), "days", "Mon-Fri")
        if capacity.hours:
            parts["hours"] = self._read_words(capacity.hours, lambda it: read_hours(it, language), "hours", "9am-5pm")

        @cache
        def terms_of(*row: object) -> Terms:
            return Terms() if None in row else Terms()._replace(**dict(zip(parts, row, strict=True)))  # type: ignore[arg-type]

        return list(map(terms_of, *parts.values()))

    def _read(self, given: str | int, read: Callable[[Scalar], Read | None], what: str) -> list[Read | None]:
        """Each row's value, from a column or from one number for them all."""
        if not isinstance(given, str):
            return [read(given)] * len(self.table)
        if given not in self._cells:
            raise unknown("column", given, self._cells)
        return self._read_cells(given, self._cells[given], read, what)

    def _read_words(
        self, given: Sequence[str], read: Callable[[str], Read | None], what: str, example: str
    ) -> list[Read | None]:
        """From one or more columns, or from the words themselves."""
        if all(it in self._cells for it in given):
            rows = zip(*map(self._cells.__getitem__, given), strict=True)
            cells = list(map(_joined, rows))
            return self._read_cells(" and ".join(given), cells, lambda it: read(str(it)), f"{what} like {example}")
        if (value := read(text := ", ".join(given))) is None:
            raise SlotwiseError(
                f"`{what}` is {text!r}, which is no column and cannot be read. "
                f'Write it like "{example}", or choose from: {", ".join(sorted(self._cells))}.'
            )
        return [value] * len(self.table)

    def _read_cells(
        self, header: str, cells: Sequence[Scalar | None], read: Callable[[Scalar], Read | None], what: str
    ) -> list[Read | None]:
        known = {cell: read(cell) for cell in set(cells) if cell is not None and cell != ""}
        if all(it is None for it in known.values()):
            raise SlotwiseError(f"column {header!r} holds no {what}. Choose one that does, or give the value itself.")
        unread = [at for at, cell in enumerate(cells) if cell in known and known[cell] is None]
        if unread and read is not _room:  # Owners write "none" or "closed" there, and mean it.
            rows = ", ".join(str(self.table.numbers[at]) for at in unread[:5]) + ", ..." * (len(unread) > 5)
            self.unread.append(f"column {header!r} has no {what} in row {rows}, which cannot be booked. Correct it.")
        return [None if cell is None else known.get(cell) for cell in cells]

    def _length(self, cell: Scalar, unit: Unit) -> int | None:
        if amount := read_amount(cell, ".", self._language):
            name = amount.unit.name or unit.name
            minutes = (convert(amount.number, name, it, self._language) for it in ("minutes", "分钟"))
            length = round(next(filter(None, minutes), 0 if name else amount.number))
        else:
            length = minutes_of(time) if (time := read_time(cell, self._language)) else 0  # "1:30"
        return length if 0 < length <= _LONGEST else None

    def _time(self, cell: Scalar) -> str | None:
        if time := read_time(cell, self._language):
            return time if minutes_of(time) < DAY else None
        week = read_hours(str(cell), self._language)
        return time_of(week[0][0][0]) if week and len(set(week)) == len(week[0]) == 1 else None


def _joined(cells: Sequence[Scalar | None]) -> str:
    """One cell, an opening and a closing time, or each weekday's hours, as one text."""
    if len(cells) == len(_WEEKDAYS):
        return "; ".join(f"{day} {cell}" for day, cell in zip(_WEEKDAYS, cells, strict=True) if cell)
    return "-".join(map(str, cells)) if all(cells) else ""


def _room(cell: Scalar) -> float | None:
    return int(cell) if isinstance(cell, bool) else amount.number if (amount := read_amount(cell, ".")) else None


def _day(cell: Scalar) -> date | None:
    return date.fromisoformat(text) if (text := read_date(cell, "day-first")) else None
