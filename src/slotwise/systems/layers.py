"""Network parts that any system may use."""

import math

import torch
from torch import Tensor, nn

# Added to a score to rule it out. Finite, so that a row with nothing left gives no NaN.
RULED_OUT = -1e4


class ByteDropout(nn.Dropout):
    """Dropout that draws one random byte for each element, where PyTorch's CPU kernel draws a whole number."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training or self.p == 0:
            return input
        words = torch.empty(math.ceil(input.numel() / 8), dtype=torch.int64, device=input.device)
        noise = words.random_(-(2**63), None).view(torch.uint8)[: input.numel()].view(input.shape)
        dropped = round(self.p * 256)
        return input * (noise >= dropped).to(input.dtype).mul_(256 / (256 - dropped))


def set_dropout(network: nn.Module, rate: float) -> None:
    """Give every dropout layer the same rate and the fast kernel.

    Attention weights get none: Transformers drops them with the slow kernel, which costs a tenth of each step.
    """
    for module in list(network.modules()):
        for name, child in module.named_children():
            if isinstance(child, nn.Dropout):
                setattr(module, name, ByteDropout(0 if type(module).__name__.endswith("SelfAttention") else rate))


class Attention(nn.Module):
    """Multi-head attention with an additive bias, in plain products: the fused CPU kernel's backward pass is slow."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.head_width = heads, width // heads
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width)
        self.value = nn.Linear(width, width)
        self.output = nn.Linear(width, width)

    def forward(self, queries: Tensor, memory: Tensor, bias: Tensor) -> Tensor:
        """queries [B, Q, D], memory [B, M, D], bias [B, heads, Q, M] -> [B, Q, D]"""
        query, key, value = map(self._split, (self.query(queries), self.key(memory), self.value(memory)))
        scores = query @ key.transpose(2, 3) * self.head_width**-0.5 + bias
        mixed = scores.softmax(-1) @ value  # [B, heads, Q, D / heads]
        return self.output(mixed.transpose(1, 2).flatten(2))  # type: ignore[no-any-return]

    def _split(self, states: Tensor) -> Tensor:
        return states.reshape(states.shape[0], -1, self.heads, self.head_width).transpose(1, 2)


def take(rows: Tensor, indices: Tensor) -> Tensor:
    """rows [B, N, D], indices [B, C] -> [B, C, D]"""
    first_rows = torch.arange(rows.shape[0], device=rows.device)[:, None] * rows.shape[1]
    return nn.functional.embedding(indices + first_rows, rows.flatten(0, 1))
