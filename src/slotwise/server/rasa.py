"""Rasa's REST channel, for the widgets and connectors that are written for it."""

import re

from fastapi import APIRouter, Response

from slotwise.assistant import Assistant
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

    def answer(id_: str, text: str, key: str | None) -> str:
        if not text:
            return assistant.conversation(records.saved(id_)).say("").reply
        return take_turn(assistant, id_, text, key, afresh=bool(_AFRESH.fullmatch(text)), waiting=spare_thread).reply

    @router.get("/")
    async def channel_status() -> bodies.Status:
        return bodies.Status()

    @router.post("/webhook", response_model=list[bodies.RasaReply])
    def send_a_message_as_to_rasa(
        message: bodies.RasaMessage, role: Caller, idempotency_key: IdempotencyKey = None, stream: bool = False
    ) -> list[bodies.RasaReply] | Response:
        """Each `sender` has a conversation. An anonymous caller's must be the id of one that it started.

        `/restart`, `/session_start` and `/get_started` start it afresh. A blank message gets the last reply again.
        """
        try:
            id_ = message.sender if role == Role.GUEST else records.of_sender(message.sender)
            text = answer(id_, tidy(message.message or ""), idempotency_key)
        except NotFoundError as error:
            raise NotFoundError(f"{error} POST /conversations gives an id to use as the sender.") from None
        reply = bodies.RasaReply(recipient_id=message.sender, text=text)
        return Response(f"{reply.model_dump_json()}\n", media_type="text/event-stream") if stream else [reply]

    return router
