"""The two systems that the simulated user talks to: the table assistant's policy, and SimDial's operator."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from slotwise.corpora.queries import write_query, write_result, written
from slotwise.dialogue import DONTCARE, Belief, Database, DialogueAct, Memory, Response, Row, Turn, Value, flatten
from slotwise.policy import TablePolicy, order_for
from slotwise.policy.nlg import TemplateNLG
from slotwise.simulation.behaviour import Behaviour
from slotwise.simulation.phrases import Phraser
from slotwise.simulation.topics import Column, Topic


class Reply(NamedTuple):
    text: str = ""
    acts: tuple[DialogueAct, ...] | None = None
    asked: str | None = None
    """The `domain.slot` asked for."""
    offered: Row | None = None
    is_no_match: bool = False
    confirming: bool = False
    """It asks whether it heard right."""
    is_silent_on_heard: bool = False
    """It does not say what it heard, so an error goes unnoticed."""
    result: "tuple[str, Reply] | None" = None
    """After a query: the database's turn, and the reply to that."""


class Assistant:
    """The table assistant's own policy."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._memory: Memory = {}

    def reply(self, turns: Sequence[Turn], belief: Belief, *_: object) -> Reply:
        response = TablePolicy().respond(turns, belief, self._database, self._memory)
        self._memory = response.memory
        return policy_reply(response, belief, self._database)


def policy_reply(response: Response, belief: Belief, database: Database) -> Reply:
    """What the user makes of the table assistant's response to a belief."""
    memory, domain = response.memory, response.domain
    is_no_match = domain is not None and not database.count(domain, belief.state.get(domain, {}))
    return Reply(
        response.reply if response.gist is None else response.gist,
        None,
        memory["asked"],
        memory["offered"],
        is_no_match,
    )


_MOST_QUESTIONS = 3
_ROWS_CHECKED = 100

_Sentence = tuple[DialogueAct, str]


class Operator:
    """SimDial's kind of system: it asks for each slot, queries the database aloud, and tells the result."""

    def __init__(self, database: Database, topics: Sequence[Topic], phraser: Phraser, rates: Behaviour) -> None:
        self._database, self._phraser, self._rates = database, phraser, rates
        self._topics = {topic.name: topic for topic in topics}
        self._nlg = TemplateNLG(database.schema.language)
        self._known: dict[str, Value] = {}
        self._goals: list[str] = []
        self._search: object = None
        self._position = 0
        self._offered: Row | None = None

    def confirm(self, column: Column, value: Value) -> Reply:
        """Either system asks in these words whether it heard right."""
        self._known[column.key] = value
        return _reply([self._about("explicit_confirm", column, value)], confirming=True)

    def reply(
        self, turns: Sequence[Turn], belief: Belief, confidence: float, guesses: Mapping[str, Value | None]
    ) -> Reply:
        state = flatten(belief.state)
        news = {key: value for key, value in state.items() if self._known.get(key) != value}
        self._known, self._goals = state, list(dict.fromkeys([*self._goals, *belief.requests]))
        if (belief.act == "bye" or (belief.act == "thanks" and self._search)) and not (news or belief.requests):
            return _reply([self._act_alone("goodbye")], offered=self._offered)
        if belief.domain is None:
            return _reply([self._act_alone("request_need")])
        topic, constraints = self._topics[belief.domain], belief.state.get(belief.domain, {})
        is_sure = confidence >= self._rates.implicit_confirmation
        said = [
            self._about("implicit_confirm", column, news[key])
            for key, column in topic.columns.items()
            if key in news and not is_sure
        ]
        return self._next(topic, constraints, belief, said, guesses)._replace(is_silent_on_heard=is_sure)

    def _next(
        self,
        topic: Topic,
        constraints: Mapping[str, Value],
        belief: Belief,
        said: list[_Sentence],
        guesses: Mapping[str, Value | None],
    ) -> Reply:
        unknown = [column for column in topic.searched[:_MOST_QUESTIONS] if column.slot.name not in constraints]
        if unknown and not (topic.naming and topic.naming.slot.name in constraints):
            column = unknown[0]
            question = self._words(column.words.question, "question", column)
            return _reply([*said, (DialogueAct("request", column.key), question)], asked=column.key)

        order = order_for(topic.name, belief)
        is_new = self._search != (topic.name, constraints, order)
        self._search = (topic.name, constraints, order)
        self._position = 0 if is_new else self._position + (belief.act == "another")
        keys = [_main_column(topic).key] * (is_new or belief.act == "another") + self._goals
        goals = [topic.columns[key] for key in dict.fromkeys(keys) if key in topic.columns]
        self._goals = []
        if not goals:
            return _reply(
                [*said, self._act_alone("request_more")], offered=self._offered, is_no_match=not self._offered
            )

        ordered = {
            it.slot.name: constraints[it.slot.name] for it in topic.columns.values() if it.slot.name in constraints
        }
        query = write_query(ordered, (column.slot.name for column in goals))
        rows = self._database.rows(topic.name, constraints, order=order, limit=1, offset=self._position)
        self._offered = row = rows[0] if rows else None
        if row is None:
            result = (write_result({}), _reply([self._act_alone("no_match")], is_no_match=True))
        else:
            facts = [fact for column in goals for fact in self._facts(topic, constraints, column, row, guesses)]
            cells = {column.slot.name: row[column.slot.name] for column in goals}
            result = (write_result(cells), _reply([*facts, self._act_alone("request_more")], offered=row))
        acts = [DialogueAct("query", f"{topic.name}.{name}", written(value)) for name, value in ordered.items()]
        acts += [DialogueAct("goal", column.key) for column in goals]
        reply = _reply(said, result=result)
        return reply._replace(text=f"{reply.text} {query}".strip(), acts=(*(act for act, _ in said), *acts))

    def _facts(
        self,
        topic: Topic,
        constraints: Mapping[str, Value],
        column: Column,
        row: Row,
        guesses: Mapping[str, Value | None],
    ) -> Iterator[_Sentence]:
        if (cell := row[column.slot.name]) is None:
            yield DialogueAct("inform", column.key), self._words("", "blank", column)
            return
        if (guess := guesses.get(column.key)) is not None:
            fitting = self._database.rows(topic.name, {**constraints, column.slot.name: guess}, limit=_ROWS_CHECKED)
            yield self._act_alone("yes" if row in fitting else "no")
        rule, value = "offer" if column.slot.names_row else "fact", self._nlg.value(column.slot, cell)
        yield DialogueAct("inform", column.key, value), self._words(column.words.fact, rule, column, value)

    def _about(self, act: str, column: Column, value: Value) -> _Sentence:
        if value == DONTCARE:
            words = self._words("", "any", column)
        elif isinstance(value, str):
            words = value
        else:
            domain = self._database.schema.domain(column.key.partition(".")[0])
            words = self._nlg.one(domain, {column.slot.name: value})
        return DialogueAct(act, column.key, written(value)), self._words("", act, column, words)

    def _act_alone(self, act: str) -> _Sentence:
        return DialogueAct(act), self._phraser.say(f"operator.{act}")

    def _words(self, own: str, rule: str, column: Column, value: str | None = None) -> str:
        fields = {"slot": column.slot.spoken_name, "v": value}
        return self._phraser.fill(own, **fields) if own else self._phraser.say(f"operator.{rule}", **fields)


def _reply(sentences: Sequence[_Sentence], **rest: Any) -> Reply:
    return Reply(" ".join(text for _, text in sentences), tuple(act for act, _ in sentences), **rest)


def _main_column(topic: Topic) -> Column:
    """What is told of a row when nothing else was asked."""
    return max(topic.columns.values(), key=lambda it: (it.slot.names_row, not it.slot.informable))
