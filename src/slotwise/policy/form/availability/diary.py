"""Whether a row has room for a booking, and when it has. Replies and the recording transaction both ask here."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date, datetime, time, timedelta, tzinfo
from typing import NamedTuple

import numpy as np

from slotwise.dialogue import Scalar
from slotwise.domains.holds import STOCK, period_key, period_of
from slotwise.domains.hours import DAY, minutes_of, time_of
from slotwise.domains.timetable import Terms, Timetable
from slotwise.policy.form.booking import Booking, Claim, Obstacle
from slotwise.policy.form.filling.times import USUAL_HOURS
from slotwise.policy.form.stays import kinds_of, later
from slotwise.tables.index import Mask

Claims = Callable[[date | None, date | None], Iterable[Claim]]
"""Gives the confirmed bookings that may reach into these days, or without days those that have none."""

ALL_DAY = ("00:00", "23:59")
_QUARTER = 15
_LONGEST_STEP, _USUAL_STEP = 60, 30


class _Period(NamedTuple):
    """In seconds since 1970, so that a change of the clocks neither stretches nor shrinks it."""

    start: float
    end: float
    amount: int


class Diary:
    """The rows' room, as it is for one booking, whole or not, whose own earlier revision takes none.

    It reads each day's bookings once, so it serves one turn. Without `now`, nothing is past.
    """

    def __init__(
        self, timetable: Timetable, booking: Booking, claims: Claims, zone: tzinfo | None, now: datetime | None = None
    ) -> None:
        self.timetable, self._capacity, self._booking = timetable, timetable.capacity, booking
        self._claims, self._zone, self._now = claims, zone, now
        self.takes = int(booking.details.get(self._capacity.takes, 1))
        self._read: set[date | None] = set()
        self._seen: set[str] = set()
        self._own: Claim | None = None
        self._taken: dict[int, Counter[str]] = defaultdict(Counter)
        self._periods: dict[int, list[_Period]] = defaultdict(list)
        self._unclaimed: dict[tuple[Terms, date, tuple[str, str]], list[str]] = {}

    def obstacle(self, position: int) -> Obstacle | None:
        """Return what stands against the booking on this row, as far as its details are known."""
        capacity, details, terms = self._capacity, self._booking.details, self.timetable[position]
        if capacity.stock is not None:
            left = self.left(position)
            return None if self.takes <= left or self._is_kept(position) else Obstacle("stock", left=left)
        if capacity.date not in details:
            return None
        day, start = date.fromisoformat(str(details[capacity.date])), details.get(capacity.time)
        if capacity.time and start is None:
            is_free = self.times(position, day)
            found = None if is_free else Obstacle("full" if any(self._sessions(terms, day)) else "closed", day)
        else:
            found = self._at(position, day, str(start)) if capacity.time else self._on(position, day)
        if found and self.takes > terms.room > 0:
            found = found._replace(reason="too_many")
        return None if found is None or self._is_kept(position) else found

    def left(self, position: int) -> int:
        """Return how much of the row's stock is not taken."""
        self._load(None)
        return max(int(self.timetable[position].room) - self._taken[position][STOCK], 0)

    def times(self, position: int, day: date, window: tuple[str, str] = ALL_DAY) -> list[str]:
        """Return the times to offer within the window, or [""] for a free day that is booked whole."""
        terms = self.timetable[position]
        if self.takes > terms.room or terms.day not in (None, day):
            return []
        if not self._capacity.time:
            return [] if self._on(position, day) else [""]
        if not any(self._sessions(terms, day)):
            return []
        self._load(day, self._minutes(terms) // DAY + 1)
        if position in self._periods or position in self._taken:
            return self._times(position, day, window)
        if (terms, day, window) not in self._unclaimed:
            self._unclaimed[terms, day, window] = self._times(position, day, window)
        return self._unclaimed[terms, day, window]

    def spare(self, position: int, day: date, start: str) -> int:
        """Return how much room is left at one of the `times` of a day."""
        terms = self.timetable[position]
        if start and not terms.time:
            begins = self._instant(day, minutes_of(start))
            return int(terms.room) - self._peak(position, begins, begins + 60 * self._minutes(terms))
        held = [day] if start else map(date.fromisoformat, holds_of(self.timetable, terms, self.details_on(day)))
        return int(terms.room) - max(self._taken_on(position, it) for it in held)

    def having(self, day: date | None, window: tuple[str, str] = ALL_DAY) -> Mask:
        """Return, for each row, whether it has room on that day, or without one, in its stock or on its own day."""
        timetable = self.timetable

        def is_free(position: int) -> bool:
            if self._capacity.stock is not None:
                return self.left(position) >= self.takes
            when = day or timetable[position].day
            return when is not None and bool(self.times(position, when, window))

        if self._capacity.stock is not None:
            self._load(None)
        elif day:
            longest = max(timetable.longest, self._minutes(Terms())) // DAY + 1
            self._load(day, max(len(holds_of(timetable, None, self.details_on(day))), longest))
        elif self._now and (last := timetable.last_day) >= self._now.date():
            self._load(self._now.date(), (last - self._now.date()).days + 1)
        claimed = np.zeros(len(timetable.codes), bool)
        claimed[[*self._taken, *self._periods]] = True
        if timetable.date_column and timetable.time_column:
            free = self._unbooked_slots(day, window)
            claimed &= free
        else:  # Rows that have the same terms and no booking are alike, so one answers for them all.
            others = np.flatnonzero(~claimed)
            codes, first = np.unique(timetable.codes[others], return_index=True)
            by_code = np.zeros(len(timetable.distinct), bool)
            by_code[codes] = list(map(is_free, others[first].tolist()))
            free = by_code[timetable.codes]
        free[claimed] = list(map(is_free, np.flatnonzero(claimed).tolist()))
        return free

    def _unbooked_slots(self, day: date | None, window: tuple[str, str]) -> Mask:
        """Those that would be free if none were booked. Each has terms of its own, so they are compared at once."""
        days, minutes, rooms = self.timetable.slot_rows
        free: Mask = (rooms >= self.takes) & (minutes >= minutes_of(window[0])) & (minutes <= minutes_of(window[1]))
        if now := self._now:
            free &= days * DAY + minutes >= now.toordinal() * DAY + now.hour * 60 + now.minute
        return free & (days == day.toordinal()) if day else free

    def details_on(self, day: date) -> dict[str, Scalar]:
        """Return the booking's details, moved to start on that day and to last as long."""
        details, first, until = dict(self._booking.details), self._capacity.date, self._capacity.until
        if isinstance(end := details.get(until), str):
            length = (date.fromisoformat(end) - date.fromisoformat(str(details.get(first, end)))).days
            details[until] = later(day, length if first in details else 1).isoformat()
        return details | {first: day.isoformat()}

    def _on(self, position: int, first: date) -> Obstacle | None:
        """Of a booking that takes whole days."""
        terms = self.timetable[position]
        held = holds_of(self.timetable, terms, self.details_on(first))
        self._load(first, len(held) - 1)
        if terms.day and self._is_past(first):
            return Obstacle("past", first)
        for day in map(date.fromisoformat, held):
            if not terms.is_on(day):
                return Obstacle("closed", day)
            if self._taken_on(position, day) + self.takes > terms.room:
                return Obstacle("full", day)
        return None

    def _at(self, position: int, day: date, start: str) -> Obstacle | None:
        """Of a booking that starts at a time."""
        terms, minute = self.timetable[position], minutes_of(start)
        if not (sessions := list(self._sessions(terms, day))):
            return Obstacle("closed", day)
        self._load(day, self._minutes(terms) // DAY + 1)
        begins = self._instant(day, minute)
        ends = begins + 60 * self._minutes(terms)
        if datetime.fromtimestamp(begins, self._zone).strftime("%H:%M") != start:
            return Obstacle("no_such_time", day, start)
        if self._now and begins < self._now.replace(second=0, microsecond=0).timestamp():
            return Obstacle("past", day, start)
        if terms.time:
            if start != terms.time:
                return Obstacle("off_the_grid", day, start)
            is_full = self._taken_on(position, day) + self.takes > terms.room
            return Obstacle("taken", day, start) if is_full else None
        opens = [
            first
            for first, last, closes in sessions
            if first <= minute <= last and (closes is None or ends <= self._instant(day, closes))
        ]
        if not opens or not self.timetable.action.slots[self._capacity.time].allows(start):
            return Obstacle("hours", day, start) if terms.is_on(day) else Obstacle("closed", day)
        if self._peak(position, begins, ends) + self.takes > terms.room:
            return Obstacle("taken", day, start)
        step = self._capacity.every or self._minutes(terms)
        is_quarter = minute % _QUARTER == 0 and not self._capacity.every
        is_regular = is_quarter or any((minute - it) % step == 0 for it in opens)
        return None if is_regular else Obstacle("off_the_grid", day, start)

    def _peak(self, position: int, begins: float, ends: float) -> int:
        """The most that is taken at any one moment."""
        periods = [it for it in self._periods.get(position, ()) if it.start < ends and begins < it.end]
        moments = {begins, *(it.start for it in periods if it.start > begins)}
        return max(sum(it.amount for it in periods if it.start <= at < it.end) for at in moments)

    def _times(self, position: int, day: date, window: tuple[str, str]) -> list[str]:
        """Those that leave no odd gap are offered, and the others only if there are none such."""
        terms, (since, until) = self.timetable[position], map(minutes_of, window)
        if terms.time:
            return [terms.time] * (window[0] <= terms.time <= window[1] and not self._at(position, day, terms.time))
        length, every = self._minutes(terms), self._capacity.every
        step = every or (length if length <= _LONGEST_STEP else _USUAL_STEP)
        regular, allowed = set[int](), set[int]()
        for first, last, _ in self._sessions(terms, day):
            regular.update(range(first, last + 1, step) if first >= 0 else ())
            allowed.update(range(first, last + 1, every or length), range(0, last + 1, _QUARTER))
        if not (terms.hours or self.has_limits):
            regular = {it for it in regular if USUAL_HOURS[0] <= time_of(it) <= USUAL_HOURS[1]}
        ends = (datetime.fromtimestamp(it.end, self._zone) for it in self._periods.get(position, ()))
        regular.update(it.hour * 60 + it.minute for it in ends if it.date() == day)
        for minutes in (regular, allowed - regular):
            times = (time_of(it) for it in sorted(minutes) if since <= it <= until)
            if free := [it for it in times if not self._at(position, day, it)]:
                return free
        return []

    @property
    def has_limits(self) -> bool:
        """Whether the time slot has a `min` or a `max`."""
        return self.timetable.action.slots[self._capacity.time].limits != ALL_DAY

    def _sessions(self, terms: Terms, day: date) -> Iterator[tuple[int, int, int | None]]:
        """The first and the last start and any closing time, in minutes from this day's start, of each that has it."""
        if terms.time:
            yield from [(minutes_of(terms.time), minutes_of(terms.time), None)] * terms.is_on(day)
            return
        low, high = map(minutes_of, self.timetable.action.slots[self._capacity.time].limits)
        for opening, offset in ((later(day, -1), DAY), (day, 0)):
            sessions: list[tuple[int, int, int | None]] = [(low, high + DAY * (high < low), None)]
            if terms.hours:
                hours = terms.hours[opening.weekday()]
                sessions = [(first, end - 1, None if end - first == DAY else end) for first, end in hours]
            for first, last, closes in sessions if terms.is_on(opening) else ():
                if last >= offset:
                    yield first - offset, last - offset, None if closes is None else closes - offset

    def _minutes(self, terms: Terms) -> int:
        return length_of(self.timetable, terms, self._booking.details)

    def _instant(self, day: date, minutes: int) -> float:
        """A time that the clocks show twice is the first of the two."""
        day = min(max(day, date(1971, 1, 1)), date(9999, 11, 1))  # The ends of the calendar have no timestamp.
        return (datetime.combine(day, time(), self._zone) + timedelta(minutes=minutes)).timestamp()

    def _is_past(self, day: date) -> bool:
        return self._now is not None and day < self._now.date()

    def _taken_on(self, position: int, day: date) -> int:
        taken = self._taken.get(position)
        return taken[day.isoformat()] + taken[""] if taken else 0

    def _is_kept(self, position: int) -> bool:
        """What is recorded stands, though the owner has since cut the hours or the room."""
        holds = holds_of(self.timetable, self.timetable[position], self._booking.details)
        if self._booking.revision == 1 or not holds:
            return False
        if (day := self._booking.details.get(self._capacity.date)) is not None:
            self._load(date.fromisoformat(str(day)))
        own = self._own
        return bool(own and position in own.rows and all(own.holds.get(key, 0) >= it for key, it in holds.items()))

    def _load(self, first: date | None, more_days: int = 0) -> None:
        days = [later(first, it) for it in range(more_days + 1)] if first else []
        if days and not self._read.issuperset(days):
            unread = [it for it in days if it not in self._read]
            self._read.update(unread)
            self._note(self._claims(unread[0], unread[-1]))
        # A row that is a slot may have been booked before it was declared so, and then the booking has no date.
        if (first is None or self.timetable.date_column) and None not in self._read:
            self._read.add(None)
            self._note(self._claims(None, None))

    def _note(self, claims: Iterable[Claim]) -> None:
        for claim in claims:
            if claim.reference in self._seen:
                continue
            self._seen.update(filter(None, [claim.reference]))
            is_own = bool(claim.reference) and claim.reference == self._booking.reference
            self._own = claim if is_own else self._own
            for position in claim.rows:
                for key, amount in claim.holds.items():
                    if key == STOCK:  # Its own is among all that are sold.
                        self._taken[position][STOCK] += -amount if is_own else amount
                    elif is_own:
                        continue
                    elif (period := period_of(key)) and not self.timetable.time_column and self._capacity.time:
                        start = self._instant(period[0].date(), period[0].hour * 60 + period[0].minute)
                        self._periods[position].append(_Period(start, start + 60 * max(period[1], 1), amount))
                    elif key and self._capacity.time and not self.timetable.time_column:  # A whole day.
                        day = date.fromisoformat(key)
                        self._periods[position].append(_Period(self._instant(day, 0), self._instant(day, DAY), amount))
                    else:
                        self._taken[position][key[:10]] += amount


def length_of(timetable: Timetable, terms: Terms | None, details: Mapping[str, Scalar]) -> int:
    """Return how many minutes a booking lasts. One whose slot says so, and is still empty, is as short as may be."""
    action, slot = timetable.action, str(timetable.capacity.minutes)
    if slot not in action.slots_of("number"):
        return terms.minutes if terms else 0
    is_hours = kinds_of(action, timetable.table.language).get(slot) == "hours"
    return max(int(details.get(slot, action.slots[slot].limits[0])), 1) * (60 if is_hours else 1)


def holds_of(timetable: Timetable, terms: Terms | None, details: Mapping[str, Scalar]) -> dict[str, int]:
    """Return what a booking takes of a row that has these terms. A count that is not given is one."""
    capacity = timetable.capacity
    amount = int(details.get(capacity.takes, 1))
    if capacity.stock is not None:
        return {STOCK: amount}
    if capacity.date not in details or (capacity.time and capacity.time not in details):
        return {}
    first, until = date.fromisoformat(str(details[capacity.date])), details.get(capacity.until, 1)
    if capacity.time:
        start = datetime.combine(first, time.fromisoformat(str(details[capacity.time])))
        return {period_key(start, length_of(timetable, terms, details)): amount}
    length = (date.fromisoformat(until) - first).days if isinstance(until, str) else int(until)
    days = range(min(max(length, 1), (date.max - first).days + 1))
    return {(first + timedelta(day)).isoformat(): amount for day in days}
