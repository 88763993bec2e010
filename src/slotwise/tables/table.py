"""A table: typed columns and the schema that they imply."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from slotwise.dialogue import Domain, Row, Scalar
from slotwise.errors import SlotwiseError, unknown
from slotwise.language.phrasebook import load_phrasebook
from slotwise.tables.cells import as_scalar, tidy
from slotwise.tables.cleaning import unknown_marks, without_html
from slotwise.tables.columns import Column, ColumnReader
from slotwise.tables.grid import Grid
from slotwise.tables.headers import Vocabulary
from slotwise.tables.inference import Findings, infer_domain
from slotwise.tables.inner_amounts import with_inner_amounts
from slotwise.tables.keys import check_key
from slotwise.tables.languages import language_of
from slotwise.tables.limits import refuse_oversize
from slotwise.tables.repeats import joined, lists_all, numbered_groups
from slotwise.tables.settings import TableSettings, is_within
from slotwise.tables.variants import with_products


@dataclass(frozen=True)
class Table:
    domain: Domain
    columns: tuple[Column, ...]
    language: str = "en"
    hidden: Mapping[str, Sequence[Scalar]] = field(default_factory=dict, repr=False)
    """Untyped cells that only the owner's own rules may read."""
    numbers: Sequence[int] = ()
    """Each row's number in its source."""
    source_text: str = field(default="", repr=False)
    """The delimited text that it was read from, by which a later save is seen to be cut short."""
    findings: Findings = field(default_factory=Findings, repr=False)

    @staticmethod
    def from_rows(
        name: str,
        rows: Sequence[Mapping[str, object]],
        settings: TableSettings | None = None,
        *,
        language: str | None = None,
        numbers: Sequence[int] = (),
        previous: "Table | None" = None,
    ) -> "Table":
        """Type and describe rows keyed by header. A missing key is a blank cell. Any `language` overrules theirs."""
        settings = settings or TableSettings()
        cells, places = _cells_by_header(rows, settings)
        grid = Grid(cells, [numbers[at] if numbers else at + 1 for at in places])
        language = language or language_of(cells, zip(*cells.values(), strict=True))
        return Table.from_grid(name, grid, settings, language=language, previous=previous)

    @staticmethod
    def from_grid(
        name: str,
        grid: Grid,
        settings: TableSettings,
        *,
        language: str = "en",
        semicolons: bool = False,
        previous: "Table | None" = None,
    ) -> "Table":
        """Type and describe columns of cells.

        `semicolons` says that they came from a file separated by them, where 1,200 may well be a fraction.
        `previous` is the table as it was last read, whose columns keep their types where the cells allow.
        """
        if not grid.numbers:
            raise SlotwiseError("the table has no rows. It needs a header and at least one row below it.")
        vocabulary, findings = load_phrasebook(language, "tables"), Findings()
        grid = _with_products(grid, settings, vocabulary, findings)
        hidden = {header: cells for header, cells in grid.columns.items() if settings.hides(header)}
        visible = {header: cells for header, cells in grid.columns.items() if header not in hidden}
        if not visible:
            _check_headers(settings, [*hidden], [*hidden])
            raise SlotwiseError('every column is hidden. Give one use = "searched".')
        visible = {header: _cleaned(header, it, settings, vocabulary, findings) for header, it in visible.items()}
        before = previous.columns if previous else ()
        columns = list(ColumnReader(grid._replace(columns=visible), settings, language, semicolons, before).read())
        columns = with_inner_amounts(columns, [*grid.columns], settings, language)
        made = [column for column in columns if column.header not in visible]
        # The times of a date column, and the amounts in a text column, are listed with it, unless hidden by name.
        hidden |= {it.header: [cell or "" for cell in it.cells] for it in made if settings.names_hidden(it.header)}
        columns = [column for column in columns if column.header not in hidden]
        lists = [header for header, column in settings.columns.items() if column.joins]
        _check_headers(settings, [*grid.columns, *(column.header for column in made), *lists], [*hidden])
        columns = _with_joined(columns, [*grid.columns, *hidden], settings, vocabulary)
        if settings.key:
            check_key([column for column in columns if column.header in settings.key], grid.numbers)
        domain = infer_domain(tidy(name).replace(".", "_"), columns, settings, vocabulary, findings)
        return Table(domain, tuple(columns), language, hidden, grid.numbers, findings=findings)

    @property
    def name(self) -> str:
        return self.domain.name

    def __len__(self) -> int:
        return len(self.columns[0].cells)

    def row(self, position: int) -> Row:
        return {column.header: column.cells[position] for column in self.columns}

    def log_remarks(self, place: str) -> None:
        """Tell the owner of each column whose type has changed, or hangs on one cell."""
        for column in self.columns:
            if column.remark:
                logging.getLogger("slotwise").warning("%s: column %r %s", place, column.header, column.remark)


def _with_products(grid: Grid, settings: TableSettings, vocabulary: Vocabulary, findings: Findings) -> Grid:
    """A domain file that gives a key or the names' type was written for the rows as they stand, unless it says so."""
    is_settled = settings.key or settings.of(settings.named_by).type
    if settings.variants is False or (settings.variants is None and is_settled):
        return grid
    filled = with_products(grid, settings.named_by, vocabulary, is_declared=bool(settings.variants))
    findings.has_variants, findings.picture_rows = filled is not grid, len(grid.numbers) - len(filled.numbers)
    return filled


def _cleaned(
    header: str, cells: list[Scalar], settings: TableSettings, vocabulary: Vocabulary, findings: Findings
) -> list[Scalar]:
    if header in settings.key:  # Bookings hold these cells.
        return cells
    if (texts := without_html(cells)) is not cells:
        findings.html.append(header)
    declared = settings.of(header)
    marks = unknown_marks(header, texts, vocabulary) if declared.blank is None and not declared.type else declared.blank
    if not marks:
        return texts
    findings.blanks[header] = marks
    return ["" if str(cell) in marks else cell for cell in texts]


def _with_joined(
    columns: list[Column], headers: Sequence[str], settings: TableSettings, vocabulary: Vocabulary
) -> list[Column]:
    """Put each list that is made of other columns after the last of them. A hidden column is part of none."""
    groups = {}
    for header, declared in settings.columns.items():
        if declared.joins and header in headers:
            raise SlotwiseError(
                f"column {header!r} is in the file, so it cannot have `joins`. Give the list a new name."
            )
        for member in set(declared.joins) - {*headers}:
            raise unknown("column", member, headers, f"`joins` of column {header!r}")
        groups[header] = [column for column in columns if column.header in declared.joins]
    taken = {member.header for members in groups.values() for member in members}
    free = [it for it in columns if it.header not in taken and not settings.of(it.header).use]
    for stem, members in numbered_groups(free, vocabulary).items():
        if not any(lists_all(column, members) for column in columns):
            # "Author" beside "Author2" and "Author3" keeps its header.
            groups.setdefault(f"{stem}s" if stem in headers else stem, members)
    made = [joined(name, it) for name, it in groups.items() if it and name not in headers and not settings.hides(name)]
    return [it for column in columns for it in (column, *(new for new in made if new.joins[-1] == column.header))]


def _check_headers(settings: TableSettings, headers: Sequence[str], hidden: Sequence[str]) -> None:
    for header in filter(None, [*settings.columns, settings.named_by, settings.price, *settings.key]):
        is_needed = header in (settings.named_by, *settings.key)
        if is_needed and header in hidden:
            raise SlotwiseError(f"column {header!r} is hidden, so it cannot be `key` or `named_by`. Choose another.")
        is_object = settings.names_hidden(header) and any(is_within(other, header) for other in hidden)
        if header not in headers and (is_needed or not is_object):
            raise unknown("column", header, headers)


def _cells_by_header(
    rows: Sequence[Mapping[str, object]], settings: TableSettings
) -> tuple[dict[str, list[Scalar]], list[int]]:
    """The rows that are not blank, and where each was."""
    columns: dict[str, list[Scalar]] = {}
    headers: dict[str, str] = {}
    places: list[int] = []
    for at, row in enumerate(rows):
        blank = True
        for key, cell in _flattened(row, settings):
            if key not in headers:
                headers[key] = tidy(key)
                refuse_oversize(len(rows), len(headers))
                columns.setdefault(headers[key], [""] * len(rows))
            if (value := as_scalar(cell)) != "":
                columns[headers[key]][len(places)], blank = value, False
        if not blank:
            places.append(at)
    return {header: cells[: len(places)] for header, cells in columns.items()}, places


def _flattened(row: Mapping[str, object], settings: TableSettings, prefix: str = "") -> Iterator[tuple[str, object]]:
    """A nested object's fields are columns of their own: `price.single`, `price.double`."""
    for key, cell in row.items():
        if isinstance(cell, dict):
            yield from _flattened(cell, settings, f"{prefix}{key}.")
        elif isinstance(cell, list | tuple) and settings.columns:
            taken: dict[str, list[object]] = {}
            yield f"{prefix}{key}", _without_hidden(cell, f"{prefix}{key}", settings, taken)
            yield from taken.items()
        else:
            yield f"{prefix}{key}", cell


def _without_hidden(cell: object, path: str, settings: TableSettings, taken: dict[str, list[object]]) -> object:
    """A list of objects is shown as text, so its hidden fields are first moved to `taken`, by their paths."""
    if isinstance(cell, list | tuple):
        return [_without_hidden(item, path, settings, taken) for item in cell]
    if not isinstance(cell, dict):
        return cell
    kept = {}
    for key, item in cell.items():
        if settings.names_hidden(inner := f"{path}.{key}"):
            taken.setdefault(inner, []).append(item)
        else:
            kept[key] = _without_hidden(item, inner, settings, taken)
    return kept
