"""A store on a PostgreSQL server."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import sqlalchemy as sql

from slotwise.errors import SlotwiseError
from slotwise.store.backend import PATIENCE_SECONDS, Backend

_ALONE, _CALLBACK = 0x736C6F74, 0x736C6F75  # Any two numbers would do for the advisory locks.


class Postgresql(Backend):
    remedy = "the URL, and that the server runs and takes writes"
    begin_snapshot = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"

    def __init__(self, url: sql.URL) -> None:
        self.name = url.set(query={}).render_as_string(hide_password=True)
        options = {"connect_timeout": url.query.get("connect_timeout", 5)}
        try:
            self.engine = sql.create_engine(url, hide_parameters=True, pool_pre_ping=True, connect_args=options)
        except ImportError as error:
            raise SlotwiseError(f'{self.name}: its driver is missing. Run: pip install ".[postgres]"') from error
        sql.event.listen(self.engine, "connect", _set_up)

    @contextmanager
    def transaction(self, *, alone: bool) -> Iterator[sql.Connection]:
        with self._begun(_ALONE if alone else None) as connection:
            yield connection
            connection.exec_driver_sql("COMMIT")

    @contextmanager
    def callback_lock(self) -> Iterator[None]:
        with self._begun(_CALLBACK):
            yield

    def repack(self) -> None:
        """Nothing is padded."""

    def opened(self) -> None:
        """Each connection sets itself up."""

    def flush(self) -> None:
        """The server's files are its own affair."""

    def purge(self, *, rewrite: bool) -> None:
        """The server reuses the space after its next vacuum. No client can clear its log."""

    @contextmanager
    def _begun(self, lock: int | None) -> Iterator[sql.Connection]:
        """Unless it is committed, the pool rolls it back."""
        with self.engine.connect() as connection:
            connection.exec_driver_sql("BEGIN")
            if lock:
                connection.execute(sql.select(sql.func.pg_advisory_xact_lock(lock)))
            yield connection


def _set_up(connection: Any, _: object) -> None:
    connection.autocommit = True  # Transactions are begun by hand, so a lone read costs one round trip.
    connection.execute(f"SET lock_timeout = '{PATIENCE_SECONDS}s'")
    # This frees the locks of a machine that has vanished.
    connection.execute(f"SET idle_in_transaction_session_timeout = '{4 * PATIENCE_SECONDS}s'")
