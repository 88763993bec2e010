"""One turn: text to belief, belief to reply."""

from collections.abc import Sequence

from slotwise.dialogue import Belief, Database, Memory, Responder, Response, Tracker, Turn


def run_turn(
    tracker: Tracker,
    responder: Responder,
    database: Database,
    turns: Sequence[Turn],
    previous_belief: Belief,
    memory: Memory,
) -> tuple[Belief, Response]:
    """Answer the last of `turns`. The caller keeps the belief and the response's memory."""
    belief = tracker.track(database.schema, turns, previous_belief)
    return belief, responder.respond(turns, belief, database, memory)
