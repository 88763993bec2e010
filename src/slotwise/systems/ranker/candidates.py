"""The values that a slot may take in a turn: those that its schema lists, and those mentioned or copied."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from slotwise.dialogue import DONTCARE, Scalar, Schema, Slot, Span, Value
from slotwise.language.mentions import MentionFinder, Origin
from slotwise.language.normalise import normalise
from slotwise.systems.ranker.text import Utterance, Window
from slotwise.systems.shared.base import values_by_wording

# A closed slot cannot fall back on pointing, so it lists more values than `RankerConfig.listed_values`.
LISTED_IF_CLOSED = 64
EARLIER_PER_SLOT = 3


class Catalogue(MentionFinder):
    def __init__(self, schema: Schema, listed_values: int, cache_size: int | None) -> None:
        super().__init__(schema, cache_size)
        self.numbers = {key: number for number, key in enumerate(self.keys)}
        self.domain_of = [number for number, domain in enumerate(schema.domains) for _ in domain.slots]
        self.informable = [number for number, slot in enumerate(self.slots) if slot.informable]
        self.listed = [
            (number, value) for number in self.informable for value in _listed(self.slots[number], listed_values)
        ]
        self.known = [values_by_wording(slot) for slot in self.slots]
        """For each slot, its values by their normalised wordings."""


def is_pointable(slot: Slot) -> bool:
    """Whether any words of the text may be its value."""
    return slot.informable and slot.type == "string" and not slot.closed


@lru_cache(2**16, typed=True)
def normal_form(value: Scalar) -> str:
    """Return the form by which two values are compared."""
    return normalise(value)


def _listed(slot: Slot, most: int) -> tuple[Scalar, ...]:
    if slot.type == "boolean":
        return (True, False)
    limit = max(most, LISTED_IF_CLOSED) if slot.closed else most
    return slot.values if len(slot.values) <= limit and not slot.names_row else ()


class Candidate(NamedTuple):
    slot: int
    value: Scalar
    origin: Origin
    distance: int | None = None
    """How many utterances back it was said."""
    span: Span | None = None
    tokens: tuple[int, int] | None = None
    """Its first and last token, if it was said within the window."""
    nested: bool = False
    source: int | None = None
    """The slot that it is copied from."""


def mentioned(catalogue: Catalogue, utterances: Sequence[Utterance], window: Window) -> list[Candidate]:
    """Every value in the window, and for each slot the latest few before it."""
    candidates = []
    seen: set[tuple[int, Scalar]] = set()
    earlier: Counter[int] = Counter()
    for distance, (text, turn, speaker, now) in enumerate(utterances):
        for (kind, slot, value), origin, start, end, nested in catalogue.mentions(text, now):
            if kind != "value":
                continue
            tokens = window.locate(distance, start, end)
            if tokens is None:
                if nested or origin == "other_reading" or (slot, value) in seen or earlier[slot] == EARLIER_PER_SLOT:
                    continue
                earlier[slot] += 1
            seen.add((slot, value))
            candidates.append(Candidate(slot, value, origin, distance, Span(turn, speaker, start, end), tokens, nested))
    return candidates


def copied(catalogue: Catalogue, values: Mapping[int, Value]) -> list[Candidate]:
    """Other slots' values, as in "a taxi to the hotel" or "in the same area"."""
    candidates = []
    for source, value in values.items():
        if not isinstance(value, str | int | float) or isinstance(value, bool) or value == DONTCARE:
            continue
        giver, wording = catalogue.slots[source], normal_form(value)
        unlisted = wording not in catalogue.known[source]
        for number in catalogue.informable:
            taker = catalogue.slots[number]
            if number == source or taker.type != giver.type:
                continue
            if wording in catalogue.known[number]:
                candidates.append(Candidate(number, catalogue.known[number][wording], "copied", source=source))
            elif catalogue.domain_of[number] != catalogue.domain_of[source] and (
                taker.type != "string" or (unlisted and is_pointable(taker))
            ):
                candidates.append(Candidate(number, value, "copied", source=source))
    return candidates
