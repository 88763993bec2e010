"""Each classic paper's central claim as an experiment on dev, which rewrites its table in the docs.

python benchmarks/claims.py RUNS_FOLDER [window | vectors | starved-slot | unknown-values]...
"""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import plots
import typer
from experiments import Variant, compare
from matplotlib.figure import Figure

from slotwise.corpora import load_corpus, write_dialogues
from slotwise.corpora.values import count_values
from slotwise.dialogue import DONTCARE, flatten, nest
from slotwise.dialogue.spoken import hypotheses
from slotwise.errors import unknown

FOOD = "restaurant.food"
UNKNOWN_SHARE = 0.35
DROPOUT_RATES = {"babi": (0, 0.05, 0.1, 0.3), "dstc2": (0, 0.1, 0.4)}
STARVED = "restaurant.area"
LABELLED_DIALOGUES = 12  # Of WOZ's 600.


def window(runs):
    """Henderson et al.: a longer window helps. The last rows are the paper's features and training regimes."""
    alone = "model.older_turns=false"
    variants = {f"Window of {turns}": [f"model.window={turns}", alone] for turns in (1, 2, 4, 10)}
    variants |= {f"Window of {turns}, and the sum of older turns": [f"model.window={turns}"] for turns in (1, 10)}
    variants["Window of 10, SLU scores alone"] = ["model.feature_families=1", alone]
    variants["Window of 10, shared and not tuned"] = ["model.sharing=shared", alone]
    variants["Window of 10, a network for each slot"] = ["model.sharing=per_slot", alone]
    compare(runs, "claims/window", [Variant(title, "window-dnn-slu-dstc2", own) for title, own in variants.items()])


def vectors(runs):
    """Mrkšić et al.: pretrained word vectors beat random ones."""
    variants = [
        Variant(f"{title}, seed {seed}", "nbt-cnn-woz2", [f"model.vectors={source}", f"seed={seed}"])
        for title, source in {"Pretrained": "encoder", "Random": "random"}.items()
        for seed in (0, 1)
    ]
    compare(runs, "claims/vectors", variants)


def starved_slot(runs):
    """Zhong et al.: through the global modules, what is seldom labelled gains from the other slots' examples."""
    corpus = load_corpus("woz2")
    # GLAD masks a label that is a constraint, and this one says only that the area is some area or none.
    unknown = {STARVED: {"any_of": list(corpus.schema.slots[STARVED].values)}}
    train = corpus.split("train")
    train = train[:LABELLED_DIALOGUES] + [
        replace(each, labels=tuple(replace(it, state=nest(flatten(it.state) | unknown)) for it in each.labels))
        for each in train[LABELLED_DIALOGUES:]
    ]
    common = ["model.hidden=100", "training.learning_rate=3e-3", "training.epochs=15", "training.choose_from=1"]
    titles = {"Global and local": "both", "Without the global modules": "local", "Without the local modules": "global"}
    variants = [
        Variant(f"{title}, seed {seed}", "glad-woz2", [*common, f"model.modules={kept}", f"seed={seed}"])
        for title, kept in titles.items()
        for seed in (0, 1)
    ]
    folder = with_train(runs / "woz2-starved", corpus, train)
    compare(runs, "claims/starved-slot", variants, corpus=folder, group=by_starvation)


def unknown_values(runs):
    """Xu and Hu: targeted dropout finds values that training never met, on bAbI and on DSTC2 as in the paper."""
    common = ["model.word_dropout=0", "model.value_swapping=0", "training.dev_dialogues=1", "training.choose_from=1"]
    variants = {
        name: [
            Variant(
                f"Dropout {rate}", f"pointer-{name}", [*common, "training.epochs=5", f"model.targeted_dropout={rate}"]
            )
            for rate in rates
        ]
        for name, rates in DROPOUT_RATES.items()
    }
    corpus = load_corpus("dstc2")
    counts = count_values(corpus.split("train"))[FOOD]
    rarest = sorted(counts, key=lambda food: (counts[food], food))[: round(UNKNOWN_SHARE * len(counts))]
    folder = with_train(runs / "dstc2-without-rare-foods", corpus, without(rarest, corpus.split("train")))
    plot(
        compare(runs, "claims/unknown-values-babi", variants["babi"], split="test-oov"),
        compare(runs, "claims/unknown-values-dstc2", variants["dstc2"], corpus=folder, group=by_acquaintance),
    )


def with_train(folder, corpus, train):
    """Write a corpus that has other train dialogues."""
    for split, dialogues in {"train": train, "dev": corpus.split("dev")}.items():
        if not (folder / f"{split}.jsonl").exists():
            write_dialogues(folder / f"{split}.jsonl", dialogues)
    return folder


def changes(dialogue):
    """The number of each turn that sets a value, with the slot and the value."""
    states = [{}, *(flatten(labels.state) for labels in dialogue.labels)]
    for number, state in enumerate(states[1:]):
        yield from ((number, key, value) for key, value in state.items() if states[number].get(key) != value)


def by_starvation(corpus, predictions):
    """Of the dev turns that set a value, those after which the state has it."""
    outcomes = [
        (key == STARVED, flatten(prediction.turns[number].state).get(key) == value)
        for dialogue, prediction in zip(corpus.split("dev"), predictions, strict=True)
        for number, key, value in changes(dialogue)
    ]
    titles = {"The starved slot": True, "The other slots": False}
    return {title: tally(right for starved, right in outcomes if starved == kind) for title, kind in titles.items()}


def by_acquaintance(corpus, predictions):
    """Of the dev turns whose goal has a food, those with the food right, by whether training had that food.

    The pointer can find only a food that the best ASR hypotheses or the system's acts have spelt out by then.
    """
    known, outcomes = corpus.schema.slots[FOOD].values, defaultdict(list)
    for dialogue, prediction in zip(corpus.split("dev"), predictions, strict=True):
        text = ""
        for said, labels, turn in zip(dialogue.turns, dialogue.labels, prediction.turns, strict=True):
            text += f" {' '.join(act.value for act in said.system_acts)} {hypotheses(said, 1)[0][0]} "
            if (food := flatten(labels.state).get(FOOD)) not in (None, DONTCARE):
                is_right = flatten(turn.state).get(FOOD) == food
                outcomes["Known foods" if food in known else "Unknown foods"].append(is_right)
                if food not in known and f" {food} " in text:
                    outcomes["Unknown foods in the text"].append(is_right)
    return {title: tally(outcomes[title]) for title in sorted(outcomes)}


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


def plot(babi, dstc2):
    figure = Figure(figsize=(7.5, 3), layout="constrained")
    left, right = figure.subplots(ncols=2, sharey=True)
    left.plot(DROPOUT_RATES["babi"], [it["metrics"]["joint_goal_accuracy"] for it in babi], marker="o")
    left.set(title="bAbI: joint goal, unknown values", ylabel="Accuracy", ylim=(0, 102))
    for group in dstc2[0]["groups"]:
        accuracies = [100 * found / whole for found, whole in (it["groups"][group] for it in dstc2)]
        right.plot(DROPOUT_RATES["dstc2"], accuracies, marker="o", label=group)
    right.set(title="DSTC2: food")
    right.legend(frameon=False)
    figure.supxlabel("Targeted dropout rate", fontsize="medium")
    plots.save(figure, "unknown-values.svg")


CLAIMS = {claim.__name__.replace("_", "-"): claim for claim in (window, vectors, starved_slot, unknown_values)}


def main(runs: Path, claims: Annotated[list[str] | None, typer.Argument()] = None):
    for name in set(claims or ()) - CLAIMS.keys():
        raise typer.BadParameter(str(unknown("claim", name, CLAIMS)))
    for name in claims or CLAIMS:
        CLAIMS[name](runs)


if __name__ == "__main__":
    typer.run(main)
