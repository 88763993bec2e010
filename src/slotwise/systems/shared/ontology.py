"""The slots that a classic tracker knows, and the values that each may take."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from slotwise.corpora.values import count_values, map_slots, one_spelling_each
from slotwise.dialogue import DONTCARE, Belief, Context, Domain, Scalar, Schema, Slot, Value, flatten, nest
from slotwise.errors import SlotwiseError, unknown
from slotwise.language.normalise import normalise
from slotwise.systems.shared.base import TrainingData, domain_in_focus, refuse_unknown_slots

# Stands where a slot would, in the candidates that are requests.
REQUEST = "request"


class Candidate(NamedTuple):
    """A `domain.slot` with a value, or `REQUEST` with the `domain.slot` asked about."""

    slot: str
    value: Scalar


class Ontology:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.goals = [key for key, slot in schema.slots.items() if slot.informable]
        self.requestable = [key for key, slot in schema.slots.items() if slot.requestable]
        groups = {key: [*schema.slots[key].values, DONTCARE] for key in self.goals}
        if self.requestable:
            groups[REQUEST] = list(self.requestable)
        self.candidates = [Candidate(key, value) for key, values in groups.items() for value in values]
        self.groups: dict[str, slice] = {}
        """Where the candidates of each goal slot, and then the requests, lie."""
        start = 0
        for key, values in groups.items():
            self.groups[key] = slice(start, start := start + len(values))
        self._numbers = {(key, normalise(value)): number for number, (key, value) in enumerate(self.candidates)}
        self.serving = lru_cache(maxsize=32)(self._serving)

    def number(self, slot: str, value: Value | None) -> int | None:
        return None if value is None or isinstance(value, dict) else self._numbers.get((slot, normalise(value)))

    def _serving(self, schema: Schema) -> "Ontology":
        """The same slots, with the values that the schema adds to them."""
        refuse_unknown_slots(schema, self.schema.slots)
        return Ontology(with_values_of(self.schema, [schema]))


def learn_ontology(datasets: Sequence[TrainingData], ignored: Sequence[str], start: Schema | None) -> Schema:
    """The datasets' slots, or those of a model to start from, with the values that their schemas and labels have."""
    schemas = [data.schema for data in datasets]
    dialogues = [dialogue for data in datasets for dialogue in data.dialogues]
    if start is None:
        asked = {key for dialogue in dialogues for labels in dialogue.labels for key in labels.requests or ()}
        start = map_slots(_joined(schemas), lambda key, slot: replace(slot, requestable=key in asked))
        start = map_slots(start, lambda key, slot: replace(slot, informable=slot.informable and key not in ignored))
        for key in set(ignored) - start.slots.keys():
            raise unknown("slot", key, start.slots, place="model.ignored_slots")
        if not any(slot.informable for slot in start.slots.values()):
            raise SlotwiseError("There is no slot to track. Give the training turns a `state`, and ignore fewer slots.")
    for schema in schemas:
        refuse_unknown_slots(schema, start.slots)
    labelled = count_values(dialogues)
    return map_slots(with_values_of(start, schemas), lambda key, slot: _with_values(slot, labelled[key]))


def with_values_of(schema: Schema, others: Sequence[Schema]) -> Schema:
    def widened(key: str, slot: Slot) -> Slot:
        alike = [other.slots[key] for other in others if key in other.slots]
        synonyms = {wording: value for each in (slot, *alike) for wording, value in each.synonyms.items()}
        slot = replace(slot, synonyms=synonyms, closed=all(each.closed for each in (slot, *alike)))
        return _with_values(slot, (value for each in alike for value in each.values))

    return map_slots(schema, widened)


def belief_after(context: Context, values: Mapping[str, Value | None], requests: Iterable[str]) -> Belief:
    """The previous state with these values, of which None unsets. Only the slots on offer can change."""
    slots, previous = context.schema.slots, context.previous
    offered = {key: value for key, value in values.items() if key in slots and slots[key].informable}
    state = nest({key: value for key, value in (flatten(previous.state) | offered).items() if value is not None})
    asked = tuple(key for key in requests if key in slots and slots[key].requestable)
    domain = domain_in_focus(state, previous.state, asked[0].partition(".")[0] if asked else previous.domain)
    return Belief(state, asked, domain=domain)


def _with_values(slot: Slot, more: Iterable[Scalar]) -> Slot:
    values = one_spelling_each([*slot.values, *more], {})
    values.pop(DONTCARE, None)
    return replace(slot, values=tuple(values.values()) if slot.informable else ())


def _joined(schemas: Sequence[Schema]) -> Schema:
    domains: dict[str, Domain] = {}
    for domain in (domain for schema in schemas for domain in schema.domains):
        first = domains.setdefault(domain.name, domain)
        names = {slot.name for slot in first.slots}
        more = (slot for slot in domain.slots if slot.name not in names)
        domains[domain.name] = replace(first, slots=(*first.slots, *more))
    return Schema(tuple(domains.values()), schemas[0].language)
