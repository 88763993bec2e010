"""`slotwise bookings`, `conversations`, `backup` and `erase`"""

import json
import sys
from contextlib import closing
from dataclasses import asdict
from typing import Annotated

import typer

from slotwise.cli.shared import StoreOption
from slotwise.errors import SlotwiseError

_Served = Annotated[str, typer.Argument(help="The domain that was served.")]


def bookings(
    domain: Annotated[str, typer.Argument(help="A domain.toml that has actions, or its folder.")],
    store: StoreOption = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print a CSV file for a spreadsheet.")] = False,
    cancel: Annotated[str | None, typer.Option(metavar="REFERENCE", help="Cancel this one, and print it.")] = None,
) -> None:
    """Print what has been booked or cancelled, as JSON Lines, oldest first."""
    from slotwise.actions import Ledger, outbox
    from slotwise.actions.ledger import spreadsheet_of
    from slotwise.assistant.upkeep import domain_file, existing_store

    if not ((file := domain_file(domain)) and file.name):
        raise SlotwiseError(f"{domain} takes no bookings. Give a domain.toml that has a `name` and actions.")
    with closing(existing_store(domain, store)) as opened:
        ledger = Ledger(opened, has_webhook=bool(file.webhook))
        found = [ledger.cancel(cancel.strip())] if cancel is not None else ledger.bookings()
        if as_csv:
            sys.stdout.buffer.write(spreadsheet_of(found).encode())
        for booking in () if as_csv else found:
            typer.echo(json.dumps(asdict(booking)))
        if cancel is not None and file.webhook:
            outbox.deliver_due(opened, file.webhook)


def conversations(
    domain: Annotated[str | None, typer.Argument(help="The domain that was served. By default, town.")] = None,
    store: StoreOption = None,
    corrected: Annotated[
        bool, typer.Option("--corrected", help="Print the corrections, for `slotwise adapt`.")
    ] = False,
    expire_days: Annotated[
        float | None, typer.Option(min=0, metavar="DAYS", help="Delete those that have been idle so long instead.")
    ] = None,
) -> None:
    """Print the conversations that `slotwise serve` has stored, as JSON Lines."""
    from slotwise.assistant.exchange import for_owner
    from slotwise.assistant.records import Records
    from slotwise.assistant.review import corrected_dialogues
    from slotwise.assistant.upkeep import existing_store
    from slotwise.corpora.jsonl import as_record
    from slotwise.domains import DEFAULT_DOMAIN, load_domain
    from slotwise.store import Store

    if corrected and expire_days is not None:
        raise SlotwiseError("--expire-days deletes corrections too. Print them first, with --corrected alone.")
    is_bare = store and not domain and not corrected
    domain = domain or DEFAULT_DOMAIN
    with closing(Store(store, create=False) if store and is_bare else existing_store(domain, store)) as opened:
        if expire_days is not None:
            typer.echo(f"Conversations deleted: {Records(opened).expire(expire_days):,}", err=True)
            return
        loaded = load_domain(domain)
        redaction = for_owner(loaded.database)
        dialogues = corrected_dialogues(opened, loaded.schema, redaction)
        for record in map(as_record, dialogues) if corrected else Records(opened, redaction).exported():
            typer.echo(json.dumps(record))


def backup(
    domain: _Served,
    to: Annotated[str, typer.Argument(metavar="FILE|URL", help="A new SQLite file, or an empty PostgreSQL database.")],
    store: StoreOption = None,
) -> None:
    """Copy the whole store, even while it is served. The copy is a store: to restore it, serve it or copy it back."""
    from rich.console import Console
    from rich.progress import Progress

    from slotwise.assistant import upkeep

    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("Copying", total=None)
        counts = upkeep.backup(
            domain, to, store=store, progress=lambda done, total: bar.update(task, completed=done, total=total)
        )
    typer.echo(f"Copied {_counted(counts['bookings'], counts['outbox'], counts['conversations'])}.", err=True)


def erase(
    domain: _Served,
    who: Annotated[
        list[str],
        typer.Argument(help="One person's e-mail address, phone number, name, reference, conversation id or sender."),
    ],
    store: StoreOption = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would be erased, and erase nothing.")] = False,
) -> None:
    """Erase a person's bookings, outbox entries and conversations for good. It prints the bookings as they stood."""
    from rich.console import Console

    from slotwise.assistant import upkeep

    with Console(stderr=True).status("Searching the store"):
        erased = upkeep.erase(domain, *who, store=store, dry_run=dry_run)
    if not (erased.bookings or erased.outbox or erased.conversations):
        typer.echo("Nothing of theirs is stored. Check the spelling, or give another of their details.", err=True)
        return
    for booking in erased.bookings:
        typer.echo(json.dumps(asdict(booking)))
    counts = _counted(len(erased.bookings), erased.outbox, erased.conversations)
    typer.echo(f"{'Would erase' if dry_run else 'Erased'} {counts}.", err=True)


def _counted(bookings: int, outbox: int, conversations: int) -> str:
    return f"bookings: {bookings:,}; outbox entries: {outbox:,}; conversations: {conversations:,}"
