"""What the caller gets for a turn."""

from copy import deepcopy
from dataclasses import asdict, dataclass, field
from typing import Any

from slotwise.dialogue import Database, Order, Row, State
from slotwise.pipeline.state import ConversationState
from slotwise.policy import order_for
from slotwise.policy.form import Booking
from slotwise.policy.state import nearest_rows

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
    unused: list[str] = field(default_factory=list)
    """The message's words that asked for something and were not acted on, as they were typed."""
    unsure: bool = False
    """The turn asked a question in place of changing the state, or did not follow the message at all."""

    def to_dict(self) -> dict[str, Any]:
        """Return the object that `chat --json` prints, which has the fields from `nearest` on only if they are set."""
        fields = asdict(self) | {"order": self.order and self.order._asdict()}
        optional = ("nearest", "booking", "order", "unused", "unsure")
        return {key: value for key, value in fields.items() if value or key not in optional}


def answer_from(reply: str, conversation: ConversationState, database: Database) -> Answer:
    """The state and its rows as they stand."""
    belief, focus = conversation.belief, conversation.response.domain
    matches, rows, near = 0, [], []
    for domain in [focus] if focus else [each.name for each in database.schema.domains]:
        constraints = belief.state.get(domain, {})
        matches += database.count(domain, constraints)
        rows += database.rows(domain, constraints, order=order_for(domain, belief), limit=_ROWS_SHOWN)
    if focus and not matches:
        near = nearest_rows(conversation.response.memory, database, focus, _ROWS_SHOWN)
    order = order_for(focus or "", belief)
    return Answer(reply, deepcopy(belief.state), [], matches, rows[:_ROWS_SHOWN], near, order=order)
