"""What the owner does to a domain's store. None of it needs the model or the tables."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from slotwise.assistant.erasure import Erased, erase_person
from slotwise.domains.file import DomainFile, read_domain_file
from slotwise.domains.load import locate, store_name
from slotwise.store import Store, default_store, open_store
from slotwise.store.copying import copy_store


def backup(
    domain: str | Path,
    to: str | Path,
    *,
    store: str | Path | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> dict[str, int]:
    """Copy a domain's store, even while it is served, and return how many rows of each kind the copy has.

    `to` is a new SQLite file or the URL of an empty PostgreSQL database, and is itself a store.
    `store` is the one to copy, in place of the domain's own file. `progress` is told the rows done and their total.
    """
    with closing(existing_store(domain, store)) as opened:
        return copy_store(opened, to, progress)


def erase(domain: str | Path, *who: str, store: str | Path | None = None, dry_run: bool = False) -> Erased:
    """Erase one person's bookings, outbox entries and conversations for good, and return what they were.

    Each of `who` is an e-mail address, a phone number, a name, a booking's reference, or a conversation's id or sender.
    With `dry_run`, nothing is erased.
    """
    file = domain_file(domain)
    with closing(existing_store(domain, store)) as opened:
        return erase_person(opened, file.actions if file else {}, who, dry_run=dry_run)


def existing_store(domain: str | Path, location: str | Path | None) -> Store:
    """Open a domain's store. The wrong file must not pass for an empty store, nor another domain's for its own."""
    file = domain_file(domain)
    return open_store(location or default_store(store_name(domain, file)), file.name if file else "", create=False)


def domain_file(domain: str | Path) -> DomainFile | None:
    path = locate(domain)
    return read_domain_file(path) if path.suffix.lower() == ".toml" else None
