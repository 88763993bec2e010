"""The channel, the operator, and the corpus that they make."""

from dataclasses import replace
from itertools import pairwise

import pytest

from slotwise.corpora import load_corpus
from slotwise.corpora.queries import is_result, read_query, write_result
from slotwise.dialogue import flatten
from slotwise.simulation import SPOKEN, Behaviour, open_domain, phrasebooks, simdial, simulate, topics

NOISY = Behaviour(recognition_errors=0.5, paraphrase=0, typos=0)


def exchanges(dialogues):
    """Each turn with its labels, and with the next of each."""
    for dialogue in dialogues:
        for now, after in pairwise(zip(dialogue.turns, dialogue.labels, strict=True)):
            yield (*now, *after)


@pytest.fixture(scope="module", params=["assistant", "operator"])
def noisy(request, seaside):
    return list(simulate(seaside, 60, seed=0, behaviour=NOISY, system=request.param))


def test_the_state_and_its_spans_follow_what_was_heard(noisy):
    errors = 0
    for turn, labels, _, _ in exchanges(noisy):
        if labels.transcript not in (None, turn.user):
            errors += 1
            heard = {key: turn.user[start:end] for key, (start, end) in labels.spans.items()}
            (key,) = [key for key, text in heard.items() if text not in labels.transcript] or [None]
            assert key is None or flatten(labels.state)[key] == heard[key]
            assert all(text == text.strip() for text in heard.values())
    assert errors > 20


def test_a_confirmation_is_denied_exactly_when_the_value_was_misheard(noisy):
    answers = []
    for turn, labels, _, after in exchanges(noisy):
        if labels.response_acts and labels.response_acts[0].act == "explicit_confirm":
            _, key, value = labels.response_acts[0]
            was_right = labels.transcript == turn.user
            assert turn.asr[0][1] < NOISY.explicit_confirmation
            assert after.acts == (("affirm",) if was_right else ("deny",))
            assert (flatten(after.state).get(key) == value) == was_right
            answers.append(was_right)
    assert 5 < sum(answers) < len(answers) - 5


def test_an_error_that_is_said_back_is_put_right_at_once(seaside):
    unasked = NOISY.model_copy(update={"explicit_confirmation": 0})
    errors = 0
    for turn, labels, _, after in exchanges(simulate(seaside, 40, seed=1, behaviour=unasked)):
        if labels.transcript != turn.user:
            errors += 1
            (key,) = after.spans
            assert flatten(after.state)[key] != flatten(labels.state)[key]
    assert errors > 10


def test_a_query_holds_the_state_and_its_result_is_the_databases(seaside):
    queries = 0
    behaviour = Behaviour(another=0, ordering=0)
    for _, labels, turn, after in exchanges(simulate(seaside, 60, seed=0, behaviour=behaviour, system="operator")):
        query = labels.domain and read_query(labels.response, seaside.schema.domain(labels.domain))
        assert bool(query) == is_result(turn.user)
        if query:
            queries += 1
            assert query.constraints == labels.state[labels.domain]
            rows = seaside.rows(labels.domain, query.constraints, limit=1)
            assert turn.user == write_result({name: row[name] for row in rows for name in query.goals})
            assert (after.response_acts[0].act == "no_match") == (not rows)
    assert queries > 50


def test_a_yes_no_question_is_answered_by_the_row():
    database, book = open_domain("movie")
    behaviour = SPOKEN.changed(["several_goals=0", "yes_no_question=1", "hesitation=0", "false_start=0"])
    answers = set()
    dialogues = simulate(database, 60, seed=0, behaviour=behaviour, phrasebook=book, system="operator")
    for turn, labels, _, after in exchanges(dialogues):
        if labels.requests == ("movie.director",) and after.response_acts[0].act in ("yes", "no"):
            (answer, _, _), (_, _, director), _ = after.response_acts
            assert (answer == "yes") == (director in turn.user)
            answers.add(answer)
    assert "no" in answers


def test_every_subject_can_be_talked_about_with_the_operator(every_subject):
    for database, _ in every_subject:
        for dialogue in simulate(database, 2, seed=0, behaviour=NOISY, system="operator"):
            assert all(labels.response_acts and "{" not in labels.response for labels in dialogue.labels)


def test_each_target_domain_is_new_in_its_own_way():
    corpus = load_corpus("simdial")
    values = {it.name: {value for slot in it.slots[:3] for value in slot.values} for it in corpus.schema.domains}
    questions = {domain.name: set() for domain in corpus.schema.domains}
    for labels in (labels for dialogue in corpus.split("dev") for labels in dialogue.labels):
        if [act.act for act in labels.response_acts] == ["request"]:
            questions[labels.domain].add(labels.response)
    assert values["restaurant_new_values"].isdisjoint(values["restaurant"])
    assert questions["restaurant_new_values"] == questions["restaurant"]
    assert values["restaurant_new_wording"] == values["restaurant"]
    assert questions["restaurant_new_wording"].isdisjoint(questions["restaurant"])
    for source in ("restaurant", "bus", "weather"):
        assert values["movie"].isdisjoint(values[source])
        assert questions["movie"].isdisjoint(questions[source])
    assert [sum(seed.domain == name for seed in corpus.seeds()) for name in ("movie", "bus")] == [100, 100]


def test_simdial_does_not_follow_the_simulators_wording(monkeypatch):
    monkeypatch.setattr(phrasebooks, "load_phrasebook", None)
    monkeypatch.setattr(topics, "common_columns", dict)
    assert load_corpus("simdial").name == "simdial #a41468cf"


def test_simdials_digest_covers_its_labels(monkeypatch):
    def without_requests(*arguments, **options):
        for dialogue in simulate(*arguments, **options):
            yield replace(dialogue, labels=tuple(replace(labels, requests=()) for labels in dialogue.labels))

    usual = load_corpus("simdial").name
    monkeypatch.setattr(simdial, "simulate", without_requests)
    assert load_corpus("simdial").name != usual
