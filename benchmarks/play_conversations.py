"""Play the model-written conversations in benchmarks/conversations through the assistant.

    python benchmarks/play_conversations.py [MODEL] [--split dev|test] [--chinese] [--misses]

A conversation is right if, after its last line, each column's constraint selects the same rows as the expected one,
the same columns are asked about, and any order expected is the one in force.
"""

import json
from collections import defaultdict
from pathlib import Path
from typing import Annotated

import typer

from slotwise import Assistant
from slotwise.dialogue import flatten
from slotwise.systems import load_model

FOLDER = Path(__file__).with_name("conversations")
NOW = "2026-03-04T09:00"


def selections(database, state):
    """The rows that each constraint selects. So "over 3" and "at least 4" stars are alike, and `dontcare` is none."""
    selected = {}
    for key, value in flatten(state).items():
        table, _, column = key.partition(".")
        rows = database.positions(table, {column: value}).tolist()
        if len(rows) < database.count(table, {}):
            selected[key] = rows
    return selected


def is_right(database, case, last):
    order = last.order and last.order.signed
    return (
        selections(database, last.state) == selections(database, case["state"])
        and sorted(last.requests) == sorted(case["requests"])
        and order == case.get("order", order)
    )


def main(
    model: Annotated[str, typer.Argument()] = "default", split: str = "dev", chinese: bool = False, misses: bool = False
):
    outcomes, loaded = defaultdict(list), load_model(model)
    for script in [FOLDER / "zh" / f"{split}.jsonl"] if chinese else sorted((FOLDER / split).glob("*.jsonl")):
        table = script.with_suffix(".csv")
        bot = Assistant("hotels_zh" if chinese else table if table.exists() else script.stem, loaded, now=NOW)
        for case in map(json.loads, script.read_text(encoding="utf-8").splitlines()):
            chat = bot.conversation()
            last = [chat.say(line) for line in case["say"]][-1]
            right = is_right(bot.database, case, last)
            for group in ("all", f"table {script.stem}", f"kind {case['kind']}"):
                outcomes[group].append(right)
            if misses and not right:
                print(case["say"], "\n  expected", flatten(case["state"]), case["requests"], case.get("order", ""))
                print("  got     ", flatten(last.state), last.requests, last.order or "", last.reply[:40])
    for group, rights in sorted(outcomes.items()):
        print(f"{group:24} {sum(rights):3} of {len(rights):3}")


if __name__ == "__main__":
    typer.run(main)
