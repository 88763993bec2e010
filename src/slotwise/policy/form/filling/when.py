"""The days and hours that a user has in mind, where those are not one date and one time."""

from collections.abc import Sequence
from datetime import date
from typing import Literal

from pydantic import BaseModel

from slotwise.domains.hours import DAY, minutes_of, time_of
from slotwise.language import Expression
from slotwise.language.scan import Scan, Span
from slotwise.language.wordlists import word_lists
from slotwise.policy.form.filling.candidates import Candidates
from slotwise.policy.form.filling.times import likeliest_time
from slotwise.policy.form.stays import later

HORIZON = 90
"""How many days ahead anything free is looked for."""

_OPEN_ENDED = 14  # The days that "after the 9th" and "not Friday" are taken to cover.
_PARTS_OF_DAY = {
    "in_the_morning": ("05:00", "11:59"),
    "in_the_afternoon": ("12:00", "17:59"),
    "in_the_evening": ("17:00", "23:59"),
    "at_midday": ("11:30", "14:30"),
}


class When(BaseModel):
    """As in "next week", "Friday morning", "after 3" and "the earliest"."""

    days: list[date] = []
    window: tuple[str, str] | None = None
    """The first and the last time at which it may start."""
    end: Literal["first", "last"] | None = None


def read_when(candidates: Candidates, found: Sequence[Expression]) -> tuple[When, list[Span]]:
    """Return what the message's dates, times and parts of the day leave open, and the spans of all those words."""
    scan, capacity, spans = candidates.scan, candidates.action.capacity, list[Span]()
    if capacity is None or not capacity.date:
        return When(), []
    dates = [it for it in found if it.type == "date"]
    times = [it for it in found if it.type == "time" and capacity.time]
    bounds = {it: _bound(scan, it) for it in (*dates, *times)}
    spans += [(min(it.start, span[0]), max(it.end, span[1])) for it, (_, span) in bounds.items()]
    day, time = candidates.settled(capacity.date), candidates.settled(capacity.time)
    when = When()
    is_of_the_end = candidates.stay and candidates.settled(candidates.stay.end) and not day
    if (
        dates
        and not is_of_the_end
        and not (day and (day.value or (day.options and len(dates) == 1 and not bounds[dates[0]][0])))
    ):
        when.days = _days(candidates, [(it, bounds[it][0]) for it in dates])
    if times and not (time and (time.value or (time.options and not bounds[times[0]][0]))):
        when.window = _window(candidates, [(it, bounds[it][0]) for it in times], capacity.time)
    parts = [
        (window, span)
        for cue, window in (_PARTS_OF_DAY.items() if capacity.time else ())
        for span in scan.spans(cue)
        if not any(start < span[0] and span[1] <= end for start, end in scan.spans("greeting"))
        if not (cue == "at_midday" and any(scan.is_within(it, span[0]) for it in list(_PARTS_OF_DAY)[:2]))
        if any(it.overlaps(*span) for it in found) or (scan.is_free(*span) and not candidates.is_refused(*span))
    ]
    if parts and not times:
        when.window = min(it[0][0] for it in parts), max(it[0][1] for it in parts)
    return when, spans + [span for _, span in parts]


def _bound(scan: Scan, found: Expression) -> tuple[str | None, Span]:
    lists = word_lists(scan.language)
    lead = scan.skip_back("the", found.start)
    said = [
        (start, lead, bound)
        for bound, phrases in lists.bounds_before.items()
        if (start := scan.start_before(phrases, lead)) is not None
    ]
    said += [
        (found.end, end, bound)
        for bound, phrases in lists.bounds_after.items()
        for start, end in scan.spans(phrases)
        if scan.touches(found.end, start)
    ]
    start, end, bound = max(said, key=lambda it: it[1] - it[0], default=(found.start, found.end, found.bound))
    return bound, (start, end)


def _days(candidates: Candidates, dates: Sequence[tuple[Expression, str | None]]) -> list[date]:
    today = candidates.context.now.date()
    named, refused, since, until = set[date](), set[date](), None, None
    for found, bound in dates:
        if found.problem not in (None, "ambiguous") or not found.readings:
            return []
        first, last = (date.fromisoformat(str(it)) for it in found.readings[0])
        if bound in ("gt", "gte") and not found.ends:
            since = later(last, 1) if bound == "gt" else first
        elif bound in ("lt", "lte"):
            until = later(first, -1) if bound == "lt" else last
        else:
            days = _between(max(first, today), last)
            if not candidates.is_refused(found.start, found.end):
                named.update(days)
            else:  # "Not Friday" is no Friday.
                weeks = range(HORIZON // 7 + 1 if found.repeats == "week" else 1)
                refused.update(later(day, 7 * week) for day in days for week in weeks)
    if not (named or refused or since or until):
        return []
    first = max(since or today, today)
    days = sorted(named) or _between(first, until or later(first, _OPEN_ENDED - 1))
    return [it for it in days if first <= it <= (until or it) and it not in refused]


def _between(first: date, last: date) -> list[date]:
    return [later(first, it) for it in range(min((last - first).days + 1, HORIZON))]


def _window(
    candidates: Candidates, times: Sequence[tuple[Expression, str | None]], slot: str
) -> tuple[str, str] | None:
    since, until, named = 0, DAY - 1, []
    for found, bound in times:
        if found.problem or not found.readings or (candidates.is_refused(found.start, found.end) and not bound):
            return None
        minutes = [minutes_of(likeliest_time(candidates, it, slot)) for it in found.ends or [found]]
        if bound in ("gt", "gte") and not found.ends:
            since = minutes[0] + (bound == "gt")
        elif bound in ("lt", "lte"):
            until = minutes[-1] - (bound == "lt")
        else:
            named += minutes
    since, until = (min(named), max(named)) if named else (since, until)
    return (time_of(since), time_of(until)) if 0 <= since <= until < DAY else None
