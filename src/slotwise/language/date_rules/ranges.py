"""Rules for two dates together, and for what cannot be read."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from slotwise.language.date_rules.relative import RelativeRules
from slotwise.language.periods import DAY, Period, ordered
from slotwise.language.series import UNREADABLE, Series, in_each, once, surest


class DateRules(RelativeRules):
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
        certainty, problem = surest(first.certainty, last.certainty), first.problem or last.problem
        if last.is_numbered and last.fields:
            certainty = "clear" if first.cycle == "month" else certainty
        if first.unit == last.unit == "month":
            certainty = surest(certainty, "likely")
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

    def until_now(self, first: Series) -> Series | None:
        found = self.range(first, self.named_day(0))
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

    def unknown_day_in(self, date: Series, word: object) -> Series | None:
        """As in "Founders' Day next year", which is not the whole year."""
        return UNREADABLE if date.unit == "year" else None

    def alternative_to(self, first: Series, last: Series) -> Series | None:
        """As in "Friday or the day after"."""
        found = self.unreadable(first=first) if last.anaphoric else None
        return found and replace(found, anaphoric=True)

    def side_by_side(self, first: Series, last: Series) -> Series | None:
        """Two dates that no rule joins, unless they are a list: "Mon Wed Fri"."""
        is_list = (first.unit, first.cycle) == (last.unit, last.cycle) and first.cycle is not None
        return None if is_list else self.unreadable(first=first, last=last)


def _joined(start: Period, end: Period) -> Period:
    return ordered(start.first, end.last)._replace(ends=(start, end))
