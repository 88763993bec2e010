from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slotwise import SlotwiseError
from slotwise.dialogue import Order
from slotwise.tables import SqlDatabase, Table, TableSettings
from slotwise.tables.columns import Column

ODD = 'a "b"; %s :c?.d'
ROWS = [
    {"name": "A", "area": "Östra", "price": 50, "wifi": "yes", "opens": "09:00", ODD: "it's 100%"},
    {"name": "B", "area": "north", "price": 100, "wifi": "no", "opens": "17:15", ODD: "x"},
    {"name": "C"},
    {"name": "D", "area": "North", "price": 50, "wifi": "yes", "opens": "20:00", ODD: "x"},
    {"name": "E", "area": "south", "price": "ask us"},
]


@pytest.fixture(scope="module")
def database():
    return SqlDatabase([Table.from_rows("inn", ROWS, TableSettings(columns={"opens": {"comparison": "gte"}}))])


def names(database, constraints, **options):
    return "".join(row["name"] for row in database.rows("inn", constraints, **{"limit": 9, **options}))


@pytest.mark.parametrize(
    ("constraints", "expected"),
    [
        ({}, "ABCDE"),
        ({"area": "dontcare"}, "ABCDE"),
        ({"area": " NORTH"}, "BD"),
        ({"area": "östra"}, "A"),
        ({"area": {"any_of": ["north", "south"]}}, "BDE"),
        ({"area": {"any_of": []}}, ""),
        ({"area": {"none_of": ["north"]}}, "ACE"),
        ({"price": {"gte": 50, "lt": 100}}, "AD"),
        ({"price": {"gt": 50, "lte": 100.0}}, "B"),
        ({"price": {"none_of": [50]}}, "BCE"),
        ({"price": {"none_of": [50], "gt": 0}}, "B"),
        ({"wifi": False}, "B"),
        ({"opens": "17:15"}, "BD"),
        ({"opens": {"any_of": ["9:00"]}}, "A"),
        ({"area": "north", "wifi": True}, "D"),
        ({ODD: "IT'S 100%"}, "A"),
        ({"area": "%"}, ""),
        ({"area": "north' OR '1'='1"}, ""),
        ({"price": "50"}, ""),
        ({"price": {"lt": "cheap"}}, ""),
        ({"price": {"none_of": ["cheap"]}}, "ABCDE"),
        ({"wifi": 1}, ""),
        ({"opens": "teatime"}, ""),
    ],
)
def test_a_state_selects_its_rows(database, constraints, expected):
    assert (names(database, constraints), database.count("inn", constraints)) == (expected, len(expected))


def test_blanks_sort_last_and_ties_keep_the_table_order(database):
    assert names(database, {}, order=Order("inn.price")) == "ADBCE"
    assert names(database, {}, order=Order("inn.price", descending=True)) == "BADCE"
    assert names(database, {}, order=Order("inn.price"), limit=2, offset=1) == "DB"


def test_a_tally_counts_filled_cells_commonest_first(database):
    assert list(database.tally("inn", {}, "area").items()) == [("north", 2), ("Östra", 1), ("south", 1)]
    assert database.tally("inn", {"wifi": True}, "price") == {50: 2}


@pytest.mark.parametrize(
    ("domain", "constraints", "message"),
    [
        ("inn", {"colour": "dontcare"}, r"unknown slot 'colour'.*area"),
        ("inn", {"price": {"near": 5}}, "unknown relation 'near'"),
        ("pub", {}, "unknown table 'pub'"),
    ],
)
def test_an_unknown_name_is_an_error(database, domain, constraints, message):
    with pytest.raises(SlotwiseError, match=message):
        database.count(domain, constraints)


def test_threads_share_a_database(database):
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: names(database, {"area": "north"}), range(40))) == {"BD"}


TAGS = st.lists(st.sampled_from(["bar", "barn", "50%", "a_b"]), unique=True, max_size=3)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(TAGS, st.none() | st.integers(2, 5)), min_size=1, max_size=8),
    st.dictionaries(st.sampled_from(["any_of", "all_of", "none_of"]), TAGS),
    st.booleans(),
)
def test_it_answers_as_a_plain_reading_of_the_rows_does(cells, constraints, descending):
    rows = [{"name": f"n{at}", "tags": tags, "size": size} for at, (tags, size) in enumerate(cells)]
    declared = TableSettings(columns={"tags": {"type": "list"}, "size": {"type": "number"}})
    database = SqlDatabase([Table.from_rows("inn", rows, declared)])
    found = [
        row
        for row in rows
        if set(row["tags"]) >= set(constraints.get("all_of", ()))
        and set(row["tags"]).isdisjoint(constraints.get("none_of", ()))
        if "any_of" not in constraints or set(row["tags"]) & set(constraints["any_of"])
    ]
    sizes = Counter(row["size"] for row in found if row["size"])
    assert list(database.tally("inn", {"tags": constraints}, "size").items()) == sizes.most_common()
    assert database.tally("inn", {"tags": constraints}, "tags") == Counter(tag for row in found for tag in row["tags"])
    found.sort(key=lambda row: row["size"] * (-1 if descending else 1) if row["size"] else 9)
    ordered = names(database, {"tags": constraints}, order=Order("inn.size", descending))
    assert ordered == "".join(row["name"] for row in found)


def test_cells_that_compare_as_one_are_tallied_under_the_first():
    schema = Table.from_rows("inns", [{"area": "North"}, {"area": "South"}]).domain
    inns = SqlDatabase([Table(schema, (Column("area", "string", ["South", "NORTH", None, "North"]),))])
    assert inns.tally("inns", {}, "area") == {"NORTH": 2, "South": 1}
    assert inns.positions("inns", {"area": "north"}).tolist() == [1, 3]
    assert inns.positions("inns", {"area": {"none_of": ["north"]}}).tolist() == [0, 2]
