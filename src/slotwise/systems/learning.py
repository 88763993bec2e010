"""What a system offers to the one training loop."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from random import Random
from types import MappingProxyType
from typing import TYPE_CHECKING, NamedTuple, Protocol, runtime_checkable

from slotwise.dialogue import Dialogue, Row, Schema, Seed, Tracker
from slotwise.errors import SlotwiseError

if TYPE_CHECKING:
    from torch import Tensor, nn


class Material(NamedTuple):
    """Labelled dialogues over one schema, whose states use that schema's own spellings."""

    schema: Schema
    dialogues: Sequence[Dialogue]
    tables: Mapping[str, Sequence[Row]] = MappingProxyType({})
    """Each domain's rows, where there are any."""
    seeds: Callable[[], Sequence[Seed]] = tuple


class Learner(Protocol):
    @property
    def network(self) -> "nn.Module": ...

    @property
    def lengths(self) -> Sequence[int]:
        """The size of each training example. Batches hold examples of like size."""
        ...

    def pretrained_parameters(self) -> list["nn.Parameter"]:
        """Those that learn at the gentler rate."""
        ...

    def loss(self, network: "nn.Module", examples: Sequence[tuple[int, Random]]) -> "Tensor":
        """The loss summed over the numbered examples, each with its own source of chance.

        `network` is this learner's, perhaps wrapped for several processes.
        """
        ...

    def tracker(self) -> Tracker:
        """A tracker that runs the network as it now stands."""
        ...

    def save(self, folder: Path) -> None:
        """Write the vocabulary and the weights."""
        ...


@runtime_checkable
class Staged(Protocol):
    """A learner whose training has stages."""

    def reach(self, progress: float) -> None:
        """Told before each step what share of the steps is done."""
        ...


@runtime_checkable
class Preparing(Protocol):
    """A learner whose `loss` is in two parts, of which the first can run ahead in other processes."""

    def prepare(self, examples: Sequence[tuple[int, Random]]) -> dict[str, "Tensor"]:
        """Without using the network."""
        ...

    def prepared_loss(self, network: "nn.Module", batch: Mapping[str, "Tensor"]) -> "Tensor": ...


@contextmanager
def blaming(dialogue: Dialogue) -> Iterator[None]:
    """Name the dialogue in any error about it."""
    try:
        yield
    except SlotwiseError as error:
        raise SlotwiseError(f"dialogue {dialogue.id!r}: {error}") from error
