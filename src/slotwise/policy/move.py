"""What to say about one table in one turn."""

from slotwise.dialogue import DONTCARE, Belief, Database, Domain, Intent, Row, phrases_of, scalars
from slotwise.language.attributes import attributes_of
from slotwise.policy import showing, summaries
from slotwise.policy.asking import failing_constraints, question_about, ways_out
from slotwise.policy.nlg import TemplateNLG, is_named
from slotwise.policy.results import Results
from slotwise.policy.search import best_question
from slotwise.policy.state import PolicyState, Search

FEW_ROWS = 3
_ROWS_ON_REQUEST, _MOST_ROWS = 5, 10
_ORDERINGS = {"number": ("ascending", "descending"), "time": ("earliest", "latest"), "date": ("earliest", "latest")}


class Move:
    """Call `sentences` once. The next memory is then in `after`."""

    def __init__(
        self, nlg: TemplateNLG, database: Database, domain: Domain, belief: Belief, before: PolicyState
    ) -> None:
        self.nlg, self.domain, self.belief, self.before = nlg, domain, belief, before
        self.results = Results(nlg, database, domain, belief, before.searches.get(domain.name, Search()))
        self.search = self.results.search
        self.after = PolicyState(domain=domain.name, searches={**before.searches, domain.name: self.search})
        self._intent = belief.intent and belief.intent.name

    def sentences(self, opening: bool) -> list[str]:
        intent = self.belief.intent
        sentences = (intent and self._meet(intent)) or self._go_on(opening)
        self.after.offered = self.results.offered
        return sentences

    def _meet(self, intent: Intent) -> list[str]:
        """Return nothing if the search's own reply meets the intent, as it does when nothing matches."""
        nlg, results = self.nlg, self.results
        slot = results.slots.get((intent.slot or "").partition(".")[2])
        if intent.name == "compare":
            self._withdraw_offer()
            return [*map(nlg.aside, summaries.comparison(nlg, results, intent, slot))]
        if not results.available or (results.changed and not results.matches):
            return []
        if intent.name == "values" and slot:
            return [*map(nlg.aside, summaries.values(nlg, results, slot))]
        if intent.name in ("average", "median", "total") and slot:
            if results.matches == 1:
                return [nlg.answer(self.domain, results.put_on_offer(0), [slot], just_named=False)]
            return summaries.aggregate(nlg, results, slot, intent.name)
        if intent.name == "beyond" and slot and not results.changed:
            messages = ("none_lower", "none_higher") if slot.type == "number" else ("none_earlier", "none_later")
            search = nlg.many(self.domain, {k: v for k, v in results.constraints.items() if k != results.naming})
            return [nlg.say(messages[bool(intent.descending)], search=search, slot=slot.spoken_name)]
        if intent.name == "count" and results.matches:
            found = nlg.say("counted", found=nlg.counted(results.matches, self.domain, results.constraints))
            return [found, *(self._present() if results.changed else [])]
        if intent.name in ("list", "more"):
            return [*self._acknowledge(), *self._list_as_asked(intent)]
        if intent.name == "details" and self.belief.place is None and (results.matches == 1 or not results.changed):
            position = self.search.page if self.search.position is None else self.search.position
            row = results.put_on_offer(min(position, results.available - 1))
            return [*self._acknowledge(), *showing.in_full(nlg, results, row)]
        return []

    def _go_on(self, opening: bool) -> list[str]:
        nlg, belief, results = self.nlg, self.belief, self.results
        # New constraints, or a new table, say more than "no" or "thanks" does.
        newly_named = self.before.domain != self.domain.name and len(results.database.schema.domains) > 1
        act = None if results.changed or (newly_named and belief.act == "thanks") else belief.act
        offered = results.offered
        moving_on = act == "another" or (act == "deny" and offered is not None and not self.search.settled)
        is_pointed_at = belief.place is not None and not results.changed and results.available > 0
        if act in ("bye", "thanks") and not belief.requests and not is_pointed_at:
            self.search.settled = True
            return [nlg.say(act)]
        goes_on = is_pointed_at or offered or belief.requests or act in ("select", "affirm", "another")
        if not results.matches and (results.changed or not results.available or not goes_on):
            return self._explain_no_match()
        if is_pointed_at:
            return self._turn_to(belief.place or 0)
        if not results.matches and offered is None and not belief.requests:
            return self._offer(0)
        if moving_on and offered is None and self.search.named and not belief.requests:
            return self._list_as_asked(Intent("more", number=FEW_ROWS))
        if moving_on or belief.requests:
            return [*self._acknowledge(), *self._offer_and_answer(moving_on)]
        if act == "deny" and results.last.settled:
            return [nlg.say("all_right")]
        if offered is not None:
            return self._stay_with(offered)
        return [*self._acknowledge(), *self._narrow(opening)]

    def _acknowledge(self) -> list[str]:
        nlg, results, before, sentences = self.nlg, self.results, self.results.last.constraints, []
        if not results.changed or self._only_names_a_row():
            return []
        if any(value != DONTCARE for value in results.news.values()) or self.belief.act == "undo":
            sentences.append(nlg.say("understood", search=nlg.many(self.domain, results.constraints)))
        elif dropped := [slot for slot in before if slot not in results.constraints]:
            sentences.append(nlg.say("dropped", slots=nlg.both(results.labels(dropped))))
        if free := [slot for slot, value in results.news.items() if value == DONTCARE]:
            sentences.append(nlg.say("any_will_do", slots=nlg.either(results.labels(free))))
        if (results.constraints != before or not results.order) and not self._is_plain_question():
            message = "one_matches" if results.matches == 1 else "several_match"
            sentences.append(nlg.say(message, count=nlg.count(results.matches)))
        if results.order and results.order != results.last.order and results.matches > 1:
            slot = results.database.schema.slots[results.order.slot]
            messages = ("oldest", "newest") if nlg.is_year(slot) else _ORDERINGS.get(slot.type, ("sorted", "sorted"))
            sentences.append(nlg.say(messages[results.order.descending], slot=slot.spoken_name))
        return sentences

    def _only_names_a_row(self) -> bool:
        """Then the offer or the answer names it too, which says what was understood."""
        results = self.results
        if results.matches != 1 or not results.news or results.last.constraints.keys() - results.constraints.keys():
            return False
        name = self.nlg.name(self.domain, results.rows(1)[0]).lower()
        said = [[*scalars(value), *phrases_of(value).get("contains", ())] for value in results.news.values()]
        return all(words and all(isinstance(it, str) and it.lower() in name for it in words) for words in said)

    def _is_plain_question(self) -> bool:
        """A question about the only match needs no offer."""
        return self.results.matches == 1 and bool(self.results.requested)

    def _narrow(self, opening: bool) -> list[str]:
        """Reply when no row is on offer."""
        nlg, results, asked, intent = self.nlg, self.results, self.before.asked, self._intent
        if results.changed or self.belief.act == "undo":
            return self._present()
        if self.belief.act == "select":
            return self._offer(min(self.search.page, results.matches - 1))
        is_missed = intent == "unclear" or (self.belief.act is None and not intent and not opening)
        lead = [nlg.say("hello")] if intent == "greeting" or (opening and not is_missed) else []
        lead += [nlg.say("missed"), *nlg.referral()] if is_missed and (asked or intent) else []
        if asked and self.before.domain == self.domain.name:
            return [*lead, *(self._ask(again=asked.partition(".")[2]) or self._offer(0))]
        if len(results.database.schema.domains) == 1:
            return [*lead, nlg.abilities([self.domain]), *(self._ask() or self._offer(0))]
        if results.matches > 1 and not results.constraints:
            return [nlg.say("total", count=nlg.count(results.matches), nouns=nlg.many(self.domain)), *self._present()]
        return self._present()

    def _present(self) -> list[str]:
        """Name the first rows, and then ask a question if one is worth asking, or else offer the first."""
        if self.results.matches == 1:
            return self._offer(0)
        question, route = self._ask(), attributes_of(self.results.database.schema)[self.domain.name].named("route")
        # Journeys to or from just anywhere are of no use to anyone.
        if question and len(route) > 1 and not all(it.name in self.results.constraints for it in route):
            return question
        return [*self._list(FEW_ROWS, 0), *(question or self._offer(0, is_listed=True))]

    def _ask(self, again: str | None = None) -> list[str]:
        results, asks = self.results, self.search.asks
        if results.matches <= FEW_ROWS or results.order:
            return []
        if (question := best_question(results.database, self.domain, results.constraints, asks, again)) is None:
            return []
        name = question.slot.name
        self.after.asked, asks[name] = f"{self.domain.name}.{name}", asks.get(name, 0) + 1
        return question_about(self.nlg, question, is_repeated=asks[name] > 1)

    def _list(self, limit: int, offset: int) -> list[str]:
        rows = self.results.turn_page(limit, offset)
        if offset:
            message = "more_rows" if len(rows) > 1 else "one_more_row"
        else:
            message = "listing" if len(rows) == self.results.available else "first_rows"
        return [self.nlg.aside(self.nlg.say(message, rows=showing.entries(self.nlg, self.results, rows)))]

    def _list_as_asked(self, intent: Intent) -> list[str]:
        results = self.results
        offset = self.search.named if intent.name == "more" else 0
        if offset >= results.available:
            return self._run_out()
        left = results.available - offset
        limit = min(intent.number or (left if left <= _MOST_ROWS else _ROWS_ON_REQUEST), _MOST_ROWS)
        if min(limit, left) == 1 and not self.search.settled:
            return self._offer(offset)
        self._withdraw_offer()
        return [*self._list(limit, offset), *([self.nlg.aside(self.nlg.say("can_show_more"))] if left > limit else [])]

    def _withdraw_offer(self) -> None:
        """Once other rows are named, "it" is no longer the one on offer, unless the user had settled on that."""
        if not self.search.settled:
            self.results.put_on_offer(None)

    def _offer(self, position: int, is_listed: bool = False) -> list[str]:
        nlg, results = self.nlg, self.results
        row, self.search.settled = results.put_on_offer(position), False
        message = "offer_next" if position else "offer_only" if results.matches == 1 and results.changed else "offer"
        is_unnamed = is_listed and not is_named(self.domain, row)
        offer = nlg.say(message, row=nlg.word("the_first") if is_unnamed else nlg.name(self.domain, row))
        described = [offer, *showing.description(nlg, results, row)]
        # The list has described it, but a tracker does not read that, and may be asked for "the same area".
        return [nlg.aside(offer, nlg.reply(described))] if is_listed else described

    def _turn_to(self, place: int) -> list[str]:
        """As in "the second one", which is counted within the last list. The last one is the last that was named."""
        nlg, results, search = self.nlg, self.results, self.search
        position = max(min(search.named, results.available) - 1, 0)
        if place > 0:
            position = place - 1 + (search.page if search.page + place <= search.named else 0)
        if position >= results.available:
            return [nlg.say("no_such_place", count=nlg.count(results.available))]
        row = results.put_on_offer(position)
        if self._intent == "details":
            return showing.in_full(nlg, results, row)
        if self.belief.requests:
            return self._answer(row, just_named=False)
        search.settled, self.after.accepted = False, self.belief.act == "select"
        return [nlg.say("picked", row=nlg.name(self.domain, row)), *showing.description(nlg, results, row)]

    def _offer_and_answer(self, moving_on: bool) -> list[str]:
        results, position = self.results, self.search.position
        if position is None and self._is_plain_question():
            return self._answer(results.put_on_offer(0), just_named=False)
        is_fresh = position is None or (moving_on and position + 1 < results.available)
        if is_fresh:
            sentences = self._offer(min(self.search.page, results.available - 1) if position is None else position + 1)
        else:
            sentences = self._run_out() if moving_on else []
        return [*sentences, *self._answer(results.offered or {}, just_named=is_fresh)]

    def _run_out(self) -> list[str]:
        nlg, results = self.nlg, self.results
        sentences = [nlg.say("no_more" if results.available > 1 else "no_other", count=nlg.count(results.available))]
        limiting = [it for it, value in results.constraints.items() if value != DONTCARE and it != results.naming]
        return [*sentences, *([nlg.say("loosen", slots=nlg.either(results.labels(limiting)))] if limiting else [])]

    def _answer(self, row: Row, just_named: bool) -> list[str]:
        nlg, requests, requested, sentences = self.nlg, self.belief.requests, self.results.requested, []
        if slots := [slot for slot in requested if not (just_named and slot.names_row)]:
            sentences.append(nlg.answer(self.domain, row, slots, just_named=just_named))
        if requests and not requested:
            known = self.results.database.schema.slots
            labels = dict.fromkeys(known[key].spoken_name if key in known else key for key in requests)
            sentences.append(nlg.say("no_column", slots=nlg.either(labels), nouns=nlg.many(self.domain)))
        is_unanswered = requests and not any(row[slot.name] is not None for slot in requested)
        return [*sentences, *(nlg.referral() if is_unanswered else [])]

    def _stay_with(self, row: Row) -> list[str]:
        nlg, act, name = self.nlg, self.belief.act, self.nlg.name(self.domain, row)
        if act == "select" or (act == "affirm" and not self.search.settled):
            self.search.settled = self.after.accepted = True
            details = nlg.contact_details(self.domain, row)[:FEW_ROWS]
            return [nlg.say("accepted", row=name), *([nlg.say("can_tell", slots=nlg.either(details))] * bool(details))]
        if self._intent == "greeting":
            return [nlg.say("hello"), nlg.say("next_steps", row=name)]
        is_missed = act is None and self.before.domain == self.domain.name
        return [*([nlg.say("missed"), *nlg.referral()] if is_missed else []), nlg.say("next_steps", row=name)]

    def _explain_no_match(self) -> list[str]:
        nlg, results, domain = self.nlg, self.results, self.domain
        sentences = [nlg.say("no_match", search=nlg.many(domain, results.constraints))]
        failing = failing_constraints(results)
        if results.is_one_named_row:
            # What the row has in place of the failing constraints, and whatever was asked about it.
            told = [slot for slot in domain.slots if slot.name in failing or slot in results.requested]
            return [*sentences, nlg.answer(domain, results.put_on_offer(0), told, just_named=False)]
        sentences += ways_out(nlg, results, failing)
        names = [nlg.name(domain, row) for row in results.rows(FEW_ROWS)]
        if names and len(set(names)) == len(names) and any(slot.names_row for slot in domain.slots):
            results.turn_page(FEW_ROWS, 0)
            only = len(names) == 1
            sentences.append(nlg.say("one_nearest", row=names[0]) if only else nlg.say("nearest", rows=nlg.both(names)))
        return sentences
