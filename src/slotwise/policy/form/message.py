"""What a message asks of an action, by the language's set phrases."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from slotwise.dialogue import Domain
from slotwise.domains.actions import Action
from slotwise.language.scan import Scan, Span
from slotwise.language.wordlists import word_lists
from slotwise.policy.form.filling import Context, SlotFiller
from slotwise.policy.form.filling.candidates import PERSONAL
from slotwise.policy.form.filling.counts import PEOPLE, SPANS_OF_TIME
from slotwise.policy.form.references import find_reference

_LONGEST_INTRODUCTION = 30  # Characters, as of "my email address is".


class Cell(NamedTuple):
    """Where a message has one of the table's own values."""

    name: str
    names_row: bool
    start: int
    end: int
    is_whole: bool


class Message(Scan):
    """`nouns` are what the rows in view are called."""

    def __init__(
        self, text: str, language: str, now: datetime, cells: Sequence[Cell] = (), nouns: Sequence[str] = ()
    ) -> None:
        super().__init__(text, language)
        cells = [it._replace(is_whole=True) if self._is_plural_name(it) else it for it in cells]
        self.now, self.cells, self.nouns = now, cells, nouns
        self.rows = [cell.name for cell in cells if cell.names_row]
        self.whole_rows = [cell.name for cell in cells if cell.names_row and cell.is_whole]
        # The "Sunday" of The Sunday Kitchen is no date.
        self._row_spans = [(cell.start, cell.end) for cell in cells if cell.names_row and cell.is_whole]
        # Nor is a part of an email address a reference.
        emails = [it.span() for it in re.finditer(r"\S*@\S*", text)] if "@" in text else []
        found = find_reference(self.unread(also=[*self._row_spans, *emails]))
        self.reference = found[0] if found else None
        self._reference_span = found[1:] if found else (0, 0)
        self._last: tuple[Context, SlotFiller] | None = None

    def _is_plural_name(self, cell: Cell) -> bool:
        """As "Pine Candles" is. "Mugs" may be any mugs, though a row is called Mug."""
        plurals = (cell.name.lower() + ending for ending in self.phrases("plural_endings"))
        return cell.names_row and " " in cell.name and self.text[cell.start : cell.end].lower() in plurals

    def read(self, context: Context) -> SlotFiller:
        """A person may have a row's name."""
        is_name = context.asked in context.action.slots_of("name") and not self.has(context.action.verbs)
        if self._last is None or self._last[0] != context:
            skipped = [self._reference_span, *([] if is_name else self._row_spans)]
            self._last = context, SlotFiller(self.text, context, skipped)
        return self._last[1]

    def place(self, nouns: Iterable[str] = ()) -> tuple[int, int, int] | None:
        return super().place([*self.nouns, *nouns])

    @property
    def is_enquiry(self) -> bool:
        is_sentence = any(self.is_function_word(it.text) and self.text[it.start].islower() for it in self.words[1:])
        is_request = self.has("change") or self.has("requesting")
        return self.opens_with("enquiry") and not is_request and (self.asks or is_sentence)

    @property
    def best_rows(self) -> set[str]:
        """The names of which the message has the longest part, as "Linen Towels" has of one and not of Bath Towel."""
        lengths = {it: it.end - it.start for it in self.cells if it.names_row}
        return {it.name for it, length in lengths.items() if length == max(lengths.values())}

    @property
    def is_for_search(self) -> bool:
        return bool(self.cells or self.place() or self.asks or self.has("searching") or self.is_foreign)

    @property
    def is_foreign(self) -> bool:
        """Whether none of its words has a letter of the language's own script."""
        letters = {it.isascii() for it in self.text if it.isalpha()}
        return letters == {False} and next(iter(self.phrases("yes"))).isascii()

    @property
    def has_several_rows(self) -> bool:
        """As in "Alder House and Birch Lodge" and "two Linen Towels and a Harbour Mug"."""
        spans = {
            (it.start, it.end)
            for it in self.cells
            if it.names_row and (it.is_whole or " " in self.text[it.start : it.end])
        }
        between = (self.without(("single", "the"), end, start).split() for _, end in spans for start, _ in spans)
        return any(
            words[:1] and words[0] in self.phrases("joining") and all(map(str.isdecimal, words[1:]))
            for words in between
        )

    @property
    def withdraws(self) -> bool:
        """As "sorry, we can't make it" does, but not "my wife can't come" or "I can't come before nine"."""
        is_absent = any(
            self.follows("callers", start)
            and not self.without(("commanding", "courtesy"), end, self.clause(start, end)[1]).strip()
            for start, end in self.spans("absent")
        )
        return is_absent and not (self.asks or self.has("supposing") or self.asserts("moving"))

    def is_just(self, cue: str, also: Iterable[str] = ()) -> bool:
        """Whether it is that command and nothing else, as "please cancel the whole thing" is."""
        rest = [*self.phrases("commanding"), *self.phrases("no"), *self.whole_rows, *also]
        return self.asserts(cue) and self.is_only(cue, rest)

    def asks_about(self, domain: Domain) -> bool:
        """Whether it is a question that names one of the table's columns."""
        return self.is_enquiry and self.has([slot.spoken_name for slot in domain.slots])

    def names(self, action: Action) -> bool:
        return self.has("any_action") or self.has([action.label])

    def last_ordinal(self) -> tuple[int, int, int] | None:
        """For "OK, the first then": its number, start and end, as `place` gives them."""
        for word, number in word_lists(self.language).ordinals.items():
            for start, end in self.spans([word]):
                if all(self.is_within("courtesy", it.start) for it in self.words if it.start >= end):
                    return (number, start, end) if not self.text[start].isdigit() else None
        return None

    def agrees(self) -> bool:
        """Whether it opens with a yes, as "yes, for two" and "that works" do."""
        is_yes = any(map(self.opens_with, ("yes", "assent", "getting"))) or any(map(self.has, ("accepting", "taking")))
        is_yes = is_yes or any(start == 0 for start, _ in self.spans("assent"))
        return is_yes and not (self.asks or self.has("no") or self.has("doubting"))

    def recalls(self, action: Action) -> bool:
        """As in "what was my booking?"."""
        words = self.spans([action.label, *action.verbs, *self.phrases("any_action")])
        return any(self.follows("recalling", start) for start, _ in words)

    def starts(self, action: Action) -> bool:
        is_taking = (place := self.place()) is not None and self.follows("taking_row", place[1])
        is_said = self.asserts([*action.verbs, action.label, *self.phrases("taking")])
        return (is_said or is_taking) and not self.recalls(action)

    def declines(self, action: Action) -> bool:
        return self.has("abandon") or (self.has(action.verbs) and not self.asserts(action.verbs))

    def only_declines(self, action: Action) -> bool:
        """As "never mind" and "I don't want to book after all" do, but not "never mind the noise"."""
        own = [*action.verbs, action.label, *self.whole_rows, *self.phrases("commanding"), *self.phrases("no")]
        return self.is_just("cancel", own) or (self.declines(action) and self.is_only("abandon", own))

    def less_details(self, filled: SlotFiller, action: Action, domain: Domain, cues: Iterable[Span] = ()) -> "Message":
        """Without its details and the `cues`, but for a day or a time, if the table is searched by one."""
        is_timed = action.capacity is not None and action.capacity.at_once is not None
        searched, dropped = {slot.type for slot in domain.slots if slot.informable and not is_timed}, set[int]()
        spans = [(action.slots[name].type, it.start, it.end) for name, it in (filled.details | filled.doubts).items()]
        # A party or a length that no slot takes is for the search only if a column may hold it, and no row is named.
        columns = Scan(" ".join(it.spoken_name for it in domain.slots if it.type == "number"), self.language)
        kinds = [*PEOPLE] * (bool(self.whole_rows) or not (columns.has("people") or columns.has("holding")))
        kinds += SPANS_OF_TIME if self.whole_rows else ()
        spans += [("number", it.start, it.end) for it in filled.counted if it.kind in kinds and not it.is_article]
        birthdays = (it for it in re.finditer(r"\d+(?:st|nd|rd|th)\b", self.text) if self.follows("owning", it.start()))
        spans += [("number", *it.span()) for it in birthdays]  # "For my 40th."
        spans += [("date", *span) for span in filled.when_spans] + [("number", *span) for span in cues]
        # To the tracker, "Birch Lodge too" is that or the last one.
        spans += [("number", *span) for span in self.spans("inclusive") if len(set(self.whole_rows)) == 1]
        for kind, start, end in [*spans, *(("number", *span) for span in filled.several)]:
            if kind in PERSONAL:
                leads = (begin for begin, _ in self.spans("own") if 0 < start - begin < _LONGEST_INTRODUCTION)
                dropped.update(range(max(leads, default=start), end))
            elif kind == "number" or kind not in searched:
                dropped.update(range(self.skip_back("lead_in", start), end))
        text = "".join(" " if at in dropped else it for at, it in enumerate(self.text))
        return Message(" ".join(text.split()).strip(" ,"), self.language, self.now, nouns=self.nouns)

    def only_starts(self, action: Action, row_name: str) -> bool:
        """As "I'd like to book it, please" does."""
        allowed = [*action.verbs, action.label, row_name, *self.phrases("taking"), *self.phrases("asking")]
        return Scan(self.text.replace("?", ""), self.language).is_yes(also=allowed)
