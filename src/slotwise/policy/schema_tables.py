"""The tables within a schema whose slots need not all be columns, typed as the assistant types any table file."""

from dataclasses import replace
from weakref import WeakKeyDictionary

from slotwise.dialogue import DONTCARE, Database, Domain, Row, Schema, State
from slotwise.tables import Table, rows_database
from slotwise.tables.rows import as_stored

_ALL = 1 << 31
_MADE = WeakKeyDictionary[Database, Database]()


def tables_of(database: Database) -> Database:
    """Its schema has only the domains that have rows, and of their slots only the columns."""
    if database not in _MADE:
        _MADE[database] = _typed(database)
    return _MADE[database]


def _typed(database: Database) -> Database:
    language, domains, tables = database.schema.language, [], dict[str, list[Row]]()
    for domain in database.schema.domains:
        if rows := database.rows(domain.name, {}, limit=_ALL):
            table = Table.from_rows(domain.name, rows, language=language)
            domains.append(_with_columns(domain, table.domain))
            tables[domain.name] = list(map(table.row, range(len(table))))
    return rows_database(Schema(tuple(domains), language), tables)


def constraints_of(state: State, tables: Schema) -> State:
    """The part of a state that is about columns, in their types: a corpus writes 4 stars as "4"."""
    constraints: State = {}
    for domain, values in state.items():
        for name, value in values.items():
            if slot := tables.slots.get(f"{domain}.{name}"):
                is_typed = slot.type == "string" or value == DONTCARE
                constraints.setdefault(domain, {})[name] = value if is_typed else as_stored(value, slot, {})
    return constraints


def _with_columns(domain: Domain, inferred: Domain) -> Domain:
    columns = {slot.name: slot for slot in inferred.slots}
    is_named = any(slot.names_row for slot in domain.slots)
    slots = tuple(
        replace(slot, type=it.type, unit=it.unit, names_row=slot.names_row if is_named else it.names_row)
        for slot in domain.slots
        if (it := columns.get(slot.name))
    )
    return replace(domain, slots=slots, key=domain.key or inferred.key)
