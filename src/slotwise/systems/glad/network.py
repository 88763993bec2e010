"""GLAD's network.

Shapes: B utterances, A distinct acts, K acts of one turn, C candidates of one slot, T words, H twice the hidden size.
"""

from collections.abc import Iterator, Sequence
from typing import cast

import torch
from torch import Tensor, nn

from slotwise.systems.classic.candidates import Sequences
from slotwise.systems.glad.config import GladConfig
from slotwise.systems.layers import RULED_OUT, ByteDropout
from slotwise.systems.recurrent import Bidirectional, padding


class LstmAndAttention(nn.Module):
    def __init__(self, inputs: int, config: GladConfig) -> None:
        super().__init__()
        self.lstm = Bidirectional(inputs, config.hidden)
        self.attention = nn.Linear(2 * config.hidden, 1)

    def pool(self, states: Tensor, is_padding: Tensor) -> Tensor:
        weights = self.attention(states)[..., 0].masked_fill(is_padding, RULED_OUT).softmax(-1)
        return (weights[:, None] @ states)[:, 0]  # type: ignore[no-any-return]


class GlobalLocalEncoder(nn.Module):
    def __init__(self, inputs: int, config: GladConfig, slots: int) -> None:
        super().__init__()
        self.shared = LstmAndAttention(inputs, config) if config.modules != "local" else None
        self.own = nn.ModuleList(
            LstmAndAttention(inputs, config) for _ in range(slots if config.modules != "global" else 0)
        )
        self.mixture = nn.Parameter(torch.zeros(slots)) if config.modules == "both" else None
        self.dropout = ByteDropout(config.dropout)

    def forward(self, sequences: Sequences, rows: Sequence[slice]) -> Iterator[tuple[Tensor, Tensor]]:
        """For each slot, the states [N, T, H] and summaries [N, H] of its rows. The shared LSTM runs once for all."""
        words, lengths = self.dropout(sequences.vectors), sequences.lengths
        is_padding = padding(lengths, words.shape[1])
        shared = self.shared and (self.shared, self.shared.lstm(words, lengths))
        for slot, its in enumerate(rows):
            parts = [(shared[0], shared[1][its])] if shared else []
            if self.own:
                own = cast(LstmAndAttention, self.own[slot])
                parts.append((own, own.lstm(words[its], lengths[its])))
            states = self.dropout(self._mixed(slot, [each for _, each in parts]))
            yield states, self._mixed(slot, [module.pool(states, is_padding[its]) for module, _ in parts])

    def _mixed(self, slot: int, parts: Sequence[Tensor]) -> Tensor:
        """The global part and the local one, or whichever there is."""
        if self.mixture is None:
            return parts[0]
        beta = self.mixture[slot].sigmoid()
        return (1 - beta) * parts[0] + beta * parts[1]


class GladNetwork(nn.Module):
    def __init__(self, inputs: int, config: GladConfig, slots: int) -> None:
        super().__init__()
        self.utterance, self.act, self.value = (GlobalLocalEncoder(inputs, config, slots) for _ in range(3))
        self.utterance_score = nn.Linear(2 * config.hidden, 1)
        self.act_weight = nn.Parameter(torch.tensor(0.5))

    def forward(
        self, utterances: Sequences, acts: Sequences, act_rows: Tensor, values: Sequences, groups: Sequence[slice]
    ) -> Tensor:
        """act_rows [B, K] picks each turn's acts, padded with -1; `groups` picks each slot's values -> [B, all C]"""
        everything = [slice(None)] * len(groups)
        is_padding = padding(utterances.lengths, utterances.vectors.shape[1])[:, None]  # [B, 1, T]
        encoded = zip(
            self.utterance(utterances, everything), self.act(acts, everything), self.value(values, groups), strict=True
        )
        logits = []
        for (h_utterance, c_utterance), (_, c_acts), (_, c_values) in encoded:
            # w . sum(p * H) is sum(p * (w . H)), which spares a vector for each utterance and candidate.
            attention = (c_values @ h_utterance.transpose(1, 2)).masked_fill(is_padding, RULED_OUT).softmax(-1)
            y_utterance = (attention @ self.utterance_score(h_utterance))[..., 0]  # [B, C]

            turn_acts = c_acts[act_rows]  # [B, K, H]
            relevance = (turn_acts @ c_utterance[..., None])[..., 0].masked_fill(act_rows < 0, RULED_OUT)
            y_acts = (relevance.softmax(-1)[:, None] @ turn_acts)[:, 0] @ c_values.T  # [B, C]
            logits.append(y_utterance + self.act_weight * y_acts)
        return torch.cat(logits, 1)
