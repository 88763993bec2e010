from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slotwise.domains.actions import Action
from slotwise.policy.form.filling import Context, SlotFiller
from slotwise.policy.form.references import find_reference, new_reference

MONDAY = datetime(2027, 1, 4, 10)
SLOTS = {
    "arrival": {"type": "date", "synonyms": ["check in", "arrive"]},
    "departure": {"type": "date", "synonyms": ["check out", "leave"]},
    "time": {"type": "time"},
    "rooms": {"type": "number"},
    "people": {"type": "number", "synonyms": ["guests", "of us"]},
    "bed": {"type": "choice", "values": ["twin", "double", "small double"]},
    "name": {"type": "name"},
    "email": {"type": "email"},
    "phone": {"type": "phone"},
    "notes": {"type": "text"},
}
STAY = Action.model_validate({"verbs": "book", "slots": SLOTS})


def read(text, asked=None, **held):
    return SlotFiller(text, Context(STAY, "en", MONDAY, asked, held)).values


@pytest.mark.parametrize(
    ("text", "asked", "details"),
    [
        ("two rooms for 5 guests", None, {"rooms": 2, "people": 5}),
        ("there are 4 of us", "rooms", {"people": 4}),
        ("3", "rooms", {"rooms": 3}),
        ("3 please", "people", {"people": 3}),
        ("the one with 4 stars", "people", {}),
        ("3", None, {}),
        ("change the rooms from 2 to 3", None, {"rooms": 3}),
        ("3 rooms instead of 2", "people", {"rooms": 3}),
        ("from Friday to 10 January", None, {"arrival": "2027-01-08", "departure": "2027-01-10"}),
        ("we leave on Sunday and arrive tomorrow", None, {"arrival": "2027-01-05", "departure": "2027-01-10"}),
        ("not Friday, Saturday", "departure", {"departure": "2027-01-09"}),
        ("2027-01-09", "phone", {"arrival": "2027-01-09"}),
        ("at 7pm for 2 people", None, {"time": "19:00", "people": 2}),
        ("a small double", None, {"bed": "small double"}),
        ("Dr. J. O'Neill-Smith", "name", {"name": "Dr. J. O'Neill-Smith"}),
        ("sure, it's Will May, thanks", "name", {"name": "Will May"}),
        ("José Núñez and my email is jo.3@x.co.uk.", "name", {"name": "José Núñez", "email": "jo.3@x.co.uk"}),
        ("my name is Al. Call +44 (0)1632 960001", None, {"name": "Al", "phone": "+44 (0)1632 960001"}),
        ("does it have parking", "name", {}),
        ("al@x.org", "name", {"email": "al@x.org"}),
        ("Alder House", "email", {}),
        ("al@example", "email", {}),
        ("12345", "phone", {}),
        ("8", "time", {"time": "20:00"}),
        ("half seven", None, {"time": "19:30"}),
        ("10:15", "time", {"time": "10:15"}),
        ("7am", "time", {"time": "07:00"}),
        ("the 26th", "people", {"arrival": "2027-01-26"}),
        ("Friday the 15th", None, {"arrival": "2027-01-15"}),
        ("a week on Friday", None, {"arrival": "2027-01-15"}),
        ("16-19 January", None, {"arrival": "2027-01-16", "departure": "2027-01-19"}),
        ("I can't do Saturday", "arrival", {}),
        ("no twin thanks", "bed", {}),
        ("4 adults and 2 kids", "people", {"people": 6}),
        ("Mr and Mrs Patel", "name", {"name": "Mr and Mrs Patel"}),
        ("the name is wrong", None, {}),
        ("name Sam Hill, 2 guests", None, {"name": "Sam Hill", "people": 2}),
        ("hang on", "name", {}),
        ("it's for my wife", "name", {}),
        ("notes: 2 cots on Friday", None, {"notes": "2 cots on Friday"}),
    ],
)
def test_what_a_message_gives(text, asked, details):
    assert read(text, asked) == details


@pytest.mark.parametrize("text", ["Friday until Tuesday", "for 4 days from Friday"])
def test_the_end_of_a_stay_is_reckoned_from_its_start(text):
    capacity = {"per_day": 1, "date": "arrival", "until": "departure"}
    hire = Action.model_validate({"verbs": "hire", "slots": SLOTS, "capacity": capacity})
    assert SlotFiller(text, Context(hire, "en", MONDAY)).values == {"arrival": "2027-01-08", "departure": "2027-01-12"}


def test_a_time_falls_within_the_owners_hours():
    breakfast = Action.model_validate({"verbs": "book", "slots": {"time": {"type": "time", "max": "11am"}}})
    assert SlotFiller("at 8", Context(breakfast, "en", MONDAY)).values == {"time": "08:00"}


WORDS = [
    "2",
    "rooms",
    "not",
    "Friday",
    "7pm",
    "a@b.org",
    "my name is",
    "Al",
    "twin",
    "01632 960001",
    ",",
    "ß",
    "İ",
    "-",
]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(WORDS), max_size=8).map(" ".join), st.sampled_from([None, *SLOTS]))
def test_each_detail_has_words_of_its_own(text, asked):
    details = SlotFiller(text, Context(STAY, "en", MONDAY, asked)).details
    places = [place for span in {it[1:3] for it in details.values()} for place in range(*span)]
    assert len(places) == len(set(places))


def test_a_reference_is_found_however_it_is_typed():
    for reference in (new_reference() for _ in range(50)):
        for typed in (reference, reference.lower(), reference.replace("-", ""), reference.replace("-", " ")):
            assert find_reference(f"cancel {typed}.")[0] == reference
    assert find_reference("great-treat on 23456 78923") is None
