"""Matching predictions to dialogues, and refusing any that are not whole."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from slotwise.corpora import Corpus
from slotwise.dialogue import Dialogue, Labels, Schema, flatten
from slotwise.errors import SlotwiseError, unknown
from slotwise.metrics.predictions import Prediction

Pair = tuple[Dialogue, Prediction]


def pair_split(corpus: Corpus, split: str, predictions: Iterable[Prediction], limit: int | None = None) -> list[Pair]:
    """For a split, or its first `limit` dialogues. Predictions for those that the corpus leaves out are passed over."""
    wanted = [prediction for prediction in predictions if prediction.id not in corpus.left_out]
    return _pair_up(corpus.split(split)[:limit], wanted, corpus.schema, f"{corpus.name} {split}")


def _pair_up(
    dialogues: Sequence[Dialogue], predictions: Sequence[Prediction], schema: Schema, split: str
) -> list[Pair]:
    """Each dialogue with its one prediction. Nothing is skipped or filled in."""
    counts = Counter(prediction.id for prediction in predictions)
    ids = {dialogue.id for dialogue in dialogues}
    if repeated := [id_ for id_, count in counts.items() if count > 1]:
        raise SlotwiseError(f"The predictions repeat {_some(repeated)}. Keep one line for each dialogue.")
    if foreign := [id_ for id_ in counts if id_ not in ids]:
        like = f", whose ids are like {dialogues[0].id!r}" if dialogues else ""
        raise SlotwiseError(f"The predictions have {_some(foreign)} not in {split}{like}. Check the split and the ids.")
    if missing := [dialogue.id for dialogue in dialogues if dialogue.id not in counts]:
        raise SlotwiseError(
            f"The predictions are missing {_some(missing)} of {split}. "
            "Predict every dialogue, or name each to leave out with `score --without ID`."
        )
    by_id = {prediction.id: prediction for prediction in predictions}
    for dialogue in dialogues:
        _check_turns(dialogue, by_id[dialogue.id], schema)
    return [(dialogue, by_id[dialogue.id]) for dialogue in dialogues]


def has_replies(pairs: Sequence[Pair]) -> bool:
    return is_predicted("response", pairs, lambda labels: labels.response is not None)


def is_predicted(
    field: Literal["draft", "response"], pairs: Sequence[Pair], is_scored: Callable[[Labels], bool]
) -> bool:
    """Whether the scored turns have this optional field. If one has it, all must."""
    turns = [
        (dialogue.id, number, getattr(turn, field) is not None)
        for dialogue, prediction in pairs
        for number, (labels, turn) in enumerate(zip(dialogue.labels, prediction.turns, strict=True), start=1)
        if is_scored(labels)
    ]
    if not any(is_given for _, _, is_given in turns):
        return False
    for id_, number, is_given in turns:
        if not is_given:
            raise SlotwiseError(
                f"The prediction for dialogue {id_!r}, turn {number} has no {field}, though others have. "
                "Give one at every turn, or at none."
            )
    return True


def _check_turns(dialogue: Dialogue, prediction: Prediction, schema: Schema) -> None:
    place = f"The prediction for dialogue {dialogue.id!r}"
    if len(prediction.turns) != len(dialogue.turns):
        raise SlotwiseError(
            f"{place} has {len(prediction.turns)} turns, but the dialogue has {len(dialogue.turns)}. "
            "Give one for each user turn, or leave the dialogue out with `score --without ID`."
        )
    for number, turn in enumerate(prediction.turns, start=1):
        for key in (*flatten(turn.state), *(turn.requests or ()), *(turn.distributions or ())):
            # Output known to be malformed may name any slot, which is then simply wrong.
            if key not in schema.slots and not turn.unparsable:
                raise unknown("slot", key, schema.slots, place=f"{place}, turn {number}")


def _some(ids: Sequence[str]) -> str:
    shown = ", ".join(map(repr, ids[:3])) + (", ..." if len(ids) > 3 else "")
    return f"{len(ids)} dialogue{'s' * (len(ids) > 1)} ({shown})"
