"""Predictions published with MultiWOZ's, DSTC2's and Sequicity's own scorers score as they do there."""

import csv
import re
from collections import defaultdict
from functools import cache

import pytest

from slotwise.corpora import RELEASES, data_folder, load_corpus
from slotwise.metrics import PredictedTurn, Prediction, read_predictions, score

# PPTOD's file lacks a turn of this dialogue, and MinTL's the whole of that one.
INCOMPLETE = {"pptod": ["PMUL3688.json"], "ubar": [], "mintl": ["MUL0789.json"]}
UNEXPLAINED = pytest.mark.xfail(strict=True, reason="we agree with the leaderboard, which is two points lower")


@pytest.fixture(scope="module")
def scored():
    if not RELEASES["multiwoz21"].is_present:
        pytest.skip("$SLOTWISE_DATA has no multiwoz21")
    corpus = load_corpus("multiwoz21")

    @cache
    def result(system):
        path = data_folder() / "reference" / "multiwoz" / f"{system}.json"
        if not path.is_file():
            pytest.skip(f"$SLOTWISE_DATA has no reference/multiwoz/{path.name}")
        return score(corpus.without("test", INCOMPLETE[system]), "test", read_predictions(path))

    return result


def rates(figures):
    return figures["inform"], figures["success"]


@pytest.mark.parametrize(
    ("system", "known"), [("pptod", (83.1, 72.7)), ("ubar", (83.4, 70.3)), ("mintl", (73.7, 65.4))]
)
def test_the_leaderboard(scored, system, known):
    assert rates(scored(system).metrics) == pytest.approx(known, abs=0.5)


@pytest.mark.parametrize(
    ("system", "known"),
    [("pptod", (82.9, 72.6)), pytest.param("ubar", (85.6, 72.3), marks=UNEXPLAINED), ("mintl", (73.4, 65.9))],
)
def test_the_evaluator_with_goals_from_multiwoz21(scored, system, known):
    assert rates(scored(system).metrics) == pytest.approx(known, abs=0.5)


def test_our_delexicalisation_keeps_the_human_score(scored):
    assert rates(scored("ubar").human) == pytest.approx((93.7, 90.9), abs=1.5)


@pytest.fixture(scope="module")
def dstc2():
    if not RELEASES["dstc2"].is_present:
        pytest.skip("$SLOTWISE_DATA has no dstc2")
    return load_corpus("dstc2")


@pytest.mark.parametrize(
    ("tracker", "known"),
    [("baseline", (0.6190525, 0.8841813, 0.8930624)), ("focus", (0.7192693, 0.8786248, 0.8669951))],
)
def test_the_dstc2_organisers_trackers(dstc2, tracker, known):
    path = data_folder() / "reference" / "dstc2" / f"{tracker}_test.json"
    if not path.is_file():
        pytest.skip(f"$SLOTWISE_DATA has no reference/dstc2/{path.name}")
    result = score(dstc2, "test", read_predictions(path), protocol="dstc2")
    accuracies = [result.metrics[f"{part}_accuracy"] / 100 for part in ("joint_goal", "request", "method")]
    assert accuracies == pytest.approx(known, abs=1e-7)
    assert result.turns == 9689


def authors_outputs(corpus, name):
    """Their spans have no slot names, and the protocol needs none, so every value goes into one slot."""
    path = data_folder() / "reference" / "sequicity" / name
    if not path.is_file():
        pytest.skip(f"$SLOTWISE_DATA has no reference/sequicity/{name}")
    domain, slot = next(key for key, slot in corpus.schema.slots.items() if slot.informable).split(".")
    turns = defaultdict(list)
    for row in csv.DictReader(path.read_text().partition("START_CSV_SECTION\n")[2].splitlines()):
        span = row["generated_bspan"].partition("EOS_Z1")[0].replace(";", "").strip()
        reply = re.sub(r"(\w+)_SLOT", r"[\1]", re.sub(r"<go> | (?='|n't)", "", row["generated_response"]))
        turns[int(row["dial_id"])].append(PredictedTurn({domain: {slot: span}} if span else {}, response=reply))
    for dialogue, number in zip(corpus.split("test"), sorted(turns), strict=True):
        given = iter(turns[number])
        whole = (PredictedTurn({}) if labels.response is None else next(given) for labels in dialogue.labels)
        yield Prediction(dialogue.id, tuple(whole))


@pytest.mark.parametrize(
    ("corpus", "file", "published", "slack"),
    [
        ("camrest676", "camrest-rl.csv", (92.7, 85.4, 25.3), 0.7),
        # Their labels and references differ from the release's: docs/scoring.md has the gap.
        ("kvret", "kvret-rl.csv", (84.5, 81.1, 21.9), 4.5),
    ],
)
def test_sequicitys_own_outputs(corpus, file, published, slack):
    if not RELEASES[corpus].is_present:
        pytest.skip(f"$SLOTWISE_DATA has no {corpus}")
    loaded = load_corpus(corpus)
    metrics = score(loaded, "test", list(authors_outputs(loaded, file)), protocol="sequicity").metrics
    assert [metrics[name] for name in ("entity_match", "success_f1", "bleu")] == pytest.approx(published, abs=slack)
