"""The layer that SimpleTOD and AG-DST share, held against Transformers."""

import json
import runpy
import shutil
from pathlib import Path
from random import Random

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers import GPT2LMHeadModel

from slotwise.dialogue import Belief, Dialogue, Domain, Labels, Schema, Slot, Turn
from slotwise.errors import SlotwiseError
from slotwise.systems.shared.augmentation import swap_values
from slotwise.systems.shared.causal.backbone import Backbone, CausalConfig
from slotwise.systems.shared.causal.decoding import CachedAttention, Job, PaddedAttention
from slotwise.systems.shared.causal.packing import Pack, Piece, TreeAttention, target_logits
from slotwise.systems.shared.causal.text import (
    TAG,
    TARGET,
    USER,
    Spelling,
    StateFormat,
    first_turn_kept,
    mark,
    prompt_text,
    slot_token,
    slots_of,
)

FOODS = ("Thai", "Modern European", "European", *(f"food{letter}" for letter in "abcdefghijkl"))
SCHEMA = Schema(
    (
        Domain(
            "cafe",
            (
                Slot("food", values=FOODS, synonyms={"siamese": "Thai"}),
                Slot("Price (£)", type="number"),
                Slot("open", type="boolean"),
                Slot("phone", informable=False),
            ),
        ),
    )
)


to_transformers = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/transformers_gpt2.py"))["to_transformers"]


def started(folder, *, tagged=False, **settings):
    torch.manual_seed(0)
    backbone = Backbone.start(CausalConfig(backbone=str(folder), **settings), None, tagged=tagged)
    backbone.extend(["<ask>", *map(slot_token, SCHEMA.slots)], slots_of([SCHEMA]), requests=True)
    with torch.no_grad():
        for name, weight in backbone.named_parameters():
            # Larger weights make the output depend on the input, as a trained network's does.
            if weight.ndim == 2 and "blocks" in name:
                weight *= 4
            elif name.endswith(("roles", "segments", "bias")):
                weight.normal_(std=0.05)
    return backbone.eval()


@pytest.fixture(scope="module")
def backbone(tiny_gpt2):
    return started(tiny_gpt2, shortlist=False)


def some(rng, count):
    return [rng.randrange(256) for _ in range(count)]


def dialogue_passages(rng):
    history, passages = [], []
    for _ in range(4):
        history = history + some(rng, rng.randint(5, 30))
        passages.append([Piece(history), Piece(some(rng, rng.randint(1, 20)), 1)])
    return passages


def generated(model, prompt, count, **options):
    inputs = torch.tensor([prompt])
    return model.generate(inputs, max_new_tokens=count, do_sample=False, **options)[0, len(prompt) :].tolist()


def test_packed_targets_have_the_logits_of_one_sequence_a_turn(tiny_gpt2):
    rng = Random(0)
    passages = dialogue_passages(rng) + dialogue_passages(rng)
    backbone = Backbone.start(CausalConfig(backbone=str(tiny_gpt2)), None).eval()
    pack = Pack(passages, 192)
    assert len(pack.tokens) < len(Pack(passages, 192, share=False).tokens) * 0.6

    model, expected = GPT2LMHeadModel.from_pretrained(tiny_gpt2), []
    for prompt, target in passages:
        expected.append(model(torch.tensor([prompt.tokens + target.tokens])).logits[0, len(prompt.tokens) - 1 : -1])
    logits = target_logits(backbone.networks[0], pack, torch.arange(model.config.vocab_size))
    torch.testing.assert_close(logits.log_softmax(1), torch.cat(expected).log_softmax(1))


def test_fused_tree_attention_gives_the_same_outputs_and_gradients():
    rng = Random(2)
    pack = Pack(dialogue_passages(rng) + dialogue_passages(rng), 192)
    projected = torch.randn(len(pack.tokens), 3, 2, 8, requires_grad=True)
    results = []
    for fused in (False, True):
        attended = TreeAttention(pack.branches, len(pack.tokens), projected.device, fused=fused)(0, projected)
        results.append([attended, *torch.autograd.grad(attended.square().sum(), projected)])
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


def test_packing_changes_neither_the_loss_nor_its_gradient(tiny_gpt2):
    passages = dialogue_passages(Random(1))
    passages.append([Piece(passages[1][0].tokens, 0.5)])
    results = []
    for packed in (True, False):
        backbone = started(tiny_gpt2, packed=packed)
        loss = backbone([passages])
        loss.backward()
        results.append([loss, backbone.networks[0].blocks[0].attention_in.weight.grad])
    torch.testing.assert_close(*results, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("attention", [CachedAttention, PaddedAttention])
def test_decoding_is_greedy_whatever_the_draft_and_the_cache(backbone, attention, monkeypatch):
    monkeypatch.setattr("slotwise.systems.shared.causal.decoding.CachedAttention", attention)  # The other is a GPU's.
    model, decoder, rng = to_transformers(backbone.networks[0]), backbone.decoders("fp32")[0], Random(2)
    histories, lengths = [[] for _ in range(6)], set()
    for _ in range(4):
        jobs, expected = [], []
        for history in histories:
            before = len(history)
            history += some(rng, rng.randint(1, 20))
            output = generated(model, history, 16)
            stop = rng.choice(output[4:])
            expected.append(output[: output.index(stop)])
            draft = [*expected[-1], stop]
            for _ in range(rng.randrange(4)):
                place = rng.randrange(len(draft))
                draft[place : place + rng.randrange(3)] = some(rng, rng.randrange(3))
                draft.append(stop)
            jobs.append(Job(list(history), stop, 16, draft, (before,), len(history)))
        assert decoder.decode(jobs) == expected
        lengths.update(map(len, expected))
    assert len(lengths) > 5


def test_a_right_draft_and_a_kept_cache_cost_one_short_pass(backbone):
    decoder, prompt = backbone.decoders("fp32")[0], some(Random(3), 60)
    output = generated(to_transformers(backbone.networks[0]), prompt, 8)
    output = output[: output.index(output[-1]) + 1]
    decoder.decode([Job(prompt[:50], 0, 1, keep=50)])
    passes = []
    with decoder.network.register_forward_hook(lambda _, inputs, __: passes.append(len(inputs[0]))):
        assert decoder.decode([Job(prompt, output[-1], 8, output, resume=(50,))]) == [output[:-1]]
    assert passes == [10 + len(output) - 1]


def test_roles_and_segments_decode_as_token_types_do(tiny_gpt2):
    backbone, ids = started(tiny_gpt2, tagged=True, shortlist=False), some(Random(4), 12)
    tags, first = [0] * 5 + [USER] * 6 + [TARGET], len(backbone.shortlist)
    expected = generated(
        to_transformers(backbone.networks[0]),
        ids,
        10,
        token_type_ids=torch.tensor([tags]) // TAG + first,
        suppress_tokens=list(range(first, first + 4)),
    )
    job = Job([id_ + tag for id_, tag in zip(ids, tags, strict=True)], expected[-1], 10)
    assert backbone.decoders("fp32")[0].decode([job]) == [
        [id_ + TARGET for id_ in expected[: expected.index(expected[-1])]]
    ]


def test_output_that_does_not_stop_ends_at_the_limit_or_the_window(backbone):
    never = TAG - 1
    jobs = [Job([1, 2], never, 5), Job([1] * 190, never, 50, [3] * 40), Job([1] * 192, never, 50)]
    assert backbone.decoders("fp32")[0].decode(jobs) == [None, None, None]


def test_a_shortlist_still_lets_the_prompt_be_copied(tiny_gpt2):
    backbone = started(tiny_gpt2)
    backbone.allow([7])
    prompt = list(range(100, 180))
    barred = sorted(set(range(backbone.info.shape.tokens)) - {7, *prompt})
    expected = generated(to_transformers(backbone.networks[0]), prompt, 10, suppress_tokens=barred)
    expected, stop = expected[: expected.index(expected[-1])], expected[-1]
    assert set(expected) & set(prompt)
    assert backbone.decoders("fp32")[0].decode([Job(prompt, stop, 10)]) == [expected]


def test_int8_stays_near_fp32_and_leaves_the_network_alone(tiny_gpt2):
    backbone = Backbone.start(CausalConfig(backbone=str(tiny_gpt2), shortlist=False), None)
    pack, candidates = Pack(dialogue_passages(Random(5)), 192), torch.arange(256)
    rounded = target_logits(backbone.decoders("int8")[0].network, pack, candidates)
    exact = target_logits(backbone.networks[0], pack, candidates)
    assert 0 < (rounded - exact).norm() < 0.03 * exact.norm()


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.lists(st.one_of(st.text(max_size=5), st.sampled_from([mark("<ask>"), "<ask>", "<|endoftext|>"]))).map("".join)
)
def test_users_text_never_becomes_a_marker(backbone, text):
    tokens = backbone.vocabulary.encode(prompt_text(text))
    assert all(0 < token < backbone.info.shape.tokens for token in tokens)
    assert backbone.vocabulary.decode(tokens) == prompt_text(text)


NUMBERS = st.one_of(st.integers(-99, 9999), st.sampled_from([0.5, 12.25]))
SOME_FOODS = st.lists(st.sampled_from([*FOODS, "fish , chips", "café"]), min_size=1, max_size=3)
VALUES = {
    "food": st.one_of(
        SOME_FOODS.map(lambda foods: foods[0]),
        st.just("dontcare"),
        st.dictionaries(st.sampled_from(["any_of", "none_of"]), SOME_FOODS, min_size=1),
    ),
    "Price (£)": st.one_of(NUMBERS, st.dictionaries(st.sampled_from(["gt", "lte"]), NUMBERS, min_size=1)),
    "open": st.booleans(),
}


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.fixed_dictionaries({}, optional=VALUES),
    st.sets(st.sampled_from(list(SCHEMA.slots))),
    st.booleans(),
    st.booleans(),
)
def test_a_state_survives_being_written_and_read(backbone, values, requests, slot_tokens, all_slots):
    form = StateFormat(slots_of([SCHEMA]), Spelling(slot_tokens, mark("<ask>"), all_slots=all_slots))
    state = {"cafe": values} if values else {}
    tokens = backbone.vocabulary.encode(form.write(state) + form.write_requests(requests))
    belief = form.read(backbone.vocabulary.decode(tokens), SCHEMA, Belief())
    assert (belief.state, set(belief.requests), belief.unparsable) == (state, requests, False)


FOOD, PRICE = mark("<cafe.food>"), mark("<cafe.Price (£)>")


@pytest.mark.parametrize(
    "text",
    [
        None,
        " thai",
        FOOD,
        f"{PRICE} cheap",
        f"{PRICE} nan",
        f'{FOOD} {{"any',
        f'{FOOD} {{"like": 1}}',
        f"{FOOD} {{}}",
        f"{FOOD} a{mark('x')}",
    ],
)
def test_output_that_is_no_state_is_counted_and_changes_nothing(text):
    previous = Belief({"cafe": {"open": True}}, ("cafe.phone",), domain="cafe")
    belief = StateFormat(slots_of([SCHEMA]), Spelling(True, "")).read(text, SCHEMA, previous)
    assert belief == Belief(previous.state, domain="cafe", unparsable=True)


def test_values_take_the_schemas_spelling():
    belief = StateFormat(slots_of([SCHEMA]), Spelling(True, "")).read(f"{FOOD} siamese", SCHEMA, Belief())
    assert belief.state == {"cafe": {"food": "Thai"}}


@settings(derandomize=True)
@given(st.lists(st.integers(1, 100), min_size=1, max_size=30))
def test_a_long_history_loses_its_oldest_turns(lengths):
    first = first_turn_kept(lengths, 100)
    assert first < len(lengths)
    assert sum(lengths[first:]) <= 100
    assert (first == 0) == (sum(lengths) <= 100)


def test_a_turn_longer_than_the_window_is_refused():
    with pytest.raises(SlotwiseError, match="101 tokens, and this model reads 100"):
        first_turn_kept([5, 101], 100)


def test_swapping_changes_the_text_and_the_state_together():
    turns = (Turn("", "european food"), Turn("No European food.", "modern european, then"), Turn("Sorry.", "siamese"))
    labels = tuple(Labels({"cafe": {"food": food}}) for food in ("European", "Modern European", "Thai"))
    changed = 0
    for seed in range(20):
        swapped = swap_values(Dialogue("1", turns, labels), SCHEMA, 0.5, Random(seed))
        first, second, paraphrased = (each.state["cafe"]["food"].lower() for each in swapped.labels)
        assert [turn.user.lower() for turn in swapped.turns] == [f"{first} food", f"{second}, then", "siamese"]
        assert swapped.turns[1].system.lower() == f"no {first} food."
        assert paraphrased == "thai"
        changed += first != "european"
    assert 3 < changed < 17


def test_another_family_of_model_is_refused(tiny_encoder, tiny_gpt2, tmp_path):
    with pytest.raises(SlotwiseError, match=r"model_type = 'bert'.*GPT-2 family"):
        started(tiny_encoder)
    folder = shutil.copytree(tiny_gpt2, tmp_path / "relu")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"activation_function": "relu"}))
    with pytest.raises(SlotwiseError, match="activation_function = 'relu'"):
        started(folder)
    with pytest.raises(SlotwiseError, match="neither a model's folder"):
        started(tmp_path / "absent")
