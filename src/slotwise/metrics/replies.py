"""The replies' metrics: BLEU and, where the corpus has goals, inform, success and their combined score."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from slotwise.corpora import Corpus, Delexicaliser
from slotwise.dialogue import Dialogue
from slotwise.metrics.bleu import bleu_counts, bleu_of
from slotwise.metrics.pairing import Pair
from slotwise.metrics.predictions import PredictedTurn
from slotwise.metrics.result import middle_95, resampled_sums
from slotwise.metrics.task import outcome
from slotwise.metrics.venues import Venues


class ReplyScores(NamedTuple):
    metrics: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    human: dict[str, float]
    signature: str


def score_replies(corpus: Corpus, pairs: Sequence[Pair]) -> ReplyScores:
    delexicalise, venues = Delexicaliser(corpus.schema, corpus.tables), Venues(corpus)
    origin = _origin_of_domains(pairs)
    has_goals = any(dialogue.id in corpus.goals for dialogue, _ in pairs)
    task_counts, human_counts, text_counts = [], [], []
    for dialogue, prediction in pairs:
        human = _as_prediction(delexicalise(dialogue))
        goal = corpus.goals.get(dialogue.id)
        task_counts.append([1, *outcome(goal, prediction.turns, venues)] if goal else [0, 0, 0])
        human_counts.append([1, *outcome(goal, human, venues)] if goal else [0, 0, 0])
        known = [at for at, turn in enumerate(human) if turn.response is not None]
        text_counts.append(
            bleu_counts(*([turns[at].response or "" for at in known] for turns in (prediction.turns, human)))
        )

    counts = np.hstack([task_counts, text_counts])  # (dialogues, 3 + BLEU's)
    metrics = _figures(counts.sum(axis=0).tolist())
    resampled = [_figures(sums) for sums in resampled_sums(counts).tolist()]
    return ReplyScores(
        metrics,
        {name: middle_95([figures[name] for figures in resampled if name in figures]) for name in metrics},
        _rates(*np.sum(human_counts, axis=0).tolist()),
        f"domains:{origin}|bleu:own delexicalisation" if has_goals else "bleu:own delexicalisation",
    )


def _as_prediction(dialogue: Dialogue) -> list[PredictedTurn]:
    return [PredictedTurn(labels.state or {}, response=labels.response) for labels in dialogue.labels]


def _origin_of_domains(pairs: Sequence[Pair]) -> str:
    turns = (turn for _, prediction in pairs for turn in prediction.turns)
    return "predicted" if any(turn.domain or turn.active_domains is not None for turn in turns) else "inferred"


def _figures(sums: Sequence[int]) -> dict[str, float]:
    rates, bleu = _rates(*sums[:3]), bleu_of(sums[3:])
    if not rates:
        return {"bleu": bleu}
    return {**rates, "bleu": bleu, "combined": (rates["inform"] + rates["success"]) / 2 + bleu}


def _rates(goals: int, informed: int, succeeded: int) -> dict[str, float]:
    return {"inform": 100 * informed / goals, "success": 100 * succeeded / goals} if goals else {}
