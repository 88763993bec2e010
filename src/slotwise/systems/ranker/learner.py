"""The ranker in the training loop."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch import Tensor, nn

from slotwise.dialogue import Dialogue, Schema
from slotwise.systems.learning import Material, blaming
from slotwise.systems.ranker import memory, noise, weights
from slotwise.systems.ranker.config import RankerConfig
from slotwise.systems.ranker.examples import Example, examples_of, main_act
from slotwise.systems.ranker.features import slot_phrases
from slotwise.systems.ranker.inputs import INPUTS, Array, Arrays, stack
from slotwise.systems.ranker.loss import ranker_loss
from slotwise.systems.ranker.targets import targets, wanted_values
from slotwise.systems.ranker.text import TextReader
from slotwise.systems.ranker.tracker import RankerTracker

_PHRASES_AT_ONCE = 256
_TYPICAL_TURNS = 256


class RankerLearner:
    def __init__(self, config: RankerConfig, materials: Sequence[Material], start: Path | None) -> None:
        self._config = config
        self._trainable = weights.from_saved(start, config) if start else weights.from_encoder(config)
        self.network, tokenizer, vocabulary = self._trainable
        self._text = TextReader(tokenizer, vocabulary, config.window, cache_size=None)
        self._examples = [
            example
            for schema, dialogues, *_ in materials
            for dialogue in dialogues
            for example in self._checked_examples(schema, dialogue)
        ]
        self.lengths = self._text.lengths(
            [(it.context.turns, memory.first_turn(it.context.previous)) for it in self._examples]
        )
        self._described = self._describe_all([material.schema for material in materials])
        self._tracker = RankerTracker(self._run, self._text, config, self._describe, cache_size=None)

    def pretrained_parameters(self) -> list[nn.Parameter]:
        return list(self.network.encoder.parameters())

    def loss(self, network: nn.Module, examples: Sequence[tuple[int, Random]]) -> Tensor:
        return self.prepared_loss(network, self.prepare(examples))

    def prepare(self, examples: Sequence[tuple[int, Random]]) -> dict[str, Tensor]:
        return _tensors([self._noisy(self._examples[number], chance) for number, chance in examples])

    def prepared_loss(self, network: nn.Module, batch: Mapping[str, Tensor]) -> Tensor:
        batch = self._on_device(batch)
        return ranker_loss(network(*(batch[name] for name in INPUTS)), batch)

    def tracker(self) -> RankerTracker:
        return self._tracker

    def save(self, folder: Path) -> None:
        numbers = Random(0).sample(range(len(self._examples)), min(len(self._examples), _TYPICAL_TURNS))
        batches = (self.prepare([(number, Random(number))]) for number in numbers)
        weights.save(self._trainable, self._config, folder, [{name: it[name] for name in INPUTS} for it in batches])

    def _checked_examples(self, schema: Schema, dialogue: Dialogue) -> Iterator[Example]:
        with blaming(dialogue):
            for turn in dialogue.turns:
                self._text.check(turn.user)
            yield from examples_of(schema, dialogue)

    def _describe_all(self, schemas: Sequence[Schema]) -> dict[tuple[int, ...], Array]:
        """Phrases meet only frozen weights, so they are encoded once, and `prepare` needs no network."""
        texts = {text for schema in schemas for phrases in slot_phrases(schema) for text in phrases}
        phrases = sorted({tuple(self._text.phrase(text)) for text in texts}, key=lambda it: (len(it), it))
        described: dict[tuple[int, ...], Array] = {}
        for start in range(0, len(phrases), _PHRASES_AT_ONCE):
            some = phrases[start : start + _PHRASES_AT_ONCE]
            tokens = _tensors([{"tokens": np.array(it)} for it in some])["tokens"]
            described |= dict(zip(some, self.network.describe(tokens.to(self._device)).cpu().numpy(), strict=True))
        return described

    def _describe(self, tokens: list[int]) -> Array:
        if tuple(tokens) in self._described:
            return self._described[tuple(tokens)]
        return self.network.describe(torch.tensor([tokens], device=self._device))[0].float().cpu().numpy()

    def _noisy(self, example: Example, chance: Random) -> Arrays:
        config, featuriser = self._config, self._tracker.featuriser
        reading = featuriser.read(noise.as_heard(example, config, chance))
        wanted = wanted_values(reading, example.labels)
        if chance.random() < config.corruption_rate and main_act(example.labels) not in ("undo", "restart"):
            reading = noise.corrupt_state(reading, wanted, chance)
        if config.confirmation_rate and chance.random() < config.confirmation_rate:
            reading = noise.lose_confirmed(reading, wanted, example.context.turns[-1])
        if chance.random() < config.unlisted_rate:
            reading = noise.unlist_value(reading, wanted, chance)
        arrays = featuriser.arrays(reading)
        if chance.random() < config.value_dropout:
            noise.mask_value(reading, wanted, arrays, self._text.vocabulary.mask, chance)
        if chance.random() < config.description_dropout:
            arrays["phrases"] = arrays["phrases"][:, chance.choice([[0, 0, 2]] * 3 + [[1, 1, 2]])]
        return arrays | targets(reading, example.labels, wanted)

    @property
    def _device(self) -> torch.device:
        return self.network.place.weight.device

    def _on_device(self, batch: Mapping[str, Tensor]) -> dict[str, Tensor]:
        return {name: tensor.to(self._device, non_blocking=True) for name, tensor in batch.items()}

    def _run(self, batch: Sequence[Arrays]) -> list[tuple[Array, ...]]:
        with torch.no_grad():
            results = self.network.eval()(**self._on_device(_tensors(batch)))
        return list(zip(*(result.float().cpu().numpy() for result in results), strict=True))


def _tensors(batch: Sequence[Arrays]) -> dict[str, Tensor]:
    return {name: torch.from_numpy(array) for name, array in stack(batch).items()}
