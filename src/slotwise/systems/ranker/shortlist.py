"""In a large schema, the network reads only the domains that the conversation may be about.

Each of the others shows only its first slot, which can claim the focus. If one does, the turn is read again with it.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from slotwise.systems.ranker import outputs
from slotwise.systems.ranker.features import TurnFeatures
from slotwise.systems.ranker.inputs import NOTHING, Array, Arrays

MOST_SLOTS = 100

_SLOT_INPUTS = ("phrases", "themes", "slot_facts", "slot_links", "hints")
_CERTAIN = 30  # As a score. Its exponential is still finite.
# What speaks for a domain, beside its values and slots in the newest message, each of which counts for up to 1.
_NAMED_NOW, _IN_FOCUS, _NAMED_LATELY, _HOLDS_VALUES = 8, 6, 2, 2
_LATELY = 3  # Utterances.


def is_large(features: TurnFeatures) -> bool:
    """One table is always read whole."""
    catalogue = features.layout.catalogue
    return len(catalogue.slots) > MOST_SLOTS and len(catalogue.schema.domains) > 1


def run_shortlisted(
    run: Callable[[Arrays], Sequence[Array]], features: TurnFeatures, arrays: Arrays, focus: str | None
) -> Sequence[Array]:
    """The network's outputs for the whole schema, in which a slot that was not read keeps its value."""
    domain_of, evidence = features.layout.domain_of, _evidence(features, focus)
    chosen = _shortlist(evidence, np.bincount(domain_of, minlength=len(evidence)))
    results = _run_on(run, arrays, chosen)
    claims = results[0][:, outputs.IN_FOCUS] * ~chosen[domain_of]
    if claims.max() > 0:
        chosen[domain_of[claims.argmax()]] = True
        return _run_on(run, arrays, chosen)
    return results


def _evidence(features: TurnFeatures, focus: str | None) -> Array:
    catalogue = features.layout.catalogue
    evidence = np.array([float(_IN_FOCUS * (domain.name == focus)) for domain in catalogue.schema.domains])
    evidence[list({catalogue.domain_of[slot] for slot in features.values})] += _HOLDS_VALUES
    claims: dict[tuple[int, int], set[int]] = defaultdict(set)
    for distance, utterance in enumerate(features.utterances[:_LATELY]):
        for (kind, number, _), _, start, end, _ in catalogue.mentions(utterance.text, utterance.now):
            if kind == "domain":
                evidence[number] += _NAMED_LATELY if distance else _NAMED_NOW
            elif distance == 0:
                claims[start, end].add(catalogue.domain_of[number])
    for domains in claims.values():
        evidence[list(domains)] += len(domains) ** -0.5  # Words that many domains have say little.
    return evidence


def _shortlist(evidence: Array, sizes: Array) -> Array:
    """For each domain, whether it is read. The likeliest are, until there are enough slots."""
    ranked = np.argsort(-evidence, kind="stable")
    chosen = np.zeros(len(evidence), bool)
    chosen[ranked] = (evidence[ranked] > 0) & (sizes[ranked].cumsum() - sizes[ranked] < MOST_SLOTS)
    return chosen


def _run_on(run: Callable[[Arrays], Sequence[Array]], arrays: Arrays, chosen: Array) -> Sequence[Array]:
    domain_of, links = arrays["slot_links"][:, 0], arrays["candidate_links"]
    is_read = chosen[domain_of]  # [S]
    is_shown = is_read | (np.diff(domain_of, prepend=NOTHING) != 0)  # [S]
    is_offered = (is_read[links[:, 0]] & is_read[links[:, -1]]) | (links[:, 0] == NOTHING)  # [C]
    slots, candidates, spans, *rest = run(_part(arrays, is_shown, is_offered))

    all_slots = np.full((len(is_read), outputs.SLOT_COLUMNS), -_CERTAIN, np.float32)
    all_slots[:, [outputs.KEEP, outputs.ORDER.start]] = _CERTAIN
    all_slots[is_read] = slots[: is_shown.sum()][is_read[is_shown]]
    votes = slots[: is_shown.sum(), outputs.IN_FOCUS]
    all_slots[:, outputs.IN_FOCUS] = votes[is_shown.cumsum() - 1]  # A first slot votes for its whole domain.
    all_candidates = np.full((len(links), outputs.CANDIDATE_COLUMNS), -_CERTAIN, np.float32)
    all_candidates[is_offered] = candidates[: is_offered.sum()]
    all_spans = np.zeros((len(is_read), *spans.shape[1:]), np.float32)
    all_spans[is_shown] = spans[: is_shown.sum()]
    return [all_slots, all_candidates, all_spans, *rest]


def _part(arrays: Arrays, is_shown: Array, is_offered: Array) -> Arrays:
    """The inputs for some slots [S] and candidates [C], with only the values that those need, all numbered afresh."""
    part = arrays | {name: arrays[name][is_shown] for name in _SLOT_INPUTS}
    part |= {name: arrays[name][is_offered] for name in ("candidate_facts", "candidate_links")}
    held, links = part["slot_links"][:, 1], part["candidate_links"][:-1]  # Views. The last candidate is padding.
    is_needed = np.zeros(len(arrays["values"]), bool)
    is_needed[held] = is_needed[links[:, 1]] = True
    value_numbers, slot_numbers = is_needed.cumsum() - 1, is_shown.cumsum() - 1
    held[:], links[:, 1] = value_numbers[held], value_numbers[links[:, 1]]
    links[:, [0, -1]] = slot_numbers[links[:, [0, -1]]]
    return part | {"values": arrays["values"][is_needed]}
