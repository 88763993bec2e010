"""Noticing that a row's cells have moved sideways, from the kind of cell that each column usually holds."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise

from slotwise.dialogue import Scalar
from slotwise.errors import SlotwiseError
from slotwise.tables.grid import Grid

_SAMPLE = 500
_MOST = 0.6
_DIGITS = re.compile(r"[^\w@]*\d[\d\W]*")


def moved_rows(grid: Grid, rows: Collection[int]) -> set[int]:
    """Those of these rows, by position, that have a cell of another kind than its column's."""
    columns = [(cells, kind) for cells in grid.columns.values() if rows and (kind := _usual_kind(cells))]
    return {at for at in rows if any(_kind(cells[at]) not in (kind, "") for cells, kind in columns)}


def refuse_slipped_cells(grid: Grid, hidden: Collection[str]) -> None:
    """Refuse a row in which what a hidden column usually holds has moved into the visible one beside it."""
    for pair in pairwise(grid.columns):
        private, public = sorted(pair, key=lambda header: header not in hidden)
        if private not in hidden or public in hidden:
            continue
        own, beside = grid.columns[private], grid.columns[public]
        kind = _usual_kind(own)
        if kind in ("", "text") or _usual_kind(beside) == kind:
            continue
        strangers = {cell for cell in set(own) if _kind(cell) not in (kind, "")}
        for number, cell, neighbour in zip(grid.numbers, own, beside, strict=True) if strangers else ():
            if cell in strangers and _kind(neighbour) == kind:
                raise SlotwiseError(
                    f"row {number}: its cell under {public!r} looks like one of the hidden column {private!r}. "
                    "Move the row's cells under their headers, or put quotes around a cell that holds the separator."
                )


def _usual_kind(cells: Sequence[Scalar]) -> str:
    kinds = Counter(filter(None, map(_kind, cells[:_SAMPLE])))
    return next((kind for kind, times in kinds.items() if times >= _MOST * kinds.total()), "")


def _kind(cell: Scalar) -> str:
    text = str(cell)
    if not text:
        return ""
    if "@" in text:
        return "address"
    if _DIGITS.fullmatch(text):
        return "digits"
    return "code" if " " not in text and any(map(str.isdigit, text)) else "text"
