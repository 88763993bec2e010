import pytest
import torch
from transformers import BertConfig, BertModel, BertTokenizer

from slotwise.errors import SlotwiseError
from slotwise.systems.ranker.chinese_words import add_chinese_words
from slotwise.systems.shared.tensors import load_encoder

TRANSLATIONS = {"泰国": "thai", "希腊": "greek", "市场": "market", "价": "price"}


@pytest.fixture(scope="module")
def donor(tiny_encoder, tmp_path_factory):
    """An encoder in which each Chinese word lies near its translation."""
    folder, english = tmp_path_factory.mktemp("donor"), load_encoder(str(tiny_encoder))[1].get_vocab()
    vocabulary = english | {word: len(english) + at for at, word in enumerate(TRANSLATIONS)}
    BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    torch.manual_seed(1)
    model = BertModel(BertConfig(vocab_size=len(vocabulary), hidden_size=96, num_hidden_layers=1, intermediate_size=8))
    table = model.get_input_embeddings().weight.data
    for word, translation in TRANSLATIONS.items():
        table[vocabulary[word]] += 2 * table[vocabulary[translation]]
    model.save_pretrained(folder)
    return str(folder)


def test_chinese_words_lie_by_their_translations_and_english_is_unchanged(tiny_encoder, donor):
    encoder, tokenizer = load_encoder(str(tiny_encoder))
    before, english = encoder.get_input_embeddings().weight.clone(), tokenizer.backend_tokenizer
    extended = add_chinese_words(encoder, english, donor)
    table = encoder.get_input_embeddings().weight

    assert torch.equal(table[: len(before)], before)
    assert extended.encode("thai food, please").ids == english.encode("thai food, please").ids
    encoding = extended.encode("泰国市场价20", add_special_tokens=False)
    assert encoding.offsets[:3] == [(0, 2), (2, 4), (4, 5)]
    nearest = [int(torch.cosine_similarity(table[it], before).argmax()) for it in encoding.ids[:3]]
    assert list(map(english.id_to_token, nearest)) == ["thai", "market", "price"]


def test_a_donor_without_chinese_is_refused(tiny_encoder):
    encoder, tokenizer = load_encoder(str(tiny_encoder))
    with pytest.raises(SlotwiseError, match="has no Chinese words"):
        add_chinese_words(encoder, tokenizer.backend_tokenizer, str(tiny_encoder))
