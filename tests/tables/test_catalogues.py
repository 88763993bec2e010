"""Tables as shops and scrapers publish them."""

import pytest
from typer.testing import CliRunner

from slotwise import Assistant, SlotwiseError
from slotwise.cli.main import app
from slotwise.dialogue import Schema, Slot
from slotwise.domains import load_domain
from slotwise.domains.decisions import use_of
from slotwise.policy.nlg import TemplateNLG
from slotwise.tables import SqlDatabase, Table, TableSettings, Unit, read_table

SHOP = """\
Handle,Title,Body (HTML),Vendor,Option1 Value,Variant SKU,Variant Price,Variant Compare At Price,Image Src,Stock
tall-mug,Tall Mug,<p>Glazed &amp; <b>fired</b> twice.</p>,Kiln,Red,M1,12.5,15,https://example.org/1.jpg,4
tall-mug,,,,Blue,M2,14,15,,-1
tall-mug,,,,,,,,https://example.org/2.jpg,
deep-bowl,Deep Bowl,<ul><li>Wide</li><li>Deep</li></ul>,Wheel,Default Title,B1,30,,https://example.org/3.jpg,9
"""
PLAYS = """\
title,Actor 1,Actor 2,Actor 3,tour_km
Thaw,Ann Lee,Bo Ray,,1200
Ebb,Bo Ray,"Cy Dunn, Jr.",Di Fox,800
Flint,Di Fox,,,95
"""


def table(columns, name="things", language="en", **settings):
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    return Table.from_rows(name, rows, TableSettings.model_validate(settings), language=language)


def slots(table):
    return {slot.name: slot for slot in table.domain.slots}


def read(tmp_path, text, **settings):
    (path := tmp_path / "export.csv").write_text(text, encoding="utf-8")
    return read_table(path, TableSettings.model_validate(settings))


@pytest.mark.parametrize(
    ("name", "headers", "noun"),
    [
        ("hotels_in_the_lakes", ["name"], "hotel"),
        ("acme_kayak_tours", ["name"], "tour"),
        ("guitar_sales_2024", ["name"], "guitar"),
        ("gizmos", ["Product Name"], "gizmo"),
        ("foodly", ["Restaurant Name"], "restaurant"),
        ("export", ["name", "distillery_type"], "distillery"),
        ("best_250", ["title", "director", "runtime"], "movie"),
        ("acme", ["title", "sku"], "product"),
        ("lunch menu", ["name"], "dish"),
        ("kayak", ["name"], "kayak"),
    ],
)
def test_the_noun_comes_from_the_name_or_else_the_headers(name, headers, noun):
    assert table({header: ["a", "b"] for header in headers}, name).domain.label == noun


def test_a_name_that_is_not_the_noun_still_picks_its_table():
    assert table({"title": ["a", "b"], "sku": ["c", "d"]}, "kayak").domain.synonyms == ("kayak",)


@pytest.mark.parametrize(("name", "noun"), [("杭州酒店大全", "酒店"), ("job_list", "职位"), ("top", "电影")])
def test_chinese_nouns(name, noun):
    assert table({"导演": ["甲", "乙"], "主演": ["丙", "丁"]}, name, "zh").domain.label == noun


@pytest.mark.parametrize(
    ("name", "headers", "naming"),
    [
        ("teas", ["farm", "tea"], "tea"),
        ("export", ["Brand Name", "Product"], "Product"),
        ("export", ["Category Name", "Item Name"], "Item Name"),
        ("export", ["photo", "label"], "label"),
    ],
)
def test_rows_are_not_named_after_what_they_have(name, headers, naming):
    first = ["a.jpg", "b.jpg", "c.jpg"] if "photo" in headers else ["Ash", "Elm", "Oak"]
    found = table({headers[0]: first, headers[1]: ["Dawn", "Noon", "Dusk"]}, name)
    assert [slot.name for slot in found.domain.slots if slot.names_row] == [naming]


@pytest.mark.parametrize(
    ("header", "cells", "items"),
    [
        ("x", ["['oak', 'ash']", "['ash']", "[]", "['elm', 'oak', 'ash']"], ("oak", "ash")),
        ("x", ["oak\nash", "ash", "elm\noak", "oak"], ("oak", "ash")),
        ("x", ["Oak/Ash", "Ash", "Elm/Oak", "Oak"], ("Oak", "Ash")),
        ("x", ["oak, ash", "oak", "ash", "elm", "yew", "fir"], ("oak", "ash")),
        ("x", ["喜剧 爱情", "喜剧", "爱情", "动作 喜剧"], ("喜剧", "爱情")),
        ("categories", ["Home > Mugs", "Home > Bowls", "Garden", "Garden > Pots"], ("Home", "Mugs")),
        ("x", [["oak", "ash"], ["elm"], ["yew", "fir", "box"]], ("oak", "ash")),
        ("authors", ["Austen, Jane", "Eliot, George", "Eliot, Tom", "Homer"], None),
        ("x", ["Indoor/Outdoor", "A/C", "Heated", "Open/Shut"], None),
        ("x", ["1 High St\nLeeds", "2 Low Rd\nYork", "9 Mill Ln\nLeeds"], None),
    ],
)
def test_lists_are_found_however_they_are_written(header, cells, items):
    [column] = table({header: cells}).columns
    assert (column.items and column.items[column.cells[0]]) == items


@pytest.mark.parametrize(
    ("header", "cell", "role", "use"),
    [
        ("x", "img/mug-{}.png", "link", "shown"),
        ("x", "POINT (-73.9{} 40.8)", "junk", "shown"),
        ("x", "a81bc81b-dead-4e5d-{}", "junk", "shown"),
        ("place.lat", "52.{}", "junk", "shown"),
        ("updated_at", "2024-03-{}", "junk", "shown"),
        ("Tax class", "rate {}", "junk", "ignored"),
        ("Pincode", "1100{}", "contact", "keywords"),
        ("email address", "a{}@example.org", "contact", "shown"),
        ("x", "A quiet room with a view of the sea and {} shelves", "prose", "keywords"),
        ("Meta score", "{}", "", "searched"),
        ("Handle", "Oak {}", "", "searched"),
        ("Published", "19{}", "", "searched"),
    ],
)
def test_each_column_is_used_for_what_it_holds(header, cell, role, use):
    numbers = range(10, 31)
    found = table({"name": [f"N {it}" for it in numbers], header: [cell.format(it) for it in numbers]})
    assert (slots(found)[header].role, use_of(slots(found)[header])) == (role, use)


def test_the_price_is_what_a_row_costs_now():
    columns = {"gross": ["$9", "$8"], "original price": [7, 6], "sale price": [5, 4]}
    assert table(columns).domain.price.name == "sale price"
    assert table(columns, price="gross").domain.price.name == "gross"
    assert table({"salary": ["$9", "$8"]}).domain.price is None
    with pytest.raises(SlotwiseError, match="holds no numbers"):
        table({"band": ["low", "high"]}, price="band")


def test_roles_are_no_part_of_a_fingerprint():
    assert repr(Slot("x", role="price", keywords=True)) == repr(Slot("x"))


def test_numbered_columns_are_one_list(tmp_path):
    plays = read(tmp_path, PLAYS)
    assert [name for name, slot in slots(plays).items() if slot.informable] == ["title", "Actor", "tour_km"]
    assert (slots(plays)["Actor"].label, plays.row(0)["Actor 2"]) == ("actors", "Bo Ray")
    database = SqlDatabase([plays])
    assert [database.count("export", {"Actor": name}) for name in ("Bo Ray", "Di Fox", "Cy Dunn, Jr.")] == [2, 2, 1]


@pytest.mark.parametrize("joins", [{}, {"Cast": {"joins": ["Actor 1", "Actor 2", "Actor 3"]}}])
def test_a_hidden_column_joins_no_list(tmp_path, joins):
    plays = read(tmp_path, PLAYS, columns={"Actor 2": {"use": "hidden"}, **joins})
    assert any(column.joins for column in plays.columns)
    assert "Dunn" not in f"{plays.domain}{plays.columns}"


def test_a_list_joins_only_columns_that_there_are(tmp_path):
    with pytest.raises(SlotwiseError, match="Actor 9"):
        read(tmp_path, PLAYS, columns={"Cast": {"joins": ["Actor 1", "Actor 9"]}})


def test_what_repeats_another_column_is_searched_once():
    found = table(
        {
            "name": ["A", "B", "C", "D"],
            "ward": ["Soho", "Leith", "Hove", "Soho"],
            "town": ["London", "Edinburgh", "Brighton", "London"],
            "city": ["LONDON", "EDINBURGH", "BRIGHTON", "LONDON"],
            "where": ["Soho, London", "Leith, Edinburgh", "Hove, Brighton", "Soho, London"],
            "tags": ["x; y", "y", "z; x", "y; z"],
            "tag1": ["x", "y", "z", "y"],
            "tag2": ["y", "", "x", "z"],
        }
    )
    assert [name for name, slot in slots(found).items() if slot.role != "copy"] == ["name", "ward", "town", "tags"]


def test_a_shops_variants_belong_to_their_product(tmp_path):
    shop = read(tmp_path, SHOP, columns={"Stock": {"use": "hidden"}})
    told = ("Title", "Body (HTML)", "Option1 Value", "Variant Price")
    assert [[shop.row(at)[header] for header in told] for at in range(len(shop))] == [
        ["Tall Mug", "Glazed & fired twice.", "Red", 12.5],
        ["Tall Mug", "Glazed & fired twice.", "Blue", 14],
        ["Deep Bowl", "Wide; Deep", None, 30],
    ]
    assert (shop.numbers, shop.hidden["Stock"], shop.domain.key) == ([2, 3, 5], ["4", "-1", "9"], ("Variant SKU",))
    assert len(read(tmp_path, SHOP, variants=False)) == 4


def test_the_cheapest_goes_by_the_price_and_not_by_an_ignored_one(tmp_path):
    read(tmp_path, SHOP.replace("B1,30,,", "B1,9,40,"))
    answer = Assistant(tmp_path / "export.csv").conversation().say("the cheapest one")
    assert (answer.order.slot, answer.rows[0]["Title"]) == ("export.Variant Price", "Deep Bowl")


def test_a_row_that_only_lacks_its_name_is_no_variant():
    found = table({"name": ["A", "", "C"], "sku": ["a", "b", "c"], "brand": ["X", "Y", "Z"], "note": ["new", "", ""]})
    assert found.row(1) == {"name": None, "sku": "b", "brand": "Y", "note": None}


@pytest.mark.parametrize("cell", ["<5 years", "a < b > c", "<none>", "R&D", "https://example.org/?a=1&copy=2"])
def test_text_that_is_not_html_is_left_alone(cell):
    assert table({"x": [cell, "<p>one</p><script>two()</script>"]}).columns[0].cells == [cell, "one"]


@pytest.mark.parametrize(
    ("header", "cells", "first"),
    [
        ("founded", [-1, 1990, 2004], None),
        ("sector", ["-1", "Retail", "Mining"], None),
        ("size", [-999, 0, 3], None),
        ("size", [-1, -3, 12], -1),
        ("size", [-1, 0, 1, 2], -1),
        ("floor", [-1, 3, 12], -1),
    ],
)
def test_minus_one_is_a_blank_where_it_can_be_no_value(header, cells, first):
    assert table({header: cells}).columns[0].cells[0] == first


@pytest.mark.parametrize(
    ("header", "label", "said"),
    [
        ("miles_run", "distance run", "1,250.457 miles"),
        ("range_in_miles", "range", "1,250.457 miles"),
        ("duration_hours", "duration", "1,250.457 hours"),
        ("opening_hours", "opening hours", "1250.457"),
        ("miles_per_gallon", "miles per gallon", "1250.457"),
        ("No_of_Pages", "pages", "1250.457"),
        ("usd_fee", "fee", "$1,250.46"),
        ("Variant Price", "price", "1250.46"),
    ],
)
def test_a_header_gives_a_label_and_a_unit(header, label, said):
    [slot] = table({header: [1250.457, 3.5]}).domain.slots
    assert (slot.label, TemplateNLG("en").value(slot, 1250.457)) == (label, said)


def test_labels_stay_apart():
    assert [slot.label for slot in table({"num_seats": [2, 4], "seats": [3, 5]}).domain.slots] == ["num seats", "seats"]


def test_years_have_no_comma_and_small_prices_keep_their_digits():
    assert (Unit.named("年").write(1994), Unit("€").write(1.459), Unit("$").write(0.00125)) == (
        "1994年",
        "€1.459",
        "$0.00125",
    )


@pytest.mark.parametrize("text", [SHOP, PLAYS])
def test_the_file_that_init_writes_gives_what_the_bare_table_does(tmp_path, text):
    bare = read(tmp_path, text)
    CliRunner().invoke(app, ["init", str(tmp_path / "export.csv"), "--out", str(tmp_path / "domain.toml")])
    written = load_domain(tmp_path).database.tables["export"]
    assert Schema((written.domain,)) == Schema((bare.domain,))
    assert [(it.role, it.keywords) for it in written.domain.slots] == [
        (it.role, it.keywords) for it in bare.domain.slots
    ]
    assert list(map(written.row, range(len(written)))) == list(map(bare.row, range(len(bare))))


def test_init_says_what_it_decided_and_what_it_guessed(tmp_path):
    read(tmp_path, SHOP)
    said = CliRunner().invoke(app, ["init", str(tmp_path / "export.csv"), "--out", str(tmp_path / "d.toml")]).stdout
    for line in ("a row is: product", "price: Variant Price", "searched by their words: Body (HTML)", "picture: 1"):
        assert line in said
    assert "unsure: '-1' is taken for a blank in 'Stock'" in said


@pytest.mark.parametrize("text", [SHOP, PLAYS])
def test_a_domain_file_that_settles_each_column_keeps_them(tmp_path, text):
    header, *rows = text.splitlines()
    headers, numbers = header.split(","), ("Stock", "tour_km")
    columns = {it: {"type": "number" if it in numbers else "string", "use": "searched", "label": it} for it in headers}
    found = read(tmp_path, text, named_by=headers[text is SHOP], columns=columns, other_columns="hidden")
    assert (len(found), [slot.name for slot in found.domain.slots if slot.informable]) == (len(rows), headers)
    assert (found.row(1)[headers[-1]], found.domain.slots[-1].unit) == (
        (-1, ("", "")) if text is SHOP else (800, ("", " km"))
    )
