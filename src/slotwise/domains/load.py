"""Opening a DOMAIN: a table file, a `domain.toml`, an SGD `schema.json` or a built-in name."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from slotwise.dialogue import Schema
from slotwise.domains.file import FILE_NAME, DomainFile, TableEntry, read_domain_file
from slotwise.domains.timetable import Timetable
from slotwise.errors import SlotwiseError, unknown
from slotwise.tables import SqlDatabase, Table
from slotwise.tables.cache import cached_table
from slotwise.tables.servers import read_server_table

DEFAULT_DOMAIN = "town"
_BUILT_IN = Path(__file__).with_name("builtin")


@dataclass(frozen=True)
class LoadedDomain:
    schema: Schema
    database: SqlDatabase | None = None
    """None where there is a schema and no rows."""
    file: DomainFile | None = None
    folder: Path = Path()
    """Where the domain file's paths start."""

    @property
    def phrasebook(self) -> Path | None:
        """The simulator's wording for it."""
        return self.folder / self.file.phrasebook if self.file and self.file.phrasebook else None


def load_domain(domain: str | Path, listed_only: bool = False, previous: LoadedDomain | None = None) -> LoadedDomain:
    """With `listed_only`, a column that the domain file does not list is hidden.

    `previous` is the domain as it was last read: see `read_table`.
    """
    path = locate(domain)
    if listed_only and path.suffix.lower() != ".toml":
        raise SlotwiseError(
            f"{path}: the public is shown only the columns that a {FILE_NAME} lists. "
            "Write one with `slotwise init`, hide what is private, and give that."
        )
    if _is_sgd_schema(path):
        from slotwise.corpora import read_sgd_schema

        return LoadedDomain(read_sgd_schema(path))
    if path.suffix.lower() == ".toml":
        return _open_domain_file(path, listed_only, previous)
    before = next(iter(previous.database.tables.values())) if previous and previous.database else None
    database = SqlDatabase([cached_table(path, previous=before)])
    return LoadedDomain(database.schema, database)


def domain_of_rows(rows: Any, name: str) -> LoadedDomain:
    """Return a domain of one table, from a list of dictionaries or a pandas, Polars or Arrow data frame."""
    if hasattr(rows, "notna"):
        frame = rows.reset_index() if any(rows.index.names) else rows
        rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    elif method := getattr(rows, "to_dicts", None) or getattr(rows, "to_pylist", None):
        rows = method()
    rows = list(rows) if isinstance(rows, Iterable) else [rows]
    if not all(isinstance(row, Mapping) for row in rows):
        raise SlotwiseError("domain: this is no table. Give a file, a data frame, or a dictionary for each row.")
    database = SqlDatabase([Table.from_rows(name, rows)])
    return LoadedDomain(database.schema, database)


def locate(domain: str | Path) -> Path:
    built_in = {path.parent.name: path for path in _BUILT_IN.glob(f"*/{FILE_NAME}")}
    if isinstance(domain, str) and domain in built_in:
        return built_in[domain]
    path = Path(domain).expanduser()
    if path.is_dir():
        path /= FILE_NAME
    if not path.is_file():
        raise SlotwiseError(
            f"{path}: no such file. Give a table file, a {FILE_NAME}, an SGD schema.json "
            f"or a built-in domain: {', '.join(sorted(built_in))}."
        )
    return path


def store_name(domain: str | Path, file: DomainFile | None = None) -> str:
    """What its store is called by default. Two files of one name must not share a store."""
    path = locate(domain).resolve()
    if path.is_relative_to(_BUILT_IN.resolve()):
        return path.parent.name
    is_domain_file = path.suffix.lower() == ".toml"
    if is_domain_file and (name := (file or read_domain_file(path)).name):
        return name
    return f"{path.parent.name if is_domain_file else path.stem}-{hashlib.sha256(bytes(path)).hexdigest()[:8]}"


def _is_sgd_schema(path: Path) -> bool:
    if path.suffix.lower() != ".json":
        return False
    try:
        with path.open("rb") as file:
            return path.name == "schema.json" or b'"is_categorical"' in file.read(20_000)
    except OSError as error:
        raise SlotwiseError(f"{path}: {error.strerror}. Check the file's permissions.") from error


def _open_domain_file(path: Path, listed_only: bool, previous: LoadedDomain | None) -> LoadedDomain:
    file, tables = read_domain_file(path), {}
    for name, entry in file.tables.items():
        if listed_only and not entry.columns:
            raise SlotwiseError(f"{path}: tables.{name} lists no columns, so the public would see none. List them.")
        for header in {entry.named_by, *entry.key} - {"", *entry.columns} if listed_only else ():
            raise SlotwiseError(
                f"{path}: tables.{name}: the public is shown only the listed columns, and {header!r} is needed. "
                f'List it, and each other that they may see, like this: columns."{header}" = {{}}'
            )
        try:
            listed = entry.model_copy(update={"other_columns": "hidden"}) if listed_only else entry
            tables[name] = _read_entry(name, listed, path.parent, file.language, _as_before(previous, name, entry))
        except SlotwiseError as error:
            raise SlotwiseError(f"{path}: tables.{name}: {error}") from error
    for name, action in file.actions.items():
        table, place = tables[file.table_of(name)], f"{path}: actions.{name}"
        if action.price:
            _check_price(table, action.price.column, f"{place}.price")
        if action.capacity:
            try:
                Timetable(table, action, action.capacity).log_remarks(f"{place}.capacity")
            except SlotwiseError as error:
                raise SlotwiseError(f"{place}.capacity: {error}") from error
    database = SqlDatabase(list(tables.values()))
    return LoadedDomain(database.schema, database, file, path.parent)


def _check_price(table: Table, header: str, place: str) -> None:
    if header in table.hidden:
        raise SlotwiseError(f"{place}: column {header!r} is hidden, and a total would show it. List it, unhidden.")
    if header not in (numbers := [column.header for column in table.columns if column.type == "number"]):
        raise unknown("column of numbers", header, numbers, place)


def _as_before(previous: LoadedDomain | None, name: str, entry: TableEntry) -> Table | None:
    """The table as it was last read, unless its source or its declared types have changed since."""
    if not previous or not previous.file or not previous.database or name not in previous.file.tables:
        return None

    def source(it: TableEntry) -> object:
        types = {header: column.type for header, column in it.columns.items() if column.type}
        return it.file, it.sheet, it.database, it.table, it.dates, types

    return previous.database.tables[name] if source(previous.file.tables[name]) == source(entry) else None


def _read_entry(name: str, entry: TableEntry, folder: Path, language: str, previous: Table | None) -> Table:
    if entry.database:
        table = entry.table or name
        return read_server_table(entry.database, table, entry, name=name, language=language, previous=previous)
    return cached_table(folder / entry.file, entry, name=name, language=language, previous=previous)
