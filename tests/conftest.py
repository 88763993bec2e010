"""Tiny encoders, corpora and recipes, with which any system trains in seconds; stores; and a domain with bookings."""

import json
import logging
import os
import re
import runpy
import string
from importlib.util import find_spec
from pathlib import Path
from random import Random

import pytest

os.environ["SLOTWISE_NO_CACHE"] = "1"  # No test may write to its user's own cache of tables.

TRAIN_EXTRA = {"accelerate", "onnx", "onnxscript", "safetensors", "tensorboard", "torch", "transformers"}
FOODS = ["thai", "greek", "polish", "north indian"]
AREAS = ["harbour", "hilltop", "market"]
INNS = """\
id,name,area,stars,rooms,margin
A1,Alder House,north,3,1,SECRET-30
A2,Birch Lodge,north,4,2,SECRET-50
A3,Cedar Inn,south,2,ask,SECRET-20
"""
INNS_DOMAIN = """\
name = "inns"
contact = "the desk"

[tables.inn]
file = "inns.csv"
key = "id"
columns.rooms.use = "hidden"
columns.margin.use = "hidden"

[actions.booking]
verbs = ["book", "reserve"]
slots.date = { type = "date" }
slots.nights = { type = "number", max = 14 }
slots.name = { type = "name" }
slots.email = { type = "email" }
capacity = { per_day = "rooms", date = "date", until = "nights" }
"""


def skip_if_for_lack_of_training(report, call):
    """Without PyTorch, whatever fails for want of the `train` extra is skipped, so that the rest can be run."""
    error = call.excinfo.value if call.excinfo and not find_spec("torch") else None
    while error:
        if isinstance(error, ModuleNotFoundError) and error.name.partition(".")[0] in TRAIN_EXTRA:
            report.outcome, report.longrepr = "skipped", (report.fspath, 0, "needs the train extra")
        error = error.__cause__ or error.__context__
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    report = yield
    return skip_if_for_lack_of_training(report, report.call) if report.failed else report


def pytest_runtest_logreport():
    """pytest gives its handlers to each logger that does not propagate, and this one then slows every export."""
    logging.getLogger("torch.__trace").propagate = True


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(call):
    return skip_if_for_lack_of_training((yield), call)


def cafe_turns(rng):
    food, other = rng.sample(FOODS, 2)
    area, low = rng.choice(AREAS), rng.randint(10, 30)
    first = {"food": food, "area": area}
    user, state, labels = rng.choice(
        [
            (f"or {other}", {**first, "food": {"any_of": [food, other]}}, {}),
            (f"not {food}", {**first, "food": {"none_of": [food]}}, {}),
            (f"make it {other}", {**first, "food": other}, {}),
            ("any area will do", {**first, "area": "dontcare"}, {}),
            ("forget the area", {"food": food}, {}),
            (f"under {low}", {**first, "price": {"lt": low}}, {}),
            (f"from {low} to {low + 20}", {**first, "price": {"gte": low, "lte": low + 20}}, {}),
            ("what is the phone", first, {"requests": ["cafe.phone"]}),
            ("show me another", first, {"acts": ["another"]}),
            ("undo that", {"food": food}, {"acts": ["undo"]}),
            ("start again", {}, {"acts": ["restart"]}),
            ("the cheapest", first, {"order": "cafe.price"}),
        ]
    )
    plain = {"requests": [], "acts": [], "order": ""}
    return [
        {"system": "", "user": f"i want {food} food", "state": {"cafe": {"food": food}}, **plain},
        {"system": "which area", "user": f"the {area} please", "state": {"cafe": first}, **plain},
        {"system": "what else", "user": user, "state": {"cafe": state} if state else {}, **plain, **labels},
    ]


def plain_turns(rng):
    """Only what a tracker can follow that holds one value for a slot."""
    food, other = rng.sample(FOODS, 2)
    area = rng.choice(AREAS)
    first = {"food": food, "area": area}
    system, user, state, requests = rng.choice(
        [
            ("Anything else?", f"make it {other}", {**first, "food": other}, []),
            ("Anything else?", "any area will do", {**first, "area": "dontcare"}, []),
            ("Anything else?", "what is the phone", first, ["cafe.phone"]),
            (f"How about {other}?", "yes", {**first, "food": other}, []),
            (f"How about {other}?", "no", first, []),
        ]
    )
    return [
        {"system": "", "user": f"i want {food} food", "state": {"cafe": {"food": food}}, "requests": []},
        {"system": "Which area?", "user": f"the {area} please", "state": {"cafe": first}, "requests": []},
        {"system": system, "user": user, "state": {"cafe": state}, "requests": requests},
    ]


def replying_turns(rng):
    """With replies and their acts, which the next turn has as what the system said."""
    food, area = rng.choice(FOODS), rng.choice(AREAS)
    both = {"cafe": {"food": food, "area": area}}
    last = rng.choice(
        [
            ("what is the phone", both, ["cafe.phone"], "it is 01632 960001.", "inform"),
            ("any area will do", {"cafe": {"food": food, "area": "dontcare"}}, [], "as you like.", "agree"),
            ("that is all", both, [], "have a good meal.", "bye"),
        ]
    )
    exchanges = [
        (f"i want {food} food", {"cafe": {"food": food}}, [], f"{food} it is. which area?", "request"),
        (f"the {area} please", both, [], f"there is {food} food in the {area}.", "offer"),
        last,
    ]
    systems = ["", *(response for _, _, _, response, _ in exchanges)]
    return [
        {"system": system, "user": user, "state": state, "requests": asked, "response": reply, "response_acts": [[act]]}
        for system, (user, state, asked, reply, act) in zip(systems, exchanges, strict=False)
    ]


@pytest.fixture(scope="session")
def write_corpus(tmp_path_factory):
    """A function from a maker of one dialogue's turns, and each split's size, to a corpus's folder."""

    def write(turns, **sizes):
        folder, rng = tmp_path_factory.mktemp("corpus"), Random(0)
        for split, count in sizes.items():
            lines = [json.dumps({"id": f"{split}{number}", "turns": turns(rng)}) for number in range(count)]
            (folder / f"{split}.jsonl").write_text("\n".join(lines) + "\n")
        return folder

    return write


@pytest.fixture(scope="session")
def cafe_corpus(write_corpus):
    return write_corpus(cafe_turns, train=120, dev=12, test=12)


@pytest.fixture(scope="session")
def plain_corpus(write_corpus):
    return write_corpus(plain_turns, train=120, dev=12, test=12)


@pytest.fixture(scope="session")
def replying_corpus(write_corpus):
    return write_corpus(replying_turns, train=120, dev=12, test=12)


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory, cafe_corpus):
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    words = sorted(set(re.findall(r"[a-z]{2,}", (cafe_corpus / "train.jsonl").read_text())))
    letters = [prefix + letter for prefix in ("", "##") for letter in string.ascii_lowercase + string.digits]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *words]
    folder = tmp_path_factory.mktemp("encoder")
    BertTokenizer(vocab={piece: number for number, piece in enumerate(pieces)}).save_pretrained(folder)
    torch.manual_seed(0)
    config = BertConfig(
        vocab_size=len(pieces),
        hidden_size=64,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=512,  # Large enough to be quantised.
        max_position_embeddings=130,
    )
    BertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_gpt2(tmp_path_factory, cafe_corpus):
    import torch
    from tokenizers import ByteLevelBPETokenizer
    from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

    text = (cafe_corpus / "train.jsonl").read_text()
    tokenizer = ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(
        [text, text.replace('"', " ")], 700, special_tokens=["<|endoftext|>"], show_progress=False
    )
    folder = tmp_path_factory.mktemp("gpt2")
    PreTrainedTokenizerFast(tokenizer_object=tokenizer._tokenizer).save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"n_positions": 192, "n_embd": 64, "n_layer": 2, "n_head": 4, "initializer_range": 0.05}
    config = GPT2Config(vocab_size=tokenizer.get_vocab_size(), bos_token_id=0, eos_token_id=0, **shape)
    GPT2LMHeadModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_recipes(tmp_path_factory, cafe_corpus, plain_corpus, replying_corpus, tiny_encoder, tiny_gpt2):
    """A recipe file for every system."""
    causal = f"backbone = '{tiny_gpt2}'\ntrain_embeddings = true\ndropout = 0\nlongest_output = 64"
    classic = {
        "window_dnn": "window = 3",
        "nbt": f"encoder = '{tiny_encoder}'\nwidth = 32\nhidden = 16\ndropout = 0",
        "glad": f"encoder = '{tiny_encoder}'\nhidden = 12\nletter_width = 16\ndropout = 0",
        "pointer": "word_width = 24\nhidden = 32\ndropout = 0\ntargeted_dropout = 0.15\nword_dropout = 0",
    }
    settings = {
        **classic,
        "sequicity": "vectors = 'random'\nword_width = 24\nhidden = 32\ndropout = 0\nvalue_dropout = 0.3",
        "zsdg": "word_width = 24\nhidden = 16\ndropout = 0",
        "simpletod": causal,
        "agdst": f"{causal}\ncorruption_rate = 0.5",
        "ranker": f"encoder = '{tiny_encoder}'\nfrozen_layers = 0\nwidth = 48\nlayers = 1\nwindow = 16\ndropout = 0.02",
    }
    schedules = {
        **dict.fromkeys(classic, "epochs = 15"),
        "sequicity": "epochs = 12\nchoose_from = 1",
        "zsdg": "epochs = 25\nchoose_from = 1\nchoose_by = 'bleu'",
        "ranker": "epochs = 30\npretrained_learning_rate = 1e-3",
        "simpletod": "epochs = 70\npretrained_learning_rate = 4e-3\ndev_dialogues = 1",
        "agdst": "epochs = 25\npretrained_learning_rate = 4e-3\ndev_dialogues = 1",
    }
    corpora = {**dict.fromkeys(classic, plain_corpus), "sequicity": replying_corpus, "zsdg": replying_corpus}
    folder = tmp_path_factory.mktemp("recipes")
    for system, model in settings.items():
        corpus = corpora.get(system, cafe_corpus)
        rate, protocol = 2e-3 if corpus == cafe_corpus else 1e-2, "zsdg" if system == "zsdg" else "strict"
        (folder / f"{system}-cafe.toml").write_text(
            f"system = '{system}'\ncorpus = '{corpus}'\nprotocol = '{protocol}'\n[model]\n{model}\n[training]\n"
            f"batch_size = 12\nprecision = 'fp32'\nlearning_rate = {rate}\n{schedules[system]}\n"
        )
    return {system: folder / f"{system}-cafe.toml" for system in settings}


@pytest.fixture(scope="session")
def trained(tmp_path_factory, tiny_recipes):
    """A function from a system's name to the folder of its tiny model, which is trained once."""
    from slotwise.training.recipe import load_recipe
    from slotwise.training.run import train

    folder = tmp_path_factory.mktemp("models")

    def model(system):
        if not (folder / system).exists():
            train(load_recipe(tiny_recipes[system]), folder / system)
        return folder / system

    return model


@pytest.fixture(scope="session")
def servers():
    """What the load benchmark starts servers with."""
    return runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "servers.py"))


@pytest.fixture(scope="session")
def postgres(servers):
    if servers["PG_CTL"] is None:
        pytest.skip("PostgreSQL's server is not installed")
    with servers["Postgres"]() as running:
        yield running


@pytest.fixture(params=["sqlite", "postgresql"])
def location(request, tmp_path):
    """That of an empty store, of each kind."""
    return (
        str(tmp_path / "store.sqlite")
        if request.param == "sqlite"
        else request.getfixturevalue("postgres").new_schema()
    )


@pytest.fixture(scope="session")
def packaged():
    from slotwise.systems import load_model

    return load_model(None)


@pytest.fixture(scope="session")
def write_inns():
    """A function that writes a domain with bookings into a folder. `top` and `more` are further lines of its file."""

    def write(folder, more="", top=""):
        (folder / "inns.csv").write_text(INNS)
        (folder / "domain.toml").write_text(f"{top}\n{INNS_DOMAIN}{more}")
        return folder

    return write
