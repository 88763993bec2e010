"""What the owner chose when starting the server."""

import ipaddress
import re
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, model_validator

CHAT_TOKEN, ADMIN_TOKEN = "SLOTWISE_CHAT_TOKEN", "SLOTWISE_ADMIN_TOKEN"
SHORTEST_TOKEN = 16


def _host_name(name: str) -> str:
    if not re.fullmatch(r"[a-z0-9]([a-z0-9.-]*[a-z0-9])?", name.lower()):
        raise ValueError(f"{name!r} is no host name. Write it like chat.example.com, with no scheme or port.")
    return name.lower()


def _origin(origin: str) -> str:
    """As a browser sends it."""
    found = re.fullmatch(r"(https?)://([a-z0-9.-]+|\[[0-9a-f:]+\])(:\d+)?/?", origin.lower())
    if not found:
        raise ValueError(f"{origin!r} is no origin. Write it like https://www.example.com, with no path.")
    is_usual_port = (found[1], found[3]) in (("http", ":80"), ("https", ":443"))
    return f"{found[1]}://{found[2]}{'' if is_usual_port else found[3] or ''}"


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    domain: str | None = None
    model: str | None = None
    llm: str | None = Field(default=None, repr=False)
    llm_model: str | None = None
    llm_timeout: PositiveFloat | None = None
    store: str | None = Field(None, repr=False)
    host: str = "127.0.0.1"
    allow_host: tuple[Annotated[str, AfterValidator(_host_name)], ...] = ()
    allow_origin: tuple[Annotated[str, AfterValidator(_origin)], ...] = ()
    anonymous: bool = False
    rate: PositiveInt = 30
    """Requests a minute from each anonymous client."""
    expire_days: PositiveFloat | None = None
    chat_token: str = Field("", repr=False)
    admin_token: str = Field("", repr=False)

    @property
    def is_private(self) -> bool:
        """Only this machine can reach it: it is on loopback, and no proxy passes another name on."""
        return (self.host == "localhost" or _is_loopback(self.host)) and not (self.allow_host or self.anonymous)

    def answers_to(self, host_header: str) -> bool:
        """An address cannot be rebound, as a name can, so any will do where others may connect."""
        try:
            name = urlsplit(f"//{host_header}").hostname or ""
        except ValueError:
            return False
        is_address = _is_loopback(name) if self.is_private else _address(name) is not None
        return is_address or name in ("localhost", self.host, *self.allow_host)

    @model_validator(mode="after")
    def _tokens_are_sound(self) -> Self:
        for variable, token in ((CHAT_TOKEN, self.chat_token), (ADMIN_TOKEN, self.admin_token)):
            if token and not re.fullmatch(rf"[!-~]{{{SHORTEST_TOKEN},}}", token):
                raise ValueError(
                    f"{variable} needs {SHORTEST_TOKEN} or more ASCII characters and no space. "
                    "Make one with: openssl rand -hex 24"
                )
        if self.chat_token and self.chat_token == self.admin_token:
            raise ValueError(f"{CHAT_TOKEN} would give the owner's rights too. Make it differ from {ADMIN_TOKEN}.")
        if not (self.is_private or self.anonymous or self.chat_token or self.admin_token):
            raise ValueError(
                f"other machines could reach this server. Set {CHAT_TOKEN} to a secret that callers must send, "
                "or let anyone chat with --anonymous."
            )
        return self


def _address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(text)
    except ValueError:
        return None


def _is_loopback(text: str) -> bool:
    return (address := _address(text)) is not None and address.is_loopback


def client_of(host: str) -> str:
    """What a rate is counted by. One household has a whole /64 of IPv6."""
    address = _address(host)
    if isinstance(address, ipaddress.IPv6Address):
        return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))
    return host
