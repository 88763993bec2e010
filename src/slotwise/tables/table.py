"""A table: typed columns and the schema that they imply."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from slotwise.dialogue import Domain, Row, Scalar
from slotwise.errors import SlotwiseError, unknown
from slotwise.language.phrasebook import load_phrasebook
from slotwise.tables.cells import plain, tidy
from slotwise.tables.columns import Column, ColumnReader
from slotwise.tables.inference import infer_domain
from slotwise.tables.settings import TableSettings

MAX_COLUMNS = 200
MAX_CELLS = 5_000_000


@dataclass(frozen=True)
class Table:
    domain: Domain
    columns: tuple[Column, ...]
    language: str = "en"

    @staticmethod
    def from_rows(
        name: str,
        rows: Sequence[Mapping[str, object]],
        settings: TableSettings | None = None,
        *,
        language: str = "en",
        semicolons: bool = False,
    ) -> "Table":
        """Type and describe rows keyed by header. A missing key is a blank cell.

        `semicolons` says that the rows came from a file separated by them, where 1,200 may well be a fraction.
        """
        settings = settings or TableSettings()
        vocabulary = load_phrasebook(language, "tables")
        cells = _cells_by_header(rows)
        for header in filter(None, [*settings.columns, settings.named_by]):
            if header not in cells:
                raise unknown("column", header, cells)
        columns = tuple(map(ColumnReader(cells, settings, vocabulary, semicolons).read, cells))
        return Table(infer_domain(tidy(name).replace(".", "_"), columns, settings, vocabulary), columns, language)

    @property
    def name(self) -> str:
        return self.domain.name

    def __len__(self) -> int:
        return len(self.columns[0].cells)

    def row(self, position: int) -> Row:
        return {column.header: column.cells[position] for column in self.columns}


def refuse_oversize(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise SlotwiseError(f"the table has more than {MAX_COLUMNS} columns. Keep those that people ask about.")
    if rows * columns > MAX_CELLS:
        raise SlotwiseError(f"the table has more than {MAX_CELLS:,} cells. Remove some rows or columns.")


def _cells_by_header(rows: Sequence[Mapping[str, object]]) -> dict[str, list[Scalar]]:
    columns: dict[str, list[Scalar]] = {}
    headers: dict[str, str] = {}
    filled = 0
    for row in rows:
        blank = True
        for key, cell in _flattened(row):
            if key not in headers:
                headers[key] = tidy(key)
                refuse_oversize(len(rows), len(headers))
                columns.setdefault(headers[key], [""] * len(rows))
            if (value := plain(cell)) != "":
                columns[headers[key]][filled], blank = value, False
        filled += not blank
    if not filled:
        raise SlotwiseError("the table has no rows. It needs a header and at least one row below it.")
    return {header: cells[:filled] for header, cells in columns.items()}


def _flattened(row: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    """A nested object's fields are columns of their own: `price.single`, `price.double`."""
    for key, cell in row.items():
        if isinstance(cell, dict):
            yield from _flattened(cell, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", cell
