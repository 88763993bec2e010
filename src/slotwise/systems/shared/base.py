"""What every system builds on: its settings, its training data, the learner that the loop drives, and slot checks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from random import Random
from types import MappingProxyType
from typing import TYPE_CHECKING, Annotated, NamedTuple, Protocol, runtime_checkable

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from slotwise.dialogue import Dialogue, Row, Scalar, Schema, Seed, Slot, State, Tracker
from slotwise.errors import SlotwiseError
from slotwise.language.normalise import normalise

if TYPE_CHECKING:
    from torch import Tensor, nn

ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

Rate = Annotated[float, Field(ge=0, le=1)]
Dropout = Annotated[float, Field(ge=0, lt=0.99)]


class SystemConfig(BaseModel):
    """A system's settings, which are a recipe's `model` table. Subclass it, and give each field a default."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class VectorsConfig(SystemConfig):
    vectors: str = "encoder"
    """`encoder`, `random`, or the path of a GloVe, word2vec or Paragram text file."""
    encoder: str | None = None
    """The Transformers encoder that gives the vectors. By default an English or a multilingual one, by the schema."""
    vector_words: PositiveInt = 100_000
    """A file's first words are kept in the model, as are all that training meets."""


class TrainingData(NamedTuple):
    """Labelled dialogues over one schema, whose states use that schema's own spellings."""

    schema: Schema
    dialogues: Sequence[Dialogue]
    tables: Mapping[str, Sequence[Row]] = MappingProxyType({})
    """Each domain's rows, where there are any."""
    seeds: Callable[[], Sequence[Seed]] = tuple


class Learner(ABC):
    """What the training loop needs of a system. It is made as `Learner(config, datasets, start)`.

    `datasets` is a list of `TrainingData`, and `start` is the folder of a model to train further, or None.
    """

    network: "nn.Module"
    """Holds every weight. The loop moves it to the device."""
    lengths: list[int]
    """The size of each training example. Batches hold examples of like size."""

    @abstractmethod
    def loss(self, network: "nn.Module", examples: Sequence[tuple[int, Random]]) -> "Tensor":
        """Return the loss summed over `examples`, each an index into `lengths` and a generator for its noise.

        Call the `network` that is passed: it is this learner's, perhaps wrapped for several processes.
        """

    @abstractmethod
    def tracker(self) -> Tracker:
        """Return a tracker that runs the network as it now stands."""

    @abstractmethod
    def save(self, folder: Path) -> None:
        """Write the vocabulary and the weights into `folder`."""

    def pretrained_parameters(self) -> list["nn.Parameter"]:
        """Return the pretrained parameters, which train at `pretrained_learning_rate`."""
        return []

    def set_progress(self, progress: float) -> None:  # noqa: B027
        """Take note, before each step, of the share of the steps that is done."""


@runtime_checkable
class Preparing(Protocol):
    """A learner whose `loss` is in two parts, of which the first can run ahead in other processes."""

    def prepare(self, examples: Sequence[tuple[int, Random]]) -> dict[str, "Tensor"]:
        """Return the examples as a batch of tensors, without using the network."""
        ...

    def prepared_loss(self, network: "nn.Module", batch: Mapping[str, "Tensor"]) -> "Tensor": ...


@contextmanager
def naming_dialogue(dialogue: Dialogue) -> Iterator[None]:
    """Name the dialogue in any error about it."""
    try:
        yield
    except SlotwiseError as error:
        raise SlotwiseError(f"dialogue {dialogue.id!r}: {error}") from error


def refuse_unknown_slots(schema: Schema, known: Container[str]) -> None:
    """Raise an error if the schema has a slot to track whose `domain.slot` is not in `known`."""
    if unknown := [key for key, slot in schema.slots.items() if slot.informable and key not in known]:
        raise SlotwiseError(
            f"This model tracks only the slots that it was trained on, and {unknown[0]} is not one. "
            "Use its own domain, train it on this one, or use the packaged ranker, which reads any table."
        )


def domain_in_focus(state: State, previous: State, previous_domain: str | None) -> str | None:
    """Return the domain in which `state` differs most from `previous`, or else `previous_domain`."""
    changes = {
        domain: sum(previous.get(domain, {}).get(slot) != value for slot, value in values.items())
        for domain, values in sorted(state.items())
    }
    return max(changes, key=changes.__getitem__) if any(changes.values()) else previous_domain


def sole_domain(schema: Schema) -> str | None:
    return schema.domains[0].name if len(schema.domains) == 1 else None


def values_by_wording(slot: Slot) -> dict[str, Scalar]:
    """Return the slot's own spelling of each value, by the normal form of that value or of a synonym."""
    synonyms = {normalise(wording): value for wording, value in slot.synonyms.items()}
    return {**synonyms, **{normalise(value): value for value in slot.values}}
