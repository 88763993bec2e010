"""Sequicity's settings."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt

from slotwise.systems.config import Dropout, Rate, VectorsConfig


class SequicityConfig(VectorsConfig):
    vocabulary: PositiveInt = 800
    """How many of the commonest words are kept. Markers, placeholders and the schema's values are kept besides."""
    word_width: PositiveInt = 50
    hidden: PositiveInt = 50
    dropout: Dropout = 0.5
    value_dropout: Rate = 0.1
    """How often training makes a value of an open slot an unknown word, which can only be copied."""
    word_dropout: Rate = 0.05
    """How often it does so to another word of the user's, so that not every unknown word is taken for a value."""
    value_swapping: Rate = 0.0
    """How often a value that is said in training is replaced by another, so that rare values are met too."""

    span_weight: NonNegativeFloat = 1
    """Of the span's cross-entropy beside the reply's, which is longer and far less certain."""

    copying: bool = True
    belief_span: bool = True
    """Without it, one decoder replies to the whole history, and the state is the values that its replies hold."""
    match_classes: NonNegativeInt = 5
    """The database signal tells this many counts of matches apart, the last being "or more". At 0 there is none."""

    reinforcement: Rate = 0.1
    """The share of the steps, at the end, that use policy gradient."""
    discount: Rate = 0.8
    word_cost: NonNegativeFloat = 0.01
    """A requested placeholder earns 1 and its repeat costs 1. Any other word costs this."""

    beam: Annotated[int, Field(ge=1, le=100)] = 1
    """How many replies are searched at once. The span is always greedy."""
    length_bonus: float = 0.5
    """Added to the log probability for each word, so that a beam does not favour the shortest reply."""
    longest_span: PositiveInt = 24
    longest_reply: PositiveInt = 40
    longest_history: PositiveInt = 120
    """In words, of the history that is read where there is no belief span."""
