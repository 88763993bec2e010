"""Putting constraints into words: as an adjective, a phrase after the noun, or a clause."""

import re
from collections.abc import Sequence
from datetime import date
from functools import partial, reduce
from random import Random

from slotwise.dialogue import Edit, Scalar
from slotwise.simulation.behaviour import Behaviour
from slotwise.simulation.constraints import LOWER, UPPER, UserConstraint
from slotwise.simulation.noise import CLOSE, OPEN, mark, mistype
from slotwise.simulation.phrases import Field, Phrasebook, Phraser
from slotwise.simulation.topics import Column, Topic

# How often a column's own wording is preferred to the wording that suits any column.
_OWN_WORDS = 0.88
_NUMBER = "{n}"
_SCALES = {"myriads": 10_000, "thousands": 1000, "hundreds": 100}


class Speaker(Phraser):
    """Words for one turn. `asked` is the column that the assistant has just asked about."""

    def __init__(self, book: Phrasebook, rng: Random, behaviour: Behaviour, today: date, asked: Column | None) -> None:
        super().__init__(book, rng)
        self.behaviour, self.today, self.asked = behaviour, today, asked

    def about(
        self, topic: Topic, constraints: Sequence[UserConstraint] = (), *, named: bool = False, tail: str = ""
    ) -> dict[str, Field]:
        """The fields of a sentence about these constraints. Unless `named`, "one" may stand in for the table's noun.

        `tail` is one more phrase to follow the noun.
        """
        noun = self.choose(topic.words.nouns)
        headed = any(constraint.is_head for constraint in constraints)
        vague = bool(constraints) and not (named or headed) and self.happens(0.4)

        def one() -> str:
            return f"a/an {self.noun_phrase(noun, constraints)} {tail}"

        def many() -> str:
            return f"{self.noun_phrase(self.say('any_noun') if vague else noun, constraints, plural=True)} {tail}"

        fields: dict[str, Field] = {
            "noun": noun,
            "nouns": partial(self.rewrite, "plural", noun),
            "one": partial(self.something, constraints) if vague else one,
            "many": many,
            "something": one if headed else partial(self.something, constraints),
            "wishes": lambda: self._join([self.clause(topic, constraint) for constraint in constraints], "and"),
        }
        return fields | (self.forms(constraints[0]) if constraints else {})

    def forms(self, constraint: UserConstraint) -> dict[str, Field]:
        """The fields for one constraint."""
        column = constraint.column
        nameless = column.kind == "boolean" and not column.words.feature
        is_plain = constraint.relation != "not" and constraint.implies_column
        return {
            "slot": partial(self.name, column),
            "v": None if nameless else partial(self.value, constraint),
            "plain": partial(self._in_general, constraint) if is_plain else None,
            "bare": partial(self.bare, constraint),
            "after": partial(self.after, constraint),
            "verb": partial(self.verb, constraint),
        }

    def name(self, column: Column) -> str:
        return self.choose(column.words.names)

    def names(self, columns: Sequence[Column]) -> str:
        *first, last = map(self.name, columns)
        return self.say("pair", a=", ".join(first), b=last) if first else last

    # Whole phrases

    def noun_phrase(self, noun: str, constraints: Sequence[UserConstraint], *, plural: bool = False) -> str:
        """Without its article: "cheap hotel in the north"."""
        adjectives: list[str] = []
        phrases, headed = [], False
        for constraint in constraints:
            single = constraint.relation == "is" and len(constraint.edits) == 1
            if constraint.is_head and not headed:
                noun, headed = self.value(constraint), True
            elif (single or not adjectives) and self.happens(0.75) and (adjective := self.before(constraint)):
                adjectives.append(adjective)
            else:
                phrases.append(self.after(constraint, idiomatic=True))
        noun = self._plural(noun) if plural else noun
        parts = {"adjectives": " ".join(adjectives), "noun": noun, "phrases": self._phrases(phrases, plural=plural)}
        return self.book.layout["noun_phrase"].format(**parts).strip()

    def something(self, constraints: Sequence[UserConstraint]) -> str:
        if len(constraints) == 1 and (adjective := self.before(constraints[0])):
            return self.say("something_like", adjective=adjective)
        anything, phrases = (
            self.say("anything"),
            self._phrases([self.after(constraint, idiomatic=True) for constraint in constraints]),
        )
        return self.book.layout["something"].format(anything=anything, phrases=phrases)

    def keywords(self, noun: str, constraints: Sequence[UserConstraint]) -> str:
        words = [self.bare(constraint) for constraint in constraints]
        if noun:
            words.insert(self.rng.choice([0, len(words)]), noun)
        # Without commas, a denial or a bound would seem to cover its neighbour too.
        tangled = (
            any(constraint.is_negative for constraint in constraints)
            or sum(constraint.relation != "is" for constraint in constraints) > 1
        )
        return ", ".join(words) if tangled else self._join(words, "keywords")

    def clause(self, topic: Topic, constraint: UserConstraint) -> str:
        column, words = constraint.column, constraint.column.words
        if constraint.is_negative:
            rule = "boolean.refusing" if column.kind == "boolean" else "string.excluding"
            if self.happens(0.65):
                return self.say(rule, **self.about(topic, [constraint.positive]))
            return self.say("wish_not", **self.about(topic, [constraint]))
        if len(constraint.edits) == 1 and self.happens(0.5):
            if words.limit and constraint.relation == words.leans:
                return self.fill(words.limit, v=self.value(constraint.positive))
            if words.count and constraint.relation == "is":
                return self.fill(words.count, v=self.amount(constraint, constraint.values[0]))
        if constraint.is_head and self.happens(0.8):
            return self.say("head", v=self.value(constraint))
        if words.says and not constraint.is_invented and self.happens(0.4):
            return self.fill(words.says, v=lambda: self.value(constraint, preposition=True))
        says = self.happens(0.25) and (words.feature or column.kind != "boolean")
        return self.say(f"{column.kind}.says" if says else "wish", **self.about(topic, [constraint]))

    # One constraint

    def before(self, constraint: UserConstraint) -> str | None:
        """As an adjective, if it can be one."""
        column, words = constraint.column, constraint.column.words
        if column.kind == "boolean":
            return self.choose(words.opposite if constraint.is_negative else words.before) or None
        if constraint.relation != "is" or constraint.is_invented:
            return None
        if column.kind != "string":
            return self.fill(words.before, v=self.value(constraint, unit=False)) if words.before else None
        template = words.before or ("" if words.after else "{v}")
        if not template or (template == "{v}" and not constraint.implies_column):
            return None
        return self.fill(template, v=self.value(constraint))

    def after(self, constraint: UserConstraint, *, idiomatic: bool = False) -> str:
        """As a phrase that follows the noun. An idiom cannot be turned into a question or a denial."""
        column, words = constraint.column, constraint.column.words
        if constraint.is_negative:
            if words.opposite and self.happens(0.6):
                return self.say("being", adjective=self.choose(words.opposite))
            return self.rewrite("negation", self.verb(constraint.positive))
        idiom = words.idioms.get(column.spelling(constraint.values[0]))
        if idiomatic and idiom and len(constraint.edits) == 1 and self.happens(self.behaviour.paraphrase):
            return self.choose(idiom)
        if column.kind == "boolean":
            if words.after and (not words.feature or self.happens(0.5)):
                return self.choose(words.after)
            if words.feature:
                return self.say("boolean.after", v=self.value(constraint))
        elif constraint.relation != "is" and self.happens(0.3) and (phrase := self._bound_alone(constraint)):
            return phrase
        elif words.after and not constraint.is_invented and self.happens(_OWN_WORDS):
            return self.fill(words.after, v=self.value(constraint, preposition=True))
        if words.before and not words.after and self.happens(0.7) and (adjective := self.before(constraint)):
            return self.say("being", adjective=adjective)
        if column.kind == "boolean":
            return self.say("being", adjective=self.choose(words.before))
        return self.say(f"{column.kind}.after", **self._named(constraint))

    def verb(self, constraint: UserConstraint) -> str:
        """As what the row should do or be: "serve Thai food"."""
        return self.rewrite("verb", self.after(constraint))

    def bare(self, constraint: UserConstraint) -> str:
        """In the fewest words that still show which column is meant."""
        column, words = constraint.column, constraint.column.words
        if column.kind == "boolean":
            if (adjective := self.before(constraint)) and self.happens(0.7):
                return adjective
            if not words.feature:
                return self.rewrite("no_pronoun", self.after(constraint))
            rule = "boolean.unwanted" if constraint.is_negative else "boolean.named"
            return self.say(rule, **self.forms(constraint), thing=self.rewrite("no_article", self.value(constraint)))
        if constraint.implies_column and self.happens(0.8):
            return self.short(constraint)
        if constraint.relation not in ("is", "not") and self.happens(0.7) and (phrase := self._bound_alone(constraint)):
            return phrase
        if constraint.relation == "not" or (words.after and self.happens(0.7)):
            return self.rewrite("no_pronoun", self.after(constraint))
        return self.say(f"{column.kind}.named", **self._named(constraint))

    def short(self, constraint: UserConstraint, *, unit: bool = True) -> str:
        """The value alone, or its denial."""
        if constraint.relation == "not":
            return self.say("string.exclude", v=self._in_general(constraint))
        return self.value(constraint, unit=unit, preposition=self.happens(0.3))

    def _in_general(self, constraint: UserConstraint) -> str:
        """The value as a class of rows, which for a noun is often its plural: "no hostels"."""
        plural = constraint.column.words.head and len(constraint.edits) == 1 and self.happens(0.6)
        return self._plural(self.value(constraint)) if plural else self.value(constraint)

    def _plural(self, noun: str) -> str:
        return self.rewrite("plural", noun.removesuffix(CLOSE)) + CLOSE * noun.endswith(CLOSE)

    def _named(self, constraint: UserConstraint) -> dict[str, Field]:
        """The fields of a phrase that names the column, and so can do without its unit."""
        name = self.name(constraint.column)
        value = self.value(constraint, unit=name not in constraint.column.words.unit and self.happens(0.6))
        return {"slot": name, "singular": None if self.book.patterns["counted"].search(name) else name, "v": value}

    def _bound_alone(self, constraint: UserConstraint) -> str | None:
        """A bound that needs no other word to show its column: "lighter than 2 kg", "under 100"."""
        column, words, relation = constraint.column, constraint.column.words, constraint.relation
        strict = relation in ("lt", "gt")
        comparative = words.less if (relation in UPPER) == strict else words.more
        if comparative and len(constraint.edits) == 1 and self.happens(0.35 if strict else 0.15):
            amount = self.value(constraint.positive)
            return self.say("number.than" if strict else "number.not_than", er=self.choose(comparative), v=amount)
        if words.plain and self.is_unambiguous(column) and self.happens(0.6):
            return self.value(constraint, unit=False)
        return self.value(constraint) if constraint.implies_column else None

    def is_unambiguous(self, column: Column) -> bool:
        """A bare number would not be taken for the answer to the question just asked."""
        return self.asked is None or self.asked is column or self.asked.kind in ("string", "boolean")

    def _phrases(self, phrases: list[str], *, plural: bool = False) -> str:
        """Clauses that start with "that" go last, where they read best."""
        ordered = sorted(phrases, key=lambda phrase: bool(self.book.patterns["relative"].match(phrase)))
        joined = self._join([self.rewrite("agreement", it) for it in ordered] if plural else ordered, "then")
        return joined and self.book.layout["phrases"].format(joined)

    def _join(self, parts: list[str], rule: str) -> str:
        def joined(left: str, right: str) -> str:
            # Two values side by side could read as one: "under twenty four stars".
            touching = left.endswith(CLOSE) and re.match(OPEN, right) and self.book.patterns["numeral"].search(left)
            joint = self.say(rule)
            unclear = joint.isspace() and (touching or self.book.patterns["two_way_bound"].match(right))
            return left + (", " if unclear else joint) + right

        return reduce(joined, parts) if parts else ""

    # Values, with their bounds and units, marked for their spans

    def value(self, constraint: UserConstraint, *, unit: bool = True, preposition: bool = False) -> str:
        """The values with their bounds: "red or blue", "under 5 kg"."""
        column, kind = constraint.column, constraint.column.kind
        if kind == "boolean":
            return self.choose(column.words.feature)
        if kind == "string":
            *first, last = (self._text(constraint, str(value)) for value in constraint.values)
            joint = "nor" if constraint.relation == "not" or not constraint.marked else "or"
            return self.say(joint, a=", ".join(first), b=last) if first else last
        measure = (self.choose(column.words.unit) if unit else "") or _NUMBER
        in_words = self.happens(self.behaviour.number_words)
        amount = partial(self.amount, constraint, in_words=in_words)
        if len(constraint.edits) == 1:
            if constraint.relation == "is":
                text = amount(constraint.values[0], measure)
                return self.say(f"{kind}.is", v=text) if preposition else text
            if measure.startswith(f"{_NUMBER} ") and constraint.relation in ("gte", "lte") and self.happens(0.15):
                return measure.replace(
                    _NUMBER, self.say(f"number.{constraint.relation}_number", v=amount(constraint.values[0]))
                )
            return self._bound(column, constraint.edits[0], amount(constraint.values[0], measure))
        # "Between 2 and 4 nights", but "between £2 and £4".
        low = amount(constraint.values[0], measure.partition(_NUMBER)[0] + _NUMBER)
        high = amount(constraint.values[1], measure)
        if constraint.relation == "is":
            return self.say("nor", a=low, b=high)
        if [edit.relation for edit in constraint.edits] == ["gte", "lte"]:
            return self.say(f"{kind}.between", a=low, b=high, digits=None if in_words else low)
        return self.say(
            "both", a=self._bound(column, constraint.edits[0], low), b=self._bound(column, constraint.edits[1], high)
        )

    def amount(
        self, constraint: UserConstraint, value: Scalar, measure: str = _NUMBER, *, in_words: bool | None = None
    ) -> str:
        kind = constraint.column.kind
        if kind == "time":
            text = say_time(self, str(value))
        elif kind == "date":
            relative = self.happens(self.behaviour.relative_dates)
            text = say_date(self, str(value), self.today, relative=relative, bound=constraint.relation != "is")
        elif kind == "year":
            text = str(value)
        else:
            in_words = self.happens(self.behaviour.number_words) if in_words is None else in_words
            apart = measure.partition(" ")[0] == _NUMBER
            short = apart or measure.partition(" ")[0].endswith(_NUMBER)
            text = say_number(
                self, float(value), in_words=in_words and apart, k=short, money=constraint.column.words.plain
            )
            measure = self.rewrite("singular", measure) if value == 1 else measure
        return measure.replace(_NUMBER, mark(text, constraint.column.place) if constraint.marked else text)

    def _text(self, constraint: UserConstraint, value: str) -> str:
        column, spelling = constraint.column, constraint.column.spelling(value)
        # People mostly write "Italian" and "red", whatever the table's own case.
        text = spelling if self.happens(0.7) else value
        if value in column.values:
            if (paraphrases := column.words.values.get(spelling)) and self.happens(self.behaviour.paraphrase):
                # "Navy" is no way to say blue where the table has both.
                other = self.choose(paraphrases)
                text = text if other.lower() in column.shared | {str(it).lower() for it in column.values} else other
            elif self.happens(self.behaviour.typos):
                text = mistype(text, self.rng)
        return mark(text, column.place) if constraint.marked else text

    def _bound(self, column: Column, edit: Edit, amount: str) -> str:
        relation = edit.relation
        if column.kind == "time" and relation == column.slot.comparison and self.happens(0.6):
            # Where a bare time means "at or after", plain "after" means that too, as it does in MultiWOZ.
            relation = (UPPER if relation in UPPER else LOWER)[0]
        return self.say(f"{column.kind}.{relation}", v=amount)


def say_number(phraser: Phraser, number: float, *, in_words: bool, k: bool, money: bool) -> str:
    """`k` allows "20k", and `money` gives a fraction two places."""
    whole = int(number)
    if whole != number:
        return f"{number:.2f}" if money and round(number, 2) == number else str(number)
    # Few people spell out more than two significant digits.
    if in_words and 0 <= whole < 10**6 and len(str(whole).rstrip("0")) <= 2:
        return _spell(phraser, whole)
    if k and whole >= 1000 and whole % 500 == 0 and phraser.happens(0.6 if whole >= 10_000 else 0.2):
        return phraser.say("numeral.k", n=f"{whole / 1000:.15g}")
    return f"{whole:,}" if phraser.happens(0.4) else str(whole)


def say_time(phraser: Phraser, time: str) -> str:
    hours, minutes = map(int, time.split(":"))
    dial = (hours - 1) % 12 + 1
    special = [rule for rule in (f"time.minute_{minutes}", f"time.{time}") if rule in phraser.book.rules]
    rule = phraser.rng.choice(special) if special and phraser.happens(0.25 if minutes else 0.65) else "time.digits"
    return phraser.say(
        rule,
        H=str(hours),
        HH=f"{hours:02}",
        MM=f"{minutes:02}",
        h=str(dial),
        hour=phraser.book.words["ones"][dial],
        half=phraser.say("time.am" if hours < 12 else "time.pm"),
        daypart=phraser.say("time.morning" if hours < 12 else "time.afternoon" if hours < 18 else "time.evening"),
    )


def say_date(phraser: Phraser, iso: str, today: date, *, relative: bool, bound: bool) -> str:
    day, words = date.fromisoformat(iso), phraser.book.words
    ahead = (day - today).days
    rules = ["date.coming" if 0 <= ahead < 300 else "date.full"]
    if relative and f"date.in_{ahead}" in phraser.book.rules:
        rules = [f"date.in_{ahead}"]
    elif relative and 0 < ahead < 7:
        rules = ["date.this_week"] * 4 + ["date.in_days"] * (not bound)
    month = words["months"][day.month - 1]
    return phraser.say(
        phraser.rng.choice(rules),
        d=str(day.day),
        dth=phraser.rewrite("ordinal", str(day.day)),
        month=month,
        mon=month[:3],
        year=str(day.year),
        weekday=words["weekdays"][day.weekday()],
        iso=iso,
        n=str(ahead),
    )


def _spell(phraser: Phraser, number: int) -> str:
    ones, tens = phraser.book.words["ones"], phraser.book.words["tens"]
    if number < len(ones):
        return ones[number]
    for scale, size in _SCALES.items():
        if number >= size and f"numeral.{scale}" in phraser.book.rules:
            text = phraser.say(f"numeral.{scale}", a=_spell(phraser, number // size))
            rest = number % size
            return phraser.say(f"numeral.{scale}_and", a=text, b=_spell(phraser, rest)) if rest else text
    return phraser.say("numeral.tens", a=tens[number // 10], b=ones[number % 10]) if number % 10 else tens[number // 10]
