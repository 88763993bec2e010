"""Recording bookings exactly once, under the owner's rules, and posting them to a webhook."""

from slotwise.actions.bookings import StoredBookings
from slotwise.actions.ledger import Ledger

__all__ = ["Ledger", "StoredBookings"]
