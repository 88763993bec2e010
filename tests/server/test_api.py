"""The API, over HTTP, from the real command."""

import csv
import io
import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from typer.testing import CliRunner

from slotwise.cli.main import app

RASA = "/webhooks/rest/webhook"


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_a_conversation_is_started_continued_read_and_deleted(town):
    started = town.call("POST", "/conversations")
    id_ = started.body["id"]
    assert (started.status, len(id_)) == (201, 32)
    first, second = (town.say(id_, line).body for line in ("a place to stay in the north", "under £100"))
    assert second["state"] == {"hotel": {"area": "north", "price": {"lt": 100}}}
    assert second["matches"] == len(second["rows"]) > 0
    source = second["insight"]["evidence"]["hotel.area"]
    assert source["text"][source["start"] : source["end"]] == "north"
    assert source == first["insight"]["evidence"]["hotel.area"]
    assert "WHERE area = 'north' AND price < 100" in second["insight"]["sql"]
    assert town.call("GET", f"/conversations/{id_}").body["turns"] == [first, second]
    assert town.call("GET", f"/conversations/{id_}?after=1").body["turns"] == [second]
    assert town.say(id_, "the cheapest").body["order"] == {"slot": "hotel.price", "descending": False}
    assert town.call("DELETE", f"/conversations/{id_}").status == 204
    assert town.call("GET", f"/conversations/{id_}").status == town.say(id_, "hello").status == 404


def test_a_key_makes_a_retry_harmless(town):
    id_ = town.start_talking()
    assert town.say(id_, "a hotel", "k").body == town.say(id_, "a hotel", "k").body
    assert town.say(id_, "a train", "k").status == 409
    assert town.say(id_, "a hotel").body["number"] == 2


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"text": "  "}, "blank"),
        ({"text": "a" * 1001}, "at most 1000"),
        ({"message": "hello"}, "text: Field required"),
        ({"text": "hi", "timezone": "../../Mars"}, "no time zone"),
        ({"text": "hi", "now": "0001-01-01T00:00+14:00", "timezone": "UTC"}, "year"),
        (b"{", "Send a JSON object"),
    ],
)
def test_a_bad_message_is_refused_with_its_cause_and_takes_no_turn(town, body, cause):
    id_ = town.start_talking()
    refusal = town.call("POST", f"/conversations/{id_}/messages", body)
    assert refusal.status == 422
    assert cause in refusal.body["detail"]
    assert town.call("GET", f"/conversations/{id_}").body["turns"] == []


def test_every_channel_takes_a_message_in_another_script(town):
    text, reply = "便宜的饭馆", "Sorry, I can only read English."
    assert town.call("POST", f"/conversations/{town.start_talking()}/messages", {"text": text}).body["reply"] == reply
    assert town.call("POST", RASA, {"sender": "mei", "message": text}).body[0]["text"] == reply
    belief = town.call("POST", "/track", {"turns": [{"user": "a Thai restaurant"}, {"user": text}]}).body
    assert (belief["state"], belief["unparsable"]) == ({"restaurant": {"food": "Thai"}}, True)


def test_rasas_channel_keeps_senders_apart_and_needs_one(town):
    assert town.call("GET", "/webhooks/rest/").body == {"status": "ok"}
    for sender, text in [("ada", "a Thai restaurant"), (7, "a place to stay in the north"), ("ada", "in the centre")]:
        (reply,) = town.call("POST", RASA, {"sender": sender, "message": text, "metadata": {}}).body
        assert set(reply) - {"buttons"} == {"recipient_id", "text"}
        assert reply["recipient_id"] == str(sender)
    assert "Thai" in reply["text"]
    streamed = town.call("POST", f"{RASA}?stream=true", {"sender": "ada", "message": "thanks"})
    assert json.loads(streamed.body)["recipient_id"] == "ada"
    for body in ({"message": "hello"}, {"sender": "", "message": "hello"}, {"sender": None, "message": "hello"}):
        assert town.call("POST", RASA, body).body["detail"].startswith("sender:")


@pytest.mark.parametrize("command", ["/restart", "/session_start", " /get_started", '/session_start{"lang": "en"}'])
def test_rasas_commands_start_afresh_and_a_blank_message_is_no_turn(town, command):
    id_ = town.start_talking()

    def say(text):
        (reply,) = town.call("POST", RASA, {"sender": id_, "message": text}).body
        return reply["text"]

    greeting, offer = say(""), say("a Thai restaurant")
    assert say("  ") == say(None) == offer != greeting == say(command)
    say("a restaurant in the centre")
    states = [turn["state"] for turn in town.call("GET", f"/conversations/{id_}").body["turns"]]
    assert states == [{"restaurant": {"food": "Thai"}}, {}, {"restaurant": {"area": "centre"}}]


def test_rasas_channel_has_buttons_where_there_are_likely_answers(town):
    def say(text):
        return town.call("POST", RASA, {"sender": "presser", "message": text}).body[0]

    openings = town.call("POST", "/conversations").body["buttons"]
    assert say("")["buttons"] == say("/restart")["buttons"] == openings != []
    buttons = say("an Italian restaurant")["buttons"]
    assert buttons == say("")["buttons"]
    assert (buttons[0], buttons[-1]["title"]) == ({"title": "Cheap", "payload": "cheap"}, "See more")
    assert "buttons" not in say("goodbye")


def test_the_pages_files_have_their_types_whatever_the_system_says(start, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import mimetypes\nfor suffix in ('.js', '.css', '.html'): mimetypes.add_type('text/plain', suffix)"
    )
    with start(tmp_path, PYTHONPATH=os.pathsep.join([str(tmp_path), *sys.path])) as server:
        paths = ("/", "/static/page.css", "/static/page.js", "/widget.js", "/static-offline-docs/swagger-ui-bundle.js")
        types = [server.call("GET", path).headers.get_content_subtype() for path in paths]
    assert types == ["html", "css", "javascript", "javascript", "javascript"]


def test_workers_end_with_a_parent_that_is_killed(start, tmp_path):
    with start(tmp_path, "--workers", 2) as server:
        workers = psutil.Process(server.process.pid).children()
        assert len(workers) >= 2
        server.process.kill()

        def has_ended(worker):
            with suppress(psutil.NoSuchProcess):
                return worker.status() == psutil.STATUS_ZOMBIE
            return True

        until(lambda: all(map(has_ended, workers)))
    with server:
        assert server.call("GET", "/health").status == 200


def test_tracking_stores_nothing_and_can_go_on_from_its_last_answer(town, admin):
    before = town.call("GET", "/admin/conversations.jsonl", token=admin).body
    turns = [{"user": "a Thai restaurant"}, {"system": "Which area?", "user": "north"}]
    previous = town.call("POST", "/track", {"turns": turns[:1]}).body
    whole = town.call("POST", "/track", {"turns": turns}).body
    assert whole["state"] == {"restaurant": {"food": "Thai", "area": "north"}}
    assert town.call("POST", "/track", {"turns": turns, "previous": previous}).body == whole
    assert town.call("POST", "/track", {"turns": turns, "previous": {"notes": {"changed": 1}}}).status == 422
    assert town.call("GET", "/admin/conversations.jsonl", token=admin).body == before


@pytest.mark.parametrize(
    ("constraint", "expected"),
    [
        ({"area": {"any_of": ["NORTH "]}, "stars": {"gte": 3}}, {"area": "north", "stars": {"gte": 3}}),
        ({"parking": "dontcare", "type": "Yurt"}, {"parking": "dontcare", "type": "yurt"}),
        ({"stars": "three"}, "is no number"),
        ({"area": {"lt": "north"}}, "unknown relation"),
        ({"area": {"any_of": []}}, "names no value"),
        ({"phone": "1"}, "unknown slot"),
        ({"price": {"gt": 120, "lt": 80}}, "nothing is both"),
    ],
)
def test_a_correction_is_checked_against_the_schema(town, admin, constraint, expected):
    town.say(id_ := town.start_talking(), "a hotel or a yurt")
    body = town.call(
        "PUT", f"/admin/conversations/{id_}/turns/1/correction", {"state": {"hotel": constraint}}, admin
    ).body
    assert expected in body["detail"] if isinstance(expected, str) else body == {"state": {"hotel": expected}}


def test_bookings_are_made_in_the_senders_time_and_listed_exported_and_cancelled(
    servers, start, admin, write_inns, tmp_path
):
    store = tmp_path / "store.sqlite"
    write_inns(tmp_path, 'slots.note = { type = "text" }', top='webhook = "$HOOK"')
    with servers["Hook"]() as hook, start(tmp_path, tmp_path, "--store", store, HOOK=hook.url) as server:
        id_, moment = server.start_talking(), {"now": "2030-05-01T23:30:00Z", "timezone": "Asia/Tokyo"}
        for text in ("book Alder House tomorrow for 1 night", "Zoë Ash", "zoe@example.org", "=SUM(A1);@x", "yes"):
            booking = server.call("POST", f"/conversations/{id_}/messages", {"text": text, **moment}).body["booking"]
        assert booking["details"]["date"] == "2030-05-03"
        assert server.call("GET", "/admin/bookings", token=admin).body == [booking]
        exported = server.call("GET", "/admin/bookings.csv", token=admin).body
        (row,) = csv.DictReader(io.StringIO(exported.removeprefix("\ufeff")))
        assert (row["name"], row["note"]) == ("Zoë Ash", "'=SUM(A1);'@x")
        cancelled = server.call("POST", f"/admin/bookings/{booking['reference']}/cancel", token=admin).body
        assert cancelled == booking | {"status": "cancelled", "revision": 2}
        assert "was cancelled" in server.say(id_, booking["reference"]).body["reply"]
        assert server.call("POST", "/admin/bookings/2AAAA-2AAAA/cancel", token=admin).status == 404
        until(lambda: hook.received == {booking["reference"]: 2})

    def run(*arguments):
        return CliRunner().invoke(app, [*arguments, str(tmp_path), "--store", str(store)]).stdout

    assert json.loads(run("bookings", "--cancel", booking["reference"])) == cancelled
    assert "cancelled" in run("bookings", "--csv")
    assert len(json.loads(run("conversations"))["turns"]) == 6
    run("conversations", "--expire-days", "0")
    assert run("conversations") == ""


def test_a_saved_table_is_picked_up_and_a_broken_one_is_logged(start, tmp_path):
    table = tmp_path / "kites.csv"

    def save(text):
        table.write_text(text)
        os.utime(table, (time.time() - 5,) * 2)

    save("name,colour\nSwift,red\nComet,blue\n")
    with start(tmp_path, table) as server:
        server.say(id_ := server.start_talking(), "a red kite")
        save("name,colour\nSwift,red\nComet,blue\nEmber,red\n")
        until(lambda: server.say(id_, "red").body["matches"] == 2)
        save("")
        until(lambda: "stays as it was last read" in server.log.read_text())
        assert server.say(id_, "red").body["matches"] == 2


def test_workers_share_a_store_and_their_metrics_and_outlive_a_kill(start, location, tmp_path):
    with start(tmp_path, "--store", location, "--workers", 2, TMPDIR=str(tmp_path)) as server:
        id_ = server.start_talking()
        answers = [server.say(id_, line, str(key)).body for key, line in enumerate(["a hotel", "in the north"] * 3)]
        counted = 'slotwise_requests_total{route="/conversations/{id}/messages",status="200"} 6.0'
        until(lambda: counted in server.call("GET", "/metrics").body)
        server.kill()
    with start(tmp_path, "--store", location, "--expire-days", 1) as server:
        assert server.say(id_, "in the north", "5").body == answers[-1]
        assert server.call("GET", f"/conversations/{id_}").body["turns"] == answers


def test_it_serves_a_model_that_writes_its_own_replies(start, trained, tmp_path):
    with start(tmp_path, "--model", trained("sequicity")) as server:
        id_ = server.start_talking()
        turns = [server.say(id_, line).body for line in ("i want thai food", "the market please")]
    assert turns[1]["state"] == {"cafe": {"food": "thai", "area": "market"}}


def test_schemathesis_finds_no_server_error(start, admin, write_inns, tmp_path):
    with start(tmp_path, write_inns(tmp_path)) as server:
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
        checks = ["--checks", "not_a_server_error,response_schema_conformance"]
        options = [*checks, "--max-examples", "10", "--seed", "0", "--phases", "examples,coverage,fuzzing"]
        run = subprocess.run(
            [*command, *options, "-H", f"Authorization: Bearer {admin}"], cwd=tmp_path, capture_output=True, text=True
        )
        assert run.returncode == 0, run.stdout
        assert "ERROR" not in server.log.read_text()
