"""Connections and transactions, on SQLite or PostgreSQL."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sql
from platformdirs import user_data_path

from slotwise.errors import SlotwiseError
from slotwise.store.backend import Backend, StoreError
from slotwise.store.migrations import format_of, upgrade
from slotwise.store.postgresql import Postgresql
from slotwise.store.sqlite import Sqlite
from slotwise.store.tables import FORMAT, SELF

_PROBE_BYTES, _LARGE_PROBE_BYTES = 16, 256 * 1024


class Store:
    def __init__(self, location: str | Path, *, create: bool = True) -> None:
        """`location` is an SQLite file or a URL, in which `$NAME` stands for that environment variable."""
        place = resolve(location)
        self._backend: Backend = Sqlite(place, create=create) if isinstance(place, Path) else Postgresql(place)
        self.name = self._backend.name
        """For messages. It has no password."""
        # Waiting here first, a process's threads need one connection between them and not one each.
        self._turn_to_call = threading.Lock()
        self._has_failed = False
        try:
            self._open(create)
        except BaseException:
            self.close()
            raise

    @contextmanager
    def reading(self) -> Iterator[sql.Connection]:
        with self._explaining(), self._backend.engine.connect() as connection:
            yield connection

    @contextmanager
    def snapshot(self) -> Iterator[sql.Connection]:
        """Read the store as it stands at one moment, while others go on writing."""
        with self.reading() as connection:
            connection.exec_driver_sql(self._backend.begin_snapshot)
            yield connection

    @contextmanager
    def writing(self, *, alone: bool = False) -> Iterator[sql.Connection]:
        """A transaction. One that is `alone` waits for every other such."""
        with self._explaining(), self._backend.transaction(alone=alone) as connection:
            yield connection

    @contextmanager
    def callback_lock(self) -> Iterator[None]:
        """Wait until no other thread or process is in such a block. Transactions go on meanwhile."""
        with self._explaining(), self._backend.holding(self._turn_to_call, "a callback"), self._backend.callback_lock():
            yield

    def flush(self) -> None:
        """Let a plain copy of an SQLite file have the latest writes now, which it otherwise has after a pause."""
        self._backend.flush()

    def erasable(self, json: str | None) -> str | None:
        """Return JSON in a form of which `purge` leaves nothing, with no need to rewrite."""
        return json and self._backend.padding + json.lstrip()

    def purge(self, *, rewrite: bool = False) -> None:
        """Return once deleted `erasable` texts are in none of an SQLite store's files.

        With `rewrite`, that holds for all that was deleted, but writers wait while the file is written anew.
        """
        with self._explaining():
            self._backend.purge(rewrite=rewrite)

    def probe(self) -> None:
        """Raise `StoreError` unless a write succeeds. After a failure it is large: a disk may be all but full."""
        size = _LARGE_PROBE_BYTES if self._has_failed else _PROBE_BYTES
        with self.writing() as connection:
            connection.execute(SELF.update().values(probe=os.urandom(size)))
        if size == _LARGE_PROBE_BYTES:
            self._has_failed = False

    def admit(self, domain: str, *, claim: bool) -> None:
        """Refuse a domain, given by its `name` or "", if the store is another's. `claim` takes one that is nobody's."""
        with self.reading() as connection:
            owner = connection.scalar(sql.select(SELF.c.domain))
        if claim and domain and not owner:
            with self.writing() as connection:
                connection.execute(SELF.update().where(SELF.c.domain == "").values(domain=domain))
                owner = connection.scalar(sql.select(SELF.c.domain))
        if owner and owner != domain:
            raise SlotwiseError(
                f"{self.name} is the store of the domain {owner!r}, and this one "
                f"{f'is named {domain!r}' if domain else 'has no name'}. Give it a store of its own or, "
                f'if it is the same domain, write name = "{owner}" in its domain.toml.'
            )

    def close(self) -> None:
        self._backend.close()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (sql.exc.DBAPIError, sql.exc.TimeoutError, sqlite3.Error) as error:
            self._has_failed = True
            # PostgreSQL's later lines quote the row.
            cause = str(getattr(error, "orig", error)).strip().partition("\n")[0]
            raise StoreError(f"{self.name}: {cause}. Check {self._backend.remedy}.") from None

    def _open(self, create: bool) -> None:
        with self.reading() as connection:
            version = format_of(connection)
        if version > FORMAT:
            raise SlotwiseError(f"{self.name} has format {version}, which is newer than {FORMAT}. Upgrade slotwise.")
        if not version and not create:
            raise SlotwiseError(f"{self.name} holds no store. Check the domain and --store.")
        with self._explaining():
            if version == 1:
                self._backend.repack()
            padding = self._backend.padding
        if version < FORMAT:
            with self.writing(alone=True) as connection:
                upgrade(connection, padding)
        with self._explaining():
            self._backend.opened()
        if version == 1:
            self.purge(rewrite=True)  # Its texts were not padded.


def open_store(location: str | Path, domain: str, *, create: bool = True) -> Store:
    """Open the store of the domain that has this `name`, or none. With `create`, it claims one that is nobody's."""
    store = Store(location, create=create)
    try:
        store.admit(domain, claim=create)
    except SlotwiseError:
        store.close()
        raise
    return store


def default_store(name: str) -> Path:
    return user_data_path("slotwise") / "stores" / f"{name}.sqlite"


def resolve(location: str | Path) -> Path | sql.URL:
    """Return an SQLite store's file, or a PostgreSQL store's URL."""
    text = str(location)
    if "://" not in text and not text.startswith("$"):
        return Path(text).expanduser().absolute()
    try:
        url = sql.make_url(os.path.expandvars(text))
    except (sql.exc.ArgumentError, ValueError):
        url = sql.URL.create("unreadable")
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return resolve(Path(str(url.database)))
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise SlotwiseError(
            "The store is no file and no PostgreSQL URL, or its variable is not set. "
            "Write it like shop.sqlite or postgresql://user@host/shop."
        )
    return url.set(drivername="postgresql+psycopg")
