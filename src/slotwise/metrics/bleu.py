"""Corpus BLEU, by default as the standardised evaluator computes it, from counts that can be summed over dialogues."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from sacrebleu.metrics.bleu import BLEU
from sacremoses import MosesDetokenizer, MosesTokenizer

from slotwise.metrics.placeholders import with_common_names

# Older toolkits split endings off as words: "hotel -s", "moderate -ly".
_SPLIT_ENDING = re.compile("-s|-ly")
_ORDER = 4


class _Tokenizer(MosesTokenizer):  # type: ignore[misc]
    """Moses's own methods make a set of thousands of letters at every call."""

    _lower, _alpha = frozenset(MosesTokenizer.IsLower), frozenset(MosesTokenizer.IsAlpha)

    def islower(self, text: str) -> bool:
        return self._lower.issuperset(text)

    def isanyalpha(self, text: str) -> bool:
        return not self._alpha.isdisjoint(text)


_BLEU, _OF_WORDS = BLEU(force=True), BLEU(force=True, tokenize="none")
_TOKENIZER, _DETOKENIZER = _Tokenizer("en"), MosesDetokenizer("en")


def bleu_counts(replies: Sequence[str], references: Sequence[str]) -> list[int]:
    """Matching n-grams of each order, all n-grams of each order, and the two lengths."""
    return _counts(_BLEU, list(map(_standardised, replies)), list(map(_standardised, references)))


def word_counts(replies: Iterable[Sequence[str]], references: Iterable[Sequence[str]]) -> list[int]:
    """The same counts, for text that a paper's protocol has split into words."""
    return _counts(_OF_WORDS, list(map(" ".join, replies)), list(map(" ".join, references)))


def _counts(bleu: BLEU, replies: list[str], references: list[str]) -> list[int]:
    if not replies:
        return [0] * (2 * _ORDER + 2)
    found = bleu.corpus_score(replies, [references])
    return [*found.counts, *found.totals, found.sys_len, found.ref_len]


def bleu_of(counts: Sequence[int]) -> float:
    *grams, length, reference_length = counts
    found = BLEU.compute_bleu(grams[:_ORDER], grams[_ORDER:], length, reference_length, smooth_method="exp")
    # Rounding takes a perfect score a hair over 100.
    return min(float(found.score), 100.0)


# The references come round again after every epoch, and generated replies repeat themselves.
@lru_cache(maxsize=1 << 15)
def _standardised(reply: str) -> str:
    return str(_DETOKENIZER.detokenize(_TOKENIZER.tokenize(_SPLIT_ENDING.sub("", with_common_names(reply)))))
