"""What an agent can do with an assistant: search each table, ask in words, and prepare and confirm each action."""

import secrets
import threading
from collections import OrderedDict
from collections.abc import Callable, Collection
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

from slotwise.assistant import MAX_MESSAGE_LENGTH, Assistant, Conversation, acting
from slotwise.assistant.conversation import Service, local_moment
from slotwise.assistant.search import DEFAULT_ROWS, given_order
from slotwise.dialogue import Domain, Order
from slotwise.domains.actions import Action
from slotwise.errors import SlotwiseError, unknown
from slotwise.server.mcp_schemas import ActionArguments, JsonSchema, SearchArguments, object_of, safe_names

Json = dict[str, Any]
Kept = TypeVar("Kept")

_MOST_KEPT = 1000
_VALUE_FORMS = (
    "Give a column a value, or an object: any_of, none_of and all_of list values; gt, gte, lt and lte are bounds; "
    "contains, contains_any and lacks list words to seek inside a cell. Every constraint must hold."
)


class Tool(NamedTuple):
    """`run` takes the arguments and returns the result, or raises a `SlotwiseError` that the agent can act on."""

    description: str
    schema: JsonSchema
    run: Callable[[Json], Json]
    is_read_only: bool = True


class _Latest(Generic[Kept]):
    """The things that were most recently put, under names that cannot be guessed."""

    def __init__(self) -> None:
        self._things, self._lock = OrderedDict[str, Kept](), threading.Lock()

    def get(self, name: object) -> Kept | None:
        return self._things.get(name) if isinstance(name, str) else None

    def put(self, thing: Kept, name: str | None = None) -> str:
        with self._lock:
            self._things[name := name or secrets.token_hex(8)] = thing
            self._things.move_to_end(name)
            if len(self._things) > _MOST_KEPT:
                self._things.popitem(last=False)
        return name


@dataclass
class _Pending:
    prepared: acting.Prepared
    is_recorded: bool = False
    lock: threading.Lock = field(default_factory=threading.Lock)


class Toolbox:
    """An assistant's tools. They follow its files as those are saved."""

    def __init__(self, assistant: Assistant) -> None:
        self._assistant, self._conversations, self._pending = assistant, _Latest[str](), _Latest[_Pending]()
        self._made: tuple[Service, dict[str, Tool]] | None = None

    def tools(self) -> dict[str, Tool]:
        """Return them by name."""
        service = self._assistant.service
        if self._made is None or self._made[0] is not service:
            self._made = service, self._tools_for(service)
        return self._made[1]

    def _tools_for(self, service: Service) -> dict[str, Tool]:
        schema, actions = service.database.schema, service.bookings.actions if service.bookings else {}
        tables = safe_names((domain.name for domain in schema.domains), "table")
        tools = {f"search_{name}": self._search_tool(schema.domain(table)) for name, table in tables.items()}
        tools["ask"] = self._asking_tool(service.greeting)
        for name, action in safe_names(actions, "action").items():
            tools |= self._action_tools(name, action, actions[action], schema.domain(actions[action].table))
        return tools

    def _search_tool(self, domain: Domain) -> Tool:
        arguments = SearchArguments(domain)
        about = f'Search the table "{domain.name}", in which a row is one {domain.spoken_name}. {domain.description}'
        gives = "It gives the number of matches, a page of rows, and counts of the values by which to narrow them."
        return Tool(
            f"{about.strip()} {_VALUE_FORMS} {gives}", arguments.schema, partial(self._search, domain, arguments)
        )

    def _search(self, domain: Domain, arguments: SearchArguments, given: Json) -> Json:
        headers = {header: header for header in arguments.columns.values() if header not in arguments.options}
        columns = headers | arguments.columns
        _refuse_others(given.keys() - headers.keys(), [*arguments.columns, *arguments.options])
        constraints = {columns[name]: value for name, value in given.items() if name in columns}
        if len(constraints) < len(given.keys() & columns.keys()):
            raise SlotwiseError("A column is given twice, by its argument and by its header. Give it one constraint.")
        options = {arguments.options[name]: value for name, value in given.items() if name in arguments.options}
        column, descending = options.get("order_by"), options.get("descending", False)
        if not (isinstance(column, str | None) and isinstance(descending, bool)) or (descending and not column):
            raise SlotwiseError("order_by takes a column's name, and with it, descending takes true or false.")
        order = given_order(self._assistant.schema, domain, columns.get(column, column) if column else None)
        found = self._assistant.search(
            constraints,
            table=domain.name,
            order=order and Order(order.slot, order.descending or descending),
            limit=_whole(options.get("limit", DEFAULT_ROWS)),
            offset=_whole(options.get("offset", 0)),
        )
        return asdict(found)

    def _asking_tool(self, greeting: str) -> Tool:
        about = (
            "Search, or ask about rows, in a user's own words. It gives a reply whose facts all come from the tables, "
            "the state that it understood, the first rows, and under `unused` any words that it could not act on. "
            f"It books nothing. It introduces itself thus: {greeting}"
        )
        text = {"type": "string", "maxLength": MAX_MESSAGE_LENGTH, "description": "The message."}
        conversation = {"type": "string", "description": "From an earlier answer, to go on from there."}
        return Tool(about, object_of({"text": text, "conversation": conversation}, required=["text"]), self._ask)

    def _ask(self, given: Json) -> Json:
        _refuse_others(given, ["text", "conversation"])
        if not isinstance(text := given.get("text"), str) or not text.strip():
            raise SlotwiseError("text: the message is missing. Send some words.")
        if (saved := self._conversations.get(name := given.get("conversation"))) is None and name:
            raise SlotwiseError("conversation: there is no such one any longer. Leave it out, to start again.")
        service = self._assistant.service
        searching = service._replace(agent=replace(service.agent, bookings=None), bookings=None)
        conversation = Conversation(lambda: searching, lambda: self._assistant.now, saved)
        answer = conversation.say(text)
        return answer.to_dict() | {"conversation": self._conversations.put(conversation.saved(), name or None)}

    def _action_tools(self, safe: str, name: str, action: Action, domain: Domain) -> dict[str, Tool]:
        arguments = ActionArguments(action, domain)
        preparing = (
            f'Check a {action.label} ("{action.verbs[0]}") of one {domain.spoken_name}, and sum it up. This records '
            f"nothing and holds nothing. Show the summary to the user, and if they agree, call confirm_{safe}."
        )
        confirming = (
            f"Record the {action.label} that prepare_{safe} summed up, once the user has agreed to it. "
            "Calling it again with the same token records nothing more, and gives the same reference."
        )
        token = {"token": {"type": "string", "description": f"From prepare_{safe}."}}
        return {
            f"prepare_{safe}": Tool(preparing, arguments.schema, partial(self._prepare, name, arguments)),
            f"confirm_{safe}": Tool(confirming, object_of(token, token), partial(self._confirm, name), False),
        }

    def _prepare(self, action: str, arguments: ActionArguments, given: Json) -> Json:
        _refuse_others(given, [arguments.row, *arguments.details])
        if not isinstance(cells := given.get(arguments.row), dict):
            raise SlotwiseError(f"{arguments.row}: give an object with the row's cells, as a search returned them.")
        service = self._assistant.service
        details = {slot: given.get(name) for name, slot in arguments.details.items()}
        prepared = acting.prepare(service, local_moment(self._assistant.now, service.zone), action, cells, details)
        return {"status": "unconfirmed", "summary": prepared.summary, "token": self._pending.put(_Pending(prepared))}

    def _confirm(self, action: str, given: Json) -> Json:
        _refuse_others(given, ["token"])
        if (pending := self._pending.get(given.get("token"))) is None or pending.prepared.draft.action != action:
            raise SlotwiseError(
                "token: this action has no such one. If it was confirmed before a restart, that stands. "
                "Otherwise prepare it again."
            )
        service, draft = self._assistant.service, pending.prepared.draft
        with pending.lock:
            booking = self._assistant.ledger.find(draft.reference) if pending.is_recorded else None
            if pending.is_recorded and booking is None:
                raise SlotwiseError("This was recorded, and has been erased since.")
            booking = booking or acting.confirm(service, local_moment(self._assistant.now, service.zone), draft)
            pending.is_recorded = True
        return asdict(booking)


def _whole(value: Any) -> Any:
    """To JSON Schema 5.0 is an integer, and some hosts send every number so."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _refuse_others(given: Collection[str], known: list[str]) -> None:
    for name in given:
        if name not in known:
            raise unknown("argument", name, known)
