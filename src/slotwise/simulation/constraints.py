"""What is asked of a column, and choosing it so that a given row satisfies it."""

import math
from datetime import date
from random import Random
from typing import NamedTuple

from slotwise.dialogue import Edit, Relation, Scalar
from slotwise.policy.search import position_of
from slotwise.simulation.behaviour import Behaviour
from slotwise.simulation.topics import Column

LOWER: tuple[Relation, Relation] = ("gt", "gte")
UPPER: tuple[Relation, Relation] = ("lt", "lte")
_FEW_VALUES = 12
_DAY = 24 * 60


class UserConstraint(NamedTuple):
    """What one turn says of one column."""

    column: Column
    edits: tuple[Edit, ...]
    marked: bool = True
    """Its values get spans. Those that are only mentioned do not."""

    @staticmethod
    def of(column: Column, *values: Scalar, relation: Relation = "is", marked: bool = True) -> "UserConstraint":
        return UserConstraint(column, tuple(Edit(relation, value) for value in values), marked)

    @property
    def relation(self) -> Relation:
        return self.edits[0].relation

    @property
    def values(self) -> list[Scalar]:
        return [edit.value for edit in self.edits]

    @property
    def is_negative(self) -> bool:
        return self.relation == "not" or self.values[0] is False

    @property
    def positive(self) -> "UserConstraint":
        """The same values with no denial and no bound."""
        values = [True] if self.column.kind == "boolean" else self.values
        return UserConstraint.of(self.column, *values, marked=self.marked)

    @property
    def is_invented(self) -> bool:
        """Whether the value is a word that means nothing, so that only the column's name can place it."""
        column, value = self.column, self.values[0]
        is_unlisted = column.kind == "string" and value not in column.values
        return is_unlisted and column.spelling(value) not in column.words.values

    @property
    def is_head(self) -> bool:
        """Whether the value can stand in for the table's noun: "a hostel"."""
        return self.column.words.head and self.relation == "is" and not self.is_invented

    @property
    def implies_column(self) -> bool:
        """Whether the value alone shows its column."""
        column = self.column
        if column.kind == "string":
            texts = [str(value).lower() for value in self.values]
            return not self.is_invented and column.shared.isdisjoint(texts) and min(map(len, texts)) > 1
        return column.alone and column.kind != "boolean" and (column.kind != "number" or bool(column.words.unit))


def constraint_for(column: Column, cell: Scalar, behaviour: Behaviour, rng: Random) -> UserConstraint:
    """A constraint that `cell` satisfies."""
    if column.kind == "boolean":
        return UserConstraint.of(column, cell)
    others = [value for value in column.values if value != cell]
    few = len(column.values) <= _FEW_VALUES and column.kind == "number"
    if column.kind == "string":
        if others and rng.random() < behaviour.exclusion:
            return UserConstraint.of(
                column, *rng.sample(others, rng.choice([1, 1, 1, 1 + (len(others) > 1)])), relation="not"
            )
        if len(others) > 1 and rng.random() < behaviour.alternatives:
            values = [cell, *rng.sample(others, rng.choice([1, 1, 1, 2]))]
            return UserConstraint.of(column, *rng.sample(values, len(values)))
    elif rng.random() < behaviour.bounds / (1 + (few or column.kind == "date")):
        if rng.random() < behaviour.ranges and (constraint := range_for(column, cell, rng)):
            return constraint
        leaning = column.words.leans if column.slot.comparison == "eq" else column.slot.comparison
        side = rng.choice([LOWER, UPPER] + [LOWER if leaning in LOWER else UPPER] * 6 * bool(leaning))
        return UserConstraint(column, (bound_for(column, cell, side, rng),))
    elif few and others and column.slot.comparison == "eq" and rng.random() < behaviour.alternatives:
        return UserConstraint.of(
            column, *sorted([cell, min(others, key=lambda other: abs(float(other) - float(cell)))])
        )
    return UserConstraint.of(column, cell)


def range_for(column: Column, cell: Scalar, rng: Random) -> UserConstraint | None:
    """Two bounds around `cell`: mostly inclusive, as "between" is."""
    inclusive = rng.random() < 0.8
    low, high = (bound_for(column, cell, side, rng, inclusive=inclusive) for side in (LOWER, UPPER))
    return UserConstraint(column, (low, high)) if low.value != high.value else None


def bound_for(
    column: Column, cell: Scalar, side: tuple[Relation, Relation], rng: Random, *, inclusive: bool = False
) -> Edit:
    """A round limit on one side of `cell`."""
    inclusive |= column.kind == "time" and column.slot.comparison == side[1]
    strict = not inclusive and rng.random() < 0.55
    sign = 1 if side == UPPER else -1
    at = position_of(column.slot, cell) or 0
    if column.kind == "number" and len(column.values) <= _FEW_VALUES:
        beyond = [it for it in map(float, column.values[::sign]) if sign * it > sign * at or (it == at and not strict)]
        limit = rng.choice(beyond[:2]) if beyond else None
    else:
        step = _step(column, rng)
        nearest = math.floor(round(sign * at / step, 6)) + 1 if strict else math.ceil(round(sign * at / step, 6))
        limit = round(sign * (nearest + rng.choice([0, 0, 0, 1, 1, 2])) * step, 6)
    if limit is None or limit <= 0 < at or (column.kind == "time" and not 0 <= limit < _DAY):
        return Edit(side[1], cell)
    return Edit(side[not strict], _value(column, limit))


def _step(column: Column, rng: Random) -> float:
    if column.kind != "number":
        return rng.choice({"time": [15, 30, 60, 60], "year": [1, 1, 5], "date": [1]}[column.kind])
    spread = float(column.values[-1]) - float(column.values[0])
    steps = [size * 10.0 ** math.floor(math.log10(spread) - 2) for size in (1, 5, 10, 50, 100)]
    whole = all(isinstance(value, int) for value in column.values)
    return max(rng.choice([step for step in steps if step <= spread / 4][-2:]), whole)


def _value(column: Column, position: float) -> Scalar:
    whole = int(position)
    if column.kind == "time":
        return f"{whole // 60:02}:{whole % 60:02}"
    if column.kind == "date":
        return str(date.fromordinal(whole))
    return whole if whole == position else position
