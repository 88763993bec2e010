"""The owner's rules, which a booking must pass as it is recorded: the row, its capacity and the callback."""

import logging
import runpy
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from copy import deepcopy
from dataclasses import replace
from datetime import date, tzinfo
from functools import partial
from pathlib import Path

import sqlalchemy as sql

from slotwise.actions.booked_rows import BookedRows
from slotwise.actions.ledger import Ledger, Sold
from slotwise.dialogue import Row, Value
from slotwise.domains.file import DomainFile, time_zone
from slotwise.domains.holds import STOCK, period_of
from slotwise.domains.timetable import Timetable
from slotwise.errors import SlotwiseError
from slotwise.policy.form.availability.diary import Diary, holds_of
from slotwise.policy.form.booking import Booking, Bookings, Claim, FullError, GoneError, RefusedError
from slotwise.tables import SqlDatabase
from slotwise.tables.headers import words

_FEW_ROWS = 20  # For more, all the days' bookings are read.
_log = logging.getLogger("slotwise")


class StoredBookings(Bookings):
    """A domain file's actions, with the bookings that a ledger has of them. `zone` replaces the file's."""

    def __init__(
        self, file: DomainFile, folder: Path, database: SqlDatabase, ledger: Ledger, zone: tzinfo | None = None
    ) -> None:
        tables = dict(zip(file.tables, database.tables.values(), strict=True))
        actions, timetables, self._rows = {}, {}, dict[str, BookedRows]()
        for name, action in file.actions.items():
            table, naming = tables[file.table_of(name)], None
            actions[name] = action.model_copy(update={"table": table.name, "label": action.label or words(name)})
            if action.capacity:
                timetable = timetables[name] = Timetable(table, actions[name], action.capacity)
                actions[name], naming = timetable.action, timetable.naming
            self._rows[name] = BookedRows(table, naming)
        super().__init__(database, actions)
        self.ledger, self.timetables, self._database = ledger, timetables, database
        self.zone = zone or (time_zone(file.timezone) if file.timezone else None)
        self._callbacks = {name: _load(folder, it.callback) for name, it in file.actions.items() if it.callback}

    def find(self, reference: str) -> Booking | None:
        """Return a booking of a declared action, with the key and the name that its row has today."""
        if (booking := self.ledger.find(reference)) is None or booking.action not in self.actions:
            return None
        if (position := self.position(booking)) is None:
            return booking
        rows = self._rows[booking.action]
        return replace(booking, table=rows.table.name, key=rows.key(position), row_name=rows.name(position))

    def position(self, booking: Booking) -> int | None:
        rows = self._rows[booking.action]
        return rows.match(booking).row if self._is_on(booking, rows.table.name) else None

    def positions(self, action: str, constraints: Mapping[str, Value]) -> list[int]:
        return list(self._database.positions(self.actions[action].table, constraints).tolist())

    def row(self, action: str, position: int) -> Row:
        return self._rows[action].table.row(position)

    def name_at(self, action: str, position: int) -> str:
        return self._rows[action].name(position)

    def name(self, action: str, row: Row) -> str:
        return self._rows[action].name_of(row)

    def claims(
        self,
        booking: Booking,
        rows: Sequence[int],
        first: date | None,
        last: date | None,
        within: sql.Connection | None = None,
    ) -> list[Claim]:
        timetable, booked = self.timetables[booking.action], self._rows[booking.action]
        # A slot that has only an id for a name may have been booked under another.
        is_told = len(rows) <= _FEW_ROWS and (timetable.naming or not timetable.has_slot_rows)
        wanted = [(booked.key(it), booked.name(it)) for it in rows] if is_told else []
        with nullcontext(within) if within else self.ledger.store.reading() as connection:
            if timetable.capacity.stock is None:
                if first and last:
                    rivals = self.ledger.reaching(first, last, wanted, connection)
                else:
                    rivals = self.ledger.undated(booking.action, wanted, connection)
                return [self._claim(it, booking.action) for it in rivals if self._is_rival(it, booking.action)]
            sold = [it for it in self.ledger.sold(wanted, connection) if self._is_rival(it, booking.action)]
            claims = [Claim("", booked.match(it).held, {STOCK: it.quantity}) for it in sold]
            own = self.ledger.find(booking.reference, connection) if booking.revision > 1 else None
        if own and own.status == "confirmed" and STOCK in own.holds:
            claims.append(Claim(own.reference, booked.match(own).held, own.holds))
        return claims

    def record(self, booking: Booking) -> None:
        """Record the next revision, or raise `NotRecordedError` or `SlotwiseError`. The same one again does nothing."""
        with self.queue(booking):
            self.ask(booking)
            with self.ledger.store.writing(alone=True) as connection:
                self.write(booking, connection)
        self.ledger.store.flush()

    def has_callback(self, booking: Booking) -> bool:
        return booking.action in self._callbacks

    def queue(self, booking: Booking) -> AbstractContextManager[None]:
        """Hold this from `ask` until `write` is committed, so that what a callback accepts still has its room."""
        return self.ledger.store.callback_lock() if self.has_callback(booking) else nullcontext()

    def ask(self, booking: Booking) -> None:
        """Put a booking that passes the other rules to any callback. No transaction is open meanwhile."""
        if callback := self._callbacks.get(booking.action):
            with self.ledger.store.reading() as connection:
                if not self.ledger.is_new(booking, connection):
                    return
                self._check(booking, connection)
            _ask(callback, booking, self._whole_row(booking))

    def write(self, booking: Booking, connection: sql.Connection) -> None:
        """Check all rules but the callback and store the booking, in the caller's transaction, which must be alone."""
        if self.ledger.is_new(booking, connection):
            self._check(booking, connection)
            self.ledger.put(booking, connection)

    def mismatches(self, today: date) -> list[str]:
        """Describe each row that has bookings to come and that the domain no longer has as it was booked."""
        counts: Counter[str] = Counter()
        for booking in self.ledger.standing(today):
            if booking.holds and max(booking.holds) >= today.isoformat() and (fault := self._mismatch(booking)):
                key = ", ".join(f"{header} {cell}" for header, cell in booking.key.items())
                counts[f"{booking.row_name} ({key}) {fault}"] += 1
        return [f"{fault} (bookings to come: {count})" for fault, count in counts.items()]

    def _mismatch(self, booking: Booking) -> str | None:
        if booking.action not in self.actions:
            return f"was booked by the action {booking.action!r}, which is no longer declared"
        if not self._is_on(booking, table := self.actions[booking.action].table):
            return f"is in the table {booking.table!r}, and the action now books {table!r}"
        rows, timetable = self._rows[booking.action], self.timetables.get(booking.action)
        match = rows.match(booking)
        if timetable and timetable.has_slot_rows:
            if any(_is_at(timetable, it, booking) for it in self._claim(booking, booking.action).rows):
                return None
            if match.is_exact:
                return "has another date or time than it was booked for"
        if match.is_exact:
            return None
        if not match.held:
            return "is no longer in the table"
        named = (f"{rows.name(it)} ({', '.join(map(str, rows.key(it).values()))})" for it in match.held[:5])
        return f"has changed its key or its name, so room is kept in {' and '.join(named)}"

    def _is_on(self, booking: Booking | Sold, table: str) -> bool:
        """A table that the domain no longer has may be this one under its old name."""
        return booking.table == table or booking.table not in self._database.tables

    def _is_rival(self, other: Booking | Sold, action: str) -> bool:
        """An action that is no longer declared may be this one under its old name."""
        is_alike = other.action == action or (other.action not in self.actions and bool(getattr(other, "holds", True)))
        return is_alike and self._is_on(other, self.actions[action].table)

    def _claim(self, booking: Booking, action: str) -> Claim:
        """One that was made under no capacity, or under one of another kind, takes room by its details."""
        timetable, rows = self.timetables[action], self._rows[action]
        match = rows.match(booking)
        held, holds = match.held, booking.holds
        if timetable.has_slot_rows:  # Slots are often renumbered, so the date and time tell more than the key.
            for some in (held, rows.named(booking.row_name) if timetable.naming else range(len(rows.table))):
                if at := [it for it in some if _is_at(timetable, it, booking)]:
                    held = at
                    break
            else:
                held = held if match.is_exact or not holds else []
        is_timed = any(map(period_of, holds))
        if held and (not holds or STOCK in holds or is_timed != bool(timetable.capacity.time)):
            holds = holds_of(timetable, timetable[held[0]], booking.details) or holds
        if not holds and timetable.has_slot_rows:  # It has no day, so it takes the row on any.
            holds = {"": int(booking.details.get(timetable.capacity.takes, 1))}
        return Claim(booking.reference, held, holds)

    def _check(self, booking: Booking, connection: sql.Connection) -> None:
        if booking.status != "confirmed":
            return
        if not self._whole_row(booking) or (position := self.position(booking)) is None:
            raise GoneError
        if timetable := self.timetables.get(booking.action):
            claims = partial(self.claims, booking, [position], within=connection)
            if obstacle := Diary(timetable, booking, claims, self.zone).obstacle(position):
                raise FullError(obstacle)

    def _whole_row(self, booking: Booking) -> Row:
        """With its hidden cells, or empty unless one row has both the key and the name that the user agreed to."""
        rows = self._rows[booking.action]
        match = rows.match(booking)
        return rows.whole(match.held[0]) if match.is_exact and self._is_on(booking, rows.table.name) else {}


def _is_at(timetable: Timetable, position: int, booking: Booking) -> bool:
    """Whether a row that is a slot has the booking's date and time."""
    terms, (day, time) = (
        timetable[position],
        map(booking.details.get, (timetable.capacity.date, timetable.capacity.time)),
    )
    return day is not None and terms.is_on(date.fromisoformat(str(day))) and terms.time in (None, time)


def _ask(callback: Callable[[Booking, Row], object], booking: Booking, row: Row) -> None:
    try:
        verdict = callback(deepcopy(booking), row)
    except RefusedError:
        raise
    except Exception as error:
        _log.exception("The callback of %s failed.", booking.action)
        raise SlotwiseError(f"The callback of {booking.action} failed, so nothing was recorded.") from error
    if verdict is False:
        raise RefusedError
    if verdict is not None and verdict is not True:
        raise SlotwiseError(
            f"The callback of {booking.action} returned a {type(verdict).__name__}, so nothing was recorded. "
            "Return True to accept, and return False or raise slotwise.RefusedError to refuse."
        )


def _load(folder: Path, name: str) -> Callable[[Booking, Row], object]:
    file, _, function = name.rpartition(":")
    try:
        found = runpy.run_path(str(folder / file)).get(function)
    except Exception as error:
        raise SlotwiseError(f"{folder / file}: {type(error).__name__}: {error}. Correct the callback.") from error
    if not callable(found):
        raise SlotwiseError(f"{folder / file} has no function {function!r}. Write it, or correct `callback`.")
    return found  # type: ignore[no-any-return]
