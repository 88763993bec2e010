"""What every request must pass before it is routed."""

import asyncio
import logging
import time
import traceback

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from slotwise.server import monitoring
from slotwise.server.bodies import problem
from slotwise.server.settings import Settings

MAX_BODY_BYTES = 64 * 1024
MAX_IN_FLIGHT = 200
_BODY_SECONDS = 10
_FORWARDING = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip", "via")
_HEADERS = [(b"x-content-type-options", b"nosniff"), (b"referrer-policy", b"no-referrer")]
_log = logging.getLogger("slotwise")


class _RefusedError(Exception):
    def __init__(self, status: int, detail: str) -> None:
        self.response = problem(status, detail)


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings, self._in_flight = app, settings, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        began, status = time.perf_counter(), 0
        # A browser may keep the scripts, which each page of a site loads, if it asks whether they have changed.
        caching = (b"cache-control", b"no-cache" if scope["path"].startswith("/static/") else b"no-store")

        async def sending(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, message["headers"] = message["status"], [*message["headers"], *_HEADERS, caching]
            await send(message)

        try:
            headers = Headers(scope=scope)
            self._check_source(headers)
            await self._serve(scope, await _with_whole_body(headers, receive), sending)
        except _RefusedError as refusal:
            await refusal.response(scope, receive, sending)
        except Exception as error:
            # Without the error's message, which may quote the user's.
            _log.error("%s in\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
            if not status:
                await problem(500, "The server failed. Its log says where.")(scope, receive, sending)
        monitoring.observe(getattr(scope.get("route"), "path", "other"), status, time.perf_counter() - began)

    def _check_source(self, headers: Headers) -> None:
        settings, host, origin = self._settings, headers.get("host", ""), headers.get("origin")
        if not settings.answers_to(host):
            raise _RefusedError(400, "This server does not answer to that host name. Start it with --allow-host NAME.")
        if settings.is_private and any(name in headers for name in _FORWARDING):
            raise _RefusedError(400, "This server was not started for a proxy. Start it with --allow-host NAME.")
        if origin is not None and origin not in (f"http://{host}", f"https://{host}", *settings.allow_origin):
            raise _RefusedError(403, "Pages of that origin may not call this server. Start it with --allow-origin URL.")

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._in_flight >= MAX_IN_FLIGHT:
            raise _RefusedError(503, "The server is busy. Try again in a moment.")
        self._in_flight += 1
        try:
            await self._app(scope, receive, send)
        finally:
            self._in_flight -= 1


async def _with_whole_body(headers: Headers, receive: Receive) -> Receive:
    """It is read before the request counts as in flight, so that slow senders cannot fill the server."""
    too_large = _RefusedError(413, f"The body is over {MAX_BODY_BYTES // 1024} KiB. Send less.")
    if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
        raise too_large
    body, message = bytearray(), {"more_body": True}
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            while message.get("more_body"):
                message = dict(await receive())
                body += message.get("body", b"")  # type: ignore[arg-type]
                if len(body) > MAX_BODY_BYTES:
                    raise too_large
    except TimeoutError:
        raise _RefusedError(408, f"The body took over {_BODY_SECONDS} seconds to arrive. Send it again.") from None
    waiting: list[Message] = [{**message, "body": bytes(body)}]

    async def replayed() -> Message:
        return waiting.pop() if waiting else await receive()

    return replayed
