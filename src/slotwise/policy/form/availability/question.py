"""What a message asks about what is free: "what times are there on Friday?", "the earliest", "anything later?"."""

from collections.abc import Iterable
from datetime import date
from typing import Literal

from slotwise.domains.hours import DAY, minutes_of, time_of
from slotwise.language.scan import Span
from slotwise.language.words import Word
from slotwise.policy.form.draft import Opening
from slotwise.policy.form.filling import SlotFiller
from slotwise.policy.form.filling.counts import PEOPLE, SPANS_OF_TIME
from slotwise.policy.form.filling.when import When
from slotwise.policy.form.form import Form
from slotwise.policy.form.message import Message
from slotwise.policy.form.stays import later

_CUES = (
    *("free_surely", "free", "free_if_alone", "earliest", "soonest", "latest"),
    *("free_later", "free_earlier", "other_day", "any_time"),
)
_FILLERS = (
    "free_words",
    "rebooking",
    "free_if_dated",
    "free_rows",
    "free_pronouns",
    "courtesy",
    "yes",
    "assent",
    "no",
    "greeting",
)
_DAYS_AFTER = 14  # Those that "another day" is taken to cover.


class Question:
    """One message, read against a form whose action has a capacity. `filled` has the details that it gives."""

    def __init__(self, message: Message, filled: SlotFiller, form: Form) -> None:
        self.message, self.filled, self._form = message, filled, form
        self._timetable = form.timetable
        self._capacity = self._timetable.capacity
        given = [(it.start, it.end) for it in (filled.details | filled.doubts).values()]
        counted = [(it.start, it.end) for it in filled.counted if it.kind in (*PEOPLE, *SPANS_OF_TIME, "units")]
        self._given = [*given, *filled.when_spans]
        self._cells = [(it.start, it.end) for it in message.cells]
        self._nouns = message.spans(form.nouns)
        action = form.action
        own = [*action.verbs, action.label, *(it for slot in action.slots for it in action.wordings(slot))]
        self._fillers = [span for cue in (*_FILLERS, own) for span in message.spans(cue)]
        self._fillers += [*self._cue("free_if_open"), *self._cue("free_of_stock"), *counted]
        # A row may be called "Table 4" or "The Early Bird".
        names = [(it.start, it.end) for it in message.cells if it.is_whole]
        self._fillers = [it for it in self._fillers if not any(start <= it[0] < end for start, end in names)]
        self._read = [span for cue in _CUES for span in self._cue(cue)]
        known = [*self._given, *self._read, *self._fillers, *self._nouns]
        place = message.place() or (message.last_ordinal() if form.draft.offers else None)
        self._place = [place[1:]] if place and not _overlaps(place[1:], self._read) else []
        self.place = place[0] if place and self._place else None
        """The 2 of "the second one", or -1 for the last."""
        known += self._place
        words = (it for it in message.words if not message.is_function_word(it.text))
        self.others = [it for it in words if not _is_within(it, known)]
        """The words that are for the search."""
        self.strange = [it for it in self.others if not _is_within(it, self._cells)]
        """Those of them that are none of the table's values."""
        slots = (self._capacity.date, self._capacity.time)
        self.is_dated = filled.when != When() or any(it in filled.values for it in slots)
        self.is_dated |= any(given.options for slot, given in filled.doubts.items() if slot in slots)
        self.is_asked = self._is_asked()
        """It asks what is free."""
        self.end = self._end()
        self.step = self._step()

    @property
    def is_open(self) -> bool:
        """Whether it leaves it to the ledger to say when, or whether at all."""
        return bool(self.is_asked or self.end or self.step)

    @property
    def is_yes(self) -> bool:
        """As "yes, for two", "that works" and "book it" are."""
        return self.message.agrees() or (self.message.starts(self._form.action) and not self.message.asks)

    @property
    def is_rebooking(self) -> bool:
        """As "can I come on Monday instead?" and "anything earlier?" are, from someone who has an appointment."""
        message = self.message
        is_timed = self.is_dated or message.has("free_earlier") or message.has("free_later")
        is_plain = not (self.others or message.has("cancel") or message.has(self._form.action.verbs))
        return bool(self._capacity.time) and message.has("rebooking") and is_timed and is_plain

    def held(self, slots: Iterable[str]) -> list[str]:
        """Return what the draft has in these slots, or nothing unless it is sure of them all."""
        values = list(map(self._form.draft.sure_of, slots))
        return [it for it in values if it] if all(values) else []

    def time_of(self, opening: Opening) -> str:
        """Return when it starts, or "" if it is a whole day."""
        return str(opening.details.get(self._capacity.time, ""))

    @property
    def is_of_cut_list(self) -> bool:
        """Whether more is free than the last reply offered."""
        return self._form.draft.is_cut

    def goes_on_with(self, opening: Opening) -> bool:
        """Whether it adds a count to an offer of just what was asked for, as "two of us" does."""
        held, values = self._form.draft.details, self.filled.values
        is_as_asked = all(held.get(slot, it) == it for slot, it in opening.details.items())
        is_count = bool(values) and values.keys() <= set(self._form.action.slots_of("number")) - held.keys()
        return is_as_asked and is_count and not self.message.asks

    def names_only(self, name: str) -> bool:
        """Whether it has nothing for the search, but perhaps this row's name."""
        spans = [(it.start, it.end) for it in self.message.cells if it.name == name]
        return all(_is_within(word, spans) for word in self.others)

    @property
    def needs_search(self) -> bool:
        """Whether it says which rows are meant: by their values, or as "the second one" does."""
        return bool(self.others or self._place)

    @property
    def is_about_times(self) -> bool:
        return self.message.has("free_times")

    @property
    def is_about_rows(self) -> bool:
        """As "who is free?" and "any hotels?" are, rather than about the row on offer."""
        message = self.message
        nouns = (
            it for it in self._nouns if not (message.follows("the", it[0]) or message.is_within("free_times", it[0]))
        )
        if self._capacity.stock is not None and message.has("free_goods"):
            return True
        if self.is_about_times and not message.has("free_persons"):
            return False
        return any(nouns) or (message.has("free_rows") and not message.has("free_pronouns"))

    @property
    def is_enquiry(self) -> bool:
        """It wants to be told, where "the earliest, please" and "can I come at 10?" want to have."""
        message = self.message
        is_question = message.asks or message.opens_with("enquiry") or message.has("free_if_alone")
        is_request = message.opens_with("asking_for") or message.has(self._form.action.verbs)
        is_question |= any(map(message.opens_with, ("having", "suggesting")))
        is_asked = self.is_asked and (is_question or bool(self._cue("free") or self._cue("free_surely")))
        return not is_request and (is_asked or bool(self.step) or (is_question and bool(self.end)))

    @property
    def cues(self) -> list[Span]:
        """Where the words of the question are."""
        weak = [it for it in self._cue("free") if self._is_of_something_else(it)]
        return [it for it in self._read if it not in weak] if self.is_asked or self.end else []

    @property
    def is_order(self) -> bool:
        """As "I'll take two" and "I need 3 Pine Candles" are, with no verb of the action's."""
        given = self.filled.details.get(self._capacity.takes) if self._capacity.stock is not None else None
        is_named = not self.others or bool(self.message.rows)
        if given is None or not is_named:
            return False
        is_of_place = any(
            self.message.text[given.end : it[0]].strip() in self.message.phrases("of") for it in self._place
        )
        return self.message.follows("getting", given.start) or (is_of_place and not self.message.asks)

    @property
    def is_pick(self) -> bool:
        """As "the second one, tomorrow for two nights please" is: a place in the list and a day, and no question."""
        message = self.message
        is_question = message.asks or message.is_enquiry or message.has("suggesting") or message.has("no")
        is_plain = not (is_question or self.is_open or self.others)
        return is_plain and self.place is not None and self._capacity.date in self.filled.values

    def single_item(self) -> dict[str, int]:
        """Return the quantity of "buy a Pine Candle", where the message has no number."""
        message, slot = self.message, self._capacity.takes
        is_one = any(it.names_row and message.follows("indefinite", it.start) for it in message.cells)
        is_open = slot and slot not in self.filled.details and slot not in self.filled.doubts
        return {slot: 1} if is_one and is_open and self._capacity.stock is not None else {}

    def rest(self) -> str:
        """Return the message without the question, for the search."""
        message, kept = self.message, [(it.start, it.end) for it in self.others] + self._nouns
        if self._place and not self.others:
            return message.text[slice(*self._place[0])]
        if not self.others:
            return self._form.nlg.many(self._timetable.table.domain)
        leads = [(message.skip_back("lead_in", start), end) for start, end in self._given]
        weak = [it for it in self._cue("free") if self._is_of_something_else(it)]
        fillers = [it for it in self._fillers if not message.is_function_word(message.text[slice(*it)].lower())]
        dropped = {at for span in (*leads, *self._read, *fillers) for at in range(*span)}
        whole = [(it.start, it.end) for it in message.cells if any(_is_within(word, [it[2:4]]) for word in self.others)]
        dropped -= {at for span in (*kept, *weak, *whole) for at in range(*span)}
        first, last = min(it[0] for it in (*kept, *weak, *whole)), max(it[1] for it in (*kept, *weak, *whole))
        # A bound, a negation or a currency sign may stand before the first word that is kept.
        while (
            (word := _word_before(message, first))
            and word.start not in dropped
            and not message.is_within("opening", word.start)
        ):
            first = word.start
        first -= message.text[first - 1 : first] in tuple("$£€¥")
        return " ".join("".join(" " if at in dropped else message.text[at] for at in range(first, last)).split())

    def put_to(self, form: Form) -> None:
        """Open up the draft's date or time as far as the question does."""
        draft, capacity, message = form.draft, self._capacity, self.message
        if capacity.stock is not None or not self.is_open:
            return
        when = draft.when = draft.when or When()
        gives_day = capacity.date in self.filled.values or bool(self.filled.when.days)
        is_any_day = message.has("soonest") or (message.has("free_days") and not message.has("free_clock"))
        if not gives_day and (is_any_day or (self.end and not capacity.time and not when.days)):
            when.days = []
            form.draft.reopen(capacity.date)
        if self.step:
            self._take_step(form, when)
        elif (self.end or self.is_about_times or self.filled.when.window) and capacity.time not in self.filled.values:
            when.window = self.filled.when.window or (when.window if self.end else None)
            form.draft.reopen(capacity.time)
        when.end = self.end

    def _take_step(self, form: Form, when: When) -> None:
        capacity = self._capacity
        seen = [it.details for it in form.draft.offers] or [form.draft.details]
        days = sorted({date.fromisoformat(str(it[capacity.date])) for it in seen if capacity.date in it}) or [
            form.today
        ]
        times = sorted(minutes_of(str(it[capacity.time])) for it in seen if capacity.time in it)
        if self.step != "other_day" and times and len(days) == 1:
            # A long list ends with the day's last time, and what is later starts before that.
            last = times[-2] if times[1:] and form.draft.is_cut else times[-1]
            since, until = (last + 1, DAY - 1) if self.step == "later" else (0, times[0] - 1)
            when.window = time_of(min(since, DAY - 1)), time_of(max(until, 0))
            form.fill({capacity.date: days[0].isoformat()})
            form.draft.reopen(capacity.time)
            return
        first = form.today if self.step == "earlier" else later(days[-1], 1)
        when.days = [later(first, it) for it in range(_DAYS_AFTER)]
        when.days = [it for it in when.days if self.step != "earlier" or it < days[0]] or days[:1]
        form.draft.reopen(capacity.date)

    def _cue(self, cue: str) -> list[Span]:
        """Less any that is a part of a value, as in "Friday at the latest" and "The Full Moon"."""
        values = [*self._given, *((it.start, it.end) for it in self.message.cells if it.is_whole)]
        return [
            (start, end)
            for start, end in self.message.spans(cue)
            if not any(left <= start and end <= right and right - left > end - start for left, right in values)
        ]

    def _is_asked(self) -> bool:
        message, capacity, timetable = self.message, self._capacity, self._timetable
        if not self.is_dated and self._names_a_column():
            return False
        if self._cue("free_surely") or any(not self._is_of_something_else(it) for it in self._cue("free")):
            return True
        if capacity.stock is not None:
            is_of_one = len(message.best_rows) == 1 and bool(message.whole_rows) and not self.strange
            is_counted = (capacity.takes in self.filled.values or is_of_one) and message.opens_with("having")
            return is_counted or (bool(self._cue("free_of_stock")) and not (self.strange or self._nouns))
        has_hours = capacity.days or capacity.hours or timetable.has_slot_rows
        is_dated = self.is_dated and (message.has("free_if_dated") or (has_hours and message.has("free_if_open")))
        is_dated = is_dated or (self.is_dated and message.asks and self.is_about_rows)
        is_vague = message.has("free_if_dated") and message.asks and message.has("free_clock") and bool(capacity.time)
        is_alone = self._cue("free_if_alone") or (is_vague and message.opens_with("having"))
        is_of_slots = timetable.has_slot_rows and message.rows and not message.has("recalling")
        is_alone = is_alone or bool(is_of_slots and message.opens_with("free_if_slots"))
        return bool(is_dated or is_alone) and not self.strange

    def _names_a_column(self) -> bool:
        """A table may have a column of its own that is called "in stock" or "available"."""
        said = [self.message.text[slice(*it)] for cue in ("free_surely", "free") for it in self._cue(cue)]
        slots = (it for it in self._timetable.table.domain.slots if it.name != self._capacity.stock)
        return any(words.lower() == it.spoken_name for it in slots for words in said)

    def _is_of_something_else(self, span: Span) -> bool:
        """As in "free parking", "gluten-free" and "is the wifi free?"."""
        message = self.message
        rows = [(it.start, it.end) for it in message.cells if it.names_row]
        things = [it for it in self.others if not _is_within(it, rows)]
        is_before = any(message.touches(span[1], it.start) for it in things)
        is_after = any(message.touches(it.end, span[0]) for it in things)
        is_joined = message.text[span[0] - 1 : span[0]] == "-"
        return (
            is_joined
            or is_before
            or (is_after and message.opens_with("checking") and not message.opens_with("having"))
            or (not self.is_dated and bool(self.strange))
        )

    def _end(self) -> Literal["first", "last"] | None:
        capacity, draft, message = self._capacity, self._form.draft, self.message
        if capacity.stock is not None or (self.strange and not (self.is_asked or message.starts(self._form.action))):
            return None
        # Where whole days are booked, "the earliest" may be a train.
        is_of_days = (
            self.is_asked or draft.offers or draft.when or message.has("free_days") or self._form.asked == capacity.date
        )
        is_any = message.has("any_time") and not (self.others or self.is_dated) and self._form.asked == capacity.time
        if is_any or self._cue("soonest") or (self._cue("earliest") and (capacity.time or is_of_days)):
            return "first"
        return "last" if self._cue("latest") and (capacity.time or draft.offers) else None

    def _step(self) -> Literal["later", "earlier", "other_day"] | None:
        draft, capacity = self._form.draft, self._capacity
        has_start = draft.offers or (draft.key and capacity.date in draft.details)
        if not has_start or self.others or self.end or self.is_dated or self.filled.is_relative or not capacity.date:
            return None
        if self._cue("other_day"):
            return "other_day"
        if not (draft.offers or capacity.time) or self.filled.values or self.message.has("free_persons"):
            return None
        return "earlier" if self._cue("free_earlier") else "later" if self._cue("free_later") else None


def _is_within(word: Word, spans: Iterable[Span]) -> bool:
    return any(start <= word.start < end for start, end in spans)


def _overlaps(span: Span, others: Iterable[Span]) -> bool:
    return any(start < span[1] and span[0] < end for start, end in others)


def _word_before(message: Message, place: int) -> Word | None:
    return next((it for it in reversed(message.words) if it.end <= place), None)
