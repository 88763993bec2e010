"""The delexicalisation phrasebook, applied to one schema's slots."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from slotwise.dialogue import Schema, Slot
from slotwise.language.phrasebook import load_phrasebook


class SlotCues(NamedTuple):
    """The phrasebook says what each field means."""

    roles: frozenset[str]
    before: re.Pattern[str]
    after: re.Pattern[str]
    counted: re.Pattern[str]
    asked: re.Pattern[str]


def phrasebook() -> dict[str, Any]:
    """English is the only language that has one. Listed values, digits and codes are found in any."""
    return load_phrasebook("en", "delexicalisation")


def words(*patterns: str, lead: str = r"(?<!\w)", tail: str = r"(?!\w)") -> re.Pattern[str]:
    """Any of the patterns as whole words. With none, it matches nothing."""
    return re.compile(f"{lead}(?:{'|'.join(patterns) or '(?!)'}){tail}", re.IGNORECASE)


def just_before(*patterns: str) -> re.Pattern[str]:
    return words(*patterns, tail=r"[ :]*$")


def just_after(*patterns: str) -> re.Pattern[str]:
    return words(*patterns, lead="[ -]*")


def slot_cues(schema: Schema) -> dict[str, SlotCues]:
    return {key: _cues(slot) for key, slot in schema.slots.items()}


def owners(keys: Sequence[str], cues: Mapping[str, SlotCues]) -> list[str]:
    """Of the slots that have a value, those that it belongs to. A taxi can go to any name, which is its own table's."""
    return [key for key in keys if "name" in cues[key].roles] or list(keys)


def _cues(slot: Slot) -> SlotCues:
    described = f"{slot.name} / {slot.spoken_name} / {slot.type}".lower()
    roles = {name: role for name, role in phrasebook()["roles"].items() if re.search(role["slots"], described)}
    if slot.names_row:
        roles["name"] = phrasebook()["roles"]["name"]

    def listed(field: str, own: Iterable[str]) -> list[str]:
        return [*(role[field] for role in roles.values() if field in role), *filter(None, own)]

    name = f"{re.escape(slot.spoken_name.removesuffix('s'))}s?"
    prefix, suffix = (re.escape(part.strip()) for part in slot.unit)
    return SlotCues(
        roles=frozenset(roles),
        before=words(*listed("before", [name])),
        after=just_after(*listed("after", [name, suffix])),
        counted=just_before(*listed("counted", [f"{name}(?: is| of)?", prefix])),
        asked=words(*listed("asked", [name])),
    )
