"""`slotwise bookings`"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer


def bookings(
    domain: Annotated[Path, typer.Argument(help="A domain.toml that has actions, or its folder.")],
    store: Annotated[Path | None, typer.Option(metavar="FILE", help="The SQLite file, if chat was given one.")] = None,
) -> None:
    """Print what has been booked or cancelled, as JSON Lines, oldest first."""
    from slotwise.actions import ledger_for
    from slotwise.domains.file import read_domain_file
    from slotwise.domains.load import locate
    from slotwise.errors import SlotwiseError

    path = locate(domain)
    if path.suffix.lower() != ".toml" or not (name := read_domain_file(path).name):
        raise SlotwiseError(f"{path} takes no bookings. Give a domain.toml that has a `name` and actions.")
    if store and not store.is_file():
        raise SlotwiseError(f"{store}: no such file. Check the path.")
    for booking in ledger_for(name, store).bookings():
        typer.echo(json.dumps(asdict(booking)))
