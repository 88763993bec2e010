"""Putting wishes into words: as an adjective, a phrase after the noun, or a clause."""

import re
from collections.abc import Sequence
from datetime import date
from functools import partial, reduce
from random import Random

from slotwise.simulation.behaviour import Behaviour
from slotwise.simulation.marks import CLOSE, OPEN
from slotwise.simulation.phrases import Field, Phrasebook
from slotwise.simulation.topics import Column, Topic
from slotwise.simulation.values import ValueSpeaker
from slotwise.simulation.wishes import UPPER, Wish

# How often a column's own wording is preferred to the wording that suits any column.
_OWN_WORDS = 0.88


class Speaker(ValueSpeaker):
    """Words for one turn. `asked` is the column that the assistant has just asked about."""

    def __init__(self, book: Phrasebook, rng: Random, behaviour: Behaviour, today: date, asked: Column | None) -> None:
        super().__init__(book, rng, behaviour, today)
        self.asked = asked

    def about(
        self, topic: Topic, wishes: Sequence[Wish] = (), *, named: bool = False, tail: str = ""
    ) -> dict[str, Field]:
        """The fields of a sentence about these wishes. Unless `named`, "one" may stand in for the table's noun.

        `tail` is one more phrase to follow the noun.
        """
        noun = self.choose(topic.words.nouns)
        headed = any(wish.is_head for wish in wishes)
        vague = bool(wishes) and not (named or headed) and self.chance(0.4)

        def one() -> str:
            return f"a/an {self.noun_phrase(noun, wishes)} {tail}"

        def many() -> str:
            return f"{self.noun_phrase(self.say('any_noun') if vague else noun, wishes, plural=True)} {tail}"

        fields: dict[str, Field] = {
            "noun": noun,
            "nouns": partial(self.rewrite, "plural", noun),
            "one": partial(self.something, wishes) if vague else one,
            "many": many,
            "something": one if headed else partial(self.something, wishes),
            "wishes": lambda: self._join([self.clause(topic, wish) for wish in wishes], "and"),
        }
        return fields | (self.forms(wishes[0]) if wishes else {})

    def forms(self, wish: Wish) -> dict[str, Field]:
        """The fields for one wish."""
        column = wish.column
        nameless = column.kind == "boolean" and not column.words.feature
        is_plain = wish.relation != "not" and wish.speaks_for_itself
        return {
            "slot": partial(self.name, column),
            "v": None if nameless else partial(self.value, wish),
            "plain": partial(self._in_general, wish) if is_plain else None,
            "bare": partial(self.bare, wish),
            "after": partial(self.after, wish),
            "verb": partial(self.verb, wish),
        }

    def name(self, column: Column) -> str:
        return self.choose(column.words.names)

    def names(self, columns: Sequence[Column]) -> str:
        *first, last = map(self.name, columns)
        return self.say("pair", a=", ".join(first), b=last) if first else last

    # Whole phrases

    def noun_phrase(self, noun: str, wishes: Sequence[Wish], *, plural: bool = False) -> str:
        """Without its article: "cheap hotel in the north"."""
        adjectives: list[str] = []
        phrases, headed = [], False
        for wish in wishes:
            single = wish.relation == "is" and len(wish.edits) == 1
            if wish.is_head and not headed:
                noun, headed = self.value(wish), True
            elif (single or not adjectives) and self.chance(0.75) and (adjective := self.before(wish)):
                adjectives.append(adjective)
            else:
                phrases.append(self.after(wish, idiomatic=True))
        noun = self._plural(noun) if plural else noun
        parts = {"adjectives": " ".join(adjectives), "noun": noun, "phrases": self._phrases(phrases, plural=plural)}
        return self.book.layout["noun_phrase"].format(**parts).strip()

    def something(self, wishes: Sequence[Wish]) -> str:
        if len(wishes) == 1 and (adjective := self.before(wishes[0])):
            return self.say("something_like", adjective=adjective)
        anything, phrases = self.say("anything"), self._phrases([self.after(wish, idiomatic=True) for wish in wishes])
        return self.book.layout["something"].format(anything=anything, phrases=phrases)

    def keywords(self, noun: str, wishes: Sequence[Wish]) -> str:
        words = [self.bare(wish) for wish in wishes]
        if noun:
            words.insert(self.rng.choice([0, len(words)]), noun)
        # Without commas, a denial or a bound would seem to cover its neighbour too.
        tangled = any(wish.is_negative for wish in wishes) or sum(wish.relation != "is" for wish in wishes) > 1
        return ", ".join(words) if tangled else self._join(words, "keywords")

    def clause(self, topic: Topic, wish: Wish) -> str:
        column, words = wish.column, wish.column.words
        if wish.is_negative:
            rule = "boolean.refusing" if column.kind == "boolean" else "string.excluding"
            if self.chance(0.65):
                return self.say(rule, **self.about(topic, [wish.positive]))
            return self.say("wish_not", **self.about(topic, [wish]))
        if len(wish.edits) == 1 and self.chance(0.5):
            if words.limit and wish.relation == words.leans:
                return self.fill(words.limit, v=self.value(wish.positive))
            if words.count and wish.relation == "is":
                return self.fill(words.count, v=self.amount(wish, wish.values[0]))
        if wish.is_head and self.chance(0.8):
            return self.say("head", v=self.value(wish))
        if words.says and not wish.is_invented and self.chance(0.4):
            return self.fill(words.says, v=lambda: self.value(wish, preposition=True))
        says = self.chance(0.25) and (words.feature or column.kind != "boolean")
        return self.say(f"{column.kind}.says" if says else "wish", **self.about(topic, [wish]))

    # One wish

    def before(self, wish: Wish) -> str | None:
        """As an adjective, if it can be one."""
        column, words = wish.column, wish.column.words
        if column.kind == "boolean":
            return self.choose(words.opposite if wish.is_negative else words.before) or None
        if wish.relation != "is" or wish.is_invented:
            return None
        if column.kind != "string":
            return self.fill(words.before, v=self.value(wish, unit=False)) if words.before else None
        template = words.before or ("" if words.after else "{v}")
        if not template or (template == "{v}" and not wish.speaks_for_itself):
            return None
        return self.fill(template, v=self.value(wish))

    def after(self, wish: Wish, *, idiomatic: bool = False) -> str:
        """As a phrase that follows the noun. An idiom cannot be turned into a question or a denial."""
        column, words = wish.column, wish.column.words
        if wish.is_negative:
            if words.opposite and self.chance(0.6):
                return self.say("being", adjective=self.choose(words.opposite))
            return self.rewrite("negation", self.verb(wish.positive))
        idiom = words.idioms.get(column.spelling(wish.values[0]))
        if idiomatic and idiom and len(wish.edits) == 1 and self.chance(self.behaviour.paraphrase):
            return self.choose(idiom)
        if column.kind == "boolean":
            if words.after and (not words.feature or self.chance(0.5)):
                return self.choose(words.after)
            if words.feature:
                return self.say("boolean.after", v=self.value(wish))
        elif wish.relation != "is" and self.chance(0.3) and (phrase := self._bound_alone(wish)):
            return phrase
        elif words.after and not wish.is_invented and self.chance(_OWN_WORDS):
            return self.fill(words.after, v=self.value(wish, preposition=True))
        if words.before and not words.after and self.chance(0.7) and (adjective := self.before(wish)):
            return self.say("being", adjective=adjective)
        if column.kind == "boolean":
            return self.say("being", adjective=self.choose(words.before))
        return self.say(f"{column.kind}.after", **self._named(wish))

    def verb(self, wish: Wish) -> str:
        """As what the row should do or be: "serve Thai food"."""
        return self.rewrite("verb", self.after(wish))

    def bare(self, wish: Wish) -> str:
        """In the fewest words that still show which column is meant."""
        column, words = wish.column, wish.column.words
        if column.kind == "boolean":
            if (adjective := self.before(wish)) and self.chance(0.7):
                return adjective
            if not words.feature:
                return self.rewrite("no_pronoun", self.after(wish))
            rule = "boolean.unwanted" if wish.is_negative else "boolean.named"
            return self.say(rule, **self.forms(wish), thing=self.rewrite("no_article", self.value(wish)))
        if wish.speaks_for_itself and self.chance(0.8):
            return self.short(wish)
        if wish.relation not in ("is", "not") and self.chance(0.7) and (phrase := self._bound_alone(wish)):
            return phrase
        if wish.relation == "not" or (words.after and self.chance(0.7)):
            return self.rewrite("no_pronoun", self.after(wish))
        return self.say(f"{column.kind}.named", **self._named(wish))

    def short(self, wish: Wish, *, unit: bool = True) -> str:
        """The value alone, or its denial."""
        if wish.relation == "not":
            return self.say("string.exclude", v=self._in_general(wish))
        return self.value(wish, unit=unit, preposition=self.chance(0.3))

    def _in_general(self, wish: Wish) -> str:
        """The value as a class of rows, which for a noun is often its plural: "no hostels"."""
        plural = wish.column.words.head and len(wish.edits) == 1 and self.chance(0.6)
        return self._plural(self.value(wish)) if plural else self.value(wish)

    def _plural(self, noun: str) -> str:
        return self.rewrite("plural", noun.removesuffix(CLOSE)) + CLOSE * noun.endswith(CLOSE)

    def _named(self, wish: Wish) -> dict[str, Field]:
        """The fields of a phrase that names the column, and so can do without its unit."""
        name = self.name(wish.column)
        value = self.value(wish, unit=name not in wish.column.words.unit and self.chance(0.6))
        return {"slot": name, "singular": None if self.book.patterns["counted"].search(name) else name, "v": value}

    def _bound_alone(self, wish: Wish) -> str | None:
        """A bound that needs no other word to show its column: "lighter than 2 kg", "under 100"."""
        column, words, relation = wish.column, wish.column.words, wish.relation
        strict = relation in ("lt", "gt")
        comparative = words.less if (relation in UPPER) == strict else words.more
        if comparative and len(wish.edits) == 1 and self.chance(0.35 if strict else 0.15):
            amount = self.value(wish.positive)
            return self.say("number.than" if strict else "number.not_than", er=self.choose(comparative), v=amount)
        if words.plain and self.unrivalled(column) and self.chance(0.6):
            return self.value(wish, unit=False)
        return self.value(wish) if wish.speaks_for_itself else None

    def unrivalled(self, column: Column) -> bool:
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
