"""Train a recipe's variants for the same few steps, score each on dev, and rewrite the docs' tables.

    python benchmarks/ablations.py RUNS_FOLDER [RECIPE]...

Each variant's score is kept in the folder, so the same command resumes a run that was stopped.
"""

import json
import re
import shutil
from pathlib import Path
from typing import Annotated

import tables
import typer

from slotwise.corpora import load_corpus
from slotwise.files import atomically
from slotwise.pipeline import evaluate
from slotwise.systems import load_model
from slotwise.training.hardware import keep_freed_memory
from slotwise.training.recipe import load_recipe
from slotwise.training.run import train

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


def measure(recipe, folder):
    shutil.rmtree(folder, ignore_errors=True)
    record = train(recipe, folder, lambda update: update.step % 50 or print(f"  step {update.step}/{update.steps}"))
    result = evaluate(load_model(folder).tracker, load_corpus(recipe.corpus), "dev")[0]
    shutil.rmtree(folder)
    kept = ("commit", "hardware", "steps", "training_seconds")
    return {"metrics": result.metrics, "intervals": result.intervals, **{key: record[key] for key in kept}}


def main(runs: Path, recipes: Annotated[list[str] | None, typer.Argument()] = None):
    keep_freed_memory()
    for name in recipes or ABLATIONS:
        common, variants = ABLATIONS[name]
        results = []
        for variant, own in variants.items():
            folder = runs / "-".join([name, *re.findall(r"\w+", variant.lower())])
            scores = folder.with_suffix(".json")
            if not scores.exists():
                print(f"{name}: {variant}")
                measured = measure(load_recipe(name, [*common, *own, "training.dev_dialogues=1"]), folder)
                scores.write_text(json.dumps({"variant": variant, "settings": [*common, *own], **measured}))
            results.append(json.loads(scores.read_text()))
        with atomically(tables.RESULTS / "ablations" / f"{name}.json") as scratch:
            scratch.write_text(json.dumps(results, indent=2) + "\n")
    tables.main()


if __name__ == "__main__":
    typer.run(main)
