"""Where conversations and bookings are kept: an SQL database that any number of processes and machines may share."""

from slotwise.store.backend import StoreError
from slotwise.store.store import Store, default_store, open_store

__all__ = ["Store", "StoreError", "default_store", "open_store"]
