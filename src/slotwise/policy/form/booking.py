"""A booking, the reasons for which one is turned down, and what the form policy may know of those that are recorded."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

from slotwise.dialogue import Database, Row, Scalar
from slotwise.domains.actions import Action, Capacity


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
    """How much of the row it takes on each day, in a period, or of its stock. It stands if the action is changed."""
    total: int | float | None = None
    """What it costs, as the summary said, if the action has a price."""


class NotRecordedError(Exception):
    """A booking was turned down, for a reason that the user is told."""


class RefusedError(NotRecordedError):
    """A callback raises this to turn a booking down. Its message, if it has one, is told to the user."""


class OutdatedError(NotRecordedError):
    """The booking was changed elsewhere in the meantime."""


class GoneError(NotRecordedError):
    """The row is no longer in the table."""


class FullError(NotRecordedError):
    def __init__(self, day: date) -> None:
        self.day = day


class Bookings:
    """The actions on a database's rows. This class knows no booking, and `actions.StoredBookings` knows a store's."""

    def __init__(self, database: Database, actions: Mapping[str, Action]) -> None:
        self.database, self.actions = database, actions

    def find(self, reference: str) -> Booking | None:
        """Return the booking that has this reference, if there is one."""
        return None

    def full_day(self, booking: Booking) -> date | None:
        """Return the first day on which there is no room for the booking, if there is one."""
        return None


def holds_of(details: Mapping[str, Scalar], capacity: Capacity | None) -> dict[str, int]:
    """Return how much is taken on each day. A slot that is not given counts as one."""
    if capacity is None or capacity.date not in details:
        return {}
    first, until = date.fromisoformat(str(details[capacity.date])), details.get(capacity.until, 1)
    length = (date.fromisoformat(until) - first).days if isinstance(until, str) else int(until)
    days = range(min(max(length, 1), (date.max - first).days + 1))
    return {(first + timedelta(day)).isoformat(): int(details.get(capacity.takes, 1)) for day in days}
