"""What the stages of a turn work on: who answers, the conversation so far, and the turn under way."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property, partial
from typing import Literal

from slotwise.dialogue import Belief, Database, Intent, Order, Responder, Response, Schema, Tracker, Turn
from slotwise.dialogue.caching import per_schema
from slotwise.language.mentions import MentionFinder
from slotwise.policy import TablePolicy
from slotwise.policy.form import Booking, Bookings, FormState, MessageSlots
from slotwise.policy.form.message import Cell, Message
from slotwise.policy.nlg import DEFAULT_WORDING, NLGConfig, TemplateNLG

_finder_for = per_schema(partial(MentionFinder, cache_size=0), limit=64)


@dataclass(frozen=True)
class Agent:
    """The parts that answer a turn. Without a responder it only tracks, and without bookings it fills no form."""

    tracker: Tracker
    responder: Responder | None = None
    bookings: Bookings | None = None
    wording: NLGConfig = DEFAULT_WORDING
    is_live: bool = False
    """The user answers this agent's own replies. A corpus's users answered someone else's."""
    fallback: "Callable[[TurnState], None] | None" = None
    """It may edit a belief that is in doubt, or that leaves words unused."""

    @property
    def guides(self) -> bool:
        """Whether the user is talking to the table policy, and so may point at its rows and answer its doubts."""
        return self.is_live and isinstance(self.responder, TablePolicy)


@dataclass(frozen=True)
class ConversationState:
    """A conversation between two turns. Stores hold it, so every later release must read it."""

    turns: tuple[Turn, ...] = ()
    """Those that the tracker has read. One that the form policy answered alone is not among them."""
    belief: Belief = field(default_factory=Belief)
    response: Response = field(default_factory=lambda: Response(""))
    said_to_tracker: str = ""
    """The last reply or its gist, unless it was about an action."""
    doubted: Belief | None = None
    """What the last reply asked the user to confirm."""
    notes: FormState = field(default_factory=FormState)


@dataclass
class Hints:
    """What the word lists found in a message, by which the tracker's belief is mended."""

    orders: list[Order] = field(default_factory=list)
    """Those that its superlative may mean, the likeliest first."""
    columns: list[str] = field(default_factory=list)
    """The `domain.slot`s that it names."""
    asked_for: list[str] = field(default_factory=list)
    """Those that it asks for in other words: "how heavy"."""
    is_greeting: bool = False
    follows_up: bool = False
    """It may ask the last question again of other rows: "and in Leeds?"."""
    is_tentative: bool = False
    """Its intent stands only if the search finds several rows."""
    names_table: bool = False
    """It says what a table's rows are called."""


@dataclass
class TurnState:
    """One turn on its way through the stages. They leave the result in `after`, and any effect in `booking`."""

    agent: Agent
    schema: Schema
    database: Database
    before: ConversationState
    heard: Turn
    """What the tracker is to read. A stage may reword it."""
    rejection: Exception | None = None
    """Why the booking that this same turn proposed was turned down."""
    origin: str = ""
    """Where the turn comes from, for errors."""
    form: MessageSlots | None = None
    place: int | None = None
    """Which row the user pointed at, as in `Belief.place`."""
    intent: Intent | None = None
    hints: Hints = field(default_factory=Hints)
    used: list[tuple[int, int]] = field(default_factory=list)
    """The spans of `heard.user` that a stage has acted on, which are neither searched for nor reported as unused."""
    belief: Belief | None = None
    is_confirmed: bool = False
    """The belief is not the tracker's, but the one that the user has just said yes to."""
    answered_by: Literal["form", "unreadable", "doubt", "responder"] | None = None
    after: ConversationState = field(init=False)
    booking: Booking | None = None
    """What the reply says is recorded. The caller commits it before showing the reply."""

    def __post_init__(self) -> None:
        self.after = self.before
        self._typed = self.heard.user

    @property
    def turns(self) -> tuple[Turn, ...]:
        return (*self.before.turns, self.heard)

    @property
    def was_tracked(self) -> bool:
        """Whether `heard` has joined the turns that the tracker reads."""
        return self.answered_by in ("doubt", "responder")

    @cached_property
    def nlg(self) -> TemplateNLG:
        return TemplateNLG(self.schema.language, f"{len(self.before.turns)} {self._typed}", self.agent.wording)

    @property
    def finder(self) -> MentionFinder:
        return _finder_for(self.schema)

    @property
    def now(self) -> datetime:
        return self.heard.now or datetime.now()

    def message(self, *, with_cells: bool = False) -> Message:
        """Return the user's words as they now stand, with the table's values among them if those are asked for."""
        text = self.heard.user
        cells = [
            Cell(value, slot.names_row, start, end, is_whole=origin == "exact")
            for (kind, number, value), origin, start, end, _ in (self.finder.mentions(text, None) if with_cells else ())
            if kind == "value" and isinstance(value, str) and (slot := self.finder.slots[number]).type == "string"
        ]
        in_view = (it for it in self.schema.domains if it.name == self.before.response.domain)
        nouns = [noun for it in in_view for noun in (it.spoken_name, *it.synonyms)]
        return Message(text, self.schema.language, self.now, cells, nouns)

    def reword(self, text: str) -> None:
        """Give the tracker these words instead. What was `used` stays so, if it is among them."""
        if text != (old := self.heard.user):
            found = (re.search(re.escape(old[start:end]), text) for start, end in self.used)
            self.used, self.heard = [it.span() for it in found if it], replace(self.heard, user=text)

    def believe(self, belief: Belief) -> None:
        """Take the tracker's belief."""
        self.belief = replace(belief, place=self.place) if self.agent.guides else belief

    def answer_alone(self, by: Literal["form", "unreadable"], reply: str) -> None:
        """Give this reply, with the belief standing and nothing added to what the tracker reads."""
        response = replace(self.before.response, reply=reply, template=None)
        self.after = replace(self.before, belief=self.before.belief.standing(), response=response, doubted=None)
        self.answered_by = by

    def answer_doubt(self, reply: str, doubted: Belief | None) -> None:
        """Give this reply, with the belief standing. A yes to it will adopt `doubted`."""
        response = replace(self.before.response, reply=reply, template=None)
        self.after = ConversationState(self.turns, self.before.belief.standing(), response, reply, doubted)
        self.answered_by = "doubt"
