"""Train a recipe's variants for the same few steps, score each on dev, and rewrite the docs' tables.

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
        ["dialogues=300", "training.epochs=1", "training.batch_size=2"],
        {
            "The recipe": [],
            "No markers": ["model.markers=false"],
            "No pretraining": ["model.pretrained=false", "model.train_embeddings=true"],
            "GPT-2": ["model.backbone=openai-community/gpt2"],
        },
    ),
    "agdst-woz2": (
        ["dialogues=300", "training.epochs=1", "training.batch_size=8"],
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
}


def main(runs: Path, recipes: Annotated[list[str] | None, typer.Argument()] = None):
    for name in recipes or ABLATIONS:
        common, variants = ABLATIONS[name]
        settings = {title: [*common, *own, "training.dev_dialogues=1"] for title, own in variants.items()}
        compare(runs, f"ablations/{name}", [Variant(title, name, each) for title, each in settings.items()])


if __name__ == "__main__":
    typer.run(main)
