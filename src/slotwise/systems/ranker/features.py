"""From a turn's text, state and candidates to the network's `inputs`."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import Any, get_args

import numpy as np
from rapidfuzz.distance import JaroWinkler
from rapidfuzz.process import cdist

from slotwise.dialogue import DONTCARE, Context, Scalar, Schema, Slot, SlotType, Value, flatten
from slotwise.dialogue.caching import per_schema
from slotwise.language.mentions import Origin
from slotwise.systems.ranker import memory
from slotwise.systems.ranker.candidates import Candidate, Catalogue, copied, mentioned, normal_form
from slotwise.systems.ranker.inputs import (
    CANDIDATE_FACTS,
    CANDIDATE_LINKS,
    NOTHING,
    SLOT_FACTS,
    THEME_TOKENS,
    VALUE_TOKENS,
    Array,
    Arrays,
)
from slotwise.systems.ranker.text import PLACES, TextReader, Utterance, Window, newest_first, place

CACHED_SCHEMAS = 32

_SLOT_OFFSETS = np.array([0, *accumulate(SLOT_FACTS.values())][:-1])
_CANDIDATE_OFFSETS = np.array([0, *accumulate(CANDIDATE_FACTS.values())][:-1])
_SLOT_COLUMNS = {name: column for column, name in enumerate(SLOT_FACTS)}
# A held value is read with these, so that "make it 150" can move a limit and keep its kind.
_SIGNS = {"any_of": "|", "all_of": "&", "none_of": "!", "gt": ">", "gte": "[", "lt": "<", "lte": "]"}
_HELD_COLUMN = list(CANDIDATE_FACTS).index("held")
_SPELLING_COLUMN = list(CANDIDATE_FACTS).index("spelling")
_ALIKE = (0.75, 0.82, 0.9)  # Jaro-Winkler similarity, which favours a common start.
_ORIGINS = {origin: number for number, origin in enumerate(get_args(Origin))}


class Layout:
    """The part of the arrays that is the same in every turn of a schema."""

    def __init__(self, catalogue: Catalogue, describe: Callable[[str], Array], text: TextReader) -> None:
        self.catalogue = catalogue
        self.phrases = np.array([list(map(describe, phrases)) for phrases in slot_phrases(catalogue.schema)])
        self.themes = np.array([_themes(slot, text) for slot in catalogue.slots])
        self.domain_of = np.array(catalogue.domain_of)
        self.slot_facts = np.zeros((len(catalogue.slots), len(SLOT_FACTS)), np.int64)
        self.slot_facts[:, :3] = [_standing_facts(slot) for slot in catalogue.slots]
        self.listed = [Candidate(slot, value, "listed") for slot, value in catalogue.listed]
        self.listed_wordings = [value.lower() if isinstance(value, str) else "" for _, value in catalogue.listed]
        self.value_rows = {"": 0}
        self.listed_rows = _candidate_rows(catalogue, self.listed, self.value_rows, {}, {})
        self.listed_by_value: dict[str, list[int]] = {}
        for number, candidate in enumerate(self.listed):
            self.listed_by_value.setdefault(normal_form(candidate.value), []).append(number)


@dataclass
class TurnFeatures:
    """What the ranker reads of one turn: its text, the previous state and the candidates."""

    layout: Layout
    utterances: list[Utterance]
    window: Window
    values: dict[int, Value]
    """The previous state, by slot number."""
    ages: dict[int, int]
    """For those slots, the turns since each changed."""
    candidates: list[Candidate]
    """The layout's listed ones come first."""


class Featuriser:
    def __init__(
        self, text: TextReader, describe: Callable[[list[int]], Array], listed_values: int, cache_size: int | None
    ) -> None:
        """`describe` encodes a phrase's tokens. With no `cache_size`, all is kept, as training revisits every text."""
        self.text = text
        self._describe = lru_cache(cache_size)(lambda phrase: describe(text.phrase(phrase)))
        self._value_tokens = lru_cache(cache_size)(self._padded_tokens)
        self._layout = per_schema(
            lambda schema: Layout(Catalogue(schema, listed_values, cache_size), self._describe, text),
            cache_size and CACHED_SCHEMAS,
        )

    def read(self, context: Context) -> TurnFeatures:
        schema, turns, previous = context
        layout = self._layout(schema)
        catalogue = layout.catalogue
        utterances = newest_first(turns, min(memory.first_turn(previous), len(turns) - 1))
        window = self.text.window(utterances)
        changed = memory.changed_at(previous)
        held = {key: value for key, value in flatten(previous.state).items() if key in catalogue.numbers}
        values = {catalogue.numbers[key]: value for key, value in held.items()}
        ages = {catalogue.numbers[key]: max(1, len(turns) - 1 - changed.get(key, 0)) for key in held}
        candidates = [*layout.listed, *mentioned(catalogue, utterances, window), *copied(catalogue, values)]
        return TurnFeatures(layout, utterances, window, values, ages, candidates)

    def arrays(self, features: TurnFeatures) -> Arrays:
        layout, window = features.layout, features.window
        value_rows = dict(layout.value_rows)
        slot_links = np.stack([layout.domain_of, np.zeros_like(layout.domain_of)], axis=1)
        holders: dict[str, set[int]] = {}
        for slot, value in features.values.items():
            items = _items(value)
            signs = [_SIGNS[name] for name in value] if isinstance(value, dict) else []
            slot_links[slot, 1] = value_rows.setdefault(" ".join([*signs, *map(_wording, items)]), len(value_rows))
            for item in items:
                holders.setdefault(normal_form(item), set()).add(slot)

        unlisted = features.candidates[len(layout.listed) :]
        found = _candidate_rows(layout.catalogue, unlisted, value_rows, holders, _references(features))
        # A last row that belongs to no slot keeps the axis from being empty.
        rows = np.concatenate([layout.listed_rows, found, np.full((1, found.shape[1]), NOTHING)])
        facts, links = rows[:, : len(CANDIDATE_FACTS)], rows[:, len(CANDIDATE_FACTS) :]
        links[:-1, 0] = [candidate.slot for candidate in features.candidates]  # Training may disown a listed one.
        for wording, slots in holders.items():
            for number in layout.listed_by_value.get(wording, ()):
                facts[number, _HELD_COLUMN] = 2 if layout.listed[number].slot in slots else 1

        facts[: len(layout.listed), _SPELLING_COLUMN] = _spelling(layout.listed_wordings, features.utterances[0].text)

        slot_facts, hints = _slot_facts(features)
        return {
            "tokens": np.array(window.ids, np.int64),
            "places": np.array(window.places, np.int64),
            "phrases": layout.phrases,
            "themes": layout.themes,
            "slot_facts": slot_facts + _SLOT_OFFSETS,
            "slot_links": slot_links,
            "hints": hints,
            "values": np.array([self._value_tokens(wording) for wording in value_rows], np.int64),
            "candidate_facts": facts + _CANDIDATE_OFFSETS,
            "candidate_links": links,
        }

    def _padded_tokens(self, wording: str) -> list[int]:
        return (self.text.tokens(wording).ids + [NOTHING] * VALUE_TOKENS)[:VALUE_TOKENS]


def slot_phrases(schema: Schema) -> list[tuple[str, str, str]]:
    """Each slot's name, description and domain."""
    return [
        (slot.spoken_name, slot.description or slot.spoken_name, domain.spoken_name)
        for domain in schema.domains
        for slot in domain.slots
    ]


def _themes(slot: Slot, text: TextReader) -> list[list[int]]:
    """A word like the slot's values may be one that it lacks, as "Danish" is like "Italian" and "Thai"."""
    step = max(1, len(slot.values) // THEME_TOKENS)
    sample = slot.values[::step][: 2 * THEME_TOKENS] if slot.type == "string" else ()
    # Whole words say more than pieces do.
    values = sorted((text.tokens(str(value)).ids for value in sample), key=len)
    themes = text.tokens(" ".join([slot.spoken_name, *slot.unit])).ids, [token for ids in values for token in ids]
    return [(tokens + [NOTHING] * THEME_TOKENS)[:THEME_TOKENS] for tokens in themes]


def _standing_facts(slot: Slot) -> list[int]:
    role = 0 if not slot.informable else 3 if slot.names_row else 2 if slot.closed else 1
    # A corpus's slots are all strings, but what is learnt of yes/no columns holds for its yes/no slots too.
    kind = "boolean" if {"yes", "no"} <= set(map(_wording, slot.values[:4])) else slot.type
    return [get_args(SlotType).index(kind), role, {"eq": 0, "gt": 1, "gte": 1, "lt": 2, "lte": 2}[slot.comparison]]


def _slot_facts(features: TurnFeatures) -> tuple[Array, Array]:
    """The slots' facts [S, len(SLOT_FACTS)] and their hints [S, T, 2]."""
    layout, window = features.layout, features.window
    catalogue, column = layout.catalogue, _SLOT_COLUMNS
    facts = layout.slot_facts.copy()
    hints = np.zeros((len(facts), len(window.ids), 2), np.float32)

    change = [0] * len(catalogue.schema.domains)
    newest = min(features.ages.values(), default=0)
    for slot, value in features.values.items():
        facts[slot, column["held"]] = 3 if isinstance(value, dict) else 1 if value == DONTCARE else 2
        facts[slot, column["age"]] = min(features.ages[slot], 4)
        domain = catalogue.domain_of[slot]
        change[domain] = max(change[domain], 2 if features.ages[slot] == newest else 1)

    for candidate in features.candidates[len(layout.listed) :]:
        if candidate.tokens:
            hints[candidate.slot, candidate.tokens[0] : candidate.tokens[1] + 1, 0] = 1
            if candidate.distance in (0, 1):
                facts[candidate.slot, column["value_from_system" if candidate.distance else "value_from_user"]] = 1

    named_at: dict[int, int] = {}
    for distance, utterance in enumerate(features.utterances):
        for (kind, number, _), origin, start, end, _ in catalogue.mentions(utterance.text, utterance.now):
            if kind == "domain":
                named_at.setdefault(number, distance)
            elif kind != "value" and (tokens := window.locate(distance, start, end)):
                hints[number, tokens[0] : tokens[1] + 1, 1] = 1
                if distance < 2:
                    named = column["named_by_user"] + distance
                    facts[number, named] = max(facts[number, named], 2 if kind == "slot" and origin != "partial" else 1)

    latest = min(named_at.values(), default=0)
    by_domain = [
        (change[domain], place(named_at[domain]) if domain in named_at else PLACES, named_at.get(domain) == latest)
        for domain in range(len(change))
    ]
    facts[:, column["domain_change"] : column["domain_named_last"] + 1] = np.array(by_domain)[layout.domain_of]
    return facts, hints


def _references(features: TurnFeatures) -> dict[int, tuple[int, int]]:
    """The tokens with which the newest message last refers to each domain: "the hotel", or "the guesthouse" if held.

    A value copied from that domain is read there, which tells "from the hotel" from "to the hotel".
    """
    catalogue, newest = features.layout.catalogue, features.utterances[0]
    references = {}
    for (kind, number, value), _, start, end, nested in catalogue.mentions(newest.text, newest.now):
        is_held = kind == "value" and catalogue.slots[number].type == "string" and features.values.get(number) == value
        if (kind == "domain" or is_held) and not nested and (tokens := features.window.locate(0, start, end)):
            references[number if kind == "domain" else catalogue.domain_of[number]] = tokens
    return references


def _candidate_rows(
    catalogue: Catalogue,
    candidates: Sequence[Candidate],
    value_rows: dict[str, int],
    holders: Mapping[str, set[int]],
    references: Mapping[int, tuple[int, int]],
) -> Array:
    """Each candidate's facts, then its links. New values are added to `value_rows`."""
    rows = []
    for slot, value, origin, distance, _, tokens, nested, source in candidates:
        held_by = holders.get(normal_form(value), ())
        if source is not None:
            tokens = references.get(catalogue.domain_of[source])
        rows.append(
            (
                _ORIGINS[origin],
                PLACES if distance is None else place(distance),
                0 if tokens is None else 1 + nested,
                2 if slot in held_by else 1 if held_by else 0,
                _fit(catalogue, slot, value),
                0,
                slot,
                value_rows.setdefault(_wording(value), len(value_rows)),
                *(tokens or (0, 0)),
                slot if source is None else source,
            )
        )
    return np.array(rows, np.int64).reshape(-1, len(CANDIDATE_FACTS) + CANDIDATE_LINKS)


def _spelling(wordings: Sequence[str], text: str) -> Array:
    words = re.findall(r"[^\W\d]{3,}", text.lower())
    likeness: Array = cdist(wordings, words, scorer=JaroWinkler.similarity).max(1, initial=0)
    return np.digitize(likeness, _ALIKE)


def _fit(catalogue: Catalogue, number: int, value: Scalar) -> int:
    slot = catalogue.slots[number]
    if normal_form(value) in catalogue.known[number]:
        return 1
    if slot.range and not isinstance(value, str):
        low, high = slot.range
        return 2 if low <= value <= high else 3 if low - abs(low) / 2 <= value <= high + abs(high) else 4
    return 4 if slot.values else 0


def _items(value: Value) -> list[Scalar]:
    if not isinstance(value, dict):
        return [] if value == DONTCARE else [value]
    parts: list[Any] = list(value.values())
    return [item for part in parts for item in (part if isinstance(part, list) else [part])]


def _wording(value: Scalar) -> str:
    return {"True": "yes", "False": "no"}.get(str(value), str(value))
