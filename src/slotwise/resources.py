"""The machine's memory and cores: pausing the garbage collector, giving memory back, and counting cores."""

import ctypes
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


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


def age_objects() -> None:
    """Count all objects as old, so that the collector does not search a whole start's worth of them three times."""
    gc.freeze()
    gc.unfreeze()


def release_memory() -> None:
    """Return what is no longer used to the system. Left alone, an old table waits for a rare full collection."""
    if gc.collect():
        gc.collect()  # For what weak caches have dropped because of the first.
    _tell_glibc("malloc_trim", 0)


def keep_freed_memory() -> None:
    """Stop glibc from returning each step's tensors to the system: faulting them in again takes a tenth of a step."""
    for option in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
        _tell_glibc("mallopt", option, 2**30)


def share_one_heap() -> None:
    """Glibc gives each thread a heap. Any thread may be the one that reads a table, so each would grow in turn."""
    _tell_glibc("mallopt", _M_ARENA_MAX, 1)


def _tell_glibc(function: str, *arguments: int) -> None:
    if sys.platform == "linux" and (call := getattr(ctypes.CDLL(None), function, None)):
        call(*arguments)


def usable_cores() -> int:
    """Those that this process may run on, which in a container can be few of the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
