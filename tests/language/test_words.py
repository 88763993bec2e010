import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slotwise.language.words import fold_with_origins, folded_words, split_words


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("King’s Café & Bar", "en", "kings cafe and bar"),
        ("Cafe\u0301s, STRAẞE", "de", "cafes strasse"),
        ("Salz & Pfeffer", "de-AT", "salz und pfeffer"),
        ("dell'est", "it", "dell est"),
        ("four 4-star 4star", "en", "4 4 star 4 star"),
        ("17:05 4.5 TR5 5pm", "en", "17:05 4.5 tr5 5pm"),
        ("two two, twenty-one, one hundred and six", "en", "2 2 21 106"),
        ("one hundred and two hundred", "en", "100 and 200"),
        ("C++ or C#, $$ or $5", "en", "c++ or c# $$ or 5"),
        ("要２个wifi", "zh", "要 2 个 wifi"),
    ],
)
def test_words_are_folded(text, language, expected):
    assert [word.text for word in split_words(text, language)] == expected.split()


@settings(derandomize=True, deadline=None)
@given(st.text() | st.lists(st.sampled_from(["one", "hundred", "and", " ", "\n ", "ß", "&", "½", "ʼ"])).map("".join))
def test_words_and_folded_text_point_into_the_original(text):
    words = split_words(text)
    edges = [edge for word in words for edge in (word.start, word.end)]
    assert edges == sorted(edges)
    assert all(word.text and word.start < word.end <= len(text) for word in words)

    folded, origins = fold_with_origins(text, words)
    assert len(origins) == len(folded) + 1
    assert origins == sorted(origins)
    assert origins[-1] == len(text)


PIECES = [
    " ",
    " ",
    "\u00a0",
    "-",
    "twenty",
    "one",
    "hundred",
    "and",
    "&",
    "King's",
    "4",
    "star",
    "$",
    "千",
    "元",
    "过",
    "é",
]


@given(st.lists(st.sampled_from(PIECES)).map("".join) | st.text(), st.sampled_from(["en", "zh", "fr"]))
@settings(deadline=None, max_examples=500)
def test_a_name_has_the_words_that_a_message_would(text, language):
    assert folded_words(text, language) == tuple(word.text for word in split_words(text, language))
