from dataclasses import replace
from itertools import count, islice

import pytest

from slotwise.corpora import Corpus
from slotwise.dialogue import Belief, Dialogue, Domain, Labels, Response, Schema, Slot, Tracker, Turn
from slotwise.errors import SlotwiseError
from slotwise.pipeline import Agent, ConversationState, TurnState, evaluate, run_turn, track_dialogues
from slotwise.tables import SqlDatabase, Table

SCHEMA = Schema((Domain("a", (Slot("said"),)), Domain("b", (Slot("said"),))))


class Appender(Tracker):
    """Adds the newest message to its own last state, in the last domain on offer."""

    def __init__(self):
        self.batches = []

    def track_batch(self, contexts):
        self.batches.append([len(context.turns) for context in contexts])
        beliefs = []
        for schema, turns, previous in contexts:
            domain = schema.domains[-1].name
            said = previous.state.get(domain, {}).get("said", "") + turns[-1].user
            beliefs.append(Belief({domain: {"said": said}}, unparsable=turns[-1].user == "?"))
        return beliefs


def dialogue(letters, domains=None):
    turns = tuple(Turn("", letter) for letter in letters)
    return Dialogue(letters, turns, tuple(Labels({"b": {"said": letter}}) for letter in letters), domains)


def test_the_tracker_is_fed_its_own_beliefs_in_batches_of_one_turn():
    tracker = Appender()
    dialogues = [dialogue("xyz"), dialogue(""), dialogue("pq", ("a",)), dialogue("k")]
    predictions = list(track_dialogues(tracker, SCHEMA, dialogues, batch_size=3))
    assert [[turn.state for turn in prediction.turns[-1:]] for prediction in predictions] == [
        [{"b": {"said": "xyz"}}],
        [],
        [{"a": {"said": "pq"}}],
        [{"b": {"said": "k"}}],
    ]
    assert tracker.batches == [[1, 1], [2, 2], [3], [1]]


def test_a_message_that_the_tracker_refuses_is_named():
    class Fussy(Appender):
        def track_batch(self, contexts):
            if any(context.turns[-1].user == "!" for context in contexts):
                raise SlotwiseError("No shouting.")
            return super().track_batch(contexts)

    with pytest.raises(SlotwiseError, match="dialogue 'p!', turn 2: No shouting"):
        list(track_dialogues(Fussy(), SCHEMA, [dialogue("xyz"), dialogue("p!")]))


def test_dialogues_are_streamed():
    endless = (dialogue(str(number)) for number in count())
    assert [one.id for one in islice(track_dialogues(Appender(), SCHEMA, endless), 2)] == ["0", "1"]


def test_an_unknown_domain_lists_the_valid_ones():
    with pytest.raises(SlotwiseError, match=r"dialogue 'x': unknown domain 'c'.*a, b"):
        list(track_dialogues(Appender(), SCHEMA, [dialogue("x", ("c",))]))


def test_evaluate_checks_the_protocol_first_and_scores_what_it_tracked():
    tracker = Appender()
    corpus = Corpus("tiny", SCHEMA, {"dev": lambda: [dialogue("x?"), dialogue("y")]})
    with pytest.raises(SlotwiseError, match=r"unknown protocol 'lax'.*strict"):
        evaluate(tracker, corpus, "dev", protocol="lax")
    assert tracker.batches == []
    result, predictions = evaluate(tracker, corpus, "dev", limit=1)
    assert (result.metrics["joint_goal_accuracy"], result.unparsable_turns, len(predictions)) == (50, 1, 1)


def test_a_responder_replies_from_the_corpus_tables_and_its_template_is_scored():
    class Counter:
        def respond(self, turns, belief, database, memory):
            counts = [*memory.get("counts", []), database.count("b", belief.state["b"])]
            return Response("unscored", {"counts": counts}, "b", " ".join(map(str, counts)))

    bare, tables = dialogue("xy"), {"b": [{"said": "xy"}]}
    replied = replace(bare, labels=tuple(replace(labels, response="hello") for labels in bare.labels))
    corpus = Corpus("tiny", SCHEMA, {"dev": lambda: [replied], "test": lambda: [bare]}, tables=tables)
    result, [prediction] = evaluate(Appender(), corpus, "dev", responder=Counter())
    assert [(turn.response, turn.domain) for turn in prediction.turns] == [("0", "b"), ("0 1", "b")]
    assert result.metrics["bleu"] == 0
    with pytest.raises(SlotwiseError, match="tiny test has no replies"):
        evaluate(Appender(), corpus, "test", responder=Counter())
    with pytest.raises(SlotwiseError, match="tiny has no table"):
        evaluate(Appender(), replace(corpus, tables={}), "dev", responder=Counter())


def test_a_turn_is_answered_from_the_new_belief():
    class Counter:
        def respond(self, turns, belief, database, memory):
            return Response(f"{database.count('b', belief.state['b'])} found", {"replies": memory["replies"] + 1})

    database = SqlDatabase([Table.from_rows("b", [{"said": "xy"}, {"said": "z"}])])
    before = ConversationState(belief=Belief({"b": {"said": "x"}}), response=Response("", {"replies": 1}))
    run_turn([turn := TurnState(Agent(Appender(), Counter()), database.schema, database, before, Turn("", "y"))])
    assert (turn.after.belief.state, turn.after.response) == (
        {"b": {"said": "xy"}},
        Response("1 found", {"replies": 2}),
    )
