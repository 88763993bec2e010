"""Training a recipe's variants and scoring each, for the scripts beside this one."""

import json
import re
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

import tables
import torch

from slotwise.corpora import load_corpus
from slotwise.files import atomically
from slotwise.metrics import comparison
from slotwise.metrics.protocols import strict
from slotwise.pipeline import evaluate
from slotwise.resources import keep_freed_memory
from slotwise.systems import load_model
from slotwise.systems.registry import part
from slotwise.systems.saved import read_manifest
from slotwise.training.recipe import load_recipe
from slotwise.training.run import RECORD, train

GENERATIVE = ("simpletod", "agdst")


class Variant(NamedTuple):
    title: str
    recipe: str
    settings: list[str]
    weights_of: "Variant | None" = None
    """It differs from that variant only as it runs, so it needs no training of its own."""


def compare(runs, name, variants, **options):
    """Write `results/NAME.json`. Each variant's model and score are kept under `runs`, so a stopped run resumes."""
    return write_results(name, [measured(runs, name, variant, **options) for variant in variants])


def write_results(name, results):
    with atomically(tables.RESULTS / f"{name}.json") as scratch:
        scratch.write_text(json.dumps(results, indent=2) + "\n")
    tables.main()
    return results


def measured(runs, name, variant, corpus=None, group=None, split="dev"):
    """`corpus` replaces the recipe's own. `group` maps a corpus and its predictions to each (right, whole)."""
    scores = _folder(runs, name, variant).with_suffix(".json")
    if not scores.exists():
        folder = trained(runs, name, variant.weights_of or variant, corpus)
        record = json.loads((folder / RECORD).read_text())
        loaded, protocol = load_corpus(record["config"]["corpus"]), record["config"]["protocol"]
        recipe = load_recipe(variant.recipe, variant.settings)
        tracker = (
            in_floats(folder, recipe.model_settings()) if recipe.system in GENERATIVE else load_model(folder).tracker
        )
        result, predictions = evaluate(tracker, loaded, split, protocol=protocol)
        figures = {
            "variant": variant.title,
            "recipe": variant.recipe,
            "settings": variant.settings,
            "signature": result.signature,
            "metrics": result.metrics,
            "intervals": result.intervals,
            **({"per_domain": result.per_domain} if len(result.per_domain) > 1 else {}),
            **(
                {"amending": amending_gain(loaded, split, predictions)}
                if predictions[0].turns[0].draft is not None
                else {}
            ),
            **({"groups": group(loaded, predictions)} if group else {}),
            **{key: record[key] for key in ("commit", "hardware", "steps", "training_seconds")},
        }
        scores.write_text(json.dumps(figures))
    return json.loads(scores.read_text())


def trained(runs, name, variant, corpus=None):
    """The folder of the variant's model."""
    if not (folder := _folder(runs, name, variant)).exists():
        keep_freed_memory()
        print(f"{name}: {variant.title}", flush=True)
        recipe = load_recipe(variant.recipe, [*variant.settings, *([f"corpus={corpus}"] if corpus else [])])
        train(recipe, folder, on_step=lambda it: it.step % 200 or print(f"  step {it.step}/{it.steps}", flush=True))
    return folder


def in_floats(folder, config):
    """A saved model's tracker before int8, on a GPU if there is one."""
    if hasattr(config, "precision"):
        config = config.model_copy(update={"precision": "fp32"})
    learner = part(read_manifest(folder)[0], "learner")(config, [], folder)
    learner.network.to("cuda" if torch.cuda.is_available() else "cpu")
    return learner.tracker()


def amending_gain(corpus, split, predictions):
    """AG-DST's states against their own drafts, by a paired bootstrap, and how many turns it mends and breaks."""
    drafts = [replace(it, turns=tuple(replace(turn, state=turn.draft) for turn in it.turns)) for it in predictions]
    gain = comparison.compare(corpus, split, drafts, predictions).metrics["joint_goal_accuracy"]
    outcomes = Counter(
        tuple(not strict(corpus, labels, state).wrong for state in (turn.draft, turn.state))
        for dialogue, prediction in zip(corpus.split(split), predictions, strict=True)
        for labels, turn in zip(dialogue.labels, prediction.turns, strict=True)
    )
    return {**gain._asdict(), "mended": outcomes[False, True], "broken": outcomes[True, False]}


def _folder(runs, name, variant):
    return runs / "-".join(re.findall(r"\w+", f"{name} {variant.title}".lower()))
