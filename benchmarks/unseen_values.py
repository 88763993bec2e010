"""Sequicity, with and without copying, on CamRest test dialogues whose foods are replaced by made-up words.

    python benchmarks/unseen_values.py RUNS_FOLDER

It uses the models of `ablations.py` in the same folder, and trains them if they are not there.
"""

from dataclasses import replace
from pathlib import Path
from random import Random

import typer
from ablations import variants_of
from experiments import trained, write_results

from slotwise.corpora import load_corpus
from slotwise.pipeline import evaluate
from slotwise.simulation import read_phrasebooks
from slotwise.simulation.phrases import Phrasebook, Phraser
from slotwise.systems import load_model
from slotwise.systems.shared.augmentation import with_swaps

RECIPE = "sequicity-camrest676"
SHARES = (0, 0.25, 0.5, 0.75, 1)


def with_unseen_foods(corpus, share):
    """A larger share replaces the same foods, and more."""
    phraser = Phraser(Phrasebook(read_phrasebooks("en")), Random(0))
    foods = phraser.rng.sample(foods := corpus.schema.slots["restaurant.food"].values, len(foods))
    swaps = {food: phraser.say("invented.word") for food in foods[: round(share * len(foods))]}
    dialogues = [with_swaps(dialogue, swaps, foods) for dialogue in corpus.split("test")]
    return replace(corpus, readers={**corpus.readers, "test": dialogues.copy})


def main(runs: Path):
    corpus, results = load_corpus("camrest676"), []
    for variant in variants_of(RECIPE)[:2]:
        tracker = load_model(trained(runs, f"ablations/{RECIPE}", variant)).tracker
        scores = {share: evaluate(tracker, with_unseen_foods(corpus, share), "test")[0] for share in SHARES}
        results.append(
            {"variant": variant.title, "entity_match": {it: scores[it].metrics["entity_match"] for it in SHARES}}
        )
    write_results("claims/unseen-values", results)


if __name__ == "__main__":
    typer.run(main)
