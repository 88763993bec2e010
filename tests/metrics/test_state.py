import pytest

from slotwise.corpora import Corpus
from slotwise.corpora.readers.multiwoz_schema import SPELLINGS
from slotwise.dialogue import Dialogue, Domain, Labels, Schema, Slot, Turn
from slotwise.errors import SlotwiseError
from slotwise.metrics import PredictedTurn, Prediction, read_predictions, score, write_predictions

SCHEMA = Schema(
    (
        Domain("inn", (Slot("name"), Slot("area"), Slot("phone", informable=False))),
        Domain("train", (Slot("leaveat", type="time", comparison="gte"),)),
    )
)


def corpus_of(*dialogues, **options):
    made = [Dialogue(str(n), (Turn("", ""),) * len(labels), tuple(labels)) for n, labels in enumerate(dialogues)]
    return Corpus("tiny", SCHEMA, {"dev": made.copy}, SPELLINGS, **options)


def predictions_of(*dialogues):
    return [Prediction(str(n), tuple(turns)) for n, turns in enumerate(dialogues)]


def inn(**slots):
    return {"inn": slots}


def test_figures_worked_by_hand():
    both = {**inn(area="north"), "train": {"leaveat": "09:15"}}
    corpus = corpus_of(
        [Labels(inn(area="north"), ()), Labels(inn(area="north", name="otter"), ("inn.phone",))],
        [Labels({}), Labels(both), Labels(None)],
    )
    predictions = predictions_of(
        [PredictedTurn(inn(area="North"), ()), PredictedTurn(inn(area="north", name="mole"), ())],
        [PredictedTurn({}, ("inn.phone",)), PredictedTurn(inn(area="north"), unparsable=True), PredictedTurn(both)],
    )
    result = score(corpus, "dev", predictions)
    assert result.metrics == pytest.approx(
        {"joint_goal_accuracy": 50, "raw_joint_goal_accuracy": 25, "slot_f1": 600 / 9, "request_accuracy": 50}
    )
    assert {name: figures["joint_goal_accuracy"] for name, figures in result.per_domain.items()} == {
        "inn": 75,
        "train": 50,
    }
    assert result.per_slot["inn.area"] == {"accuracy": 100, "f1": 100}
    assert result.per_slot["inn.name"] == {"accuracy": 75, "f1": 0}
    assert (result.dialogues, result.turns, result.unparsable_turns) == (2, 5, 1)
    assert result.signature == "corpus:tiny|split:dev|protocol:strict|version:1"


@pytest.mark.parametrize(
    ("gold", "predicted", "right"),
    [
        (inn(name="christ college"), inn(name="Christ's College"), True),
        (inn(name="christ college"), inn(name="christ colege"), False),
        (inn(name="ask restaurant"), inn(name="ask"), False),
        (inn(area="dontcare"), inn(area="do n't care"), True),
        (inn(area="dontcare"), {}, False),
        ({}, inn(area="dontcare"), False),
        ({}, inn(area="not mentioned"), True),
        (inn(area="north|east"), inn(area="north"), False),
        (inn(area={"any_of": ["north", "east"]}), inn(area={"any_of": ["East", "north"]}), True),
        (inn(area={"any_of": ["north", "east"]}), inn(area="north"), False),
        (inn(area="north"), inn(area={"any_of": ["north"]}), True),
        (inn(area="north"), inn(area={"none_of": ["north"]}), False),
        (inn(name={"lt": 100}), inn(name={"lt": 100.0}), True),
        (inn(name={"lt": 100}), inn(name={"lte": 100}), False),
        (inn(name={"contains": ["Oak", "ash"]}), inn(name={"contains": ["ash", "oak"]}), True),
        (inn(name={"contains": ["oak"]}), inn(name="oak"), False),
        (inn(name={"ranges": [{"lt": 5}, {"gt": 9}]}), inn(name={"ranges": [{"gt": 9.0}, {"lt": 5}]}), True),
        (inn(name={"ranges": [{"lt": 5}, {"gt": 9}]}), inn(name={"ranges": [{"lt": 9}, {"gt": 5}]}), False),
        (inn(name=1.5), inn(name=15), False),
        (inn(name=0), {}, False),
        (inn(name=False), {}, False),
        ({"train": {"leaveat": "1345"}}, {"train": {"leaveat": {"gte": "13:45"}}}, True),
        ({"train": {"leaveat": "13:45"}}, {"train": {"leaveat": {"any_of": ["13:45"]}}}, False),
    ],
)
def test_what_counts_as_the_same_state(gold, predicted, right):
    result = score(corpus_of([Labels(gold)]), "dev", predictions_of([PredictedTurn(predicted)]))
    assert result.metrics["joint_goal_accuracy"] == 100 * right


def test_any_listed_wording_is_right():
    corpus = corpus_of([Labels(inn(area="Wexby"), wordings={"inn.area": ("WXB",)})])
    assert set(score(corpus, "dev", predictions_of([PredictedTurn(inn(area="WXB"))])).metrics.values()) == {100}


@pytest.mark.parametrize(("gold", "predicted"), [(None, ()), ((), None)])
def test_requests_are_scored_only_where_both_sides_have_them(gold, predicted):
    result = score(corpus_of([Labels({}, gold)]), "dev", predictions_of([PredictedTurn({}, predicted)]))
    assert result.metrics.keys() == {"joint_goal_accuracy", "raw_joint_goal_accuracy"}


def test_the_interval_resamples_whole_dialogues():
    corpus = corpus_of(*[[Labels({})] * 10] * 100)
    predictions = predictions_of(*[[PredictedTurn({})] * 10, [PredictedTurn(inn(area="x"))] * 10] * 50)
    result = score(corpus, "dev", predictions)
    # 100 coin tosses give about 50 ± 10. Taken as 1,000 independent turns they would give ± 3.
    assert result.intervals["joint_goal_accuracy"] == pytest.approx((40, 60), abs=1.5)
    assert score(corpus, "dev", reversed(predictions)) == result


def test_a_partial_copy_or_split_shows_in_the_signature():
    corpus = corpus_of([Labels({})], [Labels({})], release_sizes={"dev": 3})
    result = score(corpus, "dev", predictions_of([PredictedTurn({})]), limit=1)
    assert result.caveat == "partial copy"
    assert result.signature.startswith("corpus:tiny (partial copy)|split:dev[:1]|")


EMPTY = (PredictedTurn({}),)


@pytest.mark.parametrize(
    ("predictions", "message"),
    [
        ([], r"missing 1 dialogue \('0'\)"),
        ([Prediction("0", EMPTY)] * 2, "repeat 1 dialogue"),
        ([Prediction("0", EMPTY), Prediction("9", EMPTY)], r"\('9'\) not in tiny dev"),
        ([Prediction("0", ())], "has 0 turns, but the dialogue has 1"),
        ([Prediction("0", (PredictedTurn(inn(aera="x")),))], r"turn 1: unknown slot 'inn\.aera'.*inn\.area"),
        ([Prediction("0", (PredictedTurn({}, ("phone",)),))], r"unknown slot 'phone'.*inn\.phone"),
    ],
)
def test_nothing_is_skipped_or_filled_in(predictions, message):
    with pytest.raises(SlotwiseError, match=message):
        score(corpus_of([Labels({})]), "dev", predictions)


def test_a_split_without_labels_has_no_score():
    with pytest.raises(SlotwiseError, match="no turn has a state"):
        score(corpus_of([Labels()]), "dev", [Prediction("0", EMPTY)])


def test_predictions_survive_a_file(tmp_path):
    predictions = predictions_of([PredictedTurn(inn(name={"gt": 1.5}), (), "Hi.", unparsable=True), PredictedTurn({})])
    write_predictions(tmp_path / "p.jsonl.gz", predictions)
    assert read_predictions(tmp_path / "p.jsonl.gz") == predictions


@pytest.mark.parametrize(
    ("gold", "predicted", "lenient"),
    [
        (inn(area="dontcare", name="otter"), inn(name="Otter"), 100),
        (inn(name="otter"), inn(area="dontcare", name="otter"), 100),
        (inn(area="dontcare"), inn(area="north"), 0),
        (inn(area="north"), inn(area="dontcare"), 0),
    ],
)
def test_the_simpletod_protocol_drops_dontcare(gold, predicted, lenient):
    corpus, predictions = corpus_of([Labels(gold)]), predictions_of([PredictedTurn(predicted)])
    assert score(corpus, "dev", predictions).metrics["joint_goal_accuracy"] == 0
    assert score(corpus, "dev", predictions, protocol="simpletod").metrics["joint_goal_accuracy"] == lenient


def test_drafts_are_scored_beside_the_amended_states():
    north = inn(area="north")
    corpus = corpus_of([Labels(north), Labels(north)])
    turns = [PredictedTurn(north, draft={}), PredictedTurn(north, draft=north)]
    metrics = score(corpus, "dev", predictions_of(turns)).metrics
    assert (metrics["draft_joint_goal_accuracy"], metrics["joint_goal_accuracy"]) == (50, 100)
    with pytest.raises(SlotwiseError, match="turn 2 has no draft"):
        score(corpus, "dev", predictions_of([turns[0], PredictedTurn(north)]))
