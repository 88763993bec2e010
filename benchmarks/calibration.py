"""How often the tracker's new values are wrong, against the share of turns that it would ask about.

    python benchmarks/calibration.py [MODEL] [--limit 600]

It reads people's messages about schemas that training lacks: SGD's unseen services, and the first `limit` dev dialogues
of the other corpora. Only turns that set a value count. Such a turn is wrong if any of its new values is, and its
confidence is that of the least likely one. The assistant asks when that is under `pipeline.turn.SURE_ENOUGH`.
"""

from collections import defaultdict
from statistics import fmean
from typing import Annotated

import typer
from tables import markdown
from unseen_schemas import bare_schema, unseen_services

from slotwise.cli.shared import with_progress
from slotwise.corpora import load_corpus
from slotwise.dialogue import flatten
from slotwise.metrics.protocols import strict
from slotwise.pipeline import track_dialogues
from slotwise.systems import load_model

CORPORA = ("sgd", "wikisql", "snips", "topv2", "chase")
THRESHOLDS = (0, 0.5, 0.6, 0.7, 0.8, 0.9)
BINS = 10


def outcomes(tracker, name, limit):
    """Yield the confidence of each turn that sets a value, and whether it is right."""
    corpus = unseen_services(load_corpus(name), "dev") if name == "sgd" else load_corpus(name)
    dialogues = corpus.split("dev")[: None if name == "sgd" else limit]
    schema = bare_schema(corpus) if name == "sgd" else corpus.schema
    predictions = track_dialogues(tracker, schema, with_progress(dialogues), probabilities=True)
    for dialogue, prediction in zip(dialogues, predictions, strict=True):
        before = {}
        for labels, turn in zip(dialogue.labels, prediction.turns, strict=True):
            state, distributions = flatten(turn.state), turn.distributions or {}
            new, before = {key for key, value in state.items() if value != before.get(key)}, state
            if new and labels.state is not None:
                likelihoods = (it for key in new for value, it in distributions.get(key, ()) if value == state[key])
                yield min(likelihoods, default=1.0), new <= strict(corpus, labels, turn.state).right


def calibration_error(turns):
    bins = defaultdict(list)
    for confidence, is_right in turns:
        bins[min(int(confidence * BINS), BINS - 1)].append(confidence - is_right)
    return sum(abs(sum(gaps)) for gaps in bins.values()) / len(turns)


def row(name, turns):
    cells = {"Dev data": name, "Turns": len(turns), "Calibration error": 100 * calibration_error(turns)}
    for threshold in THRESHOLDS:
        kept = [is_right for confidence, is_right in turns if confidence >= threshold]
        error, asked = 1 - fmean(kept), 1 - len(kept) / len(turns)
        cells[f"Asking under {threshold}" if threshold else "Never asking"] = f"{error:.0%} / {asked:.0%}"
    return cells


def main(model: Annotated[str, typer.Argument()] = "default", limit: int = 600):
    tracker = load_model(model).tracker
    rows = [row(f"`{name}`", list(outcomes(tracker, name, limit))) for name in CORPORA]
    print("Wrong among the turns not asked about / asked about\n")
    print(markdown(rows))


if __name__ == "__main__":
    typer.run(main)
