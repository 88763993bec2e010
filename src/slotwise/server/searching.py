"""The routes for programs, which state a search outright."""

import json

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field, SkipValidation, StrictInt

from slotwise.assistant import Assistant, SearchResult
from slotwise.assistant.exchange import Exchange
from slotwise.assistant.search import DEFAULT_ROWS, MOST_ROWS, given_setting
from slotwise.assistant.taking import take_turn
from slotwise.dialogue import Order, State, Value
from slotwise.server.bodies import ConversationId, IdempotencyKey
from slotwise.server.rights import Caller, Role
from slotwise.server.threads import spare_thread

SETTING_MARK = "/state"
"""A turn that set the state has this as its text, and then the request's JSON."""


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Ordering(_Request):
    """As a turn gives it."""

    slot: str
    descending: bool = False


class Search(_Request):
    table: str | None = Field(None, description="It may be left out if there is only one.")
    # The search checks these itself. Pydantic would only say that a wrong one is no string.
    constraints: SkipValidation[dict[str, Value]] = Field({}, examples=[{"area": "north", "price": {"lt": 100}}])
    order: Ordering | str | None = Field(None, description="A column, with a minus before it for descending.")
    limit: StrictInt = Field(DEFAULT_ROWS, ge=0, le=MOST_ROWS)
    offset: StrictInt = Field(0, ge=0)
    counts: list[str] | None = Field(None, description="The columns to count values of. By default, those with few.")


class StateSetting(_Request):
    state: SkipValidation[State] = Field(examples=[{"hotel": {"area": "north"}}])
    order: Ordering | str | None = Field(None, description="Pass the last turn's `order` on to keep it.")
    table: str | None = Field(None, description="The table to talk about. By default, one whose search changes.")


def search_routes(assistant: Assistant) -> APIRouter:
    """Return the routes, which whoever may chat may call."""
    router = APIRouter(tags=["Structured search"])

    @router.post("/search")
    def search(given: Search, _: Caller) -> SearchResult:
        """The rows that meet the constraints, how many there are, and how often values occur. Nothing is stored."""
        order, limit, offset, counts = _order(given.order), given.limit, given.offset, given.counts
        return assistant.search(
            given.constraints, table=given.table, order=order, limit=limit, offset=offset, counts=counts
        )

    @router.put("/conversations/{id}/state")
    def set_the_state(
        id_: ConversationId, given: StateSetting, role: Caller, idempotency_key: IdempotencyKey = None
    ) -> Exchange:
        """Replace the whole state and its order. It is stored and answered as a turn, whose `text` starts `/state`."""
        setting = given_setting(assistant.schema, given.state, _order(given.order), given.table)
        text = f"{SETTING_MARK} {json.dumps(given.model_dump(exclude_none=True), ensure_ascii=False)}"
        turn = take_turn(assistant, id_, text, idempotency_key, waiting=spare_thread, setting=setting)
        return turn if role > Role.GUEST else turn.model_copy(update={"insight": None})

    return router


def _order(given: Ordering | str | None) -> Order | str | None:
    return Order(given.slot, given.descending) if isinstance(given, Ordering) else given
