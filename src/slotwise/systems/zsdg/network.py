"""The recognition network, the hierarchical encoder and the pointer-sentinel decoder."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from slotwise.systems.copying import PAD, Embedding, Step, by_word, likelihood
from slotwise.systems.layers import RULED_OUT, ByteDropout
from slotwise.systems.recurrent import Bidirectional, final_states
from slotwise.systems.zsdg.config import ZsdgConfig


class Sources(NamedTuple):
    """B contexts, or annotations, made of the batch's U different utterances."""

    domains: Tensor  # [B], as words
    words: Tensor  # [U, L]
    confidences: Tensor  # [U]
    utterances: Tensor  # [B, N], each context's
    places: Tensor  # [B, S], where each word of a context lies in `words`, flattened
    owners: Tensor  # [B, S], where its utterance lies in `utterances`, flattened
    numbers: Tensor  # [B, S], what copying it gives


class Replies(NamedTuple):
    """R replies, whose W words at most are gathered for each context, so that little is padding."""

    last: Tensor  # [R], where the utterance that each answers lies in `utterances`, flattened
    own: Tensor  # [R], the reply itself among the U utterances
    contexts: Tensor  # [R], which of the B each belongs to
    inputs: Tensor  # [R, T]
    steps: Tensor  # [B, W], where each word's step lies in `inputs`, flattened
    reach: Tensor  # [B, W], how many of the context's words came before its reply
    targets: Tensor  # [B, W]


class Encoded(NamedTuple):
    recognised: Tensor  # [U, D], each utterance's latent action
    actions: Tensor  # [B * N, D], the latent action of a reply after each utterance
    memory: Tensor  # [B, S, D]


class ActionMatcher(nn.Module):
    def __init__(self, config: ZsdgConfig, words: int) -> None:
        super().__init__()
        self.config, width = config, 2 * config.hidden
        self.embedding = Embedding(words, config.word_width)
        # A word that only the seeds have then starts out much like an unknown one, and moves only as they teach.
        nn.init.normal_(self.embedding.weight, std=0.1)
        self.domain_bias = nn.Linear(config.word_width, words, bias=False)
        self.dropout = ByteDropout(config.dropout)
        self.recognition = Bidirectional(config.word_width + 1, config.hidden, nn.GRU)
        self.context = nn.LSTM(width, width, batch_first=True)
        self.policy = nn.Linear(width, width)
        self.decoder = nn.LSTM(2 * config.word_width, width, batch_first=True)
        self.query = nn.Linear(width, width)
        self.sentinel = nn.Linear(width, 1) if config.copying else None
        self.generate = nn.Sequential(nn.Linear(2 * width, width), nn.Tanh(), self.dropout, nn.Linear(width, words))

    def forward(self, sources: Sources, replies: Replies, are_seeds: bool) -> Tensor:
        """The summed loss of replies to contexts, or of seeds given their annotations."""
        config, encoded = self.config, self.encode(sources, are_seeds)
        actions = encoded.actions[replies.last]
        inputs = self._read(replies.inputs, sources.domains[replies.contexts])
        states = self.decoder(inputs, (actions[None], actions[None]))[0]
        choices = self._choices(_rows(states, replies.steps), encoded.memory, replies.reach, sources.domains)
        copied = sources.numbers[:, : None if config.copying else 0]
        loss = -likelihood(choices, copied, replies.targets).sum()
        if config.copying:
            loss = loss + config.pointer_weight * _pointer_loss(choices, copied, replies)
        if config.action_matching:
            distances = (actions - encoded.recognised[replies.own]).float().square().mean(1)
            loss = loss + config.matching_weight * distances.sum()
        return loss

    def encode(self, sources: Sources, are_seeds: bool = False) -> Encoded:
        lengths = (sources.words != PAD).sum(1)
        embedded = self.dropout(self.embedding(sources.words))
        confidences = sources.confidences[:, None, None].expand(-1, embedded.shape[1], 1).to(embedded)
        states = self.recognition(torch.cat([embedded, confidences], -1), lengths)  # [U, L, D]
        recognised, memory = final_states(states, lengths), _rows(states, sources.places)
        utterances = _rows(recognised, sources.utterances)  # [B, N, D]
        if are_seeds:
            return Encoded(recognised, utterances.flatten(0, 1), memory)
        turns = self.context(self.dropout(utterances))[0]
        return Encoded(recognised, self.policy(turns).flatten(0, 1), memory + _rows(turns, sources.owners))

    def stepper(self, sources: Sources, last: Tensor) -> Step:
        """For one reply to each context, decoded greedily. `last` [B] is as in `Replies`."""
        encoded = self.encode(sources)
        state = (encoded.actions[last][None],) * 2
        reach = (sources.numbers != PAD).sum(1, keepdim=True)

        def step(words: Tensor, _: Tensor) -> Tensor:
            nonlocal state
            output, state = self.decoder(self._read(words[:, None], sources.domains), state)
            choices = self._choices(output, encoded.memory, reach, sources.domains)[:, 0]
            return by_word(choices, sources.numbers[:, : None if self.config.copying else 0])

        return step

    def _read(self, words: Tensor, domains: Tensor) -> Tensor:
        """words [R, T], domains [R] -> [R, T, 2 * E]"""
        both = torch.stack([words, domains[:, None].expand_as(words)], -1)
        return self.dropout(self.embedding(both).flatten(2))  # type: ignore[no-any-return]

    def _choices(self, states: Tensor, memory: Tensor, reach: Tensor, domains: Tensor) -> Tensor:
        """states [B, W, D], memory [B, S, D], reach [B, W], domains [B] -> log probabilities [B, W, V (+ S)]"""
        scores = self.query(states) @ memory.transpose(1, 2)
        scores = scores.masked_fill(torch.arange(memory.shape[1], device=reach.device) >= reach[..., None], RULED_OUT)
        seen = scores.softmax(-1) @ memory
        logits = self.generate(torch.cat([states, seen], -1)) + self.domain_bias(self.embedding(domains))[:, None]
        generated: Tensor = logits.float().log_softmax(-1)
        if self.sentinel is None:
            return generated
        pointed = torch.cat([self.sentinel(states), scores], -1).float().log_softmax(-1)
        return torch.cat([generated + pointed[..., :1], pointed[..., 1:]], -1)


def _pointer_loss(choices: Tensor, source: Tensor, replies: Replies) -> Tensor:
    size = choices.shape[2] - source.shape[1]
    pointed = choices[..., size:].masked_fill(source[:, None] != replies.targets[..., None], RULED_OUT).logsumexp(-1)
    is_copyable = pointed > RULED_OUT / 2
    return -(torch.where(is_copyable, pointed, choices[..., :size].logsumexp(-1)) * (replies.targets != PAD)).sum()


def _rows(states: Tensor, places: Tensor) -> Tensor:
    """states [..., D] are flattened, and places [B, N] pick from them -> [B, N, D]"""
    return nn.functional.embedding(places, states.flatten(0, -2))
