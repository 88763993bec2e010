"""One user's turns with an assistant."""

from collections.abc import Callable
from copy import copy, deepcopy
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from typing import NamedTuple

from pydantic import BaseModel, Field, ValidationError

from slotwise.actions import Booking, Desk, Notes, NotRecordedError
from slotwise.assistant.answer import Answer, answer_from
from slotwise.assistant.evidence import Evidence, confidence_of, evidence_after, is_unsure
from slotwise.assistant.progress import Progress
from slotwise.dialogue import Act, Database, Schema, Turn
from slotwise.domains.file import time_zone
from slotwise.errors import SlotwiseError
from slotwise.policy import Manner, order_for
from slotwise.policy.wording import Voice
from slotwise.tables.cells import tidy
from slotwise.tables.statement import statement

MAX_MESSAGE_LENGTH = 1000
TURNS_KEPT = 24


class Service(NamedTuple):
    """An assistant as it stands while its files stay as they are."""

    database: Database
    step: Callable[[Progress, str, datetime, Exception | None], Progress]
    greeting: str
    manner: Manner
    zone: tzinfo | None
    webhook: str
    tracker: str
    """Its kind, since one kind cannot read another's notes."""
    desk: Desk | None
    notify: Callable[[], None]
    """Start sending what waits for the webhook."""


class Proposal(NamedTuple):
    """A turn that has been worked out, of which nothing is stored yet."""

    answer: Answer
    conversation: "Conversation"
    """As it is after the turn."""
    service: Service

    @property
    def effect(self) -> tuple[Desk, Booking] | None:
        """The booking that must be recorded before the answer is shown, and where."""
        desk, booking = self.service.desk, self.answer.booking
        return (desk, booking) if desk and booking else None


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

    progress: Progress = Field(default_factory=Progress)
    forgotten: int = 0
    """How many turns came before those of `progress`."""
    fit: str = ""
    """The tracker and the columns that the state was made with, a line each."""
    evidence: dict[str, Evidence] = {}


class Conversation:
    def __init__(self, service: Callable[[], Service], now: Callable[[], datetime | None], saved: str | None) -> None:
        self._service, self._now = service, now
        try:
            kept = _Saved.model_validate_json(saved) if saved else _Saved()
        except ValidationError as error:
            raise SlotwiseError("`saved` is not a text that `Conversation.saved` gave. Pass that unchanged.") from error
        self._progress = replace(kept.progress, turns=(Turn("", ""),) * kept.forgotten + kept.progress.turns)
        self._fit, self._evidence = kept.fit, kept.evidence
        self._last: tuple[Progress, Schema] = (self._progress, Schema(()))
        """How things stood before the last turn, and the schema of that turn."""

    def saved(self) -> str:
        """JSON from which any process can go on. It keeps the latest turns only, so it stays small."""
        turns = self._progress.turns
        progress = replace(self._progress, turns=turns[-TURNS_KEPT:])
        forgotten = len(turns) - len(progress.turns)
        return _Saved(progress=progress, forgotten=forgotten, fit=self._fit, evidence=self._evidence).model_dump_json()

    def insight(self) -> Insight:
        (before, schema), after = self._last, self._progress
        belief, name = after.belief, after.response.domain
        is_known = any(domain.name == name for domain in schema.domains)
        sql = (
            statement(schema.domain(name), belief.state.get(name, {}), order_for(name, belief))
            if name and is_known
            else ""
        )
        if len(after.turns) == len(before.turns):
            return Insight(self._evidence, sql)
        heard = after.turns[-1]
        if heard.now and not heard.now.tzinfo:
            heard = replace(heard, now=heard.now.astimezone())  # JSON's moments all have an offset.
        return Insight(self._evidence, sql, heard, belief.act, confidence_of(before.belief, after))

    def say(self, text: str, *, now: datetime | None = None, timezone: str | None = None) -> Answer:
        """Answer a message. If it is refused or the turn fails, the conversation stays as it was.

        `now` and `timezone` replace the assistant's, for this message.
        """
        proposal = self.propose(text, now=now, timezone=timezone)
        if proposal.effect:
            desk, booking = proposal.effect
            try:
                desk.record(booking)
            except (NotRecordedError, SlotwiseError) as rejection:
                proposal = self.propose(text, now=now, timezone=timezone, rejection=rejection)
            else:
                proposal.service.notify()
        vars(self).update(vars(proposal.conversation))
        return proposal.answer

    def propose(
        self, text: str, *, now: datetime | None = None, timezone: str | None = None, rejection: Exception | None = None
    ) -> Proposal:
        """Work out a turn, changing nothing. `rejection` is why the booking that it proposed was not recorded."""
        service, after = self._service(), copy(self)
        answer = after._advance(service, text, now, timezone, rejection)
        if rejection and answer.booking:
            raise rejection
        return Proposal(answer, after, service)

    def _advance(
        self, service: Service, text: str, now: datetime | None, timezone: str | None, rejection: Exception | None
    ) -> Answer:
        if len(text) > MAX_MESSAGE_LENGTH:
            raise SlotwiseError(f"The message is longer than {MAX_MESSAGE_LENGTH:,} characters. Please shorten it.")
        before, schema = self._continued(service), service.database.schema
        if not (text := tidy(text)):
            return self.standing(before.response.reply or service.greeting)
        own = replace(before, belief=deepcopy(before.belief), response=deepcopy(before.response))
        moment = _local(now or self._now(), time_zone(timezone) if timezone else service.zone)
        after = service.step(own, text, moment, rejection)
        reply = after.response.reply
        if self._progress.belief.state and before is not self._progress:
            reply = f"{Voice(schema.language, manner=service.manner).say('table_changed')} {reply}"
        answer = replace(answer_from(reply, after, service.database), requests=list(after.belief.requests))
        self._evidence = evidence_after(self._evidence, before.belief, after)
        self._progress, self._fit, self._last = after, _fit(schema, service.tracker), (before, schema)
        unused = [it.words for it in (after.doubted or after.belief).unused]
        return replace(answer, booking=deepcopy(after.recorded), unused=unused, unsure=is_unsure(before, after))

    def standing(self, reply: str) -> Answer:
        """The state and its rows as they stand, under a reply of the caller's. No turn is taken."""
        service = self._service()
        return answer_from(reply, self._continued(service), service.database)

    def _continued(self, service: Service) -> Progress:
        """The search starts afresh if a column that it may have used has gone, or is of another kind."""
        fit = _fit(service.database.schema, service.tracker)
        if fit == self._fit or set(self._fit.splitlines()) <= set(fit.splitlines()):
            return self._progress
        return Progress(notes=Notes(references=self._progress.notes.references))


def _local(now: datetime | None, zone: tzinfo | None) -> datetime:
    """A moment that names no zone is already local."""
    now = now or datetime.now(zone)
    return now.astimezone(zone) if zone and now.tzinfo else now


def _fit(schema: Schema, tracker: str) -> str:
    kinds = (f"{key} {slot.type} {slot.informable:d}{slot.multiple:d}" for key, slot in schema.slots.items())
    return "\n".join([tracker, *kinds])
