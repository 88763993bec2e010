"""Replies in plain words, scored by ZSDG's metrics: BLEU, entity F1, act F1, KB F1 and their geometric mean, BEAK."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from slotwise.corpora import Corpus
from slotwise.corpora.queries import GOALS, QUERY, is_result, term, values_in
from slotwise.language.tokens import terms_of
from slotwise.metrics.bleu import bleu_of, word_counts
from slotwise.metrics.pairing import Pair
from slotwise.metrics.result import Bootstrap, Counted, bootstrap, f1_counts, shares

Words = tuple[str, ...]

_F1S = ("entity_f1", "kb_f1", "act_f1")
_MOST_TAGGED = 1000  # Of each domain's replies, as in the paper.


def score_zsdg(corpus: Corpus, split: str, pairs: Sequence[Pair]) -> tuple[Bootstrap, dict[str, dict[str, float]]]:
    """Over all dialogues, and for each domain."""
    entities, tagger = _tools(corpus, split)
    by_domain = defaultdict(list)
    for dialogue, prediction in pairs:
        turns = zip(dialogue.labels, prediction.turns, strict=True)
        texts = [
            (terms_of(it.response), terms_of(turn.response or "")) for it, turn in turns if it.response is not None
        ]
        counts = np.zeros((len(_F1S), 2), np.int64)
        for reference, reply in texts:
            counts[int(QUERY.lower() in reference)] += f1_counts(entities.found(reference), entities.found(reply))
            counts[2] += f1_counts(tagger.acts(reference), tagger.acts(reply))
        domain = next((labels.domain for labels in dialogue.labels if labels.domain), "")
        by_domain[domain].append([*counts.flat, *word_counts((it[1] for it in texts), (it[0] for it in texts))])
    overall = bootstrap(Counted([row for rows in by_domain.values() for row in rows], _figures))
    return overall, {name: _figures(np.sum(rows, 0).tolist()) for name, rows in sorted(by_domain.items()) if name}


def _figures(sums: Sequence[int]) -> dict[str, float]:
    figures = {"bleu": bleu_of(sums[6:]), **shares(_F1S, sums[:6])}
    if len(figures) > len(_F1S):
        figures["beak"] = min(math.prod(figures.values()) ** (1 / len(figures)), 100)
    return figures


@lru_cache(maxsize=4)
def _tools(corpus: Corpus, split: str) -> tuple["_Entities", "_ActTagger"]:
    entities = _Entities(corpus, split)
    tagged: defaultdict[str | None, dict[Words, set[str]]] = defaultdict(dict)
    for labels in (labels for dialogue in corpus.split(split) for labels in dialogue.labels):
        if labels.response and labels.response_acts and len(tagged[labels.domain]) < _MOST_TAGGED:
            tagged[labels.domain][entities.masked(terms_of(labels.response))] = {it.act for it in labels.response_acts}
    return entities, _ActTagger({words: acts for each in tagged.values() for words, acts in each.items()}, entities)


class _Entities:
    """The schema's values, the tables' cells, those that the split's queries return, and the words of a query."""

    def __init__(self, corpus: Corpus, split: str) -> None:
        cells = [cell for rows in corpus.tables.values() for row in rows for cell in row.values()]
        results = {turn.user for dialogue in corpus.split(split) for turn in dialogue.turns if is_result(turn.user)}
        cells += [cell for result in results for cell in values_in(result)]
        values = [value for slot in corpus.schema.slots.values() for value in slot.values]
        self._values = {terms_of(str(value)) for value in (*cells, *values) if not isinstance(value, bool | None)}
        self._keywords = {QUERY.lower(), GOALS.lower(), *map(term, corpus.schema.slots)}
        self._longest = max(map(len, self._values), default=0)
        self._pieces = lru_cache(maxsize=1 << 16)(self._split)

    def found(self, words: Words) -> list[Words]:
        return [piece for piece in self._pieces(words) if piece in self._values or piece[0] in self._keywords]

    def masked(self, words: Words) -> Words:
        return tuple("<value>" if piece in self._values else piece[0] for piece in self._pieces(words))

    def _split(self, words: Words) -> list[Words]:
        """Into single words, but for values, the longest first."""
        pieces, at = [], 0
        while at < len(words):
            runs = (words[at : at + length] for length in range(self._longest, 1, -1))
            pieces.append(next((run for run in runs if run in self._values), words[at : at + 1]))
            at += len(pieces[-1])
        return pieces


class _ActTagger:
    """For each act, a ridge classifier over words and pairs of words. It learns from the split's own references."""

    def __init__(self, examples: dict[Words, set[str]], entities: _Entities) -> None:
        self._entities = entities
        self._names = sorted(set[str]().union(*examples.values()))
        grams = sorted({gram for words in examples for gram in _grams(words)})
        self._columns = {gram: column for column, gram in enumerate(grams)}
        features = np.zeros((len(examples), len(grams)))
        for row, words in enumerate(examples):
            features[row, self._present(words)] = 1
        signs = np.array([[1 if name in acts else -1 for name in self._names] for acts in examples.values()])
        signs = signs.reshape(len(examples), len(self._names))
        self._weights = features.T @ np.linalg.solve(features @ features.T + np.eye(len(examples)), signs)
        self.acts = lru_cache(maxsize=1 << 16)(self._acts)

    def _acts(self, words: Words) -> list[str]:
        scores = self._weights[self._present(self._entities.masked(words))].sum(0)
        return [name for name, score in zip(self._names, scores, strict=True) if score > 0]

    def _present(self, words: Words) -> list[int]:
        return sorted(self._columns[gram] for gram in _grams(words) if gram in self._columns)


def _grams(words: Words) -> set[Words]:
    """The empty one is the bias."""
    return {(), *((word,) for word in words), *pairwise(words)}
