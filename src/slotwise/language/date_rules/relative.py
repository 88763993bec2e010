"""Rules for dates that count from today or from another date."""

from dataclasses import replace

from slotwise.language.date_rules.calendar import CalendarRules
from slotwise.language.expressions import Bound, Certainty
from slotwise.language.periods import DAY, UNITS, Length, Period, between, containing, moved, one_day, ordered
from slotwise.language.series import Series, derived, fixed, in_each, once


class RelativeRules(CalendarRules):
    # Relative to today.

    def shifted_unit(self, unit: str, shift: int = 0) -> Series:
        """As in "next month". Some people's "next weekend" is the one that is coming."""
        found = Series(once(lambda: containing(self.today, unit, shift)), unit, composed=True)
        return replace(found, other=self.shifted_unit(unit)) if (unit, shift) == ("weekend", 1) else found

    def nearest_unit(self, unit: str, shift: int) -> Series:
        """The "coming weekend" is this week's."""
        return self.shifted_unit(unit, 0 if (unit, shift) == ("weekend", 1) else shift)

    def shifted_year(self, shift: int) -> Series:
        return self.shifted_unit("year", shift)

    def weekday_in_week(self, shift: int, weekday: int) -> Series | None:
        found = self.within(self.weekday(weekday), self.shifted_unit("week", shift))
        return found and replace(found, composed=abs(shift) > 1)

    def weekend(self) -> Series:
        return self.shifted_unit("weekend")

    def bare_unit(self, unit: str) -> Series | None:
        """As in "the weekend"."""
        certainty: Certainty = "likely" if unit == "weekend" else "possible"
        return replace(self.shifted_unit(unit), certainty=certainty) if unit not in ("half", "quarter") else None

    def shifted(self, shift: int, date: Series) -> Series | None:
        """As in "next Friday" and "last May". People disagree on whether a weekday is the nearest or a week's away."""
        if date.cycle is None or date.ends_are_said:
            return None
        nearest = self.nearest(shift, date) if shift else replace(date, certainty="likely")
        if date.cycle == "week" and shift:
            in_week = self.within(date, self.shifted_unit("week", shift))
            return in_week and replace(in_week, fields=frozenset(), composed=abs(shift) > 1, other=nearest)
        if date.cycle == "year" and not shift:
            this_year = self.within(date, self.shifted_unit("year"))
            return this_year and replace(this_year, fields=date.fields, other=nearest)
        return nearest

    def nearest(self, direction: int, date: Series) -> Series | None:
        """As in "this coming Friday"."""

        def find() -> Period:
            period = one_day(self.today)
            for _ in range(abs(direction)):
                period = _beside(date, period, direction)
            return period

        return fixed(date, date.unit, find) if date.cycle and not date.ends_are_said else None

    def away(self, length: Length, direction: int = 1) -> Series:
        """As in "in two weeks" and "3 days ago"."""
        since = once(lambda: one_day(moved(self.today, length.times(direction))))
        return Series(since, "day", stands_for_week=length.is_whole_weeks, composed=length.in_days > 28)

    def roughly_away(self, length: Length) -> Series:
        return replace(self.away(length), problem="ambiguous")

    def further_on(self, length: Length, direction: int) -> Series:
        """As in "a week later"."""
        return replace(self.away(length, direction), composed=True, anaphoric=True)

    def neighbour(self, unit: str, direction: int = 0) -> Series:
        """As in "the day after" and "the same week"."""
        return replace(self.shifted_unit(unit, direction), anaphoric=True, other=None)

    def same_day(self, shift: int, unit: str) -> Series | None:
        """As in "this time next week"."""
        return (length := self.length(unit)) and replace(self.away(length, shift), composed=True)

    def rolling(self, length: Length, direction: int = 1) -> Series:
        """As in "within ten days" and "the past month", which include today."""
        since = once(lambda: between(self.today, moved(self.today, length.times(direction))))
        return Series(since, "range", composed=True)

    def rolling_unit(self, unit: str, direction: int) -> Series | None:
        return (length := self.length(unit)) and (self.rolling(length, direction) if direction else None)

    def several(self, shift: int, count: float, unit: str) -> Series | None:
        """As in "the next five days", which start tomorrow. Quarters and decades are those of the calendar."""

        def whole_units() -> Period:
            periods = sorted(containing(self.today, unit, shift * step) for step in (1, int(count)))
            return Period(periods[0].first, periods[1].last)

        if abs(shift) != 1 or unit in ("weekend", "workweek") or count <= 0:
            return None
        if unit in ("quarter", "decade"):
            return Series(once(whole_units), "range", composed=True)
        length = UNITS[unit].times(count)
        if shift < 0:
            return self.rolling(length, shift)
        return Series(once(lambda: Period(self.today + DAY, moved(self.today, length))), "range", composed=True)

    def rest(self, whole: Series) -> Series | None:
        return fixed(whole, "range", lambda: ordered(self.today, self.resolve(whole).last))

    def so_far(self, whole: Series) -> Series | None:
        return fixed(whole, "range", lambda: ordered(self.resolve(whole).first, self.today))

    def roughly_rest(self, side: int, whole: Series) -> Series | None:
        """As in "later this month" and "earlier this year"."""
        found = self.rest(whole) if side > 0 else self.so_far(whole)
        return whole if whole.unit == "day" else found and replace(found, problem="ambiguous")

    def unit_so_far(self, unit: str) -> Series | None:
        return self.so_far(self.shifted_unit(unit))

    def stretch_of_unit(self, stretch: list[float], unit: str) -> Series | None:
        return self.stretch(stretch, self.shifted_unit(unit))

    def vague_stretch_of_unit(self, stretch: list[float], unit: str) -> Series | None:
        return self.vague_stretch(stretch, self.shifted_unit(unit))

    # Relative to another date.

    def offset(self, length: Length, date: Series, direction: int = 1) -> Series:
        """As in "two weeks from tomorrow"."""

        def find() -> Period:
            base = self.resolve(date)
            if base.said_weekday is not None:
                return base
            return one_day(moved(base.last if direction > 0 else base.first, length.times(direction)))

        other = date.other and self.offset(length, date.other, direction)
        # "Two years after 2011" may be a day or a year.
        problem = date.problem or (
            "ambiguous" if date.unit != "day" and (length.months or date.unit == "year") else None
        )
        return replace(fixed(date, "day", find), stands_for_week=length.is_whole_weeks, other=other, problem=problem)

    def beside_for(self, length: Length, direction: int, date: Series) -> Series:
        """As in "the two weeks before Easter"."""
        near, far = self.offset(UNITS["day"], date, direction), self.offset(length, date, direction)
        return fixed(date, "range", lambda: between(self.resolve(near).first, self.resolve(far).first))

    def day_offset(self, length: Length, date: Series) -> Series | None:
        """As in "a week today" and "two weeks on Friday"."""
        return self.offset(length, date) if date.unit == "day" and length.in_days in (7, 14, 21, 28) else None

    def weeks_on(self, date: Series, unit: str) -> Series | None:
        """As in "Friday week"."""
        return self.offset(UNITS[unit], date) if unit in ("week", "fortnight") else None

    def stay_or_offset(self, length: Length, date: Series) -> Series | None:
        """As in "for a week from Friday", which may be how long or when."""
        start = fixed(date, "day", lambda: self.resolve(date))
        return replace(start, problem="length", other=self.offset(length, date)) if date.unit == "day" else None

    def beside(self, part: Series, direction: int, date: Series) -> Series | None:
        """As in "the Friday after Easter"."""
        if part.cycle is None or part.ends_are_said:
            return None
        return fixed(date, part.unit, lambda: _beside(part, self.resolve(date), direction))

    def unit_beside(self, unit: str, direction: int, date: Series) -> Series | None:
        """As in "the weekend before Christmas"."""

        def find() -> Period:
            base = self.resolve(date)
            if base.said_weekday is not None:
                return base
            edge = base.last if direction > 0 else base.first
            periods = (containing(edge, unit, direction * step) for step in range(3))
            return next(it for it in periods if (it.first > edge if direction > 0 else it.last < edge))

        return fixed(date, unit, find)

    def unit_after_next(self, unit: str, direction: int) -> Series:
        return self.shifted_unit(unit, 2 * direction)

    def after_next(self, date: Series, direction: int) -> Series | None:
        """For a weekday, people's "next" differs, and so does the one after it."""
        found = self.nearest(2 * direction, date)
        in_week = self.within(date, self.shifted_unit("week", 2 * direction))
        return found and replace(found, other=in_week)

    def nearer_than(self, length: Length, direction: int, date: Series | None = None) -> Series:
        """As in "less than 3 days after Easter" and "less than a year ago"."""
        base = date or self.named_day(0)
        far = self.offset(length, base, direction)
        return fixed(base, "range", lambda: between(self.resolve(base).first, self.resolve(far).first))

    def further_than(self, length: Length, direction: int, date: Series | None = None) -> Series:
        bound: Bound = "gt" if direction > 0 else "lt"
        return replace(self.offset(length, date or self.named_day(0), direction), bound=bound)

    def as_far_as(self, length: Length, direction: int, date: Series | None = None) -> Series:
        return replace(self.further_than(length, direction, date), bound="gte" if direction > 0 else "lte")

    # Weekdays said with a date.

    def on_weekday(self, weekday: int, date: Series) -> Series | None:
        """The weekday must be the date's. With "two weeks from now", it is a day of that week."""
        if date.unit != "day" or "week" in (date.cycle, *date.fields) or date.bound:
            return None
        if date.stands_for_week:
            week = derived(date, "week", lambda day: [containing(day.first, "week")])
            return self.within(self.weekday(weekday), week)

        def check(day: Period) -> list[Period]:
            return [day if day.first.weekday() == weekday else day._replace(said_weekday=weekday)]

        other = date.other and self.on_weekday(weekday, date.other)
        certainty = "clear" if date.is_numbered else date.certainty
        return replace(date, since=in_each(date, check), certainty=certainty, other=other)

    def then_weekday(self, date: Series, weekday: int) -> Series | None:
        """As in "5 May (Wednesday)", but not in "the 2nd Monday"."""
        return self.on_weekday(weekday, date) if date.certainty != "possible" else None

    def on_weekday_numbered(self, weekday: int, date: Series) -> Series | None:
        return self.on_weekday(weekday, date) if date.is_numbered or date.composed or date.stands_for_week else None

    def on_shifted_weekday(self, shift: int, weekday: int, date: Series) -> Series | None:
        """In "next Friday the 19th" the number decides."""
        found = self.on_weekday(weekday, date) if date.is_numbered else None
        return self.nearest(shift, found) if found and found.cycle and shift < 0 else found

    def weekday_and_day(self, weekday: int, day: int) -> Series | None:
        return (date := self.day_of_month(day)) and self.on_weekday(weekday, date)


def _beside(series: Series, base: Period, direction: int) -> Period:
    """The nearest occurrence that lies wholly after a period, or wholly before it."""
    if base.said_weekday is not None:
        return base
    if direction > 0:
        return series.next(
            series.next(base.last).last + DAY if series.next(base.last).first <= base.last else base.last
        )
    found = series.previous(base.first - DAY)
    return found if found.last < base.first else series.previous(found.first - DAY)
