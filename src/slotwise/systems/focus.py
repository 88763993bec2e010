"""The "focus" baseline of DSTC2 (Henderson, Thomson and Williams 2014): a rule tracker over SLU hypotheses.

New evidence for a slot's values is added to the old distribution, which shrinks to make room for it:

    P_t(v) = q * P_t-1(v) + SLU_t(v),   q = 1 - the sum of SLU_t over all values
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from slotwise.dialogue import Belief, Context, Distribution, Scalar, Tracker, nest
from slotwise.dialogue.spoken import CONFIRMING, INFORMING, method_of
from slotwise.systems.shared.base import domain_in_focus

Outcome = TypeVar("Outcome")


class FocusTracker(Tracker):
    def __init__(self, asr_weight: float = 0) -> None:
        """`asr_weight` is the share of a spoken turn's evidence that is derived from its ASR list, not its SLU list."""
        self._asr_weight = asr_weight

    def track_batch(self, contexts: Sequence[Context]) -> list[Belief]:
        return [_track(context, self._asr_weight) for context in contexts]


def _track(context: Context, asr_weight: float) -> Belief:
    # Every command imports this file, and few need the rules for text.
    from slotwise.systems.shared.nlu import rule_nlu

    schema, turns, previous = context
    reader = rule_nlu(schema)
    system_acts = reader.system_acts(turns[-1])
    confirmed = [act for act in system_acts if act.act in CONFIRMING]
    informed: defaultdict[str, defaultdict[Scalar, float]] = defaultdict(lambda: defaultdict(float))
    asked: defaultdict[str, float] = defaultdict(float)
    methods: defaultdict[str, float] = defaultdict(float)
    for acts, probability in reader.slu(turns[-1], asr_weight):
        # "Yes" to two questions at once is not trusted.
        accepted = confirmed if len(confirmed) == 1 else []
        given = [each for act in acts for each in {"inform": [act], "affirm": accepted}.get(act.act, ())]
        for key, value in {act.slot: reader.value_of(act) for act in given}.items():
            if value is not None:
                informed[key][value] += probability
        for key in dict.fromkeys(slot for act, slot, _ in acts if act == "request" and slot in schema.slots):
            asked[key] += probability
        if (method := method_of(acts)) != "none":
            methods[method] += probability

    distributions = {
        key: _ranked(_focused(_settled(previous.distributions.get(key, [])), informed[key]))
        for key in dict.fromkeys([*previous.distributions, *informed])
    }
    # Only a spoken request may have gone unheard, so only that stays until it is answered.
    answered = {slot for act, slot, _ in system_acts if act in INFORMING}
    standing = {key: it for key, it in previous.request_probabilities.items() if turns[-1].slu and key not in answered}
    requests = {
        key: _focused({key: standing.get(key, 0)}, {key: asked[key]})[key] for key in dict.fromkeys([*standing, *asked])
    }
    searching = _focused({method: it for method, it in previous.methods.items() if method != "none"}, methods)
    state = nest({key: ranked[0][0] for key, ranked in distributions.items() if ranked[0][0] is not None})
    return Belief(
        state,
        tuple(key for key, probability in requests.items() if probability >= 0.5),
        domain=domain_in_focus(state, previous.state, previous.domain),
        distributions=distributions,
        request_probabilities=requests,
        methods=searching | {"none": max(1 - sum(searching.values()), 0)},
    )


def _focused(old: Mapping[Outcome, float], evidence: Mapping[Outcome, float]) -> dict[Outcome, float]:
    total = sum(evidence.values())
    room = max(1 - total, 0)
    return {it: room * old.get(it, 0) + evidence.get(it, 0) / max(total, 1) for it in {**old, **evidence}}


def _settled(distribution: Distribution) -> dict[Any, float]:
    return {value: probability for value, probability in distribution if value is not None}


def _ranked(values: Mapping[Scalar, float]) -> Distribution:
    unset = max(1 - sum(values.values()), 0)
    return sorted([*values.items(), (None, unset)], key=lambda pair: -pair[1])
