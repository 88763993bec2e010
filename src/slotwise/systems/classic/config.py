"""Settings that several classic trackers have."""

from typing import Annotated

from pydantic import Field, PositiveFloat, PositiveInt

from slotwise.systems.config import Dropout, Rate, SystemConfig, VectorsConfig


class ClassicConfig(SystemConfig):
    ignored_slots: tuple[str, ...] = ()
    """Each `domain.slot` here is never set."""


class WordsConfig(ClassicConfig):
    """Of the trackers that read words."""

    transcript_rate: Rate = 0.5
    """How often training reads a spoken turn from its transcript, not from a recognition hypothesis."""
    asr_temperature: PositiveFloat = 2
    """Flattens the recogniser's probabilities."""
    value_swapping: Rate = 0.0
    """How often a value that is said in training is replaced by another, so that rare values are met too."""


class CandidatesConfig(WordsConfig, VectorsConfig):
    """Of the trackers that rate every slot and value by static word vectors."""

    hypotheses: PositiveInt = 10
    """How many of a spoken turn's recognition hypotheses are read."""
    positive_share: Annotated[float, Field(gt=0, lt=1)] | None = None
    """Wrong candidates are weighted down until the right ones have this share of a slot's loss."""
    word_dropout: Dropout = 0.0
    """How often training replaces a word of the user's by zeros."""
