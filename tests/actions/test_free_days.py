"""What is free where whole days are booked."""

import pytest

INNS = """id,name,area,price,parking
A1,Alder House,north,£85,yes
A2,Birch Lodge,north,£120,no
A3,Cedar Inn,north,£60,yes
A4,Dune View,south,£95,yes
"""
STAY = """
    verbs = ["book"]
    slots.date = { type = "date" }
    slots.nights = { type = "number" }
    slots.name = { type = "name" }
    capacity = { per_day = 1, date = "date", until = "nights" }
    price = { column = "price", per = "nights" }
"""
HIRE = """
    verbs = ["book"]
    slots.arrival = { type = "date" }
    slots.departure = { type = "date" }
    slots.name = { type = "name" }
    capacity = { per_day = 1, date = "arrival", until = "departure" }
    price = { column = "price", per = "departure" }
"""


@pytest.fixture
def inns(business):
    """Alder House is booked for the night of Saturday 13 March."""
    opened = business(INNS, STAY, top='faq = [{ question = "Is breakfast available?", answer = "From seven." }]')
    opened.book("book Alder House on 13 March for 1 night")
    return opened


def names(answer):
    return [it["name"] for it in answer.rows]


def test_is_it_free_next_weekend(inns):
    reply = inns.talk("Alder House", "is it free next weekend?").reply
    assert "not available on Saturday 13 March" in reply
    assert "free on Sunday 14 March" in reply
    assert inns.go_on("Sunday then", "2", "Bo Chen", "yes").booking.holds == {"2027-03-14": 1, "2027-03-15": 1}


def test_a_refusal_offers_the_nearest_days_on_which_the_whole_stay_fits(inns):
    reply = inns.talk("book Alder House on 12 March for 2 nights").reply
    assert "Wednesday 10 March, Thursday 11 March or Sunday 14 March" in reply
    assert inns.go_on("the last one", "Bo Chen", "yes").booking.details["date"] == "2027-03-14"


def test_an_offer_moves_both_ends_of_a_stay(business):
    inns = business(INNS, HIRE)
    assert inns.book("book Cedar Inn from 3 to 6 March").total == 180
    details = inns.book("book Cedar Inn from 4 to 6 March", "the earliest").details
    assert (details["arrival"], details["departure"]) == ("2027-03-06", "2027-03-08")


def test_a_day_of_the_month_is_of_the_month_that_was_asked_about(inns):
    assert inns.book("is Dune View available in April?", "the 10th for a week").details["date"] == "2027-04-10"


def test_a_dated_search_leaves_out_what_is_full_until_any_date_will_do(inns):
    answer = inns.talk("somewhere in the north for 2 nights from 12 March")
    assert (names(answer), answer.unused, "Alder" in answer.reply) == (["Birch Lodge", "Cedar Inn"], [], False)
    assert names(inns.go_on("with parking")) == ["Cedar Inn"]
    assert names(inns.go_on("any date", "show me them")) == ["Alder House", "Cedar Inn"]
    booking = inns.book("places in the north on 13 March for one night", "book the second one")
    assert (booking.row_name, booking.details["date"], booking.total) == ("Cedar Inn", "2027-03-13", 60)


def test_a_row_that_is_named_is_found_though_it_is_full(inns):
    answer = inns.talk("what is free on 13 March?", "Alder House")
    assert (names(answer), "not available" in answer.reply) == (["Alder House"], True)


@pytest.mark.parametrize(
    "line", ["is parking free at Cedar Inn?", "with free parking", "see you tomorrow", "is breakfast available?"]
)
def test_other_uses_of_the_words_are_left_to_the_search(inns, line):
    assert "March" not in inns.talk("Cedar Inn", line).reply


def test_a_total_is_given_before_any_booking(inns):
    assert "£255" in inns.talk("Alder House", "how much for 3 nights?").reply


def test_the_day_is_said_again_whenever_it_changes_an_answer(inns):
    inns.talk("what is free on 13 March?")
    assert "13 March" in inns.go_on("how many are there?").reply


def test_of_several_tables_the_one_that_is_named_is_asked_and_another_keeps_its_date(business, tmp_path):
    (tmp_path / "tours.csv").write_text("id,name,date\nT1,Harbour Walk,2027-03-05\nT2,Castle Ramble,2027-03-06\n")
    (tmp_path / "courts.csv").write_text("id,name\nC1,Centre Court\nC2,Garden Court\n")
    tables = '[tables.tour]\nfile = "tours.csv"\n[tables.court]\nfile = "courts.csv"\nkey = "id"'
    court = """[actions.game]
        table = "court"
        verbs = ["book"]
        slots.date.type = "date"
        slots.time.type = "time"
        capacity = { at_once = 1, minutes = 60, hours = "9-11" }
    """
    town = business(INNS, f'table = "place"{STAY}{court}', table=tables)
    assert "09:00 or 10:00" in town.talk("is Garden Court free on Friday?").reply
    assert town.talk("book Centre Court on Friday at 9", "yes").booking.action == "game"
    assert town.talk("Alder House", "a tour on Friday").state["tour"] == {"date": "2027-03-05"}
