"""SimpleTOD end to end, on a small table of shops."""

import json
import shutil
from dataclasses import replace

import pytest
from typer.testing import CliRunner

import slotwise
from slotwise.cli.main import app
from slotwise.corpora import load_corpus
from slotwise.dialogue import Belief, Situation, Turn
from slotwise.domains import load_domain
from slotwise.errors import SlotwiseError
from slotwise.pipeline import evaluate
from slotwise.systems import load_model
from slotwise.systems.registry import part
from slotwise.training.data import load_training_data
from slotwise.training.recipe import load_recipe
from slotwise.training.run import train

SHOPS = [("Lotus", "thai", "harbour", "01632 960001"), ("Olive", "greek", "market", "01632 960002")]


def shop_turns(rng):
    food, area = rng.choice(["thai", "greek"]), rng.choice(["harbour", "market"])
    shop = next((shop for shop in SHOPS if shop[1:3] == (food, area)), None)
    state = {"shop": {"food": food, "area": area}}
    offer = f"try {shop[0]}." if shop else "nothing fits."
    turns = [
        {"system": "", "user": f"i want {food} food", "state": {"shop": {"food": food}}, "response": "which area?"},
        {"system": "which area?", "user": f"the {area} please", "state": state, "response": offer},
    ]
    if shop:
        turns.append({"system": offer, "user": "what is the phone", "state": state, "response": f"it is {shop[3]}."})
    return turns


@pytest.fixture(scope="module")
def shops(write_corpus):
    folder = write_corpus(shop_turns, train=24, dev=8, test=2)
    rows = [("name", "food", "area", "phone"), *SHOPS]
    (folder / "shop.csv").write_text("".join(",".join(row) + "\n" for row in rows))
    return folder


@pytest.fixture(scope="module")
def recipe(shops, tiny_recipes):
    common = [f"corpus={shops}", f"domain={shops / 'shop.csv'}", "model.end_to_end=true", "model.longest_output=96"]
    schedule = ["training.epochs=40", "training.batch_size=4", "training.pretrained_learning_rate=3e-3"]
    return lambda *settings: load_recipe(tiny_recipes["simpletod"], [*common, *schedule, *settings])


@pytest.fixture(scope="module")
def model(recipe, tmp_path_factory):
    folder = tmp_path_factory.mktemp("simpletod") / "model"
    train(recipe(), folder)
    return folder


@pytest.fixture(scope="module")
def corpus(shops):
    return load_corpus(shops, schema=load_domain(shops / "shop.csv").schema)


def replies(folder, *messages):
    chat = slotwise.Assistant(model=folder).conversation()
    return [chat.say(message).reply for message in messages]


def test_chat_answers_from_the_tables_that_it_was_trained_on(model):
    lines = "i want greek food\nthe market please\nwhat is the phone\n/reset\ni want greek food\nthe harbour please\n"
    output = CliRunner().invoke(app, ["chat", "--model", str(model), "--json"], input=lines).stdout
    answers = [json.loads(line) for line in output.splitlines()]
    assert [answer["reply"] for answer in answers] == [
        *("Which area?", "Try Olive.", "It is 01632 960002."),
        *("Which area?", "Nothing fits."),
    ]
    assert [answer["matches"] for answer in answers] == [1, 1, 1, 1, 0]


@pytest.mark.parametrize("setting", ["model.models=3", "model.markers=false", "model.context_weight=1"])
def test_each_variant_learns_to_reply(recipe, tmp_path, setting):
    train(recipe(setting), tmp_path / "model")
    assert replies(tmp_path / "model", "i want thai food", "the harbour please") == ["Which area?", "Try Lotus."]


def test_evaluation_records_the_delexicalised_replies(model, corpus):
    predictions = evaluate(load_model(model).tracker, corpus, "dev")[1]
    templates = {turn.response for prediction in predictions for turn in prediction.turns}
    assert templates == {"which area?", "try [name].", "it is [phone].", "nothing fits."}


def test_only_the_oracle_counts_matches_for_the_gold_state(model, corpus):
    tracker, asked = load_model(model).tracker, []
    dialogue = corpus.split("dev")[0]
    mislabelled = replace(dialogue, labels=tuple(replace(it, state={"shop": {"food": "x"}}) for it in dialogue.labels))
    wrong = replace(corpus, readers={"dev": lambda: [mislabelled]})
    respond = tracker.respond_batch

    def watched(situations):
        asked.append(situations[0].database.count("shop", situations[0].belief.state["shop"]))
        return respond(situations)

    tracker.respond_batch = watched
    for tracker.wants_oracle in (False, True):
        asked.clear()
        signature = evaluate(tracker, wrong, "dev")[0].signature
        assert (asked[0], "oracle" in signature) == ((0, True) if tracker.wants_oracle else (1, False))


def sequences(recipe, *settings):
    loaded = recipe(*settings)
    learner = part("simpletod", "learner")(loaded.model_settings(), load_training_data(loaded)[0], None)
    example = next(each for each in learner._examples if each.dialogue.turns[-1].system == "try Lotus.")
    decode = learner.network.vocabulary.decode
    return [
        (model, [decode(piece.tokens).replace("\0", "") for piece in passage if piece.weight or model == 0])
        for model, passage in learner._passages(example)
    ]


@pytest.mark.parametrize("added", ["true", "false"])
def test_the_sequence_has_the_papers_segments(recipe, added):
    text = "".join(sequences(recipe, f"model.added_tokens={added}")[1][1])
    slots = "<shop.food>thai<shop.area>harbour" if added == "true" else ",shopfood=thai,shoparea=harbour"
    name = "<shop.name>" if added == "true" else ",shopname="
    assert "".join(text.split()) == (
        "<|context|><|user|>iwantthaifood<|system|>whicharea?<|user|>theharbourplease<|endofcontext|>"
        f"<|belief|>{slots}<|endofbelief|><|dbsearch|>shopone<|endofdbsearch|>"
        f"<|action|>inform{name}<|endofaction|><|response|>try[name].<|endofresponse|>"
    )


def test_a_dialogues_own_rows_are_counted_in_training_and_kept_for_chat(recipe):
    loaded = recipe()
    data = load_training_data(loaded)[0][0]
    dialogue = next(each for each in data.dialogues if each.turns[0].user == "i want thai food")
    rows = [{"name": name, "food": "thai", "area": "hilltop"} for name in ("Ash", "Elm", "Oak")]
    own = data._replace(dialogues=[replace(dialogue, tables={"shop": rows})], tables={})
    learner = part("simpletod", "learner")(loaded.model_settings(), [own], None)
    searches = [learner.network.vocabulary.decode(tokens).split("\0")[2] for tokens in learner._examples[0].searches]
    assert searches[:2] == [" shop three", " shop none"]
    assert learner.tracker().database.count("shop", {}) == 3


def test_without_database_input_the_actions_follow_the_belief(recipe):
    assert "<|endofbelief|><|action|>" in "".join(sequences(recipe, "model.database=none")[1][1])


def test_three_models_each_learn_one_segment(recipe):
    assert sequences(recipe, "model.models=3")[4:6] == [
        (1, [" inform<shop.name><|endofaction|>"]),
        (2, [" try[name].<|endofresponse|>"]),
    ]


def test_a_long_conversation_keeps_its_newest_turns(model, corpus):
    tracker = load_model(model).tracker
    turns = [Turn("which area?", "i want greek food")] * 60 + [Turn("try lotus.", "what is the phone")]
    read = []
    with tracker._decoders[0].network.register_forward_hook(lambda _, inputs, __: read.append(inputs)):
        belief = tracker.track(corpus.schema, turns, Belief())
        tracker.respond_batch([Situation(turns, belief, tracker.database, {})])
    assert " what is the phone\0<|endofcontext|>" in tracker._text._vocabulary.decode(read[0][0].tolist())
    assert max(int(positions.max()) for _, positions, *_ in read) < 192


def test_a_message_too_long_for_the_window_is_refused_and_loses_nothing(model):
    chat = slotwise.Assistant(model=model).conversation()
    chat.say("i want thai food")
    with pytest.raises(SlotwiseError, match="shorten"):
        chat.say("zq " * 300)
    assert chat.say("the harbour please").reply == "Try Lotus."


def test_a_table_that_it_never_learnt_is_refused(model):
    with pytest.raises(SlotwiseError, match="only the slots that it was trained on"):
        slotwise.Assistant("town", model).conversation().say("a hotel")


def test_end_to_end_training_needs_replies(tiny_recipes, tmp_path):
    with pytest.raises(SlotwiseError, match="No training turn has a `response`"):
        train(load_recipe(tiny_recipes["simpletod"], ["model.end_to_end=true"]), tmp_path / "model")


def test_a_saved_model_takes_on_new_slots_and_keeps_what_it_knew(model, corpus, tiny_recipes, tmp_path):
    gently = ["training.epochs=1", "dialogues=2", "training.learning_rate=1e-6", "training.pretrained_learning_rate=0"]
    train(
        load_recipe(tiny_recipes["simpletod"], [f"start_from={model}", "model.end_to_end=false", *gently]),
        tmp_path / "m",
    )
    tracker, turns = load_model(tmp_path / "m").tracker, [Turn("", "i want thai food")]
    assert tracker.track(corpus.schema, turns, Belief()).state == {"shop": {"food": "thai"}}
    assert "cafe.price" in tracker._text.states.heads


@pytest.mark.parametrize("name", ["tokenizer.json", "weights.safetensors", "backbone.json", "tables.json"])
def test_a_file_that_was_cut_short_is_named(model, tmp_path, name):
    copy = shutil.copytree(model, tmp_path / "copy")
    (copy / name).write_bytes((model / name).read_bytes()[:50])
    with pytest.raises(SlotwiseError, match=name):
        load_model(copy)
