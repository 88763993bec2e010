"""A turn in which a program sets the search, and no words are read."""

from dataclasses import replace
from typing import NamedTuple

from slotwise.dialogue import Belief, Intent, Order, State, flatten
from slotwise.pipeline.grounding import with_undo_point


class Setting(NamedTuple):
    """The whole search, checked against the schema."""

    state: State
    order: Order | None
    table: str | None
    """The table to talk about. By default, one whose search changes."""


def belief_set(before: Belief, setting: Setting) -> Belief:
    """Return the belief with the setting in place of its search. An "undo" then goes back to the old state."""
    state, order, table = setting
    old, new = flatten(before.state), flatten(state)
    changed = [key for key in {**new, **old} if old.get(key) != new.get(key)]
    changed += [order.slot] if order and order != before.order else []
    tables = [key.partition(".")[0] for key in changed]
    table = table or (tables[0] if tables and before.domain not in tables else before.domain)
    is_same = (state, order) == (before.state, before.order)
    return replace(
        (before if is_same else with_undo_point(before)).standing(),
        state=state,
        order=order,
        domain=table,
        distributions={key: it for key, it in before.distributions.items() if key not in changed},
        spans={key: it for key, it in before.spans.items() if key not in changed},
        intent=Intent("list") if is_same else None,  # The policy would otherwise say that it did not follow.
    )
