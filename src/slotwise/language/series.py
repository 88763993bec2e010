"""What a date expression means: one period, or a series of them such as "Friday" or "3 March"."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from itertools import islice, takewhile
from typing import get_args

from slotwise.language.expressions import Bound, Certainty, Cycle, Problem
from slotwise.language.periods import DAY, UNITS, Period, containing, moved

# The longest waits are eight years for 29 February, and some months for a fifth Friday.
_OCCURRENCES_TRIED = 9


@dataclass(frozen=True, slots=True)
class Series:
    since: Callable[[date], Iterator[Period]]
    """In order, the first few occurrences that end on or after a day."""
    unit: str
    """What each occurrence is: a key of `UNITS`, or "range"."""
    cycle: Cycle | None = None
    """None if it happens once."""
    fields: frozenset[Cycle] = frozenset()
    """The cycles of the parts that it was built from: "3 March 2027" has a monthly and a yearly one."""
    certainty: Certainty = "likely"
    problem: Problem | None = None
    bound: Bound | None = None
    composed: bool = False
    anaphoric: bool = False
    ends_are_said: bool = False
    stands_for_week: bool = False
    """It is whole weeks away, so "Monday two weeks from now" is the Monday of its week."""
    other: "Series | None" = None
    """What some people mean by the same words."""

    @property
    def is_numbered(self) -> bool:
        """It names a day of the month."""
        return self.unit == "day" and (self.cycle == "month" or "month" in self.fields)

    def next(self, day: date) -> Period:
        """The occurrence that is under way on a day, or else the next. One that happens once is given even if past."""
        for period in self.since(day if self.cycle else date.min):
            return period
        raise ValueError("there is no such date")

    def previous(self, day: date) -> Period:
        """The last occurrence that starts on or before a day."""
        if not self.cycle:
            return self.next(day)
        for cycles in (2, _OCCURRENCES_TRIED):
            earlier = self.since(moved(day, UNITS[self.cycle].times(-cycles)))
            if started := list(takewhile(lambda period: period.first <= day, earlier)):
                return started[-1]
        raise ValueError("there is no such date")


def once(find: Callable[[], Period]) -> Callable[[date], Iterator[Period]]:
    """`find` is put off until the period is wanted, since most phrases of a parse are never used."""

    def since(day: date) -> Iterator[Period]:
        if (period := find()).last >= day:
            yield period

    return since


def every(cycle: Cycle) -> Series:
    """Every week, month or year."""
    return Series(lambda day: (containing(day, cycle, step) for step in range(_OCCURRENCES_TRIED)), cycle, cycle)


def in_each(whole: Series, pick: Callable[[Period], Iterable[Period]]) -> Callable[[date], Iterator[Period]]:
    """The periods that `pick` takes from each occurrence of `whole`. They may reach a little beyond it."""

    def since(day: date) -> Iterator[Period]:
        start = day - DAY * 6 if whole.cycle else date.min
        picked = (period for each in whole.since(start) for period in pick(each) if period.last >= day)
        return islice(picked, _OCCURRENCES_TRIED)

    return since


def inside(part: Series, whole: Period) -> Iterator[Period]:
    """A range belongs where it ends, so that "30 Dec to 2 Jan 2028" starts in 2027."""
    for period in takewhile(lambda period: period.first <= whole.last, part.since(whole.first)):
        if whole.first <= (period.last if period.ends else period.middle) <= whole.last:
            yield period


def derived(base: Series, unit: str, pick: Callable[[Period], Iterable[Period]]) -> Series:
    """A period for each occurrence of `base`. One whose weekday is wrong stays as it is, to be asked about."""
    since = in_each(base, lambda period: pick(period) if period.said_weekday is None else [period])
    return Series(
        since, unit, base.cycle, certainty=surest(base.certainty, "likely"), problem=base.problem, composed=True
    )


def fixed(base: Series, unit: str, find: Callable[[], Period]) -> Series:
    return Series(once(find), unit, certainty=surest(base.certainty, "likely"), problem=base.problem, composed=True)


def surest(*certainties: Certainty) -> Certainty:
    return max(certainties, key=get_args(Certainty).index)


UNREADABLE = Series(lambda _: iter(()), "range", problem="unreadable")
