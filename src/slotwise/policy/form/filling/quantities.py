"""Sorting a message's quantities into dates, times and counts, where the same words could be several."""

from collections.abc import Sequence
from dataclasses import replace

from slotwise.language import Expression, read_values
from slotwise.language.amounts import read_amounts
from slotwise.language.scan import Scan
from slotwise.language.words import Folded
from slotwise.policy.form.filling.candidates import Candidates
from slotwise.policy.form.filling.counts import DAYS, SPANS_OF_TIME, Count, find_counts
from slotwise.policy.form.filling.times import is_near

_FIRST_EVENING_HOUR = 5
_MOST_GUESTS = 100  # "730" is a time.


def take_counts(candidates: Candidates) -> list[Count]:
    """Those that are no part of a date or a time, as the 2 of "in 2 days" is. Bare numbers are not taken yet."""
    scan, stay = candidates.scan, candidates.stay
    counts = find_counts(candidates, read_amounts(Folded.of(scan.unread(), scan.language), scan.language))
    _take_party_before_evening(candidates, counts)
    found = _read(candidates)
    if late := next((it for it in found if it.problem == "length"), None):
        # "For a week from Friday" is a stay where its length is wanted, and otherwise a day.
        is_known = stay and stay.end in candidates.held and candidates.asked == stay.start
        if not (stay and stay.end) or is_known or sum(it.kind in DAYS for it in counts) > 1:
            scan.use(*max((it for it in scan.spans("for") if it[1] <= late.start), default=(0, 0)))
            found = _read(candidates)
    counts = [it for it in counts if all(_outranks(candidates, it, each) for each in _over(found, it.start, it.end))]
    for count in (it for it in counts if it.kind):
        scan.take(count.start, count.end)
    return counts


def _take_party_before_evening(candidates: Candidates, counts: Sequence[Count]) -> None:
    """In "a table for two tonight" and "for 6 tonight at 8", the number is no hour. In "for 8 tonight" it may be."""
    scan = candidates.scan
    party = next((name for name, kind in candidates.kinds.items() if kind == "people"), None)
    for count in (it for it in counts if party and not it.kind and isinstance(it.number, int)):
        if (end := scan.end_after("this_evening", count.end)) is None or not scan.follows("count_follows", count.start):
            continue
        is_plain = scan.text[count.start : count.end].isalnum() and count.number in range(1, _MOST_GUESTS)
        is_no_hour = count.number in range(_FIRST_EVENING_HOUR)
        if is_plain and (is_no_hour or scan.follows("party_follows", count.start) or scan.end_after("at", end)):
            count.kind, count.slot = "people", party
            scan.take(count.start, count.end)


def find_dates_and_times(candidates: Candidates) -> list[Expression]:
    """Less those whose words mean something else here, as in "the 2nd floor" and "we sat outside"."""
    return [it for it in _read(candidates) if (_is_date if it.type == "date" else _is_time)(candidates.scan, it)]


def _is_time(scan: Scan, found: Expression) -> bool:
    return found.certainty == "clear" or found.composed or not _is_of_a_noun(scan, found)


def _is_date(scan: Scan, found: Expression) -> bool:
    if found.certainty != "possible":
        is_ordinal = found.repeats == "month" and scan.text[found.end - 1].isascii()
        return not (is_ordinal and _is_of_a_noun(scan, found))
    if _is_of_a_noun(scan, found) or not (found.ends or (found.repeats and not found.is_range)):
        return False
    lead = scan.skip_back("the", found.start)
    is_first = not scan.text[scan.clause(lead, found.end)[0] : lead].strip()
    is_led = any(scan.follows(cue, lead) for cue in ("lead_in", "change", "arriving", "leaving", "ending"))
    return is_first or is_led or any(map(str.isdigit, scan.text[found.start : found.end]))


def _is_of_a_noun(scan: Scan, found: Expression) -> bool:
    word = scan.word_after(found.end)
    is_part = scan.is_within("part", found.end - 1) and word is not None and word.text.isdecimal()  # "The first two."
    return is_part or scan.is_before_noun(found.end) or scan.is_within("pronouns", found.start)


def tell_times_from_counts(
    candidates: Candidates, times: Sequence[Expression], counts: Sequence[Count]
) -> tuple[list[Expression], list[Count]]:
    """The times and the counts, once each bare number is one or the other: "for 2" counts, and "at 2" does not."""
    scan, slots, numbers = candidates.scan, candidates.action.slots_of("time"), candidates.action.slots_of("number")
    # The "tonight" of "8:30 tonight" is a part of both the date and the time.
    times = [
        it
        for it in times
        if any(scan.is_free(word.start, word.end) for word in scan.words if it.overlaps(word.start, word.end))
    ]
    sure = [it for it in times if _is_sure_time(candidates, it)]
    bare = [it for it in counts if not it.kind and scan.is_free(it.start, it.end) and not _over(sure, it.start, it.end)]
    is_expected = candidates.asked in slots or scan.has("moving")
    is_expected = is_expected or any(candidates.label_before(slots, it.start) for each in (times, bare) for it in each)
    is_asking = candidates.action.capacity is not None and (scan.has("free") or scan.has("suggesting"))
    kept = sure + [
        it for it in times if is_expected and it not in sure and not any(it.overlaps(c.start, c.end) for c in bare)
    ]
    counted = [it for it in counts if it.kind]
    for count in bare:
        if _over(kept, count.start, count.end):  # The "thirty" of "seven thirty".
            continue
        end = next((it.end for it in bare if scan.touches(count.end, it.start)), count.end)
        hour = next(iter(_over(times, count.start, count.end)), None) or _as_time(candidates, count.start, end)
        last = hour.end if hour and scan.text[count.end : hour.end].isalpha() else count.end  # "11ish".
        is_count = scan.is_before_noun(last) or scan.follows("party_follows", count.start)
        is_count = is_count or any(scan.end_after(cue, count.end) for cue in ("more_beside", "fewer_beside"))
        if not slots or hour is None or is_count or candidates.label_before(numbers, count.start) or sure:
            counted.append(count)
            continue
        is_led = scan.follows("count_follows", count.start)
        may_count = is_led and any(it not in candidates.held for it in numbers)
        is_nearby = any(is_near(hour, candidates.held[it]) for it in slots if it in candidates.held)
        if is_asking and numbers and scan.follows("for", count.start) and count.number in range(100):
            counted.append(count)  # "What about for 6?"
        elif (
            (is_asking and candidates.asked not in numbers and not is_led)
            or (is_expected and not may_count)
            or (is_led and count.number not in range(100))
        ):  # "For 7.30."
            kept.append(hour)
        elif is_expected or (is_nearby and scan.has("change") and candidates.asked not in numbers):
            # "Make it 8" may be the time or the party.
            candidates.doubt([*slots, *numbers], count.start, count.end)
        else:
            counted.append(count)
    return sorted(kept, key=lambda it: it.start), sorted(counted, key=lambda it: it.start)


def _as_time(candidates: Candidates, start: int, end: int) -> Expression | None:
    """Bare numbers as a time of day, as they would be read after "at"."""
    scan = candidates.scan
    lead, tail = (min(scan.phrases(cue), default="") for cue in ("at", "oclock"))
    text = f"{lead} {scan.text[start:end]}{tail}"
    whole = (it for it in read_values(text, scan.language) if it.type == "time" and it.end == len(text))
    return next((replace(it, start=start, end=end) for it in whole if it.start <= len(lead) + 1), None)


def _is_sure_time(candidates: Candidates, found: Expression) -> bool:
    """The 10 of "about 10" and "by 10" is a count where one was asked for, or where no time is wanted."""
    if found.certainty == "clear" or found.composed:
        return True
    scan, action = candidates.scan, candidates.action
    is_count_wanted = not action.slots_of("time") or candidates.asked in action.slots_of("number")
    is_labelled = candidates.label_before(action.slots_of("number"), found.start)
    return found.certainty == "likely" and (scan.follows("at", found.start) or not (is_count_wanted or is_labelled))


def _read(candidates: Candidates) -> list[Expression]:
    context = candidates.context
    found = read_values(candidates.scan.unread(), context.language, context.now, context.order)
    return [it for it in found if it.type != "number"]


def _over(found: Sequence[Expression], start: int, end: int) -> list[Expression]:
    return [it for it in found if it.overlaps(start, end)]


def _outranks(candidates: Candidates, count: Count, found: Expression) -> bool:
    scan, stay = candidates.scan, candidates.stay
    if not count.kind:
        return found.certainty == "possible" or (found.type == "time" and found.certainty != "clear")
    if count.kind not in SPANS_OF_TIME:
        return found.certainty != "clear" or (found.type == "date" and found.start >= count.start)
    # "2 days later" moves a booking, and "2 weeks starting Friday" is a stay.
    rest = scan.without(("later_beside", "earlier_beside", "the"), found.start, count.start)
    rest += scan.without(("later_beside", "earlier_beside", "somewhere"), count.end, found.end)
    is_lasting = bool(stay and stay.end) and scan.end_after("starting", count.end) is not None
    return not rest.strip() or is_lasting or (count.kind == "nights" and found.start >= count.start)
