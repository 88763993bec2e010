"""`slotwise score`"""

from pathlib import Path
from typing import Annotated

import typer

from slotwise.cli import shared


def score(
    corpus: shared.CorpusArgument,
    predictions: Annotated[
        Path,
        typer.Argument(help="JSON Lines, optionally gzipped, or a .json file for MultiWOZ's or DSTC2's scorer."),
    ],
    split: shared.SplitOption = "test",
    protocol: shared.ProtocolOption = "strict",
    without: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Leave out this dialogue, and say so in the signature.")
    ] = None,
    schema: shared.SchemaOption = None,
    seed: shared.SeedOption = 0,
    per_slot: shared.DetailsOption = False,
    as_json: shared.JsonOption = False,
) -> None:
    """Score a file of predictions against a corpus's labels."""
    from slotwise import api, metrics

    metrics.find_protocol(protocol)  # A mistyped name or file must not cost the reading of the corpus.
    predicted = metrics.read_predictions(predictions)
    result = api.score(
        shared.open_corpus(corpus, schema, seed), predicted, split, protocol=protocol, without=without or ()
    )
    shared.show_result(result, as_json=as_json, per_slot=per_slot)
