"""The edits that a language model may propose: their JSON Schema, checking an answer, and applying it."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, cast

from jsonschema import Draft202012Validator
from pydantic_core import from_json

from slotwise.dialogue import (
    DONTCARE,
    Edit,
    Relation,
    Scalar,
    Schema,
    Slot,
    Value,
    as_constraint,
    flatten,
    nest,
    phrases_of,
    revise,
    revise_listed,
    trackable,
)
from slotwise.errors import SlotwiseError
from slotwise.language.normalise import normalise
from slotwise.systems.llm.columns import listed_values, prefix_of
from slotwise.tables.cells import fold, tidy
from slotwise.tables.states import checked_state

MOST_EDITS = 8
_LONGEST_ANSWER, _LONGEST_VALUE = 20_000, 200
_WITHOUT_VALUE, OF_WORDS = (DONTCARE, "remove"), ("contains", "lacks")
_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL)


class UnfitError(Exception):
    """The model's answer does not fit the schema."""


class Proposed(NamedTuple):
    """One checked edit."""

    key: str
    op: str
    value: Scalar
    words: str = ""
    """The words that it is said to stand for, if those were asked for."""


def relations_of(slot: Slot, *, with_words: bool = False) -> tuple[str, ...]:
    """Return the ops that an edit of the slot may have."""
    words = OF_WORDS if with_words and slot.type == "string" and (slot.keywords or slot.informable) else ()
    if not slot.informable:
        return words
    others = () if slot.type == "boolean" else ("also", "not")
    return ("is", *others, *(("lt", "lte", "gt", "gte") if slot.is_quantity else ()), *words, *_WITHOUT_VALUE)


def edits_schema(slots: Mapping[str, Slot], phrases: Sequence[str] = (), *, quoting: bool = False) -> dict[str, Any]:
    """Return the JSON Schema of a list of edits. With `phrases`, each edit names one, and may seek words in cells.

    With `quoting`, each quotes any words of the message. The schema keeps to what strict servers take: every field
    is required, and a slot is in one alternative only.
    """
    groups: dict[tuple[tuple[str, ...], str, tuple[Scalar, ...]], list[str]] = {}
    for key, slot in slots.items():
        # The model may name a value that the table lacks, unless it is only guessing at what some words mean.
        values = listed_values(slot) if slot.informable and (slot.closed or phrases) else ()
        if relations := relations_of(slot, with_words=bool(phrases) and not values):
            kind = slot.type if slot.type in ("number", "boolean") else "string"
            groups.setdefault((relations, kind, values), []).append(key)
    alternatives = [
        record(
            slot=one_of(keys),
            op=one_of(relations),
            value={"anyOf": [one_of(values) if values else {"type": kind}, {"type": "null"}]},
            **({"words": one_of(phrases) if phrases else {"type": "string"}} if phrases or quoting else {}),
        )
        for (relations, kind, values), keys in groups.items()
    ]
    most = min(len(phrases) + 2, MOST_EDITS) if phrases else MOST_EDITS
    return list_of({"anyOf": alternatives} if alternatives else None, most)


def record(**fields: Any) -> dict[str, Any]:
    """Return the JSON Schema of an object that has just these fields."""
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def one_of(values: Sequence[object]) -> dict[str, Any]:
    """Return the JSON Schema of one of these texts."""
    return {"type": "string", "enum": list(dict.fromkeys(map(str, values)))}


def list_of(item: dict[str, Any] | None, most: int = MOST_EDITS) -> dict[str, Any]:
    """Return the JSON Schema of a short list, or for None of an empty one."""
    return {"type": "array", "items": item or {"type": "string"}, "maxItems": most if item else 0}


def read_answer(text: str, json_schema: dict[str, Any]) -> dict[str, Any]:
    """Return the answer's object, or raise `UnfitError`. Not every server holds its model to the schema."""
    if len(text) > _LONGEST_ANSWER:
        raise UnfitError
    try:
        answer = from_json(found[1] if (found := _FENCED.fullmatch(text.strip())) else text)
    except ValueError:
        raise UnfitError from None
    if not Draft202012Validator(json_schema).is_valid(answer):
        raise UnfitError
    return cast(dict[str, Any], answer)


def checked_edits(schema: Schema, edits: Sequence[Mapping[str, Any]]) -> dict[str, list[Proposed]]:
    """Return an answer's edits by `table.column`, with values spelt as the table spells them, or raise `UnfitError`."""
    checked: dict[str, list[Proposed]] = {}
    for edit in edits:
        key, op, value = prefix_of(schema) + edit["slot"], edit["op"], edit["value"]
        if op == "is" and isinstance(value, str) and normalise(value) == DONTCARE:
            op = DONTCARE
        value = "" if op in _WITHOUT_VALUE else _checked_value(schema, key, op, value)
        checked.setdefault(key, []).append(Proposed(key, op, value, edit.get("words", "")))
    return checked


def _checked_value(schema: Schema, key: str, op: str, value: Scalar | None) -> Scalar:
    slot = schema.slots[key]
    if value is None or value == DONTCARE or not 0 < len(tidy(str(value))) <= _LONGEST_VALUE:
        raise UnfitError
    if op in OF_WORDS:
        return tidy(str(value)).lower()
    value = next((meant for said, meant in slot.synonyms.items() if fold(said) == fold(str(value))), value)
    try:
        checked = cast(Scalar, flatten(checked_state(schema, nest({key: value})))[key])
    except SlotwiseError:
        raise UnfitError from None
    if slot.closed and slot.type == "string" and checked not in slot.values:
        raise UnfitError
    return checked


def revised(slot: Slot, old: Value | None, edits: Sequence[Proposed]) -> Value | None:
    """Return a slot's value after its edits. "remove" and "dontcare" set aside all that came before them."""
    for at, edit in reversed(list(enumerate(edits))):
        if edit.op in _WITHOUT_VALUE:
            old, edits = DONTCARE if edit.op == DONTCARE else None, edits[at + 1 :]
            break
    if not edits:
        return old
    plain = [Edit(cast(Relation, it.op), it.value) for it in edits if it.op not in OF_WORDS]
    words = {} if any(it.op == "is" for it in edits) else phrases_of(old)
    for edit in (it for it in edits if it.op in OF_WORDS):
        words[edit.op] = list(dict.fromkeys([*words.get(edit.op, []), str(edit.value)]))
    value = None if old is None else trackable({"": {"": old}}).get("", {}).get("")
    if slot.multiple:
        value = revise_listed(value, plain, either=any(it.relation == "also" for it in plain), afresh=False)
    else:
        value = revise(value, plain, slot.comparison)
    return cast(Value, {**as_constraint(value, slot.comparison), **words}) if words else value
