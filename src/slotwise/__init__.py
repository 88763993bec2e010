"""Task-oriented dialogue on an ordinary CPU: track what a user wants, query a table, reply."""

import time
from pkgutil import resolve_name
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from slotwise.api import evaluate, score
    from slotwise.assistant import Assistant
    from slotwise.assistant.upkeep import backup, erase
    from slotwise.corpora import load_corpus
    from slotwise.errors import SlotwiseError
    from slotwise.policy.form import Booking, RefusedError
    from slotwise.systems import load_model as load
    from slotwise.training import train

__all__ = [
    "Assistant",
    "Booking",
    "RefusedError",
    "SlotwiseError",
    "backup",
    "erase",
    "evaluate",
    "load",
    "load_corpus",
    "score",
    "train",
]

_IMPORTED_NS = time.time_ns()  # The cache of tables must know whether the package has been edited since.

_HOMES = {
    "Assistant": "assistant:Assistant",
    "Booking": "policy.form:Booking",
    "RefusedError": "policy.form:RefusedError",
    "SlotwiseError": "errors:SlotwiseError",
    "backup": "assistant.upkeep:backup",
    "erase": "assistant.upkeep:erase",
    "evaluate": "api:evaluate",
    "load": "systems:load_model",
    "load_corpus": "corpora:load_corpus",
    "score": "api:score",
    "train": "training:train",
}


def __getattr__(name: str) -> object:
    # On demand, so that each use pays only for its own imports.
    if name == "__version__":
        return resolve_name("importlib.metadata:version")("slotwise")
    if name not in _HOMES:
        raise AttributeError(f"module 'slotwise' has no attribute {name!r}")
    return resolve_name(f"slotwise.{_HOMES[name]}")


def __dir__() -> list[str]:
    return [*globals(), *__all__, "__version__"]
