"""Searching and setting the state without words."""

import pytest

from slotwise import Assistant, SlotwiseError

GUESTHOUSES = {"hotel": {"type": "guesthouse", "price": {"lt": 100}}}


@pytest.fixture(scope="module")
def town(packaged):
    return Assistant("town", packaged)


@pytest.fixture
def inns(packaged, write_inns, tmp_path):
    return Assistant(write_inns(tmp_path), packaged, now="2027-01-04T10:00", store=tmp_path / "store.sqlite")


def test_a_search_finds_what_chat_finds(town):
    chat = town.conversation()
    chat.say("a guesthouse under 100")
    turn = chat.say("the cheapest")
    found = town.search({"type": "GuestHouse", "price": {"lt": 100}}, table="hotel", order="price", limit=5)
    assert ({"hotel": found.constraints}, found.matches, found.rows) == (turn.state, turn.matches, turn.rows)
    assert town.search(found.constraints, table="hotel", order=turn.order, limit=5) == found


def test_pages_join_up_and_counts_are_of_all_the_matches(town):
    pages = [town.search(table="hotel", order="-price", limit=7, offset=at, counts=["area"]) for at in (0, 7, 14, 21)]
    rows = [row for page in pages for row in page.rows]
    assert [row["price"] for row in rows] == sorted((row["price"] for row in rows), reverse=True)
    assert len({row["name"] for row in rows}) == pages[3].matches == 20
    areas = [row["area"] for row in rows]
    assert dict(pages[3].counts["area"]) == {area: areas.count(area) for area in areas}


@pytest.mark.parametrize(
    ("constraints", "options", "message"),
    [
        ({"margin": "SECRET-30"}, {}, "unknown slot 'inn.margin'"),
        ({"margin": {"contains": ["secret"]}}, {}, "unknown slot 'inn.margin'"),
        ({"name|margin": {"contains": ["secret"]}}, {}, "unknown slot"),
        ({}, {"order": "-margin"}, "order: unknown column 'margin'"),
        ({}, {"counts": ["margin"]}, "counts: unknown column 'margin'"),
        ({}, {"table": "hotel"}, "unknown table 'hotel'. Choose from: inn"),
        ({"id": "A1"}, {}, "inn.id is shown, but not searched"),
        ({"*": "birch"}, {}, "only words.*contains"),
        ({"stars": "three"}, {}, "is no number"),
        ({"stars": [3, 4]}, {}, "is no constraint.*any_of"),
        ({"stars": {"under": 4}}, {}, "is no constraint"),
        ({"stars": {"any_of": list(range(201))}}, {}, "200 values"),
        ("north", {}, "give a dictionary"),
        ({}, {"limit": 101}, "limit"),
        ({}, {"offset": -1}, "offset"),
    ],
)
def test_a_bad_search_is_refused_with_its_cause(inns, constraints, options, message):
    with pytest.raises(SlotwiseError, match=message):
        inns.search(constraints, **options)


def test_hidden_cells_are_neither_shown_nor_searched(inns):
    assert "SECRET" not in repr(inns.search())
    assert [inns.search({"*": {"contains": [word]}}).matches for word in ("secret", "birch")] == [0, 1]


def test_a_conversation_goes_on_from_a_state_that_was_set(town):
    chat = town.conversation()
    chat.say("a guesthouse in the north under 100")
    turn = chat.set_state(GUESTHOUSES, order="-hotel.price")
    assert (turn.state, turn.matches, turn.rows[0]["price"], turn.unsure) == (GUESTHOUSES, 7, 96, False)
    assert "dropped the area" in turn.reply
    assert town.conversation(chat.saved()).say("undo").state["hotel"]["area"] == "north"
    assert chat.say("with parking").state == {"hotel": {**GUESTHOUSES["hotel"], "parking": True}}
    assert (chat.set_state({}).matches, chat.say("four stars").state) == (20, {"hotel": {"stars": 4}})


def test_a_yes_after_the_state_was_set_books_nothing_that_was_summed_up_before(inns):
    chat = inns.conversation()
    for line in ("book Alder House", "tomorrow", "2 nights", "Ada Byron", "ada@example.org"):
        chat.say(line)
    summed_up = chat.saved()
    chat.set_state({"inn": {"area": "south"}})
    assert chat.say("yes").booking is None
    assert inns.conversation(summed_up).say("yes").booking.row_name == "Alder House"
