import hashlib
import re
import shutil
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import psutil
import pytest

from slotwise.corpora import RELEASES, load_corpus
from slotwise.corpora.catalogue import RemoteFile
from slotwise.corpora.download import download
from slotwise.corpora.readers import dstc2, woz
from slotwise.errors import SlotwiseError


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        if self.path != "/cut-short":
            super().do_GET()
            return
        self.send_response(200)
        self.send_header("Content-Length", "1000")
        self.end_headers()
        self.wfile.write(b"[")


@pytest.fixture
def address(tmp_path, monkeypatch):
    """Of a server on the loopback interface, which serves the folder `served`."""
    served = tmp_path / "served"
    server = HTTPServer(("127.0.0.1", 0), partial(Handler, directory=served))
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    monkeypatch.setenv("SLOTWISE_DATA", str(tmp_path / "home"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield f"http://127.0.0.1:{server.server_port}"
    server.shutdown()
    server.server_close()


@pytest.fixture
def offer(address, lay_out, woz_files, monkeypatch):
    """Serves a tiny WOZ, and pins `woz2` to it, with any changes to its last file."""
    served = lay_out(woz_files, "served")
    monkeypatch.setattr(woz, "SIZES", {"train": 1, "dev": 1, "test": 1})

    def pin(page=None, **changes):
        files = [
            RemoteFile(f"{address}/{name}", name, hashlib.sha256((served / name).read_bytes()).hexdigest())
            for name in woz_files
        ]
        files[-1] = files[-1]._replace(url=f"{address}/{page or files[-1].path}", **changes)
        monkeypatch.setitem(RELEASES, "woz2", replace(RELEASES["woz2"], files=tuple(files)))

    return pin


def test_tarballs_are_unpacked_and_a_broken_one_is_not_used(address, lay_out, dstc2_files, tmp_path, monkeypatch):
    source, files = lay_out(dstc2_files), RELEASES["dstc2"].files
    for name in ("dstc2_traindev", "dstc2_test"):
        shutil.make_archive(tmp_path / "served" / name, "gztar", source / name)
    pinned = tuple(file._replace(url=f"{address}/{file.path}") for file in files)
    monkeypatch.setitem(RELEASES, "dstc2", replace(RELEASES["dstc2"], files=pinned))
    monkeypatch.setattr(dstc2, "SIZES", {"train": 1, "dev": 1, "test": 1})
    archive = tmp_path / "served" / files[1].path
    whole = archive.read_bytes()
    archive.write_bytes(whole[: len(whole) // 2])
    with pytest.raises(SlotwiseError, match="could not be unpacked"):
        download("dstc2")
    assert not RELEASES["dstc2"].is_present
    archive.write_bytes(whole)
    download("dstc2")
    assert load_corpus("dstc2").split("test")[0].id == "call-test"


def test_a_download_can_be_read_and_is_never_repeated(offer):
    offer()
    reports = []
    folder = download("woz2", lambda *report: reports.append(report))
    assert load_corpus("woz2").split("test")[0].id == "2"
    size = (folder / "woz_train_en.json").stat().st_size
    assert ("woz_train_en.json (1 of 4)", size, size) in reports
    with pytest.raises(SlotwiseError, match="already exists"):
        download("woz2")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"sha256": "0" * 64}, "pinned checksum"),
        ({"page": "gone"}, "Could not download .*404"),
        ({"page": "cut-short", "sha256": None}, "Could not download"),
    ],
)
def test_a_failed_download_is_not_used_and_is_taken_up_where_it_stopped(tmp_path, offer, changes, message):
    offer(**changes)
    with pytest.raises(SlotwiseError, match=message):
        download("woz2")
    assert not RELEASES["woz2"].is_present
    offer()
    titles = set()
    download("woz2", lambda title, *_: titles.add(title))
    assert [title[-8:] for title in titles] == ["(4 of 4)"]
    assert load_corpus("woz2").split("test")[0].id == "2"
    assert [path.name for path in (tmp_path / "home").iterdir()] == ["woz2"]


def test_no_archive_is_open_when_its_folder_is_moved(address, lay_out, woz_files, tmp_path, monkeypatch):
    shutil.make_archive(tmp_path / "served" / "all", "zip", lay_out(woz_files))
    monkeypatch.setattr(woz, "SIZES", {"train": 1, "dev": 1, "test": 1})
    pinned = replace(RELEASES["woz2"], files=(RemoteFile(f"{address}/all.zip", "all.zip"),))
    monkeypatch.setitem(RELEASES, "woz2", pinned)
    rename = Path.rename

    def as_on_windows(path, target):
        if any(Path(file.path).is_relative_to(path) for file in psutil.Process().open_files()):
            raise PermissionError(path)
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", as_on_windows)
    assert (download("woz2") / "all.zip").is_file()


def test_wrong_counts_leave_nothing(tmp_path, offer, monkeypatch):
    offer()
    monkeypatch.setattr(woz, "SIZES", {"train": 2, "dev": 1, "test": 1})
    with pytest.raises(SlotwiseError, match="but the release has"):
        download("woz2")
    assert list((tmp_path / "home").iterdir()) == []


@pytest.mark.parametrize(("name", "message"), [("multiwoz24", "no pinned address.*Put"), ("woz3", "Choose from")])
def test_what_cannot_be_downloaded(name, message):
    with pytest.raises(SlotwiseError, match=message):
        download(name)


def test_every_address_is_pinned_to_a_commit_or_a_release():
    urls = [file.url for release in RELEASES.values() for file in release.files]
    assert [url for url in urls if not re.match(r"https://.*/([0-9a-f]{40}[/.]|releases/download/v1/)", url)] == []
