"""The server under load and under faults, on loopback.

    python benchmarks/serving.py [load|length|memory|faults|fuzz]... [--workers 2] [--kills 200]

It starts its own servers, PostgreSQL among them, and exits with 1 if a figure misses its mark. It needs the `dev`,
`serve` and `postgres` extras. The clients run on the same cores as the server.
"""

import http.client
import json
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing, suppress
from datetime import date, timedelta
from functools import partial
from itertools import count, product
from pathlib import Path
from random import Random
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from typing import Annotated

import psutil
import typer
from servers import ADMIN, Hook, Postgres, Server

from slotwise import Assistant
from slotwise.domains import load_domain
from slotwise.simulation import simulate

CONCURRENT = 50
INNS = "id,name,area\n1,Alder House,north\n2,Birch Lodge,south\n"
DOCTORS = "name,speciality\nDr Chen,skin\nDr Osei,heart\n"
STOCK = 3
FINISHES = ("Carved", "Oiled", "Painted", "Plain", "Stained", "Waxed")
TREES = ("Aspen", "Beech", "Cedar", "Hazel", "Maple", "Rowan", "Walnut")
GOODS = ("Basket", "Bowl", "Crate", "Easel", "Ladle", "Spoon", "Stool")
PRODUCTS = [" ".join(words) for words in product(FINISHES, TREES, GOODS)]
BOOKABLE = """
name = "inns"
webhook = "$HOOK"
tables.inn = { file = "inns.csv", key = "id" }
tables.doctor = { file = "doctors.csv", key = "name" }
tables.product = { file = "products.csv", key = "name" }

[actions.booking]
table = "inn"
verbs = ["book"]
slots = { date = { type = "date" }, name = { type = "name" } }

[actions.appointment]
table = "doctor"
verbs = ["schedule"]
slots = { date = { type = "date" }, time = { type = "time" }, name = { type = "name" } }
capacity = { at_once = 1, minutes = 60, every = 60, hours = "09:00-21:00" }

[actions.order]
table = "product"
verbs = ["order"]
slots = { quantity = { type = "number" }, name = { type = "name" } }
capacity = { stock = "stock", takes = "quantity" }
"""


def scripts(turns, seed):
    """Simulated users' messages about the town, which seldom repeat, so that no cache flatters."""
    dialogues, made = simulate(load_domain("town").database, turns, seed=seed), []
    while turns > 0:
        made.append([turn.user for turn in next(dialogues).turns][:turns])
        turns -= len(made[-1])
    return made


def verdict(is_met, figures):
    print(f"{'ok    ' if is_met else 'MISSED'} {figures}", flush=True)
    return is_met


def plain_loop(share):
    bot = Assistant("town")
    bot.conversation().say("a hotel")
    began = time.perf_counter()
    for script in share:
        chat = bot.conversation()
        for line in script:
            chat.say(line)
    return sum(map(len, share)) / (time.perf_counter() - began)


def play(server, talks):
    """Each turn's status and seconds, with CONCURRENT conversations going at all times."""
    waiting = iter(talks)

    def client(_):
        timed = []
        with closing(server.connect()) as connection:
            for script in waiting:
                id_ = server.start_talking(over=connection)
                for number, line in enumerate(script):
                    began = time.perf_counter()
                    timed.append(
                        (server.say(id_, line, f"k{number}", over=connection).status, time.perf_counter() - began)
                    )
        return timed

    with ThreadPoolExecutor(CONCURRENT) as pool:
        return [each for timed in pool.map(client, range(CONCURRENT)) for each in timed]


def load(folder, workers):
    talks, met = scripts(3000, seed=0), []
    with ProcessPoolExecutor(workers) as pool:
        plain = sum(pool.map(plain_loop, [talks[at::workers] for at in range(workers)]))
    with Postgres() as postgres:
        for kind, store in (("SQLite", folder / "load.sqlite"), ("PostgreSQL", postgres.new_database())):
            with Server(folder, "--store", store, "--workers", workers) as server:
                play(server, scripts(400, seed=1))  # Until every worker is up.
                began = time.perf_counter()
                statuses, seconds = zip(*play(server, talks), strict=True)
                served, errors = len(seconds) / (time.perf_counter() - began), len(statuses) - statuses.count(200)
            figures = (
                f"{kind}: {served:.0f} turns a second, {served / plain:.0%} of a plain loop's {plain:.0f}; "
                f"{errors} errors; "
                f"median {1000 * median(seconds):.0f} ms, 99th percentile {1000 * quantiles(seconds, n=100)[98]:.0f} ms"
            )
            met.append(verdict(served >= 0.6 * plain and not errors, figures))
    return all(met)


def length(folder, _):
    """Turns 1,000 to 1,039 of one conversation against turn 10 of others, with the same last ten messages."""
    lines = [line for script in scripts(1040, seed=2) for line in script]
    with Server(folder, "--store", folder / "length.sqlite") as server, closing(server.connect()) as connection:

        def timed(id_, line):
            began = time.perf_counter()
            assert server.say(id_, line, over=connection).status == 200
            return time.perf_counter() - began

        long, early, late = server.start_talking(), [], []
        for number, line in enumerate(lines[:1039], 1):
            if number >= 1000:
                short = server.start_talking()
                early.append([timed(short, it) for it in lines[number - 10 : number]][-1])
            late.append(timed(long, line))
    tenth, thousandth = median(early), median(late[999:])
    figures = (
        f"turn 1,000 takes {thousandth / tenth:.2f} times turn 10 ({1000 * thousandth:.1f} and {1000 * tenth:.1f} ms)"
    )
    return verdict(thousandth <= 1.5 * tenth, figures)


def memory(folder, workers):
    with Server(folder, "--store", folder / "memory.sqlite", "--workers", workers) as server:
        parent, sizes = psutil.Process(server.process.pid), []
        for stage in range(5):
            assert {status for status, _ in play(server, scripts(4000, seed=10 + stage))} == {200}
            sizes.append(sum(it.memory_info().rss for it in (parent, *parent.children())) / 1e6)
            print(f"       {4000 * (stage + 1):,} turns: {sizes[-1]:.0f} MB in all processes", flush=True)
    return verdict(
        sizes[-1] <= 1.05 * sizes[1], f"memory grew {sizes[-1] / sizes[1] - 1:.1%} from turn 8,000 to 20,000"
    )


def faults(folder, workers, kills):
    with Postgres() as postgres:
        stores = (("SQLite", folder / "faults.sqlite", None), ("PostgreSQL", postgres.new_database(), postgres))
        met = [survives(folder, workers, kills, *each) for each in stores]
    return all(met)


def to_book(number):
    """The messages of one booking. Conversations with near numbers compete for the same time or the same goods."""
    wanted = number // 12
    day = date.today() + timedelta(2 + wanted // 12)
    openings = (
        "book Alder House tomorrow",
        f"schedule Dr Chen on {day.isoformat()} at {9 + wanted % 12:02}:00",
        f"order 2 {PRODUCTS[wanted % len(PRODUCTS)]}s",
    )
    return openings[number % 3], "Ada Ash", "yes"


def overbooked(bookings):
    """The times that were given twice, and the goods of which too many were sold."""
    times, sold = Counter(), Counter()
    for booking in bookings:
        details = booking["details"]
        if booking["action"] == "appointment":
            times[booking["row_name"], details["date"], details["time"]] += 1
        elif booking["action"] == "order":
            sold[booking["row_name"]] += details["quantity"]
    return [it for it, taken in times.items() if taken > 1] + [it for it, taken in sold.items() if taken > STOCK]


def survives(folder, workers, kills, kind, store, postgres):
    """Clients book without pause, and send each message again, with its key, until it is answered."""
    stopping, answered, retries, numbers, rng = threading.Event(), {}, count(), count(), Random(0)

    def insisting(call, *arguments):
        while True:
            with suppress(OSError, http.client.HTTPException):
                if (reply := call(*arguments)).status != 503:
                    assert reply.status < 300, reply
                    return reply.body
            next(retries)
            time.sleep(0.2)

    def client():
        while not stopping.is_set():
            id_ = insisting(server.call, "POST", "/conversations")["id"]
            lines = enumerate(to_book(next(numbers)))
            answered[id_] = [insisting(server.say, id_, line, f"k{key}") for key, line in lines]

    with (
        Hook() as hook,
        Server(bookable(folder), folder, "--store", store, "--workers", workers, HOOK=hook.url) as server,
    ):
        with ThreadPoolExecutor(CONCURRENT // 5) as pool:
            clients = [pool.submit(client) for _ in range(CONCURRENT // 5)]
            for kill in range(kills):
                enough = len(answered) + CONCURRENT // 5 + rng.randrange(10)  # So that it dies at full speed.
                while len(answered) < enough and not any(each.done() for each in clients):
                    time.sleep(0.01)
                if postgres and kill == kills // 2:
                    postgres.crash()
                    postgres.start()
                    time.sleep(1)
                server.kill()
                server.__enter__()
            stopping.set()
        [each.result() for each in clients]
        exported = map(json.loads, server.call("GET", "/admin/conversations.jsonl", token=ADMIN).body.splitlines())
        stored = {it["id"]: [{**turn, "correction": 0} for turn in it["turns"]] for it in exported if it["turns"]}
        recorded = server.call("GET", "/admin/bookings", token=ADMIN).body
        while "slotwise_webhook_backlog 0" not in server.call("GET", "/metrics").body:
            time.sleep(1)
    told = {id_: [{**turn, "correction": 0} for turn in turns] for id_, turns in answered.items()}
    confirmed = Counter(it["booking"]["reference"] for turns in answered.values() for it in turns if it.get("booking"))
    bookings, actions = (Counter(it[key] for it in recorded) for key in ("reference", "action"))
    is_whole = stored == told and bookings == confirmed and hook.received.keys() == confirmed.keys()
    figures = (
        f"{kind}, {kills} kills{' and a crash of PostgreSQL' * bool(postgres)}: "
        f"{sum(map(len, told.values())):,} turns and "
        f"{len(confirmed):,} bookings answered, {sum(map(len, stored.values())):,} and {bookings.total():,} stored; "
        f"the webhook got {len(hook.received):,}, and {hook.received.total() - len(hook.received)} again; "
        f"{next(retries):,} retries; {dict(actions)}, {len(told) - len(confirmed):,} turned away; "
        f"overbooked: {overbooked(recorded) or 'nothing'}"
    )
    return verdict(is_whole and len(actions) == 3 and not overbooked(recorded), figures)


def fuzz(folder, _):
    with Hook() as hook, Server(bookable(folder), folder, "--store", folder / "fuzz.sqlite", HOOK=hook.url) as server:
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json", "--seed", "0"]
        options = ["--checks", "not_a_server_error", "--max-examples", "100", "-H", f"Authorization: Bearer {ADMIN}"]
        run = subprocess.run([*command, *options], cwd=folder, capture_output=True, text=True)
    summary = next(line.strip() for line in run.stdout.splitlines()[::-1] if "generated" in line)
    return verdict(run.returncode == 0, f"schemathesis: {summary}" + run.stdout * run.returncode)


def bookable(folder):
    (folder / "inns.csv").write_text(INNS)
    (folder / "doctors.csv").write_text(DOCTORS)
    (folder / "products.csv").write_text("name,stock\n" + "".join(f"{name},{STOCK}\n" for name in PRODUCTS))
    (folder / "domain.toml").write_text(BOOKABLE)
    return folder


def main(parts: Annotated[list[str] | None, typer.Argument()] = None, workers: int = 2, kills: int = 200):
    known = {"load": load, "length": length, "memory": memory, "faults": partial(faults, kills=kills), "fuzz": fuzz}
    met = []
    for part in [known[name] for name in parts or known]:
        with TemporaryDirectory() as folder:
            met.append(part(Path(folder), workers))
    raise typer.Exit(not all(met))


if __name__ == "__main__":
    typer.run(main)
