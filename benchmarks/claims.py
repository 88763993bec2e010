"""Each classic paper's central claim as an experiment on dev, which rewrites its table in the docs.

python benchmarks/claims.py RUNS_FOLDER [window | vectors | rare-values | unknown-values]...
"""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import plots
import typer
from experiments import Variant, compare
from matplotlib.figure import Figure

from slotwise.corpora import load_corpus, write_dialogues
from slotwise.corpora.values import count_values
from slotwise.dialogue import DONTCARE, flatten
from slotwise.errors import unknown

FOOD = "restaurant.food"
UNKNOWN_SHARE = 0.35
# For each corpus, the epochs and the rates.
DROPOUT_TRIALS = {"woz2": (10, (0, 0.05, 0.1, 0.2, 0.4)), "dstc2": (5, (0, 0.1, 0.4))}
FREQUENCIES = {"Met 0 to 4 times": range(5), "5 to 19": range(5, 20), "20 or more": range(20, 10**6)}


def window(runs):
    """Henderson et al.: a longer window helps. The other rows are the paper's features and training regimes."""
    variants = {f"Window of {turns}": f"model.window={turns}" for turns in (1, 2, 4, 10)}
    variants["Window of 10, SLU scores alone"] = "model.feature_families=1"
    variants["Window of 10, shared and not tuned"] = "model.sharing=shared"
    variants["Window of 10, a network for each slot"] = "model.sharing=per_slot"
    compare(runs, "claims/window", [Variant(title, "window-dnn-dstc2", [own]) for title, own in variants.items()])


def vectors(runs):
    """Mrkšić et al.: pretrained word vectors beat random ones."""
    variants = [
        Variant(f"{title}, seed {seed}", "nbt-cnn-woz2", [f"model.vectors={source}", f"seed={seed}"])
        for title, source in {"Pretrained": "encoder", "Random": "random"}.items()
        for seed in (0, 1)
    ]
    compare(runs, "claims/vectors", variants)


def rare_values(runs):
    """Zhong et al.: the global modules help rare values. Swapping is off, since it would make every value common."""
    common = ["model.value_swapping=0", "model.hidden=100", "training.learning_rate=3e-3", "training.epochs=20"]
    titles = {"Global and local": "both", "Without the global modules": "local", "Without the local modules": "global"}
    variants = [Variant(title, "glad-woz2", [*common, f"model.modules={kept}"]) for title, kept in titles.items()]
    compare(runs, "claims/rare-values", variants, group=by_frequency)


def unknown_values(runs):
    """Xu and Hu: targeted dropout finds values that training never met. Typed first, then spoken as in the paper."""
    common = ["model.word_dropout=0", "model.value_swapping=0", "training.dev_dialogues=1", "training.choose_from=1"]
    curves = {}
    for name, (epochs, rates) in DROPOUT_TRIALS.items():
        corpus = load_corpus(name)
        counts = count_values(corpus.split("train"))[FOOD]
        rarest = sorted(counts, key=lambda food: (counts[food], food))[: round(UNKNOWN_SHARE * len(counts))]
        folder = runs / f"{name}-without-rare-foods"
        for split, dialogues in {"train": without(rarest, corpus.split("train")), "dev": corpus.split("dev")}.items():
            if not (folder / f"{split}.jsonl").exists():
                write_dialogues(folder / f"{split}.jsonl", dialogues)
        settings = [*common, f"training.epochs={epochs}"]
        variants = [
            Variant(f"Dropout {rate}", f"pointer-{name}", [*settings, f"model.targeted_dropout={rate}"])
            for rate in rates
        ]
        results = compare(runs, f"claims/unknown-values-{name}", variants, corpus=folder, group=by_acquaintance)
        curves[name] = dict(zip(rates, results, strict=True))
    plot(curves)


def changes(dialogue):
    """The number of each turn that sets a value, with the slot and the value."""
    states = [{}, *(flatten(labels.state) for labels in dialogue.labels)]
    for number, state in enumerate(states[1:]):
        yield from ((number, key, value) for key, value in state.items() if states[number].get(key) != value)


def by_frequency(corpus, predictions):
    """Of the dev turns that set a value, those after which the state has it, by how many training turns set it."""
    met = Counter((key, value) for dialogue in corpus.split("train") for _, key, value in changes(dialogue))
    outcomes = [
        (met[key, value], flatten(prediction.turns[number].state).get(key) == value)
        for dialogue, prediction in zip(corpus.split("dev"), predictions, strict=True)
        for number, key, value in changes(dialogue)
    ]
    return {title: tally(right for count, right in outcomes if count in span) for title, span in FREQUENCIES.items()}


def by_acquaintance(corpus, predictions):
    """Of the dev turns whose goal has a food, those with the food right, by whether training had that food."""
    known = corpus.schema.slots[FOOD].values
    outcomes = [
        (food in known, flatten(turn.state).get(FOOD) == food)
        for dialogue, prediction in zip(corpus.split("dev"), predictions, strict=True)
        for labels, turn in zip(dialogue.labels, prediction.turns, strict=True)
        if (food := flatten(labels.state).get(FOOD)) not in (None, DONTCARE)
    ]
    titles = {"Known foods": True, "Unknown foods": False}
    return {title: tally(right for is_known, right in outcomes if is_known == kind) for title, kind in titles.items()}


def tally(outcomes):
    outcomes = list(outcomes)
    return sum(outcomes), len(outcomes)


def without(foods, dialogues):
    """The dialogues in which these foods never come up, less any lesser hypothesis that has one."""
    named = re.compile(rf"\b({'|'.join(foods)})\b")
    for dialogue in dialogues:
        texts = [f"{turn.system} {turn.user}" for turn in dialogue.turns]
        if not named.search(" ".join([*texts, *(f"{labels.state} {labels.transcript}" for labels in dialogue.labels)])):
            turns = [
                replace(it, asr=tuple(each for each in it.asr if not named.search(each[0]))) for it in dialogue.turns
            ]
            yield replace(dialogue, turns=tuple(turns))


def plot(curves):
    figure = Figure(figsize=(7.5, 3), layout="constrained")
    for axes, (name, results) in zip(figure.subplots(ncols=len(curves), sharey=True), curves.items(), strict=True):
        for group in results[0]["groups"]:
            accuracies = [100 * right / whole for right, whole in (it["groups"][group] for it in results.values())]
            axes.plot(list(results), accuracies, marker="o", label=group)
        axes.set(title=name, xlabel="Targeted dropout rate", ylim=(0, 100))
    figure.axes[0].set_ylabel("Food accuracy on dev")
    figure.axes[0].legend(frameon=False)
    plots.save(figure, "unknown-values.svg")


CLAIMS = {claim.__name__.replace("_", "-"): claim for claim in (window, vectors, rare_values, unknown_values)}


def main(runs: Path, claims: Annotated[list[str] | None, typer.Argument()] = None):
    for name in set(claims or ()) - CLAIMS.keys():
        raise typer.BadParameter(str(unknown("claim", name, CLAIMS)))
    for name in claims or CLAIMS:
        CLAIMS[name](runs)


if __name__ == "__main__":
    typer.run(main)
