"""Keeping from a tracker the system acts that training gave it no chance to learn.

Another dialogue manager has other habits. An act that the network has hardly met is read by untrained weights, and
drowns the acts that it knows, so it is better left out.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from slotwise.dialogue import Schema, Turn
from slotwise.systems.understanding import understander

_LEAST_SHARE = 0.005  # Of the training turns.


def familiar_acts(turns: Sequence[Turn], schema: Schema) -> list[str]:
    reader = understander(schema)
    counts = Counter(act for turn in turns for act in {each.act for each in reader.system_acts(turn)})
    return sorted(act for act, count in counts.items() if count >= _LEAST_SHARE * len(turns))


def with_familiar_acts(turns: Sequence[Turn], familiar: Collection[str], schema: Schema) -> tuple[Turn, ...]:
    """An act about something that is no slot, such as a count of matches, goes too. Derived acts are not touched."""

    def sifted(turn: Turn) -> Turn:
        given = turn.system_acts or ()
        kept = tuple(it for it in given if it.act in familiar and ("." not in it.slot or it.slot in schema.slots))
        return turn if len(kept) == len(given) else replace(turn, system_acts=kept)

    return tuple(map(sifted, turns))
