import json

import pytest

from slotwise import SlotwiseError
from slotwise.domains import load_domain

TABLE = '[tables.room]\nfile = "data/rooms.csv"\n'
NAMED = f'name = "rooms"\n{TABLE}'
KEYED = f'{NAMED}key = "code"\n'
ACTION = '[actions.booking]\nverbs = "book"\nslots.day.type = "date"\n'


@pytest.fixture
def load(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "rooms.csv").write_text("code,view,rate,beds\nA1,Sea,80,1\nB2,park,95,2\n")

    def load(text):
        (tmp_path / "domain.toml").write_text(text, encoding="utf-8-sig")
        return load_domain(tmp_path / "domain.toml")

    return load


def test_a_domain_file_overrides_what_is_inferred(load):
    loaded = load(
        TABLE
        + """label = "cabin"
        named_by = "code"
        [tables.room.columns]
        view = { description = "outlook", synonyms = { sea = ["ocean"] } }
        rate = { label = "nightly rate", unit = "€", comparison = "lte" }
        beds = { type = "string", use = "shown" }
        """
    )
    code, view, rate, beds = loaded.schema.domain("room").slots
    assert loaded.schema.domain("room").spoken_name == "cabin"
    assert (code.names_row, view.description, view.synonyms) == (True, "outlook", {"ocean": "Sea"})
    assert (rate.spoken_name, rate.unit) == ("nightly rate", ("€", ""))
    assert (beds.type, beds.informable) == ("string", False)
    assert loaded.database.count("room", {"rate": 90}) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tables = [", "not valid TOML"),
        ("", "tables: Field required"),
        ("format = 2\n" + TABLE, "format: Input should be 1"),
        ('language = "xx"\n' + TABLE, "unknown language 'xx'. Choose from: en"),
        (TABLE + "lable = 'x'", r"tables.room: unknown key 'lable'. Choose from: .*label"),
        (TABLE + "columns.view.hidden = true", r"columns.view: unknown key 'hidden'. Choose from: .*use"),
        (TABLE + "key = 'code'\ncolumns.code.use = 'hidden'", "'code' is hidden, so it cannot be `key`"),
        (TABLE + "other_columns = 'hidden'", "every column is hidden"),
        (
            TABLE + "columns.view.constraint = '{value.__class__}'",
            "is not a field of this wording. Its fields are: {value}",
        ),
        (TABLE + "columns.view.fact = '{it'", "columns.view.fact: expected '}'"),
        (TABLE + "[replies]\noffer = '{name}?'", r"replies.offer: {name} is not a field.*{row}"),
        (TABLE + "[replies]\nofer = 'Well?'", "unknown message 'ofer'"),
        (TABLE + "database = 'postgresql://host/shop'", "either `file` or `database`"),
        ("timezone = 'London'\n" + TABLE, "no time zone"),
        (KEYED + ACTION + "capacity = { per_day = 'view', date = 'day' }", "'view' holds no number"),
        (KEYED + ACTION + "callback = 'rules.py'", 'Write it like "rules.py:check"'),
        (TABLE + ACTION, "Add name ="),
        (NAMED + ACTION, "Give tables.room a key"),
        (KEYED + ACTION + "table = 'rooms'", "unknown table 'rooms'"),
        (KEYED + ACTION + "capacity = { per_day = 'left', date = 'day' }", "unknown column 'left'"),
        (KEYED + ACTION + "capacity = { per_day = 1, date = 'when' }", "no slot of type date.*choose from: day"),
        (TABLE + "columns.price.unit = '£'", "unknown column 'price'. Choose from: beds, code, rate, view"),
        (TABLE + "columns.view.synonyms.lake = ['pond']", "unknown value 'lake'. Choose from: Sea, park"),
        (TABLE + "columns.beds.synonyms.2 = ['twin']", "only text has synonyms"),
        (TABLE.replace("rooms", "gone"), r"gone\.csv: no such file"),
    ],
)
def test_a_bad_domain_file_is_named_with_the_cause(load, text, message):
    with pytest.raises(SlotwiseError, match=rf"domain\.toml: .*{message}"):
        load(text)


def test_a_short_row_cannot_shift_a_hidden_cell_into_view(load, tmp_path):
    (tmp_path / "data" / "rooms.csv").write_text("code,view,door\nA1,Sea,4711\nB2,park,4712\nC3,4713\n")
    assert load(TABLE).database.count("room", {}) == 3
    with pytest.raises(SlotwiseError, match="row 4 has fewer cells"):
        load(TABLE + "columns.door.use = 'hidden'")


def test_an_unknown_name_lists_the_built_in_ones():
    with pytest.raises(SlotwiseError, match=r"twon: no such file.*built-in domain: .*town"):
        load_domain("twon")


def test_an_sgd_schema_has_no_rows(tmp_path):
    slot = {"name": "city", "description": "Where", "is_categorical": False, "possible_values": []}
    intent = {"name": "Find", "description": "", "required_slots": ["city"], "optional_slots": {}, "result_slots": []}
    service = {"service_name": "Boats_1", "description": "Hire a boat", "slots": [slot], "intents": [intent]}
    (tmp_path / "boats.json").write_text(json.dumps([service]))
    loaded = load_domain(tmp_path / "boats.json")
    assert loaded.database is None
    assert [domain.description for domain in loaded.schema.domains] == ["Hire a boat"]


def test_the_town_has_only_fictional_phone_numbers():
    database = load_domain("town").database
    phones = [row["phone"] for name in ("restaurant", "hotel") for row in database.rows(name, {}, limit=99)]
    assert len(set(phones)) == 50
    assert all(phone.startswith("01632 960") for phone in phones)
