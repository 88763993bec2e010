"""What each worker does besides answering: it delivers bookings to the webhook, and expires conversations."""

import logging
import os
import threading
import time

from slotwise.actions.outbox import deliver_next
from slotwise.assistant import Assistant
from slotwise.assistant.records import Records

_PAUSE_SECONDS = 0.5
_EXPIRY_SECONDS = 600
_log = logging.getLogger("slotwise")


def do_chores(assistant: Assistant, expire_days: float | None, stopping: threading.Event) -> None:
    """Asking for the webhook also reads changed files, so that a user's turn seldom has to."""
    expiry_due, complaint = 0.0, ""
    while not stopping.wait(_PAUSE_SECONDS):
        try:
            if expire_days and time.monotonic() >= expiry_due:
                Records(assistant.store).expire(expire_days)
                expiry_due = time.monotonic() + _EXPIRY_SECONDS
            url = os.path.expandvars(assistant.webhook)
            while url and not stopping.is_set() and deliver_next(assistant.store, url):
                pass
            complaint = ""
        except Exception as error:  # Nothing may end this thread, or bookings would wait unnoticed.
            if complaint != (complaint := str(error)):
                _log.error("Delivering and expiring are held up: %s", error)
