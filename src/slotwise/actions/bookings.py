"""The owner's rules, which a booking must pass as it is recorded: the row, its capacity and the callback."""

import logging
import runpy
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from copy import deepcopy
from dataclasses import replace
from datetime import date
from pathlib import Path

import sqlalchemy as sql

from slotwise.actions.booked_rows import BookedRows
from slotwise.actions.ledger import Ledger
from slotwise.dialogue import Row
from slotwise.domains.actions import Capacity
from slotwise.domains.file import DomainFile
from slotwise.errors import SlotwiseError
from slotwise.policy.form.booking import Booking, Bookings, FullError, GoneError, RefusedError, holds_of
from slotwise.tables import SqlDatabase
from slotwise.tables.cells import read_amount
from slotwise.tables.headers import words

_log = logging.getLogger("slotwise")


class StoredBookings(Bookings):
    def __init__(self, file: DomainFile, folder: Path, database: SqlDatabase, ledger: Ledger) -> None:
        names = dict(zip(file.tables, database.tables, strict=True))
        actions = {
            name: action.model_copy(update={"table": names[file.table_of(name)], "label": action.label or words(name)})
            for name, action in file.actions.items()
        }
        super().__init__(database, actions)
        self.ledger = ledger
        self._callbacks = {name: _load(folder, it.callback) for name, it in file.actions.items() if it.callback}
        self._rows = {name: BookedRows(table) for name, table in database.tables.items()}

    def find(self, reference: str) -> Booking | None:
        """Return a booking of a declared action, with the key and the name that its row has today."""
        if (booking := self.ledger.find(reference)) is None or booking.action not in self.actions:
            return None
        rows = self._rows[self.actions[booking.action].table]
        if not self._is_on(booking, rows.table.name) or (position := rows.match(booking).row) is None:
            return booking
        return replace(booking, table=rows.table.name, key=rows.key(position), row_name=rows.name(position))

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

    def full_day(self, booking: Booking, within: sql.Connection | None = None) -> date | None:
        """The first on which there is no room for it."""
        action = self.actions[booking.action]
        if not (action.capacity and booking.holds and self._is_on(booking, action.table)):
            return None
        rows = self._rows[action.table]
        if (position := rows.match(booking).row) is None:
            return None
        taken = Counter(booking.holds)
        for rival in self.ledger.rivals(booking, rows.key(position), rows.name(position), within):
            # An action that is no longer declared may be this one under its old name.
            is_alike = rival.action == booking.action or (rival.holds and rival.action not in self.actions)
            if is_alike and self._is_on(rival, action.table) and position in rows.match(rival).held:
                taken.update(rival.holds or holds_of(rival.details, action.capacity))
        room = _room(rows.whole(position), action.capacity)
        return next((date.fromisoformat(day) for day in booking.holds if taken[day] > room), None)

    def mismatches(self, today: date) -> list[str]:
        """Describe each row that has bookings to come and that the domain no longer has as it was booked."""
        counts: Counter[str] = Counter()
        for booking in self.ledger.standing():
            if booking.holds and max(booking.holds) >= today.isoformat() and (fault := self._mismatch(booking)):
                key = ", ".join(f"{header} {cell}" for header, cell in booking.key.items())
                counts[f"{booking.row_name} ({key}) {fault}"] += 1
        return [f"{fault} (bookings to come: {count})" for fault, count in counts.items()]

    def _mismatch(self, booking: Booking) -> str | None:
        if booking.action not in self.actions:
            return f"was booked by the action {booking.action!r}, which is no longer declared"
        if not self._is_on(booking, table := self.actions[booking.action].table):
            return f"is in the table {booking.table!r}, and the action now books {table!r}"
        rows = self._rows[table]
        if (match := rows.match(booking)).is_exact:
            return None
        if not match.held:
            return "is no longer in the table"
        named = (f"{rows.name(it)} ({', '.join(map(str, rows.key(it).values()))})" for it in match.held[:5])
        return f"has changed its key or its name, so room is kept in {' and '.join(named)}"

    def _is_on(self, booking: Booking, table: str) -> bool:
        """A table that the domain no longer has may be this one under its old name."""
        return booking.table == table or booking.table not in self._rows

    def _check(self, booking: Booking, connection: sql.Connection) -> None:
        if booking.status == "confirmed" and not self._whole_row(booking):
            raise GoneError
        if booking.status == "confirmed" and (day := self.full_day(booking, connection)):
            raise FullError(day)

    def _whole_row(self, booking: Booking) -> Row:
        """With its hidden cells, or empty unless one row has both the key and the name that the user agreed to."""
        rows = self._rows[self.actions[booking.action].table]
        match = rows.match(booking)
        return rows.whole(match.held[0]) if match.is_exact and self._is_on(booking, rows.table.name) else {}


def _room(row: Row, capacity: Capacity) -> float:
    """A cell that is no number leaves none."""
    if not isinstance(capacity.per_day, str):
        return capacity.per_day
    cell = row[capacity.per_day] or 0
    return int(cell) if isinstance(cell, bool) else amount.number if (amount := read_amount(cell, ".")) else 0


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
