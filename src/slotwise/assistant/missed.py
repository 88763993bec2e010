"""What visitors asked for and did not get: unused words, unanswered questions and empty searches."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, zip_longest
from typing import Literal, NamedTuple

import sqlalchemy as sql
from pydantic import BaseModel

from slotwise.assistant.assistant import Assistant
from slotwise.assistant.exchange import Exchange, for_owner, read_exchange
from slotwise.assistant.records import Records
from slotwise.dialogue import Database, Schema, State, flatten, scalars
from slotwise.errors import NotFoundError, SlotwiseError
from slotwise.language.faq import content_words
from slotwise.language.intents import has_intents, is_question
from slotwise.policy.nlg import TemplateNLG
from slotwise.store.tables import CONVERSATIONS, TURNS
from slotwise.tables.cells import fold

MOST_TURNS, MOST_LISTED = 2000, 15
_TRYING_SECONDS = 3  # A slow tracker must not hold up the list.
_DAY_SECONDS = 24 * 60 * 60

_Kind = Literal["words", "questions", "searches"]


class Miss(BaseModel):
    """One thing that was asked for, with the latest turn in which it was."""

    text: str
    count: int
    """Of conversations, so that one insistent visitor counts once."""
    example: str
    conversation: str
    number: int
    table: str | None
    column: str | None = None
    """The `table.column` of which the tracker took the words for a value, though no row has it."""
    is_understood_now: bool | None = None
    """Whether that turn's message gets past these words today. It is null if that was not tried."""


class Misses(BaseModel):
    """Each list has the commonest first."""

    words: list[Miss]
    questions: list[Miss]
    searches: list[Miss]
    """Those that find no row today either."""


def misses(assistant: Assistant, days: float) -> Misses:
    """Return what was missed in the latest turns of the conversations that were active within so many days."""
    database, redaction = assistant.database, for_owner(assistant.database)
    is_recent = CONVERSATIONS.c.active_at >= time.time() - days * _DAY_SECONDS
    query = sql.select(TURNS.c.conversation, TURNS.c.exchange, TURNS.c.visible).join(CONVERSATIONS)
    query = query.where(TURNS.c.is_missed, is_recent).order_by(CONVERSATIONS.c.active_at.desc(), TURNS.c.number)
    with assistant.store.reading() as connection:
        rows = connection.execute(query.limit(MOST_TURNS)).all()

    groups: dict[tuple[_Kind, str], tuple[Miss, set[str]]] = {}
    for row in rows:
        turn = read_exchange(row, redaction)
        for kind, text in _missed_in(turn, database):
            if (key := (kind, _gist(text, database) if kind != "searches" else text)) not in groups:
                place = {"conversation": row.conversation, "number": turn.number, "table": _table_of(turn)}
                column = _lacking(turn.state, database.schema).get(text)
                groups[key] = Miss(text=text, count=0, example=turn.text, column=column, **place), set()
            miss, conversations = groups[key]
            conversations.add(row.conversation)
            miss.count = len(conversations)

    def commonest(kind: _Kind) -> list[Miss]:
        own = (miss for (its, _), (miss, _) in groups.items() if its == kind)
        return sorted(own, key=lambda it: -it.count)[:MOST_LISTED]

    found = Misses(words=commonest("words"), questions=commonest("questions"), searches=commonest("searches"))
    _mark_understood(assistant, found)
    return found


class Retrial(NamedTuple):
    """What a stored turn's message gets today."""

    reply: str
    is_followed: bool
    unknown: list[str]
    """Its words that are still not used, or are taken for a value that no row has."""


def tried_again(assistant: Assistant, id_: str, number: int) -> Retrial:
    """Answer a stored turn's message again, from the search before it. Nothing is stored."""
    turns = [it for it, _ in Records(assistant.store).exchanges(id_, max(number - 2, 0), min(number, 2))]
    if not turns or turns[-1].number != number:
        raise NotFoundError("There is no such turn: its conversation may have been deleted. Choose another.")
    conversation = assistant.rehearsal()
    if number > 1 and turns[0].state:
        with suppress(SlotwiseError):  # A column may have gone since.
            conversation.set_state(turns[0].state, table=_table_of(turns[0]))
    answer = conversation.propose(text := turns[-1].text).answer
    return Retrial(
        answer.reply, not answer.unsure, [*answer.unused, *_said(text, _lacking(answer.state, assistant.schema))]
    )


def _missed_in(turn: Exchange, database: Database) -> Iterator[tuple[_Kind, str]]:
    schema = database.schema
    if has_intents(schema.language) and is_question(turn.text, schema.language):
        yield from (("questions", it) for it in turn.unused or [turn.text] * turn.unsure)
    else:
        yield from (("words", it) for it in turn.unused)
    if turn.matches:
        return
    # A synonym may mend such a search, so it is listed by its words.
    lacking = _lacking(turn.state, schema)
    yield from (("words", it) for it in _said(turn.text, lacking))
    for domain in schema.domains:
        constraints = dict(sorted(turn.state.get(domain.name, {}).items()))
        is_known = not any(key.startswith(f"{domain.name}.") for key in lacking.values())
        with suppress(SlotwiseError):  # A column may have gone since.
            if constraints and is_known and not database.count(domain.name, constraints):
                yield "searches", TemplateNLG(schema.language).many(domain, constraints)


def _lacking(state: State, schema: Schema) -> dict[str, str]:
    """The state's values that their text columns do not have, each with its `table.column`."""
    slots = ((key, schema.slots[key], value) for key, value in flatten(state).items() if key in schema.slots)
    return {
        str(item): key
        for key, slot, value in slots
        if slot.type == "string" and slot.values
        for item in scalars(value)
        if item not in slot.values
    }


def _said(text: str, values: Iterable[str]) -> list[str]:
    return [it for it in values if fold(it) in fold(text)]


def _gist(text: str, database: Database) -> str:
    """Equal for wordings that differ only in case, order or small words."""
    return " ".join(sorted({word.text for word in content_words(text, database.schema.language)})) or text


def _table_of(turn: Exchange) -> str | None:
    chips = turn.display.chips if turn.display else []
    return chips[0].table if chips else next(reversed(turn.state), None)


def _mark_understood(assistant: Assistant, found: Misses) -> None:
    deadline = time.monotonic() + _TRYING_SECONDS
    for miss in filter(None, chain(*zip_longest(found.words, found.questions))):
        if time.monotonic() < deadline:
            with suppress(NotFoundError):
                _, is_followed, unknown = tried_again(assistant, miss.conversation, miss.number)
                miss.is_understood_now = is_followed and not any(fold(it) in fold(miss.text) for it in unknown)
