"""Why the state is as it is: the words that each value was read from, and how sure the tracker was."""

from collections.abc import Mapping
from dataclasses import dataclass

from slotwise.dialogue import Belief, flatten
from slotwise.pipeline import TurnState

NOTHING_UNDERSTOOD = 0.5
"""The most that a turn's confidence is if nothing came of it, since the tracker is often sure of a miss."""


@dataclass(frozen=True)
class Evidence:
    confidence: float | None = None
    """The tracker's probability for the value, in the turn that set it."""
    text: str = ""
    """The sentence that it was read from, whose `text[start:end]` says it. Empty if no words spell it out."""
    start: int = 0
    end: int = 0


def evidence_after(known: Mapping[str, Evidence], turn: TurnState) -> dict[str, Evidence]:
    """Return the evidence for each value of the turn's state, given that which was `known` before it."""
    held, belief, evidence = flatten(turn.before.belief.state), turn.after.belief, {}
    for key, value in flatten(belief.state).items():
        if held.get(key) == value and key in known:
            evidence[key] = known[key]
        elif span := belief.spans.get(key):
            text = getattr(turn.after.turns[span.turn], span.speaker)
            evidence[key] = Evidence(belief.probability_of(key), text, span.start, span.end)
        else:
            evidence[key] = Evidence(belief.probability_of(key))
    return evidence


def confidence_of(turn: TurnState) -> float:
    """Return the probability of the turn's least sure decision."""
    belief = turn.after.doubted or turn.after.belief
    surest = [options[0][1] for options in belief.distributions.values() if options]
    return min([*surest, 1 if _is_understood(turn.before.belief, belief) else NOTHING_UNDERSTOOD])


def is_unsure(turn: TurnState) -> bool:
    """Return whether the turn asked a question in place of changing the state, or made nothing of the message."""
    before, after = turn.before, turn.after
    if after.notes.is_unsure_since(before.notes) and not (after.belief.requests or after.belief.intent):
        return True
    if after.doubted or (after.belief.unused and after.belief.state == before.belief.state):
        return True
    is_for_search = turn.was_tracked and after.notes == before.notes and not after.notes.draft
    # An opening message that asks for nothing may just say what is looked for.
    is_unclear = after.belief.intent is not None and after.belief.intent.name == "unclear"
    return is_for_search and (bool(before.turns) or is_unclear) and not _is_understood(before.belief, after.belief)


def _is_understood(before: Belief, belief: Belief) -> bool:
    standing = (before.state, before.order, before.domain or belief.domain)
    return (belief.state, belief.order, belief.domain) != standing or bool(
        belief.requests or belief.act or belief.place or (belief.intent and belief.intent.name != "unclear")
    )
