"""Giving a message's counts to the number slots."""

from collections.abc import Sequence

from slotwise.language.amounts import shortest
from slotwise.policy.form.filling.candidates import Candidates, Given
from slotwise.policy.form.filling.counts import PEOPLE, SPANS_OF_TIME, Count
from slotwise.policy.form.filling.party import party_sizes


def place_counts(candidates: Candidates, counts: Sequence[Count]) -> None:
    """All but spans of time that are not a slot's own, which belong to the dates and times."""
    party = next((name for name, kind in candidates.kinds.items() if kind == "people"), None)
    sizes = _place_party(candidates, counts, party) if party else []
    # With slots for adults and children alone, "and a baby" or "one more person" may be of either.
    for count in (it for it in counts if it.kind in PEOPLE and not it.slot and not party):
        if count.direction or (count.kind != "people" and not count.is_article):
            candidates.is_relative |= bool(count.direction)
            candidates.doubt([it for it, kind in candidates.kinds.items() if kind in PEOPLE], count.start, count.end)
    for count in counts:
        if count.slot and (count.slot != party or count.kind == "units") and count.kind not in SPANS_OF_TIME:
            place_count(candidates, count.slot, count)
    bare = [it for it in counts if not it.kind and not any(size.start <= it.start < size.end for size in sizes)]
    for count in bare:
        _place_bare(candidates, count, party)


def _place_party(candidates: Candidates, counts: Sequence[Count], party: str) -> list[Count]:
    of_people = [it for it in counts if it.kind in PEOPLE]
    sizes = list(
        party_sizes(candidates, [it for it in counts if it.kind in (*PEOPLE, "") and it.slot in (party, None)])
    )
    # With a slot for children too, "2 adults and 3 kids" may be 2 guests or 5.
    is_divided = any(it.slot not in (party, None) for it in of_people)
    for size in sizes:
        is_total = any(it.start == size.start and it.kind == "people" for it in of_people)
        size.number = None if is_divided and not is_total else size.number
        place_count(candidates, party, size)
    return sizes


def place_count(candidates: Candidates, slot: str, count: Count) -> None:
    held, number = candidates.held.get(slot), count.signed
    if count.direction:
        candidates.is_relative = True
        if not candidates.is_refused(count.start, count.end):
            is_known = count.direction != "unclear" and number is not None and isinstance(held, int)
            is_known = is_known and not candidates.is_rough(count.start, count.end)
            value = shortest(float(held or 0) + (number or 0)) if is_known else None
            candidates.offer_change(slot, Given(value, count.start, count.end))
    elif not count.is_article or is_meant(candidates, count, slot):
        is_new = count.old in (None, held) or (held is None and candidates.scan.has("change"))
        is_known = number is not None and is_new and not candidates.is_rough(count.start, count.end)
        candidates.consider(slot, Given(shortest(number or 0) if is_known else None, count.start, count.end))


def is_meant(candidates: Candidates, count: Count, slot: str) -> bool:
    """Whether "a night" is one night, as it is not in "£80 a night"."""
    scan = candidates.scan
    leads = [*scan.phrases("count_follows"), *scan.phrases("lasting"), *candidates.action.verbs]
    is_led = scan.follows(leads, count.start) or scan.clause(count.start, count.end)[0] >= count.start - 1
    is_owned = any(start == count.start for start, _ in scan.spans("owning"))
    return is_led and not is_owned and (count.kind in SPANS_OF_TIME or slot not in candidates.held)


def _place_bare(candidates: Candidates, count: Count, party: str | None) -> None:
    """A number with no noun is never guessed at: not that of "the one with 4 stars"."""
    scan, slots = candidates.scan, candidates.action.slots_of("number")
    if scan.is_before_noun(count.end):
        return
    if any(count.number == it.value for slot in slots if (it := candidates.settled(slot))):
        return  # "One more night, so 3."
    is_counted = scan.follows("count_follows", count.start)
    # Of an order, which has no day or hour that it could be, "actually 2" is how many.
    is_dated = candidates.stay or candidates.action.slots_of("time")
    is_counted |= not is_dated and scan.follows("correction", count.start)
    stay, year = candidates.stay, candidates.context.now.year
    if stay and not is_counted and count.number in range(year + 1, year + 10):  # "9 August, that's 2028."
        candidates.doubt([stay.start], count.start, count.end)
        return
    slot = (
        candidates.label_before(slots, count.start)
        or (party if scan.follows("party_follows", count.start) else None)
        or (stay.end if stay and stay.end in slots and scan.has("resizing") else None)
        or (candidates.asked if candidates.asked in slots else None)
    )
    if slot is None and (is_counted or count.direction or count.old is not None):
        # "For 2" counts people, though the action may have no slot for them.
        is_of_people = scan.follows("for", count.start)
        fitting = [it for it in slots if not is_of_people or candidates.kinds.get(it, "people") == "people"]
        fitting = [it for it in fitting if count.old in (None, candidates.held.get(it))]
        slot = fitting[0] if len(fitting) == 1 else None
    # The 6 of "6 at 8pm" must not be lost while the time is changed.
    left, right = scan.surroundings(count.start, count.end)
    is_beside_value = not scan.text[left : count.start].strip() and (left, right) != scan.clause(count.start, count.end)
    if slot:
        place_count(candidates, slot, count)
    elif (
        (is_counted or count.direction or (is_beside_value and count.number not in candidates.held.values()))
        and not candidates.is_refused(count.start, count.end)
        and not scan.end_after("bound_after", count.end)
    ):
        candidates.doubt([it for it in slots if it in candidates.held], count.start, count.end)
