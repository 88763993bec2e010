"""One reader for each kind of table file."""

import json
import sqlite3
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sql

from slotwise.errors import SlotwiseError, unknown
from slotwise.files import read_text
from slotwise.language.phrasebook import load_phrasebook
from slotwise.resources import collector_paused
from slotwise.tables.alignment import refuse_slipped_cells
from slotwise.tables.delimited import Delimited
from slotwise.tables.grid import Grid, find_table
from slotwise.tables.headers import Vocabulary
from slotwise.tables.languages import language_of
from slotwise.tables.limits import refuse_oversize, refuse_oversize_file
from slotwise.tables.parquet import parquet_rows
from slotwise.tables.servers import select_all
from slotwise.tables.settings import TableSettings
from slotwise.tables.table import Table
from slotwise.tables.workbook import visible_sheets

DELIMITED = (".csv", ".tsv", ".txt")
SQLITE = (".sqlite", ".sqlite3", ".db")


class SeveralTablesError(SlotwiseError):
    def __init__(self, kind: str, names: Collection[str]) -> None:
        self.names = list(names)
        super().__init__(
            f"the file has several {kind}s: {', '.join(map(repr, names))}. "
            'Keep one, or run `slotwise init` on it: a domain.toml can use them all, or choose with sheet = "NAME".'
        )


class _Request(NamedTuple):
    path: Path
    name: str
    settings: TableSettings
    language: str | None
    previous: Table | None

    def with_language(self, lines: Iterable[Iterable[object]]) -> "_Request":
        """Return it with the language of these lines of cells, unless it has one."""
        rows = iter(lines)
        return self if self.language else self._replace(language=language_of(next(rows, ()), rows))

    @property
    def vocabulary(self) -> Vocabulary:
        return load_phrasebook(self.language or "en", "tables")

    def from_grid(self, grid: Grid, semicolons: bool = False) -> Table:
        refuse_slipped_cells(grid, set(filter(self.settings.hides, grid.columns)))
        return Table.from_grid(
            self.name,
            grid,
            self.settings,
            language=self.language or "en",
            semicolons=semicolons,
            previous=self.previous,
        )

    def from_rows(self, rows: Sequence[Mapping[str, object]], numbers: Sequence[int] = ()) -> Table:
        return Table.from_rows(
            self.name, rows, self.settings, language=self.language, numbers=numbers, previous=self.previous
        )


def read_table(
    path: str | Path,
    settings: TableSettings | None = None,
    *,
    name: str = "",
    language: str | None = None,
    previous: Table | None = None,
) -> Table:
    """Return the table in a file, named after the file unless `name` is given.

    Without a `language`, it is Chinese or English as its headers and cells show.
    `previous` is the table as it was last read. Its columns keep their types where the cells allow, and it shows
    whether the file was saved only in part.
    """
    path = Path(path)
    if not path.is_file():
        raise SlotwiseError(f"{path}: no such file. Check the path.")
    if path.suffix.lower() not in _READERS:
        raise unknown("kind of table file", path.suffix, _READERS, str(path))
    language = language or (previous.language if previous else None)
    request = _Request(path, name or path.stem, settings or TableSettings(), language, previous)
    try:
        refuse_oversize_file(path.stat().st_size)
        with collector_paused():
            table = _READERS[path.suffix.lower()](request)
        table.log_remarks(str(path))
        return table
    except OSError as error:
        raise SlotwiseError(f"{path}: {error.strerror or error}. Check the file's permissions.") from error
    except RecursionError as error:
        raise SlotwiseError(f"{path}: nested too deeply to be a table. Save one flat object for each row.") from error
    except SlotwiseError as error:
        error.args = (f"{path}: {str(error).removeprefix(f'{path}: ')}",)
        raise


def _read_delimited(request: _Request) -> Table:
    file = Delimited(request.path)
    request = request.with_language(file.lines())
    grid, widths = file.table(request.vocabulary)
    if grid.numbers:
        if request.previous:
            file.refuse_cut_short(request.previous.source_text, grid)
        file.refuse_shifted_rows(grid, widths, has_hidden=any(map(request.settings.hides, grid.columns)))
    return replace(request.from_grid(grid, semicolons=file.delimiter == ";"), source_text=file.text)


def _read_workbook(request: _Request) -> Table:
    wanted = request.settings.sheet
    sheets = visible_sheets(request.path, wanted)
    tables = [name for name, sheet in sheets.items() if sheet.is_table]
    filled = [name for name, sheet in sheets.items() if sheet.rows]
    sheet = sheets[_choose("sheet", wanted, sheets if wanted else tables or (filled or list(sheets))[:1])]
    request = request.with_language(line.cells.values() for line in sheet.lines())
    return request.from_grid(find_table(sheet.lines(), request.vocabulary))


def _read_json(request: _Request) -> Table:
    found = _parse_json(read_text(request.path), 1)
    if isinstance(found, dict) and (lists := [key for key, item in found.items() if isinstance(item, list)]):
        found = found[_choose("list", request.settings.sheet, lists)]
    if not isinstance(found, list):
        raise SlotwiseError('this is not a list of rows. Write [{"name": "..."}, {"name": "..."}].')
    return request.from_rows([_as_row(row, f"item {number}") for number, row in enumerate(found, 1)])


def _read_json_lines(request: _Request) -> Table:
    numbered = enumerate(read_text(request.path).replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1)
    lines, rows = [(at, line) for at, line in numbered if line.strip()], {}
    for at, line in lines:
        rows[at] = _as_row(_parse_json(line.rstrip(), at), f"line {at}")
        refuse_oversize(len(lines), len(rows[at]))
    return request.from_rows([*rows.values()], [*rows])


def _parse_json(text: str, first_line: int) -> object:
    try:
        return json.loads(text)
    except ValueError as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        raise SlotwiseError(f"line {line}: not valid JSON ({getattr(error, 'msg', error)}). Correct it.") from error


def _as_row(found: object, place: str) -> Mapping[str, object]:
    if not isinstance(found, dict):
        raise SlotwiseError(f'{place} is not a row. Write each row as an object: {{"name": "..."}}.')
    return found


def _read_sqlite(request: _Request) -> Table:
    try:
        with closing(sqlite3.connect(f"{request.path.resolve().as_uri()}?mode=ro", uri=True)) as source:
            connection = sql.create_engine("sqlite://", creator=lambda: source, poolclass=sql.StaticPool).connect()
            with connection:
                name = _choose("table", request.settings.sheet, sql.inspect(connection).get_table_names())
                return request.from_rows(select_all(connection, name))
    except (sqlite3.Error, sql.exc.DBAPIError) as error:
        cause = getattr(error, "orig", error)
        raise SlotwiseError(f"not a readable SQLite database ({cause}). Check the file.") from error


def _choose(kind: str, wanted: str, names: Collection[str]) -> str:
    if wanted and wanted not in names:
        raise unknown(kind, wanted, names)
    if not names:
        raise SlotwiseError(f"the file has no {kind}. It needs one, with at least one row.")
    if not wanted and len(names) > 1:
        raise SeveralTablesError(kind, names)
    return wanted or next(iter(names))


_READERS: dict[str, Callable[[_Request], Table]] = {
    **dict.fromkeys(DELIMITED, _read_delimited),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], _read_workbook),
    ".parquet": lambda request: request.from_rows(parquet_rows(request.path)),
    ".json": _read_json,
    **dict.fromkeys([".jsonl", ".ndjson"], _read_json_lines),
    **dict.fromkeys(SQLITE, _read_sqlite),
}
