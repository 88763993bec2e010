"""Chinese from end to end, short of a trained tracker. Today is Monday 4 January 2027."""

import json
from datetime import datetime

import pytest
from typer.testing import CliRunner

from slotwise import Assistant
from slotwise.cli.main import app
from slotwise.dialogue import Belief, Tracker, flatten, scalars
from slotwise.domains import load_domain
from slotwise.language import find_quantities
from slotwise.language.mentions import MentionFinder
from slotwise.language.phrasebook import load_phrasebook
from slotwise.simulation import Behaviour, open_domain, simulate
from slotwise.simulation.phrases import rules_of
from slotwise.systems import Model
from slotwise.tables.settings import fields_of

MONDAY = datetime(2027, 1, 4, 10)
COURSES = """\
课程一览
编号,名称,类别,费用,开课日期,上课时间,是否含教材,电话
K1,水墨入门,美术,"1,200元",2027年1月5日,19:00,是,0000-5550001
K2,二胡初级,音乐,800元,2027年1月9日,09:30,否,0000-5550002
K3,三弦进阶,音乐,待定,2027年2月1日,14:15,是,0000-5550003
K4,篆刻体验,美术,15000元,2027年1月6日,20:00,否,0000-5550004
合计,,,17000,,,,
"""


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("三百五以下", [350]),
        ("不超过1.5万", [15000]),
        ("评分四点五分以上", [4.5]),
        ("300到500元", [300, 500]),
        ("两三百", []),
        ("5千克", [5]),
        ("下周三下午三点半", ["2027-01-13", "15:30"]),
        ("周五三点两个人", ["2027-01-08", "15:00", "03:00", 2]),
        ("明天早上八点一刻", ["2027-01-05", "08:15"]),
        ("今晚七点四十", ["2027-01-04", "19:40"]),
        ("十二月二十五号", ["2027-12-25"]),
        ("2026年2月30日", []),
        ("地铁2号线", [2]),
    ],
)
def test_numbers_times_and_dates(text, values):
    assert [quantity.value for quantity in find_quantities(text, "zh", MONDAY)] == values


def test_its_phrasebooks_have_all_that_the_english_ones_do():
    english, chinese = (load_phrasebook(language, "replies") for language in ("en", "zh"))
    assert english["words"].keys() == chinese["words"].keys()
    for message, wordings in english["messages"].items():
        assert set().union(*map(fields_of, chinese["messages"][message])) <= set().union(*map(fields_of, wordings))
    for book in ("user", "operator"):
        english, chinese = (dict(rules_of(load_phrasebook(language, book)["say"])) for language in ("en", "zh"))
        assert english.keys() - chinese.keys() <= {"are_there", "time.12:00"}


@pytest.fixture
def courses(tmp_path):
    (table := tmp_path / "课程表.csv").write_text(COURSES, encoding="gb18030")
    CliRunner().invoke(app, ["init", str(table), "--language", "zh", "--out", str(tmp_path / "domain.toml")])
    return tmp_path / "domain.toml"


def test_a_table_is_read_by_its_own_words(courses):
    database = load_domain(courses).database
    (domain,) = database.schema.domains
    assert (domain.label, domain.key, database.count(domain.name, {})) == ("课程", ("编号",), 4)
    (row,) = database.rows(domain.name, {}, limit=1)
    assert list(row.values()) == ["K1", "水墨入门", "美术", 1200, "2027-01-05", "19:00", True, "0000-5550001"]


@pytest.mark.parametrize("name", ["hotels_zh", "courses"])
def test_whatever_the_simulated_user_says_of_a_listed_value_or_quantity_is_found(name, courses):
    database, book = open_domain(courses if name == "courses" else name)
    finder, checked = MentionFinder(database.schema, 0), 0
    for dialogue in simulate(database, 80, seed=0, phrasebook=book, behaviour=Behaviour(typos=0, unknown_value=0)):
        for turn, labels in zip(dialogue.turns, dialogue.labels, strict=True):
            assert not {*"{}()|"} & {*turn.user, *turn.system}
            for key, (start, end) in labels.spans.items():
                found = {
                    it.entry.value for it in finder.mentions(turn.user, turn.now) if it.start < end and start < it.end
                }
                is_kept = not found.isdisjoint(scalars(flatten(labels.state).get(key, "dontcare")))
                # A value that is being withdrawn has a span too.
                assert is_kept or turn.user[start:end] in found, turn.user
                checked += 1
    assert checked > 150


class Naming(Tracker):
    def track_batch(self, contexts):
        return [Belief({"课程表": {"名称": "二胡初级"}}) for _ in contexts]


def test_a_booking(courses):
    slots = {"日期": "date", "人数": "number", "姓名": "name", "电话": "phone"}
    with courses.open("a", encoding="utf-8") as file:
        file.write('[actions."预约"]\nverbs = ["预约", "报名"]\n')
        file.writelines(f'slots.{json.dumps(name)} = {{ type = "{kind}" }}\n' for name, kind in slots.items())
    model = Model(Naming(), load_domain(courses).schema)
    chat = Assistant(courses, model, now=MONDAY, store=courses.with_name("store.sqlite")).conversation()
    replies = [chat.say(line).reply for line in ("我想报名二胡初级，下周六", "两个", "我叫王小明，电话13800000000")]
    assert replies[0] == "好的，为您预约二胡初级。人数是多少？"
    assert "（日期：2027年1月16日星期六；人数：2；姓名：王小明；电话：13800000000）" in replies[-1]
    assert chat.say("不对").booking is None
    chat.say("人数改成3")
    assert chat.say("好的，确认").booking.details["人数"] == 3
