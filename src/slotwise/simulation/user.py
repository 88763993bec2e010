"""The simulated user's mind: a goal row for each table, and what has been asked for so far."""

from collections.abc import Sequence
from datetime import date, datetime
from random import Random

from slotwise.dialogue import DONTCARE, Database, Order, Scalar, Value, nest, revise
from slotwise.simulation.behaviour import Behaviour
from slotwise.simulation.constraints import UserConstraint, constraint_for
from slotwise.simulation.noise import Spans, typed, unmark
from slotwise.simulation.phrases import Field, Phrasebook
from slotwise.simulation.speaker import Speaker
from slotwise.simulation.topics import Column, Topic

# After these acts, as after an ordering, a choice or a change of table, it is unclear what "undo" takes back.
NOT_UNDOABLE = frozenset({"undo", "restart", "another"})
_MOST_CONSTRAINTS = 4
_GOALS = 20


class User:
    """The functions under `moves` change it, and return the words that say so."""

    # These last for one turn.
    speaker: Speaker
    requests: list[Column]
    guesses: dict[str, Value | None]
    """What each yes/no question supposes of its `domain.slot`."""
    ordering: Order | None

    def __init__(self, database: Database, topics: Sequence[Topic], rates: Behaviour, rng: Random) -> None:
        self.database, self.topics, self.rates, self.rng = database, topics, rates, rng
        self.has_spoken = self.leaving = self.gone = False
        self.misheard: UserConstraint | None = None
        """What was really said, while the state holds what was heard."""
        self.start_afresh()

    def start_afresh(self) -> None:
        self.state: dict[str, Value] = {}
        self.undoable: dict[str, Value] | None = None
        self.orders: dict[str, Order] = {}
        self.goals = {topic.name: self.rng.choice(topic.rows) for topic in self.topics}
        self.topic = self.rng.choice(self.topics)
        self.visited: list[Topic] = []
        self.content = False

    def begin_turn(self, book: Phrasebook, now: datetime | None, asked: str | None) -> None:
        """Begin a turn, after the system has asked for this `domain.slot`."""
        column = next((it for topic in self.topics for it in topic.searched if it.key == asked), None)
        self.speaker = Speaker(book, self.rng, self.rates, now.date() if now else date.min, column)
        self.requests, self.guesses, self.ordering = [], {}, None

    def utter(self, sentence: str) -> tuple[str, Spans]:
        """A move's words as they are typed, and where each slot's value lies in them."""
        self.has_spoken = True
        return unmark(typed(self.speaker.repair(sentence), self.speaker, self.rates), list(self.database.schema.slots))

    def happens(self, probability: float) -> bool:
        return self.rng.random() < probability

    def say(
        self, rule: str, constraints: Sequence[UserConstraint] = (), *, named: bool = False, **fields: Field
    ) -> str:
        """A sentence about the present table. Unless `named`, "one" may stand in for its noun."""
        return self.speaker.say(rule, **self.speaker.about(self.topic, constraints, named=named) | fields)

    def constraints(self) -> dict[str, Value]:
        return nest(self.state).get(self.topic.name, {})

    def held(self) -> list[Column]:
        return [column for column in self.topic.searched if self.state.get(column.key, DONTCARE) != DONTCARE]

    def free(self) -> list[Column]:
        return [column for column in self.topic.searched if column.key not in self.state]

    def has_named_a_row(self) -> bool:
        return self.topic.naming is not None and self.topic.naming.key in self.state

    def apply(self, *constraints: UserConstraint) -> None:
        for column, edits, _ in constraints:
            if (value := revise(self.state.get(column.key), edits, column.slot.comparison)) is not None:
                self.state[column.key] = value

    def choose_goal(self, but: Column | None = None) -> None:
        """Take as the goal a row that suits every constraint held, `but` one."""
        constraints = {
            name: value for name, value in self.constraints().items() if but is None or name != but.slot.name
        }
        if rows := self.database.rows(self.topic.name, constraints, limit=_GOALS):
            self.goals[self.topic.name] = self.rng.choice(rows)

    def cell(self, column: Column) -> Scalar:
        """The goal's value, mostly."""
        cell = self.goals[self.topic.name][column.slot.name]
        if cell is None or cell not in column.values or self.happens(self.rates.off_goal):
            return self.rng.choice(column.values)
        return cell

    def draw_constraint(self, column: Column) -> UserConstraint:
        if column.kind == "string" and self.happens(self.rates.unknown_value):
            listed = {str(value).lower() for value in (*column.values, *column.slot.values)}
            absent = [value for value in map(str.lower, column.words.values) if value not in listed]
            if absent and self.happens(0.85):
                return UserConstraint.of(column, self.rng.choice(absent))
            if absent or not column.words.values:
                return UserConstraint.of(column, self.speaker.say("invented.word"))
        return constraint_for(column, self.cell(column), self.rates, self.rng)

    def new_constraints(self, eagerness: float = 0.6) -> list[UserConstraint]:
        """Constraints for columns not yet spoken of, other than the one just asked about."""
        count = 1
        while count < _MOST_CONSTRAINTS and self.happens(self.rates.several_slots * eagerness):
            count += 1
        free = [column for column in self.free() if column is not self.speaker.asked]
        goal = self.goals[self.topic.name]
        self.rng.shuffle(free)
        # With several tables, what they have in common is the likeliest to come up.
        others = {it.slot.name for topic in self.topics if topic is not self.topic for it in topic.searched}
        if others and len(self.visited) == 1:
            common = [it for it in free if it.kind == "string" and (it.words.same or it.slot.name in others)]
            free.sort(key=lambda column: not (column in common and self.happens(0.6)))
        # People seldom bring up a feature in order to refuse it.
        free.sort(key=lambda column: goal[column.slot.name] is False and self.happens(0.6))
        return [self.draw_constraint(column) for column in free[:count]]
