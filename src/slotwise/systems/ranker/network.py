"""The ranker's network.

Shapes: B turns, T tokens, S slots, C candidates, V distinct values, H the encoder's width, D the decoder's.
"""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from slotwise.errors import SlotwiseError
from slotwise.systems.ranker import outputs
from slotwise.systems.ranker.config import RankerConfig
from slotwise.systems.ranker.inputs import CANDIDATE_FACTS, NOTHING, SLOT_FACTS
from slotwise.systems.ranker.text import PLACES
from slotwise.systems.shared.layers import RULED_OUT, Attention, marginal_loss, set_dropout, summed_loss, take

# For each slot and token: whether it is in a candidate, or in the slot's name; how like its name it is, and its values.
SIGNS = 4
# The stretches in which a candidate looks for its slot's name, in tokens before its start and after its end.
_REACHES = ((1, 1), (2, 3), (4, 7))


class SlotLayer(nn.Module):
    """Slots attend to the text, then to each other."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.to_text = Attention(width, heads)
        self.to_slots = Attention(width, heads)
        self.feed_forward = nn.Sequential(nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width))
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(3))
        self.dropout = nn.Dropout()
        # How much each head favours hinted tokens and slots of the same domain. Heads start out different.
        self.hint_bias = nn.Linear(SIGNS, heads, bias=False)
        self.domain_bias = nn.Linear(1, heads, bias=False)
        with torch.no_grad():
            ramp = torch.linspace(0, 3, heads)
            rolled = ramp.roll(heads // 2)
            self.hint_bias.weight.copy_(torch.stack([ramp, rolled, rolled, ramp.flip(0)], dim=1))
            self.domain_bias.weight.copy_(ramp[:, None])

    def forward(
        self,
        slots: Tensor,
        text: Tensor,
        hints: Tensor,
        same_domain: Tensor,
        token_padding: Tensor,
        slot_padding: Tensor,
    ) -> Tensor:
        text_bias = self.hint_bias(hints).permute(0, 3, 1, 2) + token_padding[:, None]  # [B, heads, S, T]
        slots = slots + self.dropout(self.to_text(self.norms[0](slots), text, text_bias))
        slot_bias = self.domain_bias(same_domain).permute(0, 3, 1, 2) + slot_padding[:, None]  # [B, heads, S, S]
        normed = self.norms[1](slots)
        slots = slots + self.dropout(self.to_slots(normed, normed, slot_bias))
        return slots + self.dropout(self.feed_forward(self.norms[2](slots)))  # type: ignore[no-any-return]


class Tagger(nn.Module):
    """Gives each token of the newest message to one slot or to none, so that slots compete for words.

    What it finds is added to the slots, the candidates and the pointer's scores, by weights that start at zero.
    """

    def __init__(self, hidden: int, width: int) -> None:
        super().__init__()
        self.token_in = nn.Linear(hidden, width + 1)  # The last is the score of no slot.
        self.slot_in = nn.Linear(width, width)
        self.signs_in = nn.Linear(SIGNS, 1, bias=False)
        self.to_slots = nn.Linear(4, width, bias=False)
        self.to_candidates = nn.Linear(2, width, bias=False)
        self.to_spans = nn.Linear(3, 2, bias=False)
        for layer in (self.to_slots, self.to_candidates, self.to_spans):
            nn.init.zeros_(layer.weight)
        self.signs_in.weight.data = torch.tensor([[2.0, -1, 0, 3]])
        self.token_in.bias.data[-1] = 5

    def forward(self, encoded: Tensor, slots: Tensor, signs: Tensor, slot_padding: Tensor) -> Tensor:
        """Return each token's log probability of each slot, and last of none [B, S + 1, T]."""
        tokens = self.token_in(encoded).transpose(1, 2)  # [B, D + 1, T]
        scores = self.slot_in(slots) @ tokens[:, :-1] * slots.shape[-1] ** -0.5 + self.signs_in(signs)[..., 0]
        return torch.cat([scores + slot_padding.transpose(1, 2), tokens[:, -1:]], 1).float().log_softmax(1)

    def for_slots(self, tags: Tensor, claimed: Tensor) -> Tensor:
        """From each slot's strongest tag [B, S, T], anywhere and on a word that no candidate has."""
        strongest = torch.stack([tags, tags * (1 - claimed)], -1).amax(2)
        return self.to_slots(torch.cat([4 * strongest, (strongest + 0.01).log()], -1))  # type: ignore[no-any-return]

    def for_candidates(self, tags: Tensor, first: Tensor, last: Tensor) -> Tensor:
        """From the owning slot's tags [B, C, T] on each candidate's first and last token."""
        ends = tags.gather(2, torch.stack([first, last], -1)) * (first > 0)[..., None]
        return self.to_candidates(4 * ends)  # type: ignore[no-any-return]

    def for_spans(self, tags: Tensor) -> Tensor:
        """A value begins and ends where its run of tags does."""
        padded = nn.functional.pad(tags, (1, 1))
        return self.to_spans(16 * torch.stack([padded[..., :-2], tags, padded[..., 2:]], -1))  # type: ignore[no-any-return]


class RankerNetwork(nn.Module):
    def __init__(self, encoder: PreTrainedModel, config: RankerConfig) -> None:
        super().__init__()
        hidden, width = encoder.config.hidden_size, config.width
        self.encoder = encoder
        if hasattr(encoder, "pooler"):
            encoder.register_module("pooler", None)
        self.frozen_layers = config.frozen_layers
        _freeze(encoder, config.frozen_layers)
        # The newest message gets no place vector, so a phrase read in its place meets frozen weights only.
        self.place = nn.Embedding(PLACES, hidden, padding_idx=0)
        nn.init.zeros_(self.place.weight)

        self.text_in = nn.Linear(hidden, width)
        self.text_place = _embedding(PLACES, width)
        self.text_norm = nn.LayerNorm(width)
        self.value_in = nn.Linear(hidden, width)
        self.phrases_in = nn.Sequential(
            nn.LayerNorm(3 * hidden), nn.Linear(3 * hidden, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )
        self.gist_in = nn.Linear(hidden, width)
        self.held_in = nn.Linear(width, width)
        self.signs_in = nn.Linear(3, width)
        self.slot_facts = _embedding(sum(SLOT_FACTS.values()), width)
        self.layers = nn.ModuleList(SlotLayer(width, config.heads) for _ in range(config.layers))
        self.slot_norm = nn.LayerNorm(width)
        self.tagger = Tagger(hidden, width)

        self.text_roles = nn.Linear(width, 5 * width)
        self.slot_roles = nn.Linear(width, 5 * width)
        self.likeness_in = nn.Linear(1 + 4 * len(_REACHES), width)
        self.span_signs = nn.Linear(SIGNS + 1, 2, bias=False)
        self.span_signs.weight.data = torch.tensor([[0.0, -1, 0, 3, -1]] * 2)
        self.candidate_facts = _embedding(sum(CANDIDATE_FACTS.values()), width)
        self.candidate_norm = nn.LayerNorm(width)
        # An output that no label ever trains keeps its first value, and so stays silent.
        self.candidate_head = _head(2 * width, width, outputs.CANDIDATE_COLUMNS, {outputs.RELATION.start: 4})
        favoured = dict.fromkeys((outputs.KEEP, outputs.ORDER.start, outputs.POINTED_RELATION.start), 6)
        unlikely = dict.fromkeys((outputs.REQUESTED, outputs.SEVERAL), -4)
        self.slot_head = _head(width, width, outputs.SLOT_COLUMNS, favoured | unlikely)
        self.act_head = _head(hidden, width, outputs.ACT_COLUMNS, {0: 2})
        self.dropout = nn.Dropout()
        set_dropout(self, config.dropout)

    @torch.no_grad()
    def describe(self, tokens: Tensor) -> Tensor:
        """For phrases [B, T], the last of `forward`'s results [B, H], with less work."""
        was_training, is_token = self.training, tokens >= 0
        encoded = self.encoder.eval()(tokens.clamp(min=0), attention_mask=is_token.long(), output_hidden_states=True)
        self.encoder.train(was_training)
        weights = is_token[:, None].float()
        return (weights / weights.sum(-1, keepdim=True) @ encoded.hidden_states[self.frozen_layers])[:, 0]  # type: ignore[no-any-return]

    def forward(
        self,
        tokens: Tensor,
        places: Tensor,
        phrases: Tensor,
        themes: Tensor,
        slot_facts: Tensor,
        slot_links: Tensor,
        hints: Tensor,
        values: Tensor,
        candidate_facts: Tensor,
        candidate_links: Tensor,
    ) -> tuple[Tensor, ...]:
        """The arguments are `inputs.INPUTS`, and the results `outputs.OUTPUTS`."""
        is_token = tokens >= 0
        token_padding = (~is_token)[:, None].float() * RULED_OUT  # [B, 1, T]
        places = places.clamp(min=0)
        embed = self.encoder.get_input_embeddings()
        words = embed(tokens.clamp(min=0))  # [B, T, H]
        encoded = self.encoder(
            inputs_embeds=words + self.place(places), attention_mask=is_token.long(), output_hidden_states=True
        )
        weights = is_token[:, None].float()
        phrase = weights / weights.sum(-1, keepdim=True) @ encoded.hidden_states[self.frozen_layers]  # [B, 1, H]
        text = self.text_norm(self.text_in(encoded.last_hidden_state) + self.text_place(places))  # [B, T, D]
        newest = (is_token & (places == 0))[:, None].float()  # [B, 1, T]
        gist = newest / newest.sum(-1, keepdim=True) @ encoded.last_hidden_state  # [B, 1, H]

        # A value is the direction of its summed word vectors, which costs no pass of the encoder.
        def meaning(tokens: Tensor) -> Tensor:
            return _unit(((tokens >= 0)[:, :, None].float() @ embed(tokens.clamp(min=0)))[:, :, 0])

        meanings = meaning(values)  # [B, V, H]
        directions = (_unit(words) * is_token[..., None]).transpose(1, 2)  # [B, H, T]
        likeness = meanings @ directions  # [B, V, T]
        signs = torch.cat([hints, torch.stack([meaning(it) @ directions for it in themes.unbind(2)], -1)], -1)
        claimed = hints[..., 0].amax(1, keepdim=True)  # [B, 1, T] by any slot's candidate
        like_name, like_values = signs[..., 2] * newest, signs[..., 3] * newest  # each [B, S, T]
        strongest = torch.stack([like_name, like_values, like_values * (1 - claimed)], -1).amax(2)  # [B, S, 3]
        value_vectors = self.value_in(meanings * meanings.shape[-1] ** 0.5)  # [B, V, D]

        domains = slot_links[:, :, 0]
        slots = (
            self.dropout(self.phrases_in(phrases.flatten(2)))
            + self.gist_in(gist)
            + self.signs_in(strongest)
            + self.held_in(take(value_vectors, slot_links[:, :, 1].clamp(min=0)))
            + self.slot_facts(slot_facts.clamp(min=0)).sum(2)
        )  # [B, S, D]
        same_domain = (domains[:, :, None] == domains[:, None])[..., None].float()  # [B, S, S, 1]
        slot_padding = (domains < 0)[:, None].float() * RULED_OUT  # [B, 1, S]
        for layer in self.layers:
            slots = layer(slots, text, signs, same_domain, token_padding, slot_padding)
        slots = self.slot_norm(slots)
        tag_scores = self.tagger(encoded.last_hidden_state, slots, signs, slot_padding)[:, :-1]  # [B, S, T]
        tags = tag_scores.exp() * newest
        slots = slots + self.tagger.for_slots(tags, claimed)

        as_first, as_last, as_key, as_start, as_end = self.text_roles(text).chunk(5, -1)  # each [B, T, D]
        as_judge, as_source, as_seeker, to_start, to_end = self.slot_roles(slots).chunk(5, -1)  # each [B, S, D]
        scale = slots.shape[-1] ** -0.5
        span_scores = torch.stack([to_start @ as_start.transpose(1, 2), to_end @ as_end.transpose(1, 2)], -1) * scale
        span_scores = span_scores + self.span_signs(torch.cat([signs, claimed.expand_as(like_name)[..., None]], -1))
        span_scores = torch.cat([span_scores + self.tagger.for_spans(tags), tag_scores[..., None]], -1)

        # A candidate that nobody spelt out finds its own evidence, by attention that favours words like its own.
        owner, value_row, first, last, source = candidate_links.clamp(min=0).unbind(-1)  # each [B, C]
        value, alike = take(value_vectors, value_row), take(likeness, value_row)  # [B, C, D], [B, C, T]
        attention = (value + take(as_seeker, owner)) @ as_key.transpose(1, 2) * scale + 4 * alike + token_padding
        nearby = [_nearby(take(signs[..., sign], owner), first, last) for sign in (1, 2)]
        candidates = self.candidate_norm(
            value
            + take(as_first, first)
            + take(as_last, last)
            + take(as_source, source)
            + attention.softmax(-1) @ text
            + self.likeness_in(torch.cat([(alike * newest).amax(-1, keepdim=True), *nearby], -1))
            + self.tagger.for_candidates(take(tags, owner), first, last)
            + self.candidate_facts(candidate_facts.clamp(min=0)).sum(2)
        )  # [B, C, D]
        judge = take(as_judge, owner)
        candidate_scores = self.candidate_head(torch.cat([candidates + judge, candidates * judge], -1))

        return self.slot_head(slots), candidate_scores, span_scores, self.act_head(gist)[:, 0], phrase[:, 0]


def _nearby(signs: Tensor, first: Tensor, last: Tensor) -> Tensor:
    """The strongest of signs [B, C, T] in each reach around tokens first to last [B, C]: "16 GB of RAM"."""
    longest = _REACHES[-1][1]
    steps = torch.arange(1, longest + 1, device=signs.device)
    around = torch.cat([first[..., None] - steps, last[..., None] + steps], -1)  # [B, C, 2 * longest]
    found = nn.functional.pad(signs, (longest, longest)).gather(2, around + longest) * (first > 0)[..., None]
    sides = found.chunk(2, -1)
    return torch.stack([side[..., near - 1 : far].amax(-1) for side in sides for near, far in _REACHES], -1)


def _freeze(encoder: PreTrainedModel, count: int) -> None:
    layers = next(module for module in encoder.modules() if isinstance(module, nn.ModuleList))
    if count >= len(layers):
        raise SlotwiseError(f"model.frozen_layers is {count}, but the encoder has {len(layers)} layers. Lower it.")
    encoder.requires_grad_(False)
    layers[count:].requires_grad_(True)


def _embedding(rows: int, width: int) -> nn.Embedding:
    table = nn.Embedding(rows, width)
    nn.init.normal_(table.weight, std=0.15)
    return table


def _head(inputs: int, width: int, columns: int, first_values: dict[int, int]) -> nn.Sequential:
    last = nn.Linear(width, columns)
    nn.init.zeros_(last.weight)
    last.bias.data = torch.tensor([float(first_values.get(column, 0)) for column in range(columns)])
    return nn.Sequential(nn.Linear(inputs, width), nn.GELU(), last)


def _unit(vectors: Tensor) -> Tensor:
    return vectors * ((vectors * vectors).sum(-1, keepdim=True) + 1e-8).rsqrt()


# Every slot of a domain repeats the same vote on the focus.
FOCUS_WEIGHT = 0.02
SPAN_WEIGHT = 0.25
TAG_WEIGHT = 0.25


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
        + summed_loss(relations, batch["relation"])
        + _flags(candidates[..., outputs.ONE_OF_SEVERAL], batch["one_of_several"])
        + _flags(slots[..., outputs.SEVERAL], batch["several"])
        + SPAN_WEIGHT * (summed_loss(spans[..., 0], batch["first"]) + summed_loss(spans[..., 1], batch["last"]))
        + TAG_WEIGHT * _tag_loss(spans[..., outputs.TAG], batch["tags"])
        + summed_loss(slots[..., outputs.POINTED_RELATION], batch["pointed_relation"])
        + _flags(slots[..., outputs.REQUESTED], batch["requested"])
        + FOCUS_WEIGHT * _flags(slots[..., outputs.IN_FOCUS], batch["in_focus"])
        + summed_loss(slots[..., outputs.ORDER], batch["order"])
        + summed_loss(acts, batch["act"])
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
    return marginal_loss(options.masked_fill(~allowed, RULED_OUT), right)


def _tag_loss(scores: Tensor, right: Tensor) -> Tensor:
    """`scores` [B, S, T] are log probabilities, and `right` [B, T] is 0 for no slot, or a slot's number from 1."""
    untagged = (1 - scores.exp().sum(1, keepdim=True)).clamp(min=1e-6).log()
    return nn.functional.nll_loss(torch.cat([untagged, scores], 1), right, ignore_index=NOTHING, reduction="sum")


def _flags(scores: Tensor, right: Tensor) -> Tensor:
    known = (right != NOTHING).float()
    return nn.functional.binary_cross_entropy_with_logits(scores, right.clamp(min=0).float(), known, reduction="sum")
