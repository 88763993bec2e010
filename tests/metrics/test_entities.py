"""Sequicity's and ZSDG's metrics, on dialogues small enough to count by hand."""

import pytest

from slotwise.corpora import Corpus
from slotwise.dialogue import Dialogue, DialogueAct, Domain, Labels, Schema, Slot, Turn
from slotwise.errors import SlotwiseError
from slotwise.metrics import PredictedTurn, Prediction, score
from slotwise.metrics.comparison import compare

SLOTS = (
    Slot("food", values=("european", "modern european", "sri lankan", "thai")),
    Slot("area", values=("north", "south")),
    Slot("name", informable=False, names_row=True),
    Slot("phone", informable=False),
    Slot("postcode", informable=False),
)
TABLES = {"cafe": [{"name": "Amber Fork", "food": "thai", "area": "north", "phone": "01632 960001"}]}


def talk(gold, predicted):
    """Each turn is the cafe's values, a reply and, in the gold, the reply's act."""
    labels = tuple(
        Labels({"cafe": wanted}, response=reply, domain="cafe", response_acts=tuple(map(DialogueAct, acts)))
        for wanted, reply, *acts in gold
    )
    dialogue = Dialogue("1", (Turn("", ""),) * len(gold), labels)
    corpus = Corpus("cafes", Schema((Domain("cafe", SLOTS),)), {"test": lambda: [dialogue]}, tables=TABLES)
    turns = tuple(PredictedTurn({"cafe": wanted}, response=reply) for wanted, reply, *_ in predicted)
    return corpus, [Prediction("1", turns)]


def scored(protocol, gold, predicted):
    corpus, predictions = talk(gold, predicted)
    return score(corpus, "test", predictions, protocol=protocol).metrics


@pytest.mark.parametrize(("protocol", "lead"), [("sequicity", "entity_match"), ("zsdg", "entity_f1")])
def test_a_comparison_has_the_protocols_own_figures(protocol, lead):
    gold = [({"food": "thai"}, "Amber Fork has thai food.", "inform")]
    outputs = [({"food": "european"}, "[name] has european food.")], [({"food": "thai"}, "[name] has thai food.")]
    (corpus, first), (_, second) = (talk(gold, each) for each in outputs)
    found = compare(corpus, "test", first, second, protocol=protocol).metrics
    assert {name: each.first for name, each in found.items()} == scored(protocol, gold, outputs[0])
    assert {name: each.second for name, each in found.items()} == scored(protocol, gold, outputs[1])
    assert found[lead].difference > 0


@pytest.mark.parametrize(
    ("gold", "predicted", "lenient", "strict"),
    [
        ({"food": "thai"}, {"food": "thai", "area": "dontcare"}, 100, 100),
        ({"food": "modern european"}, {"food": "european"}, 100, 0),
        ({"food": "sri lankan", "area": "north"}, {"area": "north"}, 100, 0),
        ({"food": "thai"}, {"area": "thai"}, 100, 0),
        ({"food": "thai"}, {"food": "thai", "area": "north"}, 0, 0),
    ],
)
def test_only_the_strict_match_keeps_values_whole(gold, predicted, lenient, strict):
    turns = [(gold, "Try Amber Fork.")], [(predicted, "try [name].")]
    assert (scored("sequicity", *turns)["entity_match"], scored("strict", *turns)["entity_match"]) == (lenient, strict)


@pytest.mark.parametrize("protocol", ["strict", "sequicity"])
def test_the_match_is_taken_at_the_last_reply_with_a_placeholder(protocol):
    gold = [({"food": "thai"}, "Try Amber Fork."), ({"food": "thai"}, "Goodbye.")]
    for last, match in (("goodbye.", 100), ("call [phone].", 0)):
        predicted = [({"food": "thai"}, "try [name]."), ({"food": "european"}, last)]
        assert scored(protocol, gold, predicted)["entity_match"] == match


@pytest.mark.parametrize("protocol", ["strict", "sequicity"])
def test_success_compares_the_dialogues_placeholders_but_the_name(protocol):
    gold = [({"food": "thai"}, "Amber Fork has Thai food in the north."), ({"food": "thai"}, "Call 01632 960001.")]
    predicted = [({"food": "thai"}, "thai food: [phone], [phone]."), ({"food": "thai"}, "it is at [postcode].")]
    # Food and phone are right, the area is missing and the postcode is one too many.
    assert scored(protocol, gold, predicted)["success_f1"] == pytest.approx(100 * 2 / 3)


def test_an_invented_value_counts_as_its_placeholder_only_in_the_papers_protocol():
    turns = [({"food": "thai"}, "It is in the north, you see.")], [({"food": "thai"}, "it is in the south, you see.")]
    assert (scored("sequicity", *turns)["success_f1"], scored("strict", *turns)["success_f1"]) == (100, 0)


SPOKEN = [
    ({}, "Which area would you like?", "request"),
    ({}, "QUERY #food modern european #area north GOALS #name", "query"),
    ({}, "Amber Fork is a good place.", "inform"),
]


def test_the_references_score_100_by_zsdgs_metrics():
    metrics = scored("zsdg", SPOKEN, SPOKEN)
    assert metrics == pytest.approx(dict.fromkeys(["bleu", "entity_f1", "kb_f1", "act_f1", "beak"], 100))


def test_zsdgs_metrics_by_hand():
    replies = [
        "thai is a good place.",
        "query #food european #area north north goals #name",
        "amber fork is a good place.",
    ]
    metrics = scored("zsdg", SPOKEN, [({}, reply) for reply in replies])
    # One of the two entities said is the one wanted. Six of eight in the query are among the seven wanted.
    expected = {"entity_f1": 200 * 1 / 3, "kb_f1": 200 * 6 / 15, "act_f1": 200 * 2 / 6}
    assert {name: metrics[name] for name in expected} == pytest.approx(expected)
    assert metrics["beak"] ** 4 == pytest.approx(metrics["bleu"] * (200 / 3) * 80 * (200 / 3))


def test_without_queries_and_acts_there_is_no_beak():
    turns = [({}, "Amber Fork is a good place.")]
    assert list(scored("zsdg", turns, turns)) == ["bleu", "entity_f1"]


@pytest.mark.parametrize("protocol", ["sequicity", "zsdg"])
def test_a_protocol_of_replies_needs_them(protocol):
    with pytest.raises(SlotwiseError, match="scores replies"):
        scored(protocol, SPOKEN, [({}, None)] * 3)
