import pytest

from slotwise.language.personal import masked


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("My name is Ada Byron, and I want a cheap one", "My name is ..., and I want a cheap one"),
        ("write to ada @example.org or ring 555-1234", "write to ... or ring ..."),
        ("+44 7700 900000 is mine", "... is mine"),
    ],
)
def test_a_persons_details_are_masked(text, expected):
    assert masked(text, "en") == expected


@pytest.mark.parametrize(
    "text", ["under 1500000", "25000-35000 dollars", "from 2010-2015", "on 2027-01-05 @ 9", "I'm looking for Thai food"]
)
def test_a_search_is_left_whole(text):
    assert masked(text, "en") == text
