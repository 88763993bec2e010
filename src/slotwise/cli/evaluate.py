"""`slotwise evaluate`, `score` and `track`"""

import json
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from slotwise.cli import language_model, shared
from slotwise.errors import SlotwiseError

if TYPE_CHECKING:
    from slotwise.metrics import Result


def evaluate(
    model: Annotated[
        str,
        typer.Argument(help="A model's folder or hub id, 'default' (the packaged one), 'focus', 'focus-asr' or 'llm'."),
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
    llm: language_model.Url = None,
    llm_model: language_model.Name = None,
    llm_timeout: language_model.Timeout = None,
    llm_concurrency: language_model.Concurrency = language_model.CONCURRENCY,
    llm_cache: language_model.Cache = None,
    shots: language_model.Shots = 0,
) -> None:
    """Run a model over a corpus and score it. For the folder of `train --seeds`, give the mean and the deviation."""
    from slotwise import api, metrics
    from slotwise.corpora.lines import refuse_unwritable
    from slotwise.errors import SlotwiseError
    from slotwise.systems import load_model
    from slotwise.systems.saved import seed_folders

    metrics.find_protocol(protocol or "strict")
    if (seeded := seed_folders(model)) and predictions:
        raise SlotwiseError(f"{model} has a model for each seed. For predictions, name one: {seeded[min(seeded)]}")
    if predictions:
        refuse_unwritable(predictions)  # Before the model and the corpus are read.
    open_corpus = cache(lambda: shared.open_corpus(corpus, schema, seed))
    run = partial(api.evaluate, protocol=protocol, replies=replies, limit=limit, predictions=predictions)

    def scored(name: str | Path) -> metrics.Result:
        return run(load_model(name), open_corpus(), split, progress=shared.with_progress)

    if language_model.is_tracker(model, llm, llm_model, llm_timeout, llm_cache, shots or None):
        from slotwise.systems.llm import LlmTracker, draw_examples

        asked = language_model.for_a_run(llm, llm_model, llm_timeout, llm_concurrency, llm_cache)
        if shots and split == "train":
            raise SlotwiseError("The examples of --shots come from train. Score another split.")
        examples = draw_examples(open_corpus().schema, open_corpus().split("train"), shots, seed) if shots else []
        shared.show_result(run(LlmTracker(asked, examples), open_corpus(), split), as_json=as_json, per_slot=per_slot)
    elif seeded:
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


def track(
    domain: Annotated[
        str,
        typer.Argument(help="A table file, a domain.toml, an SGD schema.json, a built-in name or a model's folder."),
    ],
    dialogues: Annotated[
        Path, typer.Argument(help="JSON Lines, optionally gzipped, or - for standard input. No labels are needed.")
    ],
    model: shared.ModelOption = None,
    probabilities: Annotated[
        bool, typer.Option("--probabilities", help="Add the model's probabilities, as is done for spoken input.")
    ] = False,
    llm: language_model.Url = None,
    llm_model: language_model.Name = None,
    llm_timeout: language_model.Timeout = None,
    llm_concurrency: language_model.Concurrency = language_model.CONCURRENCY,
    llm_cache: language_model.Cache = None,
) -> None:
    """Print the state and requests after each turn, one dialogue a line."""
    from slotwise.corpora import read_dialogues
    from slotwise.dialogue import Schema, Tracker
    from slotwise.domains import load_domain
    from slotwise.files import place_of
    from slotwise.pipeline import track_dialogues
    from slotwise.systems import load_model
    from slotwise.systems.saved import MANIFEST, SCHEMA, read_json

    tracker: Tracker | None = None
    if language_model.is_tracker(model, llm, llm_model, llm_timeout, llm_cache):
        from slotwise.systems.llm import LlmTracker

        tracker = LlmTracker(language_model.for_a_run(llm, llm_model, llm_timeout, llm_concurrency, llm_cache))
    if (Path(domain).expanduser() / MANIFEST).is_file():
        schema, model = read_json(Path(domain).expanduser() / SCHEMA, Schema), model or domain
    else:
        schema = load_domain(domain).schema
    total = _checked_count(dialogues)
    given = shared.with_progress(read_dialogues(dialogues), total)
    if (first := next(given, None)) is None:
        raise SlotwiseError(f"{place_of(dialogues)} is empty. Write one dialogue a line.")
    remedy = "If they are in a script that the model lacks, choose another with --model."
    remedy = "The language model's answers to them did not fit the schema." if tracker else remedy
    tracker = tracker or load_model(model).tracker
    unread = 0
    for prediction in track_dialogues(tracker, schema, chain([first], given), probabilities=probabilities):
        typer.echo(json.dumps(prediction.to_dict()))
        unread += sum(turn.unparsable for turn in prediction.turns)
    if unread:
        typer.echo(f'Turns marked "unparsable": {unread:,}. {remedy}', err=True)


def _checked_count(path: Path) -> int | None:
    """Read a file through, so that a bad last line is found before the work. A pipe can be read only once."""
    from slotwise.corpora import read_dialogues
    from slotwise.files import STANDARD_INPUT

    # On macOS, /dev/stdin may pass for a file and yet not rewind.
    if path == STANDARD_INPUT or path.is_relative_to("/dev") or not path.is_file():
        return None
    tick, count = shared.Ticker(), 0
    for count, _ in enumerate(read_dialogues(path), start=1):
        tick(f"Checked {count:,} dialogues")
    return count
