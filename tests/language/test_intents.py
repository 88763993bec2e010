import pytest

from slotwise.language.attributes import Attributes
from slotwise.language.intents import IntentReader
from slotwise.tables import Table

ENGLISH = ("title", "publisher", "genre", "price", "average rating", "pages", "year")
CHINESE = ("书名", "出版社", "类型", "价格", "评分", "页数", "年份")
CELLS = [("Moss", "Quill", "poetry", 9, 4.5, 90, 1999), ("Fern", "Slate", "travel", 12, 3.5, 300, 2010)]


def reader(text, language, names=()):
    rows = [dict(zip(CHINESE if language == "zh" else ENGLISH, cells, strict=True)) for cells in CELLS]
    domain = Table.from_rows("图书" if language == "zh" else "books", rows, language=language).domain
    return IntentReader(text, Attributes(domain, language), language, names)


def gist(text, language):
    if (reading := reader(text, language).reading) is None:
        return None
    sides = [text[start:end].strip() for start, end in reading.sides]
    return (reading.name, *filter(None, [reading.slot and reading.slot.name, reading.number]), *sides)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Can you help me?", ("help",)),
        ("ok, next five please", ("more", 5)),
        ("what have you got?", ("list",)),
        ("top 3 travel books", ("list", "average rating", 3)),
        ("what sort of genres have you got", ("values", "genre")),
        ("how many publishers do you stock?", ("values", "publisher")),
        ("how many poetry books are over 100 pages?", ("count",)),
        ("how long is a typical travel book?", ("average", "pages")),
        ("what's the average rating of 2010 books", ("average", "average rating")),
        ("what do their pages add up to?", ("total", "pages")),
        ("which has fewer pages: Moss or Fern?", ("compare", "pages", "Moss", "Fern")),
        ("what's the difference between Moss and Fern", ("compare", "Moss", "Fern")),
        ("Moss or Fern, which costs less?", ("compare", "price", "Moss", "Fern")),
        ("which is rated higher Moss or Fern", ("compare", "average rating", "Moss", "Fern")),
        ("which came out first, Moss or Fern?", ("compare", "year", "Moss", "Fern")),
        ("who is your most popular publisher", ("values", "publisher")),
        ("have you got a shorter one", ("beyond", "pages")),
        ("anything newer than Moss?", ("beyond", "year", "Moss")),
    ],
)
def test_english_intents(text, expected):
    assert gist(text, "en") == expected


@pytest.mark.parametrize(
    "text",
    [
        "help me find a travel book",
        "show me 5 star books",
        "show me one with more than 200 pages",
        "2 more",
        "what genre is Moss?",
        "what year do you have it down as?",
        "how many pages does Moss have?",
        "books with an average rating over 4",
        "average rating of 4 or more",
        "which has the highest average rating?",
        "which books are cheaper than 10 pounds or about travel?",
        "rated 4 or better",
        "what is the total price?",
    ],
)
def test_searches_and_questions_about_a_row_have_no_intent(text):
    assert gist(text, "en") is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("你能做什么？", ("help",)),
        ("再来五本", ("more", 5)),
        ("都列出来", ("list",)),
        ("详细介绍一下", ("details",)),
        ("有哪些出版社的图书", ("values", "出版社")),
        ("一共有多少本？", ("count",)),
        ("平均价格是多少", ("average", "价格")),
        ("青苔和蕨哪本便宜", ("compare", "价格", "青苔", "蕨")),
        ("青苔还是蕨，哪个评分高？", ("compare", "评分", "青苔", "蕨")),
        ("有没有便宜一点的", ("beyond", "价格")),
        ("这本多少钱", None),
        ("我要便宜的", None),
    ],
)
def test_chinese_intents(text, expected):
    assert gist(text, "zh") == expected


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("the best rated one", "en", ("average rating", True)),
        ("the fewest number of pages", "en", ("pages", False)),
        ("the most affordable", "en", ("price", False)),
        ("which costs the least", "en", ("price", False)),
        ("the oldest", "en", ("year", False)),
        ("at most pages 100", "en", None),
        ("what is the best way to pay?", "en", None),
        ("it need not be the cheapest", "en", None),
        ("the heaviest", "en", None),
        ("评分最高的是哪本", "zh", ("评分", True)),
        ("最便宜的", "zh", ("价格", False)),
        ("最好是旅行类的", "zh", None),
    ],
)
def test_superlatives(text, language, expected):
    degree = reader(text, language).superlative
    assert (degree and (degree.slots[0].name, degree.descending)) == expected


def test_a_header_of_two_words_run_together_is_found_by_the_first():
    domain = Table.from_rows("sweets", [{"name": "Fudge", "sugarshare": 4}, {"name": "Mint", "sugarshare": 2}]).domain
    degree = IntentReader("the least sugar", Attributes(domain, "en"), "en").superlative
    assert (degree.slots[0].name, degree.descending) == ("sugarshare", False)


def test_a_name_holds_no_cue():
    assert reader("The Longest Day", "en").superlative
    assert reader("The Longest Day", "en", [(0, 15)]).superlative is None
