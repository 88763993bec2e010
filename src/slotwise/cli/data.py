"""`slotwise data`"""

import json
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import typer

from slotwise.cli import shared
from slotwise.errors import unknown

if TYPE_CHECKING:
    from slotwise.corpora import Findings

_EXAMPLES = 3

app = typer.Typer(help="List, download and check corpora.", no_args_is_help=True)


@app.command("list")
def list_corpora() -> None:
    """Show the corpora that have names, and which of them are here."""
    from slotwise.corpora import GENERATED, RELEASES, data_folder

    rows = [(name, it.title, it.licence, "yes" if it.is_present else "no") for name, it in RELEASES.items()]
    rows += [(name, it.title, "MIT", "made when needed") for name, it in GENERATED.items()]
    shared.show_table(("name", "corpus", "licence", "here"), rows)
    typer.echo(f"They are kept in {data_folder()}, which SLOTWISE_DATA changes. Get one: slotwise data download NAME")


@app.command()
def download(name: Annotated[str, typer.Argument(help="A name from `slotwise data list`.")]) -> None:
    """Fetch a corpus from its authors' repository, at a pinned commit."""
    from slotwise.corpora import download as downloads

    tick = shared.Ticker()

    def show(title: str, received: int, expected: int) -> None:
        tick(f"{title}: {received / 1e6:.1f}" + (f" of {expected / 1e6:.1f} MB" if expected else " MB"))

    typer.echo(f"Saved {name} in {downloads.download(name, show)}")


@app.command()
def check(
    corpus: shared.CorpusArgument,
    schema: shared.SchemaOption = None,
    seed: shared.SeedOption = 0,
    as_json: shared.JsonOption = False,
) -> None:
    """Count a corpus, and find unknown slots and values that never occur in the text. Unknown slots are an error."""
    from slotwise.corpora import check_corpus

    loaded = shared.open_corpus(corpus, schema, seed)
    findings = check_corpus(loaded)
    if as_json:
        typer.echo(json.dumps(findings.to_dict()))
    else:
        _show(findings)
    for key, dialogues in findings.unknown_slots.items():
        raise unknown("slot", key, loaded.schema.slots, place=f"{loaded.name}, {shared.printable(dialogues[0])}")


def _show(findings: "Findings") -> None:
    typer.echo(shared.printable(findings.corpus) + (f" ({findings.caveat})" if findings.caveat else "") + "\n")
    shared.show_table(
        ("split", "dialogues", "in the release", "turns", "turns with a state"),
        (
            (split, counts.dialogues, counts.dialogues_in_release or "-", counts.turns, counts.turns_with_state)
            for split, counts in findings.splits.items()
        ),
    )
    unknown_slots = {key: dict.fromkeys(dialogues, 1) for key, dialogues in findings.unknown_slots.items()}
    for title, found in (
        ("Unknown slots", unknown_slots),
        ("Values outside a closed slot's list", findings.unlisted_values),
        ("Values that never occur in their dialogue's text", findings.unsaid_values),
    ):
        typer.echo(f"{title}:" if found else f"{title}: none")
        if found:
            shared.show_table(
                ("slot", "cases", "such as"),
                ((key, sum(cases.values()), "; ".join(islice(cases, _EXAMPLES))) for key, cases in found.items()),
            )
