"""GLAD's settings."""

from typing import Literal

from pydantic import NonNegativeInt, PositiveInt

from slotwise.systems.classic.config import CandidatesConfig
from slotwise.systems.config import Dropout


class GladConfig(CandidatesConfig):
    modules: Literal["both", "global", "local"] = "both"
    """The paper's ablations keep only the shared modules, or only each slot's own."""
    hidden: PositiveInt = 200
    """Of an LSTM, in each direction."""
    letter_width: NonNegativeInt = 100
    """Of the vector that a word gets from its spelling, beside its word vector."""
    dropout: Dropout = 0.2
