"""The keys and values of text already read, and attention over them. Losing them costs only time."""

from collections import OrderedDict
from collections.abc import Sequence
from itertools import accumulate
from threading import Lock

import torch
from torch import Tensor
from torch.nn import functional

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
