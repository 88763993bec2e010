"""The owner's corrections of past turns, and the dialogues that they make for `slotwise adapt`."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import count, groupby

import sqlalchemy as sql
from pydantic import BaseModel

from slotwise.assistant.exchange import AS_STORED, Exchange, Redaction, read_exchange
from slotwise.assistant.records import Records
from slotwise.dialogue import Dialogue, Labels, Schema, State, Turn, Value, flatten, nest, trackable
from slotwise.errors import NotFoundError
from slotwise.store import Store
from slotwise.store.tables import CONVERSATIONS, TURNS

_IS_CORRECTED = TURNS.c.correction.is_not(None)
_Turn = tuple[Exchange, State | None]


class Reviewed(BaseModel):
    conversation: str
    turn: Exchange
    correction: State | None
    state: State
    """As it would be exported: the correction, or else what was tracked, with the corrections of earlier turns."""


def least_confident(
    store: Store, *, corrected: bool, limit: int, offset: int = 0, redaction: Redaction = AS_STORED
) -> list[Reviewed]:
    is_wanted = _IS_CORRECTED if corrected else ~_IS_CORRECTED
    query = TURNS.select().where(TURNS.c.confidence.is_not(None), is_wanted)
    query = query.order_by(TURNS.c.confidence, TURNS.c.conversation, TURNS.c.number).limit(limit).offset(offset)
    with store.reading() as connection:
        found = connection.execute(query).all()
        is_listed = TURNS.c.conversation.in_({it.conversation for it in found})
        mended = connection.scalars(sql.select(TURNS.c.conversation).where(is_listed, _IS_CORRECTED).distinct()).all()
    truths = {(id_, it.turn.number): it.state for id_ in mended for it in reviewed(Records(store, redaction), id_)}
    listed = ((it, read_exchange(it, redaction)) for it in found)
    return [
        Reviewed(
            conversation=it.conversation,
            turn=turn,
            correction=it.correction and redaction.state(it.correction),
            state=truths.get((it.conversation, it.number), turn.state),
        )
        for it, turn in listed
    ]


def reviewed(records: Records, id_: str) -> list[Reviewed]:
    """Return all of a conversation's turns, each with its state as it would be exported."""
    turns = _replayed(records.exchanges(id_))
    return [Reviewed(conversation=id_, turn=turn, correction=own, state=truth) for turn, own, truth in turns]


def correct(store: Store, id_: str, number: int, state: State | None, *, carry: bool = False) -> None:
    """Record what the state should have been after a turn, or with None take that back. The talk is not affected.

    With `carry` it also reaches the later turns' corrections, in the slots that those did not themselves change.
    """
    later = _carried(Records(store).exchanges(id_), number, state) if carry else {}
    is_tracked = (TURNS.c.conversation == id_) & TURNS.c.confidence.is_not(None)
    with store.writing() as connection:
        for at, correction in {number: state, **later}.items():
            update = TURNS.update().where(is_tracked, TURNS.c.number == at).values(correction=correction)
            if not connection.execute(update).rowcount:
                raise NotFoundError(
                    "There is no such turn, or the tracker did not read it. Choose one from the review."
                )


def _carried(turns: Iterable[_Turn], number: int, state: State | None) -> dict[int, State]:
    """The later corrections, as they are once that of this turn is `state`."""
    tracked: dict[str, Value] = {}
    carried: dict[int, State] = {}
    old = new = tracked
    for exchange, correction in turns:
        old, new = _advanced(old, tracked, exchange), _advanced(new, tracked, exchange)
        tracked = flatten(exchange.state)
        if exchange.number == number:
            new = new if state is None else flatten(state)
        elif correction is not None:
            new = _changed(new, old, flatten(correction))
            carried |= {exchange.number: nest(new)} if new != flatten(correction) else {}
        old = old if correction is None else flatten(correction)
    return carried


def corrected_dialogues(store: Store, schema: Schema, redaction: Redaction = AS_STORED) -> Iterator[Dialogue]:
    """Each conversation up to its last correction, without slots that the schema no longer has.

    One that was started afresh is a dialogue for each start. They are numbered, since an id would let a reader go on.
    """
    records, numbers = Records(store, redaction), count(1)
    has_one = CONVERSATIONS.c.id.in_(sql.select(TURNS.c.conversation).where(_IS_CORRECTED))
    for summary in records.every(has_one):
        for _, session in groupby(_replayed(records.exchanges(summary.id)), lambda it: _starts_afresh(it[0])):
            turns: list[Turn] = []
            labels: list[Labels] = []
            needed = 0
            spoken: dict[str, Value] = {}
            before = spoken
            for exchange, correction, truth in session:
                old, before = before, flatten(truth)
                if exchange.insight and exchange.insight.heard:
                    # A change that no words made, as by removing a chip, must not become the next message's label.
                    spoken = before if exchange.insight.act == "restart" else _changed(spoken, old, before)
                    # These two acts explain a change of state, unless the owner says that the change was wrong.
                    act = exchange.insight.act if correction in (None, exchange.state) else None
                    state = trackable(nest({key: it for key, it in spoken.items() if key in schema.slots}))
                    turns.append(exchange.insight.heard)
                    labels.append(Labels(state, acts=(act,) if act in ("restart", "undo") else None))
                    needed = needed if correction is None else len(turns)
            if needed:
                yield Dialogue(f"corrected-{next(numbers)}", tuple(turns[:needed]), tuple(labels[:needed]))


def _starts_afresh(exchange: Exchange) -> bool:
    """Only such a turn is stored without an insight."""
    return exchange.insight is None


def _replayed(turns: Iterable[_Turn]) -> Iterator[tuple[Exchange, State | None, State]]:
    """Each turn with its correction and its state as far as is known."""
    tracked: dict[str, Value] = {}
    truth: dict[str, Value] = {}
    for exchange, correction in turns:
        truth = _advanced(truth, tracked, exchange) if correction is None else flatten(correction)
        tracked = flatten(exchange.state)
        yield exchange, correction, nest(truth)


def _advanced(truth: Mapping[str, Value], tracked: Mapping[str, Value], exchange: Exchange) -> dict[str, Value]:
    """The true state after an uncorrected turn, given the true and the tracked state before it."""
    is_restart = _starts_afresh(exchange) or (exchange.insight and exchange.insight.act == "restart")
    return flatten(exchange.state) if is_restart else _changed(truth, tracked, flatten(exchange.state))


def _changed(state: Mapping[str, Value], old: Mapping[str, Value], new: Mapping[str, Value]) -> dict[str, Value]:
    """The state, changed as `old` was to give `new`. So a correction holds in later turns, until its slot changes."""
    changes = {key: new.get(key) for key in {**old, **new} if old.get(key) != new.get(key)}
    return {key: value for key, value in {**state, **changes}.items() if value is not None}
