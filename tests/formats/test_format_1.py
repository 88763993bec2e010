"""What format 1 wrote must open in every later release. So the files in `1/` are never written again.

The store is a dump from SQLite. The ranker is a tiny one that learnt `plain_turns`, without its float weights.
"""

import re
import shutil
import tomllib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
import sqlalchemy as sql

from slotwise import Assistant
from slotwise.actions import Ledger
from slotwise.actions.outbox import undelivered
from slotwise.assistant.exchange import for_visitor
from slotwise.assistant.records import Records
from slotwise.assistant.review import corrected_dialogues
from slotwise.assistant.taking import take_turn
from slotwise.dialogue import Dialogue, Schema, Turn
from slotwise.domains import load_domain
from slotwise.pipeline import track_dialogues
from slotwise.policy.form import Booking
from slotwise.store import Store
from slotwise.store.tables import BOOKINGS
from slotwise.systems import load_model

KEPT = Path(__file__).with_name("1")
BOOKED = Booking(
    reference="2XJ5N-8Z63T",
    revision=1,
    status="confirmed",
    action="booking",
    table="inn",
    key={"id": "A1"},
    row_name="Alder House",
    details={"date": "2027-01-08", "nights": 2, "rooms": 2, "board": "breakfast", "name": "Ada O'Neill"},
    holds={"2027-01-08": 2, "2027-01-09": 2},
)


@pytest.fixture
def bot(packaged, restored):
    opened = Assistant(KEPT / "domain", packaged, now="2027-01-04T11:00", store=restored(KEPT / "store.sql"))
    yield opened
    opened.store.close()


def leaves(value, path=()):
    """Each setting with its place. One value and a list of it are the same."""
    if isinstance(value, dict):
        return {leaf for key, inner in value.items() for leaf in leaves(inner, (*path, key))}
    return {(*path, each) for each in (value if isinstance(value, list) else [value])}


def settings_lost(path):
    read = load_domain(path).file.model_dump(mode="json")
    written = leaves(tomllib.loads(path.read_text(encoding="utf-8")))
    return {tuple("constraint" if part == "wish" else part for part in leaf) for leaf in written} - leaves(read)


def test_the_domain_file_keeps_every_setting_and_its_meaning(bot):
    assert not settings_lost(KEPT / "domain/domain.toml")
    assert bot.greeting.startswith("Welcome to the harbour!")
    assert bot.database.rows("inn", {"rate": 100, "extras": "wifi"}, limit=5) == [
        {
            "id": "A1",
            "title": "Alder House",
            "area": "north",
            "rate": 85.5,
            "opened": "2020-02-01",
            "extras": "wifi; pool",
        }
    ]
    assert bot.schema.slots["inn.area"].synonyms == {"uptown": "north"}


def test_the_domain_file_for_a_server(postgres, monkeypatch):
    monkeypatch.setenv("FLEET_URL", url := postgres.new_database())
    with sql.create_engine(url, poolclass=sql.NullPool).begin() as connection:
        connection.exec_driver_sql("CREATE TABLE fleet (name text); INSERT INTO fleet VALUES ('Tern'), ('Skua')")
    assert not settings_lost(KEPT / "domain/on-a-server.toml")
    assert load_domain(KEPT / "domain/on-a-server.toml").database.count("boat", {}) == 2


def test_the_store_gives_back_its_conversations_correction_and_booking(bot):
    turns = {it["sender"]: it["turns"] for it in Records(bot.store).exported()}
    assert {sender: len(each) for sender, each in turns.items()} == {"searching": 3, "booked": 5, "booking": 3}
    assert (turns["searching"][2]["text"], turns["searching"][2]["state"]) == (
        "under 100",
        {"inn": {"rate": {"lt": 100}}},
    )
    assert Booking(**turns["booked"][-1]["booking"]) == BOOKED
    assert (bot.ledger.bookings(), undelivered(bot.store)) == ([BOOKED], 1)
    (corrected,) = corrected_dialogues(bot.store, bot.schema)
    assert (corrected.turns[-1].user, corrected.labels[-1].state) == ("up by the gasworks", {"inn": {"area": "north"}})


def test_a_stored_search_goes_on_and_knows_its_old_keys(bot):
    id_ = Records(bot.store).of_sender("searching")
    assert take_turn(bot, id_, "under 100", "key-3").number == 3
    turn = take_turn(bot, id_, "in the south")
    assert (turn.number, turn.state) == (4, {"inn": {"rate": {"lt": 100}, "area": "south"}})


def test_a_half_made_booking_is_finished(bot):
    id_ = Records(bot.store).of_sender("booking")
    take_turn(bot, id_, "Bo Chen")
    booking = take_turn(bot, id_, "yes").booking
    assert booking.row_name == "Birch Lodge"
    assert booking.details == {"date": "2027-01-08", "nights": 3, "rooms": 1, "board": "dinner", "name": "Bo Chen"}


def test_a_stored_booking_still_takes_its_room(bot):
    assert "not available" in bot.conversation().say("book Alder House on Saturday for 1 night").reply
    assert "not available" not in bot.conversation().say("book Alder House on Sunday for 1 night").reply


def test_old_turns_are_whole_until_a_column_is_hidden(bot):
    def turns(schema):
        return [it["turns"] for it in Records(bot.store, for_visitor(schema)).exported()]

    assert turns(bot.schema) == [it["turns"] for it in Records(bot.store).exported()]
    assert "85.5" in str(turns(bot.schema))
    (inn,) = bot.schema.domains
    without_rate = Schema((replace(inn, slots=tuple(slot for slot in inn.slots if slot.name != "rate")),))
    assert not re.search(r"£85|'rate'|inn\.rate", str(turns(without_rate)))


def test_many_can_open_the_old_store_at_once(restored):
    location = restored(KEPT / "store.sql")
    with ThreadPoolExecutor() as pool:
        stores = list(pool.map(Store, [location] * 6))
    assert [Ledger(store).bookings() for store in stores] == [[BOOKED]] * 6
    for store in stores:
        store.close()


def test_an_old_guest_can_be_erased(bot):
    erased = bot.erase("Ada O'Neill")
    assert (erased.bookings, erased.outbox, erased.conversations) == ([BOOKED], 1, 1)


def test_the_saved_ranker_tracks_as_it_did(tmp_path):
    shutil.unpack_archive(KEPT / "ranker.zip", tmp_path)
    model = load_model(tmp_path)
    turns = (
        Turn("", "i want thai food"),
        Turn("Which area?", "the harbour please"),
        Turn("Anything else?", "what is the phone"),
    )
    (prediction,) = track_dialogues(model.tracker, model.schema, [Dialogue("1", turns, ())])
    both = {"cafe": {"food": "thai", "area": "harbour"}}
    assert [(turn.state, turn.requests) for turn in prediction.turns] == [
        ({"cafe": {"food": "thai"}}, ()),
        (both, ()),
        (both, ("cafe.phone",)),
    ]


def test_a_stored_booking_is_indexed_by_its_days(bot):
    with bot.store.reading() as connection:
        days = connection.execute(sql.select(BOOKINGS.c.first_day, BOOKINGS.c.last_day)).one()
        indexes = {it["name"] for it in sql.inspect(connection).get_indexes(BOOKINGS.name)}
    assert (days, indexes) == (("2027-01-08", "2027-01-09"), {it.name for it in BOOKINGS.indexes})
