"""The keys and values of text already read. Losing them costs only time."""

from collections import OrderedDict
from collections.abc import Sequence
from threading import Lock

import torch
from torch import Tensor

from slotwise.systems.causal.network import Network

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
            self.pairs = torch.empty(
                *held.shape[:3], length + _GROWTH, held.shape[4], dtype=held.dtype, device=held.device
            )
            self.pairs[:, :, :, : len(self.tokens)] = held


class Shelf:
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
