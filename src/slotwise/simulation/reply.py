"""What the simulated user makes of a system's turn, and the two systems' common form."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from slotwise.dialogue import Belief, Database, DialogueAct, Memory, Response, Row, Turn, Value
from slotwise.policy import TablePolicy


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


class System(Protocol):
    def reply(
        self, turns: Sequence[Turn], belief: Belief, confidence: float, guesses: Mapping[str, Value | None]
    ) -> Reply: ...


class Assistant(System):
    """The table assistant's own policy."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._memory: Memory = {}

    def reply(
        self, turns: Sequence[Turn], belief: Belief, confidence: float, guesses: Mapping[str, Value | None]
    ) -> Reply:
        response = TablePolicy().respond(turns, belief, self._database, self._memory)
        self._memory = response.memory
        return policy_reply(response, belief, self._database)


def policy_reply(response: Response, belief: Belief, database: Database) -> Reply:
    """What the user makes of the table assistant's response to a belief."""
    memory, domain = response.memory, response.domain
    is_no_match = domain is not None and not database.count(domain, belief.state.get(domain, {}))
    return Reply(response.reply, None, memory["asked"], memory["offered"], is_no_match)
