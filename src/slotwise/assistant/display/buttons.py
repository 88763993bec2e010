"""Buttons for what a user is likely to say next. Each sends a plain message, so any channel can carry it."""

from collections.abc import Sequence
from datetime import date

from pydantic import BaseModel

from slotwise.assistant.display.wording import wording
from slotwise.dialogue import Domain, Slot
from slotwise.domains.actions import Action
from slotwise.pipeline import TurnState
from slotwise.policy.form.draft import CANCEL, CHANGE, CONFIRM, Draft, Opening
from slotwise.policy.nlg import TemplateNLG
from slotwise.policy.placeholders import capitalised
from slotwise.policy.state import PolicyState

MOST_OPTIONS = 5
_LONGEST_OPTION = 40  # Characters.


class Button(BaseModel):
    """As Rasa has them: pressing it sends `payload` as the user's message."""

    title: str
    payload: str


def button(language: str, name: str, **fields: str) -> Button:
    """Return the phrasebook's button of this name."""
    entry = wording(language)["buttons"][name]
    title, payload = (capitalised(it.format(**fields)) for it in ([entry] * 2 if isinstance(entry, str) else entry))
    return Button(title=title, payload=payload)


def saying(text: str) -> Button:
    """Return a button that sends its own title."""
    return Button(title=capitalised(text), payload=text)


def asking_draft(turn: TurnState) -> Draft | None:
    """Return the booking, or the enquiry into what is free, about which the turn's reply asked a question."""
    return next((it for it in (turn.after.notes.draft, turn.after.notes.enquiry) if it and it.asked), None)


def buttons_after(turn: TurnState, memory: PolicyState) -> list[Button]:
    """Return the likely answers to the turn's reply. `memory` is the search policy's, after the turn."""
    language, draft, bookings = turn.schema.language, asking_draft(turn), turn.agent.bookings
    if turn.after.doubted:
        return [button(language, "yes"), button(language, "no")]
    if bookings and draft and draft.action in bookings.actions:
        return _for_form(draft, bookings.actions[draft.action], language)
    if not turn.was_tracked or memory.domain is None or turn.after.belief.act in ("bye", "thanks"):
        return []
    domain = turn.schema.domain(memory.domain)
    if slot := turn.schema.slots.get(memory.asked or ""):
        return _for_question(turn, domain, slot)
    if not memory.offered:
        return []
    actions = [it for it in bookings.actions.values() if it.table == domain.name] if bookings else []
    buttons = [button(language, "act", verb=it.verbs[0]) for it in actions]
    if not ((intent := turn.after.belief.intent) and intent.name == "details"):
        buttons.append(button(language, "details"))
    return buttons


def _for_question(turn: TurnState, domain: Domain, slot: Slot) -> list[Button]:
    language, nlg = turn.schema.language, TemplateNLG(turn.schema.language)
    if slot.type == "boolean":
        return [button(language, "yes"), button(language, "any")]
    values = list(turn.database.tally(domain.name, turn.after.belief.state.get(domain.name, {}), slot.name))
    if slot.type != "string":  # Of many amounts, people give a bound.
        values = sorted(values) if len(values) <= MOST_OPTIONS else []
    options = [text for it in values if len(text := nlg.value(slot, it)) <= _LONGEST_OPTION][:MOST_OPTIONS]
    return [*map(saying, options), button(language, "any")]


def _for_form(draft: Draft, action: Action, language: str) -> list[Button]:
    asked = draft.asked or ""
    options = draft.unsure.get(asked, [])
    if asked == CONFIRM:
        names = ["confirm", "change", "never_mind"]
    elif asked == CANCEL or len(draft.offers or options) == 1:
        names = ["yes", "no"]
    elif draft.offers:
        return _for_offers(draft.offers, action, TemplateNLG(language))
    elif asked == CHANGE:
        names = ["never_mind"]
    elif (slot := action.slots[asked]).type == "choice" or options:
        written = TemplateNLG(language).date_in_full
        return [
            saying(written(date.fromisoformat(str(it))) if slot.type == "date" else str(it))
            for it in options or slot.values
        ]
    elif slot.type == "number":
        return [saying(str(it)) for it in range(slot.limits[0], slot.limits[1] + 1)[:MOST_OPTIONS]]
    else:
        names = ["today", "tomorrow"] if action.slots_of("date")[:1] == [asked] else []
    return [button(language, name) for name in names]


def _for_offers(offers: Sequence[Opening], action: Action, nlg: TemplateNLG) -> list[Button]:
    """Each says only what tells it from the others."""

    def parts(offer: Opening) -> tuple[str, str, str]:
        day, time = (next(filter(None, map(offer.details.get, action.slots_of(it))), "") for it in ("date", "time"))
        return offer.name, nlg.day(date.fromisoformat(str(day))) if day else "", str(time)

    columns = [it for it in zip(*map(parts, offers), strict=True) if len(set(it)) > 1]
    return [saying(nlg.word("comma").join(it)) for it in zip(*columns, strict=True)]
