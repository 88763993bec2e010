"""An assistant, which any number of conversations share."""

import logging
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, tzinfo
from functools import cached_property
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from slotwise.actions import Ledger, StoredBookings
from slotwise.actions.outbox import deliver_due
from slotwise.assistant.conversation import Conversation, Service
from slotwise.assistant.erasure import Erased, erase_person
from slotwise.assistant.search import DEFAULT_ROWS, SearchResult, search
from slotwise.dialogue import Database, EndToEnd, Order, Responder, Schema, Tracker, Value
from slotwise.domains import DEFAULT_DOMAIN, LiveDomain, LoadedDomain
from slotwise.domains.file import DomainFile, time_zone
from slotwise.domains.load import domain_of_rows, store_name
from slotwise.errors import SlotwiseError
from slotwise.language.faq import FaqEntry
from slotwise.pipeline import Agent, TurnState
from slotwise.policy import NLGConfig, SchemaPolicy, TablePolicy, introduction
from slotwise.store import Store, default_store, open_store
from slotwise.systems import Model, load_model
from slotwise.systems.saved import FOCUS_MODELS, LLM_NAME, PACKAGED_NAME
from slotwise.tables import rows_database

if TYPE_CHECKING:
    from slotwise.assistant.fallback import Fallback
    from slotwise.systems.llm import LanguageModel

FALLBACK_SECONDS, LLM_TRACKER_SECONDS = 5, 30
_log = logging.getLogger("slotwise")


class Assistant:
    """A tracker and the tables that it talks about, which it reads again whenever they are saved.

    `domain` is a table file, a `domain.toml`, an SGD `schema.json`, a built-in name, or one table as a list of
    dictionaries or a data frame, which the state and the replies call `name`. Without a domain it is the model's own
    schema if a model is given, and otherwise the built-in town. A model that has learnt to reply then does so, from
    the tables that it was trained on. ZSDG, which tracks no state, replies about any domain.
    `model` is a folder, a hub id or a loaded `Model`.
    `now` fixes the moment from which "tomorrow" is reckoned, and `timezone` replaces the domain's.
    `store` is an SQLite file or a PostgreSQL URL, in place of the domain's own file. It is opened when first needed.
    With `listed_only`, a column that the domain file does not list is hidden.
    `llm` is the address of an OpenAI-compatible server, and `llm_model` a model on it, which is asked about the turns
    that the tracker is unsure of, for `llm_timeout` seconds at most. With `model="llm"` it is the tracker itself.
    Without `auto_refresh`, no turn reads a saved file. Call `refresh` now and then, from a thread of its own.
    """

    def __init__(
        self,
        domain: Any = None,
        model: str | Path | Model | None = None,
        *,
        now: datetime | str | None = None,
        timezone: str | None = None,
        store: str | Path | None = None,
        listed_only: bool = False,
        name: str = "items",
        llm: str | None = None,
        llm_model: str | None = None,
        llm_timeout: float | None = None,
        auto_refresh: bool = True,
    ) -> None:
        self.language_model: LanguageModel | None = None
        self.fallback: Fallback | None = None
        """With `llm`, it has the turns' `outcomes`, and the `share_sent` to the language model."""
        self._after_grounding: Callable[[TurnState], None] | None = None
        if (llm, llm_model, llm_timeout) != (None, None, None):
            model = self._with_language_model(model, llm or "", llm_model or "", llm_timeout)
            domain = DEFAULT_DOMAIN if domain is None and self.fallback is None else domain
        self.now = _parse_moment(now) if isinstance(now, str) else now
        self._zone: tzinfo | None = time_zone(timezone) if timezone else None
        if domain is None and model in (None, PACKAGED_NAME, *FOCUS_MODELS):
            domain = DEFAULT_DOMAIN
        is_named = isinstance(domain, str | PathLike)
        if listed_only and not is_named:
            raise SlotwiseError("The public is shown only the columns that a domain.toml lists. Give one.")
        self._domain, self._model_given, self._store_location = domain if is_named else None, model, store or ""
        self._rows = None if is_named or domain is None else domain_of_rows(domain, name)
        self._is_store_given, self._name = bool(store), ""
        self._store: Store | None = None
        self._opening = threading.Lock()
        self._courier = ThreadPoolExecutor(1, "slotwise-webhook")  # Python waits for it before it exits.
        self._service: Callable[[], Service]
        self._warms_up = False
        if is_named:
            live = LiveDomain(domain, self._serve, listed_only)
            self._service, self._refreshed = live.current if auto_refresh else live.latest, live.current
            is_tracked_remotely = self.language_model and not self.fallback  # Each turn would be a request.
            self._warms_up = not (auto_refresh or is_tracked_remotely)
        else:
            own = self._serve(self._rows or LoadedDomain(self._model.schema))
            self._service = self._refreshed = lambda: own

    @cached_property
    def _model(self) -> Model:
        """It may be slow to load, so a fault in the domain is found first."""
        return self._model_given if isinstance(self._model_given, Model) else load_model(self._model_given)

    @property
    def tracker(self) -> Tracker:
        return self._model.tracker

    @property
    def service(self) -> Service:
        """As it stands now."""
        return self._service()

    @property
    def database(self) -> Database:
        return self._service().database

    @property
    def schema(self) -> Schema:
        return self.database.schema

    @property
    def greeting(self) -> str:
        return self._service().greeting

    @property
    def store(self) -> Store:
        with self._opening:
            if self._store is None:
                self._store = open_store(self._store_location, self._name)
            return self._store

    @property
    def webhook(self) -> str:
        return self._service().webhook

    @property
    def ledger(self) -> Ledger:
        return Ledger(self.store, has_webhook=bool(self.webhook))

    def refresh(self) -> None:
        """Read any files that have been saved. Meanwhile, other threads' turns go on with the tables as they were."""
        self._refreshed()

    def conversation(self, saved: str | None = None) -> Conversation:
        """Start a conversation, or go on with the one whose `saved()` gave that text."""
        return Conversation(self._service, lambda: self.now, saved)

    def rehearsal(self) -> Conversation:
        """Start a conversation in which to try a message that no user has just sent. No fallback sees or counts it."""
        return Conversation(lambda: self._service()._replace(fallback=None), lambda: self.now, None)

    def search(
        self,
        constraints: Mapping[str, Value] | None = None,
        *,
        table: str | None = None,
        order: Order | str | None = None,
        limit: int = DEFAULT_ROWS,
        offset: int = 0,
        counts: Sequence[str] | None = None,
    ) -> SearchResult:
        """Return the rows that meet `constraints`, which map columns to the state's value forms. No model is run.

        `table` may be left out if there is only one. `order` is a column, with a minus before it for descending.
        `limit`, which is 100 at most, and `offset` choose the page. `counts` names the columns whose values are
        counted: by default, the searched ones that have few.
        """
        return search(self.database, table, {} if constraints is None else constraints, order, limit, offset, counts)

    def erase(self, *who: str, dry_run: bool = False) -> Erased:
        """Erase a person from the store, as `slotwise.erase` does."""
        bookings = self._service().bookings
        return erase_person(self.store, bookings.actions if bookings else {}, who, dry_run=dry_run)

    def notify(self) -> None:
        """Start sending what waits for the webhook, in the background. What it does not take is logged, and waits."""
        service = self._service()
        if service.webhook and service.bookings:
            self._courier.submit(deliver_due, self.store, service.webhook)

    def _with_language_model(
        self, model: str | Path | Model | None, url: str, name: str, timeout: float | None
    ) -> str | Path | Model | None:
        """Return the model to track with. A user is waiting, so a fallback's request is never tried again."""
        from slotwise.assistant.fallback import Fallback, review_tracked
        from slotwise.systems.llm import LanguageModel, LlmTracker

        if model == LLM_NAME:
            seconds = LLM_TRACKER_SECONDS if timeout is None else timeout
            self.language_model = LanguageModel(url, name, timeout=seconds, retries=2)
            self._after_grounding = review_tracked
            return Model(LlmTracker(self.language_model, live=True, private=True), Schema(()))
        seconds = FALLBACK_SECONDS if timeout is None else timeout
        self.language_model = LanguageModel(url, name, timeout=seconds, retries=0)
        self.fallback = Fallback(self.language_model)
        return model

    def _serve(self, loaded: LoadedDomain) -> Service:
        file, bookings = loaded.file, None
        self._follow_name(file)
        faq = [FaqEntry(it.question, it.answer) for it in (file.faq if file else ())]
        wording = NLGConfig(file.contact, file.replies, faq) if file else NLGConfig()
        zone = self._zone or (time_zone(file.timezone) if file and file.timezone else None)
        responder, database = self._responder_for(loaded, wording)
        if file and file.actions and loaded.database and isinstance(responder, TablePolicy):
            ledger = Ledger(self.store, has_webhook=bool(file.webhook))
            bookings = StoredBookings(file, loaded.folder, loaded.database, ledger, zone)
            for mismatch in bookings.mismatches((self.now or datetime.now(zone)).date()):
                _log.warning("%s: %s. Undo that edit, or cancel and book again.", self._domain, mismatch)
        agent = Agent(self.tracker, responder, bookings, wording, is_live=True, fallback=self._after_grounding)
        greeting, webhook = introduction(loaded.schema, wording), file.webhook if file else ""
        service = Service(agent, database, bookings, greeting, zone, webhook, self.notify, self.fallback)
        if self._warms_up:
            _warm_up(service)
        return service

    def _responder_for(self, loaded: LoadedDomain, wording: NLGConfig) -> tuple[Responder, Database]:
        tracker, database = self.tracker, loaded.database or rows_database(loaded.schema, {})
        if isinstance(tracker, EndToEnd) and self._domain is None and self._rows is None:
            return tracker, tracker.database
        if isinstance(tracker, EndToEnd) and not tracker.tracks_state:
            return tracker, database
        return TablePolicy(wording) if loaded.database else SchemaPolicy(), database

    def _follow_name(self, file: DomainFile | None) -> None:
        """A store that is open stays in use, so refuse a name under which the next start would look elsewhere."""
        name = file.name if file else ""
        location = self._store_location if self._is_store_given else default_store(self._store_name(file))
        if self._store and location != self._store_location:
            raise SlotwiseError(f"{self._domain}: a new `name` means a new store. Undo it, or start again to use it.")
        if self._store:
            self._store.admit(name, claim=True)
        self._store_location, self._name = location, name

    def _store_name(self, file: DomainFile | None) -> str:
        if self._rows:
            return f"rows-{self._rows.schema.fingerprint[:8]}"
        if self._domain is None:
            return f"model-{sha256(repr(self._model_given).encode()).hexdigest()[:8]}"
        return store_name(self._domain, file)


def _warm_up(service: Service) -> None:
    """A first turn indexes the table's names and words, which takes seconds for a large one. No user should take it."""
    alone = service._replace(agent=replace(service.agent, fallback=None), fallback=None)
    for domain in service.database.schema.domains:
        with suppress(SlotwiseError):
            Conversation(lambda: alone, lambda: None, None).propose(f"{domain.spoken_name} zebrawood")


def _parse_moment(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError as error:
        raise SlotwiseError(f"now: {text!r} is not an ISO date or time. Write it like 2025-03-14T09:30.") from error
