"""Keeping the garbage collector out of the way of loading, and giving back what was loaded before."""

import ctypes
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Loading makes many containers and little garbage. Searching them for cycles can double its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def release_memory() -> None:
    """Return what is no longer used to the system. Left alone, an old table waits for a rare full collection."""
    if gc.collect():
        gc.collect()  # For what weak caches have dropped because of the first.
    # Glibc keeps each thread's freed memory for that thread, and tables are read by whichever thread comes first.
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
