"""Questions that are about a booking and not its row: "what is my reference?", "how much in total?"."""

from collections.abc import Callable

from slotwise.dialogue import Row
from slotwise.language.words import Word
from slotwise.policy.form.draft import Draft
from slotwise.policy.form.filling import SlotFiller
from slotwise.policy.form.form import Form
from slotwise.policy.form.message import Message
from slotwise.policy.form.policy import FormPolicy
from slotwise.policy.state import PolicyState

_CUES = ("its_reference", "its_total", "its_price", "its_details")


class BookingQuestion:
    """For one turn. `topic` is the cue of what the message asks, or None if it asks nothing of a booking."""

    def __init__(
        self, policy: FormPolicy, message: Message, read: Callable[[Form], SlotFiller], search: PolicyState
    ) -> None:
        self._policy, self._message = policy, message
        enquiry, is_of_price = policy.state.enquiry, message.has("its_price") or message.has("its_total")
        if enquiry and enquiry.key and enquiry.quoted is not None and not enquiry.offers:
            is_of_price |= message.opens_with("suggesting")  # "What about 3 nights?"
        self._quote = self._supposed(read, search) if is_of_price else None
        self.topic = "its_total" if self._quote else self._topic() if any(map(message.has, _CUES)) else None
        self.place = message.place() if self._quote else None
        """Of "how much is the second one for 2 nights?", whose row the search must find for `answer_of`."""
        self.quoted: Draft | None = None
        """What this turn gave a total for, which "book it" then means."""

    def answer(self) -> list[str]:
        """Return the reply, which goes back to any question that is open."""
        policy, state = self._policy, self._policy.state
        if self.topic is None or self.place:
            return []
        underway = policy.form(state.draft) if state.draft and state.draft.key else None
        if self._quote:
            if not underway and (self._message.rows or not state.latest):
                self._keep_in_view(self._quote)
            return [*self._about(self._quote, is_recorded=False), *(policy.resume(underway) if underway else ())]
        if underway and (self.topic != "its_reference" or not (underway.is_new and policy.standing())):
            return [*self._about(underway, is_recorded=False), *policy.resume(underway)]
        forms = policy.standing()
        is_of_recorded = bool(forms) and self._message.has("recalling")
        if state.enquiry and state.enquiry.key and self.topic in ("its_total", "its_price") and not is_of_recorded:
            return self._about(policy.form(state.enquiry), is_recorded=False)
        forms = (
            [it for it in forms if it.draft.row_name in self._message.rows]
            or [it for it in forms if not it.is_over]
            or forms
        )
        if not forms:
            label = next(iter(policy.bookings.actions.values())).label
            gone = filter(None, map(policy.bookings.find, state.references[-1:]))
            told = [policy.nlg.say("already_cancelled", action=label, reference=it.reference) for it in gone]
            return told or [policy.nlg.say("nothing_booked", action=label)]
        told = [sentence for form in forms for sentence in self._about(form, is_recorded=True)]
        return [*told, *(policy.resume(underway) if underway else ())]

    def answer_of(self, row: Row) -> list[str]:
        """Return the reply, now that the search has found the row at `place`."""
        assert self._quote
        self._quote.put_on(row)
        self.place, self._policy.state.latest = None, None
        return self.answer()

    def _keep_in_view(self, form: Form) -> None:
        draft, state = form.draft, self._policy.state
        self.quoted, draft.quoted, state.latest = draft, form.total(), None
        if draft.action in self._policy.bookings.timetables and not state.draft:
            state.enquiry = draft

    def _supposed(self, read: Callable[[Form], SlotFiller], search: PolicyState) -> Form | None:
        """For "how much for 3 nights?", a copy of the booking in view, or one of the row that is named, with that."""
        message, form = self._message, self._in_view(search)
        if form is None or not (message.asks or message.has("question_words")) or message.has("change"):
            return None
        filled, per = read(form), form.action.price.per if form.action.price else ()
        values, bare = filled.values, [it for it in filled.counted if not it.kind and not it.is_article]
        if len(per) == len(bare) == 1 and per[0] in form.action.slots_of("number") and isinstance(bare[0].number, int):
            is_count = not any(message.touches(bare[0].end, it.start) for it in self._strange_words())
            values = ({per[0]: bare[0].number} if is_count else {}) | values
        cells = form.rows.cells().values()
        names = [range(it.start, it.end) for it in message.cells if it.names_row and it.is_whole]
        others = (it for it in message.cells if not (it.names_row or any(it.start in name for name in names)))
        is_of_others = message.has("searching_rows") or any(it.name not in cells for it in others)
        is_given = not (filled.doubts or values.keys().isdisjoint(per))
        return form if is_given and not is_of_others and not form.fill(values) else None

    def _in_view(self, search: PolicyState) -> Form | None:
        policy, state, names = self._policy, self._policy.state, self._message.best_rows
        drafts = [it.model_copy(deep=True) for it in (state.draft, state.enquiry) if it and it.key]
        if self._message.place():
            return self._of_the_list(search)
        if drafts and names <= {drafts[0].row_name}:
            return policy.form(drafts[0])
        for name in (name for name, it in policy.bookings.actions.items() if it.price and len(names) < 2):
            form = self._without_row(name)
            named = form.rows.matching({form.naming: min(names)}) if names and form.naming else []
            offered = search.offered if search.domain == form.action.table and not names else None
            if row := form.rows.at(named[0]) if len(named) == 1 else offered:
                form.put_on(row)
                return form
        return None

    def _of_the_list(self, search: PolicyState) -> Form | None:
        """After offers, "the second one" is one of those, and not of the search's list."""
        state, actions = self._policy.state, self._policy.bookings.actions
        names = (name for name, it in actions.items() if it.price and it.table == search.domain)
        has_offers = any(it and it.offers[1:] for it in (state.draft, state.enquiry))
        return None if has_offers else next(map(self._without_row, names), None)

    def _without_row(self, action: str) -> Form:
        """It has the day that the user has in mind, if there is one."""
        enquiry = self._policy.state.enquiry
        draft = enquiry.model_copy(deep=True) if enquiry and enquiry.action == action else None
        if draft:
            draft.forget_implied()
            draft.key, draft.offers = {}, []
        return self._policy.form(draft or Draft(action=action, reference=""))

    def _strange_words(self) -> list[Word]:
        message, actions = self._message, self._policy.bookings.actions.values()
        own = [word for action in actions for word in (action.label, *action.verbs)]
        known = [
            span for cue in (*_CUES, "about_it", "question_words", "any_action", own) for span in message.spans(cue)
        ]
        known += [(it.start, it.end) for it in message.cells if it.names_row]
        return [it for it in message.strange_words() if not any(start <= it.start < end for start, end in known)]

    def _about(self, form: Form, is_recorded: bool) -> list[str]:
        if self.topic == "its_reference":
            return [form.say("no_reference_yet" if form.is_new else "its_reference")]
        if self.topic == "its_details":
            if is_recorded:
                return form.standing()
            return [form.say("not_made_yet"), *([form.say("noted", details=form.summary())] * bool(form.draft.details))]
        price, row = form.action.price, form.rows.cells()
        if price and (lacking := [it for it in price.per if it not in form.draft.details]):
            return [
                *self._price(form),
                form.say("total_needs", slots=form.nlg.both(map(form.action.label_of, lacking))),
            ]
        if total := form.written_total():
            is_each = self.topic == "its_price" and price and price.per and row
            return [*(self._price(form) if is_each and not is_recorded else ()), form.say("total_for", total=total)]
        return [form.say("no_total"), *self._price(form)]

    def _price(self, form: Form) -> list[str]:
        slot, row = form.price_column or form.domain.price, form.rows.cells()
        return [form.nlg.answer(form.domain, row, [slot], just_named=False)] if slot and row else []

    def _topic(self) -> str | None:
        message, state, actions = self._message, self._policy.state, self._policy.bookings.actions.values()
        is_question = (
            message.asks or message.has("question_words") or message.is_only("its_total", message.phrases("the"))
        )
        is_change = message.has("cancel") or message.has("change") or message.has("searching_rows")
        if not is_question or self._strange_words() or is_change or message.reference or message.place():
            return None
        has_one = bool(state.references or (state.draft and state.draft.key))
        is_mine = message.has("recalling") or any(map(message.names, actions))
        if message.has("its_reference"):
            return "its_reference" if has_one or is_mine else None
        in_view = state.draft or state.enquiry
        is_other_row = any(not in_view or name != in_view.row_name for name in message.whole_rows) and not is_mine
        if is_other_row or message.has("each") or not (has_one or (state.enquiry and state.enquiry.key)):
            return None
        # Once the search has gone on, "how much is that?" and "when is it?" are about the row that it has found.
        is_current = is_mine or bool(state.latest or (in_view and in_view.key))
        if message.has("its_sum") or (message.has("its_total") and is_current):
            return "its_total"
        if message.has("its_price") and is_current and any(it.price for it in actions):
            return "its_price"
        return "its_details" if message.has("its_details") and is_current and has_one else None
