"""Options and output that the commands share."""

import json
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from operator import length_hint
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from slotwise.corpora import Corpus
    from slotwise.dialogue import Dialogue
    from slotwise.metrics import Result

CorpusArgument = Annotated[
    str, typer.Argument(help="A name from `slotwise data list`, or the path of a folder, zip or JSON Lines file.")
]
SplitOption = Annotated[str, typer.Option(help="train, dev or test; in dialog_babi also test-oov.")]
PROTOCOL_HELP = "The rules of scoring: strict, simpletod, three-slots, dstc2, sequicity or zsdg."
ProtocolOption = Annotated[str, typer.Option(help=PROTOCOL_HELP)]
SchemaOption = Annotated[
    str | None,
    typer.Option(metavar="DOMAIN", help="A table, domain.toml or SGD schema.json, in place of the corpus's schema."),
]
SeedOption = Annotated[int, typer.Option(help="Decides how a corpus that is a single file is split.")]
DetailsOption = Annotated[bool, typer.Option("--per-slot", help="Also show each slot's figures.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object, with every figure.")]
DomainArgument = Annotated[
    str | None,
    typer.Argument(help="A table file, a domain.toml or an SGD schema.json. By default, a made-up town."),
]
ModelOption = Annotated[
    str | None,
    typer.Option(
        help="A model's folder or hub id, or 'llm' for the one that --llm names. By default, the packaged one."
    ),
]
NowOption = Annotated[str | None, typer.Option(metavar="ISO", help='The moment from which "tomorrow" is reckoned.')]
TimezoneOption = Annotated[
    str | None, typer.Option(metavar="ZONE", help="Where it is reckoned, such as Europe/London.")
]
StoreOption = Annotated[
    str | None,
    typer.Option(
        metavar="FILE|URL",
        envvar="SLOTWISE_STORE",
        help="An SQLite file or a PostgreSQL URL. By default, the domain's own file in your data folder.",
    ),
]

_SECONDS_BETWEEN_LINES = 3


class Ticker:
    """Progress on standard error, as an occasional line, which suits a log as well as a terminal."""

    def __init__(self) -> None:
        self._due = time.monotonic() + _SECONDS_BETWEEN_LINES

    def __call__(self, line: str) -> None:
        if time.monotonic() >= self._due:
            typer.echo(line, err=True)
            self._due = time.monotonic() + _SECONDS_BETWEEN_LINES


def with_progress(dialogues: Iterable["Dialogue"], total: int | None = None) -> Iterator["Dialogue"]:
    """The time left is shown too, if they have a length or `total` is given."""
    tick, started = Ticker(), time.monotonic()
    total = total or length_hint(dialogues)
    for done, dialogue in enumerate(dialogues):
        if 0 < done < total:
            left = timedelta(seconds=round((time.monotonic() - started) / done * (total - done)))
            tick(f"{done:,} of {total:,} dialogues, {left} left")
        elif done:
            tick(f"{done:,} dialogues")
        yield dialogue


def open_corpus(corpus: str, schema: str | None, seed: int) -> "Corpus":
    from rich.console import Console

    from slotwise.corpora import load_corpus

    given = None
    if schema:
        from slotwise.domains import load_domain

        given = load_domain(schema).schema
    with Console(stderr=True).status("Reading the corpus"):
        return load_corpus(corpus, schema=given, seed=seed)


def show_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(*(Column(header, overflow="fold") for header in headers), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(printable(str(cell))) for cell in row))
    console = Console()
    # Only a terminal has a width to fit.
    (console if console.is_terminal else Console(width=200)).print(table, "")


def printable(text: str) -> str:
    """Text from a user's file, with escapes for what a terminal would obey or its encoding lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    return (text if text.isprintable() else repr(text)).encode(encoding, "backslashreplace").decode(encoding)


def show_result(result: "Result", *, as_json: bool, per_slot: bool) -> None:
    if as_json:
        typer.echo(json.dumps(result.to_dict()))
        return
    _show_metrics(result)
    if len(result.per_domain) > 1:
        _show_breakdown("domain", result.per_domain)
    if per_slot and result.per_slot:
        _show_breakdown("slot", result.per_slot)
    typer.echo(f"{result.dialogues:,} dialogues, {result.turns:,} turns, {result.unparsable_turns:,} unparsable")
    typer.echo(printable(result.signature))
    if result.caveat:
        typer.echo(f"Measured on this {result.caveat}, so not comparable with published figures.")


def _show_metrics(result: "Result") -> None:
    headers = ["metric", "score", "95% interval"]
    rows = {
        name: [name, f"{value:6.2f}", "{:.2f} to {:.2f}".format(*result.intervals[name])]
        for name, value in result.metrics.items()
    }
    for name, value in result.human.items():
        rows[name].append(f"{value:6.2f}")
    show_table([*headers, "human replies"] if result.human else headers, rows.values())


def _show_breakdown(kind: str, figures: dict[str, dict[str, float]]) -> None:
    rows = ((name, *(f"{value:6.2f}" for value in values.values())) for name, values in figures.items())
    show_table((kind, *next(iter(figures.values()))), rows)
