"""Dates and times in folded Chinese text, whose order of words the other finders cannot be told by word lists."""

import re
from collections.abc import Iterator
from datetime import date, timedelta

from slotwise.language.dates import Dates, coming, coming_day, find_dates, valid
from slotwise.language.times import Times

_WEEK = "周|星期|礼拜"
_DATE = re.compile(
    rf"""
      (?<!\d)(?:(?P<year>\d{{4}})年)?(?:(?P<month>\d\d?)月|(?![\d]+日))(?P<day>\d\d?)(?:[日号](?![线楼])|(?<=月\d)|(?<=月\d\d))
    | (?P<weeks>下{{1,2}}|上|这|本)?个?(?:{_WEEK})(?P<weekday>[1-6日天])
    | (?<![\d.])(?P<ahead>\d{{1,3}})天[以之]?后
    """,
    re.VERBOSE,
)
_TIME = re.compile(
    r"""
    (?P<part>凌晨|清晨|早上|早晨|上午|中午|下午|傍晚|晚上|夜里|(?<=[今明])[早晚])?
    (?:(?<![\d.周期拜])|(?<=[周期拜]\d))(?P<hour>\d\d?)
    (?: [:：](?P<minute>[0-5]\d) | 点(?:(?P<half>半)|(?P<quarters>[13])刻|(?P<said>[0-5]\d|\d(?=分))分?|钟)? )
    (?:(?<!\d)|(?!\d))
    """,
    re.VERBOSE,
)
_MORNING = ("凌晨", "清晨", "早上", "早晨", "上午", "早")


def find_chinese_dates(folded: str, language: str, today: date | None) -> Iterator[Dates]:
    """With those that every language has: 2025-03-14, and named days such as 明天."""
    yield from find_dates(folded, language, today)
    for found in _DATE.finditer(folded):
        try:
            days = _days(found, today)
        except OverflowError:  # The calendar ends at the year 9999.
            days = []
        yield Dates([day.isoformat() for day in days], *found.span(), clear=bool(found["month"] or found["weekday"]))


def _days(found: re.Match[str], today: date | None) -> list[date]:
    if found["year"] and found["month"]:
        return valid(int(found["year"]), int(found["month"]), int(found["day"]))
    if today is None:
        return []
    if found["month"]:
        return coming(int(found["month"]), int(found["day"]), today)
    if found["day"]:
        return coming_day(int(found["day"]), today)
    if found["ahead"]:
        return [today + timedelta(int(found["ahead"]))]
    in_this_week = (int(found["weekday"]) if found["weekday"].isdigit() else 7) - today.isoweekday()
    weeks = {"上": -1, "这": 0, "本": 0, "下": 1, "下下": 2}.get(found["weeks"])
    return [today + timedelta(in_this_week % 7 if weeks is None else in_this_week + 7 * weeks)]


def find_chinese_times(folded: str, language: str) -> Iterator[Times]:
    for found in _TIME.finditer(folded):
        hour, part = int(found["hour"]), found["part"]
        minute = (
            int(found["minute"] or found["said"] or 0) + 30 * bool(found["half"]) + 15 * int(found["quarters"] or 0)
        )
        if part in _MORNING or (part in ("晚上", "夜里", "晚") and hour == 12):
            hours = [hour % 12 if part not in ("上午", "早上") else hour]
        elif part:
            hours = [hour if hour >= (11 if part == "中午" else 12) else hour + 12]
        elif not 0 < hour < 12 or found["hour"].startswith("0"):
            hours = [hour]
        else:
            hours = [hour + 12, hour] if hour < 7 and not found["minute"] else [hour, hour + 12]
        # The 一点 of 便宜一点 is "a little".
        is_clear = found[0] != "1点"
        if hour <= 24:
            yield Times([f"{hour:02}:{minute:02}" for hour in hours], *found.span(), is_clear, is_clear)
