"""Tables in an in-memory SQLite database, queried by a dialogue state."""

import threading
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sql
from numpy.typing import NDArray

from slotwise.dialogue import ANY_COLUMN, Order, Row, Scalar, Schema, SlotType, Value, as_constraint, phrases_of
from slotwise.errors import SlotwiseError, unknown
from slotwise.tables.cells import fold, read_date, read_time
from slotwise.tables.columns import Column
from slotwise.tables.conditions import Condition, conditions
from slotwise.tables.index import Mask, TextIndex
from slotwise.tables.table import Table

_CACHED_BYTES, _CACHED_CONSTRAINTS = 32 * 10**6, 4096
_BETWEEN = "\n"  # Around each item of a cell that lists several. No cell holds one.

_Key = str | float
_Positions = NDArray[np.intp]


class SqlDatabase:
    """A `Database` that several threads may share.

    SQL finds which of a column's different values meet each constraint, once; a turn seldom adds more than one.
    Counting, ordering and tallying are then done on the positions of the rows that hold them, so a turn on a large
    table is about as quick as on a small one. A column is stored when it is first searched.
    """

    def __init__(self, tables: Sequence[Table]) -> None:
        self.tables = {table.name: table for table in tables}
        if len(self.tables) < len(tables):
            raise SlotwiseError(f"two tables share a name: {', '.join(it.name for it in tables)}. Rename one.")
        self.schema = Schema(tuple(table.domain for table in tables), tables[0].language if tables else "en")
        self._searches = {table.name: _Search(table) for table in tables}

    def count(self, domain: str, constraints: Mapping[str, Value]) -> int:
        return len(self.positions(domain, constraints))

    def rows(
        self, domain: str, constraints: Mapping[str, Value], *, order: Order | None = None, limit: int, offset: int = 0
    ) -> list[Row]:
        """Matching rows in `order`, or else the best matches for any words first. The table's order breaks ties."""
        found = self.positions(domain, constraints)
        if order:
            ranking = self._searches[domain].ranking(order.slot.removeprefix(f"{domain}."), order.descending)
            found = ranking[np.isin(ranking, found, kind="table")]
        elif any(map(phrases_of, constraints.values())):
            found = self._searches[domain].best_first(_hashable(constraints))
        if not order and self.tables[domain].findings.has_variants:
            found = self._searches[domain].products_first(found)
        return list(map(self.tables[domain].row, found[offset : offset + limit].tolist()))

    def tally(self, domain: str, constraints: Mapping[str, Value], slot: str) -> dict[Scalar, int]:
        """How many of the matching rows hold each value of `slot`, commonest first. Blanks are left out."""
        found, search = self.positions(domain, constraints), self._searches[domain]
        if len(self.tables[domain].domain.slots_under(slot)) > 1 or (slot == ANY_COLUMN and slot not in search.numbers):
            return {}
        column, (values, codes, _) = search.column(slot), search.coded(slot)
        codes = codes[found]
        first = np.zeros(len(values) + 1, np.intp)
        first[codes[::-1]] = found[::-1]
        times = np.bincount(codes, minlength=len(values) + 1)[:-1]
        present = np.flatnonzero(times)
        present = present[np.lexsort((first[present], -times[present]))]
        counts = dict(zip(map(values.__getitem__, present.tolist()), times[present].tolist(), strict=True))
        if column.items is None:
            return counts
        items: Counter[Scalar] = Counter()
        for cell, rows in counts.items():
            items.update(dict.fromkeys(column.items[cell], rows))
        return dict(items.most_common())

    def positions(self, domain: str, constraints: Mapping[str, Value]) -> _Positions:
        return self._search(domain).positions(_hashable(constraints))

    def meeting(self, domain: str, constraints: Mapping[str, Value]) -> Mask:
        """For each row, whether it meets the constraints."""
        return self._search(domain).meeting(_hashable(constraints))

    def index(self, domain: str) -> TextIndex:
        """The words in a table's cells. They are indexed when first asked for."""
        return self._search(domain).index()

    def _search(self, domain: str) -> "_Search":
        if domain not in self._searches:
            raise unknown("table", domain, self.tables)
        return self._searches[domain]


class _Constraint(NamedTuple):
    """It is cached by its value's text, since a constraint has no hash, and since True == 1."""

    slot: str
    text: str
    value: Value

    def __hash__(self) -> int:
        return hash((self.slot, self.text))


def _hashable(constraints: Mapping[str, Value]) -> tuple[_Constraint, ...]:
    return tuple(_Constraint(slot, repr(it), it) for slot, it in constraints.items())


class _Coded(NamedTuple):
    """A column in dictionary encoding."""

    values: list[Scalar]
    """In rising order."""
    codes: _Positions
    """Each row's place among them. A blank comes after them all."""
    keys: list[_Key]
    """What is compared for each value."""


class _Search:
    """One table. Its columns are stored by number, so no header is ever part of a statement, and values are bound."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self.numbers = {column.header: number for number, column in enumerate(table.columns)}
        self._comparisons = {slot.name: slot.comparison for slot in table.domain.slots}
        # An in-memory database is one connection, so threads take turns with it.
        engine = sql.create_engine("sqlite://", poolclass=sql.StaticPool, connect_args={"check_same_thread": False})
        self._connection, self._lock = engine.connect(), threading.Lock()
        self._stored = cache(self._store)
        self._meeting = lru_cache(min(_CACHED_BYTES // max(len(table), 1), _CACHED_CONSTRAINTS))(self._select)
        self.positions, self.best_first = lru_cache(8)(self._positions), lru_cache(8)(self._best_first)
        self._index: TextIndex | None = None
        self._indexing = threading.Lock()
        self.coded, self.ranking = cache(self._coded), cache(self._ranking)

    def column(self, slot: str) -> Column:
        if slot not in self.numbers:
            raise unknown("slot", slot, self.numbers, f"table {self._table.name}")
        return self._table.columns[self.numbers[slot]]

    def _store(self, slot: str) -> sql.Table:
        """The column's keys by their codes, with NULL for a blank. Call it with the lock held."""
        key: sql.Column[Any]
        key = sql.Column("key", sql.Float if self.column(slot).type in ("number", "boolean") else sql.Text)
        code = sql.Column("code", sql.Integer, primary_key=True)
        stored = sql.Table(f"c{self.numbers[slot]}", sql.MetaData(), code, key)
        rows = list(enumerate([*self.coded(slot).keys, None]))
        # One that was interrupted may have left its table behind.
        stored.drop(self._connection, checkfirst=True)
        stored.create(self._connection)
        # Tuples straight to the driver load several times faster than a dictionary for each row.
        self._connection.exec_driver_sql(str(stored.insert().compile(self._connection)), rows)
        self._connection.commit()
        return stored

    def index(self) -> TextIndex:
        with self._indexing:
            self._index = self._index or TextIndex(self._table)
            return self._index

    def meeting(self, constraints: tuple[_Constraint, ...]) -> Mask:
        meets = np.ones(len(self._table), bool)
        for constraint in constraints:
            meets &= self._meeting(constraint)
        return meets

    def _positions(self, constraints: tuple[_Constraint, ...]) -> _Positions:
        return np.flatnonzero(self.meeting(constraints))

    def _best_first(self, constraints: tuple[_Constraint, ...]) -> _Positions:
        found, scores = self.positions(constraints), np.zeros(len(self._table))
        for slot, _, value in constraints:
            phrases = phrases_of(value)
            for phrase in (*phrases.get("contains", ()), *phrases.get("contains_any", ())):
                scores += self.index().relevance(phrase, self._headers_under(slot))
        return found[np.argsort(-scores[found], kind="stable")]

    def products_first(self, found: _Positions) -> _Positions:
        """Return one row of each product, and then their other variants."""
        naming = next((slot.name for slot in self._table.domain.slots if slot.names_row), None)
        if naming is None:
            return found
        is_first = np.zeros(len(found), bool)
        is_first[np.unique(self.coded(naming).codes[found], return_index=True)[1]] = True
        return np.concatenate([found[is_first], found[~is_first]])

    def _headers_under(self, slot: str) -> list[str]:
        return [it.name for it in self._table.domain.slots_under(slot)] or [self.column(slot).header]

    def _select(self, constraint: _Constraint) -> Mask:
        phrases = phrases_of(constraint.value)
        is_only_words = bool(phrases) and phrases == constraint.value
        meets = np.ones(len(self._table), bool) if is_only_words else self._select_values(constraint)
        for relation, part in phrases.items():
            for some in [[it] for it in part] if relation == "contains" else [part]:
                having = self._having(constraint.slot, some)
                meets &= ~having if relation == "lacks" else having
        return meets

    def _having(self, slot: str, phrases: Sequence[str]) -> Mask:
        """The rows that have one of the phrases in one of the slot's columns."""
        having, headers = np.zeros(len(self._table), bool), self._headers_under(slot)
        for phrase in phrases:
            for header, found in self.index().find(phrase).items():
                if header in headers:
                    having |= found.rows
        return having

    def _select_values(self, constraint: _Constraint) -> Mask:
        values, codes, _ = self.coded(constraint.slot)
        with self._lock:
            code, key = self._stored(constraint.slot).columns
            # One string crosses from SQLite many times faster than a row for each match.
            query = sql.select(sql.func.group_concat(code)).where(*self._conditions(constraint, key))
            found = self._connection.scalar(query)
        meets = np.zeros(len(values) + 1, bool)
        meets[np.fromstring(found or "", np.intp, sep=",")] = True
        return meets[codes]

    def _conditions(self, constraint: _Constraint, stored: sql.ColumnElement[Any]) -> Iterator[Condition]:
        column = self.column(constraint.slot)

        def holds(keys: Sequence[_Key | None]) -> Condition:
            known = [key for key in keys if key is not None]
            if column.items is None:
                return stored.in_(known)
            return sql.or_(sql.false(), *(sql.func.instr(stored, f"{_BETWEEN}{key}{_BETWEEN}") > 0 for key in known))

        parts = as_constraint(constraint.value, self._comparisons[constraint.slot])
        place = f"{self._table.name}.{constraint.slot}"
        return conditions(stored, parts, holds, place, lambda item: _key(item, column.type))

    def _coded(self, slot: str) -> _Coded:
        column = self.column(slot)
        keys = _keys(column)
        # Of cells that share a key, the first stands for all.
        firsts = {key: cell for cell, key in reversed(keys.items())}
        places = {key: place for place, key in enumerate(sorted(firsts))}
        by_cell: dict[Scalar | None, int] = {cell: places[key] for cell, key in keys.items()}
        codes = np.fromiter(map(by_cell.get, column.cells, repeat(len(places))), np.intp, len(column.cells))
        return _Coded([firsts[key] for key in places], codes, list(places))

    def _ranking(self, slot: str, descending: bool) -> _Positions:
        values, codes, _ = self.coded(slot)
        return np.argsort(np.where(codes < len(values), -codes, 1) if descending else codes, kind="stable")


def _keys(column: Column) -> dict[Scalar, _Key]:
    """The key of each different cell that has one, in the order of the rows."""
    if column.items is None:
        return {cell: key for cell in column.distinct if (key := _key(cell, column.type)) is not None}
    return {cell: _BETWEEN.join(["", *map(fold, column.items[cell]), ""]) for cell in column.distinct}


def _key(value: object, kind: SlotType) -> _Key | None:
    """What is compared for a cell or a constraint's value, or None if it lacks the column's type."""
    match kind, value:
        case "string", str(text):
            return fold(text)
        case "time", str(text):
            return read_time(text)
        case "date", str(text):
            return read_date(text, "day-first") if text[:4].isdigit() else None
        case "boolean", bool(truth):
            return float(truth)
        case "number", int(number) | float(number) if not isinstance(number, bool) and abs(number) < 1e300:
            return float(number)
    return None
