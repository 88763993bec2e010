"""A booking's slots, read from the state: those of a schema that are no columns, as in a corpus."""

from datetime import datetime

from pydantic import BaseModel

from slotwise.dialogue import DONTCARE, Belief, Database, Domain, Row, Scalar
from slotwise.domains.actions import Action, Detail
from slotwise.policy.form.booking import Booking, Bookings
from slotwise.policy.form.draft import Draft
from slotwise.policy.form.policy import FormPolicy
from slotwise.policy.form.state import FormState
from slotwise.policy.nlg import TemplateNLG


class BookingState(BaseModel):
    """How far one domain's booking has got."""

    details: dict[str, Scalar] = {}
    row: Row = {}
    receipt: Row | None = None
    """What the user was told, once that row was booked with those details."""


class StateSlots:
    """For one turn about one domain. `booked` is the next memory."""

    def __init__(
        self, nlg: TemplateNLG, domain: Domain, tables: Database, belief: Belief, before: BookingState
    ) -> None:
        self._nlg, self.domain, self._tables, self._act = nlg, domain, tables, belief.act
        self._table = next((table for table in tables.schema.domains if table.name == domain.name), None)
        self.slots = [slot for slot in domain.slots if f"{domain.name}.{slot.name}" not in tables.schema.slots]
        self.is_booking = any(not slot.informable for slot in self.slots)
        """If there is nothing to be told in return, the slots are just constraints that the table cannot meet."""
        state = belief.state.get(domain.name, {})
        # A booking is for one value, not for "any" or a range.
        given = {it.name: state.get(it.name, DONTCARE) for it in self.slots}
        details = {name: value for name, value in given.items() if not isinstance(value, dict) and value != DONTCARE}
        self._asked = [slot.name for slot in self.slots if f"{domain.name}.{slot.name}" in belief.requests]
        self.is_raised = bool(self._asked or (details and details != before.details))
        """The user has just given a detail, or asked for what only a booking has."""
        self.booked = before.model_copy() if details == before.details else BookingState(details=details)

    def after_search(self, row: Row, is_idle: bool, can_book: bool) -> tuple[list[str], Booking | None]:
        """Return the sentences about the booking, if the turn is about it, and any booking to commit.

        `row` is the one on offer, and `is_idle` says that the turn had nothing for the search.
        """
        nlg, booked = self._nlg, self.booked
        is_booked = booked.receipt is not None and booked.row == row
        is_agreed = bool(row and booked.details) and self._act in ("affirm", "select")
        is_due = (is_agreed and is_idle) if is_booked else is_agreed or (self._table is None and self._act != "bye")
        if not (self.is_raised or (can_book and self.is_booking and is_due)):
            return [], None
        if not self.is_booking:
            labels = (slot.spoken_name for slot in self.slots if slot.name in {*booked.details, *self._asked})
            return [nlg.say("no_column", slots=nlg.either(labels), nouns=nlg.many(self.domain))], None
        if not can_book or (self._table and not row):
            return [nlg.say("book_later" if can_book else "cannot_book")], None
        name = self.domain.name
        # A corpus's users never answer our own summary, so none is waited for. Text details need no clock.
        policy = FormPolicy(
            Bookings(self._tables, {name: self._action()}), nlg, FormState(), datetime.min, confirms=False
        )
        form = policy.form(Draft(action=name, reference="", key=self._table.key_of(row) if self._table else {}))
        form.draft.row_name = nlg.name(self._table, row) if self._table else nlg.one(self.domain)
        form.fill({it.name: nlg.value(it, booked.details[it.name]) for it in self.slots if it.name in booked.details})
        if is_booked:
            return [form.say("already_booked", details=form.summary())], None
        return policy.proceed(form), policy.booking

    def _action(self) -> Action:
        """One time will do: whoever has said when to leave has as good as said when to arrive."""
        given = self.booked.details
        times = [slot for slot in self.slots if slot.informable and slot.type == "time"]
        spare = times if any(slot.name in given for slot in times) else times[1:]
        needed = (slot for slot in self.slots if slot.name in given or (slot.informable and slot not in spare))
        details = {slot.name: Detail(type="text", label=slot.spoken_name) for slot in needed}
        return Action.model_construct(table=self.domain.name, verbs=("",), slots=details)
