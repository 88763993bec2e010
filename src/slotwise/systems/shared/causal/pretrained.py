"""Weights from Transformers' GPT-2."""

from collections.abc import Iterator

import torch
from tokenizers import Tokenizer
from torch import Tensor
from transformers import AutoConfig, AutoTokenizer, GPT2Model
from transformers.utils import logging

from slotwise.errors import SlotwiseError
from slotwise.systems.shared.causal.network import Shape

_NORMS = {"attention_norm": "ln_1", "feed_norm": "ln_2"}
# Transformers keeps these as [inputs, outputs].
_LINEAR = {
    "attention_in": "attn.c_attn",
    "attention_out": "attn.c_proj",
    "feed_in": "mlp.c_fc",
    "feed_out": "mlp.c_proj",
}
_FAMILY = {
    "model_type": ("gpt2",),
    "activation_function": ("gelu_new", "gelu_pytorch_tanh", "gelu_fast"),
    "scale_attn_weights": (True,),
    "scale_attn_by_inverse_layer_idx": (False,),
    "tie_word_embeddings": (True,),
}


def from_transformers(name: str, *, pretrained: bool) -> tuple[Shape, dict[str, Tensor], Tokenizer]:
    logging.disable_progress_bar()
    try:
        config = AutoConfig.from_pretrained(name)
        for key, allowed in _FAMILY.items():
            if (found := getattr(config, key, None)) not in allowed:
                raise SlotwiseError(
                    f"model.backbone: {name} has {key} = {found!r}, where GPT-2 has {allowed[0]!r}. "
                    "Name a model of the GPT-2 family, such as distilbert/distilgpt2."
                )
        tokenizer = AutoTokenizer.from_pretrained(name).backend_tokenizer
        model = GPT2Model.from_pretrained(name, dtype=torch.float32) if pretrained else GPT2Model(config)
    except (OSError, ValueError) as error:
        raise SlotwiseError(
            f"model.backbone: {name} is neither a model's folder nor a model that the hub could supply "
            f"({type(error).__name__}). Check the name and the connection."
        ) from error
    shape = Shape(
        tokens=config.vocab_size,
        window=config.n_positions,
        width=config.n_embd,
        inner_width=config.n_inner or 4 * config.n_embd,
        heads=config.n_head,
        layers=config.n_layer,
        epsilon=config.layer_norm_epsilon,
    )
    given = model.state_dict()
    weights = {ours: given[theirs].T if turn else given[theirs] for ours, theirs, turn in weight_names(shape)}
    return shape, {name: weight.contiguous() for name, weight in weights.items()}, tokenizer


def weight_names(shape: Shape) -> Iterator[tuple[str, str, bool]]:
    """Each weight's name here, its name in Transformers, and whether one is the other transposed."""
    yield from (("words", "wte.weight", False), ("positions", "wpe.weight", False))
    for part in ("weight", "bias"):
        yield f"norm.{part}", f"ln_f.{part}", False
        for layer in range(shape.layers):
            for ours, theirs in (_NORMS | _LINEAR).items():
                is_transposed = ours in _LINEAR and part == "weight"
                yield f"blocks.{layer}.{ours}.{part}", f"h.{layer}.{theirs}.{part}", is_transposed
