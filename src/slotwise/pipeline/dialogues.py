"""The turns of many dialogues."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, cast

from slotwise.corpora import Corpus
from slotwise.dialogue import Database, Dialogue, EndToEnd, Responder, Schema, State, Tracker, Value
from slotwise.errors import SlotwiseError, unknown
from slotwise.metrics import PredictedTurn, Prediction, Result, find_protocol, score
from slotwise.pipeline.state import Agent, ConversationState, TurnState
from slotwise.pipeline.turn import run_turn
from slotwise.tables import rows_database


def track_dialogues(
    tracker: Tracker,
    schema: Schema,
    dialogues: Iterable[Dialogue],
    *,
    batch_size: int = 64,
    responder: Responder | None = None,
    database: Database | None = None,
    oracle: bool = False,
    probabilities: bool = False,
) -> Iterator[Prediction]:
    """Yield a prediction for each dialogue in order, holding only `batch_size` dialogues at a time.

    The tracker is fed its own previous belief, and is never given a label. The `responder`, or else a tracker that
    is `EndToEnd`, replies to the dialogue's own history, from its own tables or else from `database`. With `oracle`,
    matches are counted for the gold state. Probabilities are kept for spoken dialogues, or if asked for.
    """
    if responder is None and isinstance(tracker, EndToEnd):
        responder, database = tracker, tracker.database
    agent, remaining, database = Agent(tracker, responder), iter(dialogues), database or rows_database(schema, {})
    while batch := list(islice(remaining, batch_size)):
        yield from _track_together(agent, schema, database, batch, oracle, probabilities)


def evaluate(
    tracker: Tracker,
    corpus: Corpus,
    split: str,
    *,
    responder: Responder | None = None,
    protocol: str = "strict",
    limit: int | None = None,
    progress: Callable[[Sequence[Dialogue]], Iterable[Dialogue]] = iter,
) -> tuple[Result, list[Prediction]]:
    """Track a split, or its first `limit` dialogues, and return the score and the predictions.

    A `responder` replies from the corpus's tables, in place of any replies of the tracker's own. `progress` may wrap
    the dialogues in a progress bar.
    """
    find_protocol(protocol)  # A mistyped name must not cost a run.
    dialogues, database = corpus.split(split)[:limit], None
    if responder:
        if not any(labels.response is not None for dialogue in dialogues for labels in dialogue.labels):
            raise SlotwiseError(f"{corpus.name} {split} has no replies to score against. Score its states alone.")
        if not (corpus.tables or any(dialogue.tables for dialogue in dialogues)):
            raise SlotwiseError(f"{corpus.name} has no table to reply from. Score its states alone.")
        database = rows_database(corpus.schema, corpus.tables)
    oracle = not responder and isinstance(tracker, EndToEnd) and tracker.wants_oracle
    predictions = list(
        track_dialogues(
            tracker, corpus.schema, progress(dialogues), responder=responder, database=database, oracle=oracle
        )
    )
    result = score(corpus, split, predictions, protocol=protocol, limit=limit)
    return replace(result, signature=f"{result.signature}|database:oracle") if oracle else result, predictions


class _Oracle:
    """The "oracle database" of the end-to-end literature. Whatever it is asked, it counts for the gold state."""

    def __init__(self, database: Database, gold: State) -> None:
        self._database, self._gold = database, gold

    def count(self, domain: str, constraints: Mapping[str, Value]) -> int:
        return self._database.count(domain, self._gold.get(domain, {}))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._database, name)


def _track_together(
    agent: Agent, schema: Schema, database: Database, dialogues: Sequence[Dialogue], oracle: bool, probabilities: bool
) -> list[Prediction]:
    """Each run of the stages takes the same turn of every dialogue that is long enough."""
    schemas = [_schema_on_offer(schema, dialogue) for dialogue in dialogues]
    databases = [
        rows_database(database.schema, it.tables) if agent.responder and it.tables is not None else database
        for it in dialogues
    ]
    states: list[list[ConversationState]] = [[ConversationState()] for _ in dialogues]
    for at in range(max(len(dialogue.turns) for dialogue in dialogues)):
        turns = {}
        for index, dialogue in enumerate(dialogues):
            if at < len(dialogue.turns):
                rows = (
                    cast(Database, _Oracle(databases[index], dialogue.labels[at].state or {}))
                    if oracle
                    else databases[index]
                )
                origin = f"dialogue {dialogue.id!r}, turn {at + 1}"
                turns[index] = TurnState(
                    agent, schemas[index], rows, states[index][-1], dialogue.turns[at], origin=origin
                )
        run_turn(list(turns.values()))
        for index, turn in turns.items():
            states[index].append(turn.after)
    predictions = []
    for dialogue, own in zip(dialogues, states, strict=True):
        weighed = probabilities or any(turn.asr or turn.slu for turn in dialogue.turns)
        predictions.append(Prediction(dialogue.id, tuple(_predicted(state, weighed) for state in own[1:])))
    return predictions


def _predicted(after: ConversationState, weighed: bool) -> PredictedTurn:
    belief, response = after.belief, after.response
    return PredictedTurn(
        belief.state,
        belief.requests,
        response=response.template,
        unparsable=belief.unparsable,
        draft=belief.notes.get("draft"),
        domain=response.domain,
        distributions=(weighed and belief.distributions) or None,
        request_probabilities=(weighed and belief.request_probabilities) or None,
        methods=(weighed and belief.methods) or None,
    )


def _schema_on_offer(schema: Schema, dialogue: Dialogue) -> Schema:
    names = [domain.name for domain in schema.domains]
    for name in dialogue.domains or ():
        if name not in names:
            raise unknown("domain", name, names, place=f"dialogue {dialogue.id!r}")
    return schema.only(dialogue.domains or None)
