"""Bookings keep their room, whatever becomes of the keys, and the owner is told of any doubt."""

import gc
from collections import Counter

import pytest

from slotwise import Assistant
from slotwise.dialogue import Schema
from slotwise.language.lexicon import Lexicon
from slotwise.tables import Table
from slotwise.tables.keys import loose, loose_key

CABINS = "id,name,code,rooms,margin\n7,Otter Cabin,OT,1,\n8,Heron Cabin,HE,1,\n9,Vole Cabin,VO,1,\n"
RETYPED = {"9,Vole": "09b,Vole"}
SWAPPED = {"7,Otter": "8,Otter", "8,Heron": "7,Heron"}


@pytest.fixture
def open_cabins(packaged, write_inns, tmp_path):
    (write_inns(tmp_path) / "inns.csv").write_text(CABINS)
    return lambda: Assistant(tmp_path, packaged, now="2027-01-04T10:00", store=tmp_path / "store.sqlite")


def summarised(bot, cabin="Otter Cabin"):
    chat = bot.conversation()
    for line in (f"book {cabin} on Friday for 2 nights", "Ada Ash", "ada@example.org"):
        chat.say(line)
    return chat


def is_full(bot, cabin):
    return "not available" in bot.conversation().say(f"book {cabin} on Friday for 1 night").reply


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize(
    ("edits", "full", "warning"),
    [
        (RETYPED, ["Otter"], ""),
        ({"7,Otter": "007,Otter"}, ["Otter"], ""),
        ({"id,": "unit,", '"id"': '"unit"'}, ["Otter"], ""),
        ({"tables.inn": "tables.cabin"}, ["Otter"], ""),
        ({'key = "id"': 'key = "id"\nnamed_by = "name"'}, ["Otter"], ""),
        ({'"id"': '"code"'}, ["Otter"], "room is kept in Otter Cabin (OT)"),
        ({'"id"': '["id", "code"]'}, ["Otter"], "room is kept in Otter Cabin (7, OT)"),
        ({"7,Otter": "70,Otter"}, ["Otter"], "room is kept in Otter Cabin (70)"),
        (SWAPPED, ["Otter", "Heron"], "room is kept in Heron Cabin (7) and Otter Cabin (8)"),
        ({"actions.booking": "actions.stay"}, ["Otter"], "'booking', which is no longer declared"),
    ],
)
def test_a_booked_row_stays_full(open_cabins, edit, caplog, restarts, edits, full, warning):
    booking = summarised(bot := open_cabins()).say("yes").booking
    edit(edits)
    bot = open_cabins() if restarts else bot
    assert [name for name in ("Otter", "Heron", "Vole") if is_full(bot, f"{name} Cabin")] == full
    assert warning in caplog.text if warning else not caplog.text
    assert booking.reference not in caplog.text


@pytest.mark.parametrize("edits", [RETYPED, SWAPPED, {"7,Otter": "70,Otter"}, {'"id"': '"code"'}])
def test_a_summary_from_before_the_edit_does_not_book_it_again(open_cabins, edit, edits):
    first, second = summarised(bot := open_cabins()), summarised(bot)
    first.say("yes")
    edit(edits)
    assert second.say("yes").booking is None
    assert len(bot.ledger.bookings()) == 1


def test_a_changed_booking_follows_its_row_to_the_new_key(open_cabins, edit):
    (chat := summarised(bot := open_cabins())).say("yes")
    edit(SWAPPED)
    chat.say("make it 3 nights")
    changed = chat.say("yes").booking
    assert (str(changed.key["id"]), changed.row_name) == ("8", "Otter Cabin")
    assert (is_full(bot, "Otter Cabin"), is_full(bot, "Heron Cabin")) == (True, False)


def test_a_booking_whose_key_has_passed_to_another_row_can_be_cancelled_but_not_changed(open_cabins, edit):
    (chat := summarised(bot := open_cabins())).say("yes")
    edit({"Otter Cabin": "Stoat Barn"})
    assert is_full(bot, "Stoat Barn")
    chat.say("make it 3 nights")
    assert chat.say("yes").booking is None
    chat.say("cancel my booking")
    assert chat.say("yes").booking.status == "cancelled"
    assert not is_full(bot, "Stoat Barn")


@pytest.mark.parametrize("other", ["8,Otter Cabin", "07,Otter Cabin"])
def test_a_row_of_the_same_name_has_its_own_room(open_cabins, edit, other):
    edit({"8,Heron Cabin": other})
    bot = open_cabins()
    for place in ("first", "second"):
        chat = bot.conversation()
        for line in ("Otter Cabin", f"the {place} one", "book it on Friday for 1 night", "Al", "al@example.org"):
            chat.say(line)
        assert chat.say("yes").booking


@pytest.mark.parametrize(
    "cells", [(13, 13.0, "013", "13.00", "１３"), (1200, "1,200", "1 200"), ("A01", "a1", " A1."), (1.5, "1.50")]
)
def test_a_retyped_cell_is_loosely_the_same(cells):
    assert len(set(map(loose, cells))) == 1


def test_other_keys_are_not():
    assert len({loose_key(it) for it in ([10], [100], [1], [0], ["1a"], [1, 0], [1.5], [15])}) == 8


def test_a_saved_table_leaves_nothing_of_the_old_one_in_memory(open_cabins, edit):
    def alive():
        return Counter(type(it) for it in gc.get_objects() if type(it) in (Table, Schema, Lexicon))

    bot, counts = open_cabins(), []
    for number in range(6):
        edit({"9,Vole": f"1{number},Mink Hut {number},MI,1,\n9,Vole"})
        assert summarised(bot).say("north").reply
        counts.append(alive())
    assert counts[0][Lexicon]
    assert counts[-1] <= counts[0]
