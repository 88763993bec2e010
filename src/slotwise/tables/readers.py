"""One reader for each kind of table file."""

import csv
import io
import json
import sqlite3
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sql

from slotwise.errors import SlotwiseError, unknown
from slotwise.files import read_text
from slotwise.language.phrasebook import load_phrasebook
from slotwise.tables.grid import rows_in
from slotwise.tables.headers import Vocabulary
from slotwise.tables.servers import select_all
from slotwise.tables.settings import TableSettings
from slotwise.tables.table import Table
from slotwise.tables.workbook import visible_cells

MAX_MEGABYTES = 50


class SeveralTablesError(SlotwiseError):
    def __init__(self, kind: str, names: Collection[str]) -> None:
        self.names = list(names)
        super().__init__(
            f"the file has several {kind}s: {', '.join(map(repr, names))}. "
            'Keep one, or run `slotwise init` on it: a domain.toml can use them all, or choose with sheet = "NAME".'
        )


class _Found(NamedTuple):
    rows: Mapping[int, Mapping[str, object]]
    """By their numbers in the file."""
    semicolons: bool = False
    short: int | None = None
    """The first row that has fewer cells than the header."""


def read_table(
    path: str | Path, settings: TableSettings | None = None, *, name: str = "", language: str = "en"
) -> Table:
    """The table in a file, named after the file unless `name` is given."""
    path, settings = Path(path), settings or TableSettings()
    if not path.is_file():
        raise SlotwiseError(f"{path}: no such file. Check the path.")
    if path.suffix.lower() not in _READERS:
        raise unknown("kind of table file", path.suffix, _READERS, str(path))
    try:
        if path.stat().st_size > MAX_MEGABYTES * 10**6:
            raise SlotwiseError(f"the file is larger than {MAX_MEGABYTES} MB. Remove some rows or columns.")
        rows, semicolons, short = _READERS[path.suffix.lower()](
            path, settings.sheet, load_phrasebook(language, "tables")
        )
        table = Table.from_rows(
            name or path.stem, [*rows.values()], settings, language=language, semicolons=semicolons, numbers=[*rows]
        )
        if short and table.hidden:
            raise SlotwiseError(
                f"row {short} has fewer cells than the header, so a hidden cell may have slipped into another column. "
                "Put a separator for each blank cell."
            )
        return table
    except OSError as error:
        raise SlotwiseError(f"{path}: {error.strerror or error}. Check the file's permissions.") from error
    except RecursionError as error:
        raise SlotwiseError(f"{path}: nested too deeply to be a table. Save one flat object for each row.") from error
    except SlotwiseError as error:
        error.args = (f"{path}: {str(error).removeprefix(f'{path}: ')}",)
        raise


def read_delimited(path: Path) -> tuple[Iterator[list[str]], str]:
    """The cells of each line of a CSV or TSV file, and what separates them."""
    text = read_text(path)
    if "\0" in text:
        raise SlotwiseError("this is not a text file. Save it as CSV, or give it the ending of its real format.")
    delimiter = max("\t;,|", key=lambda candidate: _regularity(text[:50_000], candidate))
    return _split(text, delimiter), delimiter


def _read_delimited(path: Path, _: str, vocabulary: Vocabulary) -> _Found:
    lines, delimiter = read_delimited(path)
    widths = [0]

    def measured(cells: list[str]) -> list[str]:
        widths.append(len(cells))
        return cells

    rows = rows_in(map(measured, lines), vocabulary)
    return _Found(rows, delimiter == ";", next((at for at, row in rows.items() if widths[at] < len(row)), None))


def _regularity(sample: str, delimiter: str) -> tuple[int, int]:
    """How many lines the delimiter cuts to one width, and that width. `csv.Sniffer` is misled by titles."""
    lines = islice(csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter, skipinitialspace=True), 100)
    widths = Counter(len(cells) for cells in lines if len(cells) > 1)
    return max(((times, width) for width, times in widths.items()), default=(0, int(delimiter == ",")))


def _split(text: str, delimiter: str) -> Iterator[list[str]]:
    # An unclosed quote swallows all that follows, which shows as the loss of this last line.
    end = "\0"
    reader = csv.reader(io.StringIO(f"{text}\n{end}", newline=""), delimiter=delimiter, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            if cells == [end]:
                return
            if cells and cells[-1].endswith(end):
                break
            yield cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise SlotwiseError(f"line {start}: {error}. Look for a quote that is never closed.") from error
    raise SlotwiseError(f"line {start}: a quote is never closed. Close or remove it.")


def _read_workbook(path: Path, sheet: str, vocabulary: Vocabulary) -> _Found:
    cells = visible_cells(path, lambda sheets, tables: _choose("sheet", sheet, sheets if sheet else tables))
    return _Found(rows_in(cells, vocabulary))


def _read_json(path: Path, sheet: str, _: Vocabulary) -> _Found:
    found = _parse_json(read_text(path), 1)
    if isinstance(found, dict) and (lists := [key for key, item in found.items() if isinstance(item, list)]):
        found = found[_choose("list", sheet, lists)]
    if not isinstance(found, list):
        raise SlotwiseError('this is not a list of rows. Write [{"name": "..."}, {"name": "..."}].')
    return _Found({number: _as_row(row, f"item {number}") for number, row in enumerate(found, 1)})


def _read_json_lines(path: Path, _sheet: str, _: Vocabulary) -> _Found:
    lines = enumerate(io.StringIO(read_text(path), newline=None), 1)
    return _Found({at: _as_row(_parse_json(line.rstrip(), at), f"line {at}") for at, line in lines if line.strip()})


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


def _read_sqlite(path: Path, sheet: str, _: Vocabulary) -> _Found:
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as source:
            connection = sql.create_engine("sqlite://", creator=lambda: source, poolclass=sql.StaticPool).connect()
            with connection:
                name = _choose("table", sheet, sql.inspect(connection).get_table_names())
                return _Found(dict(enumerate(select_all(connection, name), 1)))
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


_READERS: dict[str, Callable[[Path, str, Vocabulary], _Found]] = {
    **dict.fromkeys([".csv", ".tsv", ".txt"], _read_delimited),
    ".xlsx": _read_workbook,
    ".json": _read_json,
    **dict.fromkeys([".jsonl", ".ndjson"], _read_json_lines),
    **dict.fromkeys([".sqlite", ".sqlite3", ".db"], _read_sqlite),
}
