"""The ranker in the training loop: made from a pretrained encoder or a saved model, trained, and saved again."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel

from slotwise.dialogue import Dialogue, Schema
from slotwise.errors import SlotwiseError
from slotwise.systems.ranker import memory
from slotwise.systems.ranker.chinese_words import add_chinese_words
from slotwise.systems.ranker.config import RankerConfig
from slotwise.systems.ranker.examples import Example, examples_of, noisy_arrays
from slotwise.systems.ranker.features import slot_phrases
from slotwise.systems.ranker.inputs import INPUTS, Array, Arrays, phrase_arrays, stack
from slotwise.systems.ranker.int8 import export_int8, read_int8, rounded
from slotwise.systems.ranker.network import RankerNetwork, ranker_loss
from slotwise.systems.ranker.outputs import OUTPUTS
from slotwise.systems.ranker.text import TextReader, Vocabulary, knows_script
from slotwise.systems.ranker.tracker import INT8_WEIGHTS, RankerTracker
from slotwise.systems.saved import TOKENIZER, VOCABULARY, WEIGHTS, read_json, write_json
from slotwise.systems.shared.base import Learner, TrainingData, naming_dialogue
from slotwise.systems.shared.tensors import load_encoder, read_tensors, read_tokenizer, write_tensors

ENCODER = "encoder.json"
_PHRASES_AT_ONCE = 256
_TYPICAL_TURNS = 256  # On which rounding to int8 is to change little.


def from_encoder(config: RankerConfig) -> tuple[RankerNetwork, Tokenizer, Vocabulary]:
    encoder, tokenizer = load_encoder(config.encoder)
    special = (tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.mask_token_id)
    if None in special:
        raise SlotwiseError(f"model.encoder: {config.encoder!r} lacks BERT's special tokens. Give a BERT-like encoder.")
    # RoBERTa's first two positions are reserved, and batches are padded to a multiple of 8.
    longest_input = (encoder.config.max_position_embeddings - 2) // 8 * 8
    return RankerNetwork(encoder, config), tokenizer.backend_tokenizer, Vocabulary(*special, longest_input)


def from_saved(folder: Path, config: RankerConfig) -> tuple[RankerNetwork, Tokenizer, Vocabulary]:
    encoder_config = AutoConfig.for_model(**read_json(folder / ENCODER, dict[str, Any]))
    network = RankerNetwork(AutoModel.from_config(encoder_config, attn_implementation="eager"), config)
    full = folder / WEIGHTS
    try:
        # Format 1 has no tagger. A new one has no effect until it is trained.
        untrained = network.tagger.state_dict(prefix="tagger.")
        network.load_state_dict(untrained | (read_tensors(full) if full.exists() else read_int8(folder / INT8_WEIGHTS)))
    except RuntimeError as error:
        raise SlotwiseError(
            f"{folder}: its weights do not fit model.width and model.layers. Leave those two as that model has them."
        ) from error
    return network, read_tokenizer(folder), read_json(folder / VOCABULARY, Vocabulary)


class RankerLearner(Learner):
    network: RankerNetwork

    def __init__(self, config: RankerConfig, datasets: Sequence[TrainingData], start: Path | None) -> None:
        self._config = config
        self.network, tokenizer, vocabulary = from_saved(start, config) if start else from_encoder(config)
        if config.chinese_words_from and not knows_script(tokenizer, "CJK"):
            tokenizer = add_chinese_words(self.network.encoder, tokenizer, config.chinese_words_from)
        self._text = TextReader(tokenizer, vocabulary, config.window, cache_size=None)
        self._examples = [
            example
            for schema, dialogues, *_ in datasets
            for dialogue in dialogues
            for example in self._checked_examples(schema, dialogue)
        ]
        self.lengths = self._text.lengths(
            [(it.context.turns, memory.first_turn(it.context.previous)) for it in self._examples]
        )
        self._described = self._describe_all([data.schema for data in datasets])
        self._tracker = RankerTracker(self._run, self._text, config, self._describe, cache_size=None)

    def pretrained_parameters(self) -> list[nn.Parameter]:
        return list(self.network.encoder.parameters())

    def loss(self, network: nn.Module, examples: Sequence[tuple[int, Random]]) -> Tensor:
        return self.prepared_loss(network, self.prepare(examples))

    def prepare(self, examples: Sequence[tuple[int, Random]]) -> dict[str, Tensor]:
        featuriser = self._tracker.featuriser
        return _tensors([noisy_arrays(self._examples[at], featuriser, self._config, rng) for at, rng in examples])

    def prepared_loss(self, network: nn.Module, batch: Mapping[str, Tensor]) -> Tensor:
        batch = self._on_device(batch)
        return ranker_loss(network(*(batch[name] for name in INPUTS)), batch)

    def tracker(self) -> RankerTracker:
        return self._tracker

    def save(self, folder: Path) -> None:
        numbers = Random(0).sample(range(len(self._examples)), min(len(self._examples), _TYPICAL_TURNS))
        batches = (self.prepare([(number, Random(number))]) for number in numbers)
        typical = [{name: it[name] for name in INPUTS} for it in batches]
        network, vocabulary = self.network.cpu(), self._text.vocabulary
        self._text.tokenizer.save(str(folder / TOKENIZER), pretty=False)
        write_json(folder / VOCABULARY, vocabulary)
        network.encoder.config.to_json_file(folder / ENCODER)
        if self._config.save_full_precision:
            write_tensors(folder / WEIGHTS, network.state_dict())
        # The sample is padded, so that the traced graph keeps its masks.
        phrase = phrase_arrays([vocabulary.start, vocabulary.separator], network.encoder.config.hidden_size)
        export_int8(rounded(network, typical), _tensors([phrase] * 2), INPUTS, OUTPUTS, folder / INT8_WEIGHTS)

    def _checked_examples(self, schema: Schema, dialogue: Dialogue) -> Iterator[Example]:
        with naming_dialogue(dialogue):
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
