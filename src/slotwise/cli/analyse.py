"""`slotwise report` and `slotwise compare`"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from slotwise.cli import shared
from slotwise.errors import SlotwiseError, needs_extra

_Predictions = Annotated[Path, typer.Argument(help="A file of predictions, as `score` takes.")]


def report(
    corpus: shared.CorpusArgument,
    predictions: _Predictions,
    out: Annotated[Path, typer.Option(help="The page to write. It must not exist yet.")] = Path("report.html"),
    split: shared.SplitOption = "test",
    protocol: Annotated[str, typer.Option(help="strict, simpletod or three-slots.")] = "strict",
    model: Annotated[str | None, typer.Option(help="The AG-DST model that made them, for attention maps.")] = None,
    schema: shared.SchemaOption = None,
    seed: shared.SeedOption = 0,
) -> None:
    """Write one HTML page on where predictions go wrong, and on labels that look wrong."""
    from slotwise.files import atomically, refuse_existing
    from slotwise.metrics import read_predictions

    refuse_existing(out)
    with needs_extra("report"):
        from slotwise.analysis.page import render_page
    attention = None
    if model:
        with needs_extra("train"):
            from slotwise.systems.agdst import AmendingAttention
            from slotwise.systems.saved import find_model

        attention = AmendingAttention(find_model(model))
    predicted, loaded = read_predictions(predictions), shared.open_corpus(corpus, schema, seed)
    page = render_page(
        loaded,
        split,
        predicted,
        title=predictions.name,
        protocol=protocol,
        attention=attention,
        progress=shared.with_progress,
    )
    with atomically(out) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")
    typer.echo(f"Wrote {out}. It holds the corpus's text, so share it only as you may share that.", err=True)


def compare(
    first: _Predictions,
    second: _Predictions,
    corpus: Annotated[
        str | None, typer.Option(help="Needed unless a published result stands beside the first.")
    ] = None,
    split: Annotated[str | None, typer.Option(help="By default the published result's, or else test.")] = None,
    protocol: shared.ProtocolOption = "strict",
    schema: shared.SchemaOption = None,
    seed: shared.SeedOption = 0,
    as_json: shared.JsonOption = False,
) -> None:
    """Give the second's lead over the first, with a paired bootstrap over dialogues."""
    from slotwise.metrics import comparison, read_predictions

    both = read_predictions(first), read_predictions(second)
    scope = _Scope(corpus) if corpus else _published_scope(first)
    split = split or scope.split
    loaded = shared.open_corpus(scope.corpus, schema, seed)
    loaded = loaded.without(scope.split, scope.left_out) if scope.left_out else loaded
    differences, signature = comparison.compare(loaded, split, *both, protocol=protocol)
    if as_json:
        typer.echo(
            json.dumps({"metrics": {name: it._asdict() for name, it in differences.items()}, "signature": signature})
        )
        return
    rows = (
        (name, f"{one:6.2f}", f"{other:6.2f}", f"{gap:+6.2f}", f"{low:+.2f} to {high:+.2f}", f"{p:.3f}")
        for name, (one, other, gap, (low, high), p) in differences.items()
    )
    shared.show_table(("metric", "first", "second", "difference", "95% interval", "p"), rows)
    typer.echo(shared.printable(signature))


class _Scope(NamedTuple):
    corpus: str
    split: str = "test"
    left_out: Sequence[str] = ()


def _published_scope(predictions: Path) -> _Scope:
    """The dialogues that the result beside the file was scored on."""
    try:
        result = json.loads(predictions.with_suffix("").with_suffix(".json").read_bytes())
        if "scored_on" in result:
            return _Scope(**result["scored_on"])
        return _Scope(result["config"]["corpus"], result["config"].get("test_split", "test"))
    except (OSError, ValueError, KeyError, TypeError):
        raise SlotwiseError(f"{predictions} does not say which corpus it is about. Name it with --corpus.") from None
