"""What each word of a request is there for, by the word lists in `data/LANGUAGE/search.toml`.

The tags say nothing of any table, so a learnt tagger can give them as well.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from slotwise.language.cues import Cues
from slotwise.language.phrasebook import languages_with, load_phrasebook
from slotwise.language.wordlists import word_lists
from slotwise.language.words import Word, base_language, fold_text, simplified, split_words

Kind = Literal["function", "ordinary", "thing", "number", "content"]
Lead = Literal["", "feature", "topic", "name", "source"]
Question = Literal["", "how", "what"]

_LEADS: tuple[Lead, ...] = ("source", "feature", "topic", "name")
_LONGEST_PHRASE = 4  # Words, or Chinese characters.
_SHORTEST_TYPO = 6
_REMARK_WORDS = 2
_PAUSE = re.compile(r"[,;!?()，。；！？]|[.:](?!\w)|\.\.| [-–—] ")
_QUOTED = re.compile(r'["“「《]([^"“”「」《》]{1,60})["”」》]')
_DERIVED = re.compile(r"(?<=[a-z]{3})(?:(?:ation|ion|ing|ed|er|or|y|e)s?|ies|(?<!s)s)$")


@dataclass
class Tag:
    """One word. Only a `content` word asks for something by itself; a `thing` may be what the rows are called."""

    word: Word
    kind: Kind
    clause: int = 0
    is_aside: bool = False
    """It is part of a story or of small talk."""
    is_past: bool = False
    """It is in an aside about what is over."""
    is_refused: bool = False
    is_dropped: bool = False
    """It is said not to matter."""
    is_alternative: bool = False
    """It follows an "or"."""
    lead: Lead = ""
    """What the words before it make of it: something that a row has, its subject, its name, or its source."""
    question: Question = ""
    """Its clause asks about a row: with "how", "who" or the like, or else by naming what it asks for."""
    matters: frozenset[int] = frozenset()
    """The groups of related words that it is in."""


class _Lists(NamedTuple):
    cues: dict[str, frozenset[str]]
    kinds: dict[tuple[str, ...], Kind]
    matters: dict[tuple[str, ...], frozenset[int]]
    ordinary: list[str]
    groups: dict[str, list[list[str]]]


class Request(Cues):
    """One message. A cue is the name of a list in the language's `search.toml`, or under `cues` in its words."""

    def __init__(self, text: str, language: str) -> None:
        super().__init__(text, language)
        self._own, words = _lists(language), split_words(text, language)
        self.tags = [Tag(word, self._kind(word)) for word in words]
        self._mark_words()
        self._places: dict[str, list[range]] = {}
        clauses = self._clauses()
        self._mark_asides(clauses)
        for number, clause in enumerate(clauses):
            self._mark_clause(number, clause)
        for quoted in _QUOTED.finditer(text):
            for tag in map(self.tags.__getitem__, self.within(*quoted.span(1))):
                tag.kind, tag.is_aside = "content", False

    def phrases(self, cue: str | Iterable[str]) -> frozenset[str]:
        return self._own.cues[cue] if isinstance(cue, str) and cue in self._own.cues else super().phrases(cue)

    def within(self, start: int, end: int) -> range:
        """Return the places of the words that overlap `text[start:end]`."""
        places = [at for at, tag in enumerate(self.tags) if tag.word.start < end and start < tag.word.end]
        return range(places[0], places[-1] + 1) if places else range(0)

    def span(self, places: range) -> tuple[int, int]:
        return self.tags[places[0]].word.start, self.tags[places[-1]].word.end

    def typed(self, places: range) -> str:
        return self.text[slice(*self.span(places))]

    @property
    def is_denial(self) -> bool:
        """It opens as "no, the blue one" does."""
        return bool(self.tags) and self.tags[0].word.text in self.phrases("no") and not self.tags[-1].is_refused

    def is_after(self, cue: str, at: int) -> bool:
        """Return whether the cue ends just before a word, in the same clause."""
        found = self._found(cue, range(at))
        return any(it.stop == at and self.tags[it[0]].clause == self.tags[at].clause for it in found)

    def is_joined(self, at: int) -> bool:
        """Return whether a word goes on a list in a way that may mean "or", as in 北京和上海."""
        return self.is_after("joining", at) or "、" in self._gap_before(at)

    def is_plainly_refused(self, at: int) -> bool:
        """As in "isn't free". A message that opens "no Italian" may be a correction that lacks its comma."""
        first, reach = at, self.phrases("refusal_reaches")
        while first and (self.tags[first - 1].word.text in reach or self.tags[first - 1].kind == "thing"):
            first -= 1
        is_correction = first == 1 and self.tags[0].word.text in self.phrases("no")
        is_refused = self.tags[at].is_refused and self.is_after("refusing", first)
        return is_refused and not (is_correction or self.tags[at].question or self.tags[at].is_aside)

    def is_whole(self, places: range) -> bool:
        """Return whether the places cut no word in two, as they may where words are not spaced."""
        return True

    def may_be_value(self, places: range) -> bool:
        """Return whether a listed value that these words spell may be meant."""
        return True

    def is_noun(self, at: int) -> bool:
        return self.tags[at - 1].word.text in self._lists.articles

    def may_refuse(self, at: int) -> bool:
        """Return whether the tracker may be right that a word is refused, as it may be in words that no list has."""
        return True

    def _mark_words(self) -> None:
        words = [tag.word for tag in self.tags]
        for first, stop, kind in _longest([it.text for it in words], self._own.kinds):
            for tag in self.tags[first:stop]:
                tag.kind = kind if tag.kind == "content" or stop - first > 1 else tag.kind
        for first, stop, matters in _matters(words, self._language):
            for tag in self.tags[first:stop]:
                tag.matters |= matters

    def _kind(self, word: Word) -> Kind:
        if word.spelled or not any(map(str.isalpha, word.text)):
            return "number"
        bare = re.split("['’]", self.text[word.start : word.end].lower())[0]  # "She'll" is no shell.
        return "content" if self._lists.function_words.isdisjoint((word.text, bare)) else "function"

    def _found(self, cue: str, clause: range, unless: Sequence[str] = ()) -> list[range]:
        """The cue's places in a clause, but for those that overlap a cue in `unless`."""
        for name in (cue, *unless):
            if name not in self._places:
                self._places[name] = [self.within(*span) for span in self.spans(name)]
        barred = {at for name in unless for places in self._places[name] for at in places}
        return [it for it in self._places[cue] if it and it[0] in clause and barred.isdisjoint(it)]

    def _clauses(self) -> list[range]:
        whole = range(len(self.tags))
        firsts = {at for at in whole if not at or self._is_after_pause(at)}
        firsts |= {it[0] for it in self._found("clause_starts", whole, ["refusing", "not_refusing"])}
        edges = [*sorted(firsts), len(whole)]
        return list(map(range, edges, edges[1:]))

    def _gap_before(self, at: int) -> str:
        return self.text[self.tags[at - 1].word.end : self.tags[at].word.start] if at else ""

    def _is_after_pause(self, at: int) -> bool:
        return bool(_PAUSE.search(self._gap_before(at)))

    def _mark_asides(self, clauses: list[range]) -> None:
        """Beside a story, a clause that asks for nothing is more of it."""
        cues = ["narrating", "stating", *(["past"] if self.has("narrating") else [])]
        stories = [it for it in clauses if any(self._found(cue, it, ["not_stating"]) for cue in cues)]
        stories += [it for it in clauses if self._opens("remarking", it)]
        stories = [it for it in stories if not self._found("wanting", it) and not self._asks(it)]
        is_chatty = any(self.tags[at].kind in ("content", "thing") for it in stories for at in it)
        is_chatty |= self.has("pausing")
        for clause in clauses:
            wanting, narrating = self._found("wanting", clause), self._found("narrating", clause)
            is_request = wanting or self._asks(clause) or self._opens("resuming", clause)
            aside: Iterable[int] = ()
            if clause in stories or (is_chatty and not is_request and not self._found("refusing", clause)):
                aside = clause
            elif wanting and narrating and narrating[0][0] == clause[0] and not self._asks(clause):
                aside = range(clause[0], wanting[0][0])
            is_past = clause in stories and "past" in cues and bool(self._found("past", clause))
            for at in aside:
                self.tags[at].is_aside, self.tags[at].is_past = True, is_past
            for cue in self._found("remarks_follow", clause):
                for tag in self.tags[cue.stop : min(cue.stop + _REMARK_WORDS, clause.stop)]:
                    if tag.kind == "function":
                        break
                    tag.is_aside = True

    def _opens(self, cue: str, clause: range) -> bool:
        """Courtesies and conjunctions apart."""
        skipped = {at for name in ("courtesy", "resuming") for it in self._found(name, clause) for at in it}
        return any(skipped.issuperset(range(clause[0], it[0])) for it in self._found(cue, clause))

    def _asks(self, clause: range) -> bool:
        return self._opens("asking_how", clause) or self._opens("asking_what", clause)

    def _question(self, clause: range) -> Question:
        if not self._asks(clause) or self._opens("not_asking", clause):
            return ""
        return "how" if self._opens("asking_how", clause) else "what"

    def _refusals(self, clause: range) -> set[int]:
        """The places at which what is refused begins."""
        return {it.stop for it in self._found("refusing", clause, ["not_refusing", "dropping"])}

    def _refused_afterwards(self, clause: range) -> range:
        return clause if self._found("refusing_after", clause) else range(0)

    def _mark_clause(self, number: int, clause: range) -> None:
        question, refusals = self._question(clause), self._refusals(clause)
        is_dropped = bool(self._found("dropping", clause))
        ends = {it[0] for it in self._found("refusal_ends", clause)}
        alternatives = {it.stop for it in self._found("alternative", clause)}
        leads = {it.stop: lead for lead in _LEADS for it in self._found(lead, clause, ["not_topic"])}
        in_names, refused = {it[0] for it in self._found("in_name", clause)}, self._refused_afterwards(clause)
        is_refused = is_alternative = has_content = is_led = False
        is_about_rows = not question and not is_dropped
        lead: Lead = ""
        for at in clause:
            tag = self.tags[at]
            if at in refusals:
                is_refused, has_content = True, False
            is_refused &= not (has_content and at in ends)
            is_alternative |= at in alternatives or self.text[: tag.word.start].endswith("/")
            lead = leads.get(at, lead)
            tag.clause, tag.question, tag.is_dropped, tag.lead = number, question, is_dropped, lead
            tag.is_refused, tag.is_alternative = is_refused or at in refused, is_alternative
            is_led |= leads.get(at) == "name" or (leads.get(at) == "topic" and is_about_rows)
            if at + 1 in in_names:
                tag.lead, is_led = "name", True
            if is_led and tag.kind != "function":  # A film about love.
                is_last = at == clause[-1] or tag.lead == "name"
                tag.kind, is_led = "content" if is_last and tag.kind != "number" else tag.kind, False
            if tag.kind in ("content", "number", "thing"):
                has_content, is_alternative = True, False


def stem(word: str) -> str:
    """Return what "directed" and "director" share."""
    return _DERIVED.sub("", _DERIVED.sub("", word))


def matters_of(text: str, language: str) -> frozenset[int]:
    """Return the groups of related words that a column's name is in."""
    return frozenset(it for _, _, matters in _matters(split_words(text, language), language) for it in matters)


def is_typo(word: str, language: str, others: Sequence[str]) -> bool:
    """Return whether a word is one slip away from an ordinary one, or from one of `others`."""
    choices = [*others, *_lists(language).ordinary] if len(word) >= _SHORTEST_TYPO else []
    return any(it[0] == word[0] for it, _, _ in process.extract(word, choices, scorer=OSA.distance, score_cutoff=1))


def is_listed(cue: str, text: str, language: str) -> bool:
    return fold_text(text, language) in _lists(language).cues.get(cue, ())


def group_of(name: str, word: str, language: str) -> list[str]:
    """Return the words that stand with this one among the language's `synonyms`, or its `kinds_of_row`."""
    return [it for group in _lists(language).groups[name] if simplified(word) in group for it in group]


def _matters(words: Sequence[Word], language: str) -> Iterator[tuple[int, int, frozenset[int]]]:
    known, inflected = _lists(language).matters, [word.text for word in words]
    for first in range(len(words)):
        for stop in range(first + 1, min(first + _LONGEST_PHRASE, len(words)) + 1):
            if matters := known.get(tuple(inflected[first:stop])):
                yield first, stop, matters


def _longest(words: Sequence[str], kinds: dict[tuple[str, ...], Kind]) -> Iterator[tuple[int, int, Kind]]:
    first = 0
    while first < len(words):
        stops = range(min(first + _LONGEST_PHRASE, len(words)), first, -1)
        stop = next((stop for stop in stops if tuple(words[first:stop]) in kinds), None)
        if stop:
            yield first, stop, kinds[tuple(words[first:stop])]
        first = stop or first + 1


@lru_cache(maxsize=32)
def _lists(language: str) -> _Lists:
    book = dict(load_phrasebook(base_language(language), "search"))
    endings, lists = ["", *book.pop("endings")], word_lists(language)

    graded = [*endings, *book.pop("degree_endings")]

    def forms(phrase: str, endings: Sequence[str] = endings) -> Iterator[tuple[str, ...]]:
        # Folding a word is slow, for it may be a number, and plain lower-case letters need none.
        is_plain = re.fullmatch("[a-z' ]+", phrase)
        words = phrase.replace("'", "").split() if is_plain else [it.text for it in split_words(phrase, language)]
        last = words[-1]
        yield from ((*words[:-1], last + ending) for ending in endings)
        yield from [(*words[:-1], f"{last[:-1]}ies")] if last.endswith("y") and "es" in endings else []
        for ending in (it for it in endings if it in ("ed", "ing", "er", "est")):  # "hoping", "capped"
            yield (*words[:-1], (last[:-1] if last.endswith("e") else last + last[-1]) + ending)

    units = [*lists.money, *lists.multipliers, *(unit for sizes in lists.measures.values() for unit in sizes)]
    kinds: dict[tuple[str, ...], Kind] = {(unit,): "ordinary" for unit in units}
    kinds |= {form: "thing" for word in book.pop("things").split() for form in forms(word, endings[:3])}
    ordinary = book.pop("ordinary").split()
    kinds |= {form: "ordinary" for word in ordinary for form in forms(word)}
    matters: dict[tuple[str, ...], frozenset[int]] = defaultdict(frozenset)
    for number, group in enumerate(book.pop("related")):
        for form in (form for phrase in group.split(", ") for form in forms(phrase, graded)):
            matters[form] |= {number}
    groups = {name: [it.split() for it in book.pop(name, ())] for name in ("synonyms", "kinds_of_row")}
    kinds |= {form: "thing" for group in groups["kinds_of_row"] for word in group for form in forms(word)}
    cues = {name: frozenset(fold_text(it, language) for it in phrases) for name, phrases in book.items()}
    return _Lists(cues, kinds, dict(matters), [*ordinary, *(f"{it}ing" for it in ordinary)], groups)


def can_tag(language: str) -> bool:
    return base_language(language) in languages_with("search")
