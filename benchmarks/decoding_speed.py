"""Time a SimpleTOD or AG-DST model's states against plain Transformers `generate` with the same weights.

    python benchmarks/decoding_speed.py MODEL_FOLDER [--dialogues N]

The decoders take turn about over the first test dialogues of the model's corpus, one turn at a time, and each is given
the same previous state.
"""

import json
import time
from pathlib import Path

import torch
import typer
from transformers_gpt2 import to_transformers

from slotwise.cli.shared import with_progress
from slotwise.corpora import load_corpus
from slotwise.dialogue import Belief
from slotwise.systems.agdst import AgDstTracker
from slotwise.systems.saved import read_manifest
from slotwise.systems.shared.causal.backbone import Backbone
from slotwise.systems.shared.causal.text import TAG
from slotwise.systems.simpletod import SimpleTodTracker
from slotwise.training.hardware import describe_hardware
from slotwise.training.run import RECORD


class Generate:
    """A decoder that reads each prompt afresh and writes one token a pass, from the whole vocabulary."""

    def __init__(self, network):
        self.model, self.tagged = to_transformers(network), network.roles is not None

    def decode(self, jobs):
        (job,) = jobs
        tokens, stop, size = torch.tensor([job.prompt]), job.stop % TAG, self.model.config.vocab_size
        options = {"max_new_tokens": job.limit, "do_sample": False, "eos_token_id": stop, "pad_token_id": stop}
        if self.tagged:
            options |= {"token_type_ids": tokens // TAG + size - 4, "suppress_tokens": list(range(size - 4, size))}
        output = self.model.generate(tokens % TAG, attention_mask=torch.ones_like(tokens), **options)
        *written, last = output[0, len(job.prompt) :].tolist()
        return [written if last == stop else None]


def main(folder: Path, dialogues: int = 20):
    system, config = read_manifest(folder)
    backbone = Backbone.load(config, folder)
    unlisted = Backbone.load(config.model_copy(update={"shortlist": False}), folder)
    decoders = {
        "generate": [Generate(backbone.networks[0])],
        "fp32, whole vocabulary": unlisted.decoders("fp32"),
        "fp32": backbone.decoders("fp32"),
        "int8": backbone.decoders("int8"),
    }
    kind = {"simpletod": SimpleTodTracker, "agdst": AgDstTracker}[system]
    trackers = {name: kind(config, backbone, each) for name, each in decoders.items()}
    corpus = load_corpus(json.loads((folder / RECORD).read_text())["config"]["corpus"])
    for tracker in trackers.values():
        tracker.track(corpus.schema, corpus.split("dev")[0].turns, Belief())

    seconds, same, turns = dict.fromkeys(trackers, 0.0), dict.fromkeys(trackers, 0), 0
    for dialogue in with_progress(corpus.split("test")[:dialogues]):
        previous = Belief()
        for length in range(1, len(dialogue.turns) + 1):
            beliefs = {}
            for name, tracker in trackers.items():
                began = time.perf_counter()
                beliefs[name] = tracker.track(corpus.schema, dialogue.turns[:length], previous)
                seconds[name] += time.perf_counter() - began
                same[name] += beliefs[name] == beliefs["generate"]
            previous, turns = beliefs["generate"], turns + 1
    figures = {
        name: {
            "mean_ms": round(1000 * seconds[name] / turns, 1),
            "times_faster": round(seconds["generate"] / seconds[name], 2),
            "same_output": same[name],
        }
        for name in trackers
    }
    print(json.dumps({"hardware": describe_hardware(torch.device("cpu")), "turns": turns, **figures}, indent=2))


if __name__ == "__main__":
    typer.run(main)
