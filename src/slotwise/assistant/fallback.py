"""Taking a language model's edits into a live turn: as a fallback, or as the tracker. It can do nothing else."""

import logging
import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Literal, get_args

from slotwise.assistant.details import telling_phrases
from slotwise.dialogue import DONTCARE, Belief, Span, Turn, Value, flatten, nest, phrases_of, scalars
from slotwise.errors import LanguageModelError
from slotwise.language.personal import personal_spans
from slotwise.pipeline import TurnState
from slotwise.pipeline.turn import doubted_slots
from slotwise.systems.llm import LanguageModel, edits, prompts
from slotwise.systems.llm.client import Question
from slotwise.systems.llm.columns import described, prefix_of, shortlist
from slotwise.systems.llm.tracker import PARAPHRASED
from slotwise.tables.cells import fold

Outcome = Literal["not_sent", "edited", "unchanged", "unparsable", "failed"]

_DETAILS_KEPT = 100

_log = logging.getLogger("slotwise")


class Fallback:
    """The stage of a turn that consults `model`. `observe` is called with each turn's outcome."""

    def __init__(self, model: LanguageModel) -> None:
        self.model, self._lock = model, threading.Lock()
        self.outcomes: Counter[Outcome] = Counter(dict.fromkeys(get_args(Outcome), 0))
        """How many turns were `not_sent`, and of those sent, how many were `edited`, were `unchanged`, got an
        `unparsable` answer, or `failed` to get one."""
        self.observe: Callable[[Outcome], None] = lambda _: None

    @property
    def share_sent(self) -> float:
        """The share of the turns so far that were sent to the model, from 0 to 1."""
        with self._lock:
            return (self.outcomes.total() - self.outcomes["not_sent"]) / (self.outcomes.total() or 1)

    def __call__(self, turn: TurnState, withheld: list[str]) -> None:
        """`withheld` has the details that the conversation has given so far, to which any new ones are added."""
        withheld[:] = [*dict.fromkeys([*withheld, *_details_given(turn)])][-_DETAILS_KEPT:]
        outcome = self._consult(turn, withheld)
        with self._lock:
            self.outcomes[outcome] += 1
        self.observe(outcome)

    def _consult(self, turn: TurnState, withheld: list[str]) -> Outcome:
        if (belief := turn.belief) is None or turn.answered_by or turn.is_confirmed or not turn.agent.guides:
            return "not_sent"
        doubted = doubted_slots(turn, belief)
        if not (phrases := _open_phrases(turn, belief, bool(doubted))) or _may_hold_details(turn, withheld):
            return "not_sent"
        held = flatten(turn.before.belief.state)
        sure = {key: it for key, it in flatten(belief.state).items() if key not in doubted}
        sure |= {key: held[key] for key in doubted if key in held}
        question = _question(turn, replace(belief, state=nest(sure)), phrases)
        try:
            [text] = self.model.ask([question])
            proposed = edits.checked_edits(turn.schema, edits.read_answer(text, question.schema)["edits"])
        except LanguageModelError as error:
            _log.warning("%s The turn was answered without it.", error)
            return "failed"
        except edits.UnfitError:
            return "unparsable"
        edited = belief
        for key, own in proposed.items():
            value = edits.revised(turn.schema.slots[key], sure.get(key), own)
            # What the tracker surely read in this same message stands.
            if sure.get(key) == held.get(key) != value and _is_in_the_table(turn, own):
                edited = _with_value(turn, edited, own, value)
        if edited is belief or _loses_all_rows(turn, belief, edited):
            return "unchanged"
        turn.belief = edited
        return "edited"


def review_tracked(turn: TurnState) -> None:
    """The stage that follows a live `LlmTracker`. It keeps the values that the model read from other words.

    Grounding takes those back, though they are what a language model is good for. And it leaves in a text that
    neither the message nor the table has, which a reply would repeat.
    """
    if turn.belief is None or turn.answered_by or turn.is_confirmed:
        return
    for key, value, made in turn.belief.notes.get(PARAPHRASED, ()):
        own = [edits.Proposed(key, *it) for it in made]
        if not turn.agent.guides or _is_in_the_table(turn, own):
            turn.belief = _with_value(turn, turn.belief, own, value)
    if turn.agent.guides and turn.belief.act != "undo":
        held, values = flatten(turn.before.belief.state), flatten(turn.belief.state)
        kept = {key: held.get(key) if _is_invented(turn, key, it, held) else it for key, it in values.items()}
        turn.belief = replace(turn.belief, state=nest({key: it for key, it in kept.items() if it is not None}))


def _is_invented(turn: TurnState, key: str, value: Value, held: dict[str, Value]) -> bool:
    new = (it for it in scalars(value) if it not in scalars(held.get(key, DONTCARE)))
    return any(fold(str(it)) not in fold(turn.heard.user) and not _has_texts(turn, key, it) for it in new)


def _open_phrases(turn: TurnState, belief: Belief, is_doubted: bool) -> list[str]:
    """The words to ask about. Those that name what the table lacks, or have several readings, are for the user."""
    phrases = [it.words for it in belief.unused if it.reason != "absent" and not it.options]
    before, intent = turn.before.belief, belief.intent and belief.intent.name
    is_same = (belief.state, belief.order) == (before.state, before.order) and before.domain in (None, belief.domain)
    is_idle = is_same and not (belief.requests or belief.act or belief.place or belief.unused)
    is_missed = is_idle and (intent == "unclear" or (not intent and bool(turn.before.turns)))
    return [*phrases, turn.heard.user] if is_doubted or is_missed else phrases


def _details_given(turn: TurnState) -> list[str]:
    """Those of the booking under way, which may yet be dropped or changed, and of any that the user may speak of."""
    if turn.form is None:
        return []
    bookings, notes = turn.form.policy.bookings, turn.before.notes
    given = filter(None, [notes.draft, *map(bookings.find, notes.references)])
    return [phrase for it in given for phrase in telling_phrases(bookings.actions.get(it.action), it.details)]


def _may_hold_details(turn: TurnState, withheld: list[str]) -> bool:
    """Whether a booking is under way or spoken of, or the message has a person's details."""
    if personal_spans(turn.heard.user, turn.schema.language, withheld):
        return True
    if turn.form is None:
        return False
    policy, message = turn.form.policy, turn.message()
    if turn.before.notes.draft or policy.state.draft or message.reference:
        return True
    return any(message.names(action) or message.has(action.verbs) for action in policy.bookings.actions.values())


def _question(turn: TurnState, sure: Belief, phrases: list[str]) -> Question:
    """The last reply may quote an earlier message, and so may a value that no cell has. Neither is sent."""
    state = {key: value for key, value in flatten(sure.state).items() if _has_texts(turn, key, value)}
    asked = turn.before.response.memory.get("asked")
    heard = Turn(f"Which {asked.removeprefix(prefix_of(turn.schema))}?" if asked else "", turn.heard.user, now=turn.now)
    shown = shortlist(turn.schema, heard, replace(sure, state=nest(state)))
    relations = {key: edits.relations_of(slot, with_words=True) for key, slot in shown.slots.items()}
    lines = (described(key, shown.slots[key], ops) for key, ops in relations.items() if ops)
    question = f"{prompts.situation(heard, shown)}\nNot understood: {'; '.join(phrases)}"
    messages = prompts.messages(prompts.FALLBACK, prompts.FALLBACK_FORMAT, lines, question)
    return Question(messages, edits.record(edits=edits.edits_schema(shown.slots, phrases)))


def _is_in_the_table(turn: TurnState, own: list[edits.Proposed]) -> bool:
    """Whether some row has each text that one slot's edits name. A reply repeats them, and must invent nothing."""
    return all(
        _has_texts(turn, it.key, {"contains": [str(it.value)]} if it.op in edits.OF_WORDS else it.value)
        for it in own
        if it.value
    )


def _has_texts(turn: TurnState, key: str, value: Value) -> bool:
    table, _, name = key.partition(".")
    sought: list[Value] = [{"contains": [it]} for phrases in phrases_of(value).values() for it in phrases]
    if key in turn.schema.slots and turn.schema.slots[key].type == "string":
        sought += [{"any_of": [it]} for it in scalars(value)]
    return all(turn.database.count(table, {name: it}) for it in sought)


def _with_value(turn: TurnState, belief: Belief, own: list[edits.Proposed], value: Value | None) -> Belief:
    key, words = own[0].key, [it.words for it in own]
    values = {name: it for name, it in {**flatten(belief.state), key: value}.items() if it is not None}
    spans = {name: span for name, span in belief.spans.items() if name != key}
    if value is not None and (start := turn.heard.user.find(words[0])) >= 0:
        spans[key] = Span(len(turn.before.turns), "user", start, start + len(words[0]))
    is_followed = belief.intent and belief.intent.name != "unclear"
    return replace(
        belief,
        state=nest(values),
        domain=key.partition(".")[0],
        distributions={name: it for name, it in belief.distributions.items() if name != key},
        spans=spans,
        unused=tuple(it for it in belief.unused if it.words not in words),
        intent=belief.intent if is_followed else None,
    )


def _loses_all_rows(turn: TurnState, old: Belief, new: Belief) -> bool:
    """A guess that finds nothing is a worse answer than the tracker's, which says what it did not use."""
    tables = {name for name in (*old.state, *new.state) if old.state.get(name) != new.state.get(name)}
    count = turn.database.count
    return any(count(it, old.state.get(it, {})) and not count(it, new.state.get(it, {})) for it in tables)
