"""Who is calling, and what they may do."""

from enum import IntEnum
from secrets import compare_digest
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import SlidingWindowCounterRateLimiter

from slotwise.server.settings import ADMIN_TOKEN, Settings, client_of

_BEARER = HTTPBearer(auto_error=False, description="The chat token or the admin token.")


class Role(IntEnum):
    GUEST = 1
    CHAT = 2
    ADMIN = 3


class Authenticator:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._limiter, self._rate = (
            SlidingWindowCounterRateLimiter(MemoryStorage()),
            RateLimitItemPerMinute(settings.rate),
        )

    def admit(self, token: str | None, client: str, least: Role) -> Role:
        role = self._role(token)
        if role is None or (role < least and token is None):
            wanted = f"the admin token ({ADMIN_TOKEN})" if least == Role.ADMIN else "a token"
            cause = "The token is wrong" if token else f"This needs {wanted}"
            raise HTTPException(
                401, f"{cause}. Send it as Authorization: Bearer TOKEN.", {"WWW-Authenticate": "Bearer"}
            )
        if role < least:
            raise HTTPException(403, f"The chat token does not allow this. Send the admin token ({ADMIN_TOKEN}).")
        if role == Role.GUEST and not self._limiter.hit(self._rate, client_of(client)):
            raise HTTPException(429, "That is too many messages. Please wait a minute.", {"Retry-After": "60"})
        return role

    def _role(self, token: str | None) -> Role | None:
        settings = self._settings
        if token is None:
            if settings.anonymous:
                return Role.GUEST
            return Role.CHAT if settings.is_private and not settings.chat_token else None
        known = ((Role.ADMIN, settings.admin_token), (Role.CHAT, settings.chat_token))
        return next((role for role, own in known if own and compare_digest(token.encode(), own.encode())), None)


class AtLeast:
    """A dependency that gives the caller's role."""

    def __init__(self, least: Role) -> None:
        self._least = least

    async def __call__(
        self, request: Request, given: Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]
    ) -> Role:
        authenticator: Authenticator = request.app.state.authenticator
        # Some of Rasa's widgets can send a token only in the address.
        is_rasa = request.scope["path"].endswith("/webhooks/rest/webhook")
        token = given.credentials if given else request.query_params.get("token") if is_rasa else None
        return authenticator.admit(token, request.client.host if request.client else "", self._least)


Caller = Annotated[Role, Depends(AtLeast(Role.GUEST))]
