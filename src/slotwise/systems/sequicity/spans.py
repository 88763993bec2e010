"""Belief spans, such as `thai ; cheap </inf> phone`: the values wanted, then the slots asked about."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any, cast

from slotwise.dialogue import DONTCARE, DialogueAct, Scalar, Schema, State, Turn, Value, flatten, nest
from slotwise.language.normalise import normalise
from slotwise.language.tokens import is_marker, joined, words_of
from slotwise.systems.understanding import understander

SEPARATOR, END_OF_VALUES = ";", "</inf>"

_LISTS = ("any_of", "all_of", "none_of")
_RELATIONS = (*_LISTS, "gt", "gte", "lt", "lte")


class Spans:
    def __init__(self, schema: Schema) -> None:
        self._schema, self._understander = schema, understander(schema)
        self._goals = {key: slot for key, slot in schema.slots.items() if slot.informable}
        self._markers = {_marker(key, relation): (key, relation) for key in self._goals for relation in _RELATIONS}
        self._owners: defaultdict[str, dict[str, Scalar]] = defaultdict(dict)
        for key, slot in self._goals.items():
            if slot.type == "string":
                for wording, value in [*zip(slot.values, slot.values, strict=True), *slot.synonyms.items()]:
                    self._owners[normalise(wording)].setdefault(key, value)

    def write(self, state: State, requests: Sequence[str]) -> list[str]:
        values, words = flatten(state), []
        for key in self._goals:
            for relation, item in _items(values[key]) if key in values else ():
                is_plain = relation == "any_of" and list(self._owners.get(normalise(item), ())) == [key]
                words += [SEPARATOR, *([] if is_plain else [_marker(key, relation)]), *words_of(str(item))]
        return [*words[1:], END_OF_VALUES, *sorted({request_word(key) for key in requests})]

    def read_state(self, span: Sequence[str], previous: State, turn: Turn) -> State:
        """A value that no slot lists stays in the slot that held it. A new one answers the system's question."""
        parts: defaultdict[str, dict[str, Any]] = defaultdict(dict)
        unplaced = []
        stated = span[: span.index(END_OF_VALUES)] if END_OF_VALUES in span else span
        for is_separator, run in groupby(stated, SEPARATOR.__eq__):
            words = list(run)
            text = joined(word for word in words if not is_symbol(word))
            if is_separator or not any(map(str.isalnum, text)):
                continue
            if words[0] in self._markers:
                self._add(parts, *self._markers[words[0]], text)
            elif owners := self._owners.get(normalise(text)):
                self._add(parts, next(iter(owners)), "any_of", text)
            elif not is_symbol(words[0]):
                unplaced.append(text)
        for text in unplaced:
            if key := next((key for key in self._homes(text, previous, turn) if key not in parts), None):
                self._add(parts, key, "any_of", text)
        return nest({key: _value(constraint) for key, constraint in parts.items()})

    def unlisted(self, state: State) -> dict[str, str]:
        """The words in a state that were copied, and are no value of any slot."""
        return {
            key: value
            for key, value in flatten(state).items()
            if isinstance(value, str) and self._goals[key].type == "string"
            if value != DONTCARE and normalise(value) not in self._owners
        }

    def read_requests(self, span: Sequence[str], domain: str | None) -> tuple[str, ...]:
        """A name that several domains have is taken for that of `domain`."""
        asked = span[span.index(END_OF_VALUES) :] if END_OF_VALUES in span else ()
        keys = [key for key, slot in self._schema.slots.items() if slot.requestable and request_word(key) in asked]
        keys.sort(key=lambda key: key.partition(".")[0] == domain)
        return tuple(sorted({request_word(key): key for key in keys}.values()))

    def values_in(self, reply: str) -> dict[str, Value]:
        acts = self._understander.system_acts(Turn(reply, ""))
        return {act.slot: value for act in acts if (value := self._understander.value_of(act)) is not None}

    def _add(self, parts: defaultdict[str, dict[str, Any]], key: str, relation: str, text: str) -> None:
        value = self._owners.get(normalise(text), {}).get(key)
        if value is None and (value := self._understander.value_of(DialogueAct("inform", key, text))) is None:
            return
        if relation not in _LISTS:
            parts[key][relation] = value
        elif value not in parts[key].setdefault(relation, []):
            parts[key][relation].append(value)

    def _homes(self, text: str, previous: State, turn: Turn) -> Iterator[str]:
        goals, held = self._goals, flatten(previous)
        yield from (key for key in self._goals if normalise(str(held.get(key))) == normalise(text))
        asked = [act.slot for act in self._understander.system_acts(turn) if act.act == "request"]
        open_slots = [key for key, slot in self._goals.items() if slot.type == "string" and not slot.closed]
        # Failing a question, the slot with the most values is the likeliest to have another, a row's name apart.
        yield from sorted(open_slots, key=lambda key: (key not in asked, goals[key].names_row, -len(goals[key].values)))


@lru_cache(maxsize=32)
def spans_for(schema: Schema) -> Spans:
    return Spans(schema)


def request_word(key: str) -> str:
    """The slot's own name, so that it can be copied from the user's words."""
    return key.partition(".")[2].lower()


def is_symbol(word: str) -> bool:
    """A marker or a placeholder."""
    return is_marker(word) or word.startswith("[")


def _marker(key: str, relation: str) -> str:
    return f"<{key}>" if relation == "any_of" else f"<{key} {relation}>"


def _items(value: Value) -> Iterator[tuple[str, Scalar]]:
    parts: Mapping[str, Any] = value if isinstance(value, dict) else {"any_of": [value]}
    for relation, part in parts.items():
        yield from ((relation, item) for item in (part if relation in _LISTS else [part]))


def _value(parts: dict[str, Any]) -> Value:
    is_bare = list(parts) == ["any_of"] and len(parts["any_of"]) == 1
    return cast(Value, parts["any_of"][0] if is_bare else parts)
