from itertools import product

import pytest
import torch

from slotwise.systems.shared.copying import END, PAD, START, UNKNOWN, Vocabulary, by_word, likelihood, sample, search

VOCABULARY = Vocabulary(["a", "b"])
CPU = torch.device("cpu")


def test_a_word_outside_the_vocabulary_is_numbered_by_its_first_place_in_the_source():
    source = ["a", "zed", "b", "zed"]
    numbers = VOCABULARY.numbers(["zed", "a", "b", "lost"], source, hidden={"b"})
    assert numbers == [len(VOCABULARY) + 1, 4, len(VOCABULARY) + 2, UNKNOWN]
    assert VOCABULARY.spelt(numbers[:3], source) == ["zed", "a", "b"]


def test_a_words_probability_is_its_own_and_that_of_each_of_its_places():
    source = torch.tensor([VOCABULARY.numbers(words := ["a", "zed", "a", "zed"], words)])
    choices = torch.tensor([0, 0, 0, 0.1, 0.2, 0.05, 0.3, 0.15, 0.12, 0.08]).clamp(min=1e-30).log()
    targets = torch.tensor([[*VOCABULARY.numbers(["a", "zed", "b"], words), PAD]])
    expected = [0.2 + 0.3 + 0.12, 0.15 + 0.08, 0.05]
    assert likelihood(choices.expand(1, 4, -1), source, targets).exp()[0].tolist() == pytest.approx([*expected, 1])
    assert by_word(choices[None], source).exp()[0, targets[0, :3]].tolist() == pytest.approx(expected)


def chain(seed):
    """Log probabilities of the next word, given the last. Only the end and two words are ever said."""
    scores = torch.randn(6, 6, generator=torch.Generator().manual_seed(seed)) * 1.5
    return scores.index_fill(1, torch.arange(END), -1e4).log_softmax(1)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("bonus", [0, 0.7])
def test_a_wide_beam_finds_the_best_output_of_each_input(seed, bonus):
    tables, longest, width = torch.stack([chain(seed), chain(seed + 100)]), 4, 32
    owners = torch.arange(2).repeat_interleave(width)
    found = search(lambda words, _: tables[owners, words], 2, CPU, longest=longest, width=width, bonus=bonus)
    for table, (best, *_) in zip(tables, found, strict=True):

        def merit(words, table=table):
            path = [START, *words, END][: longest + 1]
            return table[path[:-1], path[1:]].sum() + bonus * (len(path) - 1)

        outputs = [list(words) for length in range(longest + 1) for words in product((4, 5), repeat=length)]
        assert best == max(outputs, key=merit)


def test_a_sample_has_one_end_and_then_padding():
    torch.manual_seed(0)
    drawn = sample(lambda words, _: chain(0)[words], 50, CPU, longest=30).tolist()
    assert len({tuple(row) for row in drawn}) > 3
    for row in (row for row in drawn if END in row):
        assert set(row[: row.index(END)]) <= {4, 5}
        assert set(row[row.index(END) + 1 :]) <= {PAD}
