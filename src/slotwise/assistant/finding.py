"""Finding stored conversations by their words, their days or a booking's reference."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import sqlalchemy as sql
from pydantic import BaseModel

from slotwise.assistant.records import Summary
from slotwise.policy.form.references import find_reference
from slotwise.store import Store
from slotwise.store.tables import CONVERSATIONS, TURNS
from slotwise.tables.cells import fold, tidy

_MOST_WORDS = 8  # Each costs a pass over the turns.


@dataclass(frozen=True)
class Filter:
    """Which conversations are wanted. Each part that is given must hold."""

    words: str = ""
    """Parts of the user's messages, in any order and case. Or a booking's reference, or the id or the sender."""
    since: datetime | None = None
    until: datetime | None = None
    empty: bool = True
    """Whether to include those in which nothing was said."""

    def conditions(self) -> list[sql.ColumnElement[bool]]:
        """Return what a row of the conversations' table must meet."""
        conditions = [] if self.empty else [CONVERSATIONS.c.turns > 0]
        if self.since:
            conditions.append(CONVERSATIONS.c.active_at >= self.since.timestamp())
        if self.until:
            conditions.append(CONVERSATIONS.c.started_at < self.until.timestamp())
        if words := tidy(self.words):
            parts = fold(words).split()[:_MOST_WORDS] or [words]
            ways = [sql.and_(*(_has_a_turn(TURNS.c.said.contains(it, autoescape=True)) for it in parts))]
            ways += [_has_a_turn(TURNS.c.reference == found[0])] if (found := find_reference(words)) else []
            conditions.append(sql.or_(CONVERSATIONS.c.id == words, CONVERSATIONS.c.sender == words, *ways))
        return conditions


class Listed(Summary):
    """A conversation as a list shows it."""

    opening: str
    """Its first message."""
    references: list[str]
    """Of the bookings that it made, changed or cancelled."""
    confidence: float | None
    """That of its least sure turn."""


class Listing(BaseModel):
    """A page of conversations, and how many there are on all pages."""

    conversations: list[Listed]
    total: int


def latest(store: Store, wanted: Filter, limit: int, offset: int = 0) -> Listing:
    """Return a page of the conversations, with the one in which something was last said first."""
    query = sql.select(CONVERSATIONS.c.id).where(*wanted.conditions())
    return _page(store, query.order_by(CONVERSATIONS.c.active_at.desc(), CONVERSATIONS.c.id), limit, offset)


def least_sure(store: Store, wanted: Filter, corrected: bool, limit: int, offset: int = 0) -> Listing:
    """Return a page of the conversations that have a correction, or have none, by their least sure turn."""
    corrections, confidence = sql.func.count(TURNS.c.correction), sql.func.min(TURNS.c.confidence)
    query = sql.select(TURNS.c.conversation).group_by(TURNS.c.conversation)
    if conditions := wanted.conditions():
        query = query.where(TURNS.c.conversation.in_(sql.select(CONVERSATIONS.c.id).where(*conditions)))
    query = query.having(confidence.is_not(None), corrections > 0 if corrected else corrections == 0)
    return _page(store, query.order_by(confidence, TURNS.c.conversation), limit, offset)


def _has_a_turn(condition: sql.ColumnElement[bool]) -> sql.ColumnElement[bool]:
    return CONVERSATIONS.c.id.in_(sql.select(TURNS.c.conversation).where(condition).correlate(None))


def _page(store: Store, ids: sql.Select[Any], limit: int, offset: int) -> Listing:
    with store.snapshot() as connection:
        found = connection.execute(ids.add_columns(sql.func.count().over()).limit(limit).offset(offset)).all()
        total = found[0][1] if found else connection.scalar(sql.select(sql.func.count()).select_from(ids.subquery()))
        wanted = [id_ for id_, _ in found]
        summaries = sql.select(*(CONVERSATIONS.c[name] for name in Summary.model_fields))
        rows = connection.execute(summaries.where(CONVERSATIONS.c.id.in_(wanted))).mappings()
        listed = {row["id"]: Listed(**row, opening="", references=[], confidence=None) for row in rows}
        opening = sql.case((TURNS.c.number == 1, TURNS.c.exchange))
        turns = sql.select(TURNS.c.conversation, opening, TURNS.c.reference, TURNS.c.confidence)
        for id_, first, reference, confidence in connection.execute(turns.where(TURNS.c.conversation.in_(wanted))):
            it = listed[id_]
            it.opening = _Said.model_validate_json(first).text if first else it.opening
            it.references = sorted({*it.references, reference} - {None})
            it.confidence = min((each for each in (it.confidence, confidence) if each is not None), default=None)
    return Listing(conversations=[listed[id_] for id_ in wanted], total=total or 0)


class _Said(BaseModel):
    text: str
