"""Stored conversations and bookings, on SQLite and on PostgreSQL alike."""

import hmac
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import sqlalchemy as sql

from slotwise import Assistant, SlotwiseError, erase
from slotwise.actions.outbox import deliver_next, undelivered
from slotwise.assistant import review
from slotwise.assistant.conversation import TURNS_KEPT
from slotwise.assistant.records import Records
from slotwise.assistant.taking import KeyReusedError, take_turn
from slotwise.cli import stored as commands
from slotwise.errors import NotFoundError
from slotwise.store import Store, StoreError
from slotwise.store.tables import CONVERSATIONS, OUTBOX, TABLES, TURNS, VERSION

TO_BOOK = ("book Alder House on Friday for 2 nights", "Ada O'Neill", "ada@example.org")


def at_once(*actions):
    gate = threading.Barrier(len(actions))
    with ThreadPoolExecutor(len(actions)) as pool:
        return list(pool.map(lambda action: (gate.wait(), action())[1], actions))


def contents(store):
    with store.reading() as connection:
        return {name: connection.execute(table.select()).all() for name, table in TABLES.tables.items()}


def execute(store, statement):
    with store.writing() as connection:
        connection.execute(statement)


@contextmanager
def refusing_inserts(store, table):
    with store.writing() as connection:
        if is_sqlite := connection.dialect.name == "sqlite":
            connection.exec_driver_sql(
                f"CREATE TRIGGER no BEFORE INSERT ON {table} BEGIN SELECT RAISE(ABORT, 'full'); END"
            )
        else:
            connection.exec_driver_sql(f"ALTER TABLE {table} ADD CONSTRAINT no CHECK (false) NOT VALID")
    yield
    execute(store, sql.text("DROP TRIGGER no" if is_sqlite else f"ALTER TABLE {table} DROP CONSTRAINT no"))


def test_workers_taking_turn_about_say_what_one_conversation_would(worker, talk):
    workers = [worker("town"), worker("town")]
    lines = ["a cheap restaurant", "Italian", "the second one", "its phone?", "a hotel under 100", "undo"] * 6
    id_, kept = talk(workers[0]), workers[0].conversation()
    for number, line in enumerate(lines):
        stored, plain = take_turn(workers[number % 2], id_, line), kept.say(line)
        assert (stored.reply, stored.state, stored.rows) == (plain.reply, plain.state, plain.rows)
    assert len(json.loads(kept.saved())["progress"]["turns"]) == TURNS_KEPT < len(lines)


def test_messages_at_once_all_take_effect(worker, talk):
    lines = [
        "a place to stay in the north",
        "a place to stay with parking",
        "a 4 star place to stay",
        "a place to stay under £150",
    ]
    workers = [worker("town") for _ in lines]
    id_ = talk(workers[0])
    turns = at_once(
        *(lambda bot=bot, line=line: take_turn(bot, id_, line) for bot, line in zip(workers, lines, strict=True))
    )
    assert sorted(turn.number for turn in turns) == [1, 2, 3, 4]
    last = max(turns, key=lambda turn: turn.number)
    assert last.state == {"hotel": {"area": "north", "parking": True, "stars": 4, "price": {"lt": 150}}}


def test_a_retried_yes_takes_effect_once_and_asks_the_callback_once(worker, tmp_path, talk):
    asked = tmp_path / "asked"
    (tmp_path / "rules.py").write_text(f"def check(*_):\n    with open({str(asked)!r}, 'a') as file: file.write('x')")
    workers = [worker(more='callback = "rules.py:check"') for _ in range(3)]
    id_ = talk(workers[0], *TO_BOOK)
    turns = at_once(*(lambda bot=bot: take_turn(bot, id_, "yes", "key") for bot in workers))
    assert turns[0] == turns[1] == turns[2] == take_turn(workers[0], id_, "yes", "key")
    assert workers[0].ledger.bookings() == [turns[0].booking]
    assert (Records(workers[0].store).summary(id_).turns, undelivered(workers[0].store), asked.read_text()) == (
        4,
        1,
        "x",
    )
    with pytest.raises(KeyReusedError):
        take_turn(workers[0], id_, "no", "key")
    assert take_turn(workers[0], talk(workers[0]), "north", "key").number == 1


def test_two_people_never_get_the_last_room(worker, talk):
    workers = [worker() for _ in range(4)]
    ids = [talk(bot, *TO_BOOK) for bot in workers]
    turns = at_once(
        *(lambda bot=bot, id_=id_: take_turn(bot, id_, "yes") for bot, id_ in zip(workers, ids, strict=True))
    )
    assert sum(turn.booking is not None for turn in turns) == len(workers[0].ledger.bookings()) == 1


@pytest.mark.parametrize("table", ["slotwise_turns", "slotwise_bookings", "slotwise_outbox"])
def test_a_write_that_fails_leaves_nothing_and_is_not_confirmed(worker, table, talk):
    bot = worker()
    id_ = talk(bot, *TO_BOOK)
    before = contents(bot.store)
    with refusing_inserts(bot.store, table), pytest.raises(StoreError) as failure:
        take_turn(bot, id_, "yes", "key")
    assert contents(bot.store) == before
    assert not any(secret in str(failure.value) for secret in ("Ada", "s3cret"))
    assert [take_turn(bot, id_, "yes", "key").booking] == bot.ledger.bookings()


def test_a_newer_store_is_refused_untouched(location):
    execute(store := Store(location), VERSION.update().values(version=99))
    before = contents(store)
    store.close()
    raw = "://" in location or Path(location).read_bytes()
    with pytest.raises(SlotwiseError, match=r"format 99.*Upgrade slotwise"):
        Store(location)
    assert raw is True or Path(location).read_bytes() == raw
    assert contents(store) == before


def test_many_can_open_a_new_store_at_once(location):
    stores = at_once(*[lambda: Store(location)] * 4)
    ids = at_once(*(lambda store=store: Records(store).of_sender("ada") for store in stores))
    assert len(set(ids)) == 1


def test_openers_that_race_for_a_new_file_all_leave_it_with_a_write_ahead_log(tmp_path):
    for number in range(30):  # Only some rounds have a clash.
        for store in at_once(*[partial(Store, tmp_path / f"{number}.sqlite")] * 6):
            with store.reading() as connection:
                assert connection.exec_driver_sql("PRAGMA journal_mode").scalar() == "wal"
            store.close()


def test_conversations_are_exported_expired_and_deleted_with_their_corrections(worker, talk):
    bot = worker()
    records, old, new = Records(bot.store), talk(bot, "north", *TO_BOOK, "yes"), talk(bot, "south")
    for id_ in (old, new):
        review.correct(bot.store, id_, 1, {"inn": {"stars": 3}})
    exported = {it["id"]: it["turns"] for it in records.exported()}
    assert [turn["text"] for turn in exported[old]] == ["north", *TO_BOOK, "yes"]
    assert exported[new][0]["correction"] == {"inn": {"stars": 3}}
    execute(
        bot.store, CONVERSATIONS.update().where(CONVERSATIONS.c.id == old).values(active_at=time.time() - 3 * 86400)
    )
    assert (records.expire(4), records.expire(2)) == (0, 1)
    assert [it.turns[0].user for it in review.corrected_dialogues(bot.store, bot.schema)] == ["south"]
    records.delete(new)
    assert contents(bot.store)[TURNS.name] == []
    assert len(bot.ledger.bookings()) == 1
    with pytest.raises(NotFoundError):
        take_turn(bot, new, "north")


def test_expiry_and_export_reach_past_a_page(location):
    records = Records(store := Store(location))
    rows = [{"id": f"c{number}", "turns": 0, "started_at": 1, "active_at": 1} for number in range(450)]
    execute(store, CONVERSATIONS.insert().values(rows))
    assert len({it["id"] for it in records.exported()}) == records.expire(1) == 450


def test_a_correction_carries_on_to_later_turns_until_its_slot_changes(worker, talk):
    bot = worker("town")
    id_ = talk(bot, "a restaurant for some zorblat", "in the centre", "make it Thai", "cheap", "thanks")
    turns = [turn for turn, _ in Records(bot.store).exchanges(id_)]
    review.correct(bot.store, id_, 1, {"restaurant": {"food": "Indian"}})
    review.correct(bot.store, id_, 4, {"restaurant": turns[3].state["restaurant"] | {"pricerange": "moderate"}})
    (dialogue,) = review.corrected_dialogues(bot.store, bot.schema)
    assert [labels.state["restaurant"] for labels in dialogue.labels] == [
        {"food": "Indian"},
        {"food": "Indian", "area": "centre"},
        {"food": "Thai", "area": "centre"},
        {"food": "Thai", "area": "centre", "pricerange": "moderate"},
    ]
    assert dialogue.turns[1].system == turns[0].reply
    assert id_ not in dialogue.id
    listed = {it.turn.number: it.state for it in review.least_confident(bot.store, corrected=False, limit=9)}
    assert listed[2] == dialogue.labels[1].state
    review.correct(bot.store, id_, 2, turns[1].state)
    assert next(review.corrected_dialogues(bot.store, bot.schema)).labels[1].state == turns[1].state
    assert [it.state for it in next(review.corrected_dialogues(bot.store, bot.schema.only(["hotel"]))).labels] == [
        {}
    ] * 4


def test_a_conversation_that_was_started_afresh_gives_a_dialogue_for_each_start(worker, talk):
    id_ = talk(bot := worker(), "north")
    take_turn(bot, id_, "/restart", afresh=True)
    take_turn(bot, id_, "3 stars")
    take_turn(bot, id_, "south")
    review.correct(bot.store, id_, 1, {"inn": {"area": "north", "name": "Alder House"}})
    review.correct(bot.store, id_, 4, {"inn": {"stars": 3}})
    first, second = review.corrected_dialogues(bot.store, bot.schema)
    assert [[turn.user for turn in it.turns] for it in (first, second)] == [["north"], ["3 stars", "south"]]
    assert second.labels[0].state == {"inn": {"stars": 3}}


def test_a_store_is_refused_to_another_domain(worker, talk, location, packaged, write_inns, tmp_path, edit, caplog):
    talk(bot := worker(), *TO_BOOK, "yes")
    (other := tmp_path / "other").mkdir()
    (file := write_inns(other) / "domain.toml").write_text(file.read_text().replace('"inns"', '"spas"'))
    attempts = [
        lambda: Assistant(other, packaged, store=location),
        lambda: Assistant("town", packaged, store=location).store,
        lambda: erase(other, "ada@example.org", store=location),
        lambda: commands.bookings(str(other), location),
        lambda: commands.conversations(str(other), location, expire_days=0),
    ]
    for attempt in attempts:
        with pytest.raises(SlotwiseError, match="store of the domain 'inns'"):
            attempt()
    edit({'"inns"': '"spas"'})
    assert len(bot.ledger.bookings()) == 1
    assert "store of the domain 'inns'" in caplog.text


def test_a_domain_that_is_given_a_name_keeps_the_store_that_it_was_given(worker, talk):
    id_ = talk(worker("town"), "a hotel")
    assert Records(worker().store).summary(id_).turns == 1


def test_a_new_name_does_not_leave_bookings_in_the_old_names_store(
    packaged, write_inns, edit, tmp_path, monkeypatch, caplog
):
    monkeypatch.setattr("slotwise.store.store.user_data_path", lambda _: tmp_path)
    bot = Assistant(write_inns(tmp_path), packaged)
    edit({'"inns"': '"spas"', "Alder": "Aspen"})
    assert bot.database.count("inn", {"name": "Alder House"}) == 1
    assert "a new `name` means a new store" in caplog.text


def test_review_puts_the_least_confident_first_and_leaves_out_a_bookings_details(worker, talk):
    bot = worker()
    talk(bot, "an inn in the north", "qwerty")
    talk(bot, *TO_BOOK)
    listed = review.least_confident(bot.store, corrected=False, limit=9)
    confidences = [it.turn.insight.confidence for it in listed]
    assert confidences == sorted(confidences)
    assert listed[0].turn.text == "qwerty"
    assert not any("ada@" in it.turn.text for it in listed)


def test_the_webhook_gets_each_revision_in_order_however_often_it_fails(worker, monkeypatch, talk):
    received, statuses = [], [500, 302, 200, 204]

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            received.append((self.headers["Idempotency-Key"][-1], json.loads(body)["status"]))
            signed.append(
                self.headers["X-Slotwise-Signature"] == f"sha256={hmac.new(b'k', body, 'sha256').hexdigest()}"
            )
            self.send_response(statuses.pop(0))
            self.end_headers()

    signed, bot = [], worker()
    monkeypatch.setenv("SLOTWISE_WEBHOOK_SECRET", "k")
    reference = take_turn(bot, talk(bot, *TO_BOOK), "yes").booking.reference
    assert bot.ledger.cancel(reference.lower()) == bot.ledger.cancel(reference)
    with HTTPServer(("127.0.0.1", 0), Hook) as hook:
        threading.Thread(target=hook.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{hook.server_port}"
        for _ in range(2):
            assert deliver_next(bot.store, url)
            assert not deliver_next(bot.store, url)  # It waits, and so does the cancellation behind it.
            execute(bot.store, OUTBOX.update().values(due_at=0))
        assert [deliver_next(bot.store, url) for _ in range(3)] == [True, True, False]
        hook.shutdown()
    assert received == [("1", "confirmed")] * 3 + [("2", "cancelled")]
    assert signed == [True] * 4
    assert undelivered(bot.store) == 0


def test_it_goes_on_after_postgresql_has_crashed(postgres, packaged, talk):
    bot = Assistant("town", packaged, store=postgres.new_database())
    id_ = talk(bot, "a Thai restaurant")
    postgres.crash()
    try:
        with pytest.raises(StoreError, match="that the server runs"):
            take_turn(bot, id_, "in the centre")
    finally:
        postgres.start()
    assert take_turn(bot, id_, "in the centre").state == {"restaurant": {"food": "Thai", "area": "centre"}}


@pytest.mark.parametrize("given", ["mysql://ada:s3cret@db/shop", "$NOT_SET", "sqlite://", "://s3cret"])
def test_another_kind_of_store_is_refused_without_showing_it(given):
    with pytest.raises(SlotwiseError, match="no file and no PostgreSQL URL") as failure:
        Store(given)
    assert "s3cret" not in str(failure.value)
