"""`data`, `score`, `evaluate` and `track`, through the entry point."""

import gzip
import json
import sys

import pytest

from slotwise import systems
from slotwise.cli.main import main
from slotwise.dialogue import Belief, Schema, Tracker


class Spotter(Tracker):
    """Sets any listed value that is in the newest message."""

    def track_batch(self, contexts):
        return [
            Belief(
                {
                    domain.name: {
                        slot.name: value for slot in domain.slots for value in slot.values if value in turns[-1].user
                    }
                    for domain in schema.domains
                }
            )
            for schema, turns, _ in contexts
        ]


def line(id_, user, **slots):
    return json.dumps({"id": id_, "turns": [{"user": user, "state": {"inns": slots}, "requests": []}]}) + "\n"


@pytest.fixture
def slotwise(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder with a small corpus, and gives its output and any error."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SLOTWISE_DATA", str(tmp_path / "data"))
    monkeypatch.setattr(systems, "load_model", lambda name: systems.Model(Spotter(), Schema(())))
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/train.jsonl").write_text(line("a", "north", area="north"))
    (tmp_path / "mine/test.jsonl").write_text(line("b", "up north", area="north") + line("c", "hm", area="[red]\x1b"))
    (tmp_path / "inns.csv").write_text("name,area\nOtter,north\nMole,east\nVole,east\n")

    def run(command):
        monkeypatch.setattr(sys, "argv", ["slotwise", *command.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return capsys.readouterr().out, stop.value.code

    return run


def test_saved_predictions_score_the_same_and_hold_no_text(slotwise, tmp_path):
    evaluated, error = slotwise("evaluate default mine --predictions out/p.jsonl.gz --json")
    assert (json.loads(evaluated)["metrics"]["joint_goal_accuracy"], error) == (50, 0)
    assert slotwise("score mine out/p.jsonl.gz --json") == (evaluated, 0)
    first = gzip.decompress((tmp_path / "out/p.jsonl.gz").read_bytes()).splitlines()[0]
    assert json.loads(first) == {"id": "b", "turns": [{"state": {"inns": {"area": "north"}}, "requests": []}]}


def test_a_labelled_file_scores_100_against_itself(slotwise):
    output, _ = slotwise("score mine mine/test.jsonl --per-slot")
    assert output.splitlines()[1].split() == ["joint_goal_accuracy", "100.00", "100.00", "to", "100.00"]
    assert "inns.area" in output
    assert "corpus:mine|split:test|protocol:strict" in output


def test_track_needs_no_labels(slotwise, tmp_path):
    (tmp_path / "talk.jsonl").write_text('{"id": 1, "turns": [{"user": "the east"}]}')
    output, _ = slotwise("track inns.csv talk.jsonl")
    assert json.loads(output) == {"id": "1", "turns": [{"state": {"inns": {"area": "east"}}, "requests": []}]}


def test_list_says_what_is_here(slotwise, tmp_path):
    (tmp_path / "data/sgd/train").mkdir(parents=True)
    rows = [row.split() for row in slotwise("data list")[0].splitlines() if row.strip()]
    assert [row[0] for row in rows if row[-1] == "yes"] == ["sgd"]


def test_check_shows_values_as_plain_text(slotwise):
    output, error = slotwise("data check mine")
    assert (r"[red]\x1b" in output, "\x1b" in output, error) == (True, False, 0)


def test_check_fails_on_slots_that_a_given_schema_lacks(slotwise, tmp_path):
    (tmp_path / "mine/dev.jsonl").write_text(line("d", "sea", view="sea"))
    output, error = slotwise("data check mine --schema inns.csv --json")
    assert json.loads(output)["unknown_slots"] == {"inns.view": ["dev d"]}
    assert error == "error: mine, dev d: unknown slot 'inns.view'. Choose from: inns.area, inns.name."


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("evaluate default woz2 --predictions inns.csv", "inns.csv already exists"),
        ("evaluate default woz2 --predictions inns.csv/p.jsonl", "not a writable folder"),
        ("evaluate default woz2 --predictions mine", "is a folder"),
        ("evaluate default woz2", "slotwise data download woz2"),
        ("evaluate default mine --split dev", "Choose from: test, train"),
        ("score mine mine/test.jsonl --protocol lax", "unknown protocol 'lax'. Choose from: dstc2"),
        ("score mine mine/train.jsonl", "not in mine test"),
        ("score mine absent.jsonl", "absent.jsonl: No such file"),
        ("track inns.csv inns.csv", "inns.csv, line 1"),
        ("data download woz3", "unknown corpus"),
    ],
)
def test_bad_input_gives_one_message_and_no_output(slotwise, command, message):
    output, error = slotwise(command)
    assert output == ""
    assert message in error
