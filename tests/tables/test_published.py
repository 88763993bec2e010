"""Columns as they are found in published tables, and how replies speak of them."""

import pytest

from slotwise import Assistant
from slotwise.dialogue import Belief, Turn
from slotwise.language.slot_quantities import holds_years
from slotwise.policy import TablePolicy
from slotwise.policy.nlg import TemplateNLG
from slotwise.tables import SqlDatabase, Table

CARS = {
    "name": ["Wren", "Heron", "Kite", "Swift"],
    "suv": ["no", "yes", "no", "no"],
    "wagon": ["no", "no", "yes", "no"],
    "rrp": [14000, 31000, 26000, 12500],
    "dealer_cost": [12900, 28100, 23700, 11400],
    "hp": [95, 240, 180, 90],
    "cyl": [4, 6, 4, 3],
}


def table(columns, name="things"):
    return Table.from_rows(name, [dict(zip(columns, it, strict=True)) for it in zip(*columns.values(), strict=True)])


def slot(table, name):
    return next(it for it in table.domain.slots if it.name == name)


def reply(table, **constraints):
    belief = Belief({table.name: constraints})
    return TablePolicy().respond([Turn("", "...")], belief, SqlDatabase([table]), {}).reply


@pytest.mark.parametrize(
    ("other", "price"), [("cost", "msrp"), ("Dealer Cost", "list_price"), ("wholesale price", "Retail")]
)
def test_the_customers_price_wins(other, price):
    found = table({"name": ["A", "B"], other: [5, 6], price: [8, 9]})
    assert found.domain.price.name == price
    assert not slot(found, other).informable


def test_a_cost_is_the_price_where_there_is_no_plainer_one():
    assert table({"name": ["A", "B"], "delivery fee": [1, 2], "cost": [8, 9]}).domain.price.name == "cost"


def test_abbreviations_are_spelt_out_as_suits_the_rows():
    cars = table(CARS, "cars")
    assert (slot(cars, "hp").label, slot(cars, "hp").unit) == ("horsepower", ("", " hp"))
    assert slot(cars, "cyl").label == "cylinders"
    assert slot(table({"name": ["Imp", "Ogre"], "hp": [10, 80]}, "monsters"), "hp").label == "hp"


def test_a_few_ancient_years_leave_a_column_of_years():
    books = table({"title": list("ABCDEFG"), "year": [-400, "", 1950, 1961, 1984, 1999, 2020]})
    assert holds_years(slot(books, "year"))
    assert TemplateNLG("en").value(slot(books, "year"), -400) == "400 BC"


def test_ages_in_years_and_months_are_one_column():
    pets = table({"name": list("ABCDE"), "age": ["5 YEARS", "3 MONTHS", "1 YEAR 2 MONTHS", "NO AGE", "NO AGE"]})
    assert [pets.row(at)["age"] for at in range(5)] == [60, 3, 14, None, None]
    said = [TemplateNLG("en").value(slot(pets, "age"), it) for it in (60, 3, 14)]
    assert said == ["5 years", "3 months", "1 year 2 months"]


@pytest.mark.parametrize("mark", ["1", 1, "X"])
def test_a_mark_among_empty_cells_is_a_yes(mark):
    found = table({"name": list("ABC"), "sale": [mark, "", mark], "bedrooms": [1, "", 1]})
    assert [found.row(at)["sale"] for at in range(3)] == [True, False, True]
    assert slot(found, "sale").type == "boolean"
    assert slot(found, "bedrooms").type == "number"


def test_slips_in_lists_make_no_values():
    tags = ["wifi, pool, +", "pool,  gym ,wifi", "gym, sauna. pool", "wifi, St. Ives, gym"]
    found = table({"name": list("ABCD"), "tags": tags})
    assert set(slot(found, "tags").values) == {"wifi", "pool", "gym", "sauna", "St. Ives"}


def test_a_listing_gives_the_price_and_what_a_row_has():
    said = reply(table(CARS, "cars"), rrp={"gte": 13000, "lte": 35000})
    assert "cars costing between 13,000 and 35,000" in said
    assert all(it in said for it in ("14,000", "31,000, suv", "26,000, wagon"))
    assert not any(it in said for it in ("no suv", "not suv", "no wagon", "not wagon", "dealer", "12,900"))


def test_a_listing_does_not_repeat_the_name():
    titles = {"original_title": ["Thaw", "Ebb", "Flint"], "title": ["Thaw (Ice, #1)", "Ebb (Ice, #2)", "Flint"]}
    said = reply(table({**titles, "pages": [100, 200, 300]}, "books"), pages={"gt": 50})
    assert "Ebb (Ice, #2)" in said
    assert said.count("Ebb") == 1


def test_a_colour_follows_in():
    pets = table({"name": list("ABCD"), "colors": ["TAN, SILVER", "SILVER", "TAN", "SILVER, RED"]}, "pets")
    assert "pets in silver" in reply(pets, colors="SILVER")


def test_products_are_listed_before_their_other_variants():
    shop = {
        "title": ["Mug", "", "Bowl", "", "Jug"],
        "vendor": ["Kiln", "", "Wheel", "", "Kiln"],
        "sku": list("abcde"),
        "price": [5, 6, 7, 8, 9],
    }
    rows = SqlDatabase([table(shop)]).rows("things", {}, limit=5)
    assert [row["sku"] for row in rows] == list("acebd")


def test_towns_and_postcodes_are_found_in_addresses(tmp_path):
    (path := tmp_path / "clubs.csv").write_text(
        "name,sport,venue\n"
        'Marlow Rovers,Football,"1 Mill Lane, Marlow, SL7 1AA"\n'
        'Oak Archers,Archery,"22 Oak Road, Marlow, SL7 2BB"\n'
        'Weir Rowers,Rowing,"3 Weir Street, Sale, M33 4CC"\n'
        'Park United,Football,"40 Park Avenue, Bolton, BL1 5DD"\n'
    )
    bot = Assistant(path)
    found = [bot.conversation().say(it).matches for it in ("clubs in Marlow", "clubs in Sale", "BL1 5DD")]
    assert found == [2, 1, 1]
