"""What Sequicity reads and writes, as words. A placeholder is one word."""

import re
from collections.abc import Sequence
from functools import lru_cache

from slotwise.corpora import CHOICE, Delexicaliser
from slotwise.dialogue import Schema, State, Turn, flatten, scalars
from slotwise.language.normalise import normalise
from slotwise.language.tokens import words_of
from slotwise.systems.saved import Tables

END_OF_SPAN, END_OF_REPLY, END_OF_USER = "</span>", "</reply>", "</user>"

# With an ending, as in "[pricerange]ly".
_PLACEHOLDER = re.compile(r"(\[[^][]+\]\w*)")


class Texts:
    def __init__(self, schema: Schema, tables: Tables) -> None:
        self._delexicaliser = Delexicaliser(schema, tables)
        self._reply = lru_cache(maxsize=1 << 16)(self._delexicalised)

    def reply(self, text: str, domain: str | None, state: State, matches: int | None = None) -> tuple[str, ...]:
        """The state's own values stay words, to be copied from the span. So do numbers other than `matches`."""
        held = frozenset((key, normalise(item)) for key, value in flatten(state).items() for item in scalars(value))
        return self._reply(text, domain, held, matches)

    def source(self, span: Sequence[str], state: State, domain: str | None, turn: Turn) -> list[str]:
        """The last turn's span, of `state`, then the last reply and the user's words."""
        reply = self.reply(turn.system, domain, state)
        return [*span, END_OF_SPAN, *reply, END_OF_REPLY, *words_of(turn.user), END_OF_USER]

    def _delexicalised(
        self, text: str, domain: str | None, held: frozenset[tuple[str, str]], matches: int | None
    ) -> tuple[str, ...]:
        def is_kept(key: str, value: str) -> bool:
            return value != str(matches) if key.endswith(f".{CHOICE}") else (key, normalise(value)) in held

        parts = _PLACEHOLDER.split(self._delexicaliser.reply(text, domain, {}, is_kept).lower())
        return tuple(word for at, part in enumerate(parts) for word in ([part] if at % 2 else words_of(part)))


def history(turns: Sequence[Turn], longest: int) -> list[str]:
    """The source where there is no belief span."""
    said = ([*words_of(turn.system), END_OF_REPLY, *words_of(turn.user), END_OF_USER] for turn in turns[-longest:])
    return [word for words in said for word in words][-longest:]
