"""NBT: "Neural Belief Tracker: Data-Driven Dialogue State Tracking" (Mrkšić et al. 2017).

Each slot has its own network over frozen word vectors. It encodes the user's n-grams, by sums (DNN) or by convolutions
(CNN), and decides for each candidate value whether the turn expresses it, directly or by answering the system's request
or confirmation. Ratings are averaged over recognition hypotheses, and mixed with those of the turn before.

Departures from the paper:
- The default vectors come from a pretrained encoder, where the paper has Paragram-SL999.
- Every candidate of a turn is rated, and wrong ones are weighted down, where the paper samples them.
- A goal stays until another value is detected. Read literally, the paper's rule forgets it after one turn.
- The DNN's sums of n-grams are scaled down, the longer n-grams' the more, so that they do not saturate its sigmoids.
- Some units start as detectors of the slot's values, not at random.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, Literal, cast

import numpy as np
import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from slotwise.dialogue import Belief
from slotwise.dialogue.spoken import confirmed
from slotwise.language.tokens import value_words
from slotwise.systems.shared.base import Dropout
from slotwise.systems.shared.candidates import (
    CandidatesConfig,
    CandidatesLearner,
    CandidatesTracker,
    Exchange,
    Sequences,
    slot_words,
)
from slotwise.systems.shared.layers import ByteDropout, padding
from slotwise.systems.shared.ontology import REQUEST, Ontology
from slotwise.systems.shared.vectors import Vector, WordVectors


class NbtConfig(CandidatesConfig):
    utterance_encoder: Literal["cnn", "dnn"] = "cnn"
    width: PositiveInt = 300
    hidden: PositiveInt = 100
    dropout: Dropout = 0.25
    recency: Annotated[float, Field(gt=0.5, le=1)] = 0.9
    """The paper's lambda: the weight of this turn's rating against the belief so far."""
    positive_share: Annotated[float, Field(gt=0, lt=1)] | None = 0.02


# Shapes: B utterances, T words, C candidates of one slot, D the vectors' width, W the representations'.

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
            filtered = (layer(grams) for layer, grams in zip(self.ngrams, ngrams, strict=True))
            parts = [each.masked_fill(is_padding, 0).amax(1).relu() for each in filtered]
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
    def __init__(self, config: NbtConfig, vector_width: int, candidates: Sequence[tuple[Vector, Vector]]) -> None:
        super().__init__()
        self.is_cnn = config.utterance_encoder == "cnn"
        self.slots = nn.ModuleList(SlotNetwork(config, vector_width) for _ in candidates)
        for network, (slot, values) in zip(self.slots, candidates, strict=True):
            cast(SlotNetwork, network).start_matching(torch.tensor(slot), torch.tensor(values))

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
            ngrams = [grams.sum(1) * _DAMPING / order**2 for order, grams in zip(ORDERS, ngrams, strict=True)]
        is_padding = padding(lengths, count)[..., None]
        logits = []
        for network, (slot, values) in zip(self.slots, candidates, strict=True):
            offered = ((confirmed_slots @ slot)[..., None] * (confirmed_values @ values.T)).sum(1)
            logits.append(network(ngrams, is_padding, (slot + values) * scale, requests @ slot, offered))
        return torch.cat(logits, 1)


_NEGLIGIBLE = 0.01


class NbtTracker(CandidatesTracker[NbtConfig]):
    def __init__(self, config: NbtConfig, ontology: Ontology, acts: Sequence[str], vectors: WordVectors) -> None:
        super().__init__(config, ontology, acts, vectors)
        self.embed = vectors.of
        self._candidates = lru_cache(maxsize=32)(self._candidate_vectors)
        self.network = NbtNetwork(config, vectors.width, self._candidates(ontology))

    def inputs(self, exchanges: Sequence[Exchange], ontology: Ontology) -> tuple[object, ...]:
        acts = [[act for act in each.system_acts if act.slot in ontology.schema.slots] for each in exchanges]
        offered = list(map(confirmed, acts))
        requests = np.zeros((len(exchanges), self.vocabulary.width), np.float32)
        pairs = np.zeros((2, len(exchanges), max(1, *map(len, offered)), self.vocabulary.width), np.float32)
        for row, each in enumerate(acts):
            for key in {slot: None for act, slot, _ in each if act == "request"}:
                requests[row] += self._slot_vector(key, ontology)
            for place, (_, key, value) in enumerate(offered[row]):
                pairs[:, row, place] = self._slot_vector(key, ontology), self.vocabulary.phrase(value_words(value))
        candidates = [(self.tensor(slot), self.tensor(values)) for slot, values in self._candidates(ontology)]
        utterances = self.sequences([each.words for each in exchanges])
        return utterances, self.tensor(requests), *self.tensor(pairs), candidates

    def evidence(self, ratings: Vector, previous: Belief, ontology: Ontology) -> tuple[Vector, dict[str, object]]:
        """b_t = recency * p_t + (1 - recency) * b_t-1"""
        beliefs = self.config.recency * ratings
        for slot, value, earlier in previous.notes.get("beliefs", ()):
            if (number := ontology.number(slot, value)) is not None:
                beliefs[number] += (1 - self.config.recency) * earlier
        kept = [
            [*ontology.candidates[number], round(float(beliefs[number]), 3)]
            for number in np.flatnonzero(beliefs > _NEGLIGIBLE)
            if ontology.candidates[number].slot != REQUEST
        ]
        return beliefs, {"beliefs": kept}

    def _candidate_vectors(self, ontology: Ontology) -> list[tuple[Vector, Vector]]:
        vectors = [
            self._slot_vector(str(value), ontology) if slot == REQUEST else self.vocabulary.phrase(value_words(value))
            for slot, value in ontology.candidates
        ]
        return [(self._slot_vector(key, ontology), np.array(vectors[group])) for key, group in ontology.groups.items()]

    def _slot_vector(self, key: str, ontology: Ontology) -> Vector:
        return self.vocabulary.phrase([REQUEST] if key == REQUEST else slot_words(key, ontology))


class NbtLearner(CandidatesLearner):
    tracker_type = NbtTracker
