"""Training and running a network that rates, for one utterance, every candidate of an ontology: NBT and GLAD.

Such a network learns what a single turn says. Corpora label whole states, so a turn is taken to say the values that
it changes. A value that stays is right if the user says it again or the system asks to confirm it, since the tracker
may have missed it the first time. Otherwise it is masked: either rating keeps it.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Annotated, Any, NamedTuple, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from slotwise.dialogue import Belief, Context, Dialogue, DialogueAct, Labels, Turn, flatten
from slotwise.dialogue.spoken import as_typed, confirmed, drawn_text, hypotheses
from slotwise.language.tokens import value_words, words_of
from slotwise.systems.shared.augmentation import swap_values
from slotwise.systems.shared.base import Dropout, VectorsConfig
from slotwise.systems.shared.classic import UNKNOWN, ClassicLearner, ClassicTracker, Example, WordsConfig
from slotwise.systems.shared.nlu import rule_nlu
from slotwise.systems.shared.ontology import REQUEST, Ontology, belief_after
from slotwise.systems.shared.vectors import Vector, WordVectors

DETECTED = 0.5
DROPPED = ""  # The word whose vector is zeros.


class CandidatesConfig(WordsConfig, VectorsConfig):
    """Of the trackers that rate every slot and value by static word vectors."""

    hypotheses: PositiveInt = 10
    """How many of a spoken turn's recognition hypotheses are read."""
    positive_share: Annotated[float, Field(gt=0, lt=1)] | None = None
    """Wrong candidates are weighted down until the right ones have this share of a slot's loss."""
    word_dropout: Dropout = 0.0
    """How often training replaces a word of the user's by zeros."""


Config = TypeVar("Config", bound=CandidatesConfig)


class Exchange(NamedTuple):
    system_acts: tuple[DialogueAct, ...]
    words: tuple[str, ...]


class Sequences(NamedTuple):
    vectors: Tensor
    """[N, T, D]"""
    lengths: Tensor
    """[N]"""


class CandidatesTracker(ClassicTracker[Config]):
    """The network takes `inputs`, and gives logits [utterances, candidates]."""

    vocabulary: WordVectors
    embed: Callable[[str], Vector]
    """Gives the vector that the network reads for a word."""

    @classmethod
    def read_vocabulary(cls, folder: Path) -> WordVectors:
        return WordVectors.load(folder)

    def write_vocabulary(self, folder: Path) -> None:
        self.vocabulary.save(folder)

    @abstractmethod
    def inputs(self, exchanges: Sequence[Exchange], ontology: Ontology) -> tuple[object, ...]: ...

    def logits(self, exchanges: Sequence[Exchange], ontology: Ontology) -> Tensor:
        """The network's output when tracking. A subclass may keep what does not depend on the turn."""
        return self.network(*self.inputs(exchanges, ontology))  # type: ignore[no-any-return]

    def evidence(self, ratings: Vector, previous: Belief, ontology: Ontology) -> tuple[Vector, dict[str, object]]:
        """From this turn's ratings to those held against the threshold, and the notes to keep."""
        return ratings, {}

    def predict(self, contexts: Sequence[Context], ontology: Ontology) -> list[Belief]:
        rows: dict[Exchange, int] = {}
        heard = []
        for _, (*_, turn), _ in contexts:
            texts = hypotheses(turn, self.config.hypotheses, self.config.asr_temperature)
            exchanges = [(_exchange(as_typed(turn, text), ontology), weight) for text, weight in texts]
            heard.append([(rows.setdefault(exchange, len(rows)), weight) for exchange, weight in exchanges])
        rated = self.logits(list(rows), ontology).float().sigmoid().cpu().numpy()
        return [
            self._belief(context, np.sum([weight * rated[row] for row, weight in each], axis=0), ontology)
            for context, each in zip(contexts, heard, strict=True)
        ]

    def sequences(self, phrases: Sequence[Sequence[str]]) -> Sequences:
        longest = max(1, *map(len, phrases))
        vectors = np.zeros((len(phrases), longest, len(self.embed(REQUEST))), np.float32)
        for row, words in zip(vectors, phrases, strict=True):
            for place, word in enumerate(words):
                if word != DROPPED:
                    row[place] = self.embed(word)
        return Sequences(self.tensor(vectors), self.tensor([len(words) for words in phrases]))

    def _belief(self, context: Context, ratings: Vector, ontology: Ontology) -> Belief:
        """A slot's best value replaces the old one if it is detected. Nothing ever clears a slot."""
        evidence, notes = self.evidence(ratings, context.previous, ontology)
        best = [ontology.groups[key].start + int(evidence[ontology.groups[key]].argmax()) for key in ontology.goals]
        detected = dict(ontology.candidates[number] for number in best if evidence[number] >= DETECTED)
        asked = dict(zip(ontology.requestable, ratings[ontology.groups.get(REQUEST, slice(0))].tolist(), strict=True))
        belief = belief_after(context, detected, [key for key, rating in asked.items() if rating >= DETECTED])
        likely = {
            key: round(rating, 3) for key, rating in asked.items() if rating > 0.01 and key in context.schema.slots
        }
        return replace(belief, request_probabilities=likely, notes=notes)


class CandidatesLearner(ClassicLearner[CandidatesTracker[Any]]):
    config: CandidatesConfig

    def make_vocabulary(self) -> WordVectors:
        return WordVectors.make(self.config, self.ontology.schema.language, set(self._words()))

    def length(self, example: Example) -> int:
        return len(words_of(example.dialogue.turns[example.turn].user))

    def loss(self, network: nn.Module, examples: Sequence[tuple[int, Random]]) -> Tensor:
        exchanges, rows = zip(*(self._noisy(self.examples[number], rng) for number, rng in examples), strict=True)
        targets = self.model.tensor(np.array(rows))  # [B, C]
        weights = torch.where(targets == 0, self.model.tensor(self._wrong_weights), (targets == 1).float())
        logits = network(*self.model.inputs(exchanges, self.ontology)).float()
        return nn.functional.binary_cross_entropy_with_logits(logits, targets.clamp(min=0), weights, reduction="sum")

    def _noisy(self, example: Example, rng: Random) -> tuple[Exchange, NDArray[np.float32]]:
        config, (_, dialogue, number) = self.config, example
        turn, labels = dialogue.turns[number], dialogue.labels[number]
        turn = as_typed(turn, drawn_text(turn, labels, config.transcript_rate, config.asr_temperature, rng))
        # The turn before only carries the previous state.
        pair = Dialogue("", (turn, turn), (labels, example.before))
        swapped = swap_values(pair, self.ontology.schema, config.value_swapping, rng)
        exchange = _exchange(swapped.turns[0], self.ontology)
        kept = tuple(DROPPED if rng.random() < config.word_dropout else word for word in exchange.words)
        return exchange._replace(words=kept), self._targets(example, swapped.labels[0], swapped.labels[1], exchange)

    def _targets(self, example: Example, labels: Labels, before: Labels, exchange: Exchange) -> NDArray[np.float32]:
        ontology, offered = self.ontology, example.schema.slots
        targets = np.full(len(ontology.candidates), UNKNOWN, np.float32)
        new, old = flatten(labels.state or {}), flatten(before.state or {})
        confirming = {ontology.number(act.slot, act.value) for act in confirmed(exchange.system_acts)}
        for key in ontology.goals if labels.state is not None else ():
            value = new.get(key)
            if key not in offered or isinstance(value, dict):
                continue
            targets[ontology.groups[key]] = 0
            if value is not None and (number := ontology.number(key, value)) is not None:
                is_changed = before.state is not None and value != old.get(key)
                is_said = f" {' '.join(value_words(value))} " in f" {' '.join(exchange.words)} "
                is_repeated = is_said and value in ontology.schema.slots[key].values
                targets[number] = 1 if is_changed or is_repeated or number in confirming else UNKNOWN
        targets[ontology.groups.get(REQUEST, slice(0))] = self.request_targets(labels, example.schema)
        return targets

    @cached_property
    def _wrong_weights(self) -> NDArray[np.float32]:
        weights = np.ones(len(self.ontology.candidates), np.float32)
        if (share := self.config.positive_share) and self.examples:
            silence = Exchange((), ())
            targets = (self._targets(it, it.dialogue.labels[it.turn], it.before, silence) for it in self.examples)
            right = sum((row == 1 for row in targets), np.zeros(len(weights))) / len(self.examples)
            for group in self.ontology.groups.values():
                odds = max(right[group].mean(), 1e-4)
                weights[group] = min(1, odds * (1 - share) / share)
        return weights

    def _words(self) -> Iterator[str]:
        """All that training can meet."""
        for slot in self.ontology.schema.slots.values():
            yield from (word for value in (slot.spoken_name, *slot.values) for word in value_words(value))
        for _, dialogue, number in self.examples:
            turn = dialogue.turns[number]
            texts = [turn.user, dialogue.labels[number].transcript or "", *(text for text, _ in turn.asr)]
            yield from (word for text in texts for word in words_of(text))


def slot_words(key: str, ontology: Ontology) -> tuple[str, ...]:
    """A slot's name, after its domain's if there are several."""
    schema = ontology.schema
    domain = words_of(schema.domain(key.partition(".")[0]).spoken_name) if len(schema.domains) > 1 else ()
    return (*domain, *words_of(schema.slots[key].spoken_name))


def _exchange(turn: Turn, ontology: Ontology) -> Exchange:
    return Exchange(rule_nlu(ontology.schema).system_acts(turn), words_of(turn.user))
