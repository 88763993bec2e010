"""`slotwise evaluate`"""

import json
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from slotwise.cli import shared

if TYPE_CHECKING:
    from slotwise.metrics import Result


def evaluate(
    model: Annotated[
        str, typer.Argument(help="A model's folder or hub id, 'default' (the packaged one), 'focus' or 'focus-asr'.")
    ],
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
    """Run a model over a corpus and score it. For the folder of `train --seeds`, give the mean and the deviation."""
    from slotwise import api, metrics
    from slotwise.errors import SlotwiseError
    from slotwise.systems import load_model
    from slotwise.systems.saved import seed_folders

    metrics.find_protocol(protocol or "strict")
    if (seeded := seed_folders(model)) and predictions:
        raise SlotwiseError(f"{model} has a model for each seed. For predictions, name one: {seeded[min(seeded)]}")
    open_corpus = cache(lambda: shared.open_corpus(corpus, schema, seed))
    run = partial(api.evaluate, protocol=protocol, replies=replies, limit=limit, predictions=predictions)

    def scored(name: str | Path) -> metrics.Result:
        return run(load_model(name), open_corpus(), split, progress=shared.with_progress)

    if seeded:
        _show_spread({number: scored(folder) for number, folder in seeded.items()}, as_json=as_json)
    else:
        shared.show_result(scored(model), as_json=as_json, per_slot=per_slot)


def _show_spread(results: "dict[int, Result]", *, as_json: bool) -> None:
    from slotwise.systems.saved import Spread

    first = next(iter(results.values()))
    spreads = {name: Spread.of([each.metrics[name] for each in results.values()]) for name in first.metrics}
    if as_json:
        summary = {
            "metrics": {name: spread.mean for name, spread in spreads.items()},
            "deviations": {name: spread.deviation for name, spread in spreads.items()},
            "signature": first.signature,
            "seeds": {number: each.to_dict() for number, each in results.items()},
        }
        typer.echo(json.dumps(summary))
        return
    rows = (
        (name, *(f"{figure:6.2f}" for figure in (*spread, *(each.metrics[name] for each in results.values()))))
        for name, spread in spreads.items()
    )
    shared.show_table(("metric", "mean", "deviation", *(f"seed {number}" for number in results)), rows)
    typer.echo(shared.printable(first.signature))
