"""Saying what is free for a draft, and what is nearest when it is refused."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np

from slotwise.dialogue import Scalar
from slotwise.domains.hours import minutes_of, time_of
from slotwise.policy.form.availability.diary import ALL_DAY
from slotwise.policy.form.booking import Obstacle
from slotwise.policy.form.draft import CHANGE, Opening
from slotwise.policy.form.filling.times import SMALL_HOURS_END
from slotwise.policy.form.filling.when import HORIZON, When
from slotwise.policy.form.form import Form
from slotwise.policy.form.stays import later

_FEW = 3
_TIMES_OF_ONE_DAY, _TIMES_OF_EACH_DAY, _WHOLE_DAYS = 12, 4, 7
_MANY_ROWS = 20


class _Free(NamedTuple):
    day: date
    time: str
    """It is "" for a whole day."""
    row: int


class Offers:
    """For one turn. `rows` are the positions of those that would do, which by default are the draft's own.

    What its sentences offer is left in the draft, for the next message to choose from.
    """

    def __init__(self, form: Form, rows: Sequence[int] | None = None) -> None:
        self._form, self._draft, self._nlg = form, form.draft, form.nlg
        self._timetable = form.timetable
        self._capacity, self._is_own = self._timetable.capacity, rows is None
        self._rows = form.rows.alike() if rows is None else rows
        self._diary = form.rows.diary(self._rows)

    @property
    def _when(self) -> When:
        return self._draft.when or When()

    @property
    def _day(self) -> date | None:
        return date.fromisoformat(day) if (day := self._form.draft.sure_of(self._capacity.date)) else None

    @property
    def _time(self) -> str | None:
        return self._form.draft.sure_of(self._capacity.time)

    @property
    def is_settled(self) -> bool:
        """Whether the draft leaves no choice of day or time open."""
        is_whole = self._day is not None and bool(self._time or not self._capacity.time) and not self._when.end
        return is_whole or self._capacity.stock is not None

    def complete(self) -> list[str]:
        """Fill in what follows from the details: "the earliest", and of rows that are slots, which row is meant."""
        sentences = []
        if self._when.end and (free := self._at_the_end()):
            sentences.append(self._say_end(free))
            self._form.choose(self._opening(free))
        if self._timetable.has_slot_rows:
            self._settle_row()
        self._diary = self._form.rows.diary(self._rows)
        return sentences

    def obstacle(self) -> Obstacle | None:
        """Return what stands against the draft, as far as it goes."""
        if not self._timetable.has_slot_rows:
            return next(filter(None, map(self._diary.obstacle, self._rows)), None)
        if (day := self._day) is None:
            return None
        if found := list(map(self._diary.obstacle, self._fitting())):
            return None if None in found else found[0]
        # A recorded booking stands, though its row now has another time.
        if not self._form.is_new and None in map(self._diary.obstacle, self._form.rows.own()):
            return None
        is_open = any(self._timetable[it].is_on(day) for it in self._rows)
        return Obstacle("off_the_grid", day, self._time) if is_open else Obstacle("closed", day)

    def can_answer(self, slot: str) -> bool:
        """Whether what is free helps to choose this slot's value."""
        if slot not in (self._capacity.date, self._capacity.time) or self._draft.unsure.get(slot):
            return False
        has_hours = bool(self._timetable.open_minutes) or (bool(self._capacity.time) and self._diary.has_limits)
        is_hinted = bool(self._when.days or self._when.end or (self._when.window and self._day))
        is_of_day = slot == self._capacity.time and self._day is not None and has_hours
        return is_hinted or is_of_day or bool(self._timetable.date_column)

    def refuse(self, obstacle: Obstacle) -> list[str]:
        """Say why the draft cannot be had, and offer what is nearest."""
        form = self._form
        if obstacle.day is None:
            return self._refuse_quantity(obstacle.left)
        when = self._written(obstacle.day, [obstacle.time or ""], in_full=True)
        is_full = not obstacle.time and obstacle.reason != "closed"
        refusal = form.say("full", date=when) if is_full else form.say("not_free", when=when)
        nearest = [] if obstacle.reason == "too_many" else self._offer_nearest(self._day or obstacle.day)
        sentences, draft = [refusal, *self._reason(obstacle), *nearest], self._draft
        if obstacle.reason == "too_many" and self._capacity.takes:
            return [*sentences, *form.ask(self._capacity.takes)]
        is_open_to_all = draft.reference and draft.offers and not self._capacity.time
        return [*sentences, *(form.ask(CHANGE) if is_open_to_all else self._ask())]

    def tell(self, *, counts: bool = False) -> list[str]:
        """Say what is free on the days and at the times that the draft has in mind, and ask which is wanted.

        With `counts`, a single offer comes with how much room it has, unless that is hidden.
        """
        form, day, when = self._form, self._day, self._when
        if self._capacity.stock is not None:
            return self._tell_stock()
        if when.end and (free := self._at_the_end()):
            sentence, self._draft.offers, when.end = self._say_end(free), [self._opening(free)], None
            return [sentence, *self._ask()]
        when.end = None
        if self._is_own and day and not self._draft.unsure and (obstacle := self.obstacle()):
            return self.refuse(obstacle)
        if found := self._first_days():
            sentences, (free, *others) = self._list(found), (it for each in found for it in each)
            if counts and not others and self._timetable.is_public("per_day") and self._timetable.is_public("at_once"):
                sentences.append(form.say("room_left", count=self._diary.spare(free.row, free.day, free.time)))
            return [*sentences, *self._ask()]
        message = "nothing_free" if self._is_own else "none_free"
        anchor = day or next(iter(when.days), None)
        nearest = self._offer_nearest(anchor) if anchor or self._window != ALL_DAY else []
        return [form.say(message, period=self.period()), *nearest, *self._ask()]

    def confirm_free(self) -> list[str]:
        """Say that the draft's own date and time are free, if it has them."""
        if self._capacity.stock is not None:
            return [self._say_stock()]
        if self._day is None or (self._capacity.time and not self._time):
            return []
        return [self._form.say("free", openings=self._with_length(self._written(self._day, [self._time or ""])))]

    def period(self) -> str:
        """Return the days and times that the draft has in mind, in words."""
        nlg, days = self._nlg, [self._day] if self._day else self._when.days
        if not days:
            period = nlg.word("at_present" if self._timetable.date_column else "in_the_next").format(HORIZON)
        elif len(days) > _FEW:
            period = nlg.word("from_to").format(self._written(days[0]), self._written(days[-1]))
        else:
            period = nlg.word("on_days").format(nlg.either(map(self._written, days)))
        period = self._with_length(period)
        if self._time:
            return nlg.word("at_time").format(period=period, time=self._time)
        return nlg.word("at_those_times").format(period=period) if self._when.window else period

    @property
    def _window(self) -> tuple[str, str]:
        return (self._time, self._time) if self._time else self._when.window or ALL_DAY

    def _days(self) -> list[date]:
        return [self._day] if self._day else self._when.days or self._days_to_come()

    def _days_to_come(self) -> list[date]:
        today = self._form.today
        if self._timetable.date_column:
            return sorted({day for it in self._rows if (day := self._timetable[it].day) and day >= today})
        return [later(today, it) for it in range(HORIZON)]

    def _free_on(self, day: date, window: tuple[str, str]) -> list[_Free]:
        """In order of time. Of several rows that have one name and one time, the first stands for them all."""
        diary, rows = self._diary, self._rows
        if day < self._form.today:
            return []
        if len(rows) > _MANY_ROWS:
            rows = np.asarray(rows)[diary.having(day, window)[rows]].tolist()
        if not self._capacity.time:
            rows = rows[:_MANY_ROWS]
        elif len(rows) > _MANY_ROWS and not self._timetable.has_slot_rows:
            by_time = sorted(rows, key=lambda it: diary.times(it, day, window)[0])
            rows = [*by_time[:_MANY_ROWS], max(rows, key=lambda it: diary.times(it, day, window)[-1])]
        found: dict[tuple[str, str], _Free] = {}
        for row in rows:
            for time in diary.times(row, day, window):
                found.setdefault((time, self._form.rows.name_at(row)), _Free(day, time, row))
        return sorted(found.values(), key=lambda it: it.time)

    def _each_day(self, days: Iterable[date], window: tuple[str, str]) -> Iterator[list[_Free]]:
        return filter(None, (self._free_on(day, window) for day in days))

    def _first_days(self) -> list[list[_Free]]:
        days = self._each_day(self._days(), self._window)
        first = list(islice(days, 1))
        if len({self._form.rows.name_at(it.row) for day in first for it in day}) > 1:
            return first
        return first + list(islice(days, (_FEW if self._capacity.time else _WHOLE_DAYS) - 1))

    def _at_the_end(self) -> _Free | None:
        is_last = self._when.end == "last"
        days = self._days()[::-1] if is_last and self._when.days else self._days()
        found = next(self._each_day(days, self._window), [])
        return (max if is_last else min)(found, key=lambda it: it.time, default=None)

    def _say_end(self, free: _Free) -> str:
        message = "last_free" if self._when.end == "last" else "first_free"
        return self._nlg.say(message, row=self._form.rows.name_at(free.row), when=self._written(free.day, [free.time]))

    def _list(self, days: Sequence[Sequence[_Free]]) -> list[str]:
        by_name: dict[str, list[_Free]] = {}
        for free in (it for day in days for it in day):
            by_name.setdefault(self._form.rows.name_at(free.row), []).append(free)
        most = _TIMES_OF_ONE_DAY if len(by_name) == len(days) == 1 else _TIMES_OF_EACH_DAY
        sentences, told = [], list[_Free]()
        for name, found in islice(by_name.items(), _FEW):
            shown = [it for _, day in groupby(found, lambda it: it.day) for it in islice(day, most)]
            sentences.append(self._nlg.say("free", row=name, openings=self._with_length(self._openings(shown))))
            told += shown
        self._draft.is_cut = len(by_name) == len(days) == 1 and len(days[0]) > most
        if self._draft.is_cut:
            sentences.append(self._nlg.say("more_times", time=days[0][-1].time))
            told.append(days[0][-1])
        elif len(told) < sum(map(len, days)) or (len(days) == _WHOLE_DAYS < len(self._days())):
            sentences.append(self._nlg.say("more_free"))
        asked = self._when.days if self._is_own and not (self._day or self._capacity.time) else []
        if len(asked) <= _WHOLE_DAYS and (full := [it for it in asked if it not in {each.day for each in told}]):
            sentences.insert(0, self._form.say("not_on", days=self._nlg.either(map(self._written, full))))
        self._draft.offers = list(map(self._opening, told))
        return sentences

    def _offer_nearest(self, day: date | None) -> list[str]:
        """Other times of the same day, or else the nearest days."""
        since, until = map(minutes_of, self._window)

        def nearest(found: list[_Free], most: int) -> list[_Free]:
            minutes = {it: minutes_of(it.time or ALL_DAY[0]) for it in found}
            found = sorted(found, key=lambda it: max(since - minutes[it], minutes[it] - until, 0))
            return [it for it in found if self._form.rows.name_at(it.row) == self._form.rows.name_at(found[0].row)][
                :most
            ]

        today = self._form.today
        anchor, days = day or today, self._days_to_come()
        if not self._timetable.date_column:
            days = [later(anchor, it) for it in range(-HORIZON, HORIZON) if later(anchor, it) >= today]
        days.sort(key=lambda it: (abs((it - anchor).days), it < anchor))
        each_day = self._each_day(days[:HORIZON], ALL_DAY)
        is_of_night = self._window[1] < SMALL_HOURS_END  # A day's list leaves those to the evening before.
        first = self._free_on(anchor, (ALL_DAY[0], SMALL_HOURS_END)) if is_of_night else []
        if not (first := first or next(each_day, [])):
            return [self._nlg.say("none_near")]
        found = nearest(first, _FEW)
        if self._is_own and first[0].day != day:
            others = islice(each_day, 1 if self._capacity.time else _FEW - 1)
            found = [it for each in (first, *others) for it in nearest(each, 2)]
        found.sort()
        self._draft.is_cut = False
        self._draft.offers = list(map(self._opening, found))
        message = "nearest_free" if self._is_own else "nearest_row"
        return [self._nlg.say(message, row=self._form.rows.name_at(found[0].row), openings=self._openings(found))]

    def _reason(self, obstacle: Obstacle) -> list[str]:
        nlg, timetable, reason = self._nlg, self._timetable, obstacle.reason
        terms = timetable[self._rows[0]] if self._rows else None
        is_public = timetable.is_public("days") and timetable.is_public("hours") and not timetable.has_slot_rows
        if reason == "closed" and is_public and terms and terms.room:
            weekdays = [it for it in sorted(terms.days) if terms.hours is None or terms.hours[it]]
            return [nlg.say("open_days", days=nlg.both(map(nlg.weekday, weekdays)))] if weekdays else []
        if reason == "hours" and is_public and terms and terms.hours and obstacle.day:
            hours = (nlg.word("session").format(*map(time_of, it)) for it in terms.hours[obstacle.day.weekday()])
            return [nlg.say("open_hours", hours=nlg.both(hours))]
        if reason == "past":
            return [nlg.say("in_the_past", when=obstacle.time)] if obstacle.time else []
        if reason in ("taken", "too_many", "full") and (spare := self._room_left(obstacle)):
            return [nlg.say("too_many"), nlg.say("room_left", count=spare)]
        messages = {"taken": "is_taken", "hours": "out_of_hours"}
        return [] if reason in ("full", "closed") else [nlg.say(messages.get(reason, reason))]

    def _room_left(self, obstacle: Obstacle) -> int:
        """For a party that is too large, unless that is hidden."""
        timetable, time = self._timetable, obstacle.time or ""
        is_public = timetable.is_public("per_day") and timetable.is_public("at_once")
        if not (is_public and obstacle.day and self._diary.takes > 1) or (self._capacity.time and not time):
            return 0
        rows = self._fitting() if timetable.has_slot_rows else self._rows
        spare = max((self._diary.spare(it, self._day or obstacle.day, time) for it in rows), default=0)
        return spare if 0 < spare < self._diary.takes else 0

    def _ask(self) -> list[str]:
        """Ask which is wanted. If no slot of that name has room at all, there is nothing to ask."""
        draft, form, slot = self._draft, self._form, self._capacity.time or self._capacity.date
        if not draft.offers:
            is_hopeless = form.has_slot_rows and self._diary.takes == 1
            return form.ask(CHANGE) if draft.reference and draft.key and not is_hopeless else []
        draft.asks.pop(slot, None)
        if len(draft.offers) == 1 or not (draft.key and self._is_own):
            question = [form.say("which_offer" if draft.offers[1:] else "take_offer")]
        elif self._capacity.time and len({it.details[self._capacity.date] for it in draft.offers}) > 1:
            question = [form.say("which_day_and_time")]
        else:
            question = form.ask(slot)
        draft.asked = slot
        draft.asks.pop(slot, None)
        return question

    def _tell_stock(self) -> list[str]:
        obstacle = self.obstacle()
        if obstacle:
            return self.refuse(obstacle)
        draft, slot = self._draft, self._capacity.takes
        draft.asked = slot or CHANGE
        if slot and slot not in draft.details:
            return [self._say_stock(), self._form.say("how_many")]
        draft.offers = [Opening(key=draft.key, name=draft.row_name, details={})]
        return [self._say_stock(), self._form.say("take_offer")]

    def _say_stock(self) -> str:
        if not (self._timetable.is_public("stock") and self._rows):
            return self._form.say("in_stock")
        return self._form.say("stock_left", count=self._diary.left(self._rows[0]))

    def _refuse_quantity(self, left: int) -> list[str]:
        """A hidden stock is not told, even by offering all that is left."""
        form, slot = self._form, self._capacity.takes
        if not left:
            return [form.say("sold_out")]
        if not self._timetable.is_public("stock") or not form.action.slots[slot].allows(left):
            return [form.say("not_so_many"), *(form.ask(slot) if self._draft.reference else ())]
        self._draft.offers = [Opening(key=self._draft.key, name=self._draft.row_name, details={slot: left})]
        self._draft.asked = slot
        return [form.say("only_left", count=left), form.say("take_offer")]

    def _fitting(self) -> list[int]:
        day, time, timetable = self._day, self._time, self._timetable
        rows = (it for it in self._rows if day is None or timetable[it].is_on(day))
        return [it for it in rows if time is None or timetable[it].time in (None, time)]

    def _settle_row(self) -> None:
        form, capacity, timetable = self._form, self._capacity, self._timetable
        fitting = [it for it in self._fitting() if (timetable[it].day or form.today) >= form.today]
        given = list(map(timetable.details_of, fitting))
        for slot in () if self._draft.when else (capacity.date, capacity.time):
            if slot not in self._draft.details and len(values := {it[slot] for it in given if slot in it}) == 1:
                form.imply({slot: values.pop()})
        if self._day and (fitting := self._fitting()):
            diary, own = form.rows.diary(self._rows), form.rows.own()
            row = min(fitting, key=lambda it: (diary.obstacle(it) is not None, it not in own))
            form.put_on(timetable.table.row(row))

    def _opening(self, free: _Free) -> Opening:
        table, capacity = self._timetable.table, self._capacity
        moved = self._diary.details_on(free.day)
        details: dict[str, Scalar] = {it: moved[it] for it in (capacity.date, capacity.until) if it in moved}
        details = {name: it for name, it in details.items() if isinstance(it, str)}
        details |= {capacity.time: free.time} if free.time else {}
        return Opening(
            key=table.domain.key_of(table.row(free.row)), name=self._form.rows.name_at(free.row), details=details
        )

    def _openings(self, found: Sequence[_Free]) -> str:
        days = [self._written(day, [it.time for it in each]) for day, each in groupby(found, lambda it: it.day)]
        return self._nlg.word("other_openings").join(days) if self._capacity.time else self._nlg.either(days)

    def _with_length(self, days: str) -> str:
        """A day is free for a stay only if the following ones are, so a stay's length is said with it."""
        form, until = self._form, self._capacity.until
        end = self._draft.details.get(until)
        is_told = end is not None and (self._day is not None or not isinstance(end, str))
        return self._nlg.word("entry").format(row=days, details=form.summary([until])) if is_told else days

    def _written(self, day: date, times: Sequence[str] = (), *, in_full: bool = False) -> str:
        nlg = self._nlg
        written = nlg.date_in_full(day) if in_full or day.year != self._form.today.year else nlg.day(day)
        return nlg.word("day_at").format(day=written, times=nlg.either(times)) if any(times) else written
