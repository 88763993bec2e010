"""SimpleTOD's settings."""

from typing import Literal, Self

from pydantic import NonNegativeFloat, PositiveFloat, model_validator

from slotwise.systems.causal.config import CausalConfig


class SimpleTodConfig(CausalConfig):
    end_to_end: bool = False
    """It writes actions and a response after the belief. If false, it only tracks."""
    database: Literal["none", "oracle", "dynamic"] = "dynamic"
    """Before acting it reads nothing, or how many rows match the gold state, or how many match its own belief. A
    conversation has no gold state, so there `oracle` is `dynamic`."""
    models: Literal[1, 3] = 1
    """With 3, the belief, the actions and the response each have a network."""
    markers: bool = True
    """If false, nothing marks a speaker or opens a segment, and a line break ends one."""
    added_tokens: bool = True
    """If false, markers, slots and placeholders are spelt out in the backbone's own tokens."""
    context_weight: NonNegativeFloat = 0
    """The weight in the loss of each token of the dialogue so far. The paper's is 1."""
    belief_weight: PositiveFloat = 1
    """The weight in the loss of each token of the belief."""

    @model_validator(mode="after")
    def _three_models_need_three_tasks(self) -> Self:
        if self.models == 3 and not self.end_to_end:
            raise ValueError("models = 3 needs end_to_end = true")
        return self
