"""Score a finished run on its corpus's test split, make it the recipe's current result, and rewrite the docs' tables.

python benchmarks/publish.py MODEL_FOLDER
"""

import json
from pathlib import Path

import tables
import typer

from slotwise.cli.shared import show_result, with_progress
from slotwise.corpora import load_corpus
from slotwise.dialogue import Tracker
from slotwise.files import atomically
from slotwise.metrics import write_predictions
from slotwise.pipeline import evaluate
from slotwise.systems import load_model
from slotwise.systems.classic.config import ClassicConfig
from slotwise.systems.registry import part
from slotwise.systems.saved import read_manifest
from slotwise.training.hardware import keep_freed_memory
from slotwise.training.recipe import Recipe
from slotwise.training.run import RECORD


class InFloats(Tracker):
    """The model before int8. It only tracks, since replies would double the time."""

    def __init__(self, folder):
        system, config = read_manifest(folder)
        if hasattr(config, "precision"):
            config = config.model_copy(update={"precision": "fp32"})
        self.track_batch = part(system, "learner")(config, [], folder).tracker().track_batch


def main(folder: Path):
    keep_freed_memory()
    record = json.loads((folder / RECORD).read_text())
    recipe = Recipe.model_validate(record["config"])
    corpus = load_corpus(recipe.corpus)

    def scored(tracker):
        return evaluate(tracker, corpus, recipe.test_split, protocol=recipe.protocol, progress=with_progress)

    result, predictions = scored(load_model(folder).tracker)
    show_result(result, as_json=False, per_slot=False)
    is_rounded = not isinstance(recipe.model_settings(), ClassicConfig)
    published = {
        **result.to_dict(),
        **({"full_precision_metrics": scored(InFloats(folder))[0].metrics} if is_rounded else {}),
        "trained_on_requests": any(labels.requests for each in corpus.split("train") for labels in each.labels),
        **record,
    }
    with atomically(tables.RESULTS / f"{record['recipe']}.jsonl.gz") as scratch:
        write_predictions(scratch, predictions)
    with atomically(tables.RESULTS / f"{record['recipe']}.json") as scratch:
        scratch.write_text(json.dumps(published, indent=2) + "\n")
    tables.main()


if __name__ == "__main__":
    typer.run(main)
