"""Having a tracker label dialogues: those of a file, or the stored conversations."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import takewhile, tee
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sql

from slotwise.assistant.details import telling_phrases
from slotwise.assistant.exchange import Exchange, for_visitor
from slotwise.assistant.records import Records
from slotwise.corpora import read_dialogues
from slotwise.dialogue import Dialogue, Labels, Schema, State, Tracker, Turn, trackable
from slotwise.domains.actions import Action
from slotwise.files import stream_lines
from slotwise.language.personal import masked
from slotwise.pipeline import track_dialogues
from slotwise.store import Store
from slotwise.store.tables import CONVERSATIONS, TURNS
from slotwise.tables.cells import tidy

MARK = "model-labelled"
"""The id of each dialogue that a model has labelled starts with this."""


class Stored(NamedTuple):
    """One search of a stored conversation, from its start."""

    conversation: str
    exchanges: list[Exchange]
    dialogue: Dialogue


class Dispute(NamedTuple):
    """A stored turn, and the other state that a model gives it."""

    exchange: Exchange
    label: State


def label(tracker: Tracker, schema: Schema, dialogues: Iterable[Dialogue]) -> Iterator[Dialogue]:
    """Yield each dialogue with the tracker's states and requests as its labels, and an id that says so.

    It ends before the first turn whose answer was unparsable, since later states would lack that turn's changes.
    """
    given, tracked = tee(dialogues)
    for dialogue, prediction in zip(given, track_dialogues(tracker, schema, tracked), strict=True):
        labels = tuple(
            Labels(it.state, it.requests) for it in takewhile(lambda it: not it.unparsable, prediction.turns)
        )
        yield Dialogue(f"{MARK}-{dialogue.id}", dialogue.turns[: len(labels)], labels, dialogue.domains)


def dialogues_in(path: Path) -> list[Dialogue]:
    """Return the dialogues of a JSON Lines file, or of a text file one for each line that is not blank."""
    if {".jsonl", ".json"} & {suffix.lower() for suffix in path.suffixes}:
        return list(read_dialogues(path))
    lines = enumerate(map(tidy, stream_lines(path)), start=1)
    return [Dialogue(str(number), (Turn("", line),), (Labels(),)) for number, line in lines if line]


def stored_dialogues(store: Store, schema: Schema, actions: Mapping[str, Action]) -> list[Stored]:
    """Return the turns that the tracker read, of the conversations that the owner has not corrected.

    They are numbered, since a conversation's id would let a reader go on with it, and personal details are masked.
    """
    records, found = Records(store, for_visitor(schema)), list[Stored]()
    corrected = sql.select(TURNS.c.conversation).where(TURNS.c.correction.is_not(None))
    for summary in records.every(CONVERSATIONS.c.id.not_in(corrected)):
        whole = [exchange for exchange, _ in records.exchanges(summary.id)]
        bookings = (it.booking for it in whole if it.booking)
        known = {phrase for it in bookings for phrase in telling_phrases(actions.get(it.action), it.details)}
        mask = partial(masked, language=schema.language, known=known)
        for exchanges in _searches(whole):
            heard = (it.insight.heard for it in exchanges if it.insight and it.insight.heard)
            turns = tuple(replace(it, system=mask(it.system), user=mask(it.user)) for it in heard)
            found.append(Stored(summary.id, exchanges, Dialogue(str(len(found) + 1), turns, (Labels(),) * len(turns))))
    return found


def put_first_in_review(store: Store, stored: Stored, labelled: Dialogue) -> Dispute | None:
    """Move the first turn whose label is not what was tracked to the top of the review, and return it."""
    for exchange, labels in zip(stored.exchanges, labelled.labels, strict=False):
        if labels.state != trackable(exchange.state):
            is_this = (TURNS.c.conversation == stored.conversation) & (TURNS.c.number == exchange.number)
            with store.writing() as connection:
                connection.execute(TURNS.update().where(is_this).values(confidence=0))
            return Dispute(exchange, labels.state or {})
    return None


def _searches(exchanges: list[Exchange]) -> list[list[Exchange]]:
    """A restart begins a search. One ends where a program set the state, for which no words account."""
    searches: list[list[Exchange]] = [[]]
    is_open, state = True, State()
    for exchange in exchanges:
        if exchange.insight is None:
            searches.append([])
            is_open = True
        elif exchange.insight.heard is None:
            is_open = is_open and exchange.state == state
        elif is_open:
            searches[-1].append(exchange)
        state = exchange.state
    return list(filter(None, searches))
