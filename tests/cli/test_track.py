"""`track` holds a few dialogues at a time, however it is given them."""

import gzip
import json
import sys
import tracemalloc
from contextlib import redirect_stdout

import pytest

from slotwise import systems
from slotwise.cli.evaluate import track
from slotwise.dialogue import Belief, Schema, Tracker
from slotwise.errors import SlotwiseError


class Echo(Tracker):
    """Its state is the start of the message."""

    def track_batch(self, contexts):
        return [Belief({"hotel": {"name": turns[-1].user[:80]}}) for _, turns, _ in contexts]


def lines(*messages, newline="\n"):
    dialogues = ({"id": str(number), "turns": [{"user": text}]} for number, text in enumerate(messages))
    return "".join(json.dumps(dialogue, ensure_ascii=False) + newline for dialogue in dialogues)


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Tracks some bytes, and gives the messages that the tracker read and the most memory that Python held."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(systems, "load_model", lambda name: systems.Model(Echo(), Schema(())))
    (tmp_path / "hotel.csv").write_text("name,area\nOtter,north\nMole,east\n")

    def tracked(raw, way="plain"):
        path = tmp_path.joinpath("in.jsonl.gz" if way == "gzipped" else "in.jsonl").relative_to(tmp_path)
        path.write_bytes(gzip.compress(raw, 1) if "gzipped" in way else raw)
        with path.open() as stdin, (tmp_path / "out").open("w") as stdout, redirect_stdout(stdout):
            monkeypatch.setattr(sys, "stdin", stdin)
            tracemalloc.start()
            try:
                track("hotel.csv", path.with_name("-") if "piped" in way else path)
                peak = tracemalloc.get_traced_memory()[1]
            finally:
                tracemalloc.stop()
        predictions = map(json.loads, (tmp_path / "out").read_text().splitlines())
        return [it["turns"][0]["state"]["hotel"]["name"] for it in predictions], peak

    return tracked


@pytest.mark.parametrize("way", ["plain", "gzipped", "piped", "piped and gzipped"])
def test_ten_times_the_dialogues_take_the_same_memory(run, way):
    def peak(count):
        read, held = run(lines(*(f"{number} café " * 1000 for number in range(count))).encode(), way)
        assert len(read) == count
        return held

    peak(2)  # Imports are not to be counted.
    few = peak(150)
    assert peak(1500) < 1.5 * few


@pytest.mark.parametrize("ascii_first", [0, 1200])
@pytest.mark.parametrize(
    ("encoding", "newline", "text"),
    [
        ("utf-8", "\r", "un café près de l’église, 北边"),
        ("utf-8-sig", "\r\n", "un café près de l’église"),
        ("utf-16", "\r\n", "un café près de l’église, 北边"),
        ("utf-16-le", "\n", "un café près de l’église"),
        ("cp1252", "\r\n", "un café près de l’église, à moins de 20 €"),
        ("gb18030", "\n", "我想找一家在北边的便宜酒店，要有停车场"),
    ],
)
def test_files_as_people_save_them_even_after_a_megabyte_of_ascii(run, encoding, newline, text, ascii_first):
    messages = [*["a cheap hotel " * 70] * ascii_first, *[text] * 5]
    read, _ = run(lines(*messages, newline=newline).encode(encoding), "piped")
    assert read == [message[:80] for message in messages]


def test_a_bad_last_line_of_a_file_is_found_before_the_work(run, tmp_path):
    with pytest.raises(SlotwiseError, match=r"in\.jsonl, line 201: .*one JSON object on one line"):
        run((lines(*["hello"] * 200, newline="\r\n") + "{").encode())
    assert (tmp_path / "out").read_text() == ""


def test_a_pipe_is_answered_before_its_end_is_read(run, tmp_path):
    with pytest.raises(SlotwiseError, match="standard input, line 201"):
        run((lines(*["hello"] * 200) + "{").encode(), "piped")
    assert json.loads((tmp_path / "out").read_text().splitlines()[0])["id"] == "0"


def test_a_stray_byte_far_into_a_file_is_placed(run):
    good = lines(*["café " * 200] * 1200).encode()
    with pytest.raises(SlotwiseError, match=f"byte {len(good)} is not text. Save the file as UTF-8"):
        run(good + b"\xff\n")


@pytest.mark.parametrize(
    ("raw", "message"),
    [(b"\n", "standard input is empty"), (gzip.compress(lines("hello").encode(), mtime=0)[:-9], "not a whole gzip")],
    ids=["empty", "cut short"],
)
def test_a_pipe_that_brings_too_little(run, raw, message):
    with pytest.raises(SlotwiseError, match=message):
        run(raw, "piped")
