"""SimDial's noisy channel: each turn has a confidence, and the lower it is, the likelier a value is misheard."""

from collections.abc import Mapping
from typing import NamedTuple

from slotwise.dialogue import Value
from slotwise.simulation.marks import Spans
from slotwise.simulation.topics import Column
from slotwise.simulation.user import User
from slotwise.simulation.wishes import Wish

_SPREAD, _LEAST, _MOST = 0.15, 0.1, 0.99


class Heard(NamedTuple):
    text: str
    spans: Spans
    confidence: float = 1
    doubtful: Column | None = None
    """The column of the last plain value in the turn, which is the one that may have been misheard."""


def hear(user: User, text: str, spans: Spans, before: Mapping[str, Value]) -> Heard:
    """A misheard value goes into the text and into the user's state, until the user puts it right."""
    if not user.rates.recognition_errors:
        return Heard(text, spans)
    confidence = round(min(max(user.rng.gauss(1 - user.rates.recognition_errors, _SPREAD), _LEAST), _MOST), 2)
    columns = [
        column
        for column in user.topic.searched
        if column.kind == "string" and column.key in spans
        # After "not red", what is left of two alternatives is not the value that was said.
        if not isinstance(before.get(column.key), dict)
        if before.get(column.key) != user.state.get(column.key) in column.values
    ]
    if not columns:
        return Heard(text, spans, confidence)
    column = max(columns, key=lambda it: spans[it.key])
    said = str(user.state[column.key])
    others = [str(value) for value in column.values if value not in (said, before.get(column.key))]
    if not others or user.chance(confidence):
        return Heard(text, spans, confidence, column)
    user.misheard = Wish.of(column, said)
    user.state[column.key] = wrong = user.rng.choice(others)
    start, end = spans[column.key]
    shift = len(wrong) - (end - start)
    moved = {
        key: (left + shift * (left >= end), right + shift * (right >= end)) for key, (left, right) in spans.items()
    }
    return Heard(text[:start] + wrong + text[end:], moved, confidence, column)
