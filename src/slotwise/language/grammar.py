"""A small chart parser, for grammars whose rules each compute a value from the values of their parts."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

LONGEST_PHRASE = 28  # Tokens.
_PARSES_KEPT = 3  # For one category and span. Without a limit, their number can grow exponentially.


class Phrase(NamedTuple):
    """The tokens from `start` up to `stop`, read as a category."""

    category: str
    start: int
    stop: int
    value: Any
    parts: tuple["Phrase", ...] = ()


class Rule(NamedTuple):
    category: str
    action: str
    arguments: tuple[str, ...]
    """A name for each of the pattern's categories."""
    constant: Any = None


@dataclass
class _Node:
    following: dict[str, "_Node"] = field(default_factory=dict)
    rules: list[Rule] = field(default_factory=list)


class Grammar:
    """Patterns, kept as a trie of tokens and categories.

    A pattern's elements are parted by spaces. `<category>` or `<argument:category>` passes a value to the rule's
    action, unless the argument is `_`. Anything else is literal: `a|b` is either, `a_b` is two words, and a closing
    `?` makes it optional.
    """

    def __init__(self, tokenise: Callable[[str], Sequence[str]]) -> None:
        self._tokenise, self._root = tokenise, _Node()
        self.words: set[str] = set()
        """Every literal token."""

    def add_words(self, category: str, wording: str, value: object) -> None:
        self._insert(self._literal(wording), Rule(category, "", (), value))

    def add_rule(self, category: str, action: str, pattern: str) -> None:
        choices: list[list[Sequence[str]]] = []
        arguments = []
        for element in pattern.split():
            if element.startswith("<"):
                argument, _, name = element.strip("<>").rpartition(":")
                arguments.append(argument or name)
                choices.append([[f"<{name}>"]])
            else:
                wordings = element.removesuffix("?").replace("_", " ").split("|") + [""] * element.endswith("?")
                choices.append(list(map(self._literal, wordings)))
        rule = Rule(category, action, tuple(arguments))
        for path in product(*choices):
            self._insert((symbol for symbols in path for symbol in symbols), rule)

    def parse(self, tokens: Sequence[str], given: Iterable[Phrase], actions: object) -> list[Phrase]:
        """Every phrase, with the `given` ones. An action is a method of `actions`, and returns None to decline."""
        agendas: list[list[Phrase]] = [[Phrase(token, at, at + 1, None)] for at, token in enumerate(tokens)]
        for phrase in given:
            agendas[phrase.start].append(phrase)
        chart: list[dict[str, list[Phrase]]] = [defaultdict(list) for _ in range(len(tokens) + 1)]
        found: list[Phrase] = []
        # From right to left, so that all that may follow a phrase is known when the phrase is made.
        for start in reversed(range(len(tokens))):
            agenda = agendas[start]
            for number, phrase in enumerate(agenda):
                symbol = f"<{phrase.category}>" if number else phrase.category
                rivals = [other.value for other in chart[start][symbol] if other.stop == phrase.stop]
                if len(rivals) == _PARSES_KEPT or any(value is phrase.value for value in rivals):
                    continue
                chart[start][symbol].append(phrase)
                if number:
                    found.append(phrase)
                if node := self._root.following.get(symbol):
                    agenda += _extend(node, start, phrase.stop, (phrase,) if number else (), chart, actions)
        return found

    def _literal(self, wording: str) -> Sequence[str]:
        tokens = self._tokenise(wording)
        self.words.update(tokens)
        return tokens

    def _insert(self, symbols: Iterable[str], rule: Rule) -> None:
        node = self._root
        for symbol in symbols:
            node = node.following.get(symbol) or node.following.setdefault(symbol, _Node())
        node.rules.append(rule)


def _extend(
    node: _Node, start: int, stop: int, parts: tuple[Phrase, ...], chart: list[dict[str, list[Phrase]]], actions: object
) -> Iterator[Phrase]:
    for category, action, arguments, value in node.rules:
        if action:
            named = {name: it.value for name, it in zip(arguments, parts, strict=True) if name != "_"}
            value = getattr(actions, action)(**named)
        if value is not None:
            yield Phrase(category, start, stop, value, parts)
    for symbol, phrases in chart[stop].items():
        if following := node.following.get(symbol):
            for phrase in phrases:
                if phrase.stop - start <= LONGEST_PHRASE:
                    more = () if phrase.value is None else (phrase,)
                    yield from _extend(following, start, phrase.stop, parts + more, chart, actions)
