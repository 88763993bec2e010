"""Rasa's REST channel, for the widgets and connectors that are written for it."""

import re

from fastapi import APIRouter, Response

from slotwise.assistant import Assistant
from slotwise.assistant.display import Button, Display, Openings
from slotwise.assistant.exchange import Exchange, for_visitor
from slotwise.assistant.records import Records
from slotwise.assistant.taking import take_turn
from slotwise.errors import NotFoundError
from slotwise.server import bodies
from slotwise.server.bodies import IdempotencyKey
from slotwise.server.rights import Caller, Role
from slotwise.server.threads import spare_thread
from slotwise.tables.cells import tidy

# Rasa's own two commands, and the one that widgets send on opening. Each may have a confidence and entities.
_AFRESH = re.compile(r"/(?:restart|session_start|get_started) ?(?:@[\d.]+)? ?(?:\{.*\})?", re.IGNORECASE)


def rasa_routes(assistant: Assistant) -> APIRouter:
    router, records = APIRouter(prefix="/webhooks/rest", tags=["Rasa's REST channel"]), Records(assistant.store)
    openings = Openings(assistant)

    def answer(id_: str, text: str, key: str | None) -> tuple[str, list[Button]]:
        if text:
            turn = take_turn(assistant, id_, text, key, afresh=bool(_AFRESH.fullmatch(text)), waiting=spare_thread)
            return turn.reply, buttons_after(turn)
        taken, reply = records.summary(id_).turns, assistant.conversation(records.saved(id_)).say("").reply
        last = Records(assistant.store, for_visitor(assistant.schema)).exchanges(id_, max(taken - 1, 0), 1)
        return reply, buttons_after(last[0][0]) if last else openings.current()

    def buttons_after(turn: Exchange) -> list[Button]:
        if turn.insight is None:  # It started afresh.
            return openings.current()
        display = turn.display or Display()
        return [*display.buttons, *filter(None, [display.more])]

    @router.get("/")
    async def channel_status() -> bodies.Status:
        return bodies.Status()

    @router.post("/webhook", response_model=list[bodies.RasaReply], response_model_exclude_none=True)
    def send_a_message_as_to_rasa(
        message: bodies.RasaMessage, role: Caller, idempotency_key: IdempotencyKey = None, stream: bool = False
    ) -> list[bodies.RasaReply] | Response:
        """Each `sender` has a conversation. An anonymous caller's must be the id of one that it started.

        `/restart`, `/session_start` and `/get_started` start it afresh. A blank message gets the last reply again.
        """
        try:
            id_ = message.sender if role == Role.GUEST else records.of_sender(message.sender)
            text, buttons = answer(id_, tidy(message.message or ""), idempotency_key)
        except NotFoundError as error:
            raise NotFoundError(f"{error} POST /conversations gives an id to use as the sender.") from None
        reply = bodies.RasaReply(recipient_id=message.sender, text=text, buttons=buttons or None)
        line = f"{reply.model_dump_json(exclude_none=True)}\n"
        return Response(line, media_type="text/event-stream") if stream else [reply]

    return router
