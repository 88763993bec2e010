"""Bookings through whole conversations, with the packaged tracker and a real ledger. Today is Monday 4 January 2027."""

import json
import os
import sqlite3
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import datetime

import pytest
from typer.testing import CliRunner

from slotwise.actions import Ledger
from slotwise.cli.main import app
from slotwise.store import Store


def summarised(bot, inn="Alder House", stay="on Friday for 2 nights"):
    """A conversation that lacks only its yes."""
    chat = bot.conversation()
    for line in (f"book {inn} {stay}", "Ada O'Neill", "ada@example.org"):
        reply = chat.say(line).reply
    assert "ada@example.org" in reply
    return chat


def recorded(folder):
    return Ledger(Store(folder / "store.sqlite")).bookings()


def test_details_are_collected_summarised_and_recorded_once(open_inns, folder):
    chat = open_inns().conversation()
    chat.say("somewhere in the north")
    chat.say("the second one")
    assert "name" in chat.say("I'd like to book it for 3 nights from Friday").reply
    chat.say("it's Ada O'Neill")
    summary = chat.say("ada@example.org")
    assert "Birch Lodge (date: Friday 8 January 2027; nights: 3; name: Ada O'Neill;" in summary.reply
    assert summary.state == {"inn": {"area": "north"}}
    assert not recorded(folder)
    done = chat.say("yes please")
    assert done.booking.reference in done.reply
    assert chat.say("yes please").booking is None
    assert recorded(folder) == [done.booking]
    assert done.booking.key == {"id": "A2"}
    assert done.booking.details == {
        "date": "2027-01-08",
        "nights": 3,
        "name": "Ada O'Neill",
        "email": "ada@example.org",
    }


@pytest.mark.parametrize(
    "line",
    [
        "book the second one tomorrow for 2 nights",
        "reserve the last one from tomorrow, two nights",
        "book the second inn tomorrow for 2 nights",
        "book number 2 for 2 nights from tomorrow",
    ],
)
def test_a_place_in_the_list_is_no_date_and_no_count(open_inns, line):
    chat = open_inns().conversation()
    chat.say("somewhere in the north")
    summary = [chat.say(it) for it in (line, "Ada O'Neill", "ada@example.org")][-1].reply
    assert "Birch Lodge (date: Tuesday 5 January 2027; nights: 2;" in summary


def test_a_request_to_book_waits_for_a_row(open_inns):
    chat = open_inns().conversation()
    first = chat.say("I want to book somewhere in the north for 4 nights")
    assert first.state == {"inn": {"area": "north"}}
    assert "book Birch Lodge" in chat.say("the second one").reply
    assert "nights: 4" in [chat.say(line) for line in ("tomorrow", "Al", "al@example.org")][-1].reply


@pytest.mark.parametrize(
    "answer",
    [
        "no",
        "yes?",
        "yes but not yet",
        "don't",
        "not ok",
        "yes, for 3 nights",
        "hmm",
        "is that right",
        "no, don't book it",
    ],
)
def test_only_a_plain_yes_records(open_inns, folder, answer):
    summarised(open_inns()).say(answer)
    assert not recorded(folder)


def test_a_yes_answers_only_the_latest_question(open_inns, folder):
    chat = summarised(open_inns())
    chat.say("no")
    chat.say("yes")
    assert not recorded(folder)


def test_another_row_keeps_the_details(open_inns):
    chat = summarised(open_inns())
    assert "Birch Lodge (date: Friday 8 January 2027; nights: 2" in chat.say("actually, Birch Lodge instead").reply
    assert chat.say("yes").booking.key == {"id": "A2"}


def test_it_can_be_changed_before_and_after_it_is_confirmed(open_inns, folder):
    chat = summarised(open_inns())
    assert "Saturday 9 January 2027" in chat.say("no, Saturday").reply
    first = chat.say("yes").booking
    assert "nights: 5" in chat.say("make it 5 nights").reply
    assert recorded(folder) == [first]
    second = chat.say("yes").booking
    assert (second.reference, second.details["nights"]) == (first.reference, 5)
    assert recorded(folder) == [second]


def test_another_conversation_cancels_by_reference_and_frees_the_room(open_inns, folder):
    reference = summarised(open_inns()).say("yes").booking.reference
    chat = open_inns().conversation()
    assert "reference" in chat.say("cancel my booking").reply
    assert "Ada" not in chat.say("cancel 2AAAA-2AAAA").reply
    chat.say(f"please cancel {reference.lower()}")
    assert "stays" in chat.say("no").reply
    chat.say("cancel it")
    assert chat.say("yes").booking.status == "cancelled"
    assert summarised(open_inns()).say("yes").booking


def test_a_change_made_elsewhere_is_not_overwritten(open_inns, folder):
    chat, other = summarised(open_inns()), open_inns().conversation()
    reference = chat.say("yes").booking.reference
    chat.say("make it 5 nights")
    other.say(f"cancel {reference}")
    other.say("yes")
    assert chat.say("yes").booking is None
    assert [booking.status for booking in recorded(folder)] == ["cancelled"]


@pytest.mark.parametrize("message", ["cancel", "never mind", "goodbye", "I don't want to book after all"])
def test_it_can_be_abandoned(open_inns, folder, message):
    chat = summarised(open_inns())
    assert "I have not made the booking" in chat.say(message).reply
    chat.say("yes")
    assert not recorded(folder)


def test_no_question_is_repeated_a_third_time_and_nothing_is_lost(open_inns):
    chat = open_inns().conversation()
    replies = [chat.say(line).reply for line in ("book Alder House for tomorrow", "blorp", "blorp", "blorp")]
    assert ["nights?" in reply for reply in replies] == [True, True, True, False]
    assert "the desk" in replies[-1]
    assert chat.say("2").reply.endswith("be under?")


def test_a_question_gives_no_detail_and_an_ok_after_it_books_nothing(open_inns):
    chat = summarised(open_inns())
    assert "Friday 8 January" in chat.say("is it open on Sunday?").reply
    assert chat.say("ok thanks").booking is None
    assert chat.say("yes").booking.details["date"] == "2027-01-08"


def test_of_two_bookings_it_cancels_only_the_one_that_is_named(open_inns):
    chat = summarised(open_inns())
    for line in ("yes", "book Birch Lodge tomorrow for 1 night", "Al", "al@example.org", "yes"):
        chat.say(line)
    assert "which you mean" in chat.say("cancel my booking").reply
    chat.say("Alder House")
    assert chat.say("ok").booking is None
    cancelled = chat.say("yes").booking
    assert (cancelled.row_name, cancelled.status) == ("Alder House", "cancelled")


def test_what_is_held_stays_held_when_a_slot_is_renamed(open_inns, folder):
    summarised(bot := open_inns()).say("yes")
    (path := folder / "domain.toml").write_text(path.read_text().replace("nights", "days"))
    for file in folder.iterdir():
        os.utime(file, (1, 1))
    assert "not available" in bot.conversation().say("book Alder House on Saturday for 1 day").reply


def test_a_question_in_the_middle_is_answered(open_inns):
    chat = open_inns().conversation()
    chat.say("book Alder House tomorrow for one night")
    reply = chat.say("how many stars does it have?").reply
    assert "3 stars" in reply
    assert reply.endswith("be under?")


@pytest.mark.parametrize(
    ("stay", "complaint"), [("on 1 January 2027", "already passed"), ("tomorrow for 15 nights", "1 to 14")]
)
def test_impossible_details_are_turned_down(open_inns, stay, complaint):
    assert complaint in open_inns().conversation().say(f"book Alder House {stay}").reply


def test_a_day_that_has_passed_since_the_summary_is_not_booked(open_inns, folder):
    chat = summarised(bot := open_inns(), stay="today for 1 night")
    bot.now = datetime(2027, 1, 5)
    assert "already passed" in chat.say("yes").reply
    assert not recorded(folder)


def test_capacity_counts_each_night_of_each_stay(open_inns):
    bot = open_inns()
    overlapping = summarised(bot, stay="on Thursday for 2 nights")
    assert summarised(bot).say("yes").booking
    assert "not available for that on Friday 8 January" in overlapping.say("yes").reply
    assert summarised(bot, stay="on Sunday for 1 night").say("yes").booking
    assert "not available" in bot.conversation().say("book Cedar Inn tomorrow").reply


def test_of_many_who_confirm_at_once_only_as_many_succeed_as_there_are_rooms(open_inns, folder):
    chats = [summarised(bot, "Birch Lodge") for bot in (open_inns(), open_inns()) for _ in range(6)]
    with ThreadPoolExecutor(len(chats)) as pool:
        answers = list(pool.map(lambda chat: chat.say("yes"), chats))
    assert sum(answer.booking is not None for answer in answers) == len(recorded(folder)) == 2


def test_bookings_follow_the_key_when_the_table_is_edited(open_inns, folder):
    chat, late = summarised(bot := open_inns()), summarised(bot, "Birch Lodge")
    chat.say("yes")
    (folder / "inns.csv").write_text("id,name,area,stars,rooms,margin\nA9,Ash,east,1,5,\na1,Alder Hall,north,3,1,\n")
    for file in folder.iterdir():
        os.utime(file, (1, 1))
    assert "not available" in bot.conversation().say("book Alder Hall on Friday").reply
    assert "no longer on my list" in late.say("yes").reply


def test_a_callback_sees_hidden_cells_and_may_accept_refuse_or_fail(open_inns, folder, caplog):
    (folder / "rules.py").write_text(
        "import slotwise\n"
        "def check(booking, row):\n"
        "    if (nights := booking.details['nights']) == 1:\n"
        "        raise slotwise.RefusedError('We ask for two nights.')\n"
        "    return {2: row['margin'] == 'SECRET-30', 3: False, 4: 'no'}[nights]\n"
    )
    bot = open_inns('callback = "rules.py:check"')
    replies = [summarised(bot, stay=f"on Friday for {nights} nights").say("yes").reply for nights in (1, 3, 4, 5, 2)]
    expected = ["We ask for two nights.", "could not be accepted", "went wrong", "went wrong", "is confirmed"]
    assert all(map(str.__contains__, replies, expected))
    assert "KeyError" in caplog.text
    assert len(recorded(folder)) == 1


def test_a_write_that_fails_is_not_confirmed_and_can_be_tried_again(open_inns, folder):
    chat = summarised(open_inns())
    with closing(sqlite3.connect(folder / "store.sqlite")) as store:
        store.execute(
            "CREATE TRIGGER broken BEFORE INSERT ON slotwise_bookings BEGIN SELECT RAISE(ABORT, 'disk full'); END"
        )
        assert "nothing was recorded" in chat.say("yes").reply
        store.execute("DROP TRIGGER broken")
    assert [chat.say("yes").booking] == recorded(folder)


def test_the_same_revision_is_recorded_once(open_inns, folder):
    chat = summarised(bot := open_inns())
    twin = bot.conversation(chat.saved())
    assert [chat.say("yes").booking] == [twin.say("yes").booking] == recorded(folder)


@pytest.mark.skipif(os.name != "posix", reason="the data folder is moved by XDG_DATA_HOME")
def test_the_commands_share_a_private_store_in_the_data_folder(folder, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(folder / "data"))
    lines = "book Alder House tomorrow for 1 night\nAl\nal@example.org\nyes\n"
    output = CliRunner().invoke(app, ["chat", str(folder), "--json"], input=lines).stdout
    listed = CliRunner().invoke(app, ["bookings", str(folder)]).stdout
    assert json.loads(listed) == json.loads(output.splitlines()[-1])["booking"]
    assert "SECRET" not in output + listed
    (store,) = (folder / "data").rglob("inns.sqlite")
    assert stat.S_IMODE(store.stat().st_mode) == 0o600
    assert all(b"SECRET" not in file.read_bytes() for file in store.parent.iterdir())


def booked(bot, **changes):
    chat = summarised(bot, **changes)
    return chat, chat.say("yes").booking


@pytest.mark.parametrize("message", ["undo", "take that back", "oops, go back", "scratch that please", "never mind"])
def test_undo_after_a_booking_offers_to_cancel_it(open_inns, folder, message):
    chat, booking = booked(open_inns())
    chat.say("thanks")
    turn = chat.say(message)
    assert "still stands. Shall I cancel" in turn.reply
    assert (recorded(folder), turn.state) == ([booking], {"inn": {"name": "Alder House"}})
    assert chat.say("yes").booking.status == "cancelled"
    assert "cannot undo" in chat.say("undo").reply


def test_undo_after_a_change_offers_to_change_it_back(open_inns):
    chat, booking = booked(open_inns())
    assert "nights: 3, changed from 2; name" in chat.say("one more night").reply
    chat.say("yes")
    assert "nights: 2, changed from 3" in chat.say("undo").reply
    assert chat.say("yes").booking.details == booking.details


def test_undo_before_a_booking_takes_back_the_last_detail(open_inns):
    chat = summarised(open_inns())
    chat.say("make it 5 nights")
    chat.say("undo")
    assert chat.say("yes").booking.details["nights"] == 2


@pytest.mark.parametrize("lines", [["start again"], ["in the south", "undo", "undo"]])
def test_undoing_the_search_says_that_the_booking_stands(open_inns, lines):
    chat, booking = booked(open_inns())
    assert f"{booking.reference} for Alder House still stands" in [chat.say(line) for line in lines][-1].reply


def test_a_change_that_changes_nothing_is_not_recorded(open_inns):
    chat, _ = booked(open_inns())
    chat.say("make it 3 nights")
    assert "stays as it was" in chat.say("no, 2 nights").reply
    assert chat.say("yes").booking is None


def test_a_booking_that_was_cancelled_elsewhere_is_not_said_to_stay(open_inns):
    chat, booking = booked(bot := open_inns())
    chat.say("one more night")
    bot.ledger.cancel(booking.reference)
    assert "changed since I read it" in chat.say("never mind").reply


@pytest.mark.parametrize(
    "message", ["cancel {}", "move {} to 5 July", "add a night to {}", "{}", "change the name on {}"]
)
def test_a_past_booking_cannot_be_changed_or_cancelled(open_inns, folder, message):
    _, booking = booked(open_inns())
    chat = open_inns(now="2027-01-11T09:00").conversation()
    assert "in the past" in chat.say(message.format(booking.reference)).reply
    chat.say("yes")
    assert recorded(folder) == [booking]


@pytest.mark.parametrize("message", ["cancel it", "move it to 1 July"])
def test_nor_by_a_yes_that_comes_too_late(open_inns, folder, message):
    chat, booking = booked(bot := open_inns())
    chat.say(message)
    bot.now = datetime(2027, 1, 9)
    assert "has begun" in chat.say("yes").reply
    assert recorded(folder) == [booking]


def test_a_stay_that_has_begun_can_change_only_its_end(open_inns):
    chat, _ = booked(bot := open_inns(), stay="on Friday for 4 nights")
    bot.now = datetime(2027, 1, 10, 9)
    assert "has begun" in chat.say("move it to next Friday").reply
    assert "already passed" in chat.say("make it 1 night").reply
    chat.say("we leave on Thursday")
    assert chat.say("yes").booking.details["nights"] == 6


def test_a_meal_is_past_soon_after_its_time(places):
    chat = places("meal").conversation()
    for line in ("book Sloe Mill today at 7pm for 2", "Ida Voss", "020 7946 0321", "none", "yes"):
        chat.say(line)
    assert "time: 20:00" in chat.say("make it 8pm", now=datetime(2027, 3, 3, 19, 10)).reply
    assert "in the past" in chat.say("cancel it", now=datetime(2027, 3, 3, 22)).reply


@pytest.mark.parametrize(
    "lines",
    [
        ["book 3 rooms at Alder House"],
        ["reserve two sea view rooms at Alder House tomorrow"],
        ["book a couple of rooms at Alder House"],
        ["book 2 kayaks at Alder House"],
        ["book Alder House and Birch Lodge"],
        ["book Alder House tomorrow", "we need two rooms"],
        ["we need 2 rooms in the south", "book it"],
        ["book Alder House tomorrow for 1 night", "Al", "al@example.org", "yes", "add a second room"],
    ],
)
def test_it_says_that_it_books_one_at_a_time(open_inns, lines):
    chat = open_inns().conversation()
    assert "one at a time" in [chat.say(line) for line in lines][-1].reply


@pytest.mark.parametrize("message", ["book a room at Alder House", "book one room at Alder House for 2 nights"])
def test_but_not_of_one(open_inns, message):
    assert "one at a time" not in open_inns().conversation().say(message).reply


@pytest.mark.parametrize("aside", ["we may have to cancel if it snows", "never mind the stairs", "cancel the parking"])
def test_words_about_cancelling_do_not_lose_a_draft(open_inns, aside):
    chat = summarised(open_inns())
    if "Shall I drop" in chat.say(aside).reply:
        chat.say("no")
    assert chat.say("yes").booking


def test_a_detail_in_doubt_is_not_confirmed_by_a_yes(open_inns):
    chat = summarised(open_inns())
    assert "Saturday 16 January 2027 or Friday 15 January 2027?" in chat.say("make it Friday 16 January").reply
    assert (turn := chat.say("yes")).unsure
    assert turn.booking is None
    assert not chat.say("Friday").unsure
    assert chat.say("yes").booking.details["date"] == "2027-01-15"


def test_after_two_misses_it_gives_an_example(open_inns):
    chat = open_inns().conversation()
    assert ["14 March" in chat.say(line).reply for line in ("book Alder House", "blip", "blop")] == [False, False, True]
