"""A webhook that is slow, and bookings that are made with no server running."""

import json
import os
import socket
import subprocess
import sys
import threading
import time

import pytest

from slotwise.actions import outbox

TO_BOOK = ("book Alder House tomorrow for 1 night", "Ada Ash", "ada@example.org", "yes")


def test_a_webhook_that_never_finishes_its_headers_is_given_up(worker, talk, monkeypatch, caplog):
    talk(bot := worker(), *TO_BOOK)
    monkeypatch.setattr(outbox, "_TIMEOUT_SECONDS", 1)
    hung_up = threading.Event()

    def drip():
        with listener.accept()[0] as connection:
            try:
                connection.sendall(b"HTTP/1.1 200 OK\r\nX-Slow: ")
                for _ in range(1000):
                    connection.sendall(b"a")
                    time.sleep(0.05)
                connection.sendall(b"\r\n\r\n")
            except OSError:
                hung_up.set()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=drip, daemon=True).start()
        assert outbox.deliver_next(bot.store, f"http://127.0.0.1:{listener.getsockname()[1]}/s3cret")
        assert hung_up.wait(30)
    assert outbox.undelivered(bot.store) == 1
    assert "no answer within" in caplog.text
    assert "s3cret" not in caplog.text


@pytest.fixture
def run(write_inns, tmp_path):
    write_inns(tmp_path, top='webhook = "$HOOK"')

    def command(name, *arguments, lines=(), hook=""):
        arguments = [sys.executable, "-m", "slotwise", name, tmp_path, "--store", tmp_path / "store.sqlite", *arguments]
        environment = os.environ | {"HOOK": hook}
        return subprocess.run(arguments, input="\n".join(lines), env=environment, capture_output=True, text=True)

    return command


def test_chat_and_cancelling_send_what_they_record(servers, run):
    with servers["Hook"]() as hook:
        chat = run("chat", "--json", lines=TO_BOOK, hook=hook.url)
        reference = json.loads(chat.stdout.splitlines()[-1])["booking"]["reference"]
        assert (hook.received, chat.stderr) == ({reference: 1}, "")
        run("bookings", "--cancel", reference, hook=hook.url)
        assert hook.received == {reference: 2}


def test_chat_says_what_it_could_not_send_and_sends_it_next_time(servers, run):
    assert "has yet to take: 1" in run("chat", lines=TO_BOOK).stderr
    with servers["Hook"]() as hook:
        assert not run("chat", hook=hook.url).stderr
        assert hook.received.total() == 1
