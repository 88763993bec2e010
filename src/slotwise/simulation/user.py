"""The simulated user: what to do next, given a goal and the assistant's last reply."""

from collections.abc import Sequence
from datetime import date
from random import Random
from typing import NamedTuple

from slotwise.dialogue import (
    ACTS,
    DONTCARE,
    Belief,
    Database,
    Labels,
    Memory,
    Order,
    Row,
    Scalar,
    Value,
    as_constraint,
    nest,
    revise,
)
from slotwise.policy.search import satisfiable_part
from slotwise.simulation.behaviour import Behaviour
from slotwise.simulation.marks import unmark
from slotwise.simulation.noise import typed
from slotwise.simulation.phrases import Field, Phrasebook
from slotwise.simulation.speaker import Speaker
from slotwise.simulation.topics import Column, Topic
from slotwise.simulation.wishes import LOWER, UPPER, Wish, bound_for, range_for, wish_for

_MOST_WISHES = 4
_GOALS = 20


class Utterance(NamedTuple):
    text: str
    labels: Labels
    belief: Belief
    """What a perfect tracker would believe."""


class User:
    """Wants a row like its goal. Each move changes the state and returns the words that say so."""

    def __init__(
        self,
        database: Database,
        topics: Sequence[Topic],
        book: Phrasebook,
        behaviour: Behaviour,
        rng: Random,
        today: date,
    ) -> None:
        self.database, self.topics, self.book = database, topics, book
        self.rates, self.rng, self.today = behaviour, rng, today
        self.columns = {column.key: column for topic in topics for column in topic.searched}
        self.turns = 0
        self.leaving = self.gone = False
        self._forget()

    def _forget(self) -> None:
        self.state: dict[str, Value] = {}
        self.undoable: dict[str, Value] | None = None
        self.orders: dict[str, Order] = {}
        self.goals = {topic.name: self.rng.choice(topic.rows) for topic in self.topics}
        self.topic = self.rng.choice(self.topics)
        self.visited: list[Topic] = []
        self.content = False

    def speak(self, reply: str, memory: Memory) -> Utterance | None:
        """Answer the assistant's reply, of which the policy's `memory` gives the gist. None is leaving without a word."""
        self.speaker = Speaker(self.book, self.rng, self.rates, self.today, self.columns.get(memory.get("asked") or ""))
        self.requests: list[Column] = []
        self.ordering: Order | None = None
        before, topic = dict(self.state), self.topic
        sentence = self.speaker.repair(self._move(reply, memory.get("offered")))
        if not sentence:
            return None
        text, spans = unmark(typed(sentence, self.speaker, self.rates), list(self.database.schema.slots))
        acts = tuple(act for act in ACTS if act in self.speaker.used)
        self.turns += 1

        if self.ordering or self.topic is not topic or {"undo", "restart", "another"} & set(acts):
            # After these, it would be unclear what "undo" takes back.
            self.undoable = None
        elif self.state != before:
            self.undoable = before
        domain = self.topic.name if self.visited or len(self.topics) == 1 else None
        requests = tuple(column.key for column in self.requests)
        order = f"{'-' * self.ordering.descending}{self.ordering.slot}" if self.ordering else ""
        state = nest(self.state)
        return Utterance(
            text,
            Labels(state, requests, acts, spans, domain=domain, order=order),
            Belief(state, requests, acts[0] if acts else None, domain, self.orders.get(self.topic.name)),
        )

    def _move(self, reply: str, offered: Row | None) -> str:
        rates, chance, say = self.rates, self.speaker.chance, self.speaker.say
        if self.leaving:
            self.gone = True
            return say("parting" if self._is_closed(reply) else "farewell")
        if not self.turns and chance(rates.courtesy / 2):
            return say("greeting")
        if chance(rates.small_talk):
            return say("small_talk")
        if not self.visited:
            return self._dress(self._open())
        if self.undoable is not None and chance(rates.undo):
            self.state = self.undoable
            return say("regret")
        if self.state and chance(rates.restart):
            self._forget()
            return say("afresh")
        if not self.database.count(self.topic.name, self._wanted()):
            return self._dress(self._loosen()) if chance(rates.persistence) else self._leave()
        if len(self.topics) > 1 and chance(rates.switch * (5 if self.content else 1 if offered else 0.3)):
            return self._switch()
        if self.topic.naming and self.topic.naming.key in self.state:
            self.content = True
            return self._request() if self.topic.requestable and chance(rates.request) else self._leave()
        if (held := self._held()) and chance(rates.change_of_mind):
            return self._dress(self._change(self.rng.choice(held), "second_thoughts"))
        if held and (text := self._extend(self.rng.choice(held))):
            return self._dress(text)
        if chance(rates.ordering) and (text := self._order([])):
            return self._dress(text)
        if self.speaker.asked and not chance(rates.other_slot):
            return self._dress(self._answer(self.speaker.asked, reply))
        if offered and (text := self._react(offered)):
            return text
        if not self.content and (wishes := self._new_wishes()):
            return self._dress(self._tell("more", wishes))
        return self._leave()

    # Looking

    def _open(self, rule: str = "search") -> str:
        """The first words about a table. Where there are several, they show which is meant."""
        topic, speaker, rates = self.topic, self.speaker, self.rates
        self.visited.append(topic)
        if topic.naming and speaker.chance(rates.name_row):
            return self._name(topic.naming, self.goals[topic.name])
        carried = self._carry()
        wishes = [] if speaker.chance(rates.table_only) else self._new_wishes(more=1.3)
        if carried:
            self._apply(wishes)
            return speaker.say(rule, **self._about(wishes, named=True, tail=carried))
        if speaker.chance(rates.ordering) and (text := self._order(wishes[:2], named=len(self.topics) > 1)):
            return text
        if not wishes or speaker.chance(0.15):
            alone = topic.words.needs and speaker.chance(0.3)
            text = speaker.choose(topic.words.needs) if alone else speaker.say("bare_search", **self._about([], True))
            return self._tell("search_then", wishes, text=text) if wishes else text
        named = len(self.topics) > 1 or speaker.chance(0.7)
        return self._tell(rule if named else "opening", wishes, named=named)

    def _switch(self) -> str:
        self.topic = self.rng.choice([topic for topic in self.topics if topic is not self.topic])
        self.content, self.speaker.asked = False, None
        if self.topic not in self.visited:
            return self.speaker.say("switch", text=self._open("switch_search"))
        unnamed = self.topic.naming is None or self.topic.naming.key not in self.state
        wishes = self._new_wishes()[:1] if unnamed and self.speaker.chance(0.6) else []
        self._apply(wishes)
        return self.speaker.say("switch_back_with" if wishes else "switch_back", **self._about(wishes, named=True))

    def _carry(self) -> str:
        """Take over a value wanted of the last table, from the one column there that holds such values."""
        if len(self.visited) < 2:
            return ""
        other = self.visited[-2]
        if any(key.partition(".")[0] != other.name for key in self.state):
            return ""
        for source in other.searched:
            value = self.state.get(source.key)
            if source.kind == "string" and isinstance(value, str) and value.lower() not in source.shared:
                for column in self.topic.searched:
                    alike = column.words.same and column.words.same == source.words.same
                    alike = alike or column.slot.name == source.slot.name
                    if alike and value in column.values and self.speaker.chance(self.rates.carry):
                        self._aim(column, Wish.of(column, value))
                        self.state[column.key] = value
                        fields = {"slot": self.speaker.name(column), "other": self.speaker.choose(other.words.nouns)}
                        return self.speaker.fill(column.words.same or "{same}", **fields)
        return ""

    def _new_wishes(self, *, more: float = 0.6) -> list[Wish]:
        """Wishes for columns not yet spoken of, other than the one just asked about."""
        free = [it for it in self._free() if it is not self.speaker.asked]
        count = 1
        while count < _MOST_WISHES and self.speaker.chance(self.rates.several_slots * more):
            count += 1
        wishes = map(self._wish, self.rng.sample(free, min(count, len(free))))
        # People seldom bring up a feature in order to refuse it.
        kept = [wish for wish in wishes if wish.values[0] is not False or self.speaker.chance(0.35)]
        return kept or [self._wish(column) for column in self.rng.sample(free, min(1, len(free)))]

    def _wish(self, column: Column) -> Wish:
        if column.kind == "string" and self.speaker.chance(self.rates.unknown_value):
            return Wish.of(column, self._unknown(column))
        return wish_for(column, self._cell(column), self.rates, self.rng)

    def _unknown(self, column: Column) -> str:
        listed = {str(value).lower() for value in (*column.values, *column.slot.values)}
        absent = [value for value in map(str.lower, column.words.values) if value not in listed]
        return self.rng.choice(absent) if absent and self.topic.words.family else self.speaker.say("invented.word")

    def _cell(self, column: Column) -> Scalar:
        cell = self.goals[self.topic.name][column.slot.name]
        astray = cell not in column.values or self.speaker.chance(self.rates.off_goal)
        return self.rng.choice(column.values) if astray or cell is None else cell

    def _tell(self, rule: str, wishes: list[Wish], *, named: bool = False, text: str = "") -> str:
        """State new wishes, perhaps with a slip, a column that does not matter, or a question as well."""
        speaker, rates = self.speaker, self.rates
        self._apply(wishes)
        said, slipped = list(wishes), None
        if speaker.chance(rates.self_correction) and (wrong := self._slip(wishes[-1])):
            said[-1], slipped = wrong, wishes[-1]
        if not text and speaker.chance(rates.terse):
            text = speaker.keywords(speaker.choose(self.topic.words.nouns) if named else "", said)
        else:
            several = f"{rule}_several" if len(said) > 1 and f"{rule}_several" in self.book.rules else rule
            text = speaker.say(several, text=text, **self._about(said, named))
        if slipped:
            return speaker.say("correction", text=text, **speaker.forms(slipped))
        if (free := self._free()) and speaker.chance(rates.dontcare / 3):
            return speaker.say("wishes_and_any", text=text, any=self._shrug(self.rng.choice(free)))
        if speaker.chance(rates.request / 8) and (names := self._ask_by_name()):
            return speaker.say("search_and_request", text=text, slots=names, **self._about([]))
        return text

    def _slip(self, wish: Wish) -> Wish | None:
        others = [value for value in wish.column.values if value not in wish.values]
        if len(wish.edits) > 1 or wish.relation == "not" or wish.column.kind == "boolean" or not others:
            return None
        return Wish.of(wish.column, self.rng.choice(others), relation=wish.relation, marked=False)

    def _order(self, wishes: list[Wish], *, named: bool = False) -> str:
        speaker = self.speaker
        spoken_of = [wish.column for wish in wishes]
        columns = [it for it in self.topic.searched if it.kind not in ("string", "boolean") and it not in spoken_of]
        if not columns:
            return ""
        (column,) = self.rng.choices(columns, [5 if it.words.least or it.words.most else 1 for it in columns])
        descending = speaker.chance({"gte": 0.85, "lte": 0.2, None: 0.5}[column.words.leans])
        descending = speaker.chance(0.35) if column.kind in ("time", "date") else descending
        self.ordering = self.orders[self.topic.name] = Order(column.key, descending)
        self._apply(wishes)
        word = speaker.choose(column.words.most if descending else column.words.least)
        # "The latest" could be either of two columns, unless only one of them claims the word.
        if any(word in f"{it.words.least}|{it.words.most}".split("|") for it in columns if it is not column):
            word = ""
        fields = self._about([], named=True) | {"slot": speaker.name(column)}
        extreme = speaker.say(f"{column.kind}.{'most' if descending else 'least'}")
        if wishes or named:
            phrase = speaker.noun_phrase(speaker.choose(self.topic.words.nouns), wishes)
            return speaker.say("ordered_search", phrase=phrase, est=word or None, extreme=extreme, **fields)
        if word and speaker.chance(0.85):
            return speaker.say("superlative", est=word, **fields)
        sorting = column.kind == "number" and speaker.chance(0.3)
        return speaker.say(
            ("descending" if descending else "ascending") if sorting else "extreme", est=extreme, **fields
        )

    def _name(self, column: Column, row: Row) -> str:
        wish = Wish.of(column, row[column.slot.name] or column.values[0])
        self._apply([wish])
        fields = self._about([wish], named=True)
        names = self._ask_by_name() if self.speaker.chance(self.rates.request) else ""
        return self.speaker.say("name_and_request" if names else "name", slots=names, **fields)

    # Answering

    def _answer(self, column: Column, reply: str) -> str:
        speaker, rates = self.speaker, self.rates
        closed = self._is_closed(reply)
        if speaker.chance(rates.dontcare):
            others = [it for it in self._free() if it is not column and it.kind != "boolean"]
            if others and column.kind != "boolean" and speaker.chance(rates.several_slots / 4):
                other = self.rng.choice(others)
                self.state |= dict.fromkeys([column.key, other.key], DONTCARE)
                return speaker.say("any_two", a=speaker.name(column), b=speaker.name(other))
            text = self._shrug(column)
            if speaker.chance(rates.short_answer):
                refusable = closed and column.kind != "boolean" and speaker.chance(0.5)
                text = speaker.say("no_preference" if refusable else "indifferent")
        else:
            wish = self._wish(column)
            if not speaker.chance(rates.short_answer):
                extra = self._new_wishes() if speaker.chance(rates.several_slots / 2) else []
                return self._tell("more", [wish, *extra])
            self._apply([wish])
            if column.kind == "boolean":
                text = speaker.say("yes" if wish.values[0] else "no", **self._about([wish]))
            else:
                text = self._short_answer(wish)
                text = speaker.say("agreeing", text=text) if closed and speaker.chance(0.25) else text
        if speaker.chance(rates.several_slots / 3) and (wishes := self._new_wishes()):
            return self._tell("answer_and", wishes, text=text)
        return text

    def _short_answer(self, wish: Wish) -> str:
        speaker = self.speaker
        right = speaker.short(wish, unit=speaker.chance(0.5))
        if speaker.chance(self.rates.self_correction) and (wrong := self._slip(wish)):
            return speaker.say("correction", text=speaker.short(wrong), bare=right)
        return speaker.say("answer", v=right)

    def _shrug(self, column: Column) -> str:
        self.state[column.key] = DONTCARE
        rule = "boolean.any" if column.kind == "boolean" else "any_slot"
        return self.speaker.say(rule, **self.speaker.forms(Wish.of(column, True, marked=False)))

    def _is_closed(self, reply: str) -> bool:
        return bool(self.book.patterns["closed_question"].search(reply))

    # Changing

    def _loosen(self) -> str:
        """Change a wish that stands in the way of a match."""
        wanted = self._wanted()
        kept = satisfiable_part(self.database, self.database.schema.domain(self.topic.name), wanted)
        held = self._held()
        failing = [column for column in held if column.slot.name not in kept]
        column = self.rng.choice(failing if failing and self.speaker.chance(0.8) else held) if held else None
        if column is None:
            return self._leave()
        if self.speaker.chance(0.8) or not (text := self._extend(column, keenness=4)):
            return self._change(column, "no_luck")
        return f"{self.speaker.say('no_luck')} {text}"

    def _change(self, column: Column, opener: str) -> str:
        speaker, rates, old = self.speaker, self.rates, self.state[column.key]
        lead = speaker.say(opener)
        if speaker.chance(rates.dontcare):
            return f"{lead} {self._shrug(column)}"
        wish = None if speaker.chance(rates.drop) else self._replacement(column)
        if wish is None and not rates.drop:
            return self._leave()
        if wish is None:
            del self.state[column.key]
            rule = "boolean.drop" if old is True else "drop"
            return f"{lead} {speaker.say(rule, **speaker.forms(Wish.of(column, True, marked=False)))}"
        if text := self._move_limit(wish):
            return f"{lead} {text}"
        extra = self._new_wishes()[:1] if speaker.chance(rates.several_slots / 4) else []
        self._apply([wish, *extra])
        if extra:
            return f"{lead} {speaker.say('change_several', **self._about([wish, *extra]))}"
        if column.kind == "boolean":
            return f"{lead} {speaker.say('boolean.change', **self._about([wish]))}"
        if not isinstance(old, dict) and wish.relation == "is" and speaker.chance(0.25):
            was = speaker.value(Wish.of(column, old, marked=False))
            return f"{lead} {speaker.say('replace', old=was, **self._about([wish]))}"
        return f"{lead} {speaker.say('change', **self._about([wish]))}"

    def _replacement(self, column: Column) -> Wish | None:
        """A different wish for the column, in the manner of the one held: a limit gives way to a limit."""
        old, comparison = self.state[column.key], column.slot.comparison
        parts = as_constraint(old, comparison)
        sides = [side for side in (LOWER, UPPER) if parts.keys() & side]
        self._aim(column)
        for attempt in range(4):
            cell = self.rng.choice(column.values) if attempt else self._cell(column)
            wish: Wish | None = Wish.of(column, cell)
            if len(sides) == 2 and self.speaker.chance(0.4):
                wish = range_for(column, cell, self.rng)
            elif sides and isinstance(old, dict):
                wish = Wish(column, (bound_for(column, cell, self.rng.choice(sides), self.rng),))
            elif column.kind != "boolean" and not sides and self.speaker.chance(0.3):
                wish = self._wish(column)
            if wish and wish.relation != "not" and revise(old, wish.edits, comparison) != old:
                return wish
        return None

    def _move_limit(self, wish: Wish) -> str:
        """Give only a new figure for a limit, which then stays as strict as it was."""
        column, old = wish.column, self.state[wish.column.key]
        side = UPPER if wish.relation in UPPER else LOWER
        if not isinstance(old, dict) or len(wish.edits) > 1 or wish.relation == "is" or not self.speaker.chance(0.45):
            return ""
        relation = next(it for it in side if it in old)
        moved = Wish.of(column, wish.values[0], relation=relation)
        new = revise(old, moved.edits, column.slot.comparison)
        if new == old or not isinstance(new, dict) or new.keys() != old.keys():
            return ""
        figure = Wish.of(column, wish.values[0])
        # The figure alone is enough only if no other limit could be meant.
        limits = [it for it in self._held() if it.kind not in ("string", "boolean")]
        rule = "move_limit" if len(old) == 1 else "move_top" if side == UPPER else "move_bottom"
        sole = limits == [column] and self.speaker.unrivalled(column)
        if len(old) == 1 and column.kind == "number" and self.speaker.chance(0.4):
            rule = "raise_limit" if float(wish.values[0]) > float(dict(old)[relation]) else "lower_limit"
        self._apply([moved])
        amount = self.speaker.value(figure, unit=self.speaker.chance(0.5))
        return self.speaker.say(rule, v=amount, slot=self.speaker.name(column), figure=amount if sole else None)

    def _extend(self, column: Column, keenness: float = 1) -> str:
        """Build on a wish: one more alternative or one fewer, one more exclusion, or the other end of a range."""
        speaker, rates = self.speaker, self.rates
        parts = as_constraint(self.state[column.key], column.slot.comparison)
        listed, excluded = parts.get("any_of", []), parts.get("none_of", [])
        others = [value for value in column.values if value not in listed + excluded]
        if column.kind != "string":
            open_sides = [side for side in (LOWER, UPPER) if not parts.keys() & side]
            if len(open_sides) == 1 and speaker.chance(rates.ranges / 2):
                wish = Wish(column, (bound_for(column, self._cell(column), open_sides[0], self.rng),))
                if len(as_constraint(revise(parts, wish.edits))) == 2:
                    self._apply([wish])
                    return speaker.say("other_end", **self._about([wish]))
            return ""
        if len(listed) > 1 and speaker.chance(rates.alternatives * 3):
            rule, wish = "remove", Wish.of(column, self.rng.choice(listed), relation="not")
        elif listed and others and speaker.chance(rates.alternatives * keenness):
            rule, wish = "also", Wish.of(column, self.rng.choice(others), relation="also")
        elif excluded and len(others) > 1 and speaker.chance(rates.exclusion * 2):
            rule, wish = "exclude_more", Wish.of(column, self.rng.choice(others), relation="not")
        else:
            return ""
        self._apply([wish])
        old = speaker.value(Wish.of(column, *listed, marked=False)) if listed else None
        return speaker.say(rule, old=old, **self._about([Wish.of(column, *wish.values)]))

    # With a row on offer

    def _react(self, offered: Row) -> str:
        speaker, rates, topic = self.speaker, self.rates, self.topic
        if not self.content and speaker.chance(rates.another):
            wishes = self._new_wishes()[:1] if speaker.chance(rates.several_slots / 4) else []
            self._apply(wishes)
            if wishes:
                speaker.used.add("another")
            return speaker.say("other_but" if wishes else "reject", **self._about(wishes))
        if topic.requestable and speaker.chance(rates.request):
            return self._request()
        if topic.naming and speaker.chance(rates.name_row):
            rows = self.database.rows(topic.name, self._wanted(), limit=_GOALS)
            return self._name(topic.naming, self.rng.choice([offered, *rows]))
        if not self.content and speaker.chance(rates.accept):
            self.content = True
            return speaker.say("accept")
        return ""

    def _request(self) -> str:
        speaker = self.speaker
        if not (speaker.chance(0.45) and (names := self._ask_by_name())):
            first, *others = self.requests = self._curious_about(
                2 if speaker.chance(self.rates.several_slots / 3) else 1
            )
            text = self._question(first)
            text = speaker.say("requests", a=text, b=self._question(others[0])) if others else text
        else:
            text = speaker.say("request", slots=names, **self._about([]))
        return speaker.say("requesting", text=text) if speaker.chance(self.rates.courtesy * 2) else text

    def _curious_about(self, count: int) -> list[Column]:
        """Mostly columns that cannot be searched, and seldom one that the user has settled."""
        columns = self.topic.requestable
        weights = [0.3 if it.key in self.state else 1 if it.slot.informable else 2 for it in columns]
        return list(dict.fromkeys(self.rng.choices(columns, weights, k=count)))

    def _ask_by_name(self) -> str:
        count = 1 + sum(self.speaker.chance(self.rates.several_slots * 0.7) for _ in range(2))
        columns = self._curious_about(count) if self.topic.requestable else []
        self.requests = [column for column in columns if column.kind != "boolean" and column.key not in self.state]
        return self.speaker.names(self.requests) if self.requests else ""

    def _question(self, column: Column) -> str:
        """One request, in other words than the column's name where there are any."""
        speaker, words = self.speaker, column.words
        if words.asks and speaker.chance(0.4 if column.kind == "boolean" else 0.75):
            return speaker.choose(words.asks)
        if column.kind == "boolean":
            wish = Wish.of(column, True)
            if words.feature and speaker.chance(0.6):
                return speaker.say("boolean.asks", **self._about([wish]))
        elif column in self.topic.searched and speaker.chance(0.6):
            wish = wish_for(column, self.rng.choice(column.values), self.rates, self.rng)
            wish = Wish.of(column, *wish.values) if wish.relation == "not" else wish
        else:
            return speaker.say("request", slots=speaker.name(column), **self._about([]))
        return speaker.say("check", question=speaker.rewrite("question", speaker.verb(wish._replace(marked=False))))

    # Manners

    def _dress(self, text: str) -> str:
        speaker = self.speaker
        if self.gone or self.leaving:
            return text
        if speaker.chance(self.rates.small_talk):
            return speaker.say("chatty", text=text)
        if not self.turns and speaker.chance(self.rates.courtesy * 1.5):
            return speaker.say("greeted", text=text)
        return speaker.say("polite", text=text) if speaker.chance(self.rates.courtesy / 2) else text

    def _leave(self) -> str:
        """Say thanks or goodbye, or say nothing and end the dialogue."""
        if not self.speaker.chance(self.rates.courtesy * 4):
            self.gone = True
            return ""
        self.leaving = self.speaker.chance(0.3)
        self.gone = not self.leaving
        return self.speaker.say("grateful" if self.leaving or self.speaker.chance(0.2) else "farewell")

    # The state

    def _apply(self, wishes: Sequence[Wish]) -> None:
        for column, edits, _ in wishes:
            value = revise(self.state.get(column.key), edits, column.slot.comparison)
            assert value is not None, "every edit leaves a value"
            self.state[column.key] = value

    def _aim(self, column: Column, wish: Wish | None = None) -> None:
        """Take as the goal a row that suits every wish but the one held for this column."""
        wanted = {name: value for name, value in self._wanted().items() if name != column.slot.name}
        wanted |= {column.slot.name: wish.values[0]} if wish else {}
        if rows := self.database.rows(self.topic.name, wanted, limit=_GOALS):
            self.goals[self.topic.name] = self.rng.choice(rows)

    def _wanted(self) -> dict[str, Value]:
        return nest(self.state).get(self.topic.name, {})

    def _held(self) -> list[Column]:
        return [column for column in self.topic.searched if self.state.get(column.key, DONTCARE) != DONTCARE]

    def _free(self) -> list[Column]:
        return [column for column in self.topic.searched if column.key not in self.state]

    def _about(self, wishes: Sequence[Wish], named: bool = False, tail: str = "") -> dict[str, Field]:
        return self.speaker.about(self.topic, wishes, named=named, tail=tail)
