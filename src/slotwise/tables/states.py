"""Checking a state that someone wrote against a schema."""

import math
from typing import Any, cast

from slotwise.dialogue import DONTCARE, Scalar, Schema, Slot, State, Value, flatten, nest, revise
from slotwise.errors import SlotwiseError, unknown
from slotwise.tables.cells import fold, read_date, read_time, tidy

_EXAMPLES = {"string": "text", "number": "a number", "boolean": "true or false", "time": "HH:MM", "date": "YYYY-MM-DD"}


def checked_state(schema: Schema, state: State) -> State:
    """The state in its shortest form, with its values spelt as the schema spells them."""
    searched = {key: slot for key, slot in schema.slots.items() if slot.informable}
    values = flatten(state)
    for key in values.keys() - searched:
        raise unknown("slot", key, searched, "state")
    return nest({key: _value(key, searched[key], value) for key, value in values.items()})


def _value(key: str, slot: Slot, value: Value) -> Value:
    if not isinstance(value, dict):
        return value if value == DONTCARE else _scalar(key, slot, value)
    allowed = ["any_of", "none_of", *["all_of"] * slot.multiple, *["gt", "gte", "lt", "lte"] * slot.is_quantity]
    given: dict[str, Any] = dict(value)
    for relation in given.keys() - allowed:
        raise unknown("relation", relation, allowed, key)
    if not given or [] in given.values():
        raise SlotwiseError(f"{key}: the constraint names no value. Give one, or leave the slot out.")
    parts = {
        name: [_scalar(key, slot, item) for item in part] if isinstance(part, list) else _scalar(key, slot, part)
        for name, part in given.items()
    }
    if list(parts) == ["all_of"] and len(given["all_of"]) == 1:
        parts = {"any_of": parts["all_of"]}
    return cast(Value, revise(cast(Value, parts), [], slot.comparison))


def _scalar(key: str, slot: Slot, value: Scalar) -> Scalar:
    match slot.type, value:
        case "string", str() if tidy(value):
            return next((it for it in slot.values if fold(str(it)) == fold(value)), tidy(value).lower())
        case "time", str() if time := read_time(value):
            return time
        case "date", str() if value[:4].isdigit() and (day := read_date(value, "day-first")):
            return day
        case "boolean", bool():
            return value
        case "number", int() | float() if not isinstance(value, bool) and abs(value) < 1e15 and math.isfinite(value):
            return value
    raise SlotwiseError(f"{key}: {value!r} is no {slot.type}. Write {_EXAMPLES[slot.type]}.")
