"""AG-DST's settings."""

from typing import Literal

from slotwise.systems.causal.config import CausalConfig
from slotwise.systems.config import Rate


class AgDstConfig(CausalConfig):
    passes: Literal[1, 2] = 2
    sampling: Literal["heuristic", "random", "none"] = "heuristic"
    """How the drafts that it learns to amend are made. `heuristic` confuses related slots, and where it cannot, makes
    `random` mistakes. With `none`, the network writes the drafts itself."""
    corruption_rate: Rate = 1.0
    """The share of sampled drafts that have mistakes. The rest teach it to leave a right draft alone."""
    amending_share: Rate = 1.0
    """The share of the training turns that teach the second pass too."""
    inputs: Literal["state", "history", "both"] = "state"
    """What the first pass reads beside the latest exchange: the previous state, the earlier turns, or both."""
    special_tokens: bool = True
    """If false, speakers, slots and special values are written in ordinary words."""
    tags: bool = True
    """Add role and segment embeddings."""
    all_slots: bool = True
    """If false, a state lists only the slots that are set."""
