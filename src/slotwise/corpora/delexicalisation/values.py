"""Finding a reply's values: those that the schema and the tables list, and those that are known by their shape."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from rapidfuzz import fuzz, process

from slotwise.corpora.delexicalisation.cues import Mention, SlotCues, just_after, phrasebook, words
from slotwise.dialogue import Row, Schema
from slotwise.language.phrasebook import load_phrasebook

_WORD = re.compile(r"[^\W_]+(?:['’]s?(?!\w))?|&")
_HOUSE_NUMBER = re.compile(r"(?<![\w:.])\d{1,5}[a-z]?(?: ?- ?\d+)?,? $", re.IGNORECASE)
# Shorter words are a slip away from too many others.
_SHORTEST_MISSPELT = 6
_SHORTEST_ALONE = 8
_LEAST_LIKENESS = 82

# Each `domain.slot`, a wording and the value that it stands for.
_Listed = Sequence[tuple[str, str, str]]


class ListedValues:
    """Values are compared as their words run together, so spacing and punctuation do not matter."""

    def __init__(self, schema: Schema, tables: Mapping[str, Sequence[Row]], cues: Mapping[str, SlotCues]) -> None:
        self._book, self._cues = phrasebook(), cues
        english = load_phrasebook("en", "words")
        self._articles = english["articles"]
        self._everyday = {self._canonical(word) for word in (*english["function_words"], *english["everyday_words"])}
        self._everyday |= {domain.spoken_name for domain in schema.domains}
        self._kind_after = just_after(*sorted(self._book["kinds"], key=len, reverse=True))
        self._entries: defaultdict[str, dict[str, str]] = defaultdict(dict)
        self._doubtful: set[str] = set()
        self._long_words: set[str] = set()

        listed = [(key, *pair) for key in schema.slots for pair in _wordings(schema, tables, key).items()]
        common_nouns = {self._form(wording) for key, wording, _ in listed if self._is_common_noun(key)}
        common_nouns |= {self._form(kind) for kind in self._book["kinds"]}
        self._add_wordings(listed, common_nouns)
        self._add_first_words(listed, schema)
        self._beginnings = {form[:length] for form in self._entries for length in range(1, len(form) + 1)}
        self._endings = (*self._book["kept_endings"], *self._book["dropped_endings"])
        self._findable = {form + ending for form in self._entries for ending in ("", *self._endings)}
        self._mendable = sorted(self._long_words)
        self._mended = lru_cache(maxsize=1 << 16)(self._mend)

    def find(self, text: str) -> Iterator[Mention]:
        found = list(_WORD.finditer(text))
        spellings = [self._mended(word[0]) for word in found]
        for first, opening in enumerate(found):
            forms = [""]
            for last in range(first, len(found)):
                forms = [form + spelling for form in forms for spelling in spellings[last]]
                for form in forms:
                    if form in self._findable:
                        yield from self._mentions(text, form, opening.start(), found[last].end())
                if not (forms := [form for form in forms if form in self._beginnings]):
                    break

    def _mentions(self, text: str, form: str, start: int, end: int) -> Iterator[Mention]:
        if form in self._entries:
            if self._stands_out(text, form, start, end):
                yield self._widened(text, self._mention(form, start, end))
            return
        for ending in self._endings:
            stem = form.removesuffix(ending)
            if stem in self._entries and stem not in self._doubtful and text[start:end].lower().endswith(ending):
                is_kept = ending in self._book["kept_endings"] and all(map(self._is_common_noun, self._entries[stem]))
                is_kept &= not text[start:end].lower().endswith("'s")
                yield self._mention(stem, start, end - len(ending) * is_kept)

    def _mention(self, form: str, start: int, end: int) -> Mention:
        values = self._entries[form]
        is_telling = any(self._is_name(key) or self._is_address(key) for key in values)
        return Mention(start, end, tuple(values), next(iter(values.values())), is_telling)

    def _stands_out(self, text: str, form: str, start: int, end: int) -> bool:
        """A name in everyday words, such as "The Place", counts only with a capital that no sentence needs."""
        if form not in self._doubtful:
            return True
        last_word = text.rfind(" ", start, end) + 1 or start
        return text[last_word].isupper() and text[:last_word].rstrip()[-1:] not in ("", ".", "?", "!")

    def _widened(self, text: str, mention: Mention) -> Mention:
        """With the "hotel" after a name, or the number before a street."""
        if any(map(self._is_name, mention.keys)) and (kind := self._kind_after.match(text, mention.end)):
            return mention._replace(end=kind.end())
        if any(map(self._is_address, mention.keys)) and (number := _HOUSE_NUMBER.search(text, 0, mention.start)):
            return mention._replace(start=number.start())
        return mention

    def _add_wordings(self, listed: _Listed, common_nouns: set[str]) -> None:
        """Whole ones first, so that no variant of one value takes another's wording."""
        for key, wording, value in listed:
            # Labels sometimes give "museum" as a name.
            if not (self._is_name(key) and self._form(wording) in common_nouns):
                self._add(key, wording, value)
        whole = {*self._entries, *common_nouns}
        for key, wording, value in listed:
            for variant in self._variants(key, wording):
                if self._form(variant) not in whole:
                    self._add(key, variant, value)

    def _add_first_words(self, listed: _Listed, schema: Schema) -> None:
        for key, wording, value in listed:
            # "Birmingham" is short for "Birmingham New Street", unless all of the domain is in Birmingham.
            first = wording.partition(" ")[0]
            if first in schema.domain(key.partition(".")[0]).description.lower().split():
                continue
            if len(first) >= _SHORTEST_ALONE and not self._is_common_noun(key) and not self._is_address(key):
                if self._form(first) not in self._entries:
                    self._doubtful.add(self._form(first))
                if self._form(first) in self._doubtful:
                    self._add(key, first, value)

    def _add(self, key: str, wording: str, value: str) -> None:
        parts = [self._canonical(word) for word in _WORD.findall(wording)]
        form = "".join(parts)
        # Numbers are told apart by the words around them, and "yes" or "hotel" is seldom meant as a value.
        if len(form) < 2 or (form.isdigit() and len(form) < 6):
            return
        if self._everyday.issuperset(parts) or (len(form) < 4 and self._is_name(key)):
            if not self._is_name(key) or form in self._everyday:
                return
            self._doubtful.add(form)
        self._entries[form].setdefault(key, value)
        self._long_words.update(part for part in parts if len(part) >= _SHORTEST_MISSPELT and part.isalpha())

    def _variants(self, key: str, wording: str) -> Iterator[str]:
        for part, others in self._book["wordings"].items():
            if wording == part or (" " in part and part in wording):
                yield from (wording.replace(part, other) for other in others)
        if self._is_address(key):
            street = rf"\b(?:{'|'.join(self._book['streets'])})\b"
            beginnings = [wording[: found.end()] for found in re.finditer(street, wording)]
            for part in (wording, *beginnings, *wording.split(", ")):
                if " " in (unnumbered := re.sub(r"^(?:\S*\d\S* |- )+", "", part)):
                    yield from (part, unnumbered)
        elif not self._is_common_noun(key):
            article, _, rest = wording.partition(" ")
            name = rest if article == self._articles[0] else wording
            yield name
            yield from (name.removesuffix(f" {kind}") for kind in self._book["kinds"] if name.endswith(f" {kind}"))
            parts = name.split()
            for length in range(2, len(parts)):
                if parts[length - 1] not in self._everyday:
                    yield " ".join(parts[:length])

    def _is_name(self, key: str) -> bool:
        return "name" in self._cues[key].roles

    def _is_address(self, key: str) -> bool:
        return "address" in self._cues[key].roles

    def _is_common_noun(self, key: str) -> bool:
        return self._cues[key].roles.isdisjoint(("name", "address", "origin", "destination"))

    def _canonical(self, word: str) -> str:
        word = word.lower().replace("'", "").replace("’", "")
        return str(self._book["same_words"].get(word, word))

    def _form(self, wording: str) -> str:
        return "".join(map(self._canonical, _WORD.findall(wording)))

    def _mend(self, word: str) -> tuple[str, ...]:
        """The word, and the listed word that it may be a slip for."""
        plain = self._canonical(word)
        if len(plain) < _SHORTEST_MISSPELT or not word[0].isupper() or plain in self._everyday:
            return (plain,)
        near = process.extractOne(plain, self._mendable, scorer=fuzz.ratio, score_cutoff=_LEAST_LIKENESS)
        return (plain, near[0]) if near and not plain.startswith(near[0]) else (plain,)


def _wordings(schema: Schema, tables: Mapping[str, Sequence[Row]], key: str) -> dict[str, str]:
    """Each way in which a slot's values are written, in lower case, with the value."""
    domain, _, name = key.partition(".")
    slot = schema.slots[key]
    if slot.type not in ("string", "date"):
        return {}
    values = (*(row.get(name) for row in tables.get(domain, ())), *slot.values)
    own = {value.lower(): value for value in values if isinstance(value, str)}
    return own | {wording.lower(): value for wording, value in slot.synonyms.items()}


class Shapes:
    def __init__(self, schema: Schema, cues: Mapping[str, SlotCues]) -> None:
        book = phrasebook()
        # A number slot's cells have no unit, so its placeholder must leave the unit standing.
        written = [key for key, slot in schema.slots.items() if slot.type != "number"]
        self._shapes = [
            (words(role["shape"]), keys, role.get("telling", False))
            for name, role in book["roles"].items()
            if "shape" in role and (keys := tuple(key for key in written if name in cues[key].roles))
        ]
        self._digits = {word: str(number) for number, word in enumerate(book["number_words"])}
        self._number = words(r"\d+(?:,\d{3})*(?:\.\d+)?", book["tens"], *self._digits)
        self._numeric = tuple(
            key
            for key, slot in schema.slots.items()
            if slot.type == "number" or not cues[key].roles.isdisjoint(("stars", "people", "nights"))
        )

    def find(self, text: str) -> Iterator[Mention]:
        for shape, keys, is_telling in self._shapes:
            for found in shape.finditer(text):
                yield Mention(*found.span(found.lastindex or 0), keys, found[found.lastindex or 0], is_telling)
        for found in self._number.finditer(text):
            digits = self._digits.get(found[0].lower(), found[0].replace(",", ""))
            yield Mention(*found.span(), self._numeric, digits, is_number=True)
