"""The owner's corrections of past turns, and the dialogues that they make for `slotwise adapt`."""

from collections.abc import Iterator, Mapping

import sqlalchemy as sql
from pydantic import BaseModel

from slotwise.assistant.records import Exchange, Records
from slotwise.dialogue import Dialogue, Labels, State, Turn, Value, flatten, nest
from slotwise.errors import NotFoundError
from slotwise.store import Store
from slotwise.store.tables import CONVERSATIONS, TURNS


class Reviewed(BaseModel):
    conversation: str
    turn: Exchange
    correction: State | None


def least_confident(store: Store, *, corrected: bool, limit: int, offset: int = 0) -> list[Reviewed]:
    is_wanted = TURNS.c.correction.is_not(None) if corrected else TURNS.c.correction.is_(None)
    query = TURNS.select().where(TURNS.c.confidence.is_not(None), is_wanted)
    query = query.order_by(TURNS.c.confidence, TURNS.c.conversation, TURNS.c.number).limit(limit).offset(offset)
    with store.reading() as connection:
        return [
            Reviewed(
                conversation=it.conversation, turn=Exchange.model_validate_json(it.exchange), correction=it.correction
            )
            for it in connection.execute(query)
        ]


def correct(store: Store, id_: str, number: int, state: State | None) -> None:
    """Record what the state should have been after a turn, or with None take that back. The talk is not affected."""
    is_this = (TURNS.c.conversation == id_) & (TURNS.c.number == number) & TURNS.c.confidence.is_not(None)
    with store.writing() as connection:
        if not connection.execute(TURNS.update().where(is_this).values(correction=state)).rowcount:
            raise NotFoundError("There is no such turn, or the tracker did not read it. Choose one from the review.")


def corrected_dialogues(store: Store) -> Iterator[Dialogue]:
    """Each conversation up to its last correction. They are numbered, since an id would let a reader continue one."""
    records = Records(store)
    has_one = CONVERSATIONS.c.id.in_(sql.select(TURNS.c.conversation).where(TURNS.c.correction.is_not(None)))
    for number, summary in enumerate(records.every(has_one), 1):
        turns: list[Turn] = []
        labels: list[Labels] = []
        tracked: dict[str, Value] = {}
        truth: dict[str, Value] = {}
        needed = 0
        for exchange, correction in records.exchanges(summary.id):
            if not (exchange.insight and exchange.insight.heard):
                continue
            act, before, tracked = exchange.insight.act, tracked, flatten(exchange.state)
            truth = tracked if act == "restart" else _changed(truth, before, tracked)
            if correction is not None:
                truth, needed = _changed(truth, tracked, flatten(correction)), len(turns) + 1
            # These two acts explain a change of state, unless the owner says that the change was wrong.
            acts = (act,) if act in ("restart", "undo") and correction in (None, exchange.state) else None
            turns.append(exchange.insight.heard)
            labels.append(Labels(nest(truth), acts=acts))
        if needed:
            yield Dialogue(f"corrected-{number}", tuple(turns[:needed]), tuple(labels[:needed]))


def _changed(state: Mapping[str, Value], old: Mapping[str, Value], new: Mapping[str, Value]) -> dict[str, Value]:
    """The state, changed as `old` was to give `new`. So a correction holds in later turns, until its slot changes."""
    changes = {key: new.get(key) for key in {**old, **new} if old.get(key) != new.get(key)}
    return {key: value for key, value in {**state, **changes}.items() if value is not None}
