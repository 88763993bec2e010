"""As much of a dialogue as fits the model's window."""

from collections.abc import Sequence

from slotwise.errors import SlotwiseError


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
