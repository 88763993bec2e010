"""The language model as a tracker and as a teacher."""

import json
import re
import runpy
from pathlib import Path
from threading import Barrier

import pytest
from typer.testing import CliRunner

import slotwise
from slotwise.assistant.records import Records
from slotwise.assistant.review import least_confident
from slotwise.assistant.taking import take_turn
from slotwise.cli.main import app
from slotwise.corpora import read_dialogues
from slotwise.dialogue import Belief, Domain, Order, Schema, Slot, Turn
from slotwise.training.data import check_slots

pytest.importorskip("openai")
from slotwise.systems.llm import LanguageModel, LlmTracker, draw_examples

SHOP = Schema(
    (
        Domain(
            "kayak",
            (
                Slot("colour", values=("Red", "Blue"), closed=True, synonyms={"navy": "Blue"}),
                Slot("maker", values=tuple(f"Maker{n}" for n in range(500))),
                Slot("price", type="number"),
                Slot("due", type="date"),
                Slot("gear", values=("oar", "seat"), multiple=True),
                Slot("phone", informable=False),
            ),
        ),
    )
)


def answer(*edits, **rest):
    listed = [dict(zip(("slot", "op", "value", "words"), edit, strict=False)) for edit in edits]
    return {"edits": listed, "requests": [], "order": "none", "act": "none"} | rest


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def naming(server):
    return ["--llm", server.url, "--llm-model", "any"]


@pytest.fixture
def track(scripted):
    tracker = LlmTracker(LanguageModel(scripted.url, "any"))

    def tracked(given, previous, text="words"):
        scripted.answer = lambda _: given
        return tracker.track(SHOP, [Turn("", text)], previous)

    return tracked


def test_each_kind_of_edit_changes_the_state(track):
    steps = [
        (answer(("colour", "is", "Red"), ("price", "lt", 500)), {"colour": "Red", "price": {"lt": 500}}),
        (answer(("colour", "also", "Blue"), ("price", "remove", None)), {"colour": {"any_of": ["Red", "Blue"]}}),
        (answer(("colour", "not", "Red"), ("maker", "is", "maker7")), {"colour": "Blue", "maker": "Maker7"}),
        (answer(act="undo"), {"colour": {"any_of": ["Red", "Blue"]}}),
        (answer(("gear", "is", "oar"), act="restart"), {"gear": "oar"}),
        (answer(("gear", "is", "seat")), {"gear": {"all_of": ["oar", "seat"]}}),
        (
            answer(("gear", "dontcare", None), ("due", "gte", "2027-3-1")),
            {"gear": "dontcare", "due": {"gte": "2027-03-01"}},
        ),
    ]
    belief = Belief()
    for given, state in steps:
        belief = track(given, Belief.from_json(belief.to_json()))
        assert (belief.state, belief.unparsable) == ({"kayak": state}, False)
    asked = track(f"```json\n{json.dumps(answer(requests=['phone'], order='-price'))}\n```", belief)
    assert (asked.state, asked.requests, asked.order) == (belief.state, ("kayak.phone",), Order("kayak.price", True))


@pytest.mark.parametrize(
    "edit",
    [
        ("colour", "is", "green"),
        ("phone", "is", "1"),
        ("price", "is", "low"),
        ("due", "is", "soon"),
        ("maker", "lt", "b"),
    ],
)
def test_one_edit_that_does_not_fit_leaves_the_state_standing(track, edit):
    previous = Belief({"kayak": {"colour": "Red"}})
    belief = track(answer(("price", "lt", 5), edit), previous)
    assert (belief.state, belief.unparsable) == (previous.state, True)


def test_of_a_large_table_only_what_the_turn_needs_is_shown(scripted):
    slots = (*(Slot(f"part{n}", type="number") for n in range(100)), *SHOP.domains[0].slots)
    tracker = LlmTracker(LanguageModel(scripted.url, "any"))
    tracker.track(Schema((Domain("kayak", slots),)), [Turn("", "a Maker321 one")], Belief({"kayak": {"price": 5}}))
    assert {"maker", "price"} < set(shown := re.findall(r"\b(?:part\d+|maker|price|gear|due|phone)\b", scripted.sent))
    assert len(set(shown)) == 32
    assert ("Maker321" in scripted.sent.replace("a Maker321 one", ""), "Maker100" in scripted.sent) == (True, False)


def test_examples_from_train_lead_to_their_own_labels(scripted, cafe_corpus):
    corpus = slotwise.load_corpus(cafe_corpus)
    dialogues, tracker = corpus.split("train")[:8], LlmTracker(LanguageModel(scripted.url, "any"))
    labels = {id(turn): it for dialogue in dialogues for turn, it in zip(dialogue.turns, dialogue.labels, strict=True)}
    examples = draw_examples(corpus.schema, dialogues, 15)
    assert sum(bool(it.answer["edits"]) for it in draw_examples(corpus.schema, dialogues, 6)) == 4
    for before, turn, given in examples:
        scripted.answer = lambda _, given=given: given
        assert tracker.track(corpus.schema, [turn], Belief(before)).state == labels[id(turn)].state


@pytest.fixture
def colours(tmp_path):
    for split, names in {"train": ["green"], "test": ["red", "blue", "pink", "grey"]}.items():
        turns = [[{"user": f"a {it} one", "state": {"kayak": {"colour": it}}}] for it in names]
        lines = (json.dumps({"id": f"{split}{at}", "turns": it}) for at, it in enumerate(turns))
        (tmp_path / f"{split}.jsonl").write_text("\n".join(lines))
    return tmp_path


def colour_in(prompt):
    colour = re.search(r"User: a (\w+) one", prompt)[1]
    return "no idea" if colour == "grey" else answer(("colour", "is", colour))


def test_evaluation_asks_concurrently_retries_and_counts_what_is_unparsable(scripted, colours):
    together, busy = Barrier(4, timeout=30), [scripted.status(429, Retry_After_Ms=1)]
    scripted.answer = lambda prompt: (
        busy.pop() if "red" in prompt[-9:] and busy else (together.wait(), colour_in(prompt))[1]
    )
    result = json.loads(run("evaluate", "llm", colours, *naming(scripted), "--shots", 1, "--json").stdout)
    assert (result["metrics"]["joint_goal_accuracy"], result["unparsable_turns"], len(scripted.requests)) == (75, 1, 5)
    assert all("User: a green one" in request["messages"][1]["content"] for request in scripted.requests)


def test_a_run_that_fails_is_not_scored_and_resumes_from_its_cache(scripted, colours):
    command = ["evaluate", "llm", colours, *naming(scripted), "--llm-concurrency", 1, "--llm-cache", colours / "cache"]
    scripted.answer = lambda prompt: scripted.status(404) if "pink one" in prompt else colour_in(prompt)
    with pytest.raises(slotwise.SlotwiseError, match=r"status 404.*model's name"):
        run(*command)
    scripted.answer, scripted.requests = colour_in, []
    assert "75.00" in run(*command).stdout
    assert re.findall(r"User: a (\w+) one", scripted.sent) == ["pink", "grey"]
    with pytest.raises(slotwise.SlotwiseError, match="cannot be the cache"):
        run(*command[:-1], colours / "test.jsonl")


def test_a_model_that_takes_no_temperature_is_asked_without_one(scripted):
    refusal = scripted.status(400, {"error": {"message": "Unsupported value", "param": "temperature"}})
    scripted.answer = lambda _: refusal if "temperature" in scripted.requests[-1] else answer(("price", "lt", 5))
    tracker = LlmTracker(LanguageModel(scripted.url, "any"))
    assert all(tracker.track(SHOP, [Turn("", "cheap")], Belief()).state for _ in range(2))
    assert len(scripted.requests) == 3


def test_a_live_tracker_is_sent_no_contact_details_and_outlasts_its_server(scripted, write_inns, tmp_path):
    scripted.answer = lambda _: answer(("area", "is", "south", "south"))
    bot = slotwise.Assistant(write_inns(tmp_path), "llm", store=tmp_path / "s", llm=scripted.url, llm_model="any")
    chat = bot.conversation()
    assert "Cedar Inn" in chat.say("My name is Ada Byron, ada@example.org, 07700 900123. Somewhere in the south?").reply
    scripted.answer = lambda _: scripted.status(400)
    assert chat.say("well").state == {"inn": {"area": "south"}}
    assert not re.search("Ada|Byron|example|900123|SECRET|margin", scripted.sent)


def test_a_live_tracker_keeps_a_value_that_the_model_read_from_other_words(scripted, write_inns, tmp_path):
    bot = slotwise.Assistant(write_inns(tmp_path), "llm", store=tmp_path / "s", llm=scripted.url, llm_model="any")

    def said(text, *edits):
        scripted.answer = lambda _: answer(*edits)
        turn = bot.conversation().say(text)
        return turn.state.get("inn"), turn.unused

    assert said("one on the cedar side", ("area", "is", "north", "cedar side")) == ({"area": "north"}, [])
    assert said("a swanky one, and zorblat", ("stars", "gte", 4, "swanky")) == ({"stars": {"gte": 4}}, ["zorblat"])
    assert said("a swanky one", ("name", "is", "Free Beer Inn", "swanky")) == (None, ["swanky"])
    assert said("anything will do", ("name", "is", "Free Beer Inn", ""))[0] is None
    assert said("is there a Ritz?", ("name", "is", "Ritz", "Ritz"))[0] == {"name": "ritz"}
    assert said("a swanky one", ("stars", "gte", 4, "posh"))[1] == ["swanky"]


def area_in(prompt):
    return answer(("area", "is", "north")) if re.search("User:.*(uptown|4 stars)", prompt) else "no idea"


def test_a_file_of_messages_is_labelled_for_adapt(scripted, write_inns, tmp_path):
    scripted.answer = area_in
    (tmp_path / "messages.txt").write_text("somewhere uptown, café nearby\r\n\r\nhmm\r\n", encoding="utf-16")
    result = run("label", write_inns(tmp_path), tmp_path / "messages.txt", *naming(scripted))
    [dialogue] = read_dialogues(map(json.loads, result.stdout.splitlines()))
    assert (dialogue.id, dialogue.turns[0].user) == ("model-labelled-1", "somewhere uptown, café nearby")
    assert dialogue.labels[0].state == {"inn": {"area": "north"}}
    check_slots(dialogue, slotwise.domains.load_domain(tmp_path).schema, "labels")
    assert "left out for unparsable answers: 1" in result.stderr


def test_stored_conversations_are_labelled_and_disputes_come_first_in_review(scripted, packaged, write_inns, tmp_path):
    bot = slotwise.Assistant(write_inns(tmp_path), packaged, now="2027-01-04", store=tmp_path / "store.sqlite")
    booking = ["an inn in the north", "book Alder House", "tomorrow", "2 nights", "Ada Byron", "ada@example.org", "yes"]
    for lines in (["qwerty"], ["an inn for Mrs Byron", *booking], ["an inn with 4 stars"]):
        id_ = Records(bot.store).start()
        for line in lines:
            take_turn(bot, id_, line)
    assert least_confident(bot.store, corrected=False, limit=1)[0].conversation != id_
    scripted.answer = area_in
    result = run("label", tmp_path, *naming(scripted), "--store", tmp_path / "store.sqlite", "--review")
    [dialogue] = map(json.loads, result.stdout.splitlines())
    assert [turn["state"] for turn in dialogue["turns"]] == [{"inn": {"area": "north"}}]
    assert least_confident(bot.store, corrected=False, limit=1)[0].conversation == id_
    assert f"/#review/{id_}, turn 1" in result.stderr
    assert re.search('tracker {"inn": {"stars": 4}}\n  model   {"inn": {"area": "north"}}', result.stderr)
    assert not re.search(f"Ada|Byron|example|SECRET|{id_}", scripted.sent + result.stdout)


def test_a_real_server_holds_its_model_to_the_schema(tmp_path, monkeypatch):
    """The model is too small for its choices to be relied on. That they fit shows that the server took the schema."""
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    pytest.importorskip("gguf")
    llama = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "llama_server.py"))
    if llama["PROGRAM"] is None:
        pytest.skip("llama.cpp's llama-server is not installed")
    (table := tmp_path / "kayak.csv").write_text("colour,seats\nred,1\nblue,2\nred,2\nblue,1\n")
    (said := tmp_path / "said.jsonl").write_text(json.dumps({"id": "1", "turns": [{"user": "a red kayak, please"}]}))
    with llama["LlamaServer"]() as server:
        [turn] = json.loads(run("track", table, said, *naming(server)).stdout)["turns"]
        assert not turn.get("unparsable")
        bot = slotwise.Assistant(table, llm=server.url, llm_model="any", llm_timeout=120)
        assert bot.conversation().say("2 seats, and zorblat").state["kayak"]["seats"] == 2
    assert bot.fallback.outcomes["edited"] + bot.fallback.outcomes["unchanged"] == 1
