"""Headers, unused rows and misplaced cells."""

import json
from random import Random

import pytest

from slotwise import SlotwiseError
from slotwise.tables import TableSettings, read_table

BODY = "Reed,east,40,70\nSedge,west,55,90\nWillow,east,60,95\n"


@pytest.fixture
def read(tmp_path):
    def read(text, *hidden, ending="csv", previous=None):
        (path := tmp_path / f"huts.{ending}").write_text(text, encoding="utf-8", newline="")
        return read_table(path, TableSettings(columns={it: {"use": "hidden"} for it in hidden}), previous=previous)

    return read


def shown(table):
    return str([table.row(at) for at in range(len(table))]) + repr(table.domain)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Hut,Side,Rate,\n,,Low,High\n", ["Hut", "Side", "Rate.Low", "Rate.High"]),
        ("Our huts,,,\n,,,\nHut,Side,Rate,\n,,Low,High\n", ["Hut", "Side", "Rate.Low", "Rate.High"]),
        ("Hut,Side,Rate,Rate\nHut,Side,Low,High\n", ["Hut", "Side", "Rate.Low", "Rate.High"]),
        ("Hut,Side,Rate,\n,,2026,2027\n", ["Hut", "Side", "Rate.2026", "Rate.2027"]),
        ("Hut,Side,Rate,\n,,1 night,2 nights\n", ["Hut", "Side", "Rate.1 night", "Rate.2 nights"]),
        (",,May,June\nHut,Side,Rate,Rate\n", ["Hut", "Side", "May.Rate", "June.Rate"]),
        ("Hut,Side,Rate,Rate\n,,Low,High\n", ["Hut", "Side", "Rate.Low", "Rate.High"]),
        (",,Rate,\nHut,Side,Low,High\n", ["Hut", "Side", "Low", "High"]),
    ],
)
def test_a_header_may_have_two_rows(read, header, names):
    table = read(header + BODY)
    assert (table.row(0), len(table)) == (dict(zip(names, ["Reed", "east", 40, 70], strict=True)), 3)


@pytest.mark.parametrize(
    ("line", "units"),
    [
        (",,(€),(m2)", ["€", "m²"]),
        (",,[EUR],in kg", ["€", "kg"]),
        ("Unit,-,£ per night,sq ft", ["£", ""]),
        (",,$,%", ["$", "%"]),
        (",(compass),per night,", ["", ""]),
    ],
)
def test_a_row_of_units_is_no_row(read, line, units):
    table = read(f"Hut,Side,Rate,Size\n{line}\n{BODY}")
    assert (len(table), [column.unit.name for column in table.columns[2:]]) == (3, units)


def test_a_first_row_with_words_for_numbers_is_still_a_row(read):
    assert len(read(f"Hut,Side,Rate,Size\nRush,,POA,TBC\n{BODY}")) == 4


@pytest.mark.parametrize("unused", [",,FALSE,", ",,FALSE,$0.00", ",,,#DIV/0!", "7,,FALSE,0"])
def test_rows_that_were_prepared_and_never_used_are_left_out(read, unused):
    table = read("no,name,heated,total\n1,Reed,TRUE,$4\n2,Sedge,FALSE,\n" + f"{unused}\n" * 5)
    assert table.columns[1].cells == ["Reed", "Sedge"]


@pytest.mark.parametrize(
    "rows",
    [
        "Reed,east,K-81,lake,dry\nSedge,west, upper,K-92,hill,\nWillow,east,K-13,lake,new\n",
        "Reed,east,K-81,lake,dry\nSedge,west, upper,K-92,hill\nWillow,east,K-13,lake,new\n",
        'Reed,east,K-81,lake,dry\nSedge,"west,K-92,hill,wet\nWillow,east",K-13,lake,new\n',
        "Reed,east, low,K-92,lake,\nSedge,west, upper,K-92,hill,\n",
        "Reed,east,K-81,lake,dry\nSedge,K-92,hill,wet,\nWillow,east,K-13,lake,new\n",
        "Reed,east,K-81,lake,dry\nSedge,west,,,K-92,hill,,,\nWillow,east,K-13,lake,new\n",
    ],
)
def test_a_hidden_cell_that_has_slipped_is_refused_unquoted(read, rows):
    with pytest.raises(SlotwiseError, match=r"(row|lines) [23]") as raised:
        read(f"name,side,lock,view,notes\n{rows}", "lock")
    assert "K-92" not in str(raised.value)


@pytest.mark.parametrize("row", ["Sedge,Hull, west,wet,", "Sedge,west,£1,200,"])
def test_an_unquoted_comma_is_refused_where_nothing_is_hidden(read, row):
    with pytest.raises(SlotwiseError, match="row 3 has more cells"):
        read(f"name,side,rate,notes\nReed,east,ask,dry\n{row}\nWillow,east,£9,new\n")


def test_prose_with_commas_and_line_breaks_is_one_cell(read):
    table = read('name,notes,lock\nReed,"dry, warm\nnew, small",K-81\nSedge,wet,K-92\n', "lock")
    assert table.row(0) == {"name": "Reed", "notes": "dry, warm new, small"}


def test_a_spare_separator_is_harmless_where_nothing_is_hidden(read):
    assert len(read("name,side,rate\nReed,east,4,\nSedge,west,5\nWillow,east,9\n")) == 3


def test_no_stray_separator_brings_a_hidden_cell_into_view(read):
    rng, loaded = Random(0), 0
    for _ in range(150):
        headers = rng.sample(["side", "view", "lock", "notes"], 4)
        rows = [
            [f"hut {name}", *(f"77{at}" if it == "lock" else rng.choice(["", "low", "top"]) for it in headers)]
            for at, name in enumerate("abcd")
        ]
        row = rng.choice(rows)
        if rng.random() < 0.8:
            row.insert(rng.randint(1, 5), rng.choice(["", " more"])) if rng.random() < 0.6 else row.pop(1)
        try:
            table = read("\n".join(map(",".join, [["name", *headers], *rows])), "lock")
        except SlotwiseError:
            continue
        loaded += 1
        assert "77" not in shown(table)
    assert loaded > 10


@pytest.mark.parametrize(
    ("hidden", "secret"),
    [
        ("keeper", {"keeper": {"phone": "SECRET", "bank": {"iban": "SECRET"}}}),
        ("keeper", {"Keeper": {"phone": "SECRET"}}),
        ("keeper", {"keeper": [{"phone": "SECRET"}]}),
        ("keeper", {"keeper.phone": "SECRET", "keeper[0]": "SECRET"}),
        ("keeper.bank", {"keeper": {"bank": {"iban": "SECRET"}}}),
        ("beds.lock", {"beds": [{"size": "wide", "lock": "SECRET"}, [{"lock": {"pin": "SECRET"}}]]}),
    ],
)
def test_hiding_a_field_hides_all_below_it(read, hidden, secret):
    table = read(json.dumps([{"name": "Reed", "keepers": "two"}, {"name": "Sedge", **secret}]), hidden, ending="json")
    assert "SECRET" not in shown(table)
    assert table.row(0)["keepers"] == "two"


def test_a_hidden_field_is_hidden_in_each_spelling(read):
    rows = [{"name": "Reed", "door_code": "SECRET"}, {"name": "Sedge", "doorCode": "SECRET", "Door Code": "SECRET"}]
    assert "SECRET" not in shown(read(json.dumps(rows), "door_code", ending="json"))


def test_hiding_the_upper_header_hides_its_columns(read):
    assert read(f"Hut,Side,Cost,\n,,Low,High\n{BODY}", "Cost").row(0) == {"Hut": "Reed", "Side": "east"}


def test_a_mistyped_hidden_field_is_refused(read):
    with pytest.raises(SlotwiseError, match=r"unknown column 'beds\.lokc'"):
        read(json.dumps([{"name": "Reed", "beds": [{"lock": "SECRET"}]}]), "beds.lokc", ending="json")


PRICES = "name,side,rate\nReed,east,£140\nSedge,west,£255\nWillow,east,£160\n"


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_save_cut_short_inside_any_row_is_refused(read, ending):
    text = PRICES.replace("\n", ending)
    before = read(text)
    for end in range(text.index("Reed") + 1, len(text)):
        if text[end] not in "\r\n" and text[end - 1] not in "\r\n":
            with pytest.raises(SlotwiseError, match="cut short"):
                read(text[:end], previous=before)


@pytest.mark.parametrize("text", [PRICES.replace("£160\n", "£9"), PRICES + "Yew,west,£3", PRICES + "Yew,we"])
def test_so_is_one_cut_inside_a_changed_or_new_row(read, text):
    with pytest.raises(SlotwiseError, match="cut short"):
        read(text, previous=read(PRICES))


@pytest.mark.parametrize(
    ("before", "after", "last"),
    [
        (PRICES, PRICES.rstrip(), 160),
        (PRICES, PRICES + "Yew,west,£310", 310),
        (PRICES, PRICES.replace("£160", "£16"), 16),
        (PRICES.rstrip(), PRICES.rstrip().replace("£160", "£99"), 99),
    ],
)
def test_a_whole_save_needs_no_final_line_break(read, before, after, last):
    assert read(after, previous=read(before)).columns[2].cells[-1] == last
