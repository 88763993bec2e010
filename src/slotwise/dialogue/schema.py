"""What can be talked about: domains and their slots."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, with_config

from slotwise.dialogue.state import ANY_COLUMN, COLUMNS_JOINED_BY, Comparison, Row, Scalar

# Values of "time" slots are HH:MM strings, and those of "date" slots are ISO dates.
SlotType = Literal["string", "number", "boolean", "time", "date"]
Role = Literal["", "price", "prose", "contact", "link", "copy", "junk"]


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Slot:
    """Something that a user can constrain or ask about, such as a table's column."""

    name: str
    description: str = ""
    type: SlotType = "string"
    values: tuple[Scalar, ...] = ()
    """The values known in advance. Unless the slot is closed, a user may give others."""
    closed: bool = False
    range: tuple[float, float] | None = None
    """The least and the greatest number known in advance."""
    unit: tuple[str, str] = ("", "")
    """What is written before and after a number: `("£", "")`, `("", " kg")`."""
    synonyms: Mapping[str, str] = field(default_factory=dict)
    """Other wordings, each mapped to one of `values`."""
    informable: bool = True
    """A user can constrain it, so it can be part of the state."""
    requestable: bool = True
    comparison: Comparison = "eq"
    """What a bare value means."""
    names_row: bool = False
    """This is the column by which a table's rows are called."""
    label: str = ""
    """The name in plain words ("price range"), where the name itself is not."""
    multiple: bool = False
    """A cell lists several of `values`, and matches each of them."""
    wording: Mapping[str, str] = field(default_factory=dict)
    """The owner's own `ask`, `constraint` and `fact`, as in the replies phrasebook."""
    # These two come from a table's cells. No tracker reads them, so they are not saved with a model, nor compared.
    role: Annotated[Role, Field(exclude=True)] = field(default="", repr=False, compare=False)
    """What a column holds: the rows' `price`, `prose`, an address or other `contact`, a `link` or picture, a `copy` of
    other columns, or `junk` such as ids and coordinates."""
    keywords: Annotated[bool, Field(exclude=True)] = field(default=False, repr=False, compare=False)
    """Users can search for words inside its cells."""

    @property
    def spoken_name(self) -> str:
        return self.label or self.name.replace("_", " ").lower()

    @property
    def is_quantity(self) -> bool:
        """Its values have an order, so they can be bounded and sorted by."""
        return self.type in ("number", "time", "date")

    @property
    def is_described(self) -> bool:
        """A reply may give it without being asked for it."""
        return self.role not in ("link", "copy", "junk")


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Domain:
    """A subject of conversation with its slots, such as one table."""

    name: str
    slots: tuple[Slot, ...]
    description: str = ""
    label: str = ""
    """What one row is called ("hotel"), where the name itself is not that."""
    synonyms: tuple[str, ...] = ()
    """What else users call one: "place to stay"."""
    key: tuple[str, ...] = ()
    """The columns that tell a row from the others, however the table is edited. Without any, it takes them all."""
    date_order: Literal["day-first", "month-first"] | None = field(default=None, repr=False)
    """How its users write 3/4, if that is known."""

    def __post_init__(self) -> None:
        if "." in self.name:
            raise ValueError(f"the domain name {self.name!r} has a dot, which is kept for 'domain.slot'")

    @property
    def spoken_name(self) -> str:
        return self.label or self.name.replace("_", " ").lower()

    @property
    def price(self) -> Slot | None:
        """The column that says what a row costs."""
        return next((slot for slot in self.slots if slot.role == "price"), None)

    def slots_under(self, name: str) -> tuple[Slot, ...]:
        """Return the slots that a name in a state stands for: its own, several text ones, or if it is unknown none."""
        if own := tuple(slot for slot in self.slots if slot.name == name):
            return own
        texts = {slot.name: slot for slot in self.slots if slot.type == "string"}
        names = list(texts) if name == ANY_COLUMN else name.split(COLUMNS_JOINED_BY)
        return tuple(texts[it] for it in names) if texts.keys() >= set(names) else ()

    def key_of(self, row: Row) -> Row:
        """Return the row's cells in the `key` columns."""
        return {name: row.get(name) for name in self.key or row}


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Schema:
    """All the domains that a tracker is offered."""

    domains: tuple[Domain, ...]
    language: str = "en"

    @cached_property
    def slots(self) -> dict[str, Slot]:
        """Every slot, keyed by `domain.slot`."""
        return {f"{domain.name}.{slot.name}": slot for domain in self.domains for slot in domain.slots}

    def __hash__(self) -> int:
        """Trackers cache what they derive from a schema under it, and look it up at every turn."""
        return hash(self.fingerprint)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the whole schema, which is the same in every process."""
        return hashlib.sha256(repr(self).encode()).hexdigest()

    def domain(self, name: str) -> Domain:
        """Return the domain that has this name."""
        return {domain.name: domain for domain in self.domains}[name]

    def only(self, names: Iterable[str] | None) -> "Schema":
        """Return the schema cut to the named domains, or whole for None."""
        if names is None:
            return self
        kept = frozenset(names)
        if kept not in self._parts:
            self._parts[kept] = Schema(tuple(domain for domain in self.domains if domain.name in kept), self.language)
        return self._parts[kept]

    @cached_property
    def _parts(self) -> dict[frozenset[str], "Schema"]:
        return {}
