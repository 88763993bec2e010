"""Labels that look wrong, after the four kinds of annotation noise in Hosseini-Asl et al. (2020). They are guesses."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from rapidfuzz import fuzz, process

from slotwise.analysis.mistakes import GENERIC, Judged
from slotwise.corpora import Corpus
from slotwise.dialogue import Dialogue, Scalar, Turn, Value
from slotwise.language.cues import Cues
from slotwise.language.mentions import Mention, MentionFinder
from slotwise.language.normalise import normalise

Noise = Literal["no support in the text", "stated but unlabelled", "misspelt", "one of several options"]

_NEARLY = 85  # Of 100.
_LONGEST_GAP = 20  # Characters between two options.


class Suspect(NamedTuple):
    kind: Noise
    slot: str
    value: Value


class Inspector:
    def __init__(self, corpus: Corpus) -> None:
        self._corpus, self._finder = corpus, MentionFinder(corpus.schema, cache_size=256)
        self._listed = {key: set(map(self._form, slot.values)) for key, slot in corpus.schema.slots.items()}

    def suspects(self, dialogue: Dialogue, judged: Judged) -> Iterator[Suspect]:
        turns = dialogue.turns[: judged.number]
        for key in judged.updated:
            if not isinstance(value := judged.gold[key], dict) and (kind := self._fault(key, value, turns, judged)):
                yield Suspect(kind, key, value)
        labelled = {self._form(value) for value in judged.gold.values() if not isinstance(value, dict)}
        for key, mistake in judged.mistakes.items():
            guess = judged.predicted.get(key)
            if mistake.is_inherited or key in judged.gold or guess is None or isinstance(guess, dict):
                continue
            said = {self._form(it.entry.value) for it in self._plainly_said(key, judged.turn)}
            if self._form(guess) in said - labelled:
                yield Suspect("stated but unlabelled", key, guess)

    def _fault(self, key: str, value: Scalar, turns: Sequence[Turn], judged: Judged) -> Noise | None:
        form = self._form(value)
        if form in GENERIC:
            return None
        listed = self._listed.get(key, ())
        if (
            form not in listed
            and form.isalpha()
            and process.extractOne(form, listed, scorer=fuzz.ratio, score_cutoff=_NEARLY)
        ):
            return "misspelt"
        for one, other in pairwise(self._plainly_said(key, judged.turn)):
            options, gap = {self._form(it.entry.value) for it in (one, other)}, judged.turn.user[one.end : other.start]
            if len(options) == 2 and form in options and self._joins_options(gap):
                return "one of several options"
        # The newest text first, since that is mostly where it stands.
        texts = ((text, turn.local_now) for turn in turns[::-1] for text in (turn.user, turn.system))
        for text, now in texts:
            if form in normalise(text) or any(
                self._form(it.entry.value) == form for it in self._finder.mentions(text, now)
            ):
                return None
        return "no support in the text"

    def _joins_options(self, gap: str) -> bool:
        return len(gap) <= _LONGEST_GAP and Cues(gap, self._corpus.schema.language).has("either")

    def _plainly_said(self, key: str, turn: Turn) -> list[Mention]:
        values = (it for it in self._finder.mentions(turn.user, turn.local_now) if it.entry.kind == "value")
        own = (it for it in values if not it.nested and self._finder.keys[it.entry.number] == key)
        return sorted((it for it in own if it.origin in ("exact", "quantity", "in_unit")), key=lambda it: it.start)

    def _form(self, value: Scalar) -> str:
        return normalise(value, self._corpus.spellings)
