"""ZSDG in the training loop. Batches of dialogues and batches of seeds alternate at random."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor, nn

from slotwise.corpora.queries import is_result, values_in, written
from slotwise.corpora.seeds import draw_seeds
from slotwise.dialogue import DONTCARE, Dialogue, Schema, Seed, flatten
from slotwise.errors import SlotwiseError
from slotwise.language.tokens import terms_of
from slotwise.systems.copying import Vocabulary
from slotwise.systems.fixed_slots import sole_domain
from slotwise.systems.learning import Material, blaming
from slotwise.systems.replying import refuse_without_responses, schema_and_tables
from slotwise.systems.zsdg.batches import Batcher, Passage, spoken, utterance
from slotwise.systems.zsdg.config import ZsdgConfig
from slotwise.systems.zsdg.system import Zsdg

_SEEDS_DRAWN = 100


class _Example(NamedTuple):
    passage: Passage
    values: Sequence[tuple[str, ...]]
    """The words of each value that may be hidden."""


class ZsdgLearner:
    def __init__(self, config: ZsdgConfig, materials: Sequence[Material], start: Path | None) -> None:
        refuse_without_responses(materials, "choose a system that only tracks")
        self._config = config
        self._dialogues: list[_Example] = []
        dialogues = [
            _in_one_domain(it, material.schema) for material in materials for it in material.dialogues if it.turns
        ]
        for dialogue in dialogues:
            with blaming(dialogue):
                self._dialogues += self._examples_of(dialogue)
        seeds = _seeds(materials, dialogues) if config.action_matching and materials else []
        self._seeds = list(map(self._example_of, seeds))
        about = schema_and_tables(materials, start)
        self._system = Zsdg.load(start, config, about) if start else Zsdg(config, self._vocabulary(), *about)
        if start and any(word not in self._system.vocabulary for word in self._seed_words()):
            raise SlotwiseError(f"start_from: {start} lacks words of the seed responses. Train a new model with them.")
        self.network = self._system.network
        # A length of 0 brings the seeds together in batches of their own.
        odds = config.seed_share / (1 - config.seed_share) * bool(self._seeds)
        self.lengths = [len(it.passage.source) for it in self._dialogues] + [0] * round(odds * len(self._dialogues))

    def pretrained_parameters(self) -> list[nn.Parameter]:
        return []

    def loss(self, network: nn.Module, examples: Sequence[tuple[int, Random]]) -> Tensor:
        dialogues, seeds = [], []
        for number, chance in examples:
            if number < len(self._dialogues):
                dialogues.append(self._varied(self._dialogues[number], chance))
            else:
                seeds += [self._varied(it, chance) for it in chance.choices(self._seeds, k=self._config.seeds_together)]
        system, losses = self._system, []
        for are_seeds, passages in ((False, dialogues), (True, seeds)):
            if passages:
                batcher = Batcher(passages, system.vocabulary, system.device)
                losses.append(network(batcher.sources(), batcher.replies(), are_seeds))
        return torch.stack(losses).sum()

    def tracker(self) -> Zsdg:
        return self._system

    def save(self, folder: Path) -> None:
        self._system.save(folder)

    def _examples_of(self, dialogue: Dialogue) -> Iterator[_Example]:
        longest, span = self._config.longest_utterance, self._config.longest_context
        exchanges = list(zip(dialogue.turns, dialogue.labels, strict=True))
        for start in range(0, len(exchanges), span):
            context, replies, values = [], [], set()
            for turn, labels in exchanges[start : start + span]:
                context += spoken(turn, longest)
                if labels.response is not None:
                    replies.append((len(context), utterance("system", labels.response, longest)))
                values |= {terms_of(written(it)) for it in flatten(labels.state or {}).values()}
                values |= set(map(terms_of, values_in(turn.user))) if is_result(turn.user) else set()
            if replies:
                yield _Example(Passage(dialogue.labels[0].domain, context, replies), sorted(values - {(DONTCARE,)}))

    def _example_of(self, seed: Seed) -> _Example:
        longest = self._config.longest_utterance
        annotation, said = (utterance(seed.speaker, text, longest) for text in (seed.annotation, seed.text))
        values = sorted(set(map(terms_of, values_in(seed.annotation))) - {(DONTCARE,)})
        # Blind to its values, an annotation's latent action is the same in every domain, and so draws theirs together.
        veiled = {word for value in values for word in value if self._config.copying}
        return _Example(Passage(seed.domain, [annotation], [(1, said)], veiled=veiled), values)

    def _varied(self, example: _Example, chance: Random) -> Passage:
        config, passage = self._config, example.passage
        if not config.copying:
            return passage
        hidden = {word for value in example.values if chance.random() < config.value_dropout for word in value}
        words = dict.fromkeys([passage.marker, *passage.source])
        hidden |= {word for word in words if chance.random() < config.word_dropout}
        return passage._replace(hidden=hidden - {"<user>", "<system>"})

    def _vocabulary(self) -> Vocabulary:
        counts = Counter(word for passage, _ in self._dialogues for word in _words(passage))
        return Vocabulary([*(word for word, _ in counts.most_common(self._config.vocabulary)), *self._seed_words()])

    def _seed_words(self) -> list[str]:
        return [word for passage, _ in self._seeds for word in _words(passage)]


def _in_one_domain(dialogue: Dialogue, schema: Schema) -> Dialogue:
    """Every turn is labelled with the dialogue's first domain, as a conversation stays in the one that it opens."""
    named = (name for labels in dialogue.labels for name in (labels.domain, *(labels.state or ())) if name)
    if (domain := sole_domain(schema.only(dialogue.domains)) or next(named, None)) is None:
        raise SlotwiseError(f"dialogue {dialogue.id!r} does not show its domain. Give it `domains`.")
    return replace(dialogue, labels=tuple(replace(labels, domain=domain) for labels in dialogue.labels))


def _seeds(materials: Sequence[Material], dialogues: Sequence[Dialogue]) -> list[Seed]:
    """A domain that has dialogues and no seeds gets them from its dialogues' acts."""
    seeds = [seed for material in materials for seed in material.seeds()]
    seeded = {seed.domain for seed in seeds}
    schema = Schema(tuple({it.name: it for material in materials for it in material.schema.domains}.values()))
    seeds += draw_seeds((it for it in dialogues if it.labels[0].domain not in seeded), schema, _SEEDS_DRAWN)
    if not seeds:
        raise SlotwiseError(
            "Action Matching needs seed responses, and the corpus has neither those nor `response_acts`. "
            "Name a file of them under `seeds`, or set model.action_matching to false."
        )
    return seeds


def _words(passage: Passage) -> list[str]:
    return [passage.marker, *passage.source, *(word for _, reply in passage.replies for word in reply.words)]
