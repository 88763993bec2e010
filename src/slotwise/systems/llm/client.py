"""Asking an OpenAI-compatible server for JSON, several requests at a time and each within a deadline."""

import asyncio
import json
import math
import os
import re
import sqlite3
import threading
import weakref
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from hashlib import sha256
from ipaddress import ip_address
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import openai

from slotwise.errors import LanguageModelError, SlotwiseError

KEY_VARIABLE = "OPENAI_API_KEY"
_NO_KEY = "none"  # The client insists on one, and a server that needs none ignores it.
_QUOTED_CHARACTERS = 300
_REMEDIES = {
    401: f"Put its key in {KEY_VARIABLE}.",
    403: f"Check the key in {KEY_VARIABLE}.",
    404: "Check the model's name, and that the address ends as the server wants, usually in /v1.",
    429: "Send fewer requests at once, or wait.",
}


class Question(NamedTuple):
    """One request."""

    messages: list[dict[str, str]]
    schema: dict[str, Any]
    """The JSON Schema that the answer must fit."""


class LanguageModel:
    """A model called `name` on the OpenAI-compatible server at `url`, such as `http://127.0.0.1:8080/v1`.

    Any key is read from `OPENAI_API_KEY`. A request may take `timeout` seconds in all, its `retries` included.
    `concurrency` is how many requests of one batch are sent at once, and `max_tokens` bounds an answer, with any
    reasoning. `cache` is an SQLite file that keeps every answer, so that a run which is started again asks only for
    the rest. `progress` is called with the number of answers so far. Several threads may share it.
    """

    def __init__(
        self,
        url: str,
        name: str,
        *,
        timeout: float = 300,
        retries: int = 5,
        concurrency: int = 4,
        max_tokens: int = 2048,
        cache: str | Path | None = None,
        progress: Callable[[int], None] = lambda _: None,
    ) -> None:
        self.url, self.name, self.timeout = _checked_url(url), name, timeout
        if not name:
            raise SlotwiseError("The language model has no name. Give the one that its server knows, with --llm-model.")
        if not (0 < timeout < math.inf and concurrency > 0):
            raise SlotwiseError("The language model's timeout and concurrency must be above 0.")
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not re.fullmatch(r"[!-~]*", self._key):
            raise SlotwiseError(f"{KEY_VARIABLE} has a space or a character that no key has. Copy the key again.")
        self._concurrency, self._progress, self._answered = concurrency, progress, 0
        self._sampling: dict[str, Any] = {"temperature": 0}
        self._max_tokens = max_tokens
        self._cache = _Cache(Path(cache).expanduser()) if cache else None
        self.waiting: Callable[[], AbstractContextManager[object]] = nullcontext
        # Only the named address gets the text: no redirect is followed, and no proxy stands before this machine.
        http = openai.DefaultAsyncHttpxClient(follow_redirects=False, trust_env=not _is_loopback(self.url))
        self._client = openai.AsyncOpenAI(
            base_url=self.url, api_key=self._key or _NO_KEY, timeout=timeout, max_retries=retries, http_client=http
        )
        # The client's own timeout is for each read of each try. Only a task can be stopped at a deadline.
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=_run, args=(self._loop, self._client), name="slotwise-llm", daemon=True).start()
        weakref.finalize(self, self._loop.call_soon_threadsafe, self._loop.stop).atexit = False

    def ask(self, questions: Sequence[Question]) -> list[str]:
        """Return the text of each answer, or raise `LanguageModelError` at the first that the server does not give."""
        with self.waiting():
            answers = asyncio.run_coroutine_threadsafe(self._ask_all(questions), self._loop)
            try:
                return answers.result()
            finally:
                answers.cancel()  # After Ctrl-C.

    async def _ask_all(self, questions: Sequence[Question]) -> list[str]:
        places = asyncio.Semaphore(self._concurrency)
        try:
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(self._ask_one(question, places)) for question in questions]
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
        return [task.result() for task in tasks]

    async def _ask_one(self, question: Question, places: asyncio.Semaphore) -> str:
        shape = {"name": "edits", "strict": True, "schema": question.schema}
        request = {
            "model": self.name,
            "messages": question.messages,
            "response_format": {"type": "json_schema", "json_schema": shape},
            "max_completion_tokens": self._max_tokens,
        }
        digest = sha256(json.dumps([self.url, request]).encode()).hexdigest()
        async with places:
            if not self._cache or (text := self._cache.get(digest)) is None:
                text = await self._fetch(request)
                if self._cache:
                    self._cache.put(digest, text)
        self._answered += 1
        self._progress(self._answered)
        return text

    async def _fetch(self, request: dict[str, Any]) -> str:
        try:
            async with asyncio.timeout(self.timeout):
                text = (await self._completion(request)).choices[0].message.content
        except (TimeoutError, openai.APITimeoutError):
            cause = f"gave no answer within {self.timeout:g} seconds. Allow more with --llm-timeout."
        except openai.APIConnectionError:
            cause = "could not be reached. Start its server, or correct the address."
        except openai.APIStatusError as error:
            said = error.body.get("message") if isinstance(error.body, dict) else None
            # Some servers quote the key that they refuse, whole or in part.
            quoted = f" ({self._without_key(said)!r})" if said and error.status_code not in (401, 403) else ""
            remedy = _REMEDIES.get(error.status_code, "Look in the server's log.")
            cause = f"answered with status {error.status_code}{quoted}. {remedy}"
        except (openai.OpenAIError, AttributeError, LookupError, RecursionError, TypeError, ValueError):
            cause = "did not answer as an OpenAI-compatible server does. Check the address, which usually ends in /v1."
        else:
            return text.encode(errors="replace").decode() if isinstance(text, str) else ""  # A refusal has no text.
        raise LanguageModelError(f"The language model at {self.url} {cause}")

    async def _completion(self, request: dict[str, Any]) -> Any:
        try:
            return await self._client.chat.completions.create(**request, **self._sampling)
        except openai.BadRequestError as error:
            if error.param != "temperature":
                raise
        self._sampling = {}  # Some reasoning models take only their own.
        return await self._client.chat.completions.create(**request)

    def _without_key(self, said: object) -> str:
        return (str(said).replace(self._key, "...") if self._key else str(said))[:_QUOTED_CHARACTERS]


class _Cache:
    """Answers by the digest of their request. Each is committed as it comes."""

    def __init__(self, path: Path) -> None:
        self._path = path
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        except sqlite3.Error as error:
            raise self._unusable(error) from error
        weakref.finalize(self, self._connection.close)
        self._execute("CREATE TABLE IF NOT EXISTS slotwise_answers (request TEXT PRIMARY KEY, answer TEXT NOT NULL)")

    def get(self, digest: str) -> str | None:
        found = self._execute("SELECT answer FROM slotwise_answers WHERE request = ?", digest)
        return found[0][0] if found else None

    def put(self, digest: str, answer: str) -> None:
        self._execute("INSERT OR REPLACE INTO slotwise_answers VALUES (?, ?)", digest, answer)

    def _execute(self, statement: str, *values: str) -> list[Any]:
        try:
            return self._connection.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            raise self._unusable(error) from error

    def _unusable(self, error: sqlite3.Error) -> SlotwiseError:
        return SlotwiseError(f"{self._path} cannot be the cache ({error}). Give a new file, or an earlier run's cache.")


def _run(loop: asyncio.AbstractEventLoop, client: openai.AsyncOpenAI) -> None:
    loop.run_forever()
    loop.run_until_complete(client.close())
    loop.close()


def _checked_url(url: str) -> str:
    """Without an address the client would choose OpenAI's. One that may hold a secret is not quoted."""
    with suppress(ValueError):
        parts = urlsplit(url := (url or "").strip())
        is_plain = url.isprintable() and not ("@" in parts.netloc or parts.query or parts.fragment)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and is_plain:
            return url.rstrip("/").removesuffix("/chat/completions")
    raise SlotwiseError(
        "The language model needs its server's address. Give --llm one like http://127.0.0.1:8080/v1, "
        f"with no password or query, and put any key in {KEY_VARIABLE}."
    )


def _is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"
