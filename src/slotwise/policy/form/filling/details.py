"""What one message says of a booking's details."""

import re
from collections.abc import Sequence

from slotwise.dialogue import Scalar
from slotwise.language import Expression
from slotwise.language.contacts import find_emails, find_phones
from slotwise.language.people import find_name, whole_chinese_name
from slotwise.language.scan import Scan, Span
from slotwise.policy.form.filling.candidates import Candidates, Context, Given, lexicon
from slotwise.policy.form.filling.counts import MINUTES, PEOPLE, SPANS_OF_TIME, Count, add_directions
from slotwise.policy.form.filling.dates import Dates
from slotwise.policy.form.filling.numbers import place_count, place_counts
from slotwise.policy.form.filling.quantities import find_dates_and_times, take_counts, tell_times_from_counts
from slotwise.policy.form.filling.times import place_times, settle_night
from slotwise.policy.form.filling.when import When, read_when

_MOST_WORDS = 100  # In a longer message, any value may be of something else. Its details are asked for instead.
_COLON = re.compile(r"\s*([:：]?)\s*(?=\S)")


class SlotFiller:
    """`skipped` are spans that give no detail, such as a row's name. With `is_text`, all is the asked slot's text."""

    def __init__(self, text: str, context: Context, skipped: Sequence[Span] = (), *, is_text: bool = False) -> None:
        self._context, self._action, self._skipped = context, context.action, skipped
        self._scan = scan = Scan(text, context.language)
        for span in skipped:
            scan.use(*span)
        self._candidates = candidates = Candidates(scan, context)
        self.several: list[Span] = []
        """Where it asks for more than one room or the like, which no slot counts."""
        self.counted: list[Count] = []
        """Its counts, whether or not a slot takes them."""
        self.night = context.night
        """The date whose night is meant, if one is."""
        self.when = When()
        """The days and hours that it leaves open, for an action that has a capacity."""
        self.when_spans: list[Span] = []
        """Where it speaks of a day or a time, open or not."""
        if is_text and context.asked:
            self._take_text(context.asked, 0)
        else:
            self._read()
        settled = {name: given for name in self._action.slots if (given := candidates.settled(name))}
        self.details = {name: given for name, given in settled.items() if given.value is not None}
        self.doubts = {name: given for name, given in settled.items() if given.value is None}
        """The slots that must be asked about."""
        self.doubts |= {name: Given(None, 0, 0, problem="") for name in candidates.reopened if name not in settled}
        named = [*candidates.named, *(it.key for it in candidates.labels if scan.is_free(it.start, it.end))]
        named += [name for name, kind in candidates.kinds.items() if scan.free(kind)]
        named += [candidates.stay.start] if candidates.stay and scan.free("the_date") else []
        self.named = [name for name in named if name not in settled]
        """The slots that it speaks of without giving a value."""
        self.is_relative = candidates.is_relative
        """It adds to, takes from or shifts what the booking has."""
        self.is_change = candidates.is_relative or candidates.has_role
        """It is relative, or it speaks of arriving or leaving."""
        self.is_whole = not candidates.strange_words()
        """It has nothing but details and ordinary words."""
        self.cancels = any(not scan.is_negated(start) for start, _ in scan.free("cancel"))
        """It asks to cancel, and not just as "cancel one night" does."""

    @property
    def values(self) -> dict[str, Scalar]:
        return {name: given.value for name, given in self.details.items() if given.value is not None}

    @property
    def is_empty(self) -> bool:
        return not (self.details or self.doubts or self.several or self.when.window or self.when.days)

    @property
    def has_unrecorded_party(self) -> bool:
        """Whether it says how many people are coming, which no slot counts."""
        capacity, kinds = self._action.capacity, self._candidates.kinds.values()
        if (capacity and capacity.takes) or any(it in PEOPLE for it in kinds):
            return False
        return any(it.kind in PEOPLE and not (it.slot or it.is_article or it.number == 1) for it in self.counted)

    def _read(self) -> None:
        """Each step takes its words, so that no later one reads them as something else."""
        candidates, scan = self._candidates, self._scan
        self._read_labelled_text()
        if sum(scan.is_free(it.start, it.end) for it in scan.words) > _MOST_WORDS:
            return
        if candidates.asked in self._action.slots_of("name") and (name := whole_chinese_name(scan)):
            scan.take(name.start, name.end)
            candidates.offer(str(candidates.asked), Given(*name))
        self._read_contacts()
        counts = take_counts(candidates)
        found = find_dates_and_times(candidates)
        counts = self._pass_over_place(found, counts)
        self._read_name(found)
        choices = self._find_choices()
        found = [it for it in found if scan.is_free(it.start, it.end)]
        dates = [it for it in found if it.type == "date"]
        for day in dates:
            scan.take(day.start, day.end)
        times, counts = tell_times_from_counts(candidates, [it for it in found if it.type == "time"], counts)
        for start, end in [(it.start, it.end) for each in (times, counts, choices) for it in each]:
            scan.take(start, end)
        add_directions(candidates, counts)
        self._count_objects(counts)
        self.counted = counts
        self.several = [(it.start, it.end) for it in counts if self._is_several(it)]

        place_counts(candidates, [it for it in counts if (it.start, it.end) not in self.several])
        lengths = [it for it in counts if it.kind in SPANS_OF_TIME and it.kind not in MINUTES]
        if candidates.stay:
            Dates(candidates, candidates.stay).place(dates, lengths)
        for count in lengths if not candidates.stay else ():
            if count.slot:
                place_count(candidates, count.slot, count)
        place_times(candidates, times, [it for it in counts if it.kind in MINUTES])
        self.night = settle_night(candidates)
        self.when, self.when_spans = read_when(candidates, [*dates, *times])
        for choice in choices:
            self._place([name for name, slot in self._action.slots.items() if choice.value in slot.values], choice)

    def _pass_over_place(self, dates_and_times: Sequence[Expression], counts: list[Count]) -> list[Count]:
        """The words of "the second one" choose a row. They are no count, and do not blur the date beside them."""
        if not (place := self._scan.place(self._context.nouns)):
            return counts
        _, start, end = place
        within = [it for it in counts if it.start < end and start < it.end]
        if any(it.overlaps(start, end) for it in dates_and_times) or any(it.kind for it in within):
            return counts
        self._scan.use(start, end)
        return [it for it in counts if it not in within]

    def _place(self, slots: Sequence[str], given: Given) -> None:
        """By its label, or else in the slot that was asked for, or else in the first that is empty."""
        candidates = self._candidates
        unsettled = [it for it in slots if not candidates.settled(it)]
        meant = [candidates.label_before(slots, given.start), *(it for it in unsettled if it == candidates.asked)]
        meant += [it for it in unsettled if it not in candidates.held] + (list(slots) if len(slots) == 1 else [])
        if slot := next(filter(None, meant), None):
            candidates.consider(slot, given)
        else:
            candidates.doubt(slots, given.start, given.end)

    def _take_text(self, slot: str, start: int) -> None:
        text = self._scan.text
        self._candidates.offer(slot, Given(text[start:], start, len(text)))
        self._scan.take(start, len(text))

    def _read_labelled_text(self) -> None:
        """As in "note: we may be late on Friday". The text runs to the end of the message."""
        scan = self._scan
        for label in (it for it in self._candidates.labels if it.key in self._action.slots_of("text")):
            lead = None if scan.has("wrong_text") else scan.end_after("text_follows", label.end)
            if (found := _COLON.match(scan.text, lead or label.end)) and (lead or found[1]):
                self._take_text(label.key, found.end())
                return

    def _read_contacts(self) -> None:
        """They are read even where no slot takes them, so that their digits are not taken for anything else."""
        scan = self._scan
        for kind in ("email", "phone"):
            found = find_emails(scan) if kind == "email" else find_phones(scan, self._candidates.is_expected(kind))
            for it in [it for it in found if scan.is_free(it.start, it.end)]:
                scan.take(it.start, it.end)
                self._place(self._action.slots_of(kind), Given(*it))

    def _read_name(self, dates_and_times: Sequence[Expression]) -> None:
        candidates, slots = self._candidates, self._action.slots_of("name")
        spans = [(it.start, it.end) for it in dates_and_times]
        name = find_name(self._scan, spans, is_asked=candidates.asked in slots) if slots else None
        if name is None:
            return
        for it in dates_and_times:  # The "3rd" of "John Smith 3rd" may be his, or the day.
            if it.type == "date" and it.certainty == "possible" and self._scan.touches(name.end, it.start):
                name = name._replace(value=None, end=it.end)
        self._scan.take(name.start, name.end)
        # In "under Ann Lee Friday", when there is no other date, Friday may be the name or the date.
        inside = [it for it in dates_and_times if name.start < it.start < name.end and it.certainty != "possible"]
        has_other_date = any(it.type == "date" and not it.overlaps(name.start, name.end) for it in dates_and_times)
        is_dated = has_other_date or not candidates.stay or candidates.stay.start in candidates.held
        # In "the name is Foss, not Voss", only a part of the name may be meant.
        is_part = (
            candidates.asked not in slots
            and " " not in str(name.value)
            and any(" " in str(candidates.held.get(it)) for it in slots)
        )
        is_sure = (is_dated or not inside) and not is_part
        self._place(slots, Given(*name) if is_sure else Given(None, name.start, name.end))

    def _find_choices(self) -> list[Given]:
        """A part of one, or a yes or a no, counts only as the answer to its question."""
        scan, asked = self._scan, self._action.slots.get(self._context.asked or "")
        entries = tuple((value, value) for slot in self._action.slots.values() for value in slot.values)
        found = lexicon(entries, scan.language).find(scan.text) if entries else []
        choices: list[Given] = []
        for it in sorted(found, key=lambda it: (it.quality != "exact", it.start - it.end)):
            is_answer = asked is not None and it.key in asked.values
            is_sure = it.quality != "partial" and not Scan(it.key, scan.language).is_only("yes", scan.phrases("no"))
            is_tied = it.quality != "exact" and any(each.start == it.start and each.key != it.key for each in found)
            is_new = not any(it.start < each.end and each.start < it.end for each in choices)
            if (is_answer or is_sure) and is_new and not is_tied and not self._is_spoken_for(it.start):
                choices.append(Given(it.key, it.start, it.end))
        return choices

    def _is_spoken_for(self, place: int) -> bool:
        """By a row's name or another detail. The "double" of "2 double rooms" is not."""
        givens = filter(None, map(self._candidates.settled, self._action.slots))
        return any(start <= place < end for start, end in (*self._skipped, *((it.start, it.end) for it in givens)))

    def _count_objects(self, counts: Sequence[Count]) -> None:
        """The 3 of "book 3 kayaks" counts what is booked, but that of "book 3 star" does not."""
        scan, action = self._scan, self._action
        slot = next((name for name, kind in self._candidates.kinds.items() if kind == "units"), None)
        for count in counts:
            words = [word := scan.word_after(count.end)]
            if word and not scan.is_ordinary(word) and not scan.end_after("things", count.end):  # "3 sea kayaks"
                words.append(scan.word_after(word.end))
            is_plural = any(it and it.text.endswith(tuple(scan.phrases("plural_endings"))) for it in words)
            is_of_row = any(scan.touches(count.end, start) for start, end in self._skipped if start < end)
            is_led = scan.follows(action.verbs, count.start)
            if action.capacity and action.capacity.stock is not None and not scan.end_after("things", count.end):
                # Of goods, any number that is asked for or stands before their name is how many.
                is_of_row |= any(scan.touches(end, start) for start, _ in self._skipped for end in _ends(scan, count))
                place, of = scan.place(self._context.nouns), scan.end_after("of", count.end)
                is_of_row |= place is not None and of is not None and scan.touches(of, place[1])
                is_led |= is_of_row or scan.follows("getting", count.start) or scan.follows("having", count.start)
                is_plural = True
            if not count.kind and is_led and (is_plural or is_of_row):
                count.kind, count.slot = "units", slot or (action.capacity and action.capacity.takes) or None
            elif count.kind == "units" and not count.is_article:
                count.slot = count.slot or slot

    def _is_several(self, count: Count) -> bool:
        scan = self._scan
        if count.kind != "units" or count.slot or scan.follows("with", count.start):
            return False
        is_added = count.direction == "more" and bool(self._context.held) and not scan.has("searching")
        return is_added or (count.number != 1 and not scan.is_within("owning", count.start))


def _ends(scan: Scan, count: Count) -> list[int]:
    """Where the count ends, and where it does with the words of "2 of the" and "2 x"."""
    ends = [count.end]
    while (end := scan.end_after("describing", ends[-1]) or scan.end_after("the", ends[-1])) is not None:
        ends.append(end)
    return ends
