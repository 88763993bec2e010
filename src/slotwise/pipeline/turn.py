"""One turn: text to belief, belief to reply."""

from collections.abc import Sequence
from dataclasses import replace

from slotwise.dialogue import Belief, Context, Database, Memory, Responder, Response, Tracker, Turn
from slotwise.errors import UnreadableError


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


def track_or_skip(tracker: Tracker, context: Context) -> Belief:
    """Track a turn. One in a script that the model cannot read keeps the state, and is marked `unparsable`."""
    try:
        return tracker.track(*context)
    except UnreadableError:
        return replace(context.previous.standing(), unparsable=True)
