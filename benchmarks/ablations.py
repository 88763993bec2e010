"""Train a recipe's variants for the same steps, score each on dev, and rewrite the docs' tables.

    python benchmarks/ablations.py RUNS_FOLDER [RECIPE]...

Each variant's score is kept in the folder, so the same command resumes a run that was stopped.
"""

from pathlib import Path
from typing import Annotated

import typer
from experiments import Variant, compare

ONE_DEV_SCORE = ["training.choose_from=1", "training.dev_dialogues=1"]
# From the paper's AG-DST to the recipe's, one step at a time.
PAPER = ["model.mark_names=false", "model.amending_exchanges=1", "model.inherited_rate=0", "model.rollout_share=0"]
NAMES = [*PAPER, "model.mark_names=true"]
EXCHANGES = [*NAMES, "model.amending_exchanges=2"]
INHERITED = [*EXCHANGES, "model.inherited_rate=0.3"]
# For each recipe, what all its variants change, and then what each does.
ABLATIONS = {
    "simpletod-woz2": (
        ["training.epochs=10", *ONE_DEV_SCORE],
        {
            "The recipe": [],
            "No markers": ["model.markers=false"],
            "No pretraining": ["model.pretrained=false", "model.train_embeddings=true"],
            "GPT-2": ["model.backbone=openai-community/gpt2"],
        },
    ),
    "simpletod-multiwoz21": (
        ["training.epochs=2", "training.batch_size=8", *ONE_DEV_SCORE],
        {
            "Dynamic database": [],
            "Oracle database": ["model.database=oracle"],
            "No database": ["model.database=none"],
            "Three models": ["model.models=3"],
        },
    ),
    "agdst-woz2": (
        ["training.epochs=8", *PAPER, *ONE_DEV_SCORE],
        {
            "Two passes, previous state": [],
            "One pass": ["model.passes=1"],
            "History": ["model.inputs=history"],
            "No special tokens": ["model.special_tokens=false"],
        },
    ),
    "agdst-multiwoz21": (
        ["training.epochs=2", *ONE_DEV_SCORE],
        {
            "Random sampling": [*PAPER, "model.sampling=random"],
            "Heuristic sampling": PAPER,
            "And names marked": NAMES,
            "And the previous exchange": EXCHANGES,
            "And inherited errors": INHERITED,
            "And rollouts": [*INHERITED, "model.rollout_share=0.3"],
        },
    ),
    "sequicity-camrest676": (
        [],
        {
            "The recipe": [],
            "No copying": ["model.copying=false"],
            "No belief span": ["model.belief_span=false"],
            "No database signal": ["model.match_classes=0"],
            "No reinforcement learning": ["model.reinforcement=0"],
        },
    ),
}
# These differ from their recipe's first variant only as they run.
SAME_WEIGHTS = {"Oracle database"}


def variants_of(recipe):
    common, own = ABLATIONS[recipe]
    variants = [Variant(title, recipe, [*common, *settings]) for title, settings in own.items()]
    return [it._replace(weights_of=variants[0]) if it.title in SAME_WEIGHTS else it for it in variants]


def main(runs: Path, recipes: Annotated[list[str] | None, typer.Argument()] = None):
    for name in recipes or ABLATIONS:
        compare(runs, f"ablations/{name}", variants_of(name))


if __name__ == "__main__":
    typer.run(main)
