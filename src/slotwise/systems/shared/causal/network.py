"""GPT-2 over a flat run of tokens, with no padding. The caller decides which token attends to which."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from slotwise.systems.shared.causal.text import TAG, TARGET, USER
from slotwise.systems.shared.layers import ByteDropout

# (the layer's number, its queries, keys and values [N, 3, heads, D / heads]) -> [N, D]
Attend = Callable[[int, Tensor], Tensor]


@dataclass(frozen=True)
class Shape:
    tokens: int
    window: int
    width: int
    inner_width: int
    heads: int
    layers: int
    epsilon: float


class Block(nn.Module):
    def __init__(self, shape: Shape, dropout: float) -> None:
        super().__init__()
        self.attention_norm = nn.LayerNorm(shape.width, shape.epsilon)
        self.attention_in = nn.Linear(shape.width, 3 * shape.width)
        self.attention_out = nn.Linear(shape.width, shape.width)
        self.feed_norm = nn.LayerNorm(shape.width, shape.epsilon)
        self.feed_in = nn.Linear(shape.width, shape.inner_width)
        self.feed_out = nn.Linear(shape.inner_width, shape.width)
        self.dropout = ByteDropout(dropout)

    def finish(self, states: Tensor, attended: Tensor) -> Tensor:
        """All that follows attention. [N, D], [N, D] -> [N, D]"""
        states = states + self.dropout(self.attention_out(attended))
        inner = self.feed_in(self.feed_norm(states))
        # GPT-2's tanh form is four times slower than the exact one, and rounding to bf16 hides their difference.
        inner = functional.gelu(inner, approximate="none" if inner.dtype == torch.bfloat16 else "tanh")
        return states + self.dropout(self.feed_out(inner))  # type: ignore[no-any-return]


class Network(nn.Module):
    def __init__(self, shape: Shape, added: int, dropout: float, *, tagged: bool) -> None:
        super().__init__()
        self.shape = shape
        self.words = nn.Parameter(torch.empty(shape.tokens, shape.width))
        self.added = nn.Parameter(torch.empty(added, shape.width))
        self.positions = nn.Parameter(torch.empty(shape.window, shape.width))
        self.roles = nn.Parameter(torch.zeros(2, shape.width)) if tagged else None
        self.segments = nn.Parameter(torch.zeros(2, shape.width)) if tagged else None
        self.dropout = ByteDropout(dropout)
        self.blocks: list[Block] = nn.ModuleList(Block(shape, dropout) for _ in range(shape.layers))  # type: ignore[assignment]
        self.norm = nn.LayerNorm(shape.width, shape.epsilon)

    def embed(self, ids: Tensor) -> Tensor:
        """[N] -> [N, D]. The output layer is tied to these."""
        words = functional.embedding(ids.clamp(max=self.shape.tokens - 1), self.words)
        if not len(self.added):
            return words
        added = functional.embedding((ids - self.shape.tokens).clamp(min=0), self.added)
        return torch.where((ids < self.shape.tokens)[:, None], words, added)

    def forward(self, tokens: Tensor, positions: Tensor, attend: Attend, output_places: Tensor) -> Tensor:
        """tokens and positions [N], output_places [W] -> the last states of the tokens there [W, D]"""
        states = self.embed(tokens % TAG) + functional.embedding(positions, self.positions)
        if self.roles is not None and self.segments is not None:
            states = states + functional.embedding(tokens // USER % 2, self.roles)
            states = states + functional.embedding(tokens // TARGET, self.segments)
        states = self.dropout(states)
        for number, block in enumerate(self.blocks):
            projected = block.attention_in(block.attention_norm(states))
            attended = attend(number, projected.view(len(tokens), 3, self.shape.heads, -1))
            if number == self.shape.layers - 1:  # No later layer reads the other tokens.
                states, attended = states.index_select(0, output_places), attended.index_select(0, output_places)
            states = block.finish(states, attended)
        return self.norm(states)  # type: ignore[no-any-return]
