"""The DNN tracker's settings."""

from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from slotwise.systems.classic.config import ClassicConfig
from slotwise.systems.config import Rate


class WindowDnnConfig(ClassicConfig):
    window: PositiveInt = 10
    """How many turns are read one by one."""
    older_turns: bool = True
    """The turns before the window are read too, as one sum."""
    asr_weight: Rate = 0
    """The share of a spoken turn's evidence that is derived from its ASR list, not taken from its SLU list."""
    hidden: tuple[PositiveInt, ...] = (20, 10, 2)
    feature_families: Annotated[int, Field(ge=1, le=12)] = 12
    """The first so many are used. The paper tries 1, 6, 8 and 12."""
    sharing: Literal["shared", "per_slot", "tuned"] = "tuned"
    """One network for all slots, one for each, or one for all that is then tuned for each."""
    shared_share: Annotated[float, Field(gt=0, lt=1)] = 0.6
    """With `tuned`, the share of the steps before tuning begins."""
