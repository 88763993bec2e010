"""Finding the table in a grid of cells, among titles, blank rows, totals and footnotes."""

import re
from collections.abc import Iterable, Sequence
from statistics import multimode
from typing import NamedTuple

from slotwise.dialogue import Scalar
from slotwise.errors import SlotwiseError
from slotwise.tables.cells import fold, plain, read_amount
from slotwise.tables.headers import Vocabulary
from slotwise.tables.table import refuse_oversize
from slotwise.tables.units import Unit


class _Line(NamedTuple):
    number: int
    cells: dict[int, Scalar]
    """The filled ones, by position."""


def rows_in(grid: Iterable[Sequence[object]], vocabulary: Vocabulary) -> dict[int, dict[str, Scalar]]:
    """The grid's rows by their numbers, each keyed by header."""
    lines = []
    for number, cells in enumerate(grid, 1):
        filled = {position: cell for position, cell in enumerate(map(plain, cells)) if cell != ""}
        # A line with no letter or digit is blank, or a rule such as "----".
        if any(re.search(r"[^\W_]", str(cell)) for cell in filled.values()):
            lines.append(_Line(number, filled))
            refuse_oversize(len(lines) - 1, len(filled))
    if not lines:
        return {}
    header, *body = lines[_header_index(lines) :]
    body = [line for line in _without_footer(body, len(header.cells), vocabulary) if line.cells != header.cells]
    body = _with_units(body)
    names = _names(header, body)
    return {line.number: {name: line.cells.get(position, "") for position, name in names.items()} for line in body}


def _header_index(lines: Sequence[_Line]) -> int:
    """The first line that is about as wide as the rows."""
    usual = max(multimode([len(line.cells) for line in lines[:100] if len(line.cells) > 1] or [1]))
    return next(
        index
        for index, (_, cells) in enumerate(lines)
        if len(cells) > usual * 2 / 3 or (len(cells) == usual - 1 > 1 and max(cells) + 1 >= usual)
    )


def _without_footer(body: list[_Line], width: int, vocabulary: Vocabulary) -> list[_Line]:
    end = len(body)
    while end > 1 and len(body[end - 1].cells) == 1 and width > 2:
        end -= 1
    # Lone cells at the foot are notes if a gap sets them apart, and otherwise rows with little filled in.
    notes = next((at for at in range(end, len(body)) if body[at].number > body[at - 1].number + 1), len(body))
    totals = re.compile(vocabulary["totals"], re.IGNORECASE)
    return [line for line in body[:notes] if not _is_total(line, totals)]


def _with_units(body: list[_Line]) -> list[_Line]:
    """A line under the header that has only units, such as £ and kg, is spread over the numbers below it."""
    if len(body) < 2 or not all(_is_unit(cell, body[1].cells.get(at, "")) for at, cell in body[0].cells.items()):
        return body
    for position, name in body[0].cells.items():
        prefix, suffix = Unit.named(str(name))
        for _, cells in body[1:]:
            if str(cells.get(position, ""))[-1:].isdigit():
                cells[position] = f"{prefix}{cells[position]}{suffix}"
    return body[1:]


def _is_total(line: _Line, totals: re.Pattern[str]) -> bool:
    first, *others = line.cells.values()
    return bool(totals.search(str(first))) and all(map(_is_number, others))


def _names(header: _Line, body: Sequence[_Line]) -> dict[int, str]:
    names = {position: str(cell) for position, cell in header.cells.items()}
    seen: set[str] = set()
    for name in names.values():
        if fold(name) in seen:
            raise SlotwiseError(f"row {header.number}: two columns are headed {name!r}. Rename one, or add a header.")
        seen.add(fold(name))
    if _looks_like_data(header, body):
        raise SlotwiseError(f"row {header.number} holds values, not column names. Add a header row above it.")
    for line in body:
        for position in line.cells.keys() - names.keys():
            # Unnamed numbers down the left edge are row numbers, as data frames write them.
            if position > min(names) or not str(line.cells[position]).isdigit():
                raise SlotwiseError(
                    f"row {line.number}: {line.cells[position]!r} is in column {position + 1}, which has no header. "
                    "Name the column, or put quotes around a cell that holds the separator."
                )
    return names


def _looks_like_data(header: _Line, body: Sequence[_Line]) -> bool:
    """Whether every column of numbers is headed by a number too, other than a year."""
    heads = [cell for position, cell in header.cells.items() if body and _is_number(body[0].cells.get(position, ""))]
    return bool(heads) and all(_is_number(cell) and not re.fullmatch(r"(19|20)\d\d", str(cell)) for cell in heads)


def _is_unit(cell: Scalar, below: Scalar) -> bool:
    return _is_number(below) and not _is_number(cell) and _is_number(f"1 {cell}")


def _is_number(cell: Scalar) -> bool:
    return bool(read_amount(cell, ".") or read_amount(cell, ","))
