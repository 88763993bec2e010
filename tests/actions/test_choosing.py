"""Choosing what to book: by a place in the list, after a quote, or by going on from an offer."""

import pytest

INNS = """id,name,area,price
A1,Alder House,north,£85
A2,Birch Lodge,north,£120
A3,Cedar Inn,south,£60
A4,Dove Cottage,south,£75
"""
UNLIMITED = """
    verbs = ["book"]
    slots.date = { type = "date" }
    slots.nights = { type = "number" }
    slots.name = { type = "name" }
    price = { column = "price", per = "nights" }
"""
STAY = UNLIMITED + 'capacity = { per_day = 1, date = "date", until = "nights" }'
DINERS = "id,name,area,seats\nR1,Quince Yard,north,10\nR2,Sloe Mill,south,10\n"
MEAL = """
    verbs = ["book"]
    slots.date = { type = "date" }
    slots.time = { type = "time", min = "17:30", max = "22:00" }
    slots.people = { type = "number" }
    slots.name = { type = "name" }
    capacity = { at_once = "seats", takes = "people", minutes = 90 }
"""
CLASSES = """id,name,date,time,places
1,Yoga,2027-03-04,09:00,3
2,Yoga,2027-03-04,18:00,3
3,Pilates,2027-03-01,10:00,6
4,Pilates,2027-03-06,10:00,6
"""
GYM = """
    verbs = ["book", "sign up"]
    slots.people = { type = "number" }
    slots.name = { type = "name" }
    capacity = { at_once = "places", date = "date", time = "time", takes = "people" }
"""
BAGS = """id,name,style,price,stock
B1,Harbour Duffle Bag,duffle,£30,20
B2,Ridge Backpack,backpack,£45,20
"""
SHOP = """
    verbs = ["order", "buy"]
    slots.quantity = { type = "number" }
    slots.name = { type = "name" }
    capacity = { stock = "stock", takes = "quantity" }
    price = { column = "price", per = "quantity" }
"""
LIST = "list them all"
TOMORROW = "2027-03-04"


@pytest.mark.parametrize(
    "lines",
    [
        [LIST, "book the second for tomorrow", "2"],
        [LIST, "book the second", "tomorrow", "2"],
        [LIST, "the second one, tomorrow for two nights please"],
        [LIST, "I'll take the second for 2 nights from tomorrow"],
        ["book something for tomorrow", "Birch Lodge", "2"],
        ["book it", "tomorrow", "Birch Lodge", "2"],
        ["is Birch Lodge free tomorrow?", "2"],
        [LIST, "how much is Birch Lodge for 2 nights?", "book it", "tomorrow"],
        [LIST, "how much is the second one for 2 nights?", "ok book it from tomorrow"],
        ["is Alder House free tomorrow?", "how much is Birch Lodge for 2 nights?", "book it"],
    ],
)
def test_the_row_that_is_meant_is_booked_with_all_that_was_said(business, lines):
    booking = business(INNS, STAY).book(*lines)
    assert (booking.row_name, booking.details["date"], booking.total) == ("Birch Lodge", TOMORROW, 240)


@pytest.mark.parametrize("lines", [["book Alder House", "the second"], [LIST, "book Alder House for the second"]])
def test_once_a_row_is_chosen_an_ordinal_is_a_day(business, lines):
    booking = business(INNS, STAY).book(*lines, "1")
    assert (booking.row_name, booking.details["date"]) == ("Alder House", "2027-04-02")


@pytest.mark.parametrize("action", [STAY, UNLIMITED])
def test_a_quote_is_of_the_row_that_is_pointed_at_which_then_stays_in_view(business, action):
    inns = business(INNS, action)
    assert inns.talk(LIST, "how much is the third one for 2 nights?").reply == "The total for Cedar Inn is £120."
    assert "Birch Lodge" in inns.go_on("how much is Birch Lodge for 2 nights?", "book it").reply


def test_a_quote_can_be_varied(business):
    assert "£180" in business(INNS, STAY).talk("how much is Cedar Inn for 2 nights?", "what about 3 nights?").reply


def test_the_fourth_one_is_no_day(business):
    booking = business(INNS, STAY).book("what's free tomorrow?", "book the fourth one for 2 nights")
    assert (booking.row_name, booking.details["date"]) == ("Dove Cottage", TOMORROW)


def test_a_remark_on_a_row_does_not_choose_it(business):
    assert "nights" not in business(INNS, STAY).talk("book something for Friday", "Alder House is too expensive").reply


def test_my_total_is_that_of_the_booking_and_not_of_a_later_quote(business):
    inns = business(INNS, STAY)
    inns.book("book Cedar Inn on Friday for 2 nights")
    assert "£120" in inns.go_on("how much is Birch Lodge for 3 nights?", "what is my total?").reply


@pytest.mark.parametrize(
    "lines",
    [
        ["book Sloe Mill for two tonight", "8"],
        ["book Sloe Mill for 8 tonight", "2"],
        ["book a table for two tonight at 8", "Sloe Mill"],
        ["is Sloe Mill free tonight at 8?", "2"],
        ["is Sloe Mill free tonight at 7?", "8", "2"],
    ],
)
def test_a_party_is_told_from_an_hour(business, lines):
    details = business(DINERS, MEAL).book(*lines).details
    assert (details["date"], details["time"], details["people"]) == ("2027-03-03", "20:00", 2)


@pytest.mark.parametrize(
    ("lines", "row", "people"),
    [
        (["what yoga classes are there tomorrow?", "the evening one please", "just me"], 2, 1),
        (["sign me up for pilates on Saturday", "2"], 4, 2),
        (["is pilates free on Saturday?", "2"], 4, 2),
        (["when is pilates?", "yes for 2"], 4, 2),
    ],
)
def test_a_class_is_taken_from_what_is_offered(business, lines, row, people):
    booking = business(CLASSES, GYM).book(*lines)
    assert (str(booking.key["id"]), booking.details["people"]) == (str(row), people)


@pytest.mark.parametrize(("table", "is_told"), [("", True), ('columns.places.use = "hidden"', False)])
def test_a_party_that_is_too_large_is_told_the_room_left_unless_it_is_hidden(business, table, is_told):
    gym = business(CLASSES, GYM, table)
    gym.book("book yoga tomorrow at 6pm for 2 people")
    reply = gym.talk("book yoga tomorrow at 6pm for 2 people").reply
    assert "not available" in reply
    assert ("There is room for 1." in reply) == is_told
    details = gym.go_on("1", "Bo Chen", "yes").booking.details
    assert (details["time"], details["people"]) == ("18:00", 1)


@pytest.mark.parametrize(
    ("lines", "quantity"),
    [
        (["I want to buy 2 Harbour Duffle Bags"], 2),
        (["I'd like 5 Harbour Duffle Bags"], 5),
        (["buy a Harbour Duffle Bag"], 1),
        (["can I get 3 Harbour Duffle Bags?"], 3),
        (["buy a Harbour Duffle Bag", "actually 2"], 2),
        (["how much would 4 Harbour Duffle Bags cost?", "ok order them"], 4),
        ([LIST, "two of the first one please"], 2),
        ([LIST, "order the first", "3"], 3),
    ],
)
def test_goods_are_counted_however_their_name_ends(business, lines, quantity):
    booking = business(BAGS, SHOP, 'label = "bag"').book(*lines)
    assert (booking.row_name, booking.total) == ("Harbour Duffle Bag", 30 * quantity)


def test_of_branches_that_share_a_name_only_the_free_ones_are_listed(business):
    rows = "id,name,area,days\n1,Sloe Mill,north,Mon-Fri\n2,Sloe Mill,south,daily\n3,Sloe Mill,east,daily\n"
    rows += "4,Quince Yard,west,daily\n5,Medlar Hall,west,daily\n6,Rowan Court,north,daily\n"
    chain = business(rows, MEAL.replace('"seats"', '10, days = "days"'), 'named_by = "name"')
    assert {it["area"] for it in chain.talk("is Sloe Mill free on Sunday at 7pm?").rows} == {"south", "east"}


@pytest.mark.parametrize("line", ["sorry, we can't make it", "I won't be able to come", "we're not coming after all"])
def test_whoever_cannot_come_is_asked_whether_to_cancel(business, line):
    diner = business(DINERS, MEAL)
    diner.book("book Sloe Mill on Friday at 7pm for 4")
    assert diner.go_on(line).booking is None
    assert diner.go_on("yes").booking.status == "cancelled"


@pytest.mark.parametrize(
    "line", ["one of us can't make it", "what if we can't come?", "my wife can't come", "I can't make it earlier"]
)
def test_other_talk_of_not_coming_offers_no_cancellation(business, line):
    diner = business(DINERS, MEAL)
    diner.book("book Sloe Mill on Friday at 7pm for 4")
    assert "Shall I cancel" not in diner.go_on(line).reply


@pytest.mark.parametrize(
    "lines", [["松风客栈明天有房吗", "好的，住两晚"], ["松风客栈住两晚多少钱", "那就订吧，明天入住"]]
)
def test_a_chinese_offer_or_quote_is_taken_up(business, lines):
    action = STAY.replace('["book"]', '["预订", "订"]').replace('"number" }', '"number", label = "晚数" }')
    inns = business("id,name,price\n1,青山小院,200\n2,松风客栈,300\n", action, top='language = "zh"')
    booking = inns.talk(*lines, "张伟", "是的").booking
    assert (booking.row_name, booking.details["date"], booking.total) == ("松风客栈", TOMORROW, 600)


@pytest.mark.parametrize(
    "lines",
    [
        ["book Alder House for 2 nights from Friday for 4 people"],
        ["book Alder House", "Friday, 2 adults and 2 children"],
        ["is Alder House free on Friday for 4 people?"],
    ],
)
def test_a_party_that_no_slot_counts_is_not_passed_over(business, lines):
    assert "can't record the number of people" in business(INNS, STAY).talk(*lines).reply


def test_a_party_that_a_slot_counts_needs_no_remark(business):
    assert "can't record" not in business(DINERS, MEAL).talk("book Quince Yard for 4 people").reply
