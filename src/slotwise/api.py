"""Running and scoring a model from Python. The commands `evaluate` and `score` call these."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from slotwise import metrics
from slotwise.corpora import Corpus, load_corpus
from slotwise.corpora.lines import refuse_unwritable
from slotwise.dialogue import Dialogue, EndToEnd, Tracker
from slotwise.errors import SlotwiseError

if TYPE_CHECKING:
    from slotwise.systems import Model


def evaluate(
    model: "Model | Tracker | str | Path",
    corpus: Corpus | str | Path,
    split: str = "test",
    *,
    protocol: str | None = None,
    replies: bool = False,
    limit: int | None = None,
    predictions: str | Path | None = None,
    progress: Callable[[Sequence[Dialogue]], Iterable[Dialogue]] = iter,
) -> metrics.Result:
    """Run a model over a corpus's split, and return its score.

    `model` is a loaded model, any `Tracker`, or what `load` takes. `corpus` is a `Corpus`, or what `load_corpus` takes.
    `protocol` is by default strict, or zsdg for a model that tracks no state. With `replies`, the table assistant's
    policy replies, and is scored too. `limit` keeps to the first dialogues. `predictions` is a new file to keep them
    in. `progress` may wrap the dialogues in a progress bar, as `tqdm` does.
    """
    from slotwise import pipeline  # `score` needs neither SQL nor a model.
    from slotwise.policy import SchemaPolicy, assume_booked
    from slotwise.systems import Model, load_model

    metrics.find_protocol(protocol or "strict")
    if predictions:
        refuse_unwritable(predictions := Path(predictions).expanduser())
    model = load_model(model) if isinstance(model, str | Path) else model
    tracker = model.tracker if isinstance(model, Model) else model
    is_stateless = isinstance(tracker, EndToEnd) and not tracker.tracks_state
    if replies and is_stateless:
        raise SlotwiseError("This model tracks no state for the policy to reply from. Leave out --replies.")
    corpus, protocol, began = load_corpus(corpus), protocol or ("zsdg" if is_stateless else "strict"), time.monotonic()
    # Only where goals ask for bookings. Elsewhere a missing table would pass for one.
    responder = SchemaPolicy(assume_booked if corpus.goals else None) if replies else None
    result, predicted = pipeline.evaluate(
        tracker, corpus, split, responder=responder, protocol=protocol, limit=limit, progress=progress
    )
    if predictions:
        is_dstc2 = any(labels.method for dialogue in corpus.split(split) for labels in dialogue.labels)
        run = metrics.TrackerRun(f"dstc2_{split}", time.monotonic() - began) if is_dstc2 else None
        metrics.write_predictions(predictions, predicted, run)
    return result


def score(
    corpus: Corpus | str | Path,
    predictions: str | Path | Iterable[metrics.Prediction | Mapping[str, Any]],
    split: str = "test",
    *,
    protocol: str = "strict",
    without: Sequence[str] = (),
) -> metrics.Result:
    """Score anyone's predictions against a corpus's labels. It needs no PyTorch.

    `predictions` is a file, or a dictionary for each dialogue, like a line of such a file. `without` lists the ids
    of dialogues to leave out, which the result's signature then names.
    """
    metrics.find_protocol(protocol)
    predicted, corpus = metrics.read_predictions(predictions), load_corpus(corpus)
    return metrics.score(corpus.without(split, without) if without else corpus, split, predicted, protocol=protocol)
