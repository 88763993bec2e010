"""What gives way when a new constraint meets the older ones."""

from collections.abc import Sequence
from typing import cast

from slotwise.dialogue import DONTCARE, Value, as_constraint, phrases_of, revise_listed, scalars
from slotwise.pipeline.grounding.account import Account
from slotwise.pipeline.grounding.columns import is_in_others
from slotwise.tables.index import tokens_of


def settle_conflicts(account: Account) -> None:
    """Older words give way to newer ones for the same column, and a row's name to a new search."""
    now = account.constraints()
    wanted = [key for key in account.changed() if _wants(now.get(key), account.held.get(key))]
    if not wanted:
        return
    is_replacing = account.request.has("replacing") or account.request.has("correcting") or account.request.is_denial
    for key in (it for it in wanted if it in account.slots and not account.request.has("adding")):
        _replace_item(account, key)
        _replace_flag(account, key)
    for key, held in account.held.items():
        is_rival, is_lost = any(_overlap(account, key, it) for it in wanted), not account.count(account.constraints())
        if old := {name: it for name, it in phrases_of(held).items() if name != "lacks"}:
            is_replaced = (is_rival and (is_lost or is_replacing)) or (
                is_lost and is_replacing and account.names_row(key)
            )
            if is_replaced or not account.count({key: cast(Value, old)}):
                _forget(account, key, old)
        elif is_rival and is_lost and account.values.get(key) == held and not account.slots[key].multiple:
            account.put(key, None)
    _turn_between_rows(account, wanted)
    _look_inside(account)
    _look_further(account)


def _is_a_switch(account: Account, both: dict[str, Value]) -> bool:
    """Whether no row could be both, and the new one is not asked for as a further feature."""
    return not account.count(both) and not any(it.lead == "feature" and it.kind == "content" for it in account.tags)


def _replace_item(account: Account, key: str) -> None:
    """In a column of lists values add up, but "sorry, I meant white" takes the place of the last."""
    value, held = account.values.get(key), as_constraint(account.shown.get(key))
    needed = as_constraint(value).get("all_of", [])
    said = [it.value for it in account.mentions if it.slot == key]
    old = [it for it in (*held.get("all_of", ()), *held.get("any_of", ())) if it in needed and it not in said]
    if not old or any(it.is_refused or it.is_dropped for it in account.tags if it.kind == "content"):
        return
    is_denial = account.request.is_denial and not account.was_asked(key)
    if account.request.has("correcting") or is_denial or _is_a_switch(account, {key: {"all_of": needed}}):
        rest = {**as_constraint(value), "all_of": [it for it in needed if it != old[-1]]}
        account.put(key, revise_listed(cast(Value, rest), [], either=False, afresh=False))


def _replace_flag(account: Account, key: str) -> None:
    """After "an SUV", "a minivan instead" is no SUV."""
    old = [it for it, value in account.held.items() if value is True and account.values.get(it) is True]
    old = [it for it in old if not account.naming[it]]
    if account.values.get(key) is not True or not old:
        return
    is_correction = account.request.has("correcting")
    pairs: dict[str, dict[str, Value]] = {it: {it: True, key: True} for it in old}
    rivals = [it for it in old if (not account.count(pairs[it]) if is_correction else _is_a_switch(account, pairs[it]))]
    is_only_change = account.changed() == [key] and old[-1] == list(account.held)[-1]
    for rival in rivals or (old[-1:] if is_correction and is_only_change else []):
        account.put(rival, None)


def _wants(value: Value | None, held: Value | None) -> bool:
    """Whether a change asks for something, as a refusal does not."""
    new, old = as_constraint(value), as_constraint(held)
    return any(part != old.get(name) for name, part in new.items() if name not in ("none_of", "lacks"))


def _overlap(account: Account, one: str, other: str) -> bool:
    names = {slot.name for slot in account.domain.slots_under(one)}
    return any(slot.name in names for slot in account.domain.slots_under(other))


def _forget(account: Account, key: str, old: dict[str, list[str]]) -> None:
    """But for any that the message says again."""
    own, said = account.phrases.get(key, {}), set(tokens_of(account.request.text))
    for relation, phrases in old.items():
        if relation == "contains" or own.get(relation) == phrases:
            own[relation] = [it for it in own.get(relation, ()) if it not in phrases or said >= set(tokens_of(it))]


def _turn_between_rows(account: Account, wanted: Sequence[str]) -> None:
    naming = next((it.name for it in account.slots.values() if it.names_row), "")
    name = account.values.get(naming)
    if not isinstance(name, str) or name == DONTCARE or account.count({naming: name}) != 1:
        return
    if naming in wanted:
        for key, value in account.constraints().items():
            if key not in wanted and not account.count({naming: name, key: value}):
                account.forget(key)
    elif not (account.requests or account.is_booking or _speaks_of_it(account)):
        account.put(naming, None)


def _speaks_of_it(account: Account) -> bool:
    slots = [slot for key in account.changed() for slot in account.domain.slots_under(key)]
    kinds = tuple(account.request.phrases("feature_lists"))
    is_feature = all(it.type == "boolean" or it.spoken_name.endswith(kinds) for it in slots)
    is_asked = account.request.has("asking_if_has") and is_feature
    return is_asked or account.request.has("that_row") or any(tag.question for tag in account.tags)


def _look_inside(account: Account) -> None:
    """Before saying that there is none, seek a value inside the longer cells of its column."""
    for key, value in list(account.values.items()):
        if isinstance(value, str) and value != DONTCARE and not account.count(now := account.constraints()):
            inside: Value = {"contains": [value.lower()]}
            if is_in_others(account, account.slots[key], value) and account.count(now | {key: inside}):
                account.put(key, None)
                account.phrases[key] = account.phrases.get(key, {}) | phrases_of(inside)


def _look_further(account: Account) -> None:
    """And seek the message's other words in names and descriptions too."""
    texts = [it.name for it in account.slots.values() if it.keywords and (it.names_row or it.role == "prose")]
    fresh = [key for key in account.loose if key not in account.held]
    for keys in (*([it] for it in fresh), fresh):
        if account.count(now := account.constraints()):
            return
        wider: dict[str, list[str]] = {}
        for key in keys:
            for term in account.loose[key]:
                own = [*texts, *(it.name for it in account.domain.slots_under(key))]
                columns = [it for it in account.index.find(term.phrase) if it in own]
                wider.setdefault(account.key_for(columns), []).append(term.phrase)
        rest = {key: value for key, value in now.items() if key not in keys}
        is_only_theirs = all(len(account.loose[it]) == _size(now.get(it)) for it in keys) and rest.keys().isdisjoint(
            wider
        )
        if is_only_theirs and account.count(rest | {key: {"contains": it} for key, it in wider.items()}):
            for key in keys:
                account.forget(key)
            account.phrases |= {key: {"contains": it} for key, it in wider.items()}


def _size(value: Value | None) -> int:
    return len(scalars(value or DONTCARE)) + sum(map(len, phrases_of(value).values()))
