"""A draft's row, the rows that could take its place, and the room that they have."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial

from slotwise.dialogue import Domain, Row, Value
from slotwise.policy.form.availability.diary import Diary
from slotwise.policy.form.booking import Booking, Bookings
from slotwise.policy.form.draft import Draft


class DraftRows:
    """Rows are given by their positions in the table. `now` is on the domain's clock."""

    def __init__(self, draft: Draft, bookings: Bookings, now: datetime) -> None:
        self._draft, self._bookings, self._now = draft, bookings, now
        self._table = bookings.actions[draft.action].table

    @property
    def _domain(self) -> Domain:
        return self._bookings.database.schema.domain(self._table)

    def booking(self) -> Booking:
        """Return the draft as a booking that holds nothing."""
        draft = self._draft
        kept = draft.model_dump(include={"reference", "revision", "action", "key", "row_name", "details"})
        return Booking(**kept, status="confirmed", table=self._table, holds={})

    def own(self) -> list[int]:
        """Return the draft's row, unless it is gone."""
        position = self._bookings.position(self.booking())
        return [] if position is None else [position]

    def cells(self) -> Row:
        """Return that row as users see it, or an empty one."""
        return next(map(self.at, self.own()), {})

    def at(self, position: int) -> Row:
        return self._bookings.row(self._draft.action, position)

    def find(self, row: Row) -> int | None:
        """Return where a row of a search is."""
        name = self._bookings.name(self._draft.action, row)
        return self._bookings.position(replace(self.booking(), key=self._domain.key_of(row), row_name=name))

    def alike(self) -> list[int]:
        """Return the draft's row or, where rows are slots, all that differ from it only in their date and time."""
        draft, domain, timetable = self._draft, self._domain, self._bookings.timetables[self._draft.action]
        if not timetable.has_slot_rows:
            return self.own()
        among = {name: it for name, it in draft.among.items() if domain.slots_under(name) and (name,) != domain.key}
        return self.matching(among | ({timetable.naming: draft.row_name} if timetable.naming else {})) or self.own()

    def matching(self, constraints: Mapping[str, Value]) -> list[int]:
        return self._bookings.positions(self._draft.action, constraints)

    def name_at(self, position: int) -> str:
        return self._bookings.name_at(self._draft.action, position)

    def are_one(self, rows: Sequence[int]) -> bool:
        """Whether they are one row, or the slots of one name."""
        has_slot_rows = self._bookings.timetables[self._draft.action].has_slot_rows
        return len(rows) == 1 or (has_slot_rows and len(set(map(self.name_at, rows))) == 1)

    def diary(self, rows: Sequence[int] = (), *, is_new: bool = False) -> Diary:
        """Return the room that these rows, or else all, have for the draft, or for one like it that is not recorded."""
        booking, bookings = self.booking(), self._bookings
        booking = replace(booking, reference="", revision=1) if is_new else booking
        claims = partial(bookings.claims, booking, rows)
        return Diary(bookings.timetables[booking.action], booking, claims, bookings.zone, self._now)
