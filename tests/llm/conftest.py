"""A stand-in for a language model's server, which gives the answers and the faults that no real one gives on demand."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Scripted(ThreadingHTTPServer):
    """`answer` maps a request's last message to the model's text or object, or to a function that writes a response."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.requests, self.keys = f"http://127.0.0.1:{self.server_port}/v1", [], []
        self.answer, self.is_over = lambda _: "", threading.Event()

    @property
    def sent(self):
        return json.dumps(self.requests, ensure_ascii=False)

    @staticmethod
    def status(code, body=None, **headers):
        return lambda handler: handler.send(code, json.dumps(body or {}), **headers)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.keys.append(self.headers["Authorization"])
        answer = self.server.answer(request["messages"][-1]["content"])
        with suppress(OSError):  # The client may have given up.
            if callable(answer):
                answer(self)
            else:
                content = json.dumps(answer) if isinstance(answer, dict) else answer
                self.send(200, json.dumps({"choices": [{"message": {"role": "assistant", "content": content}}]}))

    def send(self, code, text, **headers):
        self.send_response_only(code)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(text), **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(text.encode())


@pytest.fixture
def scripted(monkeypatch):
    pytest.importorskip("openai")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-SECRET-KEY")
    with Scripted() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.is_over.set()
        server.shutdown()
