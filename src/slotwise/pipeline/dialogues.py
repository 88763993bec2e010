"""A tracker over many dialogues."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from slotwise.corpora import Corpus
from slotwise.dialogue import Belief, Context, Dialogue, Schema, Tracker
from slotwise.errors import SlotwiseError, unknown
from slotwise.metrics import PredictedTurn, Prediction, Result, find_protocol, score


def track_dialogues(
    tracker: Tracker, schema: Schema, dialogues: Iterable[Dialogue], *, batch_size: int = 64
) -> Iterator[Prediction]:
    """Predictions in the dialogues' order, holding only `batch_size` dialogues at a time.

    The tracker is fed its own previous belief, and is never given a label.
    """
    remaining = iter(dialogues)
    while batch := list(islice(remaining, batch_size)):
        yield from _track_together(tracker, schema, batch)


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
    predictions = list(track_dialogues(tracker, corpus.schema, progress(corpus.split(split)[:limit])))
    return score(corpus, split, predictions, protocol=protocol, limit=limit), predictions


def _track_together(tracker: Tracker, schema: Schema, dialogues: Sequence[Dialogue]) -> list[Prediction]:
    """Each call of the tracker takes the same turn of every dialogue that is long enough."""
    schemas = [_schema_on_offer(schema, dialogue) for dialogue in dialogues]
    beliefs = [Belief() for _ in dialogues]
    predicted: list[list[PredictedTurn]] = [[] for _ in dialogues]
    for length in range(1, max(len(dialogue.turns) for dialogue in dialogues) + 1):
        going = {index: dialogue for index, dialogue in enumerate(dialogues) if len(dialogue.turns) >= length}
        contexts = [
            Context(schemas[index], dialogue.turns[:length], beliefs[index]) for index, dialogue in going.items()
        ]
        for index, belief in zip(going, _track_or_blame(tracker, contexts, going.values()), strict=True):
            beliefs[index] = belief
            predicted[index].append(PredictedTurn(belief.state, belief.requests, unparsable=belief.unparsable))
    return [Prediction(dialogue.id, tuple(turns)) for dialogue, turns in zip(dialogues, predicted, strict=True)]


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


def _schema_on_offer(schema: Schema, dialogue: Dialogue) -> Schema:
    names = [domain.name for domain in schema.domains]
    for name in dialogue.domains or ():
        if name not in names:
            raise unknown("domain", name, names, place=f"dialogue {dialogue.id!r}")
    return schema.only(dialogue.domains or None)
