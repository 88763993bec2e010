"""CrossWOZ, as its benchmark scores it and as searches, and Chase."""

import json
import zipfile

import pytest

from slotwise import SlotwiseError
from slotwise.corpora import load_corpus

HOTEL = {
    "名称": "青松旅店",
    "酒店类型": "经济型",
    "酒店设施": ["健身房", "酒吧"],
    "价格": 180,
    "评分": 4.6,
    "电话": "1",
}
TRACKED = "名称 门票 游玩时间 评分 周边景点 周边餐馆 周边酒店 推荐菜 人均消费 酒店类型 酒店设施 价格 出发地 目的地"


def exchange(user, acts, system="好的。", offered=(), goal=1, query=()):
    blank = dict.fromkeys(TRACKED.split(), "")
    state = dict.fromkeys(["景点", "餐馆", "地铁", "出租"], blank) | {"酒店": blank | dict(query)}
    return [
        {"content": user, "dialog_act": acts, "user_state": [[goal, "酒店", "名称", "", True]]},
        {"content": system, "dialog_act": [hotel("名称", it) for it in offered], "sys_state_init": state},
    ]


def hotel(slot, value=""):
    return ["Inform" if value else "Request", "酒店", slot, value]


@pytest.fixture
def crosswoz(lay_out, data_home):
    search = [hotel("价格", "100-200元"), hotel("评分", "4.5分以上"), hotel("酒店设施-健身房", "是"), hotel("名称")]
    messages = [
        *exchange(
            "要100到200元、4.5分以上、有健身房的", search, "青松旅店。", ["青松旅店"], query={"评分": "4.5分以上"}
        ),
        *exchange("青松旅店有酒吧吗", [hotel("酒店设施-酒吧"), ["Inform", "餐馆", "名称", "酒吧"]]),
        *exchange("再找一家经济型的", [hotel("酒店类型", "经济型")], goal=2),
        *exchange("300元的也行", [], goal=2),
        *exchange("打车去", [["Request", "出租", "车牌", ""]], goal=2),
        *exchange("谢谢", [["General", "thank", "none", "none"]], goal=2),
    ]
    rows = {"attraction": {"名称": "小山"}, "restaurant": {"名称": "酒吧"}, "hotel": HOTEL, "metro": {"名称": "小山"}}
    folder = lay_out({f"database/{table}_db.json": [[row["名称"], row]] for table, row in rows.items()}, "crosswoz")
    with zipfile.ZipFile(folder / "val.json.zip", "w") as archive:
        archive.writestr("val.json", json.dumps({id_: {"messages": messages} for id_ in "12"}))
    return folder


def test_crosswoz_has_the_wizards_query_as_its_state(crosswoz):
    corpus = load_corpus("crosswoz")
    assert (corpus.splits, corpus.caveat, corpus.schema.language) == (("dev",), "partial copy", "zh")
    assert sum(slot.informable for slot in corpus.schema.slots.values()) == 26
    first = corpus.split("dev")[0]
    assert (first.labels[0].state, first.turns[1].system) == ({"酒店": {"评分": "4.5分以上"}}, "青松旅店。")
    assert (first.labels[1].requests, first.labels[-1].acts) == (("酒店.酒店设施",), ("thanks",))
    assert corpus.tables["酒店"][0]["酒店设施"] == "健身房、酒吧"


def test_crosswoz_reads_train_where_there_is_one(crosswoz):
    messages = exchange("找个好的", [], query={"评分": "4分以上"})
    (crosswoz / "train.json").write_text(json.dumps({"3": {"messages": messages}}))
    corpus = load_corpus(crosswoz)
    assert (corpus.splits, corpus.schema.slots["酒店.评分"].values) == (("train", "dev"), ("4分以上",))


def test_a_damaged_split_is_named(crosswoz):
    (crosswoz / "val.json.zip").write_text("cut short")
    with pytest.raises(SlotwiseError, match=r"val\.json\.zip: not a whole zip file"):
        load_corpus("crosswoz").split("dev")


def test_crosswoz_search_types_what_the_user_said_and_never_reads_test(crosswoz):
    (crosswoz / "test.json").write_text("not to be read")
    corpus = load_corpus("crosswoz-search")
    assert corpus.splits == ("train", "dev")
    assert (corpus.schema.slots["酒店.价格"].type, corpus.schema.slots["酒店.酒店设施"].multiple) == ("number", True)
    first, second, thanks = corpus.split("train")
    said = {"价格": {"gte": 100, "lte": 200}, "评分": {"gte": 4.5}, "酒店设施": "健身房"}
    assert [it.state for it in first.labels] == [{"酒店": said}, {"酒店": said | {"名称": "青松旅店"}}]
    assert [it.requests for it in first.labels] == [(), ("酒店.酒店设施",)]
    assert [it.state for it in second.labels] == [{"酒店": {"酒店类型": "经济型"}}]
    assert [turn.user for turn in thanks.turns] == ["谢谢"]


def test_chase_follows_a_state_while_its_queries_are_plain(lay_out):
    def unit(column):
        return [0, [0, column, False], None]

    def turn(text, where, select=2, linked=(), **more):
        conditions = [part for column, op, value in where for part in ("and", [False, op, unit(column), value, None])]
        sql = dict.fromkeys(["except", "intersect", "union", "groupBy", "having", "orderBy"], ())
        sql |= {"from": {"table_units": []}, "select": [False, [[0, unit(select)]]], "where": conditions[1:], **more}
        links = [{"type": "column", "entity": {"columnId": column}} for column in linked]
        return {"utterance": text, "sql": sql, "schema_linking": links}

    cheap, away = (3, 4, 50.0), (4, 7, '"北京"')
    turns = [
        turn("票价低于五十的", [cheap]),
        turn("不要北京的", [cheap, away]),
        turn("最贵的在哪个城市", [cheap, away], 4, [4], orderBy=["desc", [unit(3)]]),
        turn("按城市分组", [], groupBy=[[0, 4, False]]),
        turn("那些呢", [cheap]),
        turn("上海的", [(4, 2, '"上海"')]),
    ]
    database = {
        "db_id": "演出",
        "table_names": ["剧目", "剧院"],
        "column_names": [[-1, "*"], [0, "剧目id"], [0, "名称"], [0, "票价"], [1, "城市"], [1, "名称"]],
        "column_types": ["text", "number", "text", "number", "text", "text"],
        "foreign_keys": [],
    }
    split = [{"database_id": "演出", "interaction": turns}]
    corpus = load_corpus(lay_out({"chase_tables.json": [database], "chase_train.json": split, "chase_dev.json": split}))
    assert [slot.name for slot in corpus.schema.domains[0].slots] == ["剧目名称", "票价", "城市", "剧院名称"]
    first, second = corpus.split("train")
    both = {"票价": {"lt": 50}, "城市": {"none_of": ["北京"]}}
    assert [(it.state["演出"], it.requests, it.order) for it in first.labels] == [
        ({"票价": {"lt": 50}}, (), ""),
        (both, (), ""),
        (both, ("演出.城市",), "-演出.票价"),
    ]
    assert [it.state for it in second.labels] == [{"演出": {"城市": "上海"}}]
