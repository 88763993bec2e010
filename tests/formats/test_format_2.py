"""A store of format 2 must open in every later release, so `2/store.sql` is never written again.

It is a dump from SQLite, of conversations about format 1's domain.
"""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from slotwise import Assistant, SlotwiseError, backup
from slotwise.actions.outbox import undelivered
from slotwise.assistant import finding
from slotwise.assistant.exchange import Redaction
from slotwise.assistant.records import Records
from slotwise.assistant.review import corrected_dialogues
from slotwise.assistant.taking import take_turn

DOMAIN, DUMP = Path(__file__).parent / "1/domain", Path(__file__).parent / "2/store.sql"


@pytest.fixture
def bot(tmp_path, location, packaged):
    with closing(sqlite3.connect(kept := tmp_path / "kept.sqlite")) as connection:
        connection.executescript(DUMP.read_text(encoding="utf-8"))
    backup(DOMAIN, location, store=kept)
    opened = Assistant(DOMAIN, packaged, now="2027-01-04T11:00", store=location)
    yield opened
    opened.store.close()


def test_the_store_gives_back_all_that_it_held(bot):
    turns = {it["sender"]: len(it["turns"]) for it in Records(bot.store).exported()}
    assert turns == {"searching": 3, "booked": 5, "booking": 3}
    (booking,), (corrected,) = bot.ledger.bookings(), corrected_dialogues(bot.store, bot.schema)
    assert (booking.key, booking.details["name"], undelivered(bot.store)) == ({"id": "A3"}, "Ida Marsh", 1)
    assert [labels.state for labels in corrected.labels] == [{"inn": {"rate": {"lte": 100}}}]
    assert "not available" in bot.conversation().say("book Cedar Inn on Saturday for 1 night").reply


def test_a_half_made_booking_is_finished(bot):
    id_ = Records(bot.store).of_sender("booking")
    take_turn(bot, id_, "Bo Chen")
    details = take_turn(bot, id_, "yes").booking.details
    assert details == {"date": "2027-01-08", "nights": 3, "rooms": 1, "board": "dinner", "name": "Bo Chen"}


def test_it_knows_its_domain_and_the_columns_of_its_turns(bot):
    with pytest.raises(SlotwiseError, match="harbour-inns"):
        bot.store.admit("another", claim=True)
    assert "£85" in str(list(Records(bot.store).exported()))
    assert "£85" not in str(list(Records(bot.store, Redaction("inn.rate".__eq__)).exported()))


def test_its_conversations_are_found_by_their_words_and_their_bookings(bot):
    for words in ("ida MARSH", bot.ledger.bookings()[0].reference):
        assert [it.sender for it in finding.latest(bot.store, finding.Filter(words), 9).conversations] == ["booked"]
