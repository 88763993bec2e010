"""Giving a message's times to their slots, and putting a time after midnight on the right day."""

from collections.abc import Sequence
from datetime import date

from slotwise.domains.hours import DAY, minutes_of, time_of
from slotwise.language import Expression
from slotwise.policy.form.filling.candidates import Candidates, Given
from slotwise.policy.form.filling.counts import MINUTES, Count
from slotwise.policy.form.filling.numbers import place_count
from slotwise.policy.form.stays import later

SMALL_HOURS_END = "05:00"
_EVENING = "17:00"
# Without the owner's hours, "at 7" is taken to fall within these. "At 9" and "at 10" are asked about.
USUAL_HOURS = ("09:00", "20:59")
_NEAR = 3 * 60  # Minutes within which "make it 8" is taken to move a booking's time.


def is_near(found: Expression, time: object) -> bool:
    return any(_distance(it.first, time) <= _NEAR for it in found.readings)


def place_times(candidates: Candidates, times: Sequence[Expression], counts: Sequence[Count]) -> None:
    scan, slots = candidates.scan, candidates.action.slots_of("time")
    for found in times:
        if found.ends and len(slots) == 2:
            for name, end, value in zip(slots, found.ends, found.readings[0], strict=True):
                candidates.offer(name, Given(value, end.start, end.end))
        elif (slot := _slot_at(candidates, found.start)) is None:
            candidates.doubt(slots, found.start, found.end)
        elif found.ends and any(it.first == candidates.held.get(slot) for it in found.ends[0].readings):
            candidates.offer(slot, _time(candidates, found.ends[1], slot))  # "From 7 to 8."
        else:
            candidates.consider(slot, _time(candidates, found, slot))
        if found.composed and found.certainty == "possible" and (stay := candidates.stay):  # "In two hours."
            candidates.offer(stay.start, Given(candidates.context.now.date().isoformat(), found.start, found.end))
    for count in counts:
        if count.direction in ("later", "earlier", "unclear") and slots:
            _shift(candidates, count)
        elif count.slot:
            place_count(candidates, count.slot, count)
        elif count.direction or not scan.follows("for", count.start):
            candidates.doubt(slots, count.start, count.end)
    if times and (unread := candidates.unread_near("clock", times)):
        candidates.doubt([it for it in slots if candidates.settled(it)], *unread)
    if not times and candidates.asked in slots and candidates.context.options:  # The answer may be just "pm".
        chosen = _in_part_of_day(candidates, list(map(str, candidates.context.options)))
        if len(chosen) == 1:
            candidates.offer(candidates.asked, Given(chosen[0], 0, len(scan.text)))


def _slot_at(candidates: Candidates, place: int) -> str | None:
    slots = candidates.action.slots_of("time")
    unfilled = [it for it in slots if it not in candidates.held and not candidates.settled(it)]
    if len(slots) == 1:
        return slots[0]
    asked = candidates.asked if candidates.asked in slots and not candidates.settled(candidates.asked) else None
    return candidates.label_before(slots, place) or asked or next(iter(unfilled), None)


def _time(candidates: Candidates, found: Expression, slot: str) -> Given:
    """Of 07:00 and 19:00, the one that the words, the owner's hours, the booking or the clock show to be meant."""
    if found.value is None or found.bound:
        return Given(None, found.start, found.end)
    readings = _likely_times(candidates, found, slot)
    morning, words = min(readings), candidates.scan.text[found.start : found.end]
    if len(readings) > 1 and morning[:2] in ("09", "10") and not words.startswith("10:"):
        return Given(None, found.start, found.end, tuple(sorted(readings)))
    return Given(likeliest_time(candidates, found, slot), found.start, found.end)


def likeliest_time(candidates: Candidates, found: Expression, slot: str) -> str:
    """Return one reading of a time, even where another is about as likely."""
    readings = _likely_times(candidates, found, slot)
    return next((it for it in readings if USUAL_HOURS[0] <= it <= USUAL_HOURS[1]), readings[0])


def _likely_times(candidates: Candidates, found: Expression, slot: str) -> list[str]:
    readings = list(dict.fromkeys(str(it.first).replace("24:", "00:") for it in found.readings))
    detail, held, now = candidates.action.slots[slot], candidates.held.get(slot), candidates.context.now
    is_today = candidates.stay is not None and candidates.value(candidates.stay.start) == now.date().isoformat()
    readings = _in_part_of_day(candidates, readings) or readings
    readings = [it for it in readings if detail.allows(it)] or readings
    readings = [it for it in readings if it in candidates.context.offered] or readings
    readings = [it for it in readings if minutes_of(it) in candidates.context.open_minutes] or readings
    readings = [it for it in readings if held and _distance(it, held) <= _NEAR] or readings
    return [it for it in readings if is_today and it >= f"{now:%H:%M}"] or readings


def _in_part_of_day(candidates: Candidates, readings: list[str]) -> list[str]:
    scan = candidates.scan
    parts = [
        it
        for it in ("morning", "evening")
        if any(
            not scan.is_within("greeting", start) or scan.words[0].end == end == scan.words[-1].end
            for start, end in scan.spans(it)
        )
    ]
    if parts == ["morning"]:
        return [it for it in readings if it < "12:00"]
    if parts == ["evening"] or candidates.context.night:
        # "Tonight at 12" and "tonight at 1" are in the small hours, but "this afternoon at 1" is not.
        is_night = scan.has("overnight") or bool(candidates.context.night)
        late = [it for it in readings if is_night and (it >= _EVENING or it < "03:00")]
        return late or [it for it in readings if it >= "12:00"]
    return []


def _shift(candidates: Candidates, count: Count) -> None:
    """As in "half an hour later"."""
    slots = candidates.action.slots_of("time")
    candidates.is_relative = True
    if candidates.is_refused(count.start, count.end):
        return
    is_known = (
        count.direction != "unclear" and count.signed is not None and not candidates.is_rough(count.start, count.end)
    )
    label = candidates.label_before(slots, count.start)
    for slot in [label] if label else slots:
        held, minutes = candidates.held.get(slot), round((count.signed or 0) * MINUTES[count.kind])
        is_small = abs(minutes) < DAY // 2
        value = time_of(minutes_of(str(held)) + minutes) if held else None
        candidates.offer(slot, Given(value if is_known and is_small else None, count.start, count.end))


def settle_night(candidates: Candidates) -> str | None:
    """Put a time after midnight on the day after its evening. Return the date of that evening, if one is meant."""
    scan, stay, slots = candidates.scan, candidates.stay, candidates.action.slots_of("time")
    if not stay or stay.end or not slots or not (day := candidates.value(stay.start)):
        return None
    said_day, said_time = candidates.settled(stay.start), candidates.settled(slots[0])
    time, held, now = candidates.value(slots[0]), candidates.held.get(slots[0]), candidates.context.now
    night = candidates.context.night
    if said_day:
        is_night = scan.has("overnight")
        night = str(day) if is_night else None
    elif held and not night and not SMALL_HOURS_END <= str(held) < _EVENING:
        night = later(date.fromisoformat(str(day)), -(str(held) < SMALL_HOURS_END)).isoformat()
    elif said_time and not night and scan.has("overnight"):
        night = str(day)
    said = said_day or said_time
    if not (said and time):
        return night
    is_small_hours, today = str(time) < SMALL_HOURS_END, now.date().isoformat()
    if is_small_hours and day == today and str(time) < f"{now:%H:%M}":
        night = today
    elif is_small_hours and night == today and f"{now:%H:%M}" < str(time):
        return None  # It is past midnight already, and "tonight" is under way.
    if night and (is_small_hours or str(time) >= _EVENING):
        meant = later(date.fromisoformat(night), is_small_hours).isoformat()
        if meant != day:
            candidates.replace(stay.start, Given(meant, said.start, said.end))
        return night
    return None


def _distance(one: object, other: object) -> int:
    gap = abs(minutes_of(str(one)) - minutes_of(str(other)))
    return min(gap, DAY - gap)
