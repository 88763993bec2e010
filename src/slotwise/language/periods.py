"""Calendar arithmetic on runs of whole days. Weeks run from Monday to Sunday."""

from calendar import monthrange
from datetime import date, timedelta
from typing import NamedTuple

DAY = timedelta(1)


class Length(NamedTuple):
    months: float = 0
    days: float = 0

    def times(self, count: float) -> "Length":
        return Length(self.months * count, self.days * count)

    @property
    def is_whole_weeks(self) -> bool:
        return not self.months and self.days % 7 == 0

    @property
    def in_days(self) -> float:
        """Roughly."""
        return self.months * 30 + self.days


UNITS = {
    "day": Length(days=1),
    "weekend": Length(days=7),
    "workweek": Length(days=7),
    "week": Length(days=7),
    "fortnight": Length(days=14),
    "month": Length(months=1),
    "quarter": Length(months=3),
    "half": Length(months=6),
    "year": Length(months=12),
    "decade": Length(months=120),
    "century": Length(months=1200),
}
"""How far it is from one to the next."""

_DAYS_FROM_MONDAY = {"weekend": (5, 6), "workweek": (0, 4), "week": (0, 6), "fortnight": (0, 13)}


class Period(NamedTuple):
    first: date
    last: date
    said_weekday: int | None = None
    """The weekday that was said of it, if that is wrong."""
    ends: tuple["Period", ...] = ()
    """The two periods from which a range was made."""

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    @property
    def middle(self) -> date:
        """A week belongs to the month and the year of its Thursday, as in ISO 8601."""
        return self.first + DAY * ((self.days - 1) // 2)


def one_day(day: date) -> Period:
    return Period(day, day)


def between(one: date, other: date) -> Period:
    return Period(min(one, other), max(one, other))


def moved(day: date, length: Length) -> date:
    """A month after 31 January is the last day of February."""
    whole = int(length.months)
    year, month = divmod(day.year * 12 + day.month - 1 + whole, 12)
    landed = date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))
    return landed + DAY * int(length.days + (length.months - whole) * 30)


def containing(day: date, unit: str, steps: int = 0) -> Period:
    """The week, month or other unit of a day, or the one that is some steps on. A weekend is that of the day's week."""
    size = UNITS[unit]
    if unit == "day":
        return one_day(day + DAY * steps)
    if size.days:
        monday = moved(day - DAY * day.weekday(), size.times(steps))
        first, last = _DAYS_FROM_MONDAY[unit]
        return Period(monday + DAY * first, monday + DAY * last)
    year, month = divmod(int(((day.year * 12 + day.month - 1) // size.months + steps) * size.months), 12)
    start = date(year, month + 1, 1)
    return Period(start, moved(start, size) - DAY)


def valid(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None


def full_year(digits: int) -> int:
    """Two digits are a year from 1969 to 2068, as in POSIX."""
    return digits if digits > 99 else digits + (1900 if digits >= 69 else 2000)


def ordered(first: date, last: date) -> Period:
    if last < first:
        raise ValueError("it ends before it starts")
    return Period(first, last)
