"""The ranker in the training loop."""

from collections.abc import Sequence
from pathlib import Path
from random import Random

import torch
from torch import Tensor, nn

from slotwise.systems.learning import Material, blaming
from slotwise.systems.ranker import memory, noise, weights
from slotwise.systems.ranker.config import RankerConfig
from slotwise.systems.ranker.examples import Example, examples_of, main_act
from slotwise.systems.ranker.inputs import INPUTS, Array, Arrays, stack
from slotwise.systems.ranker.loss import ranker_loss
from slotwise.systems.ranker.targets import targets, wanted_values
from slotwise.systems.ranker.text import TextReader, newest_first
from slotwise.systems.ranker.tracker import RankerTracker


class RankerLearner:
    def __init__(self, config: RankerConfig, materials: Sequence[Material], start: Path | None) -> None:
        self._config = config
        self._trainable = weights.from_saved(start, config) if start else weights.from_encoder(config)
        self.network, tokenizer, vocabulary = self._trainable
        self._text = TextReader(tokenizer, vocabulary, config.window, cache_size=None)
        self._tracker = RankerTracker(
            self._run, self._text, config, self.network.encoder.config.hidden_size, cache_size=None
        )
        self._examples: list[Example] = []
        self.lengths: list[int] = []
        for schema, dialogues, *_ in materials:
            for dialogue in dialogues:
                with blaming(dialogue):
                    for example in examples_of(schema, dialogue):
                        _, turns, previous = example.context
                        self._examples.append(example)
                        self.lengths.append(
                            len(self._text.window(newest_first(turns, memory.first_turn(previous))).ids)
                        )

    def pretrained_parameters(self) -> list[nn.Parameter]:
        return list(self.network.encoder.parameters())

    def loss(self, network: nn.Module, examples: Sequence[tuple[int, Random]]) -> Tensor:
        batch = self._tensors([self._noisy(self._examples[number], chance) for number, chance in examples])
        return ranker_loss(network(*(batch[name] for name in INPUTS)), batch)

    def tracker(self) -> RankerTracker:
        return self._tracker

    def save(self, folder: Path) -> None:
        weights.save(self._trainable, self._config, folder)

    def _noisy(self, example: Example, chance: Random) -> Arrays:
        config, featuriser = self._config, self._tracker.featuriser
        reading = featuriser.read(noise.as_heard(example, config, chance))
        wanted = wanted_values(reading, example.labels)
        if chance.random() < config.corruption_rate and main_act(example.labels) not in ("undo", "restart"):
            reading = noise.corrupt_state(reading, wanted, chance)
        if chance.random() < config.unlisted_rate:
            reading = noise.unlist_value(reading, wanted, chance)
        arrays = featuriser.arrays(reading)
        if chance.random() < config.value_dropout:
            noise.mask_value(reading, wanted, arrays, self._text.vocabulary.mask, chance)
        if chance.random() < config.description_dropout:
            arrays["phrases"] = arrays["phrases"][:, [0, 0, 2]]
        return arrays | targets(reading, example.labels, wanted)

    def _tensors(self, batch: Sequence[Arrays]) -> dict[str, Tensor]:
        device = self.network.place.weight.device
        return {name: torch.from_numpy(array).to(device) for name, array in stack(batch).items()}

    def _run(self, batch: Sequence[Arrays]) -> list[tuple[Array, ...]]:
        # Training calls this too, to encode a schema's phrases when it first meets them.
        was_training = self.network.training
        self.network.eval()
        with torch.no_grad():
            results = self.network(**self._tensors(batch))
        self.network.train(was_training)
        return list(zip(*(result.float().cpu().numpy() for result in results), strict=True))
