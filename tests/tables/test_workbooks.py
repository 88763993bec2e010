"""Workbooks and Parquet files, written by other libraries than those that read them."""

import tracemalloc
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from random import Random
from zipfile import ZipFile

import openpyxl
import pyarrow
import pytest
import xlwt
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from pyarrow import parquet

from slotwise import SlotwiseError
from slotwise.tables import TableSettings, read_table
from slotwise.tables.number_formats import formatter

POUNDS = '_-[$£-809]* #,##0.00_-;\\-[$£-809]* #,##0.00_-;_-[$£-809]* "-"??_-;_-@_-'
PHONE = "[<=9999999]###\\-####;\\(###\\)\\ ###\\-####"


def cells_of(table):
    return {column.header: list(column.cells) for column in table.columns}


def save(path, rows, hidden_row=None, hidden_column=None):
    """A cell is a value, or a value and its number format. Rows and columns are counted from 0."""
    cells = [
        (down, across, *(cell if isinstance(cell, tuple) else (cell, "General")))
        for down, row in enumerate(rows)
        for across, cell in enumerate(row)
        if cell is not None
    ]
    if path.suffix == ".xls":
        book = xlwt.Workbook()
        sheet = book.add_sheet("Stock")
        for down, across, value, code in cells:
            sheet.write(down, across, value, xlwt.easyxf(num_format_str=code))
        if hidden_row:
            sheet.row(hidden_row).hidden = sheet.col(hidden_column).hidden = True
    else:
        book = openpyxl.Workbook()
        for down, across, value, code in cells:
            book.active.cell(down + 1, across + 1, value).number_format = code
        if hidden_row:
            book.active.row_dimensions[hidden_row + 1].hidden = True
            book.active.column_dimensions["ABCDEF"[hidden_column]].hidden = True
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("code", "number", "shown"),
    [
        ("General", 0.1 + 0.2, 0.3),
        ("0%", 0.07, "7%"),
        ("0.0%", 0.12345, "12.3%"),
        ('0"%"', 45, "45%"),
        ("0.00", 2.675, 2.68),
        ("#,##0", 1234.5, 1235),
        ('"$"#,##0.00', 1200.456, "$1200.46"),
        ("#,##0.00\\ [$€-407]", 9.5, "9.5 €"),
        ('"$"#,##0.00_);[Red]\\("$"#,##0.00\\)', -12, "-$12"),
        ("0.00;[Red]0.00", -3, -3),
        (POUNDS, 0, "£0"),
        ('"£"0.00;;"Free"', 0, "Free"),
        ('"Yes";"Yes";"No"', 1, "Yes"),
        ('0.0" kg"', 2.04, "2 kg"),
        ('General" cm"', 2.25, "2.25 cm"),
        ('"£"0" a head"', 12, "£12"),
        ("00000", 501, "00501"),
        ("00000\\-0000", 21340001, "02134-0001"),
        (PHONE, 2025550142, "(202) 555-0142"),
        (PHONE, 5550142, "555-0142"),
        ('"INV-"0000', 7, "INV-0007"),
        ('"Room "0', 7, "Room 7"),
        ("# ?/?", 1.5, 1.5),
        ("0.00E+00", 12345, 12345),
        ("@", 12, 12),
        (";;;", 4417, ""),
        ("m/d/yy", 46000.75, "2025-12-09"),
        ("[$-F800]dddd\\,\\ mmmm\\ dd\\,\\ yyyy", 46000, "2025-12-09"),
        ('yyyy"年"m"月"d"日"', 46000, "2025-12-09"),
        ("dd/mm/yyyy hh:mm", 46000.75, "2025-12-09 18:00"),
        ("dddd", 46000, "Tuesday"),
        ("h:mm AM/PM", 46000.8125, "19:30"),
        ("[h]:mm", 1.0625, "25:30"),
    ],
)
def test_a_number_is_shown_by_its_format(code, number, shown):
    assert formatter(code)(float(number)) == shown


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text('0#?.,%;"\\[]$<=>-+Eymdhs@/_* £1', max_size=12), st.floats(allow_nan=False, allow_infinity=False))
def test_any_format_shows_any_number(code, number):
    assert isinstance(formatter(code)(number), str | int | float)


@pytest.mark.parametrize("ending", ["xlsx", "xlsm", "xls"])
def test_a_workbook_reads_as_its_sheet_shows(tmp_path, ending):
    def row(name, zip_code, rebate, price, day):
        return [name, 99, (zip_code, "00000"), (rebate, "0%"), (price, POUNDS), (day, "mm-dd-yy"), ("k9", ";;;")]

    rows = [
        ["name", "cost", "district", "rebate", "fuel", "made"],
        row("Kite", 731, 0.25, 1.259, date(2024, 3, 4)),
        row("Withdrawn", 1, 1, 1, date(2020, 1, 1)),
        row("Drum", 60601, 0.4, 1000 / 3, date(2024, 5, 6)),
    ]
    table = read_table(save(tmp_path / f"toys.{ending}", rows, 2, 1), TableSettings(decimal=","))
    assert cells_of(table) == {
        "name": ["Kite", "Drum"],
        "district": ["00731", "60601"],
        "rebate": [25, 40],
        "fuel": [1.26, 333.33],
        "made": ["2024-03-04", "2024-05-06"],
    }
    assert [column.unit.name for column in table.columns[2:4]] == ["%", "£"]
    assert table.numbers == [2, 4]


def test_dates_with_times_become_a_date_and_a_time(tmp_path):
    book = openpyxl.Workbook()
    book.epoch = CALENDAR_MAC_1904
    book.active.append(["name", "Start date", "doors", "lasts"])
    book.active.append(["Talk", datetime(2027, 5, 1, 18, 45), time(18), timedelta(minutes=50)])
    book.active.append(["Walk", datetime(2027, 5, 2, 9), time(8, 30), timedelta(hours=2)])
    book.save(tmp_path / "events.xlsx")
    table = read_table(tmp_path / "events.xlsx")
    assert table.row(0) == {
        "name": "Talk",
        "Start date": "2027-05-01",
        "Start date time": "18:45",
        "doors": "18:00",
        "lasts": "00:50",
    }
    assert [(slot.type, slot.label) for slot in table.domain.slots[1:3]] == [
        ("date", "start date"),
        ("time", "start time"),
    ]


@pytest.mark.parametrize(("place", "stray"), [("XFD1048576", " "), ("XFD2", " "), ("BA900000", "x"), ("H2", "ask Jo")])
def test_a_stray_cell_far_from_the_table_costs_nothing(tmp_path, place, stray):
    book = openpyxl.Workbook()
    for row in (["name", "price"], ["Kite", 12], ["Drum", 30]):
        book.active.append(row)
    book.active[place] = stray
    book.create_sheet("Spare")["XFD1048576"] = " "
    book.save(tmp_path / "toys.xlsx")
    tracemalloc.start()
    table = read_table(tmp_path / "toys.xlsx")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert cells_of(table) == {"name": ["Kite", "Drum"], "price": [12, 30]}
    assert peak < 20 * 10**6


def save_ods(path, tables):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "style", "table", "text")
    )
    styles = '<style:style style:name="away"><style:table-properties table:display="false"/></style:style>'
    with ZipFile(path, "w") as book:
        book.writestr("content.xml", f"<office:document-content {spaces}>{styles}{tables}</office:document-content>")
    return path


def ods_row(*cells, attributes=""):
    def written(cell):
        if isinstance(cell, str):
            return cell if cell.startswith("<") else f"<table:table-cell><text:p>{cell}</text:p></table:table-cell>"
        kind, value, text = cell
        name = f"{kind}-value" if kind in ("date", "time", "boolean") else "value"
        opening = f'table:table-cell office:value-type="{kind}" office:{name}="{value}"'
        return f"<{opening}><text:p>{text}</text:p></table:table-cell>"

    return f"<table:table-row {attributes}>{''.join(map(written, cells))}</table:table-row>"


def test_an_opendocument_sheet_reads_as_it_shows_in_any_locale(tmp_path):
    merged = '<table:table-cell table:number-rows-spanned="2"><text:p>Old<text:s/>Town</text:p></table:table-cell>'
    covered = "<table:covered-table-cell><text:p>forgotten</text:p></table:covered-table-cell>"
    noted = (
        "<table:table-cell><office:annotation><text:p>owes us</text:p></office:annotation>"
        "<text:p>Drum</text:p></table:table-cell>"
    )
    rest = '<table:table-cell table:number-columns-repeated="16000"/>'
    rows = [
        ods_row("name", "cost", "area", "price", "rebate", "district", "made", "opens", "ready"),
        ods_row(
            *("Kite", "1", merged, ("currency", 1200.504, "1.200,50 €"), ("percentage", 0.3, "30 %")),
            *(("float", 731, "00731"), ("date", "2024-03-04", "04.03.24"), ("time", "PT09H30M00S", "9:30")),
            *(("boolean", "true", "WAHR"), rest),
        ),
        ods_row(
            *(noted, "2", covered, ("currency", -1200, "-1.200 €"), ("percentage", 0.125, "12,5 %")),
            *(("float", 60601, "60601"), ("date", "2024-05-06T00:00:00", "06.05.24"), ("time", "PT17H00M00S", "17:00")),
            ("boolean", "false", "FALSCH"),
        ),
        ods_row("Withdrawn", "3", "Docks", attributes='table:visibility="filter"'),
        ods_row(rest, attributes='table:number-rows-repeated="1048000"'),
    ]
    columns = '<table:table-column/><table:table-column table:visibility="collapse"/>'
    hidden = f'<table:table table:name="Costs" table:style-name="away">{ods_row("a", "b") * 2}</table:table>'
    shown = f'<table:table table:name="Toys">{columns}{"".join(rows)}</table:table>'
    assert cells_of(read_table(save_ods(tmp_path / "toys.ods", hidden + shown))) == {
        "name": ["Kite", "Drum"],
        "area": ["Old Town", "Old Town"],
        "price": [1200.5, -1200],
        "rebate": [30, 12.5],
        "district": ["00731", "60601"],
        "made": ["2024-03-04", "2024-05-06"],
        "opens": ["09:30", "17:00"],
        "ready": [True, False],
    }


def test_a_row_repeated_past_the_limit_is_refused(tmp_path):
    row = ods_row(*"abcdef", attributes='table:number-rows-repeated="999999999"')
    with pytest.raises(SlotwiseError, match="more than 20,000,000 cells"):
        read_table(save_ods(tmp_path / "toys.ods", f'<table:table table:name="Toys">{row}</table:table>'))


def test_parquet_keeps_its_types_and_hides_nested_fields(tmp_path):
    columns = {
        "name": ["Kite", "Drum"],
        "rating": pyarrow.array([4.1, None], pyarrow.float32()),
        "price": [Decimal("1.200"), Decimal("2.500")],
        "sold": pyarrow.array([1_800_000_000 * 10**9 + 1, 1_800_090_000 * 10**9], pyarrow.timestamp("ns")),
        "maker": [{"phone": "01632 960001"}, None],
        "__index_level_0__": [5, 9],
    }
    parquet.write_table(pyarrow.table(columns), tmp_path / "toys.parquet")
    assert cells_of(read_table(tmp_path / "toys.parquet", TableSettings(columns={"maker": {"use": "hidden"}}))) == {
        "name": ["Kite", "Drum"],
        "rating": [4.1, None],
        "price": [1.2, 2.5],
        "sold": ["2027-01-15", "2027-01-16"],
        "sold time": ["08:00", "09:00"],
    }


@pytest.mark.parametrize("ending", ["xlsx", "xls", "ods", "parquet"])
def test_a_damaged_file_is_read_or_refused_and_never_crashes(tmp_path, ending):
    path = tmp_path / f"toys.{ending}"
    if ending == "parquet":
        parquet.write_table(pyarrow.table({"name": ["Kite"], "price": [12]}), path)
    elif ending == "ods":
        save_ods(path, f'<table:table table:name="T">{ods_row("name", "a")}{ods_row("Kite", "b")}</table:table>')
    else:
        save(path, [["name", "price"], ["Kite", 12]])
    whole, rng, refused = path.read_bytes(), Random(0), 0
    for _ in range(40):
        at = rng.randrange(len(whole))
        path.write_bytes(whole[:at] + rng.choice([b"", rng.randbytes(4) + whole[at + 4 :]]))
        try:
            read_table(path)
        except SlotwiseError:
            refused += 1
    assert refused > 10
