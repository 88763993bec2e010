"""The record of bookings, in a store and as a CSV file."""

import csv
import io
import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict, fields, replace

import sqlalchemy as sql

from slotwise.dialogue import Row
from slotwise.domains.holds import days_reached
from slotwise.errors import NotFoundError
from slotwise.policy.form.booking import Booking, OutdatedError
from slotwise.store import Store
from slotwise.store.tables import BOOKINGS, OUTBOX
from slotwise.tables.keys import loose, loose_key


class Ledger:
    def __init__(self, store: Store, *, has_webhook: bool = False) -> None:
        self.store, self._has_webhook = store, has_webhook

    def find(self, reference: str) -> Booking | None:
        with self.store.reading() as connection:
            return next(iter(_read(connection, BOOKINGS.c.reference == reference)), None)

    def bookings(self) -> list[Booking]:
        """Oldest first."""
        with self.store.reading() as connection:
            return _read(connection, sql.true())

    def standing(self) -> list[Booking]:
        """Those that are confirmed."""
        with self.store.reading() as connection:
            return _read(connection, BOOKINGS.c.status == "confirmed")

    def rivals(self, booking: Booking, key: Row, name: str, within: sql.Connection | None = None) -> list[Booking]:
        """The other confirmed bookings that were made under this key or this row name, in any action or table."""
        is_alike = (BOOKINGS.c.subject == loose_key(key.values())) | (BOOKINGS.c.loose_name == loose(name))
        is_other = (BOOKINGS.c.status == "confirmed") & (BOOKINGS.c.reference != booking.reference)
        with nullcontext(within) if within else self.store.reading() as connection:
            return _read(connection, is_alike & is_other)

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
        indexed = {"subject": loose_key(booking.key.values()), "loose_name": loose(booking.row_name)}
        indexed["first_day"], indexed["last_day"] = days_reached(booking.details, booking.holds)
        connection.execute(statement.values(**indexed, **asdict(booking)))
        if self._has_webhook:
            entry = {"reference": reference, "revision": revision, "booking": asdict(booking)}
            connection.execute(OUTBOX.insert().values(attempts=0, due_at=now, **entry))


def _read(connection: sql.Connection, condition: sql.ColumnElement[bool]) -> list[Booking]:
    columns = (BOOKINGS.c[field.name] for field in fields(Booking))
    return [Booking(*row) for row in connection.execute(sql.select(*columns).where(condition).order_by("made_at"))]


_COLUMNS = ("reference", "status", "action", "table", "row_name")


def spreadsheet_of(bookings: Sequence[Booking]) -> str:
    """Each detail has a column. The byte-order mark tells Excel that it is UTF-8."""
    details = list(dict.fromkeys(name for booking in bookings for name in booking.details))
    rows: list[list[object]] = [[*_COLUMNS, *details]]
    rows += [[*(getattr(it, name) for name in _COLUMNS), *map(it.details.get, details)] for it in bookings]
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_as_text, row) for row in rows)
    return f"\ufeff{text.getvalue()}"


def _as_text(cell: object) -> object:
    """A spreadsheet would run a cell that starts like a formula. Where it splits at semicolons, one may start there."""
    if not isinstance(cell, str):
        return cell
    return ";".join(f"'{part}" if part.lstrip(' "').startswith(tuple("=+-@")) else part for part in cell.split(";"))
