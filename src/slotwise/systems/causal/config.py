"""The settings of any system built on GPT-2."""

from typing import Literal

from pydantic import PositiveInt

from slotwise.systems.config import Dropout, Rate, SystemConfig

Precision = Literal["auto", "int8", "fp32"]


class CausalConfig(SystemConfig):
    backbone: str = "distilbert/distilgpt2"
    """A model of the GPT-2 family, by hub id or folder."""
    pretrained: bool = True
    """If false, only the backbone's shape and tokenizer are used."""
    train_embeddings: bool = False
    """The backbone's own token embeddings learn too. They are nearly half of DistilGPT-2."""
    shortlist: bool = True
    """Choose among the tokens of the training targets, of the schema's values and of the prompt, not among all."""
    packed: bool = True
    """Training encodes once what several sequences begin with."""
    dropout: Dropout = 0.1
    value_swapping: Rate = 0.0
    """How often a training dialogue's value is replaced throughout by another, so that it must be copied."""
    longest_output: PositiveInt = 192
    """Tokens of the window that are kept free for what the model writes."""
    precision: Precision = "auto"
    """Of decoding. `auto` is int8 on a processor with fast int8 products, and otherwise fp32."""
