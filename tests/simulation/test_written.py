"""Written conversations: their notation, and how they are played over a drawn table."""

import pytest

from slotwise import SlotwiseError
from slotwise.dialogue import flatten, scalars
from slotwise.simulation import Behaviour, made_up_databases, written
from slotwise.simulation.scripts import parse_script, scripts_about
from slotwise.simulation.specs import all_subjects

KAYAK = """
[kayak]
nouns = "kayak"
tables = "kayaks"
rows = "{product}"
common = ""
columns.cost = { names = "cost", range = [100, 900, 50] }
columns.hull = { names = "hull", values = "cedar; plastic; carbon; canvas; birch; steel; reed" }
columns.rudder = { names = "rudder", feature = "a rudder" }
columns.extras = { names = "extras", several = true, values = "paddle; skirt; bag" }
"""
NEAT = Behaviour(typos=0, hesitation=0, false_start=0)


@pytest.fixture
def play(tmp_path):
    def played(script):
        (tmp_path / "boats.toml").write_text(KAYAK)
        (tmp_path / "boats.txt").write_text(f"# A comment\n## kayak\n{script}\n")
        databases = made_up_databases(30, seed=0, specs=tmp_path, several_tables=0)
        return [dialogue for database in databases for dialogue in written(database, 5, seed=0, behaviour=NEAT)]

    return played


def constraints(labels):
    return {key.partition(".")[2].lower(): value for key, value in flatten(labels.state).items()}


def test_every_packaged_conversation_can_be_read():
    assert sum(len(scripts_about(it.file, it.name)) for it in all_subjects().values()) > 12_000


def test_labels_add_up_over_the_messages(play):
    script = (
        "[a grand|cost <=] tops, steerable {rudder = yes} // a [paddle|extras] and a [bag|extras] // oops {undo}"
        " // any price {any cost}, no matter the steering {clear rudder}"
        " // afresh {restart} // cheapest {least cost} {ask hull}"
    )
    labels = play(script)[0].labels
    first = {"cost": {"lte": 1000}, "rudder": True}
    assert [item.lower() for item in constraints(labels[1])["extras"]["all_of"]] == ["paddle", "bag"]
    assert [constraints(labels[at]) for at in (0, 2, 3, 4, 5)] == [first, first, {"cost": "dontcare"}, {}, {}]
    assert [it.acts for it in labels] == [(), (), ("undo",), (), ("restart",), ()]
    assert (labels[5].order[-4:].lower(), labels[5].requests[0][-4:].lower()) == ("cost", "hull")


def test_values_are_exchanged_in_the_text_and_the_labels_alike(play):
    dialogues = play("[cedar|hull] from [200|cost >=] to [400|cost <=] // not cedar, [birch|hull]")
    for dialogue in dialogues:
        (old, new), texts = map(constraints, dialogue.labels), [turn.user.lower() for turn in dialogue.turns]
        assert old["cost"]["gte"] < old["cost"]["lte"]
        assert all(str(item).lower() in texts[0] for value in old.values() for item in scalars(value))
        assert texts[1].replace(",", "").startswith(f"not {old['hull']} {new['hull']}".lower())
    assert len({str(constraints(it.labels[0])).lower() for it in dialogues}) > 10


def test_a_paraphrase_is_played_only_where_the_table_has_its_value(play):
    dialogues = play("[wooden|hull = cedar]")
    assert 0 < len(dialogues) < 30
    assert {constraints(it.labels[0])["hull"].lower() for it in dialogues} == {"cedar"}


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("[red|colour", "no partner"),
        ("[red|hue]", "unknown column"),
        ("[scarlet|colour = rouge]", "unknown value"),
        ("[red|colour <]", "cannot take <"),
        ("[lots|price]", "not one clear number"),
        ("[cool|aircon]", "yes/no column"),
    ],
)
def test_a_wrong_label_is_refused(script, cause):
    with pytest.raises(SlotwiseError, match=cause):
        parse_script(script, all_subjects()["car"].columns)
