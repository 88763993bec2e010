"""A state and its requests as text, and back."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from pydantic import FiniteFloat, TypeAdapter

from slotwise.dialogue import DONTCARE, Belief, Constraint, Scalar, Schema, Slot, State, Value, flatten, nest
from slotwise.language.normalise import normalise
from slotwise.systems.causal.vocabulary import FENCE, mark, plain
from slotwise.systems.fixed_slots import domain_in_focus, refuse_strange

_CONSTRAINT = TypeAdapter(Constraint)
_TYPES: dict[str, TypeAdapter[Any]] = {"number": TypeAdapter(int | FiniteFloat), "boolean": TypeAdapter(bool)}


class Spelling(NamedTuple):
    slot_tokens: bool
    """A slot is one added token, not its name in words."""
    asking: str
    """Comes before the requests. Empty for a model that learnt none."""
    dontcare: str = " dontcare"
    unset: str = " not mentioned"
    all_slots: bool = False


def slot_token(key: str) -> str:
    return f"<{key}>"


class StateFormat:
    """`slots` maps each `domain.slot` that the model knows, in the order of writing, to whether a state can hold it."""

    def __init__(self, slots: Mapping[str, bool], spelling: Spelling) -> None:
        self._slots, self._spelling = slots, spelling
        self.heads = {
            key: mark(slot_token(key)) if spelling.slot_tokens else " ," + plain(key.replace(".", " ", 1)) + " ="
            for key in slots
        }
        self._keys = {head: key for key, head in self.heads.items()}
        self._head = re.compile(f"({'|'.join(map(re.escape, self._keys))})")

    def write(self, state: State) -> str:
        values = flatten(state)
        keys = [key for key, held in self._slots.items() if key in values or (held and self._spelling.all_slots)]
        return "".join(self.heads[key] + self.write_value(values.get(key)) for key in keys)

    def write_value(self, value: Value | None) -> str:
        if value is None or value == DONTCARE:
            return self._spelling.unset if value is None else self._spelling.dontcare
        return plain(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True))

    def write_requests(self, requests: Iterable[str] = ()) -> str:
        """What follows the state."""
        asked = set(requests)
        return self._spelling.asking and self._spelling.asking + "".join(
            self.heads[key] for key in self._slots if key in asked
        )

    def keys_in(self, text: str) -> list[str]:
        return [self._keys[head] for head in self._head.findall(text)]

    def read(self, text: str | None, schema: Schema, previous: Belief) -> Belief:
        """Text that is no state, or none at all, leaves the previous state standing."""
        try:
            if text is None:
                raise ValueError("the output did not end")
            stated, _, asked = text.partition(self._spelling.asking) if self._spelling.asking else (text, "", "")
            state = self._state(stated, schema)
        except ValueError:
            return Belief(previous.state, domain=previous.domain, unparsable=True)
        keys = dict.fromkeys(self.keys_in(asked))
        requests = tuple(key for key in keys if key in schema.slots and schema.slots[key].requestable)
        return Belief(state, requests, domain=domain_in_focus(state, previous.state, previous.domain))

    def refuse_strange(self, schema: Schema) -> None:
        refuse_strange(schema, self._slots)

    def _state(self, text: str, schema: Schema) -> State:
        lead, *parts = self._head.split(text)
        if lead.strip():
            raise ValueError("a value has no slot")
        values: dict[str, Value] = {}
        for head, written in zip(parts[::2], parts[1::2], strict=True):
            key = self._keys[head]
            if key in schema.slots and schema.slots[key].informable and written != self._spelling.unset:
                values[key] = DONTCARE if written == self._spelling.dontcare else _value(written.strip(), key, schema)
        return nest(values)


def slots_of(schemas: Sequence[Schema]) -> dict[str, bool]:
    return {key: slot.informable for schema in schemas for key, slot in schema.slots.items()}


def _value(text: str, key: str, schema: Schema) -> Value:
    if not text or FENCE in text:
        raise ValueError("a slot has no value")
    if not text.startswith("{"):
        return _scalar(text, key, schema)
    parts: Mapping[str, Any] = _CONSTRAINT.validate_json(text)
    if not parts:
        raise ValueError("a constraint is empty")
    return _CONSTRAINT.validate_python(
        {
            name: [_scalar(item, key, schema) for item in part]
            if isinstance(part, list)
            else _scalar(part, key, schema)
            for name, part in parts.items()
        }
    )


def _scalar(item: Scalar, key: str, schema: Schema) -> Scalar:
    slot: Slot = schema.slots[key]
    if slot.type in _TYPES:
        return _TYPES[slot.type].validate_json(str(item).lower())  # type: ignore[no-any-return]
    return _spellings(schema, key).get(normalise(item), str(item))


@lru_cache(maxsize=1024)
def _spellings(schema: Schema, key: str) -> dict[str, Scalar]:
    """The schema's own spelling of each value, by its normal form."""
    slot = schema.slots[key]
    synonyms = {normalise(wording): value for wording, value in slot.synonyms.items()}
    return synonyms | {normalise(value): value for value in slot.values}
