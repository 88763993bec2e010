"""What a booking costs."""

from collections.abc import Mapping
from datetime import date
from decimal import Decimal

from slotwise.dialogue import Scalar
from slotwise.domains.actions import Price


def total_of(cell: Scalar | None, price: Price, details: Mapping[str, Scalar], start: str) -> int | float | None:
    """Return the cell times each of the price's slots, or None unless all are known.

    A date counts the nights from that of the slot `start`, and at least one.
    """
    if isinstance(cell, str | None) or not details.keys() >= set(price.per):
        return None
    total = Decimal(str(cell))
    for value in map(details.__getitem__, price.per):
        if not isinstance(value, str):
            total *= int(value)
        elif start in details:
            total *= max((date.fromisoformat(value) - date.fromisoformat(str(details[start]))).days, 1)
        else:
            return None
    return int(total) if total == int(total) else float(total)
