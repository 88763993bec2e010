"""Opening a DOMAIN: a table file, a `domain.toml`, an SGD `schema.json` or a built-in name."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from slotwise.dialogue import Schema
from slotwise.errors import SlotwiseError, invalid
from slotwise.files import read_toml
from slotwise.tables import SqlDatabase, TableSettings, read_table
from slotwise.tables.settings import Settings

DEFAULT_DOMAIN = "town"
_BUILT_IN = Path(__file__).with_name("builtin")
_DOMAIN_FILE = "domain.toml"


class TableEntry(TableSettings):
    file: str
    """Relative to the domain file."""


class DomainFile(Settings):
    format: Literal[1] = 1
    language: str = "en"
    phrasebook: str | None = None
    """Relative to the domain file."""
    tables: dict[str, TableEntry] = Field(min_length=1)


@dataclass(frozen=True)
class LoadedDomain:
    schema: Schema
    database: SqlDatabase | None = None
    """None where there is a schema and no rows."""
    phrasebook: Path | None = None
    """The simulator's wording for it, which its domain file names."""


def load_domain(domain: str | Path) -> LoadedDomain:
    path = _locate(domain)
    if _is_sgd_schema(path):
        from slotwise.corpora import read_sgd_schema

        return LoadedDomain(read_sgd_schema(path))
    if path.suffix.lower() == ".toml":
        return _read_domain_file(path)
    database = SqlDatabase([read_table(path)])
    return LoadedDomain(database.schema, database)


def _locate(domain: str | Path) -> Path:
    built_in = {path.parent.name: path for path in _BUILT_IN.glob(f"*/{_DOMAIN_FILE}")}
    if isinstance(domain, str) and domain in built_in:
        return built_in[domain]
    path = Path(domain).expanduser()
    if path.is_dir():
        path /= _DOMAIN_FILE
    if not path.is_file():
        raise SlotwiseError(
            f"{path}: no such file. Give a table file, a {_DOMAIN_FILE}, an SGD schema.json "
            f"or a built-in domain: {', '.join(sorted(built_in))}."
        )
    return path


def _is_sgd_schema(path: Path) -> bool:
    if path.suffix.lower() != ".json":
        return False
    try:
        with path.open("rb") as file:
            return path.name == "schema.json" or b'"is_categorical"' in file.read(20_000)
    except OSError as error:
        raise SlotwiseError(f"{path}: {error.strerror}. Check the file's permissions.") from error


def _read_domain_file(path: Path) -> LoadedDomain:
    try:
        described = DomainFile.model_validate(read_toml(path))
    except ValidationError as error:
        raise invalid(path, error) from error
    tables = []
    for name, entry in described.tables.items():
        try:
            tables.append(read_table(path.parent / entry.file, entry, name=name, language=described.language))
        except SlotwiseError as error:
            raise SlotwiseError(f"{path}: tables.{name}: {error}") from error
    database = SqlDatabase(tables)
    return LoadedDomain(database.schema, database, path.parent / described.phrasebook if described.phrasebook else None)
