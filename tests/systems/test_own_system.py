"""The toy tracker of docs/architecture.md, as a module outside slotwise."""

import json
import re
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from slotwise import SlotwiseError, evaluate
from slotwise.cli.main import app
from slotwise.systems import load_model
from slotwise.systems.saved import find_model
from slotwise.training import load_recipe, train

SECTION = (
    (Path(__file__).parents[2] / "docs/architecture.md").read_text(encoding="utf-8").split("## Adding a system")[1]
)


def turns(rng):
    food, area = rng.choice(["thai", "greek", "polish"]), rng.choice(["harbour", "market"])
    return [
        {"user": f"i want {food} food", "state": {"cafe": {"food": food}}},
        {"user": f"the {area} please", "state": {"cafe": {"food": food, "area": area}}},
    ]


@pytest.fixture(scope="module")
def corpus(write_corpus):
    return write_corpus(turns, train=60, dev=6, test=6)


@pytest.fixture
def recipe(tmp_path, monkeypatch):
    for name, language in (("toy.py", "python"), ("toy.toml", "toml")):
        (tmp_path / name).write_text(re.search(rf"```{language}\n(.*?)```", SECTION, re.DOTALL)[1])
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delenv("SLOTWISE_SYSTEMS", raising=False)
    yield tmp_path / "toy.toml"
    sys.modules.pop("toy", None)


@pytest.fixture
def folder(recipe, corpus, tmp_path):
    train(recipe, tmp_path / "model", corpus=corpus)
    return tmp_path / "model"


def test_it_learns_and_opens_by_its_name_or_as_an_object(folder, corpus):
    for system in ("toy:TOY", sys.modules["toy"].TOY):
        assert evaluate(load_model(folder, system=system), corpus).metrics["joint_goal_accuracy"] == 100


def test_nothing_is_imported_on_a_models_word(folder, monkeypatch):
    del sys.modules["toy"]
    monkeypatch.setenv("SLOTWISE_SYSTEMS", "toy:OTHER")
    for opening in (load_model, find_model):
        with pytest.raises(SlotwiseError, match=r"system='toy:TOY'.*SLOTWISE_SYSTEMS"):
            opening(folder)
    with pytest.raises(SlotwiseError):
        load_recipe("ranker-woz2", {"start_from": folder})
    assert "toy" not in sys.modules


def test_the_commands_open_what_the_environment_lists(folder, corpus, monkeypatch):
    monkeypatch.setenv("SLOTWISE_SYSTEMS", "other:ONE,toy:TOY")
    printed = CliRunner().invoke(app, ["evaluate", str(folder), str(corpus), "--json"], catch_exceptions=False).stdout
    assert json.loads(printed)["metrics"]["joint_goal_accuracy"] == 100


def test_a_recipe_that_names_the_system_trains_its_model_further(recipe, folder, corpus, tmp_path):
    still = {"start_from": folder, "training.epochs": 1, "training.learning_rate": 1e-9}
    assert list(train(recipe, tmp_path / "more", overrides=still, corpus=corpus)["dev_scores"].values()) == [100]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"model.bukets": 8}, r"unknown key 'model.bukets'.*model.buckets"),
        ({"system": "toy:YOT"}, r"'toy:YOT' could not be imported.*PYTHONPATH"),
        ({"system": "no_such_package:TOY"}, r"No module named 'no_such_package'.*PYTHONPATH"),
        ({"system": "toy:ToyConfig"}, "is no system"),
    ],
)
def test_a_mistake_in_its_recipe_is_refused(recipe, overrides, message):
    with pytest.raises(SlotwiseError, match=message):
        load_recipe(recipe, overrides)
