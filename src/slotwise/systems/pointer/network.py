"""The pointer tracker's two networks.

Shapes: B histories, T words, S goal slots, R requestable slots, H the hidden size.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from slotwise.systems.layers import RULED_OUT, ByteDropout, take
from slotwise.systems.pointer.config import PointerConfig
from slotwise.systems.recurrent import Bidirectional, final_states, padding

NONE, ANY, OTHER = range(3)
ZEROS = 0  # The word that pads, and that stands for a dropped or an unknown one.


class Histories(NamedTuple):
    words: Tensor
    """[B, T]"""
    speakers: Tensor
    """[B, T]"""
    lengths: Tensor
    """[B]"""


class Encoder(nn.Module):
    def __init__(self, config: PointerConfig, vocabulary: int) -> None:
        super().__init__()
        self.words = nn.Embedding(vocabulary, config.word_width, padding_idx=ZEROS)
        self.speakers = nn.Embedding(2, config.speaker_width)
        self.lstm = Bidirectional(config.word_width + config.speaker_width, config.hidden)
        self.dropout = ByteDropout(config.dropout)
        self.words.weight.data.mul_(0.3)

    def forward(self, histories: Histories) -> tuple[Tensor, Tensor, Tensor]:
        """The word vectors [B, T, D], the states [B, T, 2H], and the final ones [B, 2H]."""
        words = self.dropout(self.words(histories.words))
        states = self.lstm(torch.cat([words, self.speakers(histories.speakers)], -1), histories.lengths)
        return words, states, final_states(states, histories.lengths)


class Gate(nn.Module):
    def __init__(self, config: PointerConfig, vocabulary: int, goals: int, requestable: int) -> None:
        super().__init__()
        self.encoder, self.pools = Encoder(config, vocabulary), config.gate_pooling == "max"
        self.goals = goals
        self.output = nn.Linear((4 if self.pools else 2) * config.hidden, 3 * goals + 2 * requestable)
        self.dropout = ByteDropout(config.dropout)

    def forward(self, histories: Histories) -> tuple[Tensor, Tensor]:
        """Logits for each goal [B, S, 3] and each request [B, R, 2]."""
        _, states, final = self.encoder(histories)
        summary = [final]
        if self.pools:
            summary.append(states.masked_fill(padding(histories.lengths, states.shape[1])[..., None], -1).max(1).values)
        logits = self.output(self.dropout(torch.cat(summary, -1)))
        goals, requests = logits[:, : 3 * self.goals], logits[:, 3 * self.goals :]
        return goals.unflatten(1, (self.goals, 3)), requests.unflatten(1, (requests.shape[1] // 2, 2))


class Pointer(nn.Module):
    def __init__(self, config: PointerConfig, vocabulary: int, goals: int) -> None:
        super().__init__()
        self.encoder = Encoder(config, vocabulary)
        self.slots = nn.Parameter(torch.randn(goals, config.word_width))
        self.decoder = nn.LSTMCell(config.word_width, config.hidden)
        self.from_history = nn.Linear(2 * config.hidden, config.hidden)
        self.from_decoder = nn.Linear(config.hidden, config.hidden)
        self.score = nn.Linear(config.hidden, 1, bias=False)

    def forward(self, histories: Histories, starts: Tensor | None) -> tuple[Tensor, Tensor]:
        """Logits [B, S, T] for the start, and for the end given `starts` [B, S] or else the best start."""
        words, states, final = self.encoder(histories)
        turns, slots = len(words), len(self.slots)
        keys = self.from_history(states)[:, None]  # [B, 1, T, H]
        is_padding = padding(histories.lengths, words.shape[1])[:, None]

        def attend(decoded: Tensor) -> Tensor:
            scores: Tensor = self.score((keys + self.from_decoder(decoded).view(turns, slots, 1, -1)).tanh())
            return scores[..., 0].float().masked_fill(is_padding, RULED_OUT)

        forwards = final.chunk(2, -1)[0].repeat_interleave(slots, 0).float()  # [B * S, H]
        state = self.decoder(self.slots.repeat(turns, 1), (forwards, torch.zeros_like(forwards)))
        start_logits = attend(state[0])
        chosen = start_logits.argmax(-1) if starts is None else starts
        return start_logits, attend(self.decoder(take(words, chosen).flatten(0, 1), state)[0])


class PointerNetwork(nn.Module):
    def __init__(self, config: PointerConfig, vocabulary: int, goals: int, requestable: int) -> None:
        super().__init__()
        self.gate, self.pointer = Gate(config, vocabulary, goals, requestable), Pointer(config, vocabulary, goals)

    def forward(self, histories: Histories, starts: Tensor | None = None) -> tuple[Tensor, ...]:
        return *self.gate(histories), *self.pointer(histories, starts)
