"""A copy of a network with the quickest matrix products that this processor has, for decoding."""

from copy import deepcopy

import torch
from torch import Tensor, nn

from slotwise.systems.causal.config import Precision
from slotwise.systems.causal.network import Network


def for_decoding(network: Network, precision: Precision) -> Network:
    """It shares all but the linear layers."""
    if network.words.device.type != "cpu":
        return network
    # Without VNNI, PyTorch multiplies int8 matrices in a plain loop, which is slower than fp32.
    is_int8 = torch.cpu.get_capabilities().get("avx512_vnni") if precision == "auto" else precision == "int8"
    kind = _Int8Linear if is_int8 else Fp32Linear
    linear = {id(each): kind(each.weight, each.bias) for each in network.modules() if isinstance(each, nn.Linear)}
    return deepcopy(network, {id(weight): weight for weight in network.parameters()} | linear)


class Fp32Linear(nn.Module):
    """Where oneDNN runs, the weights are laid out once as it reads them, which halves the time for a few tokens."""

    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        super().__init__()
        self.weight, self.bias = weight.detach(), None if bias is None else bias.detach()
        if weight.device.type == "cpu" and torch.backends.mkldnn.is_available():
            self.weight = torch.ops.mkldnn._reorder_linear_weight(self.weight, 32)

    def forward(self, inputs: Tensor) -> Tensor:
        if not self.weight.is_mkldnn:
            return nn.functional.linear(inputs, self.weight, self.bias)
        outputs: Tensor = torch.ops.mkldnn._linear_pointwise(inputs, self.weight, self.bias, "none", [], "")
        return outputs


class _Int8Linear(nn.Module):
    """Each token is scaled by itself, so that its result does not depend on the rest of the batch."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        rounded, scales = _to_int8(weight.detach())
        self.weight, self.scales, self.bias = rounded.T, scales.T, bias.detach()

    def forward(self, inputs: Tensor) -> Tensor:
        rounded, scales = _to_int8(inputs)
        return torch.addcmul(self.bias, torch._int_mm(rounded, self.weight).float().mul_(scales), self.scales)


def _to_int8(rows: Tensor) -> tuple[Tensor, Tensor]:
    scales = rows.abs().amax(1, keepdim=True).clamp_(min=1e-8).div_(127)
    return (rows / scales).round_().to(torch.int8), scales
