"""Compare this tree's speed and memory with an older clone's, in one run (Linux).

    python benchmarks/since.py OLDER_CLONE [chat] [score] [glad] [track] [table] [saving] [--runs N] [--model FOLDER]

The trees take turns, each in new processes, and medians are shown. The older clone's own dependencies must be
importable. `--model` replaces this tree's packaged model. `score` and `glad` need MultiWOZ 2.1. `track` compares this
tree on one core and on all. It and `saving` go by the clock, so they need an idle machine; the rest is CPU time.
"""

import compileall
import json
import os
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory, TemporaryFile, mkdtemp
from typing import Annotated, NamedTuple

import psutil
import typer
from servers import Server
from table_size import write_table

HERE = Path(__file__).resolve().parent
ROWS, DIALOGUES = 100_000, 192
LAPTOP = "a red laptop under £900"

MAKE_GLAD = """
import sys
from stand_ins import stand_in
from slotwise.corpora import load_corpus
from slotwise.training.recipe import load_recipe
stand_in(load_recipe("glad-woz2"), load_corpus("multiwoz21"), sys.argv[1])
"""
TIME_GLAD = """
import json, sys, time, torch
from stand_ins import Tracking
from slotwise.corpora import load_corpus
from slotwise.systems import load_model
torch.set_num_threads(1)
corpus, seconds, states = load_corpus("multiwoz21"), [], []
track = Tracking(load_model(sys.argv[1]).tracker, corpus.schema)
for dialogue in corpus.split("test")[:3]:
    for turn in range(len(dialogue.turns)):
        began = time.process_time()
        track(dialogue, turn)
        seconds.append(time.process_time() - began)
        states.append([track.belief.state, track.belief.requests])
print(json.dumps([sum(seconds[1:]) / len(seconds[1:]), states]))
"""


class Tree(NamedTuple):
    folder: Path
    model: tuple[str, ...] = ()
    """The options that choose it."""

    def start(self, *arguments, **options):
        paths = os.pathsep.join(str(self.folder / it) for it in ("src", "benchmarks"))
        return subprocess.Popen([sys.executable, *arguments], env=os.environ | {"PYTHONPATH": paths}, **options)

    def run(self, *arguments, **options):
        """Return what Python's run with these arguments took, and its output."""
        with TemporaryFile() as output:
            began, process = time.perf_counter(), self.start(*arguments, stdout=output, **options)
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                sys.exit(f"{self.folder}: {arguments} failed.")
            output.seek(0)
            figures = {"cpu_seconds": usage.ru_utime + usage.ru_stime, "peak_megabytes": usage.ru_maxrss * 1024 / 1e6}
            return figures | {"seconds": time.perf_counter() - began}, output.read()


def first_reply(tree, domain="town", message="I need a cheap restaurant in the centre"):
    command, began = ("-m", "slotwise", "chat", domain, "--json", *tree.model), time.perf_counter()
    with tree.start(*command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as chat:
        print(message, file=chat.stdin, flush=True)
        state, process = json.loads(chat.stdout.readline())["state"], psutil.Process(chat.pid)
        figures = {"cpu_seconds": sum(process.cpu_times()[:2]), "megabytes": process.memory_info().rss / 1e6}
        return figures | {"seconds": time.perf_counter() - began}, state


def first_sight(tree, table, cache):
    """The time includes filling the cache."""
    shutil.rmtree(cache, ignore_errors=True)
    return first_reply(tree, table, LAPTOP)


def later_start(tree, table, cache):
    if not cache.exists():
        first_reply(tree, table, LAPTOP)
    return first_reply(tree, table, LAPTOP)


def scored(tree):
    return tree.run("-m", "slotwise", "score", "multiwoz21", HERE / "results/simpletod-multiwoz21.jsonl.gz", "--json")


def glad_turn(tree, folder):
    seconds, states = json.loads(tree.run("-c", TIME_GLAD, folder)[1])
    return {"cpu_ms_a_turn": 1000 * seconds}, states


def tracked(tree, dialogues, cores):
    command = ("-m", "slotwise", "track", "town", dialogues, *tree.model)
    return tree.run(*command, preexec_fn=partial(os.sched_setaffinity, 0, cores))


def slowest_turn(tree, table, scratch):
    """Users keep arriving while a row is added, until a few have found it."""
    folder = Path(mkdtemp(dir=scratch))  # The older tree could not open this one's store.
    served, seconds, found = shutil.copy(table, folder / "served.csv"), [], []
    with Server(folder, served, *tree.model, PYTHONPATH=str(tree.folder / "src")) as server:

        def matches():
            return server.say(server.start_talking(), "a red laptop over £5,000").body["matches"]

        matches()
        with served.open("a", encoding="utf-8") as file:
            print("L999999,Zorvath Air 100,Orbit,red,£9000,8 GB,1.2,no,2026-01-01", file=file)
        saved = time.perf_counter()
        while len(found) < 5:
            if (began := time.perf_counter()) > saved + 60:
                sys.exit(f"{tree.folder}: the new row was not found within a minute.")
            found += [time.perf_counter() - saved] if matches() else []
            seconds.append(time.perf_counter() - began)
            time.sleep(0.2)
    return {"slowest_turn_seconds": max(seconds), "seconds_to_new_row": found[0]}, None


def compare(title, before, after, runs):
    results = [(before(), after()) for _ in range(runs)]
    verdict = "the same" if all(old[1] == new[1] for old, new in results) else "DIFFERENT"
    typer.echo(title if results[0][0][1] is None else f"{title}: {verdict} output")
    for name in results[0][0][0]:
        old, new = (median(figures[name] for figures, _ in side) for side in zip(*results, strict=True))
        typer.echo(f"  {name:24} {old:9.2f} -> {new:9.2f}   ratio {new / old:.2f}")


def main(
    older: Path, parts: Annotated[list[str] | None, typer.Argument()] = None, runs: int = 3, model: str | None = None
):
    old, new = Tree(older.resolve()), Tree(HERE.parent, ("--model", model) if model else ())
    for tree in (old, new):
        compileall.compile_dir(tree.folder / "src", quiet=1)  # As installing does.

    def both(title, measure, **options):
        compare(title, partial(measure, old, **options), partial(measure, new, **options), runs)

    with TemporaryDirectory() as name:
        scratch, parts = Path(name), parts or ["chat", "score", "glad", "track", "table", "saving"]
        if "chat" in parts:
            both("From starting chat to its first reply", first_reply)
        if "score" in parts:
            both("Scoring SimpleTOD's MultiWOZ predictions", scored)
        if "glad" in parts:
            old.run("-c", MAKE_GLAD, scratch)  # Untrained, and in the older format, which both trees open.
            both("GLAD on MultiWOZ's schema, after its first turn", glad_turn, folder=next(scratch.glob("*/")))
        if "track" in parts:
            new.run("-m", "slotwise", "simulate", "town", f"--count={DIALOGUES}", f"--out={scratch / 'town.jsonl'}")
            track, cores = partial(tracked, new, scratch / "town.jsonl"), sorted(os.sched_getaffinity(0))
            compare(f"track, from 1 core to {len(cores)}", partial(track, cores[:1]), partial(track, cores), runs)
        write_table(table := scratch / "laptops.csv", ROWS)
        os.utime(table, (0, 0))  # A file that has just been saved is not cached.
        os.environ["XDG_CACHE_HOME"] = str(scratch / "cache")
        if "table" in parts:
            os.environ.pop("SLOTWISE_NO_CACHE", None)
            options = {"table": table, "cache": scratch / "cache"}
            both(f"{ROWS:,} rows, to the first reply", first_sight, **options)
            both(f"{ROWS:,} rows, to the first reply of a later start", later_start, **options)
        if "saving" in parts:
            both(f"Saving {ROWS:,} rows while serving", slowest_turn, table=table, scratch=scratch)


if __name__ == "__main__":
    typer.run(main)
