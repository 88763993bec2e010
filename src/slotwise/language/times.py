"""The reader of times of day, their ranges and their offsets."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from slotwise.language.chinese import find_chinese_times
from slotwise.language.clock import find_times, match_time
from slotwise.language.expressions import Certainty, Expression, Interval
from slotwise.language.wordlists import one_of, word_lists
from slotwise.language.words import Folded, base_language, fold_text

_DAY = 24 * 60
_LATEST_HOUR = 29  # Timetables run on past midnight.
_LONGEST_CELL = 24
_LONGEST_OFFSET = 48
_PLAIN = re.compile(r"[012]\d:[0-5]\d")
_SECONDS = re.compile(r":\d\d:(?!00)")
_DIGIT_OR_NAME = re.compile(r"\d(?:[:：点]|[\d. ]*[apoAPO])|^[^\W\d]{4,8}$|点")


class _Patterns(NamedTuple):
    link: re.Pattern[str]
    between: re.Pattern[str]
    offset: re.Pattern[str]
    from_now: re.Pattern[str]


def whole_time(text: str, language: str = "en") -> str | None:
    """HH:MM, if the text is one time and nothing else. 9:30 is in the morning, and 24:08 is after midnight."""
    if _PLAIN.fullmatch(text):
        return text
    if len(text) > _LONGEST_CELL or not _DIGIT_OR_NAME.search(text) or _SECONDS.search(text):
        return None
    if base_language(language) == "zh" and not text.isascii():
        folded = fold_text(text, language)
        return next((it.values[0] for it in find_chinese_times(folded) if it.end - it.start == len(folded)), None)
    # Spreadsheets write "am" and "pm" in any language.
    readings = match_time(text.lower(), language, _LATEST_HOUR) or match_time(text.lower(), "en", _LATEST_HOUR)
    return readings[0] if readings else None


def read_times(folded: Folded, language: str, now: datetime | None, claimed: Collection[int] = ()) -> list[Expression]:
    """In the order of the text. None starts at a `claimed` offset of the original, as a date's digits do."""
    patterns, text = _patterns(language), folded.text
    if claimed:
        text = "".join("#" if origin in claimed else it for it, origin in zip(text, folded.origins, strict=False))
    is_chinese = base_language(language) == "zh"
    found: list[Expression] = []
    last_end = last_start = 0
    for values, start, end, clear, likely in find_chinese_times(text) if is_chinese else find_times(text, language):
        certainty: Certainty = "clear" if clear else "likely" if likely else "possible"
        time = Expression("time", *folded.span(start, end), tuple(Interval(it, it) for it in values), certainty)
        link = patterns.link.fullmatch(text, last_end, start) if found and last_end <= start else None
        is_between = patterns.between.search(text, max(last_start - _LONGEST_OFFSET, 0), last_start)
        if link and (is_between or not link["and"]) and not found[-1].ends and found[-1].readings:
            found[-1] = _range(found[-1], time)
        elif offset := patterns.offset.search(text, max(start - _LONGEST_OFFSET, last_end), start):
            found.append(_offset(replace(time, start=folded.origins[offset.start()]), offset, language))
        else:
            found.append(time)
        last_start, last_end = start, end
    later = [it for it in _from_now(folded, language, now) if not any(it.overlaps(t.start, t.end) for t in found)]
    return sorted(found + later, key=lambda it: it.start)


@lru_cache(maxsize=32)
def _patterns(language: str) -> _Patterns:
    lists = word_lists(language)
    cues = {name: one_of(lists.amount_cues.get(name, ())) for name in ("to", "and", "between", "vague")}
    words = {name: one_of(lists.time_offsets.get(name, ())) for name in ("earlier", "later", "in", "from_now")}
    units = one_of(lists.measures.get("duration", ()))
    length = rf"""
        (?<![\w.])(?:(?P<phrase>{one_of(lists.amounts)})|{one_of(lists.one)}|(?P<count>\d{{1,3}}(?:\.\d)?)
                    |(?P<vague>{cues["vague"]}))
        (?:\ (?P<added>{one_of(lists.added)}))?\ ?(?P<unit>{units})(?:\ (?P<then_added>{one_of(lists.added)}))?
    """
    return _Patterns(
        link=re.compile(rf" ?(?:[-–—~～]|{cues['to']}|{one_of(lists.until)}|(?P<and>{cues['and']})) ?"),
        between=re.compile(rf"{cues['between']} \Z"),
        offset=re.compile(rf"(?<!for\ ){length}\ (?:(?P<earlier>{words['earlier']})|{words['later']})\ \Z", re.VERBOSE),
        from_now=re.compile(rf"(?P<in>\b{words['in']}\ )?{length}(?(in)|\ {words['from_now']})", re.VERBOSE),
    )


def _minutes(time: object) -> int:
    return int(str(time)[:2]) * 60 + int(str(time)[3:])


def _at(minutes: int) -> Interval:
    time = "{:02}:{:02}".format(*divmod(minutes % _DAY, 60))
    return Interval(time, time)


def _range(first: Expression, last: Expression) -> Expression:
    """The shortest way from one end to the other is meant: "5-7pm" starts at 17:00, and "10pm to 2" ends at 02:00."""
    readings = [Interval(start.first, end.first) for start in first.readings for end in last.readings]
    readings.sort(key=lambda it: (_minutes(it.last) - _minutes(it.first)) % _DAY or _DAY)
    best = readings[0]
    ends = tuple(
        replace(end, readings=tuple(sorted(end.readings, key=lambda it: it.first != time)))
        for end, time in zip((first, last), best, strict=True)
    )
    certainty: Certainty = "clear" if first.certainty == last.certainty == "clear" else "likely"
    is_doubtful = first.certainty == "possible" and last.certainty != "clear"
    return Expression(
        "time", first.start, last.end, tuple(readings), "possible" if is_doubtful else certainty, ends=ends
    )


def _length(found: re.Match[str], language: str) -> int:
    """In minutes."""
    lists = word_lists(language)
    count = float(found["count"] or lists.amounts.get(found["phrase"], 1))
    count += lists.added.get(found["added"] or found["then_added"], 0)
    return round(count * lists.measures["duration"][found["unit"]])


def _offset(time: Expression, offset: re.Match[str], language: str) -> Expression:
    """As in "half an hour before 7pm"."""
    if offset["vague"]:
        return replace(time, readings=(), problem="unreadable")
    shift = _length(offset, language) * (-1 if offset["earlier"] else 1)
    return replace(time, readings=tuple(_at(_minutes(it.first) + shift) for it in time.readings), composed=True)


def _from_now(folded: Folded, language: str, now: datetime | None) -> Iterator[Expression]:
    """As in "in two hours", which may also be how long something takes. It is not read if it is on another day."""
    for found in _patterns(language).from_now.finditer(folded.text) if now else ():
        minutes = now.hour * 60 + now.minute + _length(found, language) if now else 0
        if not found["vague"] and minutes < _DAY:
            yield Expression("time", *folded.span(*found.span()), (_at(minutes),), "possible", composed=True)
