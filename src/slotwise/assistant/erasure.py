"""Erasing a person from a store: their bookings, what waits for the webhook, and their conversations."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import sqlalchemy as sql

from slotwise.actions import Ledger
from slotwise.domains.actions import Action
from slotwise.errors import SlotwiseError
from slotwise.policy.form import Booking
from slotwise.policy.form.references import find_reference
from slotwise.store import Store
from slotwise.store.tables import BOOKINGS, CONVERSATIONS, OUTBOX, TURNS
from slotwise.tables.cells import fold

_PAGE = 200
_PHONE = re.compile(r"\+?\(?\d[\d ().-]{5,}\d")
_PHONE_DIGITS = 9  # The last ones, which are the same with a country code and without.
_ERASED = "[erased]"


@dataclass(frozen=True)
class Erased:
    bookings: list[Booking]
    """As they stood. The webhook is not told, so pass these on to whatever else holds them."""
    outbox: int
    conversations: int


@dataclass
class _Identity:
    """Folded ways of telling who someone is."""

    emails: set[str] = field(default_factory=set)
    phones: set[str] = field(default_factory=set)
    names: set[str] = field(default_factory=set)

    def add(self, text: str) -> None:
        if "@" in text:
            self.emails.add(fold(text))
        elif _PHONE.fullmatch(text):
            self.phones.add(re.sub(r"\D", "", text)[-_PHONE_DIGITS:])
        else:
            self.names.add(fold(text))

    def __or__(self, other: "_Identity") -> "_Identity":
        return _Identity(self.emails | other.emails, self.phones | other.phones, self.names | other.names)

    @property
    def contacts(self) -> set[str]:
        """E-mail addresses are preferred, since a household shares a phone."""
        return self.emails or self.phones

    def pattern(self) -> re.Pattern[str]:
        """Match any of them whole in a text. A name of one Latin word may be any word, so it must stand alone."""
        emails = (rf"(?<![a-z\d.+_-]){re.escape(it)}(?!\.?[a-z\d-])" for it in self.emails)
        phones = (r"[ ().-]{0,2}".join(it) + r"(?!\d)" for it in self.phones)
        names = (
            rf"^(?:(?:it's|i'm|i am|my name is) )?{re.escape(it)}[.!]?$"
            if it.isascii() and " " not in it
            else rf"(?<![a-z\d]){re.escape(it)}(?![a-z\d])"
            for it in self.names
        )
        return re.compile("|".join([*emails, *phones, *names, "(?!)"]), re.IGNORECASE | re.MULTILINE)


@dataclass
class _Talk:
    """What a stored conversation says about who held it."""

    id: str
    sender: str | None
    said: list[str] = field(default_factory=list)
    references: set[str] = field(default_factory=set)
    """Those that it made or gave."""
    recorded: list[Booking] = field(default_factory=list)


def erase_person(store: Store, actions: Mapping[str, Action], who: Sequence[str], *, dry_run: bool = False) -> Erased:
    """Erase one person, of whom `who` gives e-mail addresses, phone numbers, names, references, ids or senders."""
    if not (who := [it.strip() for it in who]) or any(len(fold(it)) < 2 for it in who):
        raise SlotwiseError("Say whom to erase, by e-mail address, phone number, name or booking reference.")
    given = _Identity()
    for text in who:
        given.add(text)

    bookings = Ledger(store).bookings()
    owners: defaultdict[str, _Identity] = defaultdict(_Identity)
    named = {found[0] for text in who if (found := find_reference(text))}
    for booking in chain(bookings, _queued(store)):
        owners[booking.reference] |= _identity(booking, actions)
    for talk in _talks(store):  # Its turns hold details that have been changed since.
        for booking in talk.recorded:
            owners[booking.reference] |= _identity(booking, actions)
            named |= {booking.reference} if {talk.id, talk.sender} & set(who) else set()

    references = _their_references(owners, given, named)
    person = given
    for reference in references:
        person |= owners[reference]
    conversations = list(_their_conversations(store, who, person, references))
    theirs = [it for it in bookings if it.reference in references]
    is_queued = OUTBOX.c.reference.in_(references)
    with store.reading() as connection:
        queued = connection.execute(sql.select(sql.func.count()).where(is_queued)).scalar_one()
    if not dry_run:
        with store.writing(alone=True) as connection:
            for start in range(0, len(conversations), _PAGE):
                connection.execute(
                    CONVERSATIONS.delete().where(CONVERSATIONS.c.id.in_(conversations[start : start + _PAGE]))
                )
            connection.execute(OUTBOX.delete().where(is_queued))
            connection.execute(BOOKINGS.delete().where(BOOKINGS.c.reference.in_(references)))
            _strike_from_notes(connection, actions, replace(person, names=set()).pattern())
        store.purge(rewrite=True)
    return Erased(theirs, queued, len(conversations))


def _identity(booking: Booking, actions: Mapping[str, Action]) -> _Identity:
    identity = _Identity()
    for name, value in booking.details.items():
        kind = _type_of(booking, name, actions)
        # A slot that is no longer declared is judged by its name and its value.
        is_likely = "name" in name or re.fullmatch(r"\S+@\S+|[\d+() ]{7,}", str(value))
        if isinstance(value, str) and (kind in ("name", "email", "phone") or (kind is None and is_likely)):
            identity.add(value)
    return identity


def _type_of(booking: Booking, name: str, actions: Mapping[str, Action]) -> str | None:
    slot = actions[booking.action].slots.get(name) if booking.action in actions else None
    return slot.type if slot else None


def _their_references(owners: Mapping[str, _Identity], given: _Identity, named: set[str]) -> set[str]:
    """The bookings that are named or have a given contact, and those that share a contact with one of them."""
    found = {
        reference
        for reference, it in owners.items()
        if reference in named or it.emails & given.emails or it.phones & given.phones
    }
    contacts = {contact for reference in found for contact in owners[reference].emails | owners[reference].phones}
    by_name = {reference for reference, it in owners.items() if it.names & given.names} - found
    people = [owners[reference].contacts for reference in by_name if owners[reference].contacts]
    if contacts:  # A name then adds only the bookings that have nothing else to go by.
        by_name = {reference for reference in by_name if not owners[reference].contacts}
    elif people and not set.intersection(*people):
        raise SlotwiseError(
            "Bookings under that name have different e-mail addresses or phone numbers, so they may be several "
            "people's. Nothing was erased. Give the addresses, numbers or references that you mean."
        )
    else:
        contacts = set().union(*people)
    return found | by_name | {reference for reference, it in owners.items() if it.contacts & contacts}


def _their_conversations(store: Store, who: Sequence[str], person: _Identity, references: set[str]) -> Iterator[str]:
    """One that has only their name, and is about another's booking or address, is a namesake's."""
    certain, likely = replace(person, names=set()).pattern(), person.pattern()
    for talk in _talks(store):
        said = "\n".join(map(fold, [talk.sender or "", *talk.said]))
        is_anothers = bool(talk.references) or re.search(r"\w@[\w-]+\.\w", said)
        if (
            {talk.id, talk.sender} & set(who)
            or talk.references & references
            or certain.search(said)
            or (likely.search(said) and not is_anothers)
        ):
            yield talk.id


def _strike_from_notes(connection: sql.Connection, actions: Mapping[str, Action], contacts: re.Pattern[str]) -> None:
    """Another guest's booking stays, less any mention of the person's address or number."""

    def struck(booking: Booking) -> dict[str, Any]:
        return {
            name: contacts.sub(_ERASED, str(value)) if _type_of(booking, name, actions) == "text" else value
            for name, value in booking.details.items()
        }

    for row in connection.execute(BOOKINGS.select()).mappings().all():
        booking = Booking(**{name: row[name] for name in Booking.__annotations__})
        if (details := struck(booking)) != booking.details:
            is_this = BOOKINGS.c.reference == booking.reference
            connection.execute(BOOKINGS.update().where(is_this).values(details=details))
    for entry in connection.execute(OUTBOX.select()).all():
        if (details := struck(Booking(**entry.booking))) != entry.booking["details"]:
            is_this = (OUTBOX.c.reference == entry.reference) & (OUTBOX.c.revision == entry.revision)
            connection.execute(OUTBOX.update().where(is_this).values(booking=entry.booking | {"details": details}))


def _queued(store: Store) -> Iterable[Booking]:
    with store.reading() as connection:
        return [Booking(**booking) for booking in connection.scalars(sql.select(OUTBOX.c.booking))]


def _talks(store: Store) -> Iterator[_Talk]:
    """A page at a time, with no connection held between them."""
    page = sql.select(CONVERSATIONS.c.id, CONVERSATIONS.c.sender).order_by(CONVERSATIONS.c.id).limit(_PAGE)
    after = ""
    while True:
        with store.reading() as connection:
            talks = {it.id: _Talk(*it) for it in connection.execute(page.where(CONVERSATIONS.c.id > after))}
            turns = sql.select(TURNS.c.conversation, TURNS.c.exchange).where(TURNS.c.conversation.in_(talks))
            for id_, text in connection.execute(turns):
                talk, exchange = talks[id_], json.loads(text)
                talk.said.append(exchange["text"])
                if found := find_reference(exchange["text"]):
                    talk.references.add(found[0])
                if exchange["booking"]:
                    talk.recorded.append(Booking(**exchange["booking"]))
                    talk.references.add(exchange["booking"]["reference"])
        if not talks:
            return
        yield from talks.values()
        after = list(talks)[-1]
