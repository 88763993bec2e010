"""Amounts within text cells, as columns of their own: the 89.5 of "3室2厅 | 89.5平米", and the ends of "10-15k"."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from slotwise.dialogue import Scalar
from slotwise.language.amounts import rounded
from slotwise.language.phrasebook import load_phrasebook
from slotwise.tables.cells import Amount, fold, read_amount
from slotwise.tables.columns import Column
from slotwise.tables.conventions import covers, read_each
from slotwise.tables.headers import Vocabulary, label_in_own_words, suggests
from slotwise.tables.settings import TableSettings
from slotwise.tables.units import Unit

_RANGE = re.compile(r"(?P<low>[\d.]+)(?P<times>[k千万]?)元? ?[-~–—至] ?(?P<high>[\d.]+)(?P<unit>[^\d·]*)(?:·.*)?")
_SAMPLE = 100


def with_inner_amounts(
    columns: Sequence[Column], headers: Sequence[str], settings: TableSettings, language: str
) -> list[Column]:
    """Return the columns, each followed by those of its amounts that the language's `inner_amounts` describe.

    A column whose type is declared has only those that are declared too.
    """
    vocabulary, taken, result = load_phrasebook(language, "tables"), set(headers), []
    if "inner_amounts" not in vocabulary:
        return list(columns)
    labels = [label_in_own_words(it.header, vocabulary) for it in columns if it.type != "string"]
    wanted = [it for it in vocabulary["inner_amounts"] if not any(re.search(it["unless"], label) for label in labels)]
    for column in columns:
        result.append(column)
        if column.type != "string" or suggests(column.header, vocabulary, "name", "identifier", "contact", "prose"):
            continue
        for made in (*_ends(column, vocabulary, language), *_amounts(column, wanted)):
            is_wanted = not settings.of(column.header).type or made.header in settings.columns
            if is_wanted and made.header not in taken:
                taken.add(made.header)
                result.append(made)
    return result


def _amounts(column: Column, wanted: Sequence[Mapping[str, str]]) -> Iterator[Column]:
    filled = _filled(column)
    for kind in wanted:
        if any(re.search(kind["pattern"], str(cell)) for cell in column.distinct[:_SAMPLE]):
            found = {cell: re.findall(kind["pattern"], str(cell)) for cell in filled}
            numbers = {cell: rounded(float(it[0])) for cell, it in found.items() if len(it) == 1}
            if covers(numbers, filled):
                yield _column(kind["header"], column, numbers, Unit.named(kind["unit"]))


def _ends(column: Column, vocabulary: Vocabulary, language: str) -> Iterator[Column]:
    """A range in another unit than most, as a yearly salary among monthly ones, is left blank."""
    if not suggests(column.header, vocabulary, "ranged"):
        return
    filled = _filled(column)
    ranges = read_each(filled, lambda cell: _read_range(cell, language))
    units = Counter(high.unit for _, high in ranges.values())
    if covers(ranges, filled):
        unit, label = units.most_common(1)[0][0], label_in_own_words(column.header, vocabulary)
        for end, header in enumerate(vocabulary["range_ends"]):
            numbers = {cell: it[end].number for cell, it in ranges.items() if it[1].unit == unit}
            yield _column(header.format(label), column, numbers, unit)


def _read_range(cell: Scalar, language: str) -> tuple[Amount, Amount] | None:
    """In "1-1.5万/月" the lower end shares the other's multiplier."""
    if not (found := _RANGE.fullmatch(fold(str(cell)))):
        return None
    low = read_amount(found["low"] + (found["times"] or found["unit"]), ".", language)
    high = read_amount(found["high"] + found["unit"], ".", language)
    return (low, high) if low and high and low.number <= high.number else None


def _filled(column: Column) -> Counter[Scalar]:
    return Counter(cell for cell in column.cells if cell is not None)


def _column(header: str, source: Column, numbers: Mapping[Scalar, float], unit: Unit) -> Column:
    return Column(header, "number", [None if cell is None else numbers.get(cell) for cell in source.cells], unit)
