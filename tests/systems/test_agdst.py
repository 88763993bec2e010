"""AG-DST's two passes, and the mistakes that it learns to amend."""

from collections import Counter
from random import Random

import pytest

from slotwise.corpora import load_corpus
from slotwise.dialogue import Belief, Context, Dialogue, Domain, Labels, Schema, Slot, Turn, flatten
from slotwise.pipeline import evaluate
from slotwise.systems import load_model
from slotwise.systems.agdst import AgDstText, NegativeSampler
from slotwise.systems.registry import part
from slotwise.systems.shared.base import TrainingData
from slotwise.systems.shared.causal.backbone import Backbone
from slotwise.systems.shared.causal.text import TAG, TARGET, USER
from slotwise.training.data import load_training_data
from slotwise.training.recipe import load_recipe
from slotwise.training.run import train

TOWNS, AREAS = ("ely", "leeds", "york"), ("north", "south")
TRAIN = (Slot("from", values=TOWNS), Slot("to", values=TOWNS), Slot("leave", type="time"), Slot("arrive", type="time"))
SCHEMA = Schema(
    (
        Domain("train", (*TRAIN, Slot("day", values=("monday", "friday")))),
        Domain("inn", (Slot("area", values=AREAS),)),
        Domain("pub", (Slot("area", values=AREAS),)),
    )
)
TURNS = [Turn("", "i want thai food"), Turn("which area", "the market please")]


@pytest.fixture(scope="module")
def corpus(cafe_corpus):
    return load_corpus(cafe_corpus)


def test_confusable_slots_are_found_from_the_schema():
    assert NegativeSampler(SCHEMA, [], heuristic=True).partners == {
        "train.from": ["train.to"],
        "train.to": ["train.from"],
        "train.leave": ["train.arrive"],
        "train.arrive": ["train.leave"],
        "train.day": [],
        "inn.area": ["pub.area"],
        "pub.area": ["inn.area"],
    }


def test_the_root_of_each_domains_changed_slots_go_wrong():
    previous = {"train": {"day": "monday"}, "pub": {"area": "north"}}
    journey = {"day": "monday", "from": "ely", "to": "york", "leave": "09:00", "arrive": "11:00"}
    state = {**previous, "train": journey, "inn": {"area": "south"}}
    negatives = NegativeSampler(SCHEMA, [Dialogue("1", (Turn("", ""),), (Labels(state),))], heuristic=True)
    for seed in range(200):
        draft = flatten(negatives.corrupt(state, previous, Random(seed)))
        wrong = [key for key, value in flatten(state).items() if draft.get(key) != value]
        assert sorted(key.partition(".")[0] for key in wrong) == ["inn", "train", "train"]
        assert "train.day" not in wrong


@pytest.mark.parametrize(
    ("heuristic", "shares"),
    [
        (False, {None: 0.6, "dontcare": 0.2, "ely": 0.1, "leeds": 0.1}),
        (True, {None: 0.24, "dontcare": 0.08, "ely": 0.64, "leeds": 0.04}),
    ],
)
def test_mistakes_come_at_the_papers_rates(heuristic, shares):
    negatives, rng = NegativeSampler(SCHEMA, [], heuristic=heuristic), Random(0)
    previous, state = {"train": {"from": "ely"}}, {"train": {"from": "ely", "to": "york"}}
    counts = Counter(negatives.corrupt(state, previous, rng)["train"].get("to") for _ in range(3000))
    assert {value: count / 3000 for value, count in counts.items()} == pytest.approx(shares, abs=0.03)


def test_inherited_mistakes_are_stale_or_spurious_and_show_in_the_text():
    states = [
        {"train": {"day": "friday"}},
        {"train": {"day": "monday", "from": "ely"}},
        {"train": {"day": "monday", "from": "ely", "leave": "09:00"}},
    ]
    negatives, gold = NegativeSampler(SCHEMA, [], heuristic=True), flatten(states[-1])
    text = "monday after all, from ely. there is one through york. at 09:00, then"
    mistakes = set()
    for seed in range(100):
        draft = flatten(negatives.corrupt_inherited(states[-1], states, text, Random(seed)))
        (mistake,) = ((key, draft.get(key)) for key in draft.keys() | gold.keys() if draft.get(key) != gold.get(key))
        mistakes.add(mistake)
    stale = {("train.day", "friday"), ("train.from", None)}
    assert mistakes == stale | {("train.to", "ely"), ("train.to", "york"), ("train.arrive", "09:00")}
    assert negatives.corrupt_inherited({}, [{}, {}], "hello", Random(0)) == {}


def test_the_second_pass_mends_a_wrong_draft(trained, corpus):
    tracker = load_model(trained("agdst")).tracker
    drafts = [{"food": "thai"}, {"food": "thai", "area": "harbour"}, {"food": "thai", "area": "dontcare"}]
    amended = tracker.write([Context(corpus.schema, TURNS, Belief({"cafe": draft})) for draft in drafts], "amend")
    assert [belief.state for belief in amended] == [{"cafe": {"food": "thai", "area": "market"}}] * 3


def test_the_draft_is_in_the_output_and_is_scored(trained, corpus):
    result, predictions = evaluate(load_model(trained("agdst")).tracker, corpus, "train")
    assert predictions[0].turns[0].draft == corpus.split("train")[0].labels[0].state
    assert result.metrics["draft_joint_goal_accuracy"] > 90


def first_prompt(tiny_recipes, *settings, pass_="gen"):
    recipe = load_recipe(tiny_recipes["agdst"], settings)
    backbone = part("agdst", "learner")(recipe.model_settings(), load_training_data(recipe)[0], None).network
    tokens = AgDstText(recipe.model_settings(), backbone).prompt(TURNS, {"cafe": {"food": "thai"}}, pass_).tokens
    return tokens, lambda part: backbone.vocabulary.decode(part).replace("\0", "")


LATEST, EARLIER = "<sys> which area<user> the market please</utt><gen/>", "<sys><user> i want thai food"


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ([], f"<utt/>{LATEST}<ds/><cafe.food> thai</ds></gen><ds/>"),
        (["model.inputs=both"], f"<utt/>{EARLIER}{LATEST}<ds/><cafe.food> thai</ds></gen><ds/>"),
        (["model.inputs=history"], f"<utt/>{EARLIER}{LATEST}</gen><ds/>"),
        (
            ["model.all_slots=true"],
            f"<utt/>{LATEST}<ds/><cafe.area><nm><cafe.food> thai<cafe.price><nm></ds></gen><ds/>",
        ),
        (
            ["model.special_tokens=false"],
            " system: which area user: the market please\n generate state , cafe food = thai\n state",
        ),
    ],
)
def test_what_the_first_pass_reads(tiny_recipes, settings, expected):
    tokens, decode = first_prompt(tiny_recipes, "model.all_slots=false", *settings)
    assert decode(tokens) == expected


@pytest.mark.parametrize(("pass_", "earlier"), [("gen", False), ("amend", True)])
def test_only_the_second_pass_reads_earlier_exchanges(tiny_recipes, pass_, earlier):
    tokens, decode = first_prompt(tiny_recipes, "model.amending_exchanges=2", pass_=pass_)
    assert (EARLIER in decode(tokens)) == earlier


def test_names_are_marked_from_the_tables_and_saved(tiny_recipes, tmp_path):
    config = load_recipe(tiny_recipes["agdst"], ["model.mark_names=true"]).model_settings()
    schema = Schema((Domain("inn", (Slot("name", values=("The Ash", "Ash Lodge", "Elm")),)),))
    rows = {"inn": [{"name": "The Ash"}, {"name": "Ash Lodge"}]}
    part("agdst", "learner")(config, [TrainingData(schema, [], rows)], None).save(tmp_path)
    backbone = Backbone.load(config, tmp_path)
    prompt = AgDstText(config, backbone).prompt([Turn("Try the Ash.", "Ash Lodge, Ashford or Elm")], {}, "gen")
    marked = "<sys> try the<name/> ash</name>.<user><name/> ash lodge</name>, ashford or elm</utt>"
    assert marked in backbone.vocabulary.decode(prompt.tokens).replace("\0", "")


def test_the_user_and_the_target_are_tagged(tiny_recipes):
    tokens, decode = first_prompt(tiny_recipes)
    tagged = {tag: decode([token for token in tokens if token // TAG == tag // TAG]) for tag in (USER, TARGET)}
    assert tagged == {USER: "<user> the market please", TARGET: "<ds/>"}


@pytest.mark.parametrize(
    "settings",
    [
        ["model.passes=1", "model.tags=false"],
        ["model.sampling=none"],
        ["model.special_tokens=false"],
        ["model.amending_exchanges=2", "model.rollout_share=0.3", "model.inherited_rate=0.3"],
    ],
    ids=lambda settings: settings[0],
)
def test_each_variant_learns(tiny_recipes, corpus, tmp_path, settings):
    short = ["training.epochs=6", "model.all_slots=false", "model.amending_share=0.5", "model.longest_output=40"]
    train(load_recipe(tiny_recipes["agdst"], [*short, *settings]), tmp_path / "model")
    belief = load_model(tmp_path / "model").tracker.track(corpus.schema, TURNS[:1], Belief())
    assert belief.state == {"cafe": {"food": "thai"}}
    assert ("draft" in belief.notes) == ("model.passes=1" not in settings)
