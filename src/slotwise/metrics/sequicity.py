"""Replies scored by the rules of Sequicity's released scorer. docs/scoring.md lists where they are lenient."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property, lru_cache

from slotwise.corpora import CHOICE, Corpus, Delexicaliser
from slotwise.dialogue import Labels, Scalar, Slot, State, flatten, scalars
from slotwise.metrics import entities
from slotwise.metrics.bleu import word_counts
from slotwise.metrics.pairing import Pair
from slotwise.metrics.replies import OWN_REFERENCES, ReplyScores
from slotwise.metrics.result import Counted, bootstrap

# As the Penn Treebank splits words: "you 're", "do n't".
_WORD = re.compile(r"\[[^][]+\]|(?<=\w)(?:n't|'[a-z]{1,2})\b|\w+?(?=n't\b)|\w+(?:[-:.]\w+)*|\S")
_ENDING = re.compile(r"(?<=\])\w+")

_KVRET = {"navigate", "schedule", "weather"}
_PLURAL = re.compile(r"(?<=[a-z][a-rt-z])s$")
_VAGUE = ("activity", "appointment", "restaurant", "week", "next", "or", "the", "few", "temperature", "weather")
_FORGIVEN = ("temperature", "week", "est ", "quick", "reminder", "near")


def score_sequicity(corpus: Corpus, pairs: Sequence[Pair]) -> ReplyScores:
    rules = rules_for(corpus)
    counts = []
    for dialogue, prediction in pairs:
        known = [at for at, labels in enumerate(dialogue.labels) if labels.response is not None]
        gold = [(dialogue.labels[at].state or {}, rules.reference(dialogue.labels[at])) for at in known]
        given = [(prediction.turns[at].state, prediction.turns[at].response or "") for at in known]
        domain = next((labels.domain for labels in dialogue.labels if labels.domain), None)
        counts.append(rules.counts(domain, *([(_values(state), text) for state, text in it] for it in (gold, given))))
    return ReplyScores(bootstrap(Counted(counts, entities.figures)), {}, OWN_REFERENCES)


def _values(state: State) -> str:
    return " ".join(str(item) for value in flatten(state).values() for item in scalars(value)).lower()


@lru_cache(maxsize=4)
def rules_for(corpus: Corpus) -> "Rules":
    return (KvretRules if {domain.name for domain in corpus.schema.domains} == _KVRET else Rules)(corpus)


class Rules:
    """CamRest's, which serve any other corpus too."""

    def __init__(self, corpus: Corpus) -> None:
        self._delexicaliser = Delexicaliser(corpus.schema, corpus.tables)
        self._slots = corpus.schema.slots
        self.listed = {
            (key, " ".join(self.words(str(wording))))
            for key, slot in self._slots.items()
            if slot.informable
            for wording in self.wordings(slot)
        }
        self._values = {value for _, value in self.listed}
        self._replacements = [
            (key.partition(".")[0], re.compile(rf"(?<!\S){re.escape(value)}\w*"), name)
            for key, value in sorted(self.listed, key=lambda pair: (-len(pair[1]), pair))
            if value and (name := self.placeholder(key, value))
        ]
        self._wrapped = lru_cache(maxsize=1 << 15)(self._wrap)

    def counts(
        self, domain: str | None, gold: Sequence[tuple[str, str]], predicted: Sequence[tuple[str, str]]
    ) -> list[int]:
        """A dialogue's counts, from each turn's belief span and reply."""
        replies = [[self._wrapped(reply, domain) for _, reply in turns] for turns in (gold, predicted)]
        said = [
            [
                entities.Said(self.constraints(self.words(span)), self.kinds(reply, domain))
                for (span, _), reply in zip(turns, wrapped, strict=True)
            ]
            for turns, wrapped in zip((gold, predicted), replies, strict=True)
        ]
        return entities.counts(said[0], said[1], self.same) + word_counts(replies[1], replies[0])

    def reference(self, labels: Labels) -> str:
        """What the user could have asked for stays as words here, since `counts` replaces it on both sides alike."""
        return self._delexicaliser.reply(
            labels.response or "",
            labels.domain,
            labels.state or {},
            lambda key, _: key not in self._slots or self._slots[key].informable,
        )

    def words(self, text: str) -> list[str]:
        return _WORD.findall(_ENDING.sub("", text.lower().replace("’", "'")))

    def wordings(self, slot: Slot) -> Iterable[Scalar]:
        return slot.values

    def placeholder(self, key: str, value: str) -> str | None:
        """What replaces a slot's value in a reply, if anything does."""
        return key.partition(".")[2]

    def kinds(self, reply: Iterable[str], domain: str | None) -> set[str]:
        """A placeholder counts up to its first underscore."""
        return {word[1:-1].partition("_")[0] for word in reply if word[0] == "[" != word} - {CHOICE}

    def constraints(self, span: Sequence[str]) -> set[str]:
        """Only a word that is a whole value counts, so "modern european" is "european" and "sri lankan" is nothing."""
        return self._values.intersection("moderate" if word == "moderately" else word for word in span)

    def same(self, gold: Collection[str], predicted: Collection[str]) -> bool:
        return gold == predicted

    def _wrap(self, reply: str, domain: str | None) -> list[str]:
        text = " ".join(self.words(reply))
        for owner, value, name in self._replacements:
            if domain in (None, owner):
                text = value.sub(f"[{name}]".replace("\\", "\\\\"), text)
        return ["<go>", *text.split(), "</s>"]


class KvretRules(Rules):
    def words(self, text: str) -> list[str]:
        """In place of WordNet's lemmas, a final s is dropped."""
        return [_PLURAL.sub("", word) for word in super().words(text)]

    def wordings(self, slot: Slot) -> Iterable[Scalar]:
        return (*slot.values, *slot.synonyms)

    def placeholder(self, key: str, value: str) -> str | None:
        """A forecast's weekday stays a word, and its other days have a placeholder of their own."""
        if key == "weather.date":
            return None if ("schedule.date", value) in self.listed else "weekly_time"
        return super().placeholder(key, value)

    def kinds(self, reply: Iterable[str], domain: str | None) -> set[str]:
        return super().kinds(reply, domain) - ({"date"} if domain == "weather" else set())

    def constraints(self, span: Sequence[str]) -> set[str]:
        """Each word stands for the first entity, in alphabetical order, that it resembles."""
        found: set[str] = set()
        for word in sorted(set(span).difference(_VAGUE)):
            if not any(word in entity.split() for entity in found):
                found.update([entity for entity in self._entities if _resembles(word, entity)][:1])
        return found

    def same(self, gold: Collection[str], predicted: Collection[str]) -> bool:
        unmatched = [
            value
            for these, those in ((gold, predicted), (predicted, gold))
            for value in these
            if not any(_resembles(value, other) for other in those)
        ]
        return bool(predicted) and all(any(part in value for part in _FORGIVEN) for value in unmatched)

    @cached_property
    def _entities(self) -> list[str]:
        return sorted({value for key, value in self.listed if self.placeholder(key, value) != "weekly_time"})


def _resembles(one: str, other: str) -> bool:
    these, those = one.split(), other.split()
    return one in other or other in one or these[0] == those[0] or these[-1] == those[-1]
