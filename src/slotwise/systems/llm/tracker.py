"""The language model as a tracker. It is asked for a turn's changes, and not for the whole state."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import Any, NamedTuple

from slotwise.dialogue import (
    ACTS,
    DONTCARE,
    Belief,
    Context,
    Dialogue,
    Order,
    Schema,
    State,
    Tracker,
    Turn,
    Unused,
    edits_between,
    flatten,
    nest,
)
from slotwise.errors import LanguageModelError
from slotwise.language.personal import masked
from slotwise.systems.llm import edits, prompts
from slotwise.systems.llm.client import LanguageModel, Question
from slotwise.systems.llm.columns import Shortlist, described, prefix_of, shortlist
from slotwise.systems.llm.prompts import NONE, situation
from slotwise.tables.cells import fold

PARAPHRASED = "paraphrased"
"""A live belief's note of each slot that was read from other words than its value: its key, its value and its edits."""

_UNDO_DEPTH = 5
_QUOTED = re.compile(r'"[^"]*"|“[^”]*”')

_log = logging.getLogger("slotwise")


class Example(NamedTuple):
    """A labelled turn that the model is shown."""

    before: State
    turn: Turn
    answer: dict[str, Any]


class LlmTracker(Tracker):
    """A tracker that sends each turn to `model`, after any `examples` from `draw_examples`.

    An answer that does not fit the schema leaves the state standing, and marks the belief `unparsable`. If the server
    fails, `LanguageModelError` is raised. With `private`, e-mail addresses, phone numbers and introduced names are
    masked in what is sent. `live` is for `Assistant`: a failure is logged and counts as an answer that does not fit,
    and the model says which words each edit stands for.
    """

    def __init__(
        self, model: LanguageModel, examples: Sequence[Example] = (), *, live: bool = False, private: bool = False
    ) -> None:
        self.model, self._examples, self._is_live, self._is_private = model, examples, live, private

    def track_batch(self, contexts: Sequence[Context]) -> list[Belief]:
        """Return the belief after each context's last turn. The requests are sent concurrently."""
        questions = [self._question(*context) for context in contexts]
        try:
            answers = self.model.ask(questions)
        except LanguageModelError as error:
            if not self._is_live:
                raise
            _log.warning("%s", error)
            answers = [""] * len(questions)
        beliefs = []
        for (schema, turns, previous), question, text in zip(contexts, questions, answers, strict=True):
            try:
                beliefs.append(_belief(schema, turns[-1].user, previous, edits.read_answer(text, question.schema)))
            except edits.UnfitError:
                beliefs.append(replace(previous.standing(), unparsable=True, notes=_notes(previous)))
        return beliefs

    def _question(self, schema: Schema, turns: Sequence[Turn], previous: Belief) -> Question:
        turn = turns[-1]
        if self._is_private:  # A reply quotes the words that it could not use, which may be anyone's name.
            system = masked(_QUOTED.sub("...", turn.system), schema.language)
            turn = replace(turn, system=system, user=masked(turn.user, schema.language))
        shown = shortlist(schema, turn, previous)
        lines = (described(key, slot, edits.relations_of(slot)) for key, slot in shown.slots.items())
        examples = [
            (situation(said, shortlist(schema, said, Belief(before))), answer)
            for before, said, answer in self._examples
        ]
        instructions, examples = prompts.TRACKING, examples or prompts.TRACKING_FORMAT
        if self._is_live:
            instructions, examples = prompts.QUOTING, prompts.quoting(examples)
        messages = prompts.messages(instructions, examples, lines, situation(turn, shown))
        return Question(messages, _answer_schema(schema, shown, self._is_live))


def draw_examples(schema: Schema, dialogues: Iterable[Dialogue], count: int, seed: int = 0) -> list[Example]:
    """Return `count` labelled turns of the dialogues, drawn at random, for a few-shot `LlmTracker`.

    Two in three change the state. Most turns of a corpus do not, and a model that is shown those learns to do nothing.
    """
    examples = [example for dialogue in dialogues for example in _examples_in(schema, dialogue)]
    Random(seed).shuffle(examples)
    idle = [it for it in examples if not it.answer["edits"]][: count // 3]
    drawn = idle + [it for it in examples if it.answer["edits"]][: count - len(idle)]
    return Random(seed).sample(drawn, len(drawn))


def _examples_in(schema: Schema, dialogue: Dialogue) -> Iterator[Example]:
    before: State | None = {}
    prefix = prefix_of(schema)
    for turn, labels in zip(dialogue.turns, dialogue.labels, strict=True):
        changes = None if before is None or labels.state is None else _changes(schema, before, labels.state)
        if before is not None and changes is not None:
            about = [labels.domain, *(it["slot"].partition(".")[0] for it in changes), NONE]
            answer = {
                "edits": [{**it, "slot": it["slot"].removeprefix(prefix)} for it in changes],
                "requests": [key.removeprefix(prefix) for key in labels.requests or ()],
                "order": (labels.order or "").replace(prefix, "", 1) or NONE,
                "act": next((act for act in ACTS if act in (labels.acts or ())), NONE),
                **({"table": next(filter(None, about))} if len(schema.domains) > 1 else {}),
            }
            yield Example(before, turn, answer)
        before = labels.state


def _changes(schema: Schema, before: State, after: State) -> list[dict[str, Any]] | None:
    """None if no edits lead from the one to the other."""
    old, new, changes = flatten(before), flatten(after), []
    for key in (key for key in {**old, **new} if old.get(key) != new.get(key)):
        if key not in schema.slots:
            return None
        if new.get(key) in (None, DONTCARE):
            changes.append({"slot": key, "op": new.get(key, "remove"), "value": None})
        elif found := edits_between(old.get(key), new[key], schema.slots[key].comparison):
            changes += [{"slot": key, "op": relation, "value": value} for relation, value in found]
        else:
            return None
    return changes


def _answer_schema(schema: Schema, shown: Shortlist, quoting: bool) -> dict[str, Any]:
    requestable = [key for key, slot in shown.slots.items() if slot.requestable]
    orders = [f"{sign}{key}" for key, slot in shown.slots.items() if slot.is_quantity for sign in ("", "-")]
    tables = [domain.name for domain in schema.domains]
    return edits.record(
        edits=edits.edits_schema(shown.slots, quoting=quoting),
        requests=edits.list_of(edits.one_of(requestable) if requestable else None),
        order=edits.one_of([NONE, *orders]),
        act=edits.one_of([NONE, *ACTS]),
        **({"table": edits.one_of([NONE, *tables])} if len(tables) > 1 else {}),
    )


def _notes(previous: Belief) -> dict[str, Any]:
    return {name: note for name, note in previous.notes.items() if name != PARAPHRASED}


def _is_paraphrase(edit: edits.Proposed, message: str) -> bool:
    return bool(edit.words.strip()) and edit.words in message and fold(str(edit.value)) not in fold(edit.words)


def _belief(schema: Schema, message: str, previous: Belief, answer: dict[str, Any]) -> Belief:
    proposed, act = edits.checked_edits(schema, answer["edits"]), answer["act"]
    start, earlier = Belief() if act == "restart" else previous, previous.notes.get("earlier", [])
    is_undone = act == "undo" and earlier and not proposed
    values = flatten(earlier[-1] if is_undone else start.state)
    for key, own in proposed.items():
        if (value := edits.revised(schema.slots[key], values.get(key), own)) is None:
            values.pop(key, None)
        else:
            values[key] = value
    state, order, prefix = nest(values), start.order, prefix_of(schema)
    if is_undone:
        earlier = earlier[:-1]
    elif state != previous.state:
        earlier = [*earlier, previous.state][-_UNDO_DEPTH:]
    if (signed := answer["order"]) != NONE:
        descending = prefix + signed not in schema.slots
        order = Order(prefix + signed[descending:], descending)
    tables = [domain.name for domain in schema.domains]
    about = [*(key.partition(".")[0] for key in proposed), answer.get("table", tables[0]), start.domain]
    others = [it for own in proposed.values() for it in own if _is_paraphrase(it, message)]
    paraphrased = [[key, values.get(key), [it[1:] for it in proposed[key]]] for key in {it.key: 0 for it in others}]
    return Belief(
        state,
        tuple(prefix + name for name in dict.fromkeys(answer["requests"])),
        None if act == NONE else act,
        next((name for name in about if name in tables), None),
        order,
        notes={"earlier": earlier, **({PARAPHRASED: paraphrased} if paraphrased else {})},
        # So no cell is searched for them. They count as used once their value is found in the table.
        unused=tuple(dict.fromkeys(Unused(it.words, "unknown") for it in others)),
    )
