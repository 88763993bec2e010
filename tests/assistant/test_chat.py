import json

import pytest
import typer
from typer.testing import CliRunner

from slotwise.cli.chat import chat


@pytest.fixture
def run(model, monkeypatch):
    monkeypatch.setattr("slotwise.assistant.assistant.load_model", lambda _: model)
    app = typer.Typer()
    app.command()(chat)
    return lambda text, *arguments: CliRunner().invoke(app, arguments, input=text, catch_exceptions=False)


def printed(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_json_is_one_line_for_each_message_and_none_for_reset(run):
    lines = printed(run(b"\xef\xbb\xbfrestaurant.food=thai\r\n\r\n /reset \r\nhotel.stars=5", "--json"))
    assert [list(line) for line in lines] == [["reply", "state", "requests", "matches", "rows"]] * 3
    assert [line["state"] for line in lines] == [{"restaurant": {"food": "thai"}}] * 2 + [{"hotel": {"stars": 5}}]


@pytest.mark.parametrize(
    ("message", "cause"),
    [("北".encode(), "cannot read Chinese"), (b"x" * 200_000, "longer than 1,000"), (b"under \xa350", "not UTF-8")],
    ids=["script", "length", "encoding"],
)
def test_a_refused_message_is_reported_and_the_chat_goes_on(run, message, cause):
    first, refused, last = printed(run(b"restaurant.food=thai\n" + message + b"\nrestaurant.phone?\n", "--json"))
    assert cause in refused["error"]
    assert (refused["reply"], refused["state"], refused["matches"]) == (refused["error"], first["state"], 2)
    assert first["rows"][0]["phone"] in last["reply"]


def test_a_message_at_the_limit_is_read(run):
    [line] = printed(run(b"x" * 1000 + b"\r\n", "--json"))
    assert "error" not in line


def test_plain_output_is_the_replies_with_cells_as_inert_text(run, tmp_path):
    (tmp_path / "inns.csv").write_text('name,area\n"[bold]Yew\x1b[2J\x07\nInn",north\nOak,south\n')
    [reply] = run("inns.area=north\n", str(tmp_path / "inns.csv")).stdout.splitlines()
    assert "[bold]Yew" in reply
    assert reply.isprintable()
