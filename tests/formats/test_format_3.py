"""A store of format 3, as a dump from SQLite: an appointment, an order, and a question about what is free."""

import sqlite3
from contextlib import closing
from pathlib import Path

from slotwise import Assistant, backup
from slotwise.assistant.records import Records
from slotwise.assistant.taking import take_turn

KEPT = Path(__file__).with_name("3")


def test_its_bookings_take_their_room_and_its_offers_can_be_taken(tmp_path, location, packaged):
    with closing(sqlite3.connect(kept := tmp_path / "kept.sqlite")) as connection:
        connection.executescript((KEPT / "store.sql").read_text(encoding="utf-8"))
    backup(KEPT / "domain", location, store=kept)
    bot = Assistant(KEPT / "domain", packaged, now="2027-01-04T11:00", store=location)
    held = [(it.holds, it.total) for it in bot.ledger.bookings()]
    assert held == [({"2027-01-08T10:00/PT60M": 1}, 20), ({"stock": 2}, None)]
    assert "That time is taken" in bot.conversation().say("book Ash Room on Friday at 10").reply
    assert "only 1 left" in bot.conversation().say("order 2 Ash Room").reply
    id_ = Records(bot.store).of_sender("asking")
    take_turn(bot, id_, "the second one")
    assert take_turn(bot, id_, "yes").booking.details == {"date": "2027-01-08", "time": "11:00"}
    bot.store.close()
