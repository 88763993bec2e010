"""A declared action for a program, in two steps: its details are checked and summed up, and then it is confirmed."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from slotwise.assistant.conversation import MAX_MESSAGE_LENGTH, Service
from slotwise.dialogue import Database, Row, Scalar
from slotwise.domains.actions import Action, Detail
from slotwise.errors import SlotwiseError, unknown
from slotwise.language.contacts import find_emails, find_phones
from slotwise.language.scan import Scan
from slotwise.policy.form import Booking, FormPolicy, FormState, NotRecordedError
from slotwise.policy.form.form import CONFIRM, Draft
from slotwise.policy.form.references import new_reference
from slotwise.policy.nlg import TemplateNLG
from slotwise.tables.cells import fold, read_date, read_time, tidy

FORMS = {
    "name": "a person's name",
    "email": "an e-mail address",
    "phone": "a phone number",
    "date": "a date, as YYYY-MM-DD",
    "time": "a time, as HH:MM",
    "number": "a whole number",
    "choice": "one of the choices",
    "text": "some text",
}
"""How each type of detail is written."""


class Prepared(NamedTuple):
    """A booking of which nothing is recorded yet."""

    draft: Draft
    summary: str
    """What the user is to agree to."""


def prepare(
    service: Service, now: datetime, action: str, cells: Mapping[str, Any], given: Mapping[str, Any]
) -> Prepared:
    """Check an action on the one row that has these cells, by the rules of chat. Raise an error if it cannot stand."""
    policy, draft = _policy(service, now, action), Draft(action=action, reference=new_reference())
    form = policy.form(draft)
    details = _details(form.action, given, service.database.schema.language)
    policy.take_up(form, _row(service.database, form.action.table, cells), ())
    if complaints := form.fill(details):
        raise SlotwiseError(" ".join(complaints))
    *told, question = policy.proceed(form)
    if draft.asked != CONFIRM:
        raise SlotwiseError(" ".join(told or [question]))
    return Prepared(draft, policy.nlg.reply(told))


def confirm(service: Service, now: datetime, draft: Draft) -> Booking:
    """Record a prepared booking, or raise an error that says why not. The same one again does nothing."""

    def proposed(rejection: Exception | None) -> Booking:
        policy = _policy(service, now, draft.action, rejection)
        sentences = policy.propose(policy.form(draft.model_copy(deep=True)))
        if policy.booking is None:
            raise SlotwiseError(f"{sentences[0]} Nothing was recorded.")
        return policy.booking

    booking = proposed(None)
    assert service.bookings
    try:
        service.bookings.record(booking)
    except NotRecordedError as rejection:
        return proposed(rejection)
    service.notify()
    return booking


def _policy(service: Service, now: datetime, action: str, rejection: Exception | None = None) -> FormPolicy:
    if service.bookings is None or action not in service.bookings.actions:
        raise SlotwiseError(f"The action {action!r} is no longer offered. List the tools again.")
    nlg = TemplateNLG(service.database.schema.language, wording=service.agent.wording)
    return FormPolicy(service.bookings, nlg, FormState(), now, rejection)


def _row(database: Database, table: str, cells: Mapping[str, Any]) -> Row:
    """A whole row of a search will do, or as few of its cells as tell it from the others."""
    domain = database.schema.domain(table)
    slots = {slot.name: slot for slot in domain.slots}
    for name in cells.keys() - slots.keys():
        raise unknown("column", name, slots, "row")
    # Any column may single a row out, though users cannot search by it.
    whole = {name: cell for name, cell in cells.items() if cell is not None and not slots[name].multiple}
    if not all(isinstance(cell, Scalar) for cell in whole.values()):
        raise SlotwiseError("row: give each cell as a search returned it.")
    constraints: dict[str, Any] = {name: {"any_of": [cell]} for name, cell in whole.items()}
    if (count := database.count(table, constraints)) != 1 or not whole:
        needed = ", ".join(domain.key) or "all its cells"
        raise SlotwiseError(f"row: {count:,} rows have these cells. Search first, and give one row's {needed}.")
    return database.rows(table, constraints, limit=1)[0]


def _details(action: Action, given: Mapping[str, Any], language: str) -> dict[str, Scalar]:
    details = {}
    for name, slot in action.slots.items():
        if (value := _detail(slot, given.get(name), language)) is None:
            cause = "this is missing" if given.get(name) is None else f"{given[name]!r:.80} will not do"
            choices = f": {', '.join(slot.values)}" if slot.values else ""
            raise SlotwiseError(f"{name}: {cause}. Give {FORMS[slot.type]}{choices}.")
        details[name] = value
    return details


def _detail(slot: Detail, value: object, language: str) -> Scalar | None:
    if slot.type == "number":
        is_whole = type(value) is int or (isinstance(value, float) and value.is_integer())
        return int(value) if is_whole and isinstance(value, int | float) else None
    if not isinstance(value, str) or len(value) > MAX_MESSAGE_LENGTH or not (text := tidy(value)):
        return None
    match slot.type:
        case "date":
            return read_date(text, "day-first") if text[:4].isdigit() else None
        case "time":
            return time if (time := read_time(text)) and time < "24:00" else None
        case "choice":
            return next((it for it in slot.values if fold(it) == fold(text)), None)
        case "email" | "phone":
            scan = Scan(text, language)
            found = find_emails(scan) if slot.type == "email" else find_phones(scan, is_expected=True)
            return next(
                (it.value or next(iter(it.options), None) for it in found if it.end - it.start == len(text)), None
            )
    return text
