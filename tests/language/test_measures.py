import pytest

from slotwise.dialogue import Domain, Schema, Slot
from slotwise.language.mentions import MentionFinder


@pytest.mark.parametrize(
    ("text", "name", "unit", "expected"),
    [
        ("an hour and a half", "duration min", ("", ""), [(90, "in_unit")]),
        ("two and a half hours", "wait", ("", " min"), [(150, "in_unit")]),
        ("a quarter of an hour", "wait", ("", " min"), [(15, "in_unit")]),
        ("half a kilo", "weight", ("", " g"), [(500, "in_unit")]),
        ("two years", "age", ("", " months"), [(24, "in_unit")]),
        ("0 kg", "weight", ("", " kg"), [(0, "in_unit")]),
        ("15 grand", "price", ("£", ""), [(15000, "in_unit")]),
        ("a grand", "price", ("£", ""), [(1000, "in_unit")]),
        ("£50 a night", "nights", ("", ""), [(50, "other_unit")]),
        ("2kg", "price", ("£", ""), [(2, "other_unit")]),
        ("3 bedroom", "bedrooms", ("", ""), [(3, "in_unit")]),
        ("3 dogs", "bedrooms", ("", ""), [(3, "quantity")]),
        ("a dog", "weight", ("", " kg"), []),
    ],
)
def test_a_number_is_read_in_the_columns_unit(text, name, unit, expected):
    finder = MentionFinder(Schema((Domain("thing", (Slot(name, type="number", unit=unit),)),)), cache_size=0)
    assert [(it.entry.value, it.origin) for it in finder.mentions(text, None) if it.entry.kind == "value"] == expected
