"""The threads in which a worker answers requests."""

from collections.abc import Iterator
from contextlib import contextmanager

import anyio.from_thread
import anyio.to_thread

_THREADS = 4  # A turn mostly holds Python's lock, so more would only wait for each other.


def limit_threads() -> None:
    """Call it on the event loop."""
    anyio.to_thread.current_default_thread_limiter().total_tokens = _THREADS


@contextmanager
def spare_thread() -> Iterator[None]:
    """Allow one more thread while a request's own is waiting, so that other requests do not queue behind it."""
    anyio.from_thread.run_sync(_add_threads, 1)
    try:
        yield
    finally:
        anyio.from_thread.run_sync(_add_threads, -1)


def _add_threads(count: int) -> None:
    anyio.to_thread.current_default_thread_limiter().total_tokens += count
