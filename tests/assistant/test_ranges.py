"""Ranges, offsets and unreadable values, through the packaged model. Today is Thursday 16 September 2027."""

import pytest

from slotwise import Assistant

TABLES = {
    "concerts": """\
name,style,date,price
Harbour Lights,jazz,09/18/2027,£14
Iron Choir,rock,10/04/2027,£30
Moss and Stone,folk,10/09/2027,£22
Late Tram,jazz,11/20/2027,£18
Winter Reel,folk,01/02/2028,£9
""",
    "ferries": """\
id,destination,departs
F1,Eastport,22:15
F2,Eastport,24:35
F3,Westport,09:05
""",
    "vans": """\
name,fuel,price,year
Courier One,diesel,£8k,1996
Courier Two,petrol,"£14,500",2009
Long Hauler,diesel,£31k,2016
City Box,electric,£42k,2022
""",
}


@pytest.fixture(scope="module")
def say(tmp_path_factory):
    folder, bots = tmp_path_factory.mktemp("tables"), {}
    for name, text in TABLES.items():
        (table := folder / f"{name}.csv").write_text(text, encoding="utf-8")
        bots[name] = Assistant(table, now="2027-09-16T12:00")

    def last_answer(table, *lines):
        chat = bots[table].conversation()
        return [chat.say(line) for line in lines][-1]

    return last_answer


def test_a_bare_bound_is_of_the_column_to_sort_by(say):
    state = say("concerts", "the cheapest folk one over 10").state
    assert state == {"concerts": {"style": "folk", "price": {"gt": 10}}}
    state = Assistant().conversation().say("the cheapest guesthouse under 100").state
    assert state == {"hotel": {"type": "guesthouse", "price": {"lt": 100}}}


def between(first, last):
    return {"gte": first, "lte": last}


@pytest.mark.parametrize(
    ("lines", "constraints", "matches"),
    [
        (["concerts 4-9 October"], {"date": between("2027-10-04", "2027-10-09")}, 2),
        (["jazz in November"], {"style": "jazz", "date": between("2027-11-01", "2027-11-30")}, 1),
        (["anything this weekend?"], {"date": between("2027-09-18", "2027-09-19")}, 1),
        (["concerts in October or November"], {"date": between("2027-10-01", "2027-11-30")}, 3),
        (["concerts after October"], {"date": {"gt": "2027-10-31"}}, 2),
        (["after 20 September but before November"], {"date": {"gt": "2027-09-20", "lt": "2027-11-01"}}, 2),
        (["in October, or rather November"], {"date": between("2027-11-01", "2027-11-30")}, 1),
        (["is there one in November?"], {"date": between("2027-11-01", "2027-11-30")}, 1),
        (["concerts on Friday", "I'm working then. Saturday instead"], {"date": "2027-09-18"}, 1),
        (["by the end of October"], {"date": {"lte": "2027-10-31"}}, 3),
        (["concerts in 2028"], {"date": between("2028-01-01", "2028-12-31")}, 1),
        (["concerts five days before 9 October"], {"date": "2027-10-04"}, 1),
        (["concerts on 10/04/2027"], {"date": "2027-10-04"}, 1),
        (["not this weekend"], {"date": {"none_of": ["2027-09-18", "2027-09-19"]}}, 4),
        (["concerts in October", "what about November?"], {"date": between("2027-11-01", "2027-11-30")}, 1),
        (["concerts in October", "folk"], {"date": between("2027-10-01", "2027-10-31"), "style": "folk"}, 1),
        (["concerts on 2 October", "a week later"], {"date": "2027-10-09"}, 1),
        (["from October to November", "yes"], {"date": between("2027-10-01", "2027-11-30")}, 3),
        (["concerts for about £20"], {"price": between(18, 22)}, 2),
        (["we moved our visit to 4 October"], {"date": "2027-10-04"}, 1),
        (["concerts Monday last"], {"date": "2027-09-13"}, 0),
        (["concerts over the weekend"], {"date": between("2027-09-18", "2027-09-19")}, 1),
        (["concerts at least two days from now"], {"date": {"gte": "2027-09-18"}}, 5),
        (["any date but 4 October"], {"date": {"none_of": ["2027-10-04"]}}, 4),
        (["from 2 October for ten days", "yes"], {"date": between("2027-10-02", "2027-10-12")}, 2),
        (
            ["we came in 2025, is there jazz in November?"],
            {"style": "jazz", "date": between("2027-11-01", "2027-11-30")},
            1,
        ),
        (["how about £22?"], {"price": 22}, 1),
    ],
)
def test_dates_reach_the_search(say, lines, constraints, matches):
    answer = say("concerts", *lines)
    assert (answer.state, answer.matches, answer.unused, answer.unsure) == (
        {"concerts": constraints},
        matches,
        [],
        False,
    )


@pytest.mark.parametrize(
    ("line", "constraints"),
    [
        ("£10-35k", {"price": between(10_000, 35_000)}),
        ("between thirty and fifty thousand pounds", {"price": between(30_000, 50_000)}),
        ("vans from the 90s", {"year": between(1990, 1999)}),
        ("newer than 2010", {"year": {"gt": 2010}}),
        ("older than 2010", {"year": {"lt": 2010}}),
        ("price over 12 500", {"price": {"gt": 12_500}}),
        ("price under 0.03m", {"price": {"lt": 30_000}}),
        ("price between 800 and 3k", {"price": between(800, 3000)}),
        ("2008-2016", {"year": between(2008, 2016)}),
        ("a year of around 2010", {"year": between(2008, 2012)}),
    ],
)
def test_amounts_reach_the_search(say, line, constraints):
    assert say("vans", line).state == {"vans": constraints}


@pytest.mark.parametrize(
    ("table", "line", "unused", "reply"),
    [
        ("concerts", "concerts the Sunday after Passover", "Sunday after Passover", "could not work out"),
        ("concerts", "concerts on 31 November", "31 November", "no such date"),
        ("concerts", "concerts on Monday 5 October", "Monday 5 October", "Tuesday 5 October 2027 or Monday 4 October"),
        ("vans", "a few thousand pounds", "a few thousand", "could not work out"),
    ],
)
def test_what_cannot_be_used_is_asked_about(say, table, line, unused, reply):
    answer = say(table, line)
    assert (answer.state, answer.to_dict()["unused"], answer.to_dict()["unsure"]) == ({}, [unused], True)
    assert reply in answer.reply


@pytest.mark.parametrize(
    ("table", "line"),
    [
        ("concerts", "we visited last summer"),
        ("concerts", "our son graduated in June"),
        ("concerts", "enjoy your weekend"),
        ("vans", "I retired in 2016"),
    ],
)
def test_a_date_in_small_talk_is_not_searched_for(say, table, line):
    answer = say(table, line)
    assert (answer.state, answer.unused) == ({}, [])


@pytest.mark.parametrize(
    ("table", "lines", "constraint", "matches"),
    [
        ("vans", ["price under 10k or over 40k"], {"ranges": [{"lt": 10000}, {"gt": 40000}]}, 2),
        ("vans", ["price under 10k or over 40k", "diesel"], {"ranges": [{"lt": 10000}, {"gt": 40000}]}, 1),
        ("vans", ["price under 10k or over 40k", "a price under 20k"], {"lt": 20000}, 2),
        ("concerts", ["not in October"], {"ranges": [{"lt": "2027-10-01"}, {"gt": "2027-10-31"}]}, 3),
        (
            "concerts",
            ["concerts in November or January"],
            {"ranges": [between("2027-11-01", "2027-11-30"), between("2028-01-01", "2028-01-31")]},
            2,
        ),
    ],
)
def test_separate_ranges(say, table, lines, constraint, matches):
    answer = say(table, *lines)
    assert answer.state[table]["price" if table == "vans" else "date"] == constraint
    assert (answer.matches, answer.unused) == (matches, [])


def test_the_rest_of_a_message_is_still_used(say):
    answer = say("concerts", "jazz every other Friday")
    assert (answer.state, answer.unsure) == ({"concerts": {"style": "jazz"}}, False)
    assert answer.unused == ["every other Friday"]
    assert {"unused", "unsure"}.isdisjoint(say("concerts", "jazz every other Friday", "folk").to_dict())


def test_a_row_is_asked_about_by_its_code(say):
    assert "24:35" in say("ferries", "what time does F2 depart?").reply


@pytest.mark.parametrize("line", ["concerts in October 4 9 12", "concerts 3 Friday", "concerts next month week"])
def test_a_date_beside_words_that_may_belong_to_it_is_not_acted_on(say, line):
    answer = say("concerts", line)
    assert (answer.state, answer.unsure) == ({}, True)


def test_a_guess_is_confirmed_before_it_counts(say):
    answer = say("concerts", "concerts in early October")
    assert (answer.state, answer.unsure) == ({}, True)
    assert "10 October 2027" in answer.reply
    assert say("concerts", "concerts in early October", "no").state == {}
