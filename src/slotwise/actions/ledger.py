"""The record of bookings, in a store and as a CSV file."""

import csv
import io
import json
import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict, fields, replace
from datetime import date
from typing import NamedTuple

import sqlalchemy as sql

from slotwise.dialogue import Row
from slotwise.domains.holds import STOCK, days_reached
from slotwise.errors import NotFoundError
from slotwise.policy.form.booking import Booking, OutdatedError
from slotwise.store import Store
from slotwise.store.tables import BOOKINGS, OUTBOX, SOLD
from slotwise.tables.keys import loose, loose_key

Rows = Sequence[tuple[Row, str]]
"""Each row's key and name."""

_IS_CONFIRMED = BOOKINGS.c.status == "confirmed"


class Sold(NamedTuple):
    """How much of a row's stock an action's confirmed bookings take between them."""

    action: str
    table: str
    key: Row
    row_name: str
    quantity: int


class Ledger:
    def __init__(self, store: Store, *, has_webhook: bool = False) -> None:
        self.store, self._has_webhook = store, has_webhook

    def find(self, reference: str, within: sql.Connection | None = None) -> Booking | None:
        with nullcontext(within) if within else self.store.reading() as connection:
            return next(iter(_read(connection, BOOKINGS.c.reference == reference)), None)

    def bookings(self) -> list[Booking]:
        """Oldest first."""
        with self.store.reading() as connection:
            return _read(connection, sql.true())

    def standing(self, since: date) -> list[Booking]:
        """Those that are confirmed and may reach that day or a later one."""
        with self.store.reading() as connection:
            return _read(connection, _IS_CONFIRMED & (BOOKINGS.c.last_day >= since.isoformat()))

    def reaching(self, first: date, last: date, rows: Rows, connection: sql.Connection) -> list[Booking]:
        """Return the confirmed bookings that may reach into these days.

        They are of any action or table, and were made under one of these rows' keys or names, if any rows are given.
        """
        reaches = (BOOKINGS.c.last_day >= first.isoformat()) & (BOOKINGS.c.first_day <= last.isoformat())
        return _read(connection, _IS_CONFIRMED & _is_of(BOOKINGS, rows, reaches), is_ordered=False)

    def undated(self, action: str, rows: Rows, connection: sql.Connection) -> list[Booking]:
        """Return the same for an action's bookings that have no day."""
        is_undated = _is_of(BOOKINGS, rows, BOOKINGS.c.last_day == "")
        return _read(connection, _IS_CONFIRMED & (BOOKINGS.c.action == action) & is_undated, is_ordered=False)

    def sold(self, rows: Rows, connection: sql.Connection) -> list[Sold]:
        """Return the stock that is taken under these rows' keys or names, or of every row if none is given."""
        columns = (SOLD.c[name] for name in Sold._fields)
        found = connection.execute(sql.select(*columns).where(_is_of(SOLD, rows, SOLD.c.quantity > 0)))
        return [Sold(*it)._replace(key=json.loads(it.key)) for it in found]

    def is_new(self, booking: Booking, connection: sql.Connection) -> bool:
        """Return False if this very revision is stored. Raise `OutdatedError` unless it is that or the next."""
        stored = _read(connection, BOOKINGS.c.reference == booking.reference)
        if stored != [booking] and sum(each.revision for each in stored) != booking.revision - 1:
            raise OutdatedError
        return stored != [booking]

    def cancel(self, reference: str) -> Booking:
        """For the owner, whom no rule may refuse. Cancelling twice is cancelling once."""
        with self.store.writing(alone=True) as connection:
            booking = next(iter(_read(connection, BOOKINGS.c.reference == reference.upper())), None)
            if booking is None:
                raise NotFoundError(f"There is no booking {reference!r}. Check the reference.")
            if booking.status == "confirmed":
                booking = replace(booking, revision=booking.revision + 1, status="cancelled")
                self.put(booking, connection)
        self.store.flush()
        return booking

    def put(self, booking: Booking, connection: sql.Connection) -> None:
        """Store the next revision and queue it for any webhook, in a transaction that is alone."""
        reference, revision, now = booking.reference, booking.revision, time.time()
        is_this = BOOKINGS.c.reference == reference
        statement = BOOKINGS.update().where(is_this) if revision > 1 else BOOKINGS.insert().values(made_at=now)
        if revision > 1 and (old := self.find(reference, connection)):
            _count_sold(connection, old, -1)
        _count_sold(connection, booking, 1)
        indexed = _indexed(booking.key, booking.row_name)
        indexed["first_day"], indexed["last_day"] = days_reached(booking.details, booking.holds)
        connection.execute(statement.values(**indexed, **asdict(booking)))
        if self._has_webhook:
            entry = {"reference": reference, "revision": revision, "booking": asdict(booking)}
            connection.execute(OUTBOX.insert().values(attempts=0, due_at=now, **entry))


def _read(connection: sql.Connection, condition: sql.ColumnElement[bool], *, is_ordered: bool = True) -> list[Booking]:
    query = sql.select(*(BOOKINGS.c[field.name] for field in fields(Booking))).where(condition)
    return [Booking(*row) for row in connection.execute(query.order_by("made_at") if is_ordered else query)]


def _indexed(key: Row, name: str) -> dict[str, str]:
    return {"subject": loose_key(key.values()), "loose_name": loose(name)}


def _is_of(table: sql.Table, rows: Rows, also: sql.ColumnElement[bool]) -> sql.ColumnElement[bool]:
    """The other condition is in each alternative, so that each is one range of an index."""
    wanted = [_indexed(*row) for row in rows]
    if not wanted:
        return also
    return sql.or_(*(table.c[name].in_(sorted({it[name] for it in wanted})) & also for name in wanted[0]))


def _count_sold(connection: sql.Connection, booking: Booking, sign: int) -> None:
    if booking.status != "confirmed" or STOCK not in booking.holds:
        return
    row = {"action": booking.action, "table": booking.table, "row_name": booking.row_name}
    row["key"], change = json.dumps(booking.key, sort_keys=True), sign * booking.holds[STOCK]
    update = SOLD.update().where(*(SOLD.c[name] == it for name, it in row.items()))
    if not connection.execute(update.values(quantity=SOLD.c.quantity + change)).rowcount:
        connection.execute(SOLD.insert().values(quantity=change, **row, **_indexed(booking.key, booking.row_name)))


_COLUMNS = ("reference", "status", "action", "table", "row_name")


def spreadsheet_of(bookings: Sequence[Booking]) -> str:
    """Each detail has a column. The byte-order mark tells Excel that it is UTF-8."""
    details = list(dict.fromkeys(name for booking in bookings for name in booking.details))
    totals = ["total"] * any(it.total is not None for it in bookings)
    rows: list[list[object]] = [[*_COLUMNS, *details, *totals]]
    for it in bookings:
        rows.append(
            [*(getattr(it, name) for name in _COLUMNS), *map(it.details.get, details), *[it.total] * len(totals)]
        )
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_as_text, row) for row in rows)
    return f"\ufeff{text.getvalue()}"


def _as_text(cell: object) -> object:
    """A spreadsheet would run a cell that starts like a formula. Where it splits at semicolons, one may start there."""
    if not isinstance(cell, str):
        return cell
    return ";".join(f"'{part}" if part.lstrip(' "').startswith(tuple("=+-@")) else part for part in cell.split(";"))
