"""Messages that the tracker alone would read as something else, without a word of warning."""

import pytest

from slotwise import Assistant
from slotwise.systems import load_model

BOATS = """\
name,hull type,engine type,colors,address,state,length,canoe,yacht,heated,berth age
Alder,Wood,Paddle,"Red, White","1 Dock Road, Deal",OR,10,yes,no,no,2 years
Birch,Steel,Diesel,"Blue, White","2 Mill Lane, Deal",ME,30,no,yes,yes,5 years
Cedar,Wood,Paddle,Green,"3 Weir Street, Green Spring",IN,12,yes,no,no,8 months
Deal Maker,Steel,Diesel,"Red, Blue","4 Quay Side, Tarvin",IN,40,no,yes,no,7 years
Tarvin Queen,Steel,Petrol,Blue,"5 Lock Road, Ombley",OR,14,no,yes,yes,9 years
Fir,Wood,Petrol,"Green, White","6 Ferry Lane, Tarvin",ME,20,no,no,yes,3 weeks
"""


@pytest.fixture(scope="module")
def bot(tmp_path_factory):
    path = tmp_path_factory.mktemp("boats") / "boats.csv"
    path.write_text(BOATS, encoding="utf-8")
    return Assistant(path, load_model(None))


def play(bot, lines):
    chat = bot.conversation()
    return [chat.say(line) for line in lines.split(" / ")][-1]


def initials(answer):
    return "".join(sorted(row["name"][0] for row in answer.rows))


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("boats in Deal", "AB"),
        ("steel boats not in Deal", "DT"),
        ("boats in green spring", "C"),
        ("boats in Tarvin", "DF"),
        ("boats in Ombley", "T"),
        ("boats in IN", "CD"),
        ("a steel boat that isn't red", "BT"),
        ("a yacht that isn't heated", "D"),
        ("length not bigger then 14", "ACT"),
        ("nothing longer than 14", "ACT"),
        ("length 30 or longer", "BD"),
        ("red boats / sorry I meant blue", "BDT"),
        ("red boats / and blue", "D"),
        ("red boats / green", "CF"),
        ("a canoe / make it a yacht instead", "BDT"),
        ("a yacht / heated", "BT"),
        ("steel boats in Tarvin / actually anywhere is fine", "BDT"),
        ("steel boats / in Tarvin / no, Deal is closer", "B"),
    ],
)
def test_the_rows_are_those_that_were_meant(bot, lines, expected):
    answer = play(bot, lines)
    assert (initials(answer), answer.unused, answer.unsure) == (expected, [], False)


@pytest.mark.parametrize(
    ("line", "unused", "expected"),
    [("a yacht with 3 masts", "3 masts", 3), ("3 masts", "3 masts", 6), ("a canoe or yacht", "or yacht", 2)],
)
def test_what_cannot_be_sought_is_reported(bot, line, unused, expected):
    answer = play(bot, line)
    assert (answer.unused, answer.matches) == ([unused], expected)


def test_a_bound_is_never_kept_as_an_exact_value(bot):
    answer = play(bot, "berth age 5 years or older")
    assert initials(answer) == "BDT"


def test_the_values_listed_are_of_the_column_that_is_best_named(bot):
    reply = play(bot, "what types of engines do you have?").reply
    assert "Diesel" in reply
    assert "Steel" not in reply
