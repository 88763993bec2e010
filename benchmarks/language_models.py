"""Compare SmolLM2-135M-Instruct, on llama.cpp, with the packaged ranker on the same conversations.

    python benchmarks/language_models.py TABLES_FOLDER [--conversations 20] [--dialogues 6] [--seed 0]

It plays all of benchmarks/conversations/real/dev with the ranker, alone and with the model as its fallback. It plays a
seeded sample of them with the model as the tracker, and with a tracker that changes nothing, which shows what the
other stages do by themselves. Then it scores WOZ 2.0's first dev dialogues. A count of 0 leaves that part out.
Times are CPU seconds, of this process and the server together, so other work on the machine matters little.
"""

import json
import logging
import time
from collections import Counter, defaultdict
from pathlib import Path
from random import Random

import typer
from llama_server import MODEL, LlamaServer
from real_conversations import FOLDER, NOW, database_of, is_right

import slotwise
from slotwise.dialogue import Tracker
from slotwise.systems import Model
from slotwise.systems.llm import LanguageModel, LlmTracker, draw_examples

SECONDS_ALLOWED = 60
SHOTS = 6


class Idle(Tracker):
    def track_batch(self, contexts):
        return [context.previous.standing() for context in contexts]


def cases_by_table(count=None, seed=0):
    scripts = sorted((FOLDER / "dev").glob("*.jsonl"))
    cases = [(it.stem, json.loads(line)) for it in scripts for line in it.read_text(encoding="utf-8").splitlines()]
    grouped = defaultdict(list)
    for table, case in cases if count is None else Random(seed).sample(cases, count):
        grouped[table].append(case)
    return grouped


def play(tables, grouped, ways, clock):
    tallies = {way: Counter() for way in ways}
    for table, cases in grouped.items():
        path = tables / f"{table}.csv"
        database = database_of(path)
        for way, (model, options) in ways.items():
            bot, tally = slotwise.Assistant(path, model, now=NOW, **options), tallies[way]
            if model != "llm":  # The ranker reads a table's values at its first turn, which is not what is timed.
                bot.conversation().say("hello")
            warming = Counter(bot.fallback.outcomes if bot.fallback else {})
            for case in cases:
                chat, began = bot.conversation(), clock()
                answers = [chat.say(line) for line in case["say"]]
                tally.update(seconds=clock() - began, turns=len(answers))
                is_flagged = any(it.unused or it.unsure for it in answers)
                tally["right" if is_right(database, case, answers[-1]) else "flagged" if is_flagged else "silent"] += 1
            tally.update(bot.fallback.outcomes - warming if bot.fallback else {})
        typer.echo(f"Played {table}", err=True)
    for way, tally in tallies.items():
        seconds = tally.pop("seconds") / tally["turns"]
        print(f"{way}: {seconds:.3f} s a turn; {dict(+tally)}")


def score_woz(ranker, server, clock, count, seed):
    corpus, model = slotwise.load_corpus("woz2"), LanguageModel(server.url, MODEL, concurrency=1, max_tokens=256)
    examples = draw_examples(corpus.schema, corpus.split("train"), SHOTS, seed)
    trackers = {"ranker": ranker, "model": LlmTracker(model), f"model, {SHOTS} shots": LlmTracker(model, examples)}
    corpus.split("dev")
    for name, tracker in trackers.items():
        began = clock()
        result = slotwise.evaluate(tracker, corpus, "dev", limit=count)
        low, high = result.intervals["joint_goal_accuracy"]
        accuracy, seconds = result.metrics["joint_goal_accuracy"], (clock() - began) / result.turns
        print(
            f"WOZ 2.0, {name}: joint goal accuracy {accuracy:.1f} ({low:.0f} to {high:.0f}); "
            f"{result.unparsable_turns} of {result.turns} turns unparsable; {seconds:.3f} s a turn",
            flush=True,
        )


def main(tables: Path, conversations: int = 20, dialogues: int = 6, seed: int = 0):
    logging.getLogger("slotwise").addFilter(lambda record: "language model" in record.getMessage())
    ranker = slotwise.load()
    with LlamaServer() as server:

        def clock():
            return time.process_time() + server.cpu_seconds()

        named = {"llm": server.url, "llm_model": MODEL, "llm_timeout": SECONDS_ALLOWED}
        play(tables, cases_by_table(), {"all, ranker": (ranker, {}), "all, with fallback": (ranker, named)}, clock)
        if conversations:
            idle = Model(Idle(), ranker.schema)
            ways = {"sample, ranker": (ranker, {}), "sample, model": ("llm", named), "sample, no tracker": (idle, {})}
            play(tables, cases_by_table(conversations, seed), ways, clock)
        if dialogues:
            score_woz(ranker, server, clock, dialogues, seed)


if __name__ == "__main__":
    typer.run(main)
