"""`report` and `compare`, on dialogues whose every error is known."""

import json
import re
from dataclasses import replace
from datetime import datetime

import pytest
from typer.testing import CliRunner

from slotwise.analysis.mistakes import by_familiarity, by_slot, by_turn, judged_turns
from slotwise.analysis.suspects import Inspector
from slotwise.cli.main import app
from slotwise.corpora import Corpus, load_corpus
from slotwise.dialogue import Dialogue, Domain, Labels, Schema, Slot, Turn
from slotwise.metrics import PredictedTurn, Prediction, write_predictions
from slotwise.metrics.comparison import compare
from slotwise.metrics.protocols import simpletod, strict

PLACES = ("leeds", "york", "portsmouth")
SCHEMA = Schema(
    (Domain("bus", (Slot("from", values=PLACES), Slot("to", values=PLACES), Slot("day", values=("monday", "friday")))),)
)


def pair(*turns, id_="1"):
    """Each turn is what the user says, the gold slots and the predicted ones."""
    dialogue = Dialogue(id_, tuple(Turn("", it[0]) for it in turns), tuple(Labels({"bus": it[1]}) for it in turns))
    return dialogue, Prediction(id_, tuple(PredictedTurn({"bus": it[2]}) for it in turns))


def corpus_of(*dialogues, train=()):
    return Corpus("buses", SCHEMA, {"train": lambda: train, "test": lambda: dialogues})


def judged(both):
    return list(judged_turns(corpus_of(both[0]), both, strict))


def test_errors_have_kinds_and_are_inherited_until_something_changes():
    turns = judged(
        pair(
            ("to Leeds", {"to": "leeds"}, {"from": "Leeds"}),
            ("on Monday", {"to": "leeds", "day": "monday"}, {"from": "leeds"}),
            ("thanks", {"to": "leeds", "day": "monday"}, {"to": "leeds", "day": "friday"}),
        )
    )
    confused = "confused with a related slot"
    assert [it.mistakes for it in turns] == [
        {"bus.from": (confused, False), "bus.to": (confused, False)},
        {"bus.from": (confused, True), "bus.to": (confused, True), "bus.day": ("not updated", False)},
        {"bus.day": ("wrongly updated", False)},
    ]
    assert by_slot(turns) == {"bus.day": (0, 2), "bus.from": (0, 2), "bus.to": (1, 3)}
    assert by_turn(turns) == {"1": (0, 1), "2": (0, 1), "3": (0, 1)}
    train = [pair(("", {"day": "Monday"}, {}), id_=str(number))[0] for number in range(5)]
    assert by_familiarity(turns, corpus_of(train=train)) == {"never": (0, 1), "5-19": (0, 1)}


def test_a_slot_that_the_protocol_drops_has_no_accuracy():
    both = pair(("to York, any day", {"to": "york", "day": "dontcare"}, {"to": "york"}))
    assert by_slot(list(judged_turns(corpus_of(both[0]), both, simpletod))) == {"bus.to": (1, 1)}


def test_amending_mends_or_breaks():
    dialogue, prediction = pair(("", {"to": "york", "day": "monday"}, {"to": "york", "day": "friday"}))
    drafted = replace(prediction, turns=(replace(prediction.turns[0], draft={"bus": {"day": "monday"}}),))
    assert judged((dialogue, drafted))[0].amended == {"bus.day": "broke", "bus.to": "mended"}


@pytest.mark.parametrize(
    ("turn", "expected"),
    [
        (("to Leeds", {"to": "leeds"}, {"from": "leeds"}), []),
        (("to Portsmuth", {"to": "portsmouth"}, {}), []),
        (("any day", {"day": "dontcare"}, {}), []),
        (("to Leeds", {"to": "york"}, {}), ["no support in the text"]),
        (("to Portsmouth", {"to": "portsmuth"}, {}), ["misspelt"]),
        (("Monday or Friday", {"day": "friday"}, {}), ["one of several options"]),
        (("on Friday", {}, {"day": "friday"}), ["stated but unlabelled"]),
    ],
)
def test_labels_that_look_wrong(turn, expected):
    both = pair(turn)
    assert [it.kind for it in Inspector(corpus_of(both[0])).suspects(both[0], judged(both)[0])] == expected


def test_options_are_found_in_unspaced_text():
    both = pair(("周一吧或者周五", {"day": "周五"}, {}))
    schema = Schema((Domain("bus", (Slot("day", values=("周一", "周五")),)),), "zh")
    found = Inspector(replace(corpus_of(both[0]), schema=schema)).suspects(both[0], judged(both)[0])
    assert [it.kind for it in found] == ["one of several options"]


def test_tomorrow_is_reckoned_in_each_turns_own_zone():
    inspector = Inspector(corpus_of())
    # One moment, on a Thursday and on a Friday.
    for now, expected in {"2025-03-13T23:00+00:00": [], "2025-03-14T08:00+09:00": ["no support in the text"]}.items():
        dialogue, prediction = pair(("tomorrow", {"day": "friday"}, {}))
        dialogue = replace(dialogue, turns=(Turn("", "tomorrow", now=datetime.fromisoformat(now)),))
        assert [it.kind for it in inspector.suspects(dialogue, judged((dialogue, prediction))[0])] == expected


def test_pairing_finds_a_small_steady_lead_and_no_lead_over_itself():
    def system(right):
        return [
            pair(("", {"to": "york"}, {"to": "york"} if number < right else {}), id_=str(number))
            for number in range(100)
        ]

    corpus = corpus_of(*(dialogue for dialogue, _ in system(0)))
    first, second = ([prediction for _, prediction in system(right)] for right in (50, 58))
    lead = compare(corpus, "test", first, second).metrics["joint_goal_accuracy"]
    assert lead[:3] == (50, 58, 8)
    assert 0 < lead.interval[0] < 8 < lead.interval[1] < 15
    assert lead.p < 0.01
    assert compare(corpus, "test", first, first).metrics["slot_f1"][2:] == (0, (0, 0), 1)


def test_the_commands_take_files_and_the_page_stands_alone(write_corpus, tmp_path):
    markup = "<img src=x> $\\frac$"
    folder = write_corpus(lambda _: [{"user": markup, "state": {"shop": {markup: markup}}}], train=2, test=3)
    write_predictions(
        empty := tmp_path / "empty.jsonl", [Prediction(f"test{at}", (PredictedTurn({}),)) for at in range(3)]
    )

    def run(*arguments):
        return CliRunner().invoke(app, list(map(str, arguments)))

    compared = json.loads(run("compare", empty, folder / "test.jsonl", "--corpus", folder, "--json").stdout)
    assert compared["metrics"]["joint_goal_accuracy"]["difference"] == 100
    assert "--corpus" in str(run("compare", empty, empty).exception)
    out = tmp_path / "page.html"
    assert run("report", folder, empty, "--out", out).exit_code == 0
    page = out.read_text()
    assert "<td>not updated<td>3<td>0" in page
    assert "&lt;img src=x&gt;" in page
    assert [address[:5] for address in re.findall(r"<\w+ (?:src|href)=\"?(\S+)", page)] == ["data:"] * 3
    assert "already exists" in str(run("report", folder, empty, "--out", out).exception)


def test_a_published_result_says_which_dialogues_to_compare(write_corpus, tmp_path):
    folder = write_corpus(lambda _: [{"user": "red", "state": {"shop": {"colour": "red"}}}], train=3, test=2)
    right, wrong = PredictedTurn({"shop": {"colour": "red"}}), PredictedTurn({})
    write_predictions(
        file := tmp_path / "run.jsonl.gz", [Prediction("train0", (right,)), Prediction("train1", (wrong,))]
    )
    scored_on = {"corpus": str(folder), "split": "train", "left_out": ["train2"]}
    (tmp_path / "run.json").write_text(json.dumps({"scored_on": scored_on}))
    compared = json.loads(CliRunner().invoke(app, ["compare", str(file), str(folder / "train.jsonl"), "--json"]).stdout)
    assert compared["metrics"]["joint_goal_accuracy"]["difference"] == 50
    assert "split:train without train2" in compared["signature"]


def test_with_its_model_an_amended_turn_has_an_attention_map(trained, cafe_corpus, tmp_path):
    predictions = [
        Prediction(it.id, tuple(PredictedTurn(labels.state, draft={}) for labels in it.labels))
        for it in load_corpus(cafe_corpus).split("test")
    ]
    write_predictions(file := tmp_path / "amended.jsonl", predictions)
    arguments = ["report", cafe_corpus, file, "--out", tmp_path / "page.html", "--model", trained("agdst")]
    assert CliRunner().invoke(app, list(map(str, arguments))).exit_code == 0
    first = (tmp_path / "page.html").read_text().split('class="turn map"')[1]
    weights, pieces = zip(*re.findall(r"/ ([\d.]+)\)\">(.*?)</span>", first), strict=True)
    assert "i want" in "".join(pieces)
    assert min(map(float, weights)) < max(map(float, weights)) == 1
