"""Play the model-written conversations in benchmarks/conversations through the assistant.

    python benchmarks/play_conversations.py [MODEL] [--misses] [--chinese dev|test]

A conversation is right if its last state and requests are exactly those expected.
"""

import json
from collections import defaultdict
from pathlib import Path
from typing import Annotated

import typer

from slotwise import Assistant
from slotwise.dialogue import flatten

FOLDER = Path(__file__).with_name("conversations")


def comparable(state, requests):
    def unordered(value):
        if not isinstance(value, dict):
            return value
        return {name: sorted(part) if isinstance(part, list) else part for name, part in value.items()}

    return {key: unordered(value) for key, value in flatten(state).items()}, sorted(requests)


def main(model: Annotated[str, typer.Argument()] = "default", misses: bool = False, chinese: str = ""):
    outcomes = defaultdict(list)
    for script in [FOLDER / "zh" / f"{chinese}.jsonl"] if chinese else sorted(FOLDER.glob("*.jsonl")):
        table = script.with_suffix(".csv")
        bot = Assistant("hotels_zh" if chinese else table if table.exists() else script.stem, model)
        for case in map(json.loads, script.read_text(encoding="utf-8").splitlines()):
            chat = bot.conversation()
            last = [chat.say(line) for line in case["say"]][-1]
            got, expected = comparable(last.state, last.requests), comparable(case["state"], case["requests"])
            for group in ("all", f"table {script.stem}", f"kind {case['kind']}"):
                outcomes[group].append(got == expected)
            if misses and got != expected:
                print(f"{case['say']}\n  expected {expected}\n  got      {got}")
    for group, rights in sorted(outcomes.items()):
        print(f"{group:20} {sum(rights):3} of {len(rights):3}")


if __name__ == "__main__":
    typer.run(main)
