"""Amounts that are said in more than a numeral: "half a kilo", "two grand", "an hour and a half"."""

import re
from collections.abc import Iterator
from functools import lru_cache

from slotwise.language.wordlists import one_of, word_lists


def find_amounts(folded: str, language: str) -> Iterator[tuple[int | float, int, int]]:
    """Each with its start and end in the folded text."""
    lists = word_lists(language)
    for found in _pattern(language).finditer(folded):
        if found["number"] and not (found["added"] or found["times"]):
            continue
        amount = float(found["number"] or lists.amounts.get(found["phrase"], 1))
        amount = (amount + lists.added.get(found["added"], 0)) * lists.multipliers.get(found["times"], 1)
        yield int(amount) if amount.is_integer() else amount, *found.span()


@lru_cache(maxsize=32)
def _pattern(language: str) -> re.Pattern[str]:
    lists = word_lists(language)
    unit = one_of(name for sizes in lists.measures.values() for name in sizes)
    # "£50 a night" is a rate, and no length of stay.
    one = rf"(?<!\d ){one_of(lists.one)}(?= {unit})"
    return re.compile(
        rf"(?<![\w.,])(?:(?P<phrase>{one_of(lists.amounts)})|{one}|(?P<number>\d{{1,9}}(?:\.\d{{1,4}})?))"
        rf"(?:(?: {unit})? (?P<added>{one_of(lists.added)}))?(?: (?P<times>{one_of(lists.multipliers)}))?"
    )
