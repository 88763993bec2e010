"""Where bookings are recorded: an SQL database that any number of threads and processes may share."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import sqlalchemy as sql
from platformdirs import user_data_path

from slotwise.dialogue import Row, Scalar
from slotwise.errors import SlotwiseError
from slotwise.tables.cells import fold

FORMAT = 1
_PATIENCE_SECONDS = 30

_TABLES = sql.MetaData()
_FORMAT = sql.Table("ledger_format", _TABLES, sql.Column("version", sql.Integer, primary_key=True))
_BOOKINGS = sql.Table(
    "bookings",
    _TABLES,
    sql.Column("reference", sql.Text, primary_key=True),
    sql.Column("revision", sql.Integer, nullable=False),
    *(sql.Column(name, sql.Text, nullable=False) for name in ("status", "action", "table", "row_name", "made_at")),
    *(sql.Column(name, sql.JSON, nullable=False) for name in ("key", "details", "holds")),
    sql.Column("subject", sql.Text, nullable=False, index=True),
)


@dataclass(frozen=True)
class Booking:
    """One action on one row, whatever the domain calls it."""

    reference: str
    revision: int
    """It is 1 at first, and rises with each change."""
    status: Literal["confirmed", "cancelled"]
    action: str
    table: str
    key: Row
    row_name: str
    details: dict[str, Scalar]
    holds: dict[str, int]
    """How much of the row's capacity it takes on each day. It stands, however the action is declared later."""


class OutdatedError(Exception):
    """The booking was changed elsewhere in the meantime."""


class Ledger:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                path.touch(mode=0o600)  # It holds people's names and addresses.
        except OSError as error:
            raise SlotwiseError(f"{path}: {error.strerror}. Choose another place for the store.") from error
        self._engine = sql.create_engine(
            sql.URL.create("sqlite", database=str(path)),
            poolclass=sql.NullPool,
            hide_parameters=True,
            connect_args={"timeout": _PATIENCE_SECONDS, "isolation_level": None},
        )
        with self._alone() as connection:
            if not sql.inspect(connection).has_table(_FORMAT.name):
                _TABLES.create_all(connection, checkfirst=False)
                connection.execute(_FORMAT.insert().values(version=FORMAT))
            if (version := connection.scalar(sql.select(_FORMAT.c.version))) != FORMAT:
                raise SlotwiseError(f"{path} has format {version}, which is newer than {FORMAT}. Upgrade slotwise.")

    def find(self, reference: str) -> Booking | None:
        with self._alone() as connection:
            return next(iter(_read(connection, _BOOKINGS.c.reference == reference)), None)

    def bookings(self) -> list[Booking]:
        """Oldest first."""
        with self._alone() as connection:
            return _read(connection, sql.true())

    def rivals(self, booking: Booking) -> list[Booking]:
        """The row's other confirmed bookings."""
        with self._alone() as connection:
            return _rivals(connection, booking)

    def write(self, booking: Booking, approve: Callable[[Sequence[Booking]], None]) -> None:
        """Record the next revision, unless `approve` raises. Writing the same one again does nothing.

        `approve` is given its `rivals`, and nothing else is written until this is done.
        """
        is_this = _BOOKINGS.c.reference == booking.reference
        with self._alone() as connection:
            stored = _read(connection, is_this)
            if stored == [booking]:
                return
            if sum(each.revision for each in stored) != booking.revision - 1:
                raise OutdatedError
            approve(_rivals(connection, booking))
            made_at = datetime.now(UTC).isoformat()
            statement = _BOOKINGS.update().where(is_this) if stored else _BOOKINGS.insert().values(made_at=made_at)
            connection.execute(statement.values(subject=_subject(booking), **asdict(booking)))

    @contextmanager
    def _alone(self) -> Iterator[sql.Connection]:
        """A transaction that waits for every other."""
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                yield connection
        except sql.exc.DBAPIError as error:
            raise SlotwiseError(f"{self.path}: {error.orig}. Check the file, and the space on its disk.") from error


def ledger_for(name: str, store: str | Path | None = None) -> Ledger:
    """A domain's own, which is in the user's data folder unless `store` names a file."""
    return Ledger(Path(store).expanduser() if store else user_data_path("slotwise") / "stores" / f"{name}.sqlite")


def _subject(booking: Booking) -> str:
    key = {name: fold(cell) if isinstance(cell, str) else cell for name, cell in booking.key.items()}
    return json.dumps([booking.action, booking.table, key], sort_keys=True)


def _rivals(connection: sql.Connection, booking: Booking) -> list[Booking]:
    is_standing = (_BOOKINGS.c.subject == _subject(booking)) & (_BOOKINGS.c.status == "confirmed")
    return _read(connection, is_standing & (_BOOKINGS.c.reference != booking.reference))


def _read(connection: sql.Connection, condition: sql.ColumnElement[bool]) -> list[Booking]:
    columns = (_BOOKINGS.c[field.name] for field in fields(Booking))
    return [Booking(*row) for row in connection.execute(sql.select(*columns).where(condition).order_by("made_at"))]
