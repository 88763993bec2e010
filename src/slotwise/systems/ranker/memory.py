"""What the ranker notes in a belief: when each slot changed, what undo goes back to, and where a restart fell."""

from dataclasses import replace
from typing import Any

from slotwise.dialogue import Belief, flatten

UNDO_DEPTH = 5


def changed_at(belief: Belief) -> dict[str, int]:
    """For each `domain.slot` that is set, the turn in which it last changed."""
    return dict(belief.notes.get("changed", {}))


def first_turn(belief: Belief) -> int:
    """Turns before this one were set aside by a restart."""
    return int(belief.notes.get("since", 0))


def undone(previous: Belief) -> Belief:
    """The belief with its state as it was before the last change."""
    earlier = previous.notes.get("earlier")
    if not earlier:
        return previous
    return replace(previous, state=earlier[-1], notes={**previous.notes, "earlier": earlier[:-1]})


def notes_after(previous: Belief, belief: Belief, turn: int) -> dict[str, Any]:
    before, changed = flatten(previous.state), changed_at(previous)
    earlier = previous.notes.get("earlier", [])
    if belief.state != previous.state:
        earlier = [*earlier, previous.state][-UNDO_DEPTH:]
    return {
        "changed": {
            key: changed.get(key, 0) if before.get(key) == value else turn
            for key, value in flatten(belief.state).items()
        },
        "earlier": earlier,
        "since": turn if belief.act == "restart" else first_turn(previous),
    }
