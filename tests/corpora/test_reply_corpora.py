"""CamRest, KVRET, SimDial's layout, and seed responses."""

import json

import pytest

from slotwise.corpora import (
    RELEASES,
    data_folder,
    load_corpus,
    read_dialogues,
    read_seeds,
    write_dialogues,
    write_seeds,
)
from slotwise.dialogue import Seed
from slotwise.errors import SlotwiseError


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    return folder


def test_camrest_is_cut_in_file_order_and_has_its_table(tmp_path):
    slu = [{"act": "inform", "slots": [["food", "thai"]]}, {"act": "inform", "slots": [["slot", "phone"]]}]
    turn = {"usr": {"transcript": "Thai? Phone? ", "slu": slu}, "sys": {"sent": "Call Lotus."}}
    files = {
        "CamRest676.json": [{"dialogue_id": number, "dial": [turn, turn]} for number in range(10)],
        "CamRestOTGY.json": {"informable": {"food": ["thai"], "area": ["north"], "pricerange": ["cheap"]}},
        "CamRestDB.json": [{"name": "lotus", "food": "thai", "id": "1"}],
    }
    corpus = load_corpus(write(tmp_path, files))
    assert [[it.id for it in corpus.split(split)] for split in ("dev", "test")] == [["6", "7"], ["8", "9"]]
    dialogue = corpus.split("test")[0]
    assert [turn.system for turn in dialogue.turns] == ["", "Call Lotus."]
    assert dialogue.labels[0].state == {"restaurant": {"food": "thai"}}
    assert dialogue.labels[0].requests == ("restaurant.phone",)
    assert corpus.tables["restaurant"][0]["phone"] is None
    assert corpus.caveat == "partial copy"


def test_kvret_keeps_listed_entities_and_each_dialogues_own_rows(tmp_path):
    entities = dict.fromkeys(["event", "time", "date", "party", "room", "agenda", "traffic_info", "poi_type"], ())
    entities |= {"location": ["Saltmere"], "weekly_time": ["today"], "weather_attribute": ["clear skies"]}
    entities |= {"poi": [], "distance": [1], "temperature": [20]}
    week = dict.fromkeys(
        ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday"], "fog, low of 1F, high of 2F"
    )
    row = {**week, "sunday": "hail, low of 3F, high of 4F", "today": "saturday", "location": "saltmere"}
    slots = {"date": "SALTMERE ", "weather_attribute": "whatever", "location": "Fridays"}
    said = [
        {"turn": "driver", "data": {"utterance": "Weather?"}},
        {
            "turn": "assistant",
            "data": {"utterance": "Fog.", "slots": slots, "requested": {"date": 1, "temperature": 1}},
        },
        {"turn": "driver", "data": {"utterance": "Thanks."}},
    ]
    record = {"scenario": {"uuid": "u", "task": {"intent": "weather"}, "kb": {"items": [row]}}, "dialogue": said}
    corpus = load_corpus(write(tmp_path, {"kvret_entities.json": entities, "kvret_test_public.json": [record]}))
    (dialogue,) = corpus.split("test")
    assert dialogue.labels[0].state == {"weather": {"location": "saltmere", "date": "friday"}}
    assert dialogue.labels[0].requests == ("weather.temperature",)
    assert (dialogue.turns[1].system, dialogue.labels[1].state, dialogue.labels[1].response) == ("Fog.", None, None)
    tomorrow = {"location": "saltmere", "date": "tomorrow", "weather_attribute": "hail", "temperature": "3F to 4F"}
    assert tomorrow in dialogue.tables["weather"]
    write_dialogues(tmp_path / "copy.jsonl", [dialogue])
    assert list(read_dialogues(tmp_path / "copy.jsonl")) == [dialogue]


@pytest.mark.parametrize("name", ["camrest676", "kvret"])
def test_the_releases_are_whole(name):
    if not RELEASES[name].is_present:
        pytest.skip(f"$SLOTWISE_DATA has no {name}")
    corpus = load_corpus(name)
    assert corpus.caveat == ""
    assert {seed.domain for seed in corpus.seeds()} == (
        {"navigate", "schedule", "weather"} if name == "kvret" else set()
    )


def test_simdials_layout(tmp_path):
    def said(speaker, text, act, parameters):
        return {"speaker": speaker, "utt": text, "conf": 0.5, "actions": [{"act": act, "parameters": parameters}]}

    dialogue = [
        said("SYS", "Hello.", "greet", []),
        said("USR", "Blue.", "inform", [["#colour", 1]]),
        said("SYS", 'Right. {"QUERY": {"#colour": "blue"}, "GOALS": ["#default"]}', "query", []),
        said("USR", '{"RET": {"#default": "7"}}', "kb_return", []),
        said("SYS", "Kite 7.", "inform", []),
    ]
    meta = {"name": "kites", "usr_slots": [["colour", "", ["red", "blue"]]], "sys_slots": [], "db_size": 9}
    record = {"meta": meta, "dialogs": [dialogue] * 10}
    corpus = load_corpus(write(tmp_path, {"train/kites-MixSpec-10.json": record, "test/kites-MixSpec-9.json": record}))
    assert [len(corpus.split(split)) for split in corpus.splits] == [9, 1, 10]
    turns, labels = corpus.split("dev")[0].turns, corpus.split("dev")[0].labels
    assert [(it.system, it.user) for it in turns] == [
        ("Hello.", "Blue."),
        ("Right. QUERY #colour blue GOALS #default", "RET #default 7"),
    ]
    assert (turns[0].asr, labels[1].state) == ((("Blue.", 0.5),), {"kites": {"colour": "blue"}})
    assert len(load_corpus(tmp_path / "test" / "kites-MixSpec-9.json").split("train")) == 8


def test_genuine_simdial_files():
    if not (folder := data_folder() / "reference" / "formats" / "simdial").is_dir():
        pytest.skip("$SLOTWISE_DATA has no reference/formats/simdial")
    corpus = load_corpus(folder)
    assert [len(corpus.split(split)) for split in corpus.splits] == [6, 2, 2]
    replies = [labels.response for it in corpus.split("train") for labels in it.labels]
    assert any("QUERY #" in reply for reply in replies)
    assert not any("{" in reply for reply in replies)


SEEDS = [Seed("kites", "system", "Café, or not?", "request #place"), Seed("kites", "user", "=1+1", "inform #sum")]


@pytest.mark.parametrize(
    "saved",
    [
        'speaker,text,acts\nsystem,"Café, or not?",request #place\nuser,=1+1,inform #sum'.encode(),
        "Mine\r\n\r\nActs; Speaker ;TEXT\r\nrequest #place;System;Café, or not?\r\ninform #sum;USER;=1+1\r\n".encode(
            "utf-8-sig"
        ),
        "speaker\tutt\tact\tact\nassistant\tCafé, or not?\tx\trequest #place\ndriver\t=1+1\tx\tinform #sum".encode(
            "utf-16"
        ),
    ],
)
def test_seeds_as_people_save_them(tmp_path, saved):
    (tmp_path / "kites.csv").write_bytes(saved)
    assert read_seeds(tmp_path / "kites.csv") == SEEDS


def test_written_seeds_read_back_and_hold_no_formula(tmp_path):
    write_seeds(tmp_path / "any.tsv", SEEDS)
    assert read_seeds(tmp_path / "any.tsv") == SEEDS
    assert "\t=" not in (tmp_path / "any.tsv").read_text()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("speaker,text,acts\nsystem,Hello,", "row 2 has no acts"),
        ("speaker,text,acts\nrobot,Hello,greet", "row 2: unknown speaker 'robot'"),
        ("speaker,text,acts\nsystem,Hello, you,greet\nuser,Hi,greet\nuser,Bye,bye", "row 2 has more cells"),
        ("who,what\nsystem,Hello", "no seed.*speaker, text and acts"),
    ],
)
def test_a_mistake_in_a_file_of_seeds_is_named(tmp_path, text, message):
    (tmp_path / "kites.csv").write_text(text)
    with pytest.raises(SlotwiseError, match=f"kites.csv: .*{message}"):
        read_seeds(tmp_path / "kites.csv")
