import pytest

from slotwise.errors import SlotwiseError
from slotwise.simulation import made_up_databases, subjects


def test_every_subject_leads_a_database_before_any_is_repeated(every_subject):
    assert len(subjects()) >= 40
    assert sorted(database.subjects[0] for database, _ in every_subject) == sorted(subjects())


def test_tables_are_varied_and_typed_as_their_specs_say(every_subject):
    databases = [database for database, _ in every_subject]
    slots = [slot for database in databases for slot in database.schema.slots.values()]
    assert {len(database.schema.domains) for database in databases} == {1, 2, 3}
    assert {slot.type for slot in slots} == {"string", "number", "boolean", "time", "date"}
    assert {slot.comparison for slot in slots} == {"eq", "gte", "lte"}
    for database in databases:
        for domain in database.schema.domains:
            assert 15 <= database.count(domain.name, {}) <= 120
            assert [slot.names_row for slot in domain.slots].count(True) == 1
            for slot in domain.slots[1:]:
                spec = database.wordings[domain.name].columns[slot.name]
                assert slot.type == spec.slot_type
                assert not (spec.pattern and slot.informable)
                assert not slot.synonyms


def test_a_seed_fixes_the_tables():
    def schemas(seed):
        return [database.schema for database in made_up_databases(3, seed=seed)]

    assert schemas(0) == schemas(0) != schemas(1)


def test_subjects_can_be_held_out():
    held_out = {"car", "bike", "wine"}
    assert {name for it in made_up_databases(12, seed=0, only=held_out) for name in it.subjects} == held_out
    assert all(held_out.isdisjoint(it.subjects) for it in made_up_databases(20, seed=0, exclude=held_out))


def test_wrong_subjects_are_refused():
    with pytest.raises(SlotwiseError, match=r"unknown subject 'cars'. Choose from: .*car, "):
        made_up_databases(1, seed=0, exclude=["cars"])
    with pytest.raises(SlotwiseError, match="no subject is left"):
        made_up_databases(1, seed=0, only=["car"], exclude=["car"])


KAYAK = '[kayak]\nnouns = "kayak"\ntables = "kayaks"\nrows = "{product}"\n'


def test_a_column_with_no_names_goes_by_its_key(tmp_path):
    (tmp_path / "boats.toml").write_text(KAYAK + 'columns.hull = { values = "cedar; plastic" }')
    (database,) = made_up_databases(1, seed=0, specs=tmp_path)
    _, hull = database.schema.domains[0].slots
    assert (hull.name.lower(), sorted(map(str.lower, hull.values))) == ("hull", ["cedar", "plastic"])


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (KAYAK + 'common = "price color"', r"boats.toml: kayak: unknown common column 'color'.* colour,"),
        (KAYAK + 'columns.cost = { like = "prize" }', r"boats.toml: kayak: unknown common column 'prize'"),
        (KAYAK + 'columns.hull = { nmes = "hull" }', r"boats.toml: kayak: columns.hull: unknown key 'nmes'"),
        (KAYAK.replace("rows", "# rows"), r"boats.toml: kayak: rows: Field required"),
        (KAYAK + "columns", r"boats.toml: not valid TOML"),
        ("", "has no subjects"),
    ],
)
def test_a_mistake_in_a_spec_is_placed(tmp_path, spec, message):
    (tmp_path / "boats.toml").write_text(spec)
    with pytest.raises(SlotwiseError, match=message):
        made_up_databases(1, seed=0, specs=tmp_path)
