"""Training examples: each labelled turn after a perfect tracker's belief, its targets, and the noise put into it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from random import Random
from typing import NamedTuple

import numpy as np

from slotwise.dialogue import (
    ACTS,
    DONTCARE,
    Act,
    Belief,
    Context,
    Dialogue,
    Labels,
    Scalar,
    Schema,
    Turn,
    Value,
    edits_between,
    flatten,
)
from slotwise.dialogue.spoken import as_typed, confirmed, drawn_text
from slotwise.systems.ranker import memory, outputs
from slotwise.systems.ranker.candidates import Candidate, copied, is_pointable, normal_form
from slotwise.systems.ranker.config import RankerConfig
from slotwise.systems.ranker.features import Featuriser, TurnFeatures
from slotwise.systems.ranker.inputs import NOTHING, Array, Arrays


class Example(NamedTuple):
    context: Context
    labels: Labels
    """Its `domain` is "" where it is known that no domain has come up yet."""


def main_act(labels: Labels) -> Act | None:
    return next((act for act in ACTS if act in (labels.acts or ())), None)


def examples_of(schema: Schema, dialogue: Dialogue) -> Iterator[Example]:
    schema = schema.only(dialogue.domains)
    first_domain = next((number for number, labels in enumerate(dialogue.labels) if labels.domain), 0)
    previous = Belief()
    for number, labels in enumerate(dialogue.labels):
        domain = "" if number < first_domain else labels.domain or _changed_domain(previous, labels)
        if any(label is not None for label in (labels.state, labels.requests, labels.acts)):
            yield Example(Context(schema, dialogue.turns[: number + 1], previous), replace(labels, domain=domain))
        if labels.state is not None:
            belief = Belief(labels.state, act=main_act(labels))
            previous = replace(belief, notes=memory.notes_after(previous, belief, number))


def _changed_domain(previous: Belief, labels: Labels) -> str | None:
    before = flatten(previous.state)
    changed = {key.partition(".")[0] for key, value in flatten(labels.state or {}).items() if before.get(key) != value}
    return changed.pop() if len(changed) == 1 else None


GoldValues = dict[int, Value]


def gold_values(features: TurnFeatures, labels: Labels) -> GoldValues:
    """The labelled state by slot number. Undo is the act's doing, so the slots themselves stay as they are."""
    if labels.state is None or main_act(labels) == "undo":
        return features.values
    numbers = features.layout.catalogue.numbers
    return {numbers[key]: value for key, value in flatten(labels.state).items() if key in numbers}


def find_words(features: TurnFeatures, value: Scalar) -> tuple[int, int] | None:
    """The first and last token of the value, where the window last spells it out."""
    pattern = re.compile(rf"(?<![a-z0-9]){re.escape(str(value))}(?![a-z0-9])", re.IGNORECASE)
    for distance, utterance in enumerate(features.utterances[: len(features.window.stretches)]):
        if match := pattern.search(utterance.text):
            return features.window.locate(distance, *match.span())
    return None


def targets(features: TurnFeatures, labels: Labels, gold: GoldValues) -> Arrays:
    """Return what each of the network's outputs should be. NOTHING marks what is unknown."""
    catalogue = features.layout.catalogue
    slot_count, candidate_count = len(catalogue.slots), len(features.candidates) + 1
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
        "tags": np.full(len(features.window.ids), NOTHING),
        "act": np.array(NOTHING if labels.acts is None else (None, *ACTS).index(main_act(labels))),
    }
    if labels.state is not None:
        held = {} if main_act(labels) == "restart" else features.values
        arrays["tags"][np.array(features.window.places) == 0] = 0
        for slot in catalogue.informable:
            _slot_targets(arrays, features, slot, held.get(slot), gold.get(slot))
    for number, (key, column) in enumerate(zip(catalogue.keys, catalogue.slots, strict=True)):
        if labels.requests is not None and column.requestable:
            arrays["requested"][number] = key in labels.requests
        if labels.domain is not None:
            arrays["in_focus"][number] = key.partition(".")[0] == labels.domain
        if labels.order is not None:
            arrays["order"][number] = {key: 1, f"-{key}": 2}.get(labels.order, 0)
    return arrays


def _slot_targets(arrays: Arrays, features: TurnFeatures, slot: int, old: Value | None, new: Value | None) -> None:
    """A slot whose new value is out of reach gets no right option, and so no loss."""
    if new is None or new in (old, DONTCARE):
        arrays["right_choices"][slot, outputs.KEEP if new == old else outputs.CLEAR if new is None else outputs.ANY] = 1
        return
    edits = edits_between(old, new, features.layout.catalogue.slots[slot].comparison)
    if not edits:
        return
    relations = {normal_form(edit.value): outputs.RELATIONS.index(edit.relation) for edit in edits}
    arrays["several"][slot] = len(edits) > 1
    own = {number: candidate for number, candidate in enumerate(features.candidates) if candidate.slot == slot}
    right = [number for number, candidate in own.items() if normal_form(candidate.value) in relations]
    # Where the newest message spells a value out, that mention is the evidence, and the belief's span.
    said = {normal_form(own[number].value) for number in right if own[number].distance == 0}
    right = [number for number in right if own[number].distance == 0 or normal_form(own[number].value) not in said]
    for number in right:
        arrays["right_candidates"][number] = True
        arrays["relation"][number] = relations[normal_form(own[number].value)]
        _tag(arrays["tags"], own[number].tokens, slot)
    if len(edits) > 1:
        for number in own:
            arrays["one_of_several"][number] = number in right
    elif arrays["pointable"][slot] and (tokens := find_words(features, edits[0].value)):
        arrays["first"][slot], arrays["last"][slot] = tokens
        arrays["pointed_relation"][slot] = outputs.RELATIONS.index(edits[0].relation)
        arrays["right_choices"][slot, outputs.POINT] = not any(own[number].tokens for number in right)
        _tag(arrays["tags"], tokens, slot)


def _tag(tags: Array, tokens: tuple[int, int] | None, slot: int) -> None:
    """Only the newest message is tagged."""
    if tokens and tags[tokens[0]] != NOTHING:
        tags[tokens[0] : tokens[1] + 1] = slot + 1


def noisy_arrays(example: Example, featuriser: Featuriser, config: RankerConfig, rng: Random) -> Arrays:
    """Return an example's inputs and targets, with mistakes and gaps that the ranker is to learn to cope with."""
    schema, (*earlier, turn), previous = example.context
    if turn.asr:
        turn = as_typed(turn, drawn_text(turn, example.labels, config.transcript_rate, config.asr_temperature, rng))
    features = featuriser.read(Context(schema, (*earlier, turn), previous))
    gold = gold_values(features, example.labels)
    if rng.random() < config.corruption_rate and main_act(example.labels) not in ("undo", "restart"):
        features = corrupt_state(features, gold, rng)
    if config.confirmation_rate and rng.random() < config.confirmation_rate:
        features = lose_confirmed(features, gold, example.context.turns[-1])
    if rng.random() < config.unlisted_rate:
        features = unlist_value(features, gold, rng)
    arrays = featuriser.arrays(features)
    if rng.random() < config.value_dropout:
        mask_value(features, gold, arrays, featuriser.text.vocabulary.mask, rng)
    if rng.random() < config.description_dropout:
        arrays["phrases"] = arrays["phrases"][:, rng.choice([[0, 0, 2]] * 3 + [[1, 1, 2]])]
    return arrays | targets(features, example.labels, gold)


def corrupt_state(features: TurnFeatures, gold: GoldValues, rng: Random) -> TurnFeatures:
    """Spoil the previous state where the user's last two messages show the truth.

    A value is lost, or swapped for another, or put in another slot that could take it. A mistake that the text could
    not reveal would only teach the model to guess.
    """
    said = [candidate for candidate in features.candidates if candidate.distance in (0, 2) and candidate.tokens]
    evident = [
        candidate
        for candidate in said
        if candidate.value == gold.get(candidate.slot)
        and (candidate.distance == 0 or features.ages.get(candidate.slot) == 1)
    ]
    if not evident:
        return features
    truth, catalogue = rng.choice(evident), features.layout.catalogue
    values = {slot: value for slot, value in features.values.items() if slot != truth.slot}
    if truth.distance == 0:
        mistakes = [(truth.slot, value) for value in (*catalogue.slots[truth.slot].values, DONTCARE)]
    else:
        mistakes = [(other.slot, other.value) for other in said if other.distance and _could_be_misread(truth, other)]
    mistakes = [(slot, value) for slot, value in mistakes if slot == truth.slot or slot not in values | gold]
    ages = {slot: features.ages[slot] for slot in values}
    if mistakes and (truth.distance == 0 or rng.random() < 0.5):
        slot, value = rng.choice(mistakes)
        values[slot], ages[slot] = value, 1 if truth.distance else rng.randint(1, 3)
    return _with_state(features, values, ages)


def lose_confirmed(features: TurnFeatures, gold: GoldValues, turn: Turn) -> TurnFeatures:
    """Drop from the previous state the right values that the system asks to confirm, as though they were misheard."""
    numbers = features.layout.catalogue.numbers
    asked = {(numbers.get(act.slot), normal_form(act.value)) for act in confirmed(turn.system_acts or ())}
    lost = {slot for slot, value in gold.items() if isinstance(value, str) and (slot, normal_form(value)) in asked}
    values = {slot: value for slot, value in features.values.items() if slot not in lost}
    return _with_state(features, values, {slot: features.ages[slot] for slot in values})


def unlist_value(features: TurnFeatures, gold: GoldValues, rng: Random) -> TurnFeatures:
    """Withhold a new value from the candidates, as though the schema lacked it."""
    if not (found := _new_open_values(features, gold)):
        return features
    wording, (first, last) = rng.choice(found)
    listed = features.layout.listed
    disowned = [each._replace(slot=NOTHING) if normal_form(each.value) == wording else each for each in listed]
    kept = [
        candidate
        for candidate in features.candidates[len(listed) :]
        if normal_form(candidate.value) != wording
        and not (candidate.origin == "partial" and candidate.tokens and first <= candidate.tokens[0] <= last)
    ]
    return replace(features, candidates=disowned + kept)


def mask_value(features: TurnFeatures, gold: GoldValues, arrays: Arrays, mask: int, rng: Random) -> None:
    """Hide the words of a new value from the encoder."""
    if found := _new_open_values(features, gold):
        _, (first, last) = rng.choice(found)
        arrays["tokens"][first : last + 1] = mask


def _with_state(features: TurnFeatures, values: dict[int, Value], ages: dict[int, int]) -> TurnFeatures:
    candidates = [candidate for candidate in features.candidates if candidate.origin != "copied"]
    return replace(
        features, values=values, ages=ages, candidates=candidates + copied(features.layout.catalogue, values)
    )


def _new_open_values(features: TurnFeatures, gold: GoldValues) -> list[tuple[str, tuple[int, int]]]:
    """The values that this turn gives to open slots, each with its first and last token."""
    return [
        (normal_form(value), tokens)
        for slot, value in gold.items()
        if isinstance(value, str)
        and value != features.values.get(slot)
        and is_pointable(features.layout.catalogue.slots[slot])
        and (tokens := find_words(features, value))
    ]


def _could_be_misread(truth: Candidate, other: Candidate) -> bool:
    """Other words for the same slot, or the same words for another slot."""
    return (other.slot == truth.slot) != (other.tokens == truth.tokens)
