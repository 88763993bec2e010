"""As much of a dialogue as fits the model's window."""

from collections.abc import Sequence
from typing import NamedTuple

from slotwise.errors import SlotwiseError


class History(NamedTuple):
    tokens: list[int]
    ends: tuple[int, int]
    """Where the latest turn ends, and where the one before it does. Caches are kept and found under these."""


def fit_history(opening: list[int], turns: Sequence[list[int]], closing: list[int], room: int) -> History:
    """The newest turns that fit in `room` tokens, along with what opens and closes them."""
    first = first_turn_kept([len(turn) for turn in turns], room - len(opening + closing))
    tokens = [*opening, *(token for turn in turns[first:] for token in turn)]
    return History(tokens + closing, (len(tokens), len(tokens) - len(turns[-1])))


def first_turn_kept(lengths: Sequence[int], room: int) -> int:
    """Given each turn's length in tokens, how many of the oldest to drop.

    They go several at a time, a quarter of the room, so that the turns that follow can reuse one cache.
    """
    if lengths[-1] > room:
        raise SlotwiseError(
            f"The latest exchange has {lengths[-1]:,} tokens, and this model reads {max(room, 0):,}. Please shorten it."
        )
    first = total = 0
    for last, length in enumerate(lengths):
        total += length
        if total > room:
            while first < last and total > 3 * room // 4:
                total -= lengths[first]
                first += 1
    return first
