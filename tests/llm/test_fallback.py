"""What is sent to a fallback, and what its answers and faults can do to a turn."""

import logging
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Barrier

import pytest

from slotwise import Assistant, SlotwiseError
from slotwise.assistant.missed import tried_again
from slotwise.assistant.records import Records
from slotwise.assistant.taking import take_turn
from slotwise.dialogue import Tracker
from slotwise.systems import Model

ODD = "an inn with 4 stars, and zorblat"


def edit(slot, op, value, words="zorblat"):
    return {"slot": slot, "op": op, "value": value, "words": words}


@pytest.fixture
def open_inns(scripted, packaged, write_inns, tmp_path):
    def opened(model=packaged, **options):
        options = {"llm": scripted.url, "llm_model": "any", "store": tmp_path / "store.sqlite"} | options
        return Assistant(write_inns(tmp_path), model, now="2027-01-04T10:00", **options)

    return opened


@pytest.fixture
def alone(open_inns):
    """The ranker's own answer to the odd message."""
    answer = open_inns(llm=None, llm_model=None).conversation().say(ODD)
    assert (answer.state, answer.unused) == ({"inn": {"stars": 4}}, ["zorblat"])
    return answer


def test_only_unused_words_are_sent_and_an_edit_for_them_is_searched_for(open_inns, scripted):
    scripted.answer = lambda _: {"edits": [edit("area", "is", "north")]}
    bot = open_inns()
    chat = bot.conversation()
    assert chat.say("an inn in the south").matches == 1
    assert (scripted.requests, chat.say("start again").state) == ([], {})
    turn = chat.say(ODD)
    assert (turn.state, turn.unused, turn.matches) == ({"inn": {"stars": 4, "area": "north"}}, [], 1)
    assert "Birch Lodge" in turn.reply
    source = chat.insight().evidence["inn.area"]
    assert source.text[source.start : source.end] == "zorblat"
    assert chat.say("undo").state == {}
    assert (bot.fallback.share_sent, bot.fallback.outcomes["edited"]) == (0.25, 1)
    assert scripted.keys == ["Bearer sk-SECRET-KEY"]
    assert not any(hidden in scripted.sent for hidden in ("SECRET", "margin", "rooms"))


def test_a_doubt_is_settled_by_an_edit_and_otherwise_asked_about(open_inns, scripted, packaged):
    class Hesitant(Tracker):
        def track_batch(self, contexts):
            beliefs = packaged.tracker.track_batch(contexts)
            return [replace(it, distributions={"inn.area": [("north", 0.3)]}) for it in beliefs]

    bot, line = open_inns(Model(Hesitant(), packaged.schema)), "an inn in the north"
    scripted.answer = lambda _: {"edits": []}
    asked = bot.conversation().say(line)
    assert (asked.state, asked.unsure, len(scripted.requests)) == ({}, True, 1)
    scripted.answer = lambda _: {"edits": [edit("area", "is", "north", line)]}
    settled = bot.conversation().say(line)
    assert (settled.state, settled.unsure) == ({"inn": {"area": "north"}}, False)


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        ("Sure! We have a room for £5.", "unparsable"),
        (None, "unparsable"),
        ("[" * 5000, "unparsable"),
        ({"edits": [edit("area", "is", "north")], "reply": "It is free."}, "unparsable"),
        ({"edits": [edit("area", "is", "north"), edit("margin", "is", "SECRET-30")]}, "unparsable"),
        ({"edits": [edit("area", "is", "Atlantis")]}, "unparsable"),
        ({"edits": [edit("area", "is", None)]}, "unparsable"),
        ({"edits": [edit("stars", "lt", 1e300)]}, "unparsable"),
        ({"edits": [edit("stars", "is", 2)]}, "unchanged"),
        ({"edits": [edit("area", "is", "south")]}, "unchanged"),
    ],
    ids=lambda it: str(it)[:30],
)
def test_an_answer_that_does_not_fit_or_finds_nothing_leaves_the_rankers(open_inns, scripted, alone, answer, outcome):
    scripted.answer, bot = lambda _: answer, open_inns()
    assert bot.conversation().say(ODD) == alone
    assert +bot.fallback.outcomes == {outcome: 1}


def test_words_that_no_cell_has_are_not_put_in_a_reply(scripted, packaged):
    chat = Assistant("town", packaged, llm=scripted.url, llm_model="any").conversation()
    words = {"slot": "restaurant.name", "op": "lacks", "words": "zorblat"}
    scripted.answer = lambda _: {"edits": [{**words, "value": "free beer for all"}]}
    assert chat.say("a cheap restaurant, and zorblat").state == {"restaurant": {"pricerange": "cheap"}}
    scripted.answer = lambda _: {"edits": [{**words, "value": "Nonna"}]}
    state = chat.say("a cheap restaurant, and zorblat").state
    assert state == {"restaurant": {"pricerange": "cheap", "name": {"lacks": ["nonna"]}}}


def drip(handler):
    """Each byte comes in time, and the whole never does."""
    handler.send(200, "", Transfer_Encoding="chunked")
    while not handler.server.is_over.wait(0.05):
        handler.wfile.write(b"1\r\n \r\n")


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        (lambda server: server.status(429, Retry_After=60), "status 429"),
        (lambda server: server.status(401, {"error": {"message": "Bad key: sk-SECRET-***"}}), "OPENAI_API_KEY"),
        (lambda server: server.status(500, {"error": {"message": "Died on sk-SECRET-KEY"}}), "Died on"),
        (lambda server: server.status(307, Location=f"{server.url}/elsewhere"), "status 307"),
        (lambda server: server.status(200, {"choices": []}), "OpenAI-compatible"),
        (lambda _: lambda handler: handler.send(200, "<html>"), "OpenAI-compatible"),
        (lambda _: lambda handler: None, "could not be reached"),
        (lambda server: lambda _: server.is_over.wait(), "within 0.7 seconds"),
        (lambda _: drip, "within 0.7 seconds"),
    ],
)
def test_a_fault_leaves_the_rankers_answer_and_is_logged_without_the_key(
    open_inns, scripted, alone, caplog, fault, told
):
    caplog.set_level(logging.DEBUG)
    scripted.answer, bot = lambda _: fault(scripted), open_inns(llm_timeout=0.7 if "within" in told else 30)
    assert bot.conversation().say(ODD) == alone
    assert +bot.fallback.outcomes == {"failed": 1}
    assert len(scripted.requests) <= 1
    assert told in caplog.text
    assert "SECRET" not in caplog.text


def test_no_detail_of_a_booking_or_a_person_is_sent(open_inns, scripted):
    chat = open_inns().conversation()
    lines = ["zorblat for ada@example.org", "zorblat, call 07700 900123", "my name is Ada Byron, zorblat"]
    lines += ["book Alder House for Ada Byron, zorblat", "tomorrow", "2 nights", "Ada Byron", "is there zorblat?"]
    for line in [*lines, "ada@example.org"]:
        chat.say(line)
    reference = chat.say("yes").booking.reference
    for line in ("zorblat for Ada Byron", f"zorblat {reference}", "no"):
        chat.say(line)
    assert scripted.requests == []
    chat.say("start again")
    chat.say(ODD)
    assert len(scripted.requests) == 1
    assert not any(detail in scripted.sent for detail in ("Ada", "ada@", "900123", "2027-01-05", reference))


def test_part_of_a_name_is_not_sent_after_its_booking_was_dropped(open_inns, scripted):
    bot = open_inns()
    chat = bot.conversation()
    for line in ("book Alder House", "tomorrow", "2 nights", "Ada Byron", "never mind", "start again"):
        chat.say(line)
    chat = bot.conversation(chat.saved())
    assert chat.say(f"{ODD} for Mrs BYRON").unused
    assert scripted.requests == []
    chat.say("and zorblat from Canada")
    assert len(scripted.requests) == 1


def test_words_of_a_withheld_message_are_not_sent_later_in_the_state(open_inns, scripted):
    chat = open_inns().conversation()
    chat.set_state({"inn": {"name": "ada byron", "*": {"lacks": ["diabetes"]}, "area": "north"}})
    chat.say(ODD)
    assert 'State: {"area":"north","stars":4}' in scripted.requests[0]["messages"][-1]["content"]
    assert not any(word in scripted.sent for word in ("byron", "diabetes"))


@pytest.mark.parametrize(
    "options",
    [
        {"llm": None},
        {"llm": ""},
        {"llm": "127.0.0.1:1/v1"},
        {"llm": "http://me:SECRET@127.0.0.1:1/v1"},
        {"llm_model": None},
        {"llm_timeout": 0},
    ],
)
def test_a_model_that_is_not_wholly_named_is_refused_at_the_start(open_inns, options):
    with pytest.raises(SlotwiseError, match="language model") as refusal:
        open_inns(**options)
    assert "SECRET" not in str(refusal.value)


def test_a_message_that_the_owner_tries_again_is_not_sent(open_inns, scripted):
    bot = open_inns()
    id_ = Records(bot.store).start()
    for line in ("book Alder House", "tomorrow", "2 nights", "Ada Byron", "never mind", f"{ODD} for Mrs Byron"):
        turn = take_turn(bot, id_, line)
    assert "zorblat" in tried_again(bot, id_, turn.number).unknown
    assert scripted.requests == []


def counted(server):
    found = re.findall(r'slotwise_llm_turns_total{outcome="(\w+)"} (\d+)', server.call("GET", "/metrics").body)
    return Counter({outcome: int(count) for outcome, count in found})


def test_served_turns_wait_together_and_are_counted(scripted, servers, write_inns, tmp_path):
    together = Barrier(6, timeout=30)  # More than a worker has threads.
    scripted.answer = lambda _: (together.wait(), {"edits": [edit("area", "is", "north")]})[1]
    options = ["--llm", scripted.url, "--llm-model", "any", "--llm-timeout", 40]
    with servers["Server"](tmp_path, write_inns(tmp_path), *options) as server, ThreadPoolExecutor(6) as pool:
        turns = list(pool.map(lambda _: server.say(server.start_talking(), ODD).body, range(6)))
        assert [turn["state"] for turn in turns] == [{"inn": {"stars": 4, "area": "north"}}] * 6
        server.say(server.start_talking(), "an inn in the north")
        assert +counted(server) == {"edited": 6, "not_sent": 1}


def test_chat_alone_imports_neither_extra():
    script = "import sys, slotwise.cli.main; slotwise.Assistant().conversation().say('zorblat'); print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "onnxruntime" in imported
    assert not {"openai", "mcp", "jsonschema"} & set(imported)
