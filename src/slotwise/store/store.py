"""Connections and transactions, on SQLite or PostgreSQL."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from platformdirs import user_data_path

from slotwise.errors import SlotwiseError
from slotwise.store.tables import FORMAT, TABLES, VERSION

_PATIENCE_SECONDS = 30
_LOCK = 0x736C6F74  # Any number would do for PostgreSQL's advisory lock.
_SETTINGS = {
    "sqlite": ("PRAGMA foreign_keys = ON", "PRAGMA synchronous = FULL", "PRAGMA secure_delete = ON"),
    # The second frees the locks of a machine that has vanished.
    "postgresql": (
        f"SET lock_timeout = '{_PATIENCE_SECONDS}s'",
        f"SET idle_in_transaction_session_timeout = '{4 * _PATIENCE_SECONDS}s'",
    ),
}


class StoreError(SlotwiseError):
    """The database failed or could not be reached."""


@dataclass
class _Joint:
    """Writes that stand or fall together."""

    first: Callable[[sql.Connection], None]
    stack: ExitStack = field(default_factory=ExitStack)
    connection: sql.Connection | None = None
    failure: StoreError | None = None


class Store:
    def __init__(self, location: str | Path, *, create: bool = True) -> None:
        """`location` is an SQLite file or a URL, in which `$NAME` stands for that environment variable."""
        url = _url(location)
        self._is_sqlite = url.get_backend_name() == "sqlite"
        self.name = str(url.database) if self._is_sqlite else url.set(query={}).render_as_string(hide_password=True)
        """For messages. It has no password."""
        if self._is_sqlite and not create and not Path(self.name).is_file():
            raise SlotwiseError(f"{self.name}: no such file, so nothing is stored there. Check the domain and --store.")
        self._engine = self._sqlite(url) if self._is_sqlite else self._postgresql(url)
        sql.event.listen(self._engine, "connect", self._set_up)
        # SQLite's own wait for a writer is a series of sleeps, which a lock spares this process's threads.
        self._turn_to_write = threading.Lock()
        self._thread = threading.local()
        self._open()

    @contextmanager
    def reading(self) -> Iterator[sql.Connection]:
        with self._explaining(), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def writing(self, *, alone: bool = False) -> Iterator[sql.Connection]:
        """A transaction, or the one that `together` holds. One that is `alone` waits for every other such."""
        joint: _Joint | None = getattr(self._thread, "joint", None)
        with self._transaction() if joint is None else self._joining(joint) as connection:
            if alone and not self._is_sqlite:
                connection.execute(sql.select(sql.func.pg_advisory_xact_lock(_LOCK)))
            yield connection

    @contextmanager
    def together(self, first: Callable[[sql.Connection], None]) -> Iterator[None]:
        """This thread's writes in the block are one transaction. It starts, with `first`, only when one is made."""
        joint = self._thread.joint = _Joint(first)
        try:
            with joint.stack:
                yield
                if joint.failure:
                    raise joint.failure
        finally:
            self._thread.joint = None

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def _joining(self, joint: _Joint) -> Iterator[sql.Connection]:
        if joint.failure:
            raise joint.failure
        try:
            with self._explaining():
                if joint.connection is None:
                    joint.connection = joint.stack.enter_context(self._transaction())
                    joint.first(joint.connection)
                yield joint.connection
        except StoreError as error:
            joint.failure = error
            raise

    @contextmanager
    def _transaction(self) -> Iterator[sql.Connection]:
        with self._waiting_to_write(), self.reading() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self._is_sqlite else "BEGIN")
            yield connection
            connection.exec_driver_sql("COMMIT")  # Otherwise the pool rolls back.

    @contextmanager
    def _waiting_to_write(self) -> Iterator[None]:
        with ExitStack() as held:
            if self._is_sqlite:
                if not self._turn_to_write.acquire(timeout=_PATIENCE_SECONDS):
                    raise StoreError(
                        f"{self.name}: another write has taken over {_PATIENCE_SECONDS} s. Check any callback."
                    )
                held.callback(self._turn_to_write.release)
            yield

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (sql.exc.DBAPIError, sql.exc.TimeoutError) as error:
            # PostgreSQL's later lines quote the row.
            cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
            remedy = "the file, and the space on its disk" if self._is_sqlite else "the URL, and that the server runs"
            raise StoreError(f"{self.name}: {cause}. Check {remedy}.") from None

    def _open(self) -> None:
        with self.writing(alone=True) as connection:
            if not sql.inspect(connection).has_table(VERSION.name):
                TABLES.create_all(connection, checkfirst=False)
                connection.execute(VERSION.insert().values(version=FORMAT))
            if (version := connection.scalar(sql.select(VERSION.c.version))) != FORMAT:
                raise SlotwiseError(
                    f"{self.name} has format {version}, which is newer than {FORMAT}. Upgrade slotwise."
                )
        if self._is_sqlite:
            self._let_readers_pass_writers()

    def _let_readers_pass_writers(self) -> None:
        """SQLite waits for a lock elsewhere, but refuses this switch at once while another opener is writing."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        with self.reading() as connection:
            while True:
                try:
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                    return
                except sql.exc.OperationalError as error:
                    if getattr(error.orig, "sqlite_errorname", None) != "SQLITE_BUSY" or time.monotonic() > deadline:
                        raise
                time.sleep(0.01)

    def _set_up(self, connection: Any, _: object) -> None:
        if not self._is_sqlite:
            connection.autocommit = True  # Transactions are begun by hand, so a lone read costs one round trip.
        for statement in _SETTINGS[self._engine.name]:
            connection.execute(statement)

    def _sqlite(self, url: sql.URL) -> sql.Engine:
        path = Path(self.name)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                path.touch(mode=0o600)  # It holds what people said, and their names and addresses.
        except OSError as error:
            raise SlotwiseError(f"{path}: {error.strerror}. Choose another place for the store.") from error
        options = {"timeout": _PATIENCE_SECONDS, "isolation_level": None}
        return sql.create_engine(url, hide_parameters=True, max_overflow=-1, connect_args=options)

    def _postgresql(self, url: sql.URL) -> sql.Engine:
        options = {"connect_timeout": url.query.get("connect_timeout", 5)}
        try:
            return sql.create_engine(url, hide_parameters=True, pool_pre_ping=True, connect_args=options)
        except ImportError as error:
            raise SlotwiseError(f'{self.name}: its driver is missing. Run: pip install ".[postgres]"') from error


def default_store(name: str) -> Path:
    return user_data_path("slotwise") / "stores" / f"{name}.sqlite"


def _url(location: str | Path) -> sql.URL:
    text = str(location)
    if "://" not in text and not text.startswith("$"):
        return sql.URL.create("sqlite", database=str(Path(text).expanduser().absolute()))
    try:
        url = sql.make_url(os.path.expandvars(text))
    except (sql.exc.ArgumentError, ValueError):
        url = sql.URL.create("unreadable")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return _url(Path(str(url.database)))
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise SlotwiseError(
            "The store is no file and no PostgreSQL URL, or its variable is not set. "
            "Write it like shop.sqlite or postgresql://user@host/shop."
        )
    return url.set(drivername="postgresql+psycopg")
