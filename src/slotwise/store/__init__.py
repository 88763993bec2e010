"""Where conversations and bookings are kept: an SQL database that any number of processes and machines may share."""

from slotwise.store.store import Store, StoreError, default_store

__all__ = ["Store", "StoreError", "default_store"]
