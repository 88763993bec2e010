"""A tracker over many dialogues."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from slotwise.corpora import Corpus
from slotwise.dialogue import Belief, Context, Database, Dialogue, EndToEnd, Response, Schema, Situation, Tracker
from slotwise.errors import SlotwiseError, unknown
from slotwise.metrics import PredictedTurn, Prediction, Result, find_protocol, score
from slotwise.pipeline.oracle import Oracle
from slotwise.tables import rows_database


def track_dialogues(
    tracker: Tracker,
    schema: Schema,
    dialogues: Iterable[Dialogue],
    *,
    batch_size: int = 64,
    oracle: bool = False,
    probabilities: bool = False,
) -> Iterator[Prediction]:
    """Predictions in the dialogues' order, holding only `batch_size` dialogues at a time.

    The tracker is fed its own previous belief, and is never given a label. One that is `EndToEnd` replies too, each
    time to the dialogue's own history. With `oracle`, its matches are counted for the gold state.
    The beliefs' probabilities are kept for spoken dialogues, and with `probabilities` for all.
    """
    remaining = iter(dialogues)
    while batch := list(islice(remaining, batch_size)):
        yield from _track_together(tracker, schema, batch, oracle=oracle, probabilities=probabilities)


def evaluate(
    tracker: Tracker,
    corpus: Corpus,
    split: str,
    *,
    protocol: str = "strict",
    limit: int | None = None,
    progress: Callable[[Sequence[Dialogue]], Iterable[Dialogue]] = iter,
) -> tuple[Result, list[Prediction]]:
    """Track a split, or its first `limit` dialogues, and score that. `progress` may wrap them in a progress bar."""
    find_protocol(protocol)  # A mistyped name must not cost a run.
    oracle = isinstance(tracker, EndToEnd) and tracker.wants_oracle
    predictions = list(track_dialogues(tracker, corpus.schema, progress(corpus.split(split)[:limit]), oracle=oracle))
    result = score(corpus, split, predictions, protocol=protocol, limit=limit)
    return replace(result, signature=f"{result.signature}|database:oracle") if oracle else result, predictions


def _track_together(
    tracker: Tracker, schema: Schema, dialogues: Sequence[Dialogue], *, oracle: bool, probabilities: bool
) -> list[Prediction]:
    """Each call of the tracker takes the same turn of every dialogue that is long enough."""
    schemas = [_schema_on_offer(schema, dialogue) for dialogue in dialogues]
    databases = [_database_on_offer(tracker, each) for each in dialogues] if isinstance(tracker, EndToEnd) else []
    beliefs = [Belief() for _ in dialogues]
    responses = [Response("") for _ in dialogues]
    predicted: list[list[PredictedTurn]] = [[] for _ in dialogues]
    for length in range(1, max(len(dialogue.turns) for dialogue in dialogues) + 1):
        going = {index: dialogue for index, dialogue in enumerate(dialogues) if len(dialogue.turns) >= length}
        contexts = [
            Context(schemas[index], dialogue.turns[:length], beliefs[index]) for index, dialogue in going.items()
        ]
        for index, belief in zip(going, _track_or_blame(tracker, contexts, going.values()), strict=True):
            beliefs[index] = belief
        if isinstance(tracker, EndToEnd):
            situations = [
                Situation(
                    dialogue.turns[:length],
                    beliefs[index],
                    Oracle(databases[index], dialogue.labels[length - 1].state or {}) if oracle else databases[index],
                    responses[index].memory,
                )
                for index, dialogue in going.items()
            ]
            for index, response in zip(going, tracker.respond_batch(situations), strict=True):
                responses[index] = response
        for index, dialogue in going.items():
            weighed = probabilities or any(turn.asr or turn.slu for turn in dialogue.turns)
            predicted[index].append(_predicted(beliefs[index], responses[index], weighed))
    return [Prediction(dialogue.id, tuple(turns)) for dialogue, turns in zip(dialogues, predicted, strict=True)]


def _predicted(belief: Belief, response: Response, weighed: bool) -> PredictedTurn:
    turn = PredictedTurn(
        belief.state,
        belief.requests,
        response=response.template,
        unparsable=belief.unparsable,
        draft=belief.notes.get("draft"),
        domain=response.domain,
    )
    if not weighed:
        return turn
    return replace(
        turn,
        distributions=belief.distributions or None,
        request_probabilities=belief.request_probabilities or None,
        methods=belief.methods or None,
    )


def _track_or_blame(tracker: Tracker, contexts: Sequence[Context], dialogues: Iterable[Dialogue]) -> list[Belief]:
    """If the tracker refuses the batch, find the turn that it refuses."""
    try:
        return tracker.track_batch(contexts)
    except SlotwiseError:
        for context, dialogue in zip(contexts, dialogues, strict=True):
            try:
                tracker.track_batch([context])
            except SlotwiseError as error:
                raise SlotwiseError(f"dialogue {dialogue.id!r}, turn {len(context.turns)}: {error}") from error
        raise


def _database_on_offer(system: EndToEnd, dialogue: Dialogue) -> Database:
    return system.database if dialogue.tables is None else rows_database(system.database.schema, dialogue.tables)


def _schema_on_offer(schema: Schema, dialogue: Dialogue) -> Schema:
    names = [domain.name for domain in schema.domains]
    for name in dialogue.domains or ():
        if name not in names:
            raise unknown("domain", name, names, place=f"dialogue {dialogue.id!r}")
    return schema.only(dialogue.domains or None)
