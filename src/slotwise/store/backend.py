"""What a store needs of its database."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import sqlalchemy as sql

from slotwise.errors import SlotwiseError

PATIENCE_SECONDS = 30


class StoreError(SlotwiseError):
    """The database failed or could not be reached."""


class Backend(ABC):
    name: str
    """For messages. It has no password."""
    remedy: str
    """What to check when it fails."""
    begin_snapshot: str
    """The statement after which all reads see one state of the database."""
    engine: sql.Engine
    padding = ""
    """What must come before a text for none of it to outlast its deletion."""

    @abstractmethod
    def transaction(self, *, alone: bool) -> AbstractContextManager[sql.Connection]:
        """Commit the block's writes durably, or raise. One that is `alone` waits for every other such."""

    @abstractmethod
    def callback_lock(self) -> AbstractContextManager[object]:
        """Hold a lock that all processes share and that no transaction waits for. It ends with its holder."""

    @abstractmethod
    def repack(self) -> None:
        """Lay an old store out as a new one is, before its texts are padded."""

    @abstractmethod
    def opened(self) -> None:
        """Finish setting up, once the store's format is known to be readable."""

    @abstractmethod
    def flush(self) -> None:
        """Bring the main file up to date soon, without waiting for anyone."""

    @abstractmethod
    def purge(self, *, rewrite: bool) -> None:
        """Remove what has been deleted from the database's files, as far as a client can."""

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def holding(self, lock: threading.Lock, holder: str) -> Iterator[None]:
        if not lock.acquire(timeout=PATIENCE_SECONDS):
            raise self.held_up(holder)
        try:
            yield
        finally:
            lock.release()

    def held_up(self, holder: str) -> StoreError:
        return StoreError(f"{self.name}: {holder} has taken over {PATIENCE_SECONDS} s. Try again, or end it.")
