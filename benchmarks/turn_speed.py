"""Time a whole tracked turn, from text to state, against one bare pass of the same int8 encoder over the same tokens.

    python benchmarks/turn_speed.py [MODEL] [--dialogues N]

Both run on one thread, turn about, over MultiWOZ 2.1 dev dialogues that the tracker has not met before.
"""

import json
import time
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np
import torch
import typer

from slotwise.corpora import load_corpus
from slotwise.dialogue import Belief, Context
from slotwise.systems import load_model
from slotwise.systems.int8 import export_int8
from slotwise.systems.ranker.runtime import open_session
from slotwise.systems.ranker.weights import from_saved
from slotwise.systems.saved import find_model, read_manifest
from slotwise.training.hardware import describe_hardware


class BareEncoder(torch.nn.Module):
    def __init__(self, encoder):
        super().__init__()
        self.encoder = encoder

    def forward(self, tokens):
        return self.encoder(input_ids=tokens).last_hidden_state


def bare_session(folder):
    encoder = from_saved(folder, read_manifest(folder)[1]).network.encoder
    with TemporaryDirectory() as scratch:
        path = Path(scratch) / "encoder.onnx"
        export_int8(BareEncoder(encoder), {"tokens": torch.ones(1, 8, dtype=torch.long)}, {"tokens": 2}, ["text"], path)
        return open_session(path)


def main(model: Annotated[str, typer.Argument()] = "default", dialogues: int = 200):
    corpus, tracker, bare = load_corpus("multiwoz21"), load_model(model).tracker, bare_session(find_model(model))
    warm_up, *timed = corpus.split("dev")[: dialogues + 1]
    tracker.track(corpus.schema, warm_up.turns[:1], Belief())  # The schema is encoded once.
    whole_seconds, bare_seconds = [], []
    for dialogue in timed:
        belief = Belief()
        for length in range(1, len(dialogue.turns) + 1):
            context = Context(corpus.schema, dialogue.turns[:length], belief)
            began = time.perf_counter()
            belief = tracker.track(*context)
            whole_seconds.append(time.perf_counter() - began)

            tokens = np.array([tracker.featuriser.read(context).window.ids])
            began = time.perf_counter()
            bare.run(None, {"tokens": tokens})
            bare_seconds.append(time.perf_counter() - began)
    figures = {
        "hardware": describe_hardware(torch.device("cpu")),
        "turns": len(whole_seconds),
        "median_turn_ms": round(1000 * median(whole_seconds), 2),
        "median_bare_pass_ms": round(1000 * median(bare_seconds), 2),
        "ratio_of_medians": round(median(whole_seconds) / median(bare_seconds), 2),
        "ratio_of_means": round(mean(whole_seconds) / mean(bare_seconds), 2),
    }
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    typer.run(main)
