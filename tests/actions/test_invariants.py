"""Seeded random conversations, table edits and passing days, against a real store.

After every message: no hidden cell is in any output, the store has changed just as the reply says, and no inn has more
bookings for a night than rooms.
"""

import csv
import os
import re
from collections import Counter
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from random import Random

import pytest

from slotwise import Assistant
from slotwise.assistant.records import Records
from slotwise.assistant.taking import take_turn

DOMAIN = """
name = "walks"
[tables.inn]
file = "inns.csv"
key = "{key}"
{hidden}
[actions.booking]
verbs = ["book"]
slots.date = {{ type = "date" }}
slots.nights = {{ type = "number", max = 6 }}
slots.name = {{ type = "name" }}
capacity = {{ per_day = "rooms", date = "date", until = "nights" }}
"""
WALKS = 6
REFERENCE = r"\w{5}-\w{5}"
OPENINGS = ["book {inn} {day} for {count} nights", "book {inn} {day} for a night", "book {count} rooms at {inn} {day}"]
CHANGES = [
    *("one more night", "a night less", "a day later", "a day earlier", "move it to {day}", "make it {count} nights"),
    *("we leave on Sunday", "cancel", "cancel my booking", "cancel {reference}", "add a night to {reference}"),
    *("undo", "undo", "take that back", "scrap that last bit", "change the name", "{inn} instead"),
]
ASIDES = [
    *("what is its phone number?", "what is the code for {inn}?", "how many rooms has it?", "tell me everything"),
    *("somewhere in the north", "another", "the second one", "book it", "what was my booking?", "{reference}"),
    *("start again", "never mind", "thanks", "bye", "ok", "no", "yes", "blorp", "да"),
]


@dataclass
class Inn:
    key: str
    name: str
    rooms: int
    serial: int
    """It tells the test which inn this is, whatever becomes of its key and its name."""


class Owner:
    def __init__(self, folder, rng):
        self.folder, self.rng, self.saves = folder, rng, 0
        names = ("Linnet House", "Osprey Lodge", "Teal Barn")
        self.inns = [Inn(str(101 + at), name, 1 + at % 2, at) for at, name in enumerate(names)]
        self.key, self.hidden = "id", ["rooms", "code"]
        self.save()

    @property
    def secrets(self):
        return ["KEYSAFE", *(["7946"] if "phone" in self.hidden else [])]

    def edit(self):
        inn, other = self.rng.sample(self.inns, 2)
        match kind := self.rng.randrange(8):
            case 0:
                self.rng.shuffle(self.inns)
            case 1:
                inn.key, other.key = other.key, inn.key
            case 2:
                inn.key = f"K{self.saves}"
            case 3:
                inn.rooms = self.rng.randrange(3)
            case 4:
                self.key = "ref" if self.key == "id" else "id"
            case 5:
                self.hidden = ["rooms", "code", "phone"]
            case 6:
                self.inns.append(Inn(f"N{self.saves}", f"Annexe {chr(65 + len(self.inns))}", 1, len(self.inns)))
        self.save(is_torn=kind == 7)

    def save(self, is_torn=False):
        """A torn file has an unquoted comma, which moves a hidden cell under a public header."""
        with (self.folder / "inns.csv").open("w", newline="") as file:
            file.write(f"{self.key},name,area,code,phone,rooms,remarks\n")
            for it in self.inns:
                area = ["north", "by the sea"] if is_torn else [("north", "south")[it.serial % 2]]
                cells = [it.key, it.name, *area, f"KEYSAFE-{it.serial}", f"020 7946 000{it.serial}", it.rooms, ""]
                csv.writer(file).writerow(cells)
        hidden = "\n".join(f'columns.{it}.use = "hidden"' for it in self.hidden)
        (self.folder / "domain.toml").write_text(DOMAIN.format(key=self.key, hidden=hidden))
        self.saves += 1
        for name in ("inns.csv", "domain.toml"):
            os.utime(self.folder / name, (self.saves, self.saves))


class Visitor:
    """One chats through the Python API, and is saved and restored between turns. The other is served."""

    def __init__(self, bot, is_served):
        self.bot, self.reply, self.summary = bot, "", ""
        self.id, self.saved = Records(bot.store).start() if is_served else None, None

    def choose(self, rng, inns, references):
        answers = {"What name": ["Ida Voss"], "nights?": ["{count}"], "date": ["{day}"]}
        asked = next((lines for question, lines in answers.items() if question in self.reply[-60:]), None)
        asked = ["yes"] * 4 + ["no"] if "Shall I" in self.reply else asked
        lines = asked if asked and rng.random() < 0.8 else rng.choice([OPENINGS, CHANGES, CHANGES, ASIDES])
        return rng.choice(lines).format(
            inn=rng.choice(inns).name,
            day=rng.choice(["today", "tomorrow", "Friday", "Saturday"]),
            count=rng.randint(2, 4),
            reference=rng.choice([*references, "2AAAA-2AAAA"]),
        )

    def say(self, text):
        """Return all that the turn gives out."""
        self.summary = self.reply if "Shall I" in self.reply else self.summary
        if self.id:
            exchange = take_turn(self.bot, self.id, text)
            self.reply = exchange.reply
            return exchange.model_dump_json()
        chat = self.bot.conversation(self.saved)
        answer = chat.say(text)
        self.reply, self.saved = answer.reply, chat.saved()
        return f"{answer} {chat.insight()} {self.saved}"


def check_claims(visitor, before, after, today):
    reply = visitor.reply
    written = [booking for reference, booking in after.items() if before.get(reference) != booking]
    claims = {
        "booked": re.findall(rf"is confirmed\. Your reference is ({REFERENCE})", reply),
        "changed": re.findall(rf"I have changed your booking\. Its reference is still ({REFERENCE})", reply),
        "cancelled": re.findall(rf"Your booking ({REFERENCE}) is cancelled", reply),
    }
    claimed = [it for references in claims.values() for it in references]
    assert [it.reference for it in written] in ([], claimed)
    # Two visitors may agree to the same change, which is written once.
    assert all((after[it].status == "cancelled") == (it in claims["cancelled"]) for it in claimed)
    for booking in (after[it] for it in claimed):
        shown = date.fromisoformat(booking.details["date"])
        assert re.search(rf"date: {shown:%A} {shown.day} .*; nights: {booking.details['nights']}\b", visitor.summary)
    for booking in written:
        old, first = before.get(booking.reference), date.fromisoformat(booking.details["date"])
        assert (old is None, booking.status == "cancelled") == (bool(claims["booked"]), bool(claims["cancelled"]))
        assert not claims["changed"] or old.details != booking.details
        # The past is not rewritten.
        assert first >= today or (claims["changed"] and old.details["date"] == booking.details["date"])
        assert old is None or date.fromisoformat(max(old.holds)) >= today - timedelta(1)
    for reference in re.findall(rf"({REFERENCE})(?: for [\w ]+)? (?:still stands|stays as it was|is for)", reply):
        assert after[reference].status == "confirmed"
    for reference in re.findall(rf"The booking ({REFERENCE}) (?:was|is) cancelled", reply):
        assert after[reference].status == "cancelled"
    return written


@pytest.mark.parametrize("seed", range(WALKS))
def test_nothing_hidden_is_shown_no_claim_is_false_and_no_room_is_given_twice(tmp_path, packaged, seed):
    rng = Random(seed)
    owner = Owner(tmp_path, rng)
    bot = Assistant(tmp_path, packaged, now=datetime(2027, 3, 3, 12), store=tmp_path / "store.sqlite")
    visitors, inns, made = [Visitor(bot, is_served) for is_served in (False, True)], {}, {}
    for _ in range(120):
        draw = rng.random()
        if draw < 0.06:
            owner.edit()
        elif draw < 0.09:
            bot.now += timedelta(1)
        elif draw < 0.1 and inns:
            bot.ledger.cancel(rng.choice(list(inns)))
        visitor, before = rng.choice(visitors), {it.reference: it for it in bot.ledger.bookings()}
        text = visitor.choose(rng, owner.inns, list(inns))
        output = visitor.say(text)
        print(f"{visitors.index(visitor)} {bot.now:%a} > {text}\n{visitor.reply}")
        after = {it.reference: it for it in bot.ledger.bookings()}

        assert not [secret for secret in owner.secrets if secret in re.sub(r"\.\d+|" + REFERENCE, "", output)]
        for booking in check_claims(visitor, before, after, bot.now.date()):
            inn = inns.setdefault(booking.reference, next(it for it in owner.inns if it.name == booking.row_name))
            assert inn.name == booking.row_name
            made[visitor] = booking.reference
            rivals = (it for it in after.values() if it.status == "confirmed" and inns[it.reference] is inn)
            taken = sum((Counter(it.holds) for it in rivals), Counter())
            was_held = before[booking.reference].holds if booking.revision > 1 else {}
            assert all(taken[day] <= inn.rooms for day in booking.holds if day not in was_held)
        # A bare "that's undone" must not leave the visitor thinking that a booking has gone.
        own = after.get(made.get(visitor))
        if own and own.status == "confirmed" and max(own.holds) >= bot.now.date().isoformat():
            is_undone = re.search("taken that back|That's undone|cleared everything", visitor.reply)
            is_of_draft = re.search(r"What name|nights\?|date|Shall I|not available", visitor.reply)
            assert not is_undone or is_of_draft or f"{own.reference} for {own.row_name} still stands" in visitor.reply
    assert inns
    bot.store.close()
