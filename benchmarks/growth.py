"""Time the commands, the public functions and the routes on a small input and on one ten times as large (Linux).

    python benchmarks/growth.py [commands] [functions] [routes]

The small input has 2,000 rows, 30 dialogues and a store of 1,000 turns, all made up. Times are CPU time: of the whole
process for a command, of the call for a function, and of the server for a route. Growth near 10 is linear.
Training has its own times in the results, and `label` and `data download` wait on other machines, so they are left out.
"""

import json
import subprocess
import time
from contextlib import closing
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Annotated

import psutil
import typer
from owner_page import grow
from servers import ADMIN, Server
from since import HERE, Tree
from table_size import script, write_table
from tables import markdown

import slotwise
from slotwise.assistant.records import Records
from slotwise.assistant.taking import take_turn
from slotwise.domains import load_domain

ROWS, DIALOGUES, TURNS = 2000, 30, 1000
LEAST_SECONDS = 0.3  # A quick route is repeated for this long.
MESSAGE, CONSTRAINTS = "a red laptop under £900", {"colour": "red", "price": {"lt": 900}}
DOMAIN = """
name = "shop"
tables.laptop = { file = "laptops.csv", key = "sku" }
actions.booking = { verbs = ["reserve"], slots = { date = { type = "date" }, name = { type = "name" } } }
"""
COMMANDS = (
    "chat laptops.csv",
    "init laptops.csv --out new.toml",
    "mcp domain.toml --store store.sqlite",
    "simulate town --count {dialogues} --out again.jsonl",
    "data check corpus",
    "track town corpus/test.jsonl",
    "evaluate default corpus --schema town --predictions predictions.jsonl",
    "score corpus predictions.jsonl --schema town",
    "compare predictions.jsonl corpus/test.jsonl --corpus corpus --schema town",
    "report corpus predictions.jsonl --schema town --out report.html",
    "conversations domain.toml --store store.sqlite",
    "bookings domain.toml --store store.sqlite",
    "backup domain.toml copy.sqlite --store store.sqlite",
    "erase domain.toml Ada --store store.sqlite --dry-run",
)


def prepare(folder, scale):
    series, rng = write_table(folder / "laptops.csv", ROWS * scale), Random(0)
    (folder / "domain.toml").write_text(DOMAIN)
    (folder / "corpus").mkdir()
    for seed, split in enumerate(("train", "dev", "test")):
        run(folder, f"simulate town --count {DIALOGUES * scale} --seed {seed} --out corpus/{split}.jsonl")
    bot = slotwise.Assistant(folder / "domain.toml", store=folder / "store.sqlite")
    with closing(bot.store) as store:
        for _ in range(10):
            id_ = Records(store).start()
            for line in script(rng, series):
                take_turn(bot, id_, line)
        grow(store, TURNS * scale)


def run(folder, command):
    with (folder / "typed").open("w+", encoding="utf-8") as typed:
        print(MESSAGE * command.startswith("chat"), end="", file=typed, flush=True)
        typed.seek(0)
        options = {"cwd": folder, "stdin": typed, "stderr": subprocess.DEVNULL}
        return Tree(HERE.parent).run("-m", "slotwise", *command.split(), **options)[0]


def commands(folder, scale):
    for command in COMMANDS:
        figures = run(folder, command.format(dialogues=DIALOGUES * scale))
        name = " ".join(command.split()[: 1 + command.startswith("data")])
        yield f"`slotwise {name}`", figures["cpu_seconds"], figures["peak_megabytes"]


def functions(folder, _):
    domain, store, made = folder / "domain.toml", folder / "store.sqlite", {}
    town = load_domain("town").schema
    calls = {
        "load": slotwise.load,
        "Assistant": lambda: slotwise.Assistant(domain, made["load"], store=store),
        "Conversation.say, the first": lambda: made["Assistant"].conversation().say("a blue laptop"),
        "Conversation.say": lambda: made["Assistant"].conversation().say(MESSAGE),
        "Assistant.search": lambda: made["Assistant"].search(CONSTRAINTS, order="-price"),
        "load_corpus": lambda: slotwise.load_corpus(folder / "corpus", schema=town),
        "evaluate": lambda: slotwise.evaluate(made["load"], made["load_corpus"], predictions=folder / "own.jsonl"),
        "score": lambda: slotwise.score(made["load_corpus"], folder / "own.jsonl"),
        "backup": lambda: slotwise.backup(domain, folder / "own.sqlite", store=store),
        "erase": lambda: slotwise.erase(domain, "Ada", store=store, dry_run=True),
    }
    for name, call in calls.items():
        began = time.process_time()
        made[name] = call()
        yield f"`{name}`", time.process_time() - began, None
    made["Assistant"].store.close()


def requests(server):
    """Each route with a body, or None. Those that end something come last, and are called once."""
    id_, state = server.start_talking(), {"state": {"laptop": CONSTRAINTS}}
    server.say(id_, MESSAGE)
    reference = server.call("GET", "/admin/bookings", token=ADMIN).body[0]["reference"]
    bodies = {
        "POST /conversations/{id}/messages": {"text": MESSAGE},
        "PUT /conversations/{id}/state": state,
        "POST /track": {"turns": [{"user": MESSAGE}]},
        "POST /search": {"constraints": CONSTRAINTS},
        "POST /webhooks/rest/webhook": {"sender": "visitor", "message": MESSAGE},
        "PUT /admin/conversations/{id}/turns/{number}/correction": state,
        "POST /admin/missed/try": {"conversation": id_, "number": 1},
        "POST /admin/entries": {"faq": {"question": "Do you deliver?", "answer": "Yes."}, "dry_run": True},
        "POST /admin/erase": {"who": ["Ada"], "dry_run": True},
    }
    paths = server.call("GET", "/openapi.json").body["paths"]
    named = [f"{method.upper()} {path}" for path, methods in paths.items() for method in methods]
    for route in sorted(named, key=lambda it: (_is_final(it), not it.startswith("GET"), -len(it))):
        method, path = route.format(id=id_, number=1, reference=reference).split()
        yield route, method, path + "?idle_days=9999" * (route == "DELETE /admin/conversations"), bodies.get(route)


def _is_final(route):
    return route.startswith("DELETE") or route.endswith("/cancel")


def cpu_seconds(pid):
    """From the clock that `clock_getcpuclockid` names, since psutil's ticks only 100 times a second."""
    return time.clock_gettime(~pid << 3 | 2)


def routes(folder, _):
    with Server(folder, folder / "domain.toml", "--store", folder / "store.sqlite") as server:
        process, calls = psutil.Process(server.process.pid), list(requests(server))
        for route, method, path, body in calls:
            began, count, taken = cpu_seconds(process.pid), 0, 0
            while not count or (taken < LEAST_SECONDS and count < 100 and not _is_final(route)):
                reply = server.call(method, path, body, token=ADMIN)
                if reply.status >= 300:
                    raise SystemExit(f"{route}: {reply.status} {json.dumps(reply.body)}")
                count, taken = count + 1, cpu_seconds(process.pid) - began
            yield f"`{route}`", taken / count, process.memory_info().rss / 1e6


def main(parts: Annotated[list[str] | None, typer.Argument()] = None):
    known, figures = {it.__name__: it for it in (commands, functions, routes)}, []
    for scale in (1, 10):
        with TemporaryDirectory() as folder:
            typer.echo(f"Timing at {scale} times the size", err=True)
            prepare(Path(folder), scale)
            figures.append([each for part in parts or known for each in known[part](Path(folder), scale)])
    rows = (
        {
            "": name,
            "Small, ms": 1000 * small,
            "Large, ms": 1000 * large,
            "Growth": large / small,
            "Memory, MB": f"{least:.0f} to {most:.0f}" if least else "",
        }
        for (name, small, least), (_, large, most) in zip(*figures, strict=True)
    )
    print(markdown(rows))


if __name__ == "__main__":
    typer.run(main)
