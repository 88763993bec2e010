import re
from datetime import date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slotwise.language import Quantity, find_quantities

THURSDAY = datetime(2027, 2, 25, 12)


def values(text, language="en", now=None, **options):
    return [quantity.value for quantity in find_quantities(text, language, now, **options)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("£1,200.50", [1200.5]),
        ("1,20,000", [120000]),
        ("50k or 1.1k", [50000, 1100]),
        ("16GB, 50m², 4-star", [16, 50, 4]),
        ("3-4", [3, 4]),
        ("3 -4", [3, 4]),
        ("below -5, room - 4", [-5, 4]),
        ("$.99", [0.99]),
        ("4,5", [4, 5, 4.5]),
        ("1.5 million", [1500000]),
        ("a hundred and twenty-five", [125]),
        ("a table for 7", [7]),
        ("5 amazing days", [5]),
        ("２人", [2]),
        ("TR1234 to cb21ab", []),
        ("9" * 400, []),
    ],
)
def test_numbers(text, expected):
    found = values(text)
    assert found == expected
    assert list(map(type, found)) == list(map(type, expected))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("17:15", ["17:15"]),
        ("17;15", ["17:15"]),
        ("after17:15", ["17:15"]),
        ("09:30", ["09:30"]),
        ("9:30", ["09:30", "21:30"]),
        ("24:30", ["24:30", "00:30"]),
        ("25:00", []),
        ("5pm", ["17:00"]),
        ("5:45 P.M.", ["17:45"]),
        ("12am or 12pm", ["00:00", "12:00"]),
        ("12 noon", ["12:00"]),
        ("midnight", ["00:00", "24:00"]),
        ("2 at night", ["02:00"]),
        ("half past five", ["17:30", "05:30"]),
        ("quarter to 6 in the evening", ["17:45"]),
        ("ten minutes to midnight", ["23:50"]),
        ("seven o’clock", ["07:00", "19:00"]),
        ("five thirty pm", ["17:30"]),
        ("nine oh five am", ["09:05"]),
        ("17.15", [17.15, "17:15"]),
        ("at 17.15.", ["17:15", 17.15]),
        ("£17.15", [17.15]),
        ("1345", [1345, "13:45"]),
        ("1345hrs", [1345, "13:45"]),
        ("at 1345h", ["13:45", 1345]),
        ("around 150", [150, "01:50", "13:50"]),
        ("after 10", ["10:00", "22:00", 10]),
        ("5-7pm", ["17:00", "05:00", 5, "19:00"]),
        ("ten to six", [10, "17:50", "05:50", 6]),
        ("at 12:30 2 people", ["12:30", 2]),
    ],
)
def test_times_with_every_reading_likeliest_first(text, expected):
    assert values(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3 March", ["2027-03-03"]),
        ("the third of Jan", ["2028-01-03"]),
        ("25 February", ["2027-02-25"]),
        ("Feb 29", ["2028-02-29"]),
        ("31 February", []),
        ("March 3rd, 2020", ["2020-03-03"]),
        ("3/4", ["2027-04-03", "2027-03-04"]),
        ("25.12.2027", ["2027-12-25"]),
        ("today or the day after tomorrow", ["2027-02-25", "2027-02-27"]),
        ("Monday", ["2027-03-01"]),
        ("Thursday", ["2027-02-25", "2027-03-04"]),
        ("next Friday", ["2027-03-05", "2027-02-26"]),
        ("last Thursday", ["2027-02-18"]),
        ("in two weeks", ["2027-03-11"]),
        ("on the 30th", ["2027-03-30"]),
    ],
)
def test_dates(text, expected):
    assert values(text, now=THURSDAY, types=["date"]) == expected


def test_without_now_only_dates_with_a_year_are_read():
    assert values("3 March, tomorrow, 4 March 2027 or 2027-03-05T09:30") == ["2027-03-04", "2027-03-05", "09:30"]


def test_a_number_beside_may_is_still_a_number():
    assert values("2 may come", now=THURSDAY) == ["2027-05-02", 2]


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("de", "1.200,50 € für fünf", [1200.5, 5]),
        ("de", "am 3. März um halb sieben abends", ["2027-03-03", "18:30"]),
        ("it", "domani alle sette e mezza di sera", ["2027-02-26", "19:30"]),
        ("fr", "vingt et un à 17h30", [21, "17:30"]),
        ("zh", "3个人17：30到", [3, "17:30"]),
        ("../xx", "1,200", [1200, 1.2]),
    ],
)
def test_other_languages(language, text, expected):
    assert values(text, language, THURSDAY) == expected


def test_offsets_are_those_of_the_original_text():
    text = "Straße  für twenty-one,  at half past  five pm"
    assert find_quantities(text) == [Quantity("number", 21, 12, 22), Quantity("time", "17:30", 28, 46)]


def test_types_select_readings_without_changing_them():
    assert values("2 on 3 March at 5pm", now=THURSDAY, types=["number"]) == [2]


PIECES = [*"0123456789 .,:;/-$k½²٣", "one", "hundred", "and", "point", "at", "to", "pm", "noon", "half past", "24"]
PHRASES = st.lists(st.sampled_from([*PIECES, "may", "next", "friday", "in", "weeks", "on the", "3rd"]), max_size=14)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.text() | PHRASES.map("".join) | PHRASES.map(" ".join),
    st.sampled_from(["en", "de", "it", "fr", "zh"]),
    st.sampled_from([None, THURSDAY, datetime.min, datetime.max]),
)
def test_any_text_gives_well_formed_quantities(text, language, now):
    for kind, value, start, end in find_quantities(text, language, now):
        assert 0 <= start < end <= len(text)
        if kind == "time":
            assert re.fullmatch(r"([01][0-9]|2[0-4]):[0-5][0-9]", value)
        elif kind == "date":
            assert date.fromisoformat(value).isoformat() == value
        else:
            assert isinstance(value, int) or not value.is_integer()


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 10**12), st.times(), st.dates(date(1900, 1, 1), date(2099, 12, 31)))
def test_formatted_values_are_read_back(number, time, day):
    assert values(f"${number:,}") == [number]
    assert values(f"{time:%H:%M}")[0] == f"{time:%H:%M}"
    assert values(f"{day}") == values(f"{day:%d %B %Y}") == [day.isoformat()]
