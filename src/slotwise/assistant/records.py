"""Conversations that live in a store, so that any process can continue any of them."""

import secrets
import time
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import Any

import sqlalchemy as sql
from pydantic import BaseModel

from slotwise.assistant.exchange import AS_STORED, Exchange, Redaction, read_exchange
from slotwise.dialogue import State
from slotwise.errors import NotFoundError
from slotwise.store import Store
from slotwise.store.tables import CONVERSATIONS, TURNS

_DAY_SECONDS = 24 * 60 * 60
_PAGE = 200


class Summary(BaseModel):
    id: str
    sender: str | None
    turns: int
    started_at: datetime
    active_at: datetime


class Records:
    """All that can be done with stored conversations and no model."""

    def __init__(self, store: Store, redaction: Redaction = AS_STORED) -> None:
        self._store, self._redaction = store, redaction

    def start(self) -> str:
        """The new conversation's id, which cannot be guessed."""
        with self._store.writing() as connection:
            return _start(connection, None)

    def of_sender(self, sender: str) -> str:
        """The id of the conversation that has this id or this sender. It is started if there is none."""
        find = sql.select(CONVERSATIONS.c.id).where((CONVERSATIONS.c.sender == sender) | (CONVERSATIONS.c.id == sender))
        with self._store.reading() as connection:
            if found := connection.scalar(find):
                return str(found)
        with self._store.writing(alone=True) as connection:
            return connection.scalar(find) or _start(connection, sender)

    def summary(self, id_: str) -> Summary:
        for summary in self._summaries(CONVERSATIONS.select().where(CONVERSATIONS.c.id == id_)):
            return summary
        raise no_such_conversation()

    def saved(self, id_: str) -> str | None:
        """What `Assistant.conversation` goes on from."""
        with self._store.reading() as connection:
            for saved in connection.scalars(sql.select(CONVERSATIONS.c.saved).where(CONVERSATIONS.c.id == id_)).all():
                return saved and str(saved)
        raise no_such_conversation()

    def every(self, condition: sql.ColumnElement[bool] | None = None) -> Iterator[Summary]:
        """A page at a time, with no connection held between them."""
        query = CONVERSATIONS.select().where(sql.true() if condition is None else condition)
        after = ""
        while page := self._summaries(
            query.where(CONVERSATIONS.c.id > after).order_by(CONVERSATIONS.c.id).limit(_PAGE)
        ):
            yield from page
            after = page[-1].id

    def exchanges(self, id_: str, after: int = 0, limit: int | None = None) -> list[tuple[Exchange, State | None]]:
        """Each with the owner's correction."""
        query = TURNS.select().where(TURNS.c.conversation == id_, TURNS.c.number > after).order_by(TURNS.c.number)
        with self._store.reading() as connection:
            rows = connection.execute(query.limit(limit)).all()
        return [
            (read_exchange(row, self._redaction), row.correction and self._redaction.state(row.correction))
            for row in rows
        ]

    def exported(self) -> Iterator[dict[str, Any]]:
        for summary in self.every():
            turns = [it.model_dump(mode="json") | {"correction": fixed} for it, fixed in self.exchanges(summary.id)]
            yield summary.model_dump(mode="json") | {"turns": turns}

    def delete(self, id_: str) -> None:
        """With its turns and corrections. Its bookings stay."""
        deleted = self._delete(CONVERSATIONS.c.id == id_)
        self._store.purge()  # Even if there is none, since an earlier call may have failed at this point.
        if not deleted:
            raise no_such_conversation()

    def expire(self, idle_days: float) -> int:
        """Delete those in which nothing has been said for so long, and count them."""
        is_idle = CONVERSATIONS.c.active_at < time.time() - idle_days * _DAY_SECONDS
        # A page at a time, so that no turn waits long for the store.
        some = CONVERSATIONS.c.id.in_(sql.select(CONVERSATIONS.c.id).where(is_idle).limit(_PAGE).correlate(None))
        deleted = sum(iter(partial(self._delete, some & is_idle), 0))
        self._store.purge()
        return deleted

    def _delete(self, condition: sql.ColumnElement[bool]) -> int:
        with self._store.writing() as connection:
            return connection.execute(CONVERSATIONS.delete().where(condition)).rowcount

    def _summaries(self, query: Any) -> list[Summary]:
        with self._store.reading() as connection:
            return [Summary(**row) for row in connection.execute(query).mappings()]


def _start(connection: sql.Connection, sender: str | None) -> str:
    id_, now = secrets.token_hex(16), time.time()
    connection.execute(
        CONVERSATIONS.insert(), {"id": id_, "sender": sender, "turns": 0, "started_at": now, "active_at": now}
    )
    return id_


def no_such_conversation() -> NotFoundError:
    return NotFoundError("There is no such conversation: it may have expired or been deleted. Start a new one.")
