"""Giving a message's dates and lengths of stay to their slots, reckoned from the booking where it has a date."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, time

from slotwise.language import Expression, read_values
from slotwise.language.periods import UNITS, containing, moved
from slotwise.language.scan import Scan
from slotwise.policy.form.filling.candidates import Candidates, Given
from slotwise.policy.form.filling.counts import DAYS, Count
from slotwise.policy.form.filling.numbers import is_meant, place_count
from slotwise.policy.form.stays import Stay, later

# "The 2nd" may be in the booking's month, or be the nearest 2nd. If those differ, the nearest is meant when it is at
# most the first number of days away, and the other when it is more than the second. Otherwise the user is asked.
_SURE_DAYS = {"week": (2, 7), "month": (3, 7), "year": (60, 366)}


class Dates:
    def __init__(self, candidates: Candidates, stay: Stay) -> None:
        self._candidates, self._scan, self._stay = candidates, candidates.scan, stay
        self._held, self._slots = candidates.held, candidates.action.slots_of("date")
        self._today = candidates.context.now.date()

    def place(self, dates: Sequence[Expression], counts: Sequence[Count]) -> None:
        """The first day is settled before the last, which is reckoned from it."""
        candidates, stay = self._candidates, self._stay
        slots = [self._slot_of(it, dates[:at]) for at, it in enumerate(dates)]
        for found, slot in zip(dates, slots, strict=True):
            if self._is_night_added(found):
                candidates.is_relative = True
                candidates.doubt(stay[:2], found.start, found.end)
            elif found.ends:
                self._place_range(found)
            elif slot is None:
                candidates.doubt(self._slots, found.start, found.end)
            elif slot != stay.end:
                candidates.consider(slot, self._day(found, slot))
        shifts = [it for it in counts if it.direction in ("later", "earlier", "unclear")]
        for count in sorted(shifts, key=lambda it: self._role(it.start, it.end) == "end"):
            self._shift(count)
        for found in (it for it, slot in zip(dates, slots, strict=True) if slot == stay.end and not it.ends):
            self._place_end(found)
        lengths = [it for it in counts if it not in shifts]
        # Of "3 days and 2 nights", the one that the slot counts is its value.
        has_own = any(it.slot for it in lengths)
        for count in (it for it in lengths if it.slot or not (has_own and it.kind in ("days", "nights"))):
            self._place_length(count)
        self._keep_end()
        self._move_end_with_start()
        if dates and (unread := candidates.unread_near("calendar", dates)):
            candidates.doubt([it for it in slots if it] or [stay.start], *unread)

    def _is_night_added(self, found: Expression) -> bool:
        """As in "add Sunday night" and "we'll stay on Thursday too", where the date is neither end of the stay."""
        scan, stay = self._scan, self._stay
        around = scan.surroundings(found.start, found.end)
        is_added = any(scan.free(cue, *around) for cue in ("more", "fewer", "inclusive"))
        is_end = scan.has("resizing") or self._role(found.start, found.end) == "end"
        return stay.end in self._held and is_added and not is_end and not scan.has("moving")

    def _role(self, start: int, end: int) -> str | None:
        """Whether the words beside a value make it the "start" or the "end" of the stay."""
        scan, stay = self._scan, self._stay
        # The start of a trip may be called its departure.
        is_trip = any(Scan(it, scan.language).has("leaving") for it in self._candidates.action.wordings(stay.start))
        roles = {"arriving": "start", "leaving": "start" if is_trip else "end", "ending": "end"}
        since, until = scan.surroundings(start, end)
        before = [(span[1], role) for cue, role in roles.items() for span in scan.free(cue, since, start)]
        # A Chinese verb follows its date, so one that follows an earlier date is that date's.
        is_after_value = since > scan.clause(start, end)[0]
        before = [it for it in before if not (is_after_value and scan.is_within("after_its_date", it[0] - 1))]
        is_last = until == scan.clause(start, end)[1]
        following = ((span[0], role) for cue, role in roles.items() for span in scan.free(cue, end, until))
        after = [role for at, role in following if is_last or scan.is_within("after_its_date", at)]
        return (max(before)[1] if before else after[0] if after else None) if stay.end else None

    def _slot_of(self, found: Expression, earlier: Sequence[Expression]) -> str | None:
        candidates, scan, stay = self._candidates, self._scan, self._stay
        role = self._role(found.start, found.end)
        label = candidates.label_before(self._slots, found.start) if len(self._slots) > 1 else None
        is_after_to = scan.follows("to", scan.skip_back("the", found.start))
        if role:
            candidates.has_role = True
        if role or label:
            return label or (stay.end if role == "end" else stay.start)
        is_move = scan.has("moving") or (scan.has("change") and not scan.has("resizing"))
        if stay.end and not is_move and (scan.has("resizing") or (earlier and is_after_to)):
            return stay.end
        if len(self._slots) == 1 or candidates.asked in self._slots:
            return candidates.asked if candidates.asked in self._slots else stay.start
        if scan.has("moving") or (scan.has("correction") and stay.end not in self._held):
            return stay.start
        return next((it for it in self._slots if it not in self._held), None)

    def _day(self, found: Expression, slot: str, earliest: date | None = None) -> Given:
        """One day, or what there is to ask."""
        candidates, stay = self._candidates, self._stay
        if found.repeats in ("week", "month") and found.value and slot == stay.start:
            part = "%a" if found.repeats == "week" else "%d"
            if alike := [it for it in candidates.context.days if format(it, part) == format(_first(found), part)]:
                return Given(min(alike).isoformat(), found.start, found.end)
        anchor = self._held.get(slot) if slot in self._slots else stay.end_day(self._held)
        if earliest and stay.first_day(self._held) != later(earliest, -1):
            anchor = None
        options = candidates.context.options if slot == candidates.asked else ()
        anchor = options[0] if options else anchor
        # "The following Monday" may follow the booking or today.
        if anchor and any(found.overlaps(*span) for span in self._scan.spans("onward")):
            return Given(None, found.start, found.end)
        readings = self._reckoned(found, date.fromisoformat(str(anchor)) if anchor else None, earliest, options)
        days = tuple(it.first for each in readings for it in each.readings[: 2 if each.problem == "weekday" else 1])
        if len(readings) == 1 and readings[0].value and not readings[0].bound:
            return Given(readings[0].value, found.start, found.end)
        problem = {"weekday": "wrong_weekday", "impossible": "no_such_date"}.get(readings[0].problem or "", "unsure_of")
        is_choice = len(days) == 2 and not readings[0].is_range and slot in self._slots
        return Given(None, found.start, found.end, days if is_choice else (), problem)

    def _reckoned(
        self, found: Expression, anchor: date | None, earliest: date | None, options: Sequence[object] = ()
    ) -> list[Expression]:
        """What words such as "the 9th" mean to a booking on `anchor`: one reading, or two if there is no telling."""
        if not found.repeats or not (anchor or earliest):
            return [found]
        earliest = max(earliest or self._today, self._today)
        if anchor is None or anchor < earliest or anchor.year == date.max.year:
            return [self._read_on(earliest, found)]
        since = max(later(moved(anchor, UNITS[found.repeats].times(-1)), 1), earliest)
        both = [self._read_on(day, found) for day in (since, anchor)]
        both = [it for it in both if it.value in options] or [it for it in both if not it.problem] or both
        if not all(it.readings for it in both):
            return both[:1]
        both.sort(key=lambda it: abs((_first(it) - anchor).days))
        period, gap = containing(anchor, found.repeats), abs((_first(both[0]) - anchor).days)
        inside = [it for it in both if period.first <= _first(it) <= period.last]
        near, far = _SURE_DAYS[found.repeats]
        if not inside or _first(inside[0]) == _first(both[0]) or gap <= near:
            return both[:1]
        return inside[:1] if gap > far or found.problem else sorted(both, key=_first)

    def _read_on(self, day: date, found: Expression) -> Expression:
        context, words = self._candidates.context, self._scan.text[found.start : found.end]
        again = read_values(words, context.language, datetime.combine(day, time()), context.order)
        whole = (it for it in again if it.type == "date" and bool(it.ends) == bool(found.ends))
        return replace(next(whole, replace(found, readings=(), problem="unreadable")), start=found.start, end=found.end)

    def _place_range(self, found: Expression) -> None:
        candidates, scan, stay = self._candidates, self._scan, self._stay
        held = stay.first_day(self._held)
        readings = self._reckoned(found, held, None)
        if len(readings) > 1 or readings[0].problem or not readings[0].readings:
            candidates.doubt(filter(None, stay[:2]), found.start, found.end)
            return
        first, last = (date.fromisoformat(str(it)) for it in readings[0].readings[0])
        said = Given(first.isoformat(), found.start, found.end)
        is_led_by_to = scan.follows("to", scan.skip_back("the", found.start))
        if (
            first == held and not is_led_by_to and (scan.has("moving") or not stay.end)
        ):  # "Move it from Friday to Monday."
            candidates.offer(stay.start, self._day(found.ends[1], stay.start))
        elif not stay.end or any(it.is_range for it in found.ends):
            candidates.doubt([stay.start], found.start, found.end)
        elif first == held and not is_led_by_to and scan.has("change") and last != stay.end_day(self._held):
            candidates.doubt(stay[:2], found.start, found.end)
        elif not candidates.is_refused(found.start, found.end):
            candidates.consider(stay.start, said)
            self._offer_end(last, found.start, found.end)

    def _place_end(self, found: Expression) -> None:
        candidates, stay = self._candidates, self._stay
        first = self._first_day()
        if first is None and stay.unit != "date":
            candidates.doubt(stay[:2], found.start, found.end)
            return
        given = self._day(found, stay.end, first and later(first, 1))
        if candidates.is_refused(found.start, found.end):
            candidates.named.append(stay.end)
        elif given.value is None or candidates.is_bounded(found.start, found.end):
            candidates.offer(stay.end, given._replace(value=None))
        else:
            self._offer_end(date.fromisoformat(str(given.value)), found.start, found.end)

    def _first_day(self) -> date | None:
        value = self._candidates.value(self._stay.start)
        return date.fromisoformat(str(value)) if value else None

    def _offer_end(self, day: date, start: int, end: int) -> None:
        """People count days with or without the last, and "until Sunday night" may or may not include that night."""
        scan, stay, first = self._scan, self._stay, self._first_day()
        is_doubtful = scan.has("inclusive") or scan.end_after("overnight", end) is not None
        value: int | str | None = day.isoformat() if stay.unit == "date" else None
        if first and stay.unit == "nights":
            value = (day - first).days
        self._candidates.offer(stay.end, Given(None if is_doubtful else value, start, end))

    def _shift(self, count: Count) -> None:
        """As in "a day later" and "leave a day early"."""
        candidates, stay, span = self._candidates, self._stay, (count.start, count.end)
        role = self._role(*span)
        label = candidates.label_before(self._slots, count.start)
        slot = stay.end if role == "end" else label or stay.start
        candidates.is_relative = True
        if candidates.is_refused(count.start, count.end):
            return
        days = (
            _days(count) if count.direction != "unclear" and not candidates.is_rough(count.start, count.end) else None
        )
        is_restarted = slot == stay.end and self._first_day() != stay.first_day(self._held)
        # "Leave the next day" counts from the start, and "leave a day later" from the end.
        if slot == stay.end and stay.end not in self._held and days and days > 0 and (first := self._first_day()):
            self._offer_end(later(first, days), *span)
        elif days is None or slot not in self._held or is_restarted or (slot == stay.end and not count.noun):
            candidates.doubt([slot], *span)
        elif slot == stay.end:
            self._lengthen(days, count)
        else:
            candidates.offer(slot, Given(later(date.fromisoformat(str(self._held[slot])), days).isoformat(), *span))
            # Whoever arrives a day early may leave a day early too, or stay a night longer.
            if role == "start" and stay.unit != "date" and stay.end in self._held:
                candidates.reopened.append(stay.end)

    def _lengthen(self, days: int, count: Count) -> None:
        stay, held = self._stay, self._held.get(self._stay.end)
        value: int | str | None = None
        if isinstance(held, str):
            value = later(date.fromisoformat(held), days).isoformat()
        elif isinstance(held, int) and days % (size := DAYS[stay.unit]) == 0:
            value = held + days // size
        self._candidates.offer_change(stay.end, Given(value, count.start, count.end))

    def _place_length(self, count: Count) -> None:
        """As in "for 3 nights", "for a week" and "one more night"."""
        candidates, scan, stay, span = self._candidates, self._scan, self._stay, (count.start, count.end)
        days = None if candidates.is_rough(count.start, count.end) else _days(count)
        if not stay.end:
            candidates.doubt([stay.start] if count.direction else [], *span)
        elif count.direction:
            candidates.is_relative = True
            if candidates.is_refused(count.start, count.end):
                return
            is_at_start = any(
                scan.is_free(*it) or count.start <= it[0] < count.end for it in scan.spans("at_the_start")
            )
            first = stay.first_day(self._held)
            if days is None or (is_at_start and first is None):
                candidates.doubt([stay.end], *span)
                return
            if is_at_start and first:
                candidates.offer(stay.start, Given(later(first, -days).isoformat(), *span))
            self._lengthen(0 if is_at_start and stay.unit == "date" else days, count)
        elif scan.follows("part", count.start):  # "The last two nights" may be those to keep or those to drop.
            candidates.doubt([stay.end], *span)
        elif count.slot:
            place_count(candidates, count.slot, count)
        elif not count.is_article or is_meant(candidates, count, stay.end):
            candidates.consider(stay.end, Given(self._end_after(days, count), *span))

    def _end_after(self, days: int | None, count: Count) -> int | str | None:
        stay, first = self._stay, self._first_day()
        if days is None or count.old is not None:
            return None
        if stay.unit == "date":
            return later(first, days).isoformat() if first else None
        # Three days are two nights or three, unless nights were asked for.
        is_unclear = {count.kind, stay.unit} == {"days", "nights"} and self._candidates.asked != stay.end
        return None if is_unclear or days % DAYS[stay.unit] else days // DAYS[stay.unit]

    def _keep_end(self) -> None:
        """As in "arrive on the 8th, with the same check-out"."""
        scan, end = self._scan, self._stay.end_day(self._held)
        kept = [it for cue in ("leaving", "ending") for it in scan.free(cue) if scan.follows("keeping", it[0])]
        if kept and end and self._candidates.settled(self._stay.start):
            self._offer_end(end, *kept[0])

    def _move_end_with_start(self) -> None:
        """A stay that is moved keeps its length. One that only starts on another day keeps its end."""
        candidates, stay = self._candidates, self._stay
        given, first, old = candidates.settled(stay.start), self._first_day(), stay.first_day(self._held)
        if stay.unit != "date" or stay.end not in self._held or candidates.settled(stay.end):
            return
        if given and first and old and first != old and self._role(given.start, given.end) != "start":
            is_named = candidates.is_labelled(stay.start) or candidates.asked == stay.start
            if not is_named:
                end = later(date.fromisoformat(str(self._held[stay.end])), (first - old).days)
                candidates.offer(stay.end, Given(end.isoformat(), given.start, given.end))


def _first(found: Expression) -> date:
    return date.fromisoformat(str(found.readings[0].first))


def _days(count: Count) -> int | None:
    days = count.signed * DAYS[count.kind] if count.signed is not None and count.kind in DAYS else 0.5
    return int(days) if float(days).is_integer() else None
