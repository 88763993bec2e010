"""The pointer tracker's settings."""

from typing import Literal

from pydantic import PositiveInt

from slotwise.systems.classic.config import WordsConfig
from slotwise.systems.config import Dropout


class PointerConfig(WordsConfig):
    word_width: PositiveInt = 100
    speaker_width: PositiveInt = 8
    hidden: PositiveInt = 200
    history_words: PositiveInt = 540
    """Older words are not read."""
    system_side: Literal["text", "acts"] = "text"
    """Whether the system's turns are read as they were worded, or as their acts, which are shorter."""
    gate_pooling: Literal["final", "max"] = "final"
    """The gate reads the LSTM's final states, or also each feature's maximum over the history."""
    occurrence: Literal["last", "any"] = "last"
    """Which mention of the value training counts as right."""
    dropout: Dropout = 0.5
    targeted_dropout: Dropout = 0.05
    """How often a mention of a value is replaced by zeros."""
    word_dropout: Dropout = 0.01
    """How often any word is, so that not every unknown word is taken for a value."""
