"""The dialogue state, which is plain JSON, and the edits that change one of its values."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, Final, Literal, NamedTuple, cast

from pydantic import ConfigDict, with_config
from typing_extensions import TypedDict

DONTCARE: Final = "dontcare"

ANY_COLUMN: Final = "*"
"""In place of a slot's name: any text column. Names joined by `COLUMNS_JOINED_BY` stand for any of those columns."""
COLUMNS_JOINED_BY: Final = "|"
WORD_RELATIONS: Final = ("contains", "contains_any", "lacks")

Scalar = str | bool | int | float


@with_config(ConfigDict(extra="forbid"))
class Bounds(TypedDict, total=False):
    """One range."""

    gt: Scalar
    gte: Scalar
    lt: Scalar
    lte: Scalar


@with_config(ConfigDict(extra="forbid"))
class Constraint(TypedDict, total=False):
    """Every part must hold. Times (HH:MM) and dates (ISO) are strings that sort in order."""

    any_of: list[Scalar]
    all_of: list[Scalar]
    """Only for a column whose cells list several values."""
    none_of: list[Scalar]
    gt: Scalar
    gte: Scalar
    lt: Scalar
    lte: Scalar
    ranges: list[Bounds]
    """The cell lies in one of these."""
    contains: list[str]
    """The cell has each of these phrases among its words."""
    contains_any: list[str]
    lacks: list[str]


Value = Scalar | Constraint
State = dict[str, dict[str, Value]]
Row = dict[str, Scalar | None]

Comparison = Literal["eq", "gt", "gte", "lt", "lte"]
Relation = Literal["is", "also", "not", "gt", "gte", "lt", "lte"]

_LOWER_BOUNDS = ("gt", "gte")
_UPPER_BOUNDS = ("lt", "lte")


class Edit(NamedTuple):
    """One thing said about a slot: "or Thai" is `Edit("also", "thai")`."""

    relation: Relation
    value: Scalar


def flatten(state: Mapping[str, Mapping[str, Value]]) -> dict[str, Value]:
    """The state keyed by `domain.slot`."""
    return {f"{domain}.{slot}": value for domain, slots in state.items() for slot, value in slots.items()}


def nest(values: Mapping[str, Value]) -> State:
    """The inverse of `flatten`. A domain's name has no dot; a slot's may."""
    state: State = {}
    for key, value in values.items():
        domain, _, slot = key.partition(".")
        state.setdefault(domain, {})[slot] = value
    return state


def as_constraint(value: Value | None, comparison: Comparison = "eq") -> Constraint:
    """Spell out what a value demands, given its slot's default comparison."""
    if value is None or value == DONTCARE:
        return {}
    if isinstance(value, dict):
        return value.copy()
    return {"any_of": [value]} if comparison == "eq" else cast(Constraint, {comparison: value})


def scalars(value: Value) -> list[Scalar]:
    """Everything that a value names: itself, or a constraint's items and bounds. Words inside cells are no values."""
    if not isinstance(value, dict):
        return [] if value == DONTCARE else [value]
    ranges = [value, *value.get("ranges", ())]
    bounds = [bound for it in ranges for bound in (it.get("gt"), it.get("gte"), it.get("lt"), it.get("lte"))]
    listed = [*value.get("any_of", ()), *value.get("all_of", ()), *value.get("none_of", ())]
    return [*listed, *(bound for bound in bounds if bound is not None)]


def phrases_of(value: Value | None) -> dict[str, list[str]]:
    """A value's words inside cells, by their relation."""
    return {name: value[name] for name in WORD_RELATIONS if name in value} if isinstance(value, dict) else {}


def trackable(state: State) -> State:
    """The state without words inside cells and separate ranges, which trackers neither read nor learn."""
    values = flatten(state)
    for key, value in list(values.items()):
        if isinstance(value, dict) and (phrases_of(value) or "ranges" in value):
            rest = {name: part for name, part in value.items() if name not in (*WORD_RELATIONS, "ranges")}
            if (shortest := revise(cast(Constraint, rest), [])) is None:
                del values[key]
            else:
                values[key] = shortest
    return state if values == flatten(state) else nest(values)


def revise(value: Value | None, edits: Iterable[Edit], comparison: Comparison = "eq") -> Value | None:
    """The value after one turn's edits, in its shortest form. Newer words win over older ones that they contradict."""
    parts: dict[str, Any] = dict(as_constraint(value, comparison))
    replaced = False
    for relation, item in sorted(edits, key=lambda edit: edit.relation != "is"):
        if relation == "is" and not replaced:
            parts, replaced = dict(as_constraint(item, comparison)), True
        elif relation in ("is", "also"):
            parts = {"any_of": _union(parts.get("any_of", []), item)}
        elif relation == "not":
            parts = _exclude(parts, item)
        else:
            parts = _bound(parts, relation, item)
    if comparison == "eq" and list(parts) == ["any_of"] and len(parts["any_of"]) == 1:
        return cast(Scalar, parts["any_of"][0])
    if list(parts) == [comparison]:
        return cast(Scalar, parts[comparison])
    return cast(Constraint, parts) or None


def revise_listed(value: Value | None, edits: Collection[Edit], *, either: bool, afresh: bool) -> Value | None:
    """The same for a column whose cells list several values, where constraints add up unless they are made `afresh`."""
    parts = as_constraint(value)
    needed, choices, unwanted = [*parts.get("all_of", [])], parts.get("any_of", []), parts.get("none_of", [])
    added = list(dict.fromkeys(item for relation, item in edits if relation != "not"))
    refused = [item for relation, item in edits if relation == "not" and item not in added]
    if len(choices) == 1:
        needed, choices = [*needed, *choices], []
    if afresh and added:
        needed, choices = [], []
    if either and len(added) == 1 and needed and not choices:
        choices = [needed.pop()]
    if either:
        choices = [*choices, *added] if len(added) < 2 else added
    else:
        needed += added
    needed, choices = ([item for item in dict.fromkeys(items) if item not in refused] for items in (needed, choices))
    if len(choices) == 1:
        needed, choices = _union(needed, choices[0]), []
    unwanted = [item for item in dict.fromkeys([*unwanted, *refused]) if item not in added]
    if len(needed) == 1 and not choices and not unwanted:
        return needed[0]
    lists = {"all_of": needed, "any_of": choices, "none_of": unwanted}
    return cast(Constraint, {name: items for name, items in lists.items() if items}) or None


def edits_between(old: Value | None, new: Value, comparison: Comparison = "eq") -> list[Edit] | None:
    """The edits that `revise` needs to turn `old` into `new`, or None if no single turn can."""
    if not isinstance(new, dict):
        dropped = [item for item in as_constraint(old, comparison).get("any_of", []) if item != new]
        narrowed = [Edit("not", item) for item in dropped]
        return narrowed if dropped and revise(old, narrowed, comparison) == new else [Edit("is", new)]
    before, after = _statements(as_constraint(old, comparison)), _statements(new)
    added = [edit for edit in after if edit not in before]
    removed = [Edit("not", edit.value) for edit in before if edit.relation == "also" and edit not in after]
    afresh = [Edit("is", edit.value) if edit.relation == "also" else edit for edit in after]
    extends = any(edit in before for edit in after)
    for edits in (added, added + removed, afresh) if extends else (afresh, after):
        if edits and set(_statements(as_constraint(revise(old, edits, comparison), comparison))) == set(after):
            return edits
    return None


def _statements(constraint: Constraint) -> list[Edit]:
    edits = [Edit("also", item) for item in (*constraint.get("any_of", []), *constraint.get("all_of", []))]
    edits += [Edit("not", item) for item in constraint.get("none_of", [])]
    bounds = {name: item for name, item in constraint.items() if name in _LOWER_BOUNDS + _UPPER_BOUNDS}
    return edits + [Edit(cast(Relation, name), cast(Scalar, item)) for name, item in bounds.items()]


def _union(items: list[Scalar], item: Scalar) -> list[Scalar]:
    return items if item in items else [*items, item]


def _exclude(parts: dict[str, Any], item: Scalar) -> dict[str, Any]:
    if remaining := [other for other in parts.get("any_of", []) if other != item]:
        return {**parts, "any_of": remaining}
    kept = {name: part for name, part in parts.items() if name != "any_of"}
    return {**kept, "none_of": _union(parts.get("none_of", []), item)}


def _bound(parts: dict[str, Any], relation: str, limit: Any) -> dict[str, Any]:
    is_lower = relation in _LOWER_BOUNDS
    kept = {"none_of": parts["none_of"]} if "none_of" in parts else {}
    for name in _UPPER_BOUNDS if is_lower else _LOWER_BOUNDS:
        if name in parts:
            low, high = (limit, parts[name]) if is_lower else (parts[name], limit)
            if low < high or (low == high and {name, relation} == {"gte", "lte"}):
                kept[name] = parts[name]
    return {**kept, relation: limit}
