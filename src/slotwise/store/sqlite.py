"""A store in an SQLite file, with a write-ahead log that is emptied whenever writing pauses.

Nothing here opens the database's files but SQLite: on POSIX, closing one would drop all of this process's locks on it.
"""

import os
import sqlite3
import stat
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path

import sqlalchemy as sql

from slotwise.errors import SlotwiseError
from slotwise.store.backend import PATIENCE_SECONDS, Backend, StoreError

_PAGE_BYTES = 1024  # Of a new file. Small pages keep the padding small.
_SETTINGS = (f"page_size = {_PAGE_BYTES}", "foreign_keys = ON", "synchronous = FULL", "secure_delete = ON")
_IDLE_SECONDS = 0.1
_RETRY_SECONDS = 0.01


class Sqlite(Backend):
    remedy = "the file, and the space on its disk"
    begin_snapshot = "BEGIN"

    def __init__(self, path: Path, *, create: bool) -> None:
        self.name = str(path)
        if not create and not path.is_file():
            raise SlotwiseError(f"{path}: no such file, so nothing is stored there. Check the domain and --store.")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                path.touch(mode=0o600)  # It holds what people said, and their names and addresses.
        except OSError as error:
            raise SlotwiseError(f"{path}: {error.strerror}. Choose another place for the store.") from error
        self._path = path.resolve()  # SQLite keeps its log beside the target of a link.
        self.engine = sql.create_engine(
            "sqlite://", creator=self._connect, poolclass=sql.QueuePool, max_overflow=-1, hide_parameters=True
        )
        # SQLite's own wait for a writer is a series of sleeps, which a lock spares this process's threads.
        self._turn_to_write = threading.Lock()
        self._inodes: dict[str, int] = {}
        self._checkpointer: sqlite3.Connection | None = None
        """While it is open, SQLite keeps the same log file, so a missing one was deleted by someone else."""
        self._written_at, self._is_watching = 0.0, False

    @contextmanager
    def transaction(self, *, alone: bool) -> Iterator[sql.Connection]:
        with self.holding(self._turn_to_write, "another write"), self.engine.connect() as connection:
            self._check_files(for_writing=True)
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
            connection.exec_driver_sql("COMMIT")  # Otherwise the pool rolls back.
            self._written_at = time.monotonic()
            self._watch_for_a_pause()
        self._check_files()

    @contextmanager
    def callback_lock(self) -> Iterator[None]:
        import filelock

        lock = filelock.FileLock(f"{self._path}-lock", mode=stat.S_IMODE(self._status(str(self._path)).st_mode))
        try:
            lock.acquire(PATIENCE_SECONDS, _RETRY_SECONDS)
        except filelock.Timeout:
            raise self.held_up("a callback") from None
        except OSError as error:
            raise StoreError(f"{lock.lock_file}: {error.strerror}. Check {self.remedy}.") from None
        try:
            yield
        finally:
            lock.release()

    @cached_property
    def padding(self) -> str:  # type: ignore[override]
        """A page of spaces, which pushes a text out of the table's tree and into overflow pages of its own.

        `secure_delete` zeroes a deleted row, but not the copies that rebalancing the tree has left in its pages' gaps.
        Overflow pages are never copied. The only other cure is to rewrite the whole file at each deletion.
        """
        with self.engine.connect() as connection:
            return " " * int(connection.exec_driver_sql("PRAGMA page_size").scalar_one())

    def repack(self) -> None:
        self.engine.dispose()
        # Pages change their size only outside the log's mode, which cannot be left while another has the file open.
        # They then stay large, which costs only space.
        with closing(self._connect()) as connection, suppress(sqlite3.OperationalError):
            connection.executescript(f"PRAGMA journal_mode = DELETE; PRAGMA page_size = {_PAGE_BYTES}; VACUUM")

    def opened(self) -> None:
        self.engine.dispose()  # Its connection was made before the switch below.
        self._checkpointer = self._connect()
        self._checkpointer.execute("PRAGMA busy_timeout = 0")  # While it waited for a reader, so would every writer.
        # SQLite waits for a lock elsewhere, but refuses this switch at once while another opener is writing.
        for _ in self._attempts("another write"):
            try:
                self._checkpointer.execute("PRAGMA journal_mode = WAL").fetchall()
                self._checkpointer.execute("PRAGMA schema_version").fetchall()  # The first read opens the log.
                break
            except sqlite3.OperationalError as error:
                if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                    raise
        files = (f"{self._path}{suffix}" for suffix in ("", "-wal", "-shm"))
        self._inodes = {file: self._status(file).st_ino for file in files}
        with self._turn_to_write:
            self._watch_for_a_pause()  # A process that was killed may have left its log full.

    def flush(self) -> None:
        with self._turn_to_write, suppress(sqlite3.Error, StoreError):  # The log still holds everything.
            self._checkpoint()

    def purge(self, *, rewrite: bool) -> None:
        if rewrite:
            with self.holding(self._turn_to_write, "another write"), self.engine.connect() as connection:
                connection.exec_driver_sql("VACUUM")
        for _ in self._attempts("the deleted text stays in its log until a reader ends, and one"):
            with self.holding(self._turn_to_write, "another write"):
                if self._checkpoint():
                    return

    def close(self) -> None:
        with self._turn_to_write:
            super().close()
            if self._checkpointer:
                self._checkpointer.close()
            self._checkpointer, self._inodes = None, {}

    def _connect(self) -> sqlite3.Connection:
        self._check_files()
        address = f"{self._path.as_uri()}?mode=rw"  # So that a deleted store is not begun again, empty.
        connection = sqlite3.connect(
            address, timeout=PATIENCE_SECONDS, isolation_level=None, check_same_thread=False, uri=True
        )
        for setting in _SETTINGS:
            connection.execute(f"PRAGMA {setting}")
        return connection

    def _check_files(self, *, for_writing: bool = False) -> None:
        """Raise if a file is not the one that was opened. SQLite would go on writing to it, and all would be lost."""
        for file, inode in self._inodes.items():
            status = self._status(file)
            if status.st_ino != inode or not (status.st_size or file.endswith("-wal")):
                raise StoreError(f"{file} was replaced while in use. Stop all that uses the store, and start again.")
            if for_writing and not status.st_mode & 0o222:
                raise StoreError(f"{file} is read-only. Make it writable.")

    def _status(self, file: str) -> os.stat_result:
        try:
            return os.stat(file)  # noqa: PTH116 (each turn calls this, and a Path is slower)
        except OSError as error:
            raise StoreError(f"{file}: {error.strerror}. Put it back or restore a backup, and start again.") from None

    def _checkpoint(self) -> bool:
        """Move the log into the main file and empty it. Return False if another connection is in the way."""
        if self._checkpointer is None:
            return True
        self._check_files()
        is_blocked, _, _ = self._checkpointer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        return not is_blocked

    def _watch_for_a_pause(self) -> None:
        if not self._is_watching:
            self._is_watching = True
            threading.Thread(target=self._checkpoint_when_idle, daemon=True).start()

    def _checkpoint_when_idle(self) -> None:
        while True:
            time.sleep(_IDLE_SECONDS)
            with self._turn_to_write:
                with suppress(sqlite3.Error, StoreError):  # The next write reports it.
                    if time.monotonic() - self._written_at < _IDLE_SECONDS or not self._checkpoint():
                        continue
                self._is_watching = False
                return

    def _attempts(self, obstacle: str) -> Iterator[None]:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            yield
            time.sleep(_RETRY_SECONDS)
        raise self.held_up(obstacle)
