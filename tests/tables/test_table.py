from datetime import date, time
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slotwise import SlotwiseError
from slotwise.tables import SqlDatabase, Table, TableSettings, Unit
from slotwise.tables.cells import read_amount
from slotwise.tables.grid import Grid


def column(header, cells, **table_settings):
    rows = [{"id": number, header: cell} for number, cell in enumerate(cells)]
    return Table.from_rows("things", rows, TableSettings(**table_settings)).columns[1]


@pytest.mark.parametrize(
    ("header", "cells", "kind", "expected", "unit"),
    [
        ("price", ["£1,200", "£80", "n/a", "free"], "number", [1200, 80, None, 0], "£"),
        ("price", ["1 200,50 €", "80 €"], "number", [1200.5, 80], "€"),
        ("price", [10, 20, 30, "on request"], "number", [10, 20, 30, "on request"], ""),
        ("Weight (kg)", ["1.25", "-2"], "number", [1.25, -2], "kg"),
        ("price_gbp", ["１２", 5], "number", [12, 5], "£"),
        ("stars", ["1 star", "4 stars"], "number", [1, 4], ""),
        ("stops", [0, 1], "number", [0, 1], ""),
        ("wifi", [0, 1], "boolean", [False, True], ""),
        ("parking", ["yes", "no", "street"], "string", ["yes", "no", "street"], ""),
        ("storage", ["512 GB", "1.5 TB"], "number", [512, 1500], "GB"),
        ("price", ["$5", "£6"], "string", ["$5", "£6"], ""),
        ("phone", [1632960001, 1632960002.0], "string", ["1632960001", "1632960002"], ""),
        ("zip", [90210, 10001], "string", ["90210", "10001"], ""),
        ("call", ["01632", "12345"], "string", ["01632", "12345"], ""),
        ("opens", ["7:05", "5:30 pm", "12am", time(9, 15)], "time", ["07:05", "17:30", "00:00", "09:15"], ""),
        ("from", ["13/02/2025", "01/03/2025"], "date", ["2025-02-13", "2025-03-01"], ""),
        ("from", ["2/13/25", "1 Mar 2025", date(2025, 4, 5)], "date", ["2025-02-13", "2025-03-01", "2025-04-05"], ""),
        ("start date", [45658, 45659], "date", ["2025-01-01", "2025-01-02"], ""),
        ("region", ["NA", "None", "-"], "string", ["NA", "None", None], ""),
        ("tags", [["a", "b"], "\x1b[31mred\x1b[0m\x07"], "string", ["a, b", "red"], ""),
    ],
)
def test_a_column_is_typed_from_its_cells(header, cells, kind, expected, unit):
    found = column(header, cells)
    assert (found.type, found.cells, found.unit.name) == (kind, expected, unit)


def test_settings_settle_what_is_ambiguous():
    assert column("from", ["01/02/2025"], dates="month-first").cells == ["2025-01-02"]
    assert column("price", ["€1.200"], decimal=",").cells == [1200]
    assert column("size", [38, 40], columns={"size": {"type": "string"}}).cells == ["38", "40"]
    with pytest.raises(SlotwiseError, match="declared a number, but holds 'big'"):
        column("size", ["big"], columns={"size": {"type": "number"}})


def test_a_servers_decimals_are_numbers_whatever_the_decimal_mark():
    assert column("weight", [Decimal("1.200"), Decimal("2.500")], decimal=",").cells == [1.2, 2.5]
    assert column("price_gbp", [Decimal("12.50"), Decimal("80.00"), Decimal("NaN")]).cells == [12.5, 80, None]
    assert column("serial", [Decimal("12345678901234567890")]).cells == ["12345678901234567890"]


def test_another_column_shows_the_decimal_mark():
    table = Table.from_grid(
        "things", Grid({"weight": ["1,200"], "rating": ["4,5"]}, [2]), TableSettings(), semicolons=True
    )
    assert table.row(0) == {"weight": 1.2, "rating": 4.5}


def test_the_schema_searches_only_what_people_search_by():
    rows = [
        {
            "id": number,
            "type": "Venue",
            "priceRange": ["low", "high"][number % 2],
            "seats": number,
            "floors": number % 3,
            "has_bar": number % 2 == 0,
            "where": f"52.2{number:03},0.1{number:03}",
            "site": f"https://example.org/{number}",
            "about": f"A fine old hall that has stood here for {number} years",
            "fee": {"day": 10 + number % 2},
            "Title": f"Hall {number}",
        }
        for number in range(20)
    ]
    domain = Table.from_rows("MyVenDB", rows).domain
    slots = {slot.name: slot for slot in domain.slots}
    assert domain.label == "venue"
    assert [name for name in slots if not slots[name].informable] == ["id", "type", "where", "site", "about"]
    assert [name for name in slots if slots[name].names_row] == ["Title"]
    assert [name for name in slots if slots[name].closed] == ["has_bar"]
    assert (slots["priceRange"].label, slots["priceRange"].values) == ("price range", ("low", "high"))
    assert (slots["seats"].values, slots["seats"].range, slots["floors"].values) == ((), (0, 19), (0, 1, 2))
    assert (slots["site"].values, slots["fee.day"].type) == ((), "number")


@pytest.mark.parametrize(
    ("name", "noun"),
    [
        ("laptops", "laptop"),
        ("Used Cars 2024 (final)", "used car"),
        ("properties", "property"),
        ("yoga_classes", "yoga class"),
        ("courses", "course"),
        ("hotel_db", "hotel"),
        ("CamRestDB", "option"),
        ("Sheet1", "option"),
    ],
)
def test_a_row_is_called_after_the_file(name, noun):
    assert Table.from_rows(name, [{"name": "a"}]).domain.label == noun


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.integers(-(10**10), 10**10), st.sampled_from(["", "£", "kg", "%"]))
def test_a_written_amount_reads_back(hundredths, name):
    unit = Unit.named(name)
    assert read_amount(unit.write(hundredths / 100), ".") == (hundredths / 100, unit)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.text("0123456789.,:/- £ayn") | st.text() | st.floats() | st.integers() | st.booleans(), max_size=5))
def test_any_cells_are_refused_or_can_be_found_again(cells):
    try:
        table = Table.from_rows("things", [{"x": cell} for cell in cells])
    except SlotwiseError:
        return
    database = SqlDatabase([table])
    assert all({"x": cell} in database.rows("things", {"x": cell}, limit=9) for cell in table.columns[0].distinct)


@pytest.mark.parametrize(
    ("cells", "is_listed"),
    [
        (["wifi; Pool", "pool;gym", "wifi", "gym; wifi; pool"], True),
        ([["red", "box"], ["box", "red"], ["red"]], True),
        (["Leeds, UK", "York, UK", "Leeds, UK", "Lyon, France", "Nice, France", "Hull, UK"], False),
        (["quiet, and close to the sea", "large, with a view", "small"], False),
    ],
)
def test_cells_that_list_several_values_are_told_from_other_commas(cells, is_listed):
    assert bool(column("extras", cells).items) == is_listed


@pytest.mark.parametrize(
    ("columns", "key"),
    [
        ({"name": "AB", "sku": "XY"}, ("sku",)),
        ({"name": "AB", "sku": "XX"}, ("name",)),
        ({"price": (1, 2, 3), "town": "XXY", "name": "ABA"}, ("name", "town")),
        ({"name": "AA", "price": (1, 2)}, ()),
    ],
)
def test_the_key_is_what_tells_rows_apart_and_stays_put(columns, key):
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    assert Table.from_rows("things", rows).domain.key == key


@pytest.mark.parametrize(("second", "cause"), [("a1", "rows 1 and 2 have the same key"), ("", "row 2 lacks its key")])
def test_a_declared_key_is_checked(second, cause):
    with pytest.raises(SlotwiseError, match=cause):
        Table.from_rows("things", [{"id": "A1", "n": 1}, {"id": second, "n": 2}], TableSettings(key="id"))


@pytest.mark.parametrize(("ids", "is_searched"), [(["X7", "X12"], True), (["7", "12"], False)])
def test_rows_without_names_are_found_by_short_codes(ids, is_searched):
    slot = Table.from_rows("trams", [{"id": it, "seats": 40} for it in ids]).domain.slots[0]
    assert (slot.names_row, slot.informable) == (True, is_searched)
