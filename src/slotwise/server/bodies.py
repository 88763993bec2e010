"""What requests and responses hold, beyond the library's own records."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import Header, Path, Query
from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from starlette.responses import JSONResponse

from slotwise.assistant import MAX_MESSAGE_LENGTH
from slotwise.assistant.display import Button
from slotwise.assistant.exchange import Exchange
from slotwise.assistant.records import Summary
from slotwise.assistant.review import Reviewed
from slotwise.dialogue import Belief, State
from slotwise.policy.form import Booking

MAX_TRACKED_TURNS = 50
LARGEST = 2**31 - 1
_PRINTABLE = r"^[^\x00-\x1f\x7f]+$"


def _within_the_calendar(moment: datetime) -> datetime:
    if not 1900 <= moment.year < 3000:
        raise ValueError("the year must lie between 1900 and 2999")
    return moment


Text = Annotated[str, Field(max_length=MAX_MESSAGE_LENGTH)]
Moment = Annotated[datetime, AfterValidator(_within_the_calendar)]
ConversationId = Annotated[str, Path(alias="id", pattern=r"^[0-9a-zA-Z]{1,64}$")]
TurnNumber = Annotated[int, Path(ge=1, le=LARGEST)]
Limit = Annotated[int, Query(ge=1, le=200)]
Offset = Annotated[int, Query(ge=0, le=LARGEST)]
Words = Annotated[str, Query(max_length=200, description="Each must occur, in any order and case.")]
IdempotencyKey = Annotated[
    str | None,
    Header(max_length=200, pattern=_PRINTABLE, description="A message sent again with the same key takes effect once."),
]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Message(_Request):
    text: Text = Field(examples=["a cheap restaurant in the centre"])
    now: Moment | None = Field(None, description='The moment from which "tomorrow" is reckoned. By default, the clock.')
    timezone: str | None = Field(None, max_length=64, description="Where it is reckoned, such as Europe/London.")


class RasaMessage(BaseModel, coerce_numbers_to_str=True):
    sender: str = Field(max_length=200, pattern=_PRINTABLE)
    message: Text | None = None


class RasaReply(BaseModel):
    recipient_id: str
    text: str
    buttons: list[Button] | None = Field(None, description="Likely answers. It is absent if there are none.")


class SaidTurn(_Request):
    system: Annotated[str, Field(max_length=4 * MAX_MESSAGE_LENGTH)] = ""
    user: Text
    now: Moment | None = None


class Tracking(_Request):
    turns: list[SaidTurn] = Field(min_length=1, max_length=MAX_TRACKED_TURNS)
    previous: Belief | None = Field(
        None, description="The answer for all turns but the last, which saves tracking them."
    )


class Correction(_Request):
    state: State


class Erasure(_Request):
    who: list[Annotated[str, Field(max_length=300, pattern=_PRINTABLE)]] = Field(
        min_length=1,
        max_length=20,
        description="One person's e-mail addresses, phone numbers, names, references, conversation ids or senders.",
    )
    dry_run: bool = Field(False, description="Say what would be erased, and erase nothing.")


class Started(BaseModel):
    id: str
    greeting: str
    buttons: list[Button] = Field(description="Examples of how to begin.")
    language: str


class Transcript(BaseModel):
    id: str
    turns: list[Exchange]


class WholeConversation(BaseModel):
    conversation: Summary
    turns: list[Reviewed]
    bookings: list[Booking] = Field(description="Those that it made, changed or cancelled, as they stand now.")


class Deleted(BaseModel):
    deleted: int


class Status(BaseModel):
    status: str = "ok"


class Problem(BaseModel):
    detail: str


PROBLEMS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Problem, "description": "Refused. `detail` says why, and what to do."},
    503: {"model": Problem, "description": "Busy, or the store failed. Send it again, with the same idempotency key."},
}


def problem(status: int, detail: str) -> JSONResponse:
    headers = {"Retry-After": "1"} if status == 503 else None
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status, headers)
