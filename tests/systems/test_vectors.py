import gzip

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slotwise.corpora import data_folder
from slotwise.errors import SlotwiseError
from slotwise.language.tokens import MOST_WORDS, split, words_of
from slotwise.systems.shared.candidates import CandidatesConfig
from slotwise.systems.shared.vectors import WordVectors, read_vector_file, spelling_vector

CLEAN = "tea 1 0 0\ncafé 0 3 4\n"


def read(path, first=10, needed=()):
    return {word: vector.tolist() for word, vector in read_vector_file(path, first, needed).items()}


def made(needed=(), **settings):
    return WordVectors.make(CandidatesConfig(**settings), "en", needed)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", CLEAN.encode()),
        ("word2vec.vec", f"2 3\n{CLEAN}".replace("\n", " \n").encode()),
        ("windows.txt", f"\n{CLEAN}\n".replace("\n", "\r\n").encode("utf-8-sig")),
        ("tabs.txt", CLEAN.replace(" ", "\t").encode()),
        ("packed.txt.gz", gzip.compress(CLEAN.encode(), mtime=0)),
        ("cased.txt", "Tea 9 9 9\ntea 1 0 0\nCAFÉ 0 3 4\nCafé 9 9 9\n".encode()),
        ("decomposed.txt", CLEAN.replace("é", "e\u0301").encode()),
        ("spaces.txt", f"{CLEAN}\u00a0 5 5 5\n".encode()),
    ],
)
def test_every_layout_gives_the_same_vectors(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert read(tmp_path / name) == {"tea": [1, 0, 0], "café": [0, 3, 4]}


def test_odd_words_do_not_stop_a_file(tmp_path):
    (tmp_path / "odd.txt").write_bytes(b"tea 1 0 0\n. . . 1 1 1\n\xff\xfd 2 2 2\nmilk 0 1 0\n")
    assert read(tmp_path / "odd.txt")["milk"] == [0, 1, 0]


def test_late_words_are_kept_only_if_wanted(tmp_path):
    (tmp_path / "long.txt").write_text("a 1 1\nb 2 2\nc 3 3\nd 4 4\n")
    assert list(read(tmp_path / "long.txt", first=2, needed={"d"})) == ["a", "b", "d"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"tea 1 0 0\nmilk 1 0\n", "line 2: expected a word and 3 numbers"),
        (b"tea 1 0\nmilk 1 0 0\n", "line 2: expected a word and 2 numbers"),
        (b"tea 1,5 0\n", "line 1"),
        (b"tea nan 0\n", "line 1"),
        (b"1 2\ntea \x00\x00\x80?\x00\x00\x00@", "binary or UTF-16"),
        (CLEAN.encode("utf-16"), "binary or UTF-16"),
        (b"", "no word vectors"),
    ],
)
def test_a_bad_file_names_the_cause(tmp_path, content, message):
    (tmp_path / "bad.txt").write_bytes(content)
    with pytest.raises(SlotwiseError, match=message):
        read(tmp_path / "bad.txt")


def test_a_mistyped_source_lists_the_choices():
    with pytest.raises(SlotwiseError, match=r"model\.vectors: randon.*`random`"):
        made(vectors="randon")


def test_real_glove_vectors_know_likeness():
    path = data_folder() / "reference" / "glove" / "glove.6B.50d.dialog-vocab.txt"
    if not path.is_file():
        pytest.skip("$SLOTWISE_DATA has no reference/glove")
    vectors = made(vectors=str(path))
    assert vectors.width == 50
    assert vectors.of("cheap") @ vectors.of("inexpensive") > 0.7 > vectors.of("cheap") @ vectors.of("north")


@pytest.mark.parametrize("source", ["file", "encoder", "random"])
def test_saved_vectors_need_no_source_and_cover_any_word(tmp_path, tiny_encoder, source):
    (tmp_path / "glove.txt").write_text(CLEAN, encoding="utf-8")
    vectors = made(vectors=str(tmp_path / "glove.txt") if source == "file" else source, encoder=str(tiny_encoder))
    vectors.save(tmp_path)
    (tmp_path / "glove.txt").unlink()
    words = ["tea", "thai", "zyzzyva", "茶", "水", "<eos>"]
    table = np.array([WordVectors.load(tmp_path).of(word) for word in words])
    assert (table == [vectors.of(word) for word in words]).all()
    assert np.linalg.norm(table, axis=1) == pytest.approx(1)
    assert len(np.unique(table, axis=0)) == len(words)


def test_an_unknown_words_vector_never_changes_and_follows_its_spelling():
    assert spelling_vector("tea", 3).tolist() == pytest.approx([-0.2862, -0.5879, 0.7567], abs=1e-4)
    typo, right, other = (spelling_vector(word, 300) for word in ("vietnamse", "vietnamese", "portuguese"))
    assert typo @ right > 0.6 > 0.3 > typo @ other


def test_words_are_lower_case_and_keep_their_places():
    text = "Don’t go at 17:15 to l'Osteria, SU\u0308DEN 寿司"
    assert words_of(text) == ("don't", "go", "at", "17:15", "to", "l", "'", "osteria", ",", "süden", "寿", "司")
    with pytest.raises(SlotwiseError, match="1,000 words"):
        split("a " * (MOST_WORDS + 1))


@settings(derandomize=True, max_examples=100)
@given(st.text(st.characters(), max_size=30))
def test_any_text_splits_into_ordered_words(text):
    words = split(text)
    ends = [0, *(word.end for word in words)]
    assert all(end <= word.start < word.end and word.text.encode() for end, word in zip(ends, words, strict=False))


@pytest.mark.parametrize("words", [["酒", "店", "thai"], ["гостиница", "центр", "thai"]])
def test_an_encoder_that_cannot_read_the_corpus_is_refused(tiny_encoder, words):
    made(["thai", "harbour", "zebra", "greek", "market", "酒"], encoder=str(tiny_encoder))
    with pytest.raises(SlotwiseError, match="cannot read 67% of the corpus's words"):
        made(words, encoder=str(tiny_encoder))
