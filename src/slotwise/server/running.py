"""Starting the server, in one process or several."""

import logging
import multiprocessing
import os
import secrets
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import uvicorn
from fastapi import FastAPI
from platformdirs import user_data_path

from slotwise.errors import SlotwiseError
from slotwise.resources import collector_paused, release_memory, share_one_heap
from slotwise.server.app import create_app
from slotwise.server.monitoring import SHARED_FOLDER
from slotwise.server.settings import ADMIN_TOKEN, Settings

_FOR_WORKERS = "SLOTWISE_WORKER_SETTINGS"
_GRACE_SECONDS = 5


def serve(settings: Settings, port: int, workers: int, announce: Callable[[str], None]) -> None:
    port = _free_port(settings.host, port)
    token_file = None if settings.admin_token else user_data_path("slotwise") / "admin-token"
    if token_file:
        settings = settings.model_copy(update={"admin_token": _kept_token(token_file)})
    app = _started(settings)  # Even with workers, so that a fault in the domain or the store is told once, and plainly.

    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
    address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    announce(f"Conversations are kept in {app.state.store.name}")
    announce(f"Serving on {address}, with the API's documentation at {address}/docs")
    # A service's log is no place for a token.
    if token_file and sys.stderr.isatty():
        announce(f"The page, with the owner's rights: {address}/#token={settings.admin_token}")
    else:
        announce(f"To review conversations on that page, give it the token in {token_file or ADMIN_TOKEN}")
    # The access log would hold conversations' ids, with which anyone could read them.
    run = partial(
        uvicorn.run, host=settings.host, port=port, access_log=False, log_level="warning", server_header=False
    )
    if workers == 1:
        run(app)
        return
    app.state.store.close()
    del app
    release_memory()  # This process needs no table and no model from here on.
    with TemporaryDirectory(prefix="slotwise-metrics-") as folder:
        os.environ |= {SHARED_FOLDER: folder, _FOR_WORKERS: settings.model_dump_json()}
        # A worker answers no health check while it reads a large table.
        run(f"{__name__}:worker_app", factory=True, workers=workers, timeout_worker_healthcheck=60)


def worker_app() -> FastAPI:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    return _started(Settings.model_validate_json(os.environ[_FOR_WORKERS]))


def _end_with_parent() -> None:
    """A parent that is killed outright cannot stop its workers, which would keep the port."""
    if parent := multiprocessing.parent_process():
        parent.join()
        signal.raise_signal(signal.SIGTERM)  # Uvicorn stops listening, and finishes the requests that it has.
        time.sleep(_GRACE_SECONDS)
        os._exit(1)


def _free_port(host: str, port: int) -> int:
    """The port itself or, for 0, one that the system chooses."""
    try:
        with socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise SlotwiseError(f"{host}, port {port}: {cause}. Choose another --host or --port.") from error


def _kept_token(file: Path) -> str:
    """It is made at the first start."""
    file.parent.mkdir(parents=True, exist_ok=True)
    file.touch(mode=0o600)
    if not file.read_text().strip():
        file.write_text(secrets.token_hex(24))
    return file.read_text().strip()


def _started(settings: Settings) -> FastAPI:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    share_one_heap()
    with collector_paused():
        return create_app(settings)
