"""The table assistant's policy: narrow the search, offer a row, answer questions about it."""

from collections.abc import Sequence

from slotwise.dialogue import (
    Belief,
    Database,
    Memory,
    Responder,
    Response,
    Schema,
    Turn,
)
from slotwise.policy.memory import Recall
from slotwise.policy.move import Move, order_for
from slotwise.policy.search import MAX_ASKS
from slotwise.policy.wording import USUAL, Manner, Voice


class TablePolicy(Responder):
    """Every fact in a reply comes from a row or from the state, and every other word from the phrasebook."""

    def __init__(self, manner: Manner = USUAL) -> None:
        self._manner = manner

    def respond(self, turns: Sequence[Turn], belief: Belief, database: Database, memory: Memory) -> Response:
        schema = database.schema
        voice = Voice(schema.language, f"{len(turns)} {turns[-1].user}", self._manner)
        recall = Recall() if belief.act == "restart" else Recall.model_validate(memory)
        emptied = belief.act == "restart" and not belief.state
        focus = recall.focus(Belief() if emptied else belief, schema)

        sentences = []
        if belief.act == "restart":
            sentences.append(voice.say("restarted"))
        elif belief.act == "undo":
            reordered = focus in recall.searches and recall.searches[focus].order != order_for(focus, belief)
            sentences.append(voice.say("undone" if recall.changed_domains(belief) or reordered else "nothing_to_undo"))

        if focus is not None:
            move = Move(voice, database, schema.domain(focus), belief, recall)
            sentences += move.sentences(opening=len(turns) == 1)
            recall = move.recall
        elif belief.act in ("bye", "thanks"):
            sentences.append(voice.say(belief.act))
        else:
            is_missed = not sentences and len(turns) > 1
            sentences += [] if sentences else [voice.say("missed" if is_missed else "hello")]
            sentences += [voice.abilities(schema.domains), *(voice.referral() if is_missed else [])]
            sentences += [voice.say("which_table")] if recall.which_table_asked < MAX_ASKS else []
            recall.which_table_asked += 1
        recall.state = belief.state
        return Response(voice.reply(sentences), recall.model_dump(mode="json"), focus)


def introduction(schema: Schema, manner: Manner = USUAL) -> str:
    """A greeting that says what can be found."""
    voice = Voice(schema.language, manner=manner)
    return voice.reply([voice.say("hello"), voice.abilities(schema.domains)])
