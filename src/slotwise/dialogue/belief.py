"""What a tracker believes after a turn."""

from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, Literal, NamedTuple

from pydantic import ConfigDict, TypeAdapter, with_config

from slotwise.dialogue.state import Scalar, State, Value
from slotwise.dialogue.turns import Act

# Values with their probabilities. None is "unset".
Distribution = list[tuple[Value | None, float]]


class Span(NamedTuple):
    """The characters from which a value was read."""

    turn: int
    speaker: str
    start: int
    end: int


class Unused(NamedTuple):
    """Words that asked for something and were not acted on."""

    words: str
    reason: str
    """A `language.expressions.Problem`; a range with a "gap", or an "excluded" one, whose column is not known; words
    that are "unknown" to the table, or "absent" from its names; or an "unanswered" question."""
    options: tuple[Scalar, ...] = ()
    """What they may have meant."""


class Order(NamedTuple):
    """Rows are listed in the order of this `domain.slot`."""

    slot: str
    descending: bool = False

    @property
    def signed(self) -> str:
        """As labels write it: `-domain.slot` if descending."""
        return f"-{self.slot}" if self.descending else self.slot


IntentName = Literal[
    "greeting", "unclear", "help", "faq", "list", "more", "details",
    "values", "count", "average", "median", "total", "compare", "beyond",
]  # fmt: skip


class Subject(NamedTuple):
    """One side of a comparison."""

    words: str
    constraints: dict[str, Value]
    """The search that the words stand for."""


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Intent:
    """What a message asks for besides a search or a row's cells, such as a column's `values` or their `average`."""

    name: IntentName
    slot: str | None = None
    """The `domain.slot` that it is about."""
    descending: bool | None = None
    """Whether the greater or the lesser is wanted, when rows are compared or those `beyond` one are asked for."""
    number: int | None = None
    """How many rows to list, or which of the owner's `faq` entries to give, from 0."""
    subjects: tuple[Subject, ...] = ()


@with_config(ConfigDict(extra="forbid"))
@dataclass(frozen=True)
class Belief:
    """A tracker's output. With the turns so far, it is all that any process needs to continue a conversation."""

    state: State = field(default_factory=dict)
    requests: tuple[str, ...] = ()
    act: Act | None = None
    domain: str | None = None
    """The domain being talked about."""
    order: Order | None = None
    place: int | None = None
    """Which of the rows the user pointed at in this turn, from 1, or -1 for the last that was named."""
    distributions: dict[str, Distribution] = field(default_factory=dict)
    """For a `domain.slot`, its likeliest values, best first."""
    request_probabilities: dict[str, float] = field(default_factory=dict)
    """For a `domain.slot`, the probability that it is asked about."""
    methods: dict[str, float] = field(default_factory=dict)
    """The probability of each of DSTC2's ways of searching."""
    spans: dict[str, Span] = field(default_factory=dict)
    unparsable: bool = False
    """The model could not read this turn, or its output could not be read. Scorers count these turns."""
    notes: dict[str, Any] = field(default_factory=dict)
    """The system's own JSON."""
    unused: tuple[Unused, ...] = ()
    """Of the newest message."""
    intent: Intent | None = None

    @property
    def compared(self) -> tuple[Subject, ...]:
        """What the newest message asked to compare."""
        return self.intent.subjects if self.intent and self.intent.name == "compare" else ()

    def standing(self) -> "Belief":
        """Return the belief after a turn that changes nothing and asks for nothing."""
        return replace(self, requests=(), act=None, place=None, unparsable=False, unused=(), intent=None)

    def probability_of(self, key: str) -> float | None:
        """Return the probability of the value that a `domain.slot` is set to, if the tracker gave one."""
        domain, _, slot = key.partition(".")
        return next((it for option, it in self.distributions.get(key, ()) if option == self.state[domain][slot]), None)

    def to_json(self) -> str:
        """Return JSON that `from_json` reads back."""
        return _adapter().dump_json(self).decode()

    @staticmethod
    def from_json(text: str) -> "Belief":
        """Return the belief whose `to_json` gave this text."""
        return _adapter().validate_json(text)


@cache
def _adapter() -> TypeAdapter[Belief]:
    return TypeAdapter(Belief)
