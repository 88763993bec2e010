import math

import pytest

from slotwise.corpora import RELEASES, load_corpus, read_dialogues, write_dialogues
from slotwise.dialogue import DialogueAct
from slotwise.errors import SlotwiseError

BOOKING = """1 morning\thow can i help
2 a table for nine with cornish food\ton it
3 <SILENCE>\twhere
4 in truro and cheap\tlooking
5 <SILENCE>\tapi_call cornish truro nine cheap
6 make it bodmin\tanything else
7 <SILENCE>\tapi_call cornish bodmin nine cheap
8 inn_bodmin R_phone inn_bodmin_phone
9 how do i ring them\there it is inn_bodmin_phone

"""


def test_a_call_is_heard_and_its_transcript_is_only_a_label(lay_out, dstc2_files):
    corpus = load_corpus(lay_out(dstc2_files))
    (call,) = corpus.split("test")
    first, second = call.turns
    assert (call.id, first.user, call.labels[0].transcript) == ("call-test", "corn dish food", "cornish food please")
    assert first.asr == (("corn dish food", math.exp(-0.5)), ("cornish food", math.exp(-1)))
    assert first.slu == (((), 0.6), ((DialogueAct("inform", "restaurant.food", "cornish"),), 0.4))
    assert second.system_acts == (("inform", "restaurant.count", "2"), ("request", "restaurant.area", ""))
    assert second.slu[0][0] == (("inform", "", "dontcare"), ("request", "restaurant.addr", ""))
    assert call.labels[1].state == {"restaurant": {"food": "cornish", "area": "dontcare"}}
    assert (call.labels[1].requests, call.labels[1].method) == (("restaurant.addr",), "byconstraints")
    assert corpus.caveat == "partial copy"


def test_both_archives_may_be_unpacked_into_one_folder(lay_out, dstc2_files):
    merged = lay_out({name.partition("/")[2]: content for name, content in dstc2_files.items()}, "merged")
    assert load_corpus(merged).split("test") == load_corpus(lay_out(dstc2_files)).split("test")


def test_a_call_survives_json_lines(lay_out, dstc2_files, tmp_path):
    calls = load_corpus(lay_out(dstc2_files)).split("dev")
    write_dialogues(tmp_path / "calls.jsonl", calls)
    assert list(read_dialogues(tmp_path / "calls.jsonl")) == calls


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("dstc2_test/data/day/call-test/label.json", {"turns": []}, r"label\.json: not in the corpus's format"),
        ("dstc2_test/data/day/call-test/log.json", {"turns": []}, r"log\.json: 'session-id' is missing"),
        ("dstc2_test/scripts/config/dstc2_test.flist", "day/lost", r"lost.log\.json is missing"),
    ],
)
def test_a_broken_call_is_named(lay_out, dstc2_files, name, content, message):
    with pytest.raises(SlotwiseError, match=message):
        load_corpus(lay_out({**dstc2_files, name: content})).split("test")


@pytest.mark.parametrize("score", [-2.3, 87])
def test_a_recognisers_score_must_be_a_probability(tmp_path, score):
    (tmp_path / "calls.jsonl").write_text(f'{{"id": 1, "turns": [{{"user": "hi", "asr": [["hi", {score}]]}}]}}')
    with pytest.raises(SlotwiseError, match=r"line 1: .*asr.*no probability"):
        list(read_dialogues(tmp_path / "calls.jsonl"))


@pytest.mark.parametrize("infix", ["", "-full-dialogs-"])
def test_babi_states_change_when_the_user_speaks(lay_out, infix):
    files = {
        f"dialog-babi-task5{infix}trn.txt": BOOKING * 2,
        f"dialog-babi-task5{infix}tst-OOV.txt": BOOKING.replace("truro", "looe").replace("\n", "\r\n"),
    }
    corpus = load_corpus(lay_out(files))
    assert corpus.schema.slots["restaurant.location"].values == ("bodmin", "truro")
    assert [each.id for each in corpus.split("train")] == ["train-1", "train-2"]
    (dialogue,) = corpus.split("test-oov")
    places = [labels.state.get("restaurant", {}).get("location") for labels in dialogue.labels]
    assert places == [None, None, None, "looe", "looe", "bodmin", "bodmin", "bodmin"]
    assert (dialogue.turns[2].system, dialogue.turns[2].user) == ("on it", "")
    assert [labels.requests for labels in dialogue.labels[-2:]] == [(), ("restaurant.phone",)]


def test_every_real_api_call_equals_the_derived_state():
    if not RELEASES["dialog_babi"].is_present:
        pytest.skip("$SLOTWISE_DATA has no dialog_babi")
    corpus = load_corpus("dialog_babi")
    turns = [labels for split in corpus.splits for dialogue in corpus.split(split) for labels in dialogue.labels]
    calls = [labels for labels in turns if labels.response.startswith("api_call")]
    assert len(calls) == 8000
    for labels in calls:
        assert labels.response == "api_call {cuisine} {location} {number} {price}".format(**labels.state["restaurant"])
