"""Copying a whole store while it is in use, between any two kinds of database."""

from collections.abc import Callable, Generator
from contextlib import closing
from pathlib import Path
from typing import Any

import sqlalchemy as sql

from slotwise.errors import SlotwiseError
from slotwise.files import atomically
from slotwise.store.store import Store, resolve
from slotwise.store.tables import BOOKINGS, CONVERSATIONS, OUTBOX, SELF, SOLD, TURNS, WORDS

_TABLES = (BOOKINGS, OUTBOX, CONVERSATIONS, TURNS)
_PAGE = 500


def copy_store(store: Store, to: str | Path, progress: Callable[[int, int], None]) -> dict[str, int]:
    """Copy it as it stands at one moment to a new file or an empty database, wholly or not at all.

    Return how many rows each table has. `progress` is told how many rows are done, and of how many.
    """
    place = resolve(to)
    if not isinstance(place, Path):
        return _copy(store, to, progress)
    # SQLite would apply the log of a store that used to be there to the copy.
    for path in filter(Path.exists, (place, Path(f"{place}-wal"))):
        raise SlotwiseError(f"{path} already exists and is never overwritten. Move it, or name another file.")
    try:
        with atomically(place) as scratch:
            return _copy(store, scratch, progress)
    except OSError as error:
        raise SlotwiseError(f"{place}: {error.strerror}. Choose another place for the copy.") from error


def _copy(store: Store, to: str | Path, progress: Callable[[int, int], None]) -> dict[str, int]:
    with closing(Store(to)) as copy, closing(_pages(store)) as pages:
        counts = {table.name.removeprefix("slotwise_"): 0 for table in _TABLES}
        with copy.writing(alone=True) as target:
            if any(_counts(target)):
                raise SlotwiseError(f"{copy.name} already holds bookings or conversations. Name an empty database.")
            target.execute(SELF.delete())
            target.execute(SOLD.delete())
            for table, rows, total in pages:
                words = [column.name for column in WORDS if column.table is table]
                target.execute(table.insert(), [row | {it: copy.erasable(row[it]) for it in words} for row in rows])
                if table in _TABLES:
                    counts[table.name.removeprefix("slotwise_")] += len(rows)
                    progress(sum(counts.values()), total)
        copy.purge()  # Closing would move the log into the file too, but would not say if that failed.
    return counts


def _pages(store: Store) -> Generator[tuple[sql.Table, list[dict[str, Any]], int], None, None]:
    """Yield some rows at a time, with their total. As a generator, it does not take the copy's errors for its own."""
    with store.snapshot() as source:
        total = sum(_counts(source))
        for table in (SELF, SOLD, *_TABLES):
            page, key = table.select().order_by(*table.primary_key).limit(_PAGE), table.primary_key.columns
            rows = source.execute(page).mappings().all()
            while rows:
                yield table, list(map(dict, rows)), total
                later = sql.tuple_(*key) > tuple(rows[-1][it] for it in key) if len(key) else sql.false()
                rows = source.execute(page.where(later)).mappings().all()


def _counts(connection: sql.Connection) -> list[int]:
    return [connection.execute(sql.select(sql.func.count()).select_from(table)).scalar_one() for table in _TABLES]
