"""Time a turn, from text to state, for every tracker that has a result on a corpus.

    python benchmarks/turn_speed.py [CORPUS] [--dialogues N] [--publish]

All take turn about on one thread, over the first test dialogues, after one to warm up. On MultiWOZ, the default,
they are joined by the packaged ranker, the other trackers, and four references.
"""

import json
import time
from collections import defaultdict
from statistics import mean, median
from tempfile import TemporaryDirectory
from typing import Annotated

import plots
import references
import tables
import torch
import typer
from stand_ins import Tracking, stand_in

from slotwise.cli.shared import with_progress
from slotwise.corpora import load_corpus
from slotwise.dialogue import Schema
from slotwise.resources import collector_paused, keep_freed_memory
from slotwise.simulation import made_up_databases
from slotwise.systems import load_model
from slotwise.training.hardware import describe_hardware
from slotwise.training.recipe import load_recipe

WITHOUT_MULTIWOZ_RESULT = ("window-dnn-dstc2", "nbt-cnn-woz2", "glad-woz2", "pointer-woz2", "sequicity-kvret")


def with_more_slots(schema, times):
    """Made-up tables are added, each with its own columns and values."""
    domains = {domain.name: domain for domain in schema.domains}
    for database in made_up_databases(times * len(schema.slots), seed=0, several_tables=0):
        domains.setdefault(database.schema.domains[0].name, database.schema.domains[0])
        if sum(len(domain.slots) for domain in domains.values()) >= times * len(schema.slots):
            break
    return Schema(tuple(domains.values()))


def contestants(corpus, dialogues, scratch):
    names = [it["recipe"] for it in tables.trained_trackers() if it["config"]["corpus"] == corpus.name]
    if corpus.name == "multiwoz21":
        larger = with_more_slots(corpus.schema, 10)
        yield f"The packaged ranker, {len(corpus.schema.slots)} slots", Tracking(load_model().tracker, corpus.schema)
        yield f"The same, {len(larger.slots)} slots", Tracking(load_model().tracker, larger)
        yield "One bare int8 pass of its encoder", references.bare_pass(dialogues, scratch)
        yield "An untrained extractor of GLiNER's size", references.extractor_pass(corpus.schema)
        yield "One BERT-base pass over the history", references.bert_pass()
        yield "GPT-2's `generate` over the history", references.gpt2_generate()
        names += WITHOUT_MULTIWOZ_RESULT
    for name in names:
        yield f"`{name}`", stand_in(load_recipe(name), corpus, scratch)


def timed(trackers, dialogues):
    seconds = defaultdict(list)
    for dialogue in with_progress(dialogues):
        for name, track in trackers.items():
            for turn in range(len(dialogue.turns)):
                began = time.perf_counter()
                track(dialogue, turn)
                seconds[name].append(time.perf_counter() - began)
    return seconds


def main(corpus: Annotated[str, typer.Argument()] = "multiwoz21", dialogues: int = 15, publish: bool = False):
    torch.set_num_threads(1)
    keep_freed_memory()
    with TemporaryDirectory() as scratch, collector_paused():
        loaded, trackers = load_corpus(corpus), {}
        chosen = loaded.split("test")[: dialogues + 1]
        for name, track in contestants(loaded, chosen, scratch):
            typer.echo(f"Ready: {name}", err=True)
            trackers[name] = track
    timed(trackers, chosen[:1])
    result = {
        "hardware": describe_hardware(torch.device("cpu")),
        "turns": sum(len(dialogue.turns) for dialogue in chosen[1:]),
        "milliseconds": {
            name: {"median": round(1000 * median(each), 2), "mean": round(1000 * mean(each), 2)}
            for name, each in timed(trackers, chosen[1:]).items()
        },
    }
    typer.echo(f"{result['turns']} turns on {result['hardware']}\n\n{tables.markdown(tables.speed_rows(result))}")
    if publish:
        (tables.RESULTS / "speed" / f"{corpus}.json").write_text(json.dumps(result, indent=2) + "\n")
        tables.main()
        plots.main()


if __name__ == "__main__":
    typer.run(main)
