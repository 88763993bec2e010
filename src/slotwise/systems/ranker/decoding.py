"""From the network's scores to a belief."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from slotwise.dialogue import (
    ACTS,
    DONTCARE,
    Act,
    Belief,
    Context,
    Edit,
    Order,
    Relation,
    Slot,
    Span,
    Value,
    flatten,
    nest,
    revise,
)
from slotwise.systems.ranker import memory, outputs
from slotwise.systems.ranker.candidates import Candidate
from slotwise.systems.ranker.catalogue import is_pointable, plain
from slotwise.systems.ranker.features import Reading
from slotwise.systems.ranker.inputs import Array

LONGEST_POINTED = 12  # Tokens.
NEGLIGIBLE = 0.01  # Options less likely than this are left out of a slot's distribution.


class Scores(NamedTuple):
    """One turn's `outputs.OUTPUTS`."""

    slots: Array
    candidates: Array
    spans: Array
    acts: Array


class Outcome(NamedTuple):
    value: Value | None
    probability: float
    span: Span | None = None


def decode(context: Context, reading: Reading, scores: Scores) -> Belief:
    catalogue, previous = reading.layout.catalogue, context.previous
    act = (None, *ACTS)[scores.acts.argmax()]
    held = {} if act == "restart" else reading.values
    values = {} if act == "restart" else flatten(previous.state)
    spans = {key: span for key, span in previous.spans.items() if key in values}
    distributions: dict[str, list[tuple[Value | None, float]]] = {}
    changed = []

    choices, chances, owners = _probabilities(reading, scores)
    kept = choices[:, outputs.KEEP].tolist()
    for slot in catalogue.informable:
        key, value = catalogue.keys[slot], held.get(slot)
        if kept[slot] > 1 - NEGLIGIBLE:
            if value is not None:
                distributions[key] = [(value, round(kept[slot], 4))]
            continue
        likely = np.flatnonzero((owners == slot) & (chances > NEGLIGIBLE / 4)).tolist()
        ranked = _rank(reading, scores, slot, value, choices[slot].tolist(), {n: float(chances[n]) for n in likely})
        distributions[key] = [(o.value, round(o.probability, 4)) for o in ranked if o.probability > NEGLIGIBLE]
        if ranked[0].value != value:
            changed.append(slot)
            values.pop(key, None)
            spans.pop(key, None)
            if ranked[0].value is not None:
                values[key] = ranked[0].value
            if ranked[0].span is not None:
                spans[key] = ranked[0].span

    if act == "undo" and not changed:
        previous = memory.undone(previous)
        restored = flatten(previous.state)
        same = {key for key, value in restored.items() if values.get(key) == value}
        spans = {key: span for key, span in spans.items() if key in same}
        values, distributions = restored, {key: ranks for key, ranks in distributions.items() if key in same}

    asked = np.flatnonzero(scores.slots[: len(catalogue.slots), outputs.REQUESTED] > 0)
    belief = Belief(
        state=nest(values),
        requests=tuple(catalogue.keys[slot] for slot in asked if catalogue.slots[slot].requestable),
        act=act,
        domain=_focus(reading, scores, changed, previous.domain, act),
        order=_order(reading, scores) or (None if act == "restart" else previous.order),
        distributions=distributions,
        spans=spans,
    )
    return replace(belief, notes=memory.notes_after(previous, belief, len(context.turns) - 1))


def _probabilities(reading: Reading, scores: Scores) -> tuple[Array, Array, Array]:
    """One softmax for each slot: over its own choices [S, 4] and its candidates [C], whose slots [C] come third."""
    slots = reading.layout.catalogue.slots
    owners = np.array([candidate.slot for candidate in reading.candidates], np.int64)
    choices = np.exp(scores.slots[: len(slots), outputs.CHOICES], dtype=np.float64)
    choices[:, outputs.POINT] *= [is_pointable(slot) for slot in slots]
    chances = np.exp(scores.candidates[: len(owners), outputs.SCORE], dtype=np.float64)
    totals = choices.sum(1) + np.bincount(owners, chances, len(slots))
    return choices / totals[:, None], chances / totals[owners], owners


def _rank(
    reading: Reading, scores: Scores, slot: int, held: Value | None, choices: Sequence[float], chances: dict[int, float]
) -> list[Outcome]:
    """The slot's possible new values, best first. Options that lead to the same value add up."""
    column = reading.layout.catalogue.slots[slot]
    options = [
        Outcome(held, choices[outputs.KEEP]),
        Outcome(None, choices[outputs.CLEAR]),
        Outcome(DONTCARE, choices[outputs.ANY]),
    ]
    for number in sorted(chances, key=lambda number: -chances[number]):
        value = revise(held, _edits(reading, scores, number), column.comparison)
        options.append(Outcome(value, chances[number], reading.candidates[number].span))
    if choices[outputs.POINT] > NEGLIGIBLE and (pointed := _point(reading, scores, slot)):
        relation = _relation(column, scores.slots[slot, outputs.POINTED_RELATION])
        value = revise(held, [Edit(relation, pointed.value)], column.comparison)
        options.append(Outcome(value, choices[outputs.POINT], pointed.span))

    merged: dict[str, Outcome] = {}
    for option in options:
        first = merged.setdefault(repr(option.value), option._replace(probability=0.0))
        merged[repr(option.value)] = Outcome(
            first.value, first.probability + option.probability, first.span or option.span
        )
    return sorted(merged.values(), key=lambda outcome: -outcome.probability)


def _edits(reading: Reading, scores: Scores, chosen: int) -> list[Edit]:
    """The chosen candidate with its relation, and the others that the same message gives its slot."""
    candidates = reading.candidates
    slot = candidates[chosen].slot
    taken = [chosen]
    if scores.slots[slot, outputs.SEVERAL] > 0:
        fitness = scores.candidates[:, outputs.ONE_OF_SEVERAL]
        others = [
            n for n, other in enumerate(candidates) if other.slot == slot and not other.distance and fitness[n] > 0
        ]
        for number in sorted(others, key=lambda number: -fitness[number]):
            if not any(_clash(candidates[number], candidates[other]) for other in taken):
                taken.append(number)
        taken.sort(key=lambda number: candidates[number].tokens or (0, 0))
    column = reading.layout.catalogue.slots[slot]
    return [Edit(_relation(column, scores.candidates[n, outputs.RELATION]), candidates[n].value) for n in taken]


def _relation(slot: Slot, scores: Array) -> Relation:
    """Only quantities have bounds."""
    allowed = outputs.RELATIONS if slot.is_quantity else outputs.RELATIONS[: outputs.RELATIONS.index("gt")]
    return allowed[int(scores[: len(allowed)].argmax())]


def _clash(one: Candidate, other: Candidate) -> bool:
    """They are the same value, or two readings of the same words."""
    if one.tokens and other.tokens and one.tokens[0] <= other.tokens[1] and other.tokens[0] <= one.tokens[1]:
        return True
    return one.value == other.value


def _point(reading: Reading, scores: Scores, slot: int) -> Candidate | None:
    """The best run of whole words in the newest turn."""
    best, best_score = None, -np.inf
    for utterance, (tokens, first, position) in zip(reading.utterances[:2], reading.window.stretches, strict=False):
        text, starts, ends = utterance.text, tokens.starts[first:], tokens.ends[first:]
        if not starts:
            continue
        begins = [0 if _is_edge(text, start) else -np.inf for start in starts]
        finishes = [0 if _is_edge(text, end) else -np.inf for end in ends]
        rated = scores.spans[slot, position : position + len(starts)]
        pairs = (rated[:, 0] + begins)[:, None] + (rated[:, 1] + finishes)  # [first token, last token]
        pairs[~np.triu(np.tri(len(starts), k=LONGEST_POINTED - 1, dtype=bool))] = -np.inf
        left, right = divmod(int(pairs.argmax()), len(starts))
        if pairs[left, right] > best_score:
            best_score = pairs[left, right]
            best = (Span(utterance.turn, utterance.speaker, starts[left], ends[right]), text)
    if best is None:
        return None
    span, text = best
    words = " ".join(text[span.start : span.end].lower().split())
    if not plain(words):
        return None
    return Candidate(slot, reading.layout.catalogue.known[slot].get(plain(words), words), "exact", span=span)


def _is_edge(text: str, position: int) -> bool:
    """Whether a word may begin or end here. Scripts that have no case, like Chinese, are cut anywhere."""
    pair = text[max(position - 1, 0) : position + 1]
    return len(pair) < 2 or not all(letter.isdigit() or letter.lower() != letter.upper() for letter in pair)


def _focus(reading: Reading, scores: Scores, changed: list[int], previous: str | None, act: Act | None) -> str | None:
    domains, domain_of = reading.layout.catalogue.schema.domains, reading.layout.domain_of
    if len(domains) == 1:
        return domains[0].name
    votes = np.bincount(domain_of, scores.slots[: len(domain_of), outputs.IN_FOCUS]) / np.bincount(domain_of).clip(1)
    if changed:
        return domains[int(domain_of[changed][votes[domain_of[changed]].argmax()])].name
    if act == "restart":
        return None
    return domains[int(votes.argmax())].name if votes.max() > 0 else previous


def _order(reading: Reading, scores: Scores) -> Order | None:
    catalogue = reading.layout.catalogue
    rated = scores.slots[: len(catalogue.slots), outputs.ORDER]
    margins = rated[:, 1:] - rated[:, :1]  # [S, ascending or descending]
    slot, descending = divmod(int(margins.argmax()), 2)
    if margins[slot, descending] <= 0 or not catalogue.slots[slot].is_quantity:
        return None
    return Order(catalogue.keys[slot], bool(descending))
