"""Our GPT-2 as a Transformers model, against which its decoding is checked and timed."""

import torch
from transformers import GPT2Config, GPT2LMHeadModel

from slotwise.systems.shared.causal.pretrained import weight_names


@torch.no_grad()
def to_transformers(network):
    """The same network as Transformers runs it.

    Added tokens follow the backbone's. Role and segment embeddings become four more, for `token_type_ids`, in the
    order of `token // TAG`.
    """
    shape, ours = network.shape, network.state_dict()
    weights = {theirs: ours[name].T if turn else ours[name] for name, theirs, turn in weight_names(shape)}
    rows = [network.words, network.added]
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
