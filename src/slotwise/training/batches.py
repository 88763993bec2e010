"""Batches of examples of like length, so that little of each is padding."""

from collections.abc import Sequence
from random import Random

# Examples are sorted within pools of this many batches: enough to even out lengths, few enough to stay shuffled.
POOL = 50


def bucketed(lengths: Sequence[int], batch_size: int, chance: Random) -> list[list[int]]:
    """Every example's number once. Only one batch may be short."""
    numbers = list(range(len(lengths)))
    chance.shuffle(numbers)
    batches = []
    for start in range(0, len(numbers), POOL * batch_size):
        pool = sorted(numbers[start : start + POOL * batch_size], key=lengths.__getitem__)
        batches += [pool[first : first + batch_size] for first in range(0, len(pool), batch_size)]
    chance.shuffle(batches)
    return batches
