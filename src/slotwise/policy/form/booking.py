"""A booking, the reasons for which one is turned down, and what the form policy may know of those that are recorded."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, tzinfo
from typing import Literal, NamedTuple

from slotwise.dialogue import Database, Row, Scalar, Value
from slotwise.domains.actions import Action
from slotwise.domains.timetable import Timetable
from slotwise.policy.nlg import TemplateNLG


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


class Obstacle(NamedTuple):
    """Why a row has no room for a booking."""

    reason: Literal["full", "taken", "closed", "hours", "off_the_grid", "no_such_time", "past", "too_many", "stock"]
    day: date | None = None
    time: str | None = None
    left: int = 0
    """Of the stock."""


class FullError(NotRecordedError):
    """The row has no room for it."""

    def __init__(self, obstacle: Obstacle) -> None:
        self.obstacle = obstacle


class Claim(NamedTuple):
    """What a recorded booking takes, and of which rows, by position. All that is sold of a row has no reference."""

    reference: str
    rows: Sequence[int]
    holds: Mapping[str, int]


class Bookings:
    """The actions on a database's rows. This class knows no booking, and `actions.StoredBookings` knows a store's."""

    def __init__(self, database: Database, actions: Mapping[str, Action]) -> None:
        self.database, self.actions = database, actions
        self.timetables: Mapping[str, Timetable] = {}
        """Those of the actions that have a capacity."""
        self.zone: tzinfo | None = None
        """The domain's, in which a booking's date and time are meant."""

    def find(self, reference: str) -> Booking | None:
        """Return the booking that has this reference, if there is one."""
        return None

    def position(self, booking: Booking) -> int | None:
        """Return where the booking's row is in its table, if that can be told."""
        return None

    def positions(self, action: str, constraints: Mapping[str, Value]) -> list[int]:
        """Return where the rows of the action's table are that meet the constraints."""
        return []

    def row(self, action: str, position: int) -> Row:
        """Return a row of the action's table, as users see it."""
        return {}

    def name_at(self, action: str, position: int) -> str:
        """Return the `name` of that row."""
        return self.name(action, self.row(action, position))

    def name(self, action: str, row: Row) -> str:
        """Return what a booking of this row is said to be for."""
        domain = self.database.schema.domain(self.actions[action].table)
        return TemplateNLG(self.database.schema.language).name(domain, row)

    def claims(self, booking: Booking, rows: Sequence[int], first: date | None, last: date | None) -> Iterable[Claim]:
        """Return what is taken in the booking's action, of these rows or else of all, on these days or else on none."""
        return ()
