"""Which columns tell a table's rows apart."""

import json
import re
import unicodedata
from collections.abc import Iterable, Sequence

from slotwise.dialogue import Scalar
from slotwise.errors import SlotwiseError
from slotwise.tables.columns import Column
from slotwise.tables.headers import Vocabulary, suggests

_NUMBER = re.compile(r"\d[\d, ]*(?:\.\d*)?")
_LEADING_ZEROS = re.compile(r"(?<!\d)0+(?=\d)")


def loose(cell: Scalar | None) -> str:
    """Return a text that stays the same when a cell is retyped: 13, 13.0 and "013" are one, as are "A1" and "a1".

    Stores hold these, so a change here needs a migration.
    """
    text = " ".join(unicodedata.normalize("NFKC", str(cell)).casefold().replace("’", "'").split()).removesuffix(".")
    if _NUMBER.fullmatch(text):
        text = re.sub("[, ]", "", text.rstrip("0").rstrip(".") if "." in text else text)
    return _LEADING_ZEROS.sub("", text)


def loose_key(cells: Iterable[Scalar | None]) -> str:
    """Return the same for a whole key, whatever its columns are called and however they are ordered."""
    return json.dumps(sorted(map(loose, cells)))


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
