import json
import sqlite3
from contextlib import closing
from xml.sax.saxutils import escape
from zipfile import ZipFile

import pytest

from slotwise import SlotwiseError
from slotwise.tables import TableSettings, limits, read_table

CLEAN = "name,area,price,parking\nCafé Müller,north,1200.5,yes\nThe Anchor,north,80,no\nZed,south,2400,yes\n"
ROWS = [
    {"name": "Café Müller", "area": "north", "price": 1200.5, "parking": True},
    {"name": "The Anchor", "area": "north", "price": 80, "parking": False},
    {"name": "Zed", "area": "south", "price": 2400, "parking": True},
]
GRID = [list(ROWS[0]), *(list(row.values()) for row in ROWS)]
SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace("1200.5", "1.200,50"),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "title": "Our rooms,,,\nExported,2025-01-31,,\n,,,\n" + CLEAN,
    "blank rows and columns": "\n" + CLEAN.replace("\n", ",,\n,,,\n"),
    "spaces": CLEAN.replace(",", " , ").replace("The ", "The\xa0 "),
    "mixed case": CLEAN.replace("Anchor,north", "Anchor,NORTH"),
    "currency": CLEAN.replace("1200.5", '"£1,200.50"').replace("2400", '"£2,400"'),
    "flags": CLEAN.replace("yes", "Y", 1).replace("yes", "TRUE").replace("no\n", "0\n"),
    "totals and a note": CLEAN + "Total,,3680.5,\n\nPrices include tax\n",
    "repeated header": CLEAN.replace("Zed", "name,area,price,parking\nZed"),
    "row numbers": "".join(f"{at or ''},{line}\n" for at, line in enumerate(CLEAN.splitlines())),
    "units under the header": CLEAN.replace("parking\n", "parking\n,,£,\n"),
    "fenced": f"```csv\n{CLEAN}```\n",
}


def rows_of(table):
    return [table.row(position) for position in range(len(table))]


def save(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def save_workbook(path, sheets, hidden=(), merged="", hidden_row=None, hidden_columns=None):
    def cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        return f'<c t="b"><v>{value:d}</v></c>' if isinstance(value, bool) else f"<c><v>{value}</v></c>"

    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    listed = links = ""
    with ZipFile(path, "w") as book:
        for at, (name, grid) in enumerate(sheets.items(), 1):
            rows = "".join(
                f'<row hidden="{number == hidden_row:d}">{"".join(map(cell, row))}</row>'
                for number, row in enumerate(grid, 1)
            )
            columns = (
                '<cols><col min="{}" max="{}" hidden="1"/></cols>'.format(*hidden_columns) if hidden_columns else ""
            )
            merges = merged and f'<mergeCells><mergeCell ref="{merged}"/></mergeCells>'
            book.writestr(
                f"xl/worksheets/s{at}.xml", f"<worksheet>{columns}<sheetData>{rows}</sheetData>{merges}</worksheet>"
            )
            state = "hidden" if name in hidden else "visible"
            listed += f'<sheet name="{name}" sheetId="{at}" state="{state}" r:id="r{at}"/>'
            links += f'<Relationship Id="r{at}" Type="{office}/worksheet" Target="worksheets/s{at}.xml"/>'
        book.writestr("xl/workbook.xml", f'<workbook xmlns:r="{office}"><sheets>{listed}</sheets></workbook>')
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        root = f'<Relationship Id="r" Type="{office}/officeDocument" Target="xl/workbook.xml"/>'
        book.writestr("_rels/.rels", f"<Relationships>{root}</Relationships>")
    return path


@pytest.mark.parametrize("way", SAVED)
def test_a_csv_as_people_save_it_gives_the_clean_rows(tmp_path, way):
    table = read_table(save(tmp_path / "rooms.csv", SAVED[way]))
    assert rows_of(table) == ROWS
    assert [column.type for column in table.columns] == ["string", "string", "number", "boolean"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("rooms.json", json.dumps(ROWS)),
        ("rooms.json", json.dumps({"count": 3, "rooms": ROWS})),
        ("rooms.JSONL", "\r\n\r\n".join(map(json.dumps, ROWS))),
    ],
)
def test_json_gives_the_same_rows(tmp_path, name, content):
    assert rows_of(read_table(save(tmp_path / name, content))) == ROWS


def test_a_workbook_is_read_past_its_title_cover_and_hidden_sheet(tmp_path):
    sheets = {"Cover": [["Rooms"], ["2025"]], "Costs": [["a", "b"], [1, 2]], "Data": [["Our rooms"], [], *GRID]}
    assert rows_of(read_table(save_workbook(tmp_path / "rooms.xlsx", sheets, hidden=["Costs"]))) == ROWS


def test_a_workbooks_hidden_rows_and_columns_are_left_out(tmp_path):
    grid = [[row[0], *extra, *row[1:]] for row, extra in zip(GRID, [["cost", "margin"], *[[1, 2]] * 3], strict=True)]
    grid.insert(2, ["Closed Down", 1, 2, "west", 10, True])
    path = save_workbook(tmp_path / "rooms.xlsx", {"Data": grid}, hidden_row=3, hidden_columns=(2, 3))
    assert rows_of(read_table(path)) == ROWS


def test_a_merged_cell_belongs_to_each_of_its_rows(tmp_path):
    grid = [*GRID[:2], ["The Anchor", "", 80, False], GRID[3]]
    assert rows_of(read_table(save_workbook(tmp_path / "rooms.xlsx", {"Data": grid}, merged="B2:B3"))) == ROWS


def test_one_of_several_sheets_must_be_chosen(tmp_path):
    path = save_workbook(tmp_path / "rooms.xlsx", {"Old": [["a", "b"], [1, 2]], "New": GRID})
    with pytest.raises(SlotwiseError, match="several sheets: 'Old', 'New'"):
        read_table(path)
    assert rows_of(read_table(path, TableSettings(sheet="New"))) == ROWS


def test_sqlite_is_read_and_left_unchanged(tmp_path):
    path = tmp_path / "rooms #1%.db"
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute('CREATE TABLE "our ""rooms""" (name, area, price, parking)')
        connection.executemany('INSERT INTO "our ""rooms""" VALUES (?, ?, ?, ?)', GRID[1:])
    before = path.read_bytes()
    assert rows_of(read_table(path)) == ROWS
    assert path.read_bytes() == before


def test_the_domain_is_named_after_the_file(tmp_path):
    assert read_table(save(tmp_path / "rooms.v2.csv", CLEAN)).name == "rooms_v2"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("t.csv", "", "no rows"),
        ("t.csv", "name,area\n", "no rows"),
        ("t.csv", "name,Name\na,b\n", "two columns are headed 'Name'"),
        ("t.csv", "name,area\na,b\nc,d\ne,f,g\n", "row 4 has a cell in column 3, which has no header"),
        ("t.csv", 'name,area\na,b\n"c,d\ne,f\n', "line 3: a quote is never closed"),
        ("t.csv", "Zed,south,24\nAnchor,north,80\n", "row 1 holds values"),
        ("t.csv", "name;weight\na;1,200\nb;950\n", "'1,200' could be 1200 or 1.2"),
        ("t.csv", "name,from\na,01/02/2025\nb,03/04/2025\n", "'01/02/2025' could be 2025-02-01 or 2025-01-02"),
        ("t.csv", ",".join(f"c{number}" for number in range(201)), "more than 200 columns"),
        ("t.json", '[\n{"a": 1},\n{"a" 2}]', "line 3: not valid JSON"),
        ("t.json", "[1, 2]", "item 1 is not a row"),
        ("t.json", '"text"', "not a list of rows"),
        pytest.param("t.json", "[" * 100_000, "nested too deeply", id="nested"),
        ("t.jsonl", '{"a": 1}\n{"a"\n', "line 2: not valid JSON"),
        ("t.xlsx", CLEAN, "not a readable workbook"),
        ("t.db", CLEAN, "not a readable SQLite database"),
        ("t.pdf", CLEAN, r"Choose from: \.csv"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, name, content, cause):
    path = save(tmp_path / name, content)
    with pytest.raises(SlotwiseError, match=cause) as raised:
        read_table(path)
    assert str(raised.value).count(str(path)) == 1


def save_rows(path, rows):
    if path.suffix == ".db":
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("CREATE TABLE toys (name, price)")
            database.executemany("INSERT INTO toys VALUES (?, ?)", rows)
    elif path.suffix == ".jsonl":
        path.write_text("\r\n\r".join(json.dumps({"name": name, "price": price}) for name, price in rows))
    else:
        path.write_text("name,price\n" + "".join(f"{name},{price}\n,\n" for name, price in rows))
    return path


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".db"])
@pytest.mark.parametrize(("limit", "most", "cause"), [("MAX_ROWS", 150, "150 rows"), ("MAX_CELLS", 300, "300 cells")])
def test_a_table_may_reach_a_limit_and_not_pass_it(tmp_path, monkeypatch, suffix, limit, most, cause):
    monkeypatch.setattr(limits, limit, most)
    rows = [(f"Toy {number}", number) for number in range(151)]
    assert len(read_table(save_rows(tmp_path / f"full{suffix}", rows[:-1]))) == 150
    with pytest.raises(SlotwiseError, match=f"more than {cause}"):
        read_table(save_rows(tmp_path / f"over{suffix}", rows))


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(limits.MAX_MEGABYTES * 10**6 + 1)
    with pytest.raises(SlotwiseError, match="larger than 300 MB"):
        read_table(tmp_path / "big.csv")
