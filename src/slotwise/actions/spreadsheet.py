"""Bookings as a CSV file for a spreadsheet."""

import csv
import io
from collections.abc import Sequence

from slotwise.policy.form import Booking

_COLUMNS = ("reference", "status", "action", "table", "row_name")


def as_csv(bookings: Sequence[Booking]) -> str:
    """Each detail has a column. The byte-order mark tells Excel that it is UTF-8."""
    details = list(dict.fromkeys(name for booking in bookings for name in booking.details))
    rows: list[list[object]] = [[*_COLUMNS, *details]]
    rows += [[*(getattr(it, name) for name in _COLUMNS), *map(it.details.get, details)] for it in bookings]
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_as_text, row) for row in rows)
    return f"\ufeff{text.getvalue()}"


def _as_text(cell: object) -> object:
    """A spreadsheet would run a cell that starts like a formula. Where it splits at semicolons, one may start there."""
    if not isinstance(cell, str):
        return cell
    return ";".join(f"'{part}" if part.lstrip(' "').startswith(tuple("=+-@")) else part for part in cell.split(";"))
