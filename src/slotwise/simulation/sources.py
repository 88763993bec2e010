"""Simulating over a DOMAIN: opening its rows and its wording, in this process or in several."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, timedelta
from functools import cache, partial
from pathlib import Path
from random import Random
from typing import Any

from slotwise.corpora.values import map_slots
from slotwise.dialogue import Database, Dialogue, Row, Scalar, Schema, Slot
from slotwise.domains import load_domain
from slotwise.resources import usable_cores
from slotwise.simulation.dialogues import simulate
from slotwise.simulation.phrasebooks import read_phrasebooks
from slotwise.simulation.phrases import Phrasebook, Phraser
from slotwise.tables import rows_database

WORTH_SHARING = 1000
"""Fewer dialogues than this are made before other processes would have started."""
_SHARE, _MOST_PROCESSES = 100, 4
_ROWS, _VALUES = 100, 12


def open_domain(
    domain: str | Path, phrasebooks: Iterable[str | Path] = (), spoken: bool = False
) -> tuple[Database, dict[str, Any]]:
    """Return a domain's database, of made-up rows if it has none, and its phrasebook extended by `phrasebooks`."""
    loaded = load_domain(domain)
    book = read_phrasebooks(loaded.schema.language, [*filter(None, [loaded.phrasebook]), *phrasebooks], spoken=spoken)
    return loaded.database or _made_up_rows(loaded.schema, Phraser(Phrasebook(book), Random(0))), book


def _made_up_rows(schema: Schema, phraser: Phraser) -> Database:
    pools = {
        key: slot.values or [_made_up(slot, phraser) for _ in range(_VALUES)] for key, slot in schema.slots.items()
    }
    tables: dict[str, list[Row]] = {
        domain.name: [
            {slot.name: phraser.rng.choice(pools[f"{domain.name}.{slot.name}"]) for slot in domain.slots}
            for _ in range(_ROWS)
        ]
        for domain in schema.domains
    }
    listed = map_slots(schema, lambda key, slot: replace(slot, values=tuple(dict.fromkeys(pools[key]))))
    return rows_database(listed, tables)


def _made_up(slot: Slot, phraser: Phraser) -> Scalar:
    rng = phraser.rng
    match slot.type:
        case "boolean":
            return phraser.happens(0.5)
        case "number":
            return round(rng.uniform(*slot.range or (1, 100)))
        case "time":
            return f"{rng.randint(6, 22):02}:{rng.choice([0, 15, 30, 45]):02}"
        case "date":
            return str(date(2030, 1, 1) + timedelta(rng.randrange(30)))
    return phraser.say("invented.word")


def simulate_in_parallel(
    domain: str | Path, count: int, phrasebooks: Sequence[str | Path] = (), **options: Any
) -> Iterator[Dialogue]:
    """Yield what `simulate` would with `options`, made on several cores. Each dialogue has a seed of its own."""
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


_opened = cache(open_domain)


def _simulate_share(
    domain: str | Path, phrasebooks: tuple[str | Path, ...], count: int, options: dict[str, Any], first: int
) -> list[Dialogue]:
    database, book = _opened(domain, phrasebooks, options.get("system") == "operator")
    return list(simulate(database, min(_SHARE, count - first), first=first, phrasebook=book, **options))
