"""The ranker's loss. Shapes: B turns, T tokens, S slots, C candidates."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from slotwise.systems.layers import RULED_OUT
from slotwise.systems.ranker import outputs
from slotwise.systems.ranker.inputs import NOTHING

# Every slot of a domain repeats the same vote on the focus.
FOCUS_WEIGHT = 0.02
SPAN_WEIGHT = 0.25


def ranker_loss(scores: Sequence[Tensor], batch: Mapping[str, Tensor]) -> Tensor:
    """Summed over the turns. `batch` holds their inputs and their targets."""
    slots, candidates, spans, acts, _ = (score.float() for score in scores)
    spans = spans.masked_fill((batch["tokens"] == NOTHING)[:, None, :, None], RULED_OUT)
    # A corpus that labels "at least 3 stars" as the text "3" says nothing against the bound.
    unbounded = ~batch["bounded"].gather(1, batch["candidate_links"][..., 0].clamp(min=0))  # [B, C]
    is_bound = torch.arange(len(outputs.RELATIONS), device=slots.device) >= outputs.FIRST_BOUND
    relations = candidates[..., outputs.RELATION].masked_fill(unbounded[..., None] & is_bound, RULED_OUT)
    return (
        _choice_loss(slots, candidates, batch)
        + _classes(relations, batch["relation"])
        + _flags(candidates[..., outputs.ONE_OF_SEVERAL], batch["one_of_several"])
        + _flags(slots[..., outputs.SEVERAL], batch["several"])
        + SPAN_WEIGHT * (_classes(spans[..., 0], batch["first"]) + _classes(spans[..., 1], batch["last"]))
        + _classes(slots[..., outputs.POINTED_RELATION], batch["pointed_relation"])
        + _flags(slots[..., outputs.REQUESTED], batch["requested"])
        + FOCUS_WEIGHT * _flags(slots[..., outputs.IN_FOCUS], batch["in_focus"])
        + _classes(slots[..., outputs.ORDER], batch["order"])
        + _classes(acts, batch["act"])
    )


def _choice_loss(slots: Tensor, candidates: Tensor, batch: Mapping[str, Tensor]) -> Tensor:
    """For each slot, the negative log of the probability that its softmax gives to all the right options together."""
    numbers = torch.arange(slots.shape[1], device=slots.device)
    owned = batch["candidate_links"][:, None, :, 0] == numbers[None, :, None]  # [B, S, C]
    open_choices = torch.ones_like(batch["right_choices"])
    open_choices[..., outputs.POINT] = batch["pointable"]
    options = torch.cat([slots[..., outputs.CHOICES], candidates[:, None, :, outputs.SCORE].expand_as(owned)], -1)
    allowed = torch.cat([open_choices, owned], -1)  # [B, S, 4 + C]
    right = torch.cat([batch["right_choices"], owned & batch["right_candidates"][:, None]], -1)
    losses = options.masked_fill(~allowed, RULED_OUT).logsumexp(-1) - options.masked_fill(~right, RULED_OUT).logsumexp(
        -1
    )
    return (losses * right.any(-1)).sum()


def _classes(scores: Tensor, right: Tensor) -> Tensor:
    return functional.cross_entropy(scores.flatten(0, -2), right.flatten(), ignore_index=NOTHING, reduction="sum")


def _flags(scores: Tensor, right: Tensor) -> Tensor:
    known = (right != NOTHING).float()
    return functional.binary_cross_entropy_with_logits(scores, right.clamp(min=0).float(), known, reduction="sum")
