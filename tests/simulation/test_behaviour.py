import re
from collections import namedtuple

import pytest
from pydantic import ValidationError

from slotwise.dialogue import DONTCARE, flatten
from slotwise.simulation import Behaviour, made_up_databases, read_phrasebooks, simulate

Step = namedtuple("Step", "text rules labels values said asked matches listed")

# Every rule leaves a Braille sign of its own in the text, which neither typos nor case can touch.
SIGNS = {}


def signed(name, templates):
    sign = SIGNS.setdefault(name if name.startswith("operator") else name.split(".")[-1], chr(0x2801 + len(SIGNS)))
    return [f"{sign}({template})" for template in templates]


BOOK = read_phrasebooks("en")
BOOK["say"] = {name: signed(name, templates) for name, templates in BOOK["say"].items()}


def uses(*rules):
    return lambda step: not step.rules.isdisjoint(rules)


def holds(*parts):
    return lambda step: any(isinstance(value, dict) and value.keys() >= set(parts) for value in step.values)


def strays(step):
    """A value is worded otherwise than the table has it."""
    return any(text.lower() not in step.listed[key] for key, text in step.said.items() if key in step.listed)


EXACT = {"unknown_value": 0, "typos": 0, "paraphrase": 0}
STEADY = dict.fromkeys(["unknown_value", "change_of_mind", "alternatives", "exclusion", "carry"], 0)
# For each rate: how its behaviour shows, and the other rates that would show in the same way.
SIGNS_OF = {
    "table_only": (lambda step: "bare_search" in step.rules and "search_then" not in step.rules, {}),
    "several_slots": (lambda step: len(step.said) > 1, {}),
    "off_goal": (lambda step: not step.matches, STEADY),
    "unknown_value": (strays, EXACT),
    "dontcare": (lambda step: DONTCARE in step.values, {}),
    "exclusion": (holds("none_of"), {}),
    "alternatives": (holds("any_of"), {}),
    "bounds": (uses("lt", "lte", "gt", "gte"), {}),
    "ranges": (holds("gte", "lte"), {}),
    "ordering": (lambda step: step.labels.order, {}),
    "name_row": (uses("name", "name_and_request"), {}),
    "short_answer": (uses("answer", "yes", "indifferent"), {}),
    "other_slot": (
        lambda step: step.asked and "more" in step.rules,
        {"short_answer": 1, "several_slots": 0},
    ),
    "change_of_mind": (uses("second_thoughts"), {}),
    "persistence": (uses("no_luck"), {}),
    "drop": (uses("drop"), {}),
    "request": (lambda step: step.labels.requests, {}),
    "several_goals": (lambda step: len(step.labels.requests) > 1, {}),
    "yes_no_question": (lambda step: "check" in step.rules and "huts.has_stove" not in step.labels.requests, {}),
    "another": (lambda step: "another" in step.labels.acts, {}),
    "accept": (uses("accept"), {}),
    "undo": (uses("undo"), {}),
    "restart": (uses("restart"), {}),
    "switch": (uses("switch", "switch_back"), {}),
    "carry": (uses("same"), {"switch": 0.6}),
    "courtesy": (uses("hello", "bye", "polite"), {}),
    "small_talk": (uses("small_talk", "aside"), {}),
    "paraphrase": (strays, EXACT),
    "number_words": (lambda step: step.said.get("huts.bunks", "").isalpha(), {}),
    "relative_dates": (uses("in_0", "in_1", "in_2", "this_week", "in_days"), {}),
    "self_correction": (uses("correction"), {}),
    "hesitation": (uses("hesitation", "hesitant"), {}),
    "false_start": (uses("false_start"), {}),
    "recognition_errors": (lambda step: step.labels.transcript not in (None, step.text), {}),
    "explicit_confirmation": (uses("confirmed", "refuted"), {"recognition_errors": 0.3}),
    "implicit_confirmation": (
        lambda step: SIGNS["operator.implicit_confirm"] in step.labels.response,
        {"recognition_errors": 0.3, "system": "operator"},
    ),
    "terse": (uses("keywords"), {}),
    "typos": (strays, EXACT),
    "any_case": (lambda step: re.search(r"(?<!\S)i(?!\S)", step.text), {}),
    "no_punctuation": (lambda step: re.search(r"\b(im|ive|thats)\b", step.text, re.IGNORECASE), {}),
}


def steps(database, system="assistant", **rates):
    slots = database.schema.slots
    listed = {key: {it.lower() for it in slot.values} for key, slot in slots.items() if slot.type == "string"}
    for dialogue in simulate(database, 20, seed=0, behaviour=Behaviour(**rates), phrasebook=BOOK, system=system):
        for turn, labels in zip(dialogue.turns, dialogue.labels, strict=True):
            yield Step(
                turn.user,
                {rule for rule, sign in SIGNS.items() if sign in turn.user},
                labels,
                list(flatten(labels.state).values()),
                {key: turn.user[start:end] for key, (start, end) in labels.spans.items()},
                "Any preference" in turn.system,
                all(database.count(name, constraints) for name, constraints in labels.state.items()),
                listed,
            )


@pytest.mark.parametrize("rate", Behaviour.model_fields)
def test_a_rate_of_nought_removes_its_behaviour(rate, seaside):
    shows, others = SIGNS_OF[rate]
    assert any(map(shows, steps(seaside, **others | {rate: 0.9})))
    assert not any(map(shows, steps(seaside, **others | {rate: 0})))


@pytest.mark.parametrize("system", ["assistant", "operator"])
def test_the_extremes_of_every_rate_still_give_dialogues(system):
    (database,) = made_up_databases(1, seed=0, only=["flight"])
    for level in (0, 1):
        behaviour = Behaviour(**dict.fromkeys(Behaviour.model_fields, level))
        assert all(dialogue.turns for dialogue in simulate(database, 10, seed=0, behaviour=behaviour, system=system))


@pytest.mark.parametrize(("given", "message"), [({"typo": 0.1}, "Choose from: .*typos"), ({"typos": 2}, "equal to 1")])
def test_a_wrong_rate_is_refused(given, message):
    with pytest.raises(ValidationError, match=message):
        Behaviour(**given)
