"""Tables in an in-memory SQLite database, queried by a dialogue state."""

import operator
import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import sqlalchemy as sql

from slotwise.dialogue import Order, Row, Scalar, Schema, SlotType, Value, as_constraint
from slotwise.errors import SlotwiseError, unknown
from slotwise.tables.cells import fold, read_date, read_time
from slotwise.tables.columns import Column
from slotwise.tables.table import Table

_BOUNDS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}

_Key = str | float


class SqlDatabase:
    """A `Database` that several threads may share.

    SQL holds each cell's search key and each row's position. Its tables and columns are numbered, so no header is ever
    part of a statement, and values are bound parameters.
    """

    def __init__(self, tables: Sequence[Table]) -> None:
        self._tables = {table.name: table for table in tables}
        if len(self._tables) < len(tables):
            raise SlotwiseError(f"two tables share a name: {', '.join(it.name for it in tables)}. Rename one.")
        self.schema = Schema(tuple(table.domain for table in tables), tables[0].language if tables else "en")
        # An in-memory database is one connection, so threads take turns with it.
        self._engine = sql.create_engine(
            "sqlite://", poolclass=sql.StaticPool, connect_args={"check_same_thread": False}
        )
        self._lock = threading.Lock()
        self._stored = {table.name: self._store(table, f"t{number}") for number, table in enumerate(tables)}

    def count(self, domain: str, wanted: Mapping[str, Value]) -> int:
        return int(self._run(self._select(domain, wanted).add_columns(sql.func.count()))[0][0])

    def rows(
        self, domain: str, wanted: Mapping[str, Value], *, order: Order | None = None, limit: int, offset: int = 0
    ) -> list[Row]:
        """Matching rows in the table's own order, which also breaks the ties of `order`."""
        query = self._select(domain, wanted)
        if order:
            _, key = self._column(domain, order.slot.removeprefix(f"{domain}."))
            query = query.order_by((key.desc() if order.descending else key.asc()).nulls_last())
        position = self._stored[domain].c.position
        found = self._run(query.add_columns(position).order_by(position).limit(limit).offset(offset))
        return [self._tables[domain].row(at) for (at,) in found]

    def tally(self, domain: str, wanted: Mapping[str, Value], slot: str) -> dict[Scalar, int]:
        """How many of the matching rows hold each value of `slot`, commonest first. Blanks are left out."""
        query = self._select(domain, wanted)
        column, key = self._column(domain, slot)
        first, times = sql.func.min(self._stored[domain].c.position), sql.func.count(key)
        found = self._run(query.add_columns(first, times).group_by(key).having(times > 0).order_by(times.desc(), first))
        return {cell: rows for at, rows in found if (cell := column.cells[at]) is not None}

    def _store(self, table: Table, name: str) -> sql.Table:
        columns: list[sql.Column[Any]] = [
            sql.Column(f"c{number}", sql.Float if column.type in ("number", "boolean") else sql.Text)
            for number, column in enumerate(table.columns)
        ]
        stored = sql.Table(name, sql.MetaData(), sql.Column("position", sql.Integer, primary_key=True), *columns)
        keys = map(_keys, table.columns)
        with self._engine.begin() as connection:
            stored.create(connection)
            # Tuples straight to the driver load several times faster than a dictionary for each row.
            insert = str(stored.insert().compile(connection))
            connection.exec_driver_sql(insert, list(zip(range(len(table)), *keys, strict=True)))
        return stored

    def _column(self, domain: str, slot: str) -> tuple[Column, sql.ColumnElement[Any]]:
        columns = self._tables[domain].columns
        for number, column in enumerate(columns):
            if column.header == slot:
                return column, self._stored[domain].c[f"c{number}"]
        raise unknown("slot", slot, (column.header for column in columns), f"table {domain}")

    def _select(self, domain: str, wanted: Mapping[str, Value]) -> sql.Select[Any]:
        if domain not in self._tables:
            raise unknown("table", domain, self._tables)
        conditions = (it for slot, value in wanted.items() for it in self._conditions(domain, slot, value))
        return sql.select().select_from(self._stored[domain]).where(*conditions)

    def _conditions(self, domain: str, slot: str, value: Value) -> Iterator[sql.ColumnElement[bool]]:
        column, stored = self._column(domain, slot)
        parts: Mapping[str, Any] = as_constraint(value, self.schema.slots[f"{domain}.{slot}"].comparison)
        for relation, part in parts.items():
            items = part if isinstance(part, list) else [part]
            keys = [key for item in items if (key := _key(item, column.type)) is not None]
            if relation == "any_of":
                yield stored.in_(keys)
            elif relation == "none_of":
                yield stored.is_(None) | stored.not_in(keys)
            elif relation in _BOUNDS:
                yield _BOUNDS[relation](stored, keys[0]) if keys else sql.false()
            else:
                raise unknown("relation", relation, ["any_of", "none_of", *_BOUNDS], f"{domain}.{slot}")

    def _run(self, query: sql.Select[Any]) -> Sequence[Any]:
        with self._lock, self._engine.connect() as connection:
            return connection.execute(query).all()


def _keys(column: Column) -> Iterator[_Key | None]:
    known: dict[Scalar | None, _Key | None] = {cell: _key(cell, column.type) for cell in column.distinct}
    return map(known.get, column.cells)


def _key(value: object, kind: SlotType) -> _Key | None:
    """What is compared for a cell or a wanted value, or None if it lacks the column's type."""
    match kind, value:
        case "string", str(text):
            return fold(text)
        case "time", str(text):
            return read_time(text)
        case "date", str(text):
            return read_date(text, "day-first", ()) if text[:4].isdigit() else None
        case "boolean", bool(truth):
            return float(truth)
        case "number", int(number) | float(number) if not isinstance(number, bool) and abs(number) < 1e300:
            return float(number)
    return None
