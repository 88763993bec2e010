"""Lists, questions about many rows, help and the owner's answers, with the packaged tracker."""

import pytest

from slotwise import Assistant, SlotwiseError
from slotwise.dialogue import Order
from slotwise.systems import load_model

KAYAKS = """\
name,maker,type,price,weight_kg,year,colour,description,margin
Avocet,Tarn,touring,£900,24,2019,red,A steady boat for long days on open water with room for a tent and a stove,SECRET
Bittern,Tarn,touring,£700,21,2021,blue,A lighter boat for lakes that one person can lift onto a car,SECRET
Curlew,Tarn,racing,"£1,500",12,2024,red,A narrow hull for those who have paddled for years and want to win a race,SECRET
Dunlin,Voe,racing,"£1,300",14,2022,green,A narrow hull that forgives a beginner more than most of its class,SECRET
Eider,Voe,fishing,£500,35,2018,green,A wide and stable boat with two rod holders and a dry hatch in the bow,SECRET
Fulmar,Voe,touring,£800,26,2020,blue,A sea boat with a rudder and three hatches for a week among the islands,SECRET
The Lightest Touch,Skerry,fishing,£400,38,2015,red,A heavy boat from which you can stand up and cast a line,SECRET
"""
DOMAIN = """\
name = "kayaks"
contact = "the boathouse"

[tables.kayak]
file = "kayaks.csv"
key = "name"
columns.margin.use = "hidden"

[actions.hire]
verbs = ["hire"]
slots.date = { type = "date" }
slots.name = { type = "name" }

[[faq]]
question = ["Can I bring my dog?", "Are pets allowed?"]
answer = "Dogs may come aboard."

[[faq]]
question = "Can I cancel?"
answer = "You can cancel until noon."

[[faq]]
question = "How much does delivery cost?"
answer = "Delivery is free."
"""


@pytest.fixture(scope="module")
def bot(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kayaks")
    (folder / "kayaks.csv").write_text(KAYAKS, encoding="utf-8")
    (folder / "domain.toml").write_text(DOMAIN, encoding="utf-8")
    return Assistant(folder, load_model(None), now="2027-01-04T10:00", store=folder / "store.sqlite")


@pytest.fixture
def say(bot):
    def last_answer(*lines):
        """Each turn goes on from the saved conversation, as a server's does."""
        saved = None
        for line in lines:
            chat = bot.conversation(saved)
            answer, saved = chat.say(line), chat.saved()
        assert "SECRET" not in answer.reply
        return answer

    return last_answer


def named(answer):
    names = [line.partition(",")[0] for line in KAYAKS.splitlines()[1:]]
    return sorted((name for name in names if name in answer.reply), key=answer.reply.index)


def test_a_search_names_its_first_rows_and_asks_one_question(say):
    answer = say("a kayak under £1,000")
    assert "Avocet (£900, touring, Tarn), Bittern (£700, touring, Tarn) and Eider (£500, fishing, Voe)" in answer.reply
    assert answer.reply.count("?") == 1


@pytest.mark.parametrize(
    ("lines", "names"),
    [
        (["show me 2"], ["Avocet", "Bittern"]),
        (["show me 2", "show me 3 more"], ["Curlew", "Dunlin", "Eider"]),
        (["a kayak under £1,000", "show me more"], ["Fulmar", "The Lightest Touch"]),
        (["a kayak under £1,000", "anything else?"], ["Fulmar", "The Lightest Touch"]),
        (["a kayak under £1,000", "more please", "the first one"], ["Fulmar"]),
        (["a kayak under £800", "list them"], ["Bittern", "Eider", "The Lightest Touch"]),
        (["show me the 2 cheapest"], ["The Lightest Touch", "Eider"]),
        (["show me 2 touring kayaks"], ["Avocet", "Bittern"]),
        (["a racing kayak", "show me more"], []),
    ],
)
def test_rows_are_listed_on_request(say, lines, names):
    answer = say(*lines)
    assert (named(answer), answer.unused, answer.unsure) == (names, [], False)


def test_tell_me_more_gives_every_column_and_the_description(say):
    reply = say("a racing kayak", "tell me more about the second one").reply
    for cell in ("Dunlin", "£1,300", "14 kg", "2022", "green", "Voe", "forgives a beginner"):
        assert cell in reply


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        (["what brands do you have?"], "The makers are Tarn, Voe and Skerry."),
        (["a Voe kayak", "which makers are there?"], "The makers are Tarn, Voe and Skerry."),
        (["a Tarn kayak", "what colours are available"], "Among kayaks from Tarn, the colours are red and blue."),
        (["what kinds of kayak do you sell?"], "The types are touring, racing and fishing."),
        (["what is the price range?"], "The price goes from £400 to £1,500."),
        (["a Voe kayak", "how many are there?"], "I have 3 kayaks from Voe."),
        (["how many fishing kayaks do you have?"], "I have 2 fishing kayaks."),
        (["what do touring kayaks cost on average?"], "Across 3 touring kayaks, the average price is £800."),
        (["a touring kayak", "how much would I usually pay?"], "the average price is £800."),
        (["a Voe kayak", "how heavy are they on average"], "the average weight is 25 kg."),
        (["what's the median weight?"], "Across 7 kayaks, the median weight is 24 kg."),
        (["a racing kayak", "what is the median price"], "the median price is £1,400."),
        (["which is cheaper, Avocet or Fulmar?"], "£900 for Avocet and £800 for Fulmar. So it is lower for Fulmar."),
        (["is Eider heavier than Curlew"], "35 kg for Eider and 12 kg for Curlew. So it is higher for Eider."),
        (["Avocet, Eider or Dunlin: which is newer?"], "So it is later for Dunlin."),
        (["Avocet vs Bittern", "which is lighter?"], "So it is lower for Bittern."),
        (["a racing kayak", "which is cheaper?"], "So it is lower for Dunlin."),
        (["which is lighter, Tarn or Voe?"], "19 kg on average for kayaks from Tarn (12 kg to 24 kg) and 25 kg on"),
        (["compare Avocet and Eider", "how much is the second one?"], "£500"),
        (["which is cheapest, Avocet or Fulmar?"], "So it is lower for Fulmar."),
        (["which should I get, Avocet or Curlew?"], "Avocet (£900, touring, 2019, weight 24 kg) and Curlew (£1,500,"),
        (["which makers make racing kayaks?"], "Among racing kayaks, the makers are Tarn and Voe."),
        (["how much are the touring kayaks?"], "the price goes from £700 to £900."),
        (["the average price of a Tarn kayak", "and Voe?"], "Across 3 kayaks from Voe, the average price is £866.67."),
        (["which is lighter on average, Tarn or Voe?"], "So it is lower for kayaks from Tarn."),
        (["what colors do you have?"], "The colours are red, blue and green."),
        (["a kayak from 2022"], "kayaks from 2022"),
    ],
)
def test_questions_about_several_rows_are_answered_from_them(say, lines, words):
    answer = say(*lines)
    assert words in answer.reply
    assert (answer.unused, answer.unsure) == ([], False)


def test_a_comparison_leaves_the_search_alone_and_reports_a_side_that_it_lacks(say):
    answer = say("a touring kayak", "which is cheaper, Avocet or Zeppelin?")
    assert (answer.state, answer.unused) == ({"kayak": {"type": "touring"}}, ["Zeppelin"])
    assert "£900 for Avocet." in answer.reply
    assert "lower" not in answer.reply


def test_a_comparative_that_fits_no_column_is_reported(say):
    answer = say("is Avocet more comfortable than Eider?")
    assert (answer.unused, named(answer)) == (["more comfortable"], ["Avocet", "Eider"])
    assert "So it is" not in answer.reply


@pytest.mark.parametrize(
    ("line", "order"),
    [
        ("which is the lightest?", Order("kayak.weight_kg")),
        ("your newest kayak", Order("kayak.year", descending=True)),
        ("the most expensive one", Order("kayak.price", descending=True)),
        ("least expensive first", Order("kayak.price")),
        ("which has the best price", Order("kayak.price")),
        ("the highest weight", Order("kayak.weight_kg", descending=True)),
    ],
)
def test_a_superlative_finds_its_column(say, line, order):
    assert say(line).order == order


def test_anything_cheaper_goes_below_the_row_on_offer(say):
    answer = say("tell me about Bittern", "anything cheaper?")
    assert (answer.state, named(answer)) == ({"kayak": {"price": {"lt": 700}}}, ["The Lightest Touch", "Eider"])
    assert say("tell me about Bittern", "anything cheaper?", "undo").state == {"kayak": {"name": "Bittern"}}
    assert named(say("something lighter than Bittern")) == ["Curlew", "Dunlin"]


def test_with_nothing_cheaper_the_search_stands(say):
    answer = say("the cheapest racing kayak", "anything cheaper?")
    assert answer.state == {"kayak": {"type": "racing"}}
    assert "no racing kayaks with a lower price" in answer.reply


def test_an_opening_is_greeted_only_if_it_is_understood(say):
    greetings = ("Hello!", "Hi there!", "Welcome!")
    for line, is_understood in [("good morning", True), ("I need a kayak", True), ("um, the thing", False)]:
        answer = say(line)
        assert (answer.reply.startswith(greetings), answer.unsure) == (is_understood, not is_understood)


def test_help_says_how_to_search_and_to_book(say):
    reply = say("help").reply
    for words in ("show me more", "what types do you have?", '"hire it"', "the boathouse"):
        assert words in reply


@pytest.mark.parametrize(
    ("aside", "words"),
    [
        ("help", "not finished"),
        ("what makers are there", "Tarn, Voe and Skerry"),
        ("tell me more", "2019"),
        ("list them", "Avocet"),
        ("which is cheaper, Eider or Fulmar", "lower for Eider"),
        ("can I bring my dog", "Dogs may come aboard."),
        ("can I cancel?", "until noon"),
    ],
)
def test_a_booking_goes_on_after_a_question(say, aside, words):
    answer = say("hire Avocet tomorrow", aside)
    assert words in answer.reply
    assert answer.reply.endswith("What name should the hire be under?")
    assert not answer.unsure
    assert (
        "for Avocet (date: Tuesday 5 January 2027; name: Ada Lee)"
        in say("hire Avocet tomorrow", aside, "Ada Lee").reply
    )


def test_the_owners_answer_does_not_take_the_place_of_a_command(say):
    assert "have not made" in say("hire Avocet tomorrow", "cancel").reply


@pytest.mark.parametrize(
    ("line", "answer"),
    [
        ("could I bring my dogs?", "Dogs may come aboard."),
        ("pets?", "Dogs may come aboard."),
        ("is delivery extra? how much does it cost", "Delivery is free."),
        ("can I bring my cat?", None),
        ("how much does it cost?", None),
    ],
)
def test_the_owners_answers_go_to_their_own_questions(say, line, answer):
    reply = say("tell me about Avocet", line).reply
    assert [it for it in ("Dogs may come aboard.", "Delivery is free.") if it in reply] == [answer] * bool(answer)


def test_a_question_for_the_owner_may_come_with_a_search(say):
    answer = say("are pets allowed in a fishing kayak?")
    assert answer.reply.startswith("Dogs may come aboard.")
    assert named(answer) == ["Eider", "The Lightest Touch"]


def test_a_blank_answer_is_refused(tmp_path):
    (tmp_path / "kayaks.csv").write_text(KAYAKS, encoding="utf-8")
    (tmp_path / "domain.toml").write_text(
        '[tables.kayak]\nfile = "kayaks.csv"\n[[faq]]\nquestion = "Why?"\nanswer = " "'
    )
    with pytest.raises(SlotwiseError, match=r"faq.*blank"):
        Assistant(tmp_path)


def test_the_tracker_is_not_given_the_list_to_read(bot):
    chat = bot.conversation()
    assert "Bittern" in chat.say("a kayak under £1,000").reply
    chat.say("a red one")
    assert "£1,000" in chat.insight().heard.system
    assert "Bittern" not in chat.insight().heard.system
