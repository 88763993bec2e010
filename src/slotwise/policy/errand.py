"""A booking whose details are slots of the state. An action that a domain file declares is the clerk's instead."""

from collections.abc import Callable, Iterator, Mapping

from pydantic import BaseModel

from slotwise.dialogue import DONTCARE, Belief, Domain, Row, Scalar, Schema, Slot
from slotwise.policy.wording import Voice

Book = Callable[[Domain, Row, Mapping[str, Scalar]], Row]
"""From a domain, its chosen row (empty if it has no table) and the details, to what the user is to be told.

It is called again, with the new row or details, if either changes.
"""


def assume_booked(domain: Domain, row: Row, details: Mapping[str, Scalar]) -> Row:
    """For scoring only: a corpus has no booking service, so each booking goes through and its values stay blanks."""
    return {slot.name: f"[{slot.name}]" for slot in domain.slots if not slot.informable and slot.name not in row}


class Standing(BaseModel):
    """How far one domain's booking has got."""

    details: dict[str, Scalar] = {}
    row: Row = {}
    receipt: Row | None = None
    """What `Book` gave for that row and those details."""


class Errand:
    """One turn of it. Taking its `sentences` leaves the next memory in `standing`."""

    def __init__(
        self, voice: Voice, domain: Domain, tables: Schema, belief: Belief, before: Standing, book: Book | None
    ) -> None:
        self._voice, self._domain, self._belief = voice, domain, belief
        self._table = next((table for table in tables.domains if table.name == domain.name), None)
        self._slots = [slot for slot in domain.slots if f"{domain.name}.{slot.name}" not in tables.slots]
        self.is_booking = any(not slot.informable for slot in self._slots)
        """If there is nothing to be told in return, the slots are just wishes that the table cannot meet."""
        self._book = book if self.is_booking else None
        state = belief.state.get(domain.name, {})
        # A booking is for one value, not for "any" or a range.
        given = {it.name: state.get(it.name, DONTCARE) for it in self._slots}
        details = {name: value for name, value in given.items() if not isinstance(value, dict) and value != DONTCARE}
        self._asked = [slot.name for slot in self._slots if f"{domain.name}.{slot.name}" in belief.requests]
        self.is_raised = bool(self._asked or (details and details != before.details))
        """The user has just given a detail, or asked for what only a booking has."""
        self.standing = before.model_copy() if details == before.details else Standing(details=details)

    def sentences(self, offered: Row | None, is_idle: bool) -> Iterator[str]:
        """Nothing, if the turn is not about the booking. `is_idle` says that it has nothing for the search."""
        voice, standing, row = self._voice, self.standing, offered or {}
        receipt = standing.receipt if standing.row == row else None
        is_agreed = offered is not None and bool(standing.details) and self._belief.act in ("affirm", "select")
        is_all_there_is = self._table is None and self._belief.act != "bye"
        is_due = (is_agreed or is_all_there_is) if receipt is None else (is_agreed and is_idle)
        if not (self.is_raised or (self._book and is_due)):
            return
        if not self.is_booking:
            labels = (slot.spoken_name for slot in self._slots if slot.name in {*standing.details, *self._asked})
            yield voice.say("no_column", slots=voice.either(labels), nouns=voice.many(self._domain))
        elif self._book is None:
            yield voice.say("cannot_book")
        elif self._table and not row:
            yield voice.say("book_later")
        elif missing := self._missing():
            yield voice.say("details_needed", slots=voice.both(slot.spoken_name for slot in missing))
        else:
            name = voice.name(self._table, row) if self._table else voice.one(self._domain)
            yield voice.say("booked" if receipt is None else "already_booked", row=name, details=self._summary())
            if receipt is None:
                receipt = self._book(self._domain, row, standing.details)
                standing.row, standing.receipt = row, receipt
            if told := [slot for slot in self._slots if slot.name in receipt]:
                yield voice.say("receipt", facts=voice.facts(receipt, told))

    def _missing(self) -> list[Slot]:
        """One time will do: whoever has said when to leave has as good as said when to arrive."""
        details = self.standing.details
        times = [slot for slot in self._slots if slot.informable and slot.type == "time"]
        spare = times if any(slot.name in details for slot in times) else times[1:]
        return [slot for slot in self._slots if slot.informable and slot.name not in details and slot not in spare]

    def _summary(self) -> str:
        voice, details = self._voice, self.standing.details
        given = (slot for slot in self._slots if slot.name in details)
        return voice.summary((slot.spoken_name, voice.value(slot, details[slot.name])) for slot in given)
