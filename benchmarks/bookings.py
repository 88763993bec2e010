"""Time the turns of a booking with few past bookings and with many, for each kind of capacity and of store.

    python benchmarks/bookings.py [--past 10000] [--rounds 30]

The past bookings are all of the row that is being booked. The two stores take turn about, so the ratio is of one run.
"""

from contextlib import ExitStack
from datetime import date, datetime, timedelta
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import typer
from servers import PG_CTL, Postgres

from slotwise import Assistant
from slotwise.domains.holds import STOCK, period_key
from slotwise.policy.form import Booking
from slotwise.systems import load_model

FEW, NOW = 10, datetime(2027, 3, 3, 12)
DATED = 'slots.date.type = "date"\n'
KINDS = {
    "per_day": (DATED + 'capacity = { per_day = 1, date = "date" }', "{day}"),
    "at_once": (
        DATED + 'slots.time.type = "time"\ncapacity = { at_once = 1, minutes = 30, hours = "9-5" }',
        "{day} at 10am",
    ),
    "stock": ('slots.copies.type = "number"\ncapacity = { stock = 10_000_000, takes = "copies" }', "2 copies"),
}


def past_booking(kind, number):
    start = datetime(2027, 3, 1, 9) - timedelta(number)
    details, holds = {
        "per_day": ({"date": f"{start.date()}"}, f"{start.date()}"),
        "at_once": ({"date": f"{start.date()}", "time": "09:00"}, period_key(start, 30)),
        "stock": ({"copies": 1}, STOCK),
    }[kind]
    return Booking(f"PAST-{number}", 1, "confirmed", "booking", "room", {"id": "A"}, "Ash Room", details, {holds: 1})


def opened(folder, store, kind, past, model):
    (folder / "rooms.csv").write_text("id,name\nA,Ash Room\nE,Elm Room\n")
    (folder / "domain.toml").write_text(
        'name = "rooms"\ntimezone = "Europe/London"\n[tables.room]\nfile = "rooms.csv"\nkey = "id"\n'
        f'[actions.booking]\nverbs = "book"\n{KINDS[kind][0]}\nslots.name.type = "name"\n'
    )
    bot = Assistant(folder, model, now=NOW, store=store)
    ledger = bot.ledger
    with bot.store.writing(alone=True) as connection:
        for number in range(past):
            ledger.put(past_booking(kind, number), connection)
    return bot


def book(bot, details):
    """Return the milliseconds of the turn that checks for room and sums up, and of the yes that records."""
    chat, times = bot.conversation(), []
    for line in ("book Ash Room", details, "Ida Voss", "yes"):
        began, answer = perf_counter(), chat.say(line)
        times.append(1000 * (perf_counter() - began))
    if not answer.booking:
        raise SystemExit(f"Nothing was booked: {answer.reply}")
    return times[-2:]


def main(past: int = 10_000, rounds: int = 30):
    model = load_model(None)
    print(f"| Store | Capacity | Turn | {FEW} past, ms | {past:,} past, ms | Ratio |\n|---|---|---|---|---|---|")
    with ExitStack() as stack:
        stores = {"SQLite": lambda folder: folder / "store.sqlite"}
        if PG_CTL:
            postgres = stack.enter_context(Postgres())
            stores["PostgreSQL"] = lambda _: postgres.new_schema()
        for name, store in stores.items():
            for kind, (_, details) in KINDS.items():
                folders = [Path(stack.enter_context(TemporaryDirectory())) for _ in range(2)]
                bots = [opened(it, store(it), kind, size, model) for it, size in zip(folders, (FEW, past), strict=True)]
                days = (date(2027, 4, 1) + timedelta(it) for it in range(rounds))
                times = [[book(bot, details.format(day=day)) for bot in bots] for day in days]
                for at, turn in enumerate(("Summary", "Yes")):
                    few, many = (median(it[side][at] for it in times) for side in (0, 1))
                    print(f"| {name} | `{kind}` | {turn} | {few:.1f} | {many:.1f} | {many / few:.2f} |", flush=True)
                for bot in bots:
                    bot.store.close()


if __name__ == "__main__":
    typer.run(main)
