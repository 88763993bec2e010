"""A system's networks with their vocabulary: how they start, learn, decode and are saved."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from pydantic import TypeAdapter
from tokenizers import Tokenizer
from torch import Tensor, nn

from slotwise.systems.causal.config import CausalConfig, Precision
from slotwise.systems.causal.decoding import Decoder
from slotwise.systems.causal.network import Network, Shape
from slotwise.systems.causal.packing import Pack, Passage, summed_loss
from slotwise.systems.causal.products import for_decoding
from slotwise.systems.causal.vocabulary import TAG, Vocabulary, plain
from slotwise.systems.saved import read_json
from slotwise.systems.tensors import TOKENIZER, read_tensors, read_tokenizer, write_tensors

OUTLINE = "backbone.json"
WEIGHTS = "weights.safetensors"


@dataclass(frozen=True)
class Outline:
    shape: Shape
    added: tuple[str, ...] = ()
    """The names of the tokens after the tokenizer's own."""
    shortlist: tuple[int, ...] = ()
    slots: tuple[tuple[str, bool], ...] = ()
    """Each `domain.slot` that was learnt, and whether a state can hold it."""
    requests: bool = False
    """Requests were learnt."""
    names: tuple[str, ...] = ()
    """The rows' names that AG-DST marks in the text."""


class Backbone(nn.Module):
    def __init__(
        self,
        config: CausalConfig,
        outline: Outline,
        tokenizer: Tokenizer,
        weights: Sequence[Mapping[str, Tensor]],
    ) -> None:
        super().__init__()
        self.config, self.outline = config, outline
        self.vocabulary = Vocabulary(tokenizer, outline.shape.tokens, outline.added)
        self.networks: list[Network] = nn.ModuleList()  # type: ignore[assignment]
        for own in weights:
            with torch.device("meta"):
                network = Network(outline.shape, len(outline.added), config.dropout, tagged="roles" in own)
            network.load_state_dict(own, assign=True)
            network.words.requires_grad_(config.train_embeddings)
            self.networks.append(network)

    @staticmethod
    def start(config: CausalConfig, folder: Path | None, *, count: int = 1, tagged: bool = False) -> "Backbone":
        """`count` networks to train, from a saved model or else from `config.backbone`."""
        if folder is None:
            from slotwise.systems.causal.pretrained import from_transformers

            shape, first, tokenizer = from_transformers(config.backbone, pretrained=config.pretrained)
            outline, weights = Outline(shape), [first | {"added": torch.empty(0, shape.width)}]
        else:
            outline, tokenizer, weights = _read(folder)
        copies = [{name: each.clone() for name, each in weights[n % len(weights)].items()} for n in range(count)]
        for own in copies:
            for name in ("roles", "segments"):
                kept = own.pop(name, torch.zeros(2, outline.shape.width))
                own |= {name: kept} if tagged else {}
        return Backbone(config, outline, tokenizer, copies)

    @staticmethod
    def load(config: CausalConfig, folder: Path) -> "Backbone":
        return Backbone(config, *_read(folder)).eval()

    def save(self, folder: Path) -> None:
        (folder / OUTLINE).write_bytes(TypeAdapter(Outline).dump_json(self.outline) + b"\n")
        self.vocabulary.tokenizer.save(str(folder / TOKENIZER), pretty=False)
        write_tensors(folder / WEIGHTS, self.state_dict())

    @torch.no_grad()
    def extend(self, tokens: Iterable[str], slots: Mapping[str, bool], *, requests: bool) -> None:
        """Make room for more. A new token starts at the mean of the words in its name."""
        old = self.outline
        new = [name for name in dict.fromkeys(tokens) if name not in old.added]
        names = [self.vocabulary.encode(plain(re.sub(r"endof|[\W_]", " ", name)) or name) for name in new]
        for network in self.networks:
            means = [network.words[ids].mean(0, keepdim=True) for ids in names]
            rows = torch.cat([network.added[:0], *means])
            # An opening and a closing token have the same words, and must not start alike.
            network.added = nn.Parameter(
                torch.cat([network.added, rows + torch.randn_like(rows) * network.words.std() / 2])
            )
        known = tuple((dict(old.slots) | dict(slots)).items())
        self.outline = replace(old, added=(*old.added, *new), slots=known, requests=old.requests or requests)
        self.vocabulary = Vocabulary(self.vocabulary.tokenizer, old.shape.tokens, self.outline.added)

    def allow(self, tokens: Iterable[int]) -> None:
        """Add to the shortlist."""
        ids = {token % TAG for token in tokens}.union(self.outline.shortlist)
        self.outline = replace(self.outline, shortlist=tuple(sorted(ids)))

    @property
    def shortlist(self) -> list[int]:
        words = self.outline.shape.tokens
        listed = [id_ for id_ in self.outline.shortlist if id_ < words] if self.config.shortlist else range(words)
        return [*listed, *range(words, words + len(self.outline.added))]

    def pretrained_parameters(self) -> list[nn.Parameter]:
        return [weight for name, weight in self.named_parameters() if not name.endswith(("added", "roles", "segments"))]

    def forward(self, passages: Sequence[Sequence[Passage]]) -> Tensor:
        """The summed loss, given each network's passages."""
        shortlist = torch.tensor(self.shortlist, device=self.networks[0].words.device)
        packs = [Pack(own, self.outline.shape.window, share=self.config.packed) for own in passages]
        pairs = zip(self.networks, packs, strict=True)
        return torch.stack([summed_loss(network, pack, shortlist) for network, pack in pairs if pack.targets]).sum()

    def decoders(self, precision: Precision | None = None) -> list[Decoder]:
        """One for each network as it now stands."""
        self.eval()
        return [
            Decoder(for_decoding(each, precision or self.config.precision), self.shortlist) for each in self.networks
        ]


def _read(folder: Path) -> tuple[Outline, Tokenizer, list[dict[str, Tensor]]]:
    outline, tokenizer = read_json(folder / OUTLINE, Outline), read_tokenizer(folder)
    weights: dict[int, dict[str, Tensor]] = {}
    for key, tensor in read_tensors(folder / WEIGHTS).items():
        _, number, name = key.split(".", 2)
        weights.setdefault(int(number), {})[name] = tensor
    return outline, tokenizer, [weights[number] for number in sorted(weights)]
