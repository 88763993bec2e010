"""The words around a value that compare with it: "before May", "2019 or later", "about 90"."""

import re
from functools import cached_property, lru_cache
from typing import cast

from slotwise.language.expressions import Bound
from slotwise.language.wordlists import one_of, word_lists
from slotwise.language.words import fold_text

ABOUT, ABOUT_A_YEAR = 0.1, 2
"""How far "about" reaches to either side: a share of an amount, and a number of years."""

_REACH = 40  # Characters.


class Surroundings:
    """What stands just before and just after `text[start:end]`."""

    def __init__(self, text: str, start: int, end: int, language: str) -> None:
        self._before = fold_text(text[max(start - _REACH, 0) : start], language)
        self._after = fold_text(text[end : end + _REACH], language)
        self._lists, self._language = word_lists(language), language

    @cached_property
    def bound(self) -> Bound | None:
        """That of the longest phrase, so that "not before" is not "before"."""
        lists = self._lists
        found = [(self._leading(phrases), bound) for bound, phrases in lists.bounds_before.items()]
        found += [(self._trailing(phrases), bound) for bound, phrases in lists.bounds_after.items()]
        phrase, bound = max(found, key=lambda it: len(it[0]), default=("", ""))
        return cast(Bound, bound) if phrase else None

    @cached_property
    def is_approximate(self) -> bool:
        """As in "about 90" and "90ish", but not in "how about 90" or "under about 90"."""
        about = self._leading(self._cues("about"))
        if about and not self._leading(self._cues("not_about")):
            lead = self._before[: self._before.rindex(about)]
            is_bounded = any(_leading(it, self._language).search(lead) for it in self._lists.bounds_before.values())
            return not is_bounded and not self.bound
        return bool(self._trailing(self._cues("about_after"))) and not self.bound

    @cached_property
    def is_open_ended(self) -> bool:
        """As in "from May onwards"."""
        return any(map(self._trailing, self._lists.bounds_after.values()))

    def follows(self, cue: str) -> bool:
        """`cue` names a list under `amount_cues`."""
        return bool(self._leading(self._cues(cue)))

    def follows_name(self, name: str) -> bool:
        """As the amounts of "price 5-9k" and "price between 5 and 9k" do."""
        name, leads = fold_text(name, self._language), ("", *self._cues("between"), *self._cues("from"))
        return bool(self._leading(frozenset(f"{name} {it}".strip() for it in leads)))

    def _cues(self, name: str) -> frozenset[str]:
        return self._lists.amount_cues.get(name, frozenset())

    def _leading(self, phrases: frozenset[str]) -> str:
        return found[1] if (found := _leading(phrases, self._language).search(self._before)) else ""

    def _trailing(self, phrases: frozenset[str]) -> str:
        return found[1] if (found := _trailing(phrases, self._language).match(self._after)) else ""


@lru_cache(maxsize=64)
def _leading(phrases: frozenset[str], language: str) -> re.Pattern[str]:
    articles = one_of(word_lists(language).articles)
    return re.compile(rf"(?<![a-z])({one_of(phrases)})[ -]?(?:{articles} )?\(?(?:[$£€¥₹]|rs\.?)? ?\Z")


@lru_cache(maxsize=64)
def _trailing(phrases: frozenset[str], language: str) -> re.Pattern[str]:
    lists = word_lists(language)
    counters = lists.cues.get("counters", ())
    units = one_of([*lists.money, *(unit for sizes in lists.measures.values() for unit in sizes), *counters])
    return re.compile(rf"(?: ?(?:{units}|[%元块]))?,?[ -]?({one_of(phrases)})(?! ?[$£€¥₹]?\d)")
