"""A bidirectional LSTM over padded sequences."""

import torch
from torch import Tensor, nn

from slotwise.systems.layers import take


class BiLstm(nn.Module):
    """Two plain LSTMs, one over each sequence reversed: PyTorch's packed sequences forgo the fused CPU kernel."""

    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__()
        self.forwards = nn.LSTM(inputs, hidden, batch_first=True)
        self.backwards = nn.LSTM(inputs, hidden, batch_first=True)

    def forward(self, words: Tensor, lengths: Tensor) -> Tensor:
        """words [B, T, D], lengths [B] -> [B, T, 2 * hidden], of which the padded places mean nothing."""
        places = torch.arange(words.shape[1], device=words.device)
        mirror = (lengths[:, None] - 1 - places).clamp(min=0)  # [B, T]
        return torch.cat([self.forwards(words)[0], take(self.backwards(take(words, mirror))[0], mirror)], -1)


def padding(lengths: Tensor, longest: int) -> Tensor:
    """lengths [B] -> [B, T], true beyond each sequence's end."""
    return torch.arange(longest, device=lengths.device) >= lengths[:, None]
