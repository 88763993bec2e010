"""The application: its routes, and what stands around them."""

import logging
import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline
from starlette.middleware.cors import CORSMiddleware

from slotwise.actions.outbox import address_of, undelivered
from slotwise.assistant import Assistant
from slotwise.assistant.taking import KeyReusedError
from slotwise.errors import NotFoundError, SlotwiseError
from slotwise.server import bodies, monitoring
from slotwise.server.administration import admin_routes
from slotwise.server.bodies import problem
from slotwise.server.chatting import conversation_routes, tracking_routes
from slotwise.server.chores import doing_chores
from slotwise.server.guard import Guard
from slotwise.server.monitoring import Health
from slotwise.server.opening import open_assistant
from slotwise.server.rasa import rasa_routes
from slotwise.server.rights import AtLeast, Authenticator, Role
from slotwise.server.searching import search_routes
from slotwise.server.settings import Settings
from slotwise.server.teaching import teaching_routes
from slotwise.server.threads import limit_threads
from slotwise.store import StoreError

_STATIC = Path(__file__).with_name("static")
# A table's pictures may be on any host.
_PAGE_POLICY = "default-src 'self'; img-src * data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_log = logging.getLogger("slotwise")


def create_app(settings: Settings) -> FastAPI:
    assistant = open_assistant(settings)
    if assistant.webhook:
        address_of(assistant.webhook)
    # Python takes these from Windows's registry, where they may be wrong, and `nosniff` makes a browser insist on them.
    for suffix, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        limit_threads()
        async with doing_chores(assistant, settings.expire_days):
            yield
        assistant.store.close()

    app = FastAPIOffline(
        title="slotwise", version=version("slotwise"), redoc_url=None, lifespan=lifespan, redirect_slashes=False
    )
    app.state.authenticator, app.state.store = Authenticator(settings), assistant.store
    for routes in (conversation_routes, search_routes, rasa_routes, tracking_routes, admin_routes):
        app.include_router(routes(assistant), responses=bodies.PROBLEMS)
    app.include_router(teaching_routes(assistant, settings.domain), responses=bodies.PROBLEMS)
    app.include_router(_service_routes(assistant), responses=bodies.PROBLEMS)
    app.mount("/static", StaticFiles(directory=_STATIC))
    app.add_exception_handler(SlotwiseError, _explain)
    app.add_exception_handler(RequestValidationError, _explain)
    app.add_middleware(Guard, settings=settings)
    app.add_middleware(
        CORSMiddleware,
        allow_origins=settings.allow_origin,
        allow_methods=["GET", "POST", "PUT", "DELETE"],
        allow_headers=["*"],
        expose_headers=["Retry-After"],
    )
    return app


def _service_routes(assistant: Assistant) -> APIRouter:
    router, health = APIRouter(tags=["Service"]), Health(assistant.store)

    @router.get("/health")
    async def check_health() -> bodies.Status:
        """It is 200 if the store takes a write, and does not queue behind turns."""
        if not await health.is_good():
            raise HTTPException(503, "The store takes no writes. The server's log says why.")
        return bodies.Status()

    @router.get("/metrics", response_class=PlainTextResponse, dependencies=[Depends(AtLeast(Role.CHAT))])
    def read_metrics() -> str:
        """In Prometheus's text format."""
        return monitoring.exposition(undelivered(assistant.store))

    @router.get("/", include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html", headers={"Content-Security-Policy": _PAGE_POLICY})

    @router.get("/widget.js", include_in_schema=False)
    async def widget() -> FileResponse:
        return FileResponse(_STATIC / "widget.js")

    return router


async def _explain(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"][1:] if first["type"] != "json_invalid" else ())) or "body"
        remedy = " Send a JSON object, as Content-Type: application/json." if place == "body" else ""
        return problem(422, f"{place}: {first['msg'].removeprefix('Value error, ')}.{remedy}")
    if isinstance(error, StoreError):
        _log.error("%s", error)
        return problem(503, "The store did not confirm this. Send it again, with the same idempotency key.")
    return problem(
        404 if isinstance(error, NotFoundError) else 409 if isinstance(error, KeyReusedError) else 422, str(error)
    )
