"""The responder for a schema that has no rows."""

from collections.abc import Sequence

from slotwise.dialogue import DONTCARE, Belief, Database, Memory, Responder, Response, Turn, flatten
from slotwise.policy.wording import Voice


class StatePolicy(Responder):
    """Says what was understood, and that there is no table to look in."""

    def respond(self, turns: Sequence[Turn], belief: Belief, database: Database, memory: Memory) -> Response:
        schema = database.schema
        voice = Voice(schema.language, f"{len(turns)} {turns[-1].user}")
        if belief.act in ("bye", "thanks") and not belief.requests and belief.state == memory.get("state", {}):
            reply = voice.say(belief.act)
        else:
            sentences = [voice.say("restarted")] if belief.act == "restart" else []
            domains = [domain for domain in schema.domains if belief.state.get(domain.name)]
            if searches := voice.both(voice.many(it, belief.state[it.name]) for it in domains):
                sentences.append(voice.say("understood", search=searches))
            free = [key for key, value in flatten(belief.state).items() if value == DONTCARE]
            for message, keys in (("any_will_do", free), ("asked_about", belief.requests)):
                if keys:
                    sentences.append(voice.say(message, slots=voice.both(schema.slots[it].spoken_name for it in keys)))
            sentences = sentences or [voice.say("hello" if len(turns) == 1 else "missed")]
            reply = voice.reply([*sentences, voice.say("no_table")])
        return Response(reply, {"asked": None, "offered": None, "state": belief.state}, belief.domain)
