"""Text to tokens and back.

A serialised dialogue is a string in which `mark(name)` stands for one added token. Users' words pass through
`prompt_text`, which leaves nothing that could be read as a mark.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

from pydantic import FiniteFloat, TypeAdapter
from tokenizers import Tokenizer

from slotwise.dialogue import DONTCARE, Belief, Constraint, Scalar, Schema, Slot, State, Value, flatten, nest
from slotwise.errors import SlotwiseError
from slotwise.language.normalise import normalise
from slotwise.systems.shared.base import domain_in_focus, values_by_wording

FENCE = "\0"
# A token's tags are kept above its id. They choose AG-DST's role and segment embeddings.
TAG = 2**24
USER, TARGET = TAG, 2 * TAG


def mark(name: str) -> str:
    return f"{FENCE}{name}{FENCE}"


def prompt_text(text: str) -> str:
    """Lower case on one line, after the space with which GPT-2's words begin."""
    return "".join(f" {word}" for word in text.replace(FENCE, " ").lower().split())


class Vocabulary:
    def __init__(self, tokenizer: Tokenizer, first_added: int, added: Sequence[str] = ()) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # A typed "<|endoftext|>" is text like any other.
        self.tokenizer, self.first_added, self.added = tokenizer, first_added, tuple(added)
        self._ids = {name: first_added + number for number, name in enumerate(added)}
        self._words = lru_cache(maxsize=1 << 15)(lambda text: tokenizer.encode(text, add_special_tokens=False).ids)

    def encode(self, text: str, tags: int = 0) -> list[int]:
        ids: list[int] = []
        for number, part in enumerate(text.split(FENCE)):
            ids += [self._ids[part]] if number % 2 else self._words(part)
        return [id_ + tags for id_ in ids] if tags else ids

    def decode(self, tokens: Iterable[int]) -> str:
        parts = []
        for is_added, ids in groupby((token % TAG for token in tokens), lambda id_: id_ >= self.first_added):
            if is_added:
                parts += [mark(self.added[id_ - self.first_added]) for id_ in ids]
            else:
                parts.append(self.tokenizer.decode(list(ids)).replace(FENCE, ""))
        return "".join(parts)


class History(NamedTuple):
    tokens: list[int]
    ends: tuple[int, int]
    """Where the latest turn ends, and where the one before it does. Caches are kept and found under these."""


def fit_history(opening: list[int], turns: Sequence[list[int]], closing: list[int], room: int) -> History:
    """The newest turns that fit in `room` tokens, along with what opens and closes them."""
    first = first_turn_kept([len(turn) for turn in turns], room - len(opening + closing))
    tokens = [*opening, *(token for turn in turns[first:] for token in turn)]
    return History(tokens + closing, (len(tokens), len(tokens) - len(turns[-1])))


def first_turn_kept(lengths: Sequence[int], room: int) -> int:
    """Given each turn's length in tokens, how many of the oldest to drop.

    They go several at a time, a quarter of the room, so that the turns that follow can reuse one cache.
    """
    if lengths[-1] > room:
        raise SlotwiseError(
            f"The latest exchange has {lengths[-1]:,} tokens, and this model reads {max(room, 0):,}. Please shorten it."
        )
    first = total = 0
    for last, length in enumerate(lengths):
        total += length
        if total > room:
            while first < last and total > 3 * room // 4:
                total -= lengths[first]
                first += 1
    return first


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
            key: mark(slot_token(key)) if spelling.slot_tokens else " ," + prompt_text(key.replace(".", " ", 1)) + " ="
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
        return prompt_text(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True))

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

    def typed(part: Scalar | list[Scalar]) -> Scalar | list[Scalar]:
        return [_scalar(item, key, schema) for item in part] if isinstance(part, list) else _scalar(part, key, schema)

    return _CONSTRAINT.validate_python({name: typed(part) for name, part in parts.items()})


def _scalar(item: Scalar, key: str, schema: Schema) -> Scalar:
    slot: Slot = schema.slots[key]
    if slot.type in _TYPES:
        return _TYPES[slot.type].validate_json(str(item).lower())  # type: ignore[no-any-return]
    return _spellings(schema, key).get(normalise(item), str(item))


@lru_cache(maxsize=1024)
def _spellings(schema: Schema, key: str) -> dict[str, Scalar]:
    return values_by_wording(schema.slots[key])
