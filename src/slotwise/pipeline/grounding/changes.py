"""Checking each of the tracker's changes against the words of the message."""

from collections.abc import Sequence
from itertools import pairwise

from rapidfuzz.distance import OSA

from slotwise.dialogue import COLUMNS_JOINED_BY, DONTCARE, Edit, Scalar, Slot, Value, as_constraint, scalars
from slotwise.language.cues import revise_as_said
from slotwise.language.wordlists import word_lists
from slotwise.language.words import base_language
from slotwise.pipeline.grounding.account import Account, Mentioned, Term
from slotwise.pipeline.grounding.quantities import (
    add_bounded_times,
    add_missed_numbers,
    bounding_words,
    review_quantity,
)

_MOST_BETWEEN = 3  # Words from one alternative to the next.


def review_changes(account: Account, claims: Sequence[tuple[int, int, int]]) -> None:
    """Sort the new values into anchors, hints and guesses, and take back those that the words do not bear out.

    `claims` are the words of earlier turns that were put to another use.
    """
    request, mentions = account.request, account.mentions
    for start, end in account.turn.used:
        account.spent.update(request.within(start, end))
    for unused in account.unused:
        start = request.text.find(unused.words)
        account.spent.update(request.within(start, start + len(unused.words)))

    changed = [it for it in account.slots.values() if account.values.get(it.name) != account.shown.get(it.name)]
    changed = [it for it in changed if account.key(it.name) not in account.overruled]
    for slot in changed:
        value, before = account.values.get(slot.name, DONTCARE), account.shown.get(slot.name, DONTCARE)
        if slot.type == "boolean" and value != DONTCARE:
            _review_flag(account, slot, changed)
        elif slot.type != "string" and value != DONTCARE:
            review_quantity(account, slot)
        elif slot.type == "string":
            for item in (it for it in scalars(value) if it not in scalars(before)):
                _review_value(account, slot, item, claims)
    _review_refused(account)
    _review_cleared(account, changed)
    _review_narrowed(account)
    _add_named_flags(account)
    _review_either_flag(account)
    add_missed_numbers(account)
    add_bounded_times(account)

    order = account.belief.order
    for slot in (it for it in account.slots.values() if it.type != "string"):
        is_ordered = order != account.turn.before.belief.order and order and order.slot == account.key(slot.name)
        if is_ordered or account.values.get(slot.name) != account.shown.get(slot.name):
            evidence = account.evidence(slot.name) - {at for it in mentions if it.origin == "exact" for at in it.places}
            account.spent |= evidence
            # The "access" of "wheelchair access".
            account.quiet |= {at + 1 for at in evidence if slot.type == "boolean"}
    # A value that is held, or was, needs no search. Nor does the one given up in "east, sorry, west".
    for slot_name, item, origin, places in mentions:
        is_held = item in scalars(account.shown.get(slot_name, DONTCARE))
        is_replaced = (
            origin == "exact" and account.slots[slot_name] in changed and _is_outvoted(account, slot_name, places)
        )
        is_new = any(it.places == places for it in account.anchors)
        is_kept = is_held and item in _wanted(account.values.get(slot_name))
        if (is_held or is_replaced) and not is_new and not (is_kept and _is_given_up(account, places)):
            account.spent.update(places)


def _wanted(value: Value | None) -> list[Scalar]:
    parts = as_constraint(value)
    return [*parts.get("any_of", ()), *parts.get("all_of", ())]


def _is_given_up(account: Account, places: range) -> bool:
    return account.request.is_plainly_refused(places[0]) or account.tags[places[0]].is_dropped


def _is_outvoted(account: Account, slot: str, places: range) -> bool:
    """The tracker took another value for the column, and no "or" or "and" joins the two."""
    others = [it.places for it in account.anchors if it.slot == slot]
    firsts = [it[0] for it in (places, *others)]
    if not others or any(account.tags[at].is_alternative or account.request.is_joined(at) for at in firsts):
        return False
    is_refused = account.tags[places[0]].is_refused
    if "none_of" in as_constraint(account.values.get(slot)):
        return not is_refused
    return not account.slots[slot].multiple


def _review_refused(account: Account) -> None:
    """A refusal does not reach back into an earlier clause, and a value by itself is no refusal."""
    for term in account.anchors:
        slot, item = account.slots[term.slot or ""], term.value
        refused = as_constraint(account.values.get(slot.name)).get("none_of", ())
        if item is not None and item in refused and _is_plainly_wanted(account, term.places):
            account.remove(slot.name, item)
            held, edits = account.values.get(slot.name), [Edit("also", item)]
            account.put(slot.name, revise_as_said(slot, held, edits, account.request.text, account.language))


def _is_plainly_wanted(account: Account, places: range) -> bool:
    tags, clause = account.tags, account.tags[places[0]].clause
    known = account.nouns.union(*(it.places for it in account.anchors))
    own = account.in_clause(range(len(tags)), places)
    if any(tags[at].is_refused or tags[at].is_dropped for at in own):
        return False
    is_contrasted = any(it.is_refused and it.kind == "content" and it.clause > clause for it in tags)
    return len(places) == len(tags) or (is_contrasted and all(at in known or tags[at].kind == "function" for at in own))


def _review_cleared(account: Account, changed: Sequence[Slot]) -> None:
    """In "any genre", the column that no longer matters is the one named. In "anywhere" it is the place.

    A mere refusal or a new search clears no other column.
    """
    freed = [it.name for it in changed if account.tracked(it.name) in (None, DONTCARE)]
    named = [it for it in account.held if it in account.slots and account.naming[it] and it not in account.changed()]
    if len(freed) == len(named) == len(changed) == 1 and not account.evidence(freed[0]):
        account.put(freed[0], account.shown.get(freed[0]))
        account.put(named[0], DONTCARE)
    is_refusal = account.anchors and all(account.tags[it.places[0]].is_refused for it in account.anchors)
    if is_refusal and len({tag.clause for tag in account.tags}) == 1:
        for slot in freed:
            account.put(slot, account.shown.get(slot))
    request = account.request
    is_placeless = bool(freed) and request.has("any_place") and not any(map(account.was_asked, freed))
    is_search = _has_content(account) and not (request.has("indifferent") or request.has("dropping"))
    places = [key for key in account.held if {*key.split(COLUMNS_JOINED_BY)} & {*account.place_columns}]
    for slot in freed:
        is_meant = account.evidence(slot) or account.was_asked(slot) or any(it.slot == slot for it in account.mentions)
        is_wrong = is_placeless and (places or slot in account.held) and slot not in places
        if not is_meant and (is_wrong or (is_search and account.tracked(slot) == DONTCARE)):
            account.put(slot, account.shown.get(slot))
    if is_placeless and not _has_content(account) and not any(it in places for it in freed):
        for key in places:
            account.forget(key)


def _review_narrowed(account: Account) -> None:
    """After "A or B", "just B" keeps B."""
    for slot, value in account.shown.items():
        choices = as_constraint(value).get("any_of", [])
        said = [it for it in account.mentions if it.slot == slot and it.value in choices]
        is_plain = all(not (tag.is_refused or tag.is_dropped or tag.question) for tag in account.tags)
        if len(choices) > 1 and len(said) == 1 and is_plain and account.request.has("narrowing"):
            account.put(slot, said[0].value)


def _review_value(account: Account, slot: Slot, item: Scalar, claims: Sequence[tuple[int, int, int]]) -> None:
    own = [it for it in account.mentions if it.slot == slot.name and str(it.value).lower() == str(item).lower()]
    mention = min(
        own,
        key=lambda it: (account.tags[it.places[0]].is_aside, it.origin != "exact", it.origin != "near"),
        default=None,
    )
    places = mention.places if mention else account.source(slot.name)
    span = account.belief.spans.get(account.key(slot.name))
    if not places:
        is_claimed = span and any(it[0] == span.turn and it[1] < span.end and span.start < it[2] for it in claims)
        is_echo = span and span.speaker == "system" and (account.phrases or _has_content(account))
        if is_claimed or is_echo or (span and str(item).lower() in word_lists(account.language).function_words):
            account.withdraw(slot.name, item)
        elif not span:
            account.guesses.append((slot.name, item))
        return
    term = Term(places, account.request.typed(places).lower(), slot.name, item)
    longer = (it for it in account.mentions if it.origin == "exact" and set(places) < set(it.places))
    is_nested = any(it.value in scalars(account.tracked(it.slot) or DONTCARE) for it in longer)
    is_pronoun = account.held and account.request.span(places) in account.request.spans("that_row")
    is_amount = any(_covers(account, it[1:], places[:1]) for it in account.claims) and term.phrase[0].isdigit()
    if is_nested or is_pronoun or is_amount or _is_no_code(account, slot, str(item), places):
        account.withdraw(slot.name, item)
    elif bounded := bounding_words(account, slot, places):
        account.withdraw(slot.name, item)
        account.report(bounded)
    elif _is_over(account, slot, places) or any(_covers(account, it, places) for it in account.turn.used):
        account.withdraw(slot.name, item)
        account.claim(places)
    elif mention and _spells(account, mention, term.phrase):
        account.anchors.append(term)
    elif not mention and item in slot.values and any(it.places == places for it in account.mentions):
        account.guesses.append((slot.name, item))  # The words are those of another of its values.
    else:
        account.withdraw(slot.name, item)
        account.hints.append(term)


def _is_no_code(account: Account, slot: Slot, value: str, places: range) -> bool:
    """The "in" of "in Portland" is not the state IN, unless it is typed so or stands where a value would."""
    at, typed = places[0], account.request.typed(places)
    is_plain = account.tags[at].kind == "function" or (account.tags[at].kind == "ordinary" and not value[2:])
    if not (is_plain and value.isupper() and typed.upper() == value) or places[1:]:
        return False
    is_last = not account.in_clause(range(at + 1, len(account.tags)), places)
    is_placed = account.request.is_after("source", at) or account.was_asked(slot.name)
    is_typed = any(account.request.typed(it.places) == value for it in account.mentions if it.slot == slot.name)
    return not (is_typed or (is_last and is_placed) or {at - 1, at + 1} & account.naming[slot.name])


def _covers(account: Account, span: tuple[int, int], places: range) -> bool:
    start, end = account.request.span(places)
    return span[0] <= start and end <= span[1]


def _is_over(account: Account, slot: Slot, places: range) -> bool:
    """They are in a story of the past, or any story that the request contradicts, and the message asks for more."""
    if account.tags[places[0]].is_aside and slot.name in account.asked_columns:
        return True
    asks = _has_content(account) or any(not tag.is_past and tag.word.text[0].isdigit() for tag in account.tags)
    return asks and account.tags[places[0]].is_past


def _has_content(account: Account) -> bool:
    return any(tag.kind == "content" and not tag.is_aside for tag in account.tags)


def _spells(account: Account, mention: Mentioned, typed: str) -> bool:
    """A word that the table has as it is typed is no typo of another."""
    if mention.origin != "near":
        return mention.origin == "exact"
    if len(mention.places) > 1 and OSA.distance(typed, str(mention.value).lower()) > len(typed) / 4:
        return False  # Michael Bay is not Michael Mann.
    found = account.index.find(typed).get(mention.slot)
    return not account.nouns.issuperset(mention.places) and (found is None or mention.value in found.cells)


def _review_flag(account: Account, slot: Slot, changed: Sequence[Slot]) -> None:
    """Given words that it does not know, the tracker may pick any yes/no column."""
    evidence = account.evidence(slot.name)
    rivals = (it.name for it in changed if it.type == "boolean" and it is not slot)
    is_outdone = any(evidence <= account.evidence(it) and _fit(account, it) > _fit(account, slot.name) for it in rivals)
    known = {at for it in account.mentions for at in it.places} | account.nouns | account.spent
    is_strange = any(it.kind == "content" and at not in known for at, it in enumerate(account.tags))
    is_strange |= base_language(account.language) == "zh"  # A Chinese flag is named, or is about a listed matter.
    if (evidence and is_outdone) or (not evidence and is_strange and not account.was_asked(slot.name)):
        account.put(slot.name, account.shown.get(slot.name))
    elif evidence and all(account.tags[at].is_dropped for at in evidence) and slot.name in account.shown:
        account.put(slot.name, DONTCARE)
    elif account.values[slot.name] is False and account.naming[slot.name]:
        if not account.request.may_refuse(min(account.naming[slot.name])):
            account.put(slot.name, True)
    elif account.values[slot.name] is True and (named := account.naming[slot.name]):
        is_negative = not word_lists(account.language).negations.isdisjoint(slot.spoken_name.split())
        if account.request.is_plainly_refused(min(named)) and not is_negative:
            account.put(slot.name, False)


def _review_either_flag(account: Account) -> None:
    """No state says "an SUV or a minivan" of two yes/no columns, so the first is sought and the second reported."""
    flags = (it.name for it in account.slots.values() if it.type == "boolean" and account.is_named_in_full(it.name))
    for first, second in pairwise(sorted(flags, key=lambda it: min(account.naming[it]))):
        before, places = account.naming[first], account.naming[second]
        tag = account.tags[min(places)]
        is_choice = tag.is_alternative and 0 < min(places) - max(before) <= _MOST_BETWEEN
        if is_choice and not (tag.is_refused or tag.is_dropped or tag.question):
            account.put(first, True)
            account.put(second, account.shown.get(second))
            account.report(range(max(before) + 1, max(places) + 1))


def _fit(account: Account, slot: str) -> tuple[int, float]:
    label = account.slots[slot].spoken_name.lower().split()
    said = sum(account.tags[at].word.text in label for at in account.naming[slot])
    return said, (account.tracked(slot) is not None and account.belief.probability_of(account.key(slot))) or 0


def _add_named_flags(account: Account) -> None:
    """With no row to ask about, "what is on sale?" is a search."""
    has_row = account.turn.before.response.memory.get("offered") or any(map(account.names_row, account.values))
    for slot in account.slots.values():
        is_open = slot.name not in account.values and account.key(slot.name) not in account.requests
        if slot.type == "boolean" and slot.informable and is_open and account.is_named_in_full(slot.name):
            tags = [account.tags[at] for at in account.naming[slot.name] - account.spent]
            is_shared = any(account.naming[slot.name] <= account.naming[it] for it in account.values)
            is_asked = any(it.question == "how" or (it.question and has_row) for it in tags)
            if tags and not (is_shared or is_asked) and not any(it.is_aside or it.is_dropped for it in tags):
                account.put(slot.name, not any(it.is_refused for it in tags))
