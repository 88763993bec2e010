"""Inform and success, as the standardised MultiWOZ evaluator defines them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from slotwise.corpora import Goal
from slotwise.dialogue import Scalar, State
from slotwise.metrics.placeholders import common_name, names_in
from slotwise.metrics.predictions import PredictedTurn
from slotwise.metrics.venues import Venues

# The placeholder that offers a row. A taxi has no rows, and so cannot be the wrong one.
_OFFERS = {"attraction": "NAME", "hotel": "NAME", "restaurant": "NAME", "train": "TRAINID"}
_CHECKED_REQUESTS = ("address", "phone", "postcode", "ref", "trainid")


class Outcome(NamedTuple):
    inform: bool
    """In every domain of the goal, whatever was offered suits the goal."""
    success: bool
    """That, and every checked request was answered."""


class _Reply(NamedTuple):
    placeholders: set[str]
    state: State
    may_give_reference: bool


def outcome(goal: Goal, turns: Sequence[PredictedTurn], venues: Venues) -> Outcome:
    active = active_domains(turns)
    inform = success = True
    for domain in goal.constraints:
        replies = [
            _Reply(names_in(turn.response or ""), turn.state, domain in booked)
            for turn, domains, booked in zip(turns, active, goal.booked, strict=True)
            if domain in domains
        ]
        inform &= _offer_suits(domain, goal, replies, venues)
        success &= _requests_are_answered(domain, goal, replies)
    return Outcome(inform, inform and success)


def _offer_suits(domain: str, goal: Goal, replies: Sequence[_Reply], venues: Venues) -> bool:
    if domain not in _OFFERS or "name" in goal.constraints[domain]:
        return True
    offered: frozenset[Scalar | None] = frozenset()
    for reply in replies:
        if _OFFERS[domain] in reply.placeholders:
            matching = venues.matching(domain, reply.state[domain]) if domain in reply.state else frozenset()
            # A wider search does not take back an earlier offer.
            if not (offered and offered <= matching):
                offered = matching
    if not offered:
        return domain == "train" and "train.trainid" not in goal.requests
    return offered <= venues.matching(domain, goal.constraints[domain])


def _requests_are_answered(domain: str, goal: Goal, replies: Sequence[_Reply]) -> bool:
    # No table says whether a booking would have gone through, so a reference counts only once the human had one.
    given = {name for it in replies for name in it.placeholders if name != "REFERENCE" or it.may_give_reference}
    return all(common_name(slot) in given for slot in _CHECKED_REQUESTS if f"{domain}.{slot}" in goal.requests)


def active_domains(turns: Sequence[PredictedTurn]) -> list[tuple[str, ...]]:
    """What a turn says, or else what the changes of state suggest."""
    active = []
    for turn, inferred in zip(turns, _inferred(turn.state for turn in turns), strict=True):
        domain = turn.domain or inferred
        active.append(((domain,) if domain else ()) if turn.active_domains is None else turn.active_domains)
    return active


def _inferred(states: Iterable[State]) -> Iterator[str | None]:
    """The standardised evaluator's rule: talk stays with a domain until only others gain or change a value."""
    domain: str | None = None
    before: State = {}
    waiting: list[str] = []
    for state in states:
        changed = [name for name, slots in state.items() if not slots.items() <= before.get(name, {}).items()]
        if changed and domain not in changed:
            domain = max(changed, key=lambda name: len(state[name]))
        elif not changed:
            # After a turn that changed several domains, a quiet turn goes to the one that was passed over.
            domain = next((name for name in waiting if name != domain and name in state), domain)
        before, waiting = state, changed if len(changed) > 1 else []
        yield domain
