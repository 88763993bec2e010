import sqlite3

import pytest

from slotwise.dialogue import Order, trackable
from slotwise.errors import SlotwiseError
from slotwise.policy.nlg import TemplateNLG
from slotwise.tables import ColumnSettings, SqlDatabase, Table, TableSettings
from slotwise.tables.statement import statement
from slotwise.tables.states import checked_state

HEADERS = ("name", "author", "editors", "price", "blurb", "link", "margin")
ROWS = [
    (
        "The Long Otter Summer",
        "Ann Reed",
        "Bo Lund; Cy Marsh",
        8,
        "A family of otters and a café by the river",
        "",
        "fat",
    ),
    ("Otter", "Bo Lund", "Cy Marsh", 20, "Ten stories about Mabel's boat, told in C++ and in 64GB", "", "thin"),
    (
        "Night Trains",
        "Cy Marsh",
        "Ann Reed; Di Holt",
        35,
        "An otter rides the sleeper NOT knowing its touchscreen",
        "",
        "fat",
    ),
    ("山中的水獭", "Di Holt", "Ann Reed", 60, "", "https://example.org/otter", "thin"),
]


@pytest.fixture(scope="module")
def database():
    uses = {"margin": ColumnSettings(use="hidden"), "editors": ColumnSettings(type="list")}
    rows = [dict(zip(HEADERS, row, strict=True)) for row in ROWS]
    return SqlDatabase([Table.from_rows("books", rows, TableSettings(columns=uses))])


def prices(database, constraints, order=None):
    return [row["price"] for row in database.rows("books", constraints, order=order, limit=9)]


SEARCHES = [
    ({"name": {"contains": ["otter"]}}, [20, 8]),
    ({"*": {"contains": ["otter"]}}, [20, 8, 35]),
    ({"*": {"contains": ["otter", "river"]}}, [8]),
    ({"blurb": {"contains_any": ["river", "boat"]}}, [8, 20]),
    ({"blurb": {"lacks": ["otter"]}}, [20, 60]),
    ({"author|editors": {"contains": ["bo lund"]}}, [8, 20]),
    ({"name": {"contains": ["水獭"]}}, [60]),
    ({"name": {"contains": ["otter"], "none_of": ["Otter"]}}, [8]),
    ({"price": {"ranges": [{"lt": 10}, {"gte": 30, "lte": 40}]}}, [8, 35]),
]


@pytest.mark.parametrize(("constraints", "expected"), SEARCHES)
def test_the_best_matches_come_first_and_the_sql_shown_selects_the_same(database, constraints, expected):
    assert prices(database, constraints) == expected
    assert checked_state(database.schema, {"books": constraints}) == {"books": constraints}
    plain = sqlite3.connect(":memory:")
    plain.execute(f"CREATE TABLE books ({', '.join(HEADERS)})")
    plain.executemany("INSERT INTO books VALUES (?, ?, ?, ?, ?, '', '')", [row[:5] for row in ROWS])
    shown = plain.execute(statement(database.schema.domains[0], constraints, None))
    assert [row[3] for row in shown] == sorted(expected)
    plain.close()


def test_an_order_goes_before_the_best_match(database):
    assert prices(database, {"*": {"contains": ["otter"]}}, Order("books.price", descending=True)) == [35, 20, 8]


@pytest.mark.parametrize(
    ("phrase", "expected"),
    [
        *[(it, [8]) for it in ("CAFE", "families", "long otters")],
        *[(it, [20]) for it in ("mabels", "story", "c++", "64 gb")],
        ("touch screen", [35]),
        *[(it, []) for it in ("ott", "c", "otter long", "獭水", "lund cy")],
        *[(it, []) for it in ("fat", "example")],  # A hidden column, and a link.
        *[(it, []) for it in ('"', "ott*", "otter OR boat", "text:otter", "NEAR(otter river)", "", "\0")],
        ("NOT", [35]),
    ],
)
def test_what_a_phrase_finds(database, phrase, expected):
    assert prices(database, {"*": {"contains": [phrase]}}) == expected


@pytest.mark.parametrize(
    "constraints",
    [
        {"margin": {"contains": ["fat"]}},
        {"name|margin": {"contains": ["fat"]}},
        {"*": "otter"},
        {"price": {"contains": ["8"]}},
        {"name": {"ranges": [{"lt": "b"}]}},
        {"price": {"ranges": [{}]}},
    ],
)
def test_a_correction_that_cannot_be_searched_is_refused(database, constraints):
    with pytest.raises(SlotwiseError):
        checked_state(database.schema, {"books": constraints})


def test_trackers_are_shown_values_only():
    state = {
        "books": {"*": {"lacks": ["a"]}, "author": {"any_of": ["B"], "contains": ["c"]}, "price": {"ranges": [{}]}}
    }
    assert trackable(state) == {"books": {"author": "B"}}


@pytest.mark.parametrize(
    ("language", "constraints", "expected"),
    [
        ("en", {"name": {"contains": ["otter"]}}, '"otter" in the name'),
        ("en", {"author|editors": {"lacks": ["bo", "cy"]}}, 'no "bo" or "cy" in the author or editors'),
        ("en", {"price": {"ranges": [{"lt": 10}, {"gt": 30}]}}, "under 10 or over 30"),
        ("zh", {"*": {"contains": ["水獭"]}}, "含有“水獭”"),
    ],
)
def test_wording(database, language, constraints, expected):
    assert expected in TemplateNLG(language).many(database.schema.domains[0], constraints)
