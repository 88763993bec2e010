"""The tracker-output format of DSTC2, which the challenge's own scorer reads."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, FiniteFloat, ValidationError

from slotwise.corpora.readers.dstc2 import DOMAIN
from slotwise.dialogue import State, Value, flatten, nest
from slotwise.errors import invalid
from slotwise.metrics.challenge import completed, request_probabilities, slot_distributions
from slotwise.metrics.predictions import PredictedTurn, Prediction


class TrackerRun(NamedTuple):
    dataset: str
    seconds: float


class _Record(BaseModel):
    model_config = ConfigDict(alias_generator=lambda name: name.replace("_", "-"), defer_build=True)


class _JointGoal(_Record):
    slots: dict[str, str]
    score: FiniteFloat


class _Turn(_Record):
    goal_labels: dict[str, dict[str, FiniteFloat]]
    goal_labels_joint: list[_JointGoal] | Literal["independent"] = "independent"
    requested_slots: dict[str, FiniteFloat] = {}
    method_label: dict[str, FiniteFloat] = {}


class _Session(_Record):
    session_id: str
    turns: list[_Turn]


class _Output(_Record):
    sessions: list[_Session]


def from_tracker_output(text: str, path: Path) -> list[Prediction]:
    try:
        sessions = _Output.model_validate_json(text).sessions
    except ValidationError as error:
        raise invalid(f"{path}, read as DSTC2 tracker output", error) from error
    return [Prediction(session.session_id, tuple(map(_read_turn, session.turns))) for session in sessions]


def to_tracker_output(predictions: Iterable[Prediction], run: TrackerRun) -> dict[str, Any]:
    sessions = [{"session-id": each.id, "turns": list(map(_written_turn, each.turns))} for each in predictions]
    return {"dataset": run.dataset, "wall-time": run.seconds, "sessions": sessions}


def _read_turn(turn: _Turn) -> PredictedTurn:
    goals = {_key(slot): values for slot, values in turn.goal_labels.items()}
    requested = {_key(slot): probability for slot, probability in turn.requested_slots.items()}
    modes = {key: _mode(values) for key, values in goals.items()}
    state, joint = nest({key: value for key, value in modes.items() if value is not None}), None
    if turn.goal_labels_joint != "independent":
        joint = [(_state(goal.slots), goal.score) for goal in turn.goal_labels_joint]
        likeliest = _mode(dict(enumerate(score for _, score in joint)))
        state = {} if likeliest is None else joint[likeliest][0]
    return PredictedTurn(
        state,
        tuple(key for key, probability in requested.items() if probability >= 0.5),
        distributions={key: list(values.items()) for key, values in goals.items()},
        joint=joint,
        request_probabilities=requested,
        methods=turn.method_label or None,
    )


def _written_turn(turn: PredictedTurn) -> dict[str, Any]:
    written: dict[str, Any] = {
        # The format holds single values only, so the probability of a constraint goes to "unset".
        "goal-labels": {
            _slot(key): {value: probability for value, probability in values if isinstance(value, str)}
            for key, values in slot_distributions(turn).items()
        },
        "requested-slots": {_slot(key): probability for key, probability in request_probabilities(turn).items()},
        "method-label": turn.methods or {},
    }
    if turn.joint is not None:
        written["goal-labels-joint"] = [
            {"slots": {_slot(key): value for key, value in flatten(state).items()}, "score": score}
            for state, score in turn.joint
        ]
    return written


def _mode(probabilities: Mapping[Any, float]) -> Any:
    whole = completed(probabilities.items(), None)
    return max(whole, key=whole.__getitem__)


def _state(slots: Mapping[str, Value]) -> State:
    return nest({_key(slot): value for slot, value in slots.items()})


def _key(slot: str) -> str:
    return f"{DOMAIN}.{slot}"


def _slot(key: str) -> str:
    return key.partition(".")[2]
