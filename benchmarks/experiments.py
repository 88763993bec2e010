"""Training a recipe's variants and scoring each, for the scripts beside this one."""

import json
import re
from typing import NamedTuple

import tables

from slotwise.corpora import load_corpus
from slotwise.files import atomically
from slotwise.pipeline import evaluate
from slotwise.systems import load_model
from slotwise.training.hardware import keep_freed_memory
from slotwise.training.recipe import load_recipe
from slotwise.training.run import RECORD, train


class Variant(NamedTuple):
    title: str
    recipe: str
    settings: list[str]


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
        folder = trained(runs, name, variant, corpus)
        record = json.loads((folder / RECORD).read_text())
        loaded, protocol = load_corpus(record["config"]["corpus"]), record["config"]["protocol"]
        result, predictions = evaluate(load_model(folder).tracker, loaded, split, protocol=protocol)
        figures = {
            "variant": variant.title,
            "recipe": variant.recipe,
            "settings": variant.settings,
            "signature": result.signature,
            "metrics": result.metrics,
            "intervals": result.intervals,
            **({"per_domain": result.per_domain} if len(result.per_domain) > 1 else {}),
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
        train(recipe, folder, lambda it: it.step % 200 or print(f"  step {it.step}/{it.steps}", flush=True))
    return folder


def _folder(runs, name, variant):
    return runs / "-".join(re.findall(r"\w+", f"{name} {variant.title}".lower()))
