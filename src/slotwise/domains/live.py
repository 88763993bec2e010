"""A domain that follows its files as they are saved."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Generic, TypeVar

from slotwise.domains.load import LoadedDomain, load_domain, locate
from slotwise.errors import SlotwiseError
from slotwise.resources import collector_paused, release_memory

Prepared = TypeVar("Prepared")

_STILL_SECONDS = 1  # A file that is younger may be half written.
_log = logging.getLogger("slotwise")


class LiveDomain(Generic[Prepared]):
    """Holds what `prepare` makes of the domain. If either fails after a change, the last good one stays."""

    def __init__(
        self, domain: str | Path, prepare: Callable[[LoadedDomain], Prepared], listed_only: bool = False
    ) -> None:
        self._listed_only = listed_only
        self._path, self._prepare, self._lock = locate(domain).absolute(), prepare, threading.Lock()
        began = time.time_ns()
        self._loaded = load_domain(domain, listed_only)
        self._prepared = prepare(self._loaded)
        self._note_read(began)

    def latest(self) -> Prepared:
        """Return what was last read, without looking at the files."""
        return self._prepared

    def current(self) -> Prepared:
        """Read any change first. While one thread does, the others go on with what there was."""
        if self._lock.acquire(blocking=False):
            try:
                self._refresh()
            finally:
                self._lock.release()
        return self._prepared

    def _refresh(self) -> None:
        stamps, began = _stamps(self._watched), time.time_ns()
        is_settled = all(abs(began - written) > _STILL_SECONDS * 1e9 for written, _ in stamps)
        if not is_settled or (stamps == self._stamps and time.monotonic() < self._due):
            return
        try:
            with collector_paused():
                loaded = load_domain(self._path, self._listed_only, self._loaded)
                if loaded.database and loaded.schema.fingerprint == self._loaded.schema.fingerprint:
                    # What is cached for a schema, such as its lexicon, lasts only as long as the first such object.
                    loaded.database.schema = self._loaded.schema
                    loaded = replace(loaded, schema=self._loaded.schema)
                self._loaded, self._prepared = loaded, self._prepare(loaded)
        except SlotwiseError as error:
            _log.warning("%s The domain stays as it was last read.", error)
        self._note_read(began)
        release_memory()

    def _note_read(self, began: int) -> None:
        """A file that was written while it was being read gets no stamp, so it is read again."""
        now, self._watched = time.time_ns(), self._files()
        self._stamps = [(0, 0) if began <= it[0] <= now else it for it in _stamps(self._watched)]
        tables = self._loaded.file.tables.values() if self._loaded.file else ()
        self._due = time.monotonic() + min((it.refresh_seconds for it in tables if it.database), default=math.inf)

    def _files(self) -> list[Path]:
        file = self._loaded.file
        names = [entry.file for entry in file.tables.values()] if file else []
        names += [action.callback.rpartition(":")[0] for action in file.actions.values()] if file else []
        files = [self._path, *(self._path.parent / name for name in names if name)]
        # SQLite may keep its latest changes in a file beside the database.
        return [*files, *(path.with_name(f"{path.name}-wal") for path in files)]


def _stamps(paths: Iterable[Path]) -> list[tuple[int, int]]:
    stamps = []
    for path in paths:
        try:
            status = path.stat()
            stamps.append((status.st_mtime_ns, status.st_size))
        except OSError:
            stamps.append((0, -1))
    return stamps
