"""Finding the values that nobody lists: amounts, times and dates."""

from collections.abc import Collection, Iterable
from datetime import datetime
from typing import NamedTuple, get_args

from slotwise.language.amounts import read_amounts
from slotwise.language.dates import read_dates
from slotwise.language.expressions import DateOrder, Expression, QuantityType
from slotwise.language.times import read_times
from slotwise.language.words import Folded


class Quantity(NamedTuple):
    """One reading of `text[start:end]`: a number (an int when whole), a time as HH:MM or an ISO date."""

    type: QuantityType
    value: int | float | str
    start: int
    end: int


def read_values(
    text: str,
    language: str = "en",
    now: datetime | None = None,
    order: DateOrder | None = None,
    *,
    types: Collection[str] = get_args(QuantityType),
) -> list[Expression]:
    """Every amount, time and date of the given `types`, in the order of the text and then likeliest first.

    Expressions of different types overlap where the words could be either, as in "at 7". Dates count from `now`, and
    `order` says how to read 3/4.
    """
    folded = Folded.of(text, language)
    # A type that is not wanted is read only for the digits that it takes from the others.
    has_digits = any(map(str.isdecimal, folded.text))
    dates = read_dates(folded, language, now and now.date(), order) if has_digits or "date" in types else []
    times = (
        read_times(folded, language, now if "time" in types else None, _claimed(dates))
        if has_digits or "time" in types
        else []
    )
    numbers = read_amounts(folded, language, _claimed(dates + times)) if "number" in types else []
    dates = [it for it in dates if it.certainty != "possible" or it.start not in _claimed(times)]
    found = sorted(dates + times + numbers, key=lambda it: it.certainty == "possible")
    return sorted((it for it in found if it.type in types), key=lambda it: it.start)


def find_quantities(
    text: str, language: str = "en", now: datetime | None = None, *, types: Collection[str] = get_args(QuantityType)
) -> list[Quantity]:
    """Every reading of every single value that `read_values` finds, and of both ends of a range that has two."""
    found = []
    for expression in read_values(text, language, now, types=types):
        is_doubtful = expression.problem not in (None, "length")
        is_doubtful |= (expression.type, expression.certainty) == ("date", "possible")
        for it in (expression.ends or [expression]) if not is_doubtful else ():
            found += [Quantity(it.type, first, it.start, it.end) for first, last in it.readings if first == last]
    return sorted(found, key=lambda quantity: quantity.start)


def _claimed(expressions: Iterable[Expression]) -> set[int]:
    """Offsets inside a clear date or time, where digits mean nothing else."""
    parts = (part for it in expressions for part in ((it, *it.ends) if it.type == "time" else (it,)))
    return {at for it in parts if it.certainty == "clear" for at in range(it.start, it.end)}
