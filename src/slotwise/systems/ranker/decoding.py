"""From the network's scores to a belief."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from slotwise.dialogue import (
    ACTS,
    DONTCARE,
    Act,
    Belief,
    Context,
    Distribution,
    Edit,
    Order,
    Relation,
    Slot,
    Span,
    Value,
    flatten,
    nest,
)
from slotwise.dialogue.spoken import as_typed, hypotheses
from slotwise.language.cues import revise_as_said
from slotwise.systems.ranker import memory, outputs
from slotwise.systems.ranker.candidates import Candidate, is_pointable, normal_form
from slotwise.systems.ranker.config import RankerConfig
from slotwise.systems.ranker.features import TurnFeatures
from slotwise.systems.ranker.inputs import Array
from slotwise.systems.ranker.outputs import Outcome
from slotwise.systems.ranker.ranges import TO_CONFIRM, Completion, RangeReader

LONGEST_POINTED = 12  # Tokens.
SURE = 0.9  # The probability needed to undo, to restart, or to turn to a domain without a constraint on it.
NEGLIGIBLE = 0.01  # Options less likely than this are left out of a slot's distribution.


class Scores(NamedTuple):
    """One turn's `outputs.OUTPUTS`."""

    slots: Array
    candidates: Array
    spans: Array
    acts: Array


def decode(context: Context, features: TurnFeatures, scores: Scores) -> Belief:
    catalogue, previous, act = features.layout.catalogue, context.previous, _act(scores)
    held = {} if act == "restart" else features.values
    rankings = _rankings(features, scores, held)
    changes = {slot: ranked[0] for slot, ranked in rankings.items() if ranked[0].value != held.get(slot)}
    if act == "restart":
        changes = {slot: it for slot, it in changes.items() if _is_new(it, features.values.get(slot), context)}
    standing = {slot: span for slot in held.keys() - changes if (span := previous.spans.get(catalogue.keys[slot]))}
    changes = _one_slot_for_each_span(_without_parts_of_names(features, changes), standing, catalogue.domain_of, scores)
    chosen = changes
    changes, unused = _with_ranges(features, scores, held, changes, previous.domain)
    for slot in chosen.keys() | changes.keys():
        if changes.get(slot) is not chosen.get(slot):
            rankings[slot] = [changes.get(slot, Outcome(held.get(slot), 1))]
    for slot in (slot for slot, it in changes.items() if _may_be_nonsense(features, slot, it)):
        rankings[slot] = [changes[slot]._replace(probability=min(changes[slot].probability, TO_CONFIRM))]
    if act == "undo" and not changes:
        previous, rankings = memory.undone(previous), {}

    values = {} if act == "restart" else flatten(previous.state)
    before = flatten(context.previous.state)
    spans = {key: span for key, span in previous.spans.items() if key in values and values[key] == before.get(key)}
    for slot, (value, _, span) in changes.items():
        key = catalogue.keys[slot]
        values.pop(key, None)
        spans.pop(key, None)
        if value is not None:
            values[key] = value
        if span is not None:
            spans[key] = span

    asked = set(np.flatnonzero(scores.slots[: len(catalogue.slots), outputs.REQUESTED] > 0).tolist())
    # Whoever names one of a list's values and does not ask for it is asking whether the row has it.
    said = (it.slot for it in features.candidates if it.distance == 0 and it.origin == "exact")
    named = {slot for slot in said if catalogue.slots[slot].multiple}
    asked |= named if not changes and act is None else set()
    belief = Belief(
        state=nest(values),
        requests=tuple(catalogue.keys[slot] for slot in sorted(asked) if catalogue.slots[slot].requestable),
        act=act,
        domain=_focus(features, scores, list(changes), None if act == "restart" else previous.domain),
        order=_order(features, scores) or (None if act == "restart" else previous.order),
        distributions={
            catalogue.keys[slot]: [
                (value, round(probability, 4)) for value, probability, _ in ranked if probability > NEGLIGIBLE
            ]
            for slot, ranked in rankings.items()
        },
        spans=spans,
        unused=tuple(unused),
    )
    return replace(belief, notes=memory.notes_after(previous, belief, len(context.turns) - 1))


def _with_ranges(
    features: TurnFeatures, scores: Scores, held: Mapping[int, Value], changes: dict[int, Outcome], domain: str | None
) -> Completion:
    """Only the newest message can give a slot a value that the network passed over."""
    catalogue, newest = features.layout.catalogue, features.utterances[0]
    copied = {it.slot for it in features.candidates if it.origin == "copied"}
    changes = {
        slot: it for slot, it in changes.items() if slot in copied or not _is_unsaid_date(catalogue.slots[slot], it)
    }
    sources = {it.span[:2] for it in changes.values() if it.span}
    for utterance in features.utterances[2::2]:
        if (utterance.turn, utterance.speaker) in sources:
            changes = RangeReader(catalogue, utterance, held).complete(changes, {}).changes
    if not any(catalogue.quantities(newest.text, newest.now)):
        return Completion(changes, [])
    focus, kept = _focus(features, scores, list(changes), domain), _probabilities(features, scores)[0][:, outputs.KEEP]
    in_focus = (it for it in catalogue.informable if catalogue.keys[it].partition(".")[0] == focus)
    return RangeReader(catalogue, newest, held).complete(changes, {it: 1 - float(kept[it]) for it in in_focus})


def _is_unsaid_date(slot: Slot, outcome: Outcome) -> bool:
    """No synonym stands for a date, so one that was picked from the column's list is a guess."""
    return slot.type == "date" and outcome.span is None and outcome.value in slot.values


def _may_be_nonsense(features: TurnFeatures, number: int, outcome: Outcome) -> bool:
    """The message is one word, which is neither among the slot's values nor whole in the encoder's vocabulary."""
    slot, text = features.layout.catalogue.slots[number], features.utterances[0].text
    word = text.strip(" .!?").lower()
    is_unlisted = bool(slot.values) and not slot.names_row and outcome.value == word and word not in slot.values
    if not (is_unlisted and word.isascii() and word.isalpha()):
        return False
    return sum(text[start].isalpha() for start in features.window.stretches[0].tokens.starts) > 1


def _act(scores: Scores) -> Act | None:
    odds = np.exp(scores.acts - scores.acts.max())
    act = (None, *ACTS)[int(odds.argmax())]
    return None if act in ("undo", "restart") and 1 / odds.sum() < SURE else act


def _is_new(outcome: Outcome, set_aside: Value | None, context: Context) -> bool:
    """After "start again", only that message counts, though the window still holds the older ones."""
    if outcome.span is None:
        return outcome.value != set_aside
    return outcome.span[:2] == (len(context.turns) - 1, "user")


def _rankings(features: TurnFeatures, scores: Scores, held: Mapping[int, Value]) -> dict[int, list[Outcome]]:
    """The possible values of each slot that is set or may become so."""
    choices, probabilities, owners = _probabilities(features, scores)
    kept = choices[:, outputs.KEEP].tolist()
    rankings = {}
    for slot in features.layout.catalogue.informable:
        if kept[slot] <= 1 - NEGLIGIBLE:
            likely = np.flatnonzero((owners == slot) & (probabilities > NEGLIGIBLE / 4)).tolist()
            by_number = {number: float(probabilities[number]) for number in likely}
            rankings[slot] = _rank(features, scores, slot, held.get(slot), choices[slot].tolist(), by_number)
        elif slot in held:
            rankings[slot] = [Outcome(held[slot], kept[slot])]
    return rankings


def _without_parts_of_names(features: TurnFeatures, changes: dict[int, Outcome]) -> dict[int, Outcome]:
    """Where the network is sure of a row's whole name, the brand or the place within that name is no constraint."""
    slots = features.layout.catalogue.slots
    spelt = {(it.slot, it.span) for it in features.candidates if it.origin == "exact" and slots[it.slot].names_row}
    names = [it.span for slot, it in changes.items() if it.span and it.probability > SURE and (slot, it.span) in spelt]

    def is_part(span: Span | None) -> bool:
        return bool(span and any(_overlap(span, it) and span.end - span.start < it.end - it.start for it in names))

    return {slot: it for slot, it in changes.items() if not is_part(it.span)}


def _one_slot_for_each_span(
    changes: dict[int, Outcome], standing: Mapping[int, Span], domain_of: Sequence[int], scores: Scores
) -> dict[int, Outcome]:
    """Where several slots claim the same words, the likeliest has them. Being in focus makes a slot likelier.

    Words from which a `standing` value was read are taken already, except for another domain.
    """

    def strength(slot: int) -> float:
        return changes[slot].probability / (1 + math.exp(-scores.slots[slot, outputs.IN_FOCUS]))

    won: dict[int, Outcome] = {}
    for slot in sorted(changes, key=strength, reverse=True):
        taken = [it.span for it in won.values()]
        taken += [span for other, span in standing.items() if domain_of[other] == domain_of[slot]]
        if not any(_overlap(changes[slot].span, span) for span in taken):
            won[slot] = changes[slot]
    return dict(sorted(won.items()))


def _overlap(one: Span | None, other: Span | None) -> bool:
    return bool(one and other and one[:2] == other[:2] and one.start < other.end and other.start < one.end)


def _probabilities(features: TurnFeatures, scores: Scores) -> tuple[Array, Array, Array]:
    """One softmax for each slot: over its own choices [S, 4] and its candidates [C], whose slots [C] come third."""
    slots = features.layout.catalogue.slots
    owners = np.array([candidate.slot for candidate in features.candidates], np.int64)
    choices = np.exp(scores.slots[: len(slots), outputs.CHOICES], dtype=np.float64)
    choices[:, outputs.POINT] *= [is_pointable(slot) for slot in slots]
    probabilities = np.exp(scores.candidates[: len(owners), outputs.SCORE], dtype=np.float64)
    totals = choices.sum(1) + np.bincount(owners, probabilities, len(slots))
    return choices / totals[:, None], probabilities / totals[owners], owners


def _rank(
    features: TurnFeatures,
    scores: Scores,
    slot: int,
    held: Value | None,
    choices: Sequence[float],
    probabilities: dict[int, float],
) -> list[Outcome]:
    """The slot's possible new values, best first. Options that lead to the same value add up."""
    column = features.layout.catalogue.slots[slot]
    options = [
        Outcome(held, choices[outputs.KEEP]),
        Outcome(None, choices[outputs.CLEAR]),
        Outcome(DONTCARE, choices[outputs.ANY]),
    ]
    for number in sorted(probabilities, key=lambda number: -probabilities[number]):
        value = _revised(features, column, held, _edits(features, scores, number))
        options.append(Outcome(value, probabilities[number], features.candidates[number].span))
    if choices[outputs.POINT] > NEGLIGIBLE and (pointed := _point(features, scores, slot)):
        relation = _relation(column, scores.slots[slot, outputs.POINTED_RELATION])
        value = _revised(features, column, held, [Edit(relation, pointed.value)])
        options.append(Outcome(value, choices[outputs.POINT], pointed.span))

    merged: dict[str, Outcome] = {}
    for option in options:
        first = merged.setdefault(repr(option.value), option._replace(probability=0.0))
        probability = first.probability + option.probability
        merged[repr(option.value)] = Outcome(first.value, probability, first.span or option.span)
    return sorted(merged.values(), key=lambda outcome: -outcome.probability)


def _revised(features: TurnFeatures, slot: Slot, held: Value | None, edits: list[Edit]) -> Value | None:
    return revise_as_said(slot, held, edits, features.utterances[0].text, features.layout.catalogue.schema.language)


def _edits(features: TurnFeatures, scores: Scores, chosen: int) -> list[Edit]:
    """The chosen candidate with its relation, and the others that the same message gives its slot."""
    candidates = features.candidates
    slot = candidates[chosen].slot
    taken = [chosen]
    column = features.layout.catalogue.slots[slot]
    if column.multiple or scores.slots[slot, outputs.SEVERAL] > 0:
        fitness = scores.candidates[:, outputs.ONE_OF_SEVERAL]
        favourites = np.flatnonzero(_probabilities(features, scores)[1] > 0.5).tolist()

        def is_joined(number: int) -> bool:
            other = candidates[number]
            if other.slot != slot or other.distance or fitness[number] <= 0:
                return False
            # In "from Leeds or York to Hull", Hull is another slot's.
            return not any(
                candidates[n].span == other.span for n in favourites if other.span and candidates[n].slot != slot
            )

        for number in sorted(filter(is_joined, range(len(candidates))), key=lambda number: -fitness[number]):
            if not any(_clash(candidates[number], candidates[other]) for other in taken):
                taken.append(number)
        taken.sort(key=lambda number: candidates[number].tokens or (0, 0))
    return [Edit(_relation(column, scores.candidates[n, outputs.RELATION]), candidates[n].value) for n in taken]


def _relation(slot: Slot, scores: Array) -> Relation:
    """Only quantities have bounds."""
    allowed = outputs.RELATIONS if slot.is_quantity else outputs.RELATIONS[: outputs.FIRST_BOUND]
    return allowed[int(scores[: len(allowed)].argmax())]


def _clash(one: Candidate, other: Candidate) -> bool:
    """They are the same value, or two readings of the same words."""
    if one.tokens and other.tokens and one.tokens[0] <= other.tokens[1] and other.tokens[0] <= one.tokens[1]:
        return True
    return one.value == other.value


def _point(features: TurnFeatures, scores: Scores, slot: int) -> Candidate | None:
    """The best run of whole words in the window."""
    best, best_score = None, -np.inf
    for utterance, (tokens, first, position) in zip(features.utterances, features.window.stretches, strict=False):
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
    if not normal_form(words):
        return None
    # Words that are short for one of the slot's values are that value.
    shortened = (it.value for it in features.candidates if (it.slot, it.span) == (slot, span))
    value = features.layout.catalogue.known[slot].get(normal_form(words)) or next(shortened, words)
    return Candidate(slot, value, "exact", span=span)


def _is_edge(text: str, position: int) -> bool:
    """Whether a word may begin or end here. Scripts that have no case, like Chinese, are cut anywhere."""
    pair = text[max(position - 1, 0) : position + 1]
    return len(pair) < 2 or not all(letter.isdigit() or letter.lower() != letter.upper() for letter in pair)


def _focus(features: TurnFeatures, scores: Scores, changed: list[int], previous: str | None) -> str | None:
    domains, domain_of = features.layout.catalogue.schema.domains, features.layout.domain_of
    if len(domains) == 1:
        return domains[0].name
    votes = np.bincount(domain_of, scores.slots[: len(domain_of), outputs.IN_FOCUS]) / np.bincount(domain_of).clip(1)
    if changed:
        return domains[int(domain_of[changed][votes[domain_of[changed]].argmax()])].name
    return domains[int(votes.argmax())].name if votes.max() > math.log(SURE / (1 - SURE)) else previous


def _order(features: TurnFeatures, scores: Scores) -> Order | None:
    catalogue = features.layout.catalogue
    rated = scores.slots[: len(catalogue.slots), outputs.ORDER]
    margins = rated[:, 1:] - rated[:, :1]  # [S, ascending or descending]
    margins[[slot.is_quantity and not (slot.informable or slot.requestable) for slot in catalogue.slots]] = 0
    slot, descending = divmod(int(margins.argmax()), 2)
    if margins[slot, descending] <= 0 or not catalogue.slots[slot].is_quantity:
        return None
    return Order(catalogue.keys[slot], bool(descending))


# Weighing a turn's evidence with the doubts that earlier turns left.
# Each recognition hypothesis of a spoken turn is read as though it were typed. A typed turn has just one.


class Hypothesis(NamedTuple):
    """One recognition hypothesis: the belief that it leads to, and its probability."""

    belief: Belief
    weight: float
    features: TurnFeatures


def alternatives(context: Context, config: RankerConfig) -> list[tuple[Context, float]]:
    *earlier, turn = context.turns
    return [
        (context._replace(turns=(*earlier, as_typed(turn, text))), weight)
        for text, weight in hypotheses(turn, config.hypotheses, config.asr_temperature)
    ]


def weigh(context: Context, weighted: Sequence[Hypothesis], persistence: float) -> Belief:
    """Return the belief over all hypotheses. The first, the likeliest, gives the act, the domain and the order."""
    best, previous = weighted[0].belief, context.previous
    if best.act in ("undo", "restart"):
        return best
    before = flatten(previous.state)
    keys = dict.fromkeys(key for belief in (previous, *(it.belief for it in weighted)) for key in belief.distributions)
    distributions = {key: _mixed(key, before.get(key), _doubts(previous, key, persistence), weighted) for key in keys}
    modes = before | {key: distribution[0][0] for key, distribution in distributions.items()}
    values = {key: value for key, value in modes.items() if value is not None}

    asked: Counter[str] = Counter()
    for belief, weight, _ in weighted:
        asked.update(dict.fromkeys(belief.requests, weight))
    # A new span must lie in `user`, which is the text that callers see.
    spanning = best if weighted[0].features.utterances[0].text == context.turns[-1].user else previous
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
    """The slot's last distribution, with some of the other values' probabilities given up to the one that it holds."""
    held = flatten(previous.state).get(key)
    faded = [
        (value, persistence * probability) for value, probability in previous.distributions.get(key) or [(held, 1.0)]
    ]
    return [*faded, (held, 1 - persistence)]


def _mixed(key: str, held: Value | None, doubts: Distribution, weighted: Sequence[Hypothesis]) -> Distribution:
    """Keeping a value that is not said again keeps the doubts about it too, so that faint evidence adds up."""
    values: dict[str, Value | None] = {}
    totals: dict[str, float] = {}
    for belief, weight, features in weighted:
        for outcome, probability in belief.distributions.get(key) or [(held, 1.0)]:
            is_merely_kept = outcome == held and not _is_repeated(key, held, features)
            for value, share in doubts if is_merely_kept else [(outcome, 1.0)]:
                values[repr(value)] = value
                totals[repr(value)] = totals.get(repr(value), 0) + weight * probability * share
    ranked = sorted(totals, key=lambda name: -totals[name])
    kept = ranked[:1] + [name for name in ranked[1:] if totals[name] > NEGLIGIBLE]
    whole = sum(totals[name] for name in kept)
    return [(values[name], round(totals[name] / whole, 4)) for name in kept]


def _is_repeated(key: str, value: Value | None, features: TurnFeatures) -> bool:
    slot = features.layout.catalogue.numbers.get(key)
    return any((each.slot, each.value, each.distance) == (slot, value, 0) for each in features.candidates)
