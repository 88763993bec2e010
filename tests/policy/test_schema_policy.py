import json

import pytest

from slotwise.dialogue import Belief, Domain, Schema, Slot, Turn
from slotwise.policy import SchemaPolicy, TablePolicy, assume_booked
from slotwise.tables import SqlDatabase, Table, rows_database

INNS = [
    {"name": name, "area": area, "stars": stars, "parking": parking, "phone": f"01632 96000{number}"}
    for number, (name, area, stars, parking) in enumerate(
        [
            ("Alder", "north", "4", "yes"),
            ("Birch", "north", "3", "no"),
            ("Cedar", "south", "4", "no"),
            ("Damson", "south", "2", "no"),
            ("Elm", "north", "3", "yes"),
        ]
    )
]
COLUMNS = (*map(Slot, ("name", "area", "stars", "parking")), Slot("phone", label="phone number", informable=False))
INN = Domain("inn", (*COLUMNS, Slot("day"), Slot("guests"), Slot("reference", informable=False)))
TIMES = (Slot("leaves", type="time"), Slot("arrives", type="time"))
CAB = Domain("cab", (Slot("destination"), *TIMES, Slot("car", informable=False)))
DATABASE = rows_database(Schema((INN, CAB)), {"inn": INNS})
READY = {"day": "friday", "guests": "2"}


class Talk:
    def __init__(self, books=True):
        self.policy, self.turns, self.memory, self.booked = SchemaPolicy(self.book if books else None), [], {}, []

    def book(self, domain, row, details):
        self.booked.append((row.get("name"), dict(details)))
        return {"reference": f"R{len(self.booked)}"} if row else {"car": "a red van"}

    def __call__(self, state, **belief):
        self.turns.append(Turn("", "..."))
        response = self.policy.respond(self.turns, Belief(state, **belief), DATABASE, self.memory)
        self.memory = json.loads(json.dumps(response.memory))
        return response.reply


def inn(**values):
    return {"inn": values}


def test_a_search_gets_the_very_replies_that_are_served_for_the_same_rows():
    talk, memory = Talk(), {}
    served = SqlDatabase([Table.from_rows("inn", INNS)])
    for written, typed, rest in [
        ({"parking": "no"}, {"parking": False}, {}),
        ({"parking": "no"}, {"parking": False}, {"act": "another", "requests": ("inn.phone",)}),
        ({"parking": "no", "stars": "5"}, {"parking": False, "stars": 5}, {}),
        ({"stars": "4"}, {"stars": 4}, {}),
        ({"stars": "4"}, {"stars": 4}, {"act": "select"}),
    ]:
        reply = talk(inn(**written), **rest)
        response = TablePolicy().respond(talk.turns, Belief(inn(**typed), **rest), served, memory)
        assert reply == response.reply
        memory = response.memory


def test_the_row_on_offer_is_booked_once_its_details_are_whole():
    talk = Talk()
    talk(inn(area="south"))
    assert "guests" in talk(inn(area="south", day="friday"))
    assert talk.booked == []
    reply = talk(inn(area="south", **READY))
    assert reply == "I have booked Cedar (day: friday; guests: 2). The reference is R1."
    assert talk.booked == [("Cedar", READY)]


def test_the_reference_is_repeated_only_to_one_who_asks_or_agrees_again():
    talk, state = Talk(), inn(name="Elm", **READY)
    assert "R1" in talk(state)
    for unrelated in ({}, {"act": "affirm", "requests": ("inn.phone",)}, {"act": "thanks"}, {"act": "bye"}):
        assert "R1" not in talk(state, **unrelated)
    assert "R1" in talk(state, requests=("inn.reference",))
    assert "R1" in talk(state, act="affirm")
    assert len(talk.booked) == 1
    assert "R2" in talk(inn(name="Elm", day="monday", guests="2"))


def test_a_row_that_fails_a_constraint_is_booked_only_once_it_has_been_seen():
    talk, constraints = Talk(), {"area": "south", "parking": "yes"}
    talk(inn(**constraints))
    assert "Cedar" in talk(inn(**constraints, **READY))
    assert talk.booked == []
    talk(inn(**constraints, **READY), act="affirm")
    assert talk.booked == [("Cedar", READY)]


def test_a_domain_without_a_table_needs_one_of_its_times():
    talk = Talk()
    assert "leaves" in talk({"cab": {"destination": "Ely"}})
    assert "a red van" in talk({"cab": {"destination": "Ely", "arrives": "09:00"}})
    assert talk.booked == [(None, {"destination": "Ely", "arrives": "09:00"})]


@pytest.mark.parametrize(
    ("state", "words"), [(inn(name="Elm", **READY), "cannot book"), ({"cab": {"destination": "Ely"}}, "no table")]
)
def test_with_nowhere_to_book_it_says_so(state, words):
    reply = Talk(books=False)(state)
    assert words in reply
    assert "booked" not in reply


def test_a_constraint_that_is_no_column_is_no_booking_if_there_is_nothing_to_be_told():
    database = rows_database(Schema((Domain("inn", (*COLUMNS, Slot("view"))),)), {"inn": INNS})
    reply = SchemaPolicy(assume_booked).respond([Turn("", "")], Belief(inn(name="Elm", view="sea")), database, {}).reply
    assert ("Elm" in reply, "view" in reply, "book" in reply) == (True, True, False)


def test_an_assumed_booking_makes_up_no_value():
    response = SchemaPolicy(assume_booked).respond([Turn("", "")], Belief(inn(name="Elm", **READY)), DATABASE, {})
    assert response.reply.endswith("The reference is [reference].")
    assert response.template.endswith("booked [name] (day: [day]; guests: [guests]). The reference is [reference].")
