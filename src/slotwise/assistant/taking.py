"""Taking a turn of a stored conversation, exactly once, whichever process gets the message."""

from datetime import UTC, datetime
from functools import partial
from typing import Any

import sqlalchemy as sql

from slotwise.assistant.assistant import Assistant
from slotwise.assistant.records import Exchange, no_such_conversation
from slotwise.errors import SlotwiseError
from slotwise.store.tables import CONVERSATIONS, TURNS
from slotwise.tables.cells import tidy

# Building a statement costs more than running it, so those of every turn are built once.
_ID, _TAKEN = sql.bindparam("wanted_id", type_=sql.Text), sql.bindparam("taken", type_=sql.Integer)
_STANDING = (
    sql.select(CONVERSATIONS.c.turns, CONVERSATIONS.c.saved, TURNS.c.exchange)
    .outerjoin(TURNS, (TURNS.c.conversation == CONVERSATIONS.c.id) & (TURNS.c.idempotency_key == sql.bindparam("key")))
    .where(CONVERSATIONS.c.id == _ID)
)
_UPDATE = CONVERSATIONS.update().where(CONVERSATIONS.c.id == _ID)
_CLAIM = _UPDATE.where(CONVERSATIONS.c.turns == _TAKEN).values(turns=_TAKEN + 1)
_INSERT = TURNS.insert()


class KeyReusedError(SlotwiseError):
    pass


class _OvertakenError(Exception):
    """Another message took the turn."""


def take_turn(assistant: Assistant, id_: str, text: str, key: str | None = None, **moment: Any) -> Exchange:
    """Answer a message, once it is stored with any booking that it makes. `moment` is as for `Conversation.say`.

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
            if (earlier := Exchange.model_validate_json(standing.exchange)).text != text:
                raise KeyReusedError("This idempotency key was used for another message. Give each its own.")
            return earlier
        conversation = assistant.conversation(standing.saved)
        try:
            with store.together(partial(_claim, id_, standing.turns)):
                answer, insight = conversation.say(text, **moment), conversation.insight()
                number, now = standing.turns + 1, datetime.now(UTC)
                exchange = Exchange(number=number, at=now, text=text, insight=insight, **answer.to_dict(whole=True))
                turn = {"conversation": id_, "number": number, "idempotency_key": key, "confidence": insight.confidence}
                saved, told = conversation.saved(), exchange.model_dump_json()
                with store.writing() as connection:
                    connection.execute(_UPDATE, {"wanted_id": id_, "saved": saved, "active_at": now.timestamp()})
                    connection.execute(_INSERT, turn | {"exchange": told})
        except _OvertakenError:
            continue
        return exchange


def _claim(id_: str, taken: int, connection: sql.Connection) -> None:
    if not connection.execute(_CLAIM, {"wanted_id": id_, "taken": taken}).rowcount:
        raise _OvertakenError
