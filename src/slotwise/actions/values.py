"""The values in a message that could be an action's details, before any has a slot."""

import re
from collections.abc import Collection, Iterator
from datetime import date, datetime
from functools import lru_cache
from typing import NamedTuple

from slotwise.dialogue import Scalar
from slotwise.domains.actions import Action, DetailType
from slotwise.language import Lexicon, find_quantities
from slotwise.language.cues import Cues
from slotwise.language.people import find_emails, find_name, find_phones
from slotwise.language.wordlists import one_of, word_lists

# Without the owner's hours, "at 7" is taken to fall within these.
_USUAL_HOURS = ("09:00", "20:59")


class Given(NamedTuple):
    type: DetailType
    value: Scalar
    start: int
    end: int


def values_in(text: str, action: Action, language: str, now: datetime, expected: Collection[str]) -> Iterator[Given]:
    """Every reading, the likeliest first. `expected` has the types that were asked for or named."""
    yield from (Given("email", *found) for found in find_emails(text))
    yield from (Given("phone", *found) for found in find_phones(text))
    cues = Cues(text, language)
    pronouns = cues.spans("pronouns")
    read = (Given(*found) for found in find_quantities(text, language, now))
    quantities = [it for it in read if not any(start <= it.start < end for start, end in pronouns)]
    dates = [it for it in quantities if it.type == "date"]
    dates = [*_first_of_ranges(text, dates, language), *dates, *_days_of_month(text, language, now)]
    # In "Friday the 17th" the number decides.
    gap = re.compile(rf"[\s,]*(?:{one_of(word_lists(language).date_fillers)}\s*)?", re.IGNORECASE)
    for day in dates:
        is_weekday = not any(map(str.isdigit, text[day.start : day.end]))
        numbered = (other for other in dates if other.start > day.end and text[other.start].isdigit())
        if not (is_weekday and any(gap.fullmatch(text, day.end, other.start) for other in numbered)):
            yield day

    times = [it for it in quantities if it.type == "time"]
    numbers = [it for it in quantities if it.type == "number"]
    if "time" in expected:
        times += [hour._replace(start=it.start, end=it.end) for it in numbers for hour in _as_hours(it.value)]
    hours = [slot.limits for slot in action.slots.values() if slot.type == "time"]
    times.sort(
        key=lambda it: [not any(low <= str(it.value) <= high for low, high in each) for each in (hours, [_USUAL_HOURS])]
    )
    # "For 2" is no time of day, and "at 2" is no count.
    counts = [it for it in numbers if cues.start_before("count_follows", it.start) is not None]
    yield from counts if "time" not in expected or "number" in expected else ()
    yield from (*numbers, *times) if "number" in expected and "time" not in expected else (*times, *numbers)

    choices = tuple((value, value) for slot in action.slots.values() for value in slot.values)
    found = sorted(lexicon(choices, language).find(text), key=lambda it: (it.quality != "exact", it.start - it.end))
    yield from (Given("choice", it.key, it.start, it.end) for it in found)
    if name := find_name(text, language, is_asked="name" in expected):
        yield Given("name", *name)


def _as_hours(number: Scalar) -> list[Given]:
    hours = [number, (number + 12) % 24] if isinstance(number, int) and 0 < number < 24 else []
    return [Given("time", f"{hour:02}:00", 0, 0) for hour in hours[: 2 if hours and hours[0] <= 12 else 1]]


def _first_of_ranges(text: str, dates: list[Given], language: str) -> Iterator[Given]:
    """The 16 of "16 to 19 October"."""
    link = rf"(?<![\w:.])(\d\d?)[^\W\d]{{0,2}}\s*(?:[-–]|{one_of(word_lists(language).range_words)})\s*(?:\w+ )?$"
    for given in dates:
        last, found = date.fromisoformat(str(given.value)), re.search(link, text[: given.start], re.IGNORECASE)
        if not found or not text[given.start].isdigit() or any(it.start <= found.start() < it.end for it in dates):
            continue
        if 0 < int(found[1]) < last.day:
            yield Given("date", last.replace(day=int(found[1])).isoformat(), *found.span(1))


def _days_of_month(text: str, language: str, now: datetime) -> Iterator[Given]:
    """Here "the 26th" is a day even without the "on" that a search needs."""
    cue = min(word_lists(language).day_cues, default="")
    for found in re.finditer(r"\b\d\d?[^\W\d]{2}\b", text):
        for day in find_quantities(f"{cue} {found[0]}", language, now, types=["date"])[:1]:
            yield Given("date", day.value, *found.span())


@lru_cache(maxsize=64)
def lexicon(entries: tuple[tuple[str, str], ...], language: str) -> Lexicon[str]:
    return Lexicon(entries, language)
