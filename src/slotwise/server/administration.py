"""The routes for the owner."""

import json
from collections.abc import Iterable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Query, Response
from fastapi.responses import StreamingResponse

from slotwise.actions.ledger import spreadsheet_of
from slotwise.assistant import Assistant, review
from slotwise.assistant.erasure import Erased
from slotwise.assistant.exchange import for_owner
from slotwise.assistant.records import Records
from slotwise.corpora.jsonl import as_record
from slotwise.policy.form import Booking
from slotwise.server import bodies
from slotwise.server.bodies import ConversationId, Limit, Offset, TurnNumber
from slotwise.server.rights import AtLeast, Role
from slotwise.server.threads import spare_thread
from slotwise.tables.states import checked_state


class _Lines(StreamingResponse):
    media_type = "application/x-ndjson"


class _Csv(Response):
    media_type = "text/csv"


def admin_routes(assistant: Assistant) -> APIRouter:
    router = APIRouter(prefix="/admin", tags=["Administration"], dependencies=[Depends(AtLeast(Role.ADMIN))])
    store, records = assistant.store, Records(assistant.store)

    @router.get("/conversations")
    def list_conversations(limit: Limit = 50, offset: Offset = 0) -> bodies.Listing:
        """The latest first."""
        return bodies.Listing(conversations=records.latest(limit, offset))

    @router.get("/conversations.jsonl", response_class=_Lines)
    def export_conversations() -> Response:
        """Each whole, on a line."""
        return _download("conversations.jsonl", Records(store, for_owner(assistant.database)).exported())

    @router.delete("/conversations")
    def expire_conversations(idle_days: Annotated[float, Query(ge=0, le=1e5)]) -> bodies.Deleted:
        """Delete those in which nothing has been said for so long, with their corrections."""
        with spare_thread():
            return bodies.Deleted(deleted=records.expire(idle_days))

    @router.post("/erase")
    def erase_a_person(erasure: bodies.Erasure) -> Erased:
        """Their bookings, outbox entries and conversations, for good. The webhook is not told."""
        with spare_thread():
            return assistant.erase(*erasure.who, dry_run=erasure.dry_run)

    @router.get("/review")
    def review_turns(corrected: bool = False, limit: Limit = 20, offset: Offset = 0) -> list[review.Reviewed]:
        """The least confident first."""
        redaction = for_owner(assistant.database)
        return review.least_confident(store, corrected=corrected, limit=limit, offset=offset, redaction=redaction)

    @router.put("/conversations/{id}/turns/{number}/correction")
    def correct_a_turn(id_: ConversationId, number: TurnNumber, correction: bodies.Correction) -> bodies.Correction:
        """Say what the whole state should have been after it. The conversation itself goes on as it was."""
        state = checked_state(assistant.schema, correction.state)
        review.correct(store, id_, number, state)
        return bodies.Correction(state=state)

    @router.delete("/conversations/{id}/turns/{number}/correction", status_code=204)
    def withdraw_a_correction(id_: ConversationId, number: TurnNumber) -> None:
        review.correct(store, id_, number, None)

    @router.get("/corrections.jsonl", response_class=_Lines)
    def export_corrections() -> Response:
        """Dialogues for `slotwise adapt --dialogues`."""
        dialogues = review.corrected_dialogues(store, assistant.schema, for_owner(assistant.database))
        return _download("corrections.jsonl", map(as_record, dialogues))

    @router.get("/bookings")
    def list_bookings() -> list[Booking]:
        """Oldest first."""
        return assistant.ledger.bookings()

    @router.get("/bookings.csv", response_class=_Csv)
    def export_bookings() -> Response:
        return _Csv(spreadsheet_of(assistant.ledger.bookings()), headers=_saved_as("bookings.csv"))

    @router.post("/bookings/{reference}/cancel")
    def cancel_a_booking(reference: Annotated[str, Path(pattern=r"^[0-9a-zA-Z-]{1,32}$")]) -> Booking:
        """The webhook is told. The callback is not asked."""
        return assistant.ledger.cancel(reference)

    return router


def _download(name: str, records: Iterable[dict[str, Any]]) -> Response:
    return _Lines((f"{json.dumps(record)}\n" for record in records), headers=_saved_as(name))


def _saved_as(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}
