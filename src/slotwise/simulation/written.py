"""Playing written conversations over a made-up table, with the assistant's own replies and with values exchanged."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from random import Random

from slotwise.dialogue import ACTS, DONTCARE, Belief, Dialogue, Edit, Labels, Order, Scalar, Slot, Turn, Value, nest
from slotwise.language import find_quantities
from slotwise.language.cues import revise_as_said
from slotwise.simulation.behaviour import Behaviour
from slotwise.simulation.made_up import MadeUpDatabase
from slotwise.simulation.noise import mark, mistype, typed, unmark
from slotwise.simulation.phrasebooks import read_phrasebooks
from slotwise.simulation.phrases import Phrasebook, Phraser
from slotwise.simulation.responders import Assistant
from slotwise.simulation.scripts import NOW, RELATIONS, ROW, Label, Line, Script

_EXCHANGE = 0.6
"""The probability that a column's values are exchanged for others."""
_LACKING = 0.12
"""The probability that an exchanged value is one that the table lacks."""
_FEW_VALUES = 4
"""A column with no more values than this keeps them, since the words around one mostly suit only that one."""
_LETTER = r"[^\W\u4e00-\u9fff]"
"""A character that joins its neighbour in one word, as a Chinese one need not."""


def written(database: MadeUpDatabase, count: int, *, seed: int, behaviour: Behaviour | None = None) -> list[Dialogue]:
    """Return up to `count` of the conversations written about the database's subject, played over its table."""
    rng, book = Random(f"{seed} {database.schema.fingerprint}"), Phrasebook(read_phrasebooks(database.schema.language))
    players = [it for script in database.scripts if (it := _ScriptPlayer(database, script, rng)).fits()]
    # A script about many columns fits few tables, so it comes first where it does fit.
    players.sort(key=lambda it: rng.expovariate(1.6 ** len(it.script.columns)))
    names = (f"{database.schema.fingerprint[:8]}-{seed}-written-{number}" for number in range(count))
    return [
        it.play(name, Phraser(book, rng), behaviour or Behaviour()) for name, it in zip(names, players, strict=False)
    ]


class _ScriptPlayer:
    """One script on one table."""

    def __init__(self, database: MadeUpDatabase, script: Script, rng: Random) -> None:
        self.database, self.script, self.rng = database, script, rng
        self.domain = database.schema.domains[0]
        self.subject = database.wordings[self.domain.name]
        slots = {slot.name: slot for slot in self.domain.slots}
        self.slots = {column: slots[header] for column, header in self.subject.headers.items()}
        self.slots[ROW] = next(slot for slot in self.domain.slots if slot.names_row)

    def fits(self) -> bool:
        """The table has every column, and every value that is put in other words."""
        return all(self._allows(label) for label in self.script.labels if label.column)

    def _allows(self, label: Label) -> bool:
        slot = self.slots.get(label.column)
        if slot is None or not (slot.informable or label.verb == "ask"):
            return False
        is_reworded = slot.type == "string" and label.value is not None and not label.is_literal
        return not is_reworded or _listed(slot, str(label.value)) is not None

    def play(self, name: str, phraser: Phraser, behaviour: Behaviour) -> Dialogue:
        now, system, keys = self._now(), Assistant(self.database), list(self.database.schema.slots)
        states: list[dict[str, Value]] = [{}]
        turns: list[Turn] = []
        labels: list[Labels] = []
        order, reply = None, ""
        for line in self._exchanged():
            said = [part for part in line if isinstance(part, Label)]
            sentence = "".join(self._words(part, keys, phraser, behaviour) for part in line)
            sentence = sentence.replace(" ", phraser.book.layout.get("kept_space", " "))
            text, spans = unmark(typed(phraser.repair(sentence), phraser, behaviour), keys)
            acts = tuple(act for act in ACTS if any(label.verb == act for label in said))
            if "undo" in acts:
                states = states[:-1] or [{}]
            elif (state := self._after({} if "restart" in acts else states[-1], said, text, now)) != states[-1]:
                states.append(state)
            asked = tuple(dict.fromkeys(self._key(label) for label in said if label.verb == "ask"))
            orders = (Order(self._key(it), it.verb == "most") for it in said if it.verb in ("least", "most"))
            ordering = next(orders, None)
            order = ordering or (None if "restart" in acts else order)
            turns.append(Turn(reply, text, now=now))
            belief = Belief(nest(states[-1]), asked, acts[0] if acts else None, self.domain.name, order)
            reply = system.reply(turns, belief).text
            sorting = ordering.signed if ordering else ""
            labels.append(Labels(belief.state, asked, acts, spans, reply, self.domain.name, sorting))
        return Dialogue(name, tuple(turns), tuple(labels))

    def _after(self, before: dict[str, Value], said: Sequence[Label], text: str, now: datetime) -> dict[str, Value]:
        state: dict[str, Value | None] = dict(before)
        state |= {self._key(it): DONTCARE if it.verb == "any" else None for it in said if it.verb in ("any", "clear")}
        constraints = [label for label in said if label.verb in RELATIONS.values()]
        for column in dict.fromkeys(label.column for label in constraints):
            own = [label for label in constraints if label.column == column]
            edits = [Edit(label.verb, self._value(label, now)) for label in own]  # type: ignore[arg-type]
            key = self._key(own[0])
            state[key] = revise_as_said(self.slots[column], state.get(key), edits, text, self.subject.language)
        return {key: value for key, value in state.items() if value is not None}

    def _key(self, label: Label) -> str:
        return f"{self.domain.name}.{self.slots[label.column].name}"

    def _value(self, label: Label, now: datetime) -> Scalar:
        slot, value = self.slots[label.column], label.value or 0
        if slot.type == "date":
            return find_quantities(str(value), self.subject.language, now=now, types=["date"])[0].value
        if slot.type == "string":
            return _listed(slot, str(value)) or str(value).lower()
        return bool(value) if slot.type == "boolean" else value

    def _words(self, part: str | Label, keys: Sequence[str], phraser: Phraser, behaviour: Behaviour) -> str:
        if isinstance(part, str) or part.value is None or not part.words:
            return part if isinstance(part, str) else part.words
        slot = self.slots[part.column]
        can_slip = part.is_literal and slot.type == "string" and _listed(slot, part.words) is not None
        words = mistype(part.words, self.rng) if can_slip and phraser.happens(behaviour.typos) else part.words
        return mark(words, keys.index(self._key(part)))

    def _now(self) -> datetime:
        days = [str(day) for it in self.domain.slots if it.type == "date" for day in self._cells(it)]
        return datetime.combine(date.fromisoformat(min(days)), NOW.time()) if days else NOW

    def _cells(self, slot: Slot) -> list[Scalar]:
        return list(self.database.tally(self.domain.name, {}, slot.name))

    def _exchanged(self) -> list[Line]:
        """A value is exchanged wherever it is said, as it is in "not red, blue", where it has no label."""
        others = {old: new for column in sorted(self.script.columns) for old, new in self._exchanges(column)}
        row = str(self.rng.choice(self._cells(self.slots[ROW])))
        known = sorted({*others, *(label.words.lower() for label in self.script.labels if label.words)}, key=len)
        words = "|".join(map(re.escape, known[::-1]))
        pattern = re.compile(rf"(?<![.,])(?<!{_LETTER})({words})(?![.,]?{_LETTER})", re.IGNORECASE)

        def exchange(part: str | Label) -> str | Label:
            if isinstance(part, str):
                return pattern.sub(lambda found: str(others.get(found[0].lower(), found[0])), part) if others else part
            if part.column == ROW:
                return part._replace(value=row, words=row, is_literal=True)
            new = others.get(part.words.lower()) if part.is_literal else None
            return part if new is None else part._replace(value=new, words=str(new))

        return [tuple(map(exchange, line)) for line in self.script.lines]

    def _exchanges(self, column: str) -> Iterator[tuple[str, Scalar]]:
        slot, rng, labels = self.slots[column], self.rng, self.script.labels
        own = [label for label in labels if label.column == column and label.value is not None]
        said = sorted({label.words.lower() for label in own})
        elsewhere = {label.words.lower() for label in labels if label.column != column}
        if not all(it.is_literal for it in own) or elsewhere.intersection(said) or rng.random() > _EXCHANGE:
            return
        unlabelled = " ".join(part for line in self.script.lines for part in line if isinstance(part, str)).lower()
        specified = self.subject.columns[slot.name].values
        if slot.type == "string" and len(specified) > _FEW_VALUES:
            # A value that the writer made up stays, and so does the table's lack of it.
            olds = [words for words in said if words in map(str.lower, specified)]
            free = [it for it in specified if it.lower() not in unlabelled and it.lower() not in elsewhere]
            free.sort(key=lambda it: rng.expovariate(1 if _listed(slot, it) else _LACKING))
            if len(free) >= len(olds):
                yield from zip(olds, free, strict=False)
        elif slot.type == "number" and all(map(str.isdecimal, said)) and not re.search(r"\d", unlabelled):
            numbers = [it for it in map(float, self._cells(slot)) if it.is_integer() and it > 1]
            is_in_range = slot.range and all(slot.range[0] <= int(it) <= slot.range[1] for it in said)
            if is_in_range and len(numbers) >= len(said):
                # In the same order, so that a range stays one and a raised limit is still raised.
                yield from zip(sorted(said, key=int), sorted(map(int, rng.sample(numbers, len(said)))), strict=True)


def _listed(slot: Slot, text: str) -> Scalar | None:
    return next((value for value in slot.values if str(value).lower() == text.lower()), None)
