"""The standardised MultiWOZ evaluator's prediction format: `{"sng0073": [{"response": ..., "state": ...}]}`."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from slotwise.corpora.corpus import first_repeat
from slotwise.corpora.readers.multiwoz_schema import SLOTS
from slotwise.corpora.readers.release import slot_name
from slotwise.dialogue import State, flatten, nest
from slotwise.errors import SlotwiseError, invalid
from slotwise.metrics.predictions import PredictedTurn, Prediction
from slotwise.metrics.task import active_domains

_MULTIWOZ_ID = re.compile(r"((?:s?sng|p?mul|woz)\d+)(?:\.json)?", re.IGNORECASE)
_SHORT_SLOTS = {"arrive": "arriveby", "leave": "leaveat"}
_SHAPE = 'Write one object, with a list of turns under each id: {"sng0073": [{"state": {}, "response": "..."}]}.'


def from_standard(text: str, path: Path) -> list[Prediction]:
    """MultiWOZ's ids and slots are given the corpus's own names. Any other corpus's stay as they are."""

    def refuse_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            raise SlotwiseError(f"{path}: the key {first_repeat(key for key, _ in pairs)!r} is repeated. Keep one.")
        return found

    try:
        dialogues = json.loads(text, object_pairs_hook=refuse_repeats)
    except json.JSONDecodeError as error:
        raise SlotwiseError(f"{path}, line {error.lineno}: not JSON ({error.msg}). {_SHAPE}") from error
    if not isinstance(dialogues, dict) or not all(isinstance(turns, list) for turns in dialogues.values()):
        raise SlotwiseError(f"{path}: not in the standardised evaluator's format. {_SHAPE}")
    adapter = TypeAdapter(PredictedTurn)
    predictions = []
    for id_, records in dialogues.items():
        turns = [_turn(adapter, it, f"{path}, dialogue {id_!r}, turn {at}") for at, it in enumerate(records, start=1)]
        if found := _MULTIWOZ_ID.fullmatch(id_):
            predictions.append(Prediction(f"{found[1].upper()}.json", tuple(map(_in_our_names, turns))))
        else:
            predictions.append(Prediction(id_, tuple(turns)))
    return predictions


def to_standard(predictions: Sequence[Prediction]) -> dict[str, list[dict[str, Any]]]:
    """The evaluator ignores the keys that it does not know, so nothing is lost."""
    if (id_ := first_repeat(prediction.id for prediction in predictions)) is not None:
        raise SlotwiseError(f"The predictions repeat dialogue {id_!r}. Keep one for each dialogue.")
    has_domains = any(turn.domain for prediction in predictions for turn in prediction.turns)
    written = {}
    for prediction in predictions:
        records = [turn.to_dict() for turn in prediction.turns]
        # It discards every turn's domains if one turn has none, so the gaps are filled as our scorer fills them.
        for record, domains in zip(records, active_domains(prediction.turns), strict=True) if has_domains else ():
            record.pop("domain", None)
            record["active_domains"] = domains
        found = _MULTIWOZ_ID.fullmatch(prediction.id)
        written[found[1].lower() if found else prediction.id] = records
    return written


def _turn(adapter: TypeAdapter[PredictedTurn], record: Any, place: str) -> PredictedTurn:
    if isinstance(record, dict) and record.get("state") is None:
        raise SlotwiseError(f"{place} has no state, and the gold one is never used instead. Add the predicted state.")
    try:
        turn = adapter.validate_python(record)
    except ValidationError as error:
        raise invalid(place, error) from error
    if turn.active_domains and len(turn.active_domains) == 1:
        return replace(turn, domain=turn.active_domains[0], active_domains=None)
    return turn


def _in_our_names(turn: PredictedTurn) -> PredictedTurn:
    """Generative systems now and then invent a slot, such as a taxi's food. Such a turn is counted as unparsable."""
    state = _renamed(turn.state)
    is_malformed = not SLOTS.issuperset(flatten(state))
    return replace(
        turn, state=state, draft=turn.draft and _renamed(turn.draft), unparsable=turn.unparsable or is_malformed
    )


def _renamed(state: State) -> State:
    def our_key(key: str) -> str:
        domain, _, slot = slot_name(key).partition(".")
        booking = f"{domain}.book{slot}"
        return booking if booking in SLOTS else f"{domain}.{_SHORT_SLOTS.get(slot, slot)}"

    return nest({our_key(key): value for key, value in flatten(state).items()})
