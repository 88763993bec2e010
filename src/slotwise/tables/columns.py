"""Giving a column its type, from all of its cells together."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TypeVar

from slotwise.dialogue import Scalar, SlotType
from slotwise.errors import SlotwiseError
from slotwise.language.measures import convert
from slotwise.language.phrasebook import load_phrasebook
from slotwise.tables.cells import Amount, fold, read_amount, read_date, read_serial_date, read_time
from slotwise.tables.headers import split_unit, suggests
from slotwise.tables.lists import items_of, looks_listed
from slotwise.tables.settings import ColumnSettings, TableSettings
from slotwise.tables.units import NO_UNIT, Unit

# A column takes a type when this share of its filled cells have it.
_MOST = 0.7
# Leading noughts, a plus or great length mark digits that are not a quantity.
_CODE = re.compile(r"0\d[\d ]*|\+\d[\d ]{6,}|\d{11,}")

_Reading = TypeVar("_Reading")
_Values = Mapping[Scalar, Scalar]


@dataclass(frozen=True)
class Column:
    header: str
    type: SlotType
    cells: Sequence[Scalar | None]
    unit: Unit = NO_UNIT
    strays: frozenset[Scalar] = frozenset()
    """Cells that lack the column's type, such as "on request" among prices. They are shown, and searched as blanks."""
    items: Mapping[Scalar, tuple[str, ...]] | None = None
    """Where cells list several values: those of each."""
    unread: Mapping[int, str] = field(default_factory=dict)
    """By position, the cells that were filled in and cannot be searched: the strays, "n/a" and the like."""

    @cached_property
    def distinct(self) -> list[Scalar]:
        return [cell for cell in dict.fromkeys(self.cells) if cell is not None and cell not in self.strays]


class ColumnReader:
    """Types the columns of one table, which share a decimal mark and an order of day and month."""

    def __init__(
        self, cells: Mapping[str, Sequence[Scalar]], settings: TableSettings, language: str, semicolons: bool
    ) -> None:
        vocabulary = load_phrasebook(language, "tables")
        self._language = language
        self._cells = cells
        self._settings = settings
        self._vocabulary = vocabulary
        self._semicolons = semicolons
        self._truths = dict.fromkeys(vocabulary["yes"], True) | dict.fromkeys(vocabulary["no"], False)
        self._date_readers = {
            order: partial(read_date, order=order, months=vocabulary["months"])
            for order in ("day-first", "month-first")
        }
        self._amount_readers = {mark: partial(read_amount, decimal=mark) for mark in ".,"}

    def read(self, header: str) -> Column:
        column = self._typed(header)
        pairs = enumerate(zip(self._cells[header], column.cells, strict=True))
        unread = {
            at: str(given) for at, (given, cell) in pairs if given != "" and (cell is None or cell in column.strays)
        }
        return replace(column, unread=unread)

    def _typed(self, header: str) -> Column:
        declared = self._settings.columns.get(header, ColumnSettings())
        cells = self._cells[header]
        filled = _count_except(cells, self._vocabulary["blank"] + self._vocabulary["blank_if_typed"])
        for kind in [declared.type] if declared.type else self._possible_types(header, filled):
            if kind == "string" or kind == "list":
                break
            values, unit = self._read_as(kind, header, filled)
            if _covers(values, filled) or (declared.type and (values or not filled)):
                strays: dict[Scalar, Scalar] = {cell: str(cell) for cell in filled if cell not in values}
                typed = list(map({**values, **strays}.get, cells))
                unit = Unit.named(declared.unit) if declared.unit else unit
                return Column(header, kind, typed, unit, frozenset(strays.values()))
            if declared.type:
                raise SlotwiseError(
                    f"column {header!r} is declared a {kind}, but holds {next(iter(filled))!r}. Change its type."
                )
        texts = _count_except(cells, self._vocabulary["blank"])
        spellings = _usual_spellings(texts)
        items: dict[Scalar, tuple[str, ...]] | None = None
        is_plain = declared.type or suggests(header, self._vocabulary, "name", "identifier", "contact", "prose")
        if declared.type == "list" or (not is_plain and looks_listed(texts)):
            usual = _usual_spellings(Counter(item for cell in texts for item in items_of(cell)))
            items = {cell: tuple(dict.fromkeys(map(usual.__getitem__, items_of(cell)))) for cell in spellings.values()}
        return Column(header, "string", list(map(spellings.get, cells)), items=items)

    def _possible_types(self, header: str, filled: Counter[Scalar]) -> list[SlotType]:
        if suggests(header, self._vocabulary, "name", "identifier", "contact"):
            return ["boolean"] if all(str(cell).lower() in self._truths for cell in filled) else []
        if any(_CODE.fullmatch(str(cell)) for cell in filled):
            return []
        if set(map(str, filled)) <= {"0", "1"}:
            is_flag = len(filled) == 2 and not suggests(header, self._vocabulary, "count")
            return ["boolean" if is_flag else "number"]
        # "Street" beside "yes" and "no" makes a third choice, where "on request" beside prices is a gap.
        if all(str(cell).lower() in self._truths or str(cell) in ("0", "1") for cell in filled):
            return ["boolean"]
        return ["time", "date", "number"]

    def _read_as(self, kind: SlotType, header: str, filled: Counter[Scalar]) -> tuple[_Values, Unit]:
        if kind == "boolean":
            truths = self._truths | {"1": True, "0": False}
            return _read_each(filled, lambda cell: truths.get(str(cell).lower())), NO_UNIT
        if kind == "time":
            return _read_each(filled, read_time), NO_UNIT
        if kind == "date":
            return self._dates(header, filled), NO_UNIT
        return self._numbers(header, filled)

    def _dates(self, header: str, filled: Counter[Scalar]) -> _Values:
        if suggests(header, self._vocabulary, "date") and _covers(days := _read_each(filled, read_serial_date), filled):
            return days
        readings = _best_readings(filled, self._date_readers, self._settings.dates)
        order = next(iter(readings)) if len(readings) == 1 else self._shown_elsewhere(self._date_readers)
        if not order and _covers(readings["day-first"], filled):
            raise _ambiguous(header, readings, 'Write dates as YYYY-MM-DD, or set dates = "day-first" or "month-first"')
        return readings[order or "day-first"]

    def _numbers(self, header: str, filled: Counter[Scalar]) -> tuple[_Values, Unit]:
        readings = _best_readings(filled, self._amount_readers, self._settings.decimal)
        amounts = next(iter(readings.values()))
        unit = self._shared_unit(amounts.values())
        if unit is None:
            return {}, NO_UNIT
        if len(readings) > 1 and _covers(amounts, filled):
            amounts = readings[self._decimal_mark(header, readings, unit)]
        values: dict[Scalar, Scalar] = {
            cell: convert(number, own.name, unit.name, self._language) or number
            for cell, (number, own) in amounts.items()
        }
        if values:
            values |= {cell: 0 for cell in filled if str(cell).lower() in self._vocabulary["zero"]}
        if unit.name.lower().removesuffix("s") == header.lower().removesuffix("s"):
            return values, NO_UNIT  # "4 stars" under "stars" is just 4.
        return values, unit if unit.name else split_unit(header, self._vocabulary)[1]

    def _shared_unit(self, amounts: Iterable[Amount]) -> Unit | None:
        """The column's usual unit, or None if it has others that cannot be converted to it, as dollars to pounds."""
        units = Counter(amount.unit for amount in amounts if amount.unit.name)
        names = {unit.name.lower().replace(" ", "") for unit in units}
        if len({self._vocabulary["currencies"].get(name, name).removesuffix("s") for name in names}) > 1:
            sizes = {unit: convert(1, unit.name, min(names), self._language) for unit in units}
            return min(units, key=lambda unit: sizes[unit] or 0) if all(sizes.values()) else None
        return units.most_common(1)[0][0] if units else NO_UNIT

    def _decimal_mark(self, header: str, readings: Mapping[str, Mapping[Scalar, Amount]], unit: Unit) -> str:
        """The mark for a column such as 950, 1,200 and 2,400, which can be read either way."""
        has_points = any("." in str(cell) for cell in readings["."])
        if unit.is_money and not has_points:
            return "."
        if mark := self._shown_elsewhere(self._amount_readers):
            return mark
        # Semicolons come from spreadsheets that write decimal commas, and prices seldom have three decimals.
        if self._semicolons or unit.is_money:
            numbers = {mark: {cell: it.number for cell, it in read.items()} for mark, read in readings.items()}
            raise _ambiguous(header, numbers, 'Leave out thousands separators, or set decimal = "." or ","')
        return "."

    def _shown_elsewhere(self, readers: Mapping[str, Callable[[Scalar], _Reading | None]]) -> str | None:
        """The one convention that the table's other columns follow, if they show it."""
        shown = set()
        for header, cells in self._cells.items():
            if not suggests(header, self._vocabulary, "identifier", "contact", "position"):
                sample = _count_except(cells[:1000], self._vocabulary["blank"])
                (name, best), (_, other) = sorted(
                    ((name, _read_each(sample, reader)) for name, reader in readers.items()), key=lambda it: -len(it[1])
                )
                if len(best) > len(other) and _covers(best, sample):
                    shown.add(name)
        return shown.pop() if len(shown) == 1 else None


def _count_except(cells: Iterable[Scalar], blanks: Sequence[str]) -> Counter[Scalar]:
    unwanted = set(blanks)
    return Counter({cell: times for cell, times in Counter(cells).items() if str(cell).lower() not in unwanted})


def _covers(values: Mapping[Scalar, object], filled: Counter[Scalar]) -> bool:
    return bool(values) and sum(filled[cell] for cell in values) >= _MOST * filled.total()


def _read_each(cells: Iterable[Scalar], reader: Callable[[Scalar], _Reading | None]) -> dict[Scalar, _Reading]:
    return {cell: reading for cell in cells if (reading := reader(cell)) is not None}


def _best_readings(
    filled: Counter[Scalar], readers: Mapping[str, Callable[[Scalar], _Reading | None]], chosen: str | None
) -> dict[str, dict[Scalar, _Reading]]:
    """The cells under whichever of two conventions reads more of them, or under both if that does not settle it."""
    if chosen:
        return {chosen: _read_each(filled, readers[chosen])}
    (first_name, first), (second_name, second) = ((name, _read_each(filled, it)) for name, it in readers.items())
    # A cell that only the losing convention reads, as 7,5 among 8.5 and 9.5, still has just one meaning.
    if len(second) > len(first):
        return {second_name: first | second}
    if len(first) > len(second) or first | second == second | first:
        return {first_name: second | first}
    return {first_name: first, second_name: second}


def _ambiguous(header: str, readings: Mapping[str, _Values], remedy: str) -> SlotwiseError:
    first, second = readings.values()
    cell = next(cell for cell in first if second.get(cell, first[cell]) != first[cell])
    return SlotwiseError(
        f"column {header!r}: {cell!r} could be {first[cell]} or {second[cell]}. "
        f"{remedy} for this table in a domain.toml, which `slotwise init` takes as an option."
    )


def _usual_spellings(filled: Counter[Scalar]) -> dict[Scalar, str]:
    """Each cell mapped to the commonest way of writing it, so that "North" and "NORTH" are one value."""
    usual: dict[str, str] = {}
    ranked = sorted(filled, key=lambda cell: (-filled[cell], str(cell).isupper()))
    return {cell: usual.setdefault(fold(str(cell)), str(cell)) for cell in ranked}
