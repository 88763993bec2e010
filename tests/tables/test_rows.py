import pytest

from slotwise.dialogue import Domain, Order, Schema, Slot
from slotwise.tables import rows_database

FERRY = (
    Slot("port", synonyms={"the harbour": "st. abb's"}),
    Slot("leaveat", type="time", comparison="gte"),
    Slot("fare", type="number"),
    Slot("cars", type="boolean"),
    Slot("deck"),
    Slot("bookpeople"),
)
SCHEMA = Schema((Domain("ferry", FERRY), Domain("taxi", (Slot("destination"),))))
ROWS = [
    {"port": "St. Abb's", "leaveat": "08:00", "fare": 9, "cars": True, "deck": "1"},
    {"port": "Wexby", "leaveat": "09:30", "fare": 12, "cars": False, "deck": "2"},
    {"port": "Wexby", "leaveat": "17:00", "fare": None, "cars": True, "deck": "2"},
]


@pytest.fixture(scope="module")
def database():
    return rows_database(SCHEMA, {"ferry": ROWS})


@pytest.mark.parametrize(
    ("constraints", "positions"),
    [
        ({}, [0, 1, 2]),
        ({"port": "WEXBY", "bookpeople": "4", "invented": "x"}, [1, 2]),
        ({"port": "st abbs"}, [0]),
        ({"port": "harbour"}, [0]),
        ({"port": "dontcare", "leaveat": "9:30"}, [1, 2]),
        ({"leaveat": "teatime"}, []),
        ({"fare": "12"}, [1]),
        ({"fare": "a lot"}, []),
        ({"fare": {"lt": "10"}}, [0]),
        ({"cars": "yes", "deck": 2}, [2]),
    ],
)
def test_a_state_is_read_as_a_tracker_writes_it(database, constraints, positions):
    assert database.rows("ferry", constraints, limit=5) == [ROWS[at] for at in positions]
    assert database.count("ferry", constraints) == len(positions)


def test_tally_and_order(database):
    assert database.schema is SCHEMA
    assert database.tally("ferry", {"bookpeople": "2"}, "port") == {"Wexby": 2, "St. Abb's": 1}
    assert database.tally("ferry", {}, "bookpeople") == {}
    assert database.rows("ferry", {}, order=Order("ferry.fare", descending=True), limit=1) == [ROWS[1]]


def test_a_domain_without_a_table_has_no_rows(database):
    constraints = {"destination": "wexby"}
    assert database.count("taxi", constraints) == 0
    assert database.rows("taxi", constraints, limit=1) == []
    assert database.tally("taxi", constraints, "destination") == {}
