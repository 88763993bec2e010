"""One message against one table: which of its words are spent, and the constraints as they now stand."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple, cast

from slotwise.dialogue import (
    ANY_COLUMN,
    COLUMNS_JOINED_BY,
    DONTCARE,
    Belief,
    Bounds,
    Domain,
    Scalar,
    Schema,
    Slot,
    Span,
    Unused,
    Value,
    as_constraint,
    phrases_of,
    revise,
    scalars,
    trackable,
)
from slotwise.dialogue.caching import per_schema
from slotwise.language.attributes import attributes_of
from slotwise.language.tagging import Request, is_typo, matters_of, stem
from slotwise.language.wordlists import word_lists
from slotwise.language.words import split_words
from slotwise.pipeline.state import TurnState
from slotwise.tables import SqlDatabase
from slotwise.tables.headers import words as header_words
from slotwise.tables.index import TextIndex

FEW_VALUES = 30
"""A column with no more is one of categories, and a larger one is more like one of names."""

_MOST_COLUMNS = 4
_SHORT_NOUN = 4


@dataclass
class Term:
    """Words that ask for something."""

    places: range
    phrase: str
    """As it is sought, with any typo mended."""
    slot: str | None = None
    """The column that the tracker took them for."""
    value: Scalar | None = None
    """The value that it took them for."""


class Mentioned(NamedTuple):
    slot: str
    value: Scalar
    origin: str
    places: range


class _Label(NamedTuple):
    stems: frozenset[str]
    matters: frozenset[int]


class Account:
    """A word's place is its number in `request.tags`."""

    def __init__(
        self, turn: TurnState, belief: Belief, domain: Domain, database: SqlDatabase, request: Request
    ) -> None:
        self.turn, self.belief, self.domain, self.database, self.request = turn, belief, domain, database, request
        self.tags, self.language = request.tags, turn.schema.language
        self.slots = {slot.name: slot for slot in domain.slots}
        self.held = {} if belief.act == "restart" else turn.before.belief.state.get(domain.name, {})
        self.shown = trackable({domain.name: self.held}).get(domain.name, {})
        """What the tracker knew of `held`."""
        self.values = dict(trackable(belief.state).get(domain.name, {}))
        self.phrases = {key: dict(own) for key, value in self.held.items() if (own := phrases_of(value))}
        self.ranges: dict[str, list[Bounds]] = {
            key: value["ranges"]
            for key, value in self.held.items()
            if isinstance(value, dict) and "ranges" in value and self.values.get(key) == self.shown.get(key)
        }
        self.requests, self.unused = list(belief.requests), list(belief.unused)
        self.answering: set[str] = set()
        """The columns that have the words of a question."""
        self.spent: set[int] = set()
        self.quiet: set[int] = set()
        """Words that are not reported if the table lacks them."""
        self.anchors: list[Term] = []
        """The tracker's values that the words bear out."""
        self.hints: list[Term] = []
        """Words that the tracker took for a value, which they may not be."""
        self.guesses: list[tuple[str, Scalar]] = []
        """The tracker's values that no words spell out."""
        self.loose: dict[str, list[Term]] = {}
        """For each key of the state, the words put under it that a name or a description may have instead."""
        self.overruled: set[str] = set()
        """Each `domain.slot` for which the tracker's probabilities and source words no longer hold."""
        self.spans: dict[str, Span] = {}
        self.claims: list[tuple[int, int, int]] = []
        """The turn and offsets of words that the tracker must not read a value from later."""

    @property
    def index(self) -> TextIndex:
        return self.database.index(self.domain.name)

    @property
    def is_booking(self) -> bool:
        """A booking's details are not for the search."""
        return self.turn.form is not None and self.turn.form.policy.state.draft is not None

    def key(self, slot: str) -> str:
        return f"{self.domain.name}.{slot}"

    def key_for(self, columns: Sequence[str]) -> str:
        """The name under which a state seeks words in these columns."""
        key = COLUMNS_JOINED_BY.join(columns)
        is_spelt = [slot.name for slot in self.domain.slots_under(key)] == list(columns)
        return key if columns and is_spelt and len(columns) <= _MOST_COLUMNS else ANY_COLUMN

    def constraints(self) -> dict[str, Value]:
        merged = dict(self.values)
        extras: dict[str, dict[str, Any]] = {key: {"ranges": ranges} for key, ranges in self.ranges.items()}
        extras |= {key: {name: it for name, it in own.items() if it} for key, own in self.phrases.items()}
        for key, extra in extras.items():
            if extra:
                merged[key] = cast(Value, {**as_constraint(merged.get(key)), **extra})
        return merged

    def changed(self) -> list[str]:
        now = self.constraints()
        return [key for key in now | self.held if now.get(key) != self.held.get(key)]

    def count(self, constraints: dict[str, Value]) -> int:
        return int(self.database.meeting(self.domain.name, constraints).sum())

    def put(self, slot: str, value: Value | None) -> None:
        """Overrule the tracker."""
        self.overruled.add(self.key(slot))
        if value is None:
            self.values.pop(slot, None)
        else:
            self.values[slot] = value

    def withdraw(self, slot: str, item: Scalar) -> None:
        """Take one of the tracker's new values back. If it was the only one, the slot is as it was."""
        value, before = self.values.get(slot), self.shown.get(slot)
        if value is None or not set(scalars(value)) - set(scalars(before or DONTCARE)) - {item}:
            self.put(slot, before)
        else:
            self.remove(slot, item)

    def remove(self, slot: str, item: Scalar) -> None:
        """Take a value out of a slot's constraint, whether it is wanted or refused there."""
        parts: dict[str, Any] = dict(as_constraint(self.values.get(slot)))
        lists = {name: [it for it in part if it != item] for name, part in parts.items() if isinstance(part, list)}
        if len(lists.get("all_of", ())) == 1 and not lists.get("any_of"):
            lists["any_of"] = lists.pop("all_of")
        self.put(slot, revise(cast(Value, {name: it for name, it in lists.items() if it}), []))

    def forget(self, key: str) -> None:
        """Drop a constraint, whatever its form."""
        self.put(key, None)
        self.phrases.pop(key, None)
        self.ranges.pop(key, None)

    def claim(self, places: range, key: str | None = None) -> None:
        """Spend words, as the source of the constraint on `key` if one is given."""
        self.spent.update(places)
        self.claims.append((len(self.turn.before.turns), *self.request.span(places)))
        if key:
            self.spans[self.key(key)] = Span(len(self.turn.before.turns), "user", *self.request.span(places))

    def tracked(self, slot: str) -> Value | None:
        """The tracker's own value."""
        return self.belief.state.get(self.domain.name, {}).get(slot)

    def source(self, slot: str) -> range:
        """The words of this message from which the tracker read a slot's value."""
        span = self.belief.spans.get(self.key(slot))
        is_here = span is not None and span[:2] == (len(self.turn.before.turns), "user")
        return self.request.within(span.start, span.end) if span and is_here else range(0)

    @cached_property
    def mentions(self) -> list[Mentioned]:
        """Of this table's listed words. The names of tables, and other tables' columns and values, are spent."""
        finder, found = self.turn.finder, []
        for (kind, number, value), origin, start, end, _ in finder.mentions(self.request.text, self.turn.now):
            places = self.request.within(start, end)
            if kind == "domain" or not places or not self.request.may_be_value(places):
                continue
            table, _, slot = finder.keys[number].partition(".")
            if table == self.domain.name and kind == "value" and self.slots[slot].type == "string":
                found.append(Mentioned(slot, value, origin, places))
            elif table != self.domain.name and finder.keys[number] in (*self.belief.requests, *self.belief.spans):
                self.spent.update(places)
        return found

    @cached_property
    def asked_columns(self) -> set[str]:
        """Those for which a value is asked outside any story."""
        tags = ((it.slot, self.tags[it.places[0]]) for it in self.mentions if it.origin == "exact")
        return {slot for slot, tag in tags if tag.kind == "content" and not (tag.is_aside or tag.is_refused)}

    @cached_property
    def nouns(self) -> set[int]:
        """The words for a table's rows."""
        stems = _nouns_of(self.turn.schema)
        mentions = self.turn.finder.mentions(self.request.text, self.turn.now)
        nouns = {at for it in mentions if it.entry.kind == "domain" for at in self._whole_words((it.start, it.end))}
        nouns |= {at for at, it in enumerate(self._stems) if it in stems and it.isascii()}
        # Among parks, "parking" is no word for the rows.
        return {at for at in nouns if not (self.tags[at].matters and self.tags[at].word.text.endswith("ing"))}

    @cached_property
    def _stems(self) -> list[str]:
        return [stem(tag.word.text) for tag in self.tags]

    @cached_property
    def naming(self) -> dict[str, set[int]]:
        """For each column, the words that name it."""
        labels, naming = _labels_of(self.turn.schema), defaultdict(set)
        for slot in self.slots:
            stems = labels[self.key(slot)].stems
            naming[slot] = {
                at for at, it in enumerate(self._stems) if it in stems or it.removeprefix("un") in stems
            } - self.nouns
        attributes, words = attributes_of(self.turn.schema)[self.domain.name], [tag.word for tag in self.tags]
        for slots, (start, end) in (*attributes.columns(words), *attributes.questions(words)):
            for it in slots:
                naming[it.name].update(self._whole_words((start, end)))
        for degree in (it for it in attributes.degrees(words) if it.span not in self.request.spans("resuming")):
            naming[degree.slots[0].name].update(self._whole_words(degree.span))
        return naming

    def _whole_words(self, span: tuple[int, int]) -> range:
        places = self.request.within(*span)
        return places if places and self.request.is_whole(places) else range(0)

    def is_named_in_full(self, slot: str) -> bool:
        stems = _labels_of(self.turn.schema)[self.key(slot)].stems
        return stems <= {self._stems[at] for at in self.naming[slot]} if stems else self._is_chinese_flag(slot)

    def _is_chinese_flag(self, slot: str) -> bool:
        """A Chinese label has no stems, and is named only in full."""
        return bool(self.naming[slot]) and not self.slots[slot].spoken_name.isascii()

    def evidence(self, slot: str) -> set[int]:
        """The words that name a column, or are about the same matter."""
        matters = _labels_of(self.turn.schema)[self.key(slot)].matters
        return self.naming[slot] | {at for at, tag in enumerate(self.tags) if tag.matters & matters}

    @cached_property
    def place_columns(self) -> list[str]:
        """Those that say where a row is."""
        matters = matters_of(" ".join(self.request.phrases("place")), self.language)
        labels, texts = _labels_of(self.turn.schema), (it for it in self.slots.values() if it.type == "string")
        others = (it for it in texts if not it.names_row)
        return [
            it.name
            for it in others
            if labels[self.key(it.name)].matters & matters or (it.role == "contact" and it.keywords)
        ]

    def is_brief(self, column: str) -> bool:
        """Whether it holds values, names or places, where a word is no accident as it may be in prose."""
        return self.slots[column].informable or self.slots[column].names_row or column in self.place_columns

    def report(self, places: range) -> None:
        """Say that the words were understood to ask for something that cannot be searched for."""
        self.unused.append(Unused(self.request.typed(places), "unknown"))
        self.claim(places)

    def is_misspelt(self, word: str) -> bool:
        """Whether a word is a typo of an ordinary one, or of a column's or a table's name."""
        labels = [self.domain.spoken_name, *(it.spoken_name for it in self.domain.slots)]
        return is_typo(word, self.language, " ".join(labels).lower().split())

    def is_value(self, places: range) -> bool:
        """Whether the words are all of a listed value."""
        return any(it.places == places and it.origin == "exact" for it in self.mentions)

    def names_row(self, key: str) -> bool:
        return any(slot.names_row for slot in self.domain.slots_under(key))

    @property
    def has_named_row(self) -> bool:
        """Whether the message or the search so far names one row, or the message points at the one on offer."""
        named = (it.slot for it in self.mentions if it.origin == "exact")
        is_pointed_at = self.request.has("that_row") and self.turn.before.response.memory.get("offered")
        return bool(is_pointed_at) or any(self.names_row(it) for it in (*named, *self.shown))

    def was_asked(self, slot: str) -> bool:
        return self.turn.before.response.memory.get("asked") == self.key(slot)

    def in_clause(self, places: Iterable[int], of: range) -> set[int]:
        return {at for at in places if self.tags[at].clause == self.tags[of[0]].clause}


def _stems(text: str, language: str) -> frozenset[str]:
    words = (word.text for word in split_words(text, language))
    return frozenset(stem(it) for it in words if it not in word_lists(language).function_words and it.isalpha())


@partial(per_schema, limit=64)
def _labels_of(schema: Schema) -> dict[str, _Label]:
    """Without the word for the rows, so that "park type" is not about parking."""

    def label(slot: Slot) -> _Label:
        words = f"{slot.spoken_name} , {slot.description} , {' '.join(slot.unit)}".lower().split()
        stems = _stems(slot.spoken_name, schema.language)
        stems = stems - nouns or stems
        matters = matters_of(" ".join(it for it in words if stem(it) not in nouns), schema.language)
        return _Label(frozenset(filter(str.isascii, stems)), matters)

    nouns = frozenset(it for domain in schema.domains for it in _stems(domain.spoken_name, schema.language))
    return {key: label(slot) for key, slot in schema.slots.items()}


@partial(per_schema, limit=64)
def _nouns_of(schema: Schema) -> frozenset[str]:
    names = (name for it in schema.domains for name in (header_words(it.name), it.spoken_name))
    stems = _stems(" ".join(names), schema.language)
    return stems | {it[:_SHORT_NOUN] for it in stems if len(it) > _SHORT_NOUN + 2}  # The "camp" of campsite.
