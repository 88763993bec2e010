"""Rounding weights to int8 so that each layer's outputs change least, after GPTQ (Frantar et al. 2023).

Rounding each weight to its nearest level would undo most of a fine-tuning that started from int8 weights, since that
moves few of them by half a level. Here the weights not yet rounded make up for each error.
"""

from collections.abc import Mapping, Sequence
from copy import deepcopy

import torch
from torch import Tensor, nn

from slotwise.systems.int8 import LEAST_ROUNDED, LEVELS

_DAMPING = 0.01  # Of the inputs' mean square. It keeps weights from leaning on what the few inputs have in common.


@torch.no_grad()
def rounded(network: nn.Module, batches: Sequence[Mapping[str, Tensor]]) -> nn.Module:
    """A copy whose large linear layers lie on the levels that `export_int8` uses. `batches` are typical arguments."""
    network = deepcopy(network).eval()
    moments: dict[nn.Module, Tensor] = {}

    def note(layer: nn.Module, arguments: tuple[Tensor, ...]) -> None:
        inputs = arguments[0].flatten(0, -2)  # [N, in]
        moments.setdefault(layer, inputs.new_zeros(inputs.shape[1], inputs.shape[1])).addmm_(inputs.T, inputs)

    layers = [it for it in network.modules() if isinstance(it, nn.Linear) and it.weight.numel() >= LEAST_ROUNDED]
    hooks = [layer.register_forward_pre_hook(note) for layer in layers]
    for batch in batches:
        network(**batch)
    for layer, hook in zip(layers, hooks, strict=True):
        hook.remove()
        if layer in moments and moments[layer].any():
            layer.weight.copy_(_on_levels(layer.weight, moments[layer]))
    return network


def _on_levels(weight: Tensor, moments: Tensor) -> Tensor:
    """weight [out, in], and the inputs' second moments [in, in]. The strongest inputs' weights are rounded first."""
    order = moments.diagonal().argsort(descending=True, stable=True)
    moments = moments[order][:, order].double()
    moments.diagonal().add_(_DAMPING * moments.diagonal().mean())
    spread = torch.linalg.cholesky(moments.inverse(), upper=True).float()  # Row i passes input i's error to later ones.

    step = weight.abs().amax(1).clamp(min=1e-12) / LEVELS  # [out]
    levels = (weight.T[order] / step).contiguous()  # [in, out]
    # The exporter finds each output's step from its largest weight, so that one must stay.
    ends = levels.round() * (levels.abs() == levels.abs().amax(0))
    for at, row in enumerate(levels):
        nearest = torch.where(ends[at] != 0, ends[at], row.round().clamp(-LEVELS, LEVELS))
        levels[at + 1 :].addr_(spread[at, at + 1 :], (nearest - row) / spread[at, at])
        row.copy_(nearest)
    return (levels * step)[order.argsort()].T
