"""DSTC2's featured metrics: accuracy, L2 and correct accepts, of goals, requests and method, under schedule 2."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from slotwise.corpora import Corpus
from slotwise.dialogue import Dialogue, Distribution, State, flatten, nest
from slotwise.dialogue.spoken import INFORMING, method_of, with_slots_named
from slotwise.errors import SlotwiseError
from slotwise.metrics.pairing import Pair
from slotwise.metrics.predictions import PredictedTurn
from slotwise.metrics.protocols import meanings
from slotwise.metrics.result import Bootstrap, resamples

_FALSE_ACCEPTS = 0.05


class Due(NamedTuple):
    """What schedule 2 scores at one turn."""

    goals: bool
    requests: frozenset[str]
    method: bool


class Decision(NamedTuple):
    is_right: bool
    confidence: float
    """The probability given to the top hypothesis."""
    l2: float


class ChallengeScores(NamedTuple):
    figures: Bootstrap
    turns: int
    """Those at which the joint goal is scored."""


def score_challenge(corpus: Corpus, pairs: Sequence[Pair]) -> ChallengeScores:
    if not any(turn.slu for dialogue, _ in pairs for turn in dialogue.turns):
        raise SlotwiseError(
            f"The dstc2 protocol chooses turns by their `slu` lists, and {corpus.name} has none. Use strict."
        )
    predicted = [turn for _, prediction in pairs for turn in prediction.turns]
    has_requests = any(turn.requests is not None or turn.request_probabilities for turn in predicted)
    has_methods = any(turn.methods for turn in predicted)
    informable = {key for key, slot in corpus.schema.slots.items() if slot.informable}
    decisions: dict[str, list[tuple[int, Decision]]] = {"joint_goal": [], "request": [], "method": []}
    for number, (dialogue, prediction) in enumerate(pairs):
        for due, labels, turn in zip(schedule_2(dialogue, informable), dialogue.labels, prediction.turns, strict=True):
            if due.goals and labels.state is not None:
                decisions["joint_goal"].append((number, _goal_decision(corpus, labels.state, turn)))
            for key in sorted(due.requests) if has_requests and labels.requests is not None else ():
                asked = completed([(True, request_probabilities(turn).get(key, 0))], False)
                decisions["request"].append((number, _decision([(asked, key in (labels.requests or ()))])))
            if due.method and has_methods and labels.method is not None:
                methods = completed((turn.methods or {}).items(), None)
                decisions["method"].append((number, _decision([(methods, labels.method)])))

    summaries = [_summariser(component, made) for component, made in decisions.items() if made]

    def figures(draws: NDArray[np.int64]) -> dict[str, float]:
        return {name: figure for summary in summaries for name, figure in summary(draws).items()}

    resampled = [figures(np.bincount(numbers, minlength=len(pairs))) for numbers in resamples(len(pairs))]
    return ChallengeScores(Bootstrap(figures(np.ones(len(pairs), np.int64)), resampled), len(decisions["joint_goal"]))


def schedule_2(dialogue: Dialogue, informable: set[str]) -> Iterator[Due]:
    """A thing is scored once it has come up in the SLU's output or in a confirmation; a request, until answered."""
    due = Due(goals=False, requests=frozenset(), method=False)
    for turn in dialogue.turns:
        system_acts = turn.system_acts or ()
        heard = [act for acts, _ in turn.slu for act in with_slots_named(acts, system_acts)]
        raised = {slot for _, slot, value in heard if value} | {slot for act, slot, _ in system_acts if "conf" in act}
        answered = {slot for act, slot, _ in system_acts if act in INFORMING}
        due = Due(
            due.goals or not informable.isdisjoint(raised),
            due.requests - answered | {slot for act, slot, _ in heard if act == "request"},
            due.method or any(method_of(acts) != "none" for acts, _ in turn.slu),
        )
        yield due


def slot_distributions(turn: PredictedTurn) -> dict[str, Distribution]:
    """The turn's own, and certainty for any other slot of its state."""
    certain: dict[str, Distribution] = {key: [(value, 1.0)] for key, value in flatten(turn.state).items()}
    return certain | (turn.distributions or {})


def request_probabilities(turn: PredictedTurn) -> dict[str, float]:
    return dict.fromkeys(turn.requests or (), 1.0) | (turn.request_probabilities or {})


def completed(probabilities: Iterable[tuple[Hashable, float]], rest: Hashable) -> dict[Hashable, float]:
    """A distribution that sums to one: what is missing goes to `rest`, and an excess is scaled away."""
    whole: defaultdict[Hashable, float] = defaultdict(float)
    for outcome, probability in probabilities:
        whole[outcome] += max(probability, 0)
    total = sum(whole.values())
    whole[rest] += max(1 - total, 0)
    return {outcome: probability / max(total, 1) for outcome, probability in whole.items()}


def _goal_decision(corpus: Corpus, gold: State, turn: PredictedTurn) -> Decision:
    truth = meanings(corpus, gold)
    if turn.joint is not None:
        states = ((frozenset(meanings(corpus, state).items()), probability) for state, probability in turn.joint)
        return _decision([(completed(states, frozenset()), frozenset(truth.items()))])
    given = slot_distributions(turn)
    parts = []
    for key in sorted({*given, *truth}):
        values = [
            (None if value is None else meanings(corpus, nest({key: value})).get(key), probability)
            for value, probability in given.get(key, ())
        ]
        parts.append((completed(values, None), truth.get(key)))
    return _decision(parts)


def _decision(parts: Sequence[tuple[Mapping[Hashable, float], Hashable]]) -> Decision:
    """Of the product of independent distributions, each given with its true outcome."""
    on_truth = math.prod(distribution.get(truth, 0) for distribution, truth in parts)
    squares = math.prod(sum(share**2 for share in distribution.values()) for distribution, _ in parts)
    return Decision(
        all(max(distribution, key=distribution.__getitem__) == truth for distribution, truth in parts),
        math.prod(max(distribution.values()) for distribution, _ in parts),
        (1 - on_truth) ** 2 + squares - on_truth**2,
    )


def _summariser(
    component: str, made: Sequence[tuple[int, Decision]]
) -> Callable[[NDArray[np.int64]], dict[str, float]]:
    """From decisions and their dialogues' numbers, the metrics as a function of how often each dialogue is drawn."""
    rows = np.array([(number, *decision) for number, decision in sorted(made, key=lambda it: -it[1].confidence)])
    owners, right, confidence, l2 = rows[:, 0].astype(int), rows[:, 1], rows[:, 2], rows[:, 3]
    # A threshold cannot part decisions that are equally confident.
    cuts = np.append(np.diff(confidence) != 0, True)

    def figures(draws: NDArray[np.int64]) -> dict[str, float]:
        counts = draws[owners]
        if not (whole := counts.sum()):
            return {}
        accepted, mistaken = np.cumsum(counts * right)[cuts], np.cumsum(counts * (1 - right))[cuts]
        tolerable = accepted[mistaken <= _FALSE_ACCEPTS * mistaken[-1]]
        shares = {
            "accuracy": accepted[-1] / whole,
            "l2": counts @ l2 / whole,
            "ca05": tolerable.max(initial=0) / max(accepted[-1], 1),
        }
        return {f"{component}_{name}": 100 * float(share) for name, share in shares.items()}

    return figures
