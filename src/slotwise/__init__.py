"""Task-oriented dialogue on an ordinary CPU: track what a user wants, query a table, reply."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from slotwise.assistant import Assistant
    from slotwise.assistant.upkeep import backup, erase
    from slotwise.errors import SlotwiseError
    from slotwise.policy.form import Booking, RefusedError

__all__ = ["Assistant", "Booking", "RefusedError", "SlotwiseError", "backup", "erase"]

_HOMES = {
    "Assistant": "assistant",
    "Booking": "policy.form",
    "RefusedError": "policy.form",
    "SlotwiseError": "errors",
    "backup": "assistant.upkeep",
    "erase": "assistant.upkeep",
}


def __getattr__(name: str) -> object:
    # On demand, so that scoring and training never load SQL or the table readers.
    if name not in _HOMES:
        raise AttributeError(f"module 'slotwise' has no attribute {name!r}")
    return getattr(import_module(f"slotwise.{_HOMES[name]}"), name)
