"""While a callback is being asked, only other bookings and that conversation's own messages wait."""

import time
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from slotwise.assistant.records import Records
from slotwise.assistant.taking import take_turn
from slotwise.store.tables import CONVERSATIONS

GATED = """
import pathlib, time
def check(*_):
    folder = pathlib.Path(__file__).parent
    with (folder / "asked").open("a") as file:
        file.write("x")
    deadline = time.monotonic() + 60
    while not (folder / "open").exists() and time.monotonic() < deadline:
        time.sleep(0.01)
"""
CALLBACK = 'callback = "rules.py:check"'
TO_BOOK = ("book Alder House tomorrow for 1 night", "Ada Ash", "ada@example.org")


@pytest.fixture
def gate(tmp_path):
    """The callback returns once this file exists."""
    (tmp_path / "rules.py").write_text(GATED)
    return tmp_path / "open"


def until_asked(folder):
    deadline = time.monotonic() + 60
    while not (folder / "asked").exists():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_the_callback_is_asked_only_for_what_is_then_recorded(worker, talk, gate, tmp_path):
    first, second = worker(more=CALLBACK), worker(more=CALLBACK)
    ada, rival = talk(first, *TO_BOOK), talk(second, *TO_BOOK)
    with ThreadPoolExecutor() as pool:
        confirming = pool.submit(take_turn, first, ada, "yes")
        until_asked(tmp_path)
        later = [pool.submit(take_turn, second, id_, line) for id_, line in ((ada, "never mind"), (rival, "yes"))]
        Records(second.store).delete(talk(second, "north"))
        assert not wait([confirming, *later], 0.3).done
        gate.touch()
    assert [it.result().number for it in (confirming, *later)] == [4, 5, 4]
    assert first.ledger.bookings() == [confirming.result().booking]
    assert (tmp_path / "asked").read_text() == "x"


def test_a_conversation_goes_on_after_the_process_that_held_it_has_died(worker, talk):
    id_ = talk(bot := worker(), *TO_BOOK)
    with bot.store.writing() as connection:
        connection.execute(CONVERSATIONS.update().values(is_held=True))
    assert take_turn(bot, id_, "yes").booking


def test_more_bookings_than_threads_do_not_hold_up_a_served_search(servers, location, write_inns, gate, tmp_path):
    write_inns(tmp_path, CALLBACK)
    with servers["Server"](tmp_path, tmp_path, "--store", location) as server, ThreadPoolExecutor(20) as pool:
        ids = [server.start_talking() for _ in range(20)]
        for id_ in ids:
            for line in TO_BOOK:
                server.say(id_, line)
        confirming = [pool.submit(server.say, id_, "yes") for id_ in ids]
        until_asked(tmp_path)
        assert server.say(server.start_talking(), "an inn in the north").body["matches"] == 2
        assert server.call("GET", "/health").status == 200
        assert not any(it.done() for it in confirming)
        gate.touch()
        assert sum(bool(it.result().body["booking"]) for it in confirming) == 1
