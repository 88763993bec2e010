"""Giving an English encoder a Chinese vocabulary, after WECHSEL (Minixhofer et al. 2022).

A multilingual encoder's word vectors say which English words a Chinese word is like, and its new vector is made from
theirs. So what a ranker has learnt in English carries over, and it keeps its own layers and speed.
"""

import json
import re
from collections.abc import Sequence

import torch
from tokenizers import AddedToken, Tokenizer
from torch import Tensor
from torch.nn.functional import normalize
from transformers import PreTrainedModel

from slotwise.errors import SlotwiseError
from slotwise.systems.shared.tensors import load_encoder

_CHINESE = re.compile(r"[\u4e00-\u9fff]{1,4}")
_PUNCTUATION = dict(zip("，、。？！：；（）", ",,.?!:;()", strict=True))
_WORDS_AT_ONCE = 1024
_NEIGHBOURS = 8
_TEMPERATURE = 0.05
_RIDGE = 1.0
_RARITY = 0.03  # Counts against a rare neighbour, which is often a name or a foreign word.


@torch.no_grad()
def add_chinese_words(encoder: PreTrainedModel, tokenizer: Tokenizer, donor: str) -> Tokenizer:
    """Give `encoder` vectors for the Chinese words of the encoder `donor`, and return a tokenizer that has them."""
    settings = json.loads(tokenizer.to_str())
    if settings["model"]["type"] != "WordPiece":
        raise SlotwiseError("model.chinese_words_from needs an encoder with a WordPiece vocabulary. Leave it unset.")
    vocabulary = settings["model"]["vocab"]
    english = [word for word in sorted(vocabulary, key=vocabulary.get) if word.isascii() and word.isalnum()]
    chinese, chinese_meanings, english_meanings = _meanings(donor, english)
    known = _word_vectors(encoder)[[vocabulary[word] for word in english]]
    vectors = _carried_over(chinese_meanings, english_meanings, known)

    # WordPiece reads Chinese by the character, so longer words are matched before it, the longest first.
    for character in (*_PUNCTUATION, *(word for word in chinese if len(word) == 1)):
        vocabulary.setdefault(character, len(vocabulary))
    extended = Tokenizer.from_str(json.dumps(settings))
    extended.add_tokens([AddedToken(word, normalized=False) for word in chinese if len(word) > 1])
    table = encoder.resize_token_embeddings(extended.get_vocab_size(), mean_resizing=False).weight
    table[[extended.token_to_id(word) for word in chinese]] = vectors
    for mark, twin in _PUNCTUATION.items():
        table[vocabulary[mark]] = table[vocabulary.get(twin, vocabulary[mark])]
    return extended


def _word_vectors(encoder: PreTrainedModel) -> Tensor:
    return encoder.get_input_embeddings().get_parameter("weight")


def _meanings(donor: str, english: Sequence[str]) -> tuple[list[str], Tensor, Tensor]:
    """The donor's Chinese words, and its unit vectors for those and for the `english` ones."""
    encoder, tokenizer = load_encoder(donor)
    table, pieces = _word_vectors(encoder), tokenizer.get_vocab()
    chinese = sorted(filter(_CHINESE.fullmatch, pieces))
    if not chinese:
        raise SlotwiseError(f"model.chinese_words_from: {donor!r} has no Chinese words. Give a multilingual encoder.")
    spelt = tokenizer(list(english), add_special_tokens=False)["input_ids"]

    def centred(vectors: Tensor) -> Tensor:
        """What a language's words have in common is the language, and no meaning."""
        return normalize(normalize(vectors) - normalize(vectors).mean(0))

    summed = torch.stack([table[ids].sum(0) for ids in spelt])
    return chinese, centred(table[[pieces[word] for word in chinese]]), centred(summed)


def _carried_over(new: Tensor, old: Tensor, known: Tensor) -> Tensor:
    """Vectors [N, H] for words that mean `new` [N, M], where words that mean `old` [K, M] have `known` [K, H].

    A linear map gives the broad sense, and the nearest words add what it misses. `old` has the commonest first.
    """
    centre = known.mean(0)
    known = known - centre
    mapping = torch.linalg.solve(old.T @ old + _RIDGE * torch.eye(old.shape[1]), old.T @ known)  # [M, H]
    missed, rarity = known - old @ mapping, _RARITY * torch.arange(100, 100 + len(old)).log()
    parts = []
    for some in new.split(_WORDS_AT_ONCE):
        likeness = some @ old.T  # [n, K]
        scores, nearest = (likeness - rarity).topk(_NEIGHBOURS)
        weights = (scores / _TEMPERATURE).softmax(-1) * likeness.gather(1, nearest)
        parts.append(some @ mapping + (weights[:, None] @ missed[nearest])[:, 0])
    return centre + normalize(torch.cat(parts)) * torch.median(known.norm(dim=1))
