"""What the systems that copy have in common: Sequicity and ZSDG.

Their decoders score V + S choices: each word of the vocabulary, and each place in its source. A word that the
vocabulary lacks is numbered V + its first place in the source, so that it can be copied though it cannot be read.
"""

from collections.abc import Callable, Container, Iterable, Sequence
from pathlib import Path
from typing import Generic, Self, TypeVar

import torch
from torch import Tensor, nn

from slotwise.dialogue import EndToEnd, Schema
from slotwise.systems.saved import VOCABULARY, Tables, read_json, read_tables, write_json, write_tables
from slotwise.systems.shared.layers import RULED_OUT
from slotwise.systems.shared.tensors import NetworkTracker, load_weights
from slotwise.tables import rows_database

PAD, UNKNOWN, START, END = range(4)
_RESERVED = ("<pad>", "<unknown>", "<start>", "<end>")

# From each hypothesis's last word [N], and the row [N] that it had at the step before, to log probabilities [N, V + S].
Step = Callable[[Tensor, Tensor], Tensor]
Config = TypeVar("Config")


class Vocabulary:
    def __init__(self, words: Iterable[str]) -> None:
        self.words = list(dict.fromkeys([*_RESERVED, *words]))
        self._numbers = {word: number for number, word in enumerate(self.words)}

    def __len__(self) -> int:
        return len(self.words)

    def __contains__(self, word: object) -> bool:
        return word in self._numbers

    def numbers(self, words: Sequence[str], source: Sequence[str], hidden: Container[str] = ()) -> list[int]:
        """Words of the source that are `hidden` count as unknown, which trains a model to copy them."""
        found = []
        for word in words:
            number = self._numbers.get(word, UNKNOWN)
            if (number == UNKNOWN or word in hidden) and word in source:
                number = len(self.words) + source.index(word)
            found.append(number)
        return found

    def spelt(self, numbers: Iterable[int], source: Sequence[str]) -> list[str]:
        return [self.words[it] if it < len(self.words) else source[it - len(self.words)] for it in numbers]


class CopyingSystem(NetworkTracker, EndToEnd, Generic[Config]):
    """A subclass builds its network."""

    def __init__(self, config: Config, vocabulary: Vocabulary, schema: Schema, tables: Tables) -> None:
        self.config, self.vocabulary, self._tables = config, vocabulary, tables
        self.database = rows_database(schema, tables)

    @classmethod
    def load(cls, folder: Path, config: Config, about: tuple[Schema, Tables] | None = None) -> Self:
        """`about` replaces the schema and the rows that it was saved with."""
        system = cls(config, Vocabulary(read_json(folder / VOCABULARY, list[str])), *about or read_tables(folder))
        load_weights(system.network, folder)
        return system

    def save(self, folder: Path) -> None:
        super().save(folder)
        write_json(folder / VOCABULARY, self.vocabulary.words)
        write_tables(folder, self._tables)


class Embedding(nn.Embedding):
    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input.masked_fill(input >= self.num_embeddings, UNKNOWN))


def padded(rows: Sequence[Sequence[float]], device: torch.device) -> Tensor:
    longest = max(map(len, rows))
    return torch.tensor([[*row, *[PAD] * (longest - len(row))] for row in rows], device=device)


def shifted(targets: Tensor) -> Tensor:
    """targets [B, T] -> what the decoder reads at each step [B, T]"""
    return nn.functional.pad(targets[:, :-1], (1, 0), value=START)


def likelihood(choices: Tensor, source: Tensor, targets: Tensor) -> Tensor:
    """Log probabilities [B, T, V + S], source [B, S], targets [B, T] -> each target's [B, T], which is 0 for padding"""
    size = choices.shape[2] - source.shape[1]
    generated = choices.gather(2, targets.masked_fill(targets >= size, UNKNOWN)[..., None])
    # With nothing to copy from, a word outside the vocabulary can only be learnt as unknown.
    generated = generated.masked_fill((targets[..., None] >= size) & bool(source.shape[1]), RULED_OUT)
    copied = choices[..., size:].masked_fill(source[:, None] != targets[..., None], RULED_OUT)
    return torch.cat([generated, copied], -1).logsumexp(-1) * (targets != PAD)


def by_word(choices: Tensor, source: Tensor) -> Tensor:
    """Log probabilities of choices [N, V + S], source [N, S] -> those of the words that may be said [N, V + S]"""
    size = choices.shape[1] - source.shape[1]
    mass = choices.float().exp()
    words = nn.functional.pad(mass[:, :size], (0, source.shape[1])).scatter_add(1, source, mass[:, size:])
    words[:, :END] = 0
    return words.log().clamp(min=RULED_OUT)


def search(
    step: Step, count: int, device: torch.device, *, longest: int, width: int = 1, bonus: float = 0
) -> list[list[list[int]]]:
    """For each of `count` inputs, `width` outputs, best first. Each word adds `bonus` to the log probability.

    Input i has the rows from i * width. A width of 1 is greedy decoding.
    """
    rows = torch.arange(count * width, device=device)
    scores = torch.where(rows % width == 0, 0, RULED_OUT)
    said, origins = torch.full((count * width, 1), START, device=device), rows
    while said.shape[1] <= longest and not (ended := said[:, -1] == END).all():
        gains = step(said[:, -1], origins) + bonus  # [N, V + S]
        gains[ended] = RULED_OUT
        gains[ended, END] = 0
        best, places = (scores[:, None] + gains).view(count, -1).topk(width)
        scores, places = best.flatten(), places.flatten()
        origins = rows - rows % width + places // gains.shape[1]
        said = torch.cat([said[origins], places[:, None] % gains.shape[1]], 1)
    outputs = [[word for word in row[1:] if word != END] for row in said.tolist()]
    return [outputs[first : first + width] for first in range(0, len(outputs), width)]


def sample(step: Step, count: int, device: torch.device, *, longest: int) -> Tensor:
    """One output drawn for each input [count, T], with its end, and padding after that."""
    rows = torch.arange(count, device=device)
    said = [torch.full((count,), START, device=device)]
    while len(said) <= longest and not (ended := (said[-1] == END) | (said[-1] == PAD)).all():
        said.append(step(said[-1], rows).exp().multinomial(1)[:, 0].masked_fill(ended, PAD))
    return torch.stack(said[1:], 1)
