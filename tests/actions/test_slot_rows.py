"""Tables with one row for each slot."""

import logging
from itertools import product

import pytest

TIMES = list(product(["Maya", "Tom Reed"], ["2027-03-02", "2027-03-05", "2027-03-08"], ["09:00", "14:30"]))
NAMED = 'verbs = ["book"]\nslots.name = { type = "name" }\n'
SALON = NAMED + 'capacity = { at_once = 1, date = "date", time = "time" }'
CLASSES = """id,name,level,starts,places,price
1,Yoga,beginner,2027-03-04 18:00,2,£10
2,Yoga,advanced,2027-03-05 18:00,2,£12
3,Pilates,beginner,2027-03-05 09:30,3,£11
4,Yoga,beginner,2027-03-11 18:00,2,£10
"""
GYM = """
    verbs = ["book"]
    slots.people = { type = "number" }
    slots.name = { type = "name" }
    capacity = { at_once = "places", takes = "people" }
    price = { column = "price", per = "people" }
"""


def slots(times):
    return "id,stylist,date,time\n" + "".join(f"S{at},{','.join(it)}\n" for at, it in enumerate(times))


@pytest.fixture
def salon(business):
    """Maya is booked on Friday at 09:00."""
    opened = business(slots(TIMES), SALON)
    booking = opened.book("book Maya on Friday at 9")
    assert (booking.key, booking.row_name, booking.details["time"]) == ({"id": "S2"}, "Maya", "09:00")
    return opened


@pytest.mark.parametrize(
    ("lines", "key"),
    [
        (["book Maya on Friday at 9", "yes"], "S3"),
        (["book Maya on Friday at 9", "Tom Reed instead"], "S8"),
        (["when is Tom free?", "Monday at 2:30"], "S11"),
        (["what's the earliest slot?", "yes"], "S8"),
        (["book a slot on Monday at 9", "Tom"], "S10"),
        (["show me Maya's slots", "book the second one"], "S4"),
        (["book S5"], "S5"),
    ],
)
def test_the_date_and_the_time_are_the_rows(salon, lines, key):
    booking = salon.book(*lines)
    _, day, time = TIMES[int(key[1:])]
    assert (booking.key, booking.details) == ({"id": key}, {"date": day, "time": time, "name": "Ida Voss"})


@pytest.mark.parametrize("line", ["book S2", "book S0", "book Maya on Friday at 11", "book Maya on Saturday"])
def test_a_slot_that_is_taken_past_or_absent_is_not_booked(salon, line):
    salon.talk(line, "my name is Bo Chen", "no")
    assert "Shall I" not in salon.talk(line, "my name is Bo Chen").reply
    assert len(salon.bot.ledger.bookings()) == 1


def test_a_search_leaves_out_what_is_taken_or_past(salon):
    assert [it["id"] for it in salon.talk("show me Maya's slots").rows] == ["S3", "S4", "S5"]


def test_moving_a_booking_moves_it_to_that_row(salon):
    assert salon.go_on("move it to Monday", "yes").booking.key == {"id": "S4"}
    assert salon.book("book Maya on Friday at 9").key == {"id": "S2"}


def test_a_slot_stays_taken_when_the_rows_are_renumbered(salon, caplog):
    salon.save(slots([("Maya", "2027-03-05", "08:00"), *TIMES]))
    with caplog.at_level(logging.WARNING):
        assert "not available" in salon.talk("book Maya on Friday at 9").reply
    assert not caplog.records
    salon.book("book Maya on Friday at 2:30")


def test_a_slot_whose_time_is_changed_stays_taken_and_the_owner_is_warned(salon, caplog):
    salon.save(slots(TIMES).replace("S2,Maya,2027-03-05,09:00", "S2,Maya,2027-03-05,09:15"))
    assert "not available" in salon.talk("book Maya on Friday at 9:15").reply
    assert "another date or time than it was booked for" in caplog.text


def test_a_slot_that_was_booked_before_it_had_a_capacity_is_taken(business):
    salon = business(slots(TIMES), NAMED)
    salon.book("book S3")
    salon.save(action=SALON)
    assert "not available" in salon.talk("book Maya on Friday at 2:30").reply


def test_places_in_a_class_are_counted_and_another_day_keeps_the_level(business):
    gym = business(CLASSES, GYM)
    assert gym.book("book Pilates for 2 people").total == 22
    assert "room for 1" in gym.talk("how many places are left in Pilates?").reply
    gym.book("book beginner yoga tomorrow for 2 people")
    assert "Thursday 11 March at 18:00" in gym.talk("book beginner yoga tomorrow").reply
    assert gym.go_on("yes", "1", "Bo Chen", "yes").booking.key == {"id": "4"}


def test_a_weekly_class_has_its_time_from_the_row_and_its_date_from_the_user(business):
    rows = "id,name,day,time\n1,Yoga,Monday,18:00\n2,Yoga,Friday,07:30\n3,Boxing,Friday,19:00\n"
    action = NAMED + 'slots.date = { type = "date" }\ncapacity = { at_once = 1, time = "time", days = "day" }'
    gym = business(rows, action)
    assert gym.book("book Yoga on Friday").holds == {"2027-03-05T07:30/PT0M": 1}
    assert "not available" in gym.talk("book Yoga on Friday").reply
    gym.book("book Yoga on 12 March")
