"""The simulated user in conversation with the table assistant's own policy."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from random import Random
from typing import Any

from slotwise.dialogue import ACTS, Belief, Database, Dialogue, Labels, Response, Turn, nest
from slotwise.language.phrasebook import load_phrasebook
from slotwise.policy import TablePolicy
from slotwise.simulation.behaviour import Behaviour
from slotwise.simulation.cache import cached
from slotwise.simulation.marks import unmark
from slotwise.simulation.moves import next_move
from slotwise.simulation.noise import typed
from slotwise.simulation.phrases import Phrasebook
from slotwise.simulation.speaker import Speaker
from slotwise.simulation.topics import Topic, read_topics
from slotwise.simulation.user import User

MAX_TURNS = 10
# After these acts, as after an ordering, a choice or a change of table, it is unclear what "undo" takes back.
_NOT_UNDOABLE = frozenset({"undo", "restart", "another"})


def simulate(
    database: Database,
    count: int,
    *,
    seed: int,
    behaviour: Behaviour | None = None,
    phrasebook: Mapping[str, Any] | None = None,
) -> Iterator[Dialogue]:
    """Fully labelled dialogues. `phrasebook` replaces the `user` phrasebook of the schema's language."""
    schema, behaviour = database.schema, behaviour or Behaviour()
    book = Phrasebook(phrasebook or load_phrasebook(schema.language, "user"))
    topics = read_topics(database, book)
    database = cached(database)
    for number in range(count):
        # The schema is part of the seed, so that one seed does not say the same things of every table.
        name = f"{schema.fingerprint[:8]}-{seed}-{number}"
        yield _converse(name, User(database, topics, behaviour, Random(name)), book)


def _converse(name: str, user: User, book: Phrasebook) -> Dialogue:
    keys = list(user.database.schema.slots)
    columns = {column.key: column for topic in user.topics for column in topic.searched}
    now = _now(user.topics, user.rng)
    policy, response = TablePolicy(), Response("")
    turns: list[Turn] = []
    labels: list[Labels] = []
    while not user.gone and len(turns) < MAX_TURNS:
        asked = columns.get(response.memory.get("asked") or "")
        user.speaker = speaker = Speaker(book, user.rng, user.rates, now.date() if now else date.min, asked)
        user.requests, user.ordering = [], None
        before, topic = dict(user.state), user.topic
        sentence = next_move(user, response.reply, response.memory.get("offered"))
        if not sentence:
            break
        text, spans = unmark(typed(speaker.repair(sentence), speaker, user.rates), keys)
        turns.append(Turn(response.reply, text, now=now))
        acts = tuple(act for act in ACTS if act in speaker.used)
        user.has_spoken = True
        if user.ordering or user.content or user.topic is not topic or _NOT_UNDOABLE.intersection(acts):
            user.undoable = None
        elif user.state != before:
            user.undoable = before

        state, requests = nest(user.state), tuple(column.key for column in user.requests)
        domain = user.topic.name if user.visited or len(user.topics) == 1 else None
        belief = Belief(state, requests, acts[0] if acts else None, domain, user.orders.get(user.topic.name))
        response = policy.respond(turns, belief, user.database, response.memory)
        order = f"{'-' * user.ordering.descending}{user.ordering.slot}" if user.ordering else ""
        labels.append(Labels(state, requests, acts, spans, response.reply, domain, order))
    return Dialogue(name, tuple(turns), tuple(labels))


def _now(topics: Sequence[Topic], rng: Random) -> datetime | None:
    """A moment shortly before most of the tables' dates, so that "tomorrow" finds rows."""
    days = [day for topic in topics for column in topic.searched if column.kind == "date" for day in column.values]
    if not days:
        return None
    early = date.fromisoformat(min(map(str, rng.choices(days, k=8))))
    return datetime.combine(early - timedelta(rng.randint(0, 3)), time(rng.randint(6, 22), rng.randrange(60)))
