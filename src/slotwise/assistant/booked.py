"""Finding bookings by their words, their day or their status, each with its guest and its conversation."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import UTC, date, datetime
from typing import Any, Literal

import sqlalchemy as sql
from pydantic import BaseModel

from slotwise.domains.actions import Action
from slotwise.domains.holds import period_of
from slotwise.policy.form import Booking
from slotwise.store import Store
from slotwise.store.tables import BOOKINGS, CONVERSATIONS, TURNS
from slotwise.tables.cells import fold

Sort = Literal[
    "made_at", "day", "guest", "row_name", "reference", "status",
    "-made_at", "-day", "-guest", "-row_name", "-reference", "-status",
]  # fmt: skip


@dataclass
class Booked:
    """A booking, with what an owner looks it up by. Where it has no guest, day or time, that is blank."""

    booking: Booking
    made_at: datetime
    guest: str
    day: str
    time: str
    conversation: str | None = None
    """The first that made or changed it, of those that are still stored."""


class BookedPage(BaseModel):
    """A page of bookings, and how many there are on all pages."""

    bookings: list[Booked]
    total: int


def find_bookings(
    store: Store,
    actions: Mapping[str, Action],
    *,
    words: str = "",
    day: date | None = None,
    status: str | None = None,
    sort: Sort = "-made_at",
    limit: int,
    offset: int = 0,
) -> BookedPage:
    """Return a page of the bookings that have all the words, take up or name the day, and have the status."""
    query = BOOKINGS.select().order_by(BOOKINGS.c.made_at.desc())
    if status:
        query = query.where(BOOKINGS.c.status == status)
    if day:
        query = query.where(BOOKINGS.c.first_day <= day.isoformat(), BOOKINGS.c.last_day >= day.isoformat())
    parts, name = fold(words).split(), sort.removeprefix("-")
    with store.reading() as connection:
        found = [_booked(row, actions) for row in connection.execute(query).mappings()]
        found = [it for it in found if _has_words(it.booking, parts) and (not day or _is_on(it.booking, day))]
        found.sort(key=lambda it: _sort_key(it, name), reverse=sort != name)
        page = {it.booking.reference: it for it in found[offset : offset + limit]}
        turns = sql.select(TURNS.c.reference, TURNS.c.conversation).join(CONVERSATIONS)
        for reference, id_ in connection.execute(
            turns.where(TURNS.c.reference.in_(page)).order_by(CONVERSATIONS.c.started_at.desc())
        ):
            page[reference].conversation = id_
    return BookedPage(bookings=list(page.values()), total=len(found))


_FIELDS = [field.name for field in fields(Booking)]


def _booked(row: Mapping[Any, Any], actions: Mapping[str, Action]) -> Booked:
    booking, action = Booking(**{name: row[name] for name in _FIELDS}), actions.get(row["action"])

    def detail(kind: str) -> str:
        """An action that is no longer declared is read by its details' names."""
        names = action.slots_of(kind) if action else [kind]
        return next((str(booking.details[name]) for name in names if name in booking.details), "")

    # A row that is itself a slot gives the booking its time.
    time = detail("time") or next((f"{it[0]:%H:%M}" for it in map(period_of, booking.holds) if it), "")
    made_at = datetime.fromtimestamp(row["made_at"], UTC)
    return Booked(booking, made_at, detail("name"), detail("date") or row["first_day"], time)


def _has_words(booking: Booking, parts: list[str]) -> bool:
    if not parts:
        return True
    told = (booking.reference, booking.reference.replace("-", ""), booking.row_name, *booking.details.values())
    text = fold(" ".join(map(str, told)))
    return all(part in text for part in parts)


def _is_on(booking: Booking, day: date) -> bool:
    return any(str(it).startswith(day.isoformat()) for it in (*booking.holds, *booking.details.values()))


def _sort_key(it: Booked, name: str) -> Any:
    if name == "made_at":
        return it.made_at
    return (it.day, it.time) if name == "day" else fold(it.guest if name == "guest" else getattr(it.booking, name))
