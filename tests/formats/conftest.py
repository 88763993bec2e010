import sqlite3
from contextlib import closing

import psycopg
import pytest


@pytest.fixture
def restored(location):
    """A function that loads a dump from SQLite into an empty store of either kind, and gives its location."""

    def load(dump):
        script = dump.read_text(encoding="utf-8")
        if "://" not in location:
            with closing(sqlite3.connect(location)) as connection:
                connection.executescript(script)
            return location
        with psycopg.connect(location.replace("+psycopg", ""), autocommit=True) as connection:
            connection.execute(script.replace(" DOUBLE", " DOUBLE PRECISION"))
        return location

    return load
