"""The store's tables. Times are seconds since 1970. A change here needs a new FORMAT, and a migration to it."""

import sqlalchemy as sql

FORMAT = 3

TABLES = sql.MetaData()
VERSION = sql.Table("slotwise_format", TABLES, sql.Column("version", sql.Integer, primary_key=True))

SELF = sql.Table(
    "slotwise_store",
    TABLES,
    sql.Column("domain", sql.Text, nullable=False),  # The `name` of the domain whose store it is, or "".
    sql.Column("probe", sql.LargeBinary, nullable=False),  # What the last health check wrote.
)

BOOKINGS = sql.Table(
    "slotwise_bookings",
    TABLES,
    sql.Column("reference", sql.Text, primary_key=True),
    sql.Column("revision", sql.Integer, nullable=False),
    *(sql.Column(name, sql.Text, nullable=False) for name in ("status", "action", "table", "row_name")),
    *(sql.Column(name, sql.JSON, nullable=False) for name in ("key", "details", "holds")),
    sql.Column("subject", sql.Text, nullable=False),  # The `loose_key` of its key.
    sql.Column("made_at", sql.Double, nullable=False),
    sql.Column("loose_name", sql.Text, nullable=False, server_default=""),
    sql.Column("total", sql.JSON(none_as_null=True)),
    # Its `days_reached`. Each index has the last, so that no query for room reads a booking that is past.
    *(sql.Column(name, sql.Text, nullable=False, server_default="") for name in ("first_day", "last_day")),
    sql.Index("ix_slotwise_bookings_by_key", "subject", "last_day"),
    sql.Index("ix_slotwise_bookings_by_name", "loose_name", "last_day"),
    sql.Index("ix_slotwise_bookings_by_day", "last_day", "first_day"),
)

SOLD = sql.Table(
    "slotwise_sold",
    TABLES,
    *(sql.Column(name, sql.Text, primary_key=True) for name in ("action", "table", "key", "row_name")),
    *(sql.Column(name, sql.Text, nullable=False, index=True) for name in ("subject", "loose_name")),
    sql.Column("quantity", sql.BigInteger, nullable=False),
)
"""How much of each row's stock is taken. Its `key` is JSON. Erasing a buyer leaves it, since the goods are gone."""

OUTBOX = sql.Table(
    "slotwise_outbox",
    TABLES,
    sql.Column("reference", sql.Text, primary_key=True),
    sql.Column("revision", sql.Integer, primary_key=True),
    sql.Column("booking", sql.JSON, nullable=False),
    sql.Column("attempts", sql.Integer, nullable=False),
    sql.Column("due_at", sql.Double, nullable=False, index=True),
)

CONVERSATIONS = sql.Table(
    "slotwise_conversations",
    TABLES,
    sql.Column("id", sql.Text, primary_key=True),
    sql.Column("sender", sql.Text, unique=True),  # What a client of Rasa's channel calls it.
    sql.Column("turns", sql.Integer, nullable=False),
    sql.Column("saved", sql.Text),
    sql.Column("started_at", sql.Double, nullable=False),
    sql.Column("active_at", sql.Double, nullable=False, index=True),
    sql.Column("is_held", sql.Boolean, nullable=False, server_default=sql.false()),  # A callback is being asked.
)

TURNS = sql.Table(
    "slotwise_turns",
    TABLES,
    sql.Column("conversation", sql.ForeignKey(CONVERSATIONS.c.id, ondelete="CASCADE"), primary_key=True),
    sql.Column("number", sql.Integer, primary_key=True),
    sql.Column("idempotency_key", sql.Text),
    sql.Column("exchange", sql.Text, nullable=False),
    sql.Column("confidence", sql.Double, index=True),  # Null where the tracker did not read the message.
    sql.Column("correction", sql.JSON(none_as_null=True)),
    sql.Column("visible", sql.JSON, nullable=False, server_default="[]"),  # Each `table.column` not hidden then.
    # Its `lookups_of`. The words come after `exchange`, so that its padding makes them erasable too.
    sql.Column("said", sql.Text, nullable=False, server_default=""),
    sql.Column("reference", sql.Text, index=True),
    sql.Column("is_missed", sql.Boolean, nullable=False, server_default=sql.false(), index=True),
    sql.UniqueConstraint("conversation", "idempotency_key"),
)

WORDS = (CONVERSATIONS.c.saved, TURNS.c.exchange)
"""The JSON that holds what people said. It is written through `Store.erasable`."""
