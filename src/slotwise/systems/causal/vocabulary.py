"""Text to tokens and back.

A serialised dialogue is a string in which `mark(name)` stands for one added token. Users' words pass through `plain`,
which leaves nothing that could be read as a mark.
"""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby

from tokenizers import Tokenizer

FENCE = "\0"
# A token's tags are kept above its id. They choose AG-DST's role and segment embeddings.
TAG = 2**24
USER, TARGET = TAG, 2 * TAG


def mark(name: str) -> str:
    return f"{FENCE}{name}{FENCE}"


def plain(text: str) -> str:
    """Lower case on one line, after the space with which GPT-2's words begin."""
    return "".join(f" {word}" for word in text.replace(FENCE, " ").lower().split())


class Vocabulary:
    def __init__(self, tokenizer: Tokenizer, first_added: int, added: Sequence[str] = ()) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # A typed "<|endoftext|>" is text like any other.
        self.tokenizer, self.first_added, self.added = tokenizer, first_added, tuple(added)
        self._ids = {name: first_added + number for number, name in enumerate(added)}
        self._words = lru_cache(maxsize=1 << 15)(lambda text: tokenizer.encode(text, add_special_tokens=False).ids)

    def encode(self, text: str, tags: int = 0) -> list[int]:
        ids: list[int] = []
        for number, part in enumerate(text.split(FENCE)):
            ids += [self._ids[part]] if number % 2 else self._words(part)
        return [id_ + tags for id_ in ids] if tags else ids

    def decode(self, tokens: Iterable[int]) -> str:
        parts = []
        for is_added, ids in groupby((token % TAG for token in tokens), lambda id_: id_ >= self.first_added):
            if is_added:
                parts += [mark(self.added[id_ - self.first_added]) for id_ in ids]
            else:
                parts.append(self.tokenizer.decode(list(ids)).replace(FENCE, ""))
        return "".join(parts)
