"""Taking a turn of a stored conversation, exactly once, whichever process gets the message."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import Any

import sqlalchemy as sql

from slotwise.assistant.assistant import Assistant
from slotwise.assistant.conversation import Proposal
from slotwise.assistant.display import display_of
from slotwise.assistant.exchange import Exchange, for_visitor, read_exchange
from slotwise.assistant.records import no_such_conversation
from slotwise.errors import SlotwiseError
from slotwise.policy.form import NotRecordedError
from slotwise.store import Store, StoreError
from slotwise.store.lookups import lookups_of
from slotwise.store.tables import CONVERSATIONS, TURNS
from slotwise.tables.cells import tidy

Waiting = Callable[[], AbstractContextManager[object]]
"""Entered while a turn waits for a callback, so that a server can give its place to another."""

# Building a statement costs more than running it, so those of every turn are built once.
_IS_THIS = CONVERSATIONS.c.id == sql.bindparam("wanted_id", type_=sql.Text)
_STANDING = (
    sql.select(CONVERSATIONS.c.turns, CONVERSATIONS.c.saved, CONVERSATIONS.c.is_held, TURNS.c.exchange, TURNS.c.visible)
    .outerjoin(TURNS, (TURNS.c.conversation == CONVERSATIONS.c.id) & (TURNS.c.idempotency_key == sql.bindparam("key")))
    .where(_IS_THIS)
)
_HOLD = CONVERSATIONS.update().where(_IS_THIS, CONVERSATIONS.c.turns == sql.bindparam("taken"))
_ADVANCE = _HOLD.where(CONVERSATIONS.c.is_held == sql.bindparam("was_held"))
_INSERT = TURNS.insert()


class KeyReusedError(SlotwiseError):
    pass


class _OvertakenError(Exception):
    """Another message took the turn."""


def take_turn(
    assistant: Assistant,
    id_: str,
    text: str,
    key: str | None = None,
    *,
    afresh: bool = False,
    waiting: Waiting = nullcontext,
    **moment: Any,
) -> Exchange:
    """Answer a message, once it is stored with any booking that it makes. `moment` is as for `Conversation.say`.

    With `afresh` the message is not read: it gets the greeting, and the conversation starts again.
    No lock is held while the tracker thinks: if another message gets in first, this one is thought about again.
    """
    store = assistant.store
    if not (text := tidy(text)):
        raise SlotwiseError("The message is blank. Send some words.")
    while True:
        with store.reading() as connection:
            standing = connection.execute(_STANDING, {"wanted_id": id_, "key": key}).first()
        if standing is None:
            raise no_such_conversation()
        if standing.exchange:
            if (earlier := read_exchange(standing, for_visitor(assistant.schema))).text != text:
                raise KeyReusedError("This idempotency key was used for another message. Give each its own.")
            return earlier
        conversation = assistant.conversation(None if afresh else standing.saved)
        propose = partial(conversation.propose, "" if afresh else text, **moment)
        turn, proposal = _NextTurn(store, id_, standing.turns, text, key, afresh), propose()
        try:
            if not standing.is_held and not (proposal.effect and proposal.effect[0].has_callback(proposal.effect[1])):
                return turn.settle(proposal, propose)
            # A hold that is still there once the lock is free was left by a process that died.
            with waiting(), store.callback_lock():
                turn.hold()
                return turn.settle(proposal, propose)
        except _OvertakenError:
            continue


@dataclass
class _NextTurn:
    """The turn after the `taken`th. Each write raises `_OvertakenError` if another message has become that turn."""

    store: Store
    id_: str
    taken: int
    text: str
    key: str | None
    afresh: bool
    is_held: bool = False

    def hold(self) -> None:
        """Make the conversation's other messages wait, so that no callback is asked by a turn that then loses."""
        with self.store.writing() as connection:
            self._update(connection, _HOLD, is_held=True)
        self.is_held = True

    def settle(self, proposal: Proposal, propose: Callable[..., Proposal]) -> Exchange:
        """Commit the proposal or, if its booking is turned down, the turn that says why."""
        try:
            return self._commit(proposal)
        except StoreError:
            raise
        except (NotRecordedError, SlotwiseError) as rejection:
            return self._commit(propose(rejection=rejection))

    def _commit(self, proposal: Proposal) -> Exchange:
        answer, conversation, service = proposal
        if effect := proposal.effect:
            effect[0].ask(effect[1])
        number, now, insight = self.taken + 1, datetime.now(UTC), None if self.afresh else conversation.insight()
        told = vars(answer) | {"order": answer.order and answer.order._asdict()}  # `to_dict` would copy every row.
        told |= {"number": number, "at": now, "text": self.text, "key": self.key, "insight": insight}
        exchange = Exchange.model_validate(told | {"display": display_of(conversation)})
        saved = self.store.erasable(conversation.saved())
        progress = {"turns": number, "saved": saved, "active_at": now.timestamp(), "is_held": False}
        confidence = insight.confidence if insight else None
        turn = {
            "conversation": self.id_,
            "number": number,
            "idempotency_key": self.key,
            "exchange": self.store.erasable(exchange.model_dump_json()),
            "confidence": confidence,
            "visible": list(service.database.schema.slots),
            **lookups_of(told | {"booking": answer.booking and vars(answer.booking)}, confidence),
        }
        with self.store.writing(alone=bool(effect)) as connection:
            self._update(connection, _ADVANCE, was_held=self.is_held, **progress)
            connection.execute(_INSERT, turn)
            if effect:
                effect[0].write(effect[1], connection)
        if effect:
            self.store.flush()
        return exchange

    def _update(self, connection: sql.Connection, statement: sql.Update, **values: object) -> None:
        if not connection.execute(statement, {"wanted_id": self.id_, "taken": self.taken, **values}).rowcount:
            raise _OvertakenError
