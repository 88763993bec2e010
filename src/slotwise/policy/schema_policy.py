"""The search and form policies for a schema that was not made from its tables, such as a corpus's or a model's own.

There a slot may be no column: a booking's day, which the user gives, or its reference, which they are told. A domain
may have no table at all, as a taxi has none.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from pydantic import AliasChoices, BaseModel, Field

from slotwise.dialogue import (
    DONTCARE,
    Belief,
    Database,
    Domain,
    Memory,
    Responder,
    Response,
    Row,
    Scalar,
    Schema,
    State,
    Turn,
    flatten,
)
from slotwise.policy.form.from_state import BookingState, StateSlots
from slotwise.policy.nlg import DelexicalisingNLG, TemplateNLG
from slotwise.policy.schema_tables import constraints_of, tables_of
from slotwise.policy.state import PolicyState, Search
from slotwise.policy.table_policy import search_reply

Book = Callable[[Domain, Row, Mapping[str, Scalar]], Row]


def assume_booked(domain: Domain, row: Row, details: Mapping[str, Scalar]) -> Row:
    """Return a placeholder for each value that a booking would give. It is for scoring, where nothing can be booked."""
    return {slot.name: f"[{slot.name}]" for slot in domain.slots if not slot.informable and slot.name not in row}


class _Extras(BaseModel):
    """What is remembered beside the search's `PolicyState`, whose state has only the columns."""

    whole_state: State = {}
    bookings: dict[str, BookingState] = Field(default={}, validation_alias=AliasChoices("bookings", "errands"))


class SchemaPolicy(Responder):
    """Search the slots that are columns as `TablePolicy` does, and give the others to the form policy.

    `book(domain, row, details)` makes a booking, and returns what the user is to be told. The row is empty if the
    domain has no table. It is called again if the row or the details change. Without it, nothing is booked.
    """

    def __init__(self, book: Book | None = None) -> None:
        self._book = book

    def respond(self, turns: Sequence[Turn], belief: Belief, database: Database, memory: Memory) -> Response:
        schema, tables, opening = database.schema, tables_of(database), len(turns) == 1
        nlg = DelexicalisingNLG(schema.language, f"{len(turns)} {turns[-1].user}")
        before, own = PolicyState.model_validate(memory), _Extras.model_validate(memory)
        focus = PolicyState(domain=before.domain, state=own.whole_state).focus(belief, schema)
        requests = tuple(key for key in belief.requests if key in tables.schema.slots)
        searching = replace(belief, state=constraints_of(belief.state, tables.schema), requests=requests, domain=focus)
        has_table = any(focus in (None, domain.name) for domain in tables.schema.domains)
        after = PolicyState(domain=focus, state=before.state, searches=before.searches)
        slots = None
        if focus:
            slots = StateSlots(nlg, schema.domain(focus), tables, belief, own.bookings.get(focus, BookingState()))
            own.bookings[focus] = slots.booked

        if has_table and slots:
            sentences, after = self._search_and_book(nlg, searching, tables, before, slots, opening)
        elif has_table:
            sentences, after = search_reply(nlg, searching, tables, before, opening)
        elif slots and slots.is_booking and self._book:
            closing = belief.act if belief.act in ("bye", "thanks") else "all_right"
            sentences = self._fill_form(nlg, slots, {}, is_idle=True) or [nlg.say(closing)]
        else:
            sentences = _without_a_table(nlg, schema, belief, own.whole_state, opening)
        own.whole_state = belief.state
        return nlg.response(sentences, after.model_dump(mode="json") | own.model_dump(mode="json"), focus)

    def _search_and_book(
        self, nlg: TemplateNLG, belief: Belief, tables: Database, before: PolicyState, slots: StateSlots, opening: bool
    ) -> tuple[list[str], PolicyState]:
        name = slots.domain.name
        constraints, last = belief.state.get(name, {}), before.searches.get(name, Search())
        is_idle = constraints == last.constraints and not belief.requests and belief.act not in ("undo", "restart")
        if is_idle and slots.is_raised:
            belief = replace(belief, act="select")  # Whoever is ready to book has no more constraints to be asked for.
        sentences, after = search_reply(nlg, belief, tables, before, opening)
        was_on_offer = after.offered is not None and after.searches[name].key == last.key
        is_named = any(slot.names_row and slot.name in constraints for slot in tables.schema.domain(name).slots)
        # A row that fails a constraint is booked only once the user has seen it or named it.
        is_meant = was_on_offer or tables.count(name, constraints) or (is_named and not is_idle)
        booking = self._fill_form(nlg, slots, (is_meant and after.offered) or {}, is_idle)
        return booking if booking and is_idle and was_on_offer else sentences + booking, after

    def _fill_form(self, nlg: TemplateNLG, slots: StateSlots, row: Row, is_idle: bool) -> list[str]:
        """Commit any booking that the form policy proposes, and tell the user what came back."""
        (sentences, booking), booked = slots.after_search(row, is_idle, self._book is not None), slots.booked
        if booking and self._book:
            booked.row, booked.receipt = row, self._book(slots.domain, row, booked.details)
        receipt = (sentences and booked.row == row and booked.receipt) or {}
        told = [slot for slot in slots.slots if slot.name in receipt]
        return [*sentences, nlg.say("receipt", facts=nlg.facts(receipt, told))] if told else sentences


def _without_a_table(nlg: TemplateNLG, schema: Schema, belief: Belief, before: State, opening: bool) -> list[str]:
    """Say what was understood, and that there is no table to look in."""
    if belief.act in ("bye", "thanks") and not belief.requests and belief.state == before:
        return [nlg.say(belief.act)]
    sentences = [nlg.say("restarted")] if belief.act == "restart" else []
    domains = [domain for domain in schema.domains if belief.state.get(domain.name)]
    if searches := nlg.both(nlg.many(it, belief.state[it.name]) for it in domains):
        sentences.append(nlg.say("understood", search=searches))
    free = [key for key, value in flatten(belief.state).items() if value == DONTCARE]
    for message, keys in (("any_will_do", free), ("asked_about", belief.requests)):
        if keys:
            sentences.append(nlg.say(message, slots=nlg.both(schema.slots[it].spoken_name for it in keys)))
    return [*(sentences or [nlg.say("hello" if opening else "missed")]), nlg.say("no_table")]
