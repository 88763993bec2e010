"""What the owner's monitors read: whether the store would take a turn now, and Prometheus metrics."""

import asyncio
import logging
import math
import os
import time

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Histogram, generate_latest, multiprocess

from slotwise.store import Store, StoreError

SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
"""With several workers, each keeps its metrics in this folder, and any of them reports all."""

_REQUESTS = Counter("slotwise_requests", "Requests, by route and status.", ["route", "status"])
_SECONDS = Histogram("slotwise_request_seconds", "Time to answer, by route.", ["route"])
_SPACING_SECONDS = 0.25
_log = logging.getLogger("slotwise")


class Health:
    """Each caller is answered by a write that began after its call. Anyone may call, so they share spaced writes."""

    def __init__(self, store: Store) -> None:
        self._store, self._lock = store, asyncio.Lock()
        self._probed_at, self._fault = -math.inf, ""

    async def is_good(self) -> bool:
        called_at = time.perf_counter()
        async with self._lock:
            if self._probed_at < called_at:
                await asyncio.sleep(max(self._probed_at + _SPACING_SECONDS - time.perf_counter(), 0))
                self._probed_at = time.perf_counter()
                await asyncio.to_thread(self._probe)  # Not in the requests' threads, where it would queue behind turns.
            return not self._fault

    def _probe(self) -> None:
        try:
            self._store.probe()
            self._fault = ""
        except StoreError as error:
            if self._fault != str(error):
                _log.error("%s", error)
            self._fault = str(error)


def observe(route: str, status: int, seconds: float) -> None:
    _REQUESTS.labels(route, status).inc()
    _SECONDS.labels(route).observe(seconds)


def exposition(undelivered: int) -> str:
    registry = REGISTRY
    if SHARED_FOLDER in os.environ:
        multiprocess.MultiProcessCollector(registry := CollectorRegistry())  # type: ignore[no-untyped-call]
    name = "slotwise_webhook_backlog"
    backlog = f"# HELP {name} Bookings that the webhook has yet to take.\n# TYPE {name} gauge\n{name} {undelivered}\n"
    return generate_latest(registry).decode() + backlog
