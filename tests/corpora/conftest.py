"""Tiny made-up corpora in the releases' layouts."""

import json

import pytest


def save(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
    return folder


@pytest.fixture
def lay_out(tmp_path):
    return lambda files, name="corpus": save(tmp_path / name, files)


@pytest.fixture
def data_home(tmp_path, monkeypatch):
    monkeypatch.setenv("SLOTWISE_DATA", str(tmp_path))
    return tmp_path


@pytest.fixture
def woz_files():
    def turn(system, user, informs, requests=(), acts=()):
        beliefs = [{"act": "inform", "slots": [pair]} for pair in informs]
        beliefs += [{"act": "request", "slots": [["slot", slot]]} for slot in requests]
        return {"system_transcript": system, "transcript": user, "belief_state": beliefs, "system_acts": list(acts)}

    turns = [
        turn("", "Any dumplings about?", [["food", "tibetan"]]),
        turn(
            "Tibetan, at what price?",
            "Whatever. What do I dial?",
            [["food", "tibetan"], ["price range", "dontcare"]],
            ["phone"],
            ["price range", ["food", "tibetan"]],
        ),
    ]
    ontology = {
        "requestable": ["food", "price range", "phone"],
        "informable": {"request": ["phone"], "food": ["tibetan", "cornish"], "price range": ["cheap", "expensive"]},
    }
    splits = {
        f"woz_{split}_en.json": [{"dialogue_idx": number, "dialogue": turns}]
        for number, split in enumerate(("train", "validate", "test"))
    }
    return {**splits, "ontologies/ontology_dstc2_en.json": ontology}


@pytest.fixture
def multiwoz_files():
    def dialogue(name, acts=None, **book):
        hotel = {"semi": {"name": name, "area": "dont care", "stars": "not mentioned", "type": "none"}}
        metadata = {
            "hotel": {**hotel, "book": {"booked": [{"reference": "X"}], **book}},
            "train": {"semi": {"leaveAt": "9:15", "day": ""}, "book": {"booked": [], "ticket": "4.00"}},
            "hospital": {"semi": {"department": "ears"}, "book": {"booked": []}},
        }
        user = {"text": f"Is {name} free? ", "metadata": {}, **({"dialog_act": acts} if acts else {})}
        return {"log": [user, {"text": "It is.", "metadata": metadata}]}

    asks = {"Hotel-Request": [["Post", "?"], ["Price", "?"]], "Train-Request": [["Ticket", "?"]]}
    names = ["otter inn", "otter inn", "mole end", "mole end", "slip", "a|b", "a|b", "17", "17"]
    data = {f"T{number}.json": dialogue(name) for number, name in enumerate(names)}
    data |= {"D.json": dialogue("dev lodge", asks, people="2"), "E.json": dialogue("test lodge")}
    return {
        "data.json": data,
        "valListFile.json": "D.json\n",
        "testListFile.json": "E.json\r\n",
        "hotel_db.json": [{"name": "The Otter Inn", "area": "north"}, {"name": "el shaddai", "area": "east"}],
        "train_db.json": [{"departure": "wexby", "leaveAt": "05:00"}],
        "ontology.json": {"hotel-semi-name": ["test lodge"]},
    }


@pytest.fixture
def dstc2_files():
    def act(kind, *pairs):
        return {"act": kind, "slots": [list(pair) for pair in pairs]}

    def exchange(system, system_acts, heard, slu, transcript, goals, requests=()):
        live = {
            "asr-hyps": [{"asr-hyp": text, "score": score} for text, score in heard],
            "slu-hyps": [{"slu-hyp": acts, "score": score} for acts, score in slu],
        }
        label = {"goal-labels": goals, "requested-slots": list(requests), "method-label": "byconstraints"}
        log = {"output": {"transcript": system, "dialog-acts": system_acts}, "input": {"live": live}}
        return log, {**label, "transcription": transcript}

    exchanges = [
        exchange(
            "Good day.",
            [act("welcomemsg")],
            [("corn dish food", -0.5), ("cornish food", -1.0)],
            [([], 0.6), ([act("inform", ("food", "cornish"))], 0.4)],
            "cornish food please",
            {"food": "cornish"},
        ),
        exchange(
            "Two places do that. Whereabouts?",
            [act("inform", ("count", 2)), act("request", ("slot", "area"))],
            [("any and the address", 0)],
            [([act("inform", ("this", "dontcare")), act("request", ("slot", "addr"))], 1.0)],
            "any and the address",
            {"food": "cornish", "area": "dontcare"},
            ["addr"],
        ),
    ]
    ontology = {"requestable": ["addr", "area", "food"], "informable": {"food": ["cornish"], "area": ["quay"]}}
    files = {"dstc2_traindev/scripts/config/ontology_dstc2.json": ontology}
    for split, archive in {"train": "dstc2_traindev", "dev": "dstc2_traindev", "test": "dstc2_test"}.items():
        call = f"day/call-{split}"
        files[f"{archive}/scripts/config/dstc2_{split}.flist"] = f"{call}\r\n"
        files[f"{archive}/data/{call}/log.json"] = {
            "session-id": f"call-{split}",
            "turns": [log for log, _ in exchanges],
        }
        files[f"{archive}/data/{call}/label.json"] = {"turns": [label for _, label in exchanges]}
    return files
