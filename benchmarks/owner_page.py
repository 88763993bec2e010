"""How long the owner's lists take at 1,000 turns and at 10,000, on both stores, beside one served turn.

    python benchmarks/owner_page.py

Simulated users' conversations about the town are stored once and then copied, with a booking for every ten turns.
"""

import secrets
import time
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from servers import ADMIN, Postgres, Server
from serving import scripts

from slotwise.actions import Ledger
from slotwise.policy.form import Booking
from slotwise.policy.form.references import new_reference
from slotwise.store import Store
from slotwise.store.tables import CONVERSATIONS, TURNS

SAID, SIZES = 500, (1000, 10_000)
ROUTES = (
    "conversations?limit=20",
    "conversations?limit=20&words=cheap+north",
    "review/conversations",
    "review/conversations?words=cheap",
    "bookings/search?limit=20&words=ada",
    "missed",
)


def grow(store, turns):
    """Copy the store's conversations until it has so many turns."""
    with store.writing(alone=True) as connection:
        talks, rows = (connection.execute(it.select()).mappings().all() for it in (CONVERSATIONS, TURNS))
        for talk in islice(cycle(talks), len(talks) * (turns - len(rows)) // len(rows)):
            id_ = secrets.token_hex(16)
            connection.execute(CONVERSATIONS.insert(), {**talk, "id": id_})
            own = [{**row, "conversation": id_} for row in rows if row["conversation"] == talk["id"]]
            connection.execute(TURNS.insert(), own)
        for _ in range((turns - len(rows)) // 10):
            details = {"date": "2030-05-01", "name": "Ada Ash"}
            booking = Booking(new_reference(), 1, "confirmed", "booking", "hotel", {"id": 1}, "Inn", details, {})
            Ledger(store).put(booking, connection)


def milliseconds(action, *arguments, **options):
    began = time.perf_counter()
    assert action(*arguments, **options).status == 200
    return 1000 * (time.perf_counter() - began)


def measure(name, folder, location):
    with Server(folder, "--store", location) as server, closing(Store(location)) as store:
        talks = [(server.start_talking(), lines) for lines in scripts(SAID, seed=0)]
        turn = median(milliseconds(server.say, id_, line) for id_, lines in talks for line in lines)
        print(f"{name}: a turn takes {turn:.0f} ms")
        for size in SIZES:
            grow(store, size)
            for route in ROUTES:
                taken = median(milliseconds(server.call, "GET", f"/admin/{route}", token=ADMIN) for _ in range(5))
                print(f"  {size:6,} turns  {route:42} {taken:5.0f} ms  {taken / turn:5.1f} turns")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch, Postgres() as postgres:
        measure("SQLite", scratch, str(Path(scratch) / "store.sqlite"))
        measure("PostgreSQL", scratch, postgres.new_database())
