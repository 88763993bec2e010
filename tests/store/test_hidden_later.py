"""A column that is hidden today is in nothing that was stored while it was visible."""

import json

import pytest
from typer.testing import CliRunner

from slotwise.assistant import review
from slotwise.assistant.exchange import for_owner, for_visitor
from slotwise.assistant.records import Records
from slotwise.assistant.taking import take_turn
from slotwise.cli.main import app

SHOW = {'columns.margin.use = "hidden"': 'columns.margin.use = "searched"', "SECRET-": "Zorblat "}
HIDE = {'"searched"': '"hidden"'}
LINES = ("an inn in the north", "the second one", "what is its margin?", "thanks", "what is its margin?")


def test_no_route_gives_it_back(servers, write_inns, edit, tmp_path):
    write_inns(tmp_path)
    edit(SHOW)
    store, admin = tmp_path / "store.sqlite", servers["ADMIN"]
    with servers["Server"](tmp_path, tmp_path, "--store", store) as server:
        id_ = server.start_talking()
        for number, line in enumerate(LINES):
            server.say(id_, line, f"k{number}")
        correction = {"state": {"inn": {"margin": "Zorblat 50", "area": "north"}}}
        assert server.call("PUT", f"/admin/conversations/{id_}/turns/4/correction", correction, admin).status == 200

        def outputs():
            rasa = "/webhooks/rest/webhook"
            routes = ("conversations.jsonl", "corrections.jsonl", "review", "review?corrected=true")
            replies = [
                server.call("GET", f"/conversations/{id_}"),
                server.say(id_, LINES[2], "k2"),
                server.call("POST", rasa, {"sender": id_, "message": LINES[2]}, headers={"Idempotency-Key": "k2"}),
                server.call("POST", rasa, {"sender": id_, "message": ""}),
                *(server.call("GET", f"/admin/{route}", token=admin) for route in routes),
            ]
            assert {it.status for it in replies} == {200}
            command = ["conversations", str(tmp_path), "--store", str(store)]
            printed = [CliRunner().invoke(app, command + more).stdout for more in ([], ["--corrected"])]
            assert all(printed)
            return [*(json.dumps(it.body) for it in replies), *printed]

        assert all("Zorblat" in it for it in outputs())
        edit(HIDE)
        while "margin" in json.dumps(server.call("GET", "/schema").body):
            pass
        server.say(id_, "undo")
        assert not any("Zorblat" in it for it in outputs())
        first = server.call("GET", f"/conversations/{id_}").body["turns"][0]
        assert (first["text"], first["state"], first["matches"]) == (LINES[0], {"inn": {"area": "north"}}, 2)
        assert first["rows"][0] == {"id": "A1", "name": "Alder House", "area": "north", "stars": 3}


@pytest.mark.parametrize("line", ["an inn with 4 stars", "the inn with the most stars"])
def test_rows_do_not_tell_of_a_hidden_column_by_which_they_were_found(worker, talk, edit, line):
    id_ = talk(bot := worker(), line)
    edit({"columns.rooms": 'columns.stars.use = "hidden"\ncolumns.rooms'})
    ((turn, _),) = Records(bot.store, for_visitor(bot.schema)).exchanges(id_)
    assert "Birch" not in turn.model_dump_json()
    assert "stars" not in turn.model_dump_json(exclude={"text": True, "insight": {"heard"}})


def test_words_sought_in_any_column_do_not_tell_of_one_that_is_now_hidden(worker, talk, edit):
    id_ = talk(bot := worker(), "anything about a zither")
    ((turn, _),) = Records(bot.store, for_visitor(bot.schema)).exchanges(id_)
    assert turn.state == {"inn": {"*": {"contains": ["zither"]}}}
    edit({"columns.rooms": 'columns.area.use = "hidden"\ncolumns.rooms'})
    ((turn, _),) = Records(bot.store, for_owner(bot.database)).exchanges(id_)
    assert turn.state == {}


def test_a_column_that_is_renamed_as_it_is_hidden_is_kept_from_visitors(worker, edit):
    bot = worker()
    edit(SHOW)
    id_ = Records(bot.store).start()
    assert "Zorblat" in take_turn(bot, id_, "Birch Lodge", "key").model_dump_json()
    edit(HIDE | {"margin": "profit"})
    assert "Zorblat" not in take_turn(bot, id_, "Birch Lodge", "key").model_dump_json()
    assert "Zorblat" in review.least_confident(bot.store, corrected=False, limit=1)[0].model_dump_json()


def test_a_booking_does_not_give_back_a_name_that_is_now_hidden(worker, talk, edit):
    id_ = talk(bot := worker(), "book Birch Lodge tomorrow for 1 night", "Al", "al@example.org")
    reference = take_turn(bot, id_, "yes").booking.reference
    edit({"columns.rooms": 'named_by = "id"\ncolumns.name.use = "hidden"\ncolumns.rooms'})
    assert "A2" in take_turn(bot, id_, reference).reply
    turns = Records(bot.store, for_visitor(bot.schema)).exchanges(id_, after=1)
    assert not any("Birch" in turn.model_dump_json() for turn, _ in turns)
