"""What each worker does besides answering. Each chore has a thread, so that a slow one holds up no other."""

import asyncio
import logging
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from slotwise.actions.outbox import address_of, deliver_next
from slotwise.assistant import Assistant
from slotwise.assistant.records import Records

_PAUSE_SECONDS = 0.5
_EXPIRY_SECONDS = 600
_log = logging.getLogger("slotwise")


@asynccontextmanager
async def doing_chores(assistant: Assistant, expire_days: float | None) -> AsyncIterator[None]:
    stopping = threading.Event()

    def read_changes() -> float:
        assistant.refresh()
        return _PAUSE_SECONDS

    def deliver() -> float:
        webhook = assistant.webhook
        return 0 if webhook and deliver_next(assistant.store, address_of(webhook)) else _PAUSE_SECONDS

    def expire() -> float:
        Records(assistant.store).expire(expire_days or 0)
        return _EXPIRY_SECONDS

    chores = {"Reading saved files": read_changes, "Delivering": deliver}
    chores |= {"Expiring": expire} if expire_days else {}
    threads = [threading.Thread(target=_repeat, args=(*chore, stopping), daemon=True) for chore in chores.items()]
    for thread in threads:
        thread.start()
    yield
    stopping.set()
    for thread in threads:
        await asyncio.to_thread(thread.join)


def _repeat(name: str, chore: Callable[[], float], stopping: threading.Event) -> None:
    """The chore returns how many seconds may pass until it is done again."""
    pause, complaint = _PAUSE_SECONDS, ""
    while not stopping.wait(pause):
        try:
            pause, complaint = chore(), ""
        except Exception as error:  # Nothing may end this thread, or bookings would wait unnoticed.
            pause = _PAUSE_SECONDS
            if complaint != (complaint := str(error)):
                _log.error("%s is held up: %s", name, error)
