"""Accounting for every word of a message: it is used, it is small talk, or it is reported.

The tracker knows a table's listed values. This checks its changes against the words, seeks the rest inside the cells,
and keeps the forms of the state that the tracker is not shown.
"""

from collections.abc import Iterator
from dataclasses import replace

from slotwise.dialogue import Belief, Domain, State, Unused, trackable
from slotwise.language.chinese_tagging import ChineseRequest
from slotwise.language.tagging import Request, can_tag
from slotwise.language.words import base_language
from slotwise.pipeline.grounding.account import Account
from slotwise.pipeline.grounding.changes import review_changes
from slotwise.pipeline.grounding.chinese import ChineseTermFinder, add_related_flags, chinese_request, keep_unfreed
from slotwise.pipeline.grounding.chinese_amounts import read_amounts, read_free
from slotwise.pipeline.grounding.conflicts import settle_conflicts
from slotwise.pipeline.grounding.editing import apply_terms
from slotwise.pipeline.grounding.quantities import read_ranges, unused_bounds
from slotwise.pipeline.grounding.questions import add_named_requests, review_requests
from slotwise.pipeline.grounding.terms import TermFinder, find_plain_names
from slotwise.pipeline.state import TurnState
from slotwise.tables import SqlDatabase

UNDO_DEPTH = 5
_NOTES = "grounding"
_MOST_REPORTED = 3
_CLAIMS_KEPT = 24


def for_tracker(belief: Belief) -> Belief:
    """Return the belief as the tracker is shown it."""
    notes = {name: note for name, note in belief.notes.items() if name != _NOTES}
    return replace(belief, state=trackable(belief.state), notes=notes)


def with_undo_point(belief: Belief) -> Belief:
    """Return the belief with its state noted as the one that the next "undo" goes back to."""
    notes = belief.notes.get(_NOTES, {})
    earlier = [it for it in notes.get("earlier", [])[-UNDO_DEPTH:] if it != belief.state]
    return replace(belief, notes={**belief.notes, _NOTES: {**notes, "earlier": [*earlier, belief.state]}})


def ground(turn: TurnState, belief: Belief, database: SqlDatabase) -> Belief:
    """Return the tracker's `belief`, with the message's other words searched for or reported."""
    before = turn.before.belief
    notes = before.notes.get(_NOTES, {})
    earlier: list[State] = notes.get("earlier", [])
    if earlier[-1:] == [before.state]:  # The last turn changed nothing.
        earlier = earlier[:-1]
    claims = [tuple(it) for it in notes.get("claims", [])]
    is_bare = not any(span[:2] == (len(turn.before.turns), "user") for span in belief.spans.values())
    if belief.act == "undo" and is_bare and notes:
        belief, earlier = replace(belief, state=earlier[-1] if earlier else before.state), earlier[:-1]
    elif can_tag(turn.schema.language):
        request, state = _request(turn, database), {}
        domain = _focus(turn, belief, request, database)
        for other in turn.schema.domains:
            account = Account(turn, belief, other, database, request)
            if other is domain:
                belief = _grounded(account, claims)
                claims += account.claims
            state[other.name] = account.constraints()
        order = dict.fromkeys([*belief.state, *state])
        belief = replace(belief, state={name: state[name] for name in order if state.get(name)})
        earlier = [*earlier[-UNDO_DEPTH:], before.state]
    else:
        return belief
    return replace(belief, notes={**belief.notes, _NOTES: {"earlier": earlier, "claims": claims[-_CLAIMS_KEPT:]}})


def _request(turn: TurnState, database: SqlDatabase) -> Request:
    language = turn.schema.language
    return chinese_request(turn, database) if base_language(language) == "zh" else Request(turn.heard.user, language)


def _focus(turn: TurnState, belief: Belief, request: Request, database: SqlDatabase) -> Domain:
    """The table being talked about, or else the first that has most of the message's words."""
    domains = turn.schema.domains
    changed = (name for name, own in belief.state.items() if own != turn.before.belief.state.get(name))
    for name in (belief.domain, *changed, turn.before.response.domain):
        if name in database.tables:
            return turn.schema.domain(name)
    words = [tag.word.text for tag in request.tags if tag.kind == "content"]
    return max(domains, key=lambda it: sum(bool(database.index(it.name).find(word)) for word in words))


def _grounded(account: Account, claims: list[tuple[int, int, int]]) -> Belief:
    request = account.request
    if isinstance(request, ChineseRequest):
        keep_unfreed(account)
        read_amounts(account, request)
        read_free(account, request)
        add_named_requests(account)
        add_related_flags(account)
    else:
        find_plain_names(account)
    review_changes(account, claims)
    read_ranges(account)
    finder = ChineseTermFinder(account, request) if isinstance(request, ChineseRequest) else TermFinder(account)
    terms, unknown = finder.find()
    apply_terms(account, terms)
    unknown = review_requests(account, unknown)
    settle_conflicts(account)

    belief = account.belief
    reported = {at for places in unknown for at in places}
    others = [it for it in dict.fromkeys([*unused_bounds(account), *_idle_columns(account)]) if it[0] not in reported]
    for places in sorted([*unknown, *others], key=min)[:_MOST_REPORTED]:
        is_question = bool(request.tags[places[0]].question) and all(map(account.names_row, account.changed()))
        if is_question or not account.is_booking:
            account.unused.append(Unused(request.typed(places), "unanswered" if is_question else "unknown"))
    return replace(
        belief,
        domain=belief.domain or (account.domain.name if account.changed() else None),
        requests=tuple(dict.fromkeys(account.requests)),
        distributions={key: it for key, it in belief.distributions.items() if key not in account.overruled},
        spans={key: it for key, it in belief.spans.items() if key not in account.overruled} | account.spans,
        unused=tuple(account.unused),
    )


def _idle_columns(account: Account) -> Iterator[range]:
    """As "with no equipment" names a column and gives it no value."""
    busy = [slot.name for key in account.constraints() for slot in account.domain.slots_under(key)]
    order = account.belief.order
    busy += [it for it in account.slots if account.key(it) in (*account.requests, order and order.slot)]
    named = {at for slot in account.slots.values() if slot.informable for at in account.naming[slot.name]}
    taken = account.spent | {at for it in account.anchors for at in it.places}
    for at in named - taken - {at for it in busy for at in account.evidence(it)}:
        tag = account.tags[at]
        if tag.kind == "content" and tag.lead == "feature" and not (tag.is_aside or tag.is_dropped or tag.question):
            yield range(at, at + 1)
