"""What may be a value in a reply, and the delexicalisation phrasebook applied to one schema's slots."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from slotwise.dialogue import Schema, Slot
from slotwise.language.phrasebook import load_phrasebook

PLACEHOLDER = re.compile(r"\[([^][]+)\]")

# A full stop after a lone letter or "St" ends an abbreviation.
SENTENCE_END = re.compile(r"(?<=[.?!])(?<!\b[A-Za-z]\.)(?<!\b[Ss]t\.) ")


class Mention(NamedTuple):
    start: int
    end: int
    keys: tuple[str, ...]
    """Each `domain.slot` that it could be a value of."""
    value: str
    """In the schema's or the table's spelling, where either has it."""
    is_telling: bool = False
    """It is a value whatever the reply is about, as a name or a phone number is and "free" is not."""
    is_number: bool = False


def longest_first(mentions: Iterable[Mention]) -> list[Mention]:
    """Those that no longer one overlaps, in the order of the text. Among equals, a telling one wins."""
    kept: list[Mention] = []
    for mention in sorted(mentions, key=lambda it: (it.start - it.end, not it.is_telling)):
        if all(mention.end <= other.start or other.end <= mention.start for other in kept):
            kept.append(mention)
    return sorted(kept)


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
