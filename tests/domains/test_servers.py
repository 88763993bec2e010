"""A table on a real PostgreSQL server, which the tests start on a socket of their own."""

import os
import traceback

import pytest
import sqlalchemy as sql

from slotwise import SlotwiseError
from slotwise.domains import LiveDomain, load_domain

SHOP = """
CREATE TABLE "Kites" (id int, name text, price numeric(6, 2), ready boolean, made date, tags text[]);
INSERT INTO "Kites" VALUES
    (1, 'Swift', 12.50, true, '2026-03-04', '{red,box}'), (2, 'Comet', NULL, false, '2026-05-06', '{box,red,tail}');
CREATE TABLE visits (at timestamp);
CREATE FUNCTION visit() RETURNS int AS 'INSERT INTO visits VALUES (now()); SELECT 1' LANGUAGE sql;
CREATE VIEW writing AS SELECT name, visit() FROM "Kites";
"""


@pytest.fixture(scope="module")
def url(postgres):
    execute(address := postgres.new_database(), SHOP)
    return address


def execute(url, statements):
    with sql.create_engine(url, poolclass=sql.NullPool).begin() as connection:
        connection.exec_driver_sql(statements)


@pytest.fixture
def domain(tmp_path, monkeypatch):
    def written(address, table):
        monkeypatch.setenv("SHOP_URL", address)
        text = f'[tables.kite]\ndatabase = "$SHOP_URL"\ntable = "{table}"\nrefresh_seconds = 1e-9'
        (path := tmp_path / "domain.toml").write_text(text)
        os.utime(path, (1, 1))
        return path

    return written


@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "postgresql+psycopg"])
def test_each_way_of_writing_the_url_reaches_the_server(url, domain, scheme):
    assert load_domain(domain(url.replace("postgresql+psycopg", scheme), "Kites")).database.count("kite", {}) >= 2


def test_its_rows_are_typed_searched_and_read_again(url, domain):
    live = LiveDomain(domain(url.replace("+psycopg", ""), "public.Kites"), lambda loaded: loaded.database)
    assert live.current().rows("kite", {"price": {"lt": 20}, "tags": "red"}, limit=5) == [
        {"id": "1", "name": "Swift", "price": 12.5, "ready": True, "made": "2026-03-04", "tags": "red, box"}
    ]
    execute(url, """INSERT INTO "Kites" (id, name) VALUES (3, 'Dart')""")
    assert live.current().count("kite", {"name": "dart"}) == 1


def test_the_connection_cannot_write(url, domain):
    with pytest.raises(SlotwiseError, match="read-only transaction"):
        load_domain(domain(url, "writing"))


@pytest.mark.parametrize(
    ("old", "new", "table", "cause"),
    [
        ("", "", "kites", "Choose from: Kites, visits, writing"),
        ("/database", "/absent", "Kites", '"absent.*" does not exist'),
        ("://", " ", "Kites", "not a URL"),
    ],
)
def test_an_error_gives_the_cause_and_never_the_password(url, domain, old, new, table, cause):
    with pytest.raises(SlotwiseError, match=cause) as caught:
        load_domain(domain(url.replace(old, new), table))
    assert "s3cret" not in "".join(traceback.format_exception(caught.value))
