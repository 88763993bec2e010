"""The routes by which the owner sees what visitors did not get, and teaches it with no training."""

from typing import Annotated, Self

from fastapi import APIRouter, Depends, Query
from pydantic import BaseModel, ConfigDict, Field, model_validator

from slotwise.assistant import Assistant, missed, teaching
from slotwise.server.bodies import LARGEST, Text
from slotwise.server.rights import AtLeast, Role
from slotwise.server.threads import spare_thread


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Synonym(_Request):
    words: str = Field(max_length=100, examples=["by the gasworks"])
    table: Text
    column: Text | None = Field(None, description="Without it, the words are another name for the table's rows.")
    value: Text | None = None


class Question(_Request):
    question: Text
    answer: str = Field(max_length=4000)


class Teaching(_Request):
    synonym: Synonym | None = None
    faq: Question | None = None
    dry_run: bool = Field(False, description="Give the lines, and write nothing.")

    @model_validator(mode="after")
    def _has_one_entry(self) -> Self:
        if (self.synonym is None) == (self.faq is None):
            raise ValueError("give either `synonym` or `faq`")
        return self


class Taught(BaseModel):
    toml: str
    file: str | None = Field(description="The domain file. A bare table or a built-in domain has none.")


class StoredTurn(_Request):
    conversation: str = Field(pattern=r"^[0-9a-zA-Z]{1,64}$")
    number: int = Field(ge=1, le=LARGEST)


class Trial(BaseModel):
    reply: str
    is_understood: bool


def teaching_routes(assistant: Assistant, domain: str | None) -> APIRouter:
    """Return the routes. `domain` is what the server was started on."""
    router = APIRouter(prefix="/admin", tags=["Administration"], dependencies=[Depends(AtLeast(Role.ADMIN))])

    @router.get("/missed")
    def list_what_was_missed(days: Annotated[float, Query(gt=0, le=1e5)] = 30) -> missed.Misses:
        """The commonest unused words, unanswered questions and empty searches."""
        with spare_thread():
            return missed.misses(assistant, days)

    @router.post("/missed/try")
    def try_a_turn_again(turn: StoredTurn) -> Trial:
        """The reply that its message would get today. Nothing is stored."""
        reply, is_followed, unknown = missed.tried_again(assistant, turn.conversation, turn.number)
        return Trial(reply=reply, is_understood=is_followed and not unknown)

    @router.post("/entries")
    def add_a_synonym_or_an_faq_entry(given: Teaching) -> Taught:
        """To the domain file, which keeps its comments and layout. It takes effect in a second or two."""
        if given.synonym:
            entry = teaching.synonym(assistant.schema, **given.synonym.model_dump())
        elif given.faq:
            entry = teaching.faq_entry(given.faq.question, given.faq.answer)
        path = teaching.own_domain_file(domain)
        if not given.dry_run:
            teaching.add_entry(entry, path)
        return Taught(toml=teaching.lines_for(entry, path), file=str(path) if path else None)

    return router
