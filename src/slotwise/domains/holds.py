"""How a booking records what it takes. Stores hold these, so a change here needs a migration.

Each key of its `holds` is a day ("2027-01-08"), a period on the domain's clock ("2027-01-08T10:00/PT30M") or `STOCK`.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime

STOCK = "stock"
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_PERIOD = re.compile(r"(.+)/PT(\d+)M")


def period_key(start: datetime, minutes: int) -> str:
    """Return the key of so many minutes from a time that names no zone."""
    return f"{start.isoformat(timespec='minutes')}/PT{minutes}M"


def period_of(key: str) -> tuple[datetime, int] | None:
    """Return the start and the minutes of a key, if it is a period."""
    found = _PERIOD.fullmatch(key)
    return (datetime.fromisoformat(found[1]), int(found[2])) if found else None


def days_reached(details: Mapping[str, object], holds: Mapping[str, int]) -> tuple[str, str]:
    """Return the first and the last day on which a booking may take room, or two blanks if it has no day.

    One that holds nothing takes room by its details once a capacity is declared, and any number may be its length.
    """
    days = []
    for text in map(str, holds or details.values()):
        with suppress(ValueError):
            days += [date.fromisoformat(text[:10])] if _DAY.match(text) else []
    if not days:
        return "", ""
    if holds:
        lengths = [period[1] // (24 * 60) + 1 for period in map(period_of, holds) if period]
    else:
        lengths = [it for it in details.values() if isinstance(it, int)]
    last = min(max(days).toordinal() + max([0, *lengths]), date.max.toordinal())
    return min(days).isoformat(), date.fromordinal(last).isoformat()
