import json
from random import Random

import pytest
import torch
from typer.testing import CliRunner

from slotwise import Assistant
from slotwise.cli.main import app
from slotwise.dialogue import Turn
from slotwise.errors import SlotwiseError
from slotwise.systems import load_model
from slotwise.systems.zsdg import Batcher, Passage, ZsdgLearner, spoken, utterance
from slotwise.training.data import load_training_data
from slotwise.training.recipe import load_recipe
from slotwise.training.run import train

COLOURS = ["red", "blue", "green", "grey"]
OFFERS = {"kites": "fly the {}", "boats": "sail the {}", "bikes": "ride the {}"}


def shop_turns(rng):
    domain, colour = rng.choice(list(OFFERS)), rng.choice(COLOURS)
    name, query = rng.choice(["swift", "comet", "arrow", "breeze", "dart"]), f"QUERY #colour {colour} GOALS #name"
    labels = {"state": {domain: {"colour": colour}}, "domain": domain}
    return [
        {
            "user": f"a {colour} one",
            "response": query,
            "response_acts": [["query", f"{domain}.colour", colour]],
            **labels,
        },
        {
            "system": query,
            "user": f"RET #name {name}",
            "response": OFFERS[domain].format(name),
            "response_acts": [["inform", f"{domain}.name", name]],
            **labels,
        },
    ]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sledges")
    (folder / "sledges.csv").write_text("name,colour\nBlizzard,red\nFlurry,blue\nFrost,blue\nYeti,red\n")
    rows = [f"system,QUERY #colour {it} GOALS #name,query #slot1 {it}" for it in COLOURS]
    rows += [f"system,pull the {it},inform #name {it}" for it in ("husky", "polar", "icicle", "tundra")]
    (folder / "seeds").mkdir()
    (folder / "seeds" / "sledges.csv").write_text("\n".join(["speaker,text,acts", *rows]))
    return folder


@pytest.fixture(scope="module")
def recipe(tiny_recipes, write_corpus, files):
    settings = [f"corpus={write_corpus(shop_turns, train=150, dev=9)}", f"seeds=['{files}/seeds/sledges.csv']"]
    return lambda *more: load_recipe(tiny_recipes["zsdg"], [*settings, *more])


@pytest.fixture(scope="module")
def folder(recipe, tmp_path_factory):
    train(recipe(), out := tmp_path_factory.mktemp("zsdg") / "model")
    return out


def learner_of(recipe):
    return ZsdgLearner(recipe.model_settings(), load_training_data(recipe)[0], None)


def test_it_queries_a_new_domains_table_and_replies_in_the_words_of_its_seeds(folder, files):
    assert Assistant(files / "sledges.csv", folder).conversation().say("a blue one").reply == "Pull the Flurry"


def test_track_prints_a_new_domains_replies(folder, files, tmp_path):
    (tmp_path / "new.jsonl").write_text(json.dumps({"id": "1", "turns": [{"user": "a red one"}]}))
    arguments = ["track", files / "sledges.csv", tmp_path / "new.jsonl", "--model", folder]
    (turn,) = json.loads(CliRunner().invoke(app, list(map(str, arguments))).stdout)["turns"]
    assert turn["response"] == "query #colour red goals #name"


def test_a_domain_without_seeds_is_refused(folder, files, tmp_path):
    (tmp_path / "skis.csv").write_text((files / "sledges.csv").read_text())
    with pytest.raises(SlotwiseError, match=r"neither dialogues nor seed responses of the domain 'skis'.*skis\.tsv"):
        Assistant(tmp_path / "skis.csv", folder).conversation().say("a red one")


def test_further_training_takes_the_new_rows(recipe, folder):
    loaded = recipe()
    data = load_training_data(loaded)[0][0]._replace(tables={"kites": [{"colour": "red"}] * 4})
    assert ZsdgLearner(loaded.model_settings(), [data], folder).tracker().database.count("kites", {}) == 4


def test_a_held_out_domain_gives_no_word_and_no_dev_dialogue(recipe):
    held = recipe("held_out=['boats']")
    words = learner_of(held).tracker().vocabulary
    assert [word in words for word in ("sail", "<in boats>", "fly", "pull")] == [False, False, True, True]
    assert {labels.domain for it in load_training_data(held)[1][0].split("dev") for labels in it.labels} == {
        "kites",
        "bikes",
    }
    with pytest.raises(SlotwiseError, match=r"held_out: unknown domain 'boat'.*boats"):
        load_training_data(recipe("held_out=['boat']"))


def test_without_action_matching_the_seeds_are_not_used(recipe):
    learner = learner_of(recipe("model.action_matching=false"))
    assert "pull" not in learner.tracker().vocabulary
    assert all(learner.lengths)


def test_action_matching_pulls_the_two_latent_actions_together(recipe, tmp_path):
    def distance(weight):
        train(recipe(f"model.matching_weight={weight}", "training.epochs=4"), tmp_path / str(weight))
        system = load_model(tmp_path / str(weight)).tracker
        reply = utterance("system", "QUERY #colour red GOALS #name", 40)
        batcher = Batcher([Passage("kites", spoken(Turn("", "a red one"), 40), [(1, reply)])], system.vocabulary, "cpu")
        encoded, replies = system.network.encode(batcher.sources()), batcher.replies()
        return torch.dist(encoded.actions[replies.last], encoded.recognised[replies.own])

    assert distance(30) < distance(0) / 3


@pytest.mark.parametrize("copying", ["true", "false"])
def test_a_reply_in_training_cannot_see_what_comes_after_it(recipe, copying):
    system = learner_of(recipe(f"model.copying={copying}")).tracker()
    opening, reply = spoken(Turn("", "a red one"), 40), utterance("system", "fly the zed", 40)

    def loss(*passages):
        batcher = Batcher(passages, system.vocabulary, "cpu")
        return system.network(batcher.sources(), batcher.replies(), False).item()

    alone = Passage("kites", opening, [(1, reply)])
    followed = Passage("kites", [*opening, *spoken(Turn("fly the zed", "RET #name zed"), 40)], [(1, reply)])
    assert loss(followed) == pytest.approx(loss(alone), rel=1e-5)
    assert loss(alone, followed) == pytest.approx(2 * loss(alone), rel=1e-5)


def test_seeds_and_dialogues_get_equal_shares(recipe):
    learner = learner_of(recipe())
    assert learner.lengths.count(0) == 150 == len(learner.lengths) / 2
    learner.loss(learner.network, [(299, Random(0))]).backward()
    assert learner.network.context.weight_ih_l0.grad is None
    assert learner.network.recognition.forwards.weight_ih_l0.grad.any()


def test_evaluate_scores_its_replies_by_default(folder, recipe):
    result = json.loads(
        CliRunner().invoke(app, ["evaluate", str(folder), recipe().corpus, "--split", "dev", "--json"]).stdout
    )
    assert "protocol:zsdg" in result["signature"]
    assert result["metrics"]["kb_f1"] > 95
    assert "beak" in result["metrics"]
