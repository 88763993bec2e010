"""The simulated user in conversation with the table assistant's own policy."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from random import Random
from typing import Any

from slotwise.dialogue import Database, Dialogue, Memory, Turn
from slotwise.language.phrasebook import load_phrasebook
from slotwise.policy import TablePolicy
from slotwise.simulation.behaviour import Behaviour
from slotwise.simulation.phrases import Phrasebook
from slotwise.simulation.topics import Topic, read_topics
from slotwise.simulation.user import User

MAX_TURNS = 14


def simulate(
    database: Database,
    count: int,
    *,
    seed: int,
    behaviour: Behaviour | None = None,
    phrasebook: Mapping[str, Any] | None = None,
) -> Iterator[Dialogue]:
    """Fully labelled dialogues. `phrasebook` replaces the `user` phrasebook of the schema's language."""
    schema = database.schema
    book = Phrasebook(phrasebook or load_phrasebook(schema.language, "user"))
    topics = read_topics(database, book)
    name = "+".join(topic.name for topic in topics)
    for number in range(count):
        # A seed of its own makes a dialogue the same however many come before it.
        rng = Random(f"{seed} {number} {schema.fingerprint}")
        now = _now(topics, rng)
        user = User(database, topics, book, behaviour or Behaviour(), rng, now.date() if now else date.min)
        yield _converse(f"{name}-{schema.fingerprint[:6]}-{seed}-{number}", user, database, now)


def _converse(name: str, user: User, database: Database, now: datetime | None) -> Dialogue:
    policy = TablePolicy()
    turns, labels = [], []
    memory: Memory = {}
    reply = ""
    while not user.gone and len(turns) < MAX_TURNS and (said := user.speak(reply, memory)):
        turns.append(Turn(reply, said.text, now=now))
        response = policy.respond(turns, said.belief, database, memory)
        reply, memory = response.reply, response.memory
        labels.append(replace(said.labels, response=reply))
    return Dialogue(name, tuple(turns), tuple(labels))


def _now(topics: Sequence[Topic], rng: Random) -> datetime | None:
    """A moment shortly before some of the tables' dates, so that "tomorrow" finds rows."""
    days = [day for topic in topics for column in topic.searched if column.kind == "date" for day in column.values]
    if not days:
        return None
    early = date.fromisoformat(str(min(rng.choices(days, k=6))))
    return datetime.combine(early - timedelta(rng.randint(0, 3)), time(rng.randint(6, 22), rng.randrange(60)))
