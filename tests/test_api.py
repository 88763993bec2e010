"""The functions at the top of the package, as a script or a notebook calls them."""

import json
import re
import runpy
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

import pytest

import slotwise
from slotwise.dialogue import Belief, Tracker

KAYAKS = [
    {"name": "Skua", "colour": "red", "price": 420.5, "seats": 1, "due": datetime(2027, 3, 1)},
    {"name": "Tern", "colour": "blue", "price": None, "seats": None, "due": None},
    {"name": "Auk", "colour": "red", "price": 910.0, "seats": 2, "due": datetime(2027, 4, 2)},
]


def dialogue(id_, colour):
    return {"id": id_, "turns": [{"user": f"a {colour} one", "state": {"kayak": {"colour": colour}}}]}


SPLITS = {"train": [dialogue("1", "red"), dialogue("2", "blue")], "test": [dialogue("3", "blue"), dialogue("4", "red")]}


class AlwaysRed(Tracker):
    def track_batch(self, contexts):
        return [Belief({"kayak": {"colour": "red"}}) for _ in contexts]


def test_every_name_is_there():
    assert slotwise.__version__ == version("slotwise")
    assert all(callable(getattr(slotwise, name)) and name in dir(slotwise) for name in slotwise.__all__)


def test_a_corpus_in_memory_is_evaluated_and_its_predictions_score_the_same(tmp_path):
    corpus, file = slotwise.load_corpus(SPLITS), str(tmp_path / "predictions.jsonl")
    result = slotwise.evaluate(AlwaysRed(), corpus, predictions=file)
    assert result.metrics["joint_goal_accuracy"] == 50
    assert slotwise.score(corpus, file) == result
    assert slotwise.score(corpus, map(json.loads, (tmp_path / "predictions.jsonl").read_text().splitlines())) == result
    assert slotwise.score(corpus, SPLITS["test"][:1], without=["4"]).metrics["joint_goal_accuracy"] == 100
    again = slotwise.load_corpus({split: corpus.split(split) for split in corpus.splits})
    assert (again.schema, again.split("test")) == (corpus.schema, corpus.split("test"))


def test_the_packaged_model_is_evaluated_on_a_folder_named_by_a_string(packaged, tmp_path):
    for split, dialogues in SPLITS.items():
        (tmp_path / f"{split}.jsonl").write_text("\n".join(map(json.dumps, dialogues)))
    assert slotwise.evaluate(packaged, str(tmp_path)).metrics["joint_goal_accuracy"] == 100


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: slotwise.load_corpus({"valid": SPLITS["test"]}), "unknown split 'valid'.*dev"),
        (lambda: slotwise.load_corpus({"test": [dialogue("1", "red"), {"id": "2"}]}), r"test\[1\]: turns"),
        (lambda: slotwise.load_corpus(SPLITS, schema="town"), "must be a `Schema`"),
        (lambda: slotwise.score(slotwise.load_corpus(SPLITS), ["red"]), r"predictions\[0\]"),
        (lambda: slotwise.Assistant({"name": ["Skua", "Tern"]}), "a dictionary for each row"),
        (lambda: slotwise.Assistant(7), "a dictionary for each row"),
        (lambda: slotwise.Assistant([]), "no rows"),
        (lambda: slotwise.Assistant(KAYAKS, listed_only=True), "domain.toml"),
    ],
)
def test_a_mistake_in_what_is_passed_is_named(call, message):
    with pytest.raises(slotwise.SlotwiseError, match=message):
        call()


@pytest.mark.parametrize(
    "table",
    [
        lambda: KAYAKS,
        lambda: pytest.importorskip("pandas").DataFrame(KAYAKS),
        lambda: pytest.importorskip("pandas").DataFrame(KAYAKS).convert_dtypes().set_index("name"),
        lambda: pytest.importorskip("pyarrow").Table.from_pylist(KAYAKS),
    ],
    ids=["dictionaries", "pandas", "pandas with an index and nullable types", "arrow"],
)
def test_an_assistant_talks_about_rows_in_memory(packaged, table):
    chat = slotwise.Assistant(table(), packaged, name="kayaks").conversation()
    turn = chat.say("a red kayak")
    assert (turn.state, turn.matches) == ({"kayaks": {"colour": "red"}}, 2)
    assert turn.rows[0] == {"name": "Skua", "colour": "red", "price": 420.5, "seats": 1, "due": "2027-03-01"}
    assert chat.say("a blue one instead").rows == [KAYAKS[1]]


def test_the_reference_is_current_and_has_every_name():
    script = runpy.run_path(str(Path(__file__).parents[1] / "scripts" / "write-reference"))
    page = script["PAGE"].read_text(encoding="utf-8")
    assert page == script["page"](), "Run scripts/write-reference."
    assert all(re.search(rf"### `slotwise\.{name}\b", page) for name in slotwise.__all__)
