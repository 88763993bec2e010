"""Why the state is as it is: the words that each value was read from, and how sure the tracker was."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import chain

from slotwise.dialogue import DONTCARE, Belief, Span, Turn, Value, flatten, phrases_of, scalars
from slotwise.language.mentions import Entry
from slotwise.language.wordlists import word_lists
from slotwise.language.words import split_words
from slotwise.pipeline import TurnState
from slotwise.policy.form.message import Message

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
        elif span := belief.spans.get(key) or _sought(turn, key, value):
            text = getattr(turn.after.turns[span.turn], span.speaker)
            evidence[key] = Evidence(belief.probability_of(key), text, span.start, span.end)
        else:
            evidence[key] = Evidence(belief.probability_of(key))
    return evidence


def _sought(turn: TurnState, key: str, value: Value) -> Span | None:
    """Find words for a value whose tracker gave none: in this message or, after an undo, the latest that has any."""
    turns, finder = turn.after.turns, turn.finder
    is_restored, slot = turn.after.belief.act == "undo", turn.schema.slots.get(key)
    is_truth = slot is not None and slot.type == "boolean"
    if not (turn.was_tracked and (is_restored or is_truth)):
        return None

    def says_it(entry: Entry) -> bool:
        is_own = entry.kind != "domain" and finder.keys[entry.number] == key
        return is_own and (is_truth or value == DONTCARE or (entry.kind == "value" and entry.value in scalars(value)))

    # An undo goes back to before the message that it undoes.
    for at in reversed(range(len(turns) - 2)) if is_restored else [len(turns) - 1]:
        text = turns[at].user
        if is_restored and isinstance(value, bool) and _is_negative(text, turn.schema.language) == value:
            continue
        spans = [(it.start, it.end) for it in finder.mentions(text, turns[at].now) if says_it(it.entry)]
        for phrase in chain(*phrases_of(value).values()):
            spans += [it.span() for it in re.finditer(re.escape(phrase), text, re.IGNORECASE)]
        if spans:
            return Span(at, "user", *max(spans, key=lambda it: it[1] - it[0]))
        # A bare "yes" has its meaning from the question, and "for my car" has no one word that says "parking".
        if is_truth and text and (not is_restored or _is_answer(turn, turns[at], says_it)):
            return Span(at, "user", 0, len(text))
    return None


def _is_negative(text: str, language: str) -> bool:
    return any(word.text in word_lists(language).negations for word in split_words(text, language))


def _is_answer(turn: TurnState, said: Turn, says_it: Callable[[Entry], bool]) -> bool:
    message = Message(said.user, turn.schema.language, turn.now)
    is_asked = any(says_it(it.entry) for it in turn.finder.mentions(said.system, None))
    return is_asked and (message.is_yes() or message.is_only("no"))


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
