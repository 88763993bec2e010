"""What a dialogue's user was told to achieve. Goals are labels, kept apart from the dialogues, for scorers alone."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Goal:
    constraints: Mapping[str, Mapping[str, str]]
    """For each domain of the goal, the values that its row must have."""
    requests: frozenset[str]
    """Each `domain.slot` that the user must be told."""
    booked: tuple[frozenset[str], ...]
    """For each turn, the domains in which the human system had made a booking."""
