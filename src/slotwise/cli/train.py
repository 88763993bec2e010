"""`slotwise train` and `slotwise adapt`"""

import time
from datetime import timedelta
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Annotated

import typer

from slotwise.errors import needs_extra
from slotwise.resources import keep_freed_memory

if TYPE_CHECKING:
    from slotwise.training.loop import Update

SECONDS_BETWEEN_LINES = 15

show_stage = partial(typer.echo, err=True)


def train(
    recipe: Annotated[str, typer.Argument(help="A packaged recipe's name, or a TOML file.")],
    out: Annotated[Path, typer.Option(help="The folder for the model. It must not exist yet.")],
    overrides: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting: training.epochs=2")
    ] = None,
    seeds: Annotated[
        int | None, typer.Option(min=2, metavar="N", help="Train N times, into OUT/seed-0 and so on, for a mean.")
    ] = None,
) -> None:
    """Train a model. Run the same command again to resume a run that was stopped."""
    from slotwise.systems.saved import seed_folder
    from slotwise.training import load_recipe, run

    loaded = load_recipe(recipe, overrides)
    with needs_extra("train"):
        from slotwise.training import hardware

    keep_freed_memory()
    if hardware.is_launched_alone():
        show_stage("accelerate started one process, not several. Give it --multi_gpu, even on CPUs.")
    if not hardware.is_first_process():
        run.train(loaded, out, seeds=seeds)
        return
    result = run.train(loaded, out, seeds=seeds, on_step=ProgressLines(), on_stage=show_stage)
    if (processes := hardware.process_group(loaded.training.device).num_processes) > 1:
        show_stage(f"{processes} processes shared each batch.")
    criteria = " / ".join(loaded.training.criteria)
    for record in result["seeds"].values() if seeds else [result]:
        if record["steps"] < record["planned_steps"]:
            show_stage(f"training.minutes ran out at step {record['steps']} of {record['planned_steps']}.")
        folder = seed_folder(out, record["seed"]) if seeds else out
        typer.echo(f"Saved {folder}: step {record['chosen_step']}, with dev {criteria} {run.dev_score(record)}.")
    if seeds:
        mean, deviation = result["mean"], result["deviation"]
        typer.echo(f"Over {seeds} seeds, dev {criteria} has mean {mean:.2f} and standard deviation {deviation:.2f}.")


class ProgressLines:
    """Lines, not a bar, since long runs are read from their logs."""

    def __init__(self) -> None:
        self._losses: list[float] = []
        self._due = 0.0

    def __call__(self, update: "Update") -> None:
        self._losses.append(update.loss)
        if update.dev_score is None and time.monotonic() < self._due:
            return
        dev = "" if update.dev_score is None else f"  dev {update.dev_score:.2f}"
        typer.echo(
            f"epoch {update.epoch}  step {update.step}/{update.steps}  loss {fmean(self._losses):.3f}  "
            f"{timedelta(seconds=round(update.seconds_left))} left{dev}",
            err=True,
        )
        self._losses, self._due = [], time.monotonic() + SECONDS_BETWEEN_LINES


def adapt(
    domain: Annotated[str, typer.Argument(help="A table file, a domain.toml or a built-in name.")],
    dialogues: Annotated[Path | None, typer.Option(help="Real dialogues with their states, as JSON Lines.")] = None,
    out: Annotated[Path, typer.Option(help="The folder for the model. It must not exist yet.")] = Path("adapted"),
    model: Annotated[
        str | None,
        typer.Option(help="The ranker to start from. By default, the packaged one."),
    ] = None,
    simulated: Annotated[int | None, typer.Option(min=1, help="How many simulated dialogues are learnt.")] = None,
    overrides: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting: training.minutes=10")
    ] = None,
) -> None:
    """Fine-tune the tracker on one domain, and report its accuracy before and after."""
    from slotwise.training import adapting

    keep_freed_memory()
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
    if not comparisons:
        typer.echo(
            "There is nothing to learn: the packaged model reads this language, and has learnt from the same simulated "
            "users. Give real dialogues with --dialogues, or train anyway with --simulated 900.\n"
            f"Saved the packaged model, unchanged, as {out}."
        )
        return
    for title, count, before, after in comparisons:
        figures = f"{after:.1f}" if before is None else f"{before:.1f} before, {after:.1f} after"
        typer.echo(f"Joint goal accuracy on {count} held-out {title} dialogues: {figures}.")
    if len(comparisons) == 1:
        typer.echo(
            "Simulated users flatter it. For a figure on real ones, "
            f"give at least {adapting.FEWEST_TO_HOLD_OUT} with --dialogues."
        )
    typer.echo(f"Saved {out}. Use it with --model.")
