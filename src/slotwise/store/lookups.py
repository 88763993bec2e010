"""The columns by which a turn is found, so that no search has to read its JSON."""

from collections.abc import Mapping
from typing import Any

from slotwise.tables.cells import fold


def lookups_of(exchange: Mapping[str, Any], confidence: float | None) -> dict[str, Any]:
    """Return their values, from the turn as it is stored. One with no confidence was not read as a search."""
    is_empty = bool(exchange["state"]) and not exchange["matches"]
    return {
        "said": fold(exchange["text"]),
        "reference": exchange["booking"] and exchange["booking"]["reference"],
        "is_missed": confidence is not None and bool(exchange.get("unused") or exchange.get("unsure") or is_empty),
    }
