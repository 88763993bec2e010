"""`slotwise evaluate`"""

import time
from pathlib import Path
from typing import Annotated

import typer

from slotwise.cli import shared


def evaluate(
    model: Annotated[str, typer.Argument(help="A model's folder or hub id, 'default' (the packaged one) or 'focus'.")],
    corpus: shared.CorpusArgument,
    split: shared.SplitOption = "test",
    protocol: Annotated[
        str | None, typer.Option(help=f"{shared.PROTOCOL_HELP} By default strict, or zsdg for a ZSDG model.")
    ] = None,
    predictions: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Keep the predictions in a new file; end it in .gz to compress.")
    ] = None,
    replies: Annotated[
        bool, typer.Option("--replies", help="Reply with the table assistant's policy, and score its replies too.")
    ] = False,
    limit: Annotated[int | None, typer.Option(min=1, help="Use only the split's first dialogues.")] = None,
    schema: shared.SchemaOption = None,
    seed: shared.SeedOption = 0,
    per_slot: shared.DetailsOption = False,
    as_json: shared.JsonOption = False,
) -> None:
    """Run a model over a corpus and score it."""
    from slotwise import metrics, pipeline
    from slotwise.corpora.lines import refuse_unwritable
    from slotwise.dialogue import EndToEnd
    from slotwise.errors import SlotwiseError
    from slotwise.policy import SchemaPolicy, assume_booked
    from slotwise.systems import load_model

    metrics.find_protocol(protocol or "strict")
    if predictions:
        refuse_unwritable(predictions)
    tracker = load_model(model).tracker
    is_stateless = isinstance(tracker, EndToEnd) and not tracker.tracks_state
    if replies and is_stateless:
        raise SlotwiseError(f"{model} tracks no state for the policy to reply from. Leave out --replies.")
    protocol = protocol or ("zsdg" if is_stateless else "strict")
    loaded = shared.open_corpus(corpus, schema, seed)
    # Only where goals ask for bookings. Elsewhere a missing table would pass for one.
    responder = SchemaPolicy(assume_booked if loaded.goals else None) if replies else None
    began = time.monotonic()
    result, predicted = pipeline.evaluate(
        tracker, loaded, split, responder=responder, protocol=protocol, limit=limit, progress=shared.with_progress
    )
    if predictions:
        is_dstc2 = any(labels.method for dialogue in loaded.split(split) for labels in dialogue.labels)
        run = metrics.TrackerRun(f"dstc2_{split}", time.monotonic() - began) if is_dstc2 else None
        metrics.write_predictions(predictions, predicted, run)
    shared.show_result(result, as_json=as_json, per_slot=per_slot)
