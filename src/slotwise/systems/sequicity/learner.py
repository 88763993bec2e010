"""Sequicity in the training loop: cross-entropy on spans and replies, and at the end policy gradient too."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from slotwise.dialogue import Database, Dialogue, Schema, State, flatten
from slotwise.language.tokens import words_of
from slotwise.systems.copying import END, PAD, Vocabulary, padded, sample
from slotwise.systems.filling import matches
from slotwise.systems.fixed_slots import domain_in_focus, refuse_strange, sole_domain
from slotwise.systems.learning import Material, blaming
from slotwise.systems.replying import refuse_without_responses, schema_and_tables, with_databases
from slotwise.systems.saved import SCHEMA, read_json
from slotwise.systems.sequicity.config import SequicityConfig
from slotwise.systems.sequicity.network import Batch
from slotwise.systems.sequicity.spans import is_symbol, request_word, spans_for
from slotwise.systems.sequicity.system import Exchange, Sequicity
from slotwise.systems.sequicity.text import Texts, history
from slotwise.systems.swapping import swaps_for
from slotwise.systems.vectors import WordVectors


class _Example(NamedTuple):
    exchange: Exchange
    reply: Sequence[str] | None
    requested: Sequence[str]
    """Their placeholders."""
    open_values: Sequence[tuple[tuple[str, ...], Sequence[object]]]
    """The words of each value of an open slot, with the values that may be swapped for it."""


class SequicityLearner:
    def __init__(self, config: SequicityConfig, materials: Sequence[Material], start: Path | None) -> None:
        refuse_without_responses(materials, "choose a system that only tracks")
        self._config, self._is_reinforcing = config, False
        schema, tables = schema_and_tables(materials, start)
        known, texts = read_json(start / SCHEMA, Schema) if start else schema, Texts(schema, tables)
        self._examples: list[_Example] = []
        for material in materials:
            refuse_strange(material.schema, known.slots)
            for dialogue, database in with_databases(material):
                with blaming(dialogue):
                    self._examples += self._examples_of(dialogue, database, texts)
        if start:
            self._system = Sequicity.load(start, config, (schema, tables))
        else:
            self._system = Sequicity(config, self._vocabulary(schema), schema, tables)
            self._start_embeddings(schema.language)
        self.network = self._system.network
        self.lengths = [len(example.reply or ()) for example in self._examples]

    def pretrained_parameters(self) -> list[nn.Parameter]:
        return []

    def reach(self, progress: float) -> None:
        self._is_reinforcing = progress >= 1 - self._config.reinforcement

    def loss(self, network: nn.Module, examples: Sequence[tuple[int, Random]]) -> Tensor:
        system = self._system
        varied = [self._varied(self._examples[number], chance) for number, chance in examples]
        batch = system.batch([example.exchange for example in varied])
        replies = [
            [PAD] if reply is None else [*system.vocabulary.numbers(reply, it.copied, it.hidden), END]
            for it, reply, *_ in varied
        ]
        targets = [padded(replies, system.device)]
        if not self._is_reinforcing:
            return -self._supervised(*network(batch, targets))
        drawn = self._draw_replies(batch)
        *supervised, of_drawn = network(batch, [*targets, drawn])
        gains = [self._returns(reply, it.requested) for reply, it in zip(drawn.tolist(), varied, strict=True)]
        return -self._supervised(*supervised) - torch.sum(of_drawn * padded(gains, system.device))

    def _supervised(self, of_span: Tensor, of_reply: Tensor) -> Tensor:
        return self._config.span_weight * of_span.sum() + of_reply.sum()

    def tracker(self) -> Sequicity:
        return self._system

    def save(self, folder: Path) -> None:
        self._system.save(folder)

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
        words, weight = self._system.vocabulary.words, self._system.network.embedding.weight
        vectors = WordVectors.make(self._config, language, set(words))
        table = torch.from_numpy(np.array([vectors.of(word) for word in words]))
        table = table - table.mean(0)
        components = table @ torch.linalg.svd(table, full_matrices=False).Vh[: weight.shape[1]].T
        with torch.no_grad():
            weight[:, : components.shape[1]] = components / components.std()

    def _varied(self, example: _Example, chance: Random) -> _Example:
        """A value that the source holds may be swapped for another, and may be hidden."""
        (source, span, found, _), reply = example.exchange, example.reply
        hidden: set[str] = set()
        for words, others in example.open_values:
            if _replaced(source, words, ()) == list(source):
                continue
            if others and chance.random() < self._config.value_swapping:
                old, words = words, words_of(str(chance.choice(others)))
                source, span = _replaced(source, old, words), _replaced(span, old, words)
                reply = reply and _replaced(reply, old, words)
            if self._config.copying and chance.random() < self._config.value_dropout:
                hidden.update(words)
        written = {*span, *(reply or ())}
        unused = [word for word in dict.fromkeys(source) if word.isalpha() and word not in written]
        hidden.update(word for word in unused if chance.random() < self._config.word_dropout)
        return example._replace(exchange=Exchange(source, span, found, hidden), reply=reply)

    @torch.no_grad()
    def _draw_replies(self, batch: Batch) -> Tensor:
        network = self.network.eval()
        step = network.replies.stepper(network.second_stage(batch)[0], network.embedding)
        drawn = sample(step, len(batch.source), self._system.device, longest=self._config.longest_reply)
        network.train()
        return drawn

    def _returns(self, reply: Sequence[int], requested: Sequence[str]) -> list[float]:
        wanted = self._system.vocabulary.numbers(requested, ())
        return discounted_returns(reply, wanted, self._config.word_cost, self._config.discount)


def discounted_returns(reply: Sequence[int], wanted: Sequence[int], word_cost: float, discount: float) -> list[float]:
    """What each word and those after it earn. A turn with no request teaches nothing."""
    returns = [0.0] * (len(reply) + 1)
    for at in reversed(range(len(reply) if wanted else 0)):
        word = reply[at]
        reward = (-1 if word in reply[:at] else 1) if word in wanted else -word_cost * (word not in (END, PAD))
        returns[at] = reward + discount * returns[at + 1]
    return returns[:-1]


def _replaced(words: Sequence[str], old: Sequence[str], new: Sequence[str]) -> list[str]:
    def lines(these: Sequence[str]) -> str:
        return "".join(f"\0{word}\0" for word in these)

    return lines(words).replace(lines(old), lines(new)).split("\0")[1::2]
