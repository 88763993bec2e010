import json

import pytest

from slotwise import SlotwiseError
from slotwise.dialogue import Belief, Domain, Order, Schema, Slot, Tracker, flatten, nest
from slotwise.systems import Model


class ScriptedTracker(Tracker):
    """Reads `domain.slot=value`, `domain.slot?`, `^domain.slot` (an ordering) and `!act`. It refuses Chinese."""

    def __init__(self):
        self.turns = ()

    def track_batch(self, contexts):
        [(_, self.turns, previous)] = contexts
        values, requests, order, act = flatten(previous.state), [], previous.order, None
        for word in self.turns[-1].user.split():
            key, _, value = word.partition("=")
            if "北" in word:
                raise SlotwiseError("This model cannot read Chinese.")
            if value:
                values[key] = value if value[0].isalpha() else json.loads(value)
            elif word.endswith("?"):
                requests.append(word[:-1])
            elif word.startswith("^"):
                order = Order(word[1:])
            elif word.startswith("!"):
                act = word[1:]
        return [Belief(nest(values), tuple(requests), act, order=order)]


@pytest.fixture
def model():
    return Model(ScriptedTracker(), Schema((Domain("taxi", (Slot("destination"), Slot("phone"))),)))
