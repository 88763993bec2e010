"""Hypotheses, the acts derived from text, the focus tracker, and the ranker on speech."""

from dataclasses import replace
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slotwise import Assistant
from slotwise.dialogue import Belief, DialogueAct, Domain, Labels, Schema, Slot, Turn
from slotwise.dialogue.spoken import drawn_text, hypotheses
from slotwise.systems import load_model
from slotwise.systems.shared.nlu import rule_nlu

FOOD, AREA, SEATS, PHONE = "cafe.food", "cafe.area", "cafe.seats", "cafe.phone"
SLOTS = (
    Slot("food", values=("thai", "greek", "north indian")),
    Slot("area", values=("north", "market")),
    Slot("seats", type="number"),
    Slot("phone", informable=False),
)
CAFE = Schema((Domain("cafe", SLOTS),))


def track(tracker, turns, schema=CAFE):
    belief = Belief()
    for length in range(1, len(turns) + 1):
        belief = tracker.track(schema, turns[:length], belief)
    return belief


def parsed(*weighed, system=()):
    return Turn("", "", slu=tuple(((DialogueAct(*act),), weight) for act, weight in weighed), system_acts=system)


def test_hypotheses_are_merged_flattened_and_cut():
    turn = Turn("", "a", asr=(("a", 0.32), ("b", 0.16), ("a", 0.32), ("c", 0.04), ("d", 1e-9)))
    assert hypotheses(turn, 2, temperature=2) == [("a", pytest.approx(2 / 3)), ("b", pytest.approx(1 / 3))]
    assert [text for text, _ in hypotheses(turn, 10)] == ["a", "b", "c"]


@settings(derandomize=True, max_examples=60)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.floats(0, 1)), max_size=5), st.integers(1, 4))
def test_there_is_always_a_distribution_over_hypotheses(asr, most):
    weights = [weight for _, weight in hypotheses(Turn("", "typed", asr=tuple(asr)), most, temperature=2)]
    assert 1 <= len(weights) <= most
    assert (sum(weights), weights) == (pytest.approx(1), sorted(weights, reverse=True))


@pytest.mark.parametrize(
    ("text", "acts"),
    [
        ("Which area would suit?", [("request", AREA, "")]),
        ("Thai or Greek?", [("request", FOOD, "")]),
        ("Did you say Greek food?", [("confirm", FOOD, "greek")]),
        ("Lotus is north Indian. The phone is on its way.", [("inform", FOOD, "north indian"), ("inform", PHONE, "")]),
        ("There is no Thai place. Which area?", [("canthelp", FOOD, "thai"), ("request", AREA, "")]),
        ("Would you like the phone?", []),
    ],
)
def test_system_acts_are_derived_from_text(text, acts):
    assert list(rule_nlu(CAFE).system_acts(Turn(text, ""))) == acts


@pytest.mark.parametrize(
    ("text", "acts"),
    [
        ("thai food in the north", {("inform", FOOD, "thai"), ("inform", AREA, "north")}),
        ("not thai, greek", {("deny", FOOD, "thai"), ("inform", FOOD, "greek")}),
        ("No, greek", {("negate", "", ""), ("inform", FOOD, "greek")}),
        ("I don't care", {("inform", AREA, "dontcare")}),
        ("any food will do", {("inform", FOOD, "dontcare")}),
        ("any thai places?", {("inform", FOOD, "thai")}),
        ("four seats, and the phone", {("inform", SEATS, "4"), ("request", PHONE, "")}),
    ],
)
def test_slu_is_derived_from_text(text, acts):
    ((found, probability),) = rule_nlu(CAFE).slu(Turn("Which area?", text))
    assert (set(found), probability) == (acts, 1)


def test_cues_follow_the_schemas_language():
    ((found, _),) = rule_nlu(replace(CAFE, language="de")).slu(Turn("Which area?", "Das ist mir egal"))
    assert found == (("inform", AREA, "dontcare"),)


def test_a_turns_own_acts_win_and_asr_weighs_the_derived_ones():
    reader = rule_nlu(CAFE)
    assert reader.system_acts(Turn("Which area?", "", system_acts=())) == ()
    assert reader.slu(replace(parsed((("bye",), 0.5)), user="thai")) == [((("bye", "", ""),), 0.5)]
    spoken = Turn("", "tie", asr=(("tie", 0.4), ("thai", 0.3), ("thai please", 0.3)))
    assert reader.slu(spoken) == [((("inform", FOOD, "thai"),), pytest.approx(0.6)), ((), pytest.approx(0.4))]


def test_acts_from_the_asr_list_can_be_averaged_with_a_parsers():
    parser_alone = parsed((("inform", FOOD, "greek"), 0.6), (("bye",), 0.4))
    turn = replace(parser_alone, asr=(("thai", 0.8), ("greek", 0.2)))
    found = {acts[0].value: weight for acts, weight in rule_nlu(CAFE).slu(turn, 0.25)}
    assert found == pytest.approx({"greek": 0.5, "": 0.3, "thai": 0.2})
    assert rule_nlu(CAFE).slu(parser_alone, 0.25) == rule_nlu(CAFE).slu(turn)
    shares = [dict(track(load_model(name).tracker, [turn]).distributions[FOOD]) for name in ("focus", "focus-asr")]
    assert [each.get("thai", 0) for each in shares] == pytest.approx([0, 0.4])


def test_focus_makes_room_for_new_evidence():
    turns = [
        parsed((("inform", FOOD, "thai"), 0.4), (("request", PHONE), 0.6)),
        parsed((("inform", FOOD, "greek"), 0.25), (("affirm",), 0.5), system=(DialogueAct("expl-conf", FOOD, "thai"),)),
    ]
    focus = load_model("focus").tracker
    assert track(focus, turns[:1]).state == {}
    belief = track(focus, turns)
    assert dict(belief.distributions[FOOD]) == pytest.approx({"thai": 0.6, "greek": 0.25, None: 0.15})
    assert (belief.state, belief.requests) == ({"cafe": {"food": "thai"}}, (PHONE,))
    assert track(focus, [*turns, parsed((("bye",), 1), system=(DialogueAct("inform", PHONE),))]).requests == ()


def test_focus_chats_about_any_table_and_a_typed_request_lasts_one_turn():
    chat = Assistant(model="focus").conversation()
    assert chat.say("italian food please").state == {"restaurant": {"food": "Italian"}}
    focus = load_model("focus").tracker
    belief = track(focus, [Turn("", "the phone"), Turn("Here.", "six seats")])
    assert (belief.state, belief.requests) == ({"cafe": {"seats": 6}}, ())


@pytest.fixture(scope="module")
def ranker(trained):
    return load_model(trained("ranker"))


def test_the_ranker_follows_the_weight_of_the_hypotheses_not_the_first(ranker):
    asr = (("i want thai food", 0.4), ("i want greek food", 0.3), ("want greek food", 0.3))
    belief = track(ranker.tracker, [Turn("", asr[0][0], asr)], ranker.schema)
    assert belief.state == {"cafe": {"food": "greek"}}
    assert [value for value, _ in belief.distributions[FOOD][:2]] == ["greek", "thai"]
    assert belief.spans == {}
    assert Belief.from_json(belief.to_json()) == belief


def test_the_rankers_doubt_lasts_until_the_value_is_said_again(ranker):
    def thai_after(*texts):
        first = Turn("", "i want thai food", (("i want thai food", 0.7), ("i want greek food", 0.3)))
        turns = [first, *(Turn("which area", text, ((text, 1.0),)) for text in texts)]
        return dict(track(ranker.tracker, turns, ranker.schema).distributions[FOOD])["thai"]

    assert thai_after("the market please") == pytest.approx(thai_after(), abs=0.05)
    assert thai_after() < 0.7 < 0.9 < thai_after("make it thai")


def test_one_sure_hypothesis_is_as_good_as_typing(ranker):
    text = "i want polish food"
    typed, spoken = (track(ranker.tracker, [Turn("", text, asr)], ranker.schema) for asr in ((), ((text, 0.2),)))
    assert (spoken.state, spoken.spans, spoken.notes) == (typed.state, typed.spans, typed.notes)


def test_training_draws_the_transcript_and_the_hypotheses_at_their_rates():
    turn, labels, rng = Turn("", "a", (("a", 0.6), ("b", 0.2))), Labels(transcript="c"), Random(0)
    drawn = [drawn_text(turn, labels, 0.2, 1, rng) for _ in range(2000)]
    assert [drawn.count(text) / 2000 for text in "abc"] == pytest.approx([0.6, 0.2, 0.2], abs=0.03)
