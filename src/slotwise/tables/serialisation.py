"""A typed table as two lines of JSON: its description, and its cells with its slots' values.

The second is nearly all of it. JSON keeps the types of scalars, so it is spared validation, which is far slower.
"""

import json
from dataclasses import fields, replace
from typing import Any

import pydantic_core
from pydantic import TypeAdapter

from slotwise.tables.table import Table
from slotwise.tables.units import Unit


def to_json(table: Table) -> bytes:
    bulk = [it.cells for it in table.columns], [it.values for it in table.domain.slots]
    domain = replace(table.domain, slots=tuple(replace(it, values=()) for it in table.domain.slots))
    rest = replace(table, domain=domain, columns=tuple(replace(it, cells=[]) for it in table.columns))
    # Pydantic would leave out the fields of a slot that are not saved with a model.
    return json.dumps(rest, default=_plain).encode() + b"\n" + pydantic_core.to_json(bulk)


def from_json(text: bytes) -> Table:
    description, bulk = text.split(b"\n")
    table, (cells, values) = TypeAdapter(Table).validate_json(description), pydantic_core.from_json(bulk)
    columns = (replace(it, cells=own) for it, own in zip(table.columns, cells, strict=True))
    # A slot declares its unit as a plain pair, which would give the schema another fingerprint.
    slots = (
        replace(it, values=tuple(own), unit=Unit(*it.unit)) for it, own in zip(table.domain.slots, values, strict=True)
    )
    return replace(table, domain=replace(table.domain, slots=tuple(slots)), columns=tuple(columns))


def _plain(value: Any) -> object:
    return list(value) if isinstance(value, frozenset) else {it.name: getattr(value, it.name) for it in fields(value)}
