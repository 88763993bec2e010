import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slotwise.language.normalise import normalise, spelling_table

quick = settings(derandomize=True, max_examples=60, deadline=None)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The Guest-House", "guesthouse"),
        ("Rosa’s  B & B", "rosas b&b"),
        ("9:15", "09:15"),
        ("9 : 15", "09:15"),
        ("don't care", "dontcare"),
        ("Cafe\N{COMBINING ACUTE ACCENT}", "CAFÉ"),
        ("Straße", "STRASSE"),
        (4.0, "4"),
        (True, "true"),
        ("\N{MINUS SIGN}15", -15),
        ("room-12.", "Room 12"),
    ],
)
def test_spellings_of_one_value_are_equal(one, other):
    assert normalise(one) == normalise(other)


def test_different_values_stay_different():
    values = ["1.5", "15", "-15", "1 5", "1,5", "1-5", "1/5", ".15", "-.15", "15%", "$15", "1:50", "150", "13:50"]
    values += ["c", "c#", "c++", "*", "**", "a|b", "ab", "theatre", "atre", "कम", "काम", "cote", "côte", True, 1]
    assert len({normalise(value) for value in values}) == len(values)


def test_a_table_joins_only_what_it_lists():
    spellings = spelling_table({"Portugese": "portuguese", "not mentioned": ""})
    assert normalise("PORTUGESE.", spellings) == normalise("Portuguese", spellings)
    assert normalise("portugeese", spellings) != normalise("portuguese", spellings)
    assert normalise("Not mentioned", spellings) == ""


@quick
@given(st.floats(allow_nan=False) | st.integers(), st.floats(allow_nan=False) | st.integers())
def test_numbers_are_equal_only_if_they_are(one, other):
    assert (normalise(one) == normalise(other)) == (one == other)


@quick
@given(st.text())
def test_only_blank_text_is_unset(text):
    assert bool(normalise(text)) == bool(text.strip())
    assert normalise(f" {text}\t") == normalise(text)


@given(st.lists(st.sampled_from([" ", "the", "Air", "1", "20", "٣", "²", "é", "店"]), min_size=1).map("".join))
@settings(deadline=None, max_examples=500)
def test_a_closing_mark_changes_nothing_in_a_plain_name(name):
    assert normalise(f"a {name}") == normalise(f"a {name}!")
