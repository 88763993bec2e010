"""Batches of examples of like length, so that little of each is padding, and each process's share of them."""

import gc
import math
import os
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any, NamedTuple, TypeVar

from accelerate import Accelerator
from torch.utils.data import DataLoader

Batch = TypeVar("Batch")

# Examples are sorted within pools of this many batches: enough to even out lengths, few enough to stay shuffled.
POOL = 50


def bucketed(lengths: Sequence[int], batch_size: int, rng: Random) -> list[list[int]]:
    """Every example's number once. Only one batch may be short."""
    numbers = list(range(len(lengths)))
    rng.shuffle(numbers)
    batches = []
    for start in range(0, len(numbers), POOL * batch_size):
        pool = sorted(numbers[start : start + POOL * batch_size], key=lengths.__getitem__)
        batches += [pool[first : first + batch_size] for first in range(0, len(pool), batch_size)]
    rng.shuffle(batches)
    return batches


class Shard(NamedTuple):
    numbers: list[int]
    weight: float
    """Of the summed loss, so that the processes' mean gradient is the batch's."""
    seed: str

    def examples(self) -> list[tuple[int, Random]]:
        return [(number, Random(f"{self.seed} example {number}")) for number in self.numbers]


def shards_of(lengths: Sequence[int], batch_size: int, seed: int, steps: range, group: Accelerator) -> Iterator[Shard]:
    batches: list[list[int]] = []
    for step in steps:
        epoch, number = divmod(step, math.ceil(len(lengths) / batch_size))
        if not batches or number == 0:
            batches = bucketed(lengths, batch_size, Random(f"{seed} epoch {epoch}"))
        batch = batches[number]
        own = batch[group.process_index :: group.num_processes]
        # A process with no share of a short batch must still take part in the backward pass.
        yield Shard(own or batch[:1], bool(own) * group.num_processes / len(batch), f"{seed} epoch {epoch}")


def prepared_ahead(
    shards: Sequence[Shard], prepare: Callable[[list[tuple[int, Random]]], Batch], workers: int
) -> Iterator[tuple[float, Batch]]:
    """Each shard's weight and batch, in order, from forked processes."""
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")  # Its threads do not survive a fork.
    gc.freeze()  # Or each worker's collector would copy, by touching them, all the examples.

    def prepared(shard: Any) -> tuple[float, Batch]:
        return shard.weight, prepare(shard.examples())

    dataset: Any = shards
    yield from DataLoader(dataset, None, collate_fn=prepared, num_workers=workers, multiprocessing_context="fork")
