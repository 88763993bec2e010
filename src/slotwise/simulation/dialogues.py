"""The simulated user in conversation with a system, through the channel."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from random import Random
from typing import Any, Literal, NamedTuple

from slotwise.dialogue import ACTS, Belief, Database, Dialogue, Labels, Turn, Value, nest
from slotwise.simulation.behaviour import Behaviour
from slotwise.simulation.constraints import UserConstraint
from slotwise.simulation.moves import next_move
from slotwise.simulation.noise import Spans
from slotwise.simulation.phrasebooks import read_phrasebooks
from slotwise.simulation.phrases import Phrasebook, Phraser
from slotwise.simulation.responders import Assistant, Operator, Reply
from slotwise.simulation.topics import Column, Topic, read_topics
from slotwise.simulation.user import NOT_UNDOABLE, User

MAX_TURNS = 10
"""Of the user's, apart from answers to "Did you say ...?", of which there may be as many again."""


def simulate(
    database: Database,
    count: int,
    *,
    seed: int,
    first: int = 0,
    behaviour: Behaviour | None = None,
    phrasebook: Mapping[str, Any] | None = None,
    system: Literal["assistant", "operator"] = "assistant",
) -> Iterator[Dialogue]:
    """Yield `count` fully labelled dialogues between a simulated user and `system`, starting at number `first`.

    The same database and seed give the same ones. `phrasebook`, from `open_domain` or `read_phrasebooks`, replaces the
    usual one.
    """
    schema, behaviour = database.schema, behaviour or Behaviour()
    book = Phrasebook(phrasebook or read_phrasebooks(schema.language))
    topics = read_topics(database, book)
    # The slots are part of the seed, so that one seed does not say the same things of every table.
    tables = zlib.crc32(repr([(key, slot.values) for key, slot in schema.slots.items()]).encode())
    for number in range(first, first + count):
        name = f"{tables:08x}-{seed}-{number}"
        user = User(database, topics, behaviour, Random(name))
        operator = Operator(database, topics, Phraser(book, user.rng), behaviour)
        yield _converse(name, user, book, operator if system == "operator" else Assistant(database), operator)


def _converse(name: str, user: User, book: Phrasebook, system: Assistant | Operator, operator: Operator) -> Dialogue:
    now = moment_for(user.topics, user.rng)
    reply, taken = Reply(), 0
    turns: list[Turn] = []
    labels: list[Labels] = []
    while not user.gone and taken < MAX_TURNS:
        taken += not reply.confirming
        user.begin_turn(book, now, reply.asked)
        before, topic = dict(user.state), user.topic
        if not (sentence := next_move(user, reply)):
            break
        said, spans = user.utter(sentence)
        text, spans, confidence, doubtful = hear(user, said, spans, before)
        is_spoken = confidence < 1
        turns.append(Turn(reply.text, text, asr=((text, confidence),) * is_spoken, now=now))
        acts = tuple(act for act in ACTS if act in user.speaker.used)
        if user.ordering or user.content or user.topic is not topic or NOT_UNDOABLE.intersection(acts):
            user.undoable = None
        elif user.state != before:
            user.undoable = None if user.misheard or reply.confirming else before

        state, requests = nest(user.state), tuple(column.key for column in user.requests)
        domain = user.topic.name if user.visited or len(user.topics) == 1 else None
        belief = Belief(state, requests, acts[0] if acts else None, domain, user.orders.get(user.topic.name))
        if doubtful and confidence < user.rates.explicit_confirmation and not (requests or reply.confirming):
            reply = operator.confirm(doubtful, user.state[doubtful.key])
        else:
            reply = system.reply(turns, belief, confidence, user.guesses)
        if reply.is_silent_on_heard:
            user.misheard = None
        order = user.ordering.signed if user.ordering else ""
        told = Labels(state, requests, acts, spans, reply.text, domain, order, response_acts=reply.acts)
        labels.append(replace(told, transcript=said) if is_spoken else told)
        if reply.result:
            turns.append(Turn(reply.text, reply.result[0], now=now))
            reply = reply.result[1]
            labels.append(Labels(state, (), (), {}, reply.text, domain, "", response_acts=reply.acts))
    return Dialogue(name, tuple(turns), tuple(labels))


def moment_for(topics: Sequence[Topic], rng: Random) -> datetime | None:
    """A moment shortly before most of the tables' dates, so that "tomorrow" finds rows."""
    days = [day for topic in topics for column in topic.searched if column.kind == "date" for day in column.values]
    if not days:
        return None
    early = date.fromisoformat(min(map(str, rng.choices(days, k=8))))
    return datetime.combine(early - timedelta(rng.randint(0, 3)), time(rng.randint(6, 22), rng.randrange(60)))


_SPREAD, _LEAST, _MOST = 0.15, 0.1, 0.99


class Heard(NamedTuple):
    text: str
    spans: Spans
    confidence: float = 1
    doubtful: Column | None = None
    """The column of the last plain value in the turn, which is the one that may have been misheard."""


def hear(user: User, text: str, spans: Spans, before: Mapping[str, Value]) -> Heard:
    """A misheard value goes into the text and into the user's state, until the user puts it right."""
    if not user.rates.recognition_errors:
        return Heard(text, spans)
    confidence = round(min(max(user.rng.gauss(1 - user.rates.recognition_errors, _SPREAD), _LEAST), _MOST), 2)
    columns = [
        column
        for column in user.topic.searched
        if column.kind == "string" and column.key in spans
        # After "not red", what is left of two alternatives is not the value that was said.
        if not isinstance(before.get(column.key), dict)
        if before.get(column.key) != user.state.get(column.key) in column.values
    ]
    if not columns:
        return Heard(text, spans, confidence)
    column = max(columns, key=lambda it: spans[it.key])
    said = str(user.state[column.key])
    others = [str(value) for value in column.values if value not in (said, before.get(column.key))]
    if not others or user.happens(confidence):
        return Heard(text, spans, confidence, column)
    user.misheard = UserConstraint.of(column, said)
    user.state[column.key] = wrong = user.rng.choice(others)
    start, end = spans[column.key]
    shift = len(wrong) - (end - start)
    moved = {
        key: (left + shift * (left >= end), right + shift * (right >= end)) for key, (left, right) in spans.items()
    }
    return Heard(text[:start] + wrong + text[end:], moved, confidence, column)
