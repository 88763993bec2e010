"""Train a recipe's variants for the same steps, score each on dev, and rewrite the docs' tables.

    python benchmarks/ablations.py RUNS_FOLDER [RECIPE]...

Each variant's score is kept in the folder, so the same command resumes a run that was stopped.
"""

from pathlib import Path
from typing import Annotated

import typer
from experiments import Variant, compare

# For each recipe, what all its variants change, and then what each does.
ABLATIONS = {
    "simpletod-woz2": (
        ["dialogues=300", "training.epochs=1", "training.batch_size=2", "training.dev_dialogues=1"],
        {
            "The recipe": [],
            "No markers": ["model.markers=false"],
            "No pretraining": ["model.pretrained=false", "model.train_embeddings=true"],
            "GPT-2": ["model.backbone=openai-community/gpt2"],
        },
    ),
    "agdst-woz2": (
        ["dialogues=300", "training.epochs=1", "training.batch_size=8", "training.dev_dialogues=1"],
        {
            "The recipe: heuristic sampling, previous state": [],
            "Random sampling": ["model.sampling=random"],
            "No sampling": ["model.sampling=none"],
            "One pass": ["model.passes=1"],
            "History": ["model.inputs=history"],
            "History and previous state": ["model.inputs=both"],
            "No special tokens": ["model.special_tokens=false"],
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


def variants_of(recipe):
    common, variants = ABLATIONS[recipe]
    return [Variant(title, recipe, [*common, *own]) for title, own in variants.items()]


def main(runs: Path, recipes: Annotated[list[str] | None, typer.Argument()] = None):
    for name in recipes or ABLATIONS:
        compare(runs, f"ablations/{name}", variants_of(name))


if __name__ == "__main__":
    typer.run(main)
