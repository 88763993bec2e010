"""The trackers and responders, and what the author of another one needs. docs/architecture.md shows how to add one."""

from importlib import import_module
from typing import TYPE_CHECKING

from slotwise.errors import needs_extra
from slotwise.systems.registry import System
from slotwise.systems.saved import Model, load_model, read_json, write_json
from slotwise.systems.shared.base import Learner, SystemConfig, TrainingData, refuse_unknown_slots

if TYPE_CHECKING:
    from slotwise.systems.shared.classic import ClassicLearner, ClassicTracker
    from slotwise.systems.shared.tensors import load_weights, write_tensors

__all__ = [
    "ClassicLearner",
    "ClassicTracker",
    "Learner",
    "Model",
    "System",
    "SystemConfig",
    "TrainingData",
    "load_model",
    "load_weights",
    "read_json",
    "refuse_unknown_slots",
    "write_json",
    "write_tensors",
]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with needs_extra("train"):  # The rest need PyTorch, so they are imported only when they are used.
        return getattr(
            import_module(f"{__name__}.shared.{'classic' if name.startswith('Classic') else 'tensors'}"), name
        )
