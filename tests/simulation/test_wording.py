import re
from datetime import date, datetime, timedelta
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slotwise.language import find_quantities
from slotwise.language.phrasebook import load_phrasebook
from slotwise.simulation.phrases import Phrasebook, Phraser
from slotwise.simulation.speaker import say_date, say_number, say_time
from slotwise.simulation.specs import all_subjects, common

BOOK = Phrasebook(load_phrasebook("en", "user"))
SENTENCE = "noun nouns one many something wishes slot v plain bare after verb"
PARTS = (
    "text start a b old any no slots question other adjective thing singular limit figure digits er est extreme phrase"
)
CALENDAR = "H HH MM h hour half daypart d dth month mon year weekday iso n"
quick = settings(derandomize=True, deadline=None, max_examples=150)


def assert_formats(phraser, template, fields):
    for name in re.findall(r"\{(\w+)\}", template):
        assert name in fields or name in phraser.book.rules, template
    assert not re.search(r"[(){}|]", phraser.fill(template, **dict.fromkeys(fields, "x"))), template


def test_every_template_of_the_phrasebook_formats():
    fields = f"{SENTENCE} {PARTS} {CALENDAR}".split()
    for templates in BOOK.rules.values():
        for template, _ in templates:
            assert_formats(Phraser(BOOK, Random(0)), template, fields)


def test_every_template_of_the_specs_formats():
    namer, speaker = Phraser(Phrasebook(common()), Random(0)), Phraser(BOOK, Random(0))
    for subject in all_subjects().values():
        assert_formats(namer, subject.rows, ["value"])
        for column in subject.columns.values():
            assert_formats(namer, column.pattern, [])
            assert_formats(speaker, column.unit, ["n", "money"])
            assert_formats(speaker, column.same, ["other"])
            for template in (column.before, column.after, column.says, column.limit, column.count):
                assert_formats(speaker, template, [] if column.slot_type == "boolean" else ["v"])
                assert column.slot_type == "boolean" or not template or "{v}" in template
            plain = [column.feature, column.opposite, column.asks, column.least, column.most, subject.needs]
            for template in (*plain, *column.values.values(), *column.idioms.values()):
                assert_formats(speaker, template, [])


def test_a_template_that_needs_an_absent_field_is_passed_over():
    phraser = Phraser(Phrasebook({"say": {"hello": ["hi {name}", "hi"]}}), Random(0))
    assert {phraser.say("hello", name=None) for _ in range(20)} == {"hi"}
    assert {phraser.say("hello", name="(a|{b})") for _ in range(20)} == {"hi", "hi (a|{b})"}


@pytest.mark.parametrize(
    ("rough", "repaired"),
    [
        ("a/an oak  desk , please please", "an oak desk, please"),
        ("a/an used one, a/an 8 inch one, a/an European one", "a used one, an 8 inch one, a European one"),
        ("leaving on tomorrow?, thanks", "leaving tomorrow? thanks"),
    ],
)
def test_sentences_are_repaired(rough, repaired):
    assert Phraser(BOOK, Random(0)).repair(rough) == repaired


def read(text, now=None):
    return [quantity.value for quantity in find_quantities(text, now=now)]


@quick
@given(st.integers(2, 99), st.sampled_from([1, 10, 100, 1000, 10_000]), st.booleans(), st.integers())
def test_numbers_read_back(digits, scale, in_words, seed):
    text = say_number(Phraser(BOOK, Random(seed)), digits * scale, in_words=in_words, k=True, money=False)
    assert digits * scale in read(text)


@quick
@given(st.integers(1, 23), st.sampled_from([0, 5, 15, 30, 47]), st.integers())
def test_times_read_back(hours, minutes, seed):
    time = f"{hours:02}:{minutes:02}"
    assert time in read(say_time(Phraser(BOOK, Random(seed)), time))


@quick
@given(st.dates(date(2024, 1, 1), date(2030, 1, 1)), st.integers(-3, 40), st.booleans(), st.integers())
def test_dates_read_back(today, ahead, relative, seed):
    day = str(today + timedelta(ahead))
    text = say_date(Phraser(BOOK, Random(seed)), day, today, relative=relative, bound=False)
    assert day in read(text, datetime(today.year, today.month, today.day, 12))
