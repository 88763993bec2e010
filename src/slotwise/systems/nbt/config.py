"""NBT's settings."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from slotwise.systems.classic.config import CandidatesConfig
from slotwise.systems.config import Dropout


class NbtConfig(CandidatesConfig):
    utterance_encoder: Literal["cnn", "dnn"] = "cnn"
    width: PositiveInt = 300
    hidden: PositiveInt = 100
    dropout: Dropout = 0.25
    recency: Annotated[float, Field(gt=0.5, le=1)] = 0.9
    """The paper's lambda: the weight of this turn's rating against the belief so far."""
    positive_share: Annotated[float, Field(gt=0, lt=1)] | None = 0.02
