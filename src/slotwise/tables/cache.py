"""Keeping a large table as it was typed, so that a later start need not read its file again.

A table with a hidden or an ignored column is never kept. Whenever a file is read, its older entry is removed first.
"""

import hashlib
import os
import sys
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

from slotwise.files import read_text
from slotwise.tables.cache_folder import Entry
from slotwise.tables.limits import MAX_MEGABYTES
from slotwise.tables.readers import DELIMITED, SQLITE, read_table
from slotwise.tables.serialisation import from_json, to_json
from slotwise.tables.settings import TableSettings
from slotwise.tables.table import Table

OFF_SWITCH = "SLOTWISE_NO_CACHE"
LEAST_BYTES = 10**6

_PACKAGE = Path(__file__).parents[1]
_UNUSABLE = (OSError, RuntimeError, ValueError)  # The second is for a loop of links, or no home folder.
_STILL_SECONDS = 2  # Some file systems tell no finer times, so a younger file could change unnoticed.


def cached_table(
    path: Path,
    settings: TableSettings | None = None,
    *,
    name: str = "",
    language: str | None = None,
    previous: Table | None = None,
) -> Table:
    """Return what `read_table` would. A cache that cannot be used is passed over."""
    settings, digest, key, stamp = settings or TableSettings(), "", None, None
    with suppress(*_UNUSABLE):
        if path.is_file() and LEAST_BYTES <= path.stat().st_size <= MAX_MEGABYTES * 10**6:
            stamp, digest = _stamp(path), _digest(path)
            # With `previous`, the types depend on what was read before.
            if not previous and _may_keep(path, settings):
                key = _key(digest, path.name, settings.model_dump_json(), name, language)
    with suppress(*_UNUSABLE):
        if key and (contents := Entry(path, digest).load(key)):
            text = read_text(path) if path.suffix.lower() in DELIMITED else ""
            table = replace(from_json(contents), source_text=text)
            if _stamp(path) == stamp:
                table.log_remarks(str(path))
                return table
    with suppress(*_UNUSABLE):
        entry = Entry(path, digest)
        entry.remove()  # Even when the cache is off, since it may hold a column that is now hidden.
        if not os.environ.get(OFF_SWITCH):
            entry.prune()
    table = read_table(path, settings, name=name, language=language, previous=previous)
    is_public = not table.hidden and all(slot.requestable for slot in table.domain.slots)
    with suppress(*_UNUSABLE):
        if key and is_public and _stamp(path) == stamp and _is_as_imported(_sources()):
            Entry(path, digest).save(key, to_json(replace(table, source_text="")))
    return table


def _may_keep(path: Path, settings: TableSettings) -> bool:
    # SQLite may hold its latest changes in another file, and a file's sheets would take turns with its one entry.
    if os.environ.get(OFF_SWITCH) or path.suffix.lower() in SQLITE or settings.sheet:
        return False
    is_private = any(column.use in ("hidden", "ignored") for column in settings.columns.values())
    return not is_private and abs(time.time() - path.stat().st_mtime) > _STILL_SECONDS


def _key(*request: str | None) -> bytes | None:
    """A digest of the request, of Python's and each library's version, and of this package's code and data."""
    sources = _sources()
    versions = [(it.name, _digest(it) if it.is_file() else "") for it in sources]
    return (
        hashlib.sha256(ascii([request, sys.version, versions]).encode()).digest() if _is_as_imported(sources) else None
    )


def _sources() -> list[Path]:
    own = (it for it in _PACKAGE.rglob("*.*") if it.suffix not in (".pyc", ".onnx") and it.parent.name != "__pycache__")
    return sorted([*own, *(it for folder in sys.path for it in Path(folder).glob("*.dist-info"))], key=str)


def _is_as_imported(sources: list[Path]) -> bool:
    """After an edit or an upgrade, the code that is running is not the code that the key would describe."""
    imported: int = resolve_name("slotwise:_IMPORTED_NS")
    return all(max(it.st_mtime_ns, it.st_ctime_ns) < imported for it in map(os.stat, sources))


def _stamp(path: Path) -> tuple[int, ...]:
    """It differs after any save, even of the same bytes, during which the file may have been read half written."""
    status = path.stat()
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
