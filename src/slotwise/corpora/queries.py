"""A database query and its result as turns of a dialogue, in SimDial's manner.

The system says `QUERY #area north #food thai GOALS #phone`, and the next user turn is `RET #phone 01632 960001`.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from slotwise.dialogue import Value

QUERY, GOALS, RESULT, NOTHING = "QUERY", "GOALS", "RET", "nothing"

_QUERY = re.compile(rf"\b{QUERY}\b(.*?)\b{GOALS}\b(.*)", re.IGNORECASE)
_TERM = re.compile(r"(?<!\S)(#\w+)")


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


def write_query(wanted: Mapping[str, Value], goals: Iterable[str]) -> str:
    return " ".join([QUERY, *_pairs(wanted), GOALS, *map(term, goals)])


def write_result(cells: Mapping[str, Value | None]) -> str:
    return " ".join([RESULT, *(_pairs(cells) or [NOTHING])])


def is_result(text: str) -> bool:
    return re.search(rf"(?<!\S){RESULT} (#|{NOTHING}$)", text) is not None


def read_query(text: str) -> tuple[str, dict[str, str], list[str]] | None:
    """The words before a query, the text of each term's value, and the goals' terms."""
    if (found := _QUERY.search(text)) is None:
        return None
    parts = [part.strip() for part in _TERM.split(found[1])[1:]]
    return text[: found.start()].strip(), dict(zip(parts[::2], parts[1::2], strict=True)), _TERM.findall(found[2])


def _pairs(values: Mapping[str, Value | None]) -> list[str]:
    return [f"{term(slot)} {written(value)}" for slot, value in values.items()]
