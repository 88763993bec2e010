"""The values that a slot may take in this turn, beyond those that the catalogue always lists."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from slotwise.dialogue import DONTCARE, Scalar, Span, Value
from slotwise.language.mentions import Origin
from slotwise.systems.ranker.catalogue import Catalogue, is_pointable, plain
from slotwise.systems.ranker.text import Utterance, Window

EARLIER_PER_SLOT = 3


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
        giver, wording = catalogue.slots[source], plain(value)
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
