"""Bookings on their way to the owner's webhook. Each is sent at least once, and a booking's revisions in order."""

import hmac
import json
import logging
import os
import time
from typing import Any

import requests
import sqlalchemy as sql

from slotwise.store import Store
from slotwise.store.tables import OUTBOX

SECRET_VARIABLE = "SLOTWISE_WEBHOOK_SECRET"
_TIMEOUT_SECONDS = 10
_CLAIM_SECONDS = 3 * _TIMEOUT_SECONDS
_LONGEST_WAIT_SECONDS = 3600
_log = logging.getLogger("slotwise")


def deliver_next(store: Store, url: str) -> bool:
    """Try the one that has been due longest, and say whether there was any. Any number of processes may do this."""
    earlier = OUTBOX.alias()
    waits = sql.exists().where(earlier.c.reference == OUTBOX.c.reference, earlier.c.revision < OUTBOX.c.revision)
    with store.reading() as connection:
        due = OUTBOX.select().where(OUTBOX.c.due_at <= time.time(), ~waits).order_by(OUTBOX.c.due_at).limit(1)
        if (entry := connection.execute(due).first()) is None:
            return False
    is_this = (OUTBOX.c.reference == entry.reference) & (OUTBOX.c.revision == entry.revision)
    # If this process dies, the claim runs out and another sends it.
    claim = OUTBOX.update().where(is_this, OUTBOX.c.attempts == entry.attempts)
    with store.writing() as connection:
        if not connection.execute(
            claim.values(attempts=entry.attempts + 1, due_at=time.time() + _CLAIM_SECONDS)
        ).rowcount:
            return True
    wait = min(2 ** min(entry.attempts, 20), _LONGEST_WAIT_SECONDS)
    if failure := _post(url, entry.booking):
        _log.warning("The webhook did not take a booking (%s). It will be tried again in %d s.", failure, wait)
    with store.writing() as connection:
        outcome = OUTBOX.update().values(due_at=time.time() + wait) if failure else OUTBOX.delete()
        connection.execute(outcome.where(is_this))
    return True


def undelivered(store: Store) -> int:
    with store.reading() as connection:
        return connection.scalar(sql.select(sql.func.count()).select_from(OUTBOX)) or 0


def _post(url: str, booking: dict[str, Any]) -> str | None:
    """What went wrong, in words that do not show the URL, which may hold a secret."""
    body = json.dumps(booking).encode()
    headers = {"Content-Type": "application/json", "Idempotency-Key": f"{booking['reference']}-{booking['revision']}"}
    if secret := os.environ.get(SECRET_VARIABLE):
        headers["X-Slotwise-Signature"] = f"sha256={hmac.new(secret.encode(), body, 'sha256').hexdigest()}"
    try:
        with requests.post(
            url, body, headers=headers, timeout=_TIMEOUT_SECONDS, allow_redirects=False, stream=True
        ) as reply:
            return None if 200 <= reply.status_code < 300 else f"status {reply.status_code}"
    except requests.RequestException as error:
        return type(error).__name__
