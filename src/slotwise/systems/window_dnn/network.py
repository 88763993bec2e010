"""The DNN tracker's network.

Shapes: B turns, S slots, C candidates, X a candidate's features over the window.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn

from slotwise.systems.layers import RULED_OUT
from slotwise.systems.window_dnn.config import WindowDnnConfig


class SlotWeights(nn.Module):
    """A weight for each slot: a part that all share, plus a part of its own."""

    def __init__(self, config: WindowDnnConfig, slots: int, rows: int, columns: int) -> None:
        super().__init__()
        spread = 0 if rows == 1 else rows**-0.5
        self.shared = None if config.sharing == "per_slot" else nn.Parameter(spread * torch.randn(1, rows, columns))
        start = torch.randn(slots, rows, columns) * (spread if config.sharing == "per_slot" else 0)
        self.own = None if config.sharing == "shared" else nn.Parameter(start)

    def forward(self, is_tuning: bool) -> Tensor:
        """[S or 1, rows, columns]"""
        if self.shared is None or self.own is None:
            return next(self.parameters())
        # The resting part gets a gradient of zero, not none, which several processes would refuse.
        learning, resting = (self.own, self.shared) if is_tuning else (self.shared, self.own)
        return learning + resting.detach() + 0 * resting


class TiedNetwork(nn.Module):
    def __init__(self, config: WindowDnnConfig, slots: int, inputs: int) -> None:
        super().__init__()
        sizes = (inputs, *config.hidden)
        self.weights = nn.ModuleList(SlotWeights(config, slots, rows, columns) for rows, columns in pairwise(sizes))
        self.biases = nn.ModuleList(SlotWeights(config, slots, 1, size) for size in config.hidden)
        self.output = SlotWeights(config, slots, sizes[-1], 1)
        self.none_of_these = SlotWeights(config, slots, 1, 1)
        # A feature that training seldom meets keeps its first weights, so those must be too small to matter.
        for weight in self.weights[0].parameters() if config.hidden else self.output.parameters():
            weight.data *= 0.1

    def forward(self, features: Tensor, is_candidate: Tensor, is_tuning: bool) -> Tensor:
        """features [B, S, C, X], is_candidate [B, S, C] -> log probabilities [B, S, 1 + C], "none of these" first."""
        turns, slots, candidates, _ = features.shape
        hidden = features.transpose(0, 1).flatten(1, 2)  # [S, B * C, X]
        for weight, bias in zip(self.weights, self.biases, strict=True):
            hidden = (hidden @ weight(is_tuning) + bias(is_tuning)).tanh()
        energies = (hidden @ self.output(is_tuning)).view(slots, turns, candidates).transpose(0, 1)
        none = self.none_of_these(is_tuning)[:, 0].expand(turns, slots, 1)
        return torch.cat([none, energies.masked_fill(~is_candidate, RULED_OUT)], -1).log_softmax(-1)


class WindowDnnNetwork(nn.Module):
    def __init__(self, config: WindowDnnConfig, goals: int, requestable: int, inputs: int) -> None:
        super().__init__()
        self.goals, self.requests = TiedNetwork(config, goals, inputs), TiedNetwork(config, requestable, inputs)
        self.is_tuning = False

    def forward(self, goals: Tensor, is_candidate: Tensor, requests: Tensor) -> tuple[Tensor, Tensor]:
        """requests [B, requestable slots, 1, X] gives log probabilities [B, requestable slots, 2]."""
        always = torch.ones(requests.shape[:3], dtype=torch.bool, device=requests.device)
        # The network is tiny, and its probabilities are its product, so bf16 would only blunt them.
        with torch.autocast(goals.device.type, enabled=False):
            return self.goals(goals, is_candidate, self.is_tuning), self.requests(requests, always, self.is_tuning)
