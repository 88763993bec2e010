"""Weights from Transformers' GPT-2, and back."""

from collections.abc import Iterator

import torch
from tokenizers import Tokenizer
from torch import Tensor
from transformers import AutoConfig, AutoTokenizer, GPT2Config, GPT2LMHeadModel, GPT2Model
from transformers.utils import logging

from slotwise.errors import SlotwiseError
from slotwise.systems.shared.causal.network import Network, Shape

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
    weights = model.state_dict()
    return shape, {ours: _turned(weights[theirs], turn) for ours, theirs, turn in _names(shape)}, tokenizer


@torch.no_grad()
def to_transformers(network: Network) -> GPT2LMHeadModel:
    """The same network as Transformers runs it.

    Added tokens follow the backbone's. Role and segment embeddings become four more, for `token_type_ids`, in the
    order of `token // TAG`.
    """
    shape, ours = network.shape, network.state_dict()
    weights = {theirs: _turned(ours[name], turn) for name, theirs, turn in _names(shape)}
    rows: list[Tensor] = [network.words, network.added]
    if network.roles is not None and network.segments is not None:
        rows.append((network.segments[:, None] + network.roles).flatten(0, 1))
    weights["wte.weight"] = torch.cat(rows)
    model = GPT2LMHeadModel(
        GPT2Config(
            vocab_size=len(weights["wte.weight"]),
            n_positions=shape.window,
            n_embd=shape.width,
            n_inner=shape.inner_width,
            n_head=shape.heads,
            n_layer=shape.layers,
            layer_norm_epsilon=shape.epsilon,
            bos_token_id=None,
            eos_token_id=None,
        )
    )
    model.transformer.load_state_dict(weights)
    model.eval()
    return model


def _names(shape: Shape) -> Iterator[tuple[str, str, bool]]:
    """Each weight's name here, its name in Transformers, and whether one is the other transposed."""
    yield from (("words", "wte.weight", False), ("positions", "wpe.weight", False))
    for part in ("weight", "bias"):
        yield f"norm.{part}", f"ln_f.{part}", False
        for layer in range(shape.layers):
            for ours, theirs in (_NORMS | _LINEAR).items():
                yield (
                    f"blocks.{layer}.{ours}.{part}",
                    f"h.{layer}.{theirs}.{part}",
                    ours in _LINEAR and part == "weight",
                )


def _turned(weight: Tensor, turn: bool) -> Tensor:
    return weight.T.contiguous() if turn else weight
