"""The plain data that every other package exchanges, and the protocols between them."""

from slotwise.dialogue.belief import Belief, Order, Span
from slotwise.dialogue.protocols import Context, Database, EndToEnd, Memory, Responder, Response, Row, Situation, Tracker
from slotwise.dialogue.schema import Domain, Schema, Slot, SlotType
from slotwise.dialogue.state import (
    DONTCARE,
    Comparison,
    Constraint,
    Edit,
    Relation,
    Scalar,
    State,
    Value,
    as_constraint,
    edits_between,
    flatten,
    nest,
    revise,
)
from slotwise.dialogue.turns import ACTS, Act, Dialogue, DialogueAct, Labels, Turn

__all__ = [
    "ACTS",
    "DONTCARE",
    "Act",
    "Belief",
    "Comparison",
    "Constraint",
    "Context",
    "Database",
    "Dialogue",
    "DialogueAct",
    "Domain",
    "Edit",
    "EndToEnd",
    "Labels",
    "Memory",
    "Order",
    "Relation",
    "Responder",
    "Response",
    "Row",
    "Scalar",
    "Schema",
    "Situation",
    "Slot",
    "SlotType",
    "Span",
    "State",
    "Tracker",
    "Turn",
    "Value",
    "as_constraint",
    "edits_between",
    "flatten",
    "nest",
    "revise",
]
