import pytest

from slotwise.corpora import load_corpus


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "is the café in the north? i want crème brûlée"),
        ("en", "cheap thai north"),
        ("en", "a table at 北京 please, for the two of us"),
        ("zh", "我想订一家有WiFi的便宜酒店"),
        ("ja", "駅の近くで安いホテルを探しています"),
        ("ru", "мне нужна недорогая гостиница в центре города"),
        ("de", "ich brauche ein Zimmer mit Balkon"),
        ("es", "busco una habitación para el lunes"),
        ("fr", "je cherche une chambre avec balcon"),
    ],
)
def test_a_users_corpus_has_its_language(write_corpus, language, text):
    folder = write_corpus(lambda _: [{"system": "", "user": text, "state": {"inn": {"area": "x"}}}], train=5, dev=1)
    assert load_corpus(folder).schema.language == language
