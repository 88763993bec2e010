"""Greedy decoding of many sequences at once.

Each pass also reads a guess at what follows, taken from a draft, and keeps as much of it as the network would have
written itself. The output is that of plain greedy decoding, whatever the draft.
"""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from slotwise.systems.causal.cache import Cache, CachedAttention, PaddedAttention, Shelf
from slotwise.systems.causal.network import Network
from slotwise.systems.causal.products import Fp32Linear
from slotwise.systems.causal.vocabulary import TAG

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
        self._shelf = Shelf()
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
                self._shelf.put(job.prompt[: job.keep], writer.cache)
        return [writer.written[:-1] if writer.stopped else None for writer in writers]

    def _writer(self, job: Job) -> "_Writer":
        kept = (self._shelf.take(job.prompt[:length]) for length in job.resume)
        cache = next(filter(None, kept), None) or Cache(self.network)
        del cache.tokens[_agreeing(cache.tokens, job.prompt[:-1]) :]
        copyable = sorted({token % TAG for token in job.prompt} - self._listed)
        room = min(job.limit, self.network.shape.window - len(job.prompt))
        return _Writer(job, cache, room, copyable, self.network.embed(self._tensor(copyable)))

    def _step(self, writers: Sequence["_Writer"]) -> None:
        guesses = [writer.guess() for writer in writers]
        fed = [writer.unread + guess for writer, guess in zip(writers, guesses, strict=True)]
        positions: list[int] = []
        wanted: list[int] = []
        for writer, tokens, guess in zip(writers, fed, guesses, strict=True):
            start = len(writer.cache.tokens)
            writer.cache.make_room(start + len(tokens))
            positions += range(start, start + len(tokens))
            wanted += range(len(positions) - len(guess) - 1, len(positions))
        attention = self._attention([writer.cache for writer in writers], [len(tokens) for tokens in fed])
        flat = [token for tokens in fed for token in tokens]
        states = self.network(self._tensor(flat), self._tensor(positions), attention, self._tensor(wanted))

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
        return self._draft[self._place : -1][: None if self._on_draft else _LONG_SHOT][
            : self._room - len(self.written) - 1
        ]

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
