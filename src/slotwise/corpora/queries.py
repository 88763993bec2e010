"""A database query and its result as turns of a dialogue, in SimDial's manner.

The system says `QUERY #area north #food thai GOALS #phone`, and the next user turn is `RET #phone 01632 960001`.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, cast

from slotwise.dialogue import Domain, Scalar, Slot, Value
from slotwise.tables.cells import read_amount

QUERY, GOALS, RESULT, NOTHING = "QUERY", "GOALS", "RET", "nothing"

_QUERY = re.compile(rf"\b{QUERY}(?= #| {GOALS}\b)(.*?)(?:\b{GOALS}\b(.*)|$)", re.IGNORECASE)
_TERM = re.compile(r"(?<!\S)(#\w+)")
_RELATION = re.compile(r"(?<!\S)(any_of|all_of|none_of|[gl]te?)(?= )")


class Query(NamedTuple):
    lead: str
    """What was said before it."""
    constraints: dict[str, Value]
    goals: list[str]


def term(slot: str) -> str:
    """One word for a slot or a `domain.slot`."""
    return "#" + re.sub(r"\W+", "_", slot.split(".", 1)[-1].lower())


def written(value: Value | None) -> str:
    if value is None:
        return NOTHING
    if not isinstance(value, dict):
        return ("yes" if value else "no") if isinstance(value, bool) else str(value)
    parts: Mapping[str, Any] = value
    return " ".join(
        f"{name} {' , '.join(map(written, part)) if isinstance(part, list) else written(part)}"
        for name, part in parts.items()
    )


def write_query(constraints: Mapping[str, Value], goals: Iterable[str]) -> str:
    return " ".join([QUERY, *_pairs(constraints), GOALS, *map(term, goals)])


def write_result(cells: Mapping[str, Value | None]) -> str:
    return " ".join([RESULT, *(_pairs(cells) or [NOTHING])])


def is_result(text: str) -> bool:
    return re.search(rf"(?<!\S){RESULT} (#|{NOTHING}$)", text) is not None


def values_in(text: str) -> list[str]:
    """What follows each `#slot`, in a result or in a seed's annotation."""
    return [value.strip() for value in re.findall(r"#\w+\b([^#;]*)", text) if value.strip()]


def read_query(text: str, domain: Domain) -> Query | None:
    """None if the text holds no query. A term that is no slot of the domain is passed over."""
    if (found := _QUERY.search(text)) is None:
        return None
    slots = {term(slot.name): slot for slot in domain.slots}
    pairs = ((name, value) for name, value in _split(_TERM, found[1]) if name in slots)
    constraints = {slots[name].name: _value(value, slots[name]) for name, value in pairs}
    goals = [slots[name].name for name in _TERM.findall(found[2] or "") if name in slots]
    return Query(text[: found.start()].strip(), constraints, goals)


def _value(text: str, slot: Slot) -> Value:
    def typed(item: str) -> Scalar:
        if slot.type == "number" and (amount := read_amount(item, ".")):
            return amount.number
        return {"yes": True, "no": False}.get(item, item) if slot.type == "boolean" else item

    parts = {
        name: [typed(item.strip()) for item in part.split(",")] if name.endswith("_of") else typed(part)
        for name, part in _split(_RELATION, text)
    }
    return cast(Value, parts) or typed(text)


def _split(head: re.Pattern[str], text: str) -> Iterable[tuple[str, str]]:
    parts = [part.strip() for part in head.split(text)[1:]]
    return zip(parts[::2], parts[1::2], strict=True)


def _pairs(values: Mapping[str, Value | None]) -> list[str]:
    return [f"{term(slot)} {written(value)}" for slot, value in values.items()]
