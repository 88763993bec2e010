"""Putting values, constraints and facts into words, by the `replies` phrasebook."""

import re
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from datetime import date
from functools import lru_cache
from types import MappingProxyType
from typing import Any, NamedTuple, TypeGuard

from slotwise.dialogue import (
    ANY_COLUMN,
    WORD_RELATIONS,
    Domain,
    Memory,
    Response,
    Row,
    Scalar,
    Slot,
    Unused,
    Value,
    as_constraint,
    phrases_of,
)
from slotwise.language.attributes import Attributes, singular
from slotwise.language.faq import FaqEntry
from slotwise.language.measures import convert
from slotwise.language.phrasebook import languages_with, load_phrasebook
from slotwise.policy.placeholders import capitalised, delexicalised, marked, unmarked
from slotwise.tables import Unit
from slotwise.tables.headers import suggests
from slotwise.tables.lists import items_of

_FEATURE, _CLAUSE = "+", "*"
_LAST = 1 << 10
_FEW_SLOTS = 5
_FEW_ITEMS = 3
_FOUR_DIGITS = 1000
# As after "cu. ft.", at the end of a sentence.
_SECOND_FULL_STOP = re.compile(r"(?<=[A-Za-z]\.)\.(?= |$)")


class NLGConfig(NamedTuple):
    """What the owner has said about the replies."""

    contact: str = ""
    replies: Mapping[str, Sequence[str]] = MappingProxyType({})
    """Wordings that replace the phrasebook's messages."""
    faq: Sequence[FaqEntry] = ()


DEFAULT_WORDING = NLGConfig()


class TemplateNLG:
    """Words for one turn. The same `seed` always picks the same wordings."""

    def __init__(self, language: str, seed: str = "", wording: NLGConfig = DEFAULT_WORDING) -> None:
        # A model may track a language in which there are no replies.
        language = language if language in languages_with("replies") else "en"
        self._book, self._wording = load_phrasebook(language, "replies"), wording
        self._words = self._book["words"]
        self._vocabulary = load_phrasebook(language, "tables")
        self._language, self._seed = language, seed
        self._gists: dict[str, str] = {}

    def say(self, message: str, **fields: object) -> str:
        template = self._pick(self._wording.replies.get(message) or self._book["messages"][message])
        return capitalised(template.format(**fields))

    def aside(self, sentence: str, gist: str = "") -> str:
        """Return the sentence, and remember that the reply's gist has `gist` in its place."""
        self._gists[sentence] = gist
        return sentence

    def abilities(self, domains: Sequence[Domain]) -> str:
        notable = Attributes(domains[0], self._language).notable
        searched = (slot for slot in domains[0].slots if slot.informable and not slot.names_row)
        slots = [slot.spoken_name for slot in sorted(searched, key=lambda it: it.name not in notable)]
        if len(domains) == 1 and slots:
            return self.say("can_find_by", thing=self.one(domains[0]), slots=self.either(slots[:_FEW_SLOTS]))
        return self.say("can_find", things=self.either(dict.fromkeys(map(self.one, domains))))

    def referral(self) -> list[str]:
        """What follows anything that the assistant cannot do: whom to ask, if the owner has said."""
        return [self.say("contact", contact=self._wording.contact)] if self._wording.contact else []

    def faq(self, number: int) -> str:
        return self.aside(self._wording.faq[number].answer)

    def reply(self, sentences: Iterable[str]) -> str:
        return self.word("space").join(sentences)

    def word(self, name: str) -> str:
        return str(self._words[name])

    def both(self, items: Iterable[str]) -> str:
        return self._join(list(items), "and")

    def either(self, items: Iterable[str]) -> str:
        return self._join(list(items), "or")

    def one(self, domain: Domain, constraints: Mapping[str, Value] = {}) -> str:
        """As in "a hotel in the north with parking"."""
        return self._described(domain, constraints, lambda noun: _inflect(self._language, noun, "indefinite"))

    def many(self, domain: Domain, constraints: Mapping[str, Value] = {}) -> str:
        return self._described(domain, constraints, lambda noun: _inflect(self._language, noun, "plural"))

    def counted(self, count: int, domain: Domain, constraints: Mapping[str, Value]) -> str:
        if count == 1:
            return self._described(domain, constraints, self._words["one"].format)
        return self.word("several").format(count=self.count(count), nouns=self.many(domain, constraints))

    def plural(self, slot: Slot) -> str:
        kinds = _inflect(self._language, slot.spoken_name, "uncountable")
        return kinds if kinds != slot.spoken_name else _inflect(self._language, kinds, "plural")

    def count(self, rows: int) -> str:
        return self._mark(f"{rows:,}", None)

    def name(self, domain: Domain, row: Row) -> str:
        slot = next((slot for slot in domain.slots if slot.names_row), None)
        if slot is None or (name := row[slot.name]) is None:
            return str(self._words["unnamed_row"].format(noun=domain.spoken_name))
        said = self._mark(str(name), slot)
        if str(name)[-1].isdigit() and not slot.informable and " " not in str(name):
            return self.word("numbered_row").format(noun=domain.spoken_name, name=said)
        return said

    def value(self, slot: Slot, value: Scalar) -> str:
        if isinstance(value, bool):
            return str(self._words[str(value).lower()])
        if not isinstance(value, str):
            return self._mark(self._number(slot, value), slot)
        if value.isupper() and value.replace(" ", "").isalpha() and re.search(self._words["colour"], slot.spoken_name):
            value = value.lower()
        if slot.type == "date" and (day := _as_date(value)):
            month = self._words["months"][day.month - 1]
            value = self.word("date").format(day=day.day, month=month, year=day.year)
        return self._mark(value, slot)

    def cell(self, slot: Slot, cell: Scalar) -> str:
        return self.both(self.value(slot, item) for item in (items_of(cell) if slot.multiple else [cell]))

    def excerpt(self, slot: Slot, text: str, length: int) -> str:
        """The start of a long text, as a sentence."""
        if len(text) > length:
            text = self.word("cut").format(text[:length].rpartition(" ")[0] or text[:length])
        return self._mark(text, slot) + self.word("full_stop") * text[-1].isalnum()

    def be(self, label: str) -> str:
        """The verb that agrees with a column's name."""
        return self.word("are" if singular(label, self._language) != label else "is")

    def is_year(self, slot: Slot) -> bool:
        return slot.type == "number" and bool(re.search(self._words["year"], slot.spoken_name))

    def without_average(self, slot: Slot) -> str:
        """Its name, so that a column of average costs does not give "the average average cost"."""
        return re.sub(self._words["average_prefix"], "", slot.spoken_name)

    def date_in_full(self, day: date) -> str:
        written = self.value(Slot("", type="date"), day.isoformat())
        return self.word("full_date").format(weekday=self.weekday(day.weekday()), date=written)

    def day(self, day: date) -> str:
        """A date without its year."""
        month = self._words["months"][day.month - 1]
        return self.word("day").format(weekday=self.weekday(day.weekday()), day=day.day, month=month)

    def weekday(self, number: int) -> str:
        return str(self._words["weekdays"][number])

    def not_used(self, unused: Unused) -> str:
        """Why some words were not acted on, with a question."""
        if unused.reason != "weekday":
            return self.say(f"value_{unused.reason}", words=unused.words)
        days = [date.fromisoformat(str(day)) for day in unused.options]
        numbered, weekday = (
            self.value(Slot("", type="date"), unused.options[0]),
            self._words["weekdays"][days[0].weekday()],
        )
        return self.say(
            "value_weekday", date=numbered, weekday=weekday, dates=self.either(map(self.date_in_full, days))
        )

    def row(self, domain: Domain, row: Row, details: Collection[str]) -> str:
        """As in "a guesthouse in the north", from the row's cells in the `details` columns."""
        told: dict[str, Value] = {
            slot.name: {"all_of": [*items_of(cell)]} if slot.multiple else {"any_of": [cell]}
            for slot in domain.slots
            if (slot.name in details or self._has_nouns(domain, slot)) and (cell := row[slot.name]) is not None
        }
        return self.one(domain, told)

    def slot_under(self, domain: Domain, name: str) -> Slot:
        """The slot that a state names, or one that stands for the several columns in which it seeks words."""
        slots = domain.slots_under(name)
        if [slot.name for slot in slots] == [name]:
            return slots[0]
        label = self.word("any_column") if name == ANY_COLUMN else self.either(slot.spoken_name for slot in slots)
        return Slot(name, label=label, informable=False, requestable=False)

    def entry(self, domain: Domain, row: Row, details: Sequence[Slot]) -> str:
        """A row in a list: "Alder House (north, £85, 4 stars)"."""
        name = self.name(domain, row) if is_named(domain, row) else self.one(domain)
        cells = [(slot, row[slot.name]) for slot in details]
        told = self.word("comma").join(self._brief(slot, cell) for slot, cell in cells if is_worth_saying(cell))
        return self.word("entry").format(row=name, details=told) if told else name

    def constraints(self, domain: Domain, constraints: Mapping[str, Value]) -> str:
        """What follows a noun: "in the north with parking"."""
        slots = [slot for slot in domain.slots if slot.name in constraints]
        worded = [phrase for slot in slots for phrase in self._phrases_for(slot, constraints[slot.name])]
        worded += [phrase for name, value in constraints.items() for phrase in self._words_in(domain, name, value)]
        ranked = sorted(worded, key=lambda phrase: phrase[0])
        phrases = [text for _, text in ranked if not text.startswith((_FEATURE, _CLAUSE))]
        if features := [text.removeprefix(_FEATURE) for _, text in ranked if text.startswith(_FEATURE)]:
            phrases.append(self._words["with"].format(self.both(features)))
        if clauses := [text.removeprefix(_CLAUSE) for _, text in ranked if text.startswith(_CLAUSE)]:
            phrases.append(self.both(map(self.word("whose").format, clauses)))
        pauses = (at for at, text in enumerate(phrases) if at and re.search(self._words["pause"], unmarked(text)))
        pause = next(pauses, len(phrases))
        return str(
            self._words["comma"].join([self.word("between_constraints").join(phrases[:pause]), *phrases[pause:]])
        )

    def answer(self, domain: Domain, row: Row, slots: Sequence[Slot], *, just_named: bool) -> str:
        facts = [self._fact(slot, row[slot.name]) for slot in slots]
        name = self.name(domain, row)
        if not just_named and (with_subject := self._fact(slots[0], row[slots[0].name], name)) != facts[0]:
            facts[0], just_named = with_subject, True
        plainly = just_named or slots[0].names_row
        return self.say("answer_plainly" if plainly else "answer", row=name, facts=self.both(facts))

    def facts(self, row: Row, slots: Sequence[Slot]) -> str:
        return self.both(self._fact(slot, row[slot.name]) for slot in slots)

    def summary(self, details: Iterable[tuple[str, str]]) -> str:
        """A booking's details, each a label and a value."""
        return self.word("semicolon").join(self.word("detail").format(slot=it, value=value) for it, value in details)

    def contact_details(self, domain: Domain, row: Row) -> list[str]:
        slots = (slot for slot in domain.slots if not slot.informable and row[slot.name])
        return [slot.spoken_name for slot in slots if suggests(slot.name, self._vocabulary, "contact")]

    def question(self, slot: Slot) -> str:
        return self._phrase("ask", slot, "", "")[1]

    def _mark(self, text: str, slot: Slot | None) -> str:
        return text

    def _number(self, slot: Slot, number: float) -> str:
        unit = Unit(*slot.unit)
        if number < 0 and self.is_year(slot) and slot.range and slot.range[1] > _FOUR_DIGITS:
            return self.word("before_our_era").format(unit.write(-number))
        is_age = number > 0 and number == int(number) and re.search(self._words["age"], slot.spoken_name)
        if is_age and convert(1, unit.name, "month", self._language) == 1:
            parts = zip(("years_of_age", "months_of_age"), divmod(int(number), 12), strict=True)
            return self.word("space").join(self._words[key][it > 1].format(it) for key, it in parts if it)
        return unit.write(number, is_price=slot.role == "price")

    def _fact(self, slot: Slot, cell: Scalar | None, subject: str = "") -> str:
        if cell is None:
            return str(self._words["blank"].format(slot=slot.spoken_name))
        bare = self.cell(slot, cell)
        if is_stray(slot, cell):
            return self._phrase("fact", Slot(slot.name, label=slot.spoken_name), bare, bare)[1]
        key = "not_fact" if cell is False else "fact"
        return self._phrase(key, slot, self._related(slot, "eq", bare), bare, subject)[1]

    def _brief(self, slot: Slot, cell: Scalar) -> str:
        items = items_of(cell)[:_FEW_ITEMS] if slot.multiple else [cell]
        bare = self.word("between_items").join(self.value(slot, item) for item in items)
        if is_stray(slot, cell):
            return self.word("detail").format(slot=slot.spoken_name, value=bare)
        if slot.role == "price" and any(slot.unit):
            return bare
        return self._phrase("brief", slot, self._related(slot, "eq", bare), bare)[1]

    def _described(self, domain: Domain, constraints: Mapping[str, Value], inflect: Callable[[str], str]) -> str:
        nouns, adjectives, rest = [domain.spoken_name], [], dict(constraints)
        for slot in domain.slots:
            kinds = as_constraint(constraints[slot.name]) if slot.name in constraints else {}
            if list(kinds) != ["any_of"]:
                continue
            words = [self.value(slot, it) for it in kinds["any_of"]]
            # Where "hotel" is itself a type of hotel, the other types are nouns too: "a guesthouse".
            if self._has_nouns(domain, slot):
                nouns = words
                del rest[slot.name]
            elif self._is_adjective(slot) and not any(_is_a_noun(str(it), domain) for it in kinds["any_of"]):
                adjectives.append(self.either(words))
                del rest[slot.name]
        nouns[0] = self.word("space").join([*adjectives, nouns[0]])
        noun = self.either(_inflected(it, inflect) for it in nouns)
        phrases = self.constraints(domain, rest)
        return self.word("described").format(noun=noun, constraints=phrases) if phrases else noun

    def _is_adjective(self, slot: Slot) -> bool:
        is_plain = slot.type == "string" and not (slot.names_row or slot.wording.keys() & {"constraint", "wish"})
        return is_plain and bool(re.search(self._words["adjective"], slot.spoken_name, re.IGNORECASE))

    def _has_nouns(self, domain: Domain, slot: Slot) -> bool:
        values = (str(value).lower() for value in slot.values)
        return _names_a_kind(self._language, slot.name) and domain.spoken_name in values

    def _phrases_for(self, slot: Slot, value: Value) -> list[tuple[int, str]]:
        parts: dict[str, Any] = dict(as_constraint(value, slot.comparison))
        choices, excluded = parts.pop("any_of", []), parts.pop("none_of", [])
        if slot.type == "boolean":
            truths = {*map(bool, choices), *(not item for item in excluded)}
            return [self._phrase("constraint" if truths.pop() else "not", slot, "", "")] if len(truths) == 1 else []
        phrases, needed = [], parts.pop("all_of", [])
        for key, items in (("constraint", needed), ("constraint", choices), ("not", excluded)):
            if items:
                bare = (self.both if items is needed else self.either)(self.value(slot, item) for item in items)
                phrases.append(self._phrase(key, slot, self._related(slot, "eq", bare), bare))
        own = {name: bound for name, bound in parts.items() if name not in (*WORD_RELATIONS, "ranges")}
        for ranges in filter(any, ([own], parts.get("ranges", []))):
            bounds = self.either(self._range(slot, it) for it in ranges)
            phrases.append(self._phrase("constraint", slot, bounds, bounds))
        return phrases

    def _range(self, slot: Slot, bounds: Mapping[str, Scalar]) -> str:
        said = {name: self.value(slot, bounds[name]) for name in sorted(bounds)}
        if list(said) == ["gte", "lte"]:
            return self._related(slot, "between", *said.values())
        return self.both(self._related(slot, name, text) for name, text in said.items())

    def _words_in(self, domain: Domain, name: str, value: Value) -> Iterator[tuple[int, str]]:
        """As in 'with "opal" in the description'."""
        slot = self.slot_under(domain, name)
        where = "anywhere" if name == ANY_COLUMN else "in_name" if slot.names_row else "in_column"
        for relation, phrases in phrases_of(value).items():
            quoted = (self.word("quoted").format(self._mark(it, slot)) for it in phrases)
            words = self.both(quoted) if relation == "contains" else self.either(quoted)
            template = self._book["lacking" if relation == "lacks" else "containing"][where]
            yield _LAST, template.format(words=words, slot=slot.spoken_name)

    def _related(self, slot: Slot, relation: str, *texts: str) -> str:
        bounds = self._book["bounds"]
        kind = "year" if self.is_year(slot) else slot.type
        return str(bounds.get(kind, bounds["number"])[relation].format(*texts))

    def _phrase(self, key: str, slot: Slot, value: str, bare: str, subject: str = "") -> tuple[int, str]:
        """The phrasebook's first way of saying `key` about this slot and value, after its rank."""
        names, entries = _ways_to_say(self._language, slot.spoken_name, slot.type, slot.names_row, slot.multiple)
        fields = {**names, "value": value, "bare": bare, "it": subject or self._words["it"]}
        if own := slot.wording.get(key) or (key == "constraint" and slot.wording.get("wish")):  # As in format 1.
            return 0, own.format(**fields)
        for rank, entry in entries:
            if "value" not in entry or re.search(entry["value"], unmarked(value), re.IGNORECASE):
                if key in entry:
                    text = self._pick(entry[key]).format(**fields)
                    # In "with no parking and wifi", the "no" would seem to cover both.
                    return rank + _LAST * (key == "not" and text.startswith(_FEATURE)), text
                if key == "not" and not entry.get("constraint", _FEATURE).startswith(_FEATURE):
                    return rank, self._words["not"].format(entry["constraint"].format(**fields))
        raise LookupError(f"the replies phrasebook has no {key!r} for a {slot.type} column")

    def _pick(self, wordings: str | Sequence[str]) -> str:
        if isinstance(wordings, str):
            return wordings
        return wordings[zlib.crc32(f"{wordings[0]}{self._seed}".encode(errors="replace")) // 7 % len(wordings)]

    def _join(self, items: Sequence[str], conjunction: str) -> str:
        if len(items) < 2:
            return "".join(items)
        return str(self._words[conjunction].format(self._words["comma"].join(items[:-1]), items[-1]))


class DelexicalisingNLG(TemplateNLG):
    """It marks each value that it says, so its sentences are fit only for `response`."""

    def response(self, sentences: Sequence[str], memory: Memory, domain: str | None) -> Response:
        text, gist = self.reply(sentences), self.reply(filter(None, (self._gists.get(it, it) for it in sentences)))
        reply = _SECOND_FULL_STOP.sub("", unmarked(text))
        return Response(reply, memory, domain, delexicalised(text), None if gist == text else unmarked(gist))

    def _mark(self, text: str, slot: Slot | None) -> str:
        return marked(text, slot.name if slot else None)


def _is_a_noun(value: str, domain: Domain) -> bool:
    """Such a value reads badly before the rows' own noun: "Earrings products", "Red Wine wines"."""
    return value.endswith("s") or domain.spoken_name in value.lower()


def _inflected(noun: str, inflect: Callable[[str], str]) -> str:
    """The noun with its article or its ending, which stand outside any marks."""
    plain = unmarked(noun)
    form = inflect(plain)
    if plain in form:
        return form.replace(plain, noun, 1)
    head, _, last = noun.rpartition(" ")
    return f"{head} {inflect(last)}".lstrip() if last == unmarked(last) and last in plain else form


def is_worth_saying(cell: Scalar | None) -> TypeGuard[Scalar]:
    """Unless it is asked, a reply says what a row has, and not what it lacks."""
    return cell is not None and cell is not False


def is_named(domain: Domain, row: Row) -> bool:
    return any(slot.names_row and row[slot.name] is not None for slot in domain.slots)


def is_stray(slot: Slot, cell: Scalar) -> bool:
    """Whether a cell is a remark, such as "on request", in a column of another type."""
    return isinstance(cell, str) and slot.type != "string" and not (slot.type in ("time", "date") and cell[0].isdigit())


@lru_cache(maxsize=1 << 12)
def _ways_to_say(
    language: str, name: str, kind: str, names_row: bool, multiple: bool
) -> tuple[dict[str, str], list[tuple[int, Mapping[str, Any]]]]:
    """A slot's name in its forms, and the phrasebook's entries that fit the slot, each after its rank."""
    book = load_phrasebook(language, "replies")
    label = re.sub(book["words"]["flag_prefix"], "", name) if kind == "boolean" else name
    forms = {"a_slot": _inflect(language, label, "indefinite"), "one_slot": singular(label, language)}
    return {"slot": label, "counted": label.rpartition(" ")[2], **forms}, [
        (rank, entry)
        for rank, entry in enumerate(book["columns"])
        if entry.get("type", kind) == kind and entry.get("names_row", names_row) == names_row
        if entry.get("multiple", multiple) == multiple and re.search(entry.get("slot", ""), name, re.IGNORECASE)
    ]


@lru_cache(maxsize=1 << 12)
def _inflect(language: str, word: str, form: str) -> str:
    rules = load_phrasebook(language, "replies")["inflections"][form]
    return next((re.sub(old, new, word, count=1) for old, new in rules if re.search(old, word)), word)


@lru_cache(maxsize=1 << 12)
def _names_a_kind(language: str, header: str) -> bool:
    return suggests(header, load_phrasebook(language, "tables"), "kind")


def _as_date(text: str) -> date | None:
    try:
        return date.fromisoformat(text)
    except ValueError:
        return None
