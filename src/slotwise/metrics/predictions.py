"""What a system predicted for a dialogue. It has no room for corpus text or labels."""

from dataclasses import dataclass
from typing import Any

from pydantic import ConfigDict, FiniteFloat, with_config

from slotwise.corpora.lines import WrittenState
from slotwise.dialogue import Value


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
    active_domains: tuple[str, ...] | None = None
    """In place of `domain`, where another toolkit's reply is about several domains or none."""
    distributions: dict[str, list[tuple[Value | None, FiniteFloat]]] | None = None
    """For a `domain.slot`, values with their probabilities. A slot with none is as in `state`, for certain."""
    joint: list[tuple[WrittenState, FiniteFloat]] | None = None
    """Whole states with their probabilities, where the slots are not independent."""
    request_probabilities: dict[str, FiniteFloat] | None = None
    methods: dict[str, FiniteFloat] | None = None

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
