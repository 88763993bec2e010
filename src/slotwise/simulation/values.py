"""Putting a wish's values into words, with their bounds and units, and marking them for their spans."""

from datetime import date
from functools import partial
from random import Random

from slotwise.dialogue import Edit, Scalar
from slotwise.simulation.behaviour import Behaviour
from slotwise.simulation.marks import mark
from slotwise.simulation.noise import mistype
from slotwise.simulation.phrases import Phrasebook, Phraser
from slotwise.simulation.quantities import say_date, say_number, say_time
from slotwise.simulation.topics import Column
from slotwise.simulation.wishes import LOWER, UPPER, Wish

_NUMBER = "{n}"


class ValueSpeaker(Phraser):
    def __init__(self, book: Phrasebook, rng: Random, behaviour: Behaviour, today: date) -> None:
        super().__init__(book, rng)
        self.behaviour, self.today = behaviour, today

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
        amount = partial(self.amount, wish, in_words=in_words)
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

    def amount(self, wish: Wish, value: Scalar, measure: str = _NUMBER, *, in_words: bool | None = None) -> str:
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
        column, spelling = wish.column, wish.column.spelling(value)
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

    def _bound(self, column: Column, edit: Edit, amount: str) -> str:
        relation = edit.relation
        if column.kind == "time" and relation == column.slot.comparison and self.chance(0.6):
            # Where a bare time means "at or after", plain "after" means that too, as it does in MultiWOZ.
            relation = (UPPER if relation in UPPER else LOWER)[0]
        return self.say(f"{column.kind}.{relation}", v=amount)
