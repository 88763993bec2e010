"""A trainable ranker: made from a pretrained encoder or a saved model, and saved again."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from pydantic import TypeAdapter
from tokenizers import Tokenizer
from torch import Tensor
from transformers import AutoConfig, AutoModel, PreTrainedModel

from slotwise.errors import SlotwiseError
from slotwise.systems.encoders import load_encoder
from slotwise.systems.int8 import export_int8, read_int8
from slotwise.systems.ranker.config import RankerConfig
from slotwise.systems.ranker.inputs import INPUTS, phrase_arrays, stack
from slotwise.systems.ranker.network import RankerNetwork
from slotwise.systems.ranker.outputs import OUTPUTS
from slotwise.systems.ranker.runtime import INT8_WEIGHTS, TOKENIZER, VOCABULARY
from slotwise.systems.ranker.text import Vocabulary
from slotwise.systems.rounding import rounded
from slotwise.systems.saved import read_json
from slotwise.systems.tensors import WEIGHTS, read_tensors, read_tokenizer, write_tensors

ENCODER = "encoder.json"


class Trainable(NamedTuple):
    network: RankerNetwork
    tokenizer: Tokenizer
    vocabulary: Vocabulary


def from_encoder(config: RankerConfig) -> Trainable:
    encoder, tokenizer = load_encoder(config.encoder)
    special = (tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.mask_token_id)
    if None in special:
        raise SlotwiseError(f"model.encoder: {config.encoder!r} lacks BERT's special tokens. Give a BERT-like encoder.")
    # RoBERTa's first two positions are reserved, and batches are padded to a multiple of 8.
    longest_input = (encoder.config.max_position_embeddings - 2) // 8 * 8
    return Trainable(_network(encoder, config), tokenizer.backend_tokenizer, Vocabulary(*special, longest_input))


def from_saved(folder: Path, config: RankerConfig) -> Trainable:
    encoder_config = AutoConfig.for_model(**read_json(folder / ENCODER, dict[str, Any]))
    network = _network(AutoModel.from_config(encoder_config, attn_implementation="eager"), config)
    full = folder / WEIGHTS
    try:
        network.load_state_dict(read_tensors(full) if full.exists() else read_int8(folder / INT8_WEIGHTS))
    except RuntimeError as error:
        raise SlotwiseError(
            f"{folder}: its weights do not fit model.width and model.layers. Leave those two as that model has them."
        ) from error
    return Trainable(network, read_tokenizer(folder), read_json(folder / VOCABULARY, Vocabulary))


def save(trainable: Trainable, config: RankerConfig, folder: Path, typical: Sequence[Mapping[str, Tensor]]) -> None:
    """`typical` are batches of inputs, on which rounding to int8 is to change little."""
    network, tokenizer, vocabulary = trainable
    network.cpu()
    tokenizer.save(str(folder / TOKENIZER), pretty=False)
    (folder / VOCABULARY).write_bytes(TypeAdapter(Vocabulary).dump_json(vocabulary) + b"\n")
    network.encoder.config.to_json_file(folder / ENCODER)
    if config.save_full_precision:
        write_tensors(folder / WEIGHTS, network.state_dict())
    # The sample is padded, so that the traced graph keeps its masks.
    sample = stack([phrase_arrays([vocabulary.start, vocabulary.separator], network.encoder.config.hidden_size)] * 2)
    tensors = {name: torch.from_numpy(sample[name]) for name in INPUTS}
    export_int8(rounded(network, typical), tensors, INPUTS, OUTPUTS, folder / INT8_WEIGHTS)


def _network(encoder: PreTrainedModel, config: RankerConfig) -> RankerNetwork:
    if hasattr(encoder, "pooler"):
        encoder.register_module("pooler", None)
    return RankerNetwork(encoder, config)
