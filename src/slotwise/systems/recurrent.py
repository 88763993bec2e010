"""A bidirectional recurrent network over padded sequences."""

import torch
from torch import Tensor, nn

from slotwise.systems.layers import take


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
