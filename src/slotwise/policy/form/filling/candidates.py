"""The values that a message offers each slot. A slot takes one only if all that are offered agree."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import lru_cache
from typing import NamedTuple

from slotwise.dialogue import Scalar
from slotwise.domains.actions import Action
from slotwise.language import DateOrder, Expression, Lexicon
from slotwise.language.scan import Scan, Span
from slotwise.language.spelling import is_slip_for
from slotwise.language.wordlists import word_lists
from slotwise.policy.form.stays import kinds_of, stay_of

PERSONAL = ("name", "email", "phone")
_ABOUT_DETAILS = (
    "arriving",
    "leaving",
    "ending",
    "starting",
    "resizing",
    "moving",
    "more",
    "fewer",
    "later",
    "earlier",
    "evening",
    "morning",
)
_ABOUT_ROOM = (
    "free",
    "free_surely",
    "free_if_alone",
    "free_times",
    "earliest",
    "soonest",
    "latest",
    "accepting",
    "sometime",
)


@dataclass(frozen=True)
class Context:
    """What a message is read against."""

    action: Action
    language: str
    now: datetime
    asked: str | None = None
    """The slot that the last reply asked for."""
    held: Mapping[str, Scalar] = field(default_factory=dict)
    """The booking's details so far."""
    options: Sequence[Scalar] = ()
    """The values between which the last reply asked the user to choose."""
    night: str | None = None
    """The date whose night the user spoke of. A time after midnight is then on the next day."""
    order: DateOrder | None = None
    nouns: tuple[str, ...] = ()
    """What the table's rows are called."""
    open_minutes: frozenset[int] = frozenset()
    """The minutes of the day that lie within any row's hours."""
    offered: frozenset[str] = frozenset()
    """The times that the last reply offered."""
    days: frozenset[date] = frozenset()
    """The days that it offered or was asked about, among which "Tuesday" is one."""


class Given(NamedTuple):
    """What `text[start:end]` gives a slot."""

    value: Scalar | None
    """None if the words are about the slot but cannot be read whole."""
    start: int
    end: int
    options: tuple[Scalar, ...] = ()
    """If it has no value, those that may be meant."""
    problem: str = "unsure_of"
    """If it has no value, the phrasebook's message that says why."""


class Candidates:
    def __init__(self, scan: Scan, context: Context) -> None:
        self.scan, self.context, self.action = scan, context, context.action
        self.held, self.asked = context.held, context.asked
        self.stay, self.kinds = stay_of(self.action, scan.language), kinds_of(self.action, scan.language)
        wordings = tuple((it, name) for name in self.action.slots for it in self.action.wordings(name))
        self.labels = lexicon(wordings, scan.language).find(scan.text)
        self.named: list[str] = []
        """Slots that the message speaks of without giving a value."""
        self.has_role = False
        """A date is said to be that of arriving or of leaving."""
        self.is_relative = False
        """The words add to, take from or shift what the booking has."""
        self.reopened: list[str] = []
        """Slots that the change may or may not affect."""
        self._offers: dict[str, list[Given]] = defaultdict(list)
        self._changed: set[str] = set()

    def offer(self, slot: str, given: Given) -> None:
        """A guess that is said again, when asked about, is confirmed."""
        if slot == self.asked and len(given.options) == 1 and given.options == tuple(self.context.options):
            given = Given(given.options[0], given.start, given.end)
        self._offers[slot].append(given)

    def offer_change(self, slot: str, given: Given) -> None:
        """Offer the result of a relative change. Two of them do not confirm each other, since each adds its own."""
        self.offer(slot, given._replace(value=None) if slot in self._changed else given)
        self._changed.add(slot)

    def doubt(self, slots: Iterable[str], start: int, end: int) -> None:
        for slot in slots:
            self.offer(slot, Given(None, start, end))

    def consider(self, slot: str, given: Given) -> None:
        """Offer a value that is said outright, unless the words around it turn it down or blur it."""
        is_bounded = self.action.slots[slot].type not in PERSONAL and self.is_bounded(given.start, given.end)
        if self.is_refused(given.start, given.end):
            if self.held.get(slot) == given.value:
                self.named.append(slot)
        elif given.value is not None and (is_bounded or self._is_aside(slot, given)):
            self.doubt([slot], given.start, given.end)
        elif given.value is not None and self._is_guess(slot, given):
            self.offer(slot, Given(None, given.start, given.end, (given.value,)))
        else:
            self.offer(slot, given)

    def is_refused(self, start: int, end: int) -> bool:
        """As in "not Friday", "instead of Friday" and "Friday is no good"."""
        scan = self.scan
        lead = scan.skip_back("lead_in", start)
        if scan.follows("superseded", lead) or scan.follows("superseded", start):
            return True
        if any(scan.touches(end, left) for left, _ in scan.free("unsuitable")):
            return True
        return scan.is_negated(start)

    def is_bounded(self, start: int, end: int) -> bool:
        """As in "at least 4" and "Friday or later"."""
        scan = self.scan
        leads = (start, scan.skip_back("lead_in", start))
        before = (scan.touches(right, lead) for _, right in scan.free("bound_before") for lead in leads)
        return any(before) or any(
            scan.touches(end, it[0]) and not self._leads_on(it) for it in scan.free("bound_after")
        )

    def _leads_on(self, cue: Span) -> bool:
        """Whether a word bounds the next value, as in "Friday after 7", and so not the last."""
        word = self.scan.word_after(cue[1])
        is_bound = self.scan.is_within("bound_before", cue[0])
        return is_bound and word is not None and not self.scan.is_free(word.start, word.end)

    def _is_aside(self, slot: str, given: Given) -> bool:
        """Whether a value may be of something else: "I'll call back tomorrow", "my flight lands on Friday"."""
        clause = self.scan.clause(given.start, given.end)
        is_of_booking = any(
            clause[0] <= it[0] < clause[1] for cue in ("any_action", "units") for it in self.scan.spans(cue)
        )
        if self.action.slots[slot].type in ("date", "time") and self.scan.free("asides", *clause) and not is_of_booking:
            return True
        if self.held.get(slot, given.value) == given.value or slot == self.asked or self.is_labelled(slot):
            return False
        return not self.scan.free("change", *clause) and bool(self.strange_words(*clause))

    def _is_guess(self, slot: str, given: Given) -> bool:
        """Whether other words may alter it, as in "around the 9th", or in the answer "7pm AEST"."""
        scan, kind = self.scan, self.action.slots[slot].type
        if kind in ("email", "phone"):
            return bool(scan.free("retracting"))
        if kind == "date" and self.is_rough(scan.skip_back("lead_in", given.start), given.end):
            return True
        since, until = scan.surroundings(given.start, given.end)
        strange = self.strange_words(since, until)
        if slot == self.asked:
            is_beside = any(start < given.start or scan.touches(given.end, start) for start, _ in strange)
        else:  # Before the first value, such a word may be short for a row's name.
            is_later = since > scan.clause(given.start, given.end)[0]
            is_beside = is_later and any(scan.touches(end, given.start) for _, end in strange)
        return kind in ("date", "time") and (is_beside or bool(scan.free("blurring")))

    def is_rough(self, start: int, end: int) -> bool:
        is_before = self.scan.follows("roughly", start) and not self.scan.follows("suggesting", start)
        return is_before or self.scan.end_after("or_so", end) is not None

    def strange_words(self, start: int = 0, end: int | None = None) -> list[Span]:
        """The unread words that are neither ordinary nor the action's own."""
        own = [(it.start, it.end) for it in self.labels] + self.scan.spans([*self.action.verbs, self.action.label])
        cues = (*_ABOUT_DETAILS, *(_ABOUT_ROOM if self.action.capacity else ()))
        own += [span for cue in cues for span in self.scan.spans(cue)]
        words = self.scan.strange_words(start, end)
        return [(it.start, it.end) for it in words if not any(left <= it.start < right for left, right in own)]

    def unread_near(self, cue: str, values: Sequence[Expression]) -> Span | None:
        """A word of the cue, or a slip for one, that is left beside one of the values, and may change its meaning."""
        scan = self.scan
        near = (span for it in values for span in scan.free(cue, *scan.surroundings(it.start, it.end)))
        known = scan.phrases(cue) | (word_lists(scan.language).months.keys() if cue == "calendar" else set())
        strange = (span for it in values for span in self.strange_words(*scan.clause(it.start, it.end)))
        slips = [it for it in strange if is_slip_for(scan.text[slice(*it)].lower(), known)]
        near = (it for it in [*near, *slips] if not self._leads_on(it))
        return next(
            (it for it in near if not any(scan.is_within(each, it[0]) for each in ("neutral", "name_ends"))), None
        )

    def is_expected(self, kind: str) -> bool:
        """Whether a slot of this type was asked for or is named."""
        return any(it == self.asked or self.is_labelled(it) for it in self.action.slots_of(kind))

    def is_labelled(self, slot: str) -> bool:
        return any(it.key == slot and it.quality != "partial" for it in self.labels)

    def label_before(self, slots: Sequence[str], place: int) -> str | None:
        """The nearest of these slots' labels in the clause, with no other value between."""
        since, _ = self.scan.surroundings(place, place)
        found = [it for it in self.labels if it.key in slots and since <= it.start and it.end <= place]
        found = [it for it in found if it.quality != "partial" or len({each.key for each in found}) == 1]
        return max(found, key=lambda it: (it.end, -it.start)).key if found else None

    def settled(self, slot: str) -> Given | None:
        offers = sorted(self._offers.get(slot, ()), key=lambda it: it.start)
        if len({it.value for it in offers}) < 2:
            return offers[0] if offers else None
        first, last = offers[0], offers[-1]
        is_corrected = bool(self.scan.free("correction", offers[-2].end, last.start))
        # "From Friday to Saturday" and "I said 2, we are 3" name the old value first.
        is_old_first = len(offers) == 2 and first.value is not None and first.value == self.held.get(slot)
        if is_corrected or (is_old_first and not self.scan.free("joining", first.end, last.start)):
            return last
        return next((it for it in offers if it.value is None), Given(None, first.start, last.end))

    def value(self, slot: str) -> Scalar | None:
        """What the slot has after this message, as far as it has been read."""
        given = self.settled(slot)
        return given.value if given else self.held.get(slot)

    def replace(self, slot: str, given: Given) -> None:
        self._offers[slot] = [given]


@lru_cache(maxsize=64)
def lexicon(entries: tuple[tuple[str, str], ...], language: str) -> Lexicon[str]:
    return Lexicon(entries, language)
