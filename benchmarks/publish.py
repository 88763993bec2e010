"""Score a finished run on its corpus's test split, make it the recipe's current result, and rewrite the docs' tables.

python benchmarks/publish.py MODEL_FOLDER
python benchmarks/publish.py focus
"""

import json
from pathlib import Path

import plots
import tables
import typer

from slotwise.cli.shared import show_result, with_progress
from slotwise.corpora import load_corpus
from slotwise.dialogue import Tracker
from slotwise.files import atomically
from slotwise.metrics import score, write_predictions
from slotwise.pipeline import evaluate
from slotwise.policy import SchemaPolicy, assume_booked
from slotwise.systems import load_model
from slotwise.systems.registry import part
from slotwise.systems.saved import FOCUS_MODELS, read_manifest
from slotwise.training.hardware import keep_freed_memory
from slotwise.training.recipe import Recipe
from slotwise.training.run import RECORD

# The rule tracker has no run, so this stands for a run's record.
FOCUS = {
    "recipe": "focus-dstc2",
    "config": {"name": "focus-dstc2", "system": "focus", "corpus": "dstc2", "protocol": "dstc2"},
}


class InFloats(Tracker):
    """The model before int8. It only tracks, since replies would double the time."""

    def __init__(self, folder):
        system, config = read_manifest(folder)
        if hasattr(config, "precision"):
            config = config.model_copy(update={"precision": "fp32"})
        self.track_batch = part(system, "learner")(config, [], folder).tracker().track_batch


def main(model: str):
    keep_freed_memory()
    record = FOCUS if model in FOCUS_MODELS else json.loads((Path(model) / RECORD).read_text())
    recipe = Recipe.model_validate(record["config"])
    corpus = load_corpus(recipe.corpus)

    def scored(tracker, responder=None):
        split, protocol = recipe.test_split, recipe.protocol
        return evaluate(tracker, corpus, split, responder=responder, protocol=protocol, progress=with_progress)

    # The ranker is served with the table policy, so where there are goals it is scored with it.
    responder = SchemaPolicy(assume_booked) if recipe.system == "ranker" and corpus.goals else None
    result, predictions = scored(load_model(model).tracker, responder)
    show_result(result, as_json=False, per_slot=False)
    is_int8 = recipe.system in ("ranker", "simpletod", "agdst")
    strict = score(corpus, recipe.test_split, predictions) if recipe.protocol == "sequicity" else None
    published = {
        **result.to_dict(),
        **({"full_precision_metrics": scored(InFloats(Path(model)))[0].metrics} if is_int8 else {}),
        **({"strict": {"metrics": strict.metrics, "intervals": strict.intervals}} if strict else {}),
        "trained_on_requests": any(labels.requests for each in corpus.split("train") for labels in each.labels),
        **record,
    }
    write(record["recipe"], published, predictions)


def write(name, published, predictions):
    with atomically(tables.RESULTS / f"{name}.jsonl.gz") as scratch:
        write_predictions(scratch, predictions)
    with atomically(tables.RESULTS / f"{name}.json") as scratch:
        scratch.write_text(json.dumps(published, indent=2) + "\n")
    tables.main()
    plots.main()


if __name__ == "__main__":
    typer.run(main)
