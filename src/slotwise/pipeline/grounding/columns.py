"""Which columns some words are meant for."""

from collections.abc import Iterable, Sequence
from functools import reduce

import numpy as np

from slotwise.dialogue import Slot
from slotwise.language.words import base_language
from slotwise.pipeline.grounding.account import Account, Term
from slotwise.tables.cells import fold
from slotwise.tables.index import Mask, is_whole

_NEARLY_ALL = 0.8
_SEVERAL_CELLS, _SEVERAL_VALUES = 3, 12
_FAR_MORE = 4
_MOST_SHARED = 1000
_REACH = 3  # Words between a value and the name of its column.


def value_of(account: Account, term: Term, column: str) -> str | None:
    """The one value of a searched column that the words stand for, in whole or in part."""
    slot, found = account.slots[column], account.index.find(term.phrase).get(column)
    is_chain = slot.names_row and found and found.cells[1:] and account.tags[term.places[0]].is_refused
    if not slot.informable or is_chain or _is_a_family(account, term, slot):
        return None
    whole = _whole(account, term, column)
    if term in account.anchors and term.slot == column:
        is_respelt = whole and fold(whole) == fold(term.phrase) != fold(str(term.value))
        return whole if is_respelt else str(term.value)
    return whole or (found.cells[0] if found and len(found.cells) == 1 else None)


def columns_for(account: Account, group: Sequence[Term]) -> list[str]:
    """Those that have the words, of which a group holds alternatives: by their context, and else all of them."""
    rows: dict[str, Mask] = {}
    for term in group:
        for column, found in account.index.find(term.phrase).items():
            rows[column] = rows[column] | found.rows if column in rows else found.rows
    tag, slots = account.tags[group[0].places[0]], account.slots
    tracked = [it.slot for it in group if it.slot]
    is_anchored = any(it in account.anchors for it in group)
    if not rows or (is_anchored and not rows.keys() >= set(tracked)):
        return tracked[:1]

    def prefer(columns: Iterable[str]) -> list[str]:
        return [it for it in columns if it in choices] or choices

    choices = list(rows)
    choices = prefer(it for it in choices if all(it in account.index.find(term.phrase) for term in group))
    whole = [it for it in choices if slots[it].informable and any(_whole(account, term, it) for term in group)]
    whole = [it for it in whole if not (_is_free_list(slots[it]) and _is_a_family(account, group[0], slots[it]))]
    if is_anchored and _is_settled(account, tracked[0], whole):
        return tracked[:1]
    if tag.lead == "name":
        choices = prefer(it for it in choices if slots[it].names_row)
    elif tag.lead == "topic" and not is_anchored:
        choices = prefer(it for it in choices if slots[it].role == "prose")
    elif tag.lead == "source" and any(it in account.place_columns for it in choices):
        choices = prefer(it for it in choices if not slots[it].names_row)  # "In Leeds" is not about Leeds Lodge.
    pointers = {it: own for it in choices if (own := _pointers(account, it, group))}
    if len(pointers) > 1 and any(account.tags[at].is_alternative for own in pointers.values() for at in own):
        return list(pointers)  # "Acting or directing."
    nearest = min((gap for own in pointers.values() for gap in own.values()), default=None)
    if named := [it for it, own in pointers.items() if nearest in own.values()]:
        choices = prefer(named)
        choices = prefer(whole)
    elif whole := [it for it in whole if it in choices]:
        choices = _wider(account, group[0], whole, {it: rows[it] for it in choices}) or whole
    elif tag.lead != "feature" or any(slots[it].multiple for it in choices):
        choices = prefer(filter(account.is_brief, choices))
    choices = prefer(filter(account.was_asked, choices))
    if account.request.is_denial or account.request.has("correcting"):
        choices = prefer(it for it in choices if it in account.held)

    if len(choices) == 1:
        return choices
    others = {key: it for key, it in account.values.items() if key not in (*choices, *tracked)}
    rest = account.database.meeting(account.domain.name, others)
    choices = prefer(it for it in choices if (rows[it] & rest).any())
    union = reduce(np.logical_or, (rows[it] for it in choices))

    def share(column: str) -> float:
        """Of the rows that have the words, and of those among them that fit the rest of the search."""
        return float(min((rows[column] & it).sum() / it.sum() for it in (union, union & rest) if it.any()))

    best = max(choices, key=lambda it: (share(it), it in tracked))
    # A name repeats its row's style or brand, and may have the same word by chance.
    kinds = [it for it in choices if 0 < len(slots[it].values) * _FAR_MORE <= len(union) and share(it) >= 1 / 2]
    if kinds and not whole and best not in kinds:
        return [max(kinds, key=share)]
    if slots[best].role == "contact" and base_language(account.language) == "zh":
        return choices  # A Chinese address often ends with its row's name.
    return [best] if share(best) >= _NEARLY_ALL else choices


def _wider(account: Account, term: Term, whole: Sequence[str], rows: dict[str, Mask]) -> list[str]:
    """The columns that have the words in part, and yet say more than those of which they are a `whole` value."""
    slots = account.slots
    if all(slots[it].multiple for it in whole):  # Tags are kept loosely, so a row may have one in its name alone.
        names = (it for it in rows if slots[it].names_row)
        return [it for it in names if all((rows[it] >= rows[o]).all() and (rows[it] > rows[o]).any() for o in whole)]
    if all(slots[it].names_row for it in whole):  # A few rows are named after the region that many are from.
        named = account.count({whole[0]: _whole(account, term, whole[0]) or ""})
        others = (it for it in rows if slots[it].informable and not slots[it].names_row)
        return [it for it in others if rows[it].sum() > _FAR_MORE * max(named, rows[whole[0]].sum() / _FAR_MORE)]
    return []


def _pointers(account: Account, column: str, group: Sequence[Term]) -> dict[int, float]:
    """The words beside a group that speak of a column, and how far off. A value does not, nor a question."""
    if account.key(column) in account.requests or account.slots[column].names_row:
        return {}
    own = {at for it in (*group, *account.anchors) for at in it.places}
    first, last, pointers = group[0].places[0], group[-1].places[-1], {}
    names = {account.tags[at].word.text for places in account.naming.values() for at in places}
    for at in account.evidence(column) - own:
        between = range(at + 1, first) if at < first else range(last + 1, at)
        words = [account.tags[it] for it in between if account.tags[it].kind != "function"]
        is_joined = len(words) <= 1 and all(it.kind != "content" or it.matters or it.word.text in names for it in words)
        if len(between) <= _REACH and is_joined and own.isdisjoint(between) and account.tags[at].kind != "thing":
            pointers[at] = len(between) + (at > first) / 2
    return pointers


def _is_settled(account: Account, tracked: str, holders: Sequence[str]) -> bool:
    """The tracker tells apart columns that share their values by "from" and "to", and knows a row asked about."""
    slot = account.slots[tracked]
    if slot.names_row and account.requests:
        return True
    if slot.multiple or len(slot.values) > _MOST_SHARED:
        return False
    others = (account.slots[it].values for it in holders if it != tracked)
    return any(len(it) <= _MOST_SHARED and len({*it} & {*slot.values}) * 3 > len({*it, *slot.values}) for it in others)


def _whole(account: Account, term: Term, column: str) -> str | None:
    """The column's value that the words are all of."""
    listed = (it for it in account.mentions if it.slot == column and it.places == term.places and it.origin == "exact")
    found = account.index.find(term.phrase).get(column)
    cells = [it for it in (found.cells if found else ()) if is_whole(term.phrase, it)]
    return min([*(str(it.value) for it in listed), *cells], key=lambda it: fold(it) != fold(term.phrase), default=None)


def _is_a_family(account: Account, term: Term, slot: Slot) -> bool:
    """As "Gran Reserva" is where a few rows are called just that, and many more have it in their names."""
    value = str(term.value) if term in account.anchors and term.slot == slot.name else _whole(account, term, slot.name)
    if (
        not value
        or (slot.multiple and not _is_free_list(slot))
        or (slot.names_row and account.requests)
        or not is_in_others(account, slot, value)
    ):
        return False
    return bool(account.count({slot.name: value}) * 2 < account.index.find(value)[slot.name].rows.sum())


def _is_free_list(slot: Slot) -> bool:
    """Its items are in anyone's words, as a list of dishes is, and not from a set of tags."""
    return slot.multiple and len(slot.values) > _MOST_SHARED


def is_in_others(account: Account, slot: Slot, value: str) -> bool:
    """Whether a value of a column with many is part of several others. York is not meant to be New York."""
    found = account.index.find(value).get(slot.name) if len(slot.values) > _SEVERAL_VALUES else None
    return found is not None and len(found.cells) >= _SEVERAL_CELLS
