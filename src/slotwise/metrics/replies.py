"""The replies' metrics: BLEU, with inform, success and length where the corpus has goals, and else Sequicity's two."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from slotwise.corpora import CHOICE, PLACEHOLDER, Corpus, Delexicaliser
from slotwise.dialogue import DONTCARE, Dialogue, flatten
from slotwise.metrics import entities
from slotwise.metrics.bleu import bleu_counts, bleu_of
from slotwise.metrics.pairing import Pair
from slotwise.metrics.placeholders import with_common_names
from slotwise.metrics.predictions import PredictedTurn
from slotwise.metrics.protocols import meanings
from slotwise.metrics.result import Bootstrap, Counted, bootstrap
from slotwise.metrics.task import outcome
from slotwise.metrics.venues import Venues

OWN_REFERENCES = "bleu:own delexicalisation"
# Toolkits differ in whether they set punctuation and endings ("hotel -s") apart, so neither counts.
_WORD = re.compile(r'(?<!\S)["(£$€]*\w')


class ReplyScores(NamedTuple):
    figures: Bootstrap
    human: dict[str, float]
    signature: str


def score_replies(corpus: Corpus, pairs: Sequence[Pair]) -> ReplyScores:
    counted, human = count_replies(corpus, pairs)
    return ReplyScores(bootstrap(counted), human, replies_signature(corpus, pairs))


def count_replies(corpus: Corpus, pairs: Sequence[Pair]) -> tuple[Counted, dict[str, float]]:
    """With the inform, success and length of the corpus's own replies."""
    delexicalise = Delexicaliser(corpus.schema, corpus.tables)
    humans = [_as_prediction(delexicalise(dialogue)) for dialogue, _ in pairs]
    if not _has_goals(corpus, pairs):
        counts = [
            _entity_counts(corpus, human, list(map(_with_own_values_named, prediction.turns)))
            for human, (_, prediction) in zip(humans, pairs, strict=True)
        ]
        return Counted(counts, entities.figures), {}
    venues = Venues(corpus)
    counts, human_counts = [], []
    for human, (dialogue, prediction) in zip(humans, pairs, strict=True):
        goal = corpus.goals.get(dialogue.id)
        task = [1, *outcome(goal, prediction.turns, venues)] if goal else [0, 0, 0]
        counts.append(task + _length_counts(prediction.turns) + _text_counts(human, prediction.turns))
        human_counts.append(([1, *outcome(goal, human, venues)] if goal else [0, 0, 0]) + _length_counts(human))
    of_humans = np.sum(human_counts, axis=0).tolist()
    return Counted(counts, _figures), _rates(*of_humans[:3]) | _length(*of_humans[3:])


def replies_signature(corpus: Corpus, pairs: Sequence[Pair]) -> str:
    return f"domains:{_origin_of_domains(pairs)}|{OWN_REFERENCES}" if _has_goals(corpus, pairs) else OWN_REFERENCES


def _has_goals(corpus: Corpus, pairs: Sequence[Pair]) -> bool:
    return any(dialogue.id in corpus.goals for dialogue, _ in pairs)


def _text_counts(human: Sequence[PredictedTurn], predicted: Sequence[PredictedTurn]) -> list[int]:
    known = [at for at, turn in enumerate(human) if turn.response is not None]
    return bleu_counts(*([turns[at].response or "" for at in known] for turns in (predicted, human)))


def _length_counts(turns: Sequence[PredictedTurn]) -> list[int]:
    """Words and replies. A placeholder is one word."""
    replies = [with_common_names(turn.response) for turn in turns if turn.response is not None]
    return [sum(len(_WORD.findall(reply)) for reply in replies), len(replies)]


def _entity_counts(corpus: Corpus, human: Sequence[PredictedTurn], predicted: Sequence[PredictedTurn]) -> list[int]:
    """Values are whole and in their slots, and every placeholder counts but the number of matches."""

    def said(turn: PredictedTurn) -> entities.Said:
        values = {(key, meaning) for key, meaning in meanings(corpus, turn.state).items() if meaning != DONTCARE}
        return entities.Said(values, set(PLACEHOLDER.findall((turn.response or "").lower())) - {CHOICE})

    known = [at for at, turn in enumerate(human) if turn.response is not None]
    gold, given = ([said(turns[at]) for at in known] for turns in (human, predicted))
    return entities.counts(gold, given) + _text_counts(human, predicted)


def _with_own_values_named(turn: PredictedTurn) -> PredictedTurn:
    """A system may say its state back in words, where the reference has placeholders."""
    reply = turn.response or ""
    values = [(key, value) for key, value in flatten(turn.state).items() if isinstance(value, str)]
    for key, value in sorted(values, key=lambda pair: -len(pair[1])):
        placeholder = f"[{key.partition('.')[2]}]".replace("\\", "\\\\")
        reply = re.sub(rf"(?<![\w[]){re.escape(value)}(?=(?:ly|s)?\b)", placeholder, reply, flags=re.IGNORECASE)
    return replace(turn, response=reply)


def _as_prediction(dialogue: Dialogue) -> list[PredictedTurn]:
    return [PredictedTurn(labels.state or {}, response=labels.response) for labels in dialogue.labels]


def _origin_of_domains(pairs: Sequence[Pair]) -> str:
    turns = (turn for _, prediction in pairs for turn in prediction.turns)
    return "predicted" if any(turn.domain or turn.active_domains is not None for turn in turns) else "inferred"


def _figures(sums: Sequence[int]) -> dict[str, float]:
    rates, length, bleu = _rates(*sums[:3]), _length(*sums[3:5]), bleu_of(sums[5:])
    combined = {"combined": (rates["inform"] + rates["success"]) / 2 + bleu} if rates else {}
    return {**rates, "bleu": bleu, **combined, **length}


def _length(words: int, replies: int) -> dict[str, float]:
    return {"reply_words": words / replies} if replies else {}


def _rates(goals: int, informed: int, succeeded: int) -> dict[str, float]:
    return {"inform": 100 * informed / goals, "success": 100 * succeeded / goals} if goals else {}
