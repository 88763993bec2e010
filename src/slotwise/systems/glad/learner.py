"""GLAD's inputs: the utterance, the system's acts and the candidates, each spelt as words."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from slotwise.dialogue import DialogueAct
from slotwise.language.tokens import value_words, words_of
from slotwise.systems.classic.candidates import CandidatesLearner, Exchange, Sequences, slot_words
from slotwise.systems.classic.ontology import REQUEST, Ontology
from slotwise.systems.glad.config import GladConfig
from slotwise.systems.glad.network import GladNetwork
from slotwise.systems.learning import Material
from slotwise.systems.vectors import Vector, spelling_vector

START, END, SENTINEL = "<sos>", "<eos>", "<sentinel>"

# The paper's GloVe vectors are about this long.
_LENGTH = 7


class GladLearner(CandidatesLearner[GladConfig]):
    def __init__(self, config: GladConfig, materials: Sequence[Material], start: Path | None) -> None:
        super().__init__(config, materials, start)
        self._embedded = lru_cache(maxsize=1 << 16)(self._word_and_letters)
        self._values = lru_cache(maxsize=32)(self._value_sequences)
        self.adopt(GladNetwork(self.vectors.width + config.letter_width, config, len(self.ontology.groups)), start)

    def embed(self, word: str) -> Vector:
        return self._embedded(word)

    def inputs(self, exchanges: Sequence[Exchange], ontology: Ontology) -> tuple[object, ...]:
        # The sentinel is an act of every turn, to which attention can turn when no real one matters.
        numbers: dict[tuple[str, ...], int] = {(SENTINEL,): 0}
        rows = [
            {0, *(numbers.setdefault(_act_words(act, ontology), len(numbers)) for act in each.system_acts)}
            for each in exchanges
        ]
        most = max(map(len, rows))
        return (
            self.sequences([(START, *each.words, END) for each in exchanges]),
            self.sequences([(START, *words, END) for words in numbers]),
            self.tensor([sorted(row) + [-1] * (most - len(row)) for row in rows]),
            Sequences(*map(self.tensor, self._values(ontology))),
            list(ontology.groups.values()),
        )

    def _value_sequences(self, ontology: Ontology) -> Sequences:
        return self.sequences(
            [
                (REQUEST, "=", *slot_words(str(value), ontology), END)
                if slot == REQUEST
                else (*slot_words(slot, ontology), "=", *value_words(value), END)
                for slot, value in ontology.candidates
            ]
        )

    def _word_and_letters(self, word: str) -> Vector:
        letters = [spelling_vector(word, self.config.letter_width) / 2] if self.config.letter_width else []
        return np.asarray(_LENGTH * np.concatenate([self.vectors.of(word), *letters]), np.float32)


def _act_words(act: DialogueAct, ontology: Ontology) -> tuple[str, ...]:
    """`request food` or `inform food = thai`. A value that is no goal, such as a phone number, is left out."""
    slot = slot_words(act.slot, ontology) if act.slot in ontology.schema.slots else ()
    value = ("=", *value_words(act.value)) if act.value and act.slot in ontology.groups else ()
    return (*words_of(act.act.replace("-", " ").replace("_", " ")), *slot, *value)
