"""The names and JSON Schemas of the MCP tools' arguments."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

from slotwise.assistant.acting import FORMS
from slotwise.assistant.search import DEFAULT_ROWS, MOST_ROWS
from slotwise.dialogue import ANY_COLUMN, WORD_RELATIONS, Domain, Slot
from slotwise.domains.actions import Action, Detail

JsonSchema = dict[str, Any]

_LONGEST_NAME = 50  # Hosts take 64 characters, of which a prefix such as "confirm_" needs some.
_LISTED_VALUES, _EXAMPLES, _LONGEST_VALUE = 50, 3, 80
_SCALARS: dict[str, JsonSchema] = {
    "string": {"type": "string"},
    "number": {"type": "number"},
    "boolean": {"type": "boolean"},
    "time": {"type": "string", "pattern": r"^\d\d:\d\d$"},
    "date": {"type": "string", "format": "date"},
}
_MEANINGS = {"gt": "more than", "gte": "at least", "lt": "less than", "lte": "at most"}


def safe_names(names: Iterable[str], kind: str) -> dict[str, str]:
    """Return each name under one of ASCII letters, digits, `_` and `-`. Some hosts refuse all tools for one other."""
    safe: dict[str, str] = {}
    names = list(names)
    taken = {name for name in names if re.fullmatch(rf"[A-Za-z0-9_-]{{1,{_LONGEST_NAME}}}", name)}
    for number, name in enumerate(names, start=1):
        plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
        plain = re.sub("[^A-Za-z0-9_-]+", "_", plain).strip("_")[: _LONGEST_NAME - 4] or f"{kind}_{number}"
        safe[name if name in taken else free_name(plain, [*taken, *safe])] = name
    return safe


def free_name(name: str, taken: Iterable[str]) -> str:
    """Return the name, with a number after it if it is taken."""
    taken = set(taken)
    return next(it for it in (name, *(f"{name}_{n}" for n in range(2, len(taken) + 2))) if it not in taken)


class SearchArguments:
    """Those of one table's search: its `columns`, and then its `options`, each keyed by the argument's name."""

    def __init__(self, domain: Domain) -> None:
        self._domain, self._slots = domain, {slot.name: slot for slot in domain.slots}
        self.columns = safe_names((it.name for it in domain.slots if it.informable or it.keywords), "column")
        if any(it.type == "string" for it in map(self._slots.__getitem__, self.columns.values())):
            self.columns[free_name("any_column", self.columns)] = ANY_COLUMN
        self.options = {free_name(it, self.columns): it for it in ("order_by", "descending", "limit", "offset")}

    @property
    def schema(self) -> JsonSchema:
        """Of all the arguments."""
        anywhere = Slot(ANY_COLUMN, "Words to seek in all the text columns.", informable=False)
        options: dict[str, JsonSchema] = {
            "order_by": {"type": "string", "enum": [it.name for it in self._domain.slots if it.is_described]},
            "descending": {"type": "boolean", "default": False},
            "limit": {"type": "integer", "minimum": 0, "maximum": MOST_ROWS, "default": DEFAULT_ROWS},
            "offset": {"type": "integer", "minimum": 0, "default": 0},
        }
        columns = {name: _constraint(self._slots.get(header, anywhere)) for name, header in self.columns.items()}
        return object_of(columns | {name: options[it] for name, it in self.options.items()})


class ActionArguments:
    """Those of one action: the name of the `row` argument, and its `details`, each keyed by the argument's name."""

    def __init__(self, action: Action, domain: Domain) -> None:
        self._action, self._domain, self.details = action, domain, safe_names(action.slots, "detail")
        self.row = free_name("row", self.details)

    @property
    def schema(self) -> JsonSchema:
        """Of all the arguments."""
        needed = ", ".join(self._domain.key) or "all its cells"
        row = {"type": "object", "description": f"The row's cells, as a search gave them. It needs {needed}."}
        details = {
            name: _detail(self._action.label_of(it), self._action.slots[it]) for name, it in self.details.items()
        }
        return object_of({self.row: row, **details}, required=[self.row, *details])


def object_of(properties: dict[str, JsonSchema], required: Iterable[str] = ()) -> JsonSchema:
    """Return the schema of an object that has no other properties."""
    needs = {"required": names} if (names := list(required)) else {}
    return {"type": "object", "properties": properties, **needs, "additionalProperties": False}


def _constraint(slot: Slot) -> JsonSchema:
    scalar, parts = _SCALARS[slot.type], dict[str, JsonSchema]()
    several, bounds = {"type": "array", "items": scalar}, dict.fromkeys(_MEANINGS, scalar)
    if slot.informable:
        parts = dict.fromkeys(["any_of", "none_of", *["all_of"] * slot.multiple], several)
    if slot.informable and slot.is_quantity:
        parts |= {**bounds, "ranges": {"type": "array", "items": object_of(bounds)}}
    if slot.type == "string":
        parts |= dict.fromkeys(WORD_RELATIONS, several)
    short = [it for it in slot.values[: _LISTED_VALUES + 1] if slot.type == "string" and len(str(it)) <= _LONGEST_VALUE]
    if short:
        is_whole = len(short) == len(slot.values) <= _LISTED_VALUES
        scalar = scalar | ({"enum": short} if is_whole else {"examples": short[:_EXAMPLES]})
    forms = {"anyOf": [scalar, object_of(parts)]} if slot.informable else object_of(parts)
    return {"description": _described(slot), **forms}


def _described(slot: Slot) -> str:
    facts = [] if slot.name == ANY_COLUMN else [f'The column "{slot.name}".']
    if slot.description.lower() not in ("", slot.spoken_name, slot.name.lower()):
        facts.append(slot.description)
    if slot.type == "number" and slot.range:
        facts.append("From {0}{2:.15g}{1} to {0}{3:.15g}{1}.".format(*slot.unit, *slot.range))
    if slot.comparison != "eq":
        facts.append(f"A bare value means {_MEANINGS[slot.comparison]} that.")
    return " ".join(facts)


def _detail(label: str, slot: Detail) -> JsonSchema:
    low, high = slot.limits
    kinds: dict[str, JsonSchema] = {
        "number": {"type": "integer", "minimum": low, "maximum": high},
        "choice": {"type": "string", "enum": list(slot.values)},
        "email": {"type": "string", "format": "email"},
        "date": _SCALARS["date"],
        "time": _SCALARS["time"],
    }
    hours = f", from {low} to {high}" if slot.type == "time" else ""
    return {**kinds.get(slot.type, _SCALARS["string"]), "description": f"{label}: {FORMS[slot.type]}{hours}."}
