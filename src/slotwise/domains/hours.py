"""Reading opening days and hours as owners write them: "Mon-Fri", "9-5", "Mon-Fri 09:00-17:00; Sat 10am-2pm"."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from slotwise.language.phrasebook import load_phrasebook
from slotwise.language.words import base_language
from slotwise.tables.cells import read_time

DAY = 24 * 60
EVERY_DAY = frozenset(range(7))

Session = tuple[int, int]
"""When it opens and closes, in minutes from the start of its day. One that runs past midnight closes after `DAY`."""
Week = tuple[tuple[Session, ...], ...]
"""Each weekday's sessions, from Monday."""

_NOON = 12 * 60
_HOUR = (
    r"(?:[上下中]午|[早晚]上|凌晨|次日)?\d{1,4}(?:[:.]\d\d){0,2}(?:[点时](?:半|\d\d分?)?)?(?: ?[ap]\.?m\b\.?|[ap]\b)?"
)
_CLOCK = rf"(?:{_HOUR}|noon|midday|midnight)"


def read_days(text: str, language: str) -> frozenset[int] | None:
    """Return the weekdays, with Monday as 0, or None unless the whole text is read."""
    days: set[int] = set()
    last, is_range, is_excluding = None, False, False
    for kind, found in _tokens(_plain(text), language):
        if kind == "to" and last is not None:
            is_range = True
        elif kind == "except":
            days, is_excluding = days or set(EVERY_DAY), True
        elif kind == "days":
            if is_range and last is not None:
                found = tuple((last + step) % 7 for step in range((found[-1] - last) % 7 + 1))
            days = days - set(found) if is_excluding else days | set(found)
            last, is_range = found[-1], False
        else:
            return None
    return None if last is None or is_range else frozenset(days)


def read_hours(text: str, language: str) -> Week | None:
    """Return the sessions, or None unless the whole text is read. Hours that follow no days are for every day."""
    lists, text = _lists(language), _plain(text)
    to, closed, always = (_one_of(lists[it]) for it in ("hours_to", "hours_closed", "hours_always"))
    parts = list(re.finditer(rf"(?P<always>{always})|({_CLOCK}) ?{to} ?({_CLOCK})|(?P<closed>{closed})", text))
    # The stretches around the hours hold the days, which stand all before their hours or all after them.
    edges = [0, *(edge for it in parts for edge in it.span()), len(text)]
    gaps = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    said = [read_days(gap, language) if any(_tokens(gap, language)) else frozenset[int]() for gap in gaps]
    if not parts or None in said:
        return None
    if said[-1] and parts[-1]["closed"] and not said[-2] and len(parts) > 1:  # "Mon-Sat 9-5, closed Sunday".
        said[-2:] = said[-1], said[-2]
    if said[0] and said[-1]:
        return None
    pairs = list(zip(said[1:] if said[-1] else said[:-1], parts, strict=True))
    week: dict[int, list[Session]] = {}
    days, general = EVERY_DAY, list[Session]()
    for named, part in reversed(pairs) if said[-1] else pairs:
        days = named or days
        session = (0, DAY) if part["always"] else None if part["closed"] else _session(part[2], part[3], language)
        if session is None and not part["closed"]:
            return None
        if days == EVERY_DAY:
            general += [session] if session else []
        for day in days if days != EVERY_DAY else ():
            week[day] = [*week.get(day, []), session] if session else []
    return tuple(tuple(sorted(week.get(day, general))) for day in range(7))


def minutes_of(time: str) -> int:
    """Return how far into the day HH:MM is."""
    return int(time[:2]) * 60 + int(time[3:])


def time_of(minutes: int) -> str:
    """Return HH:MM for so many minutes after a midnight."""
    return "{:02}:{:02}".format(*divmod(minutes % DAY, 60))


def _session(opening: str, closing: str, language: str) -> Session | None:
    """As people mean "9-5", "2-6" and "6-10pm". With a leading nought, as in "22:00-02:00", an hour is as written."""
    start, end = _minutes(opening, language), _minutes(closing, language)
    if start is None or end is None:
        return None
    is_loose = [bool(re.fullmatch(r"(?:[1-9]|1[012])(?:[:.]\d\d|点半?)?", it)) for it in (opening, closing)]
    if is_loose[1]:
        is_afternoon = start < 60 * (7 if opening.isdigit() else 5)
    else:
        is_afternoon = start + _NOON < end and not closing[-1].isdigit()
    start += _NOON * (is_loose[0] and is_afternoon)
    while end <= start:
        end += _NOON if is_loose[1] else DAY
    return start, end


def _minutes(text: str, language: str) -> int | None:
    if found := re.fullmatch(r"(\d\d?)\.?(\d\d)?", text := text.removeprefix("次日")):
        text = f"{found[1]}:{found[2] or '00'}"
    time = read_time(re.sub(r"(?<=\d)([ap])$", r"\1m", text), language)
    return minutes_of(time) if time else None


def _tokens(text: str, language: str) -> Iterator[tuple[str, tuple[int, ...]]]:
    """Each word's kind, which is "unknown" for one that is on no list, with any days that it names."""
    pattern, meanings = _day_words(language)
    for found in pattern.finditer(text):
        if (meaning := meanings.get(found[0], ("unknown", ())))[0] != "and":
            yield meaning


@lru_cache(maxsize=8)
def _day_words(language: str) -> tuple[re.Pattern[str], dict[str, tuple[str, tuple[int, ...]]]]:
    lists = _lists(language)
    named: dict[str, tuple[int, ...]] = {f"hours_day_{day + 1}": (day,) for day in range(7)}
    named |= {"hours_weekdays": (0, 1, 2, 3, 4), "hours_weekend": (5, 6), "hours_daily": tuple(range(7))}
    meanings = {word: ("days", days) for name, days in named.items() for word in lists[name]}
    meanings |= {word: (kind, ()) for kind in ("to", "except", "and") for word in lists[f"hours_{kind}"]}
    return re.compile(rf"{_one_of(list(meanings))}|[^\W_]"), meanings


@lru_cache(maxsize=8)
def _lists(language: str) -> dict[str, list[str]]:
    """English is read in any domain, since its file's own keys are English."""
    books = [load_phrasebook(it, "booking") for it in {"en", base_language(language)}]
    return {name: [_plain(it) for book in books for it in book[name]] for name in books[0] if name.startswith("hours_")}


def _one_of(words: list[str]) -> str:
    ordered = sorted(words, key=len, reverse=True)
    return f"(?:{'|'.join(re.escape(it) + '(?![a-z])' * it[-1].isascii() * it[-1].isalpha() for it in ordered)})"


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
