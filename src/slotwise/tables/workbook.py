"""The cells of an Excel workbook, as its owner sees them."""

import re
from collections.abc import Callable, Collection, Sequence
from pathlib import Path, PurePosixPath
from typing import IO
from xml.etree import ElementTree
from xml.parsers import expat
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from slotwise.errors import SlotwiseError
from slotwise.tables.table import refuse_oversize

_MAX_UNZIPPED_MEGABYTES = 300


def visible_cells(path: Path, choose: Callable[[Collection[str], Collection[str]], str]) -> Sequence[Sequence[object]]:
    """One visible sheet, with its hidden rows and columns blanked.

    `choose` is given the names of the visible sheets, and of those that look like tables.
    """
    try:
        with ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > _MAX_UNZIPPED_MEGABYTES * 10**6:
                raise SlotwiseError(f"the workbook unpacks to over {_MAX_UNZIPPED_MEGABYTES} MB. Remove some rows.")
            with CalamineWorkbook.from_path(path) as book:
                visible = [it.name for it in book.sheets_metadata if it.visible == SheetVisibleEnum.Visible]
                sheets = {name: book.get_sheet_by_name(name, load_merged_cells=True) for name in visible}
                # A cover or a page of notes has one column, or one row.
                tables = [name for name, cells in sheets.items() if cells.height > 1 and cells.width > 1]
                name = choose(visible, tables or visible[:1])
                refuse_oversize(sheets[name].total_height, sheets[name].total_width + 1)
                grid = _unmerged(sheets[name])
            with _open_sheet(archive, name) as sheet:
                rows, columns = _hidden(sheet)
    except (BadZipFile, CalamineError, ElementTree.ParseError, expat.ExpatError, KeyError, ValueError) as error:
        raise SlotwiseError(f"not a readable workbook ({error}). Save it as .xlsx, without a password.") from error
    # Blanked, not removed, so that messages number rows and columns as Excel does.
    blanked = {number for number in range(1, max(map(len, grid), default=0) + 1) if any(number in it for it in columns)}
    return [
        ["" if down in rows or across in blanked else cell for across, cell in enumerate(row, 1)]
        for down, row in enumerate(grid, 1)
    ]


def _unmerged(sheet: CalamineSheet) -> Sequence[Sequence[object]]:
    """The sheet's cells. One that is merged down several rows belongs to each of them."""
    grid = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        for row in grid[top + 1 : bottom + 1] if left == right else ():
            row[left : left + 1] = grid[top][left : left + 1]
    return grid


def _open_sheet(archive: ZipFile, name: str) -> IO[bytes]:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    attributes = {sheet.get("name"): sheet.attrib for sheet in sheets}[name]
    link = next(value for key, value in attributes.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = {each.get("Id"): each.attrib["Target"] for each in links}[link]
    return archive.open(str(PurePosixPath("/xl") / target).lstrip("/"))


def _hidden(sheet: IO[bytes]) -> tuple[set[int], list[range]]:
    """The numbers, from 1, of the hidden rows and columns. Calamine does not report them."""
    rows: set[int] = set()
    columns: list[range] = []
    row = 0

    def element(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row
        if tag.endswith(("row", "col")) and (kind := re.fullmatch(r"(?:\w+:)?(row|col)", tag)):
            is_hidden = attributes.get("hidden") in ("1", "true")
            if kind[1] == "row":
                row = int(attributes.get("r", row + 1))
                rows.update([row] if is_hidden else [])
            elif is_hidden:
                columns.append(range(int(attributes["min"]), int(attributes["max"]) + 1))

    parser = expat.ParserCreate()
    parser.StartElementHandler = element
    parser.ParseFile(sheet)
    return rows, columns
