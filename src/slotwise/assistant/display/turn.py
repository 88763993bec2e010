"""A turn's cards, chips and buttons, from what the policies remember of it."""

from pydantic import BaseModel

from slotwise.assistant.conversation import Conversation
from slotwise.assistant.display.buttons import Button, asking_draft, button, buttons_after
from slotwise.assistant.display.cards import Card, cards_of
from slotwise.dialogue import Domain
from slotwise.pipeline import TurnState
from slotwise.policy.nlg import TemplateNLG
from slotwise.policy.state import PolicyState, Search

_MOST_CARDS = 10


class Chip(BaseModel):
    """One slot of the search, in words."""

    table: str
    slot: str
    label: str


class Display(BaseModel):
    """What a chat window shows beside a reply."""

    cards: list[Card] = []
    more: Button | None = None
    """It asks for the rows that come after the cards."""
    chips: list[Chip] = []
    buttons: list[Button] = []


def display_of(conversation: Conversation) -> Display:
    """Return what goes with the conversation's last reply. Only the table policy's replies have any."""
    if (turn := conversation._last) is None or not turn.agent.guides:
        return Display()
    before, after = (PolicyState.model_validate(it.response.memory) for it in (turn.before, turn.after))
    display = Display(buttons=buttons_after(turn, after))
    if after.domain is None or (search := after.searches.get(after.domain)) is None:
        return display
    domain = turn.schema.domain(after.domain)
    display.chips = _chips(turn, domain)
    if turn.answered_by != "responder" or asking_draft(turn):
        return display
    last = before.searches.get(domain.name, Search()) if turn.after.belief.act != "restart" else Search()
    if places := _named(turn, last, search)[:_MOST_CARDS]:
        constraints, order = search.nearest or (search.constraints, search.order)
        rows = turn.database.rows(domain.name, constraints, order=order, limit=len(places), offset=places.start)
        display.cards = cards_of(rows, turn.schema, domain, order)
        if not search.settled and search.named < turn.database.count(domain.name, constraints):
            display.more = button(turn.schema.language, "more" if len(rows) > 1 else "others")
    return display


def _chips(turn: TurnState, domain: Domain) -> list[Chip]:
    """A slot that does not matter narrows nothing, and so has no words."""
    nlg = TemplateNLG(turn.schema.language)
    return [
        Chip(table=domain.name, slot=slot, label=label)
        for slot, value in turn.after.belief.state.get(domain.name, {}).items()
        if (label := nlg.constraints(domain, {slot: value}))
    ]


def _named(turn: TurnState, last: Search, search: Search) -> range:
    """The places, among the search's rows, of those that the reply has listed or turned to."""
    belief = turn.after.belief
    intent = belief.intent and belief.intent.name
    is_new = (search.constraints, search.order, search.page) != (last.constraints, last.order, last.page)
    is_about_one = intent == "details" or belief.place is not None or bool(belief.requests)
    if (is_new or intent == "list" or not last.named) and not (is_about_one and search.position is not None):
        return range(search.page, search.named)
    if search.position is not None and (is_new or search.key != last.key or intent == "details" or belief.place):
        return range(search.position, search.position + 1)
    return range(0)
