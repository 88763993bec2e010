"""The packaged model in whole conversations, as the README promises them."""

import json
import os
import re
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pytest

from slotwise import Assistant
from slotwise.systems.saved import PACKAGED_FOLDER
from slotwise.training.recipe import load_recipe

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("SLOTWISE_DATA", "/nonexistent"))
CAMREST, CARS = DATA / "camrest676" / "CamRestDB.json", DATA / "real_tables" / "cars04.csv"
NEEDS_CARS = pytest.mark.skipif(not CARS.exists(), reason="$SLOTWISE_DATA has no real_tables/cars04.csv")


@pytest.fixture(scope="module")
def town():
    return Assistant()


def test_it_is_small_and_holds_its_weights_once():
    sizes = sorted(path.stat().st_size for path in PACKAGED_FOLDER.iterdir())
    assert sum(sizes) <= 35e6
    assert sum(sizes[:-1]) < 2e6


@pytest.mark.parametrize(
    ("readme", "table", "space"),
    [pytest.param("README.md", CARS, " ", marks=NEEDS_CARS), ("README.zh.md", "hotels_zh", "")],
)
def test_the_readmes_conversation_is_real(readme, table, space):
    transcript = re.search(r"```text\n(.*?)```", (ROOT / readme).read_text(encoding="utf-8"), re.DOTALL)[1]
    exchanges = re.findall(r"^> (.*)\n((?:[^>].*\n)+)", transcript, re.MULTILINE)
    assert len(exchanges) > 3
    chat, shown = Assistant(table).conversation(), [space.join(reply.splitlines()) for _, reply in exchanges]
    assert [chat.say(message).reply for message, _ in exchanges] == shown


def test_it_chats_without_pytorch():
    script = "import sys; sys.modules['torch'] = None; from slotwise.cli.main import main; main()"
    lines = "a guesthouse in the north, under 100\n/reset\nI'd like Italian food\n"
    result = subprocess.run(
        [sys.executable, "-c", script, "chat", "--json"], input=lines, capture_output=True, text=True, check=True
    )
    assert [json.loads(line)["state"] for line in result.stdout.splitlines()] == [
        {"hotel": {"type": "guesthouse", "area": "north", "price": {"lt": 100}}},
        {"restaurant": {"food": "Italian"}},
    ]


def test_a_date_is_its_weekday_in_a_column_of_those(town):
    turn = town.conversation().say("a train to Fernwick tomorrow", now=datetime(2027, 1, 4))
    assert turn.state == {"train": {"destination": "Fernwick", "day": "Tuesday"}}


@pytest.mark.parametrize(
    ("message", "constraints"),
    [
        ("I also need a place to stay in the same area", {"area": "north"}),
        ("I also need a place to stay", None),
        ("now I need a room with wifi", {"wifi": True}),
    ],
)
def test_it_carries_a_value_to_another_table_only_when_asked(town, message, constraints):
    chat = town.conversation()
    chat.say("an Italian restaurant in the north")
    assert chat.say(message).state.get("hotel") == constraints


@pytest.mark.parametrize("message", ["never mind the parking", "forget the parking", "parking isn't important"])
def test_letting_go_of_a_yes_is_not_a_wish_for_no(town, message):
    chat = town.conversation()
    assert chat.say("a guesthouse with parking").state["hotel"]["parking"] is True
    assert chat.say(message).state["hotel"].get("parking", "dontcare") == "dontcare"


def test_a_price_goes_to_the_table_that_is_meant(town):
    assert town.conversation().say("somewhere to stay under £70").state == {"hotel": {"price": {"lt": 70}}}


def test_it_points_at_a_value_that_the_table_lacks(town):
    turn = town.conversation().say("Danish food")
    assert (turn.state, turn.matches) == ({"restaurant": {"food": "danish"}}, 0)


@pytest.mark.skipif(not CAMREST.exists(), reason="$SLOTWISE_DATA has no camrest676")
def test_it_gives_a_true_phone_number_from_the_camrest_table():
    chat = Assistant(CAMREST).conversation()
    found = chat.say("I'm looking for a cheap Italian restaurant in the centre")
    assert found.state == {"CamRestDB": {"area": "centre", "food": "italian", "pricerange": "cheap"}}
    [offered] = [row for row in json.loads(CAMREST.read_text()) if row["name"] == found.rows[0]["name"]]
    assert offered["name"] in found.reply
    assert (offered["area"], offered["food"], offered["pricerange"]) == ("centre", "italian", "cheap")
    assert offered["phone"] in chat.say("What's their phone number?").reply


def test_it_can_be_trained_further(cafe_corpus, tmp_path):
    from slotwise.training.run import train  # Only this test needs PyTorch.

    settings = [f"corpus={cafe_corpus}", "start_from=default", "dialogues=4", "training.epochs=1"]
    train(load_recipe("ranker-woz2", settings), tmp_path / "model")
    turn = Assistant("town", tmp_path / "model").conversation().say("a cheap restaurant in the north")
    assert turn.state == {"restaurant": {"pricerange": "cheap", "area": "north"}}


def test_more_nonsense_does_not_confirm_nonsense(town):
    chat = town.conversation()
    assert [chat.say(line).state for line in ("I need a restaurant", "blorp", "zindle", "fnargle")] == [{}] * 4


def test_a_bare_cancel_leaves_the_search(town):
    chat = town.conversation()
    assert [bool(chat.say(line).state) for line in ("a Thai restaurant", "cancel please")] == [True, False]
