"""The meaning of each rule of the date grammars, `data/LANGUAGE/dates.toml`. A rule returns None if it does not fit."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import date
from itertools import count as counting
from itertools import takewhile
from typing import Any

from slotwise.language.expressions import Bound, Certainty, Cycle, DateOrder
from slotwise.language.periods import DAY, UNITS, Length, Period, containing, full_year, moved, one_day, valid
from slotwise.language.series import Series, every, in_each, inside, once

_WEEKS = ("week", "weekend", "workweek", "fortnight")
_CERTAINTIES: tuple[Certainty, ...] = ("possible", "likely", "clear")
UNREADABLE = Series(lambda _: iter(()), "range", problem="unreadable")


class TodayUnknownError(Exception):
    pass


class DateRules:
    def __init__(self, today: date | None, order: DateOrder | None) -> None:
        self._today, self._order = today, order

    @property
    def today(self) -> date:
        if self._today is None:
            raise TodayUnknownError
        return self._today

    def resolve(self, series: Series) -> Period:
        return series.next(self.today if series.cycle else date.min)

    # Parts.

    def same(self, **parts: Any) -> Any:
        return next(iter(parts.values()))

    def cued(self, date: Series) -> Series | None:
        """A word such as "in" makes a date of "may" or "2019"."""
        is_bare_unit = date.composed and not date.ends_are_said  # As in "the dish of the day".
        return replace(date, certainty="likely") if date.certainty == "possible" and not is_bare_unit else None

    def length(self, unit: str, count: float = 1, fraction: float = 0) -> Length | None:
        return UNITS[unit].times(count + fraction) if unit not in ("weekend", "workweek", "half") else None

    def longer(self, length: Length, more: Length) -> Length | None:
        return Length(length.months + more.months, length.days + more.days) if more.in_days < length.in_days else None

    def from_last(self, nth: int) -> int | None:
        return -nth if nth > 1 else None

    # Names and numbers.

    def named_day(self, named_day: int) -> Series:
        return Series(once(lambda: one_day(self.today + DAY * named_day)), "day")

    def weekday(self, weekday: int) -> Series:
        return _in_every("week", "day", lambda week: [one_day(week.first + DAY * weekday)])

    def numbered_weekday(self, number: int) -> int | None:
        return number - 1 if 1 <= number <= 7 else None

    def doubtful_weekday(self, weekday: int) -> Series:
        return replace(self.weekday(weekday), certainty="possible")

    def day_of_month(self, day: int) -> Series | None:
        def pick(month: Period) -> list[Period]:
            return [one_day(month.first.replace(day=day))] if day <= month.days else []

        return _in_every("month", "day", pick, "possible") if 1 <= day <= 31 else None

    def likely_day_of_month(self, day: int) -> Series | None:
        return (found := self.day_of_month(day)) and self.cued(found)

    def month(self, month: int) -> Series | None:
        return (
            _in_every("year", "month", lambda year: [containing(year.first, "month", month - 1)])
            if 1 <= month <= 12
            else None
        )

    def numbered_month(self, month: int) -> Series | None:
        return (found := self.month(month)) and replace(found, certainty="clear")

    def doubtful_month(self, month: int) -> Series | None:
        return (found := self.month(month)) and replace(found, certainty="possible")

    def day_and_month(self, day: int, month: int, year: int | None = None) -> Series | None:
        if not (1 <= day <= 31 and 1 <= month <= 12):
            return None
        if year is not None:
            since = once(lambda: one_day(date(full_year(year), month, day)))
            return Series(since, "day", None, frozenset({"month", "year"}), "clear")

        def pick(year: Period) -> list[Period]:
            return [one_day(found)] if (found := valid(year.first.year, month, day)) else []

        return replace(_in_every("year", "day", pick, "clear"), fields=frozenset({"month"}))

    def day_and_doubtful_month(self, day: int, month: int) -> Series | None:
        return (found := self.day_and_month(day, month)) and replace(found, certainty="likely")

    def maybe_year(self, day: int, month: int, year: int) -> Series | None:
        """The 19 of "18 Nov 19" may also be an hour or a count."""
        found = self.day_and_month(day, month, year)
        return found and replace(found, problem="ambiguous", other=self.day_and_month(day, month))

    def month_of_year(self, month: int, year: int) -> Series | None:
        """As in "03/2027". "2010-11" is two years."""
        return (part := self.month(month)) and (self.in_year(part, year) if month != year % 100 + 1 else None)

    def numeric(self, numeric: list[tuple[int | None, int, int]]) -> Series | None:
        """`numeric` has a year, month and day for each order that is to be tried."""
        readings = [found for year, month, day in numeric if (found := self.day_and_month(day, month, year))]
        has_year = numeric[0][0] is not None
        if not readings:
            return replace(UNREADABLE, problem="impossible", certainty="clear") if has_year else None
        other = readings[1] if len(readings) > 1 and not self._order else None
        return replace(readings[0], certainty="clear" if has_year else "likely", other=other)

    def year(self, year: int) -> Series:
        return Series(once(lambda: containing(date(full_year(year), 1, 1), "year")), "year", certainty="possible")

    def likely_year(self, year: int) -> Series:
        return replace(self.year(year), certainty="likely")

    def short_year(self, year: int) -> Series | None:
        """The 08 of "08年". Most other two digits there are a number of years."""
        return self.likely_year(year) if year < 10 or year >= 69 else None

    def decade(self, decade: int, century: int | None = None) -> Series | None:
        """Two digits are the latest such decade that has begun."""

        def find() -> Period:
            if century is not None or decade > 99:
                return containing(date(decade + 100 * ((century or 1) - 1), 1, 1), "decade")
            return containing(date(self.today.year - (self.today.year - decade) % 100, 1, 1), "decade")

        return (
            Series(once(find), "decade", certainty="clear" if decade > 99 else "likely") if decade % 10 == 0 else None
        )

    def doubtful_decade(self, decade: int) -> Series | None:
        """A bare "30s" may be an age, or seconds."""
        return (found := self.decade(decade)) and replace(found, certainty="possible")

    def century(self, nth: int) -> Series | None:
        since = once(lambda: containing(date(100 * (nth - 1), 1, 1), "century"))
        return Series(since, "century") if 11 <= nth <= 22 else None

    def holiday(self, holiday: dict[str, int]) -> Series | None:
        """It is `plus` days after a `month` and `day`, or a `month`, `weekday` and `nth`, or else after Easter."""

        def easter_in(year: Period) -> list[Period]:
            from dateutil.easter import easter

            return [one_day(easter(year.first.year))]

        base: Series | None
        if "day" in holiday:
            base = self.day_and_month(holiday["day"], holiday["month"])
        elif "nth" in holiday:
            base = self.nth_weekday(holiday["nth"], holiday["weekday"], self.month(holiday["month"]) or UNREADABLE)
        else:
            base = _in_every("year", "day", easter_in)
        plus = DAY * holiday.get("plus", 0)
        return base and Series(in_each(base, lambda it: [one_day(it.first + plus)]), "day", "year", composed=True)

    # Parts of a longer period.

    def within(self, part: Series, whole: Series) -> Series | None:
        """As in "Tuesday of next week", "the 20th of next month" and "15 March 2027"."""
        if part.cycle is None or part.cycle != ("week" if whole.unit in _WEEKS[:3] else whole.unit) or whole.bound:
            return None
        is_clear = (
            part.certainty == "clear"
            or part.is_numbered
            or part.ends_are_said
            or (part.cycle == "year" and not whole.composed)
        )
        return Series(
            in_each(whole, lambda period: inside(part, period)),
            part.unit,
            whole.cycle,
            part.fields | whole.fields | {part.cycle},
            "clear" if is_clear else "likely",
            part.problem or whole.problem,
            composed=part.composed or whole.composed,
            other=part.other and self.within(part.other, whole) if part.unit == "day" and part.is_numbered else None,
        )

    def in_year(self, part: Series, year: int) -> Series | None:
        return self.within(part, self.year(year))

    def day_in(self, day: int, whole: Series) -> Series | None:
        return (part := self.day_of_month(day)) and self.within(part, whole)

    def nth_weekday(self, nth: int, weekday: int, whole: Series) -> Series | None:
        return _nth(nth, "day", whole, lambda period: inside(self.weekday(weekday), period))

    def nth_unit(self, nth: int, unit: str, whole: Series | None = None) -> Series | None:
        """Without a `whole`, it is of a year: "the second quarter", "week 27"."""
        if whole is None and unit not in ("week", "quarter", "half"):
            return None
        if whole is None and unit != "week" and not 0 < nth <= 12 / UNITS[unit].months:
            return None
        if unit == "half" and whole and whole.unit != "year":
            return self.stretch([[0, 0.5], [0.5, 1]][nth - 1], whole) if nth in (1, 2) else None
        return _nth(nth, unit, whole or every("year"), lambda period: _units_in(period, unit))

    def doubtful_nth_unit(self, nth: int, unit: str) -> Series | None:
        """A bare "second week" may be a course's."""
        found = self.nth_unit(nth, unit)
        return replace(found, certainty="possible") if found and unit == "week" else found

    def outer_units(self, side: int, count: float, unit: str, whole: Series) -> Series | None:
        """As in "the last two weeks of May"."""
        length = UNITS[unit].times(count)

        def pick(period: Period) -> list[Period]:
            if side > 0:
                return [Period(period.first, moved(period.first, length) - DAY)]
            return [Period(moved(period.last + DAY, length.times(-1)), period.last)]

        return _derived(whole, "range", pick) if _is_longer(whole, unit) and unit not in _WEEKS[1:3] else None

    def stretch(self, stretch: list[float], whole: Series) -> Series | None:
        """As in "early May": the shares of the whole at which it starts and ends. It is cut at months if it is long."""

        def pick(period: Period) -> list[Period]:
            parts = list(_units_in(period, "day" if period.days < 80 else "month" if period.days < 400 else "year"))
            first, stop = (int(len(parts) * share) for share in stretch)
            return [Period(parts[first].first, parts[max(stop - 1, first)].last)]

        return _derived(whole, "range", pick) if whole.unit not in ("day", "range") else None

    def vague_stretch(self, stretch: list[float], whole: Series) -> Series | None:
        return (found := self.stretch(stretch, whole)) and replace(found, problem="ambiguous")

    def stretch_of_unit(self, stretch: list[float], unit: str) -> Series | None:
        return self.stretch(stretch, self.shifted_unit(unit))

    def vague_stretch_of_unit(self, stretch: list[float], unit: str) -> Series | None:
        return self.vague_stretch(stretch, self.shifted_unit(unit))

    def edge(self, side: int, whole: Series) -> Series | None:
        """The first or last day, as in "until the end of June"."""
        found = _derived(whole, "day", lambda period: [one_day(period.first if side > 0 else period.last)])
        return replace(found, fields=whole.fields | {"year"}) if whole.unit != "day" else None

    def opening_edge(self, side: int, whole: Series) -> Series | None:
        """A range "from the end of June" may start some days before the last, or just after it."""
        found = self.edge(side, whole)
        return replace(found, problem="ambiguous") if found and side < 0 else found

    def before_edge(self, side: int, whole: Series) -> Series | None:
        """A month's last day comes "before the end of the month"."""
        return (found := self.edge(side, whole)) and replace(found, bound="lt" if side > 0 else "lte")

    def unit_of(self, unit: str, date: Series) -> Series | None:
        """As in "the week of the 18th". A weekend reaches to a holiday beside it."""

        def pick(day: Period) -> list[Period]:
            if unit != "weekend":
                return [containing(day.first, unit)]
            weekend = containing(day.first - DAY * 2, unit)
            if day.first.weekday() not in (0, 4):
                return [weekend]
            return [Period(min(weekend.first, day.first), max(weekend.last, day.last))]

        return _derived(date, unit, pick) if date.unit == "day" and unit in _WEEKS else None

    def lasting(self, length: Length, date: Series, side: int = 1) -> Series | None:
        """As in "the week beginning 4 May", or with a negative `side`, "the week ending 4 May"."""

        def pick(period: Period) -> list[Period]:
            if side > 0:
                return [Period(period.first, moved(period.first, length) - DAY)]
            return [Period(moved(period.last + DAY, length.times(-1)), period.last)]

        return _derived(date, "week" if length.in_days == 7 else "range", pick) if length.in_days > 1 else None

    def week_from(self, date: Series) -> Series | None:
        return self.lasting(UNITS["week"], date)

    def unit_lasting(self, unit: str, date: Series, side: int) -> Series | None:
        return (length := self.length(unit)) and self.lasting(length, date, side)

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

        return _fixed(date, date.unit, find) if date.cycle and not date.ends_are_said else None

    def away(self, length: Length, direction: int = 1) -> Series:
        """As in "in two weeks" and "3 days ago"."""
        since = once(lambda: one_day(moved(self.today, length.times(direction))))
        return Series(since, "day", stands_for_week=length.is_whole_weeks, composed=length.in_days > 28)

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
        since = once(lambda: Period(*sorted([self.today, moved(self.today, length.times(direction))])))  # type: ignore[arg-type]
        return Series(since, "range", composed=True)

    def rolling_unit(self, unit: str, direction: int) -> Series | None:
        return (length := self.length(unit)) and (self.rolling(length, direction) if direction else None)

    def several(self, shift: int, count: float, unit: str) -> Series | None:
        """As in "the next five days", which start tomorrow. Quarters and weekends are those of the calendar."""

        def whole_units() -> Period:
            periods = sorted(containing(self.today, unit, shift * step) for step in (1, int(count)))
            return Period(periods[0].first, periods[1].last)

        if abs(shift) != 1 or unit in ("weekend", "workweek") or count <= 0:
            return None
        if unit == "quarter":
            return Series(once(whole_units), "range", composed=True)
        length = UNITS[unit].times(count)
        if shift < 0:
            return self.rolling(length, shift)
        return Series(once(lambda: Period(self.today + DAY, moved(self.today, length))), "range", composed=True)

    def rest(self, whole: Series) -> Series | None:
        return _fixed(whole, "range", lambda: _ordered(self.today, self.resolve(whole).last))

    def so_far(self, whole: Series) -> Series | None:
        return _fixed(whole, "range", lambda: _ordered(self.resolve(whole).first, self.today))

    def roughly_rest(self, side: int, whole: Series) -> Series | None:
        """As in "later this month" and "earlier this year"."""
        found = self.rest(whole) if side > 0 else self.so_far(whole)
        return whole if whole.unit == "day" else found and replace(found, problem="ambiguous")

    def unit_so_far(self, unit: str) -> Series | None:
        return self.so_far(self.shifted_unit(unit))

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
        problem = date.problem or ("ambiguous" if length.months and date.unit != "day" else None)
        return replace(_fixed(date, "day", find), stands_for_week=length.is_whole_weeks, other=other, problem=problem)

    def day_offset(self, length: Length, date: Series) -> Series | None:
        """As in "a week today" and "two weeks on Friday"."""
        return self.offset(length, date) if date.unit == "day" and length.in_days in (7, 14, 21, 28) else None

    def weeks_on(self, date: Series, unit: str) -> Series | None:
        """As in "Friday week"."""
        return self.offset(UNITS[unit], date) if unit in ("week", "fortnight") else None

    def stay_or_offset(self, length: Length, date: Series) -> Series | None:
        """As in "for a week from Friday", which may be how long or when."""
        start = _fixed(date, "day", lambda: self.resolve(date))
        return replace(start, problem="length", other=self.offset(length, date)) if date.unit == "day" else None

    def beside(self, part: Series, direction: int, date: Series) -> Series | None:
        """As in "the Friday after Easter"."""
        if part.cycle is None or part.ends_are_said:
            return None
        return _fixed(date, part.unit, lambda: _beside(part, self.resolve(date), direction))

    def unit_beside(self, unit: str, direction: int, date: Series) -> Series | None:
        """As in "the weekend before Christmas"."""

        def find() -> Period:
            base = self.resolve(date)
            if base.said_weekday is not None:
                return base
            edge = base.last if direction > 0 else base.first
            periods = (containing(edge, unit, direction * step) for step in range(3))
            return next(it for it in periods if (it.first > edge if direction > 0 else it.last < edge))

        return _fixed(date, unit, find)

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
        return _fixed(base, "range", lambda: Period(*sorted([self.resolve(base).first, self.resolve(far).first])))  # type: ignore[arg-type]

    def further_than(self, length: Length, direction: int, date: Series | None = None) -> Series:
        bound: Bound = "gt" if direction > 0 else "lt"
        return replace(self.offset(length, date or self.named_day(0), direction), bound=bound)

    # Weekdays said with a date.

    def on_weekday(self, weekday: int, date: Series) -> Series | None:
        """The weekday must be the date's. With "two weeks from now", it is a day of that week."""
        if date.unit != "day" or "week" in (date.cycle, *date.fields) or date.bound:
            return None
        if date.stands_for_week:
            week = _derived(date, "week", lambda day: [containing(day.first, "week")])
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

    # Ranges.

    def range(self, first: Series, last: Series) -> Series | None:
        """Whether "March to May" takes in May is not agreed, so such a range is to be confirmed."""
        found = self.inclusive_range(first, last)
        if not found or last.unit not in ("month", "quarter", "half", "year") or found.problem:
            return found
        without_last = in_each(found, lambda it: [Period(it.first, it.ends[1].first - DAY)])
        return replace(found, problem="ambiguous", other=replace(found, since=without_last))

    def inclusive_range(self, first: Series, last: Series) -> Series | None:
        """An end takes what it lacks from the other: "3 to 6 March", "next Monday to Friday"."""
        if first.bound or last.bound or first.ends_are_said or last.ends_are_said:
            return None

        def ending(end: Period) -> list[Period]:
            return [_joined(first.previous(end.first), end)]

        def starting(start: Period) -> list[Period]:
            end = last.next(start.last + DAY if last.cycle == "week" else start.first)
            return [_joined(start, end)] if end.last >= start.first else ending(end)

        def from_next() -> Period:
            return starting(self.resolve(first))[0]

        def upcoming(day: date) -> Iterator[Period]:
            """On a Saturday, "Friday to Sunday" is next week's."""
            return (it for it in in_each(first, starting)(day) if it.first >= day or first.cycle == "year")

        cycle = last.cycle
        if first.cycle and (first.cycle in last.fields or first.cycle == last.cycle == "year"):
            since = in_each(last, ending)
        elif first.cycle and (last.cycle in first.fields or first.cycle == last.cycle):
            since, cycle = upcoming, first.cycle
        else:
            since, cycle = once(from_next), None
        certainty, problem = _surest(first.certainty, last.certainty), first.problem or last.problem
        if last.is_numbered and last.fields:
            certainty = "clear" if first.cycle == "month" else certainty
        if first.unit == last.unit == "month":
            certainty = _surest(certainty, "likely")
        return Series(since, "range", cycle, frozenset(), certainty, problem, composed=True, ends_are_said=True)

    def range_from_day(self, day: int, last: Series) -> Series | None:
        first = self.day_of_month(day)
        return self.inclusive_range(first, last) if first and last.is_numbered else None

    def range_to_day(self, first: Series, day: int) -> Series | None:
        last = self.day_of_month(day)
        return self.inclusive_range(first, last) if last and first.is_numbered else None

    def days_in(self, day: int, last_day: int, whole: Series) -> Series | None:
        """As in "from 4 to 9 next month", whose numbers may be amounts."""
        last = self.day_in(last_day, whole) if whole.composed else None
        found = last and self.range_from_day(day, last)
        return found and replace(found, problem="ambiguous", certainty="likely", ends_are_said=False)

    def range_from_month(self, month: int, last: Series) -> Series | None:
        first = self.month(month)
        return self.range(first, last) if first and last.unit == "month" else None

    def range_from_year(self, year: int, last: Series) -> Series | None:
        return self.range(self.year(year), last)

    def from_now(self, last: Series) -> Series | None:
        found = self.range(self.named_day(0), last)
        return found and replace(found, ends_are_said=False)

    def weekday_range(self, weekday: int, day: int, last: Series) -> Series | None:
        """As in "Fri 5 - Sun 7 March"."""
        first = self.weekday_and_day(weekday, day)
        return self.inclusive_range(first, last) if first and last.is_numbered else None

    def range_of_years(self, year: int, digits: int) -> Series | None:
        """As in "2014-18"."""
        last = year - year % 100 + digits
        return (
            self.range(self.year(year), self.year(last)) if last == year + 1 or (last > year and digits > 12) else None
        )

    def pair(self, first: Series, last: Series) -> Series | None:
        """Two dates that share something, as in "the 3rd or 5th of March". They are read as a range's ends are."""
        is_shared = first.cycle in last.fields or (last.cycle == "month" and "month" in first.fields)
        return self.inclusive_range(first, last) if is_shared and first.unit == last.unit else None

    def pair_after(self, first: Series, last: Series) -> Series | None:
        """The same where what is shared comes first, as in Chinese."""
        return self.inclusive_range(first, last) if last.cycle in first.fields and first.unit == last.unit else None

    def pair_from_day(self, day: int, last: Series) -> Series | None:
        return (first := self.day_of_month(day)) and self.pair(first, last)

    def pair_to_day(self, first: Series, day: int) -> Series | None:
        return (last := self.day_of_month(day)) and self.pair(first, last)

    # What cannot be read.

    def unreadable(self, **parts: object) -> Series | None:
        dates = [it for it in parts.values() if isinstance(it, Series)]
        # "The day after" may be only the start of a date.
        is_unfinished = len(dates) > 1 and dates[0].anaphoric
        return None if is_unfinished or any(it.certainty == "possible" for it in dates) else UNREADABLE

    def surely_unreadable(self, **_: object) -> Series:
        return UNREADABLE

    def unreadable_period(self, date: Series, **_: object) -> Series | None:
        """Digits beside a day may be its time, but not beside a longer period."""
        return self.unreadable(date=date) if date.unit != "day" else None

    def alternative_to(self, first: Series, last: Series) -> Series | None:
        """As in "Friday or the day after"."""
        found = self.unreadable(first=first) if last.anaphoric else None
        return found and replace(found, anaphoric=True)

    def side_by_side(self, first: Series, last: Series) -> Series | None:
        """Two dates that no rule joins, unless they are a list: "Mon Wed Fri"."""
        is_list = (first.unit, first.cycle) == (last.unit, last.cycle) and first.cycle is not None
        return None if is_list else self.unreadable(first=first, last=last)


def _in_every(
    cycle: Cycle, unit: str, pick: Callable[[Period], Iterable[Period]], certainty: Certainty = "likely"
) -> Series:
    return Series(in_each(every(cycle), pick), unit, cycle, certainty=certainty)


def _derived(base: Series, unit: str, pick: Callable[[Period], Iterable[Period]]) -> Series:
    """A period for each occurrence of `base`. One whose weekday is wrong stays as it is, to be asked about."""
    since = in_each(base, lambda period: pick(period) if period.said_weekday is None else [period])
    return Series(
        since, unit, base.cycle, certainty=_surest(base.certainty, "likely"), problem=base.problem, composed=True
    )


def _fixed(base: Series, unit: str, find: Callable[[], Period]) -> Series:
    return Series(once(find), unit, certainty=_surest(base.certainty, "likely"), problem=base.problem, composed=True)


def _nth(nth: int, unit: str, whole: Series, parts: Callable[[Period], Iterable[Period]]) -> Series | None:
    def pick(period: Period) -> list[Period]:
        found = list(parts(period))
        return found[nth - 1 : nth] if nth > 0 else found[nth:][:1]

    return replace(_derived(whole, unit, pick), certainty="clear") if nth and _is_longer(whole, unit) else None


def _is_longer(whole: Series, unit: str) -> bool:
    return whole.unit in UNITS and UNITS[whole.unit].in_days > UNITS[unit].in_days


def _units_in(period: Period, unit: str) -> Iterator[Period]:
    units = (containing(period.first, unit, step) for step in counting())
    return (it for it in takewhile(lambda it: it.middle <= period.last, units) if it.middle >= period.first)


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


def _joined(start: Period, end: Period) -> Period:
    return _ordered(start.first, end.last)._replace(ends=(start, end))


def _ordered(first: date, last: date) -> Period:
    if last < first:
        raise ValueError("it ends before it starts")
    return Period(first, last)


def _surest(*certainties: Certainty) -> Certainty:
    return max(certainties, key=_CERTAINTIES.index)
