"""A network whose matrix products run in int8."""

from copy import deepcopy

import torch
from torch import Tensor, nn

from slotwise.systems.causal.network import Network


def is_fast_at_int8(device: torch.device) -> bool:
    """Elsewhere PyTorch multiplies int8 matrices in a plain loop, which is slower than fp32."""
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_vnni"))


def quantised(network: Network) -> Network:
    """A copy for decoding, which shares the embeddings."""
    linear = {id(layer): _Int8Linear(layer) for layer in network.modules() if isinstance(layer, nn.Linear)}
    return deepcopy(network, {id(weight): weight for weight in network.parameters()} | linear).eval()


class _Int8Linear(nn.Module):
    """Each token is scaled by itself, so that its result does not depend on the rest of the batch."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        weight, scales = _to_int8(layer.weight.detach())
        self.weight, self.scales, self.bias = weight.T, scales.T, layer.bias.detach().clone()

    def forward(self, inputs: Tensor) -> Tensor:
        rounded, scales = _to_int8(inputs)
        return torch.addcmul(self.bias, torch._int_mm(rounded, self.weight).float().mul_(scales), self.scales)


def _to_int8(rows: Tensor) -> tuple[Tensor, Tensor]:
    scales = rows.abs().amax(1, keepdim=True).clamp_(min=1e-8).div_(127)
    return (rows / scales).round_().to(torch.int8), scales
