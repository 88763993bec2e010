"""What the ranker works out once for a schema."""

from functools import lru_cache

from slotwise.dialogue import Scalar, Schema, Slot
from slotwise.language.mentions import MentionFinder
from slotwise.language.normalise import normalise

# A closed slot cannot fall back on pointing, so it lists more values than `RankerConfig.listed_values`.
LISTED_IF_CLOSED = 64


class Catalogue(MentionFinder):
    def __init__(self, schema: Schema, listed_values: int, cache_size: int | None) -> None:
        super().__init__(schema, cache_size)
        self.numbers = {key: number for number, key in enumerate(self.keys)}
        self.domain_of = [number for number, domain in enumerate(schema.domains) for _ in domain.slots]
        self.informable = [number for number, slot in enumerate(self.slots) if slot.informable]
        self.listed = [
            (number, value) for number in self.informable for value in _listed(self.slots[number], listed_values)
        ]
        self.known = [_known_values(slot) for slot in self.slots]
        """For each slot, its values by their normalised wordings."""


def is_pointable(slot: Slot) -> bool:
    """Whether any words of the text may be its value."""
    return slot.informable and slot.type == "string" and not slot.closed


@lru_cache(2**16, typed=True)
def plain(value: Scalar) -> str:
    """Values are the same if this is."""
    return normalise(value)


def _listed(slot: Slot, most: int) -> tuple[Scalar, ...]:
    if slot.type == "boolean":
        return (True, False)
    limit = max(most, LISTED_IF_CLOSED) if slot.closed else most
    return slot.values if len(slot.values) <= limit and not slot.names_row else ()


def _known_values(slot: Slot) -> dict[str, Scalar]:
    synonyms = {normalise(wording): value for wording, value in slot.synonyms.items()}
    return {**synonyms, **{normalise(value): value for value in slot.values}}
