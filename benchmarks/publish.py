"""Score a finished run on its corpus's test split, make it the recipe's current result, and rewrite the docs' tables.

python benchmarks/publish.py MODEL_FOLDER
python benchmarks/publish.py focus
python benchmarks/publish.py default --corpus multiwoz21

Of the folder of `train --seeds`, the first seed's run is the result, and every seed's figures stand beside it.
"""

import json
from pathlib import Path
from typing import Annotated

import plots
import tables
import typer
from experiments import GENERATIVE, amending_gain, in_floats

from slotwise.cli.shared import show_result, with_progress
from slotwise.corpora import load_corpus
from slotwise.dialogue import Tracker
from slotwise.files import atomically
from slotwise.metrics import score, write_predictions
from slotwise.pipeline import evaluate
from slotwise.policy import SchemaPolicy, assume_booked
from slotwise.resources import keep_freed_memory
from slotwise.systems import load_model
from slotwise.systems.saved import FOCUS_MODELS, find_model, read_manifest, seed_folders
from slotwise.training.recipe import Recipe
from slotwise.training.run import RECORD


def record_of(model):
    if model not in FOCUS_MODELS:
        return json.loads((find_model(model) / RECORD).read_text())
    name = f"{model}-dstc2"  # The rule tracker has no run.
    return {"recipe": name, "config": {"name": name, "system": "focus", "corpus": "dstc2", "protocol": "dstc2"}}


class StatesAlone(Tracker):
    """Replies would double the time."""

    def __init__(self, tracker):
        self.track_batch = tracker.track_batch


def main(model: str, corpus_name: Annotated[str, typer.Option("--corpus", help="In place of the recipe's own.")] = ""):
    keep_freed_memory()
    seeded = seed_folders(model)
    model, *others = seeded.values() or [model]
    record = record_of(model)
    recipe = Recipe.model_validate(record["config"])
    corpus = load_corpus(corpus_name or recipe.corpus)

    def scored(tracker, responder=None):
        split, protocol = recipe.test_split, recipe.protocol
        return evaluate(tracker, corpus, split, responder=responder, protocol=protocol, progress=with_progress)

    # The ranker is served with the table policy, so where there are goals it is scored with it.
    responder = SchemaPolicy(assume_booked) if recipe.system == "ranker" and corpus.goals else None
    result, predictions = scored(load_model(model).tracker, responder)
    show_result(result, as_json=False, per_slot=False)
    strict = score(corpus, recipe.test_split, predictions) if recipe.protocol == "sequicity" else None
    published = {
        **result.to_dict(),
        **({"strict": {"metrics": strict.metrics, "intervals": strict.intervals}} if strict else {}),
        "trained_on_requests": any(labels.requests for each in corpus.split("train") for labels in each.labels),
        **record,
    }
    if corpus_name:
        published["scored_on"] = {"corpus": corpus_name, "split": recipe.test_split, "left_out": []}
    elif recipe.system in ("ranker", *GENERATIVE):
        tracker = StatesAlone(in_floats(Path(model), read_manifest(Path(model))[1]))
        published["full_precision_metrics"] = scored(tracker)[0].metrics
    if "draft_joint_goal_accuracy" in result.metrics:
        published["amending"] = amending_gain(corpus, recipe.test_split, predictions)
    if others:
        results = [result, *(scored(load_model(other).tracker, responder)[0] for other in others)]
        # A model with a domain held out is judged on that domain.
        figures = [it.per_domain[recipe.held_out[0]] if recipe.held_out else it.metrics for it in results]
        published["seeds"] = dict(zip(seeded, figures, strict=True))
    write(record["recipe"] + f"-{corpus_name}" * bool(corpus_name), published, predictions)


def write(name, published, predictions):
    with atomically(tables.RESULTS / f"{name}.jsonl.gz") as scratch:
        write_predictions(scratch, predictions)
    with atomically(tables.RESULTS / f"{name}.json") as scratch:
        scratch.write_text(json.dumps(published, indent=2) + "\n")
    tables.main()
    plots.main()


if __name__ == "__main__":
    typer.run(main)
