"""NBT's network.

Shapes: B utterances, T words, C candidates of one slot, D the vectors' width, W the representations'.
"""

from collections.abc import Sequence
from typing import cast

import torch
from torch import Tensor, nn

from slotwise.systems.classic.candidates import Sequences
from slotwise.systems.layers import ByteDropout
from slotwise.systems.nbt.config import NbtConfig
from slotwise.systems.recurrent import padding

ORDERS = (1, 2, 3)

_SHARPNESS = 8
# Sums over a whole turn are large, and are scaled down so that one step of Adam does not saturate the sigmoids.
_DAMPING = 0.2


class SlotNetwork(nn.Module):
    def __init__(self, config: NbtConfig, vector_width: int) -> None:
        super().__init__()
        self.is_cnn = config.utterance_encoder == "cnn"
        self.ngrams = nn.ModuleList(nn.Linear(order * vector_width, config.width) for order in ORDERS)
        self.candidate = nn.Linear(vector_width, config.width)
        self.direct, self.request, self.confirmation = (nn.Linear(config.width, config.hidden) for _ in range(3))
        self.decision = nn.Linear(config.hidden, 1)
        self.dropout = ByteDropout(config.dropout)

    @torch.no_grad()
    def start_matching(self, slot: Tensor, values: Tensor) -> None:
        """Give each value [C, D] one unit of r that detects its words, and the same unit of c that detects it.

        From random weights, r * c takes thousands of steps to begin to compare the two.
        """
        values = values[: self.candidate.out_features // 2]
        units, gain = len(values), _SHARPNESS / values.shape[1] ** 0.5
        layers = cast(list[nn.Linear], list(self.ngrams))
        for layer in layers:
            layer.weight[:units] *= 0.1
            layer.bias[:units] = 0 if self.is_cnn else -_SHARPNESS / 2
        layers[0].weight[:units] = gain * values / (1 if self.is_cnn else _DAMPING)
        layers[0].bias[:units] = -_SHARPNESS / (4 if self.is_cnn else 2)
        self.candidate.weight[:units] = 2 * gain * values
        self.candidate.bias[:units] = -2 * _SHARPNESS * (values @ slot + 0.75)
        readers = self.direct.out_features // 4
        self.direct.weight[:readers, :units] += 1 if self.is_cnn else 4
        self.direct.bias[:readers] = -2
        self.decision.weight[:, :readers] = _SHARPNESS / readers
        self.decision.bias.fill_(-1.75 * _SHARPNESS)

    def forward(
        self, ngrams: Sequence[Tensor], is_padding: Tensor, pairs: Tensor, asked: Tensor, offered: Tensor
    ) -> Tensor:
        """pairs [C, D] is c_s + c_v, asked [B] is c_s . t_q, and offered [B, C] is (c_s . t_s)(c_v . t_v) -> [B, C]"""
        if self.is_cnn:
            filtered = [
                layer(grams).masked_fill(is_padding, 0) for layer, grams in zip(self.ngrams, ngrams, strict=True)
            ]
            parts = [each.amax(1).relu() for each in filtered]
        else:
            parts = [layer(grams).sigmoid() for layer, grams in zip(self.ngrams, ngrams, strict=True)]
        r = self.dropout(torch.stack(parts).sum(0))  # [B, W]
        c = self.candidate(pairs).sigmoid()  # [C, W]
        # The gates are scalars, so each gated layer is applied to r once, and not once for each candidate.
        m_r = asked[:, None] * (r @ self.request.weight.T) + self.request.bias  # [B, hidden]
        m_c = offered[..., None] * (r @ self.confirmation.weight.T)[:, None] + self.confirmation.bias
        hidden = self.direct(r[:, None] * c).sigmoid() + m_r.sigmoid()[:, None] + m_c.sigmoid()  # [B, C, hidden]
        return self.decision(hidden)[..., 0]  # type: ignore[no-any-return]


class NbtNetwork(nn.Module):
    def __init__(self, config: NbtConfig, vector_width: int, slots: int) -> None:
        super().__init__()
        self.is_cnn = config.utterance_encoder == "cnn"
        self.slots = nn.ModuleList(SlotNetwork(config, vector_width) for _ in range(slots))

    def start_matching(self, candidates: Sequence[tuple[Tensor, Tensor]]) -> None:
        for network, (slot, values) in zip(self.slots, candidates, strict=True):
            cast(SlotNetwork, network).start_matching(slot, values)

    def forward(
        self,
        utterances: Sequences,
        requests: Tensor,
        confirmed_slots: Tensor,
        confirmed_values: Tensor,
        candidates: Sequence[tuple[Tensor, Tensor]],
    ) -> Tensor:
        """requests [B, D]; confirmed_* [B, pairs, D]; for each slot, its vector [D] and its values' [C, D]."""
        words, lengths = utterances
        count, width = words.shape[1:]
        scale = width**0.5  # Gives the vectors' elements the size that layers are initialised for.
        # Zeros follow the last word, so that even one word has n-grams of every order.
        padded = nn.functional.pad(words * scale, (0, 0, 0, max(ORDERS) - 1))
        ngrams = [torch.cat([padded[:, shift : shift + count] for shift in range(order)], -1) for order in ORDERS]
        if not self.is_cnn:
            ngrams = [
                grams.sum(1) * _DAMPING / order**2 for order, grams in zip(ORDERS, ngrams, strict=True)
            ]  # each [B, order * D]
        is_padding = padding(lengths, count)[..., None]
        logits = []
        for network, (slot, values) in zip(self.slots, candidates, strict=True):
            offered = ((confirmed_slots @ slot)[..., None] * (confirmed_values @ values.T)).sum(1)
            logits.append(network(ngrams, is_padding, (slot + values) * scale, requests @ slot, offered))
        return torch.cat(logits, 1)
