"""DSTC2's metrics and format, on cases worked by hand."""

import json

import pytest

from slotwise.corpora import Corpus
from slotwise.dialogue import Dialogue, DialogueAct, Domain, Labels, Schema, Slot, Turn
from slotwise.errors import SlotwiseError
from slotwise.metrics import PredictedTurn, Prediction, TrackerRun, read_predictions, score, write_predictions
from slotwise.metrics.challenge import schedule_2
from slotwise.metrics.comparison import compare

FOOD, AREA, PHONE = "restaurant.food", "restaurant.area", "restaurant.phone"
SLOTS = (*map(Slot, ("food", "area", "pricerange", "name")), Slot("phone", informable=False))
THAI = {"restaurant": {"food": "thai"}}


def heard(*acts, system=()):
    return Turn("", "", slu=((tuple(DialogueAct(*act) for act in acts), 1.0),), system_acts=system)


def calls(predicted, gold=THAI, turn=None):
    """One dialogue of one turn for each prediction."""
    turn = turn or heard(("inform", FOOD, "thai"), ("request", PHONE))
    labels = Labels(gold, (PHONE,), method="byconstraints")
    dialogues = [Dialogue(str(number), (turn,), (labels,)) for number in range(len(predicted))]
    corpus = Corpus("calls", Schema((Domain("restaurant", SLOTS),)), {"test": dialogues.copy})
    predictions = [Prediction(str(number), (each,)) for number, each in enumerate(predicted)]
    return corpus, predictions


def scored(predicted, gold=THAI, protocol="dstc2", turn=None):
    corpus, predictions = calls(predicted, gold, turn)
    return score(corpus, "test", predictions, protocol=protocol).metrics


def test_two_trackers_are_compared_by_the_challenges_metrics():
    corpus, wrong = calls([PredictedTurn({})] * 20 + [PredictedTurn(THAI)] * 20)
    right = calls([PredictedTurn(THAI)] * 40)[1]
    found = compare(corpus, "test", wrong, right, protocol="dstc2").metrics
    assert (found["joint_goal_accuracy"].difference, found["joint_goal_l2"].difference) == (50, -100)
    assert found["joint_goal_accuracy"].p < 0.01
    assert compare(corpus, "test", wrong, wrong, protocol="dstc2").metrics["joint_goal_l2"][2:] == (0, (0, 0), 1)


def test_schedule_2_scores_what_has_come_up():
    turns = (
        heard(("hello",)),
        heard(("request", PHONE)),
        heard(("inform", "", "dontcare"), system=(DialogueAct("request", AREA),)),
        heard(("bye",), system=(DialogueAct("inform", PHONE, "123"),)),
    )
    assert list(schedule_2(Dialogue("", turns, ()), {FOOD, AREA})) == [
        (False, set(), False),
        (False, {PHONE}, False),
        (True, {PHONE}, True),
        (True, set(), True),
    ]


def test_l2_is_that_of_the_product_of_the_slots():
    distributions = {FOOD: [("Thai", 0.6), ("greek", 0.4)], AREA: [("north", 0.25)]}
    metrics = scored([PredictedTurn(THAI, distributions=distributions, request_probabilities={PHONE: 0.4})])
    assert metrics["joint_goal_accuracy"] == 100
    assert metrics["joint_goal_l2"] == pytest.approx(100 * (0.55**2 + 0.3**2 + 0.15**2 + 0.1**2))
    assert (metrics["request_accuracy"], metrics["request_l2"]) == (0, pytest.approx(72))
    assert "method_accuracy" not in metrics


@pytest.mark.parametrize(
    ("values", "accuracy", "l2"), [([("thai", 0.4)], 0, 72), ([("thai", 3), ("greek", 1)], 100, 12.5)]
)
def test_missing_mass_is_unset_and_excess_is_scaled(values, accuracy, l2):
    metrics = scored([PredictedTurn({}, distributions={FOOD: values})])
    assert (metrics["joint_goal_accuracy"], metrics["joint_goal_l2"]) == (accuracy, pytest.approx(l2))


def test_a_plain_state_is_certain():
    metrics = scored([PredictedTurn(THAI, (PHONE,)), PredictedTurn({}, ())])
    assert [metrics[f"{part}_{name}"] for part in ("joint_goal", "request") for name in ("accuracy", "l2")] == [
        50,
        100,
    ] * 2


def test_correct_accepts_stop_before_one_in_twenty_mistakes_pass():
    def sure(value, probability):
        return PredictedTurn({}, distributions={FOOD: [(value, probability)]})

    right = [sure("thai", probability) for probability in (0.95, 0.85, 0.8, 0.6)]
    wrong = [sure("greek", 0.9), sure("greek", 0.8), *[sure("greek", 0.55)] * 18]
    assert scored(right + wrong)["joint_goal_ca05"] == 50


def test_three_slots_overlook_the_name_alone():
    gold = {"restaurant": {"food": "thai", "name": "lotus"}}
    figures = scored([PredictedTurn(THAI), PredictedTurn({})], gold, "three-slots")
    assert (figures["joint_goal_accuracy"], figures["raw_joint_goal_accuracy"]) == (50, 50)
    assert scored([PredictedTurn(THAI)], gold, "strict")["joint_goal_accuracy"] == 0


def test_typed_dialogues_have_no_schedule():
    with pytest.raises(SlotwiseError, match="`slu` lists"):
        scored([PredictedTurn(THAI)], turn=Turn("", "thai"))


def test_tracker_output_is_written_as_the_challenge_reads_it_and_scores_the_same(tmp_path):
    turn = PredictedTurn(
        {"restaurant": {"food": "thai", "area": "north"}},
        (PHONE,),
        distributions={FOOD: [("thai", 0.75), (None, 0.25)]},
        methods={"byconstraints": 0.9},
    )
    write_predictions(tmp_path / "out.json", [Prediction("0", (turn,))], TrackerRun("dstc2_test", 1.5))
    written = {
        "goal-labels": {"food": {"thai": 0.75}, "area": {"north": 1}},
        "requested-slots": {"phone": 1},
        "method-label": {"byconstraints": 0.9},
    }
    sessions = [{"session-id": "0", "turns": [written]}]
    assert json.loads((tmp_path / "out.json").read_text()) == {
        "dataset": "dstc2_test",
        "wall-time": 1.5,
        "sessions": sessions,
    }
    (again,) = read_predictions(tmp_path / "out.json")[0].turns
    assert (again.state, again.requests) == (turn.state, turn.requests)
    assert scored([again]) == scored([turn])


def test_a_joint_distribution_overrides_the_marginals(tmp_path):
    joint = [{"slots": {"food": "thai"}, "score": 0.7}, {"slots": {"food": "greek", "area": "north"}, "score": 0.2}]
    turn = {"goal-labels": {"food": {"greek": 1}}, "goal-labels-joint": joint}
    (tmp_path / "out.json").write_text(json.dumps({"sessions": [{"session-id": "0", "turns": [turn]}]}))
    (read,) = read_predictions(tmp_path / "out.json")[0].turns
    assert read.state == THAI
    assert scored([read])["joint_goal_l2"] == pytest.approx(100 * (0.3**2 + 0.2**2 + 0.1**2))


def test_broken_tracker_output_names_the_place(tmp_path):
    turn = {"goal-labels": {"food": {"thai": "high"}}}
    (tmp_path / "out.json").write_text(json.dumps({"sessions": [{"session-id": "0", "turns": [turn]}]}))
    with pytest.raises(SlotwiseError, match=r"out\.json.*sessions\.0\.turns\.0\.goal-labels\.food\.thai"):
        read_predictions(tmp_path / "out.json")
