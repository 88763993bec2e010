"""The readers of amounts and of times, in messages and in cells."""

from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slotwise.language import read_values, whole_amount, whole_time


def read(text, kind):
    language = "zh" if any("一" <= letter <= "鿿" for letter in text) else "en"
    found = read_values(text, language, datetime(2027, 9, 16, 12))
    return [it.problem or (it.readings[0] if it.is_range else it.value) for it in found if it.type == kind]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("£2.4m", [2_400_000]),
        ("2.4m", [2.4]),
        ("7 lakh or 2 crore", [700_000, 20_000_000]),
        ("3 lakh 25 thousand", [325_000]),
        ("three and a half thousand", [3500]),
        ("a couple of grand", [2000]),
        ("75p", [0.75]),
        ("1080p", [1080]),
        ("4 pounds 20", [4.2]),
        ("4 pounds a kilo", [4, 1]),
        ("2 hours 15 minutes", [135]),
        ("1½", [1.5]),
        ("minus 8", [-8]),
        ("8 below zero", [-8]),
        ("less than (£40)", [-40]),
        ("the double (£40)", [40]),
        ("30-45k", [(30_000, 45_000)]),
        ("between five and eight thousand", [(5000, 8000)]),
        ("800 to 1.2k", [(800, 1200)]),
        ("900k-1.1m", [(900_000, 1_100_000)]),
        ("40-60p", [(0.4, 0.6)]),
        ("2016-19", [(2016, 2019)]),
        ("from -9 to -2", [(-9, -2)]),
        ("5 or 6 hundred", [500, 600]),
        ("2 and 3", [2, 3]),
        ("sleeps 4 - £90", [4, 90]),
        ("several thousand", ["unreadable"]),
        ("15% off 200", ["unreadable"]),
        ("二到四万", [(20_000, 40_000)]),
        ("2万5", [25_000]),
        ("零下八度", [-8]),
        ("一个半小时", [1.5]),
        ("三四千", [(3000, 4000)]),
        ("几千", ["unreadable"]),
    ],
)
def test_amounts_in_a_message(text, expected):
    assert read(text, "number") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("95k", (95_000, "", "")),
        ("£640k", (640_000, "£", "")),
        ("$1.5 million", (1_500_000, "$", "")),
        ("30k miles", (30_000, "", " miles")),
        ("£2k per month", (2000, "£", " per month")),
        ("80p", (0.8, "£", "")),
        ("(£75.50)", (-75.5, "£", "")),
        ("1h 45m", (105, "", " minutes")),
        ("3m", (3, "", "m")),
        ("3000K", (3000, "", "K")),
        ("720p", (720, "", "p")),
        ("(1998)", None),
        ("14k gold", None),
        ("10-20k", None),
    ],
)
def test_amounts_in_a_cell(text, expected):
    assert whole_amount(text) == expected


@settings(derandomize=True, deadline=None)
@given(
    st.sampled_from(["", "£", "-$"]),
    st.integers(1, 99_999).map(lambda hundredths: f"{hundredths / 100:,g}"),
    st.sampled_from(["", "k", " million", " lakh", " crore", " grand", "bn"]),
)
def test_a_cell_and_a_message_read_an_amount_alike(prefix, digits, multiplier):
    text = prefix + digits + multiplier
    assert read(f"up to {text} please", "number") == [whole_amount(text).number]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("8.15pm", ["20:15"]),
        ("9:30ish", ["09:30"]),
        ("11pm to 3am", [("23:00", "03:00")]),
        ("from 10pm until 2", [("22:00", "02:00")]),
        ("8-10pm", [("20:00", "22:00")]),
        ("an hour and a half before 8pm", ["18:30"]),
        ("a few minutes after 8pm", ["unreadable"]),
        ("in 45 minutes", ["12:45"]),
        ("October 5 10 am", ["10:00"]),
        ("晚上十点到凌晨一点", [("22:00", "01:00")]),
        ("周五晚上七点四位", ["19:00"]),
    ],
)
def test_times_in_a_message(text, expected):
    assert read(text, "time") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [("8.15pm", "20:15"), ("Noon", "12:00"), ("25:10", "25:10"), ("8.15", None), ("2h30", None), ("9:30:15", None)],
)
def test_times_in_a_cell(text, expected):
    assert whole_time(text) == expected
