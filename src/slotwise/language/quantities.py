"""Finding the values that nobody lists: numbers, times and dates."""

from collections.abc import Collection
from datetime import datetime
from typing import Literal, NamedTuple, get_args

from slotwise.language.amounts import find_amounts
from slotwise.language.chinese import find_chinese_dates, find_chinese_times
from slotwise.language.dates import find_dates
from slotwise.language.numbers import find_numbers
from slotwise.language.times import find_times
from slotwise.language.words import base_language, fold_with_origins, split_words

QuantityType = Literal["number", "time", "date"]


class Quantity(NamedTuple):
    """One reading of `text[start:end]`: a number (an int when whole), a time as HH:MM or an ISO date."""

    type: QuantityType
    value: int | float | str
    start: int
    end: int


def find_quantities(
    text: str, language: str = "en", now: datetime | None = None, *, types: Collection[str] = get_args(QuantityType)
) -> list[Quantity]:
    """Every reading of every quantity of the given types, in the order of the text and then likeliest first.

    Dates that are relative or lack a year are read only when `now` is given.
    """
    words = split_words(text, language)
    folded, origins = fold_with_origins(text, words)
    likely: list[Quantity] = []
    unlikely: list[Quantity] = []
    claimed: set[int] = set()  # Offsets inside a clear date or time, where digits mean nothing else.

    def in_text(start: int, end: int) -> tuple[int, int]:
        return origins[start], max(origins[end], origins[end - 1] + 1)

    is_chinese = base_language(language) == "zh"
    dates_in, times_in = (find_chinese_dates, find_chinese_times) if is_chinese else (find_dates, find_times)
    for dates in dates_in(folded, language, now and now.date()):
        span = in_text(dates.start, dates.end)
        if dates.clear:
            claimed.update(range(*span))
        likely += [Quantity("date", value, *span) for value in dates.values]
    for times in times_in(folded, language):
        span = in_text(times.start, times.end)
        if span[0] not in claimed:
            (likely if times.likely else unlikely).extend(Quantity("time", value, *span) for value in times.values)
            if times.clear:
                claimed.update(range(*span))
    amounts = [Quantity("number", value, *in_text(*span)) for value, *span in find_amounts(folded, language)]
    numbers = [found for found in amounts if found.start not in claimed]
    claimed.update(at for found in amounts for at in range(found.start, found.end))
    numbers += [Quantity("number", *found) for found in find_numbers(text, words, language) if found[1] not in claimed]

    readings = [quantity for quantity in likely + numbers + unlikely if quantity.type in types]
    return sorted(readings, key=lambda quantity: quantity.start)
