"""Single times of day in folded text, as HH:MM, by a language's word lists."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from slotwise.language.wordlists import WordLists, one_of, word_lists

_LONGEST_CUE = 24
_DAY = 24 * 60


class Times(NamedTuple):
    """The readings of one span, likeliest first."""

    values: list[str]
    start: int
    end: int
    clear: bool
    """It can only be a time, so its digits are not numbers."""
    likely: bool
    """It is likelier a time than a number."""


class _Patterns(NamedTuple):
    time: re.Pattern[str]
    cue: re.Pattern[str]
    link: re.Pattern[str]


def match_time(folded: str, language: str, latest_hour: int) -> list[str]:
    """The readings of a text that can only be a time, and is nothing else. "2h30" may be a length of time."""
    found = _patterns(language).time.fullmatch(folded)
    is_time = found and _is_clear(found) and found["mark"] not in ("h", ";")
    return _readings(found, word_lists(language), latest_hour) if found and is_time else []


def find_times(folded: str, language: str) -> Iterator[Times]:
    lists, patterns = word_lists(language), _patterns(language)
    position, last_end = 0, None
    while found := patterns.time.search(folded, position):
        start = found.start()
        cued = _is_cued(found, last_end, patterns)
        if found["to"] and not found["unit"]:  # "10 to 6" may also be a range, so read on from its first number.
            yield Times(_readings(found, lists), *found.span(), clear=False, likely=False)
            cued = cued or any(found[part] for part in ("oclock", "am", "pm", "night"))
            found = patterns.time.match(folded, start, found.end("count")) or found
        clear = _is_clear(found)
        if (clear or _could_be_time(found, cued)) and (values := _readings(found, lists)):
            may_be_length = found["mark"] == "h" and int(found["hour"]) < 6
            yield Times(values, *found.span(), clear and not may_be_length, likely=clear or _is_likely(found, cued))
            position = last_end = found.end()
        else:
            position = start + 1


@lru_cache(maxsize=32)
def _patterns(language: str) -> _Patterns:
    lists = word_lists(language)
    time = rf"""
        (?<![\d$€£])(?<!\d[.:;/])
        (?:(?<![a-z])|(?=\d\d?:\d\d))                           # only a colon tells "after17:15" from a code
        (?: (?P<before>{one_of(lists.before_hour)})[ -]
          | (?P<count>[1-5]?\d(?=\ {one_of(lists.minutes)})|5|10|20|25)(?P<unit>\ {one_of(lists.minutes)})?
            \ (?:{one_of(lists.past)}|(?P<to>{one_of(lists.to)}))\ (?!\d\d?[:.]\d|1[3-9]|2\d)
        )?
        (?: (?P<named>{one_of(lists.named_hours)})
          | (?(before)(?!))(?<!\d,)(?P<packed>\d{{3,4}})
          | (?P<hour>\d\d?)
            (?: (?P<mark>\ ?:\ ?|[.;h]|\ |-(?=(?:15|[34][05])\ ?[ap]\.?m))(?P<minute>[0-5]\d)(?::[0-5]\d(?:\.0+)?)?
              | \ oh?\ (?P<spoken_minute>\d)                     # "nine oh five"
            )?
        )
        (?!\d|[.:]\d|,\d{{3}})
        (?:\ (?P<after>{one_of(lists.after_hour)}))?
        (?:[ -]?(?P<roughly>{one_of(lists.roughly)}))?
        (?:\ ?(?P<oclock>{one_of(lists.oclock)}))?
        (?:\ ?(?: (?P<am>{one_of(lists.am)}) | (?P<pm>{one_of(lists.pm)}) | (?P<night>{one_of(lists.night)})
                | (?P<noon>{one_of(lists.named_hours)}) ))?
        (?:(?<=:\d\d)|(?<=\d{{4}})(?=h)|(?![a-z%€£$]))          # letters may follow in "1300hrs"
    """
    return _Patterns(
        time=re.compile(time, re.VERBOSE),
        cue=re.compile(rf"(?:\b{one_of(lists.time_cues)}|@)[ '’]?\Z"),
        link=re.compile(rf" ?(?:[-–]|{one_of(lists.range_words)}) ?"),
    )


def _is_clear(found: re.Match[str]) -> bool:
    worded = any(found[part] for part in ("before", "count", "named", "after", "oclock", "am", "pm", "night", "noon"))
    return worded or (found["mark"] or "").strip() in (":", ";", "h")


def _is_cued(found: re.Match[str], last_end: int | None, patterns: _Patterns) -> bool:
    """It follows a word such as "at", or is one end of a range whose other end is a time: "5-7pm", "at 5 or 6"."""
    folded, start = found.string, found.start()
    if patterns.cue.search(folded, max(start - _LONGEST_CUE, 0), start):
        return True
    if last_end is not None and patterns.link.fullmatch(folded, last_end, start):
        return True
    link = patterns.link.match(folded, found.end())
    other_end = link and patterns.time.match(folded, link.end())
    return bool(other_end and _is_clear(other_end))


def _could_be_time(found: re.Match[str], cued: bool) -> bool:
    """Whether digits that are well formed as a number ("7", "17.15", "1345") are worth reading as a time too."""
    if packed := found["packed"]:
        return len(packed) == 4 or (cued and int(packed) % 5 == 0)
    return cued or found["mark"] == "." or bool(found["roughly"])


def _is_likely(found: re.Match[str], cued: bool) -> bool:
    """A cue does not outweigh a round amount: "around 150"."""
    is_round = len(found["packed"] or "") == 3 and int(found["packed"]) % 50 == 0
    return found[0].startswith("0") or (cued and not is_round)


def _readings(found: re.Match[str], lists: WordLists, latest_hour: int = 24) -> list[str]:
    digits = found["packed"][:-2] if found["packed"] else found["hour"]
    hour = lists.named_hours[found["named"]] if found["named"] else int(digits)
    minute = int(found["packed"][-2:] if found["packed"] else found["minute"] or found["spoken_minute"] or 0)
    if hour > latest_hour or minute > 59 or (hour > 12 and found["am"]):
        return []
    shift = lists.before_hour.get(found["before"], 0) + lists.after_hour.get(found["after"], 0)
    shift += int(found["count"] or 0) * (-1 if found["to"] else 1)

    if found["named"]:
        hours = [hour] if hour or shift else [0, 24]
    elif found["noon"]:
        hours = [lists.named_hours[found["noon"]] if hour == 12 else hour]
    elif hour == 24:  # Timetables write 24:30 for a train that leaves after midnight, so that it sorts last.
        hours = [24, 0]
    elif hour > 12 or hour == 0:
        hours = [hour]
    elif found["am"] or (found["night"] and not 5 < hour < 12):
        hours = [hour % 12]
    elif found["pm"] or found["night"]:
        hours = [hour % 12 + 12]
    elif hour == 12 or (len(digits) == 2 and (digits[0] == "0" or found["packed"])):
        hours = [hour]
    elif hour < 7 and not (found["mark"] or found["packed"]):  # Few people mean the small hours by "at 5".
        hours = [hour + 12, hour]
    else:
        hours = [hour, hour + 12]
    minutes = [(hour * 60 + minute + shift) % _DAY if shift else hour * 60 + minute for hour in hours]
    return [f"{total // 60:02}:{total % 60:02}" for total in minutes]
