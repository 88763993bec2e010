"""`slotwise adapt`"""

from pathlib import Path
from typing import Annotated

import typer

from slotwise.cli.train import ProgressLines, show_stage
from slotwise.errors import needs_extra


def adapt(
    domain: Annotated[str, typer.Argument(help="A table file, a domain.toml or a built-in name.")],
    dialogues: Annotated[Path | None, typer.Option(help="Real dialogues with their states, as JSON Lines.")] = None,
    out: Annotated[Path, typer.Option(help="The folder for the model. It must not exist yet.")] = Path("adapted"),
    model: Annotated[str | None, typer.Option(help="The ranker to start from. For English, the packaged one.")] = None,
    simulated: Annotated[int | None, typer.Option(min=1, help="How many simulated dialogues are learnt.")] = None,
    overrides: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting: training.minutes=10")
    ] = None,
) -> None:
    """Fine-tune the tracker on one domain, and report its accuracy before and after."""
    with needs_extra("train"):
        from slotwise.training import adapting, hardware

    hardware.keep_freed_memory()
    comparisons = adapting.adapt(
        domain,
        out,
        dialogues=dialogues,
        model=model,
        simulated=simulated,
        overrides=overrides,
        on_step=ProgressLines(),
        on_stage=show_stage,
    )
    for title, count, before, after in comparisons:
        figures = f"{after:.1f}" if before is None else f"{before:.1f} before, {after:.1f} after"
        typer.echo(f"Joint goal accuracy on {count} held-out {title} dialogues: {figures}.")
    if len(comparisons) == 1:
        typer.echo(
            "Simulated users flatter it. For a figure on real ones, "
            f"give at least {adapting.FEWEST_TO_HOLD_OUT} with --dialogues."
        )
    typer.echo(f"Saved {out}. Use it with --model.")
