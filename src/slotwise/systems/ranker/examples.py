"""Training examples: each labelled turn, with the belief that a perfect tracker would hold before it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from slotwise.dialogue import ACTS, Act, Belief, Context, Dialogue, Labels, Schema, flatten
from slotwise.systems.ranker import memory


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
