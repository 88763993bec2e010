"""Dates in folded text, as ISO strings."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

from slotwise.language.wordlists import WordLists, one_of, word_lists

_LONGEST_WAIT_FOR_A_DAY = 62


class Dates(NamedTuple):
    """The readings of one span, likeliest first."""

    values: list[str]
    start: int
    end: int
    clear: bool
    """It can only be a date, so its digits are not numbers."""


def find_dates(folded: str, language: str, today: date | None) -> Iterator[Dates]:
    """Without `today`, only a date that has a year has any reading."""
    lists = word_lists(language)
    for found in _pattern(language).finditer(folded):
        delay = timedelta(7 * bool(found["week_later"]))
        days = dict.fromkeys(min(day, date.max - delay) + delay for day in _readings(found, lists, today))
        yield Dates([day.isoformat() for day in days], *found.span(), _is_clear(found, lists))


@lru_cache(maxsize=32)
def _pattern(language: str) -> re.Pattern[str]:
    lists = word_lists(language)
    month, filler = one_of(lists.months), rf"(?:{one_of(lists.date_fillers)}\ )?"
    day, ordinal = r"(?:3[01]|[12]\d|0?[1-9])", r"(?:st|nd|rd|th|o)"
    return re.compile(
        rf"""
        (?<![a-z\d])(?<!\d[.:/,])(?P<week_later>{one_of(lists.week_later)}\ )?
        (?: (?P<iso>\d{{4}}[-/]\d\d?[-/]\d\d?)(?!\d)
          | (?P<first>{day})(?:/|[.-](?=\d\d?[.-]\d{{4}}))(?P<second>{day})
            (?:[/.-](?P<short_year>\d{{4}}|\d\d))?(?![\w/])
          | (?: (?P<day>{day}){ordinal}?\.?[ -]?{filler}(?P<month>{month})
              | (?P<later_month>{month})\.?\ {filler}(?P<later_day>{day}){ordinal}?(?!\w|[:.]\d)
            ) (?:,?[ -](?P<year>(?:19|20)\d\d)(?!\w))?
          | {one_of(lists.day_cues)}\ (?P<ordinal>{day}){ordinal}(?!\w|\ {filler}{month})
          | (?P<named>{one_of(lists.named_days)})
          | {one_of(lists.within)}\ (?P<count>\d{{1,3}}|{one_of(lists.articles)})\ (?P<unit>{one_of(lists.day_units)})
          | (?:(?P<next>{one_of(lists.next)})\ |(?P<last>{one_of(lists.last)})\ )?
            (?P<weekday>{one_of(lists.weekdays)})(?P<then_next>\ {one_of(lists.next)}(?!\ {one_of(lists.weekdays)}))?
        )
        """,
        re.VERBOSE,
    )


def _is_clear(found: re.Match[str], lists: WordLists) -> bool:
    month = found["month"] or found["later_month"]
    return bool(found["iso"] or found["year"] or found["short_year"] or (month and month not in lists.doubtful_months))


def _readings(found: re.Match[str], lists: WordLists, today: date | None) -> list[date]:
    if found["iso"]:
        return valid(*map(int, re.split("[-/]", found["iso"])))
    if found["first"]:
        return _numeric(found, today)
    if found["month"] or found["later_month"]:
        return _with_month_name(found, lists, today)
    try:
        return _relative(found, lists, today) if today else []
    except OverflowError:  # The calendar ends at the year 9999.
        return []


def valid(year: int, month: int, day: int) -> list[date]:
    try:
        return [date(year, month, day)]
    except ValueError:
        return []


def coming(month: int, day: int, today: date) -> list[date]:
    """Eight years is the longest wait for 29 February."""
    years = range(today.year, today.year + 9)
    return [found for year in years for found in valid(year, month, day) if found >= today][:1]


def coming_day(day: int, today: date) -> list[date]:
    """The next date with this day of the month."""
    ahead = (today + timedelta(wait) for wait in range(_LONGEST_WAIT_FOR_A_DAY))
    return [found for found in ahead if found.day == day][:1]


def _numeric(found: re.Match[str], today: date | None) -> list[date]:
    """Day first, then month first: "3/4" is either."""
    first, second, year = int(found["first"]), int(found["second"]), found["short_year"]
    orders = [(second, first), (first, second)]
    if year:
        return [day for order in orders for day in valid(int(year) + (2000 if len(year) == 2 else 0), *order)]
    return [day for order in orders for day in coming(*order, today)] if today else []


def _with_month_name(found: re.Match[str], lists: WordLists, today: date | None) -> list[date]:
    month, day = lists.months[found["month"] or found["later_month"]], int(found["day"] or found["later_day"])
    if found["year"]:
        return valid(int(found["year"]), month, day)
    return coming(month, day, today) if today else []


def _relative(found: re.Match[str], lists: WordLists, today: date) -> list[date]:
    if found["named"]:
        waits = [lists.named_days[found["named"]]]
    elif found["unit"]:
        waits = [(int(found["count"]) if found["count"].isdecimal() else 1) * lists.day_units[found["unit"]]]
    elif found["ordinal"]:
        return coming_day(int(found["ordinal"]), today)
    else:
        in_this_week = lists.weekdays[found["weekday"]] - today.weekday()
        wait = in_this_week % 7
        if found["last"]:
            waits = [wait - 7]
        elif found["next"] or found["then_next"]:  # People disagree: it is next week's, or the first to come.
            waits = [in_this_week + 7, wait or 7]
        else:
            waits = [wait] if wait else [0, 7]
    return [today + timedelta(wait) for wait in waits]
