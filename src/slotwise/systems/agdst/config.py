"""AG-DST's settings."""

from typing import Literal

from pydantic import PositiveInt

from slotwise.systems.causal.config import CausalConfig
from slotwise.systems.config import Rate


class AgDstConfig(CausalConfig):
    passes: Literal[1, 2] = 2
    sampling: Literal["heuristic", "random", "none"] = "heuristic"
    """How the drafts that it learns to amend are made. `heuristic` confuses related slots, and where it cannot, makes
    `random` mistakes. With `none`, the network writes the drafts itself."""
    corruption_rate: Rate = 1.0
    """The share of sampled drafts that have mistakes. The rest teach it to leave a right draft alone."""
    inherited_rate: Rate = 0.0
    """The share of sampled drafts with a stale or spurious value in a slot that the turn does not change."""
    rollout_share: Rate = 0.0
    """The share of batches whose drafts are not sampled, but tracked by the network over the exchanges amended from."""
    amending_exchanges: PositiveInt = 1
    """How many of the latest exchanges the second pass reads, where `inputs` is `state`."""
    amending_share: Rate = 1.0
    """The share of the training turns that teach the second pass too."""
    inputs: Literal["state", "history", "both"] = "state"
    """What the first pass reads beside the latest exchange: the previous state, the earlier turns, or both."""
    special_tokens: bool = True
    """If false, speakers, slots and special values are written in ordinary words."""
    mark_names: bool = False
    """The names of the tables' rows are marked wherever the text spells one out."""
    tags: bool = True
    """Add role and segment embeddings."""
    all_slots: bool = True
    """If false, a state lists only the slots that are set."""
