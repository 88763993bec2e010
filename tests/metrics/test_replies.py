import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
import sacrebleu

from slotwise import systems
from slotwise.cli.evaluate import evaluate
from slotwise.corpora import load_corpus
from slotwise.dialogue import Belief, Schema, Tracker
from slotwise.errors import SlotwiseError
from slotwise.metrics import PredictedTurn, Prediction, read_predictions, score, write_predictions
from slotwise.metrics.comparison import compare
from slotwise.metrics.task import active_domains

NORTH = {"hotel": {"area": "north"}}
BOTH = {**NORTH, "train": {"departure": "wexby", "leaveat": "09:00"}}
HUMAN = [
    ("Try the Otter Inn, on 01632960123.", NORTH),
    ("It is booked, and your reference is 7QK2ZZ9A.", NORTH),
    ("TR0002 leaves at 10:00.", BOTH),
]
REPLIES = ["try [name], on [phone].", "it is booked, and your reference is [ref].", "[trainid] leaves at [leaveat]."]
PERFECT = [PredictedTurn(state, response=reply) for reply, (_, state) in zip(REPLIES, HUMAN, strict=True)]


def record(exchanges):
    log = []
    for number, (reply, state) in enumerate(exchanges):
        metadata = {domain: {"semi": slots, "book": {"booked": []}} for domain, slots in state.items()}
        metadata["hotel"]["book"]["booked"] = [{"reference": "7QK2ZZ9A"}] if number else []
        log += [{"text": "Go on.", "metadata": {}}, {"text": reply, "metadata": metadata}]
    goal = {
        "hotel": {"info": {"area": "north"}, "reqt": ["phone", "stars"], "book": {"people": "2"}},
        "train": {"info": {"departure": "wexby", "leaveAt": "09:00"}, "reqt": ["trainID"]},
        "taxi": {},
    }
    return {"goal": goal, "log": log}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("town")
    hotels = {"the otter inn": "north", "mole end": "north", "toad hall": "south"}
    files = {
        "data.json": {"MUL1.json": record(HUMAN), "MUL2.json": record([("Try Mole End.", NORTH), *HUMAN[1:]])},
        "hotel_db.json": [{"name": name, "area": area} for name, area in hotels.items()],
        "train_db.json": [{"trainID": f"TR000{n}", "departure": "wexby", "leaveAt": f"{5 * n}:00"} for n in (1, 2)],
    }
    for name, content in files.items():
        (folder / name).write_text(json.dumps(content))
    return folder


@pytest.fixture(scope="module")
def corpus(folder):
    return load_corpus(folder)


def changed(number, **fields):
    return tuple(replace(turn, **fields) if at == number else turn for at, turn in enumerate(PERFECT))


def offering_again(area):
    again = PredictedTurn({"hotel": {"area": area}}, response="[name], [ref]")
    return [PERFECT[0], again, replace(PERFECT[2], domain="train")]


def score_first(corpus, turns):
    return score(corpus, "train", [Prediction("MUL1.json", tuple(turns))], limit=1)


@pytest.mark.parametrize(
    ("turns", "inform", "success"),
    [
        (PERFECT, 100, 100),
        (changed(0, response="try [value_name]s , on [hotel_phone] ."), 100, 100),
        (changed(0, state={"hotel": {"name": "otter in"}}), 100, 100),
        (changed(0, response="try [name]."), 100, 0),
        (changed(0, response="ring [phone]."), 0, 0),
        (changed(0, state={"hotel": {"area": "south"}}), 0, 0),
        (changed(0, state={"hotel": {"area": "dontcare"}}), 0, 0),
        (changed(0, domain="train"), 0, 0),
        (offering_again("dontcare"), 100, 100),
        (offering_again("south"), 0, 0),
        ([replace(PERFECT[0], response="[name] [phone] [ref]"), *changed(1, response="done")[1:]], 100, 0),
        (changed(2, state={**NORTH, "train": {"departure": "wexby"}}), 0, 0),
        (changed(2, state={**NORTH, "train": {"leaveat": "9 : 30"}}), 100, 100),
        (changed(2, response="it leaves at [leaveat]."), 0, 0),
    ],
)
def test_inform_and_success(corpus, turns, inform, success):
    metrics = score_first(corpus, turns).metrics
    assert (metrics["inform"], metrics["success"]) == (inform, success)


def test_bleu_is_sacrebleus_and_the_humans_are_scored_too(corpus):
    predictions = [Prediction("MUL1.json", changed(1, response="it is booked .")), Prediction("MUL2.json", PERFECT)]
    result = score(corpus, "train", predictions)
    offer, booked, train = (
        "try NAME, on PHONE.",
        "it is booked, and your reference is REFERENCE.",
        "TRAINID leaves at TIME.",
    )
    references = [offer, booked, train, "try NAME.", booked, train]
    bleu = sacrebleu.corpus_bleu([offer, "it is booked.", train, offer, booked, train], [references]).score
    assert result.metrics["bleu"] == pytest.approx(bleu)
    assert result.metrics["combined"] == pytest.approx(75 + bleu)
    assert result.intervals["success"] == (0, 100)
    assert result.intervals["bleu"][0] < bleu < result.intervals["bleu"][1]
    assert result.metrics["reply_words"] == pytest.approx((4 + 3 + 4 + 4 + 8 + 4) / 6)
    assert result.to_dict()["human"] == {"inform": 100, "success": 50, "reply_words": (4 + 8 + 4 + 2 + 8 + 4) / 6}
    assert "domains:inferred|bleu:own delexicalisation" in result.signature


def test_without_goals_there_is_bleu_alone(corpus):
    result = score_first(replace(corpus, goals={}), PERFECT)
    assert (result.metrics["bleu"], "inform" in result.metrics, result.human) == (pytest.approx(100), False, {})


def test_gaps_are_errors(corpus):
    with pytest.raises(SlotwiseError, match=r"'MUL1\.json', turn 2 has no response"):
        score_first(corpus, changed(1, response=None))
    with pytest.raises(SlotwiseError, match="no hotel table"):
        score_first(replace(corpus, tables={}), PERFECT)


def test_domains_are_inferred_from_changes_of_state():
    three = {**BOTH, "taxi": {"destination": "mole end"}}
    states = [{}, BOTH, BOTH, BOTH, three, three]
    turns = [PredictedTurn(state) for state in states] + [PredictedTurn(three, domain="hotel")]
    assert active_domains(turns) == [(), ("train",), ("hotel",), ("hotel",), ("taxi",), ("taxi",), ("hotel",)]


def test_the_evaluators_format_is_read_in_our_names(tmp_path):
    turns = [
        {"state": {"hotel": {"day": "monday"}, "train": {"day": "friday", "leave": "9:00"}}, "response": "a"},
        {"state": {"taxi": {"food": "thai"}}, "active_domains": ["taxi", "hotel"]},
    ]
    (tmp_path / "p.json").write_text(json.dumps({"mul1": turns}, indent=2))
    first = PredictedTurn({"hotel": {"bookday": "monday"}, "train": {"day": "friday", "leaveat": "9:00"}}, response="a")
    second = PredictedTurn({"taxi": {"food": "thai"}}, unparsable=True, active_domains=("taxi", "hotel"))
    assert read_predictions(tmp_path / "p.json") == [Prediction("MUL1.json", (first, second))]


@pytest.mark.parametrize("name", ["p.json", "p.jsonl"])
def test_predictions_are_read_back_the_same(tmp_path, name):
    turns = tuple(replace(turn, domain="hotel", draft=NORTH) for turn in PERFECT)
    predictions = [Prediction("MUL1.json", turns), Prediction("own", turns)]
    write_predictions(tmp_path / name, predictions)
    assert read_predictions(tmp_path / name) == predictions


def test_the_evaluator_is_given_a_domain_at_every_turn(tmp_path):
    write_predictions(tmp_path / "p.json", [Prediction("MUL1.json", changed(0, domain="taxi"))])
    written = json.loads((tmp_path / "p.json").read_text())["mul1"]
    assert [turn["active_domains"] for turn in written] == [["taxi"], ["hotel"], ["train"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"mul1": [{"response": "a"}]}', "dialogue 'mul1', turn 1 has no state"),
        ('{"mul1": [{"state": []}]}', "dialogue 'mul1', turn 1: state"),
        ('{"mul1": [], "mul1": []}', "'mul1' is repeated"),
        ("[]", "not in the standardised evaluator's format"),
        ('{"mul1":\n', "line 2: not JSON"),
    ],
)
def test_a_faulty_file_is_refused(tmp_path, text, message):
    (tmp_path / "p.json").write_text(text)
    with pytest.raises(SlotwiseError, match=message):
        read_predictions(tmp_path / "p.json")


def test_a_subset_must_be_stated(corpus):
    predictions = [Prediction("MUL1.json", tuple(PERFECT))]
    with pytest.raises(SlotwiseError, match="missing 1 dialogue"):
        score(corpus, "train", predictions)
    with pytest.raises(SlotwiseError, match="no dialogue 'mul2'"):
        corpus.without("train", ["mul2"])
    result = score(corpus.without("train", ["MUL2.json"]), "train", predictions)
    assert (result.dialogues, "|split:train without MUL2.json|" in result.signature) == (1, True)


def test_the_command_shows_the_humans_and_needs_no_pytorch(folder, tmp_path):
    write_predictions(tmp_path / "p.json", [Prediction("MUL2.json", tuple(PERFECT))])
    program = "import sys; sys.modules['torch'] = None; from slotwise.cli.main import main; main()"
    arguments = ["score", folder, tmp_path / "p.json", "--split", "train", "--without", "MUL1.json"]
    output = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True, check=True)
    rows = [line.split() for line in output.stdout.splitlines()]
    assert rows[0][-2:] == ["human", "replies"]
    assert ["success", "100.00", "100.00", "to", "100.00", "0.00"] in rows


def test_evaluate_scores_the_policys_replies_when_asked(folder, monkeypatch, capsys):
    class Knowing(Tracker):
        def track_batch(self, contexts):
            booking = {"hotel": {"area": "north", "bookday": "monday", "bookpeople": "2", "bookstay": "1"}}
            states = [NORTH, booking, BOTH | booking]
            return [Belief(states[len(turns) - 1], ("hotel.phone",) * (len(turns) == 1)) for _, turns, _ in contexts]

    monkeypatch.setattr(systems, "load_model", lambda name: systems.Model(Knowing(), Schema(())))
    with_phones = folder.parent / "with-phones"
    shutil.copytree(folder, with_phones)
    hotel = {
        "name": "mole end",
        "area": "north",
        "type": "inn",
        "pricerange": "cheap",
        "stars": "3",
        "parking": "no",
        "internet": "no",
        "phone": "0163",
    }
    (with_phones / "hotel_db.json").write_text(json.dumps([hotel]))

    def metrics(corpus, replies):
        evaluate("any", str(corpus), "train", replies=replies, as_json=True)
        found = json.loads(capsys.readouterr().out)["metrics"]
        return found.get("inform"), found.get("success")

    assert metrics(with_phones, replies=True) == (100, 100)
    assert metrics(folder, replies=True) == (100, 0)  # It has no phone to give.
    assert metrics(folder, replies=False) == (None, None)


def test_importing_the_scorers_leaves_bleu_unloaded():
    program = "import sys, slotwise.metrics; assert not {'sacrebleu', 'sacremoses'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_replies_are_compared_where_both_systems_have_them(corpus):
    def system(first, second):
        return [Prediction("MUL1.json", tuple(first)), Prediction("MUL2.json", tuple(second))]

    forgetful, perfect = system(changed(0, response="try [name]."), PERFECT), system(PERFECT, PERFECT)
    found = compare(corpus, "train", forgetful, perfect).metrics
    scores = [score(corpus, "train", each).metrics for each in (forgetful, perfect)]
    assert {name: it[:2] for name, it in found.items()} == {
        name: (scores[0][name], scores[1][name]) for name in scores[0]
    }
    assert found["inform"] == (100, 100, 0, (0, 0), 1)
    assert found["success"][:4] == (50, 100, 50, (0, 100))
    silent = [replace(turn, response=None) for turn in PERFECT]
    assert "success" not in compare(corpus, "train", perfect, system(silent, silent)).metrics
