"""Simulating on several cores. Each dialogue has a seed of its own, so the result is that of one core."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

from slotwise.cores import usable_cores
from slotwise.dialogue import Dialogue
from slotwise.simulation.dialogues import simulate
from slotwise.simulation.sources import open_domain

WORTH_SHARING = 1000
"""Fewer dialogues than this are made before other processes would have started."""
_SHARE, _MOST_PROCESSES = 100, 4

_opened = cache(open_domain)


def simulate_in_parallel(
    domain: str | Path, count: int, phrasebooks: Sequence[str | Path] = (), **options: Any
) -> Iterator[Dialogue]:
    """`options` are those of `simulate`. Each process opens the domain for itself."""
    share = partial(_simulate_share, domain, tuple(phrasebooks), count, options)
    with process_pool(min(usable_cores(), _MOST_PROCESSES)) as pool:
        for dialogues in pool.map(share, range(0, count, _SHARE)):
            yield from dialogues


@contextmanager
def process_pool(processes: int) -> Iterator[Executor]:
    """Yield a pool whose work is dropped on leaving, so that an error or Ctrl-C does not wait for it."""
    # Unlike those of multiprocessing, loky's workers do not import `__main__`, so a script needs no guard.
    from joblib.externals.loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(processes)
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


def _simulate_share(
    domain: str | Path, phrasebooks: tuple[str | Path, ...], count: int, options: dict[str, Any], first: int
) -> list[Dialogue]:
    database, book = _opened(domain, phrasebooks, options.get("system") == "operator")
    return list(simulate(database, min(_SHARE, count - first), first=first, phrasebook=book, **options))
