"""What the policy works out from a table: which question to ask, and which constraint cannot be met."""

import math
from collections.abc import Collection, Mapping
from datetime import date
from typing import NamedTuple

from slotwise.dialogue import DONTCARE, Database, Domain, Order, Scalar, Slot, Value, scalars
from slotwise.language.attributes import attributes_of

MAX_ASKS = 2
_NEARLY_ALL = 0.8
_FEW_VALUES = 12


class Question(NamedTuple):
    slot: Slot
    tally: dict[Scalar, int]


def best_question(
    database: Database, domain: Domain, constraints: Mapping[str, Value], asks: Mapping[str, int], again: str | None
) -> Question | None:
    """The open slot to ask for. One that went unanswered waits, unless it is `again`.

    Those that customers choose by come first, by how much the answer narrows the search. Any other needs few values.
    """
    rows = database.count(domain.name, {})
    matches = database.count(domain.name, constraints)
    attributes = attributes_of(database.schema)[domain.name]
    notable, route = attributes.notable, attributes.named("route")
    # Whoever has said when to leave has as good as said when to arrive.
    timed = any(slot.type == "time" and slot.name in constraints for slot in domain.slots)
    questions = []
    for slot in domain.slots:
        known = slot.name in constraints or (timed and slot.type == "time")
        has_few = slot.type != "number" and 0 < len(slot.values) <= _FEW_VALUES
        is_askable = slot.name in notable or has_few or slot.type in ("time", "date")
        if slot.informable and is_askable and not (slot.names_row or known) and asks.get(slot.name, 0) < MAX_ASKS:
            distinct = len(slot.values or database.tally(domain.name, {}, slot.name))
            is_shared = slot.multiple or distinct <= _NEARLY_ALL * rows
            if is_shared and len(tally := database.tally(domain.name, constraints, slot.name)) > 1:
                questions.append(Question(slot, tally))

    def merit(question: Question) -> tuple[bool, int, bool, bool, float]:
        slot, tally = question
        bits = _entropy(tally.values())
        if slot.type != "string" or slot.multiple:
            # People answer with a bound, or with one item of many, which halves the rows at best.
            bits = min(bits, 1.0)
        worth = bits * min(sum(tally.values()) / matches, 1)
        return slot.name == again, -asks.get(slot.name, 0), slot in route, slot.name in notable, worth

    return max(questions, key=merit, default=None)


def satisfiable_part(database: Database, domain: Domain, constraints: Mapping[str, Value]) -> dict[str, Value]:
    """As much of `constraints` as some row satisfies. Earlier constraints are kept before later ones."""
    kept: dict[str, Value] = {}
    for slot, value in constraints.items():
        if database.count(domain.name, {**kept, slot: value}):
            kept[slot] = value
    return kept


def nearest(
    database: Database, domain: Domain, constraints: Mapping[str, Value], order: Order | None
) -> tuple[dict[str, Value], Order | None] | None:
    """A search for the rows that come closest, closest first. None if no row comes closer than any other."""
    kept = satisfiable_part(database, domain, constraints)
    for slot in domain.slots:
        if slot.is_quantity and slot.name in constraints.keys() - kept.keys():
            aims = [aim for item in scalars(constraints[slot.name]) if (aim := position_of(slot, item)) is not None]
            positions = {it: position_of(slot, it) or 0 for it in database.tally(domain.name, kept, slot.name)}
            if aims and positions:
                _, best, aim = min((abs(at - aim), it, aim) for it, at in positions.items() for aim in aims)
                is_below = positions[best] < aim or (
                    positions[best] == aim and positions[best] == max(positions.values())
                )
                kept[slot.name] = {"lte": best} if is_below else {"gte": best}
                return kept, Order(f"{domain.name}.{slot.name}", is_below)
    return (kept, order) if any(value != DONTCARE for value in kept.values()) else None


def position_of(slot: Slot, value: Scalar) -> float | None:
    """Where a value lies on its column's scale, if it is of the column's type."""
    try:
        if slot.type == "date":
            return date.fromisoformat(str(value)).toordinal()
        if slot.type == "time":
            hours, minutes = str(value).split(":")
            return 60 * int(hours) + int(minutes)
        return float(value)
    except ValueError:
        return None


def _entropy(counts: Collection[int]) -> float:
    total = sum(counts)
    return -sum(count / total * math.log2(count / total) for count in counts)
