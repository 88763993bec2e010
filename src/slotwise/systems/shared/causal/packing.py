"""Training sequences packed into one tree, so that a beginning which several share is encoded once.

A token's position is its depth, and it attends only to its ancestors. Each target therefore gets the logits that it
would get in a sequence of its own.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from slotwise.systems.shared.causal.network import Network
from slotwise.systems.shared.causal.text import TAG
from slotwise.systems.shared.layers import RULED_OUT

# Sizes are rounded up to multiples of this, so that the processor's compiled kernels are reused.
_STEP = 32


class Piece(NamedTuple):
    tokens: list[int]
    weight: float = 0
    """Of each token in the loss. A prompt has none."""


Passage = Sequence[Piece]


class Branch(NamedTuple):
    path: list[int]
    """The nodes of one whole sequence."""
    own: int
    """How many of them, at its end, no earlier sequence had."""


class Pack:
    def __init__(self, passages: Iterable[Passage], window: int, *, share: bool = True) -> None:
        self.tokens: list[int] = []
        self.positions: list[int] = []
        self.branches: list[Branch] = []
        # The loss on foretelling a token's id at a node has this weight.
        self.targets: dict[tuple[int, int], float] = defaultdict(float)
        children: dict[tuple[int, int], int] = {}
        for passage in passages:
            if not share:
                children.clear()
            path: list[int] = []
            before = len(self.tokens)
            weighted = [(token, piece.weight) for piece in passage for token in piece.tokens][:window]
            while weighted and not weighted[-1][1]:
                weighted.pop()
            for depth, (token, weight) in enumerate(weighted):
                parent = path[-1] if path else -1
                if weight and path:
                    self.targets[parent, token % TAG] += weight
                if depth < len(weighted) - 1:  # Nothing is foretold from the last token.
                    path.append(children.setdefault((parent, token), len(self.tokens)))
                    if path[-1] == len(self.tokens):
                        self.tokens.append(token)
                        self.positions.append(depth)
            if own := len(self.tokens) - before:
                self.branches.append(Branch(path, own))


def target_logits(network: Network, pack: Pack, candidates: Tensor) -> Tensor:
    """-> [targets, candidates]"""
    device = candidates.device
    tokens, positions, nodes = (
        torch.tensor(_padded(numbers), device=device)
        for numbers in (pack.tokens, pack.positions, [node for node, _ in pack.targets])
    )
    attention = TreeAttention(pack.branches, len(tokens), device, fused=device.type != "cpu")
    states = network(tokens, positions, attention, nodes)
    outputs = network.embed(candidates)
    # GPT-2's logits lie near -100, where bf16 has steps of 0.5. Centring moves them all alike, to near 0.
    return functional.linear(states, outputs - outputs.mean(0).detach())[: len(pack.targets)].float()


def summed_loss(network: Network, pack: Pack, shortlist: Tensor) -> Tensor:
    targets = torch.tensor([id_ for _, id_ in pack.targets], device=shortlist.device)
    read = torch.tensor(pack.tokens, device=shortlist.device) % TAG
    candidates = torch.cat([shortlist, targets, read]).unique()
    logits = target_logits(network, pack, candidates)
    losses = functional.cross_entropy(logits, torch.searchsorted(candidates, targets), reduction="none")
    return (losses * losses.new_tensor(list(pack.targets.values()))).sum()


class TreeAttention:
    """Branches of like size attend together, each over its own path. One mask over the tree would be mostly holes.

    With `fused`, all are padded to one size for one fused kernel, since a GPU's time goes on starting small operations.
    """

    def __init__(self, branches: Sequence[Branch], size: int, device: torch.device, *, fused: bool) -> None:
        sizes = [(_rounded(own), _rounded(len(path))) for path, own in branches]
        largest = max(own for own, _ in sizes), max(whole for _, whole in sizes)
        groups: dict[tuple[int, int], list[Branch]] = defaultdict(list)
        for branch, own_size in zip(branches, sizes, strict=True):
            groups[largest if fused else own_size].append(branch)
        queries: list[int] = []
        keys: list[int] = []
        places = [0] * size
        self._fused, self._masks = fused, []
        for (query_count, key_count), members in groups.items():
            for path, own in members:
                places[path[-own] : path[-1] + 1] = range(len(queries), len(queries) + own)
                queries += _filled(path[-own:], query_count)
                keys += _filled(path, key_count)
            shared = torch.tensor([len(path) - own for path, own in members], device=device)
            depths = shared[:, None] + torch.arange(query_count, device=device)
            is_later = torch.arange(key_count, device=device) > depths[:, None, :, None]
            self._masks.append(is_later * RULED_OUT)  # [branches, 1, Q, K]
        self._queries, self._keys, self._places = (
            torch.tensor(each, device=device) for each in (queries, keys, places)
        )

    def __call__(self, layer: int, projected: Tensor) -> Tensor:
        heads, head_width = projected.shape[2:]
        queries, pairs = projected.flatten(1).split([heads * head_width, 2 * heads * head_width], dim=1)
        query_groups = (queries * head_width**-0.5).index_select(0, self._queries).split(self._rows(2))
        pair_groups = pairs.index_select(0, self._keys).split(self._rows(3))
        mixed = []
        for query, pair, mask in zip(query_groups, pair_groups, self._masks, strict=True):
            query = query.view(len(mask), -1, heads, head_width).transpose(1, 2)
            key, value = pair.view(len(mask), -1, 2, heads, head_width).permute(2, 0, 3, 1, 4).contiguous()
            if self._fused:
                attended = functional.scaled_dot_product_attention(query, key, value, mask.to(query.dtype), scale=1)
            else:  # The fused CPU kernel's backward pass is slow.
                attended = (query @ key.transpose(2, 3) + mask.to(query.dtype)).softmax(-1) @ value
            mixed.append(attended.transpose(1, 2).reshape(-1, heads * head_width))
        return torch.cat(mixed).index_select(0, self._places)

    def _rows(self, axis: int) -> list[int]:
        return [len(mask) * mask.shape[axis] for mask in self._masks]


def _rounded(size: int) -> int:
    return size + -size % _STEP


def _padded(numbers: list[int]) -> list[int]:
    return numbers + [0] * (-len(numbers) % _STEP)


def _filled(numbers: list[int], size: int) -> list[int]:
    """Repeated up to `size`. Were all padding one node, a GPU would add its gradients one after another."""
    return (numbers * (size // len(numbers) + 1))[:size]
