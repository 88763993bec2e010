"""Sequicity, or TSCP: the single sequence-to-sequence dialogue system of Lei et al. (2018).

A two-stage CopyNet reads the last belief span, the last reply and the user's words. It writes the new span, the
database is queried by it, and a second decoder writes the reply from the span and the number of matches. Policy
gradient then rewards replies that hold the placeholders asked for.

Departures from the paper:
- A value that does not show its slot, such as "don't care" or a number, has a marker for the slot before it.
- A copied value that training knows only as ordinary words leaves the slot's old value standing.
- The reply decoder attends to the source as well as to the span.
- The default word vectors come from a pretrained encoder, where the paper has GloVe.
- The vocabulary comes from the train split alone, and training hides some values so that copying is learnt.
- The supervised loss stays on during policy gradient, and the rate falls in a line where the paper halves it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from random import Random
from typing import Annotated, Any, NamedTuple, cast

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt
from torch import Tensor, nn

from slotwise.corpora import CHOICE, Delexicaliser
from slotwise.dialogue import (
    DONTCARE,
    Belief,
    Context,
    Database,
    Dialogue,
    DialogueAct,
    Response,
    Scalar,
    Schema,
    Situation,
    State,
    Turn,
    Value,
    flatten,
    nest,
    scalars,
)
from slotwise.language.normalise import normalise
from slotwise.language.tokens import is_marker, joined, words_of
from slotwise.systems.saved import SCHEMA, Tables, read_json
from slotwise.systems.shared.augmentation import replace_words, swaps_for
from slotwise.systems.shared.base import (
    Dropout,
    Rate,
    TrainingData,
    VectorsConfig,
    domain_in_focus,
    naming_dialogue,
    refuse_unknown_slots,
    sole_domain,
)
from slotwise.systems.shared.copying import (
    END,
    PAD,
    CopyingSystem,
    Embedding,
    Step,
    Vocabulary,
    by_word,
    likelihood,
    padded,
    sample,
    search,
    shifted,
)
from slotwise.systems.shared.layers import RULED_OUT, Bidirectional, ByteDropout, take
from slotwise.systems.shared.nlu import rule_nlu
from slotwise.systems.shared.replies import fill, matches, refuse_without_responses, schema_and_tables, with_databases
from slotwise.systems.shared.tensors import TrackerLearner
from slotwise.systems.shared.vectors import WordVectors


class SequicityConfig(VectorsConfig):
    vocabulary: PositiveInt = 800
    """How many of the commonest words are kept. Markers, placeholders and the schema's values are kept besides."""
    word_width: PositiveInt = 50
    hidden: PositiveInt = 50
    dropout: Dropout = 0.5
    value_dropout: Rate = 0.1
    """How often training makes a value of an open slot an unknown word, which can only be copied."""
    word_dropout: Rate = 0.05
    """How often it does so to another word of the user's, so that not every unknown word is taken for a value."""
    value_swapping: Rate = 0.0
    """How often a value that is said in training is replaced by another, so that rare values are met too."""

    span_weight: NonNegativeFloat = 1
    """Of the span's cross-entropy beside the reply's, which is longer and far less certain."""

    copying: bool = True
    belief_span: bool = True
    """Without it, one decoder replies to the whole history, and the state is the values that its replies hold."""
    match_classes: NonNegativeInt = 5
    """The database signal tells this many counts of matches apart, the last being "or more". At 0 there is none."""

    reinforcement: Rate = 0.1
    """The share of the steps, at the end, that use policy gradient."""
    discount: Rate = 0.8
    word_cost: NonNegativeFloat = 0.01
    """A requested placeholder earns 1 and its repeat costs 1. Any other word costs this."""

    beam: Annotated[int, Field(ge=1, le=100)] = 1
    """How many replies are searched at once. The span is always greedy."""
    length_bonus: float = 0.5
    """Added to the log probability for each word, so that a beam does not favour the shortest reply."""
    longest_span: PositiveInt = 24
    longest_reply: PositiveInt = 40
    longest_history: PositiveInt = 120
    """In words, of the history that is read where there is no belief span."""


# Belief spans, such as `thai ; cheap </inf> phone`: the constraints, then the slots asked about.

SEPARATOR, END_OF_VALUES = ";", "</inf>"

_LISTS = ("any_of", "all_of", "none_of")
_RELATIONS = (*_LISTS, "gt", "gte", "lt", "lte")


class Spans:
    def __init__(self, schema: Schema) -> None:
        self._schema, self._nlu = schema, rule_nlu(schema)
        self._goals = {key: slot for key, slot in schema.slots.items() if slot.informable}
        self._markers = {_marker(key, relation): (key, relation) for key in self._goals for relation in _RELATIONS}
        self._owners: defaultdict[str, dict[str, Scalar]] = defaultdict(dict)
        for key, slot in self._goals.items():
            if slot.type == "string":
                for wording, value in [*zip(slot.values, slot.values, strict=True), *slot.synonyms.items()]:
                    self._owners[normalise(wording)].setdefault(key, value)

    def write(self, state: State, requests: Sequence[str]) -> list[str]:
        values, words = flatten(state), []
        for key in self._goals:
            for relation, item in _items(values[key]) if key in values else ():
                is_plain = relation == "any_of" and list(self._owners.get(normalise(item), ())) == [key]
                words += [SEPARATOR, *([] if is_plain else [_marker(key, relation)]), *words_of(str(item))]
        return [*words[1:], END_OF_VALUES, *sorted({request_word(key) for key in requests})]

    def read_state(self, span: Sequence[str], previous: State, turn: Turn) -> State:
        """A value that no slot lists stays in the slot that held it. A new one answers the system's question."""
        parts: defaultdict[str, dict[str, Any]] = defaultdict(dict)
        unplaced = []
        stated = span[: span.index(END_OF_VALUES)] if END_OF_VALUES in span else span
        for is_separator, run in groupby(stated, SEPARATOR.__eq__):
            words = list(run)
            text = joined(word for word in words if not is_symbol(word))
            if is_separator or not any(map(str.isalnum, text)):
                continue
            if words[0] in self._markers:
                self._add(parts, *self._markers[words[0]], text)
            elif owners := self._owners.get(normalise(text)):
                self._add(parts, next(iter(owners)), "any_of", text)
            elif not is_symbol(words[0]):
                unplaced.append(text)
        for text in unplaced:
            if key := next((key for key in self._homes(text, previous, turn) if key not in parts), None):
                self._add(parts, key, "any_of", text)
        return nest({key: _value(constraint) for key, constraint in parts.items()})

    def unlisted(self, state: State) -> dict[str, str]:
        """The words in a state that were copied, and are no value of any slot."""
        return {
            key: value
            for key, value in flatten(state).items()
            if isinstance(value, str) and self._goals[key].type == "string"
            if value != DONTCARE and normalise(value) not in self._owners
        }

    def read_requests(self, span: Sequence[str], domain: str | None) -> tuple[str, ...]:
        """A name that several domains have is taken for that of `domain`."""
        asked = span[span.index(END_OF_VALUES) :] if END_OF_VALUES in span else ()
        keys = [key for key, slot in self._schema.slots.items() if slot.requestable and request_word(key) in asked]
        keys.sort(key=lambda key: key.partition(".")[0] == domain)
        return tuple(sorted({request_word(key): key for key in keys}.values()))

    def values_in(self, reply: str) -> dict[str, Value]:
        acts = self._nlu.system_acts(Turn(reply, ""))
        return {act.slot: value for act in acts if (value := self._nlu.value_of(act)) is not None}

    def _add(self, parts: defaultdict[str, dict[str, Any]], key: str, relation: str, text: str) -> None:
        value = self._owners.get(normalise(text), {}).get(key)
        if value is None and (value := self._nlu.value_of(DialogueAct("inform", key, text))) is None:
            return
        if relation not in _LISTS:
            parts[key][relation] = value
        elif value not in parts[key].setdefault(relation, []):
            parts[key][relation].append(value)

    def _homes(self, text: str, previous: State, turn: Turn) -> Iterator[str]:
        goals, held = self._goals, flatten(previous)
        yield from (key for key in self._goals if normalise(str(held.get(key))) == normalise(text))
        asked = [act.slot for act in self._nlu.system_acts(turn) if act.act == "request"]
        open_slots = [key for key, slot in self._goals.items() if slot.type == "string" and not slot.closed]
        # Failing a question, the slot with the most values is the likeliest to have another, a row's name apart.
        yield from sorted(open_slots, key=lambda key: (key not in asked, goals[key].names_row, -len(goals[key].values)))


spans_for = lru_cache(maxsize=32)(Spans)


def request_word(key: str) -> str:
    """The slot's own name, so that it can be copied from the user's words."""
    return key.partition(".")[2].lower()


def is_symbol(word: str) -> bool:
    """A marker or a placeholder."""
    return is_marker(word) or word.startswith("[")


def _marker(key: str, relation: str) -> str:
    return f"<{key}>" if relation == "any_of" else f"<{key} {relation}>"


def _items(value: Value) -> Iterator[tuple[str, Scalar]]:
    parts: Mapping[str, Any] = value if isinstance(value, dict) else {"any_of": [value]}
    for relation, part in parts.items():
        yield from ((relation, item) for item in (part if relation in _LISTS else [part]))


def _value(parts: dict[str, Any]) -> Value:
    is_bare = list(parts) == ["any_of"] and len(parts["any_of"]) == 1
    return cast(Value, parts["any_of"][0] if is_bare else parts)


# What Sequicity reads and writes, as words. A placeholder is one word.

END_OF_SPAN, END_OF_REPLY, END_OF_USER = "</span>", "</reply>", "</user>"

# With an ending, as in "[pricerange]ly".
_PLACEHOLDER = re.compile(r"(\[[^][]+\]\w*)")


class Texts:
    def __init__(self, schema: Schema, tables: Tables) -> None:
        self._delexicaliser = Delexicaliser(schema, tables)
        self._reply = lru_cache(maxsize=1 << 16)(self._delexicalised)

    def reply(self, text: str, domain: str | None, state: State, matches: int | None = None) -> tuple[str, ...]:
        """The state's own values stay words, to be copied from the span. So do numbers other than `matches`."""
        held = frozenset((key, normalise(item)) for key, value in flatten(state).items() for item in scalars(value))
        return self._reply(text, domain, held, matches)

    def source(self, span: Sequence[str], state: State, domain: str | None, turn: Turn) -> list[str]:
        """The last turn's span, of `state`, then the last reply and the user's words."""
        reply = self.reply(turn.system, domain, state)
        return [*span, END_OF_SPAN, *reply, END_OF_REPLY, *words_of(turn.user), END_OF_USER]

    def _delexicalised(
        self, text: str, domain: str | None, held: frozenset[tuple[str, str]], matches: int | None
    ) -> tuple[str, ...]:
        def is_kept(key: str, value: str) -> bool:
            return value != str(matches) if key.endswith(f".{CHOICE}") else (key, normalise(value)) in held

        parts = _PLACEHOLDER.split(self._delexicaliser.reply(text, domain, {}, is_kept).lower())
        return tuple(word for at, part in enumerate(parts) for word in ([part] if at % 2 else words_of(part)))


def history(turns: Sequence[Turn], longest: int) -> list[str]:
    """The source where there is no belief span."""
    said = ([*words_of(turn.system), END_OF_REPLY, *words_of(turn.user), END_OF_USER] for turn in turns[-longest:])
    return [word for words in said for word in words][-longest:]


class Memory(NamedTuple):
    states: Tensor  # [B, S, H]
    words: Tensor  # [B, S], the numbers of what is copied from each place


class DecoderInput(NamedTuple):
    """All that a decoder is given."""

    start: Tensor  # [B, H]
    memories: Sequence[Memory]
    """It attends to each, and copies from the last."""
    signal: Tensor  # [B, K]

    def repeated(self, times: int) -> "DecoderInput":
        memories = [Memory(*(part.repeat_interleave(times, 0) for part in memory)) for memory in self.memories]
        return DecoderInput(self.start.repeat_interleave(times, 0), memories, self.signal.repeat_interleave(times, 0))


class Batch(NamedTuple):
    source: Tensor  # [B, S]
    span: Tensor  # [B, Z], numbered by the source
    copied: Tensor  # [B, Z], what the reply may copy from each place of the span
    signal: Tensor  # [B, K]


class AdditiveAttention(nn.Module):
    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.key = nn.Linear(hidden, hidden)
        self.query = nn.Linear(hidden, hidden, bias=False)
        self.score = nn.Linear(hidden, 1, bias=False)

    def forward(self, state: Tensor, keys: Tensor, memory: Memory) -> Tensor:
        """state [B, H], keys [B, S, H] from `key` -> [B, H]"""
        scores = self.score((keys + self.query(state)[:, None]).tanh())[..., 0]
        weights: Tensor = scores.masked_fill(memory.words == PAD, RULED_OUT).softmax(-1)
        return (weights[:, None] @ memory.states)[:, 0]


class CopyDecoder(nn.Module):
    def __init__(self, config: SequicityConfig, words: int, memories: int, signals: int) -> None:
        super().__init__()
        hidden = config.hidden
        self.attentions = [AdditiveAttention(hidden) for _ in range(memories)]
        self.attention = nn.ModuleList(self.attentions)
        self.cell = nn.GRUCell(config.word_width + memories * hidden + signals, hidden)
        self.generate = nn.Linear((1 + memories) * hidden, words)
        self.copy = nn.Linear(hidden, hidden) if config.copying else None
        self.dropout = ByteDropout(config.dropout / 2)

    def forward(self, given: DecoderInput, embedded: Tensor) -> Tensor:
        """embedded [B, T, E] -> each step's state, followed by what it attended to [B, T, (1 + memories) * H]"""
        keys, state, steps = self._keys(given), given.start, []
        for word in embedded.unbind(1):
            steps.append(self._advance(given, keys, state, word))
            state = steps[-1][:, : state.shape[1]]
        return torch.stack(steps, 1)

    def likelihood(self, given: DecoderInput, steps: Tensor, targets: Tensor) -> Tensor:
        return likelihood(self._choices(given, steps), self._source(given), targets)

    def stepper(self, given: DecoderInput, embedding: Embedding) -> Step:
        keys, state = self._keys(given), given.start

        def step(words: Tensor, origins: Tensor) -> Tensor:
            nonlocal state
            taken = self._advance(given, keys, state[origins], embedding(words))
            state = taken[:, : state.shape[1]]
            return by_word(self._choices(given, taken[:, None])[:, 0], self._source(given))

        return step

    def _keys(self, given: DecoderInput) -> list[Tensor]:
        return [each.key(memory.states) for each, memory in zip(self.attentions, given.memories, strict=True)]

    def _advance(self, given: DecoderInput, keys: Sequence[Tensor], state: Tensor, word: Tensor) -> Tensor:
        seen = [each(state, *rest) for each, *rest in zip(self.attentions, keys, given.memories, strict=True)]
        return torch.cat([self.cell(torch.cat([word, *seen, given.signal], -1), state), *seen], -1)

    def _choices(self, given: DecoderInput, steps: Tensor) -> Tensor:
        """Generating and copying share one normaliser. -> [B, T, V + S]"""
        scores: Tensor = self.generate(self.dropout(steps))
        if self.copy:
            states, words = given.memories[-1]
            places = steps[..., : states.shape[2]] @ self.copy(states).tanh().transpose(1, 2)
            scores = torch.cat([scores, places.masked_fill(words[:, None] == PAD, RULED_OUT)], -1)
        return scores.float().log_softmax(-1)

    def _source(self, given: DecoderInput) -> Tensor:
        return given.memories[-1].words[:, : None if self.copy else 0]


class TwoStageCopyNet(nn.Module):
    def __init__(self, config: SequicityConfig, words: int) -> None:
        super().__init__()
        self.embedding = Embedding(words, config.word_width)
        self.dropout = ByteDropout(config.dropout)
        self.encoder = Bidirectional(config.word_width, config.hidden, nn.GRU)
        self.spans = CopyDecoder(config, words, 1, 0) if config.belief_span else None
        self.replies = CopyDecoder(config, words, 1 + config.belief_span, config.match_classes)

    def forward(self, batch: Batch, replies: Sequence[Tensor]) -> list[Tensor]:
        """The log probability of each word of the span [B, Z], and of each set of replies [B, T]."""
        second, of_span = self.second_stage(batch)
        steps = (self.replies(second, self._read(shifted(reply))) for reply in replies)
        return [of_span, *(self.replies.likelihood(second, *each) for each in zip(steps, replies, strict=True))]

    def first_stage(self, source: Tensor) -> DecoderInput:
        lengths = (source != PAD).sum(1)
        states = self.encoder(self._read(source), lengths).unflatten(2, (2, -1)).sum(2)  # [B, S, H]
        return DecoderInput(take(states, lengths[:, None] - 1)[:, 0], [Memory(states, source)], states[:, 0, :0])

    def second_stage(self, batch: Batch) -> tuple[DecoderInput, Tensor]:
        """The reply decoder starts where the span's ends. Also gives the log probabilities of the span's words."""
        first = self.first_stage(batch.source)
        if self.spans is None:
            return first._replace(signal=batch.signal), first.signal
        steps = self.spans(first, self._read(shifted(batch.span)))
        # The state after a word has read it, and so can stand for it.
        states = steps[:, 1:, : first.start.shape[1]]
        start = take(states, (batch.copied != PAD).sum(1, keepdim=True) - 1)[:, 0]
        second = DecoderInput(start, [*first.memories, Memory(states, batch.copied)], batch.signal)
        return second, self.spans.likelihood(first, steps, batch.span)

    def _read(self, words: Tensor) -> Tensor:
        return self.dropout(self.embedding(words))  # type: ignore[no-any-return]


class Exchange(NamedTuple):
    """One turn in words, up to the reply."""

    source: Sequence[str]
    span: Sequence[str]
    matches: int | None
    hidden: Container[str] = ()

    @property
    def copied(self) -> Sequence[str]:
        """What the reply may copy. A requested slot's name gives its placeholder."""
        if not self.span:
            return self.source
        end = self.span.index(END_OF_VALUES) + 1
        return [*self.span[:end], *(f"[{word}]" for word in self.span[end:])]


class Sequicity(CopyingSystem[SequicityConfig]):
    """A belief's notes hold its span, and the source that the span was written from."""

    network: TwoStageCopyNet

    def __init__(self, config: SequicityConfig, vocabulary: Vocabulary, schema: Schema, tables: Tables) -> None:
        super().__init__(config, vocabulary, schema, tables)
        self.network = TwoStageCopyNet(config, len(vocabulary)).eval()
        self.texts = Texts(schema, tables)
        values = (value for slot in schema.slots.values() if slot.informable for value in slot.values)
        self._ordinary = set(vocabulary.words).difference(*(words_of(str(value)) for value in values))

    @torch.no_grad()
    def track_batch(self, contexts: Sequence[Context]) -> list[Belief]:
        for schema in {context.schema for context in contexts}:
            refuse_unknown_slots(schema, self.database.schema.slots)
        network = self.network.eval()
        if network.spans is None:
            return self._track_by_replying(contexts)
        sources = [
            self.texts.source(previous.notes.get("span", ()), previous.state, previous.domain, turns[-1])
            for _, turns, previous in contexts
        ]
        first = network.first_stage(padded([self.vocabulary.numbers(it, it) for it in sources], self.device))
        step = network.spans.stepper(first, network.embedding)
        found = search(step, len(sources), self.device, longest=self.config.longest_span)
        beliefs = []
        for (schema, turns, previous), source, (numbers,) in zip(contexts, sources, found, strict=True):
            span, spans = self.vocabulary.spelt(numbers, source), spans_for(schema)
            is_whole = END_OF_VALUES in span
            if not is_whole:
                span = spans.write(previous.state, ())
            state = spans.read_state(span, previous.state, turns[-1])
            if strays := [key for key, value in spans.unlisted(state).items() if self._is_ordinary(value)]:
                held = flatten(previous.state)
                kept = {key: value for key, value in flatten(state).items() if key not in strays}
                state = nest(kept | {key: held[key] for key in strays if key in held})
                span = spans.write(state, spans.read_requests(span, previous.domain))
            domain = domain_in_focus(state, previous.state, previous.domain or sole_domain(schema))
            requests = spans.read_requests(span, domain)
            domain = domain or next((key.partition(".")[0] for key in requests), None)
            notes = {"span": span, "source": source}
            beliefs.append(Belief(state, requests, domain=domain, unparsable=not is_whole, notes=notes))
        return beliefs

    @torch.no_grad()
    def respond_batch(self, situations: Sequence[Situation]) -> list[Response]:
        exchanges = [
            self._exchange(it) if self.config.belief_span else self._whole_history(it.turns) for it in situations
        ]
        return [
            fill(template, situation.belief.domain, situation, exchange.matches)
            for template, situation, exchange in zip(self._write_replies(exchanges), situations, exchanges, strict=True)
        ]

    def batch(self, exchanges: Sequence[Exchange]) -> Batch:
        numbers, classes = self.vocabulary.numbers, self.config.match_classes
        signals = [
            [float(it.matches is not None and min(it.matches, classes - 1) == kind) for kind in range(classes)]
            for it in exchanges
        ]
        return Batch(
            padded([numbers(it.source, it.source, it.hidden) for it in exchanges], self.device),
            padded([[*numbers(it.span, it.source, it.hidden), END] for it in exchanges], self.device),
            padded([numbers(it.copied, it.copied, it.hidden) for it in exchanges], self.device),
            padded(signals, self.device) * self.config.word_width**0.5,  # As loud as the word beside it.
        )

    def _is_ordinary(self, text: str) -> bool:
        """Training met each word, and never as part of a value, as with "different" in "a different food"."""
        return self._ordinary.issuperset(words_of(text))

    def _exchange(self, situation: Situation) -> Exchange:
        """A belief from another tracker has no notes, so its span is written from its state."""
        turns, belief, database, _ = situation
        span = belief.notes.get("span") or spans_for(database.schema).write(belief.state, belief.requests)
        source = belief.notes.get("source") or self.texts.source(span, belief.state, belief.domain, turns[-1])
        return Exchange(source, span, matches(database, belief.domain, belief.state))

    def _whole_history(self, turns: Sequence[Turn]) -> Exchange:
        return Exchange(history(turns, self.config.longest_history), (), None)

    def _write_replies(self, exchanges: Sequence[Exchange]) -> list[str]:
        config, network = self.config, self.network.eval()
        second, _ = network.second_stage(self.batch(exchanges))
        found = search(
            network.replies.stepper(second.repeated(config.beam), network.embedding),
            len(exchanges),
            self.device,
            longest=config.longest_reply,
            width=config.beam,
            bonus=config.length_bonus,
        )
        replies = (self.vocabulary.spelt(best, it.copied) for it, (best, *_) in zip(exchanges, found, strict=True))
        return [joined(word for word in reply if not is_marker(word)) for reply in replies]

    def _track_by_replying(self, contexts: Sequence[Context]) -> list[Belief]:
        beliefs = []
        replies = self._write_replies([self._whole_history(context.turns) for context in contexts])
        for (schema, _, previous), reply in zip(contexts, replies, strict=True):
            state = nest(flatten(previous.state) | spans_for(schema).values_in(reply))
            domain = domain_in_focus(state, previous.state, previous.domain or sole_domain(schema))
            beliefs.append(Belief(state, domain=domain))
        return beliefs


class _Example(NamedTuple):
    exchange: Exchange
    reply: Sequence[str] | None
    requested: Sequence[str]
    """Their placeholders."""
    open_values: Sequence[tuple[tuple[str, ...], Sequence[object]]]
    """The words of each value of an open slot, with the values that may be swapped for it."""


class SequicityLearner(TrackerLearner[Sequicity]):
    """Cross-entropy on spans and replies, and at the end policy gradient too."""

    def __init__(self, config: SequicityConfig, datasets: Sequence[TrainingData], start: Path | None) -> None:
        refuse_without_responses(datasets, "choose a system that only tracks")
        self._config, self._is_reinforcing = config, False
        schema, tables = schema_and_tables(datasets, start)
        known, texts = read_json(start / SCHEMA, Schema) if start else schema, Texts(schema, tables)
        self._examples: list[_Example] = []
        for data in datasets:
            refuse_unknown_slots(data.schema, known.slots)
            for dialogue, database in with_databases(data):
                with naming_dialogue(dialogue):
                    self._examples += self._examples_of(dialogue, database, texts)
        if start:
            self.model = Sequicity.load(start, config, (schema, tables))
        else:
            self.model = Sequicity(config, self._vocabulary(schema), schema, tables)
            self._start_embeddings(schema.language)
        self.network = self.model.network
        self.lengths = [len(example.reply or ()) for example in self._examples]

    def set_progress(self, progress: float) -> None:
        self._is_reinforcing = progress >= 1 - self._config.reinforcement

    def loss(self, network: nn.Module, examples: Sequence[tuple[int, Random]]) -> Tensor:
        system = self.model
        augmented = [self._augmented(self._examples[number], rng) for number, rng in examples]
        batch = system.batch([example.exchange for example in augmented])
        replies = [
            [PAD] if reply is None else [*system.vocabulary.numbers(reply, it.copied, it.hidden), END]
            for it, reply, *_ in augmented
        ]
        targets = [padded(replies, system.device)]
        if not self._is_reinforcing:
            return -self._supervised(*network(batch, targets))
        drawn = self._draw_replies(batch)
        *supervised, of_drawn = network(batch, [*targets, drawn])
        gains = [self._returns(reply, it.requested) for reply, it in zip(drawn.tolist(), augmented, strict=True)]
        return -self._supervised(*supervised) - torch.sum(of_drawn * padded(gains, system.device))

    def _supervised(self, of_span: Tensor, of_reply: Tensor) -> Tensor:
        return self._config.span_weight * of_span.sum() + of_reply.sum()

    def _examples_of(self, dialogue: Dialogue, database: Database, texts: Texts) -> Iterator[_Example]:
        config, schema = self._config, database.schema
        span: list[str] = []
        previous: State = {}
        last_domain = None
        for at, (turn, labels) in enumerate(zip(dialogue.turns, dialogue.labels, strict=True)):
            if (state := labels.state) is None:
                continue
            source = texts.source(span, previous, last_domain, turn)
            domain = domain_in_focus(state, previous, last_domain or sole_domain(schema.only(dialogue.domains)))
            span, found = spans_for(schema).write(state, labels.requests or ()), matches(database, domain, state)
            previous, last_domain = state, domain
            exchange = Exchange(source, span, found)
            if not config.belief_span:
                exchange = Exchange(history(dialogue.turns[: at + 1], config.longest_history), (), None)
            reply = None if labels.response is None else texts.reply(labels.response, domain, state, found)
            yield _Example(
                exchange,
                reply and reply[: config.longest_reply],
                [f"[{request_word(key)}]" for key in labels.requests or ()],
                [
                    (words_of(value), swaps_for(schema.slots[key]))
                    for key, value in flatten(state).items()
                    if isinstance(value, str) and value in schema.slots[key].values and not schema.slots[key].closed
                ],
            )

    def _vocabulary(self, schema: Schema) -> Vocabulary:
        counts = Counter(word for it, reply, *_ in self._examples for word in (*it.source, *(reply or ())))
        needed = {word for example in self._examples for word in (*example.exchange.span, *example.requested)}
        needed |= set(filter(is_symbol, counts))
        values = (value for slot in schema.slots.values() if slot.informable for value in slot.values)
        needed |= {word for value in values for word in words_of(str(value))}
        return Vocabulary([*sorted(needed), *(word for word, _ in counts.most_common(self._config.vocabulary))])

    def _start_embeddings(self, language: str) -> None:
        """The word vectors' principal components, at the scale of a random start."""
        words, weight = self.model.vocabulary.words, self.model.network.embedding.weight
        vectors = WordVectors.make(self._config, language, set(words))
        table = torch.from_numpy(np.array([vectors.of(word) for word in words]))
        table = table - table.mean(0)
        components = table @ torch.linalg.svd(table, full_matrices=False).Vh[: weight.shape[1]].T
        with torch.no_grad():
            weight[:, : components.shape[1]] = components / components.std()

    def _augmented(self, example: _Example, rng: Random) -> _Example:
        """A value that the source holds may be swapped for another, and may be hidden."""
        (source, span, found, _), reply = example.exchange, example.reply
        hidden: set[str] = set()
        for words, others in example.open_values:
            if replace_words(source, words, ()) == list(source):
                continue
            if others and rng.random() < self._config.value_swapping:
                old, words = words, words_of(str(rng.choice(others)))
                source, span = replace_words(source, old, words), replace_words(span, old, words)
                reply = reply and replace_words(reply, old, words)
            if self._config.copying and rng.random() < self._config.value_dropout:
                hidden.update(words)
        written = {*span, *(reply or ())}
        unused = [word for word in dict.fromkeys(source) if word.isalpha() and word not in written]
        hidden.update(word for word in unused if rng.random() < self._config.word_dropout)
        return example._replace(exchange=Exchange(source, span, found, hidden), reply=reply)

    @torch.no_grad()
    def _draw_replies(self, batch: Batch) -> Tensor:
        network = self.model.network.eval()
        step = network.replies.stepper(network.second_stage(batch)[0], network.embedding)
        drawn = sample(step, len(batch.source), self.model.device, longest=self._config.longest_reply)
        network.train()
        return drawn

    def _returns(self, reply: Sequence[int], requested: Sequence[str]) -> list[float]:
        rewarded = self.model.vocabulary.numbers(requested, ())
        return discounted_returns(reply, rewarded, self._config.word_cost, self._config.discount)


def discounted_returns(reply: Sequence[int], rewarded: Sequence[int], word_cost: float, discount: float) -> list[float]:
    """What each word and those after it earn. A turn with no request teaches nothing."""
    returns = [0.0] * (len(reply) + 1)
    for at in reversed(range(len(reply) if rewarded else 0)):
        word = reply[at]
        reward = (-1 if word in reply[:at] else 1) if word in rewarded else -word_cost * (word not in (END, PAD))
        returns[at] = reward + discount * returns[at + 1]
    return returns[:-1]
