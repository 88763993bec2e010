"""What the classic trackers' learners have in common. An example is one turn, and a saved model is a learner again."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import torch
from pydantic import TypeAdapter
from torch import Tensor, nn

from slotwise.dialogue import Belief, Context, Dialogue, Labels, Schema, Tracker, Turn
from slotwise.systems.classic.config import ClassicConfig
from slotwise.systems.classic.familiar import familiar_acts, with_familiar_acts
from slotwise.systems.classic.ontology import Ontology, learn_ontology
from slotwise.systems.learning import Material
from slotwise.systems.saved import read_json
from slotwise.systems.tensors import WEIGHTS, load_weights, write_tensors

ACTS = "acts.json"
ONTOLOGY = "ontology.json"
UNKNOWN = -1  # A target that is masked.

Config = TypeVar("Config", bound=ClassicConfig)


class Example(NamedTuple):
    schema: Schema
    """What is on offer in the dialogue."""
    dialogue: Dialogue
    turn: int

    @property
    def before(self) -> Labels:
        """The labels of the turn before."""
        return self.dialogue.labels[self.turn - 1] if self.turn else Labels(state={})


class ClassicLearner(ABC, Tracker, Generic[Config]):
    """A subclass builds its network and calls `adopt`."""

    network: nn.Module

    def __init__(self, config: Config, materials: Sequence[Material], start: Path | None) -> None:
        self.config = config
        known = read_json(start / ONTOLOGY, Schema) if start else None
        self.ontology = Ontology(learn_ontology(materials, config.ignored_slots, known))
        turns = [turn for material in materials for dialogue in material.dialogues for turn in dialogue.turns]
        earlier = read_json(start / ACTS, list[str]) if start else []
        self._acts = sorted({*earlier, *familiar_acts(turns, self.ontology.schema)})
        self.examples = [
            Example(schema.only(dialogue.domains), dialogue, turn)
            for schema, dialogues, *_ in materials
            for dialogue in (replace(each, turns=self._sifted(each.turns)) for each in dialogues)
            for turn, labels in enumerate(dialogue.labels)
            if labels.state is not None or labels.requests is not None
        ]
        self.lengths = [1] * len(self.examples)

    @classmethod
    def load_tracker(cls, folder: Path, config: Config) -> Tracker:
        return cls(config, [], folder).tracker()

    def adopt(self, network: nn.Module, start: Path | None) -> None:
        self.network = network.eval()
        if start:
            load_weights(network, start)

    def pretrained_parameters(self) -> list[nn.Parameter]:
        return []

    def tracker(self) -> Tracker:
        return self

    def track_batch(self, contexts: Sequence[Context]) -> list[Belief]:
        """Contexts are run together where their schemas give the same candidates."""
        together: dict[Schema, list[int]] = {}
        for number, context in enumerate(contexts):
            together.setdefault(self.ontology.serving(context.schema).schema, []).append(number)
        beliefs: dict[int, Belief] = {}
        self.network.eval()
        with torch.no_grad():
            for numbers in together.values():
                group = [contexts[number]._replace(turns=self._sifted(contexts[number].turns)) for number in numbers]
                beliefs.update(zip(numbers, self.believe(group, self.ontology.serving(group[0].schema)), strict=True))
        return [beliefs[number] for number in range(len(contexts))]

    @abstractmethod
    def believe(self, contexts: Sequence[Context], ontology: Ontology) -> list[Belief]: ...

    def save(self, folder: Path) -> None:
        (folder / ONTOLOGY).write_bytes(TypeAdapter(Schema).dump_json(self.ontology.schema, exclude_defaults=True))
        (folder / ACTS).write_text(json.dumps(self._acts) + "\n", encoding="utf-8")
        write_tensors(folder / WEIGHTS, self.network.state_dict())

    def request_targets(self, labels: Labels, offered: Schema) -> list[int]:
        """For each requestable slot, whether it is asked about."""
        return [
            int(key in labels.requests) if labels.requests is not None and key in offered.slots else UNKNOWN
            for key in self.ontology.requestable
        ]

    def tensor(self, values: Any, dtype: torch.dtype | None = None) -> Tensor:
        """On the network's device."""
        return torch.as_tensor(values, dtype=dtype, device=next(self.network.parameters()).device)

    def _sifted(self, turns: Sequence[Turn]) -> tuple[Turn, ...]:
        return with_familiar_acts(turns, self._acts, self.ontology.schema)


def summed_loss(logits: Tensor, right: Tensor) -> Tensor:
    """The cross-entropy of logits [..., classes] for right [...], which may be UNKNOWN."""
    return nn.functional.cross_entropy(
        logits.flatten(0, -2).float(), right.flatten(), ignore_index=UNKNOWN, reduction="sum"
    )
