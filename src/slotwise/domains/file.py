"""What a `domain.toml` may hold."""

from pathlib import Path
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import Field, PositiveFloat, ValidationError, field_validator, model_validator

from slotwise.domains.actions import Action
from slotwise.errors import SlotwiseError, invalid, unknown
from slotwise.files import read_toml
from slotwise.language.phrasebook import load_phrasebook
from slotwise.tables import TableSettings
from slotwise.tables.settings import Settings, Strings, checked, fields_of

FILE_NAME = "domain.toml"


class TableEntry(TableSettings):
    file: str = ""
    """Relative to the domain file."""
    database: str = Field("", repr=False)
    """The URL of an SQL server, in place of a file."""
    table: str = ""
    """Its table or view, where the name differs."""
    refresh_seconds: PositiveFloat = 60
    """How often it is read again."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if bool(self.file) == bool(self.database):
            raise ValueError("a table needs either `file` or `database`. Give one of them.")
        return self


class Faq(Settings):
    question: Annotated[Strings, Field(min_length=1)]
    """One wording, or several."""
    answer: str

    @model_validator(mode="after")
    def _has_words(self) -> Self:
        if not all(text.strip() for text in (*self.question, self.answer)):
            raise ValueError("a question or its answer is blank. Give it words, or remove the entry.")
        return self


class DomainFile(Settings):
    format: Literal[1] = 1
    name: Annotated[str, Field(pattern=r"^[\w-]{0,64}$")] = ""
    """Its bookings and conversations are kept under this name, wherever the file is moved."""
    language: str = "en"
    timezone: str = ""
    contact: str = ""
    webhook: str = Field("", repr=False)
    """The URL to which `serve` posts each booking."""
    phrasebook: str | None = None
    """Relative to the domain file."""
    replies: dict[str, Annotated[Strings, Field(min_length=1)]] = Field(default_factory=dict)
    tables: dict[str, TableEntry] = Field(min_length=1)
    actions: dict[str, Action] = Field(default_factory=dict)
    faq: tuple[Faq, ...] = ()

    @field_validator("timezone")
    @classmethod
    def _is_a_zone(cls, name: str) -> str:
        try:
            return name and time_zone(name).key
        except SlotwiseError as error:
            raise ValueError(str(error)) from error

    @field_validator("webhook")
    @classmethod
    def _is_an_address(cls, url: str) -> str:
        if url and not url.startswith(("http://", "https://", "$")):
            raise ValueError("it is no URL. Write it like https://example.com/bookings, or name a variable: $HOOK_URL.")
        return url

    @field_validator("replies")
    @classmethod
    def _without_retired(cls, replies: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        """Format 1 let a file reword a message that no reply has now."""
        return {message: wordings for message, wordings in replies.items() if message != "details_needed"}

    @model_validator(mode="after")
    def _replies_are_the_phrasebooks(self) -> Self:
        for message, wordings in self.replies.items():
            own = load_phrasebook(self.language, "replies")["messages"]
            if message not in own:
                raise ValueError(str(unknown("message", message, own, "replies")))
            for wording in wordings:
                try:
                    checked(wording, set().union(*map(fields_of, own[message])))
                except ValueError as error:
                    raise ValueError(f"replies.{message}: {error}") from error
                if not wording.strip():
                    raise ValueError(f"replies.{message} is blank. Give it words, or remove it.")
        return self

    @model_validator(mode="after")
    def _actions_have_steady_rows(self) -> Self:
        if self.actions and not self.name:
            raise ValueError('actions are recorded under the domain\'s name. Add name = "my-shop" at the top.')
        for name in self.actions:
            if (table := self.table_of(name)) not in self.tables:
                raise ValueError(str(unknown("table", table, self.tables, f"actions.{name}.table")))
            if not self.tables[table].key:
                raise ValueError(f'actions.{name} must tell rows apart. Give tables.{table} a key, as in key = "id".')
        return self

    def table_of(self, action: str) -> str:
        return self.actions[action].table or (next(iter(self.tables)) if len(self.tables) == 1 else "")


def read_domain_file(path: Path) -> DomainFile:
    try:
        return DomainFile.model_validate(read_toml(path))
    except ValidationError as error:
        raise invalid(path, error) from None  # Pydantic's own message would show a database's URL.


def time_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise SlotwiseError(f"{name!r} is no time zone. Write it like Europe/London.") from error
