"""Times of day in folded Chinese text, whose order of words the other reader cannot be told by word lists."""

import re
from collections.abc import Iterator

from slotwise.language.clock import Times

# It is compiled at its first use, which other languages never make.
_TIME = r"""
    (?P<part>凌晨|清晨|早上|早晨|上午|中午|下午|傍晚|晚上|夜里|(?<=[今明])[早晚])?
    (?:差(?P<short>\d\d?[分刻])钟?)?
    (?:(?<![\d.周期拜])|(?<=[周期拜]\d))(?P<hour>\d\d?)
    (?: [:：](?P<minute>[0-5]\d)
      | 点(?:(?P<half>半)|钟|(?P<less>差)?过?(?:(?P<quarters>[13])刻|(?P<said>[0-5]\d|\d(?=分|\W|\Z))分?))? )
    (?:(?<!\d)|(?!\d))
"""
_MORNING = ("凌晨", "清晨", "早上", "早晨", "上午", "早")


def find_chinese_times(folded: str) -> Iterator[Times]:
    for found in re.finditer(_TIME, folded, re.VERBOSE):
        hour, part = int(found["hour"]), found["part"]
        minute = (
            int(found["minute"] or found["said"] or 0) + 30 * bool(found["half"]) + 15 * int(found["quarters"] or 0)
        )
        if short := found["short"]:
            minute = int(short[:-1]) * (15 if short[-1] == "刻" else 1)
        minute *= -1 if short or found["less"] else 1
        if part in _MORNING or (part in ("晚上", "夜里", "晚") and hour % 12 < 4):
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
            values = [f"{(it - 1) % 24 if minute < 0 else it:02}:{minute % 60:02}" for it in hours]
            yield Times(values, *found.span(), is_clear, is_clear)
