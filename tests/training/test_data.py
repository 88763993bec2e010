"""What a recipe learns from."""

import json

import pytest
import torch

from slotwise import SlotwiseError
from slotwise.dialogue import Dialogue, Domain, Labels, Schema, Slot, Turn
from slotwise.systems.shared.augmentation import augment
from slotwise.systems.shared.base import TrainingData
from slotwise.training import loop, recipe
from slotwise.training.data import learnable, load_training_data
from slotwise.training.recipe import Augmentation, Recipe, load_recipe
from slotwise.training.run import train


def test_transfer_is_the_first_stage_without_cambridge():
    first, transfer = load_recipe("ranker-pretraining"), load_recipe("ranker-transfer")
    assert (transfer.corpus, [source.corpus for source in transfer.mix]) == ("sgd", ["sgd", "kvret"])
    assert transfer == first.model_copy(update={"name": transfer.name, "corpus": "sgd", "mix": first.mix[2:]})


def test_versions_of_a_schema_share_the_dialogues_and_keep_their_labels_true():
    foods = tuple(f"food{letter}" for letter in "abcdefghijklmn")
    schema = Schema((Domain("cafe", (Slot("food", values=foods),)), Domain("bus", (Slot("stop"),))))
    dialogue = Dialogue("1", (Turn("", "some fooda"),), (Labels({"cafe": {"food": "fooda"}}),), ("cafe",))
    variety = Augmentation(schemas=9, names={"food": ("cuisine",)}, unlisted=0.5, bystanders=2, swap=1)
    versions = list(augment(TrainingData(schema, [dialogue] * 90), variety, seed=0))
    made, slots = (
        [it for version in versions for it in version.dialogues],
        [it.schema.slots["cafe.food"] for it in versions],
    )
    assert (versions[0].schema, len(made)) == (schema, 90)
    assert {it.spoken_name for it in slots} == {"food", "cuisine"}
    assert {it.values for it in slots} == {foods, ()}
    assert {it.domains for it in made} == {("cafe",), ("cafe", "bus")}
    assert all(it.turns[0].user == f"some {it.labels[0].state['cafe']['food']}" for it in made)
    assert len({it.turns[0].user for it in made}) > 9


def test_domains_that_judge_are_not_learnt_and_list_no_values(write_corpus):
    def turns(rng):
        return [{"user": "red", "state": {rng.choice(["kite", "hat"]): {"colour": "red"}}}]

    def gathered(*judged_on):
        return load_training_data(
            Recipe(name="x", system="ranker", corpus=folder, mix=[{"corpus": folder, "judged_on": judged_on}])
        )

    folder = str(write_corpus(turns, train=20, dev=3))
    (data,), (corpus,) = gathered("hat")
    assert {name for it in data.dialogues for name in it.labels[0].state} == {"kite"}
    assert len(corpus.split("dev")) == 20 - len(data.dialogues)
    assert corpus.schema.slots["hat.colour"].values == ()
    with pytest.raises(SlotwiseError, match="judged_on: unknown domain"):
        gathered("cap")


def test_dialogues_about_too_many_domains_are_left_out(write_corpus):
    def turns(rng):
        return [{"user": "red", "state": {name: {"colour": "red"} for name in ["kite", "hat"][: rng.randint(1, 2)]}}]

    def sizes(**source):
        recipe = Recipe(name="x", system="ranker", corpus=folder, mix=[{"corpus": folder, **source}])
        return {len(it.labels[0].state) for it in load_training_data(recipe)[0][0].dialogues}

    folder = str(write_corpus(turns, train=20, dev=3))
    assert (sizes(), sizes(most_domains=1)) == ({1, 2}, {1})


def test_a_recipe_that_starts_from_another_trains_that_first(tiny_recipes, tmp_path, monkeypatch):
    (tmp_path / "first.toml").write_text(tiny_recipes["ranker"].read_text().replace("epochs = 30", "epochs = 1"))
    monkeypatch.setattr(recipe, "PACKAGED", tmp_path)
    train(load_recipe("first", ["name=second", "start_from=first", "dialogues=4"]), tmp_path / "model")
    first, second = (json.loads((tmp_path / it / "training.json").read_text()) for it in ("model.first-stage", "model"))
    assert (first["recipe"], second["recipe"], second["first_stage"]) == ("first", "second", first)


@pytest.mark.skipif(torch.cuda.is_available(), reason="a GPU does not repeat itself bit for bit")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_batches_prepared_by_other_processes_give_the_same_weights(tiny_recipes, tmp_path, monkeypatch):
    short = load_recipe(tiny_recipes["ranker"], ["dialogues=12", "training.epochs=2"])
    train(short, tmp_path / "alone")
    monkeypatch.setattr(loop, "spare_cores", lambda _: 2)
    train(short, tmp_path / "helped")
    assert len({(tmp_path / it / "model.safetensors").read_bytes() for it in ("alone", "helped")}) == 1


def test_requests_are_taken_from_another_release_where_none_are_labelled(write_corpus):
    def release(first, second):
        turns = [{"user": "red", "state": {"hat": {"colour": "red"}}, **more} for more in (first, second)]
        return str(write_corpus(lambda _: turns, train=2, dev=1))

    own, other = release({}, {"requests": []}), release({"requests": ["hat.colour"]}, {"requests": ["hat.colour"]})
    (data,), _ = load_training_data(
        Recipe(name="x", system="ranker", corpus=own, mix=[{"corpus": own, "requests_from": other}])
    )
    assert [labels.requests for labels in data.dialogues[0].labels] == [("hat.colour",), ()]


def test_words_inside_cells_and_separate_ranges_are_not_learnt():
    cafe = {"food": "thai", "*": {"contains": ["terrace"]}, "price": {"ranges": [{"lt": 5}, {"gt": 9}]}}
    dialogue = Dialogue("1", (Turn("", "thai, on a terrace"), Turn("", "hm")), (Labels({"cafe": cafe}), Labels()))
    assert [it.state for it in learnable(dialogue).labels] == [{"cafe": {"food": "thai"}}, None]
