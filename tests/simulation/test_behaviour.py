import re
from collections import namedtuple

import pytest
from pydantic import ValidationError

from slotwise.dialogue import DONTCARE, flatten
from slotwise.language.phrasebook import load_phrasebook
from slotwise.simulation import Behaviour, made_up_databases, simulate

Step = namedtuple("Step", "text rules labels values said asked matches listed")

# Every rule leaves a Braille sign of its own in the text, which neither typos nor case can touch.
SIGNS = {}


def signed(rules):
    return {
        name: signed(entry)
        if isinstance(entry, dict)
        else [f"{SIGNS.setdefault(name, chr(0x2801 + len(SIGNS)))}({template})" for template in entry]
        for name, entry in rules.items()
    }


BOOK = load_phrasebook("en", "user") | {"say": signed(load_phrasebook("en", "user")["say"])}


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
    "terse": (uses("keywords"), {}),
    "typos": (strays, EXACT),
    "any_case": (lambda step: re.search(r"(?<!\S)i(?!\S)", step.text), {}),
    "no_punctuation": (lambda step: re.search(r"\b(im|ive|thats)\b", step.text, re.IGNORECASE), {}),
}


def steps(database, **rates):
    slots = database.schema.slots
    listed = {key: {it.lower() for it in slot.values} for key, slot in slots.items() if slot.type == "string"}
    for dialogue in simulate(database, 20, seed=0, behaviour=Behaviour(**rates), phrasebook=BOOK):
        for turn, labels in zip(dialogue.turns, dialogue.labels, strict=True):
            yield Step(
                turn.user,
                {rule for rule, sign in SIGNS.items() if sign in turn.user},
                labels,
                list(flatten(labels.state).values()),
                {key: turn.user[start:end] for key, (start, end) in labels.spans.items()},
                "Any preference" in turn.system,
                all(database.count(name, wanted) for name, wanted in labels.state.items()),
                listed,
            )


@pytest.mark.parametrize("rate", Behaviour.model_fields)
def test_a_rate_of_nought_removes_its_behaviour(rate, seaside):
    shows, others = SIGNS_OF[rate]
    assert any(map(shows, steps(seaside, **others | {rate: 0.9})))
    assert not any(map(shows, steps(seaside, **others | {rate: 0})))


def test_the_extremes_of_every_rate_still_give_dialogues():
    (database,) = made_up_databases(1, seed=0, only=["flight"])
    for level in (0, 1):
        behaviour = Behaviour(**dict.fromkeys(Behaviour.model_fields, level))
        assert all(dialogue.turns for dialogue in simulate(database, 10, seed=0, behaviour=behaviour))


@pytest.mark.parametrize(("given", "message"), [({"typo": 0.1}, "Choose from: .*typos"), ({"typos": 2}, "equal to 1")])
def test_a_wrong_rate_is_refused(given, message):
    with pytest.raises(ValidationError, match=message):
        Behaviour(**given)
