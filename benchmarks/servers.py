"""Real servers of our own, on this machine: PostgreSQL in a scratch folder, a webhook, and `slotwise serve`."""

import http.client
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import psycopg

PG_CTL = shutil.which("pg_ctl") or next(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), None)
ADMIN = "admin-token-for-this-run"


class Postgres:
    def __enter__(self):
        self._scratch, self._numbers = TemporaryDirectory(), count()
        self._folder = self._scratch.name
        self._user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
        if self._user:
            shutil.chown(self._folder, self._user)
        self._control("init", "-o", "--username=owner --auth=trust --no-sync --encoding=UTF8")
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        self._scratch.cleanup()

    def start(self):
        self._control("start", "--log", f"{self._folder}/log", "-o", f"-c listen_addresses='' -k {self._folder}")

    def crash(self):
        self._control("stop", "--mode", "immediate")

    def new_database(self):
        name = f"database{next(self._numbers)}"
        with psycopg.connect(host=self._folder, user="owner", dbname="postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"postgresql+psycopg://owner:s3cret@/{name}?host={self._folder}"

    def new_schema(self):
        """It is as empty as a new database, and much quicker to make and to remove."""
        name = f"schema{next(self._numbers)}"
        with psycopg.connect(host=self._folder, user="owner", dbname="postgres", autocommit=True) as connection:
            connection.execute(f"CREATE SCHEMA {name}")
        return f"postgresql+psycopg://owner:s3cret@/postgres?host={self._folder}&options=-csearch_path%3D{name}"

    def _control(self, *arguments):
        command = [PG_CTL, "--pgdata", f"{self._folder}/data", "--silent", *arguments]
        subprocess.run(command, check=True, user=self._user, cwd=self._folder, stdout=subprocess.DEVNULL)


class Hook(ThreadingHTTPServer):
    """A webhook, which counts how often it gets each booking."""

    def __init__(self):
        received = self.received = Counter()

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                with suppress(ValueError, OSError):  # The sender may be killed halfway.
                    received[json.loads(self.rfile.read(int(self.headers["Content-Length"])))["reference"]] += 1
                    self.send_response_only(204)
                    self.end_headers()

        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class Reply(NamedTuple):
    status: int
    body: Any
    headers: Any


class Server:
    """The command, with its log and its data folder in `folder`. It keeps its port when it is started again."""

    def __init__(self, folder, *arguments, **variables):
        self.log, self.port, self._arguments = Path(folder) / "server.log", 0, list(map(str, arguments))
        kept = {name: value for name, value in os.environ.items() if not name.startswith("SLOTWISE_")}
        own = {
            "XDG_DATA_HOME": str(folder),
            "TMPDIR": str(folder),
            "SLOTWISE_ADMIN_TOKEN": ADMIN,
            "SLOTWISE_NO_CACHE": "1",
        }
        self._environment = kept | own | variables

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        command = [Path(sys.executable).with_name("slotwise"), "serve", *self._arguments, "--port", str(self.port)]
        with self.log.open("a") as log:
            start = log.tell()
            self.process = subprocess.Popen(
                command, env=self._environment, stdout=log, stderr=log, start_new_session=True
            )
        while self.process.poll() is None:
            time.sleep(0.05)
            if found := re.search(r"Serving on http://.*?:(\d+),", self.log.read_text()[start:]):
                self.port = int(found[1])
                with suppress(OSError):
                    self.call("GET", "/health")
                    return self
        raise RuntimeError(self.log.read_text())

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()

    def kill(self):
        """With its workers, and with no chance to tidy up."""
        os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)

    def call(self, method, path, body=None, token=None, headers=None, over=None):
        """`over` is a connection to keep using."""
        if over is None:
            with closing(self.connect()) as connection:
                return self.call(method, path, body, token, headers, connection)
        given = {"Content-Type": "application/json", **({"Authorization": f"Bearer {token}"} if token else {})}
        over.request(
            method, path, json.dumps(body).encode() if isinstance(body, dict) else body, given | (headers or {})
        )
        response = over.getresponse()
        text = response.read().decode()
        is_json = response.headers["Content-Type"] == "application/json" and text
        return Reply(response.status, json.loads(text) if is_json else text, response.headers)

    def start_talking(self, **how):
        return self.call("POST", "/conversations", **how).body["id"]

    def say(self, conversation, text, key=None, **how):
        headers = {"Idempotency-Key": key} if key else {}
        return self.call("POST", f"/conversations/{conversation}/messages", {"text": text}, headers=headers, **how)
