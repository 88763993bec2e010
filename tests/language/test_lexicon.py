import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slotwise.language import Lexicon, Match

VALUES = [
    *[
        "north",
        "west",
        "centre",
        "cheap",
        "moderate",
        "guesthouse",
        "museum",
        "swimming pool",
        "soup",
        "car",
        "4",
        "22",
    ],
    *["indian", "north indian", "portuguese", "TR1234", "16 GB", "C", "C++", "$$", "Café Zoë", "the old mill"],
    *["juniper guest house", "harbour view bed and breakfast", "port ellen kings quay", "kings orchard"],
    *["diner two two", "St. Anne's College", "thornbury science museum", "the gandhi"],
]
LEXICON = Lexicon((value, value) for value in VALUES)


def found(text, lexicon=LEXICON):
    return {(match.key, text[match.start : match.end], match.quality) for match in lexicon.find(text)}


@pytest.mark.parametrize(
    ("wording", "value", "quality"),
    [
        ("NORTH", "north", "exact"),
        ("guest house", "guesthouse", "exact"),
        ("swimmingpool", "swimming pool", "exact"),
        ("cafe zoe", "Café Zoë", "exact"),
        ("st annes college", "St. Anne's College", "exact"),
        ("harbour view bed & breakfast", "harbour view bed and breakfast", "exact"),
        ("four", "4", "exact"),
        ("twenty-two", "22", "exact"),
        ("diner 2 2", "diner two two", "exact"),
        ("16gb", "16 GB", "exact"),
        ("tr 1234", "TR1234", "exact"),
        ("old mill", "the old mill", "exact"),
        ("The Old Mill", "the old mill", "exact"),
        ("$$", "$$", "exact"),
        ("chaep", "cheap", "near"),
        ("wets", "west", "near"),
        ("portugese", "portuguese", "near"),
        ("portugal", "portuguese", "near"),
        ("ghandi", "the gandhi", "near"),
        ("moderately", "moderate", "near"),
        ("cheaper", "cheap", "near"),
        ("northern", "north", "near"),
        ("center", "centre", "near"),
        ("centrally", "centre", "near"),
        ("cars", "car", "near"),
        ("guest houses", "guesthouse", "near"),
        ("swiming pools", "swimming pool", "near"),
        ("thornbery science musuem", "thornbury science museum", "near"),
        ("juniper", "juniper guest house", "partial"),
        ("kings quay", "port ellen kings quay", "partial"),
        ("thornbury museum", "thornbury science museum", "partial"),
        ("thornbury natural science museum", "thornbury science museum", "partial"),
        ("science museum in thornbury", "thornbury science museum", "partial"),
        ("harbor view", "harbour view bed and breakfast", "partial"),
    ],
)
def test_a_wording_is_found_once_with_its_span_and_quality(wording, value, quality):
    matches = found(f"Hm, maybe {wording}, please.")
    assert {match for match in matches if match[0] == value} == {(value, wording, quality)}


@pytest.mark.parametrize(
    "text",
    ["17:04", "4.5", "TR4", "4pm", "2 2 2", "TR1235", "the best", "worth it", "I don't care", "so up", "the and"],
)
def test_lookalikes_are_not_values(text):
    assert {key for key, _, _ in found(text)} <= {"diner two two"}


def test_a_number_is_found_before_a_word():
    assert found("4star") == found("4-star") == {("4", "4", "exact")}


def test_a_lone_letter_is_not_an_optional_article():
    lexicon = Lexicon([("A-level", "A-level")])
    assert found("any level", lexicon) == {("A-level", "level", "near")}
    assert found("a level maths", lexicon) == {("A-level", "a level", "exact")}


def test_symbols_tell_values_apart():
    assert found("c++") == {("C++", "c++", "exact")}


def test_short_matches_stay_inside_long_ones():
    assert {key for key, _, _ in found("north indian")} == {"north", "indian", "north indian"}


def test_part_of_a_whole_name_is_not_short_for_another():
    assert found("kings orchard") == {("kings orchard", "kings orchard", "exact")}


def test_keys_and_wordings_are_many_to_many():
    lexicon = Lexicon([("ely", ("from", 1)), ("Ely", ("to", 1)), ("ely station", ("to", 1)), ("", "blank")])
    assert set(lexicon.find("ely station or ely")) == {
        Match(("from", 1), 0, 3, "exact"),
        Match(("to", 1), 0, 11, "exact"),
        Match(("from", 1), 15, 18, "exact"),
        Match(("to", 1), 15, 18, "exact"),
    }


@pytest.mark.parametrize(
    ("language", "text", "value"),
    [
        ("de", "ein teures Lokal", "teuer"),
        ("de", "eher im östlichen Viertel", "Osten"),
        ("de", "nah am Stadtzentrum", "Zentrum"),
        ("it", "piatti economici", "economico"),
        ("it", "qualcosa all'italiana", "italiano"),
        ("zh", "我想吃川菜吧", "川菜"),
        ("fi", "jotain italialaista", "italialainen"),
    ],
)
def test_other_languages(language, text, value):
    assert [match.key for match in Lexicon([(value, value)], language).find(text)] == [value]


def test_a_word_shared_by_many_names_needs_a_neighbour():
    lexicon = Lexicon(
        (f"acme {kind} model {size}", (kind, size)) for kind in ("bolt", "nut") for size in range(100, 200)
    )
    assert lexicon.find("anything by acme") == []
    assert {match.key for match in lexicon.find("model 150")} == {("bolt", 150), ("nut", 150)}


PIECES = st.lists(st.sampled_from([*" ".join(VALUES).split(), "&", "'s", "-", "\u0301", "川"]), max_size=12)


@settings(derandomize=True, deadline=None)
@given(st.text() | PIECES.map(" ".join) | PIECES.map("".join))
def test_matches_lie_in_the_text_and_never_overlap_for_one_key(text):
    ends = {}
    for match in LEXICON.find(text):
        assert ends.get(match.key, 0) <= match.start < match.end <= len(text)
        ends[match.key] = match.end


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(categories=["L", "N", "P", "Zs", "Mn"])), st.sampled_from(["en", "de", "zh"]))
def test_any_wording_finds_itself(tail, language):
    wording = f"x{tail}"
    assert "exact" in [match.quality for match in Lexicon([(wording, 1)], language).find(wording)]
