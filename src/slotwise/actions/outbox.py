"""Bookings on their way to the owner's webhook. Each is sent at least once, and a booking's revisions in order."""

import asyncio
import hmac
import json
import logging
import os
import time
from contextlib import closing, suppress
from functools import cache
from ssl import SSLContext
from typing import Any

import sqlalchemy as sql

from slotwise.errors import SlotwiseError
from slotwise.store import Store, StoreError
from slotwise.store.tables import OUTBOX

SECRET_VARIABLE = "SLOTWISE_WEBHOOK_SECRET"
_TIMEOUT_SECONDS = 10
_CLAIM_SECONDS = 3 * _TIMEOUT_SECONDS
_LONGEST_WAIT_SECONDS = 3600
_log = logging.getLogger("slotwise")


def address_of(webhook: str) -> str:
    """The URL that a domain file's `webhook` stands for."""
    if not (url := os.path.expandvars(webhook)).startswith(("http://", "https://")):
        raise SlotwiseError(f"webhook: {webhook} does not hold a URL. Set that variable.")
    return url


def deliver_due(store: Store, webhook: str) -> None:
    """Try what is due, for a process that will not stay to try again, and warn of what is left."""
    deadline = time.monotonic() + _TIMEOUT_SECONDS
    try:
        while undelivered(store) and time.monotonic() < deadline and deliver_next(store, address_of(webhook)):
            pass
    except SlotwiseError as error:
        _log.warning("%s", error)
    with suppress(StoreError):
        if waiting := undelivered(store):
            _log.warning(
                "Bookings that the webhook has yet to take: %d. "
                "`slotwise serve` keeps trying them, and `slotwise chat` tries when it starts.",
                waiting,
            )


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
        _log.warning("The webhook did not take a booking (%s). It is due again in %d s.", failure, wait)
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
    # Not asyncio.run, which would wait for a look-up of the host's name that has been given up.
    with closing(asyncio.new_event_loop()) as loop:
        failure = loop.run_until_complete(_send(url, body, headers))
        loop.run_until_complete(loop.shutdown_asyncgens())
    return failure


@cache
def _certificates() -> SSLContext:
    """Loading them takes longer than most calls."""
    import httpx2

    return httpx2.create_ssl_context()


async def _send(url: str, body: bytes, headers: dict[str, str]) -> str | None:
    """A client's own timeouts start again with each byte that arrives, so the limit is put around the whole call."""
    import httpx2

    try:
        async with (
            asyncio.timeout(_TIMEOUT_SECONDS),
            httpx2.AsyncClient(timeout=None, verify=_certificates()) as client,
            client.stream("POST", url, content=body, headers=headers) as reply,
        ):
            return None if reply.is_success else f"status {reply.status_code}"
    except TimeoutError:
        return f"no answer within {_TIMEOUT_SECONDS} s"
    except Exception as error:  # A faulty URL, proxy or certificate file raises errors of many kinds.
        return type(error).__name__
