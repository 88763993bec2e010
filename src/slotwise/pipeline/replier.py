"""The replying half of a run over dialogues."""

from collections.abc import Sequence
from typing import NamedTuple

from slotwise.dialogue import (
    Belief,
    Database,
    Dialogue,
    EndToEnd,
    Responder,
    Response,
    Situation,
)
from slotwise.pipeline.oracle import Oracle
from slotwise.tables import rows_database


class Replier(NamedTuple):
    """Who replies in a run, and from which rows, where a dialogue has none of its own."""

    responder: Responder
    database: Database
    oracle: bool = False
    """Matches are counted for the gold state."""

    def situation(
        self, dialogue: Dialogue, database: Database, length: int, belief: Belief, last: Response
    ) -> Situation:
        if self.oracle:
            database = Oracle(database, dialogue.labels[length - 1].state or {})
        return Situation(dialogue.turns[:length], belief, database, last.memory)

    def database_for(self, dialogue: Dialogue) -> Database:
        return self.database if dialogue.tables is None else rows_database(self.database.schema, dialogue.tables)

    def respond(self, situations: Sequence[Situation]) -> list[Response]:
        if isinstance(self.responder, EndToEnd):
            return self.responder.respond_batch(situations)
        return [self.responder.respond(*situation) for situation in situations]
