"""The stages of a turn, run over one message or a corpus."""

from importlib import import_module
from typing import TYPE_CHECKING

from slotwise.pipeline.state import Agent, ConversationState, TurnState
from slotwise.pipeline.turn import run_turn

if TYPE_CHECKING:
    from slotwise.pipeline.dialogues import evaluate, track_dialogues

__all__ = ["Agent", "ConversationState", "TurnState", "evaluate", "run_turn", "track_dialogues"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.dialogues"), name)  # Chat needs neither the corpora nor the scorers.
