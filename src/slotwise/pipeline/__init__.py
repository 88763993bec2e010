"""Runs a tracker and a responder over one turn or a corpus."""

from slotwise.pipeline.dialogues import evaluate, track_dialogues
from slotwise.pipeline.turn import run_turn

__all__ = ["evaluate", "run_turn", "track_dialogues"]
