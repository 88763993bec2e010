import hashlib
import re
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from slotwise.corpora import RELEASES, load_corpus, woz
from slotwise.corpora.catalogue import RemoteFile
from slotwise.corpora.download import download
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
def offer(tmp_path, lay_out, woz_files, monkeypatch):
    """Serves a tiny WOZ on the loopback interface, and pins `woz2` to it, with any changes to its last file."""
    served = lay_out(woz_files, "served")
    server = HTTPServer(("127.0.0.1", 0), partial(Handler, directory=served))
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    monkeypatch.setenv("SLOTWISE_DATA", str(tmp_path / "home"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(woz, "SIZES", {"train": 1, "dev": 1, "test": 1})
    address = f"http://127.0.0.1:{server.server_port}"

    def pin(page=None, **changes):
        files = [
            RemoteFile(f"{address}/{name}", name, hashlib.sha256((served / name).read_bytes()).hexdigest())
            for name in woz_files
        ]
        files[-1] = files[-1]._replace(url=f"{address}/{page or files[-1].path}", **changes)
        monkeypatch.setitem(RELEASES, "woz2", replace(RELEASES["woz2"], files=tuple(files)))

    yield pin
    server.shutdown()
    server.server_close()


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
def test_a_failed_download_leaves_nothing(tmp_path, offer, changes, message):
    offer(**changes)
    with pytest.raises(SlotwiseError, match=message):
        download("woz2")
    assert list((tmp_path / "home").iterdir()) == []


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


def test_every_address_is_pinned_to_a_commit():
    urls = [file.url for release in RELEASES.values() for file in release.files]
    assert [url for url in urls if not re.match(r"https://.*/[0-9a-f]{40}[/.]", url)] == []
