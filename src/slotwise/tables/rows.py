"""A database over rows that already have a schema, such as a corpus's, queried by whatever a tracker writes."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, cast

from slotwise.dialogue import DONTCARE, WORD_RELATIONS, Database, Domain, Order, Row, Scalar, Schema, Slot, Value
from slotwise.language.normalise import normalise
from slotwise.tables.cells import read_amount
from slotwise.tables.columns import Column
from slotwise.tables.database import SqlDatabase
from slotwise.tables.table import Table

_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}


def rows_database(schema: Schema, tables: Mapping[str, Sequence[Row]]) -> Database:
    """Return a database of each domain's rows, which takes whatever state a tracker writes.

    Slots that are not columns are ignored. An unreadable value matches nothing, and so does a domain with no table.
    """
    return _RowsDatabase(schema, tables)


class _RowsDatabase:
    def __init__(self, schema: Schema, tables: Mapping[str, Sequence[Row]]) -> None:
        self.schema = schema
        built = [_table(domain, tables.get(domain.name, ())) for domain in schema.domains]
        self._filled = [table for table in built if table.columns]
        self._spellings = {
            table.name: {it.header: _spellings(schema.slots[f"{table.name}.{it.header}"], it) for it in table.columns}
            for table in self._filled
        }

    @cached_property
    def _sql(self) -> SqlDatabase:
        """Made when first asked, since a corpus may have a table for each dialogue and a model no use for them."""
        return SqlDatabase(self._filled)

    def count(self, domain: str, constraints: Mapping[str, Value]) -> int:
        if domain not in self._spellings:
            return 0
        return self._sql.count(domain, self._searchable(domain, constraints))

    def rows(
        self, domain: str, constraints: Mapping[str, Value], *, order: Order | None = None, limit: int, offset: int = 0
    ) -> list[Row]:
        if domain not in self._spellings:
            return []
        if order and order.slot.removeprefix(f"{domain}.") not in self._spellings[domain]:
            order = None
        return self._sql.rows(domain, self._searchable(domain, constraints), order=order, limit=limit, offset=offset)

    def tally(self, domain: str, constraints: Mapping[str, Value], slot: str) -> dict[Scalar, int]:
        if slot not in self._spellings.get(domain, ()):
            return {}
        return self._sql.tally(domain, self._searchable(domain, constraints), slot)

    def _searchable(self, domain: str, constraints: Mapping[str, Value]) -> dict[str, Value]:
        return {
            name: as_stored(value, self.schema.slots[f"{domain}.{name}"], self._spellings[domain][name])
            for name, value in constraints.items()
            if name in self._spellings[domain] and normalise(str(value)) != DONTCARE
        }


def _table(domain: Domain, rows: Sequence[Row]) -> Table:
    slots = [slot for slot in domain.slots if any(slot.name in row for row in rows)]
    return Table(domain, tuple(Column(slot.name, slot.type, [row.get(slot.name) for row in rows]) for slot in slots))


def _spellings(slot: Slot, column: Column) -> dict[str, Scalar]:
    """The column's cells by their normal forms and those of their synonyms: "kings college" finds "King's College"."""
    cells = {normalise(cell): cell for cell in column.distinct}
    synonyms = {normalise(wording): normalise(meant) for wording, meant in slot.synonyms.items()}
    return {form: cells[meant] for form, meant in synonyms.items() if meant in cells} | cells


def as_stored(value: Value, slot: Slot, spellings: Mapping[str, Scalar]) -> Value:
    """The value in the column's type and spelling, where it can be read so. A generative tracker writes only text."""

    def stored(item: Scalar) -> Scalar:
        if slot.type == "number":
            return amount.number if (amount := read_amount(item, ".")) else item
        if slot.type == "boolean":
            return _TRUTHS.get(str(item).lower(), item)
        return spellings.get(normalise(item), str(item))

    if not isinstance(value, dict):
        return stored(value)

    def part(name: str, given: Any) -> Any:
        if name in WORD_RELATIONS:
            return given
        if name == "ranges":
            return [as_stored(it, slot, spellings) for it in given]
        return list(map(stored, given)) if isinstance(given, list) else stored(given)

    return cast(Value, {name: part(name, given) for name, given in value.items()})
