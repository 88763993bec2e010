"""Actions such as booking: collecting their details, confirming them, and recording them exactly once."""

from slotwise.actions.clerk import Clerk
from slotwise.actions.desk import Desk, RefusedError
from slotwise.actions.ledger import Booking, Ledger, NotRecordedError
from slotwise.actions.notes import Notes

__all__ = ["Booking", "Clerk", "Desk", "Ledger", "NotRecordedError", "Notes", "RefusedError"]
