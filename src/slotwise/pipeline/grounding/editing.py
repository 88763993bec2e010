"""Putting the words that were found into the state, and letting go of those that no longer count."""

from collections.abc import Iterator, Sequence
from copy import deepcopy

from slotwise.dialogue import (
    ANY_COLUMN,
    DONTCARE,
    Edit,
    Relation,
    Scalar,
    as_constraint,
    phrases_of,
    scalars,
)
from slotwise.language.cues import revise_as_said
from slotwise.language.wordlists import word_lists
from slotwise.language.words import base_language
from slotwise.pipeline.grounding.account import FEW_VALUES, Account, Term
from slotwise.pipeline.grounding.columns import columns_for, value_of
from slotwise.pipeline.grounding.questions import asks_about
from slotwise.tables.index import tokens_of

_MOST_BETWEEN = 3  # Words between two alternatives.


def apply_terms(account: Account, terms: list[Term]) -> None:
    before = deepcopy((account.phrases, account.ranges))
    _drop_named_columns(account)
    slips = [it for it in (*terms, *account.anchors) if it.phrase and _slipped(account, it)]
    terms = [it for it in terms if not _takes_back(account, it) and not asks_about(account, it)]
    if before != (account.phrases, account.ranges):
        _keep_the_rest(account)
    terms = [it for it in (*terms, *(it for it in account.anchors if it.phrase)) if it not in slips]
    for group in _alternatives(account, sorted(terms, key=lambda it: it.places[0])):
        if group[0].phrase:
            _apply(account, group)
        else:
            _restore(account, group[0])
    for slip in slips:
        account.claim(slip.places)
        for key, item in _slipped(account, slip):
            account.remove(key, item)


def _apply(account: Account, group: Sequence[Term]) -> None:
    columns, is_refused = columns_for(account, group), _is_refused(account, group)
    values = [value_of(account, it, columns[0]) for it in group] if len(columns) == 1 else [None]
    tracked, key = [it for it in group if it in account.anchors], account.key_for(columns)
    is_tag = all(account.slots[it].multiple for it in columns)
    is_placed = account.tags[group[0].places[0]].lead in ("source", "name", "topic") or (tracked and not is_tag)
    if len(group) == 1 and not (is_refused or is_placed) and (is_tag or not account.is_value(group[0].places)):
        account.loose.setdefault(key, []).append(group[0])
    is_as_tracked = [(it.slot, it.value) for it in tracked] == [(key, it) for it in values]
    # Whether a Chinese value replaces the last or widens it, its words say.
    is_as_tracked &= not (key in account.shown and base_language(account.language) == "zh")
    if is_as_tracked and is_refused == _was_refused(account, group[0]):
        _lift_doubt(account, group[0])
        return
    if account.key(key) in account.requests and not tracked and not account.names_row(key):
        is_about_row = account.turn.before.response.memory.get("offered") or any(
            account.names_row(it) for it in account.values
        )
        is_value = all(account.is_value(it.places) for it in group) or (all(values) and not is_about_row)
        if not is_value or (account.tags[group[0].places[0]].question and is_about_row):
            return  # They are part of the question.
        account.requests.remove(account.key(key))
    for anchor in tracked:
        account.withdraw(anchor.slot or "", anchor.value or "")
    if all(values):
        relation: Relation = "not" if is_refused else "also" if _widens(account, group) else "is"
        edits, held = [Edit(relation, it) for it in values if it], account.values.get(key)
        account.put(key, revise_as_said(account.slots[key], held, edits, account.request.text, account.language))
    else:
        _add_phrases(account, key, group, is_refused)
    account.claim(range(group[0].places[0], group[-1].places.stop), key)


def _alternatives(account: Account, terms: Sequence[Term]) -> Iterator[list[Term]]:
    """As in "A or B" and "A, B or C"."""
    groups: list[list[Term]] = []
    for term in reversed(terms):
        if groups and _is_alternative(account, term, groups[-1]):
            groups[-1].insert(0, term)
        else:
            groups.append([term])
    return reversed(groups)


def _is_alternative(account: Account, term: Term, group: Sequence[Term]) -> bool:
    after = group[0]
    if not term.phrase or not after.phrase or after.places[0] - term.places.stop > _MOST_BETWEEN:
        return False
    if account.tags[after.places[0]].is_alternative:
        return _share(account, term, after) or not (term.value and after.value) or term.slot == after.slot
    is_listed = (
        term.places.stop == after.places[0]
        and account.tags[term.places[0]].clause < account.tags[after.places[0]].clause
    )
    return (len(group) > 1 and is_listed and _share(account, term, after)) or _exclude_each_other(account, term, after)


def _exclude_each_other(account: Account, term: Term, after: Term) -> bool:
    """No row is in both 北京和上海, so either will do."""
    is_joined = account.request.is_joined(after.places[0])
    one, other = account.index.find(term.phrase), account.index.find(after.phrase)
    shared = [it for it in one if it in other and account.is_brief(it)] if is_joined else []
    kinds = [it for it in shared if not account.names_row(it)] or shared
    return any(not (one[it].rows & other[it].rows).any() and not account.slots[it].multiple for it in kinds)


def _share(account: Account, one: Term, other: Term) -> bool:
    return not account.index.find(one.phrase).keys().isdisjoint(account.index.find(other.phrase))


def _was_refused(account: Account, term: Term) -> bool:
    return term.value in as_constraint(account.tracked(term.slot or "")).get("none_of", ())


def _is_refused(account: Account, group: Sequence[Term]) -> bool:
    """The tracker's reading stands, unless it misses a plain refusal or carries one on: "not the east, the west"."""
    term, tags = group[0], account.tags
    tag = tags[term.places[0]]
    if not account.request.may_refuse(term.places[0]):
        return False
    if term not in account.anchors:
        return tag.is_refused or any(
            _was_refused(account, it) for it in account.hints if set(it.places) & set(term.places)
        )
    if account.request.is_plainly_refused(term.places[0]):
        return True
    rest = account.in_clause(range(len(tags)), term.places) - set(term.places)
    articles = word_lists(account.language).articles
    is_bare = (
        not tag.is_refused and tag.clause == 1 == tags[-1].clause and all(tags[at].word.text in articles for at in rest)
    )
    return _was_refused(account, term) and not (is_bare and len(group) == 1)


def _widens(account: Account, group: Sequence[Term]) -> bool:
    request = account.request  # 还是 is "or" between two things, and "after all" before one.
    is_other = request.opens_with("alternative") and not request.opens_with("correcting")
    return len(group) == 1 and (is_other or request.has("widening"))


def _restore(account: Account, term: Term) -> None:
    """Put back a value that the table lacks, as the tracker read it."""
    slot = term.slot or ""
    account.put(slot, account.tracked(slot))
    account.overruled.discard(account.key(slot))
    account.spent.update(term.places)


def _lift_doubt(account: Account, term: Term) -> None:
    """Among many values that are alike the tracker is seldom sure, even of one that is spelt out and asked for."""
    tag, slot = account.tags[term.places[0]], account.slots[term.slot or ""]
    is_plain = not (tag.is_aside or tag.is_dropped) and tag.is_refused == _was_refused(account, term)
    probability = account.belief.probability_of(account.key(slot.name)) or 1
    is_exact = account.is_value(term.places) and any(account.tags[at].kind == "content" for at in term.places)
    if is_plain and is_exact and len(slot.values) > FEW_VALUES and probability < 1 / 2:
        account.overruled.add(account.key(slot.name))
        account.claim(term.places, slot.name)


def _add_phrases(account: Account, key: str, group: Sequence[Term], is_refused: bool) -> None:
    misspelt = [it for it in group if it in account.anchors and not account.index.find(it.phrase)]
    phrases = [str(it.value).lower() if it in misspelt else it.phrase for it in group]
    own = account.phrases.setdefault(key, {})
    relation = "lacks" if is_refused else "contains_any" if len(phrases) > 1 else "contains"
    if not is_refused and _widens(account, group):
        held = as_constraint(account.values.get(key)).get("any_of", [])
        earlier = [*own.pop("contains_any", ()), *map(str, held)] or own.get("contains", [])[-1:]
        if earlier:
            own["contains"] = [it for it in own.get("contains", ()) if it not in earlier]
            account.put(key, None)
            relation, phrases = "contains_any", [*(it.lower() for it in earlier), *phrases]
    kept = [] if relation == "contains_any" else own.get(relation, [])
    own[relation] = list(dict.fromkeys([*kept, *phrases]))
    if account.values.get(key) == DONTCARE:
        account.put(key, None)


def _takes_back(account: Account, term: Term) -> bool:
    """Remove held words that the term contradicts. Return whether that is all that it asks for."""
    tag, said, is_removed = account.tags[term.places[0]], set(tokens_of(term.phrase)), False
    for own in account.phrases.values():
        for relation, phrases in own.items():
            if tag.is_dropped or tag.is_refused != (relation == "lacks"):
                own[relation] = [it for it in phrases if not said or not said <= set(tokens_of(it))]
                is_removed |= own[relation] != phrases and relation == "contains_any"
    if tag.is_dropped and term.phrase:
        for slot, value in list(account.values.items()):
            if isinstance(value, str) and said <= set(tokens_of(value)):
                account.put(slot, None)
    # "i5 or i7, I don't mind" asks for both.
    is_choice = any(it.is_alternative for it in account.tags if it.clause == tag.clause)
    if is_spent := (tag.is_dropped and not is_choice) or is_removed:
        account.claim(term.places)
    return is_spent


def _slipped(account: Account, term: Term) -> list[tuple[str, Scalar]]:
    """The held values that the term takes back without ruling them out, as 不是白菜 and 不要白菜了 do."""
    request, said = account.request, tokens_of(term.phrase)
    ends = (request.within(*it)[0] for it in request.spans("no_longer"))
    is_over = request.is_after("mistaken", term.places[0]) or account.in_clause(ends, term.places)
    held = account.held.items() if is_over and account.tags[term.places[0]].is_refused else ()
    items = ((key, it) for key, value in held for it in (*scalars(value), *phrases_of(value).get("contains", ())))
    return [(key, item) for key, item in items if tokens_of(str(item)) == said]


def _keep_the_rest(account: Account) -> None:
    """Told to drop what it was never shown, the tracker drops something else."""
    for slot, value in account.shown.items():
        is_meant = account.evidence(slot) or any(it.slot == slot for it in account.mentions)
        if account.tracked(slot) in (None, DONTCARE) and not is_meant:
            account.put(slot, value)


def _drop_named_columns(account: Account) -> None:
    """As in "the processor doesn't matter"."""
    for key in list(account.phrases):
        for slot in account.domain.slots_under(key) if key != ANY_COLUMN else ():
            is_freed = account.values.get(slot.name) == DONTCARE != account.shown.get(slot.name)
            if is_freed or any(account.tags[at].is_dropped for at in account.evidence(slot.name)):
                account.phrases.pop(key, None)
                account.spent |= account.evidence(slot.name)
    for key in (it for it in account.shown if account.values.get(it) == account.shown[it] != DONTCARE):
        named = {at for at in account.naming[key] or account.evidence(key) if account.tags[at].is_dropped}
        content = {at for at, tag in enumerate(account.tags) if tag.is_dropped and tag.kind in ("content", "number")}
        if named and content <= account.evidence(key):
            account.put(key, DONTCARE)
    for key in list(account.ranges):
        if any(account.tags[at].is_dropped for at in account.evidence(key)):
            del account.ranges[key]
