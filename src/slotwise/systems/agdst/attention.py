"""Where the amending pass looks when it departs from the draft."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from slotwise.dialogue import State, Turn
from slotwise.errors import SlotwiseError
from slotwise.systems.agdst.config import AgDstConfig
from slotwise.systems.agdst.text import AgDstText
from slotwise.systems.causal.backbone import Backbone
from slotwise.systems.causal.vocabulary import FENCE
from slotwise.systems.saved import read_manifest


class AmendingAttention:
    def __init__(self, folder: Path) -> None:
        system, config = read_manifest(folder)
        if not isinstance(config, AgDstConfig):
            raise SlotwiseError(f"{folder} is a {system} model, and only AG-DST has attention maps. Leave it out.")
        self._backbone = Backbone.load(config, folder)
        self._text = AgDstText(config, self._backbone)

    @torch.no_grad()
    def __call__(self, turns: Sequence[Turn], draft: State, amended: State) -> list[tuple[str, float]]:
        """Each token of the prompt, with the last layer's mean attention to it as a share of the greatest."""
        prompt, _ = self._text.prompt(turns, draft, "amend")
        before, after = self._text.output(draft), self._text.output(amended)
        agreed = next((at for at, pair in enumerate(zip(before, after, strict=False)) if pair[0] != pair[1]), 0)
        tokens = torch.tensor([*prompt, *after[:agreed]])
        weights: list[Tensor] = []
        is_later = torch.ones(len(tokens), len(tokens), dtype=torch.bool).triu(1)

        def attend(_: int, projected: Tensor) -> Tensor:
            queries, keys, values = projected.permute(1, 2, 0, 3)  # each [heads, N, D / heads]
            scores = queries @ keys.transpose(1, 2) * queries.shape[-1] ** -0.5
            weights.append(scores.masked_fill(is_later, -torch.inf).softmax(-1))
            mixed: Tensor = weights[-1] @ values
            return mixed.transpose(0, 1).flatten(1)

        self._backbone.networks[0](tokens, torch.arange(len(tokens)), attend, torch.tensor([len(tokens) - 1]))
        # GPT-2 parks most of its attention on the first token, whatever that is.
        looked = weights[-1][:, -1, 1 : len(prompt)].mean(0)
        pieces = (self._backbone.vocabulary.decode([token]).replace(FENCE, " ") for token in prompt[1:])
        return list(zip(pieces, (looked / looked.max()).tolist(), strict=True))
