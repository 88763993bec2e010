"""A schema for a user's own corpus, from its labels."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from slotwise.corpora.languages import infer_language
from slotwise.corpora.values import count_values, distinct
from slotwise.dialogue import Dialogue, Domain, Scalar, Schema, Slot, SlotType, flatten
from slotwise.language.normalise import normalise

_MOST_CLOSED_VALUES = 12
_FEWEST_DIALOGUES_FOR_A_CLOSED_VALUE = 3
_PATTERNS: dict[SlotType, re.Pattern[str]] = {
    "time": re.compile(r"([01]?\d|2[0-4]):[0-5]\d"),
    "date": re.compile(r"\d{4}-\d\d-\d\d"),
}


def infer_schema(train: Sequence[Dialogue], held_out: Sequence[Dialogue] = ()) -> Schema:
    """Slots and their types come from every dialogue, but values from `train` alone."""
    labels = [labels for dialogue in (*train, *held_out) for labels in dialogue.labels]
    informed = {key for turn in labels for key in flatten(turn.state or {})}
    requested = {key for turn in labels for key in turn.requests or ()}
    known, unseen = count_values(train), count_values(held_out)
    slots: defaultdict[str, list[Slot]] = defaultdict(list)
    for key in sorted(informed | requested):
        domain, _, name = key.partition(".")
        kind = _type_of([*known[key], *unseen[key]])
        slots[domain].append(_slot(name, kind, known[key]) if key in informed else Slot(name, informable=False))
    language = infer_language(train or held_out)
    return Schema(tuple(Domain(name, tuple(members)) for name, members in slots.items()), language)


def _type_of(values: Collection[Scalar]) -> SlotType:
    kinds = {type(value) for value in values}
    if kinds == {bool}:
        return "boolean"
    if kinds and kinds <= {int, float}:
        return "number"
    for kind, pattern in _PATTERNS.items():
        if kinds and all(pattern.fullmatch(str(value)) for value in values):
            return kind
    return "string"


def _slot(name: str, kind: SlotType, counts: Counter[Scalar]) -> Slot:
    if kind == "boolean":
        return Slot(name, type=kind, values=(True, False), closed=True)
    if kind != "string":
        return Slot(name, type=kind)
    # Where some values are rare, others are likely to be unseen, so the slot stays open.
    forms = Counter(normalise(value) for value in counts.elements())
    closed = 1 < len(forms) <= _MOST_CLOSED_VALUES and min(forms.values()) >= _FEWEST_DIALOGUES_FOR_A_CLOSED_VALUE
    return Slot(name, values=distinct(counts), closed=closed)
