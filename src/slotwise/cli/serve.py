"""`slotwise serve`"""

import os
from typing import Annotated

import typer

from slotwise.cli import language_model
from slotwise.cli.shared import DomainArgument, ModelOption, StoreOption
from slotwise.errors import invalid, needs_extra


def serve(
    domain: DomainArgument = None,
    model: ModelOption = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    store: StoreOption = None,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Answer to this host name too, as behind a proxy.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None, typer.Option(metavar="URL", help="Let this site's pages call the server.")
    ] = None,
    anonymous: Annotated[bool, typer.Option("--anonymous", help="Let anyone chat, without a token.")] = False,
    rate: Annotated[int, typer.Option(min=1, help="Requests a minute from each anonymous client.")] = 30,
    expire_days: Annotated[
        float | None, typer.Option(metavar="DAYS", help="Delete conversations that have been idle so long.")
    ] = None,
    workers: Annotated[int, typer.Option(min=1, help="Processes. One for each core is quickest.")] = 1,
    llm: language_model.Url = None,
    llm_model: language_model.Name = None,
    llm_timeout: language_model.Timeout = None,
) -> None:
    """Serve the assistant over HTTP, with a page on which to watch and correct it.

    Tokens come from SLOTWISE_CHAT_TOKEN and SLOTWISE_ADMIN_TOKEN.
    """
    from pydantic import ValidationError

    from slotwise.server.settings import ADMIN_TOKEN, CHAT_TOKEN, Settings

    try:
        settings = Settings(
            domain=domain,
            model=model,
            llm=llm,
            llm_model=llm_model,
            llm_timeout=llm_timeout,
            store=store,
            host=host,
            allow_host=tuple(allow_host or ()),
            allow_origin=tuple(allow_origin or ()),
            anonymous=anonymous,
            rate=rate,
            expire_days=expire_days,
            chat_token=os.environ.get(CHAT_TOKEN, "").strip(),
            admin_token=os.environ.get(ADMIN_TOKEN, "").strip(),
        )
    except ValidationError as error:
        raise invalid("serve", error) from None  # Pydantic's own message would show the tokens.
    with needs_extra("serve"):
        from slotwise.server import running

    running.serve(settings, port, workers, lambda line: typer.echo(line, err=True))
