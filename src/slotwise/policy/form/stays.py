"""What an action's slots mean beyond their types: which count people or nights, and which bound a stay."""

from collections.abc import Mapping
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

from slotwise.dialogue import Scalar
from slotwise.domains.actions import Action
from slotwise.language.scan import Scan

# The first that fits a label is what it counts, so "child guests" are children.
_KINDS = ("nights", "days", "weeks", "hours", "minutes", "infants", "adults", "children", "units", "people")


class Stay(NamedTuple):
    """The slot of a booking's first day, and any slot that says when it ends."""

    start: str
    end: str
    unit: str
    """What `end` holds: a number of "nights", "days" or "weeks", or the "date" on which the stay ends."""

    def first_day(self, details: Mapping[str, Scalar]) -> date | None:
        return date.fromisoformat(str(details[self.start])) if self.start in details else None

    def end_day(self, details: Mapping[str, Scalar]) -> date | None:
        """The day of leaving."""
        first, end = self.first_day(details), details.get(self.end)
        if isinstance(end, str):
            return date.fromisoformat(end)
        return later(first, end * (7 if self.unit == "weeks" else 1)) if first and end is not None else None


def stay_of(action: Action, language: str) -> Stay | None:
    """As the capacity declares it, or else as the slots' labels show. None if the action has no date."""
    dates, capacity, kinds = action.slots_of("date"), action.capacity, kinds_of(action, language)
    if not dates:
        return None
    start = capacity.date if capacity else dates[0]
    ends = [name for name in dates if name != start and _has(action.wordings(name), ("leaving", "ending"), language)]
    ends += [name for name, kind in kinds.items() if kind in ("nights", "days", "weeks")]
    end = (capacity and capacity.until) or next(iter(ends), "")
    unit = "date" if end in dates else kind if (kind := kinds.get(end)) in ("days", "weeks") else "nights"
    return Stay(start, end, str(unit))


def kinds_of(action: Action, language: str) -> dict[str, str]:
    """For each number slot whose label or synonyms show it, what it counts."""
    kinds = {name: _has(action.wordings(name), _KINDS, language) for name in action.slots_of("number")}
    return {name: kind for name, kind in kinds.items() if kind}


def later(day: date, days: float) -> date:
    """It stops at the ends of the calendar."""
    return day + timedelta(min(max(int(days), (date.min - day).days), (date.max - day).days))


@lru_cache(maxsize=256)
def _has(wordings: tuple[str, ...], cues: tuple[str, ...], language: str) -> str | None:
    """The first cue that the first wording to have any has."""
    return next((cue for wording in wordings for cue in cues if Scan(wording, language).has(cue)), None)
