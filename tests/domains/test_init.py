import re
import sqlite3
from contextlib import closing

import pytest
from typer.testing import CliRunner

from slotwise import SlotwiseError
from slotwise.cli.main import app
from slotwise.domains import load_domain

ROOMS = """\
Our rooms

ref,name,"rate ""net"" (£)",extras,opened
R1,Attic,80,cot; desk,01/02/2020
R2,Barn,n/a,desk; bath; cot,03/04/2021
R3,$tables # Cellar,ask,bath,05/06/2022
R4,Den,95,bath; desk,07/08/2023
R5,Eyrie,120,cot,09/10/2024
"""


@pytest.fixture
def init(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my rooms.csv").write_text(ROOMS, encoding="utf-8")
    return lambda *arguments: CliRunner().invoke(app, ["init", *arguments], catch_exceptions=False).stdout


def test_it_lists_each_cell_that_it_could_not_read(init):
    unread = re.findall(r"row (\d+), column .*: '(.*)' is", init("my rooms.csv", "--dates", "day-first"))
    assert unread == [("5", "n/a"), ("6", "ask")]


def test_the_file_gives_what_the_bare_table_does(init, tmp_path):
    (table := tmp_path / "my rooms.csv").write_text(ROOMS.replace("09/10", "19/10"), encoding="utf-8")
    init("my rooms.csv", "--out", "config/shop.toml")
    written, bare = load_domain(tmp_path / "config/shop.toml"), load_domain(table)
    assert written.schema == bare.schema
    assert written.schema.domains[0].key == ("ref",)
    assert written.database.rows("my rooms", {}, limit=9) == bare.database.rows("my rooms", {}, limit=9)


def test_its_commented_examples_work(init, tmp_path):
    init("my rooms.csv", "--dates", "month-first")
    text = (path := tmp_path / "domain.toml").read_text(encoding="utf-8")
    path.write_text(re.sub(r"(?m)^# (?=\[|[\w.]+ = )", "", text), encoding="utf-8")
    loaded = load_domain(path)
    assert (list(loaded.file.actions), loaded.file.timezone) == (["booking"], "Europe/London")
    assert loaded.database.rows("my rooms", {}, limit=1)[0]["opened"] == "2020-01-02"


def test_a_column_added_later_stays_private(init, tmp_path):
    init("my rooms.csv", "--dates", "day-first")
    assert "Attic" not in (tmp_path / "domain.toml").read_text(encoding="utf-8")
    (tmp_path / "my rooms.csv").write_text(re.sub(r"(/20..)", r"\1,4711", ROOMS).replace("opened", "opened,door code"))
    assert "door code" not in load_domain(tmp_path).database.rows("my rooms", {}, limit=1)[0]


def test_each_table_of_a_file_becomes_a_domain(init, tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as shop, shop:
        for table in ("kites", "boats"):
            shop.execute(f"CREATE TABLE {table} AS SELECT 'Swift' AS name, 3 AS price")
    init("shop.db")
    assert {domain.name for domain in load_domain(tmp_path).schema.domains} == {"kites", "boats"}


def test_it_writes_nothing_where_it_must_stop(init, tmp_path):
    with pytest.raises(SlotwiseError, match="could be 2020-02-01 or 2020-01-02"):
        init("my rooms.csv")
    assert not (tmp_path / "domain.toml").exists()
    (tmp_path / "domain.toml").write_text("mine")
    with pytest.raises(SlotwiseError, match="never overwritten"):
        init("my rooms.csv", "--dates", "day-first")
