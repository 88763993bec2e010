"""What the readers of amounts, dates and times return."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

QuantityType = Literal["number", "time", "date"]
DateOrder = Literal["day-first", "month-first"]
Cycle = Literal["week", "month", "year"]
Bound = Literal["gt", "gte", "lt", "lte"]

Problem = Literal["unreadable", "impossible", "weekday", "ambiguous", "length"]
"""Why an expression must be asked about.

- `unreadable`: a part of it is not understood ("the Friday after Diwali"). It has no readings.
- `impossible`: there is no such value ("31 February"). It has no readings.
- `weekday`: its weekday contradicts its date. The readings are the date, then the nearest day with that weekday.
- `ambiguous`: people mean different things by it ("the end of May"). The first reading is a guess to be confirmed.
- `length`: it is the "Friday" of "for a week from Friday", where the week may say how long or when. The readings are
  that Friday, which is right if the amount is taken as a length, and then the day a week later.
"""

Certainty = Literal["possible", "likely", "clear"]
"""Whether the words are of this type at all: "sat" is possibly a date, "Friday" likely, and "3 March" clearly."""


class Interval(NamedTuple):
    """Both ends are included, and they are equal for a single value.

    A number is an int when whole, a time is HH:MM and a date is ISO. Hours that cross midnight end before they start.
    """

    first: int | float | str
    last: int | float | str


@dataclass(frozen=True, slots=True)
class Expression:
    """All the words, `text[start:end]`, that say one value or one range."""

    type: QuantityType
    start: int
    end: int
    readings: tuple[Interval, ...] = ()
    """Likeliest first. A date that depends on today has none if today is not known."""
    certainty: Certainty = "likely"
    problem: Problem | None = None
    ends: tuple["Expression", ...] = ()
    """The two ends of a range, if both were said, as in "3 to 6 March" but not in "March"."""
    repeats: Cycle | None = None
    """How often the words would fit a date: "Friday" fits every week. The reading is the next such date."""
    bound: Bound | None = None
    """A comparison that is part of the words, as in "more than a year ago"."""
    units: tuple[str, ...] = ()
    """The words in and just after a number, of which one may be its unit."""
    composed: bool = False
    """It was worked out from parts, as "two weeks after Easter" is."""
    anaphoric: bool = False
    """It counts from the date last spoken of, as "a week later" does. The reading counts from today."""

    @property
    def is_range(self) -> bool:
        return any(first != last for first, last in self.readings[:1])

    @property
    def value(self) -> int | float | str | None:
        """The likeliest reading, if that is a single value and there is nothing to ask."""
        return self.readings[0].first if self.readings and not self.is_range and not self.problem else None

    def overlaps(self, start: int, end: int) -> bool:
        return self.start < end and start < self.end
