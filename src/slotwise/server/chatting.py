"""The routes for those who chat."""

from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Depends, HTTPException

from slotwise.assistant import Assistant
from slotwise.assistant.display import Openings
from slotwise.assistant.exchange import Exchange, for_visitor
from slotwise.assistant.records import Records
from slotwise.assistant.taking import take_turn
from slotwise.dialogue import Belief, Schema, Turn
from slotwise.errors import SlotwiseError
from slotwise.pipeline import Agent, ConversationState, TurnState, run_turn
from slotwise.server import bodies
from slotwise.server.bodies import ConversationId, IdempotencyKey
from slotwise.server.rights import AtLeast, Caller, Role
from slotwise.server.threads import spare_thread
from slotwise.tables.states import checked_state


def conversation_routes(assistant: Assistant) -> APIRouter:
    router, records = APIRouter(prefix="/conversations", tags=["Conversations"]), Records(assistant.store)
    openings = Openings(assistant)

    def shown(exchange: Exchange, role: Role) -> Exchange:
        return exchange if role > Role.GUEST else exchange.model_copy(update={"insight": None})

    @router.post("", status_code=201)
    def start_a_conversation(_: Caller) -> bodies.Started:
        """Whoever has its id, and may chat, can continue, read and delete it."""
        buttons, language = openings.current(), assistant.schema.language
        return bodies.Started(id=records.start(), greeting=assistant.greeting, buttons=buttons, language=language)

    @router.post("/{id}/messages")
    def send_a_message(
        id_: ConversationId, message: bodies.Message, role: Caller, idempotency_key: IdempotencyKey = None
    ) -> Exchange:
        """The turn is stored before it is answered. Anonymous callers get no `insight`."""
        if role == Role.GUEST and (message.now or message.timezone):
            raise HTTPException(
                403, "Bookings go by the clock, so only a caller with a token can set `now` or `timezone`."
            )
        moment: dict[str, Any] = {"now": message.now, "timezone": message.timezone}
        return shown(take_turn(assistant, id_, message.text, idempotency_key, waiting=spare_thread, **moment), role)

    @router.get("/{id}")
    def read_a_conversation(
        id_: ConversationId, role: Caller, after: bodies.Offset = 0, limit: bodies.Limit = 200
    ) -> bodies.Transcript:
        """Its turns whose number is above `after`."""
        turns = Records(assistant.store, for_visitor(assistant.schema)).exchanges(records.summary(id_).id, after, limit)
        return bodies.Transcript(id=id_, turns=[shown(exchange, role) for exchange, _ in turns])

    @router.delete("/{id}", status_code=204)
    def delete_a_conversation(id_: ConversationId, _: Caller) -> None:
        """With its corrections. Its bookings stay."""
        with spare_thread():
            records.delete(id_)

    return router


def tracking_routes(assistant: Assistant) -> APIRouter:
    router = APIRouter(tags=["Tracking"], dependencies=[Depends(AtLeast(Role.CHAT))])

    @router.post("/track")
    def track(given: bodies.Tracking) -> Belief:
        """The belief after the last turn, for a dialogue manager of your own. Nothing is stored."""
        database, agent = assistant.database, Agent(assistant.tracker)
        turns = tuple(Turn(turn.system, turn.user, now=turn.now) for turn in given.turns)

        def tracked(state: ConversationState, unread: tuple[Turn, ...]) -> Belief:
            for heard in unread:
                run_turn([turn := TurnState(agent, database.schema, database, state, heard)])
                state = turn.after
            return state.belief

        if given.previous is None:
            return tracked(ConversationState(), turns)
        previous = replace(given.previous, state=checked_state(database.schema, given.previous.state))
        try:
            return Belief.from_json(tracked(ConversationState(turns[:-1], previous), turns[-1:]).to_json())
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):  # Its notes may hold anything.
            raise SlotwiseError(
                "previous: this is not a belief that /track gave. Pass that on, or leave it out."
            ) from None

    @router.get("/schema")
    def read_the_schema() -> Schema:
        """The tables, and those of their columns that are not hidden."""
        return assistant.schema

    return router
