"""Seeded random conversations about appointments, slots and stock, and a race for each, on both stores.

The checks reckon from the bookings' details alone: no capacity is exceeded, what a reply says is recorded is so, and
whatever a reply offers could be booked at that moment.
"""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import date, datetime, timedelta
from itertools import product
from random import Random
from threading import Barrier
from zoneinfo import ZoneInfo

import pytest

from slotwise.assistant.records import Records
from slotwise.assistant.taking import take_turn

ZONE, NOW = ZoneInfo("Europe/London"), "2027-03-26T22:10"  # The clocks go forward in the night after next.
ROOM = {"Linnet Room": 2, "Osprey Hall": 3}
MINUTES = {"Linnet Room": 45, "Osprey Hall": 120}
SLOTS = list(product(ROOM, ["2027-03-26", "2027-03-27", "2027-03-28"], ["00:30", "02:00", "23:00"]))
ROWS = "id,name,room,minutes,price\n" + "".join(f"{it[0]},{it},{ROOM[it]},{MINUTES[it]},£2.50\n" for it in ROOM)
SLOT_ROWS = "id,name,date,time,room,price\n" + "".join(
    f"S{at},{','.join(it)},{ROOM[it[0]]},£2.50\n" for at, it in enumerate(SLOTS)
)
ACTION = """
    verbs = ["book"]
    slots.seats = { type = "number" }
    slots.name = { type = "name" }
    price = { column = "price", per = "seats" }
"""
KINDS = {
    "appointments": (
        ROWS,
        'slots.date.type = "date"\nslots.time.type = "time"\n'
        'capacity = { at_once = "room", minutes = "minutes", takes = "seats", hours = "Fri-Sat 22:00-05:00" }',
    ),
    "slots": (SLOT_ROWS, 'capacity = { at_once = "room", date = "date", time = "time", takes = "seats" }'),
    "stock": (ROWS, 'capacity = { stock = "room", takes = "seats" }'),
}
OPENINGS = [
    *("book {row} {day} at {time} for {count} seats", "book {row} for {count} seats", "book the earliest at {row}"),
    *(
        "is {row} free {day}?",
        "what times are free {day}?",
        "is {row} available {day} at {time}?",
        "what is available?",
    ),
]
OTHERS = [
    *("move it to {time}", "move it to {day}", "make it {count} seats", "one more seat", "cancel my booking", "undo"),
    *("{row} instead", "anything later?", "another day", "who else is free?", "how much in total?", "no", "yes"),
    *("what is my reference?", "cancel {reference}", "never mind", "start again", "what is the price?", "blorp"),
]
ANSWERS = {
    "What name": ["Ida Voss"],
    "Shall I": ["yes"],
    "Would you like that": ["yes"],
    r"many": ["{count}"],
    "[Ww]hich|time|date": ["the earliest one", "the last one", "the second one", "{day} at {time}", "{time}"],
}
REFERENCE = r"\d\w{4}-\d\w{4}"
OPENING = r"\w+day (\d+) (March|April) at ((?:\d\d:\d\d(?:, | or )?)+)"


@pytest.fixture
def open_kind(business, location):
    def opened(kind):
        rows, capacity = KINDS[kind]
        return business(rows, ACTION + capacity, top='timezone = "Europe/London"', now=NOW, store=location).bot

    return opened


def span(kind, row, day, time):
    """When a booking takes room, in real time."""
    if kind == "stock":
        return 0, 1
    start = datetime.fromisoformat(f"{day}T{time}").replace(tzinfo=ZONE).timestamp()
    return start, start + 60 * (MINUTES[row] if kind == "appointments" else 1)


def is_open(kind, row, day, time):
    if kind != "appointments":
        return kind == "stock" or (row, day, time) in SLOTS
    evening = date.fromisoformat(day) - timedelta(time < "12:00")
    opens, closes = (span(kind, row, *it)[0] for it in ((evening, "22:00"), (evening + timedelta(1), "05:00")))
    start, end = span(kind, row, day, time)
    is_real = f"{datetime.fromtimestamp(start, ZONE):%H:%M}" == time
    return evening.weekday() in (4, 5) and opens <= start and end <= closes and is_real and f"{day}T{time}" >= NOW


def peak(kind, bookings, row, within):
    standing = (it for it in bookings if it.status == "confirmed" and it.row_name == row)
    held = [(*span(kind, row, it.details.get("date"), it.details.get("time")), it.details["seats"]) for it in standing]
    moments = [within[0], *(start for start, _, _ in held if within[0] < start < within[1])]
    return max(sum(seats for start, end, seats in held if start <= at < end) for at in moments)


def check_store(kind, bookings):
    for it in (it for it in bookings if it.status == "confirmed"):
        when = it.details.get("date"), it.details.get("time")
        assert is_open(kind, it.row_name, *when)
        assert peak(kind, bookings, it.row_name, span(kind, it.row_name, *when)) <= ROOM[it.row_name]
        assert it.total == 2.5 * it.details["seats"]
        assert kind != "slots" or SLOTS[int(it.key["id"][1:])] == (it.row_name, *when)


def check_offers(kind, reply, others):
    """`others` are the bookings but for any that the visitor may be changing."""
    for row, count in re.findall(rf"({'|'.join(ROOM)}) is in stock: I have (\d+)", reply):
        assert 0 < int(count) <= ROOM[row] - peak(kind, others, row, (0, 1))
    row = None
    for sentence in re.split(r"(?<=[.?]) ", reply):
        row = next((it for it in ROOM if it in sentence), row)
        for number, month, times in (
            re.findall(OPENING, sentence) if re.search("(Room|Hall) is free|est ", sentence) else ()
        ):
            day = date(2027, 3 if month == "March" else 4, int(number)).isoformat()
            for time in re.findall(r"\d\d:\d\d", times):
                assert is_open(kind, row, day, time)
                assert peak(kind, others, row, span(kind, row, day, time)) < ROOM[row]


@pytest.mark.parametrize("kind", KINDS)
def test_no_capacity_is_exceeded_and_no_reply_is_false(open_kind, location, kind):
    bot, rng = open_kind(kind), Random(f"{kind} {'://' in location}")
    replies, summaries, known = {Records(bot.store).start(): "" for _ in range(3)}, {}, {}
    before, offers = {}, 0
    for _ in range(160):
        visitor = rng.choice(list(replies))
        question = re.split(r"(?<=[.?]) ", replies[visitor])[-1]
        lines = next((it for asked, it in ANSWERS.items() if re.search(asked, question)), OPENINGS)
        text = rng.choice(lines if rng.random() < 0.8 else rng.choice([OPENINGS, OTHERS, OTHERS])).format(
            row=rng.choice(list(ROOM)),
            day="" if kind == "stock" else rng.choice(["today", "tomorrow", "on Sunday"]),
            time="" if kind == "stock" else rng.choice(["11pm", "11:15pm", "12:30am", "1:30am", "2am", "2:07am"]),
            count=rng.randint(1, 3),
            reference=rng.choice([*before, "2AAAA-2AAAA"]),
        )
        reply = replies[visitor] = take_turn(bot, visitor, text.strip() or "ok").reply
        print(f"{list(replies).index(visitor)} > {text}\n{reply}")
        after = {it.reference: it for it in bot.ledger.bookings()}

        check_store(kind, after.values())
        own = known.setdefault(visitor, set())
        own.update(re.findall(REFERENCE, f"{text} {reply}"))
        check_offers(kind, reply, [it for it in after.values() if it.reference not in own])
        offers += bool(re.search(f"{OPENING}|in stock|sold out|have only", reply))
        written = [it for it in after.values() if before.get(it.reference) != it]
        claimed = re.findall(rf"(?:Your reference is|reference is still) ({REFERENCE})", reply)
        cancelled = re.findall(rf"Your booking ({REFERENCE}) is cancelled", reply)
        assert [it.reference for it in written] in ([], claimed + cancelled)
        assert all(after[it].status == "cancelled" for it in cancelled)
        for booking in map(after.get, claimed):
            shown = [booking.row_name, f"seats: {booking.details['seats']}", booking.details.get("time", "")]
            assert booking.status == "confirmed"
            assert all(it in summaries[visitor] for it in (*shown, f"£{booking.total:g}"))
        summaries[visitor], before = reply if "Here is your" in reply else summaries.get(visitor), after
    assert len(before) > 1
    assert offers > 5


@pytest.mark.parametrize("kind", KINDS)
def test_of_many_who_agree_at_once_only_those_who_fit_are_confirmed(open_kind, kind):
    bots = [open_kind(kind) for _ in range(2)]  # Each has its own connections and locks, as a process would.
    visitors = [(bots[at % 2], Records(bots[0].store).start()) for at in range(8)]
    for at, (bot, id_) in enumerate(visitors):
        when = {"appointments": f"tomorrow at 11:{15 * (at % 4):02}pm", "slots": "tomorrow at 11pm", "stock": ""}[kind]
        take_turn(bot, id_, f"book Osprey Hall {when} for 1 seat")
        assert "Shall I" in take_turn(bot, id_, "Ida Voss").reply
    start = Barrier(len(visitors))

    def agree(visitor):
        start.wait()
        return take_turn(*visitor, "yes")

    with ThreadPoolExecutor(len(visitors)) as pool:
        turns = list(pool.map(agree, visitors))
    bookings = bots[0].ledger.bookings()
    check_store(kind, bookings)
    assert {it.booking.reference for it in turns if it.booking} == {it.reference for it in bookings}
    assert len(bookings) == ROOM["Osprey Hall"]
    assert all(("is confirmed" if it.booking else "not available") in it.reply for it in turns)
