"""`slotwise simulate`: labelled dialogues over any table."""

from pathlib import Path
from typing import Annotated, Any

import typer

_SEED_RESPONSES = 100


def simulate(
    domain: Annotated[str, typer.Argument(help="A table file, a domain.toml, an SGD schema.json or a built-in name.")],
    count: Annotated[int, typer.Option(min=1, help="How many dialogues to write.")] = 1000,
    seed: Annotated[int, typer.Option(help="The same seed gives the same dialogues.")] = 0,
    out: Annotated[Path, typer.Option(help="A new JSON Lines file; end it in .gz to compress.")] = Path(
        "simulated.jsonl"
    ),
    spoken: Annotated[
        bool, typer.Option("--spoken", help="As in SimDial: speech is misheard, and an operator queries aloud.")
    ] = False,
    rates: Annotated[
        list[str] | None, typer.Option("--set", metavar="BEHAVIOUR=RATE", help="Change a rate: hesitation=0.3")
    ] = None,
    phrasebooks: Annotated[
        list[Path] | None, typer.Option("--phrasebook", metavar="FILE", help="A TOML file of more wording.")
    ] = None,
    seed_responses: Annotated[
        Path | None, typer.Option(metavar="FILE", help="With --spoken, also write ZSDG's seeds to a new TSV file.")
    ] = None,
) -> None:
    """Write labelled dialogues between a simulated user and a system."""
    from functools import partial

    from rich.console import Console
    from rich.progress import track

    from slotwise import simulation
    from slotwise.corpora import write_dialogues, write_seeds
    from slotwise.corpora.lines import refuse_unwritable
    from slotwise.corpora.seeds import draw_seeds
    from slotwise.errors import SlotwiseError
    from slotwise.resources import collector_paused
    from slotwise.simulation import sources

    if seed_responses and not spoken:
        raise SlotwiseError("--seed-responses needs --spoken, since only the operator's replies have acts. Add it.")
    for path in filter(None, (out, seed_responses)):
        refuse_unwritable(path)
    behaviour = (simulation.SPOKEN if spoken else simulation.Behaviour()).changed(rates or ())
    with collector_paused():
        database, book = simulation.open_domain(domain, phrasebooks or (), spoken)
    options: dict[str, Any] = {"behaviour": behaviour, "system": "operator" if spoken else "assistant"}
    make = partial(simulation.simulate, database, phrasebook=book, **options)
    if count < sources.WORTH_SHARING:
        dialogues = make(count=count, seed=seed)
    else:
        dialogues = sources.simulate_in_parallel(domain, count, phrasebooks or (), seed=seed, **options)
    write_dialogues(out, track(dialogues, "Simulating", total=count, console=Console(stderr=True), transient=True))
    typer.echo(f"Wrote {count:,} dialogues to {out}", err=True)
    if seed_responses:
        # From other dialogues, so that those just written can serve as a test.
        seeds = draw_seeds(make(count=_SEED_RESPONSES, seed=~seed), database.schema, _SEED_RESPONSES)
        write_seeds(seed_responses, seeds)
        typer.echo(f"Wrote {len(seeds):,} seed responses to {seed_responses}", err=True)
