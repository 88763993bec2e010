"""What the four classic trackers share: `window_dnn`, `nbt`, `glad` and `pointer`.

Each holds one value for a slot, and tracks the slots that it was trained on, which its ontology lists.

Another dialogue manager has other habits. A system act that training hardly met would be read by untrained weights,
and would drown the familiar ones, so it is left out.
"""

from abc import abstractmethod
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Generic, NamedTuple, Self, TypeVar

import torch
from pydantic import PositiveFloat
from torch import Tensor

from slotwise.dialogue import Belief, Context, Dialogue, Labels, Schema, Turn
from slotwise.systems.saved import VOCABULARY, read_json, write_json
from slotwise.systems.shared.base import Rate, SystemConfig, TrainingData, naming_dialogue
from slotwise.systems.shared.nlu import rule_nlu
from slotwise.systems.shared.ontology import Ontology, learn_ontology
from slotwise.systems.shared.tensors import NetworkTracker, TrackerLearner, load_weights

ACTS = "acts.json"
ONTOLOGY = "ontology.json"
UNKNOWN = -1  # A target that is masked.
_LEAST_SHARE = 0.005  # Of the training turns, for an act to be familiar.


class ClassicConfig(SystemConfig):
    ignored_slots: tuple[str, ...] = ()
    """Each `domain.slot` here is never set."""


class WordsConfig(ClassicConfig):
    """Of the trackers that read words."""

    transcript_rate: Rate = 0.5
    """How often training reads a spoken turn from its transcript, not from a recognition hypothesis."""
    asr_temperature: PositiveFloat = 2
    """Flattens the recogniser's probabilities."""
    value_swapping: Rate = 0.0
    """How often a value that is said in training is replaced by another, so that rare values are met too."""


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


class ClassicTracker(NetworkTracker, Generic[Config]):
    """A tracker over a fixed ontology. A subclass builds its `network` on being made, and writes `predict`."""

    vocabulary_type: Any = list[str]
    """How its `vocabulary` is read back from JSON."""

    def __init__(self, config: Config, ontology: Ontology, acts: Sequence[str], vocabulary: Any) -> None:
        self.config, self.ontology, self._acts, self.vocabulary = config, ontology, acts, vocabulary

    @abstractmethod
    def predict(self, contexts: Sequence[Context], ontology: Ontology) -> list[Belief]:
        """Return a belief for each context. `ontology` is the model's own, with the values that their schemas add."""

    @classmethod
    def load(cls, folder: Path, config: Config) -> Self:
        """Return the tracker that is saved in `folder`."""
        ontology, acts = Ontology(read_json(folder / ONTOLOGY, Schema)), read_json(folder / ACTS, list[str])
        tracker = cls(config, ontology, acts, cls.read_vocabulary(folder))
        load_weights(tracker.network, folder)
        return tracker

    @classmethod
    def read_vocabulary(cls, folder: Path) -> Any:
        return read_json(folder / VOCABULARY, cls.vocabulary_type)

    def write_vocabulary(self, folder: Path) -> None:
        write_json(folder / VOCABULARY, self.vocabulary)

    def save(self, folder: Path) -> None:
        super().save(folder)
        write_json(folder / ONTOLOGY, self.ontology.schema)
        write_json(folder / ACTS, self._acts)
        self.write_vocabulary(folder)

    @torch.no_grad()
    def track_batch(self, contexts: Sequence[Context]) -> list[Belief]:
        """Contexts are run together where their schemas give the same candidates."""
        together: dict[Schema, dict[int, Context]] = {}
        for number, (schema, turns, previous) in enumerate(contexts):
            context = Context(schema, _with_familiar_acts(turns, self._acts, self.ontology.schema), previous)
            together.setdefault(self.ontology.serving(schema).schema, {})[number] = context
        beliefs: dict[int, Belief] = {}
        if self.network.training:  # Setting it visits every layer, and GLAD has hundreds.
            self.network.eval()
        for group in together.values():
            ontology = self.ontology.serving(contexts[min(group)].schema)
            beliefs.update(zip(group, self.predict(list(group.values()), ontology), strict=True))
        return [beliefs[number] for number in range(len(contexts))]

    def tensor(self, values: Any, dtype: torch.dtype | None = None) -> Tensor:
        """Return `values` as a tensor on the network's device."""
        return torch.as_tensor(values, dtype=dtype, device=self.device)


Classic = TypeVar("Classic", bound=ClassicTracker[Any])


class ClassicLearner(TrackerLearner[Classic]):
    """Trains a `ClassicTracker` on single turns. A subclass sets `tracker_type`, and writes `loss` too."""

    tracker_type: type[Classic]

    def __init__(self, config: ClassicConfig, datasets: Sequence[TrainingData], start: Path | None) -> None:
        self.config: Any = config
        schema = learn_ontology(datasets, config.ignored_slots, read_json(start / ONTOLOGY, Schema) if start else None)
        turns = [turn for data in datasets for dialogue in data.dialogues for turn in dialogue.turns]
        counts = Counter(act for turn in turns for act in {each.act for each in rule_nlu(schema).system_acts(turn)})
        earlier = read_json(start / ACTS, list[str]) if start else []
        acts = sorted({*earlier, *(act for act, count in counts.items() if count >= _LEAST_SHARE * len(turns))})
        self.examples = [
            Example(data.schema.only(dialogue.domains), dialogue, turn)
            for data in datasets
            for dialogue in (replace(it, turns=_with_familiar_acts(it.turns, acts, schema)) for it in data.dialogues)
            for turn, labels in enumerate(dialogue.labels)
            if labels.state is not None or labels.requests is not None
        ]
        self.ontology, self.lengths = self.make_ontology(schema), []
        for example in self.examples:
            with naming_dialogue(example.dialogue):
                self.lengths.append(self.length(example))
        vocabulary = self.tracker_type.read_vocabulary(start) if start else self.make_vocabulary()
        self.model = self.tracker_type(config, self.ontology, acts, vocabulary)
        self.network = self.model.network.eval()
        if start:
            load_weights(self.network, start)

    @abstractmethod
    def make_vocabulary(self) -> Any:
        """Return the vocabulary of a new tracker, from `examples`."""

    def make_ontology(self, schema: Schema) -> Ontology:
        return Ontology(schema)

    def length(self, example: Example) -> int:
        return 1

    def request_targets(self, labels: Labels, offered: Schema) -> list[int]:
        """Return, for each requestable slot, whether it is asked about, or UNKNOWN."""
        return [
            int(key in labels.requests) if labels.requests is not None and key in offered.slots else UNKNOWN
            for key in self.ontology.requestable
        ]


def _with_familiar_acts(turns: Sequence[Turn], familiar: Collection[str], schema: Schema) -> tuple[Turn, ...]:
    """An act about something that is no slot, such as a count of matches, goes too. Derived acts are not touched."""

    def sifted(turn: Turn) -> Turn:
        given = turn.system_acts or ()
        kept = tuple(it for it in given if it.act in familiar and ("." not in it.slot or it.slot in schema.slots))
        return turn if len(kept) == len(given) else replace(turn, system_acts=kept)

    return tuple(map(sifted, turns))
