"""Weighing a turn's evidence with the doubts that earlier turns left.

Each recognition hypothesis of a spoken turn is read as though it were typed. A typed turn has just one.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from slotwise.dialogue import Belief, Context, Distribution, Value, flatten, nest
from slotwise.dialogue.spoken import as_typed, hypotheses
from slotwise.systems.ranker import memory
from slotwise.systems.ranker.config import RankerConfig
from slotwise.systems.ranker.decoding import NEGLIGIBLE
from slotwise.systems.ranker.features import Reading


class Opinion(NamedTuple):
    """What one hypothesis leads to."""

    belief: Belief
    weight: float
    reading: Reading


def alternatives(context: Context, config: RankerConfig) -> list[tuple[Context, float]]:
    *earlier, turn = context.turns
    return [
        (context._replace(turns=(*earlier, as_typed(turn, text))), weight)
        for text, weight in hypotheses(turn, config.hypotheses, config.asr_temperature)
    ]


def weigh(context: Context, opinions: Sequence[Opinion], persistence: float) -> Belief:
    """The first opinion is the likeliest, and gives the act, the domain and the order."""
    best, previous = opinions[0].belief, context.previous
    if best.act in ("undo", "restart"):
        return best
    before = flatten(previous.state)
    keys = dict.fromkeys(key for belief in (previous, *(it.belief for it in opinions)) for key in belief.distributions)
    distributions = {key: _mixed(key, before.get(key), _doubts(previous, key, persistence), opinions) for key in keys}
    modes = before | {key: distribution[0][0] for key, distribution in distributions.items()}
    values = {key: value for key, value in modes.items() if value is not None}

    asked: Counter[str] = Counter()
    for belief, weight, _ in opinions:
        asked.update(dict.fromkeys(belief.requests, weight))
    # A new span must lie in `user`, which is the text that callers see.
    spanning = best if opinions[0].reading.utterances[0].text == context.turns[-1].user else previous
    spanned = flatten(spanning.state)
    belief = replace(
        best,
        state=nest(values),
        requests=tuple(key for key, weight in asked.items() if weight >= 0.5),
        distributions=distributions,
        request_probabilities={key: round(weight, 4) for key, weight in asked.items()},
        spans={key: span for key, span in spanning.spans.items() if key in values and spanned.get(key) == values[key]},
    )
    return replace(belief, notes=memory.notes_after(previous, belief, len(context.turns) - 1))


def _doubts(previous: Belief, key: str, persistence: float) -> Distribution:
    """The slot's last distribution, with some of the other values' chances given up to the one that it holds."""
    held = flatten(previous.state).get(key)
    faded = [(value, persistence * chance) for value, chance in previous.distributions.get(key) or [(held, 1.0)]]
    return [*faded, (held, 1 - persistence)]


def _mixed(key: str, held: Value | None, doubts: Distribution, opinions: Sequence[Opinion]) -> Distribution:
    """Keeping a value that is not said again keeps the doubts about it too, so that faint evidence adds up."""
    values: dict[str, Value | None] = {}
    totals: dict[str, float] = {}
    for belief, weight, reading in opinions:
        for outcome, chance in belief.distributions.get(key) or [(held, 1.0)]:
            is_merely_kept = outcome == held and not _is_repeated(key, held, reading)
            for value, share in doubts if is_merely_kept else [(outcome, 1.0)]:
                values[repr(value)] = value
                totals[repr(value)] = totals.get(repr(value), 0) + weight * chance * share
    ranked = sorted(totals, key=lambda name: -totals[name])
    kept = ranked[:1] + [name for name in ranked[1:] if totals[name] > NEGLIGIBLE]
    whole = sum(totals[name] for name in kept)
    return [(values[name], round(totals[name] / whole, 4)) for name in kept]


def _is_repeated(key: str, value: Value | None, reading: Reading) -> bool:
    slot = reading.layout.catalogue.numbers.get(key)
    return any((each.slot, each.value, each.distance) == (slot, value, 0) for each in reading.candidates)
