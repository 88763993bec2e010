"""What is decided for a whole column, and how it stands up to one odd cell."""

import logging

import pytest

from slotwise import SlotwiseError
from slotwise.tables import Table, TableSettings, read_table


def table(header, cells, previous=None, **settings):
    rows = [{"id": number, header: cell} for number, cell in enumerate(cells)]
    return Table.from_rows("things", rows, TableSettings(**settings), previous=previous)


def column(header, cells, **settings):
    return table(header, cells, **settings).columns[1]


COLUMNS = {
    "number": ["£12", "£30", "£7.50", "£100"],
    "date": ["25/03/2027", "01/02/2027", "30/04/2027", "05/06/2027"],
    "time": ["09:00", "17:30", "12:15", "08:05"],
    "boolean": ["yes", "no", "no", "yes"],
    "list": ["red; tall", "tall; wide", "wide; red; tall", "red"],
}
ODD = ["ask us", "$40", "07", "01632 960123", "12345678901234", "5 kg", "2", "1,20", "maybe one day in the far future"]


@pytest.mark.parametrize("odd", [*ODD, "2027-01-01 10:30"])
@pytest.mark.parametrize("kind", COLUMNS)
def test_one_odd_cell_changes_neither_the_type_nor_the_other_cells(kind, odd):
    before = table("x", COLUMNS[kind])
    for previous in (None, before):
        after = table("x", [*COLUMNS[kind], odd], previous).columns[1]
        assert (after.kind, after.cells[:4], after.unit) == (kind, before.columns[1].cells, before.columns[1].unit)


@pytest.mark.parametrize(
    ("header", "before", "odd"),
    [
        ("x", ["£5"], "ask"),
        ("x", ["yes", "no"], "street"),
        ("x", ["0", "1", "1"], "2"),
        ("x", ["101", "102"], "013"),
        ("x", ["1,200", "2,400", "950"], "7,5"),
        ("x", ["25/03/2027", "01/02/2027"], "03/26/2027"),
    ],
)
def test_a_column_in_service_keeps_its_type_where_a_new_one_would_be_in_doubt(header, before, odd):
    old = table(header, before)
    new = table(header, [*before, odd], old).columns[1]
    assert (new.type, new.cells[:-1]) == (old.columns[1].type, old.columns[1].cells)


def test_dates_keep_their_order_when_the_cell_that_showed_it_goes():
    before = table("x", ["03/25/2027", "01/02/2027"])
    assert table("x", ["01/02/2027"], before).columns[1].cells == ["2027-01-02"]


def test_the_owner_is_told_when_a_type_changes_or_hangs_on_one_cell(tmp_path, caplog):
    (path := tmp_path / "rooms.csv").write_text("room,size\n101,4\n102,5\n")
    before = read_table(path, TableSettings(key="room"))
    assert not caplog.records
    path.write_text("room,size\n101,big\n102,small\n013,big\n")
    with caplog.at_level(logging.WARNING):
        read_table(path, TableSettings(key="room"), previous=before)
    assert "column 'room' was a number and is now a string. It is text because of the one cell '013'" in caplog.text
    assert "column 'size' was a number and is now a string" in caplog.text


@pytest.mark.parametrize(
    ("header", "cells", "expected", "unit"),
    [
        ("Weight (kg)", ["2", "3", "500 g"], [2, 3, 0.5], "kg"),
        ("Fee (£)", ["20", "30", "$40"], [20, 30, "$40"], "£"),
        ("storage", ["256", "512", "128", "1 TB"], [256, 512, 128, "1 TB"], ""),
        ("floor", ["10", "11", "14", "12A"], [10, 11, 14, "12A"], ""),
        ("depth", ["10", "11", "14", "12 cm"], [10, 11, 14, 12], "cm"),
        ("x", ["850k", "1.2m", "600k", "2m"], [850_000, 1_200_000, 600_000, 2_000_000], ""),
        ("budget", ["1.5m", "3m"], [1_500_000, 3_000_000], ""),
        ("purity", ["22K", "9k", "14K"], ["22K", "9k", "14K"], ""),
        ("salary", ["22K", "18K"], [22_000, 18_000], ""),
        ("x", ["22K", "35K"], [22_000, 35_000], ""),
        ("depth", ["1.5m", "3m"], [1.5, 3], "m"),
        ("x", ["$5", "$6", "99c"], [5, 6, 0.99], "$"),
        ("x", ["3.20", "1.10", "45p"], [3.2, 1.1, 0.45], "£"),
        ("Fare (p)", ["75", "99", "50p"], [75, 99, 50], "p"),
        ("price", ["120", "150", "095"], [120, 150, 95], ""),
        ("budget", ["12000000000", "5000"], [12_000_000_000, 5000], ""),
    ],
)
def test_one_cell_does_not_give_the_others_its_unit(header, cells, expected, unit):
    found = column(header, cells)
    assert (found.cells, found.unit.name) == (expected, unit)


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("x", ["06.27.2027", "01.02.2027"], ["2027-06-27", "2027-01-02"]),
        ("x", ["06.07.2027", "01.02.2027"], ["2027-07-06", "2027-02-01"]),
        ("x", ["2/20/2027"] * 4 + ["1/2/2027", "13/1/2027"], ["2027-02-20"] * 4 + ["2027-01-02", "13/1/2027"]),
        ("Listed on", [46000, 46001], ["2025-12-09", "2025-12-10"]),
        ("expires", ["46000.5", "46001"], ["2025-12-09", "2025-12-10"]),
        ("x", ["2025-12-08", "46000", "46001"], ["2025-12-08", "2025-12-09", "2025-12-10"]),
        ("salary", [46000, 46001], [46000, 46001]),
        ("x", ["2027-03-04T19:30:00+01:00", "14/03/2027 7.30pm"], ["2027-03-04", "2027-03-14"]),
    ],
)
def test_a_column_of_dates_has_one_order(header, cells, expected):
    assert column(header, cells).cells == expected


def test_chinese_dates_and_times_are_read():
    rows = [{"开场": "2027年3月4日 下午3点", "散场": "晚上8点"}, {"开场": "2027年3月5日9:30", "散场": "中午12点半"}]
    found = Table.from_rows("演出", rows, language="zh")
    assert found.row(0) == {"开场": "2027-03-04", "开场时刻": "15:00", "散场": "20:00"}
    assert found.row(1) == {"开场": "2027-03-05", "开场时刻": "09:30", "散场": "12:30"}


def test_dates_in_both_orders_are_named():
    with pytest.raises(SlotwiseError, match="'20/2/2027' has its day first, and '2/21/2027' its month"):
        column("x", ["20/2/2027", "2/21/2027", "2/22/2027", "1/2/2027"])


def test_one_decimal_comma_does_not_divide_the_other_cells_by_a_thousand():
    with pytest.raises(SlotwiseError, match=r"beside '7,5', '1,200' could be 1200 or 1\.2"):
        column("x", ["1,200", "2,400", "3,100", "7,5"])


def test_the_times_of_dates_follow_their_columns_settings():
    cells = ["2027-03-04 19:30", "2027-03-04 21:00"]
    listed = table("at", cells, columns={"at": {}}, other_columns="hidden")
    assert listed.row(1) == {"at": "2027-03-04", "at time": "21:00"}
    assert table("at", cells, columns={"at": {"use": "hidden"}}).row(1) == {"id": "1"}
    assert table("at", cells, columns={"at time": {"use": "hidden"}}).row(1) == {"id": "1", "at": "2027-03-04"}
    assert table("at", cells, key="at").row(1) == {"id": "1", "at": cells[1]}
    assert table("at", cells, key=["at", "at time"]).domain.key == ("at", "at time")


def test_a_list_may_have_a_few_long_items_but_addresses_are_no_list():
    prizes = [
        "Gold; Best Newcomer Of The Whole Year",
        "Silver; Gold",
        "Gold",
        "Silver; The Judges' Own Top Mention",
    ]
    assert column("x", [*prizes, "Bronze; Gold; Silver", "Bronze"]).kind == "list"
    places = [f"{'The Old Corn Mill Hall, ' * (at == 0)}{f'Yard {at}, ' * (at % 2)}Lane {at}, Ely" for at in range(60)]
    assert column("x", [*places, *(f"Gate {at}, Lane {at}, Ely" for at in range(60))]).kind == "string"
