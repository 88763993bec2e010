"""A corpus: a schema, and labelled dialogues in splits."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from slotwise.dialogue import Dialogue, Row, Schema, Seed
from slotwise.errors import SlotwiseError, unknown
from slotwise.resources import collector_paused

SPLITS = ("train", "dev", "test")


@dataclass(frozen=True)
class Goal:
    """What a dialogue's user was told to achieve. It is a label, so it is kept apart from the dialogue."""

    constraints: Mapping[str, Mapping[str, str]]
    """For each domain of the goal, the values that its row must have."""
    requests: frozenset[str]
    """Each `domain.slot` that the user must be told."""
    booked: tuple[frozenset[str], ...]
    """For each turn, the domains in which the human system had made a booking."""


@dataclass(frozen=True)
class SizedReader:
    """Reads a split whose size is known beforehand, so that a score on another split need not read it."""

    read: Callable[[], Iterable[Dialogue]]
    size: int

    def __call__(self) -> Iterable[Dialogue]:
        return self.read()


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """A schema, and labelled dialogues in splits that are read when first asked for."""

    name: str
    schema: Schema
    readers: Mapping[str, Callable[[], Iterable[Dialogue]]]
    """For each split that this copy has, a function that reads it."""
    spellings: Mapping[str, str] = field(default_factory=dict)
    """The corpus's own misspellings, as `normalise` takes them."""
    release_sizes: Mapping[str, int] = field(default_factory=dict)
    """How many dialogues each split has in the authors' release."""
    copy_kind: str = "partial"
    """What to call a copy with other sizes."""
    tables: Mapping[str, Sequence[Row]] = field(default_factory=dict)
    """The corpus's database: each domain's rows, keyed by the schema's slot names."""
    goals: Mapping[str, Goal] = field(default_factory=dict)
    """By id, for the dialogues that have one."""
    seeds: Callable[[], Sequence[Seed]] = tuple
    """Reads the seed responses that come with it."""
    left_out: frozenset[str] = frozenset()
    """The ids that `without` took away."""
    _read: dict[str, list[Dialogue]] = field(default_factory=dict, init=False)

    @property
    def splits(self) -> tuple[str, ...]:
        return tuple(self.readers)

    @cached_property
    def caveat(self) -> str:
        """Empty for the whole release. Otherwise it is shown with every figure."""
        whole = all(name in self.readers and self._size(name) == size for name, size in self.release_sizes.items())
        return "" if whole else f"{self.copy_kind} copy"

    def split(self, name: str) -> list[Dialogue]:
        """Return the dialogues of a split, such as `dev`."""
        dialogues = self._all(name)
        return [dialogue for dialogue in dialogues if dialogue.id not in self.left_out] if self.left_out else dialogues

    def without(self, split: str, ids: Iterable[str]) -> "Corpus":
        """Return the corpus less these dialogues of a split. The signature of any score on it names them."""
        unwanted = frozenset(ids)
        present = [dialogue.id for dialogue in self._all(split)]
        if strangers := sorted(unwanted.difference(present)):
            raise SlotwiseError(
                f"{self.name} {split} has no dialogue {strangers[0]!r} to leave out. "
                f"Write ids as the corpus does: {', '.join(present[:2])}."
            )
        return replace(self, left_out=self.left_out | unwanted)

    def _size(self, name: str) -> int:
        return reader.size if isinstance(reader := self.readers[name], SizedReader) else len(self._all(name))

    def _all(self, name: str) -> list[Dialogue]:
        if name not in self.readers:
            raise unknown("split", name, self.splits, place=self.name)
        if name not in self._read:
            with collector_paused():
                dialogues = list(self.readers[name]())
            if not dialogues:
                raise SlotwiseError(f"{self.name}: its {name} split is empty. Mend its files, or get the corpus again.")
            if (id_ := first_repeat(dialogue.id for dialogue in dialogues)) is not None:
                raise SlotwiseError(f"{self.name}: two {name} dialogues have the id {id_!r}. Rename or remove one.")
            self._read[name] = dialogues
        return self._read[name]


def first_repeat(names: Iterable[str]) -> str | None:
    return next((name for name, count in Counter(names).items() if count > 1), None)
