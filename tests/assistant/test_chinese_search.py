"""Chinese requests over a bare table. The rows and the requests are model-written."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slotwise import Assistant
from slotwise.dialogue import Schema, Tracker
from slotwise.systems import Model

INNS = """\
名称,城市,房型,设施,价格(元),评分,点评数,是否含早,简介
别有洞天客栈,三亚,2室1厅 | 60平米,泳池、免费停车,480,4.8,(1200人评价),是,推窗就是椰林和沙滩
青石小院,大理,1室1厅 | 35平米,花园、免费洗衣,160,4.2,(86人评价),否,白族老宅改成的院子
青石山居,大理,3室2厅 | 120平米,温泉、花园、收费停车,900,4.9,(30000人评价),是,在苍山脚下可以看日落
俄式木屋,漠河,2室1厅 | 70平米,壁炉、收费停车,350,4.5,(410人评价),否,老板娘罗斯会烤面包
海棠湾公寓,三亚,1室1厅 | 42平米,泳池、厨房,260,3.9,(15人评价),否,步行五分钟到沙滩
"""
EVERY = [160, 260, 350, 480, 900]


class Idle(Tracker):
    """It leaves every word to the word lists and the index."""

    def track_batch(self, contexts):
        return [context.previous.standing() for context in contexts]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    (path := tmp_path_factory.mktemp("inns") / "民宿.csv").write_text(INNS, encoding="gb18030")
    return path


@pytest.fixture(scope="module")
def bot(table):
    return Assistant(table, Model(Idle(), Schema(())))


def play(bot, lines):
    chat = bot.conversation()
    return [chat.say(line) for line in lines.split(" / ")][-1]


def prices(answer):
    return [row["价格(元)"] for row in answer.rows]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("三亚的民宿", [260, 480]),
        ("有沒有三亞的", [260, 480]),
        ("青石", [160, 900]),
        ("别有洞天", [480]),
        ("海堂湾公寓", [260]),
        ("想泡温泉", [900]),
        ("三亚市有沙滩的", [260, 480]),
        ("名字里带“木”字的", [350]),
        ("大理和漠河", [160, 350, 900]),
        ("泳池和厨房", [260]),
        ("壁炉、厨房都可以", [260, 350]),
        ("不在三亚的", [160, 350, 900]),
        ("三亚、大理都不要", [350]),
        ("大理的，温泉就算了", [160]),
        ("泳池 / 不是泳池是花园", [160, 900]),
        ("三亚 / 不要三亚了", EVERY),
        ("三亚 / 还是大理吧", [160, 900]),
        ("三亚 / 或者漠河", [260, 350, 480]),
        ("青石 / 不是青石，是海棠", [260]),
        ("三亚 / 大理呢", [160, 900]),
        ("三百以内", [160, 260]),
        ("千元以下，4.5分以上", [350, 480, 900]),
        ("别超过两百块", [160]),
        ("不要400以上的", [160, 260, 350]),
        ("三百多的", [350]),
        ("两三百的", [260]),
        ("100平米以上", [900]),
        ("有哪些含早的民宿", [480, 900]),
        ("70平米以上", [350, 900]),
        ("没有泳池的不要", [260, 480]),
        ("500左右", [480]),
        ("60平以上的两房", [350, 480]),
        ("三室两厅", [900]),
        ("点评过万的", [900]),
        ("评价超过一万人的", [900]),
        ("不含早的", [160, 260, 350]),
        ("要管早饭的", [480, 900]),
        ("一室或三室", [160, 260, 900]),
        ("大理 200以下 / 多少钱都行", [160, 900]),
        ("200以下 / 放宽到400", [160, 260, 350]),
        ("大理 200以下 / 价格无所谓", [160, 900]),
        ("我在三亚上班，下周我妈过来，想带她去大理转转", [160, 900]),
        ("上次住过青石小院，这次想要有壁炉的", [350]),
    ],
)
def test_a_search(bot, lines, expected):
    answer = play(bot, lines)
    assert (sorted(prices(answer)), answer.matches, answer.unused) == (expected, len(expected), [])


@pytest.mark.parametrize(
    ("lines", "first"),
    [
        ("最便宜的", 160),
        ("评分高的", 900),
        ("按面积从低到高排", 160),
        ("比俄式木屋便宜的", 160),
        ("评分前三", 900),
    ],
)
def test_an_order(bot, lines, first):
    assert prices(play(bot, lines))[0] == first


@pytest.mark.parametrize(
    ("lines", "said"),
    [
        ("青石小院一晚多少钱", "160元"),
        ("青石山居的评分", "4.9"),
        ("俄式木屋 / 在哪个城市", "漠河"),
        ("俄式木屋有多少平米", "70平米"),
        ("青石小院含早吗", "不含早"),
        ("大理平均多少钱", "530元"),
        ("都有哪些城市", "漠河"),
        ("青石小院比俄式木屋贵吗", "俄式木屋更高"),
    ],
)
def test_a_question(bot, lines, said):
    assert said in play(bot, lines).reply


@pytest.mark.parametrize(
    ("lines", "unused", "matches"),
    [
        ("三亚的，要有健身房", "健身房", 2),
        ("大理 免费温泉", "免费温泉", 2),
        ("俄式木屋 / 押金多少钱", "押金", 1),
        ("有包间吗", "包间", 5),
        ("三亚 12楼", "12楼", 2),
    ],
)
def test_what_the_table_lacks_is_reported(bot, lines, unused, matches):
    answer = play(bot, lines)
    assert (answer.unused, answer.matches, answer.requests) == ([unused], matches, [])


def test_a_named_row_with_words_that_no_cell_has(bot):
    answer = play(bot, "俄式木屋，名字里带“鲸鱼”的")
    assert (answer.matches, "找不到" in answer.reply or "没有" in answer.reply) == (0, True)


def test_part_of_a_word_is_not_found(bot):
    assert play(bot, "罗斯").matches == 1
    assert play(bot, "俄罗斯").matches == 0


PIECES = [*"不要的和、，多万三到年分平吗几比最贵叫“a了给𠀀 ", "不是", "200", "10w", "以上", "三亚", "青石", "评分"]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from(PIECES), min_size=1, max_size=7).map("".join), min_size=1, max_size=2))
def test_any_message_is_answered_in_its_own_words(bot, lines):
    chat = bot.conversation()
    for line in filter(str.strip, lines):
        answer = chat.say(line)
        assert answer.reply
        assert all(set(words) <= {*line, " "} for words in answer.unused)


def test_the_packaged_model_answers_a_bare_table(table):
    answer = play(Assistant(table), "有没有大理的民宿 / 五百块以内")
    assert (prices(answer), answer.unused) == ([160], [])
