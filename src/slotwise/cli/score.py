"""`slotwise score`"""

from pathlib import Path
from typing import Annotated

import typer

from slotwise.cli import shared


def score(
    corpus: shared.CorpusArgument,
    predictions: Annotated[Path, typer.Argument(help="A JSON Lines file, optionally gzipped, from any system.")],
    split: shared.SplitOption = "test",
    protocol: shared.ProtocolOption = "strict",
    schema: shared.SchemaOption = None,
    seed: shared.SeedOption = 0,
    per_slot: shared.DetailsOption = False,
    as_json: shared.JsonOption = False,
) -> None:
    """Score a file of predictions against a corpus's labels."""
    from slotwise import metrics

    metrics.find_protocol(protocol)
    predicted = metrics.read_predictions(predictions)
    result = metrics.score(shared.open_corpus(corpus, schema, seed), split, predicted, protocol=protocol)
    shared.show_result(result, as_json=as_json, per_slot=per_slot)
