"""The settings, networks and vocabulary of a system built on GPT-2: how they start, learn, decode and are saved."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch
from pydantic import PositiveInt
from tokenizers import Tokenizer
from torch import Tensor, nn

from slotwise.systems.saved import TOKENIZER, read_json, write_json
from slotwise.systems.shared.base import Dropout, Learner, Rate, SystemConfig, TrainingData
from slotwise.systems.shared.causal.decoding import Decoder
from slotwise.systems.shared.causal.network import Network, Shape
from slotwise.systems.shared.causal.packing import Pack, Passage, summed_loss
from slotwise.systems.shared.causal.products import Precision, for_decoding
from slotwise.systems.shared.causal.text import TAG, Vocabulary, prompt_text, slots_of
from slotwise.systems.shared.tensors import read_tensors, read_tokenizer, write_tensors


class CausalConfig(SystemConfig):
    backbone: str = "distilbert/distilgpt2"
    """A model of the GPT-2 family, by hub id or folder."""
    pretrained: bool = True
    """If false, only the backbone's shape and tokenizer are used."""
    train_embeddings: bool = False
    """The backbone's own token embeddings learn too. They are nearly half of DistilGPT-2."""
    shortlist: bool = True
    """Choose among the tokens of the training targets, of the schema's values and of the prompt, not among all."""
    packed: bool = True
    """Training encodes once what several sequences begin with."""
    dropout: Dropout = 0.1
    value_swapping: Rate = 0.0
    """How often a training dialogue's value is replaced throughout by another, so that it must be copied."""
    longest_output: PositiveInt = 192
    """Tokens of the window that are kept free for what the model writes."""
    precision: Precision = "auto"
    """Of decoding. `auto` is int8 on a processor with fast int8 products, and otherwise fp32."""


INFO = "backbone.json"
WEIGHTS = "weights.safetensors"


@dataclass(frozen=True)
class BackboneInfo:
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
        info: BackboneInfo,
        tokenizer: Tokenizer,
        weights: Sequence[Mapping[str, Tensor]],
    ) -> None:
        super().__init__()
        self.config, self.info = config, info
        self.vocabulary = Vocabulary(tokenizer, info.shape.tokens, info.added)
        self.networks: list[Network] = nn.ModuleList()  # type: ignore[assignment]
        for own in weights:
            with torch.device("meta"):
                network = Network(info.shape, len(info.added), config.dropout, tagged="roles" in own)
            network.load_state_dict(own, assign=True)
            network.words.requires_grad_(config.train_embeddings)
            self.networks.append(network)

    @staticmethod
    def start(config: CausalConfig, folder: Path | None, *, count: int = 1, tagged: bool = False) -> "Backbone":
        """`count` networks to train, from a saved model or else from `config.backbone`."""
        if folder is None:
            from slotwise.systems.shared.causal.pretrained import from_transformers

            shape, first, tokenizer = from_transformers(config.backbone, pretrained=config.pretrained)
            info, weights = BackboneInfo(shape), [first | {"added": torch.empty(0, shape.width)}]
        else:
            info, tokenizer, weights = _read(folder)
        copies = [{name: each.clone() for name, each in weights[n % len(weights)].items()} for n in range(count)]
        for own in copies:
            for name in ("roles", "segments"):
                kept = own.pop(name, torch.zeros(2, info.shape.width))
                own |= {name: kept} if tagged else {}
        return Backbone(config, info, tokenizer, copies)

    @staticmethod
    def load(config: CausalConfig, folder: Path) -> "Backbone":
        return Backbone(config, *_read(folder)).eval()

    def save(self, folder: Path) -> None:
        write_json(folder / INFO, self.info)
        self.vocabulary.tokenizer.save(str(folder / TOKENIZER), pretty=False)
        write_tensors(folder / WEIGHTS, self.state_dict())

    @torch.no_grad()
    def extend(self, tokens: Iterable[str], slots: Mapping[str, bool], *, requests: bool) -> None:
        """Make room for more. A new token starts at the mean of the words in its name."""
        old = self.info
        new = [name for name in dict.fromkeys(tokens) if name not in old.added]
        names = [self.vocabulary.encode(prompt_text(re.sub(r"endof|[\W_]", " ", name)) or name) for name in new]
        for network in self.networks:
            means = [network.words[ids].mean(0, keepdim=True) for ids in names]
            rows = torch.cat([network.added[:0], *means])
            # An opening and a closing token have the same words, and must not start alike.
            noise = torch.randn_like(rows) * network.words.std() / 2
            network.added = nn.Parameter(torch.cat([network.added, rows + noise]))
        known = tuple((dict(old.slots) | dict(slots)).items())
        self.info = replace(old, added=(*old.added, *new), slots=known, requests=old.requests or requests)
        self.vocabulary = Vocabulary(self.vocabulary.tokenizer, old.shape.tokens, self.info.added)

    def allow(self, tokens: Iterable[int]) -> None:
        """Add to the shortlist."""
        ids = {token % TAG for token in tokens}.union(self.info.shortlist)
        self.info = replace(self.info, shortlist=tuple(sorted(ids)))

    @property
    def shortlist(self) -> list[int]:
        words = self.info.shape.tokens
        listed = [id_ for id_ in self.info.shortlist if id_ < words] if self.config.shortlist else range(words)
        return [*listed, *range(words, words + len(self.info.added))]

    def forward(self, passages: Sequence[Sequence[Passage]]) -> Tensor:
        """The summed loss, given each network's passages."""
        shortlist = torch.tensor(self.shortlist, device=self.networks[0].words.device)
        packs = [Pack(own, self.info.shape.window, share=self.config.packed) for own in passages]
        pairs = zip(self.networks, packs, strict=True)
        return torch.stack([summed_loss(network, pack, shortlist) for network, pack in pairs if pack.targets]).sum()

    def decoders(self, precision: Precision | None = None) -> list[Decoder]:
        """One for each network as it now stands."""
        self.eval()
        return [
            Decoder(for_decoding(each, precision or self.config.precision), self.shortlist) for each in self.networks
        ]


def _read(folder: Path) -> tuple[BackboneInfo, Tokenizer, list[dict[str, Tensor]]]:
    info, tokenizer = read_json(folder / INFO, BackboneInfo), read_tokenizer(folder)
    weights: dict[int, dict[str, Tensor]] = {}
    for key, tensor in read_tensors(folder / WEIGHTS).items():
        _, number, name = key.split(".", 2)
        weights.setdefault(int(number), {})[name] = tensor
    return info, tokenizer, [weights[number] for number in sorted(weights)]


class CausalLearner(Learner):
    """Nothing is padded, so a subclass gives all examples one length, which leaves batches mixed."""

    network: Backbone

    def __init__(
        self, backbone: Backbone, datasets: Sequence[TrainingData], added_tokens: Callable[[Iterable[str]], list[str]]
    ) -> None:
        """Give the backbone the datasets' slots, the tokens that the system makes of those, and their values."""
        self.network = backbone
        schemas = [data.schema for data in datasets]
        slots = dict(backbone.info.slots) | slots_of(schemas)
        labels = (each for data in datasets for dialogue in data.dialogues for each in dialogue.labels)
        backbone.extend(added_tokens(slots), slots, requests=any(each.requests for each in labels))
        values = {str(value) for schema in schemas for slot in schema.slots.values() for value in slot.values}
        backbone.allow(token for value in values for token in backbone.vocabulary.encode(prompt_text(value)))

    def pretrained_parameters(self) -> list[nn.Parameter]:
        new = ("added", "roles", "segments")
        return [weight for name, weight in self.network.named_parameters() if not name.endswith(new)]

    def save(self, folder: Path) -> None:
        self.network.save(folder)
