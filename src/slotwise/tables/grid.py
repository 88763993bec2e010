"""Finding the table in a grid of cells, among titles, blank rows, totals and footnotes."""

import re
from collections.abc import Iterable, Mapping, Sequence
from statistics import multimode
from typing import NamedTuple

from slotwise.dialogue import Scalar
from slotwise.errors import SlotwiseError
from slotwise.tables.cells import fold, read_amount
from slotwise.tables.headers import Vocabulary, suggests
from slotwise.tables.limits import refuse_oversize
from slotwise.tables.units import Unit

_SAMPLE = 100
_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
_NOUGHT = re.compile(r"\W{0,3}0(?:[.,]0+)?\W{0,2}")
_BRACKETED = re.compile(r"[(\[（](.*)[)\]）]")


class Line(NamedTuple):
    number: int
    cells: dict[int, Scalar]
    """The filled ones, by position."""


class Grid(NamedTuple):
    """A table's cells before they are typed."""

    columns: dict[str, list[Scalar]]
    """By header. A blank cell is ""."""
    numbers: Sequence[int]
    """Each row's number in its source."""
    units: Mapping[str, Unit] = {}
    """By header, those that stand in a row of their own."""
    header: Line = Line(0, {})
    """The last row of the header, with each column's full name."""


def find_table(grid: Iterable[Line], vocabulary: Vocabulary) -> Grid:
    lines, signs = [], set(vocabulary["signs"])
    for line in grid:
        # A line with no letter or digit is blank, or a rule such as "----". A currency sign may head a column.
        for cell in line.cells.values():
            if _LETTER_OR_DIGIT.search(str(cell)) or cell in signs:
                lines.append(line)
                refuse_oversize(len(lines) - 1, len(line.cells))
                break
    if not lines:
        return Grid({}, [])
    idle = {"false", *vocabulary["blank"]}
    header, headings, body = _split_header(lines, idle)
    body = _without_margin(header, body)
    body = _without_footer(_without_unused(header, body, idle, vocabulary), len(header.cells), vocabulary)
    body = [line for line in body if line.cells not in headings]
    units = _units(header, body, vocabulary)
    body = body if units is None else body[1:]
    names = _names(header, body)
    refuse_oversize(len(body), len(names))
    # One pass along the rows is quicker than one for each column.
    flat = [cells.get(position, "") for _, cells in body for position in names]
    return Grid(
        {name: flat[at :: len(names)] for at, name in enumerate(names.values())},
        [line.number for line in body],
        {names[position]: unit for position, unit in (units or {}).items() if position in names},
        header,
    )


def _split_header(lines: list[Line], idle: set[str]) -> tuple[Line, list[dict[int, Scalar]], list[Line]]:
    """The header, the one or two lines that it is made of, and the lines below."""
    used = (cells for _, cells in lines[:_SAMPLE] if len(cells) > 1 and not _is_idle(cells.values(), idle))
    usual = max(multimode(list(map(len, used)) or [1]))
    # The first line that is about as wide as the rows.
    index = next(
        index
        for index, (_, cells) in enumerate(lines)
        if len(cells) > usual * 2 / 3 or (len(cells) == usual - 1 > 1 and max(cells) + 1 >= usual)
    )
    for at in range(max(index - 2, 0), min(index + 1, len(lines) - 2)):
        upper, lower = lines[at : at + 2]
        if _is_two_rows(upper, lower, lines[at + 2 : at + _SAMPLE]):
            return Line(lower.number, _joined(upper.cells, lower.cells)), [upper.cells, lower.cells], lines[at + 2 :]
    return lines[index], [lines[index].cells], lines[index + 1 :]


def _is_two_rows(upper: Line, lower: Line, body: Sequence[Line]) -> bool:
    """Whether neither line names all the columns, and the two together do: "Price" over "Single" and "Double"."""
    both = upper.cells | lower.cells
    first = min(both)
    # Row numbers need no header.
    used = {at for at, cell in body[0].cells.items() if at > first or not str(cell).isdigit()}

    def is_enough(cells: Mapping[int, Scalar]) -> bool:
        return used <= cells.keys() and len({fold(str(cell)) for cell in cells.values()}) == len(cells)

    if lower.number != upper.number + 1 or len(upper.cells) < 2 or not is_enough(_joined(upper.cells, lower.cells)):
        return False
    if is_enough(upper.cells) or (is_enough(lower.cells) and upper.cells.get(first) != lower.cells.get(first)):
        return False
    if any(_is_number(cell) and not _is_year(cell) for cell in upper.cells.values()):
        return False
    # The lower line is no row: it has no first cell of its own, or it has words where the rows have numbers.
    return upper.cells.get(first) == both[first] or (
        not any(map(_is_number, lower.cells.values())) and any(_holds_numbers(at, body) for at in lower.cells)
    )


def _joined(upper: Mapping[int, Scalar], lower: Mapping[int, Scalar]) -> dict[int, Scalar]:
    """A heading spans the columns up to the next one. They are named as a nested object's fields are: Price.Single."""
    names: dict[int, Scalar] = {}
    group: Scalar = ""
    for position in sorted({*upper, *lower}):
        group = upper.get(position, group if position - 1 in lower else "")
        own = lower.get(position, group)
        if _BRACKETED.fullmatch(str(own)) and group:
            names[position] = f"{group} {own}"
        else:
            names[position] = f"{group}.{own}" if group not in ("", own) else own
    return names


def _without_margin(header: Line, body: list[Line]) -> list[Line]:
    """Remarks to the right of the table, beyond an empty column, are no part of it."""
    edge = max(header.cells) + 1
    if edge in (used := _positions_in(body)) or max(used, default=0) < edge:
        return body
    kept = (Line(number, {at: cell for at, cell in cells.items() if at < edge}) for number, cells in body)
    return [line for line in kept if line.cells]


def _positions_in(lines: Iterable[Line]) -> set[int]:
    used: set[int] = set()
    for line in lines:
        used.update(line.cells)
    return used


def _without_unused(header: Line, body: list[Line], idle: set[str], vocabulary: Vocabulary) -> list[Line]:
    """Leave out rows that were prepared and never used: unticked boxes, and formulas with nothing to work on."""
    first, width = min(header.cells), len(header.cells)
    named = {at for at, name in header.cells.items() if suggests(str(name), vocabulary, "name")} - {first}
    has_text = any(not _is_number(cell) and not _is_idle([cell], idle) for it in body[:9] for cell in it.cells.values())

    def is_unused(cells: dict[int, Scalar]) -> bool:
        # They may be numbered in advance.
        is_numbered = named and named.isdisjoint(cells) and str(cells.get(first, "")).isdigit()
        return _is_idle((cell for at, cell in cells.items() if not (is_numbered and at == first)), idle)

    return [line for line in body if len(line.cells) >= width or not is_unused(line.cells)] if has_text else body


def _is_idle(cells: Iterable[Scalar], idle: set[str]) -> bool:
    return all(str(cell).lower() in idle or _NOUGHT.fullmatch(str(cell)) for cell in cells)


def _without_footer(body: list[Line], width: int, vocabulary: Vocabulary) -> list[Line]:
    end = len(body)
    while end > 1 and len(body[end - 1].cells) == 1 and width > 2:
        end -= 1
    # Lone cells at the foot are notes if a gap sets them apart, and otherwise rows with little filled in.
    notes = next((at for at in range(end, len(body)) if body[at].number > body[at - 1].number + 1), len(body))
    totals = re.compile(vocabulary["totals"], re.IGNORECASE)
    return [line for line in body[:notes] if not _is_total(line, totals)]


def _units(header: Line, body: Sequence[Line], vocabulary: Vocabulary) -> dict[int, Unit] | None:
    """The units of the line under the header, by position, or None if that line is a row."""
    if len(body) < 2:
        return None
    units = {}
    for position, cell in body[0].cells.items():
        text, is_bracketed = _BRACKETED.subn(r"\1", str(cell))
        if _is_number(cell) or isinstance(cell, bool):
            return None
        if text.lower() in vocabulary["blank"] or cell == header.cells.get(position):
            continue
        if _holds_numbers(position, body[1:_SAMPLE]) and text.lower() not in vocabulary["blank_if_typed"]:
            units[position] = _unit(text, vocabulary)
        elif not is_bracketed and not re.search(vocabulary["unit_row"], text.lower()):
            return None
    return units or None


def _unit(text: str, vocabulary: Vocabulary) -> Unit:
    name = re.sub(r"^in |^per .*", "", text)
    name = re.sub(r"(?<=[mt])2$", "²", name)
    # Of "£ per night", the currency.
    first = re.split(r" ?/| per ", name)[0]
    unit = Unit.named(vocabulary["currencies"].get(first.lower(), first))
    return unit if unit.is_money else Unit.named(name if _is_number(f"1 {name}") else "")


def _is_total(line: Line, totals: re.Pattern[str]) -> bool:
    cells = iter(line.cells.values())
    return bool(totals.search(str(next(cells)))) and all(map(_is_number, cells))


def _names(header: Line, body: Sequence[Line]) -> dict[int, str]:
    names = {position: str(cell) for position, cell in header.cells.items()}
    seen: set[str] = set()
    for name in names.values():
        if fold(name) in seen:
            raise SlotwiseError(f"row {header.number}: two columns are headed {name!r}. Rename one, or add a header.")
        seen.add(fold(name))
    if _looks_like_data(header, body):
        raise SlotwiseError(f"row {header.number} holds values, not column names. Add a header row above it.")
    for line in body:
        for position in () if line.cells.keys() <= names.keys() else line.cells.keys() - names.keys():
            # Unnamed numbers down the left edge are row numbers, as data frames write them.
            if position > min(names) or not str(line.cells[position]).isdigit():
                # The cell is not quoted, since it may have come from a hidden column.
                raise SlotwiseError(
                    f"row {line.number} has a cell in column {position + 1}, which has no header. "
                    "Name the column, or put quotes around a cell that holds the separator."
                )
    return names


def _looks_like_data(header: Line, body: Sequence[Line]) -> bool:
    """Whether every column of numbers is headed by a number too, other than a year."""
    heads = [cell for position, cell in header.cells.items() if body and _is_number(body[0].cells.get(position, ""))]
    return bool(heads) and all(_is_number(cell) and not _is_year(cell) for cell in heads)


def _holds_numbers(position: int, lines: Sequence[Line]) -> bool:
    cells = [line.cells[position] for line in lines if position in line.cells]
    return sum(map(_is_number, cells)) > len(cells) / 2


def _is_year(cell: Scalar) -> bool:
    return bool(re.fullmatch(r"(19|20)\d\d", str(cell)))


def _is_number(cell: Scalar) -> bool:
    return bool(read_amount(cell, ".") or read_amount(cell, ","))
