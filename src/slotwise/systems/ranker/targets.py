"""From a turn's labels to what each of the network's outputs should be. NOTHING marks what is unknown."""

import re

import numpy as np

from slotwise.dialogue import ACTS, DONTCARE, Labels, Scalar, Value, edits_between, flatten
from slotwise.systems.ranker import outputs
from slotwise.systems.ranker.catalogue import is_pointable, plain
from slotwise.systems.ranker.examples import main_act
from slotwise.systems.ranker.features import Reading
from slotwise.systems.ranker.inputs import NOTHING, Arrays

Wanted = dict[int, Value]


def wanted_values(reading: Reading, labels: Labels) -> Wanted:
    """The labelled state by slot number. Undo is the act's doing, so the slots themselves stay as they are."""
    if labels.state is None or main_act(labels) == "undo":
        return reading.values
    numbers = reading.layout.catalogue.numbers
    return {numbers[key]: value for key, value in flatten(labels.state).items() if key in numbers}


def find_words(reading: Reading, value: Scalar) -> tuple[int, int] | None:
    """The first and last token of the value, where the window last spells it out."""
    pattern = re.compile(rf"(?<![a-z0-9]){re.escape(str(value))}(?![a-z0-9])", re.IGNORECASE)
    for distance, utterance in enumerate(reading.utterances[: len(reading.window.stretches)]):
        if match := pattern.search(utterance.text):
            return reading.window.locate(distance, *match.span())
    return None


def targets(reading: Reading, labels: Labels, wanted: Wanted) -> Arrays:
    catalogue = reading.layout.catalogue
    slot_count, candidate_count = len(catalogue.slots), len(reading.candidates) + 1
    arrays: Arrays = {
        "pointable": np.array([is_pointable(slot) for slot in catalogue.slots]),
        "bounded": np.array([slot.is_quantity for slot in catalogue.slots]),
        "right_choices": np.zeros((slot_count, outputs.CHOICES.stop), bool),
        "right_candidates": np.zeros(candidate_count, bool),
        **{name: np.full(candidate_count, NOTHING) for name in ("relation", "one_of_several")},
        **{
            name: np.full(slot_count, NOTHING)
            for name in ("first", "last", "pointed_relation", "several", "requested", "in_focus", "order")
        },
        "act": np.array(NOTHING if labels.acts is None else (None, *ACTS).index(main_act(labels))),
    }
    if labels.state is not None:
        held = {} if main_act(labels) == "restart" else reading.values
        for slot in catalogue.informable:
            _slot_targets(arrays, reading, slot, held.get(slot), wanted.get(slot))
    for number, (key, column) in enumerate(zip(catalogue.keys, catalogue.slots, strict=True)):
        if labels.requests is not None and column.requestable:
            arrays["requested"][number] = key in labels.requests
        if labels.domain is not None:
            arrays["in_focus"][number] = key.partition(".")[0] == labels.domain
        if labels.order is not None:
            arrays["order"][number] = {key: 1, f"-{key}": 2}.get(labels.order, 0)
    return arrays


def _slot_targets(arrays: Arrays, reading: Reading, slot: int, old: Value | None, new: Value | None) -> None:
    """A slot whose new value is out of reach gets no right option, and so no loss."""
    if new is None or new in (old, DONTCARE):
        arrays["right_choices"][slot, outputs.KEEP if new == old else outputs.CLEAR if new is None else outputs.ANY] = 1
        return
    edits = edits_between(old, new, reading.layout.catalogue.slots[slot].comparison)
    if not edits:
        return
    relations = {plain(edit.value): outputs.RELATIONS.index(edit.relation) for edit in edits}
    arrays["several"][slot] = len(edits) > 1
    own = {number: candidate for number, candidate in enumerate(reading.candidates) if candidate.slot == slot}
    right = [number for number, candidate in own.items() if plain(candidate.value) in relations]
    # Where the newest message spells a value out, that mention is the evidence, and the belief's span.
    said = {plain(own[number].value) for number in right if own[number].distance == 0}
    right = [number for number in right if own[number].distance == 0 or plain(own[number].value) not in said]
    for number in right:
        arrays["right_candidates"][number] = True
        arrays["relation"][number] = relations[plain(own[number].value)]
    if len(edits) > 1:
        for number in own:
            arrays["one_of_several"][number] = number in right
    elif arrays["pointable"][slot] and (tokens := find_words(reading, edits[0].value)):
        arrays["first"][slot], arrays["last"][slot] = tokens
        arrays["pointed_relation"][slot] = outputs.RELATIONS.index(edits[0].relation)
        arrays["right_choices"][slot, outputs.POINT] = not any(own[number].tokens for number in right)
