"""`slotwise bookings` and `slotwise conversations`"""

import json
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from slotwise.cli.shared import StoreOption
from slotwise.errors import SlotwiseError

if TYPE_CHECKING:
    from slotwise.store import Store


def bookings(
    domain: Annotated[str, typer.Argument(help="A domain.toml that has actions, or its folder.")],
    store: StoreOption = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print a CSV file for a spreadsheet.")] = False,
    cancel: Annotated[str | None, typer.Option(metavar="REFERENCE", help="Cancel this one, and print it.")] = None,
) -> None:
    """Print what has been booked or cancelled, as JSON Lines, oldest first."""
    from slotwise.actions import Ledger, spreadsheet
    from slotwise.domains.file import read_domain_file
    from slotwise.domains.load import locate

    path = locate(domain)
    if path.suffix.lower() != ".toml" or not (file := read_domain_file(path)).name:
        raise SlotwiseError(f"{path} takes no bookings. Give a domain.toml that has a `name` and actions.")
    ledger = Ledger(_existing_store(domain, store), has_webhook=bool(file.webhook))
    found = [ledger.cancel(cancel.strip())] if cancel is not None else ledger.bookings()
    if as_csv:
        sys.stdout.buffer.write(spreadsheet.as_csv(found).encode())
    for booking in () if as_csv else found:
        typer.echo(json.dumps(asdict(booking)))


def conversations(
    domain: Annotated[str, typer.Argument(help="The domain that was served.")] = "town",
    store: StoreOption = None,
    corrected: Annotated[
        bool, typer.Option("--corrected", help="Print the corrections, for `slotwise adapt`.")
    ] = False,
    expire_days: Annotated[
        float | None, typer.Option(min=0, metavar="DAYS", help="Delete those that have been idle so long instead.")
    ] = None,
) -> None:
    """Print the conversations that `slotwise serve` has stored, as JSON Lines."""
    from slotwise.assistant.records import Records
    from slotwise.assistant.review import corrected_dialogues
    from slotwise.corpora.jsonl import as_record
    from slotwise.domains import load_domain

    if corrected and expire_days is not None:
        raise SlotwiseError("--expire-days deletes corrections too. Print them first, with --corrected alone.")
    opened = _existing_store(domain, store)
    if expire_days is not None:
        typer.echo(f"Conversations deleted: {Records(opened).expire(expire_days):,}", err=True)
        return
    dialogues = corrected_dialogues(opened, load_domain(domain).schema) if corrected else None
    for record in map(as_record, dialogues) if dialogues else Records(opened).exported():
        typer.echo(json.dumps(record))


def _existing_store(domain: str, location: str | None) -> "Store":
    """The wrong file must not pass for an empty store."""
    from slotwise.domains.load import store_name
    from slotwise.store import Store, default_store

    return Store(location or default_store(store_name(domain)), create=False)
