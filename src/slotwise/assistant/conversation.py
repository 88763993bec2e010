"""One user's turns with an assistant."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime, tzinfo
from typing import Any, NamedTuple

from slotwise.actions import Booking, Notes
from slotwise.assistant.table_talk import Progress
from slotwise.dialogue import Database, Order, Row, Schema, State
from slotwise.errors import SlotwiseError
from slotwise.policy import Manner, order_for
from slotwise.policy.search import nearest
from slotwise.policy.wording import Voice
from slotwise.tables.cells import tidy

MAX_MESSAGE_LENGTH = 1000
_ROWS_SHOWN = 5


@dataclass(frozen=True)
class Answer:
    """One turn's result. It is the caller's own: changing it does not affect the conversation."""

    reply: str
    state: State
    requests: list[str]
    matches: int
    """How many rows of the table being talked about satisfy the state."""
    rows: list[Row]
    """The first few of those, in the order asked for."""
    nearest: list[Row] = field(default_factory=list)
    """If there are none, the few that come closest."""
    booking: Booking | None = None
    """What this turn recorded."""
    order: Order | None = None
    """The order that was asked for, as in "the cheapest"."""

    def to_dict(self) -> dict[str, Any]:
        """Without `nearest`, `booking` and `order`, where there are none."""
        fields = asdict(self) | {"order": self.order and self.order._asdict()}
        return {key: value for key, value in fields.items() if value or key not in ("nearest", "booking", "order")}


class Service(NamedTuple):
    """An assistant as it stands while its files stay as they are."""

    database: Database
    step: Callable[[Progress, str, datetime], Progress]
    greeting: str
    manner: Manner
    zone: tzinfo | None


class Conversation:
    def __init__(self, service: Callable[[], Service], now: Callable[[], datetime | None]) -> None:
        self._service, self._now = service, now
        self._progress, self._schema = Progress(), Schema(())

    def say(self, text: str) -> Answer:
        """Answer a message. If it is refused or the turn fails, the conversation stays as it was."""
        if len(text) > MAX_MESSAGE_LENGTH:
            raise SlotwiseError(f"The message is longer than {MAX_MESSAGE_LENGTH:,} characters. Please shorten it.")
        service = self._service()
        before, schema = self._continued(service), service.database.schema
        if not (text := tidy(text)):
            return self.standing(before.response.reply or service.greeting)
        own = replace(before, belief=deepcopy(before.belief), response=deepcopy(before.response))
        after = service.step(own, text, self._moment(service.zone))
        reply = after.response.reply
        if self._progress.belief.state and before is not self._progress:
            reply = f"{Voice(schema.language, manner=service.manner).say('table_changed')} {reply}"
        answer = replace(_answer(reply, after, service.database), requests=list(after.belief.requests))
        self._progress, self._schema = after, schema
        return replace(answer, booking=deepcopy(after.recorded))

    def standing(self, reply: str) -> Answer:
        """The state and its rows as they stand, under a reply of the caller's. No turn is taken."""
        service = self._service()
        return _answer(reply, self._continued(service), service.database)

    def _continued(self, service: Service) -> Progress:
        """The search starts afresh if a column that it may have used has gone, or is of another kind."""
        schema = service.database.schema
        if schema is self._schema or _kinds(self._schema) <= _kinds(schema):
            return self._progress
        return Progress(notes=Notes(references=self._progress.notes.references))

    def _moment(self, zone: tzinfo | None) -> datetime:
        """A moment that names no zone is already local."""
        now = self._now() or datetime.now(zone)
        return now.astimezone(zone) if zone and now.tzinfo else now


def _kinds(schema: Schema) -> set[object]:
    return {(key, slot.type, slot.informable, slot.multiple) for key, slot in schema.slots.items()}


def _answer(reply: str, progress: Progress, database: Database) -> Answer:
    belief, focus = progress.belief, progress.response.domain
    matches, rows, near = 0, [], []
    for domain in [database.schema.domain(focus)] if focus else database.schema.domains:
        wanted, order = belief.state.get(domain.name, {}), order_for(domain.name, belief)
        matches += database.count(domain.name, wanted)
        rows += database.rows(domain.name, wanted, order=order, limit=_ROWS_SHOWN)
        # The policy knows which wish came first, and so which gives way.
        oldest_first = progress.response.memory.get("searches", {}).get(focus, {}).get("wanted")
        if oldest_first and not matches and (pool := nearest(database, domain, oldest_first, order)):
            near = database.rows(domain.name, pool[0], order=pool[1], limit=_ROWS_SHOWN)
    return Answer(
        reply, deepcopy(belief.state), [], matches, rows[:_ROWS_SHOWN], near, order=order_for(focus or "", belief)
    )
