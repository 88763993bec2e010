"""An assistant, which is shared and never changes, and the conversations held with it."""

from copy import deepcopy
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from slotwise.dialogue import Belief, Database, EndToEnd, Responder, Response, Row, State, Turn
from slotwise.domains import DEFAULT_DOMAIN, LoadedDomain, load_domain
from slotwise.errors import SlotwiseError
from slotwise.pipeline.turn import run_turn
from slotwise.policy import StatePolicy, TablePolicy, introduction, order_for
from slotwise.systems import Model, load_model
from slotwise.systems.saved import FOCUS_NAME, PACKAGED_NAME
from slotwise.tables import rows_database
from slotwise.tables.cells import tidy

MAX_MESSAGE_LENGTH = 1000
_ROWS_SHOWN = 5


@dataclass(frozen=True)
class Answer:
    """One turn's result. It is the caller's own: changing it does not affect the conversation."""

    reply: str
    state: State
    requests: list[str]
    matches: int
    """How many rows of the table being talked about satisfy the state."""
    rows: list[Row]
    """The first few of those, in the order asked for."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


class Assistant:
    """A tracker and the tables that it talks about. Any number of conversations and threads may share one.

    `domain` is a table file, a `domain.toml`, an SGD `schema.json` or a built-in name. Without one it is the model's
    own schema if a model is given, and otherwise the built-in town. A model that has learnt to reply then does so,
    from the tables that it was trained on. ZSDG, which tracks no state, replies about any domain.
    `model` is a folder, a hub id or a loaded `Model`.
    `now` fixes the moment from which "tomorrow" is reckoned.
    """

    def __init__(
        self,
        domain: str | Path | None = None,
        model: str | Path | Model | None = None,
        *,
        now: datetime | str | None = None,
    ) -> None:
        self.now = _parse_moment(now) if isinstance(now, str) else now
        if domain is None and model in (None, PACKAGED_NAME, FOCUS_NAME):
            domain = DEFAULT_DOMAIN
        loaded = None if domain is None else load_domain(domain)
        model = model if isinstance(model, Model) else load_model(model)
        loaded = loaded or LoadedDomain(model.schema)
        self.tracker = model.tracker
        self.schema = loaded.schema
        self.database: Database = loaded.database or rows_database(loaded.schema, {})
        self.responder: Responder = TablePolicy() if loaded.database else StatePolicy()
        if isinstance(model.tracker, EndToEnd) and (domain is None or not model.tracker.tracks_state):
            self.responder = model.tracker
            self.database = model.tracker.database if domain is None else self.database
        self.greeting = introduction(loaded.schema)

    def conversation(self) -> "Conversation":
        return Conversation(self)


class Conversation:
    """One user's turns with an assistant."""

    def __init__(self, assistant: Assistant) -> None:
        self._assistant = assistant
        self._turns: tuple[Turn, ...] = ()
        self._belief = Belief()
        self._response = Response("")

    def say(self, text: str) -> Answer:
        """Answer a message. If it is refused or the turn fails, the conversation stays as it was."""
        if len(text) > MAX_MESSAGE_LENGTH:
            raise SlotwiseError(f"The message is longer than {MAX_MESSAGE_LENGTH:,} characters. Please shorten it.")
        bot = self._assistant
        if not (text := tidy(text)):
            return self.standing(self._response.reply or bot.greeting)
        turns = (*self._turns, Turn(self._response.reply, text, now=bot.now or datetime.now()))
        previous, memory = deepcopy((self._belief, self._response.memory))
        belief, response = run_turn(bot.tracker, bot.responder, bot.database, turns, previous, memory)
        answer = self._answer(response.reply, belief, response.domain, list(belief.requests))
        self._turns, self._belief, self._response = turns, belief, response
        return answer

    def standing(self, reply: str) -> Answer:
        """The state and its rows as they stand, under a reply of the caller's. No turn is taken."""
        return self._answer(reply, self._belief, self._response.domain, [])

    def _answer(self, reply: str, belief: Belief, focus: str | None, requests: list[str]) -> Answer:
        database = self._assistant.database
        matches, rows = 0, []
        for name in [focus] if focus else [domain.name for domain in database.schema.domains]:
            wanted = belief.state.get(name, {})
            matches += database.count(name, wanted)
            rows += database.rows(name, wanted, order=order_for(name, belief), limit=_ROWS_SHOWN)
        return Answer(reply, deepcopy(belief.state), requests, matches, rows[:_ROWS_SHOWN])


def _parse_moment(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError as error:
        raise SlotwiseError(f"now: {text!r} is not an ISO date or time. Write it like 2025-03-14T09:30.") from error
