import gzip
import json
import shutil
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slotwise.corpora import check_corpus, load_corpus, read_dialogues, write_dialogues
from slotwise.dialogue import Dialogue, DialogueAct, Domain, Labels, Schema, Slot, Turn
from slotwise.errors import SlotwiseError


def line(id_, user="hello", requests=None, **slots):
    return json.dumps({"id": id_, "turns": [{"user": user, "state": {"room": slots}, "requests": requests}]}) + "\n"


def test_every_field_survives_writing(tmp_path):
    act = DialogueAct("request", "room.area")
    turn = Turn("Where?", "Nørth\u2028end", (("north", 0.5),), (((act,), 1.0),), (act,), datetime(2030, 1, 2, 3, 4))
    state = {"room": {"area": {"none_of": ["east"]}, "beds": 0, "pets": False}}
    labels = Labels(state, (), ("deny",), {"room.area": (0, 5)}, "Ok.", "room", "", {"room.area": ("n",)})
    dialogues = [Dialogue("a", (turn, Turn("", "")), (labels, Labels()), ("room",)), Dialogue("b", (), ())]
    for name in ("one.jsonl.gz", "two.jsonl.gz", "plain.jsonl"):
        write_dialogues(tmp_path / name, dialogues)
        assert list(read_dialogues(tmp_path / name)) == dialogues
    assert (tmp_path / "one.jsonl.gz").read_bytes() == (tmp_path / "two.jsonl.gz").read_bytes()
    with pytest.raises(SlotwiseError, match="already exists"):
        write_dialogues(tmp_path / "plain.jsonl", [])


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")])
def test_files_as_editors_save_them(tmp_path, encoding, newline):
    lines = [
        '{"id": 7, "turns": [{"user": "café", "state": {"room": {"area": null}}}]}',
        "",
        '{"id": "b", "turns": []}',
    ]
    (tmp_path / "d.jsonl").write_bytes(newline.join(lines).encode(encoding))
    assert list(read_dialogues(tmp_path / "d.jsonl")) == [
        Dialogue("7", (Turn("", "café"),), (Labels(state={}),)),
        Dialogue("b", (), ()),
    ]


def test_values_as_people_type_them(lay_out):
    typed = line("a", area=" north ", name="Otter\N{NO-BREAK SPACE}Inn", view="Don't care", beds=" ")
    (dialogue,) = read_dialogues(lay_out({"d.jsonl": typed}) / "d.jsonl")
    assert dialogue.labels[0].state == {"room": {"area": "north", "name": "Otter Inn", "view": "dontcare"}}


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ('{"id": "b", "turns": [', "one JSON object on one line"),
        ("[]", "one JSON object on one line"),
        ('{"turns": []}', "id: Field required"),
        ('{"id": "b", "turn": []}', "unknown key 'turn'.*turns"),
        ('{"id": "b", "turns": [{"user": "", "sate": {}}]}', "unknown key 'sate'.*state"),
        ('{"id": "b", "turns": [{"user": "", "state": {"area": "north"}}]}', "write a state as"),
        ('{"id": "b", "turns": [{"user": "", "spans": {"room.area": [0, 3]}}]}', "must lie within"),
        (line("b", area=["north"]), r"room\.area is .*any_of"),
        (line("b", price={"under": 3}), r"room\.price is .*lte"),
        (line("b", price=float("nan")), r"room\.price is NaN"),
        (line("b", requests=["phone"]), "with its domain"),
    ],
)
def test_a_bad_line_is_named(lay_out, bad, message):
    with pytest.raises(SlotwiseError, match=rf"train\.jsonl, line 3: .*{message}"):
        load_corpus(lay_out({"train.jsonl": line("a") + "\n" + bad}))


any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["a", "a.b", "lt", "any_of"]), inner),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.sampled_from(["state", "spans", "slu", "asr", "system_acts", "requests", "now", "wordings"]), any_json)
def test_any_field_is_kept_or_refused_by_line(tmp_path_factory, field, value):
    folder = tmp_path_factory.mktemp("any")
    (folder / "in.jsonl").write_text(json.dumps({"id": "a", "turns": [{"user": "hello", field: value}]}))
    try:
        read = list(read_dialogues(folder / "in.jsonl"))
    except SlotwiseError as error:
        outcome = "line 1" in str(error)
    else:
        write_dialogues(folder / "out.jsonl", read)
        outcome = list(read_dialogues(folder / "out.jsonl")) == read
    assert outcome


def test_the_schema_is_inferred_without_held_out_values(lay_out):
    train = "".join(
        line(n, area=["north", "North", "east"][n % 3], name=f"inn {n}", price={"lte": n}, pets=True, at="9:15")
        for n in range(9)
    )
    test = line("t", requests=["room.phone"], area="west", day="2030-01-02", view="sea")
    slots = load_corpus(lay_out({"train.jsonl": train, "test.jsonl": test})).schema.slots
    assert {slot.name: slot.type for slot in slots.values() if slot.type != "string"} == {
        "price": "number",
        "pets": "boolean",
        "at": "time",
        "day": "date",
    }
    assert slots["room.area"] == Slot("area", values=("east", "north"), closed=True)
    assert (len(slots["room.name"].values), slots["room.name"].closed) == (9, False)
    assert (slots["room.view"], slots["room.phone"]) == (Slot("view"), Slot("phone", informable=False))


def test_one_file_is_split_by_seed_whatever_its_order(lay_out):
    lines = [line(number) for number in range(40)]
    folder = lay_out({"a.jsonl": "".join(lines), "b.jsonl": "".join(reversed(lines))})

    def ids(name, seed):
        corpus = load_corpus(folder / name, seed=seed)
        return [[dialogue.id for dialogue in corpus.split(split)] for split in corpus.splits]

    assert ids("a.jsonl", 0) == ids("b.jsonl", 0) != ids("a.jsonl", 1)
    assert [len(split) for split in ids("a.jsonl", 0)] == [32, 4, 4]
    assert len({id_ for split in ids("a.jsonl", 0) for id_ in split}) == 40


def test_a_zipped_folder_of_gzipped_files(tmp_path, lay_out):
    folder = lay_out({"train.jsonl": line("a")})
    (folder / "dev.jsonl.gz").write_bytes(gzip.compress(line("b").encode()))
    corpus = load_corpus(shutil.make_archive(tmp_path / "mine", "zip", folder))
    assert (corpus.splits, corpus.split("dev")[0].id) == (("train", "dev"), "b")


@pytest.mark.parametrize(("text", "message"), [("", "is empty"), (line("a"), "too few"), (line("a") * 3, "id 'a'")])
def test_a_file_that_cannot_be_split(lay_out, text, message):
    with pytest.raises(SlotwiseError, match=message):
        load_corpus(lay_out({"all.jsonl": text}) / "all.jsonl")


def test_check_finds_what_would_trouble_a_tracker(lay_out):
    slots = (Slot("name", synonyms={"otters": "otter inn"}), Slot("area", values=("north",), closed=True))
    text = line("a", "The Otter-Inn", name="otter inn", area="north") + line("b", "otters", name="otter inn")
    text += line("c", name="mole end", area="up", veiw="sea") + line("d", name="dontcare")
    findings = check_corpus(load_corpus(lay_out({"dev.jsonl": text}), schema=Schema((Domain("room", slots),))))
    assert (findings.splits["dev"].dialogues, findings.splits["dev"].turns) == (4, 4)
    assert findings.unknown_slots == {"room.veiw": ["dev c"]}
    assert findings.unlisted_values == {"room.area": {"up": 1}}
    assert findings.unsaid_values == {"room.name": {"mole end": 1}}
