"""Greedy decoding of many sequences at once.

Each pass also reads a guess at what follows, taken from a draft, and keeps as much of it as the network would have
written itself. The output is that of plain greedy decoding, whatever the draft.
"""

from collections import OrderedDict
from collections.abc import Sequence
from itertools import accumulate, islice
from threading import Lock
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from slotwise.systems.shared.causal.network import Network
from slotwise.systems.shared.causal.products import Fp32Linear
from slotwise.systems.shared.causal.text import TAG

_GROWTH = 64
_KEPT_BYTES = 2**30


class Cache:
    """Of one sequence."""

    def __init__(self, network: Network) -> None:
        shape = network.shape
        self.tokens: list[int] = []
        self.pairs = network.words.new_empty(shape.layers, 2, shape.heads, 0, shape.width // shape.heads)

    def make_room(self, length: int) -> None:
        if length > self.pairs.shape[3]:
            held: Tensor = self.pairs[:, :, :, : len(self.tokens)]
            self.pairs = held.new_empty(*held.shape[:3], length + _GROWTH, held.shape[4])
            self.pairs[:, :, :, : len(self.tokens)] = held


class CachePool:
    """Caches between uses, each under the tokens that it begins with. One that is taken is the taker's alone."""

    def __init__(self) -> None:
        self._caches: OrderedDict[tuple[int, ...], Cache] = OrderedDict()
        self._lock = Lock()

    def take(self, beginning: Sequence[int]) -> Cache | None:
        with self._lock:
            return self._caches.pop(tuple(beginning), None)

    def put(self, beginning: Sequence[int], cache: Cache) -> None:
        with self._lock:
            self._caches[tuple(beginning)] = cache
            excess = sum(each.pairs.nbytes for each in self._caches.values()) - _KEPT_BYTES
            while excess > 0:
                excess -= self._caches.popitem(last=False)[1].pairs.nbytes


class CachedAttention:
    """Each sequence's `sizes` new tokens attend to its cache, and join it. Taken one by one, none is copied."""

    def __init__(self, caches: Sequence[Cache], sizes: Sequence[int]) -> None:
        self._runs = []
        for cache, size, end in zip(caches, sizes, accumulate(sizes), strict=True):
            held = len(cache.tokens)
            mask = None
            if size > 1:
                mask = torch.ones(size, held + size, dtype=torch.bool, device=cache.pairs.device).tril(held)
            self._runs.append((cache.pairs[:, :, None, :, : held + size], held, slice(end - size, end), mask))

    def __call__(self, layer: int, projected: Tensor) -> Tensor:
        by_head = projected.float().permute(1, 2, 0, 3)[:, None]  # [3, 1, heads, N, D / heads]
        mixed = []
        with torch.autocast(projected.device.type, enabled=False):
            for pairs, held, own, mask in self._runs:
                pair = pairs[layer]
                pair[:, :, :, held:] = by_head[1:, :, :, own]
                mixed.append(functional.scaled_dot_product_attention(by_head[0, :, :, own], pair[0], pair[1], mask))
        return torch.cat(mixed, dim=2)[0].transpose(0, 1).flatten(1)


class PaddedAttention:
    """The same for all sequences in one padded batch, since a GPU's time goes on starting small operations."""

    def __init__(self, caches: Sequence[Cache], sizes: Sequence[int]) -> None:
        self._caches, self._sizes = caches, list(sizes)
        self._held = torch.cat([cache.pairs[:, :, :, : len(cache.tokens)] for cache in caches], dim=3)
        self._new: list[Tensor] = []
        held, new = torch.tensor([len(cache.tokens) for cache in caches])[:, None], torch.tensor(sizes)[:, None]
        queries, keys = torch.arange(max(sizes)), torch.arange(int((held + new).max()))
        # Rows of all held tokens followed by all new ones. Padding repeats a sequence's last token.
        first_held, first_new = held.cumsum(0) - held, new.cumsum(0) - new
        new_keys = held.sum() + first_new + (keys - held).minimum(new - 1)
        self._queries, self._keys, self._mask, self._real = (
            each.to(self._held.device)
            for each in (
                first_new + queries.minimum(new - 1),  # [sequences, Q]
                torch.where(keys < held, first_held + keys, new_keys),  # [sequences, K]
                keys <= (held + queries)[:, None, :, None],  # [sequences, 1, Q, K]
                (queries < new).flatten().nonzero()[:, 0],  # [N]
            )
        )

    def __call__(self, layer: int, projected: Tensor) -> Tensor:
        by_head = projected.float().permute(1, 2, 0, 3)  # [3, heads, N, D / heads]
        self._new.append(by_head[1:])
        if len(self._new) == len(self._held):
            for cache, own in zip(self._caches, torch.stack(self._new).split(self._sizes, dim=3), strict=True):
                cache.pairs.narrow(3, len(cache.tokens), own.shape[3]).copy_(own)
        keys, values = torch.cat([self._held[layer], by_head[1:]], dim=2)[:, :, self._keys].transpose(1, 2)
        queries = by_head[0][:, self._queries].transpose(0, 1)
        with torch.autocast(projected.device.type, enabled=False):
            mixed = functional.scaled_dot_product_attention(queries, keys, values, self._mask)
        return mixed.transpose(1, 2).flatten(2).flatten(0, 1).index_select(0, self._real)


# While the output is off the draft, a guess is a long shot, and each of its tokens costs time.
_LONG_SHOT = 2


class Job(NamedTuple):
    prompt: list[int]
    """What is written takes the tags of its last token."""
    stop: int
    limit: int
    draft: Sequence[int] = ()
    """What the output may well be, with its stop."""
    resume: tuple[int, ...] = ()
    """Lengths of the prompt's beginnings under which an earlier job may have kept its cache, likeliest first."""
    keep: int | None = None
    """The length of the beginning under which to keep this one's."""


class Decoder:
    def __init__(self, network: Network, shortlist: Sequence[int]) -> None:
        self.network = network
        self._shortlist, self._listed = list(shortlist), frozenset(shortlist)
        self._pool = CachePool()
        self._attention = CachedAttention if network.words.device.type == "cpu" else PaddedAttention
        with torch.no_grad():
            self._score = Fp32Linear(network.embed(self._tensor(shortlist)))

    @torch.inference_mode()
    def decode(self, jobs: Sequence[Job]) -> list[list[int] | None]:
        """Each job's output without its stop, or None if it did not stop within its limit and the window."""
        writers = [self._writer(job) for job in jobs]
        while going := [writer for writer in writers if not writer.finished]:
            self._step(going)
        for job, writer in zip(jobs, writers, strict=True):
            if job.keep is not None:
                self._pool.put(job.prompt[: job.keep], writer.cache)
        return [writer.written[:-1] if writer.stopped else None for writer in writers]

    def _writer(self, job: Job) -> "_Writer":
        kept = (self._pool.take(job.prompt[:length]) for length in job.resume)
        cache = next(filter(None, kept), None) or Cache(self.network)
        del cache.tokens[_agreeing(cache.tokens, job.prompt[:-1]) :]
        copyable = sorted({token % TAG for token in job.prompt} - self._listed)
        room = min(job.limit, self.network.shape.window - len(job.prompt))
        return _Writer(job, cache, room, copyable, self.network.embed(self._tensor(copyable)))

    def _step(self, writers: Sequence["_Writer"]) -> None:
        guesses = [writer.guess() for writer in writers]
        fed = [writer.unread + guess for writer, guess in zip(writers, guesses, strict=True)]
        positions: list[int] = []
        output_places: list[int] = []
        for writer, tokens, guess in zip(writers, fed, guesses, strict=True):
            start = len(writer.cache.tokens)
            writer.cache.make_room(start + len(tokens))
            positions += range(start, start + len(tokens))
            output_places += range(len(positions) - len(guess) - 1, len(positions))
        attention = self._attention([writer.cache for writer in writers], [len(tokens) for tokens in fed])
        flat = [token for tokens in fed for token in tokens]
        states = self.network(self._tensor(flat), self._tensor(positions), attention, self._tensor(output_places))

        with torch.autocast(states.device.type, enabled=False):
            scores = self._score(states)
            sizes = [len(guess) + 1 for guess in guesses]
            chosen = [
                torch.cat([listed, functional.linear(own, writer.copyable_outputs)], dim=1).argmax(1)
                for writer, own, listed in zip(writers, states.split(sizes), scores.split(sizes), strict=True)
            ]
        best, count = iter(torch.cat(chosen).tolist()), len(self._shortlist)  # A GPU is waited for only once.
        for writer, guess, size in zip(writers, guesses, sizes, strict=True):
            ids = [self._shortlist[i] if i < count else writer.copyable[i - count] for i in islice(best, size)]
            writer.accept(guess, ids)

    def _tensor(self, numbers: Sequence[int]) -> Tensor:
        return torch.tensor(numbers, dtype=torch.int64, device=self.network.words.device)


class _Writer:
    """One job under way."""

    def __init__(self, job: Job, cache: Cache, room: int, copyable: list[int], copyable_outputs: Tensor) -> None:
        self.cache, self.copyable, self.copyable_outputs = cache, copyable, copyable_outputs
        self.unread = job.prompt[len(cache.tokens) :]
        self.written: list[int] = []
        self._room = room
        self._tags = job.prompt[-1] // TAG * TAG
        self._stop = job.stop % TAG + self._tags
        self._draft = [token % TAG + self._tags for token in job.draft]
        self._place, self._on_draft = 0, True

    @property
    def stopped(self) -> bool:
        return self.written[-1:] == [self._stop]

    @property
    def finished(self) -> bool:
        return self.stopped or len(self.written) >= self._room

    def guess(self) -> list[int]:
        # The draft's stop is never read: the token before it tells whether it comes.
        ahead = self._draft[self._place : -1][: None if self._on_draft else _LONG_SHOT]
        return ahead[: self._room - len(self.written) - 1]

    def accept(self, guess: list[int], best_ids: list[int]) -> None:
        best = [id_ + self._tags for id_ in best_ids]
        if self._stop in best:
            del best[best.index(self._stop) + 1 :]
        right = _agreeing(guess, best[:-1])
        self.cache.tokens += self.unread + guess[:right]
        self.written += best[: right + 1]
        self.unread = [best[right]]
        self._place += right
        self._on_draft = best[right] in self._draft[self._place :]
        if self._on_draft:
            self._place = self._draft.index(best[right], self._place) + 1


def _agreeing(first: Sequence[int], second: Sequence[int]) -> int:
    """The length of their common beginning."""
    differing = (place for place, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differing, min(len(first), len(second)))
