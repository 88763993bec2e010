"""Training a recipe's variants and scoring each on dev, for `ablations.py` and `claims.py`."""

import json
import re
import shutil
from typing import NamedTuple

import tables

from slotwise.corpora import load_corpus
from slotwise.files import atomically
from slotwise.pipeline import evaluate
from slotwise.systems import load_model
from slotwise.training.hardware import keep_freed_memory
from slotwise.training.recipe import load_recipe
from slotwise.training.run import train


class Variant(NamedTuple):
    title: str
    recipe: str
    settings: list[str]


def compare(runs, name, variants, corpus=None, group=None):
    """Write `results/NAME.json`. Each variant's score is kept under `runs`, so that a stopped run resumes.

    `corpus` replaces the recipes' own. `group` maps a corpus and its dev predictions to (right, whole) for each group.
    """
    keep_freed_memory()
    results = []
    for title, recipe, settings in variants:
        folder = runs / "-".join(re.findall(r"\w+", f"{name} {title}".lower()))
        scores = folder.with_suffix(".json")
        if not scores.exists():
            print(f"{name}: {title}", flush=True)
            loaded = load_recipe(recipe, [*settings, *([f"corpus={corpus}"] if corpus else [])])
            measured = {"variant": title, "recipe": recipe, "settings": settings, **_measure(loaded, folder, group)}
            scores.write_text(json.dumps(measured))
        results.append(json.loads(scores.read_text()))
    with atomically(tables.RESULTS / f"{name}.json") as scratch:
        scratch.write_text(json.dumps(results, indent=2) + "\n")
    tables.main()
    return results


def _measure(recipe, folder, group):
    shutil.rmtree(folder, ignore_errors=True)
    record = train(recipe, folder, lambda it: it.step % 200 or print(f"  step {it.step}/{it.steps}", flush=True))
    corpus = load_corpus(recipe.corpus)
    result, predictions = evaluate(load_model(folder).tracker, corpus, "dev", protocol=recipe.protocol)
    shutil.rmtree(folder)
    return {
        "metrics": result.metrics,
        "intervals": result.intervals,
        **({"groups": group(corpus, predictions)} if group else {}),
        **{key: record[key] for key in ("commit", "hardware", "steps", "training_seconds")},
    }
