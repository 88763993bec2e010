"""What an SQLite store's files hold, and what happens when they fail."""

import os
import re
import shutil
import sqlite3
import sys
import threading
import time
from contextlib import closing
from pathlib import Path
from random import Random

import psutil
import psycopg
import pytest

from slotwise import Assistant
from slotwise.assistant.records import Records
from slotwise.store import Store
from slotwise.store.tables import CONVERSATIONS, TURNS

TO_BOOK = ("book Birch Lodge tomorrow for 1 night", "Ada Ash", "ada@example.org")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="files are removed while open, and limits set")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "store.sqlite"


@pytest.fixture
def bot(path, packaged, write_inns):
    opened = Assistant(write_inns(path.parent), packaged, store=path)
    yield opened
    opened.store.close()


def test_a_plain_copy_has_each_booking_at_once_and_each_turn_after_a_pause(bot, path, talk, bytes_of):
    def copied(table):
        (copy := path.with_name("copy.sqlite")).write_bytes(bytes_of(path))
        with closing(sqlite3.connect(copy)) as connection:
            return connection.execute(f"SELECT count(*) FROM slotwise_{table}").fetchone()[0]

    talk(bot, *TO_BOOK, "yes")
    assert copied("bookings") == 1
    talk(bot, "north")
    deadline = time.monotonic() + 60
    while Path(f"{path}-wal").stat().st_size:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert copied("turns") == 5


@pytest.mark.parametrize("expires", [False, True])
def test_deleted_words_are_in_no_file_even_if_someone_was_reading(bot, path, talk, bytes_of, expires):
    id_, records = talk(bot, "an inn for my zorblat", "north"), Records(bot.store)
    assert b"zorblat" in bytes_of(f"{path}*")
    with closing(sqlite3.connect(path, check_same_thread=False)) as reader:
        reader.execute("BEGIN").execute("SELECT * FROM slotwise_turns").fetchall()
        threading.Timer(0.2, reader.rollback).start()
        records.expire(0) if expires else records.delete(id_)
        assert b"zorblat" not in bytes_of(f"{path}*")


def test_no_copy_of_a_row_that_sqlite_has_moved_outlasts_it(path, bytes_of):
    rng, store, live, deleted = Random(0), Store(path), [], set()

    def words(id_):
        return store.erasable(f"<{id_}>" * rng.randint(10, 150))

    for batch in range(30):
        with store.writing() as connection:
            for number in range(100 * batch, 100 * batch + 100):
                if not live or rng.random() < 0.2:
                    live.append(id_ := str(number))
                    connection.execute(CONVERSATIONS.insert(), {"id": id_, "turns": 0, "started_at": 1, "active_at": 1})
                id_ = rng.choice(live)
                connection.execute(CONVERSATIONS.update().where(CONVERSATIONS.c.id == id_), {"saved": words(id_)})
                turn = {"conversation": id_, "number": number, "exchange": words(id_), "said": f"<{id_}>" * 5}
                connection.execute(TURNS.insert(), turn)
        for _ in range(12):
            deleted.add(id_ := live.pop(rng.randrange(len(live))))
            Records(store).delete(id_)
        found = {it.decode() for it in re.findall(rb"<(\d+)><\1>", bytes_of(f"{path}*"))}
        assert found
        assert not found & deleted


def delete_all(path, _):
    for file in path.parent.glob(f"{path.name}*"):
        file.unlink()


def replace_with_a_copy(path, _):
    os.replace(shutil.copy(path, path.with_name("copy")), path)  # noqa: PTH105


def limit_file_size(_, server):
    psutil.Process(server.process.pid).rlimit(psutil.RLIMIT_FSIZE, (4096, psutil.RLIM_INFINITY))


def lift_the_limit(_, server):
    psutil.Process(server.process.pid).rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY,) * 2)


@pytest.mark.parametrize(
    ("spoil", "mend"),
    [
        (delete_all, None),
        (lambda path, _: Path(f"{path}-wal").unlink(), None),
        (replace_with_a_copy, None),
        (lambda path, _: path.rename(f"{path}.old"), lambda path, _: Path(f"{path}.old").rename(path)),
        (lambda path, _: path.chmod(0o400), lambda path, _: path.chmod(0o600)),
        (limit_file_size, lift_the_limit),
    ],
    ids=["deleted", "log deleted", "replaced", "moved", "read-only", "full"],
)
def test_a_store_that_cannot_keep_a_booking_refuses_it_and_is_unhealthy(servers, write_inns, path, spoil, mend):
    with servers["Server"](path.parent, write_inns(path.parent), "--store", path) as server:
        id_ = server.start_talking()
        for line in TO_BOOK:
            server.say(id_, line)
        spoil(path, server)
        statuses = [server.say(id_, "yes").status, server.call("POST", "/conversations").status]
        assert [*statuses, server.call("GET", "/health").status] == [503] * 3
        assert str(path) in server.log.read_text()
        if mend:
            mend(path, server)
            assert server.call("GET", "/health").status == 200
            assert server.say(id_, "yes").body["booking"]


def test_a_postgresql_store_that_takes_no_writes_is_unhealthy(servers, postgres, tmp_path):
    url = postgres.new_database()
    with (
        servers["Server"](tmp_path, "--store", url) as server,
        psycopg.connect(url.replace("+psycopg", ""), autocommit=True) as owner,
    ):
        owner.execute(f"ALTER DATABASE {owner.info.dbname} SET default_transaction_read_only = on")
        others = "datname = current_database() AND pid <> pg_backend_pid()"
        owner.execute(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}")
        assert server.call("GET", "/health").status == server.call("POST", "/conversations").status == 503
