"""Backing a store up, and erasing a person from it."""

import json
import stat
from contextlib import closing

import pytest
from typer.testing import CliRunner

import slotwise
from slotwise import SlotwiseError
from slotwise.actions.outbox import undelivered
from slotwise.assistant import review
from slotwise.assistant.records import Records
from slotwise.assistant.taking import take_turn
from slotwise.cli.main import app
from slotwise.store import Store
from slotwise.store.tables import TABLES

MORE = 'slots.phone = { type = "phone" }\nslots.note = { type = "text" }'
ADA = ("Ada Quince", "ada@example.org", "07700 900123")


def contents(location):
    with closing(Store(location)) as store, store.reading() as connection:
        return {
            name: sorted(str([it.strip() if isinstance(it, str) else it for it in row]) for row in rows)
            for name, table in TABLES.tables.items()
            for rows in [connection.execute(table.select())]
        }


@pytest.fixture
def book(talk):
    def booked(bot, day, *details, note="nothing"):
        id_ = talk(bot, f"book Birch Lodge on {day} January for 1 night", *details, note)
        return id_, take_turn(bot, id_, "yes").booking.reference

    return booked


@pytest.mark.parametrize("to_a_server", [False, True])
def test_a_backup_is_the_store_at_one_moment(worker, book, location, tmp_path, request, monkeypatch, to_a_server):
    monkeypatch.setattr("slotwise.store.copying._PAGE", 2)
    id_, _ = book(bot := worker(more=MORE), 10, *ADA)
    review.correct(bot.store, id_, 1, {"inn": {"stars": 4}})
    Records(bot.store).start()
    before = contents(location)
    to = request.getfixturevalue("postgres").new_schema() if to_a_server else tmp_path / "kept" / "copy.sqlite"
    counts = slotwise.backup(tmp_path, to, store=location, progress=lambda *_: take_turn(bot, id_, "north"))
    assert counts == {"bookings": 1, "outbox": 1, "conversations": 2, "turns": 6}
    if not to_a_server:
        assert [(it, stat.S_IMODE(it.stat().st_mode)) for it in to.parent.iterdir()] == [(to, 0o600)]
    assert contents(to) == before
    with pytest.raises(SlotwiseError, match="already"):
        slotwise.backup(tmp_path, to, store=location)


def test_a_backup_that_fails_leaves_nothing_and_a_missing_store_gives_none(worker, talk, location, tmp_path):
    talk(worker(), "north")
    with pytest.raises(ZeroDivisionError):
        slotwise.backup(tmp_path, tmp_path / "kept" / "copy.sqlite", store=location, progress=lambda *_: 1 / 0)
    with pytest.raises(SlotwiseError, match="nothing is stored there"):
        slotwise.backup(tmp_path, tmp_path / "kept" / "copy.sqlite", store=tmp_path / "none.sqlite")
    assert not list((tmp_path / "kept").iterdir())


@pytest.mark.parametrize("who", ["ADA@Example.org", "+44 7700 900123", "ada quince", "reference", "id"])
def test_a_person_is_erased_wholly_and_nobody_else(worker, talk, book, location, tmp_path, bytes_of, who):
    bot = worker(more=MORE)
    id_, reference = book(bot, 10, *ADA)
    bot.ledger.cancel(book(bot, 11, "A Quince", *ADA[1:])[1])
    talk(bot, reference)
    talk(bot, "book Alder House tomorrow for 1 night", ADA[0], "ada@example")
    talk(bot, "write to ada@example.org.")
    book(bot, 12, "Nada Pine", "nada@example.org", "07700 900456")
    book(bot, 13, "Bo Elm", "ada@example.org.uk", "07700 900789", note="or ring 07700 900123")
    talk(bot, "an inn in Canada")
    who, before = {"reference": reference.lower(), "id": id_}.get(who, who), contents(location)

    planned = slotwise.erase(tmp_path, who, store=location, dry_run=True)
    assert contents(location) == before
    assert slotwise.erase(tmp_path, who, store=location) == planned
    assert (len(planned.bookings), planned.outbox) == (2, 3)
    assert [it.details["name"] for it in bot.ledger.bookings()] == ["Nada Pine", "Bo Elm"]
    assert undelivered(bot.store) == 2
    assert {"an inn in Canada", "Nada Pine"} <= {
        it["text"] for each in Records(bot.store).exported() for it in each["turns"]
    }
    left = str(contents(location)).encode() + bytes_of(f"{location}*")
    assert not [it for it in (b"Quince", b'"ada@example.org"', b"900123", reference.encode()) if it in left]


def test_a_name_that_two_people_share_erases_neither(worker, book, location, tmp_path):
    book(bot := worker(more=MORE), 10, *ADA)
    id_, _ = book(bot, 11, ADA[0], "quince@example.com", "07700 900456")
    with pytest.raises(SlotwiseError, match="several people"):
        slotwise.erase(tmp_path, ADA[0], store=location)
    assert len(slotwise.erase(tmp_path, *ADA, store=location).bookings) == len(bot.ledger.bookings()) == 1
    assert [it.id for it in Records(bot.store).every()] == [id_]


@pytest.mark.parametrize("who", ["nothing", "%%", ".*", "Birch Lodge", "example.org", "Ada"])
def test_what_is_no_ones_name_erases_no_booking(worker, book, who):
    book(bot := worker(more=MORE), 10, *ADA)
    assert not bot.erase(who).bookings
    assert len(bot.ledger.bookings()) == 1
    with pytest.raises(SlotwiseError, match="Say whom"):
        bot.erase(" ")


def test_the_commands_and_the_route_work_on_a_served_store(servers, write_inns, tmp_path, bytes_of):
    store, copy = tmp_path / "store.sqlite", tmp_path / "copy.sqlite"

    def run(command, *arguments, on=store):
        result = CliRunner().invoke(app, [command, str(tmp_path), *map(str, arguments), "--store", str(on)])
        assert result.exit_code == 0, result.exception
        return result

    with servers["Server"](tmp_path, write_inns(tmp_path), "--store", store) as server:
        for name in ("Quince", "Medlar"):
            for line in ("book Birch Lodge tomorrow for 1 night", f"Ada {name}", f"{name}@example.org", "yes"):
                server.call("POST", "/webhooks/rest/webhook", {"sender": f"from-{name}", "message": line})
        assert "bookings: 2" in run("backup", copy).stderr
        assert json.loads(run("erase", "quince@example.org").stdout)["details"]["name"] == "Ada Quince"
        erased = server.call("POST", "/admin/erase", {"who": ["from-Medlar"]}, servers["ADMIN"]).body
        assert (len(erased["bookings"]), erased["conversations"]) == (1, 1)
        assert not any(name in bytes_of(f"{store}*").lower() for name in (b"quince", b"medlar"))
        assert "Nothing" in run("erase", "quince@example.org").stderr
        assert server.say(server.start_talking(), "north").status == 200
    assert len(run("bookings", on=copy).stdout.splitlines()) == 2
