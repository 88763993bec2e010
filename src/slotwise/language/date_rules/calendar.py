"""Rules for the calendar's own names and numbers, and for the parts of a period."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import date
from itertools import count as counting
from itertools import takewhile
from typing import Any

from slotwise.language.expressions import Certainty, Cycle, DateOrder
from slotwise.language.periods import DAY, UNITS, Length, Period, containing, full_year, moved, one_day, valid
from slotwise.language.series import UNREADABLE, Series, derived, every, in_each, inside, once

_WEEKS = ("week", "weekend", "workweek", "fortnight")


class TodayUnknownError(Exception):
    pass


class CalendarRules:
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
        found = _nth(nth, unit, whole or every("year"), lambda period: _units_in(period, unit))
        # A week's number that has gone by may be this year's or next year's.
        has_passed = not whole and unit == "week" and self._today and nth < self._today.isocalendar().week
        return replace(found, problem="ambiguous") if found and has_passed else found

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

        return derived(whole, "range", pick) if _is_longer(whole, unit) and unit not in _WEEKS[1:3] else None

    def stretch(self, stretch: list[float], whole: Series) -> Series | None:
        """As in "early May": the shares of the whole at which it starts and ends. It is cut at months if it is long."""

        def pick(period: Period) -> list[Period]:
            parts = list(_units_in(period, "day" if period.days < 80 else "month" if period.days < 400 else "year"))
            first, stop = (int(len(parts) * share) for share in stretch)
            return [Period(parts[first].first, parts[max(stop - 1, first)].last)]

        return derived(whole, "range", pick) if whole.unit not in ("day", "range") else None

    def vague_stretch(self, stretch: list[float], whole: Series) -> Series | None:
        return (found := self.stretch(stretch, whole)) and replace(found, problem="ambiguous")

    def edge(self, side: int, whole: Series) -> Series | None:
        """The first or last day, as in "until the end of June"."""
        found = derived(whole, "day", lambda period: [one_day(period.first if side > 0 else period.last)])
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
            if unit != "weekend" or day.days > 1:
                return [containing(day.first, unit)]
            weekend = containing(day.first - DAY * 2, unit)
            if day.first.weekday() not in (0, 4):
                return [weekend]
            return [Period(min(weekend.first, day.first), max(weekend.last, day.last))]

        return derived(date, unit, pick) if date.unit in ("day", "week") and unit in _WEEKS else None

    def lasting(self, length: Length, date: Series, side: int = 1) -> Series | None:
        """As in "the week beginning 4 May", or with a negative `side`, "the week ending 4 May"."""

        def pick(period: Period) -> list[Period]:
            if side > 0:
                return [Period(period.first, moved(period.first, length) - DAY)]
            return [Period(moved(period.last + DAY, length.times(-1)), period.last)]

        return derived(date, "week" if length.in_days == 7 else "range", pick) if length.in_days > 1 else None

    def week_from(self, date: Series) -> Series | None:
        return self.lasting(UNITS["week"], date)

    def unit_lasting(self, unit: str, date: Series, side: int) -> Series | None:
        return (length := self.length(unit)) and self.lasting(length, date, side)


def _in_every(
    cycle: Cycle, unit: str, pick: Callable[[Period], Iterable[Period]], certainty: Certainty = "likely"
) -> Series:
    return Series(in_each(every(cycle), pick), unit, cycle, certainty=certainty)


def _nth(nth: int, unit: str, whole: Series, parts: Callable[[Period], Iterable[Period]]) -> Series | None:
    def pick(period: Period) -> list[Period]:
        found = list(parts(period))
        return found[nth - 1 : nth] if nth > 0 else found[nth:][:1]

    return replace(derived(whole, unit, pick), certainty="clear") if nth and _is_longer(whole, unit) else None


def _is_longer(whole: Series, unit: str) -> bool:
    return whole.unit in UNITS and UNITS[whole.unit].in_days > UNITS[unit].in_days


def _units_in(period: Period, unit: str) -> Iterator[Period]:
    units = (containing(period.first, unit, step) for step in counting())
    return (it for it in takewhile(lambda it: it.middle <= period.last, units) if it.middle >= period.first)
