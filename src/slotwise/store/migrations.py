"""Making a new store's tables, and bringing an older store's up to date."""

import csv
import json
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sql

from slotwise.domains.holds import days_reached
from slotwise.store.lookups import lookups_of
from slotwise.store.tables import BOOKINGS, CONVERSATIONS, FORMAT, SELF, SOLD, TABLES, TURNS, VERSION, WORDS
from slotwise.tables.keys import loose, loose_key

_PAGE = 200
_IS_THIS_TURN = (TURNS.c.conversation == sql.bindparam("id")) & (TURNS.c.number == sql.bindparam("turn"))


def format_of(connection: sql.Connection) -> int:
    """Return 0 for a database that holds no store yet."""
    has_one = sql.inspect(connection).has_table(VERSION.name)
    return int(connection.execute(sql.select(VERSION.c.version)).scalar_one()) if has_one else 0


def upgrade(connection: sql.Connection, padding: str) -> None:
    """Call it inside a transaction that is alone, so that it happens once and wholly."""
    version = format_of(connection)
    if version == 0:
        TABLES.create_all(connection, checkfirst=False)
        connection.execute(VERSION.insert().values(version=FORMAT))
    if version == 1:
        _from_format_1(connection)
        for column in WORDS if padding else ():
            connection.execute(column.table.update().values({column: padding + column}))
    if version < 2:
        connection.execute(SELF.insert().values(domain="", probe=b""))
    if 0 < version < 3:
        _from_format_2(connection)
        _add_lookups(connection)
    connection.execute(VERSION.update().values(version=FORMAT))


def _add_columns(connection: sql.Connection, *columns: sql.Column[Any]) -> None:
    for column in columns:
        definition = sql.schema.CreateColumn(column).compile(connection)
        connection.exec_driver_sql(f"ALTER TABLE {column.table.name} ADD COLUMN {definition}")


def _from_format_2(connection: sql.Connection) -> None:
    SOLD.create(connection)
    _add_columns(connection, BOOKINGS.c.total, BOOKINGS.c.first_day, BOOKINGS.c.last_day)
    bookings = connection.execute(sql.select(BOOKINGS.c.reference, BOOKINGS.c.details, BOOKINGS.c.holds))
    if changes := [
        dict(zip(("wanted", "first_day", "last_day"), (reference, *days_reached(details, holds)), strict=True))
        for reference, details, holds in bookings
    ]:
        connection.execute(BOOKINGS.update().where(BOOKINGS.c.reference == sql.bindparam("wanted")), changes)
    for column in ("subject", "loose_name"):
        connection.exec_driver_sql(f"DROP INDEX IF EXISTS ix_slotwise_bookings_{column}")
    for index in BOOKINGS.indexes:
        if "last_day" in index.columns:
            index.create(connection)


def _add_lookups(connection: sql.Connection) -> None:
    _add_columns(connection, TURNS.c.said, TURNS.c.reference, TURNS.c.is_missed)
    key, after = (TURNS.c.conversation, TURNS.c.number), ("", 0)
    page = sql.select(*key, TURNS.c.exchange, TURNS.c.confidence).order_by(*key).limit(_PAGE)
    while turns := connection.execute(page.where(sql.tuple_(*key) > after)).all():
        after = turns[-1].conversation, turns[-1].number
        changes = [
            {"id": id_, "turn": number, **lookups_of(json.loads(exchange), confidence)}
            for id_, number, exchange, confidence in turns
        ]
        connection.execute(TURNS.update().where(_IS_THIS_TURN), changes)
    for index in TURNS.indexes:
        if "confidence" not in index.columns:
            index.create(connection)


def _from_format_1(connection: sql.Connection) -> None:
    SELF.create(connection)
    _add_columns(connection, BOOKINGS.c.loose_name, CONVERSATIONS.c.is_held, TURNS.c.visible)

    bookings = connection.execute(sql.select(BOOKINGS.c.reference, BOOKINGS.c.key, BOOKINGS.c.row_name))
    if changes := [
        {"wanted": reference, "subject": loose_key(key.values()), "loose_name": loose(name)}
        for reference, key, name in bookings
    ]:
        connection.execute(BOOKINGS.update().where(BOOKINGS.c.reference == sql.bindparam("wanted")), changes)

    page = sql.select(CONVERSATIONS.c.id, CONVERSATIONS.c.saved).order_by(CONVERSATIONS.c.id).limit(_PAGE)
    after = ""
    while saved := {it.id: it.saved for it in connection.execute(page.where(CONVERSATIONS.c.id > after))}:
        after = list(saved)[-1]
        latest = {id_: set(_fitted_columns(text)) for id_, text in saved.items()}
        turns = connection.execute(
            sql.select(TURNS.c.conversation, TURNS.c.number, TURNS.c.exchange).where(TURNS.c.conversation.in_(saved))
        )
        if changes := [
            {
                "id": turn.conversation,
                "turn": turn.number,
                "visible": sorted(latest[turn.conversation].union(_selected_columns(turn.exchange))),
            }
            for turn in turns
        ]:
            connection.execute(TURNS.update().where(_IS_THIS_TURN), changes)


def _fitted_columns(saved: str | None) -> Iterator[str]:
    """Those of a conversation's last turn. After the tracker's name, each line is `table.column TYPE FLAGS`."""
    for line in json.loads(saved or "{}").get("fit", "").splitlines()[1:]:
        yield line.rsplit(" ", 2)[0]


def _selected_columns(exchange: str) -> Iterator[str]:
    """Those of the table that a turn was about, all of which its SQL lists."""
    if statement := (json.loads(exchange)["insight"] or {}).get("sql"):
        select, source = statement.split("\n")[:2]
        columns, (table,) = csv.reader([select[len("SELECT ") :], source[len("FROM ") :]], skipinitialspace=True)
        yield from (f"{table}.{column}" for column in columns)
