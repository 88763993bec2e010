"""The two-stage CopyNet."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from slotwise.systems.copying import PAD, Embedding, Step, by_word, likelihood, shifted
from slotwise.systems.layers import RULED_OUT, ByteDropout, take
from slotwise.systems.recurrent import Bidirectional
from slotwise.systems.sequicity.config import SequicityConfig


class Memory(NamedTuple):
    states: Tensor  # [B, S, H]
    words: Tensor  # [B, S], the numbers of what is copied from each place


class Setting(NamedTuple):
    """All that a decoder is given."""

    start: Tensor  # [B, H]
    memories: Sequence[Memory]
    """It attends to each, and copies from the last."""
    signal: Tensor  # [B, K]

    def repeated(self, times: int) -> "Setting":
        memories = [Memory(*(part.repeat_interleave(times, 0) for part in memory)) for memory in self.memories]
        return Setting(self.start.repeat_interleave(times, 0), memories, self.signal.repeat_interleave(times, 0))


class Batch(NamedTuple):
    source: Tensor  # [B, S]
    span: Tensor  # [B, Z], numbered by the source
    copied: Tensor  # [B, Z], what the reply may copy from each place of the span
    signal: Tensor  # [B, K]


class AdditiveAttention(nn.Module):
    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.key = nn.Linear(hidden, hidden)
        self.query = nn.Linear(hidden, hidden, bias=False)
        self.score = nn.Linear(hidden, 1, bias=False)

    def forward(self, state: Tensor, keys: Tensor, memory: Memory) -> Tensor:
        """state [B, H], keys [B, S, H] from `key` -> [B, H]"""
        scores = self.score((keys + self.query(state)[:, None]).tanh())[..., 0]
        weights: Tensor = scores.masked_fill(memory.words == PAD, RULED_OUT).softmax(-1)
        return (weights[:, None] @ memory.states)[:, 0]


class CopyDecoder(nn.Module):
    def __init__(self, config: SequicityConfig, words: int, memories: int, signals: int) -> None:
        super().__init__()
        hidden = config.hidden
        self.attentions = [AdditiveAttention(hidden) for _ in range(memories)]
        self.attention = nn.ModuleList(self.attentions)
        self.cell = nn.GRUCell(config.word_width + memories * hidden + signals, hidden)
        self.generate = nn.Linear((1 + memories) * hidden, words)
        self.copy = nn.Linear(hidden, hidden) if config.copying else None
        self.dropout = ByteDropout(config.dropout / 2)

    def forward(self, setting: Setting, embedded: Tensor) -> Tensor:
        """embedded [B, T, E] -> each step's state, followed by what it attended to [B, T, (1 + memories) * H]"""
        keys, state, steps = self._keys(setting), setting.start, []
        for word in embedded.unbind(1):
            steps.append(self._advance(setting, keys, state, word))
            state = steps[-1][:, : state.shape[1]]
        return torch.stack(steps, 1)

    def likelihood(self, setting: Setting, steps: Tensor, targets: Tensor) -> Tensor:
        return likelihood(self._choices(setting, steps), self._source(setting), targets)

    def stepper(self, setting: Setting, embedding: Embedding) -> Step:
        keys, state = self._keys(setting), setting.start

        def step(words: Tensor, origins: Tensor) -> Tensor:
            nonlocal state
            taken = self._advance(setting, keys, state[origins], embedding(words))
            state = taken[:, : state.shape[1]]
            return by_word(self._choices(setting, taken[:, None])[:, 0], self._source(setting))

        return step

    def _keys(self, setting: Setting) -> list[Tensor]:
        return [each.key(memory.states) for each, memory in zip(self.attentions, setting.memories, strict=True)]

    def _advance(self, setting: Setting, keys: Sequence[Tensor], state: Tensor, word: Tensor) -> Tensor:
        seen = [each(state, *given) for each, *given in zip(self.attentions, keys, setting.memories, strict=True)]
        return torch.cat([self.cell(torch.cat([word, *seen, setting.signal], -1), state), *seen], -1)

    def _choices(self, setting: Setting, steps: Tensor) -> Tensor:
        """Generating and copying share one normaliser. -> [B, T, V + S]"""
        scores: Tensor = self.generate(self.dropout(steps))
        if self.copy:
            states, words = setting.memories[-1]
            places = steps[..., : states.shape[2]] @ self.copy(states).tanh().transpose(1, 2)
            scores = torch.cat([scores, places.masked_fill(words[:, None] == PAD, RULED_OUT)], -1)
        return scores.float().log_softmax(-1)

    def _source(self, setting: Setting) -> Tensor:
        return setting.memories[-1].words[:, : None if self.copy else 0]


class TwoStageCopyNet(nn.Module):
    def __init__(self, config: SequicityConfig, words: int) -> None:
        super().__init__()
        self.embedding = Embedding(words, config.word_width)
        self.dropout = ByteDropout(config.dropout)
        self.encoder = Bidirectional(config.word_width, config.hidden, nn.GRU)
        self.spans = CopyDecoder(config, words, 1, 0) if config.belief_span else None
        self.replies = CopyDecoder(config, words, 1 + config.belief_span, config.match_classes)

    def forward(self, batch: Batch, replies: Sequence[Tensor]) -> list[Tensor]:
        """The log probability of each word of the span [B, Z], and of each set of replies [B, T]."""
        second, of_span = self.second_stage(batch)
        steps = (self.replies(second, self._read(shifted(reply))) for reply in replies)
        return [of_span, *(self.replies.likelihood(second, *each) for each in zip(steps, replies, strict=True))]

    def first_stage(self, source: Tensor) -> Setting:
        lengths = (source != PAD).sum(1)
        states = self.encoder(self._read(source), lengths).unflatten(2, (2, -1)).sum(2)  # [B, S, H]
        return Setting(take(states, lengths[:, None] - 1)[:, 0], [Memory(states, source)], states[:, 0, :0])

    def second_stage(self, batch: Batch) -> tuple[Setting, Tensor]:
        """The reply decoder starts where the span's ends. Also gives the log probabilities of the span's words."""
        first = self.first_stage(batch.source)
        if self.spans is None:
            return first._replace(signal=batch.signal), first.signal
        steps = self.spans(first, self._read(shifted(batch.span)))
        # The state after a word has read it, and so can stand for it.
        states = steps[:, 1:, : first.start.shape[1]]
        start = take(states, (batch.copied != PAD).sum(1, keepdim=True) - 1)[:, 0]
        second = Setting(start, [*first.memories, Memory(states, batch.copied)], batch.signal)
        return second, self.spans.likelihood(first, steps, batch.span)

    def _read(self, words: Tensor) -> Tensor:
        return self.dropout(self.embedding(words))  # type: ignore[no-any-return]
