"""A table: typed columns and the schema that they imply."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from slotwise.dialogue import Domain, Row, Scalar
from slotwise.errors import SlotwiseError, unknown
from slotwise.language.phrasebook import load_phrasebook
from slotwise.tables.cells import plain, tidy
from slotwise.tables.columns import Column, ColumnReader
from slotwise.tables.inference import infer_domain
from slotwise.tables.keys import check_key
from slotwise.tables.settings import TableSettings

MAX_COLUMNS = 200
MAX_CELLS = 5_000_000


@dataclass(frozen=True)
class Table:
    domain: Domain
    columns: tuple[Column, ...]
    language: str = "en"
    hidden: Mapping[str, Sequence[Scalar]] = field(default_factory=dict, repr=False)
    """Untyped cells that only the owner's own rules may read."""
    numbers: Sequence[int] = ()
    """Each row's number in its source."""

    @staticmethod
    def from_rows(
        name: str,
        rows: Sequence[Mapping[str, object]],
        settings: TableSettings | None = None,
        *,
        language: str = "en",
        semicolons: bool = False,
        numbers: Sequence[int] = (),
    ) -> "Table":
        """Type and describe rows keyed by header. A missing key is a blank cell.

        `semicolons` says that the rows came from a file separated by them, where 1,200 may well be a fraction.
        """
        settings = settings or TableSettings()
        vocabulary = load_phrasebook(language, "tables")
        cells, places = _cells_by_header(rows)
        for header in filter(None, [*settings.columns, settings.named_by, *settings.key]):
            if header not in cells:
                raise unknown("column", header, cells)
            if header in (settings.named_by, *settings.key) and settings.hides(header):
                raise SlotwiseError(
                    f"column {header!r} is hidden, so it cannot be `key` or `named_by`. Choose another."
                )
        hidden = {header: cells.pop(header) for header in list(cells) if settings.hides(header)}
        if not cells:
            raise SlotwiseError('every column is hidden. Give one use = "searched".')
        columns = tuple(map(ColumnReader(cells, settings, language, semicolons).read, cells))
        numbers = [numbers[at] if numbers else at + 1 for at in places]
        if settings.key:
            check_key([column for column in columns if column.header in settings.key], numbers)
        domain = infer_domain(tidy(name).replace(".", "_"), columns, settings, vocabulary)
        return Table(domain, columns, language, hidden, numbers)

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


def _cells_by_header(rows: Sequence[Mapping[str, object]]) -> tuple[dict[str, list[Scalar]], list[int]]:
    """The rows that are not blank, and where each was."""
    columns: dict[str, list[Scalar]] = {}
    headers: dict[str, str] = {}
    places: list[int] = []
    for at, row in enumerate(rows):
        blank = True
        for key, cell in _flattened(row):
            if key not in headers:
                headers[key] = tidy(key)
                refuse_oversize(len(rows), len(headers))
                columns.setdefault(headers[key], [""] * len(rows))
            if (value := plain(cell)) != "":
                columns[headers[key]][len(places)], blank = value, False
        if not blank:
            places.append(at)
    if not places:
        raise SlotwiseError("the table has no rows. It needs a header and at least one row below it.")
    return {header: cells[: len(places)] for header, cells in columns.items()}, places


def _flattened(row: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, object]]:
    """A nested object's fields are columns of their own: `price.single`, `price.double`."""
    for key, cell in row.items():
        if isinstance(cell, dict):
            yield from _flattened(cell, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", cell
