"""ZSDG's settings. `copying` and `action_matching` give the paper's four models."""

from typing import Annotated

from pydantic import Field, NonNegativeFloat, PositiveInt

from slotwise.systems.config import Dropout, Rate, SystemConfig


class ZsdgConfig(SystemConfig):
    copying: bool = True
    action_matching: bool = True
    """Without it there is neither a distance between latent actions nor any use of the seed responses."""

    vocabulary: PositiveInt = 5000
    """How many of the dialogues' commonest words are kept. Those of the seeds are kept besides."""
    word_width: PositiveInt = 64
    hidden: PositiveInt = 64
    """Of each direction of the recognition network. Latent actions and both LSTMs are twice as wide."""
    dropout: Dropout = 0.2
    value_dropout: Rate = 0.3
    """How often training makes a value an unknown word, which can only be copied."""
    word_dropout: Rate = 0.05
    """How often it does so to any other word of a dialogue, its domain among them."""

    matching_weight: NonNegativeFloat = 10
    """Of the mean squared distance between two latent actions, beside a reply's summed cross-entropy."""
    pointer_weight: NonNegativeFloat = 0.01
    """Of the loss that has the pointer take each word that it could copy, and the sentinel each other one."""
    seed_share: Annotated[float, Field(gt=0, lt=1)] = 0.5
    """The share of the batches that hold seeds."""
    seeds_together: PositiveInt = 3
    """How many seeds take the place of one dialogue in a batch."""

    longest_context: PositiveInt = 24
    """In turns. A longer training dialogue is cut into parts."""
    longest_utterance: PositiveInt = 40
