"""The table policy for a schema that was not made from its tables, such as a corpus's or a model's own.

There a slot may be no column: a booking's day, which the user gives, or its reference, which they are told. A domain
may have no table at all, as a taxi has none.
"""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import BaseModel

from slotwise.dialogue import DONTCARE, Belief, Database, Memory, Responder, Response, Schema, State, Turn, flatten
from slotwise.policy.errand import Book, Errand, Standing
from slotwise.policy.memory import Recall, Search
from slotwise.policy.schema_tables import tables_of, wishes_of
from slotwise.policy.table_policy import search_reply
from slotwise.policy.wording import MarkingVoice, Voice


class _Extras(BaseModel):
    """What is remembered beside the search's `Recall`, whose state has only the columns."""

    whole_state: State = {}
    errands: dict[str, Standing] = {}


class SchemaPolicy(Responder):
    """Columns are searched as by `TablePolicy`. The other slots go to `book`; without that, nothing is booked."""

    def __init__(self, book: Book | None = None) -> None:
        self._book = book

    def respond(self, turns: Sequence[Turn], belief: Belief, database: Database, memory: Memory) -> Response:
        schema, tables, opening = database.schema, tables_of(database), len(turns) == 1
        voice = MarkingVoice(schema.language, f"{len(turns)} {turns[-1].user}")
        before, own = Recall.model_validate(memory), _Extras.model_validate(memory)
        focus = Recall(domain=before.domain, state=own.whole_state).focus(belief, schema)
        requests = tuple(key for key in belief.requests if key in tables.schema.slots)
        searching = replace(belief, state=wishes_of(belief.state, tables.schema), requests=requests, domain=focus)
        has_table = any(focus in (None, domain.name) for domain in tables.schema.domains)
        recall = Recall(domain=focus, state=before.state, searches=before.searches)
        errand = None
        if focus:
            standing = own.errands.get(focus, Standing())
            errand = Errand(voice, schema.domain(focus), tables.schema, belief, standing, self._book)

        if has_table and errand:
            sentences, recall = _search_and_book(voice, searching, tables, before, errand, opening)
        elif has_table:
            sentences, recall = search_reply(voice, searching, tables, before, opening)
        elif errand and errand.is_booking and self._book:
            closing = belief.act if belief.act in ("bye", "thanks") else "all_right"
            sentences = list(errand.sentences(None, is_idle=True)) or [voice.say(closing)]
        else:
            sentences = _without_a_table(voice, schema, belief, own.whole_state, opening)
        own.errands |= {focus: errand.standing} if focus and errand else {}
        own.whole_state = belief.state
        return voice.response(sentences, recall.model_dump(mode="json") | own.model_dump(mode="json"), focus)


def _search_and_book(
    voice: Voice, belief: Belief, tables: Database, before: Recall, errand: Errand, opening: bool
) -> tuple[list[str], Recall]:
    name = belief.domain or ""
    wanted, last = belief.state.get(name, {}), before.searches.get(name, Search())
    is_idle = wanted == last.wanted and not belief.requests and belief.act not in ("undo", "restart")
    if is_idle and errand.is_raised:
        belief = replace(belief, act="select")  # Whoever is ready to book has no more wishes to be asked for.
    sentences, recall = search_reply(voice, belief, tables, before, opening)
    was_on_offer = recall.offered is not None and recall.searches[name].key == last.key
    is_named = any(slot.names_row and slot.name in wanted for slot in tables.schema.domain(name).slots)
    # A row that fails a wish is booked only once the user has seen it or named it.
    is_meant = was_on_offer or tables.count(name, wanted) or (is_named and not is_idle)
    booking = list(errand.sentences(recall.offered if is_meant else None, is_idle))
    return booking if booking and is_idle and was_on_offer else sentences + booking, recall


def _without_a_table(voice: Voice, schema: Schema, belief: Belief, before: State, opening: bool) -> list[str]:
    """What was understood, and that there is no table to look in."""
    if belief.act in ("bye", "thanks") and not belief.requests and belief.state == before:
        return [voice.say(belief.act)]
    sentences = [voice.say("restarted")] if belief.act == "restart" else []
    domains = [domain for domain in schema.domains if belief.state.get(domain.name)]
    if searches := voice.both(voice.many(it, belief.state[it.name]) for it in domains):
        sentences.append(voice.say("understood", search=searches))
    free = [key for key, value in flatten(belief.state).items() if value == DONTCARE]
    for message, keys in (("any_will_do", free), ("asked_about", belief.requests)):
        if keys:
            sentences.append(voice.say(message, slots=voice.both(schema.slots[it].spoken_name for it in keys)))
    return [*(sentences or [voice.say("hello" if opening else "missed")]), voice.say("no_table")]
