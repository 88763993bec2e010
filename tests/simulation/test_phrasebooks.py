import pytest

from slotwise.errors import SlotwiseError
from slotwise.simulation import read_phrasebooks, simulate


def said(database, tmp_path, toml, system="assistant"):
    (tmp_path / "more.toml").write_text(toml)
    book = read_phrasebooks("en", [tmp_path / "more.toml"])
    dialogues = simulate(database, 60, seed=0, phrasebook=book, system=system)
    return [(turn, labels) for it in dialogues for turn, labels in zip(it.turns, it.labels, strict=True)]


def test_templates_join_their_rule_and_are_labelled_by_it(seaside, tmp_path):
    turns = said(seaside, tmp_path, f"[say]\nanother = {['(avast|belay), {sea}'] * 20}\nsea = 'me hearty'")
    others = [turn.user.lower() for turn, labels in turns if "another" in labels.acts]
    assert any("hearty" in text for text in others)
    assert any("hearty" not in text for text in others)
    assert all("another" in labels.acts for turn, labels in turns if "hearty" in turn.user.lower())


def test_a_tables_wording_serves_the_user_and_the_operator(seaside, tmp_path):
    toml = "[tables.huts]\nnouns = 'shack'\ncolumns.shore = { after = 'moored at {v}', question = 'Whither?' }"
    turns = said(seaside, tmp_path, toml, "operator")
    assert any("shack" in turn.user for turn, _ in turns)
    assert any(turn.system == "Whither?" for turn, _ in turns)
    assert any(turn.user[: labels.spans.get("huts.shore", [0])[0]].endswith("moored at ") for turn, labels in turns)


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("[say]\nthank = ['ta']", "more.toml: say: unknown rule 'thank'.*thanks"),
        ("[say]\nthanks = ['ta {mate}']", r"more.toml: say.thanks: \{mate\} is neither"),
        ("[say]\nthanks = ['(ta|cheers']", "say.thanks: the brackets"),
        ("[say]\nthanks = []", "say.thanks has an empty template"),
        ("[say]\nthanks = [3]", "say.thanks.0: .*string"),
        ("[say]\nthanks = ['{grateful}']", "calls itself"),
        ("[say]\nhello = ['{v}', '{v}', '{v}']", r"has \{v\}, which is no rule, and no field there"),
        ("[sey]", "unknown key 'sey'"),
        ("[say", "not valid TOML"),
        ("[tables.hut]", "unknown table 'hut'.*huts"),
        ("[tables.huts.columns.color]", "unknown column 'color'.*colour"),
        ("[tables.huts.columns.colour]\nafterr = ''", "unknown key 'afterr'"),
    ],
)
def test_a_mistake_is_named(seaside, tmp_path, toml, message):
    with pytest.raises(SlotwiseError, match=message):
        said(seaside, tmp_path, toml)
