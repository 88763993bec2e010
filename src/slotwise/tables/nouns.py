"""What one row is called, from the file's name, the headers and the cells, and the language's list of things."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from slotwise.language.words import UNSPACED, simplified
from slotwise.tables.columns import Column
from slotwise.tables.headers import Vocabulary, label_in_own_words, suggests, words

Evidence = Literal["file", "headers", "cells", "none"]
_SAMPLE = 200


class Noun(NamedTuple):
    word: str
    evidence: Evidence
    synonyms: tuple[str, ...] = ()


def row_noun(name: str, columns: Sequence[Column], naming: Column | None, vocabulary: Vocabulary) -> Noun:
    """Return the best guess: "used_cars_2024" holds used cars, and "export" with a "Hotel Name" holds hotels."""
    reader = _Reader(vocabulary)
    parts = [word for word in _parts(name) if not re.search(vocabulary["fillers"], word)]
    noun = next(_guesses(reader, name, parts, columns, naming), Noun(vocabulary["any_row"], "none"))
    # A name of one word still picks its table from among several.
    if len(parts) == 1 and noun.evidence in ("headers", "cells") and len(parts[0]) > 2 and parts[0] != noun.word:
        return noun._replace(synonyms=(parts[0],))
    return noun


def headed_by_things(columns: Sequence[Column], name: str, vocabulary: Vocabulary) -> list[Column]:
    """Return the columns whose header is just a word for a row, with any that the table is named after first."""
    reader = _Reader(vocabulary)
    own = {reader.thing(part) or reader.singular(part) for part in _parts(name)}
    others = [it for it in columns if words(it.header) in reader.things]
    return [
        *(column for column in columns if words(column.header) in own),
        *(column for column in others if not suggests(column.header, vocabulary, "other_name")),
    ]


def _parts(name: str) -> list[str]:
    return re.findall(r"[^\W\d]+", simplified(words(name)))


class _Reader:
    """Finds the vocabulary's things among words."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary, self.lists = vocabulary, vocabulary["nouns"]
        self.vague = frozenset(self.lists["vague"].split())
        self.things = frozenset(self.lists["things"].split()) | self.vague
        self.modifiers = frozenset(self.lists["modifiers"].split()) | self.things - self.vague

    def singular(self, word: str) -> str | None:
        """Return the singular of a plural, or None for any other word."""
        if word.endswith("s") and word[:-1] in self.things:
            return word[:-1]
        rules = self.vocabulary["singulars"] if word not in self.things else ()
        return next((re.sub(old, new, word) for old, new in rules if re.search(old, word)), None)

    def thing(self, word: str) -> str | None:
        """Return the thing that a word names. Where words are not spaced, it is the last and longest within it."""
        if re.search(f"[{UNSPACED}]", word):
            within = [thing for thing in self.things if thing in word and (len(thing) > 1 or thing == word)]
            return max(within, key=lambda thing: (word.rfind(thing) + len(thing), len(thing)), default=None)
        single = self.singular(word) or word
        return single if single in self.things else self.lists["english"].get(single)

    def phrase(self, parts: Sequence[str], at: int, thing: str) -> Noun:
        """Keep the word before a thing where it says what kind ("used car"), and not whose ("acme car")."""
        before = parts[at - 1] if at else ""
        if not before.isascii() or not thing.isascii() or not before or before in self.lists["prepositions"]:
            return Noun(thing, "file")
        if before in self.modifiers or thing not in self.things:
            return Noun(f"{before} {thing}", "file")
        return Noun(thing, "file", (f"{before} {thing}",))


def _guesses(
    reader: _Reader, name: str, parts: list[str], columns: Sequence[Column], naming: Column | None
) -> Iterator[Noun]:
    """Yield nouns, from the strongest evidence to the weakest."""
    # In "hotels_in_spain" and "cars_by_dealer", the subject comes first.
    end = next((at for at, word in enumerate(parts) if at and word in reader.lists["prepositions"]), len(parts))
    order = [*reversed(range(end)), *reversed(range(end, len(parts)))]
    named = [(at, thing) for at in order if (thing := reader.thing(parts[at]))]
    plurals = [(at, thing) for at, thing in named if thing != parts[at]]
    headed = list(_in_headers(reader, columns, naming))
    own = [thing for word in reversed(_parts(naming.header if naming else "")) if (thing := reader.thing(word))]
    last = reader.singular(parts[end - 1]) if parts and not reader.thing(parts[end - 1]) else None

    yield from (reader.phrase(parts, at, thing) for at, thing in plurals if thing not in reader.vague)
    if len(parts) == 1 and (last or named):
        yield Noun(named[0][1] if named else str(last), "file")
    yield from (Noun(thing, "headers") for thing in own if thing not in reader.vague and not named)
    if last and not named:
        yield reader.phrase(parts, end - 1, last)
    # A lone word in a long title, as in "the official store of the city", may be the publisher's.
    if own and len(parts) > 4:
        yield Noun(own[0], "headers")
    yield from (reader.phrase(parts, at, thing) for at, thing in named if thing not in reader.vague)
    yield from (reader.phrase(parts, at, thing) for at, thing in plurals)
    yield from (Noun(reader.lists["lists"][word], "file") for word in _parts(name) if word in reader.lists["lists"])
    yield from (Noun(thing, "headers") for thing in headed if thing not in reader.vague)
    constants = (it for it in columns if it.is_constant and suggests(it.header, reader.vocabulary, "kind"))
    kinds = [str(column.distinct[0]).lower() for column in constants]
    yield from (Noun(kind, "cells") for kind in kinds if any(map(reader.thing, _parts(kind)[-1:])))
    yield from (Noun(thing, "headers") for thing in _by_signs(reader, columns))
    yield from (Noun(kind, "cells") for kind in kinds)
    yield from (reader.phrase(parts, at, thing) for at, thing in named)
    yield from (Noun(thing, "headers") for thing in (*own, *headed))
    if any(suggests(column.header, reader.vocabulary, "variant") for column in columns):
        yield Noun(reader.lists["sold"], "headers")
    yield from (Noun(thing, "cells") for thing in _in_names(reader, naming))
    if len(parts) == 1 and len(parts[0]) > 2:
        yield Noun(parts[0], "none")


def _in_headers(reader: _Reader, columns: Sequence[Column], naming: Column | None) -> Iterator[str]:
    """Yield the things that begin many headers, or one such as "laptop_ID" or "brewery_type"."""
    starts = Counter(parts[0] for column in columns if len(parts := _parts(column.header)) > 1)
    yield from (thing for word, times in starts.most_common() if times > 2 and (thing := reader.thing(word)))
    for column in columns:
        found = re.fullmatch(reader.lists["about"], words(column.header))
        # The id of a row's shop or author is shared with other rows.
        if found and (found["kind"] or len(column.distinct) == len(column.cells)) and column is not naming:
            yield from filter(None, [reader.thing(found["thing"])])


def _by_signs(reader: _Reader, columns: Sequence[Column]) -> list[str]:
    """Return the thing whose usual columns the table has most of, if it has two."""
    headers = "\n".join(simplified(label_in_own_words(column.header, reader.vocabulary)) for column in columns)
    edge = r"(?<![a-z])(?:{})s?(?![a-z])"
    scores = {
        thing: sum(bool(re.search(edge.format(sign), headers)) for sign in signs)
        for thing, signs in reader.lists["signs"].items()
    }
    best = max(scores, key=scores.__getitem__)
    return [best] if scores[best] >= 2 else []


def _in_names(reader: _Reader, naming: Column | None) -> list[str]:
    """Return the thing that most of the names hold, as in "Lees Library"."""
    names = naming.distinct[:_SAMPLE] if naming else []
    found = Counter(thing for name in names for thing in set(map(reader.thing, _parts(str(name)))) if thing)
    return [thing for thing, times in found.most_common(1) if times >= max(3, 0.6 * len(names))]
