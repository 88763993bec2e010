"""Time packed training against one sequence for each turn, with neither padded.

    python benchmarks/packing_speed.py [RECIPE] [--dialogues N]

Each trains for one epoch on the same sample of dialogues, in the order packed, plain, plain, packed.
"""

import json
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from slotwise.resources import keep_freed_memory
from slotwise.training.recipe import load_recipe
from slotwise.training.run import train


def epoch_seconds(recipe):
    """From the end of the first step to that of the last but one, which leaves out loading, scoring and saving."""
    moments = []
    with TemporaryDirectory() as scratch:
        record = train(recipe, Path(scratch) / "model", on_step=lambda _: moments.append(time.perf_counter()))
    return moments[-2] - moments[0], record["hardware"]


def main(recipe: Annotated[str, typer.Argument()] = "simpletod-multiwoz21", dialogues: int = 30):
    keep_freed_memory()
    seconds = {"true": 0.0, "false": 0.0}
    for packed in ("true", "false", "false", "true"):
        settings = [f"dialogues={dialogues}", f"model.packed={packed}", "training.epochs=1", "training.dev_dialogues=1"]
        taken, hardware = epoch_seconds(load_recipe(recipe, settings))
        seconds[packed] += taken / 2
        typer.echo(f"packed = {packed}: {taken:.1f} s", err=True)
    print(json.dumps({"hardware": hardware, "times_faster": round(seconds["false"] / seconds["true"], 2)}, indent=2))


if __name__ == "__main__":
    typer.run(main)
