"""Checking a state that someone wrote against a schema."""

import math
from dataclasses import replace
from typing import Any, cast

from slotwise.dialogue import (
    DONTCARE,
    WORD_RELATIONS,
    Scalar,
    Schema,
    Slot,
    State,
    Value,
    flatten,
    nest,
    phrases_of,
    revise,
    scalars,
)
from slotwise.errors import SlotwiseError, unknown
from slotwise.tables.cells import fold, read_date, read_time, tidy

_BOUNDS = ("gt", "gte", "lt", "lte")
_EXAMPLES = {"string": "text", "number": "a number", "boolean": "true or false", "time": "HH:MM", "date": "YYYY-MM-DD"}


def checked_state(schema: Schema, state: State) -> State:
    """The state in its shortest form, with its values spelt as the schema spells them."""
    searched = {key: slot for key, slot in schema.slots.items() if slot.informable}
    values, checked = flatten(state), {}
    for key, value in values.items():
        table, _, name = key.partition(".")
        under = [slot for domain in schema.domains if domain.name == table for slot in domain.slots_under(name)]
        is_only_words = bool(phrases_of(value)) and phrases_of(value) == value
        if key not in searched and not (is_only_words and any(it.keywords or it.informable for it in under)):
            raise unknown("slot", key, searched, "state")
        checked[key] = _value(key, searched.get(key, under[0]), value)
    return nest(checked)


def _value(key: str, slot: Slot, value: Value) -> Value:
    if not isinstance(value, dict):
        return value if value == DONTCARE else _scalar(key, slot, value)
    allowed = ["any_of", "none_of", *["all_of"] * slot.multiple, *[*_BOUNDS, "ranges"] * slot.is_quantity]
    allowed += WORD_RELATIONS if slot.type == "string" else ()
    given: dict[str, Any] = dict(value)
    for relation in given.keys() - allowed:
        raise unknown("relation", relation, allowed, key)
    if not given or [] in given.values() or {} in given.get("ranges", ()):
        raise SlotwiseError(f"{key}: the constraint names no value. Give one, or leave the slot out.")
    named = {fold(it) for it in scalars(value) if isinstance(it, str)}
    slot = replace(slot, values=tuple(it for it in slot.values if named and fold(str(it)) in named))  # In one pass.
    parts = {name: _part(key, slot, name, part) for name, part in given.items()}
    if list(parts) == ["all_of"] and len(given["all_of"]) == 1:
        parts = {"any_of": parts["all_of"]}
    return cast(Value, revise(cast(Value, parts), [], slot.comparison))


def _part(key: str, slot: Slot, relation: str, part: Any) -> Any:
    if relation == "ranges":
        return [{name: _scalar(key, slot, bound) for name, bound in it.items()} for it in part]
    if relation in WORD_RELATIONS:
        return [_scalar(key, Slot(slot.name), it) for it in part]
    return [_scalar(key, slot, it) for it in part] if isinstance(part, list) else _scalar(key, slot, part)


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
