"""Finding in the cells the words that the tracker did not use."""

from collections.abc import Iterator
from dataclasses import replace

from rapidfuzz.distance import OSA

from slotwise.dialogue import Slot, Value
from slotwise.language.attributes import attributes_of
from slotwise.language.tagging import is_listed, stem
from slotwise.pipeline.grounding.account import FEW_VALUES, Account, Term
from slotwise.pipeline.grounding.quantities import is_bounded
from slotwise.tables.index import Found, is_whole

_MOST_WORDS = 24
_SHORTEST_TYPO, _SHORTEST_WITH_TWO_TYPOS, _SHORTEST_TYPO_IN_PROSE = 5, 9, 7
_SHORTEST_PART = 3
_SHORTEST_CODE = 3  # Digits.


def find_plain_names(account: Account) -> None:
    """Tag as content the ordinary words that are places or values here: "in Sale", "in Silver Spring"."""
    request, tags = account.request, account.tags

    def cells(places: range) -> list[str]:
        found = account.index.find(request.typed(places).lower())
        columns = (it for it in found if account.is_brief(it) and not account.slots[it].names_row)
        return [cell for it in columns for cell in found[it].cells]

    is_alone = sum(tag.kind != "function" for tag in tags) == 1
    for at, tag in enumerate(tags):
        if tag.kind != "ordinary" or tag.is_aside or at in account.nouns:
            continue
        typed = request.typed(range(at, at + 1))
        is_marked = (at > 0 and typed.istitle()) or is_alone or request.is_after("source", at)
        is_marked |= tag.lead == "source" and tag.is_alternative
        parts = (part for cell in (cells(range(at, at + 1)) if is_marked else ()) for part in cell.split(","))
        beside = [it for it in (at - 1, at + 1) if it in range(len(tags)) and tags[it].kind == "content"]
        pairs = (range(min(at, it), max(at, it) + 1) for it in beside if tag.lead == "source" or typed.istitle())
        is_listed_value = any(at in it.places and it.origin == "exact" for it in account.mentions)
        if not is_listed_value and (any(is_whole(typed.lower(), it) for it in parts) or any(map(cells, pairs))):
            tag.kind = "content"


class TermFinder:
    _longest_phrase = 8  # Words.

    def __init__(self, account: Account) -> None:
        self._account, self._tags = account, account.tags
        self._anchored = {at: it for it in account.anchors for at in it.places}
        self._hinted = {at: it for it in account.hints for at in it.places}
        self._named = {at for it in account.slots.values() if self._is_spoken_of(it) for at in account.naming[it.name]}
        self._open = set([at for at in range(len(self._tags)) if self._is_open(at)][:_MOST_WORDS])
        self._words = [self._as_typed(at) for at in range(len(self._tags))]

    def find(self) -> tuple[list[Term], list[range]]:
        """Return the phrases to search for, and the runs of words to report."""
        for at in sorted(self._open):
            self._words[at] = self._mended(at)
        terms, done = [], 0
        for first in range(len(self._tags)):
            if first >= done and (term := self._longest_from(first)):
                terms.append(term)
                done = term.places.stop
        hedged = [places for it in terms if (places := self._with_hedge(it))]
        found = {at for it in terms for at in it.places}
        terms = [it for it in terms if not self._with_hedge(it)]
        pointers = {at for at in self._open if self._points_to_column(at, terms)}
        terms = [it for it in terms if not pointers.issuperset(it.places)]
        terms = [self._as_tracked(it) or it for it in terms]
        unknown = list(_runs(self._open - found - pointers, self._account))
        unknown = [it for it in self._less_guessed(terms, unknown) if self._is_worth_reporting(it, found)]
        counted = [it for it in unknown if self._is_loose_number(it[0] - 1, found) and it[0] not in self._hinted]
        unknown = [it for it in unknown if it in counted or not self._is_absent_name(it, terms, unknown)]
        unknown = [self._whole_feature(it, terms) for it in unknown]
        unknown = [range(it[0] - 1, it.stop) if self._is_loose_number(it[0] - 1, found) else it for it in unknown]
        return sorted(terms, key=lambda it: it.places[0]), [*unknown, *hedged]

    def _with_hedge(self, term: Term) -> range:
        """Whoever asks for "sugar free" or "low sugar" does not want the rows that mention sugar."""
        request = self._account.request
        before = (request.within(*it) for it in request.spans("hedge_before"))
        after = (request.within(*it) for it in request.spans("hedge_after"))
        starts = [it[0] for it in before if it.stop == term.places[0]]
        stops = [it.stop for it in after if it[0] == term.places.stop]
        is_hedged = (starts or stops) and not self._account.is_value(term.places)
        return range(min([term.places[0], *starts]), max([term.places.stop, *stops])) if is_hedged else range(0)

    def _points_to_column(self, at: int, terms: list[Term]) -> bool:
        """As "graphics" does in "Nvidia graphics", and "acting" beside an actor's name."""
        account, tag = self._account, self._tags[at]
        if not tag.matters or any(at in it.places and it.origin == "exact" for it in account.mentions):
            return False
        others = [it for it in (*terms, *account.anchors) if it.phrase and not self._tags[it.places[0]].matters]
        columns = {column for it in others if at not in it.places for column in self._find(it.phrase, in_prose=False)}
        return any(at in account.evidence(it) for it in columns if not account.slots[it].names_row)

    def _as_tracked(self, term: Term) -> Term | None:
        """In "somewhere in Tokyo", a city that the table lacks is not the Tokyo of some row's name."""
        account, hint = self._account, self._hinted.get(term.places[0])
        if (
            not hint
            or hint.value in account.slots[hint.slot or ""].values
            or self._tags[hint.places[0]].lead != "source"
        ):
            return None
        is_in_names = all(account.slots[it].names_row for it in self._find(term.phrase, in_prose=False))
        is_own = hint.slot in self._find(term.phrase) or not self._find(term.phrase, in_prose=False)
        places = attributes_of(account.turn.schema)[account.domain.name].named("place")
        return replace(hint, phrase="") if is_in_names and not is_own and places else None

    def _matters(self, places: range) -> bool:
        """Whether the word lists know what the words are about."""
        return any(self._tags[at].matters for at in places)

    def _is_spoken_of(self, slot: Slot) -> bool:
        return slot.is_described or self._account.key(slot.name) in self._account.requests

    def _as_typed(self, at: int) -> str:
        return self._account.request.typed(range(at, at + 1)).lower()

    def _is_open(self, at: int) -> bool:
        account, tag = self._account, self._tags[at]
        if at in account.spent or at in self._anchored or tag.kind == "function" or tag.word.spelled:
            return False
        is_value = any(at in it.places and it.origin == "exact" for it in account.mentions)
        if (hint := self._hinted.get(at)) and at not in account.nouns and tag.kind != "thing":
            values = account.slots[hint.slot or ""].values
            is_small = len(values) <= FEW_VALUES and tag.lead != "feature"
            words = [it for it in hint.places if self._tags[it].kind != "function" and it not in account.nouns]
            is_plain = at in self._named or tag.kind == "ordinary"
            if not is_plain or (len(words) > 1 and hint.value in values) or (is_small and at not in self._named):
                return True
        if tag.is_aside or at in account.nouns or (at in self._named and not (is_value and tag.kind == "content")):
            return False
        if tag.kind == "number":
            return len(tag.word.text) >= _SHORTEST_CODE and not is_bounded(account, at)
        if tag.kind == "thing" and is_listed("mixed_rows", account.domain.spoken_name, account.language):
            return True
        return tag.kind == "content"

    def _phrase(self, places: range) -> str:
        if all(self._words[at] == self._as_typed(at) for at in places):
            return self._account.request.typed(places).lower()
        return " ".join(self._words[at] for at in places)

    def _find(self, phrase: str, *, in_prose: bool = True) -> dict[str, Found]:
        found = self._account.index.find(phrase)
        return {it: where for it, where in found.items() if in_prose or self._account.is_brief(it)}

    def _mended(self, at: int) -> str:
        """The table's own word for one that it lacks. A word that the lists know is no typo."""
        tag, word = self._tags[at], self._words[at]
        if tag.kind != "content" or not word.isalpha() or self._find(word):
            return word
        mended = []
        for other in self._account.index.similar(tag.word.text):
            edits = 2 if len(word) >= _SHORTEST_WITH_TWO_TYPOS else 1
            is_typo = min(len(word), len(other)) >= _SHORTEST_TYPO and OSA.distance(word, other) <= edits
            # Short words that differ in one letter are more often two words: "print" and "point".
            is_typo &= len(word) > _SHORTEST_TYPO or len(other) > len(word) or sorted(word) == sorted(other)
            if stem(word) == stem(other) or (is_typo and word[0] == other[0] and not tag.matters):
                mended.append(other)
        if not tag.matters:
            cuts = range(1 if len(word) >= _SHORTEST_TYPO and word[0] != "a" else _SHORTEST_PART, len(word))
            mended += [f"{word[:cut]} {word[cut:]}" for cut in cuts]

        def merit(other: str) -> tuple[bool, bool, int]:
            pairs = [f"{it} {other}" for it in self._words[max(at - 1, 0) : at]]
            pairs += [f"{other} {it}" for it in self._words[at + 1 : at + 2]]
            rows = sum(int(it.rows.sum()) for it in self._find(other).values())
            return any(map(self._find, pairs)), bool(self._find(other, in_prose=False)), rows

        in_prose = len(word) >= _SHORTEST_TYPO_IN_PROSE
        found = [it for it in mended if self._find(it, in_prose=in_prose or stem(it) == stem(word))]
        return max(found, key=merit, default=word)

    def _longest_from(self, first: int) -> Term | None:
        tags, account = self._tags, self._account
        for stop in range(min(first + self._longest_phrase, len(tags)), first, -1):
            places = range(first, stop)
            if not self._may_be_phrase(places):
                continue
            is_free = all(at in self._open or tags[at].kind == "function" for at in places)
            is_code = all(tags[at].kind in ("number", "function") for at in places)
            phrase = self._phrase(places)
            if not (found := self._find(phrase, in_prose=is_free and not is_code)):
                continue
            inner = [it for it in account.anchors if it.places[0] in places]
            if inner and self._is_better_apart(places, inner, found):
                continue
            for anchor in inner:
                self._give_up(anchor)
            hints = [self._hinted[at] for at in places if at in self._hinted]
            return Term(places, phrase, hints[0].slot if hints else None)
        return None

    def _may_be_phrase(self, places: range) -> bool:
        tags, first, last = self._tags, places[0], places[-1]
        if tags[first].clause != tags[last].clause or not self._account.spent.isdisjoint(places):
            return False
        if any(tags[at].is_alternative or tags[at].is_refused != tags[first].is_refused for at in places[1:]):
            return False
        for anchor in (self._anchored[at] for at in (first, last) if at in self._anchored):
            if anchor.places[0] < first or anchor.places[-1] > last:
                return False
        if self._open.isdisjoint(places):  # "2 in 1"
            kinds = [tags[at].kind for at in places if at not in self._anchored and not tags[at].is_aside]
            return kinds == ["number", "function", "number"]
        return self._has_open_ends(places)

    def _has_open_ends(self, places: range) -> bool:
        tags, first, last = self._tags, places[0], places[-1]
        if len(places) == 2 and self._account.index.find("".join(self._words[at] for at in places)):
            return True  # "touch screen"
        request = self._account.request
        hedges = {
            at for cue in ("hedge_before", "hedge_after") for it in request.spans(cue) for at in request.within(*it)
        }
        things = {at for at in places if tags[at].kind == "thing"} - self._account.nouns
        return all(at in (*self._open, *self._anchored, *hedges, *things) or self._is_code(at) for at in (first, last))

    def _is_code(self, at: int) -> bool:
        tag = self._tags[at]
        is_short = tag.kind == "number" or (len(tag.word.text) == 1 and tag.kind != "function")
        return is_short and not is_bounded(self._account, at)

    def _is_better_apart(self, places: range, inner: list[Term], found: dict[str, Found]) -> bool:
        """Whether the tracker's values and the other words, each by itself, find all that the phrase does."""
        account = self._account
        apart: dict[str, Value] = {it.slot: account.values[it.slot] for it in inner if it.slot in account.values}
        if self._tags[places[0]].is_refused:
            return False
        apart["*"] = {"contains": [self._words[at] for at in places if at in self._open]}
        rows = account.database.meeting(account.domain.name, apart)
        return any((rows >= it.rows).all() for it in found.values())

    def _give_up(self, anchor: Term) -> None:
        account, slot = self._account, anchor.slot or ""
        account.anchors.remove(anchor)
        if anchor.value is None:
            account.put(slot, account.shown.get(slot))
        else:
            account.withdraw(slot, anchor.value)

    def _is_loose_number(self, at: int, found: set[int]) -> bool:
        """Whether nothing took a number, so that the word after it is no mere unit: "8 cylinders"."""
        is_taken = at in self._anchored or at in self._account.spent or at in found
        is_number = at >= 0 and self._tags[at].word.text[0].isdigit() and not self._tags[at].word.spelled
        return is_number and not is_taken and self._tags[at].clause == self._tags[at + 1].clause

    def _is_worth_reporting(self, places: range, found: set[int]) -> bool:
        account, tags = self._account, [self._tags[at] for at in places]
        if tags[0].is_dropped or account.quiet.issuperset(places) or account.belief.act == "restart":
            return False
        if any(at in self._hinted and self._tags[at].kind != "number" for at in places):
            return True
        is_unit = len(tags) == 1 and places[0] > 0 and self._tags[places[0] - 1].word.text[0].isdigit()
        is_unit &= not self._is_loose_number(places[0] - 1, found)
        words = [it for it in tags if it.kind == "content" and it.word.text[1:] and not it.word.text[0].isdigit()]
        return any(it.matters or not (is_unit or account.is_misspelt(it.word.text)) for it in words)

    def _less_guessed(self, terms: list[Term], unknown: list[range]) -> list[range]:
        """A value that no words spell out stands for some that the table lacks, as "Manual" does for "stick shift"."""
        account = self._account
        for slot, value in account.guesses:
            in_prose = [it for it in terms if not self._find(it.phrase, in_prose=False)]
            loose = [it.places for it in in_prose if self._tags[it.places[0]].lead not in ("topic", "name")]
            related = [it for it in (*unknown, *loose) if account.evidence(slot) & set(it)]
            strange = [it for it in (*unknown, *loose) if not self._matters(it)]
            is_explained = account.was_asked(slot) or account.evidence(slot)
            is_unlikely = account.anchors or len(account.slots[slot].values) > FEW_VALUES
            if places := next(iter(related or strange), None):
                unknown = [it for it in unknown if it != places]
                terms[:] = [it for it in terms if it.places != places]
            elif (
                terms
                or unknown
                or (is_unlikely and not is_explained)
                or account.key(slot) in account.requests
                or any(it.slot == slot for it in account.anchors)
            ):
                account.withdraw(slot, value)
        return unknown

    def _is_absent_name(self, places: range, terms: list[Term], unknown: list[range]) -> bool:
        """Whether words that the table lacks are what is sought, of which it then has none, and no mere quality."""
        account, tag = self._account, self._tags[places[0]]
        is_quality = self._matters(places) or tag.lead == "feature"
        hint = next((self._hinted[at] for at in places if at in self._hinted), None)
        if hint and hint.slot and not any(it.places[0] in hint.places for it in terms):
            slot = account.slots[hint.slot]
            is_features = slot.multiple and is_listed("feature_lists", slot.spoken_name.split()[-1], account.language)
            is_own = is_features or account.was_asked(slot.name) or account.evidence(slot.name)
            if (is_own or not is_quality) and (hint.value not in slot.values or set(places) <= set(hint.places)):
                terms.append(replace(hint, phrase=""))
                return True
        if is_quality or tag.is_refused or tag.question or account.is_booking:
            return False
        after = [at for at in range(places.stop, len(self._tags)) if self._tags[at].clause == tag.clause]
        is_head = not after or self._tags[after[0]].kind in ("function", "ordinary", "number")
        maker = next((it for it in (*terms, *account.anchors) if self._comes_before_model(it, places)), None)
        is_all = not (terms or account.values or account.held or account.requests or unknown[1:] or account.belief.act)
        is_all &= all(self._tags[at].kind in ("ordinary", "function") for at in after) and not any(
            it.is_aside for it in self._tags
        )
        is_all &= not account.turn.before.doubted and not any(at in account.nouns for at in range(places[0]))
        if not (tag.lead in ("name", "topic") or (maker and is_head) or is_all):
            return False
        if maker and maker in terms:
            terms.remove(maker)
            places = range(maker.places[0], places.stop)
        terms.append(Term(places, self._phrase(places)))
        return True

    def _comes_before_model(self, term: Term, places: range) -> bool:
        """As a brand does, or the first part of a name."""
        account = self._account
        if term.places.stop != places[0] or self._tags[term.places[0]].clause != self._tags[places[0]].clause:
            return False
        if term in account.anchors:
            brands = attributes_of(account.turn.schema)[account.domain.name].named("brand")
            return term.slot in [it.name for it in brands]
        return term.slot is not None and bool(term.phrase)

    def _whole_feature(self, places: range, terms: list[Term]) -> range:
        """In "with wheelchair access", the "access" that some cell has is not what was asked for."""
        for term in [it for it in terms if it.places[0] == places.stop or it.places.stop == places[0]]:
            tag, found = self._tags[term.places[0]], self._find(term.phrase, in_prose=False)
            is_value = any(is_whole(term.phrase, cell) for it in found.values() for cell in it.cells)
            is_loose = not found or tag.lead == "feature" or tag.question
            if is_loose and not is_value and not term.slot and tag.clause == self._tags[places[0]].clause:
                terms.remove(term)
                places = range(min(places[0], term.places[0]), max(places.stop, term.places.stop))
        return places


def _runs(places: set[int], account: Account) -> Iterator[range]:
    """The stretches of neighbouring words in one clause."""
    tags = account.tags

    def joins(at: int) -> bool:
        return at - 1 in places and at in places and tags[at].clause == tags[at - 1].clause

    for first in (at for at in sorted(places) if not joins(at)):
        yield range(first, next(at for at in range(first + 1, len(tags) + 1) if not joins(at)))
