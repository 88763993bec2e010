"""The cards, chips and buttons that go with a reply, and the source words beside it."""

import pytest

from slotwise import Assistant
from slotwise.assistant.display import Openings, display_of
from slotwise.assistant.display.cards import web_address
from slotwise.assistant.exchange import Redaction
from slotwise.assistant.records import Records
from slotwise.assistant.taking import take_turn


@pytest.fixture(scope="module")
def bot(write_shop, packaged, tmp_path_factory):
    folder = write_shop(tmp_path_factory.mktemp("shop"))
    assistant = Assistant(folder, packaged, store=folder / "store.sqlite", listed_only=True)
    yield assistant
    assistant.store.close()


def after(bot, *lines):
    conversation = bot.conversation()
    return conversation, [conversation.say(line) for line in lines][-1]


@pytest.mark.parametrize(
    ("lines", "trees", "has_more"),
    [
        (["in the north"], ["Alder", "Birch", "Cedar"], True),
        (["in the north", "show me more"], ["Elm", "Fir", "Hazel", "Larch", "Maple", "Oak"], False),
        (["in the north", "the second one"], ["Birch"], True),
        (["in the south", "the most expensive"], ["Rowan", "Juniper", "Damson"], False),
        (["in the south, under £50"], ["Damson", "Juniper", "Rowan"], False),
        (["in the north", "thanks"], [], False),
        (["in the north", "what is the average price?"], [], False),
        (["book Elm Lodge"], [], False),
    ],
)
def test_the_cards_are_the_rows_that_the_reply_names(bot, lines, trees, has_more):
    conversation, answer = after(bot, *lines)
    display = display_of(conversation)
    assert [card.title for card in display.cards] == [f"{tree} Lodge" for tree in trees]
    assert all(card.title in answer.reply for card in display.cards)
    assert bool(display.more) == has_more


def test_every_button_is_understood(bot):
    waiting = [(bot.conversation(), it.payload, 0) for it in Openings(bot).current()]
    pressed = set()
    while waiting:
        conversation, payload, depth = waiting.pop(0)
        answer, conversation, _ = conversation.propose(payload)
        assert (answer.unsure, answer.unused) == (False, []), payload
        display = display_of(conversation)
        fresh = {it.payload for it in (*display.buttons, *display.cards, display.more) if it} - pressed - {""}
        waiting += [(conversation, it, depth + 1) for it in sorted(fresh)]
        pressed |= fresh
    assert {"Book it", "Tomorrow", "5", "Show me more", "The third one", "I don't mind", "Tell me more"} <= pressed


CLINIC = """\
name = "clinic"
tables.doctor = { file = "doctors.csv", key = "name" }

[actions.appointment]
verbs = ["book"]
slots = { date = { type = "date" }, time = { type = "time", min = "09:00", max = "11:00" }, name = { type = "name" } }
capacity = { at_once = 1, date = "date", time = "time", minutes = 30, days = ["Tuesday", "Friday"] }
"""


@pytest.mark.parametrize(
    "line",
    [
        "book Dr Chen on Friday",
        "book Dr Chen on Sunday at 10:00",
        "book Dr Chen next week",
        "what times is Dr Chen free on Friday?",
    ],
)
def test_each_free_time_that_is_offered_has_a_button_that_takes_it(line, packaged, tmp_path):
    (tmp_path / "doctors.csv").write_text("name,speciality\nDr Chen,skin\nDr Okoro,heart\n")
    (tmp_path / "domain.toml").write_text(CLINIC)
    clinic = Assistant(tmp_path, packaged, store=tmp_path / "store.sqlite", now="2027-03-01T08:00")
    conversation, _ = after(clinic, line)
    summaries = set()
    for it in (buttons := display_of(conversation).buttons):
        chosen = clinic.conversation(conversation.saved())
        chosen.say(it.payload)
        summaries.add(summary := chosen.say("Ada Marsh").reply)
        assert [each.title for each in display_of(chosen).buttons][:1] == ["Confirm"], summary
        assert all(part in summary for part in it.title.split(", "))
    assert len(summaries) == len(buttons) > 2
    clinic.store.close()


@pytest.mark.parametrize(
    ("cell", "address"),
    [
        ("https://a.example/1.jpg, https://a.example/2.jpg", "https://a.example/1.jpg"),
        ("https://a.example/w_1,h_2/x.jpg,https://a.example/2.jpg", "https://a.example/w_1,h_2/x.jpg"),
        ('["https://a.example/1.jpg","https://a.example/2.jpg"]', "https://a.example/1.jpg"),
        ("www.a.example", "https://www.a.example"),
        ("HTTP://a.example/?q=1;", "HTTP://a.example/?q=1"),
        *[(it, "") for it in ("javascript://a.example/%0Aalert(1)", "data:text/html,x", "1.jpg", "http://a[", "")],
    ],
)
def test_only_the_webs_addresses_are_given(cell, address):
    assert web_address(cell) == address


def test_a_column_that_is_hidden_later_leaves_no_card_chip_or_button(bot):
    take_turn(bot, id_ := Records(bot.store).start(), "in the north, under £100")
    ((turn, _),) = Records(bot.store, Redaction("lodge.price".__eq__)).exchanges(id_)
    assert [chip.label for chip in turn.display.chips] == ["in the north"]
    assert "£" not in turn.display.model_dump_json()


@pytest.mark.parametrize(
    ("lines", "key", "words"),
    [
        (["it must have parking"], "lodge.parking", "parking"),
        (["in the north", "yes"], "lodge.parking", "yes"),
        (["in the north", "no, the south", "undo"], "lodge.area", "north"),
        (["under £100", "forget the price", "undo"], "lodge.price", "100"),
        (["with parking", "in the north", "without parking", "undo"], "lodge.parking", "parking"),
    ],
)
def test_a_truth_and_a_restored_value_have_their_source_words(bot, lines, key, words):
    evidence = after(bot, *lines)[0].insight().evidence[key]
    assert evidence.text[evidence.start : evidence.end].lstrip("£") == words
    assert evidence.text == next(line for line in lines if words in line)
