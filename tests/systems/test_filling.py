"""A served reply holds facts from rows, and never a placeholder."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slotwise.dialogue import Belief, Domain, Schema, Situation, Slot
from slotwise.systems.shared.replies import fill
from slotwise.tables import rows_database

CAFE = (Slot("name"), Slot("area"), Slot("Phone", informable=False), Slot("bookday"))
REFERENCE = Slot("ref", informable=False, label="reference number")
SCHEMA = Schema((Domain("cafe", (*CAFE, REFERENCE)), Domain("taxi", (Slot("to"), Slot("car", informable=False)))))
ROWS = [
    {"name": "iCafe", "area": "north", "Phone": "111"},
    {"name": "Bean There", "area": "north", "Phone": "222"},
    {"name": "Crumbs", "area": "south", "Phone": None},
]
DATABASE = rows_database(SCHEMA, {"cafe": ROWS})
NORTH, SOUTH = {"area": "north"}, {"area": "south"}
NO_MATCH = "Sorry, nothing matches all of that. Is there something that you could change?"
AGAIN = "Sorry, could you put that another way?"


def filled(template, constraints, domain="cafe", memory=None):
    return fill(template, domain, Situation((), Belief({domain: constraints}), DATABASE, memory or {}))


@pytest.mark.parametrize(
    ("template", "constraints", "reply"),
    [
        ("i have [choice] . [name] is in the [area] .", NORTH, "I have 2. iCafe is in the north."),
        ("try [name] on [phone] or [name] on [phone] .", NORTH, "Try iCafe on 111 or Bean There on 222."),
        ("i like [name] . [name] has [phone] .", NORTH, "I like iCafe. iCafe has 111."),
        ("the [area] or the [area]?", {}, "The north or the south?"),
        ("[area] it is.", NORTH, "North it is."),
        ("[name] or [name]? which day?", SOUTH, "Which day?"),
        ("[name] is open. call [phone] .", SOUTH, "Crumbs is open. Sorry, I do not have the phone."),
        ("shall i look for [bookday]?", {"bookday": "friday"}, "Shall I look for friday?"),
        ("shall i look for [bookday]?", {"bookday": "dontcare"}, AGAIN),
        ("[name] is in the [area] .", {"name": "Crumbs", **NORTH}, NO_MATCH),
        (
            "it is booked. your reference is [ref] .",
            NORTH,
            "Sorry, I can only look things up, so I have no reference number to give you.",
        ),
        ("it costs [price] . which day?", NORTH, "Which day?"),
        ("", NORTH, AGAIN),
    ],
)
def test_a_reply_is_filled_or_withheld(template, constraints, reply):
    response = filled(template, constraints)
    assert (response.reply, response.template) == (reply, template)


def test_a_domain_without_a_table_offers_nothing():
    assert filled("to [to]?", {"to": "Crumbs"}, "taxi").reply == "To Crumbs?"
    assert "no car to give you" in filled("done! look for a [car] .", {"to": "Crumbs"}, "taxi").reply
    assert filled("there are [choice] .", {}, "taxi").reply == AGAIN


@pytest.mark.parametrize(("domain", "reply"), [("cafe", "I have 7."), ("taxi", "I have 2.")])
def test_the_callers_count_serves_only_the_domain_that_it_is_of(domain, reply):
    situation = Situation((), Belief({"cafe": NORTH}, domain=domain), DATABASE, {})
    assert fill("i have [choice] .", "cafe", situation, 7).reply == reply


def test_later_replies_speak_of_the_row_that_was_offered():
    memory = filled("try [name] .", {"name": "Bean There"}).memory
    assert filled("call [phone] .", NORTH, memory=memory).reply == "Call 222."
    assert filled("try [name] .", SOUTH, memory=memory).reply == "Try Crumbs."


PARTS = ["[name]", "[phone]", "[ref]", "[choice]", "[bookday]", "[car]", "[x y]", "[", "]", "[.]", " . ", "? ", " and "]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(st.sampled_from(PARTS), max_size=8).map("".join),
    st.sampled_from([{}, NORTH, SOUTH, {"area": "east"}]),
    st.sampled_from(["cafe", "taxi", "zoo", None]),
)
def test_no_placeholder_reaches_the_user(template, constraints, domain):
    reply = filled(template, constraints, domain).reply
    assert reply
    assert not set(reply) & set("[]")
