"""Which columns tell a table's rows apart."""

from collections.abc import Sequence

from slotwise.dialogue import Scalar
from slotwise.errors import SlotwiseError
from slotwise.tables.columns import Column
from slotwise.tables.headers import Vocabulary, suggests


def infer_key(columns: Sequence[Column], naming: str | None, vocabulary: Vocabulary) -> tuple[str, ...]:
    """An identifier, or else the rows' names with as many other columns as it takes. Numbers change, so not those."""
    for column in columns:
        if suggests(column.header, vocabulary, "identifier") and len(column.distinct) == len(column.cells):
            return (column.header,)
    steady = (column for column in columns if column.type in ("string", "date", "time") and None not in column.cells)
    key: list[Column] = []
    told_apart = 0
    for column in sorted(steady, key=lambda column: column.header != naming):
        if (count := len(set(zip(*(each.cells for each in (*key, column)), strict=True)))) > told_apart:
            key, told_apart = [*key, column], count
        if told_apart == len(column.cells):
            return tuple(each.header for each in key)
    return ()


def check_key(columns: Sequence[Column], numbers: Sequence[int]) -> None:
    headers = " and ".join(repr(column.header) for column in columns)
    seen: dict[tuple[Scalar | None, ...], int] = {}
    for number, cells in zip(numbers, zip(*(column.cells for column in columns), strict=True), strict=True):
        if None in cells:
            raise SlotwiseError(f"row {number} lacks its key, {headers}. Fill it in, or choose another `key`.")
        if (first := seen.setdefault(cells, number)) != number:
            raise SlotwiseError(
                f"rows {first} and {number} have the same key, {headers}. Change one, or add a column to `key`."
            )
