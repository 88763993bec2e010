"""What the policy works out from a table: which question to ask, and which wish cannot be met."""

import math
from collections.abc import Collection, Mapping
from typing import NamedTuple

from slotwise.dialogue import Database, Domain, Scalar, Slot, Value

MAX_ASKS = 2
_NEARLY_ALL = 0.8


class Question(NamedTuple):
    slot: Slot
    tally: dict[Scalar, int]


def best_question(
    database: Database, domain: Domain, wanted: Mapping[str, Value], asks: Mapping[str, int], again: str | None
) -> Question | None:
    """The open slot whose answer narrows the search most. One that went unanswered waits, unless it is `again`."""
    rows = database.count(domain.name, {})
    matches = database.count(domain.name, wanted)
    # Whoever has said when to leave has as good as said when to arrive.
    timed = any(slot.type == "time" and slot.name in wanted for slot in domain.slots)
    questions = []
    for slot in domain.slots:
        known = slot.name in wanted or (timed and slot.type == "time")
        if slot.informable and not slot.names_row and not known and asks.get(slot.name, 0) < MAX_ASKS:
            distinct = len(slot.values or database.tally(domain.name, {}, slot.name))
            tally = database.tally(domain.name, wanted, slot.name)
            if distinct <= _NEARLY_ALL * rows and len(tally) > 1:
                questions.append(Question(slot, tally))

    def merit(question: Question) -> tuple[bool, int, float]:
        slot, tally = question
        bits = _entropy(tally.values())
        if slot.type != "string":
            # People answer with a bound, which halves the rows at best.
            bits = min(bits, 1.0)
        return slot.name == again, -asks.get(slot.name, 0), bits * sum(tally.values()) / matches

    return max(questions, key=merit, default=None)


def satisfiable_part(database: Database, domain: Domain, wanted: Mapping[str, Value]) -> dict[str, Value]:
    """As much of `wanted` as some row satisfies. Earlier wishes are kept before later ones."""
    kept: dict[str, Value] = {}
    for slot, value in wanted.items():
        if database.count(domain.name, {**kept, slot: value}):
            kept[slot] = value
    return kept


def _entropy(counts: Collection[int]) -> float:
    total = sum(counts)
    return -sum(count / total * math.log2(count / total) for count in counts)
