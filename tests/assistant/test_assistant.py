import os
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pytest

from slotwise import Assistant, SlotwiseError

CAMREST = Path(os.environ.get("SLOTWISE_DATA", "")).expanduser() / "camrest676" / "CamRestDB.json"


@pytest.fixture
def chat(model):
    return Assistant("town", model).conversation()


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, slotwise; print(sorted({'pydantic', 'sqlalchemy', 'onnxruntime'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "[]"


def test_an_answer_holds_the_state_and_its_rows_in_order(chat):
    answer = chat.say('hotel.type=guesthouse hotel.area=north hotel.price={"lt":100} ^hotel.price hotel.phone?')
    assert answer.state == {"hotel": {"type": "guesthouse", "area": "north", "price": {"lt": 100}}}
    assert (answer.requests, answer.matches) == (["hotel.phone"], 2)
    assert [(row["name"], row["price"]) for row in answer.rows] == [("Kiln Cottage", 58), ("Larkfield House", 92)]
    assert answer.rows[0]["phone"] in answer.reply
    assert "a guesthouse costing £58" in answer.reply


def test_matches_are_of_the_table_in_focus_and_at_first_of_all(chat):
    assert chat.say("hello").matches == 30 + 20 + 160
    assert chat.say("restaurant.food=thai").matches == 2
    answer = chat.say('train.destination=london train.day=friday train.leaves="09:00"')
    assert [row["leaves"] for row in answer.rows] == ["12:42", "17:42"]


@pytest.mark.parametrize("message", ["x" * 1001, "北", "hotel.colour=red"])
def test_a_failed_turn_leaves_no_trace(model, message):
    bot = Assistant("town", model)
    troubled, calm = bot.conversation(), bot.conversation()
    assert troubled.say("restaurant.food=thai") == calm.say("restaurant.food=thai")
    with pytest.raises(SlotwiseError):
        troubled.say(message)
    assert troubled.say("!another") == calm.say("!another")


def test_answers_do_not_alias_the_conversation(chat):
    first = chat.say('hotel.price={"lt":30}')
    first.state["hotel"]["price"]["lt"] = 999
    first.rows[0]["name"] = "changed"
    second = chat.say("hotel.phone?")
    assert (second.state, second.rows[0]["name"]) == ({"hotel": {"price": {"lt": 30}}}, "The Old Bakehouse")


def test_the_tracker_is_given_the_last_reply_and_the_moment(model):
    chat = Assistant("town", model, now="2025-03-14T09:30").conversation()
    reply = chat.say("hello").reply
    chat.say("  ")
    chat.say("again")
    assert [(turn.system, turn.user) for turn in model.tracker.turns] == [("", "hello"), (reply, "again")]
    assert model.tracker.turns[-1].now == datetime(2025, 3, 14, 9, 30)
    with pytest.raises(SlotwiseError, match="'friday' is not an ISO date"):
        Assistant("town", model, now="friday")


def test_a_model_with_no_domain_uses_its_own_schema(model):
    answer = Assistant(model=model).conversation().say("taxi.destination=Ely taxi.phone?")
    assert "taxis to Ely" in answer.reply
    assert "no table" in answer.reply
    assert (answer.matches, answer.rows) == (0, [])


@pytest.mark.skipif(not CAMREST.is_file(), reason="$SLOTWISE_DATA has no camrest676")
def test_camrest_gives_a_true_phone_number(model):
    chat = Assistant(CAMREST, model).conversation()
    offer = chat.say("CamRestDB.food=italian CamRestDB.area=centre CamRestDB.pricerange=cheap")
    assert "restaurants" in offer.reply
    assert offer.rows[0]["name"] in offer.reply
    assert offer.rows[0]["phone"] in chat.say("CamRestDB.phone?").reply
