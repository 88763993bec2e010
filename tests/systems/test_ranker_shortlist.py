from dataclasses import replace

import numpy as np
import pytest

from slotwise.dialogue import Belief, Schema, Turn
from slotwise.domains import load_domain
from slotwise.simulation import made_up_databases
from slotwise.systems import load_model
from slotwise.systems.ranker.outputs import IN_FOCUS
from slotwise.systems.ranker.shortlist import MOST_SLOTS


@pytest.fixture(scope="module")
def schema():
    """The town's tables, after many about other things."""
    databases = made_up_databases(40, seed=0, several_tables=0, only=["paint", "laptop", "wine", "bike", "tea"])
    others = [replace(each.schema.domains[0], name=f"other{number}") for number, each in enumerate(databases)]
    return Schema((*others, *load_domain("town").schema.domains))


@pytest.fixture
def tracker():
    """It notes how many slots its network is shown in each pass."""
    tracker = load_model().tracker
    engine, tracker.shown = tracker.engine, []
    tracker.engine = lambda batch: tracker.shown.append(len(batch[0]["slot_links"])) or engine(batch)
    return tracker


def talk(tracker, schema, *messages):
    turns, belief = [], Belief()
    for message in messages:
        turns.append(Turn("", message))
        belief = tracker.track(schema, turns, belief)
    return belief


def test_a_large_schema_is_tracked_without_reading_it_whole(tracker, schema):
    belief = talk(tracker, schema, "an Italian restaurant in the north", "I also need a hotel in the same area")
    assert belief.state["restaurant"] == {"food": "Italian", "area": "north"}
    assert (belief.state["hotel"]["area"], belief.domain) == ("north", "hotel")
    assert belief.state.keys() == {"restaurant", "hotel"}
    assert max(tracker.shown) < 1.7 * MOST_SLOTS < len(schema.slots) / 2


def test_a_domain_that_claims_the_focus_is_read_whole_in_a_second_pass(tracker, schema):
    engine = tracker.engine

    def favouring_the_last_domain(batch):
        [results] = engine(batch)
        results[0][:, IN_FOCUS] = np.where(batch[0]["slot_links"][:, 0] == len(schema.domains) - 1, 5, -5)
        return [results]

    tracker.engine = favouring_the_last_domain
    assert talk(tracker, schema, "hmm").domain == schema.domains[-1].name
    assert tracker.shown == [len(schema.domains), len(schema.domains) - 1 + len(schema.domains[-1].slots)]
