"""The two roles in a turn, tracker and responder, and the database between them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Final, NamedTuple, Protocol, runtime_checkable

from slotwise.dialogue.belief import Belief, Order
from slotwise.dialogue.schema import Schema
from slotwise.dialogue.state import Row, Scalar, Value
from slotwise.dialogue.turns import Turn

Memory = dict[str, Any]
CHOICE: Final = "choice"  # In a reply's template, the placeholder for a number of matches, which is no slot's value.


class Context(NamedTuple):
    """All that a tracker is given for one turn, which is the last of `turns`."""

    schema: Schema
    turns: Sequence[Turn]
    previous: Belief


class Tracker(Protocol):
    """A dialogue state tracker. It holds no conversation. Subclass it and write `track_batch`."""

    def track_batch(self, contexts: Sequence[Context]) -> list[Belief]:
        """Return the belief after each context's last turn."""

    def track(self, schema: Schema, turns: Sequence[Turn], previous: Belief) -> Belief:
        """Return the belief after the last of `turns`."""
        return self.track_batch([Context(schema, turns, previous)])[0]


class Database(Protocol):
    """Read-only rows, one table for each domain. `constraints` is that domain's part of a state."""

    @property
    def schema(self) -> Schema: ...

    def count(self, domain: str, constraints: Mapping[str, Value]) -> int:
        """Return how many rows meet the constraints."""

    def rows(
        self, domain: str, constraints: Mapping[str, Value], *, order: Order | None = None, limit: int, offset: int = 0
    ) -> list[Row]:
        """Return up to `limit` of those rows, in `order` or else in the table's own."""

    def tally(self, domain: str, constraints: Mapping[str, Value], slot: str) -> dict[Scalar, int]:
        """Return how many of the matching rows hold each value of `slot`."""


@dataclass(frozen=True)
class Response:
    """What a responder gives for one turn."""

    reply: str
    memory: Memory = field(default_factory=dict)
    """JSON that the responder gets back at the next turn."""
    domain: str | None = None
    """The table that the reply is about."""
    template: str | None = None
    """The reply as a model wrote it, with placeholders such as `[phone]`. This is what is scored."""
    gist: str | None = None
    """The reply without its lists, if it has any. A live tracker reads this, which is quicker and misleads it less."""


class Responder(Protocol):
    """A dialogue policy with its wording. It holds no conversation."""

    def respond(self, turns: Sequence[Turn], belief: Belief, database: Database, memory: Memory) -> Response:
        """Return the reply to the last of `turns`. `memory` is that of its last response, and at first is empty."""


class Situation(NamedTuple):
    """All that a responder is given for one turn."""

    turns: Sequence[Turn]
    belief: Belief
    database: Database
    memory: Memory


@runtime_checkable
class EndToEnd(Tracker, Responder, Protocol):
    """A tracker that has learnt to reply too. Subclass it and write `track_batch` and `respond_batch`."""

    database: Database
    """The tables that it was trained on."""
    wants_oracle: bool = False
    """In evaluation, its matches are to be counted for the gold state. The result's signature says so."""
    tracks_state: bool = True
    """If not, its beliefs are empty, and only its own replies make use of it."""

    def respond_batch(self, situations: Sequence[Situation]) -> list[Response]:
        """Return the reply in each situation."""

    def respond(self, turns: Sequence[Turn], belief: Belief, database: Database, memory: Memory) -> Response:
        """Return the reply to the last of `turns`."""
        return self.respond_batch([Situation(turns, belief, database, memory)])[0]
