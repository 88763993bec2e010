"""A search as one SQL statement over the table's own names, for people to read."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import sqlalchemy as sql
from sqlalchemy.dialects import sqlite

from slotwise.dialogue import Domain, Order, Slot, Value, as_constraint, phrases_of
from slotwise.tables.conditions import Condition, conditions


def statement(domain: Domain, constraints: Mapping[str, Value], order: Order | None) -> str:
    """`SqlDatabase` selects the same rows, but ignores case and spacing, splits lists and finds whole words."""
    slots = {slot.name: slot for slot in domain.slots}
    columns: list[sql.ColumnClause[Any]] = [sql.column(name) for name in slots]
    query = sql.select(*columns).select_from(sql.table(domain.name))
    for name, value in constraints.items():
        query = query.where(*(_conditions(slots[name], value) if name in slots else ()))
        query = query.where(*_word_conditions(domain.slots_under(name), value))
    if order:
        column: sql.ColumnClause[Any] = sql.column(order.slot.partition(".")[2])
        query = query.order_by((column.desc() if order.descending else column.asc()).nulls_last())
    return str(query.compile(dialect=sqlite.dialect(), compile_kwargs={"literal_binds": True})).replace(" \n", "\n")


def _conditions(slot: Slot, value: Value) -> Iterator[Condition]:
    column: sql.ColumnClause[Any] = sql.column(slot.name)

    def holds(items: list[Any]) -> Condition:
        if slot.multiple:
            return sql.or_(sql.false(), *(sql.func.instr(column, item) > 0 for item in items))
        return column == items[0] if len(items) == 1 else column.in_(items)

    return conditions(column, as_constraint(value, slot.comparison), holds, slot.name)


def _word_conditions(slots: Sequence[Slot], value: Value) -> Iterator[Condition]:
    cells = [sql.func.lower(sql.func.coalesce(sql.column(slot.name), "")) for slot in slots]
    for relation, part in phrases_of(value).items():
        for some in [[it] for it in part] if relation == "contains" else [part]:
            having = sql.or_(sql.false(), *(sql.func.instr(cell, it.lower()) > 0 for it in some for cell in cells))
            yield ~having if relation == "lacks" else having
