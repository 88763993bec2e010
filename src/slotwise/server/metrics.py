"""Prometheus metrics. With several workers, each keeps its own in a shared folder, and any of them sums them."""

import os

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Histogram, generate_latest, multiprocess

SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"

_REQUESTS = Counter("slotwise_requests", "Requests, by route and status.", ["route", "status"])
_SECONDS = Histogram("slotwise_request_seconds", "Time to answer, by route.", ["route"])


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
