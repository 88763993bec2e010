"""The acts of a delexicalised reply, for corpora that label none."""

import re
from collections.abc import Iterator, Mapping, Sequence

from slotwise.corpora.delexicalisation.cues import PLACEHOLDER, SENTENCE_END, SlotCues, phrasebook, words
from slotwise.dialogue import DialogueAct, Schema

_WITHOUT_DOMAIN = ("reqmore", "bye", "welcome")


class ActReader:
    def __init__(self, schema: Schema, cues: Mapping[str, SlotCues]) -> None:
        book = phrasebook()
        self._question = re.compile(book["question"])
        self._offer = words(book["offer"])
        self._acts = {act: words(pattern) for act, pattern in book["acts"].items()}
        self._askable = {
            domain.name: {
                key: cues[key].asked
                for slot in domain.slots
                if slot.informable and (key := f"{domain.name}.{slot.name}")
            }
            for domain in schema.domains
        }

    def read(self, reply: str, informed: Sequence[str], domain: str) -> tuple[DialogueAct, ...]:
        """`informed` has the `domain.slot` of each placeholder."""
        acts = [DialogueAct("inform", "" if key.startswith(".") else key) for key in informed]
        for sentence in SENTENCE_END.split(reply):
            acts += self._sentence_acts(sentence, domain)
        return tuple(dict.fromkeys(acts))

    def _sentence_acts(self, sentence: str, domain: str) -> Iterator[DialogueAct]:
        requested = self._requested(sentence, domain)
        yield from (DialogueAct("request", key) for key in requested)
        acts = [act for act, pattern in self._acts.items() if pattern.search(sentence)]
        for act in acts:
            # "What day shall I book?" takes the booking as agreed, and "it was not booked" books nothing.
            if not ((act == "offerbook" and requested) or (act == "book" and "nobook" in acts)):
                yield DialogueAct(act, "" if act in _WITHOUT_DOMAIN else domain)

    def _requested(self, sentence: str, domain: str) -> list[str]:
        if not self._question.search(sentence) or self._offer.search(sentence):
            return []
        bare = PLACEHOLDER.sub("_", sentence)
        return [
            key
            for key, asked in self._askable.get(domain, {}).items()
            if asked.search(bare) and f"[{key.partition('.')[2]}]".lower() not in sentence
        ]
