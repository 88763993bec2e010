"""Scorers. They know no model."""

from slotwise.metrics.files import read_predictions, write_predictions
from slotwise.metrics.predictions import PredictedTurn, Prediction
from slotwise.metrics.protocols import find_protocol
from slotwise.metrics.result import Result
from slotwise.metrics.scoring import score
from slotwise.metrics.tracker_output import TrackerRun

__all__ = [
    "PredictedTurn",
    "Prediction",
    "Result",
    "TrackerRun",
    "find_protocol",
    "read_predictions",
    "score",
    "write_predictions",
]
