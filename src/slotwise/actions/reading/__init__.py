"""Reading a message's values into an action's slots, each whole or not at all."""

from slotwise.actions.reading.candidates import Context, Given
from slotwise.actions.reading.details import Reading

__all__ = ["Context", "Given", "Reading"]
