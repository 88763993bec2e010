import os
import subprocess
import sys

import pytest
from rapidfuzz.distance import OSA

from slotwise.dialogue import as_constraint, edits_between, flatten
from slotwise.language import find_quantities
from slotwise.simulation import Behaviour, simulate
from slotwise.tables import SqlDatabase, Table


def steps(samples):
    """Each turn with its database, its labels, and the flat states before and after it."""
    for database, dialogues in samples:
        for dialogue in dialogues:
            before = {}
            for turn, labels in zip(dialogue.turns, dialogue.labels, strict=True):
                yield database, turn, labels, before, flatten(labels.state)
                before = flatten(labels.state)


def mentioned(value):
    return {item for part in as_constraint(value).values() for item in (part if isinstance(part, list) else [part])}


def test_a_seed_fixes_the_dialogues_whatever_the_count(seaside):
    assert list(simulate(seaside, 8, seed=1))[:5] == list(simulate(seaside, 5, seed=1))
    assert next(simulate(seaside, 1, seed=1)).turns != next(simulate(seaside, 1, seed=2)).turns


def test_dialogues_do_not_depend_on_the_hash_seed():
    program = (
        "from slotwise.simulation import *\n"
        "print(ascii([list(simulate(database, 4, seed=0)) for database in made_up_databases(6, seed=0)]))"
    )
    first, second = (
        subprocess.check_output([sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    )
    assert first == second


def test_every_turn_is_fully_labelled_and_fully_worded(every_subject):
    for database, turn, labels, _, state in steps(every_subject):
        slots = database.schema.slots
        assert turn.user.strip()
        assert turn.user.isprintable()
        assert not any(leftover in turn.user.lower() for leftover in ("{", "}", "|", "(", "a/an"))
        assert labels.response
        assert None not in (labels.requests, labels.acts, labels.spans, labels.order)
        assert all(slots[key].informable for key in state)
        assert all(key.startswith(f"{labels.domain}.") and key in slots for key in labels.requests)
        assert labels.order == "" or slots[labels.order.removeprefix("-")].type in ("number", "time", "date")
        assert labels.domain is not None or (len(database.schema.domains) > 1 and not state)


def test_one_turn_of_edits_reaches_every_change(every_subject):
    for database, _, labels, before, after in steps(every_subject):
        for key, value in after.items():
            if value != before.get(key) and "undo" not in labels.acts:
                assert edits_between(before.get(key), value, database.schema.slots[key].comparison)
                assert key.startswith(f"{labels.domain}.")


def test_values_have_the_type_of_their_slot_and_the_spelling_of_the_table(every_subject):
    types = {"number": (int, float), "boolean": (bool,)}
    for database, _, _, _, state in steps(every_subject):
        for key, value in state.items():
            slot = database.schema.slots[key]
            for item in mentioned(value):
                assert type(item) in types.get(slot.type, (str,))
                if slot.type == "string" and item not in slot.values:
                    assert item == item.lower()
                    assert item not in map(str.lower, slot.values)


def test_spans_hold_their_values(every_subject, seaside):
    checked, literally = 0, simulate(seaside, 30, seed=0, behaviour=Behaviour(paraphrase=0))
    for database, turn, labels, before, after in steps([*every_subject, (seaside, literally)]):
        for key, (start, end) in labels.spans.items():
            text, values = turn.user[start:end], mentioned(after[key]) | mentioned(before.get(key))
            if database.schema.slots[key].type != "string":
                assert values & {quantity.value for quantity in find_quantities(text, now=turn.now)}, turn.user
                checked += 1
            elif database is seaside:
                assert min(OSA.distance(text.lower(), value.lower()) for value in values) <= 1
    assert checked > 200


def test_undo_restores_the_state_before_its_last_change_and_restart_empties_it(seaside):
    seen = set()
    for dialogue in simulate(seaside, 40, seed=0, behaviour=Behaviour(undo=0.3, restart=0.1)):
        history = [{}]
        for labels in dialogue.labels:
            seen.update(labels.acts)
            if "undo" in labels.acts:
                assert labels.state == history[-2]
            if "restart" in labels.acts:
                assert (labels.state, labels.domain) == ({}, None)
            if labels.state != history[-1]:
                history.append(labels.state)
    assert seen >= {"undo", "restart"}


def test_a_user_who_keeps_to_the_goal_always_finds_rows(seaside):
    steady = Behaviour(off_goal=0, unknown_value=0, change_of_mind=0, alternatives=0, exclusion=0, carry=0)
    for dialogue in simulate(seaside, 30, seed=0, behaviour=steady):
        assert all(
            seaside.count(name, constraints) for labels in dialogue.labels for name, constraints in labels.state.items()
        )


def test_only_tables_with_dates_get_a_time_of_speaking(every_subject):
    for database, turn, *_ in steps(every_subject):
        assert (turn.now is not None) == any(slot.type == "date" for slot in database.schema.slots.values())


@pytest.mark.parametrize(
    "rows",
    [
        [{"name": "Only"}],
        [{"phone": "01632 960001"}, {"phone": "01632 960002"}],
        [{"a (b|c) {d}": f"x({at % 3}|y) {{z}} \\1", "n": at - 5, "tiny": at / 1000} for at in range(20)],
        [
            {"name": f"N{at}", "price": [5, "", "on request", 9, 12, 15, 7, 8][at % 8], "at": f"{at}:00"}
            for at in range(24)
        ],
    ],
    ids=["one cell", "nothing to search", "reserved characters", "blank and stray cells"],
)
def test_awkward_tables_are_talked_about(rows):
    dialogues = list(simulate(SqlDatabase([Table.from_rows("things", rows)]), 25, seed=0))
    assert all(dialogue.turns for dialogue in dialogues)
