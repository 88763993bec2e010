"""Reading a column of amounts, which has one decimal mark and one unit."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from slotwise.dialogue import Scalar
from slotwise.language.measures import convert, to_12_digits
from slotwise.language.phrasebook import load_phrasebook
from slotwise.language.words import simplified
from slotwise.tables.cells import Amount, read_amount
from slotwise.tables.conventions import AmbiguousError, OtherColumns, covers, read_each, shown_by
from slotwise.tables.headers import suggests
from slotwise.tables.number_formats import Formatted
from slotwise.tables.units import NO_UNIT, Unit

_Amounts = dict[Scalar, Amount]
_METRES = Unit(suffix="m")
_REMEDY = 'Leave out thousands separators, or set decimal = "." or ","'
# A number that is this many times outside the others' range is in another unit.
_FAR = 5
_LONGEST_SYMBOL = 3


class Numbers(NamedTuple):
    values: dict[Scalar, Scalar]
    unit: Unit
    mark: str | None
    """The decimal mark that some of its cells needed."""


class NumberReader:
    def __init__(self, language: str, decimal: str | None, semicolons: bool, columns: OtherColumns) -> None:
        """`decimal` is the declared mark."""
        self._language, self._decimal, self._semicolons, self._columns = language, decimal, semicolons, columns
        self._vocabulary = load_phrasebook(language, "tables")
        self._readers = {mark: partial(_read, decimal=mark, language=language) for mark in ".,"}

    def could_read(self, cell: Scalar) -> bool:
        return any(reader(cell) for reader in self._readers.values()) or self._is_zero(cell)

    def read(self, header: str, filled: Counter[Scalar], stated: Unit, earlier_mark: str | None) -> Numbers:
        """Each cell's number in the column's unit. `stated` is the unit that its header gives.

        A cell in a unit that cannot be converted to the column's, as dollars among pounds, is left out.
        """
        amounts, mark = self._amounts(header, filled, earlier_mark)
        amounts |= self._by_context(header, amounts, stated)
        thousands = [str(cell).lower() for cell, it in amounts.items() if it.number >= 1000]
        is_counted = stated.name or suggests(header, self._vocabulary, "money", "quantity")
        if thousands and not is_counted and all(re.search(self._vocabulary["grades"], it) for it in thousands):
            amounts = {cell: it for cell, it in amounts.items() if it.number < 1000}
        amounts |= self._in_large_unit(amounts, stated)
        unit, kept = self._units(amounts, filled, stated)
        values: dict[Scalar, Scalar] = {
            cell: number if own == unit or not own.name else self._converted(number, own, unit)
            for cell, (number, own) in amounts.items()
            if own in kept
        }
        if values:
            values |= {cell: 0 for cell in filled.keys() - values.keys() if self._is_zero(cell)}
        if unit.name.lower().removesuffix("s") == header.lower().removesuffix("s"):
            unit = NO_UNIT  # "4 stars" under "stars" is just 4.
        if unit.suffix.isupper() and len(unit.name) > _LONGEST_SYMBOL and self._is_known(unit):
            unit = Unit(unit.prefix, unit.suffix.lower())  # "MONTHS", but not "GB".
        return Numbers(values, unit, mark)

    def _by_context(self, header: str, amounts: _Amounts, stated: Unit) -> _Amounts:
        """The cells whose letter means what it does only beside the others: "1.2m" among "850k", "99c" among "$5"."""
        units = {amount.unit for amount in amounts.values()}
        scales: dict[Unit, tuple[float, Unit]] = {}
        if _METRES in units and stated.name != "m":
            others = [abs(number) for number, unit in amounts.values() if not unit.name or unit.is_money]
            if stated.is_money or suggests(header, self._vocabulary, "money") or max(others, default=0) >= 10**5:
                scales[_METRES] = 10**6, NO_UNIT
        if currency := next((unit for unit in sorted({*units, stated}) if unit.name in ("$", "€")), None):
            scales |= {unit: (0.01, currency) for unit in units if unit.name in ("c", "¢")}
        if stated.name in ("p", "pence"):
            scales[Unit("£")] = 100, stated
        return {
            cell: Amount(to_12_digits(number * scales[unit][0]), scales[unit][1])
            for cell, (number, unit) in (amounts.items() if scales else ())
            if unit in scales
        }

    def _in_large_unit(self, amounts: _Amounts, stated: Unit) -> _Amounts:
        """Where the header or every cell counts in 万, the column does: 120万 is 120 of them."""
        for word, size in self._vocabulary.get("large_units", {}).items():
            written = {cell: it for cell, it in amounts.items() if word in simplified(str(cell))}
            if stated.name.startswith(word) or len(written) == len(amounts):
                return {
                    cell: Amount(to_12_digits(number / size), Unit(unit.prefix, word + unit.suffix))
                    for cell, (number, unit) in written.items()
                }
        return {}

    def _is_zero(self, cell: Scalar) -> bool:
        return str(cell).lower() in self._vocabulary["zero"]

    def _converted(self, number: float, own: Unit, unit: Unit) -> int | float:
        return convert(number, own.name, unit.name, self._language) or number

    def _amounts(self, header: str, filled: Counter[Scalar], earlier: str | None) -> tuple[_Amounts, str | None]:
        """The cells under whichever decimal mark reads more of them, and that mark if the choice matters."""
        if self._decimal:
            return read_each(filled, self._readers[self._decimal]), None
        point = read_each(filled, self._readers["."])
        marked = {cell for cell in filled if isinstance(cell, str) and ("," in cell or "." in cell)}
        comma = {cell: it for cell, it in point.items() if cell not in marked} | read_each(marked, self._readers[","])
        mark, lead = "," if len(comma) > len(point) else ".", abs(len(comma) - len(point))
        doubtful = [cell for cell in point if cell in marked and comma.get(cell, point[cell]) != point[cell]]
        if doubtful and covers(point | comma, filled):
            doubt = f"{doubtful[0]!r} could be {point[doubtful[0]].number} or {comma[doubtful[0]].number}"
            # One cell, which may be a slip such as 1,20, does not move the point in all the others.
            if earlier and lead <= 1:
                mark = earlier
            elif not lead:
                mark = self._decimal_mark(header, point, doubt)
            elif lead == 1 and mark == "," and len(doubtful) > 2 and not self._semicolons:
                if not (shown := self._shown_elsewhere(header)):
                    odd = next(cell for cell in comma if cell not in point)
                    raise AmbiguousError(header, f"beside {odd!r}, {doubt}", _REMEDY)
                mark = shown
        # A cell that only the other mark reads, as 7,5 among 8.5 and 9.5, still has just one meaning.
        return point | comma if mark == "," else comma | point, mark if doubtful else None

    def _decimal_mark(self, header: str, amounts: _Amounts, doubt: str) -> str:
        """The mark for a column such as 950, 1,200 and 2,400, which can be read either way."""
        is_money = any(unit.is_money for unit in {amount.unit for amount in amounts.values()})
        if is_money and not any("." in str(cell) for cell in amounts):
            return "."
        if shown := self._shown_elsewhere(header):
            return shown
        # Semicolons come from spreadsheets that write decimal commas, and prices seldom have three decimals.
        if self._semicolons or is_money:
            raise AmbiguousError(header, doubt, _REMEDY)
        return "."

    def _shown_elsewhere(self, header: str) -> str | None:
        return shown_by(self._columns(header), self._readers, self._vocabulary["blank"])

    def _units(self, amounts: _Amounts, filled: Counter[Scalar], stated: Unit) -> tuple[Unit, set[Unit]]:
        """The column's unit, and those of its cells that agree with it."""
        counts: Counter[Unit] = Counter()
        for cell in filled:
            if cell in amounts:
                counts[amounts[cell].unit] += filled[cell]
        bare = counts.pop(NO_UNIT, 0)
        if not counts:
            return stated, {NO_UNIT}
        kinds: dict[Unit, list[Unit]] = {}
        for unit, _ in counts.most_common():
            kinds.setdefault(next((first for first in kinds if self._agree(unit, first)), unit), []).append(unit)
        usual, alike = max(kinds.items(), key=lambda kind: sum(counts[unit] for unit in kind[1]))
        agreeing = {unit for unit in counts if self._agree(unit, stated)}
        # Bare numbers are in the header's unit: under "Weight (kg)", 500 g is the cell to convert.
        is_outvoted = bare > counts.total() and self._is_known(stated)
        if bare and not self._is_same(usual, stated) and (agreeing or is_outvoted):
            return stated, {NO_UNIT, *agreeing}
        if bare > 2 * counts.total() and not self._suits(amounts, usual):
            return stated, {NO_UNIT, *agreeing}
        if not all(self._is_same(unit, usual) for unit in alike):
            usual = min(alike, key=lambda unit: convert(1, unit.name, alike[0].name, self._language) or 1)
        return usual, {NO_UNIT, *alike}

    def _suits(self, amounts: Mapping[Scalar, Amount], unit: Unit) -> bool:
        """Whether a unit that few cells have can be that of the bare ones too. "1 TB" among 256 and 512 is not."""
        if unit.is_money:
            return True
        bare = [abs(number) for number, own in amounts.values() if not own.name]
        least, most = min(bare) / _FAR, max(bare) * _FAR
        is_letter = unit.suffix.isalpha() and unit.suffix.isascii() and not self._is_known(unit)  # As in "flat 12A".
        return not is_letter and any(least <= abs(number) <= most for number, own in amounts.values() if own == unit)

    def _is_known(self, unit: Unit) -> bool:
        return unit.is_money or convert(1, unit.name, unit.name, self._language) is not None

    def _is_same(self, first: Unit, second: Unit) -> bool:
        names = (unit.name.lower().replace(" ", "") for unit in (first, second))
        return len({self._vocabulary["currencies"].get(name, name).removesuffix("s") for name in names}) == 1

    def _agree(self, first: Unit, second: Unit) -> bool:
        return self._is_same(first, second) or convert(1, first.name, second.name, self._language) is not None


def _read(cell: Scalar, decimal: str, language: str) -> Amount | None:
    around = load_phrasebook(language, "tables").get("around_amounts")
    if around and isinstance(cell, str) and not isinstance(cell, Formatted):
        cell = re.sub(around, "", simplified(cell))
    return read_amount(cell, "." if isinstance(cell, Formatted) else decimal, language)
