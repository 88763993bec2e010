"""A corpus with a part that is well formed and empty, or cut down, would be scored all the same, and wrongly."""

import pytest

from slotwise import SlotwiseError
from slotwise.corpora import load_corpus
from slotwise.corpora.readers.multiwoz_schema import read_tables


@pytest.mark.parametrize("content", [[], {}, [{}], [{"colour": "red"}]])
def test_an_empty_database_table_is_refused(lay_out, multiwoz_files, content):
    with pytest.raises(SlotwiseError, match=r"hotel_db\.json: .* is empty"):
        load_corpus(lay_out(multiwoz_files | {"hotel_db.json": content}))


def test_an_empty_list_of_test_dialogues_is_refused(lay_out, multiwoz_files):
    (file,) = (folder := lay_out(multiwoz_files)).glob("testListFile.*")
    file.write_text("\n")
    with pytest.raises(SlotwiseError, match=r"testListFile\.\w+: it is empty"):
        load_corpus(folder)


@pytest.mark.parametrize(
    ("hotels", "cause"),
    [([{"name": "a"}] * 20, "has 20 rows"), ([{"area": "east"}] * 33, "has 0 rows"), (None, "is missing")],
)
def test_beside_the_real_dialogues_the_database_must_be_whole(lay_out, hotels, cause):
    sizes = {"attraction": 79, "hotel": 33, "restaurant": 110, "train": 2828}
    whole = {f"{name}_db.json": [{"name": "a", "trainID": "TR1"}] * size for name, size in sizes.items()}
    assert len(read_tables(lay_out(whole, "whole"), 1000)) == 4
    cut = {name: rows for name, rows in (whole | {"hotel_db.json": hotels}).items() if rows}
    with pytest.raises(SlotwiseError, match=rf"hotel_db\.json {cause}"):
        read_tables(lay_out(cut, "cut"), 1000)


@pytest.mark.parametrize("part", [{"informable": {}}, {"informable": {"food": []}}, {"requestable": []}])
def test_an_ontology_without_its_values_is_refused(lay_out, woz_files, part):
    (name,) = (name for name in woz_files if "ontology" in name)
    with pytest.raises(SlotwiseError, match="is empty"):
        load_corpus(lay_out(woz_files | {name: woz_files[name] | part}))
