"""The tags of a Chinese request, whose words are not spaced and whose questions keep the order of a statement."""

import re
from collections.abc import Iterable
from functools import cached_property

from slotwise.language.segmentation import Segment, segments
from slotwise.language.tagging import Kind, Question, Request

# In jieba's notation: pronouns, adverbs, prepositions, conjunctions, particles and measure words.
_GRAMMATICAL = re.compile("[rdpcuyeoq].?")
_VERB_OR_TIME = re.compile("[vtsz].?|ad")
_PROPER = re.compile("n[rstz].*")
# Their phrases are no cues, and so may be sought in the table.
_CONTENT_LISTS = ("attributive", "free", "free_flags", "feature_lists", "mixed_rows", "loose_ends", "place")
_SHORTEST_NAME = 3  # The dictionary takes many shorter words for people's names.
_LONGEST_TERSE = 6
_CLAUSES_OF_A_STORY = 3


class ChineseRequest(Request):
    """Each character has a tag, which is that of the word it is in.

    `names` are the spans of the text that a table has as values. No cue is read within one: 霸王别姬 refuses nothing.
    """

    def __init__(self, text: str, language: str, names: Iterable[tuple[int, int]] = ()) -> None:
        self._name_spans = list(names)
        super().__init__(text, language)

    @cached_property
    def segments(self) -> list[Segment]:
        """The word that each character is in."""
        names = {self.within(*span) for span in self._name_spans}
        found = segments(
            self.text, [tag.word for tag in self.tags], set(filter(self._may_be_name, names)), self.is_listed
        )
        return [segment for segment in found for _ in segment.places]

    def spans(self, cue: str | Iterable[str]) -> list[tuple[int, int]]:
        found = ((span, self.within(*span)) for span in super().spans(cue))
        return [span for span, places in found if places and self.is_whole(places) and not self.is_name(places[0])]

    def is_whole(self, places: range) -> bool:
        first, last = self.segments[places[0]], self.segments[places[-1]]
        cut = [
            *([first] if first.places.start < places.start else []),
            *([last] if last.places.stop > places.stop else []),
        ]
        return all(self.tags[it.places[0]].kind != "content" for it in cut)

    def may_be_value(self, places: range) -> bool:
        """A lone character must be a word by itself: the 周 of 下周 is nobody's surname."""
        return self.is_whole(places) and (len(places) > 1 or self.segments[places[0]].places == places)

    def is_listed(self, places: range) -> bool:
        """Return whether the word lists have these characters, as one word or as a cue."""
        words, folded = self._key(places), self.folded(places)
        is_unbroken = not any(self._gap_before(at) for at in places[1:])
        is_known = words in self._own.kinds or words in self._own.matters or self._is_cue(folded)
        is_known |= (folded,) in self._own.kinds or folded in self.phrases("free")
        return is_unbroken and (is_known or folded in self._lists.function_words)

    def folded(self, places: range) -> str:
        """Return the words in simplified characters, and their numbers in digits."""
        return "".join(self._key(places))

    def is_name(self, at: int) -> bool:
        return self.segments[at].part == "name"

    def is_proper(self, places: range) -> bool:
        """Return whether the dictionary has the words as the name of a place or a person."""
        own, part = self.segments[places[0]]
        return own == places and bool(_PROPER.fullmatch(part)) and (part == "ns" or len(places) >= _SHORTEST_NAME)

    def is_noun(self, at: int) -> bool:
        return not self.segments[at].part.startswith(("v", "a"))

    def may_refuse(self, at: int) -> bool:
        """Where the clause has a refusal that the lists know, it refuses just what they say."""
        places = [it for it, tag in enumerate(self.tags) if tag.clause == self.tags[at].clause]
        clause, tags = range(places[0], places[-1] + 1), self.tags[places[0] : places[-1] + 1]
        has_negation = any(tag.word.text in self._lists.negations and tag.kind != "content" for tag in tags)
        is_read = self._refusals(clause) or any(tag.is_refused or tag.question for tag in tags)
        return self.tags[at].is_refused or (
            has_negation and not (is_read or self.has("not_refusing") or self.is_denial)
        )

    def is_incidental(self, at: int) -> bool:
        """Return whether a word says what someone does, or when, in a message that tells a story too."""
        is_chatty = any(tag.is_aside for tag in self.tags) or self.has("narrating")
        return is_chatty and bool(_VERB_OR_TIME.fullmatch(self.segments[at].part))

    def is_plainly_refused(self, at: int) -> bool:
        tag = self.tags[at]
        return tag.is_refused and not (tag.question or tag.is_aside)

    @property
    def is_denial(self) -> bool:
        return self.has("denying")

    def _key(self, places: range) -> tuple[str, ...]:
        return tuple(self.tags[at].word.text for at in places)

    def _is_cue(self, folded: str) -> bool:
        lists = self._lists
        own = {name: it for name, it in self._own.cues.items() if name not in _CONTENT_LISTS or len(folded) == 1}
        books = (own, lists.cues, lists.bounds_before, lists.bounds_after, lists.amount_cues)
        return any(folded in phrases for book in books for phrases in book.values())

    def _may_be_name(self, places: range) -> bool:
        """A value such as 其他 or 推荐 is more often just that word."""
        folded = self.folded(places)
        is_unit = (folded,) in self._own.kinds
        return len(places) > 1 and not (is_unit or self._is_cue(folded) or folded in self.phrases("seldom_values"))

    def _mark_words(self) -> None:
        for places, part in dict.fromkeys(self.segments):
            kind, matters = self._kind_of(places, part), self._own.matters.get(self._key(places), frozenset())
            for tag in self.tags[places.start : places.stop]:
                is_number = tag.kind == "number" and (kind != "content" or len(places) == 1) and part != "listed"
                tag.kind, tag.matters = "number" if is_number else kind, matters

    def _kind_of(self, places: range, part: str) -> Kind:
        key, kinds = self._key(places), self._own.kinds
        if part == "listed":
            if self.folded(places) in self._lists.function_words:
                return "function"
            is_content = self.folded(places) in self.phrases("free") or not self._is_cue(self.folded(places))
            return kinds.get(key) or kinds.get((self.folded(places),)) or ("content" if is_content else "ordinary")
        if part == "name" or len(places) == 1:
            return "content"
        # The dictionary has 想看 and 找个 as verbs, and 两百元 and 几套 as numerals.
        known = (self.is_listed(range(at, at + 1)) or (part == "m" and self.tags[at].kind == "number") for at in places)
        is_made_up = part[0] in "vlma" and all(known)
        # So are 十万人 and 几星, whatever it takes them for.
        is_counting = self.tags[places[0]].kind == "number" or self.folded(places[:1]) in self.phrases("asking_how")
        is_made_up |= is_counting and self.folded(places[1:]) in self.phrases("counters")
        return "ordinary" if is_made_up or _GRAMMATICAL.fullmatch(part) else "content"

    def _is_after_pause(self, at: int) -> bool:
        """People type a space for a comma, but also around a number or an English word."""
        last, tag = self.tags[at - 1 : at + 1]
        is_chinese = not (self.text[last.word.start].isascii() or self.text[tag.word.start].isascii())
        is_spaced = self._gap_before(at).isspace() and (is_chinese or (last.kind, tag.kind) == ("content", "number"))
        return self.segments[at].places.start == at and (is_spaced or super()._is_after_pause(at))

    def _asks(self, clause: range) -> bool:
        return bool(self._found("asking_how", clause) or self._found("asking_what", clause) or self._choices(clause))

    def _choices(self, clause: range) -> set[int]:
        """The 不 of 难不难, which asks and does not refuse."""
        texts = [tag.word.text for tag in self.tags]
        return {at for at in clause[1:-1] if texts[at] in ("不", "没") and texts[at - 1] == texts[at + 1] != "有"}

    def _question(self, clause: range) -> Question:
        if self._found("asking_how", clause, ["not_asking"]):
            return "how"
        is_search = self._found("not_asking", clause) and not self._found("that_row", clause)
        is_asked = self._asks(clause) or self._found("not_asking", clause)
        return "what" if is_asked and not is_search else ""

    def _refusals(self, clause: range) -> set[int]:
        bare = {it.stop for it in self._found("refusing_next", clause) if it.stop in clause}
        stops = super()._refusals(clause) | {at for at in bare if self.tags[at].kind == "content"}
        choices = self._choices(clause)
        return {at for at in stops if choices.isdisjoint((at - 1, at - 2))}

    def _refused_afterwards(self, clause: range) -> range:
        """Only the words nearest the cue: 美国的恐怖片就算了."""
        leading = self._found("refusing", clause)  # 不要 refuses backwards only at the end of its clause.
        cues = self._found("refusing_after", clause, ["not_refusing"])
        last = max((at for at in clause if self.tags[at].kind != "function"), default=0)
        cue = next((it for it in cues if it not in leading or it.stop > last), None)
        if cue is None or self._refusals(range(clause.start, cue.start)):
            return range(0)
        content = [at for at in range(clause.start, cue.start) if self.tags[at].kind == "content"]
        ends = (it.stop for it in self._found("refusal_ends", clause) if content and it.stop <= content[-1])
        return range(max(ends, default=clause.start), cue.start)

    def _mark_clause(self, number: int, clause: range) -> None:
        super()._mark_clause(number, clause)
        for cue in self._found("lacking", clause):  # The 含 of 不含早餐 may be part of a column's name.
            self.tags[cue[-1]].is_refused = len(cue) > 1 and cue.stop in self._refusals(clause)
        for at in clause if self._is_indifferent(clause) else ():
            self.tags[at].is_dropped, self.tags[at].question = True, ""
        for at in self._refused_twice(clause):
            self.tags[at].is_refused = False
        for at in filter(self.is_joined, clause) if self.has("either") else ():
            self.tags[at].is_alternative = True
        for cue in self._found("name", clause):  # Any words may be in a name: 名字里带小王的.
            for at in range(cue.stop, clause.stop):
                is_past_it = at > cue.stop and (self._gap_before(at) or self._found("name_ends", range(at, at + 1)))
                if is_past_it or self.tags[at].kind == "function":
                    break
                self.tags[at].kind = "content"

    def _is_indifferent(self, clause: range) -> bool:
        """As in 几星都可以 and 停车场有没有都行."""
        asking = [it for cue in ("asking_how", "asking_what", "asking_if_has") for it in self._found(cue, clause)]
        return any(it.stop <= cue.start for it in asking for cue in self._found("will_do", clause))

    def _refused_twice(self, clause: range) -> range:
        """Both 不要没电梯的 and 没电梯的不要 ask for one."""
        lack = next(iter(self._found("lacking", clause, ["not_refusing"])), None)
        if lack is None or lack.stop not in self._refusals(clause):
            return range(0)
        is_last = any(it.stop == clause.stop and it.start > lack.stop for it in self._found("refusing_after", clause))
        return range(lack.start, clause.stop) if is_last or self.is_after("refusing", lack.start) else range(0)

    def _mark_asides(self, clauses: list[range]) -> None:
        """Beside a story, a short clause is still a search: 我要带孩子, 北京."""
        super()._mark_asides(clauses)
        is_chatty = len(clauses) >= _CLAUSES_OF_A_STORY and self.has("narrating")
        for clause in clauses:
            if is_chatty and not (self._found("wanting", clause) or self._asks(clause)):
                for at in clause:
                    self.tags[at].is_aside = True
            for cue in self._found("for_whom", clause):  # 给上初中的儿子
                whom = next((it.start for it in self._found("narrating", clause) if it.start >= cue.stop), cue.stop)
                for at in range(cue.stop, whom):
                    self.tags[at].is_aside = True
            is_terse = len(clause) <= _LONGEST_TERSE and any(self.is_name(at) for at in clause)
            is_terse &= not self._found("narrating", clause)
            is_refusal = self._refusals(clause) or self._refused_afterwards(clause) or self._found("dropping", clause)
            if (is_terse or is_refusal) and not self._found("past", clause):
                for at in clause:
                    self.tags[at].is_aside = False
