"""Putting wishes into words: as a value, an adjective, a phrase after the noun, or a clause."""

import re
from collections.abc import Sequence
from datetime import date
from functools import partial, reduce
from random import Random

from slotwise.dialogue import Edit, Scalar
from slotwise.simulation.behaviour import Behaviour
from slotwise.simulation.marks import CLOSE, OPEN, mark
from slotwise.simulation.noise import mistype
from slotwise.simulation.phrases import Field, Phrasebook, Phraser
from slotwise.simulation.quantities import say_date, say_number, say_time
from slotwise.simulation.topics import Column, Topic
from slotwise.simulation.wishes import LOWER, UPPER, Wish

# How often a column's own wording is preferred to the wording that suits any column.
_OWN_WORDS = 0.88
_NUMBER = "{n}"


class Speaker(Phraser):
    """Words for one turn. `asked` is the column that the assistant has just asked about."""

    def __init__(self, book: Phrasebook, rng: Random, behaviour: Behaviour, today: date, asked: Column | None) -> None:
        super().__init__(book, rng)
        self.behaviour, self.today, self.asked = behaviour, today, asked

    def about(
        self, topic: Topic, wishes: Sequence[Wish] = (), *, named: bool = False, tail: str = ""
    ) -> dict[str, Field]:
        """The fields of a sentence about these wishes. Unless `named`, "one" may stand in for the table's noun.

        `tail` is one more phrase to follow the noun.
        """
        noun = self.choose(topic.words.nouns)
        headed = any(map(_is_head, wishes))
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
        is_plain = wish.relation != "not" and self._speaks_for_itself(wish)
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
            if _is_head(wish) and not headed:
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
        tangled = any(map(_is_negative, wishes)) or sum(wish.relation != "is" for wish in wishes) > 1
        return ", ".join(words) if tangled else self._join(words, "keywords")

    def clause(self, topic: Topic, wish: Wish) -> str:
        column, words = wish.column, wish.column.words
        if _is_negative(wish):
            rule = "boolean.refusing" if column.kind == "boolean" else "string.excluding"
            if self.chance(0.65):
                return self.say(rule, **self.about(topic, [_positive(wish)]))
            return self.say("wish_not", **self.about(topic, [wish]))
        if len(wish.edits) == 1 and self.chance(0.5):
            if words.limit and wish.relation == words.leans:
                return self.fill(words.limit, v=self.value(_positive(wish)))
            if words.count and wish.relation == "is":
                return self.fill(words.count, v=self._amount(wish, wish.values[0]))
        if _is_head(wish) and self.chance(0.8):
            return self.say("head", v=self.value(wish))
        if words.says and not _is_invented(wish) and self.chance(0.4):
            return self.fill(words.says, v=lambda: self.value(wish, preposition=True))
        says = self.chance(0.25) and (words.feature or column.kind != "boolean")
        return self.say(f"{column.kind}.says" if says else "wish", **self.about(topic, [wish]))

    # One wish

    def before(self, wish: Wish) -> str | None:
        """As an adjective, if it can be one."""
        column, words = wish.column, wish.column.words
        if column.kind == "boolean":
            return self.choose(words.opposite if _is_negative(wish) else words.before) or None
        if wish.relation != "is" or _is_invented(wish):
            return None
        if column.kind != "string":
            return self.fill(words.before, v=self.value(wish, unit=False)) if words.before else None
        template = words.before or ("" if words.after else "{v}")
        if not template or (template == "{v}" and not self._speaks_for_itself(wish)):
            return None
        return self.fill(template, v=self.value(wish))

    def after(self, wish: Wish, *, idiomatic: bool = False) -> str:
        """As a phrase that follows the noun. An idiom cannot be turned into a question or a denial."""
        column, words = wish.column, wish.column.words
        if _is_negative(wish):
            if words.opposite and self.chance(0.6):
                return self.say("being", adjective=self.choose(words.opposite))
            return self.rewrite("negation", self.verb(_positive(wish)))
        idiom = words.idioms.get(_spelling(column, wish.values[0]))
        if idiomatic and idiom and len(wish.edits) == 1 and self.chance(self.behaviour.paraphrase):
            return self.choose(idiom)
        if column.kind == "boolean":
            if words.after and (not words.feature or self.chance(0.5)):
                return self.choose(words.after)
            if words.feature:
                return self.say("boolean.after", v=self.value(wish))
        elif wish.relation != "is" and self.chance(0.3) and (phrase := self._bound_alone(wish)):
            return phrase
        elif words.after and not _is_invented(wish) and self.chance(_OWN_WORDS):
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
            rule = "boolean.unwanted" if _is_negative(wish) else "boolean.named"
            return self.say(rule, **self.forms(wish), thing=self.rewrite("no_article", self.value(wish)))
        if self._speaks_for_itself(wish) and self.chance(0.8):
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

    def value(self, wish: Wish, *, unit: bool = True, preposition: bool = False) -> str:
        """The values with their bounds: "red or blue", "under 5 kg"."""
        column, kind = wish.column, wish.column.kind
        if kind == "boolean":
            return self.choose(column.words.feature)
        if kind == "string":
            *first, last = (self._text(wish, str(value)) for value in wish.values)
            joint = "nor" if wish.relation == "not" or not wish.marked else "or"
            return self.say(joint, a=", ".join(first), b=last) if first else last
        measure = (self.choose(column.words.unit) if unit else "") or _NUMBER
        in_words = self.chance(self.behaviour.number_words)
        amount = partial(self._amount, wish, in_words=in_words)
        if len(wish.edits) == 1:
            if wish.relation == "is":
                text = amount(wish.values[0], measure)
                return self.say(f"{kind}.is", v=text) if preposition else text
            if measure.startswith(f"{_NUMBER} ") and wish.relation in ("gte", "lte") and self.chance(0.15):
                return measure.replace(_NUMBER, self.say(f"number.{wish.relation}_number", v=amount(wish.values[0])))
            return self._bound(column, wish.edits[0], amount(wish.values[0], measure))
        # "Between 2 and 4 nights", but "between £2 and £4".
        low = amount(wish.values[0], measure.partition(_NUMBER)[0] + _NUMBER)
        high = amount(wish.values[1], measure)
        if wish.relation == "is":
            return self.say("nor", a=low, b=high)
        if [edit.relation for edit in wish.edits] == ["gte", "lte"]:
            return self.say(f"{kind}.between", a=low, b=high, digits=None if in_words else low)
        return self.say("both", a=self._bound(column, wish.edits[0], low), b=self._bound(column, wish.edits[1], high))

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

    def _bound(self, column: Column, edit: Edit, amount: str) -> str:
        relation = edit.relation
        if column.kind == "time" and relation == column.slot.comparison and self.chance(0.6):
            # Where a bare time means "at or after", plain "after" means that too, as it does in MultiWOZ.
            relation = (UPPER if relation in UPPER else LOWER)[0]
        return self.say(f"{column.kind}.{relation}", v=amount)

    def _bound_alone(self, wish: Wish) -> str | None:
        """A bound that needs no other word to show its column: "lighter than 2 kg", "under 100"."""
        column, words, relation = wish.column, wish.column.words, wish.relation
        strict = relation in ("lt", "gt")
        comparative = words.less if (relation in UPPER) == strict else words.more
        if comparative and len(wish.edits) == 1 and self.chance(0.35 if strict else 0.15):
            amount = self.value(_positive(wish))
            return self.say("number.than" if strict else "number.not_than", er=self.choose(comparative), v=amount)
        if words.plain and self.unrivalled(column) and self.chance(0.6):
            return self.value(wish, unit=False)
        return self.value(wish) if self._speaks_for_itself(wish) else None

    def _speaks_for_itself(self, wish: Wish) -> bool:
        """Whether the value alone shows its column."""
        column = wish.column
        if column.kind == "string":
            texts = [str(value).lower() for value in wish.values]
            return not _is_invented(wish) and column.shared.isdisjoint(texts) and min(map(len, texts)) > 1
        return column.alone and column.kind != "boolean" and (column.kind != "number" or bool(column.words.unit))

    def unrivalled(self, column: Column) -> bool:
        """A bare number would not be taken for the answer to the question just asked."""
        return self.asked is None or self.asked is column or self.asked.kind in ("string", "boolean")

    def _amount(self, wish: Wish, value: Scalar, measure: str = _NUMBER, *, in_words: bool | None = None) -> str:
        kind = wish.column.kind
        if kind == "time":
            text = say_time(self, str(value))
        elif kind == "date":
            relative = self.chance(self.behaviour.relative_dates)
            text = say_date(self, str(value), self.today, relative=relative, bound=wish.relation != "is")
        elif kind == "year":
            text = str(value)
        else:
            in_words = self.chance(self.behaviour.number_words) if in_words is None else in_words
            apart = measure.partition(" ")[0] == _NUMBER
            short = apart or measure.partition(" ")[0].endswith(_NUMBER)
            text = say_number(self, float(value), in_words=in_words and apart, k=short, money=wish.column.words.plain)
            measure = self.rewrite("singular", measure) if value == 1 else measure
        return measure.replace(_NUMBER, mark(text, wish.column.place) if wish.marked else text)

    def _text(self, wish: Wish, value: str) -> str:
        column, spelling = wish.column, _spelling(wish.column, value)
        # People mostly write "Italian" and "red", whatever the table's own case.
        text = spelling if self.chance(0.7) else value
        if value in column.values:
            if (paraphrases := column.words.values.get(spelling)) and self.chance(self.behaviour.paraphrase):
                # "Navy" is no way to say blue where the table has both.
                other = self.choose(paraphrases)
                text = text if other.lower() in column.shared | {str(it).lower() for it in column.values} else other
            elif self.chance(self.behaviour.typos):
                text = mistype(text, self.rng)
        return mark(text, column.place) if wish.marked else text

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


def _spelling(column: Column, value: Scalar) -> str:
    """The value as the column's spec writes it."""
    return next((it for it in column.words.values if it.lower() == str(value).lower()), str(value))


def _is_invented(wish: Wish) -> bool:
    """Whether the value is a word that means nothing, so that only the column's name can place it."""
    column, value = wish.column, wish.values[0]
    return (
        column.kind == "string" and value not in column.values and _spelling(column, value) not in column.words.values
    )


def _is_head(wish: Wish) -> bool:
    """Whether the value can stand in for the table's noun: "a hostel"."""
    return wish.column.words.head and wish.relation == "is" and not _is_invented(wish)


def _is_negative(wish: Wish) -> bool:
    return wish.relation == "not" or wish.values[0] is False


def _positive(wish: Wish) -> Wish:
    """The same values with no denial and no bound."""
    values = [True] if wish.column.kind == "boolean" else wish.values
    return Wish.of(wish.column, *values, marked=wish.marked)
