"""A stored turn, and how it is shown once a column that was visible then has been hidden."""

from collections.abc import Callable, Collection
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

from pydantic import BaseModel

from slotwise.assistant.conversation import Insight
from slotwise.assistant.display import Display
from slotwise.assistant.evidence import Evidence
from slotwise.dialogue import Database, Row, Schema, State, flatten, nest, phrases_of
from slotwise.policy.form import Booking
from slotwise.policy.nlg import TemplateNLG
from slotwise.tables import SqlDatabase


class Exchange(BaseModel):
    """A message and its answer."""

    number: int
    at: datetime
    text: str
    reply: str
    state: State
    requests: list[str]
    matches: int
    rows: list[Row]
    nearest: list[Row]
    booking: Booking | None
    order: dict[str, str | bool] | None
    unused: list[str] = []
    unsure: bool = False
    insight: Insight | None
    display: Display | None = None
    """What a chat window shows beside the reply."""
    key: str | None = None
    """The message's idempotency key, by which a client that lost the answer knows the turn."""


class Redaction(NamedTuple):
    """What a reader of old turns may not see."""

    hides: Callable[[str], bool] = lambda _: False
    """It is given a `table.column`."""
    language: str = "en"

    def state(self, state: State) -> State:
        kept = {key: value for key, value in flatten(state).items() if not self.hides(key)}
        return state if len(kept) == len(flatten(state)) else nest(kept)


AS_STORED = Redaction()


def for_visitor(schema: Schema) -> Redaction:
    """Hide every column that is not visible now, since one that has gone may be hidden under a new name."""
    return Redaction(lambda key: key not in schema.slots, schema.language)


def for_owner(database: Database | None) -> Redaction:
    """Hide the hidden columns only, so that renaming one costs the owner no history."""
    if not isinstance(database, SqlDatabase):
        return AS_STORED
    hidden = {f"{name}.{header}" for name, table in database.tables.items() for header in table.hidden}
    return Redaction(hidden.__contains__, database.schema.language)


def read_exchange(turn: Any, redaction: Redaction) -> Exchange:
    """Return a row of the turns' table with nothing of a column that is hidden now. The store keeps it whole."""
    exchange = Exchange.model_validate_json(turn.exchange)
    if not (hidden := set(filter(redaction.hides, turn.visible))):
        return exchange
    # Words that were sought in several columns may have been found in a hidden one.
    hidden |= {key for key, value in flatten(exchange.state).items() if phrases_of(value) and key not in turn.visible}
    return _redacted(exchange, hidden, redaction._replace(hides=lambda key: key in hidden or redaction.hides(key)))


def _redacted(exchange: Exchange, hidden: Collection[str], redaction: Redaction) -> Exchange:
    headers = {key.partition(".")[2] for key in hidden}
    state, is_ordered_by_one = redaction.state(exchange.state), (exchange.order or {}).get("slot") in hidden
    # Which rows met a constraint on a column, or came first by it, tells what their cells hold.
    tells = state != exchange.state or is_ordered_by_one
    # A reply words a cell in too many ways to be searched for it.
    withheld = TemplateNLG(redaction.language).say("withheld")

    def without(row: Row) -> Row:
        return {header: cell for header, cell in row.items() if header not in headers}

    if insight := exchange.insight:
        # A value's source words may be a reply's, so only this message is kept as one.
        evidence = {
            key: it if it.text == exchange.text else Evidence(it.confidence)
            for key, it in insight.evidence.items()
            if key not in hidden
        }
        insight = replace(insight, evidence=evidence, sql="", heard=insight.heard and replace(insight.heard, system=""))
    if booking := exchange.booking:
        # The column that named the row may be among the hidden.
        is_shown = any(booking.row_name in without(row).values() for row in exchange.rows)
        booking = replace(booking, key=without(booking.key), row_name=booking.row_name if is_shown else "")
    if display := exchange.display:
        display = Display(chips=[it for it in display.chips if it.slot in state.get(it.table, {})])
    changes = {
        "display": display,
        "reply": withheld,
        "state": state,
        "requests": [key for key in exchange.requests if key not in hidden],
        "matches": 0 if tells else exchange.matches,
        "rows": [] if tells else list(map(without, exchange.rows)),
        "nearest": [] if tells else list(map(without, exchange.nearest)),
        "booking": booking,
        "order": None if is_ordered_by_one else exchange.order,
        "insight": insight,
    }
    return exchange.model_copy(update=changes)
