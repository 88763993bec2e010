"""From dialogues and seeds, as words, to the network's inputs."""

from collections.abc import Sequence, Set
from itertools import accumulate
from typing import NamedTuple

import torch

from slotwise.dialogue import Turn
from slotwise.language.tokens import terms_of
from slotwise.systems.copying import END, START, UNKNOWN, Vocabulary, padded
from slotwise.systems.zsdg.network import Replies, Sources


class Utterance(NamedTuple):
    words: tuple[str, ...]
    """Its speaker comes first."""
    confidence: float = 1


class Passage(NamedTuple):
    """A dialogue, or a seed's annotation."""

    domain: str | None
    context: Sequence[Utterance]
    replies: Sequence[tuple[int, Utterance]] = ()
    """Each with the number of the context's utterances before it."""
    hidden: Set[str] = frozenset()
    """These count as unknown words."""
    veiled: Set[str] = frozenset()
    """The encoders alone take these for unknown, and only in the context."""

    @property
    def marker(self) -> str:
        return domain_marker(self.domain)

    @property
    def source(self) -> list[str]:
        return [word for utterance in self.context for word in utterance.words]


def domain_marker(domain: str | None) -> str:
    return f"<in {domain}>"


def utterance(speaker: str, text: str, longest: int, confidence: float = 1) -> Utterance:
    return Utterance((f"<{speaker}>", *terms_of(text)[:longest]), confidence)


def spoken(turn: Turn, longest: int) -> list[Utterance]:
    """The system's utterance, if there was one, and the user's."""
    user = utterance("user", turn.user, longest, max((chance for _, chance in turn.asr), default=1))
    return [utterance("system", turn.system, longest), user] if turn.system else [user]


class Batcher:
    """An utterance that recurs in the batch is encoded once."""

    def __init__(self, passages: Sequence[Passage], vocabulary: Vocabulary, device: torch.device) -> None:
        self._passages, self._vocabulary, self._device = passages, vocabulary, device
        self._distinct: dict[tuple[tuple[int, ...], float], int] = {}
        self._contexts = [[self._place(it, each.hidden | each.veiled) for it in each.context] for each in passages]
        self._own = [self._place(it, passage.hidden) for passage in passages for _, it in passage.replies]
        self._most_utterances = max(map(len, self._contexts))

    def sources(self) -> Sources:
        longest = max(len(words) for words, _ in self._distinct)
        places, owners, numbers = [], [], []
        for row, (passage, context) in enumerate(zip(self._passages, self._contexts, strict=True)):
            spots = [(at, word) for at, it in enumerate(passage.context) for word in range(len(it.words))]
            places.append([context[at] * longest + word for at, word in spots])
            owners.append([row * self._most_utterances + at for at, _ in spots])
            numbers.append(self._vocabulary.numbers(source := passage.source, source, passage.hidden))
        domains = [self._vocabulary.numbers([it.marker], [it.marker], it.hidden)[0] for it in self._passages]
        return Sources(
            torch.tensor(domains, device=self._device),
            padded([words for words, _ in self._distinct], self._device),
            torch.tensor([confidence for _, confidence in self._distinct], device=self._device),
            *(padded(rows, self._device) for rows in (self._contexts, places, owners, numbers)),
        )

    def last_utterances(self) -> torch.Tensor:
        rows = [row * self._most_utterances + len(context) - 1 for row, context in enumerate(self._contexts)]
        return torch.tensor(rows, device=self._device)

    def replies(self) -> Replies:
        longest = max(len(it.words) for passage in self._passages for _, it in passage.replies)
        last: list[int] = []
        owners, inputs = [], []
        gathered: list[list[tuple[int, int, int]]] = [[] for _ in self._passages]
        for row, passage in enumerate(self._passages):
            source, ends = passage.source, [0, *accumulate(len(it.words) for it in passage.context)]
            for count, reply in passage.replies:
                numbers = self._vocabulary.numbers(reply.words[1:], source[: ends[count]], passage.hidden)
                targets = enumerate([*numbers, END], start=len(last) * longest)
                gathered[row] += [(step, ends[count], target) for step, target in targets]
                last.append(row * self._most_utterances + count - 1)
                owners.append(row)
                inputs.append([START, *numbers])
        of_replies = [torch.tensor(rows, device=self._device) for rows in (last, self._own, owners)]
        of_words = [padded([[each[part] for each in row] for row in gathered], self._device) for part in range(3)]
        return Replies._make([*of_replies, padded(inputs, self._device), *of_words])

    def _place(self, said: Utterance, hidden: Set[str]) -> int:
        numbers = self._vocabulary.numbers(said.words, ())
        seen = tuple(UNKNOWN if word in hidden else it for word, it in zip(said.words, numbers, strict=True))
        return self._distinct.setdefault((seen, said.confidence), len(self._distinct))
