"""What a system predicted for a dialogue, and the files that hold it. They have no room for corpus text or labels."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, TypeAdapter, with_config

from slotwise.corpora.lines import WrittenState, read_lines, write_lines


@dataclass(frozen=True)
class PredictedTurn:
    state: WrittenState
    requests: tuple[str, ...] | None = None
    """None if the system does not predict requests."""
    response: str | None = None
    """The reply, delexicalised."""
    unparsable: bool = False
    draft: WrittenState | None = None
    """The state before the system amended it."""
    domain: str | None = None
    """The domain that the reply is about."""

    def to_dict(self) -> dict[str, Any]:
        fields = {**vars(self), "unparsable": self.unparsable or None}
        return {name: value for name, value in fields.items() if value is not None}


# Other keys are ignored, so that a file of labelled dialogues, or another toolkit's output, can be scored as it is.
@with_config(ConfigDict(coerce_numbers_to_str=True))
@dataclass(frozen=True)
class Prediction:
    id: str
    turns: tuple[PredictedTurn, ...]

    def to_dict(self) -> dict[str, Any]:
        return {"id": self.id, "turns": [turn.to_dict() for turn in self.turns]}


def read_predictions(path: str | Path) -> list[Prediction]:
    return list(read_lines(Path(path), TypeAdapter(Prediction)))


def write_predictions(path: str | Path, predictions: Iterable[Prediction]) -> None:
    """Write a new JSON Lines file, gzipped if its name ends in `.gz`."""
    write_lines(Path(path), (prediction.to_dict() for prediction in predictions))
