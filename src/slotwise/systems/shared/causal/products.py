"""A copy of a network with the quickest matrix products that this processor has, for decoding.

PyTorch offers packed fp32 weights and int8 products only as private operations, which any release may change. So each
is tried once on a small matrix, and where it fails or answers wrongly, the public product gives the same numbers.
"""

from collections.abc import Callable
from copy import deepcopy
from functools import cache
from typing import Literal

import torch
from torch import Tensor, nn

from slotwise.systems.shared.causal.network import Network

Precision = Literal["auto", "int8", "fp32"]


def for_decoding(network: Network, precision: Precision) -> Network:
    """It shares all but the linear layers."""
    if network.words.device.type != "cpu":
        return network
    # Without VNNI, PyTorch multiplies int8 matrices in a plain loop, which is slower than fp32.
    is_quick = torch.cpu.get_capabilities().get("avx512_vnni") and _works(_int8_product)
    is_int8 = is_quick if precision == "auto" else precision == "int8"
    kind = _Int8Linear if is_int8 else Fp32Linear
    linear = {id(each): kind(each.weight, each.bias) for each in network.modules() if isinstance(each, nn.Linear)}
    return deepcopy(network, {id(weight): weight for weight in network.parameters()} | linear)


class Fp32Linear(nn.Module):
    """Where oneDNN runs, the weights are laid out once as it reads them, which halves the time for a few tokens."""

    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        super().__init__()
        self.weight, self.bias = weight.detach(), None if bias is None else bias.detach()
        if weight.device.type == "cpu" and _works(_packed_product):
            self.weight = _pack(self.weight)

    def forward(self, inputs: Tensor) -> Tensor:
        linear = _packed_linear if self.weight.is_mkldnn else nn.functional.linear
        return linear(inputs, self.weight, self.bias)


class _Int8Linear(nn.Module):
    """Each token is scaled by itself, so that its result does not depend on the rest of the batch."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        rounded, scales = _to_int8(weight.detach())
        self.weight, self.scales, self.bias = rounded.T, scales.T, bias.detach()
        if not _works(_int8_product):
            self.weight = self.weight.float()

    def forward(self, inputs: Tensor) -> Tensor:
        rounded, scales = _to_int8(inputs)
        is_int8 = self.weight.dtype == torch.int8
        product = torch._int_mm(rounded, self.weight).float() if is_int8 else rounded.float() @ self.weight
        return torch.addcmul(self.bias, product.mul_(scales), self.scales)


def _pack(weight: Tensor) -> Tensor:
    packed: Tensor = torch.ops.mkldnn._reorder_linear_weight(weight, 32)
    return packed


def _packed_linear(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    outputs: Tensor = torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
    return outputs


def _packed_product(inputs: Tensor, weight: Tensor) -> Tensor:
    return _packed_linear(inputs, _pack(weight), None)


def _int8_product(inputs: Tensor, weight: Tensor) -> Tensor:
    return torch._int_mm(inputs.to(torch.int8), weight.to(torch.int8).T).float()


@cache
def _works(product: Callable[[Tensor, Tensor], Tensor]) -> bool:
    """Whether it gives `inputs @ weight.T` for whole numbers, which every way of multiplying gets exactly."""
    numbers = (torch.arange(40 * 32, device="cpu") * 37 % 255 - 127).float().reshape(40, 32)
    inputs, weight = numbers[:8], numbers[8:]
    try:
        with torch.autocast("cpu", enabled=False):
            return torch.equal(product(inputs, weight), inputs @ weight.T)
    except (AttributeError, RuntimeError, TypeError):
        return False


def _to_int8(rows: Tensor) -> tuple[Tensor, Tensor]:
    scales = rows.abs().amax(1, keepdim=True).clamp_(min=1e-8).div_(127)
    return (rows / scales).round_().to(torch.int8), scales
