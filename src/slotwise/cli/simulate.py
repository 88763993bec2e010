"""`slotwise simulate`: labelled dialogues over any table."""

from pathlib import Path
from typing import Annotated

import typer


def simulate(
    domain: Annotated[str, typer.Argument(help="A table file, a domain.toml or a built-in name.")],
    count: Annotated[int, typer.Option(min=1, help="How many dialogues to write.")] = 1000,
    seed: Annotated[int, typer.Option(help="The same seed gives the same dialogues.")] = 0,
    out: Annotated[Path, typer.Option(help="A new JSON Lines file; end it in .gz to compress.")] = Path(
        "simulated.jsonl"
    ),
) -> None:
    """Write labelled dialogues between a simulated user and the table assistant."""
    from rich.console import Console
    from rich.progress import track

    from slotwise import simulation
    from slotwise.corpora import write_dialogues
    from slotwise.domains import load_rows
    from slotwise.files import refuse_existing

    refuse_existing(out)
    dialogues = simulation.simulate(load_rows(domain), count, seed=seed)
    write_dialogues(out, track(dialogues, "Simulating", total=count, console=Console(stderr=True), transient=True))
    typer.echo(f"Wrote {count:,} dialogues to {out}", err=True)
