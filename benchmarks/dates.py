"""Say date expressions to the assistant, as "events ...", and count how many reach the state as they were meant.

    python benchmarks/dates.py CASES.jsonl [--model MODEL] [--chinese] [--misses]

A case is {"text", "now", "days"}, where `days` lists each accepted [first day, last day]. The table has a month-first
date column. A case is right if the state is one of those ranges and nothing else. It is misread if the state holds
anything else. Otherwise the assistant asked or reported words as unused, or else it silently changed nothing.

`--chinese` scores the reader alone.
"""

import json
import tempfile
from collections import Counter
from datetime import date, datetime, timedelta
from pathlib import Path

import typer

from slotwise import Assistant
from slotwise.dialogue import as_constraint, flatten
from slotwise.language import read_values
from slotwise.systems import load_model

TABLE = """\
name,genre,date,price
Brass Night,jazz,01/15/2017,£12
Paper Moon,folk,06/20/2018,£8
Low Tide,rock,03/04/2019,£25
Glass Harp,jazz,11/28/2020,£18
Red Kite,folk,09/09/2021,£10
"""


def days_of(value):
    """The first and last day that a value allows, with None for an open end."""
    parts = as_constraint(value)
    if len(parts.get("any_of", ())) == 1 == len(parts):
        return parts["any_of"] * 2

    def end(closed, opened, step):
        return str(date.fromisoformat(parts[opened]) + timedelta(step)) if opened in parts else parts.get(closed)

    return None if "any_of" in parts or "none_of" in parts else [end("gte", "gt", 1), end("lte", "lt", -1)]


def through_assistant(bot, case):
    answer = bot.conversation().say(f"events {case['text']}", now=datetime.fromisoformat(case["now"]))
    state = flatten(answer.state)
    if not state:
        return "asked" if answer.unsure or answer.unused else "ignored", answer.reply
    return "right" if list(state) == ["events.date"] and days_of(state["events.date"]) in case[
        "days"
    ] else "misread", state


def through_reader(case):
    found = read_values(case["text"], "zh", datetime.fromisoformat(case["now"]))
    dates = [it for it in found if it.type == "date"]
    if not dates or any(it.problem for it in dates):
        return "asked" if dates else "ignored", dates
    return "right" if len(dates) == 1 and list(dates[0].readings[0]) in case["days"] else "misread", dates


def main(cases: Path, model: str = "default", chinese: bool = False, misses: bool = False):
    tally = Counter()
    with tempfile.TemporaryDirectory() as folder:
        (table := Path(folder, "events.csv")).write_text(TABLE, encoding="utf-8")
        bot = None if chinese else Assistant(table, load_model(model))
        for case in map(json.loads, cases.read_text(encoding="utf-8").splitlines()):
            outcome, got = through_assistant(bot, case) if bot else through_reader(case)
            tally[outcome] += 1
            if misses and outcome != "right":
                print(f"{outcome}: {case['text']!r} on {case['now'][:10]}: {got}")
    for outcome in ("right", "asked", "ignored", "misread"):
        print(f"{outcome:8} {tally[outcome]:4} {100 * tally[outcome] / tally.total():5.1f}%")


if __name__ == "__main__":
    typer.run(main)
