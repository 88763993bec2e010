"""The ranker's settings."""

from typing import Self

from pydantic import FiniteFloat, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from slotwise.systems.shared.base import ENGLISH_ENCODER, Dropout, Rate, SystemConfig


class RankerConfig(SystemConfig):
    encoder: str = ENGLISH_ENCODER
    """A Transformers encoder, by hub id or folder."""
    chinese_words_from: str | None = None
    """A multilingual encoder, whose Chinese words are added to a vocabulary that lacks Chinese."""
    frozen_layers: NonNegativeInt = 1
    """The embeddings and this many layers are not trained. They encode slot descriptions, which are then cached."""
    width: PositiveInt = 192
    layers: PositiveInt = 2
    heads: PositiveInt = 4
    window: PositiveInt = 64
    """Older utterances are added until the text has this many tokens."""
    listed_values: NonNegativeInt = 12
    """An open slot with at most this many values offers them all in every turn, so that a paraphrase can choose one."""
    hypotheses: PositiveInt = 5
    """How many of a spoken turn's recognition hypotheses are read. Each costs a pass."""
    asr_temperature: PositiveFloat = 3
    """Flattens their probabilities."""
    persistence: Rate = 0
    """In typed dialogue, the share of the doubt about a slot that lasts into the next turn. In speech, all does."""
    caution: FiniteFloat = 0
    """Added to the score of keeping a slot as it is. A wrong change stays wrong, while a missed one may come later."""

    dropout: Dropout = 0.1
    value_dropout: Rate = 0.05
    """How often a value's words are masked, so that it must be recognised by its context."""
    unlisted_rate: Rate = 0.1
    """How often an open slot's value is withheld from the candidates, so that it must be pointed at."""
    corruption_rate: Rate = 0.15
    """How often the previous state has a mistake that the text lets the model mend."""
    confirmation_rate: Rate = 0.0
    """How often a value that the system asks to confirm is missing from the previous state, so that "yes" sets it."""
    description_dropout: Rate = 0.0
    """How often the slots have names but no descriptions, like the columns of a bare table."""
    transcript_rate: Rate = 0.3
    """How often a spoken turn is read from its transcript, not from a hypothesis."""

    save_full_precision: bool = True
    """Save float weights beside the int8 ones. Further training starts from them if they are there."""

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"width ({self.width}) must be a multiple of heads ({self.heads})")
        return self
