import json
import os
import stat
import time
from concurrent.futures import ThreadPoolExecutor

import platformdirs
import pytest

import slotwise
from slotwise import SlotwiseError
from slotwise.domains.load import load_domain
from slotwise.tables import TableSettings, cache, cache_folder, read_table
from slotwise.tables.cache import cached_table

INNS = """\
name,area,price,rating,parking,opened,opens,features,owner
Alder House,north,£80,4.5,yes,2020-03-04,09:30,wifi; pool,Quentin
Birch Lodge,NORTH,on request,4,no,2021-05-06,10:00,wifi,Ursula
Café Müller,south,"£1,200",-1,,2019-01-31,,pool; gym; wifi,Xavier
月亮旅馆,south,£95,3.5,yes,n/a,08:00,<b>gym</b>,Yolanda
"""
HIDING = TableSettings(columns={"owner": {"use": "hidden"}})


def save(path, text=INNS):
    path.write_text(text, encoding="utf-8")
    os.utime(path, (1e9, 1e9))
    return path


@pytest.fixture
def inns(tmp_path):
    return save(tmp_path / "inns.csv")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.delenv(cache.OFF_SWITCH)
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.setattr(cache, "LEAST_BYTES", 100)
    monkeypatch.setattr(slotwise, "_IMPORTED_NS", time.time_ns())
    return tmp_path / "cache/tables"


@pytest.fixture
def reads(monkeypatch):
    paths = []
    monkeypatch.setattr(cache, "read_table", lambda path, *a, **k: paths.append(path) or read_table(path, *a, **k))
    return paths


def entries(folder):
    return list(folder.glob("*"))


def test_a_later_start_has_the_same_table_unread(inns, reads):
    first, later = (load_domain(inns).database.tables["inns"] for _ in range(2))
    assert len(reads) == 1
    assert later == first
    assert repr(later) == repr(first)  # 4 == 4.0, and the schema's fingerprint is of its text.
    assert [(it.role, it.keywords) for it in later.domain.slots] == [
        (it.role, it.keywords) for it in first.domain.slots
    ]


def test_a_later_start_repeats_the_remarks(tmp_path, reads, caplog):
    path = save(tmp_path / "inns.csv", f"name,parking\n{'Alder' * 20},yes\nBirch,no\nCedar,street\n")
    cached_table(path), cached_table(path)
    assert len(reads) == 1
    assert caplog.text.count("is text because of the one cell") == 2


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_it_is_private_or_not_used(inns, folder, reads):
    cached_table(inns)
    assert [stat.S_IMODE(it.stat().st_mode) for it in (folder, *entries(folder))] == [0o700, 0o600]
    folder.chmod(0o755)
    cached_table(inns)
    assert (len(reads), entries(folder)) == (2, [])


def test_an_edit_of_the_same_size_and_time_is_seen(inns, folder):
    cached_table(inns)
    assert cached_table(save(inns, INNS.replace("£80", "£81"))).row(0)["price"] == 81
    assert len(entries(folder)) == 1


@pytest.mark.parametrize(
    "other", [{"settings": TableSettings(columns={"price": {"type": "string"}})}, {"name": "pubs"}, {"language": "zh"}]
)
def test_another_request_is_read_afresh(inns, other):
    assert cached_table(inns) != cached_table(inns, **other) == read_table(inns, **other)


def test_changed_code_neither_loads_nor_saves_until_it_is_imported(inns, folder, reads, tmp_path, monkeypatch):
    (package := tmp_path / "package").mkdir()
    monkeypatch.setattr(cache, "_PACKAGE", package)
    for version, is_imported in enumerate([True, True, False], 1):
        (package / "words.toml").write_text(f"version = {version}")
        monkeypatch.setattr(slotwise, "_IMPORTED_NS", time.time_ns() + (10**9 if is_imported else -(10**9)))
        cached_table(inns)
        assert (len(reads), len(entries(folder))) == (version, is_imported)


def test_a_file_that_is_saved_while_it_is_read_is_not_kept(inns, folder, monkeypatch):
    def read_half_written(path, *arguments, **options):
        table = read_table(save(path, INNS.partition("Café")[0]), *arguments, **options)
        path.write_text(INNS, encoding="utf-8")
        return table

    monkeypatch.setattr(cache, "read_table", read_half_written)
    cached_table(inns)
    assert not entries(folder)


@pytest.mark.parametrize(
    "settings",
    [
        HIDING,
        TableSettings(columns={"owner": {"use": "ignored"}}),
        TableSettings(columns={"name": {}}, other_columns="hidden"),
    ],
)
@pytest.mark.parametrize("change", ["none", "edited", "shrunk", "moved", "turned off"])
def test_hiding_a_column_removes_the_entry(inns, folder, monkeypatch, settings, change):
    cached_table(inns)
    assert b"Quentin" in entries(folder)[0].read_bytes()
    if change == "moved":
        inns = inns.rename(inns.with_name("lodgings.csv"))
    elif change == "turned off":
        monkeypatch.setenv(cache.OFF_SWITCH, "1")
    elif change != "none":
        save(inns, INNS.replace("£80", "£85") if change == "edited" else "name,owner\nAlder,Quentin\n")
    cached_table(inns, settings)
    assert not entries(folder)


def test_hiding_a_column_while_serving_removes_the_entry(inns, folder):
    domain = save(inns.with_name("domain.toml"), '[tables.inn]\nfile = "inns.csv"\n')
    before = load_domain(domain)
    assert entries(folder)
    load_domain(save(domain, f'{domain.read_text()}columns.owner.use = "hidden"\n'), previous=before)
    assert not entries(folder)


def test_a_mistake_beside_the_hiding_still_removes_the_entry(inns, folder):
    cached_table(inns)
    with pytest.raises(SlotwiseError, match="unknown column"):
        cached_table(inns, HIDING.model_copy(update={"price": "cost"}))
    assert not entries(folder)


def test_a_column_that_is_inferred_to_be_ignored_keeps_its_table_out(tmp_path, folder):
    rows = [{"name": f"Toy {it}", "colour": ["red", "blue"][it % 2], "tax class": "ab"[it % 3 > 0]} for it in range(9)]
    assert not cached_table(save(tmp_path / "toys.json", json.dumps(rows))).domain.slots[-1].requestable
    assert not entries(folder)


@pytest.mark.parametrize("damage", [lambda it: b"", lambda it: it[:-9], lambda it: it.replace(b"Alder", b"Elder")])
def test_a_damaged_entry_is_replaced(inns, folder, reads, damage):
    table = cached_table(inns)
    (entry,) = entries(folder)
    entry.write_bytes(damage(entry.read_bytes()))
    assert cached_table(inns) == cached_table(inns) == table
    assert len(reads) == 2


def test_a_folder_that_cannot_be_made_is_passed_over(inns, folder):
    folder.parent.write_text("a file")
    assert cached_table(inns) == read_table(inns)


@pytest.mark.parametrize("reason", ["turned off", "small", "just saved", "read before"])
def test_nothing_is_written_without_cause(inns, folder, monkeypatch, reason):
    monkeypatch.setenv(cache.OFF_SWITCH, "1" if reason == "turned off" else "")
    monkeypatch.setattr(cache, "LEAST_BYTES", 1000 if reason == "small" else 100)
    if reason == "just saved":
        inns.touch()
    cached_table(inns, previous=read_table(inns) if reason == "read before" else None)
    assert not folder.exists()


def test_the_entries_used_longest_ago_go_first(tmp_path, folder, monkeypatch):
    def added(number):
        before = entries(folder)
        cached_table(save(tmp_path / f"inns{number}.csv", INNS.replace("£80", f"£8{number}")))
        (entry,) = {*entries(folder)} - {*before}
        return entry

    def age(entry, days):
        os.utime(entry, (time.time() - days * 86_400,) * 2)

    first, second = added(1), added(2)
    monkeypatch.setattr(cache_folder, "MOST_BYTES", 2.5 * first.stat().st_size)
    age(second, 1)
    assert {added(3), first} == {*entries(folder)}
    age(first, 31)
    cached_table(save(tmp_path / "small.csv", "name\nAlder\n"))
    assert not first.exists()


def test_several_starts_at_once_get_the_whole_table(inns, folder):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(cached_table, [inns] * 12)) == [read_table(inns)] * 12
    assert len(entries(folder)) <= 1


def test_a_missing_file_is_still_named(tmp_path):
    (loop := tmp_path / "loop.csv").symlink_to(loop)
    for path in (loop, tmp_path / "nowhere.csv"):
        with pytest.raises(SlotwiseError, match="no such file"):
            cached_table(path)
