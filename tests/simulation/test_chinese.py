"""Made-up databases in Chinese, and the dialogues about them."""

import re

import pytest

from slotwise import SlotwiseError
from slotwise.dialogue import flatten
from slotwise.simulation import Behaviour, made_up_databases, simulate, subjects, written
from slotwise.simulation.scripts import scripts_about
from slotwise.simulation.specs import all_subjects

HAN = re.compile("[\u4e00-\u9fff]")
KAYAK = """
[kayak]
nouns = "皮划艇"
tables = "皮划艇"
rows = "{product}"
columns.cost = { names = "价格", range = [100, 900, 50] }
columns.hull = { names = "材质", values = "雪松; 塑料; 碳纤维; 帆布; 桦木; 钢板" }
columns.rudder = { names = "尾舵", feature = "尾舵" }
"""


@pytest.fixture(scope="module")
def databases():
    return list(made_up_databases(len(subjects("zh")), seed=0, several_tables=0, language="zh"))


@pytest.fixture
def play(tmp_path):
    def played(script, **rates):
        (tmp_path / "boats.toml").write_text(KAYAK, encoding="utf-8")
        (tmp_path / "boats.txt").write_text(f"## kayak\n{script}\n", encoding="utf-8")
        behaviour = Behaviour(**{"typos": 0, "hesitation": 0, "false_start": 0} | rates)
        drawn = made_up_databases(20, seed=0, specs=tmp_path, several_tables=0, language="zh")
        return [dialogue for database in drawn for dialogue in written(database, 1, seed=0, behaviour=behaviour)]

    return played


def constraints(labels):
    return {key.partition(".")[2]: value for key, value in flatten(labels.state).items()}


def test_every_subject_has_conversations_that_can_be_read():
    counts = [len(scripts_about(it.file, it.name, "zh")) for it in all_subjects(None, "zh").values()]
    assert len(counts) >= 70
    assert min(counts) >= 45


def test_tables_are_chinese_and_typed_as_their_specs_say(databases):
    for database in databases:
        (domain,) = database.schema.domains
        assert database.schema.language == "zh"
        for slot in domain.slots[1:]:
            spec = database.wordings[domain.name].columns[slot.name]
            assert (slot.type, slot.multiple) == (spec.slot_type, spec.several)
            assert {str(it).lower() for it in slot.values if spec.values} <= set(map(str.lower, spec.values))


def test_both_sides_speak_chinese_with_no_notation_left(databases):
    for database in databases:
        dialogues = [*simulate(database, 1, seed=0), *written(database, 2, seed=0)]
        assert len(dialogues) == 3
        for turn in (turn for dialogue in dialogues for turn in dialogue.turns):
            assert not re.search(r"[\[\]{}|\u3000]|a/an", turn.user)
            assert not turn.system or HAN.search(turn.system)


def test_values_are_exchanged_though_no_space_sets_them_apart(play):
    dialogues = play("要[雪松|hull]的，[三百|cost <=]以内 // 不是雪松是[桦木|hull]")
    for dialogue in dialogues:
        old, new = map(constraints, dialogue.labels)
        assert old["价格"] == {"lte": 300}
        assert dialogue.turns[1].user.startswith(f"不是{old['材质']}是{new['材质']}")
    assert len({constraints(it.labels[0])["材质"] for it in dialogues}) > 2


def test_keywords_keep_their_spaces(play):
    for dialogue in play("[帆布|hull] 尾舵{rudder = yes}"):
        assert dialogue.turns[0].user.startswith(f"{constraints(dialogue.labels[0])['材质']} 尾舵")


def test_a_slip_is_a_homophone_and_spares_the_denial(play):
    texts = {it.turns[0].user[:6] for it in play("不要带尾舵的{rudder = no}", typos=1)}
    assert texts == {"不药带尾舵的", "不要带尾舵得"}


def test_a_language_without_subjects_is_refused():
    with pytest.raises(SlotwiseError, match="unknown language 'nl'"):
        made_up_databases(1, seed=0, language="nl")
