import json
import shutil

import pytest

from slotwise.corpora import RELEASES, load_corpus, read_sgd_schema
from slotwise.corpora.readers.multiwoz_schema import build_schema
from slotwise.corpora.values import held_values
from slotwise.dialogue import DialogueAct, flatten
from slotwise.errors import SlotwiseError
from slotwise.metrics import PredictedTurn, Prediction, score


def test_woz(lay_out, woz_files):
    corpus = load_corpus(lay_out(woz_files))
    (dialogue,) = corpus.split("dev")
    assert (dialogue.id, corpus.splits, corpus.caveat) == ("1", ("train", "dev", "test"), "partial copy")
    assert dialogue.labels[1].state == {"restaurant": {"food": "tibetan", "pricerange": "dontcare"}}
    assert [labels.requests for labels in dialogue.labels] == [(), ("restaurant.phone",)]
    assert dialogue.labels[0].response == dialogue.turns[1].system == "Tibetan, at what price?"
    assert dialogue.turns[1].system_acts == (
        DialogueAct("request", "restaurant.pricerange"),
        DialogueAct("confirm", "restaurant.food", "tibetan"),
    )
    kinds = {key: (slot.informable, slot.closed) for key, slot in corpus.schema.slots.items()}
    assert kinds == {
        "restaurant.food": (True, False),
        "restaurant.pricerange": (True, True),
        "restaurant.phone": (False, False),
    }


def test_german_woz_by_name(data_home, lay_out):
    beliefs = [{"act": "inform", "slots": [["gegend", "es ist egal"]]}]
    turn = {"system_transcript": "", "transcript": "Irgendwo.", "belief_state": beliefs, "system_acts": []}
    files = {
        "woz_test_de.json": [{"dialogue_idx": 9, "dialogue": [turn]}],
        "ontology_dstc2_de.json": {"requestable": ["gegend"], "informable": {"gegend": ["süden"]}},
    }
    lay_out(files, "woz2")
    corpus = load_corpus("woz2-de")
    assert corpus.schema.language == "de"
    assert corpus.split("test")[0].labels[0].state == {"restaurant": {"gegend": "dontcare"}}


def test_multiwoz_states_and_requests(lay_out, multiwoz_files):
    corpus = load_corpus(lay_out(multiwoz_files))
    (labels,) = corpus.split("dev")[0].labels
    assert labels.state == {
        "hotel": {"name": "dev lodge", "area": "dontcare", "bookpeople": "2"},
        "train": {"leaveat": "9:15"},
    }
    assert labels.requests == ("hotel.postcode", "hotel.pricerange", "train.price")
    assert corpus.split("test")[0].labels[0].requests is None
    assert (len(corpus.split("train")), corpus.caveat) == (9, "assembled copy")


def test_multiwoz_values_come_from_the_database_and_train(lay_out, multiwoz_files):
    slots = load_corpus(lay_out(multiwoz_files)).schema.slots
    assert sum(slot.informable for slot in slots.values()) == 30
    assert slots["hotel.name"].values == ("el shaddai", "mole end", "the otter inn")
    assert slots["hotel.name"].synonyms == {"otter inn": "the otter inn", "el shaddia guest house": "el shaddai"}
    assert slots["taxi.destination"].values == ("el shaddai", "the otter inn", "wexby")
    assert (slots["train.leaveat"].values, slots["train.leaveat"].comparison) == ((), "gte")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_multiwoz_lists_the_values_of_its_train_dialogues_before_reading_them(lay_out, multiwoz_files, encoding):
    records = multiwoz_files["data.json"]
    for id_ in ('"X", {', "Y"):
        records[id_] = json.loads(json.dumps(records["D.json"]))
        records[id_]["log"][1]["metadata"]["hotel"]["semi"] |= {"stars": "dontcare", "name": " Inn "}
    (folder := lay_out(multiwoz_files)).joinpath("data.json").write_text(json.dumps(records, indent=2), encoding)
    corpus = load_corpus(folder)
    assert corpus.schema == build_schema(corpus.tables, map(held_values, corpus.split("train")))
    assert "inn" in corpus.schema.slots["hotel.name"].values
    assert [dialogue.id for dialogue in corpus.split("train")][-2:] == ['"X", {', "Y"]


def test_a_zipped_release_reads_like_an_unpacked_one(tmp_path, data_home, lay_out, multiwoz_files):
    unpacked = load_corpus(lay_out(multiwoz_files, "release/MultiWOZ_2.1") / "data.json")
    lay_out({"data.json": "resource fork"}, "release/__MACOSX")
    archive = shutil.make_archive(data_home / "multiwoz21" / "any", "zip", tmp_path / "release")
    for corpus in (load_corpus(archive), load_corpus("multiwoz21")):
        assert (corpus.schema, corpus.split("test")) == (unpacked.schema, unpacked.split("test"))


def frame(service, values, *acts, intent="Find", requested=(), spans=()):
    return {
        "service": service,
        "slots": list(spans),
        "actions": [{"act": act, "slot": "", "values": []} for act in acts],
        "state": {"active_intent": intent, "requested_slots": list(requested), "slot_values": values},
    }


def user(text, *frames):
    return {"speaker": "USER", "utterance": text, "frames": list(frames)}


def system(text, *frames):
    return {"speaker": "SYSTEM", "utterance": text, "frames": list(frames)}


def service(name):
    slots = [
        {"name": "town", "description": "Where", "is_categorical": False, "possible_values": []},
        {"name": "seats", "description": "Seats", "is_categorical": True, "possible_values": ["1", "2", "dontcare"]},
        {"name": "fare", "description": "Cost", "is_categorical": False, "possible_values": []},
    ]
    intents = [{"name": "Find", "required_slots": ["town"], "optional_slots": {"seats": "1"}}]
    return {"service_name": name, "description": "Travel", "slots": slots, "intents": intents}


@pytest.fixture
def sgd_files():
    def dialogue(town, second):
        asks = {"service": "RiverBoats_1", "actions": [{"act": "REQUEST", "slot": "seats", "values": []}]}
        span = {"slot": "town", "start": 3, "exclusive_end": 3 + len(town)}
        turns = [
            user(f"To {town}.", frame("RiverBoats_1", {"town": [town, "WXB"]}, "INFORM", spans=[span])),
            system("How many?", asks),
            user("No thanks. A cart, at what fare?", frame(second, {}, "THANK_YOU", "NEGATE", requested=["fare"])),
        ]
        return {"dialogue_id": "1_0", "services": ["RiverBoats_1", second], "turns": turns}

    return {
        "train/schema.json": [service("RiverBoats_1"), service("Carts_1")],
        "train/dialogues_001.json": [dialogue("Wexby", "Carts_1")],
        "dev/schema.json": [service("RiverBoats_1"), service("Carts_2")],
        "dev/dialogues_001.json": [dialogue("Devby", "Carts_2")],
    }


def test_sgd_labels(lay_out, sgd_files):
    (dialogue,) = load_corpus(lay_out(sgd_files)).split("dev")
    first, second = dialogue.labels
    assert dialogue.domains == ("RiverBoats_1", "Carts_2")
    assert first.state == second.state == {"RiverBoats_1": {"town": "Devby"}}
    assert second.wordings == {"RiverBoats_1.town": ("WXB",)}
    assert (first.acts, first.spans, first.response) == ((), {"RiverBoats_1.town": (3, 8)}, "How many?")
    assert (second.acts, second.requests, second.domain) == (("deny", "thanks"), ("Carts_2.fare",), "Carts_2")
    assert dialogue.turns[1].system_acts == (DialogueAct("request", "RiverBoats_1.seats"),)


def test_sgd_schema_has_every_service_but_only_train_values(lay_out, sgd_files):
    corpus = load_corpus(lay_out(sgd_files))
    town, seats, fare = corpus.schema.domain("RiverBoats_1").slots
    assert [domain.spoken_name for domain in corpus.schema.domains] == ["river boats", "carts", "carts"]
    assert (town.values, town.closed, seats.values, seats.closed) == (("Wexby",), False, ("1", "2"), True)
    assert (fare.informable, corpus.caveat) == (False, "")


def test_multiwoz22(lay_out):
    idle = frame("taxi", {}, intent="NONE")
    hotel = frame("hotel", {"hotel-bookday": ["monday"]}, spans=[{"slot": "hotel-bookday", "copy_from": "train-day"}])
    train = frame("train", {"train-day": ["monday"]}, requested=["train-price"])
    ward = frame("hospital", {"hospital-department": ["ears"]})
    turns = [user("A Monday train.", idle, train, ward), system("Yes."), user("A bed too.", idle, hotel)]
    folder = lay_out({"dev/dialogues_001.json": [{"dialogue_id": "A.json", "services": ["hotel"], "turns": turns}]})
    for corpus in (load_corpus(folder), load_corpus(folder / "dev")):
        (dialogue,) = corpus.split("dev")
        assert dialogue.labels[1].state == {"train": {"day": "monday"}, "hotel": {"bookday": "monday"}}
        assert [(labels.domain, labels.acts) for labels in dialogue.labels] == [("train", None), ("hotel", None)]
        assert (dialogue.labels[0].requests, dialogue.domains) == (("train.price",), None)


def test_convlab_archive(tmp_path, lay_out):
    def slot(*values):
        return {"description": "", "is_categorical": bool(values), "possible_values": list(values)}

    def dialogue(split, food):
        acts = {"binary": [{"intent": "request", "domain": "inn", "slot": "phone"}]}
        state = {"inn": {"food": food, "price range": "low", "phone": ""}}
        turns = [
            {"speaker": "system", "utterance": "Hello."},
            {"speaker": "user", "utterance": food, "state": state, "dialogue_acts": acts},
        ]
        return {"dataset": "inns", "data_split": split, "dialogue_id": f"inns-{split}-0", "turns": turns}

    slots = {"food": slot(), "price range": slot("low", "high"), "phone": slot()}
    files = {
        "data/ontology.json": {"domains": {"inn": {"description": "", "slots": slots}}, "intents": {"request": {}}},
        "data/dialogues.json": [dialogue("train", "pie"), dialogue("validation", "stew")],
    }
    corpus = load_corpus(shutil.make_archive(tmp_path / "inns" / "data", "zip", lay_out(files)))
    (dev,) = corpus.split("dev")
    assert (corpus.name, dev.id, dev.turns[0].system) == ("inns", "inns-validation-0", "Hello.")
    assert dev.labels[0].state == {"inn": {"food": "stew", "pricerange": "low"}}
    assert dev.labels[0].requests == ("inn.phone",)
    assert corpus.schema.slots["inn.food"].values == ("pie",)
    assert not corpus.schema.slots["inn.phone"].informable


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"data.json": '{\n"A": '}, r"data\.json, line 2: not JSON"),
        ({"data.json": {"A.json": {"goal": {}}}}, r"dialogue A\.json: 'log' is missing"),
        ({"data.json": {"A.json": {"log": [{"text": "hi"}]}}}, r"dialogue A\.json: .*has no reply"),
        ({"data.json": '{"A": {"log": []}\n'}, r"data\.json, line 2: not JSON"),
        ({"data.json": '{"A": {"log": []}} {}'}, r"data\.json, line 1: not JSON"),
        ({"data.json": "{}"}, r"data\.json: it is empty"),
        ({"data.json": [1]}, r"data\.json: not in the corpus's format"),
        ({"testListFile.json": None}, "lacks testListFile"),
    ],
)
def test_a_malformed_release_is_named_with_its_place(lay_out, multiwoz_files, changes, message):
    files = {name: content for name, content in (multiwoz_files | changes).items() if content is not None}
    with pytest.raises(SlotwiseError, match=message):
        load_corpus(lay_out(files))


@pytest.mark.parametrize(
    ("services", "message"),
    [
        ({"a": 1}, "a list of services"),
        ([], "nothing to track"),
        ([service("A"), service("A")], "two services are called 'A'"),
        ([service("A.1")], "has a dot"),
        ([{**service("A"), "intents": [{"required_slots": ["twon"]}]}], "unknown slot 'twon'.*fare, seats, town"),
    ],
)
def test_a_bad_sgd_schema_says_what_is_wrong(lay_out, services, message):
    with pytest.raises(SlotwiseError, match=message):
        read_sgd_schema(lay_out({"schema.json": services}) / "schema.json")


def test_what_is_not_a_corpus_says_what_to_do(data_home, lay_out, woz_files):
    lay_out(woz_files, "two/a")
    lay_out(woz_files, "two/b")
    for given, message in {
        "woz2": "slotwise data download woz2",
        "multiwoz24": r"Put data/MULTIWOZ2\.4\.zip",
        "woz3": "unknown corpus 'woz3'.*multiwoz21",
        lay_out({"notes.txt": ""}): "no corpus in a known layout",
        lay_out({"cut.zip": "PK"}, "cut") / "cut.zip": "not a whole zip file",
        data_home / "two": "several corpora",
    }.items():
        with pytest.raises(SlotwiseError, match=message):
            load_corpus(given)
    with pytest.raises(SlotwiseError, match=r"unknown split 'valid'.*dev, test, train"):
        load_corpus(data_home / "two" / "a").split("valid")


@pytest.mark.parametrize("name", ["woz2", "woz2-de", "woz2-it", "multiwoz21"])
def test_gold_scores_100_on_a_real_corpus(name):
    if not RELEASES[name].is_present:
        pytest.skip(f"$SLOTWISE_DATA lacks {name}")
    corpus = load_corpus(name)
    dev = corpus.split("dev")
    gold = [Prediction(one.id, tuple(PredictedTurn(turn.state, turn.requests) for turn in one.labels)) for one in dev]
    assert set(score(corpus, "dev", gold).metrics.values()) == {100}
    informable = {key for key, slot in corpus.schema.slots.items() if slot.informable}
    assert {key for one in dev for turn in one.labels for key in flatten(turn.state)} == informable
    assert all(slot.label and slot.description for slot in corpus.schema.slots.values())
