"""Finding a Chinese message's words in the cells, which also show where its words begin and end."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

from slotwise.dialogue import DONTCARE, Slot
from slotwise.language.chinese_tagging import ChineseRequest
from slotwise.language.segmentation import is_in_dictionary
from slotwise.language.tagging import group_of, is_listed
from slotwise.language.words import UNSPACED, simplified
from slotwise.pipeline.grounding.account import Account, Term
from slotwise.pipeline.grounding.terms import TermFinder
from slotwise.pipeline.state import TurnState
from slotwise.tables import SqlDatabase
from slotwise.tables.index import Found, TextIndex, is_whole

_RUN = re.compile(rf"[{UNSPACED}][{UNSPACED}\d]*")
_SPACE_IN_CHINESE = re.compile(f"(?<=[{UNSPACED}]) (?=[{UNSPACED}])")
_SHORTEST_TYPO = _LONGEST_FEATURE = 3
_LONGEST_NAME = 16
_SEARCHED_CHARACTERS = 200


def chinese_request(turn: TurnState, database: SqlDatabase) -> ChineseRequest:
    """Return the message's tags, with each of the tables' values as one word."""
    text, finder = turn.heard.user, turn.finder
    names = [
        (start, end)
        for (kind, number, _), origin, start, end, _ in finder.mentions(text, turn.now)
        if kind == "value" and origin == "exact" and finder.slots[number].type == "string"
    ]
    for domain in turn.schema.domains:
        slots = {it.name: it for it in domain.slots if it.informable or it.names_row}
        names += _parts_of_cells(text, database.index(domain.name), slots)
    return ChineseRequest(text, turn.schema.language, names)


def _parts_of_cells(text: str, index: TextIndex, slots: dict[str, Slot]) -> Iterator[tuple[int, int]]:
    """Where the text has what a cell sets apart, as 千与千寻 is in "千与千寻 Spirited Away"."""
    for run in _RUN.finditer(text[:_SEARCHED_CHARACTERS]):
        for start in range(*run.span()):
            for end in range(start + 2, min(start + _LONGEST_NAME, run.end()) + 1):
                if not (found := index.find(said := text[start:end])):
                    break
                cells = ((slots[it], cell) for it in found if it in slots for cell in found[it].cells)
                if any(_is_a_part(simplified(said), simplified(cell), slot) for slot, cell in cells):
                    yield start, end


def _is_a_part(said: str, cell: str, slot: Slot) -> bool:
    """An advertisement's title has many clauses, of which none is a name."""
    runs = _RUN.findall(cell)
    return said in runs and (not slot.names_row or len(said) * 2 >= sum(map(len, runs)))


def keep_unfreed(account: Account) -> None:
    """Chinese frees a column in few words, so the tracker is believed only if the message has one of them."""
    cues = ("dropping", "indifferent", "correcting", "refusing", "refusing_after", "no", "refusing_next")
    if account.belief.act not in ("restart", "undo") and not any(map(account.request.has, cues)):
        for slot, value in list(account.values.items()):
            if value == DONTCARE != account.shown.get(slot):
                account.put(slot, account.shown.get(slot))


def add_related_flags(account: Account) -> None:
    """Take 管早饭 for a column 含早餐, as its own name would be."""
    flags = [it.name for it in account.slots.values() if it.type == "boolean" and it.informable]
    for flag in (it for it in flags if it not in account.values and account.key(it) not in account.requests):
        words = {at for at in account.evidence(flag) - account.spent if account.tags[at].kind == "content"}
        words -= {at for it in account.mentions if it.origin == "exact" for at in it.places}
        words -= {at for it in flags if it != flag for at in account.evidence(it)}
        tags = [account.tags[at] for at in words]
        if tags and not any(it.is_aside or it.is_dropped or it.question == "how" for it in tags):
            account.put(flag, not any(it.is_refused for it in tags))
            account.spent |= words


class ChineseTermFinder(TermFinder):
    """A phrase is made of whole words, so that 罗斯 is not found for 俄罗斯."""

    _longest_phrase = _LONGEST_NAME

    def __init__(self, account: Account, request: ChineseRequest) -> None:
        self._request = request
        super().__init__(account)

    def find(self) -> tuple[list[Term], list[range]]:
        terms, unknown = super().find()
        for first, second in [it for it in pairwise(terms) if self._are_of_one_item(*it)]:
            terms = [it for it in terms if it not in (first, second)]
            unknown.append(range(first.places.start, second.places.stop))
        return terms, unknown

    def _are_of_one_item(self, first: Term, second: Term) -> bool:
        """A list that has 免费电话 and 收费停车位 does not have 免费停车."""
        account = self._account
        if self._tags[first.places[-1]].word.end != self._tags[second.places[0]].word.start:
            return False
        one, other = (self._find(it.phrase, in_prose=False) for it in (first, second))
        is_listed_apart = one.keys() == other.keys() and [account.slots[it].multiple for it in one] == [True]
        return is_listed_apart and not (self._request.is_name(first.places[0]) or account.is_value(first.places))

    @cached_property
    def _of_columns(self) -> set[int]:
        """The words that say which column is meant, as 门票 does beside a question about the price."""
        account = self._account
        busy = (it for it in account.slots if account.key(it) in account.requests or it in account.changed())
        price = account.domain.price
        return self._named.union(*map(account.evidence, [*busy, *([price.name] if price else [])]))

    def _is_open(self, at: int) -> bool:
        account, request, tag = self._account, self._request, self._tags[at]
        word = request.segments[at].places
        if at in account.spent or at in self._anchored or at in account.nouns or tag.kind in ("function", "ordinary"):
            return False
        if tag.kind == "number":
            is_counted = bool(self._unit_after(at)) or (tag.word.spelled and tag.word.end - tag.word.start > 1)
            is_article = tag.word.spelled and tag.word.text == "1"  # 一晚多少钱
            return (is_counted and not (tag.is_aside or is_article)) or super()._is_open(at)
        is_value = request.is_name(at) or account.is_value(word)
        if tag.is_aside:
            return is_value and self._is_still_meant(word)
        if at in self._of_columns:
            return account.is_value(word) and at not in self._named
        if tag.kind == "thing":
            return self._is_other_thing(word)
        after = self._tags[word.stop : word.stop + 1]
        is_object = all(it.clause != tag.clause or it.kind == "function" for it in after)
        return not request.is_incidental(at) or (is_object and bool(self._find(request.typed(word))))

    def _unit_after(self, at: int) -> range:
        units = (self._request.within(*it) for it in self._request.spans("counters"))
        return next((it for it in units if it.start == at + 1), range(0))

    def _is_still_meant(self, word: range) -> bool:
        """A story may give a value, as 冰箱里还有土豆 does, unless it is over or the request gives another."""
        account = self._account
        columns = {it for it in self._find(self._request.typed(word), in_prose=False) if not account.names_row(it)}
        return bool(columns) and not self._tags[word[0]].is_past and columns.isdisjoint(account.asked_columns)

    def _is_other_thing(self, word: range) -> bool:
        """Among hotels, 宾馆 is one more word for the rows, while 餐厅 is something that one may have."""
        account, typed = self._account, self._request.typed(word)
        own = group_of("kinds_of_row", account.domain.spoken_name, account.language)
        if simplified(typed) in own or len(word) == 1:
            return False
        is_mixed = is_listed("mixed_rows", account.domain.spoken_name, account.language)
        return is_mixed or (bool(own) and self._tags[word[0]].lead != "") or bool(self._find(typed, in_prose=bool(own)))

    def _mended(self, at: int) -> str:
        """The character that makes one of the table's names of those around it, as 骏 does for the 俊 of 宫崎俊."""
        typed, word = self._words[at], self._request.segments[at].places
        if typed.isascii():
            return super()._mended(at)
        if self._request.is_name(at) or (len(word) > 1 and self._find(self._request.typed(word))):
            return typed
        mended = set(self._other_characters(at))
        return mended.pop() if len(mended) == 1 else typed

    def _other_characters(self, at: int) -> Iterator[str]:
        """A word of the dictionary is no typo, and of three characters only a name that it has is worth mending."""
        request, start = self._request, self._tags[at].word.start
        text, word = simplified(request.text), request.segments[at].places
        beside = (text[max(start - 2, 0) : start], text[start + 1 : start + 3], text[start + 1 : start + 2])
        found = (it for said in beside if said for it in self._find(said, in_prose=False).values())
        for name in {name for it in found for cell in it.cells for name in _RUN.findall(simplified(cell))}:
            is_telling = len(name) > _SHORTEST_TYPO or (len(name) == _SHORTEST_TYPO and is_in_dictionary(name))
            for offset in range(min(len(name), start + 1)) if is_telling and len(word) < len(name) else ():
                said = text[start - offset : start - offset + len(name)]
                is_alike = said[:offset] + name[offset] + said[offset + 1 :] == name
                if is_alike and not name[offset].isdigit() and not self._find(said):
                    yield name[offset]

    def _phrase(self, places: range) -> str:
        """The first wording that the table has: as typed, with its numbers in digits, or another for the same thing."""
        typed = _SPACE_IN_CHINESE.sub("", super()._phrase(places))
        wordings = [typed, self._request.folded(places), *group_of("synonyms", typed, self._account.language)]
        in_brief = (it for it in wordings if self._find(it, in_prose=False))
        return next(in_brief, None) or next(filter(self._find, wordings), typed)

    def _has_open_ends(self, places: range) -> bool:
        request = self._request
        words = list(dict.fromkeys(request.segments[at].places for at in places))
        if words[0].start != places.start or words[-1].stop != places.stop:
            return False
        if len(words) == 1:
            if self._tags[places[0]].kind == "number" and len(places) == 1:
                return not (self._tags[places[0]].word.spelled or self._unit_after(places[0]))
            is_alone = not any(self._is_stray(at) for at in (places.start - 1, places.stop))
            return len(places) > 1 or self._words[places[0]].isascii() or self._account.is_value(places) or is_alone
        if not (self._may_end(words[0], words[1]) and self._may_end(words[-1], words[-2])):
            return False
        is_loose = any(len(it) > 1 and self._tags[it[0]].kind == "ordinary" for it in words)
        is_loose |= any(self._tags[at].kind == "function" for at in places)
        return (not is_loose or self._is_most_of_a_name(places)) and not self._is_sum_of_parts(places, words)

    def _is_stray(self, at: int) -> bool:
        """Whether a character is no word by itself, and so is a part of one that the dictionary lacks."""
        return at in self._open and len(self._request.segments[at].places) == 1 and not self._words[at].isascii()

    def _may_end(self, word: range, beside: range) -> bool:
        """An ordinary character may complete a word: 低楼层, 网易游戏, 3室2厅."""
        tag = self._tags[word[0]]
        if word[-1] in self._open or word[0] in self._anchored or (self._is_code(word[0]) and tag.kind == "number"):
            return True
        if word.start > beside.start and word == self._unit_after(beside[-1]):
            return self._tags[beside[-1]].kind == "number"
        if word[0] in self._account.nouns or tag.kind == "thing":
            return word.start > beside.start and self._is_most_of_a_name(range(beside.start, word.stop))
        if len(word) > 1:  # The phrase must then be most of a name.
            return tag.kind == "ordinary"
        is_modifier = word.start < beside.start and is_listed("modifiers", tag.word.text, self._account.language)
        return tag.kind == "ordinary" and (is_modifier or self._is_stray(beside[0]))

    def _is_most_of_a_name(self, places: range) -> bool:
        phrase = self._phrase(places)
        cells = (cell for it in self._find(phrase, in_prose=False).values() for cell in it.cells)
        return any(len(phrase) * 2 >= sum(map(len, _RUN.findall(cell))) for cell in cells)

    def _is_sum_of_parts(self, places: range, words: list[range]) -> bool:
        """北京数据分析 asks for a city and a subject, though some row may have the two side by side."""
        account = self._account
        whole = self._find(self._phrase(places))
        for word in (words[0], words[-1]):
            values = (it for it in account.mentions if it.places == word and it.origin == "exact")
            for slot, value, _, _ in (it for it in values if not account.names_row(it.slot) and it.slot not in whole):
                rest = self._request.typed(
                    range(word.stop, places.stop) if word is words[0] else range(places.start, word.start)
                )
                rows = account.database.meeting(account.domain.name, {slot: value, "*": {"contains": [rest]}})
                if (rest[1:] or self._is_stray(places.stop)) and any((rows >= it.rows).all() for it in whole.values()):
                    return True
        return False

    def _is_better_apart(self, places: range, inner: list[Term], found: dict[str, Found]) -> bool:
        return any(it.value is None for it in inner) and self._tags[places[0]].kind == "number"

    def _longest_from(self, first: int) -> Term | None:
        tag, word = self._tags[first], self._request.segments[first].places
        if (
            tag.question == "how"
            and tag.matters
            and not self._request.is_name(first)
            and not self._account.is_value(word)
        ):
            return None  # 首付多少 is no search for the rows that mention 首付.
        whole, core = super()._longest_from(first), self._core_of(first)
        is_plainer = core and whole and whole.places == word and not self._is_a_value(whole) and self._is_a_value(core)
        return core if is_plainer else whole or core

    def _is_a_value(self, term: Term) -> bool:
        found = self._find(term.phrase, in_prose=False).items()
        cells = (cell for column, it in found if not self._account.names_row(column) for cell in it.cells)
        return any(is_whole(term.phrase, it) for it in cells)

    def _core_of(self, first: int) -> Term | None:
        """The table may have a word without its ordinary ends: the 温泉 of 泡温泉, and the 科幻 of 科幻片."""
        account, request = self._account, self._request
        word = request.segments[first].places
        if word.start != first or first not in self._open or len(word) == 1:
            return None
        fronts = [0, *([1] if is_listed("loose_starts", self._words[first], account.language) else [])]
        ends = [it for it in (1, 2) if is_listed("loose_ends", request.typed(word[-it:]), account.language)]
        for core in (range(first + front, word.stop - end) for end in (0, *ends) for front in fronts):
            term = Term(word, self._phrase(core) if core else "")
            if core != word and self._find(term.phrase) and (len(core) > 1 or self._is_a_value(term)):
                return term
        return None

    def _is_loose_number(self, at: int, found: set[int]) -> bool:
        return super()._is_loose_number(at, found) and self._tags[at].kind == "number"

    def _is_worth_reporting(self, places: range, found: set[int]) -> bool:
        account, tag = self._account, self._tags[places[0]]
        if self._words[places[0]].isascii() and not self._unit_after(places[0]):
            return super()._is_worth_reporting(places, found)
        if tag.is_dropped or tag.is_aside or account.quiet.issuperset(places) or account.belief.act == "restart":
            return False
        is_pointed = tag.matters or tag.is_refused or self._with_hedge(Term(places, ""))
        is_alone = self._request.is_noun(places[0]) and (tag.lead == "feature" or len(self._open) == 1)
        return len(places) > 1 or bool(is_pointed) or is_alone or tag.kind == "number"

    def _whole_feature(self, places: range, terms: list[Term]) -> range:
        if self._tags[places[-1]].kind == "number" and (unit := self._unit_after(places[-1])):
            return range(places.start, unit.stop)
        return self._with_hedge(Term(places, "")) or super()._whole_feature(places, terms)

    def _is_absent_name(self, places: range, terms: list[Term], unknown: list[range]) -> bool:
        tag = self._tags[places[0]]
        hint = self._hinted.get(places[0])
        is_unfit = places != hint.places if hint else self._request.segments[places[0]].part.startswith("a")
        if is_unfit or self._with_hedge(Term(places, "")) or any(self._tags[at].kind == "number" for at in places):
            return False
        if self._request.is_proper(places) and not (tag.question or tag.is_refused or tag.lead == "feature"):
            terms.append(Term(places, self._phrase(places)))
            return True
        # A shop may have no 牛奶, but a table that says nothing of 包间 does not show that no restaurant has one.
        is_mixed = is_listed("mixed_rows", self._account.domain.spoken_name, self._account.language)
        is_feature = self._request.has("asking_if_has") and not (is_mixed or hint or tag.lead in ("name", "topic"))
        is_feature &= places[0] > 0 and len(places) <= _LONGEST_FEATURE and not self._words[places[0]].isascii()
        return not is_feature and super()._is_absent_name(places, terms, unknown)
