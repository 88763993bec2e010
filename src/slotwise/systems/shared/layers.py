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


class Bidirectional(nn.Module):
    """Two plain networks, one over each sequence reversed: PyTorch's packed sequences forgo the fused CPU kernel."""

    def __init__(self, inputs: int, hidden: int, kind: type[nn.LSTM | nn.GRU] = nn.LSTM) -> None:
        super().__init__()
        self.forwards = kind(inputs, hidden, batch_first=True)
        self.backwards = kind(inputs, hidden, batch_first=True)

    def forward(self, words: Tensor, lengths: Tensor) -> Tensor:
        """words [B, T, D], lengths [B] -> [B, T, 2 * hidden], of which the padded places mean nothing."""
        places = torch.arange(words.shape[1], device=words.device)
        mirror = (lengths[:, None] - 1 - places).clamp(min=0)  # [B, T]
        return torch.cat([self.forwards(words)[0], take(self.backwards(take(words, mirror))[0], mirror)], -1)


def final_states(states: Tensor, lengths: Tensor) -> Tensor:
    """A `Bidirectional`'s states [B, T, 2 * hidden] -> [B, 2 * hidden], where each direction ends."""
    forwards, backwards = states.chunk(2, -1)
    return torch.cat([take(forwards, lengths[:, None] - 1)[:, 0], backwards[:, 0]], -1)


def padding(lengths: Tensor, longest: int) -> Tensor:
    """lengths [B] -> [B, T], true beyond each sequence's end."""
    return torch.arange(longest, device=lengths.device) >= lengths[:, None]


def summed_loss(logits: Tensor, right: Tensor) -> Tensor:
    """The cross-entropy of logits [..., classes] for right [...], in which -1 masks a target."""
    return nn.functional.cross_entropy(logits.flatten(0, -2).float(), right.flatten(), ignore_index=-1, reduction="sum")


def marginal_loss(logits: Tensor, right: Tensor) -> Tensor:
    """The negative log of the probability of all the right classes [..., classes] together, where there are any."""
    return ((logits.logsumexp(-1) - logits.masked_fill(~right, RULED_OUT).logsumexp(-1)) * right.any(-1)).sum()
