"""Which columns and values a language model is shown for a turn, and how they are described."""

import json
from collections.abc import Collection
from functools import partial
from typing import NamedTuple

from slotwise.dialogue import Belief, Scalar, Schema, Slot, Turn, Value, flatten
from slotwise.dialogue.caching import per_schema
from slotwise.language.mentions import MentionFinder

MOST_COLUMNS = 32
LISTED_VALUES = 12
"""A column with no more than this, or a closed one, has them all listed. Of another, a few are given as examples."""
_LISTED_IF_CLOSED, _EXAMPLES, _LIKELY_VALUES = 30, 3, 5
_LONGEST_TEXT = 80
_TYPES = {"string": "text", "number": "number", "boolean": "true or false", "time": "HH:MM", "date": "YYYY-MM-DD"}

_finder_for = per_schema(partial(MentionFinder, cache_size=0), limit=64)


class Shortlist(NamedTuple):
    """Each is keyed by the name that the model knows: `table.column`, or if there is one table just the column."""

    slots: dict[str, Slot]
    likely: dict[str, list[Scalar]]
    """The table's values that the turn seems to mention, unless their column lists them anyway."""
    state: dict[str, Value]


def shortlist(schema: Schema, turn: Turn, previous: Belief) -> Shortlist:
    """Return the columns for a turn. Where there are too many, those that it names and its tables' come first."""
    finder = _finder_for(schema)
    named, tables = set(flatten(previous.state)), {previous.domain}
    likely: dict[str, dict[Scalar, None]] = {}
    mentions = [*finder.mentions(turn.user, None), *finder.mentions(turn.system, None)]
    for (kind, number, value), *_ in sorted(mentions, key=lambda it: it.origin != "exact"):
        if kind == "domain":
            tables.add(schema.domains[number].name)
        elif kind != "value" or finder.slots[number].type == "string":
            named.add(key := finder.keys[number])
            if kind == "value" and not listed_values(finder.slots[number]):
                likely.setdefault(key, {})[value] = None

    def rank(key: str) -> tuple[bool, bool, bool]:
        is_at_hand = key.partition(".")[0] in tables
        return key not in named, not (is_at_hand or schema.slots[key].informable), not is_at_hand

    useful = [key for key, slot in schema.slots.items() if slot.is_described or key in named]
    kept = set(sorted(useful, key=lambda key: (*rank(key), not schema.slots[key].informable))[:MOST_COLUMNS])
    prefix = prefix_of(schema)
    return Shortlist(
        {key.removeprefix(prefix): slot for key, slot in schema.slots.items() if key in kept},
        {key.removeprefix(prefix): list(values)[:_LIKELY_VALUES] for key, values in likely.items() if key in kept},
        {key.removeprefix(prefix): value for key, value in flatten(previous.state).items()},
    )


def prefix_of(schema: Schema) -> str:
    """Return what the model's names for slots leave out. A file's long name would be paid for in every line."""
    return f"{schema.domains[0].name}." if len(schema.domains) == 1 else ""


def listed_values(slot: Slot) -> tuple[Scalar, ...]:
    """Return all of a text column's values if they are few and short, and otherwise none."""
    is_few = len(slot.values) <= (_LISTED_IF_CLOSED if slot.closed else LISTED_VALUES)
    is_short = is_few and all(len(str(value)) <= _LONGEST_TEXT for value in slot.values)
    return slot.values if slot.type == "string" and is_short else ()


def described(key: str, slot: Slot, relations: Collection[str]) -> str:
    """Return the column's line of the prompt."""
    meaning = slot.description[: 2 * _LONGEST_TEXT] or slot.label
    name = key if _letters(meaning) in _letters(key) else f"{key} ({meaning})"
    if not relations:
        return f"{name}: can only be asked about"
    if not slot.informable:
        return f"{name}: text, in which words can be sought"
    if values := listed_values(slot):
        return f"{name}: {compact(values)}"
    facts = [_TYPES[slot.type]]
    if slot.type == "number" and slot.range:
        facts.append("from {0}{2:.15g}{1} to {0}{3:.15g}{1}".format(*slot.unit, *slot.range))
    if examples := [it for it in slot.values[:_EXAMPLES] if slot.type == "string" and len(str(it)) <= _LONGEST_TEXT]:
        facts.append(f"such as {compact(examples)}")
    return f"{name}: {', '.join(facts)}"


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))


def compact(value: object) -> str:
    """Return JSON in few tokens."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
