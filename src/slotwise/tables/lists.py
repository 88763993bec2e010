"""Cells that list several values, such as "wifi; pool; gym"."""

import re
from collections import Counter
from itertools import islice

from slotwise.dialogue import Scalar
from slotwise.tables.cells import fold

# Not the comma of 1,200 nor the slash of A/C.
_SEPARATOR = re.compile(r"[;|、，；]|,(?!\d{3})| / ")
_LONGEST_ITEM = 4  # Words.


def items_of(cell: Scalar) -> list[str]:
    return [item for part in _SEPARATOR.split(str(cell)) if (item := part.strip())]


def looks_listed(filled: Counter[Scalar]) -> bool:
    """Short items recur, in varying number or order. In "Leeds, UK" and "Lyon, France" they keep their places."""
    cells = [list(map(fold, items_of(cell))) for cell in islice(filled, 1000)]
    items = Counter(item for cell in cells for item in cell)
    places = {(item, place) for cell in cells for place, item in enumerate(cell)}
    return (
        sum(len(cell) > 1 for cell in cells) >= max(2, len(cells) / 5)
        and all(len(item.split()) <= _LONGEST_ITEM for item in items)
        and len(items) <= 0.75 * items.total()
        and (len(places) > len(items) or len(set(map(len, cells))) > 2)
    )
