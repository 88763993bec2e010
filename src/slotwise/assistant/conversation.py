"""One user's turns with an assistant."""

from collections.abc import Callable
from copy import copy, deepcopy
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from pydantic import BaseModel, Field, ValidationError

from slotwise.actions import StoredBookings
from slotwise.assistant.answer import Answer, answer_from
from slotwise.assistant.evidence import Evidence, confidence_of, evidence_after, is_unsure
from slotwise.assistant.search import given_setting
from slotwise.dialogue import Act, Database, Order, State, Turn
from slotwise.domains.file import time_zone
from slotwise.errors import SlotwiseError
from slotwise.pipeline import Agent, ConversationState, TurnState, run_turn
from slotwise.pipeline.setting import Setting, belief_set
from slotwise.policy import order_for
from slotwise.policy.form import Booking, FormState, NotRecordedError
from slotwise.policy.nlg import TemplateNLG
from slotwise.tables.cells import tidy
from slotwise.tables.statement import statement

if TYPE_CHECKING:
    from slotwise.assistant.fallback import Fallback

MAX_MESSAGE_LENGTH = 1000
TURNS_KEPT = 24


class Service(NamedTuple):
    """An assistant as it stands while its files stay as they are."""

    agent: Agent
    database: Database
    bookings: StoredBookings | None
    greeting: str
    zone: tzinfo | None
    webhook: str
    notify: Callable[[], None]
    """Start sending what waits for the webhook."""
    fallback: "Fallback | None" = None

    @property
    def fit(self) -> str:
        """What a state depends on, a line each: the kind of tracker, whose notes no other can read, and the columns."""
        slots = self.database.schema.slots.items()
        kinds = (f"{key} {slot.type} {slot.informable:d}{slot.multiple:d}" for key, slot in slots)
        return "\n".join([type(self.agent.tracker).__name__, *kinds])


class Proposal(NamedTuple):
    """A turn that has been worked out, of which nothing is stored yet."""

    answer: Answer
    conversation: "Conversation"
    """As it is after the turn."""
    service: Service

    @property
    def effect(self) -> tuple[StoredBookings, Booking] | None:
        """The booking that must be recorded before the answer is shown, and where."""
        bookings, booking = self.service.bookings, self.answer.booking
        return (bookings, booking) if bookings and booking else None


@dataclass(frozen=True)
class Insight:
    """How the last turn came about."""

    evidence: dict[str, Evidence]
    """For each `domain.slot` that is set."""
    sql: str
    """The search, or "" while no table is being talked about."""
    heard: Turn | None = None
    """What the tracker read. It reads nothing of a turn that only gives an action's details."""
    act: Act | None = None
    confidence: float | None = None


class _Saved(BaseModel):
    """A conversation between turns. Stores hold it, so every later release must read it."""

    progress: ConversationState = Field(default_factory=ConversationState)
    forgotten: int = 0
    """How many turns came before those of `progress`."""
    fit: str = ""
    """The tracker and the columns that the state was made with, a line each."""
    evidence: dict[str, Evidence] = {}
    withheld: list[str] = []
    """The details of its bookings, dropped ones too, which a fallback is never sent."""


class Conversation:
    """One user's turns. `Assistant.conversation` makes one."""

    def __init__(self, service: Callable[[], Service], now: Callable[[], datetime | None], saved: str | None) -> None:
        self._service, self._now = service, now
        try:
            kept = _Saved.model_validate_json(saved) if saved else _Saved()
        except ValidationError as error:
            raise SlotwiseError("`saved` is not a text that `Conversation.saved` gave. Pass that unchanged.") from error
        self._state = replace(kept.progress, turns=(Turn("", ""),) * kept.forgotten + kept.progress.turns)
        self._fit, self._evidence, self._withheld = kept.fit, kept.evidence, kept.withheld
        self._last: TurnState | None = None

    def saved(self) -> str:
        """Return JSON from which any process can go on. It keeps the latest turns only, so it stays small."""
        state = replace(self._state, turns=self._state.turns[-TURNS_KEPT:])
        forgotten = len(self._state.turns) - len(state.turns)
        return _Saved(
            progress=state, forgotten=forgotten, fit=self._fit, evidence=self._evidence, withheld=self._withheld
        ).model_dump_json()

    def insight(self) -> Insight:
        """Return how the last turn came about: each value's source words and confidence, and the SQL."""
        if (turn := self._last) is None:
            return Insight(self._evidence, "")
        belief, heard, sql = turn.after.belief, turn.heard, ""
        for domain in turn.schema.domains:
            if domain.name == turn.after.response.domain:
                sql = statement(domain, belief.state.get(domain.name, {}), order_for(domain.name, belief))
        if not (turn.was_tracked and heard.user):
            return Insight(self._evidence, sql)
        if heard.now and not heard.now.tzinfo:
            heard = replace(heard, now=heard.now.astimezone())  # JSON's moments all have an offset.
        return Insight(self._evidence, sql, heard, belief.act, confidence_of(turn))

    def say(self, text: str, *, now: datetime | None = None, timezone: str | None = None) -> Answer:
        """Answer a message. If it is refused or the turn fails, the conversation stays as it was.

        `now` and `timezone` replace the assistant's, for this message.
        """
        proposal = self.propose(text, now=now, timezone=timezone)
        if proposal.effect:
            bookings, booking = proposal.effect
            try:
                bookings.record(booking)
            except (NotRecordedError, SlotwiseError) as rejection:
                proposal = self.propose(text, now=now, timezone=timezone, rejection=rejection)
            else:
                proposal.service.notify()
        vars(self).update(vars(proposal.conversation))
        return proposal.answer

    def set_state(self, state: State, *, order: Order | str | None = None, table: str | None = None) -> Answer:
        """Replace the whole state and its order, and answer as if the user had asked for that. No words are read.

        `order` is an answer's, or `table.column` with a minus before it for descending. `table` is the one to talk
        about: by default, one whose search changes.
        """
        proposal = self.propose("", setting=given_setting(self._service().database.schema, state, order, table))
        vars(self).update(vars(proposal.conversation))
        return proposal.answer

    def propose(
        self,
        text: str,
        *,
        now: datetime | None = None,
        timezone: str | None = None,
        rejection: Exception | None = None,
        setting: Setting | None = None,
    ) -> Proposal:
        """Work out a turn, changing nothing. `rejection` is why the booking that it proposed was not recorded.

        With a `setting`, that is the turn, and `text` is not read.
        """
        service, after = self._service(), copy(self)
        moment = local_moment(now or self._now(), time_zone(timezone) if timezone else service.zone)
        answer = after._advance(service, "" if setting else text, moment, rejection, setting)
        if rejection and answer.booking:
            raise rejection
        return Proposal(answer, after, service)

    def _advance(
        self, service: Service, text: str, now: datetime, rejection: Exception | None, setting: Setting | None
    ) -> Answer:
        if len(text) > MAX_MESSAGE_LENGTH:
            raise SlotwiseError(f"The message is longer than {MAX_MESSAGE_LENGTH:,} characters. Please shorten it.")
        before, agent, database = self._continued(service), service.agent, service.database
        if not ((text := tidy(text)) or setting):
            return self.standing(before.response.reply or service.greeting)
        # A tracker or a responder may change what it is given, and a turn that fails must change nothing.
        own = replace(before, belief=deepcopy(before.belief), response=deepcopy(before.response))
        heard = Turn(before.said_to_tracker if agent.guides else before.response.reply, text, now=now)
        if service.fallback:
            self._withheld = list(self._withheld)
            agent = replace(agent, fallback=partial(service.fallback, withheld=self._withheld))
        turn = TurnState(agent, database.schema, database, own, heard, rejection)
        if setting:
            turn.belief, turn.is_confirmed = belief_set(own.belief, setting), True
        run_turn([turn])
        after, reply, turn.before = turn.after, turn.after.response.reply, before
        if self._state.belief.state and not self._fits(service):
            reply = f"{TemplateNLG(database.schema.language, wording=agent.wording).say('table_changed')} {reply}"
        self._state, self._fit, self._last = after, service.fit, turn
        self._evidence = evidence_after(self._evidence, turn)
        return replace(
            answer_from(reply, after, turn.database),
            requests=list(after.belief.requests),
            booking=deepcopy(turn.booking),
            unused=[it.words for it in (after.doubted or after.belief).unused],
            unsure=not setting and is_unsure(turn),
        )

    def standing(self, reply: str) -> Answer:
        """Return the state and its rows as they stand, under a reply of the caller's. No turn is taken."""
        service = self._service()
        return answer_from(reply, self._continued(service), service.database)

    def _fits(self, service: Service) -> bool:
        return (fit := service.fit) == self._fit or set(self._fit.splitlines()) <= set(fit.splitlines())

    def _continued(self, service: Service) -> ConversationState:
        """The search starts afresh if a column that it may have used has gone, or is of another kind."""
        afresh = ConversationState(notes=FormState(references=self._state.notes.references))
        return self._state if self._fits(service) else afresh


def local_moment(now: datetime | None, zone: tzinfo | None) -> datetime:
    """Return the moment, or the clock's, in the zone. One that names no zone is already local."""
    now = now or datetime.now(zone)
    return now.astimezone(zone) if zone and now.tzinfo else now
