"""GLAD: "Global-Locally Self-Attentive Dialogue State Tracker" (Zhong, Xiong and Socher 2018).

The utterance, each system act and each candidate are encoded by a BiLSTM with self-attention that all slots share,
mixed with one that is the slot's own. One scorer asks whether the utterance says the candidate, and another whether
it accepts a system act that does. Requests are one more slot.

Departures from the paper:
- The default word vectors come from a pretrained encoder, and the letter n-grams' are hashed, where the paper has GloVe
  and pretrained n-grams.
- Candidates are the schema's and the training labels'. The released code takes them from the test labels too.
- The loss is summed over a slot's values, not averaged.
- Ratings are averaged over recognition hypotheses by their probabilities.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Literal, cast

import numpy as np
import torch
from pydantic import NonNegativeInt, PositiveInt
from torch import Tensor, nn

from slotwise.dialogue import DialogueAct
from slotwise.language.tokens import value_words, words_of
from slotwise.systems.shared.base import Dropout
from slotwise.systems.shared.candidates import (
    CandidatesConfig,
    CandidatesLearner,
    CandidatesTracker,
    Exchange,
    Sequences,
    slot_words,
)
from slotwise.systems.shared.layers import RULED_OUT, Bidirectional, ByteDropout, padding
from slotwise.systems.shared.ontology import REQUEST, Ontology
from slotwise.systems.shared.vectors import Vector, WordVectors, spelling_vector


class GladConfig(CandidatesConfig):
    modules: Literal["both", "global", "local"] = "both"
    """The paper's ablations keep only the shared modules, or only each slot's own."""
    hidden: PositiveInt = 200
    """Of an LSTM, in each direction."""
    letter_width: NonNegativeInt = 100
    """Of the vector that a word gets from its spelling, beside its word vector."""
    dropout: Dropout = 0.2


# Shapes: B utterances, A distinct acts, K acts of one turn, C candidates of one slot, T words, H twice the hidden size.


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
        self.slots = slots
        self.shared = LstmAndAttention(inputs, config) if config.modules != "local" else None
        self.own = nn.ModuleList(
            LstmAndAttention(inputs, config) for _ in range(slots if config.modules != "global" else 0)
        )
        self.mixture = nn.Parameter(torch.zeros(slots)) if config.modules == "both" else None
        self.dropout = ByteDropout(config.dropout)

    def forward(self, sequences: Sequences, rows: Sequence[slice] = ()) -> Iterator[tuple[Tensor, Tensor]]:
        """For each slot, the states [N, T, H] and summaries [N, H] of its rows, or all. The shared LSTM runs once."""
        words, lengths = self.dropout(sequences.vectors), sequences.lengths
        is_padding = padding(lengths, words.shape[1])
        shared = self.shared and (self.shared, self.shared.lstm(words, lengths))
        for slot, its in enumerate(rows or [slice(None)] * self.slots):
            parts = [(shared[0], shared[1][its])] if shared else []
            if self.own:
                own = cast(LstmAndAttention, self.own[slot])
                parts.append((own, own.lstm(words[its], lengths[its])))
            states = self.dropout(self._mixed(slot, [each for _, each in parts]))
            yield states, self._mixed(slot, [module.pool(states, is_padding[its]) for module, _ in parts])

    def summaries(self, sequences: Sequences, rows: Sequence[slice] = ()) -> Iterator[Tensor]:
        return (summary for _, summary in self(sequences, rows))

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
        return self.rate(utterances, self.act.summaries(acts), act_rows, self.value.summaries(values, groups))

    def rate(self, utterances: Sequences, acts: Iterable[Tensor], act_rows: Tensor, values: Iterable[Tensor]) -> Tensor:
        """As `forward`, from each slot's summaries of the acts [A, H] and of its values [C, H]."""
        is_padding = padding(utterances.lengths, utterances.vectors.shape[1])[:, None]  # [B, 1, T]
        logits = []
        for (h_utterance, c_utterance), c_acts, c_values in zip(self.utterance(utterances), acts, values, strict=True):
            # w . sum(p * H) is sum(p * (w . H)), which spares a vector for each utterance and candidate.
            attention = (c_values @ h_utterance.transpose(1, 2)).masked_fill(is_padding, RULED_OUT).softmax(-1)
            y_utterance = (attention @ self.utterance_score(h_utterance))[..., 0]  # [B, C]

            turn_acts = c_acts[act_rows]  # [B, K, H]
            relevance = (turn_acts @ c_utterance[..., None])[..., 0].masked_fill(act_rows < 0, RULED_OUT)
            y_acts = (relevance.softmax(-1)[:, None] @ turn_acts)[:, 0] @ c_values.T  # [B, C]
            logits.append(y_utterance + self.act_weight * y_acts)
        return torch.cat(logits, 1)


START, END, SENTINEL = "<sos>", "<eos>", "<sentinel>"

# The paper's GloVe vectors are about this long.
_LENGTH = 7
_KEPT_ACTS = 1000


class GladTracker(CandidatesTracker[GladConfig]):
    network: GladNetwork

    def __init__(self, config: GladConfig, ontology: Ontology, acts: Sequence[str], vectors: WordVectors) -> None:
        super().__init__(config, ontology, acts, vectors)
        self.embed = lru_cache(maxsize=1 << 16)(self._word_and_letters)
        self._values = lru_cache(maxsize=32)(self._value_sequences)
        self.network = GladNetwork(vectors.width + config.letter_width, config, len(ontology.groups))
        self.forget()

    def forget(self) -> None:
        """Drop the summaries of values and acts, which hold only while the weights stay as they are."""
        self._value_summaries = lru_cache(maxsize=8)(self._summarise_values)
        self._act_summaries: dict[tuple[str, ...], Tensor] = {}

    def logits(self, exchanges: Sequence[Exchange], ontology: Ontology) -> Tensor:
        """Only the utterances are encoded afresh."""
        acts, act_rows = self._distinct_acts(exchanges, ontology)
        utterances = self._bracketed(each.words for each in exchanges)
        return self.network.rate(utterances, self._summarise_acts(acts), act_rows, self._value_summaries(ontology))

    def inputs(self, exchanges: Sequence[Exchange], ontology: Ontology) -> tuple[object, ...]:
        acts, act_rows = self._distinct_acts(exchanges, ontology)
        return (
            self._bracketed(each.words for each in exchanges),
            self._bracketed(acts),
            act_rows,
            Sequences(*map(self.tensor, self._values(ontology))),
            list(ontology.groups.values()),
        )

    def _distinct_acts(self, exchanges: Sequence[Exchange], ontology: Ontology) -> tuple[list[tuple[str, ...]], Tensor]:
        """Their words, and the numbers [B, K] of each turn's."""
        # The sentinel is an act of every turn, to which attention can turn when no real one matters.
        numbers: dict[tuple[str, ...], int] = {(SENTINEL,): 0}
        rows = [
            {0, *(numbers.setdefault(_act_words(act, ontology), len(numbers)) for act in each.system_acts)}
            for each in exchanges
        ]
        most = max(map(len, rows))
        return list(numbers), self.tensor([sorted(row) + [-1] * (most - len(row)) for row in rows])

    def _bracketed(self, phrases: Iterable[Sequence[str]]) -> Sequences:
        return self.sequences([(START, *words, END) for words in phrases])

    def _summarise_acts(self, acts: Sequence[tuple[str, ...]]) -> Tensor:
        """-> [slots, A, H]. Those not met lately are encoded together."""
        if len(known := self._act_summaries) > _KEPT_ACTS:
            known = self._act_summaries = {}
        if new := [act for act in acts if act not in known]:
            summaries = torch.stack(list(self.network.act.summaries(self._bracketed(new))), 1)
            known.update(zip(new, summaries, strict=True))
        return torch.stack([known[act] for act in acts], 1)

    def _summarise_values(self, ontology: Ontology) -> list[Tensor]:
        return list(self.network.value.summaries(self._value_sequences(ontology), list(ontology.groups.values())))

    def _value_sequences(self, ontology: Ontology) -> Sequences:
        phrases = [
            (REQUEST, "=", *slot_words(str(value), ontology), END)
            if slot == REQUEST
            else (*slot_words(slot, ontology), "=", *value_words(value), END)
            for slot, value in ontology.candidates
        ]
        return self.sequences(phrases)

    def _word_and_letters(self, word: str) -> Vector:
        letters = [spelling_vector(word, self.config.letter_width) / 2] if self.config.letter_width else []
        return np.asarray(_LENGTH * np.concatenate([self.vocabulary.of(word), *letters]), np.float32)


def _act_words(act: DialogueAct, ontology: Ontology) -> tuple[str, ...]:
    """`request food` or `inform food = thai`. A value that is no goal, such as a phone number, is left out."""
    slot = slot_words(act.slot, ontology) if act.slot in ontology.schema.slots else ()
    value = ("=", *value_words(act.value)) if act.value and act.slot in ontology.groups else ()
    return (*words_of(act.act.replace("-", " ").replace("_", " ")), *slot, *value)


class GladLearner(CandidatesLearner):
    tracker_type = GladTracker
    model: GladTracker

    def tracker(self) -> GladTracker:
        self.model.forget()
        return self.model
