"""Which of the owner's questions a message asks."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

from slotwise.language.phrasebook import load_phrasebook
from slotwise.language.spelling import Speller
from slotwise.language.wordlists import word_lists
from slotwise.language.words import Word, base_language, fold_text, split_words


class FaqEntry(NamedTuple):
    questions: tuple[str, ...]
    answer: str


class FaqMatch(NamedTuple):
    number: int
    words: list[Word]
    """Those of the message that the question has too."""
    is_exact: bool
    """The two have the same content words."""


def find_faq(text: str, entries: Sequence[FaqEntry], language: str, claimed: Collection[int]) -> FaqMatch | None:
    """Return the best match, if the message has all of a question's content words, or has half of them and no others.

    So "can I bring my cat?" does not get the answer about dogs. Words that start at a `claimed` offset name the table's
    own columns or values. If the two share nothing else, the message must be the question word for word.
    """
    words, matches = content_words(text, language), []
    typed = [word.text for word in split_words(text, language)]
    for number, entry in enumerate(entries):
        for question in entry.questions:
            wanted, speller = _question(question, language)
            forms = {word: wanted & {word.text, *speller.similar(word.text)} for word in words}
            shared, covered = [word for word in words if forms[word]], set[str]().union(*forms.values())
            is_all_said, is_all_known = covered == wanted, len(shared) == len(words)
            is_close = is_all_said or (is_all_known and 2 * len(covered) >= len(wanted))
            is_same = typed == [word.text for word in split_words(question, language)]
            if is_same or (is_close and any(word.start not in claimed for word in shared)):
                rank = is_same, len(covered), len(covered) - len(wanted)
                matches.append((rank, FaqMatch(number, shared, is_all_said and is_all_known)))
    return max(matches, key=lambda it: it[0])[1] if matches else None


def content_words(text: str, language: str) -> list[Word]:
    """Return the words that say something of what is wanted."""
    return [word for word in split_words(text, language) if word.text not in _empty_words(language)]


@lru_cache(maxsize=32)
def _empty_words(language: str) -> frozenset[str]:
    listed = load_phrasebook(base_language(language), "intents")["words"]["empty"]
    return word_lists(language).function_words | {fold_text(it, language) for it in listed}


@lru_cache(maxsize=1 << 12)
def _question(question: str, language: str) -> tuple[set[str], Speller]:
    words = {word.text for word in content_words(question, language)}
    return words, Speller(words, word_lists(language))
