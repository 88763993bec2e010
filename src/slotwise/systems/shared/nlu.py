"""System acts and SLU hypotheses for the systems that read them. A turn's own are used if it has them.

Otherwise they are derived here from the text, by the schema's lexicon and the language's word lists. These are plain
rules, far weaker than a trained parser; docs/classic.md states them.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache

from slotwise.corpora.delexicalisation.cues import SENTENCE_END, slot_cues
from slotwise.dialogue import DONTCARE, DialogueAct, Scalar, Schema, Turn
from slotwise.dialogue.spoken import hypotheses, with_slots_named
from slotwise.language.cues import is_negated
from slotwise.language.mentions import Mention, MentionFinder
from slotwise.language.normalise import normalise
from slotwise.language.wordlists import one_of, word_lists
from slotwise.language.words import fold_text

Acts = tuple[DialogueAct, ...]

_CACHED_TEXTS = 1 << 16
_MOST_HYPOTHESES = 10
_NEGATION_REACH = 3  # Words.
_CLAUSE_END = re.compile(r"[.,;!?](?:\s|$)")
_QUALITIES = ("exact", "in_unit", "quantity", "near", "partial")


class RuleNLU:
    """Reads the dialogue acts of a turn over one schema. `rule_nlu(schema)` returns a cached one."""

    def __init__(self, schema: Schema) -> None:
        self.finder = MentionFinder(schema, _CACHED_TEXTS)
        self._language = schema.language
        lists = word_lists(schema.language)
        self._negations = lists.negations
        self._cues = {act: re.compile(rf"(?<!\w){one_of(cues)}") for act, cues in lists.act_cues.items()}
        self._asked = {key: cues.asked for key, cues in slot_cues(schema).items()}
        self._known = {key: {normalise(it): it for it in slot.values} for key, slot in schema.slots.items()}
        self._system_acts = lru_cache(_CACHED_TEXTS)(self._read_system)
        self._user_acts = lru_cache(_CACHED_TEXTS)(self._read_user)

    def system_acts(self, turn: Turn) -> Acts:
        return self._system_acts(turn.system) if turn.system_acts is None else turn.system_acts

    def slu(self, turn: Turn, asr_weight: float = 0) -> list[tuple[Acts, float]]:
        """The user's acts, likeliest first. "Any will do" has been given the slot that the system asked about.

        Where a turn has both SLU and ASR hypotheses, acts derived from the latter get `asr_weight` of the probability.
        """
        derived = 1 if not turn.slu else asr_weight if turn.asr else 0
        given = [(acts, (1 - derived) * probability) for acts, probability in turn.slu if derived < 1]
        for text, weight in hypotheses(turn, _MOST_HYPOTHESES) if derived else ():
            given.append((self._user_acts(text, turn.local_now), derived * weight))
        merged: defaultdict[Acts, float] = defaultdict(float)
        for acts, probability in given:
            merged[tuple(with_slots_named(acts, self.system_acts(turn)))] += probability
        return sorted(merged.items(), key=lambda pair: -pair[1])

    def value_of(self, act: DialogueAct) -> Scalar | None:
        """An act's value with its slot's type and spelling. None if it has none that a state could hold."""
        slot = self.finder.schema.slots.get(act.slot)
        if slot is None or not slot.informable or not act.value:
            return None
        form = normalise(act.value)
        if form == DONTCARE:
            return DONTCARE
        if slot.type == "number":
            number = float(form) if re.fullmatch(r"-?\d{1,15}(\.\d+)?", form) else None
            return int(number) if number is not None and number.is_integer() else number
        return self._known[act.slot].get(form, act.value)

    def _read_system(self, text: str) -> Acts:
        return tuple(dict.fromkeys(act for sentence in SENTENCE_END.split(text) for act in self._of_system(sentence)))

    def _of_system(self, sentence: str) -> Iterator[DialogueAct]:
        values = self._values(sentence, None)
        named = [key for key in self._slots_named(sentence) if key not in values]
        if not sentence.rstrip().endswith(("?", "？")):
            words = re.findall(r"\w+", fold_text(sentence, self._language))
            act = "inform" if self._negations.isdisjoint(words) else "canthelp"
            yield from (DialogueAct(act, key, str(it.entry.value)) for key, found in values.items() for it in found)
            yield from (DialogueAct("inform", key) for key in named if act == "inform")
            return
        for key, found in values.items():
            is_choice = len({mention.entry.value for mention in found}) > 1
            yield DialogueAct("request", key) if is_choice else DialogueAct("confirm", key, str(found[0].entry.value))
        yield from (DialogueAct("request", key) for key in named if self.finder.schema.slots[key].informable)

    def _read_user(self, text: str, now: datetime | None) -> Acts:
        values, acts = self._values(text, now), []
        for key, found in values.items():
            for mention in found:
                is_denied = is_negated(text, mention.start, self._language, _NEGATION_REACH)
                acts.append(DialogueAct("deny" if is_denied else "inform", key, str(mention.entry.value)))
        slots = self.finder.schema.slots
        for clause in _CLAUSE_END.split(text):
            folded = fold_text(clause, self._language)
            shown = [act for act, cue in self._cues.items() if cue.search(folded)]
            named = [key for key in self._slots_named(clause) if key not in values]
            acts += [DialogueAct(act) for act in shown if act != DONTCARE]
            freed = [key for key in named if slots[key].informable] if DONTCARE in shown else []
            if DONTCARE in shown and (freed or not values):
                acts += [DialogueAct("inform", key, DONTCARE) for key in freed or [""]]
            # A user who gives values and names a slot ("a cheap place for food") is seldom asking about that slot.
            asked = [key for key in named if slots[key].requestable and not (slots[key].informable and values)]
            acts += [DialogueAct("request", key) for key in asked if key not in freed]
        return tuple(dict.fromkeys(acts))

    def _values(self, text: str, now: datetime | None) -> dict[str, list[Mention]]:
        """Each slot's mentions of the best quality found. Of slots that share words, one that is named has them."""
        mentions = [it for it in self.finder.mentions(text, now) if it.entry.kind == "value" and not it.nested]
        by_slot: defaultdict[str, list[Mention]] = defaultdict(list)
        for quality in _QUALITIES:
            settled = set(by_slot)
            taken = {(it.start, it.end) for found in by_slot.values() for it in found}
            for mention in mentions:
                key = self.finder.keys[mention.entry.number]
                if mention.origin == quality and key not in settled and (mention.start, mention.end) not in taken:
                    by_slot[key].append(mention)
        named = set(self._slots_named(text))
        owned = {(it.start, it.end) for key in named for it in by_slot.get(key, ())}
        kept = {
            key: [it for it in found if key in named or (it.start, it.end) not in owned]
            for key, found in by_slot.items()
        }
        return {key: found for key, found in kept.items() if found}

    def _slots_named(self, text: str) -> list[str]:
        found = {it.entry.number for it in self.finder.mentions(text, None) if it.entry.kind == "slot"}
        return [key for number, key in enumerate(self.finder.keys) if number in found or self._asked[key].search(text)]


rule_nlu = lru_cache(maxsize=32)(RuleNLU)
