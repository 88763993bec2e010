import shutil
from dataclasses import replace
from random import Random

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from slotwise.dialogue import ACTS, Belief, Context, DialogueAct, Domain, Labels, Order, Schema, Slot, Span, Turn
from slotwise.errors import SlotwiseError
from slotwise.systems import load_model
from slotwise.systems.ranker import outputs
from slotwise.systems.ranker.decoding import Hypothesis, Scores, decode, weigh
from slotwise.systems.ranker.examples import corrupt_state, gold_values, lose_confirmed, targets, unlist_value
from slotwise.systems.ranker.int8 import LEVELS
from slotwise.systems.ranker.learner import from_saved
from slotwise.systems.saved import read_manifest
from slotwise.systems.shared.layers import ByteDropout

OPENING = [("", "i want thai food"), ("which area", "the market please")]
CITY = Schema(
    (
        Domain("hotel", (Slot("name", values=("elm lodge", "oak house")), Slot("stars", type="number"))),
        Domain("taxi", (Slot("to", values=("elm lodge",)), Slot("leaves", type="time"), Slot("pets", type="boolean"))),
    )
)


@pytest.fixture(scope="module")
def model(trained):
    return load_model(trained("ranker"))


def talk(model, exchanges, schema=None):
    turns, belief = [], Belief()
    for system, user in exchanges:
        turns.append(Turn(system, user))
        belief = model.tracker.track(schema or model.schema, turns, belief)
    return belief


def read(model, messages, previous=None):
    turns = [Turn("", message) for message in messages]
    return model.tracker.featuriser.read(Context(CITY, turns, previous or Belief()))


def offered(features, key):
    slot = features.layout.catalogue.numbers[key]
    return {(candidate.value, candidate.origin) for candidate in features.candidates if candidate.slot == slot}


@pytest.mark.parametrize(
    ("message", "state"),
    [
        ("make it greek", {"food": "greek", "area": "market"}),
        ("or north indian", {"food": {"any_of": ["thai", "north indian"]}, "area": "market"}),
        ("not thai", {"food": {"none_of": ["thai"]}, "area": "market"}),
        ("any area will do", {"food": "thai", "area": "dontcare"}),
        ("forget the area", {"food": "thai"}),
        ("under 25", {"food": "thai", "area": "market", "price": {"lt": 25}}),
        ("from 15 to 35", {"food": "thai", "area": "market", "price": {"gte": 15, "lte": 35}}),
        ("undo that", {"food": "thai"}),
    ],
)
def test_it_learns_every_kind_of_change_from_states_alone(model, message, state):
    assert talk(model, [*OPENING, ("what else", message)]).state == {"cafe": state}


def test_it_learns_requests_acts_and_orderings(model):
    assert talk(model, [*OPENING, ("what else", "what is the phone")]).requests == ("cafe.phone",)
    assert talk(model, [*OPENING, ("what else", "show me another")]).act == "another"
    assert talk(model, [*OPENING, ("what else", "the cheapest")]).order == Order("cafe.price")


def test_a_restart_hides_what_came_before(model):
    exchanges = [*OPENING, ("what else", "start again")]
    restarted = talk(model, exchanges)
    assert restarted.state == {}
    turns = [Turn(*exchange) for exchange in [*exchanges, ("", "i want food")]]
    features = model.tracker.featuriser.read(Context(model.schema, turns, restarted))
    assert "i want thai food" not in [utterance.text for utterance in features.utterances]


def test_a_value_comes_with_its_words_and_its_probability(model):
    belief = talk(model, OPENING)
    assert belief.spans == {"cafe.food": Span(0, "user", 7, 11), "cafe.area": Span(1, "user", 4, 10)}
    (value, probability), *_ = belief.distributions["cafe.area"]
    assert value == "market"
    assert 0.9 < probability <= 1


def test_a_new_value_needs_no_training(model):
    [cafe] = model.schema.domains
    slots = [replace(slot, values=(*slot.values, "welsh")) if slot.name == "food" else slot for slot in cafe.slots]
    wider = Schema((replace(cafe, slots=tuple(slots)),))
    assert talk(model, [("", "i want welsh food")], wider).state == {"cafe": {"food": "welsh"}}


def test_candidates_come_from_every_source(model):
    earlier = ["maybe oak house", *["i want the food please " * 3] * 4]
    features = read(model, [*earlier, "four stars, at 5pm"], Belief({"hotel": {"name": "elm lodge"}}))
    assert (4, "in_unit") in offered(features, "hotel.stars")
    assert offered(features, "taxi.leaves") == {("17:00", "quantity")}
    assert offered(features, "taxi.pets") == {(True, "listed"), (False, "listed")}
    assert ("elm lodge", "copied") in offered(features, "taxi.to")
    [mention] = [each for each in features.candidates if each.value == "oak house" and each.origin == "exact"]
    assert mention.span == Span(0, "user", 6, 15)
    assert mention.tokens is None


def test_the_newest_message_is_read_whole_or_refused(model):
    assert len(read(model, ["food " * 50, "thai " * 120]).window.stretches[0].tokens.ids) == 120
    with pytest.raises(SlotwiseError, match=r"127 tokens.*at most 126"):
        read(model, ["thai " * 127])


def test_a_script_that_the_encoder_lacks_is_refused_with_one_that_has_it(model):
    with pytest.raises(SlotwiseError, match=r"CJK.*multilingual-MiniLM"):
        talk(model, [("", "我想找一家便宜的餐厅")])
    assert talk(model, [("", "i want thai food 好")]).state == {"cafe": {"food": "thai"}}


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.text("ab 17:5.[]SEP\t\u00e9\u0301\ud800\U0001f600", max_size=20), min_size=1, max_size=3))
def test_any_text_gives_a_state_within_the_schema(model, messages):
    belief = talk(model, [(message, message) for message in messages], CITY)
    assert all(f"{domain}.{slot}" in CITY.slots for domain, slots in belief.state.items() for slot in slots)


def test_a_state_is_corrupted_only_where_the_window_shows_the_truth(model):
    previous = Belief({"hotel": {"name": "elm lodge", "stars": 3}}, notes={"changed": {"hotel.name": 0}})
    features = read(model, ["elm lodge", "thai"], previous)
    corrupted = {tuple(corrupt_state(features, features.values, Random(seed)).values.items()) for seed in range(20)}
    stars, taxi_to = 1, 2
    assert corrupted == {((stars, 3),), ((stars, 3), (taxi_to, "elm lodge"))}


def test_only_a_right_value_is_lost_for_the_system_to_confirm(model):
    features = read(model, ["yes"], Belief({"hotel": {"name": "dontcare", "stars": 3}}))
    for confirmed, kept in (("dontcare", [3]), ("elm lodge", ["dontcare", 3])):
        turn = Turn("", "yes", system_acts=(DialogueAct("expl-conf", "hotel.name", confirmed),))
        assert list(lose_confirmed(features, features.values, turn).values.values()) == kept


def test_a_withheld_value_leaves_no_trace_and_must_be_pointed_at(model):
    labels = Labels({"hotel": {"name": "oak house"}})
    features = read(model, ["i want oak house"])
    gold = gold_values(features, labels)
    withheld = unlist_value(features, gold, Random(0))
    arrays, right = model.tracker.featuriser.arrays(withheld), targets(withheld, labels, gold)
    assert offered(withheld, "hotel.name") == {("elm lodge", "listed")}
    assert list(arrays["candidate_links"][:, 0]).count(0) == 1
    assert not arrays["hints"][..., 0].any()
    assert right["right_choices"][0, outputs.POINT]
    assert not right["right_candidates"].any()


def test_only_the_newest_message_is_tagged_and_only_where_its_state_is_known(model):
    features = read(model, ["3 stars", "oak house"])
    labels = Labels({"hotel": {"name": "oak house", "stars": 3}})
    tags = targets(features, labels, gold_values(features, labels))["tags"]
    first, last = features.window.locate(0, 0, len("oak house"))
    assert tags[: last + 2].tolist() == [0, *[1] * (last - first + 1), 0]
    assert set(tags[last + 2 :]) == {-1}
    assert set(targets(features, Labels(requests=()), {})["tags"]) == {-1}


def decoded(model, message, *, slots=(), candidates=(), acts=(), previous=None):
    """The belief from scores that keep every slot, but for those given."""
    context = Context(CITY, [Turn("", message)], previous or Belief())
    features = model.tracker.featuriser.read(context)
    scores = Scores(
        np.zeros((len(CITY.slots), outputs.SLOT_COLUMNS)),
        np.zeros((len(features.candidates), outputs.CANDIDATE_COLUMNS)),
        np.zeros((len(CITY.slots), len(features.window.ids), 2)),
        np.zeros(outputs.ACT_COLUMNS),
    )
    scores.slots[:, outputs.KEEP] = 10
    for (key, column), score in dict(slots).items():
        scores.slots[list(CITY.slots).index(key), column] = score
    for number, candidate in enumerate(features.candidates):
        if candidate.span:
            scores.candidates[number, outputs.SCORE] = dict(candidates).get(list(CITY.slots)[candidate.slot], 0)
    for act, score in dict(acts).items():
        scores.acts[1 + ACTS.index(act)] = score
    return decode(context, features, scores)


def test_the_same_words_fill_only_one_slot(model):
    both = {"hotel.name": 13, "taxi.to": 12}
    assert decoded(model, "elm lodge", candidates=both).state == {"hotel": {"name": "elm lodge"}}
    in_a_taxi = decoded(model, "elm lodge", candidates=both, slots={("taxi.to", outputs.IN_FOCUS): 4})
    assert in_a_taxi.state == {"taxi": {"to": "elm lodge"}}


def test_a_doubtful_restart_loses_nothing(model):
    previous = Belief({"hotel": {"stars": 3}})
    assert decoded(model, "again", acts={"restart": 3}, previous=previous).state == previous.state
    assert decoded(model, "again", acts={"restart": 6}, previous=previous).state == {}


def test_the_int8_file_alone_gives_back_trainable_weights(trained, tmp_path):
    folder = trained("ranker")
    slim = shutil.copytree(folder, tmp_path / "slim", ignore=shutil.ignore_patterns("*.safetensors"))
    config = read_manifest(folder)[1]
    exact, restored = (from_saved(each, config)[0].state_dict() for each in (folder, slim))
    errors = [float((exact[name] - restored[name]).abs().max() / exact[name].abs().max().clamp(1e-9)) for name in exact]
    assert 0 < max(errors) < 4 / LEVELS  # A weight may move a few levels, to make up for its neighbours.


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = ByteDropout(0.25)(torch.ones(301, 331))
    assert float((dropped == 0).float().mean()) == pytest.approx(0.25, abs=0.01)
    assert float(dropped.mean()) == pytest.approx(1, abs=0.01)


def test_a_copied_value_is_read_where_its_domain_is_referred_to(model):
    features = read(model, ["from the hotel please"], Belief({"hotel": {"name": "elm lodge"}}))
    links = model.tracker.featuriser.arrays(features)["candidate_links"]
    [copy] = [number for number, candidate in enumerate(features.candidates) if candidate.origin == "copied"]
    assert tuple(links[copy, 2:4]) == features.window.locate(0, len("from the "), len("from the hotel"))


@pytest.mark.parametrize(("persistence", "state"), [(0.2, {}), (0.8, {"hotel": {"name": "oak house"}})])
def test_faint_evidence_adds_up_as_far_as_it_persists(model, persistence, state):
    faint = Belief(distributions={"hotel.name": [(None, 0.6), ("oak house", 0.4)]})
    context = Context(CITY, [Turn("", "book it")], faint)
    assert weigh(context, [Hypothesis(faint, 1, model.tracker.featuriser.read(context))], persistence).state == state
