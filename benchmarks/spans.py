"""Score a tracker on other people's sentences, given only the names of their slots.

    python benchmarks/spans.py SENTENCES.jsonl [MODEL]

A line is `{"set": "atis", "text": "...", "slots": ["origin", ...], "spans": [["origin", 18, 32], ...]}`. Each slot is
open and lists no value. A value is right if it is its slot's span, as text, after the scorer's normaliser.
"""

import json
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path
from typing import Annotated

import typer

from slotwise.dialogue import Belief, Domain, Schema, Slot, Turn, scalars
from slotwise.language.normalise import normalise
from slotwise.systems import load_model


@cache
def schema_of(slots):
    return Schema((Domain("item", tuple(map(Slot, slots))),))


def main(sentences: Path, model: Annotated[str, typer.Argument()] = "default"):
    tracker, counts = load_model(model).tracker, defaultdict(Counter)
    for case in map(json.loads, sentences.read_text(encoding="utf-8").splitlines()):
        state = tracker.track(schema_of(tuple(case["slots"])), (Turn("", case["text"]),), Belief()).state
        found = {(slot, normalise(it)) for slot, value in state.get("item", {}).items() for it in scalars(value)}
        gold = {(slot, normalise(case["text"][start:end])) for slot, start, end in case["spans"]}
        counts[case["set"]].update(right=len(found & gold), found=len(found), gold=len(gold))
    for name, count in counts.items():
        precision, recall = (100 * count["right"] / max(count[whole], 1) for whole in ("found", "gold"))
        f1 = 200 * count["right"] / (count["found"] + count["gold"])
        print(f"{name:16} F1 {f1:5.1f}  precision {precision:5.1f}  recall {recall:5.1f}")


if __name__ == "__main__":
    typer.run(main)
