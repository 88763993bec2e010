import json
from pathlib import Path
from random import Random

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from slotwise import Assistant
from slotwise.corpora import load_corpus
from slotwise.dialogue import Belief, Domain, Schema, Slot, Turn
from slotwise.errors import SlotwiseError
from slotwise.pipeline import evaluate
from slotwise.systems import load_model
from slotwise.systems.saved import read_tables
from slotwise.systems.sequicity import SequicityLearner, Spans, Texts, discounted_returns
from slotwise.systems.shared.copying import END, PAD
from slotwise.tables import rows_database
from slotwise.training.data import load_training_data
from slotwise.training.recipe import load_recipe
from slotwise.training.run import train

FOODS = ("thai", "modern european", "european")
CAFE = Domain(
    "cafe",
    (
        Slot("food", values=FOODS),
        Slot("area", values=("north", "south"), closed=True),
        Slot("street", values=("north", "mill lane")),
        Slot("seats", type="number"),
        Slot("garden", type="boolean", values=(True, False)),
        Slot("phone", informable=False),
    ),
)
SPANS = Spans(Schema((CAFE,)))
SILENCE = Turn("", "")
ROWS = [
    ("Lotus", "thai", "harbour", "01632 960001"),
    ("Orchid", "thai", "market", "01632 960002"),
    ("Olive", "greek", "harbour", "01632 960003"),
    ("Amber", "polish", "hilltop", "01632 960004"),
]


def test_a_value_has_a_marker_only_if_it_does_not_show_its_slot():
    state = {"cafe": {"food": "modern european", "area": "north", "seats": {"gte": 4}}}
    span = ["modern", "european", ";", "<cafe.area>", "north", ";", "<cafe.seats gte>", "4", "</inf>", "phone"]
    assert SPANS.write(state, ["cafe.phone"]) == span


some = st.lists(st.sampled_from(FOODS), min_size=2, unique=True)
values = st.fixed_dictionaries(
    {},
    optional={
        "food": st.sampled_from([*FOODS, "dontcare", "sri lankan"])
        | st.dictionaries(st.sampled_from(["any_of", "none_of"]), some, min_size=1),
        "area": st.sampled_from(["north", "south", "dontcare"]),
        "street": st.sampled_from(["north", "mill lane"]),
        "seats": st.integers(0, 99) | st.dictionaries(st.sampled_from(["gt", "lte"]), st.just(2.5), min_size=1),
        "garden": st.booleans(),
    },
)


@settings(derandomize=True, deadline=None)
@given(values, st.sets(st.sampled_from(["cafe.phone", "cafe.area"])))
def test_a_span_reads_back_as_it_was_written(constraints, asked):
    state = {"cafe": constraints} if constraints else {}
    span = SPANS.write(state, list(asked))
    assert SPANS.read_state(span, {}, SILENCE) == state
    assert set(SPANS.read_requests(span, "cafe")) == asked


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([";", "</inf>", "</span>", "<cafe.seats>", "[phone]", "thai", "4", "?", "zed"])))
def test_any_span_reads_as_a_state_of_the_schema(span):
    for name, value in SPANS.read_state(span, {}, SILENCE).get("cafe", {}).items():
        assert name in ("food", "street", "seats")
        assert not set("<[") & set(json.dumps(value).replace('["', "").replace("[4", ""))


@pytest.mark.parametrize(
    ("previous", "question", "slot"),
    [({}, "Which street?", "street"), ({}, "", "food"), ({"cafe": {"street": "zed"}}, "Which food?", "street")],
)
def test_an_unknown_value_takes_the_slot_that_held_it_or_was_asked_about(previous, question, slot):
    assert SPANS.read_state(["zed", "</inf>"], previous, Turn(question, "zed")) == {"cafe": {slot: "zed"}}


def test_a_reply_keeps_the_states_values_and_names_only_a_true_count():
    texts, state = Texts(Schema((CAFE,)), {}), {"cafe": {"food": "thai"}}
    reply = "I have 3 Thai and 2 European ones."
    assert " ".join(texts.reply(reply, "cafe", state, 3)) == "i have [choice] thai and 2 [food] ones ."


def test_a_word_earns_what_follows_it():
    reply, rewarded = [7, 9, 9, END, PAD], [9]
    assert discounted_returns(reply, rewarded, 0.1, 0.5) == pytest.approx([-0.1 + 0.5 * 0.5, 1 - 0.5, -1, 0, 0])
    assert discounted_returns(reply, [], 0.1, 0.5) == [0] * 5


def searching_turns(rng):
    """The reply depends on how many rows match, and a fifth of the requests for a phone are passed over."""
    food, area = rng.choice(["thai", "greek", "polish"]), rng.choice(["harbour", "market", "hilltop"])
    state = {"cafe": {"food": food, "area": area}}
    row = next((row for row in ROWS if row[1:3] == (food, area)), None)
    reply = f"{row[0]} serves {food} food." if row else f"Sorry, there is no {food} food there."
    turns = [{"user": f"i want {food} food in the {area}", "state": state, "requests": [], "response": reply}]
    if row:
        answer = f"Call {row[3]}." if rng.random() < 0.8 else "Good choice."
        turns.append({"system": reply, "user": "phone please", "state": state, "requests": ["cafe.phone"]})
        turns[-1]["response"] = answer
    return turns


@pytest.fixture(scope="module")
def recipe(tiny_recipes, write_corpus, tmp_path_factory):
    table = tmp_path_factory.mktemp("table") / "cafe.csv"
    table.write_text("\n".join(",".join(row) for row in [("name", "food", "area", "phone"), *ROWS]))
    corpus = write_corpus(searching_turns, train=200, dev=30)
    return lambda *more: load_recipe(tiny_recipes["sequicity"], [f"corpus={corpus}", f"domain={table}", *more])


@pytest.fixture(scope="module")
def folder(recipe, tmp_path_factory):
    train(recipe("model.beam=3"), out := tmp_path_factory.mktemp("sequicity") / "model")
    return out


def test_it_chats_from_the_rows_that_it_finds(folder):
    chat = Assistant(model=folder).conversation()
    assert chat.say("i want greek food in the harbour").reply == "Olive serves greek food."
    assert chat.say("phone please").reply == "Call 01632 960003."
    answer = Assistant(model=folder).conversation().say("i want greek food in the market")
    assert (answer.reply, answer.matches) == ("Sorry, there is no greek food there.", 0)


def test_the_reply_follows_the_database_and_not_the_words(folder):
    model = load_model(folder)
    system, turns = model.tracker, [Turn("", "i want greek food in the market")]
    rows = [{"name": "Newcomer", "food": "greek", "area": "market"}]
    belief = system.track(model.schema, turns, Belief())
    reply = system.respond(turns, belief, rows_database(model.schema, {"cafe": rows}), {}).reply
    assert reply == "Newcomer serves greek food."


def test_further_training_takes_the_recipes_rows_and_otherwise_keeps_its_own(recipe, folder, tmp_path):
    table = tmp_path / "cafe.csv"
    table.write_text(Path(recipe().domain).read_text().replace("960003", "960009"))
    briefly = [f"start_from={folder}", "training.epochs=1", "dialogues=20"]
    phones = []
    for name, domain in (("new", table), ("kept", "")):
        train(recipe(*briefly, f"domain={domain}"), tmp_path / name)
        phones += [row["phone"] for row in read_tables(tmp_path / name)[1]["cafe"] if row["name"] == "Olive"]
    assert phones == ["01632 960009", "01632 960003"]


def test_an_unknown_value_is_copied_into_the_state_and_the_reply(folder):
    answer = Assistant(model=folder).conversation().say("i want zorbian food in the market")
    assert answer.state == {"cafe": {"food": "zorbian", "area": "market"}}
    assert answer.reply == "Sorry, there is no zorbian food there."


@pytest.mark.parametrize(
    ("copied", "before", "after"),
    [("please", "greek", "greek"), ("please", None, None), ("zorbian", "greek", "zorbian")],
)
def test_a_copied_ordinary_word_leaves_the_old_value(folder, monkeypatch, copied, before, after):
    model, user = load_model(folder), f"{copied} food in the market"
    previous = Belief({"cafe": {"food": before}} if before else {})
    source = model.tracker.texts.source((), previous.state, None, Turn("", user))
    written = model.tracker.vocabulary.numbers([copied, ";", "market", "</inf>", "phone"], source)
    monkeypatch.setattr("slotwise.systems.sequicity.search", lambda *_, **__: [[written]])
    belief = model.tracker.track(model.schema, [Turn("", user)], previous)
    assert (belief.state["cafe"].get("food"), belief.state["cafe"]["area"]) == (after, "market")
    assert belief.requests == ("cafe.phone",)
    assert "please" not in belief.notes["span"]


def test_policy_gradient_favours_the_word_that_leads_to_a_requested_placeholder(recipe, folder):
    loaded = recipe()
    learner = SequicityLearner(loaded.model_settings(), load_training_data(loaded)[0], folder)
    call = learner.tracker().vocabulary.words.index("call")

    def push(progress):
        torch.manual_seed(0)
        learner.set_progress(progress)
        learner.network.zero_grad()
        learner.loss(learner.network, [(at, Random(at)) for at in range(len(learner.lengths))]).backward()
        return -learner.network.replies.generate.bias.grad[call]

    assert push(0.95) > push(0) + 1


@pytest.mark.parametrize("ablation", ["copying=false", "match_classes=0", "belief_span=false", "reinforcement=0"])
def test_each_ablation_learns_what_it_can(recipe, ablation, tmp_path):
    loaded = recipe(f"model.{ablation}", "training.epochs=6")
    train(loaded, tmp_path / "model")
    model = load_model(tmp_path / "model")
    metrics = evaluate(model.tracker, load_corpus(loaded.corpus, schema=model.schema), "dev")[0].metrics
    assert metrics["success_f1"] > 75
    # Without a span, the state is what the replies say, and these never say the area.
    assert (metrics["entity_match"] > 90) == (ablation != "belief_span=false")
    if ablation == "copying=false":
        assert "zorbian" not in str(Assistant(model=model).conversation().say("i want zorbian food in the market"))


def test_dialogues_without_replies_are_refused(tiny_recipes, plain_corpus, tmp_path):
    with pytest.raises(SlotwiseError, match="No training turn has a `response`"):
        train(load_recipe(tiny_recipes["sequicity"], [f"corpus={plain_corpus}"]), tmp_path / "model")
