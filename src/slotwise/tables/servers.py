"""A table or view in an existing SQL database, which is only ever read."""

import os

import sqlalchemy as sql

from slotwise.errors import SlotwiseError, unknown
from slotwise.tables.limits import most_rows, refuse_oversize
from slotwise.tables.settings import TableSettings
from slotwise.tables.table import Table


def read_server_table(
    url: str, table: str, settings: TableSettings, *, name: str, language: str = "en", previous: Table | None = None
) -> Table:
    """`$NAME` in the URL stands for that environment variable. No message shows the password."""
    try:
        address = sql.make_url(os.path.expandvars(url))
    except (sql.exc.ArgumentError, ValueError):
        raise SlotwiseError(
            "`database` is not a URL, or its variable is not set. Write it like postgresql://user@host/shop."
        ) from None
    if address.get_backend_name() == "sqlite":
        raise SlotwiseError("an SQLite database is a file. Name it with `file`, and its table with `sheet`.")
    place = address.set(query={}).render_as_string(hide_password=True)
    # The driver is named, since SQLAlchemy 2.0 would choose psycopg2. Hosting services hand out postgres:// URLs.
    if address.drivername in ("postgresql", "postgres"):
        address = address.set(drivername="postgresql+psycopg")
    try:
        engine = sql.create_engine(address, poolclass=sql.NullPool)
        with engine.connect().execution_options(postgresql_readonly=True, stream_results=True) as connection:
            schema, _, own_name = table.rpartition(".")
            inspector = sql.inspect(connection)
            names = [*inspector.get_table_names(schema or None), *inspector.get_view_names(schema or None)]
            if own_name not in names:
                raise unknown("table", table, names, place)
            rows = select_all(connection, own_name, schema or None)
    except ImportError as error:
        raise SlotwiseError(
            f'{place}: its driver, {error.name}, is missing. For PostgreSQL, run: pip install ".[postgres]"'
        ) from error
    except sql.exc.SQLAlchemyError as error:
        cause = " ".join(str(getattr(error, "orig", error)).split())
        raise SlotwiseError(f"{place}: {cause}. Check the URL, and that its user may read the table.") from error
    found = Table.from_rows(name, rows, settings, language=language, previous=previous)
    found.log_remarks(place)
    return found


def select_all(connection: sql.Connection, table: str, schema: str | None = None) -> list[dict[str, object]]:
    with connection.execute(sql.select(sql.text("*")).select_from(sql.table(table, schema=schema))) as result:
        headers = list(result.keys())
        # Of a table that is too large, just enough rows to show that.
        rows = result.fetchmany(most_rows(len(headers)) + 1)
    refuse_oversize(len(rows), len(headers))
    return [dict(zip(headers, row, strict=True)) for row in rows]
