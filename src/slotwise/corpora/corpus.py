"""A corpus: a schema, and labelled dialogues in splits."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from slotwise.dialogue import Dialogue, Row, Schema
from slotwise.errors import SlotwiseError, unknown

SPLITS = ("train", "dev", "test")


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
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
    _read: dict[str, list[Dialogue]] = field(default_factory=dict, init=False)

    @property
    def splits(self) -> tuple[str, ...]:
        return tuple(self.readers)

    @cached_property
    def caveat(self) -> str:
        """Empty for the whole release. Otherwise it is shown with every figure."""
        whole = all(name in self.readers and len(self.split(name)) == size for name, size in self.release_sizes.items())
        return "" if whole else f"{self.copy_kind} copy"

    def split(self, name: str) -> list[Dialogue]:
        if name not in self.readers:
            raise unknown("split", name, self.splits, place=self.name)
        if name not in self._read:
            dialogues = list(self.readers[name]())
            if (id_ := first_repeat(dialogue.id for dialogue in dialogues)) is not None:
                raise SlotwiseError(f"{self.name}: two {name} dialogues have the id {id_!r}. Rename or remove one.")
            self._read[name] = dialogues
        return self._read[name]


def first_repeat(names: Iterable[str]) -> str | None:
    return next((name for name, count in Counter(names).items() if count > 1), None)
