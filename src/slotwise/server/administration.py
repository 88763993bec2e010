"""The routes for the owner."""

import json
from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Path, Query, Response
from fastapi.responses import StreamingResponse

from slotwise.actions.ledger import spreadsheet_of
from slotwise.assistant import Assistant, finding, review
from slotwise.assistant.booked import BookedPage, Sort, find_bookings
from slotwise.assistant.erasure import Erased
from slotwise.assistant.exchange import for_owner
from slotwise.assistant.finding import Listing
from slotwise.assistant.plausibility import refuse_implausible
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


async def _filter(
    words: bodies.Words = "", since: bodies.Moment | None = None, until: bodies.Moment | None = None
) -> finding.Filter:
    return finding.Filter(words, since, until)


_Wanted = Annotated[finding.Filter, Depends(_filter)]
_Carry = Annotated[bool, Query(description="Change later corrections too, in the slots that they left as they were.")]


def admin_routes(assistant: Assistant) -> APIRouter:
    """Return the routes, which need the admin token."""
    router = APIRouter(prefix="/admin", tags=["Administration"], dependencies=[Depends(AtLeast(Role.ADMIN))])
    store, records = assistant.store, Records(assistant.store)

    @router.get("/conversations")
    def list_conversations(wanted: _Wanted, empty: bool = True, limit: Limit = 50, offset: Offset = 0) -> Listing:
        """The latest first. `words` may also be a booking's reference, or a conversation's id or sender."""
        return finding.latest(store, replace(wanted, empty=empty), limit, offset)

    @router.get("/conversations/{id}")
    def read_a_whole_conversation(id_: ConversationId) -> bodies.WholeConversation:
        """With its corrections and its bookings."""
        summary, turns = records.summary(id_), review.reviewed(Records(store, for_owner(assistant.database)), id_)
        references = dict.fromkeys(it.turn.booking.reference for it in turns if it.turn.booking)
        bookings = [booking for it in references if (booking := assistant.ledger.find(it))]
        return bodies.WholeConversation(conversation=summary, turns=turns, bookings=bookings)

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

    @router.get("/review/conversations")
    def review_conversations(
        wanted: _Wanted, corrected: bool = False, limit: Limit = 20, offset: Offset = 0
    ) -> Listing:
        """Those with no correction, or those with one, by their least confident turn."""
        return finding.least_sure(store, wanted, corrected, limit, offset)

    @router.put("/conversations/{id}/turns/{number}/correction")
    def correct_a_turn(
        id_: ConversationId, number: TurnNumber, correction: bodies.Correction, carry: _Carry = False
    ) -> bodies.Correction:
        """Say what the whole state should have been after it. The conversation itself goes on as it was."""
        state = checked_state(assistant.schema, correction.state)
        if turns := [turn for turn, _ in records.exchanges(id_, limit=number)]:
            refuse_implausible(assistant.schema, state, (it.text for it in turns), turns[-1].state)
        review.correct(store, id_, number, state, carry=carry)
        return bodies.Correction(state=state)

    @router.delete("/conversations/{id}/turns/{number}/correction", status_code=204)
    def withdraw_a_correction(id_: ConversationId, number: TurnNumber, carry: _Carry = False) -> None:
        review.correct(store, id_, number, None, carry=carry)

    @router.get("/corrections.jsonl", response_class=_Lines)
    def export_corrections() -> Response:
        """Dialogues for `slotwise adapt --dialogues`."""
        dialogues = review.corrected_dialogues(store, assistant.schema, for_owner(assistant.database))
        return _download("corrections.jsonl", map(as_record, dialogues))

    @router.get("/bookings")
    def list_bookings() -> list[Booking]:
        """Oldest first."""
        return assistant.ledger.bookings()

    @router.get("/bookings/search")
    def search_bookings(
        words: bodies.Words = "",
        day: date | None = None,
        status: Literal["confirmed", "cancelled"] | None = None,
        sort: Sort = "-made_at",
        limit: Limit = 50,
        offset: Offset = 0,
    ) -> BookedPage:
        """A stay is found on each of its nights. A minus before `sort` means descending."""
        bookings = assistant.service.bookings
        actions = bookings.actions if bookings else {}
        return find_bookings(store, actions, words=words, day=day, status=status, sort=sort, limit=limit, offset=offset)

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
