"""Turns, which trackers read, and labels, which only training and scoring read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple, get_args

from slotwise.dialogue.state import Row, State

# Where a turn does several of these, the earliest in this list is the turn's act.
Act = Literal["restart", "undo", "another", "bye", "select", "deny", "affirm", "thanks"]
ACTS: tuple[Act, ...] = get_args(Act)


class DialogueAct(NamedTuple):
    """An act in a corpus's own vocabulary, such as `("request", "restaurant.area", "")`."""

    act: str
    slot: str = ""
    value: str = ""


@dataclass(frozen=True)
class Turn:
    """What the system said, then what the user answered. It has no field for labels."""

    system: str
    user: str
    asr: tuple[tuple[str, float], ...] = ()
    """Speech recognition hypotheses with their probabilities."""
    slu: tuple[tuple[tuple[DialogueAct, ...], float], ...] = ()
    """Language understanding hypotheses with their probabilities."""
    system_acts: tuple[DialogueAct, ...] | None = None
    now: datetime | None = None
    """When the user spoke. Without it, relative dates are not understood."""

    @property
    def local_now(self) -> datetime | None:
        """Without its zone, for caches: one moment is equal in two zones where it falls on different days."""
        return self.now and self.now.replace(tzinfo=None)


@dataclass(frozen=True)
class Labels:
    """The truth about one turn. None means unknown, and is masked in training."""

    state: State | None = None
    requests: tuple[str, ...] | None = None
    acts: tuple[Act, ...] | None = None
    spans: Mapping[str, tuple[int, int]] | None = None
    """For a `domain.slot`, the start and end of its value in the user's text."""
    response: str | None = None
    domain: str | None = None
    """The domain that the user is talking about."""
    order: str | None = None
    """The ordering asked for in this turn: `domain.slot`, with a minus for descending, or "" for none."""
    wordings: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For a `domain.slot`, further wordings of its value that the corpus counts as right."""
    response_acts: tuple[DialogueAct, ...] | None = None
    """The acts of `response`. An act's slot is `domain.slot`, a domain alone, or empty."""
    transcript: str | None = None
    """What the user really said in a spoken turn. Training may read it, and no tracker is tested on it."""
    method: str | None = None
    """How the user is searching, as DSTC2 labels it."""


@dataclass(frozen=True)
class Dialogue:
    id: str
    turns: tuple[Turn, ...]
    labels: tuple[Labels, ...]
    """One for each turn."""
    domains: tuple[str, ...] | None = None
    """The domains on offer, where the corpus's task gives them to the tracker (SGD does). None means all."""
    tables: Mapping[str, Sequence[Row]] | None = None
    """The rows on offer, where each dialogue has its own (as in KVRET)."""


class Seed(NamedTuple):
    """A sample utterance of a domain, with its acts in words. ZSDG learns a new domain from these alone."""

    domain: str
    speaker: Literal["system", "user"]
    text: str
    annotation: str
