"""The record of bookings, in a store."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Literal

import sqlalchemy as sql

from slotwise.dialogue import Row, Scalar
from slotwise.errors import NotFoundError
from slotwise.store import Store
from slotwise.store.tables import BOOKINGS, OUTBOX
from slotwise.tables.cells import fold


@dataclass(frozen=True)
class Booking:
    """One action on one row, whatever the domain calls it."""

    reference: str
    revision: int
    """It is 1 at first, and rises with each change."""
    status: Literal["confirmed", "cancelled"]
    action: str
    table: str
    key: Row
    row_name: str
    details: dict[str, Scalar]
    holds: dict[str, int]
    """How much of the row's capacity it takes on each day. It stands, however the action is declared later."""


class OutdatedError(Exception):
    """The booking was changed elsewhere in the meantime."""


class Ledger:
    def __init__(self, store: Store, *, has_webhook: bool = False) -> None:
        self._store, self._has_webhook = store, has_webhook

    def find(self, reference: str) -> Booking | None:
        with self._store.reading() as connection:
            return next(iter(_read(connection, BOOKINGS.c.reference == reference)), None)

    def bookings(self) -> list[Booking]:
        """Oldest first."""
        with self._store.reading() as connection:
            return _read(connection, sql.true())

    def rivals(self, booking: Booking) -> list[Booking]:
        """The row's other confirmed bookings."""
        with self._store.reading() as connection:
            return _rivals(connection, booking)

    def write(self, booking: Booking, approve: Callable[[Sequence[Booking]], None]) -> None:
        """Record the next revision, unless `approve` raises. Writing the same one again does nothing.

        `approve` is given its `rivals`, and no other booking is written until this is done.
        """
        with self._store.writing(alone=True) as connection:
            stored = _read(connection, BOOKINGS.c.reference == booking.reference)
            if stored == [booking]:
                return
            if sum(each.revision for each in stored) != booking.revision - 1:
                raise OutdatedError
            approve(_rivals(connection, booking))
            self._put(connection, booking)

    def cancel(self, reference: str) -> Booking:
        """For the owner, whom no rule may refuse. Cancelling twice is cancelling once."""
        with self._store.writing(alone=True) as connection:
            for booking in _read(connection, BOOKINGS.c.reference == reference.upper()):
                if booking.status == "confirmed":
                    booking = replace(booking, revision=booking.revision + 1, status="cancelled")
                    self._put(connection, booking)
                return booking
        raise NotFoundError(f"There is no booking {reference!r}. Check the reference.")

    def _put(self, connection: sql.Connection, booking: Booking) -> None:
        reference, revision, now = booking.reference, booking.revision, time.time()
        is_this = BOOKINGS.c.reference == reference
        statement = BOOKINGS.update().where(is_this) if revision > 1 else BOOKINGS.insert().values(made_at=now)
        connection.execute(statement.values(subject=_subject(booking), **asdict(booking)))
        if self._has_webhook:
            entry = {"reference": reference, "revision": revision, "booking": asdict(booking)}
            connection.execute(OUTBOX.insert().values(attempts=0, due_at=now, **entry))


def _subject(booking: Booking) -> str:
    key = {name: fold(cell) if isinstance(cell, str) else cell for name, cell in booking.key.items()}
    return json.dumps([booking.action, booking.table, key], sort_keys=True)


def _rivals(connection: sql.Connection, booking: Booking) -> list[Booking]:
    is_standing = (BOOKINGS.c.subject == _subject(booking)) & (BOOKINGS.c.status == "confirmed")
    return _read(connection, is_standing & (BOOKINGS.c.reference != booking.reference))


def _read(connection: sql.Connection, condition: sql.ColumnElement[bool]) -> list[Booking]:
    columns = (BOOKINGS.c[field.name] for field in fields(Booking))
    return [Booking(*row) for row in connection.execute(sql.select(*columns).where(condition).order_by("made_at"))]
