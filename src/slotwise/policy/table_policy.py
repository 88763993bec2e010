"""The table assistant's policy: narrow the search, offer a row, answer questions about it."""

from collections.abc import Sequence

from slotwise.dialogue import Belief, Database, Memory, Responder, Response, Schema, Turn
from slotwise.policy.memory import Recall
from slotwise.policy.move import Move, order_for
from slotwise.policy.search import MAX_ASKS
from slotwise.policy.wording import USUAL, Manner, MarkingVoice, Voice


class TablePolicy(Responder):
    """Every fact in a reply comes from a row or from the state, and every other word from the phrasebook."""

    def __init__(self, manner: Manner = USUAL) -> None:
        self._manner = manner

    def respond(self, turns: Sequence[Turn], belief: Belief, database: Database, memory: Memory) -> Response:
        voice = MarkingVoice(database.schema.language, f"{len(turns)} {turns[-1].user}", self._manner)
        sentences, recall = search_reply(voice, belief, database, Recall.model_validate(memory), len(turns) == 1)
        return voice.response(sentences, recall.model_dump(mode="json"), recall.domain)


def search_reply(
    voice: Voice, belief: Belief, database: Database, recall: Recall, opening: bool
) -> tuple[list[str], Recall]:
    """The reply's sentences, and the next memory."""
    schema = database.schema
    doubts = list(map(voice.not_used, belief.unused))
    if doubts and belief.state == recall.state and belief.act not in ("restart", "undo") and not belief.requests:
        return doubts, recall
    recall = Recall() if belief.act == "restart" else recall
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
        sentences += move.sentences(opening)
        recall = move.recall
    elif belief.act in ("bye", "thanks"):
        sentences.append(voice.say(belief.act))
    else:
        is_missed = not sentences and not opening
        sentences += [] if sentences else [voice.say("missed" if is_missed else "hello")]
        sentences += [voice.abilities(schema.domains), *(voice.referral() if is_missed else [])]
        sentences += [voice.say("which_table")] if recall.which_table_asked < MAX_ASKS else []
        recall = recall.model_copy(update={"which_table_asked": recall.which_table_asked + 1})
    return [*doubts, *sentences], recall.model_copy(update={"state": belief.state, "domain": focus})


def introduction(schema: Schema, manner: Manner = USUAL) -> str:
    """A greeting that says what can be found."""
    voice = Voice(schema.language, manner=manner)
    return voice.reply([voice.say("hello"), voice.abilities(schema.domains)])
