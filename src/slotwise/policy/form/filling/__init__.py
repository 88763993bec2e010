"""Reading a message's values into an action's slots, each whole or not at all."""

from slotwise.policy.form.filling.candidates import Context, Given
from slotwise.policy.form.filling.details import SlotFiller

__all__ = ["Context", "Given", "SlotFiller"]
