"""The stages of a turn, run over one message or a corpus."""

from slotwise.pipeline.dialogues import evaluate, track_dialogues
from slotwise.pipeline.state import Agent, ConversationState, TurnState
from slotwise.pipeline.turn import run_turn

__all__ = ["Agent", "ConversationState", "TurnState", "evaluate", "run_turn", "track_dialogues"]
