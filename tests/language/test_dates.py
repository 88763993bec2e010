"""The reader of dates. Today is Thursday 16 September 2027."""

from datetime import date, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slotwise.language import read_values, whole_date
from slotwise.language.date_rules import DateRules
from slotwise.language.phrasebook import languages_with, load_phrasebook

NOW = datetime(2027, 9, 16, 12)
SEEDED = settings(derandomize=True, deadline=None)
DAYS = st.dates(date(1969, 1, 1), date(2068, 12, 31))


def dates(text, now=NOW, order=None):
    language = "en" if text.isascii() else "zh"
    return [it for it in read_values(text, language, now, order) if it.type == "date" and it.certainty != "possible"]


def written(interval):
    """This year is left out."""
    return " to ".join(dict.fromkeys(interval)).replace("2027-", "")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ten days from tomorrow", "09-27"),
        ("4 days from Saturday", "09-22"),
        ("Tuesday week", "09-28"),
        ("a fortnight on Monday", "10-04"),
        ("the Monday after next", "09-27"),
        ("the day before 1 November", "10-31"),
        ("a month after 31 January", "2028-02-29"),
        ("2 weeks and 3 days from now", "10-03"),
        ("a year ago today", "2026-09-16"),
        ("the 2nd of next month", "10-02"),
        ("9 October next year", "2028-10-09"),
        ("the second Tuesday in November", "11-09"),
        ("the last day of February", "2028-02-29"),
        ("Wednesday of the week after next", "09-29"),
        ("Monday three weeks from now", "10-04"),
        ("the Friday before Christmas", "12-24"),
        ("Good Friday 2028", "2028-04-14"),
        ("Saturday 25", "09-25"),
        ("Sat 2nd Oct", "10-02"),
        ("02/06/81", "1981-06-02"),
        ("between 4 and 9 October", "10-04 to 10-09"),
        ("Oct 4-9 2028", "2028-10-04 to 2028-10-09"),
        ("28 to 2 October", "09-28 to 10-02"),
        ("27 Dec - 3 Jan", "12-27 to 2028-01-03"),
        ("27 Dec - 3 Jan 2027", "2026-12-27 to 01-03"),
        ("Fri 1 - Sun 3 October", "10-01 to 10-03"),
        ("Wednesday to Friday", "09-22 to 09-24"),
        ("Monday-Friday next week", "09-20 to 09-24"),
        ("Friday until 20 October", "09-17 to 10-20"),
        ("October through December", "10-01 to 12-31"),
        ("November", "11-01 to 11-30"),
        ("September", "09-01 to 09-30"),
        ("last June", "06-01 to 06-30"),
        ("06/2028", "2028-06-01 to 2028-06-30"),
        ("Q1 2028", "2028-01-01 to 2028-03-31"),
        ("last year", "2026-01-01 to 2026-12-31"),
        ("the 80s", "1980-01-01 to 1989-12-31"),
        ("this weekend", "09-18 to 09-19"),
        ("the weekend of 9 October", "10-09 to 10-10"),
        ("next week", "09-20 to 09-26"),
        ("w/c 4 October", "10-04 to 10-10"),
        ("the last ten days of October", "10-22 to 10-31"),
        ("the next three days", "09-17 to 09-19"),
        ("the two weeks before Christmas", "12-11 to 12-24"),
        ("1 September to now", "09-01 to 09-16"),
        ("4 July 1776", "1776-07-04"),
        ("tomorrow's", "09-17"),
        ("within two weeks", "09-16 to 09-30"),
        ("the rest of the month", "09-16 to 09-30"),
        ("下个月八号", "10-08"),
        ("下下下周二", "10-05"),
        ("明年三月十五号", "2028-03-15"),
        ("十一月的第二个星期二", "11-09"),
        ("两周以后的周一", "09-27"),
        ("十月一日的前一天", "09-30"),
        ("下週三", "09-22"),
        ("十月四日到九日", "10-04 to 10-09"),
        ("下周五到周日", "09-24 to 09-26"),
        ("十月上旬", "10-01 to 10-10"),
        ("二零二八年后半年", "2028-07-01 to 2028-12-31"),
        ("明年上半年", "2028-01-01 to 2028-06-30"),
    ],
)
def test_an_expression_is_read_whole(text, expected):
    (found,) = dates(text)
    assert (written(found.readings[0]), found.problem) == (expected, None)
    assert text[found.start : found.end] == text.removeprefix("the ")


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("the Sunday after Passover", "unreadable"),
        ("the day before our wedding", "unreadable"),
        ("a few weeks after 3 October", "unreadable"),
        ("three working days after Monday", "unreadable"),
        ("every other Tuesday", "unreadable"),
        ("the third Monday of term", "unreadable"),
        ("Sundays in October", "unreadable"),
        ("4 October give or take a week", "unreadable"),
        ("Friday or the day after", "unreadable"),
        ("Founders Day next year", "unreadable"),
        ("October-2028-45", "unreadable"),
        ("next winter", "unreadable"),
        ("low forties", "unreadable"),
        ("每周五", "unreadable"),
        ("春节后的周一", "unreadable"),
        ("31 November", "impossible"),
        ("the fifth Monday of February 2028", "impossible"),
        ("Monday 5 October", "weekday"),
        ("Fri 1 - Mon 3 October", "weekday"),
        ("two days after Monday 5 October", "weekday"),
        ("10月5日星期一", "weekday"),
        ("the end of October", "ambiguous"),
        ("October to December", "ambiguous"),
        ("for a week from Friday", "length"),
    ],
)
def test_no_part_is_kept_of_what_must_be_asked_about(text, problem):
    assert [(it.problem, it.value) for it in dates(text)] == [(problem, None)]


def test_a_wrong_weekday_gives_both_days_that_may_be_meant():
    assert [written(it) for it in dates("Monday 5 October")[0].readings] == ["10-05", "10-04"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a table for 2 next month", ["next month"]),
        ("2 nights from Friday", ["Friday"]),
        ("Friday 7pm", ["Friday"]),
        ("Saturday 18 19:30", ["Saturday 18"]),
        ("October 4 people", ["October"]),
        ("Friday after 5pm", ["Friday"]),
        ("not Monday, Tuesday", ["Monday", "Tuesday"]),
        ("I may sit on the 3rd floor", []),
        ("we'd like to come on the 12th June", ["12th June"]),
        ("in a quarter of an hour", []),
        ("十月以后", ["十月"]),
        ("the dish of the day", []),
    ],
)
def test_other_words_stay_out_of_a_date(text, expected):
    assert [text[it.start : it.end] for it in dates(text)] == expected


def test_alternatives_share_their_month():
    assert [it.value for it in dates("the 3rd or 20th of November")] == ["2027-11-03", "2027-11-20"]


def test_the_order_of_day_and_month_is_the_callers():
    def readings(text, order):
        return [written(it) for it in dates(text, order=order)[0].readings]

    assert readings("10/11/2027", "month-first") == ["10-11"]
    assert readings("10/11/2027", None) == ["11-10", "10-11"]
    assert readings("25/11/2027", "month-first") == ["11-25"]
    assert readings("Monday 10/11/2027", None) == ["10-11"]


@pytest.mark.parametrize(
    "text", ["3 March", "March 2027", "tomorrow", "3-6 March 2027", "Easter 2027", "31 Feb 2020", "Room 12 of 2020"]
)
def test_a_cell_is_a_date_only_if_it_is_one_day_with_its_year(text):
    assert whole_date(text) is None


@SEEDED
@given(DAYS, st.sampled_from(["%d/%m/%y", "%d.%m.%Y", "%Y-%m-%d", "%d-%b-%y", "%B %d, %Y", "%a, %d %b %Y"]))
def test_a_cell_and_a_message_read_a_date_alike(day, layout):
    text = day.strftime(layout)
    assert whole_date(text) == dates(f"on {text} please", order="day-first")[0].value == day.isoformat()


@SEEDED
@given(DAYS, st.integers(1, 300))
def test_a_range_keeps_both_ends_and_an_offset_counts_from_its_base(first, days):
    last = first + timedelta(days)
    (found,) = dates(f"from {first:%d %B} to {last:%d %B %Y}")
    assert found.readings[0] == (first.isoformat(), last.isoformat())
    assert dates(f"{days} days before {last:%d %B %Y}")[0].value == first.isoformat()


WORDS = "the of in to and or - , next last after before from week month days year 3 31 2019 5th first May Friday Easter"
HAN = "下 上 个 月 周 五 号 到 的 年 明年 三 天 后 前 第 底 国庆节 半"


@settings(SEEDED, max_examples=400)
@given(
    st.lists(st.sampled_from(WORDS.split()), max_size=9).map(" ".join)
    | st.lists(st.sampled_from(HAN.split()), max_size=9).map("".join),
    st.sampled_from([NOW, None, datetime.min, datetime.max]),
)
def test_any_words_give_ordered_ranges_that_do_not_overlap(text, now):
    end = 0
    for found in dates(text, now):
        assert end <= found.start < found.end <= len(text)
        assert all(date.fromisoformat(first) <= date.fromisoformat(last) for first, last in found.readings)
        end = found.end


@pytest.mark.parametrize("language", languages_with("dates"))
def test_each_rule_of_a_grammar_has_an_action(language):
    actions = {action for rules in load_phrasebook(language, "dates")["rules"].values() for action in rules}
    assert actions <= set(dir(DateRules))
