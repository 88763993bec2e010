"""A tracker over many dialogues."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from slotwise.corpora import Corpus
from slotwise.dialogue import (
    Belief,
    Context,
    Dialogue,
    EndToEnd,
    Responder,
    Response,
    Schema,
    Tracker,
)
from slotwise.errors import SlotwiseError, unknown
from slotwise.metrics import PredictedTurn, Prediction, Result, find_protocol, score
from slotwise.pipeline.replier import Replier
from slotwise.pipeline.turn import track_or_skip
from slotwise.tables import rows_database


def track_dialogues(
    tracker: Tracker,
    schema: Schema,
    dialogues: Iterable[Dialogue],
    *,
    batch_size: int = 64,
    replier: Replier | None = None,
    probabilities: bool = False,
) -> Iterator[Prediction]:
    """Predictions in the dialogues' order, holding only `batch_size` dialogues at a time.

    The tracker is fed its own previous belief, and is never given a label. The `replier`, or else a tracker that
    is `EndToEnd`, replies too, each time to the dialogue's own history.
    The beliefs' probabilities are kept for spoken dialogues, and with `probabilities` for all.
    """
    if replier is None and isinstance(tracker, EndToEnd):
        replier = Replier(tracker, tracker.database)
    remaining = iter(dialogues)
    while batch := list(islice(remaining, batch_size)):
        yield from _track_together(tracker, schema, batch, replier, probabilities=probabilities)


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
    """Track a split, or its first `limit` dialogues, and score that. `progress` may wrap them in a progress bar.

    A `responder` replies from the corpus's tables, in place of any replies of the tracker's own.
    """
    find_protocol(protocol)  # A mistyped name must not cost a run.
    dialogues, replier = corpus.split(split)[:limit], None
    if responder:
        if not any(labels.response is not None for dialogue in dialogues for labels in dialogue.labels):
            raise SlotwiseError(f"{corpus.name} {split} has no replies to score against. Score its states alone.")
        if not (corpus.tables or any(dialogue.tables for dialogue in dialogues)):
            raise SlotwiseError(f"{corpus.name} has no table to reply from. Score its states alone.")
        replier = Replier(responder, rows_database(corpus.schema, corpus.tables))
    elif isinstance(tracker, EndToEnd):
        replier = Replier(tracker, tracker.database, tracker.wants_oracle)
    predictions = list(track_dialogues(tracker, corpus.schema, progress(dialogues), replier=replier))
    result = score(corpus, split, predictions, protocol=protocol, limit=limit)
    if replier and replier.oracle:
        result = replace(result, signature=f"{result.signature}|database:oracle")
    return result, predictions


def _track_together(
    tracker: Tracker, schema: Schema, dialogues: Sequence[Dialogue], replier: Replier | None, *, probabilities: bool
) -> list[Prediction]:
    """Each call of the tracker takes the same turn of every dialogue that is long enough."""
    schemas = [_schema_on_offer(schema, dialogue) for dialogue in dialogues]
    databases = list(map(replier.database_for, dialogues)) if replier else []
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
        if replier:
            situations = [
                replier.situation(dialogue, databases[index], length, beliefs[index], responses[index])
                for index, dialogue in going.items()
            ]
            for index, response in zip(going, replier.respond(situations), strict=True):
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
    """If the tracker refuses the batch, track each turn alone: skip an unreadable one, and name any that fails."""
    with suppress(SlotwiseError):
        return tracker.track_batch(contexts)
    beliefs = []
    for context, dialogue in zip(contexts, dialogues, strict=True):
        try:
            beliefs.append(track_or_skip(tracker, context))
        except SlotwiseError as error:
            raise SlotwiseError(f"dialogue {dialogue.id!r}, turn {len(context.turns)}: {error}") from error
    return beliefs


def _schema_on_offer(schema: Schema, dialogue: Dialogue) -> Schema:
    names = [domain.name for domain in schema.domains]
    for name in dialogue.domains or ():
        if name not in names:
            raise unknown("domain", name, names, place=f"dialogue {dialogue.id!r}")
    return schema.only(dialogue.domains or None)
