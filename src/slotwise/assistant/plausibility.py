"""Refusing a correction that nobody can have meant, since a model would learn it."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from rapidfuzz import fuzz, process

from slotwise.dialogue import Scalar, Schema, Slot, State, Value, as_constraint, flatten, scalars
from slotwise.errors import SlotwiseError
from slotwise.tables.cells import fold

_ALIKE = 75  # Of 100.
_OPPOSITES = (("any_of", "none_of"), ("all_of", "none_of"), ("contains", "lacks"), ("contains_any", "lacks"))


def refuse_implausible(schema: Schema, state: State, said: Iterable[str], tracked: State) -> None:
    """Raise if a checked state contradicts itself, or has a value that its column lacks and that nobody asked for.

    `said` is the user's messages so far. A value that was `tracked` may stay, since its row may have gone since.
    """
    text, held = fold(" ".join(said)), flatten(tracked)
    for key, value in flatten(state).items():
        for reason in _contradictions(as_constraint(value)):
            raise SlotwiseError(f"{key}: nothing {reason}. Change or remove one of them.")
        slot = schema.slots.get(key)
        for item in scalars(value) if slot and slot.type == "string" and slot.values else ():
            if slot and item not in slot.values and not _is_among(item, held.get(key)):
                _refuse_unknown(key, slot, str(item), text)


def _is_among(item: Scalar, value: Value | None) -> bool:
    return value is not None and item in scalars(value)


def _refuse_unknown(key: str, slot: Slot, item: str, said: str) -> None:
    """A user may ask for what the table lacks, but a slip of the owner's or the user's is no new value."""
    wordings = {**{str(it): str(it) for it in slot.values}, **slot.synonyms}
    if alike := process.extractOne(item, list(wordings), scorer=fuzz.ratio, processor=fold, score_cutoff=_ALIKE):
        is_slip = alike[1] == 100 or sorted(fold(item)) == sorted(fold(alike[0])) or fold(item) not in said
        if is_slip:
            raise SlotwiseError(f"{key} has no value {item!r}. Did you mean {wordings[alike[0]]!r}?")
    if fold(item) not in said:
        raise SlotwiseError(f"{key} has no value {item!r}, and the user did not say it. Choose one that it has.")


def _contradictions(parts: Mapping[str, Any]) -> Iterator[str]:
    for wanted, unwanted in _OPPOSITES:
        yield from (f"both is and is not {it!r}" for it in parts.get(wanted, ()) if it in parts.get(unwanted, ()))
    for bounds in (parts, *parts.get("ranges", ())):
        for low, above in (("gt", "over"), ("gte", "at least")):
            for high, below in (("lt", "under"), ("lte", "at most")):
                if low in bounds and high in bounds and not _admits({low: bounds[low]}, bounds[high], high == "lt"):
                    yield f"is both {above} {bounds[low]} and {below} {bounds[high]}"
    if (choices := parts.get("any_of")) and not any(_admits(parts, it) for it in choices):
        yield f"is both {choices[0]!r} and within those limits"


def _admits(bounds: Mapping[str, Any], value: Any, is_open: bool = False) -> bool:
    """Whether the value meets the bounds or, if it `is_open`, one just under it does."""
    lowest = "gte" not in bounds or value > bounds["gte"] or (value == bounds["gte"] and not is_open)
    highest = ("lt" not in bounds or value < bounds["lt"]) and ("lte" not in bounds or value <= bounds["lte"])
    return bool(lowest and highest and ("gt" not in bounds or value > bounds["gt"]))
