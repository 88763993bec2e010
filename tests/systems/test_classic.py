"""What is particular to the DNN tracker, NBT, GLAD and the pointer tracker."""

import json
from dataclasses import replace
from random import Random

import numpy as np
import pytest
import torch

from slotwise import Assistant
from slotwise.cli.evaluate import track as track_command
from slotwise.corpora import load_corpus
from slotwise.corpora.values import map_slots
from slotwise.dialogue import Belief, Context, Dialogue, DialogueAct, Domain, Labels, Schema, Slot, Span, Turn
from slotwise.errors import SlotwiseError
from slotwise.pipeline import evaluate
from slotwise.systems import load_model
from slotwise.systems.pointer import OTHER, ZEROS, PointerConfig, read_history, value_at
from slotwise.systems.registry import part
from slotwise.systems.shared.base import TrainingData
from slotwise.systems.shared.candidates import Exchange
from slotwise.systems.shared.classic import UNKNOWN
from slotwise.systems.shared.layers import Bidirectional
from slotwise.systems.shared.ontology import Candidate, Ontology
from slotwise.systems.window_dnn import ActTypes, read_turn, windowed
from slotwise.systems.window_dnn import history as feature_history
from slotwise.training.recipe import load_recipe
from slotwise.training.run import train

CLASSIC = ["window_dnn", "nbt", "glad", "pointer"]
FOOD, AREA = "cafe.food", "cafe.area"
SLOTS = (
    Slot("food", values=("thai", "greek", "indian")),
    Slot("area", values=("harbour", "market"), closed=True),
    Slot("seats", type="number"),
)
CAFE = Schema((Domain("cafe", SLOTS),))


@pytest.fixture(params=CLASSIC)
def system(request):
    return request.param


@pytest.fixture
def learner(tiny_recipes):
    def make(system, dialogues, schema=CAFE, **changes):
        config = load_recipe(tiny_recipes[system]).model_settings().model_copy(update=changes)
        torch.manual_seed(0)
        return part(system, "learner")(config, [TrainingData(schema, dialogues)], None)

    return make


def dialogue(*said):
    """From what the user says, and the cafe's state after it."""
    labels = tuple(Labels(None if state is None else {"cafe": state}) for _, state in said)
    return Dialogue("d", tuple(Turn("", user) for user, _ in said), labels)


def talk(model, *turns, schema=None):
    belief = Belief()
    for length in range(1, len(turns) + 1):
        belief = model.tracker.track(schema or model.schema, turns[:length], belief)
    return belief


def test_saving_keeps_every_output(system, learner, plain_corpus, tmp_path):
    corpus = load_corpus(plain_corpus)
    fresh = learner(system, corpus.split("train"), corpus.schema)
    fresh.save(tmp_path)
    contexts = [Context(corpus.schema, each.turns, Belief()) for each in corpus.split("dev")]
    assert fresh.tracker_type.load(tmp_path, fresh.config).track_batch(contexts) == fresh.tracker().track_batch(
        contexts
    )


def test_it_chats_and_tracks_with_its_own_schema(system, trained, plain_corpus, capsys):
    chat = Assistant(model=trained(system)).conversation()
    assert chat.say("i want greek food").state == {"cafe": {"food": "greek"}}
    track_command(str(trained(system)), plain_corpus / "dev.jsonl")
    printed = [json.loads(line)["turns"][1]["state"] for line in capsys.readouterr().out.splitlines()]
    assert printed == [each.labels[1].state for each in load_corpus(plain_corpus).split("dev")]


@pytest.mark.parametrize("text", ["", "?!", "\udc80 \0", "寿司 🍣", "<eos> <user>"])
def test_odd_text_is_tracked(system, trained, text):
    belief = talk(load_model(trained(system)), Turn(text, text))
    assert Belief.from_json(belief.to_json()) == belief


def test_acts_that_training_never_met_change_nothing(system, trained):
    model, usual = load_model(trained(system)), (DialogueAct("request", AREA),)
    unfamiliar = (DialogueAct("impl-conf", FOOD, "thai"), DialogueAct("request", "cafe.count"), *usual)
    plain, crowded, bare = (talk(model, Turn("", "any will do", system_acts=acts)) for acts in (usual, unfamiliar, ()))
    assert plain == crowded
    assert system != "window_dnn" or plain != bare


def test_a_strange_slot_is_refused(system, trained):
    with pytest.raises(SlotwiseError, match=r"cafe\.seats is not one"):
        talk(load_model(trained(system)), Turn("", "hello"), schema=CAFE)


def test_it_learns_from_labels_that_it_cannot_all_hold(system, tiny_recipes, write_corpus, tmp_path):
    """Constraints, absent labels and requests, numbers and booleans."""

    def turns(rng):
        seats = rng.choice([2, 4, 6])
        first = {"seats": seats, "food": "thai"}
        return [
            {"user": f"thai with {seats} seats", "state": {"cafe": first}},
            {"user": "hm"},
            {"user": "or greek", "state": {"cafe": {**first, "food": {"any_of": ["thai", "greek"]}, "pets": True}}},
        ]

    corpus = write_corpus(turns, train=48, dev=2)
    train(load_recipe(tiny_recipes[system], [f"corpus={corpus}", "training.epochs=12"]), tmp_path / "model")
    belief = talk(load_model(tmp_path / "model"), Turn("", "thai with 4 seats"))
    assert (belief.state, belief.requests) == ({"cafe": {"seats": 4, "food": "thai"}}, ())


def test_training_goes_on_from_a_saved_model(system, trained, tiny_recipes, plain_corpus, tmp_path):
    changes = [f"start_from={trained(system)}", "training.epochs=1", "training.learning_rate=1e-5", "dialogues=4"]
    train(load_recipe(tiny_recipes[system], changes), tmp_path / "more")
    result, _ = evaluate(load_model(tmp_path / "more").tracker, load_corpus(plain_corpus), "train")
    assert result.metrics["joint_goal_accuracy"] > 98


def test_an_ignored_slot_is_no_goal_and_a_mistyped_one_is_refused(learner):
    said = [dialogue(("thai", {"food": "thai"}))]
    assert learner("window_dnn", said, ignored_slots=(AREA, "cafe.seats")).ontology.goals == [FOOD]
    with pytest.raises(SlotwiseError, match=r"ignored_slots: unknown slot 'area'"):
        learner("window_dnn", said, ignored_slots=("area",))


@pytest.mark.parametrize("system", ["window_dnn", "nbt", "glad"])
def test_hypotheses_count_by_their_weight(system, trained):
    asr = (("i want thai food", 0.04), ("i want greek food", 0.03), *[("i want greek food", 0.3)] * 3)
    assert talk(load_model(trained(system)), Turn("", asr[0][0], asr)).state == {"cafe": {"food": "greek"}}


def test_the_bilstm_is_pytorchs_own_on_each_unpadded_sequence():
    ours, theirs = Bidirectional(3, 4), torch.nn.LSTM(3, 4, batch_first=True, bidirectional=True)
    backwards = {f"{name}_reverse": weight for name, weight in ours.backwards.state_dict().items()}
    theirs.load_state_dict(ours.forwards.state_dict() | backwards)
    words = torch.randn(2, 5, 3)
    states = ours(words, torch.tensor([5, 2]))
    torch.testing.assert_close(states[:1], theirs(words[:1])[0])
    torch.testing.assert_close(states[1:, :2], theirs(words[1:, :2])[0])


def test_the_twelve_feature_families():
    system_acts = [("expl-conf", FOOD, "thai"), ("impl-conf", AREA, "market"), ("canthelp", FOOD, "greek")]
    slu = [
        ([("affirm",)], 0.5),
        ([("inform", FOOD, "greek"), ("inform", AREA, "harbour")], 0.3),
        ([("negate",)], 0.125),
    ]
    turn = Turn(
        "",
        "",
        slu=tuple((tuple(DialogueAct(*act) for act in acts), weight) for acts, weight in slu),
        system_acts=tuple(DialogueAct(*act) for act in system_acts),
    )
    evidence = read_turn(turn, Ontology(CAFE), ActTypes(("inform", "bye"), ("canthelp",)), 0)
    candidates = [Candidate(FOOD, "thai"), Candidate(FOOD, "greek"), Candidate(AREA, "market")]
    assert set(evidence.proposed) == {*candidates, Candidate(AREA, "harbour")}
    of_turn = [0.3, 0, 1]
    expected = [
        [0, 0, 0.5, 0.125, 0, 0, 0, 1, 0, 0, *of_turn],
        [0.3, 1 / 2, 0, 0, 0, 0, 1, 1, 0, 0, *of_turn],
        [0, 0, 0, 0, 0, 1 - 0.3 - 0.125, 0, 1, 0, 0, *of_turn],
    ]
    assert feature_history([evidence], candidates)[0] == pytest.approx(np.array(expected))


def test_the_window_is_newest_first_with_older_turns_summed():
    turns = np.array([1, 2, 4, 8], np.float32).reshape(4, 1, 1)
    assert windowed(turns, 2).tolist() == [[8, 4, 3]]
    assert windowed(turns[:1], 2).tolist() == [[1, 0, 0]]


def test_the_dnn_gives_a_full_distribution_over_values_that_it_never_met(trained):
    slu = tuple(((DialogueAct("inform", FOOD, f"dish {number}"),), 0.001) for number in range(40))
    turn = Turn("", "", slu=(((DialogueAct("inform", FOOD, "tibetan"),), 0.96), *slu))
    distribution = talk(load_model(trained("window_dnn")), turn).distributions[FOOD]
    assert (len(distribution), distribution[0][0]) == (42, "tibetan")
    assert sum(probability for _, probability in distribution) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(
    ("sharing", "progress", "learning"),
    [("shared", 0.9, "shared"), ("per_slot", 0.1, "own"), ("tuned", 0.1, "shared"), ("tuned", 0.9, "own")],
)
def test_each_regime_trains_its_own_weights(learner, sharing, progress, learning):
    dnn = learner("window_dnn", [dialogue(("thai", {"food": "thai"}))], sharing=sharing)
    dnn.set_progress(progress)
    dnn.loss(dnn.network, [(0, Random(0))]).backward()
    moved = {name for name, weight in dnn.network.goals.named_parameters() if weight.grad.any()}
    assert {name.rpartition(".")[2] for name in moved} == {learning}


def test_a_turn_says_what_it_changes_or_repeats(learner):
    thai = {"food": "thai"}
    said = [("siamese", thai), ("okay", thai), ("thai again", thai), ("hm", None), ("okay", {"food": "greek"})]
    nbt = learner("nbt", [dialogue(*said)])
    rows = [nbt._noisy(example, Random(0))[1][nbt.ontology.groups[FOOD]].tolist() for example in nbt.examples]
    assert rows == [[1, 0, 0, 0], [UNKNOWN, 0, 0, 0], [1, 0, 0, 0], [0, UNKNOWN, 0, 0]]


@pytest.mark.parametrize(
    ("act", "value", "row"),
    [
        ("expl-conf", "dontcare", [0, 0, 0, 1]),
        ("impl-conf", "dontcare", [0, 0, 0, 1]),
        ("expl-conf", "thai", [0, 0, 0, UNKNOWN]),
        ("inform", "dontcare", [0, 0, 0, UNKNOWN]),
    ],
)
def test_a_right_value_that_the_system_confirms_is_labelled(learner, act, value, row):
    said = dialogue(*[(user, {"food": "dontcare"}) for user in ("any food", "yes")])
    turns = (said.turns[0], Turn("", "yes", system_acts=(DialogueAct(act, FOOD, value),)))
    glad = learner("glad", [Dialogue("d", turns, said.labels)])
    assert glad._noisy(glad.examples[1], Random(0))[1][glad.ontology.groups[FOOD]].tolist() == row


@pytest.mark.parametrize("older_turns", [True, False])
def test_the_dnn_can_be_kept_from_what_came_before_its_window(learner, older_turns):
    dnn = learner("window_dnn", [dialogue(("thai", {"food": "thai"}))], window=1, older_turns=older_turns)
    heard = [Turn("", "", slu=(((DialogueAct("inform", FOOD, "thai"),), score),)) for score in (0.1, 0.9)]
    faint, clear = (dnn.model.track(CAFE, [turn, Turn("", "hello")], Belief()).distributions for turn in heard)
    assert (faint != clear) == older_turns


def test_nbt_adds_up_faint_evidence_by_the_papers_rule(learner):
    nbt = learner("nbt", [], recency=0.55)
    ratings = np.full(len(nbt.ontology.candidates), 0.8, np.float32)
    first, notes = nbt.model.evidence(ratings, Belief(), nbt.ontology)
    second, _ = nbt.model.evidence(ratings, Belief(notes=notes), nbt.ontology)
    assert (first[0], second[0]) == pytest.approx((0.44, 0.44 + 0.45 * 0.44))


@pytest.mark.parametrize("encoder", ["cnn", "dnn"])
def test_nbts_gates_open_for_the_slot_and_value_in_question(learner, encoder):
    nbt = learner("nbt", [], utterance_encoder=encoder, vectors="random")
    acts = [(), (DialogueAct("request", FOOD),), (DialogueAct("confirm", FOOD, "greek"),)]
    plain, asked, offered = nbt.network(*nbt.model.inputs([Exchange(each, ("yes",)) for each in acts], nbt.ontology))
    food, area = nbt.ontology.groups[FOOD], nbt.ontology.groups[AREA]
    assert (asked - plain)[food].abs().min() > 3 * (asked - plain)[area].abs().max()
    assert (offered - plain).abs().argmax() == nbt.ontology.number(FOOD, "greek")


@pytest.mark.parametrize(("modules", "lstms"), [("both", 4), ("global", 1), ("local", 3)])
def test_glad_runs_each_lstm_once_however_many_values_there_are(learner, modules, lstms):
    many = map_slots(CAFE, lambda _, slot: replace(slot, values=tuple(f"value {number}" for number in range(50))))
    glad, calls = learner("glad", [], many, modules=modules), []
    for module in glad.network.value.modules():
        if isinstance(module, Bidirectional):
            module.register_forward_hook(lambda module, *_: calls.append(module))
    logits = glad.network(*glad.model.inputs([Exchange((), ("a",)), Exchange((), ("b", "c"))], glad.ontology))
    assert logits.shape == (2, 3 * 51)
    assert len(calls) == len(set(calls)) == lstms


@torch.no_grad()
def test_glad_encodes_values_and_acts_once_until_its_weights_change(learner):
    glad, calls = learner("glad", []), []
    exchanges = [Exchange((DialogueAct("request", FOOD),), ("thai",)), Exchange((), ("any", "area"))]
    for encoder in (glad.network.value, glad.network.act):
        encoder.register_forward_hook(lambda module, *_: calls.append(module))
    for _ in range(2):
        tracker = glad.tracker()
        as_trained = glad.network(*tracker.inputs(exchanges, glad.ontology))
        torch.testing.assert_close(tracker.logits(exchanges, glad.ontology), as_trained)
        calls.clear()
        torch.testing.assert_close(tracker.logits(exchanges[::-1], glad.ontology), as_trained.flip(0))
        assert not calls
        for weight in glad.network.parameters():
            weight.mul_(1.5)


@pytest.mark.parametrize("system", ["nbt", "glad"])
def test_the_schema_in_use_adds_candidates(system, trained):
    model = load_model(trained(system))
    wider = map_slots(model.schema, lambda key, slot: replace(slot, values=(*slot.values, f"new {key}")))
    assert Candidate(FOOD, f"new {FOOD}") in model.tracker.ontology.serving(wider).candidates
    assert talk(model, Turn("", "i want thai food"), schema=wider).state == {"cafe": {"food": "thai"}}


def test_the_pointer_copies_a_value_that_nobody_listed(trained):
    model = load_model(trained("pointer"))
    opened = map_slots(model.schema, lambda _, slot: replace(slot, closed=False))
    belief = talk(model, Turn("", "i want Tibetan food"), schema=opened)
    assert (belief.state, belief.spans) == ({"cafe": {"food": "tibetan"}}, {FOOD: Span(0, "user", 7, 14)})


@pytest.mark.parametrize(
    ("text", "slot", "value"),
    [
        ("Indian", FOOD, "indian"),
        ("indain", FOOD, "indian"),
        ("South Indian", FOOD, "south indian"),
        ("the markets", AREA, "market"),
        ("moon", AREA, None),
        ("four", "cafe.seats", 4),
        ("plenty", "cafe.seats", None),
        ("?", FOOD, None),
    ],
)
def test_spans_are_mapped_to_values(text, slot, value):
    turns, ontology = [Turn("", text)], Ontology(CAFE)
    history = read_history(turns, PointerConfig(), ontology)
    assert value_at(history, 1, len(history.words) - 2, slot, turns, ontology)[0] == value


def test_a_long_history_loses_its_beginning():
    history = read_history([Turn("", "a b c"), Turn("d", "e")], PointerConfig(history_words=6), Ontology(CAFE))
    assert history.words == ["c", "<user>", "d", "<system>", "e", "<user>"]
    assert history.speakers == [1, 1, 0, 0, 1, 1]


@pytest.mark.parametrize(("occurrence", "places"), [("last", [4]), ("any", [1, 4])])
def test_targeted_dropout_hides_values_and_keeps_the_labels(learner, occurrence, places):
    said = [dialogue(("thai , yes thai food", {"food": "thai"}))]
    pointer = learner("pointer", said, targeted_dropout=1, occurrence=occurrence)
    encoded = pointer._encode(pointer.examples[0], Random(0))
    assert [place for place, word in enumerate(encoded.words) if word == ZEROS] == [1, 4]
    assert (encoded.gates[0], [span.first for span in encoded.spans[0]]) == (OTHER, places)


def test_aliases_are_mined_from_training(learner):
    said = [
        ("i want siamese", "thai"),
        ("i fancy siamese", "thai"),
        ("i want greek", "greek"),
        ("i want indian", "indian"),
    ]
    pointer = learner("pointer", [dialogue((text, {"food": food})) for text, food in said])
    assert pointer.ontology.schema.slots[FOOD].synonyms == {"siamese": "thai"}
