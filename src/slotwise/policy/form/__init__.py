"""The form policy, which collects a booking's details, and its two sources of slots: the message and the state."""

from slotwise.policy.form.booking import Booking, Bookings, NotRecordedError, RefusedError
from slotwise.policy.form.from_message import MessageSlots
from slotwise.policy.form.policy import FormPolicy
from slotwise.policy.form.state import FormState

__all__ = ["Booking", "Bookings", "FormPolicy", "FormState", "MessageSlots", "NotRecordedError", "RefusedError"]
