"""From turns to the tokens that the encoder reads, newest utterance first."""

import math
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache, lru_cache, partial
from itertools import islice
from typing import NamedTuple

from tokenizers import Tokenizer

from slotwise.dialogue import Turn
from slotwise.errors import SlotwiseError, UnreadableError
from slotwise.systems.shared.base import MULTILINGUAL_ENCODER

HISTORY = 20  # Utterances in which earlier mentions are sought.
SYSTEM_TOKENS = 80  # Of the system's latest utterance, the end is read: its question stands there.
PHRASE_TOKENS = 48
PLACES = 8
_TURNS_COUNTED = 5


@dataclass(frozen=True)
class Vocabulary:
    """What the tokenizer's own file does not say."""

    start: int
    separator: int
    mask: int
    longest_input: int


class Utterance(NamedTuple):
    text: str
    turn: int
    speaker: str
    now: datetime | None


class Tokens(NamedTuple):
    ids: list[int]
    starts: list[int]
    ends: list[int]


class Stretch(NamedTuple):
    """An utterance's tokens from `first` on stand in the window from `position` on."""

    tokens: Tokens
    first: int
    position: int


class Window(NamedTuple):
    ids: list[int]
    places: list[int]
    """For each token, the `place` of its utterance."""
    stretches: list[Stretch]
    """One for each utterance that is read, newest first."""

    def locate(self, distance: int, start: int, end: int) -> tuple[int, int] | None:
        """The first and last token of some characters in the utterance `distance` back, if they are read."""
        if distance >= len(self.stretches):
            return None
        tokens, first, position = self.stretches[distance]
        begin, last = bisect_right(tokens.ends, start), bisect_left(tokens.starts, end) - 1
        return (begin - first + position, last - first + position) if first <= begin <= last else None


def place(distance: int) -> int:
    """A distance in utterances, capped so that it still tells the speaker: even is the user."""
    return distance if distance < PLACES else PLACES - 2 + distance % 2


def newest_first(turns: Sequence[Turn], since: int) -> list[Utterance]:
    utterances = []
    for number in range(len(turns) - 1, max(since, len(turns) - HISTORY // 2) - 1, -1):
        turn = turns[number]
        utterances += [Utterance(getattr(turn, who), number, who, turn.local_now) for who in ("user", "system")]
    return utterances


class TextReader:
    def __init__(self, tokenizer: Tokenizer, vocabulary: Vocabulary, window: int, cache_size: int | None) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True  # A "[SEP]" that a user types is just text.
        self.tokenizer, self.vocabulary = tokenizer, vocabulary
        self._window = min(window, vocabulary.longest_input)
        self.tokens = lru_cache(cache_size)(self._tokens)
        self._knows_script = cache(partial(knows_script, tokenizer))

    def phrase(self, text: str) -> list[int]:
        return [self.vocabulary.start, *self.tokens(text).ids[:PHRASE_TOKENS], self.vocabulary.separator]

    def check(self, message: str) -> None:
        """Refuse what the encoder cannot read whole."""
        self._check_script(message)
        room = self.vocabulary.longest_input - 2
        if len(message) > room // 4 and (count := len(self.tokens(message).ids)) > room:
            raise SlotwiseError(f"The message has {count} tokens and the encoder reads at most {room}. Shorten it.")

    def lengths(self, turns: Sequence[tuple[Sequence[Turn], int]]) -> list[int]:
        """About how long each window is, for arguments of `newest_first`. It takes a fraction of the time."""
        recent = (turn for each, _ in turns for turn in each[-_TURNS_COUNTED:])
        texts = list({text for turn in recent for text in (turn.user, turn.system)})
        encodings = self.tokenizer.encode_batch_fast(list(map(_encodable, texts)), add_special_tokens=False)
        sizes = dict(zip(texts, map(len, encodings), strict=True))
        lengths = []
        for each, since in turns:
            newest = sizes[each[-1].user] + min(sizes[each[-1].system], SYSTEM_TOKENS) + 3
            older = sum(sizes[it.user] + sizes[it.system] + 2 for it in each[since:][-_TURNS_COUNTED:-1])
            lengths.append(max(newest, min(newest + older, self._window)))
        return lengths

    def window(self, utterances: Sequence[Utterance]) -> Window:
        self.check(utterances[0].text)
        window = Window([self.vocabulary.start], [0], [])
        for distance, utterance in enumerate(utterances):
            tokens = self.tokens(utterance.text)
            room = (self.vocabulary.longest_input if distance < 2 else self._window) - len(window.ids) - 1
            if distance > 0 and room < min(len(tokens.ids), 4):
                break
            first = max(0, len(tokens.ids) - (min(room, SYSTEM_TOKENS) if distance == 1 else room))
            window.stretches.append(Stretch(tokens, first, len(window.ids)))
            window.ids.extend([*tokens.ids[first:], self.vocabulary.separator])
            window.places.extend([place(distance)] * (len(tokens.ids) - first + 1))
        return window

    def _tokens(self, text: str) -> Tokens:
        encoding = self.tokenizer.encode(_encodable(text), add_special_tokens=False)
        offsets = encoding.offsets
        return Tokens(encoding.ids, [start for start, _ in offsets], [end for _, end in offsets])

    def _check_script(self, text: str) -> None:
        if text.isascii():
            return
        scripts = _scripts(text)
        foreign = [script for script in scripts if script != "LATIN" and not self._knows_script(script)]
        if 3 * len(foreign) > len(scripts):
            raise UnreadableError(
                f"This model's encoder cannot read {text[:30]!r}: its vocabulary lacks the {foreign[0]} script. "
                f"Train one with --set model.encoder={MULTILINGUAL_ENCODER}"
            )


def refuse_chinese(text: str) -> None:
    """Refuse a Chinese message about a schema in another language, whose values its words cannot match."""
    if not text.isascii() and 3 * (scripts := _scripts(text)).count("CJK") > len(scripts):
        raise UnreadableError(f'{text[:30]!r} is Chinese, and the schema is not. Set its `language` to "zh".')


def knows_script(tokenizer: Tokenizer, script: str) -> bool:
    """English vocabularies hold a few hundred foreign letters, so it takes more than those to know a script."""
    size = tokenizer.get_vocab_size()
    enough = math.ceil(min(1000, size / 20))
    # From the end, where the words of an added language stand.
    letters = (tokenizer.decode([token])[-1:] for token in reversed(range(size)))
    found = (letter for letter in letters if letter.isalpha() and _script(letter) == script)
    return len(list(islice(found, enough))) == enough


def _encodable(text: str) -> str:
    """Lone surrogates, which undecodable input leaves behind, are not text that the tokenizer accepts."""
    return text.encode(errors="replace").decode()


def _scripts(text: str) -> list[str]:
    return [_script(letter) for letter in unicodedata.normalize("NFKC", text) if letter.isalpha()]


def _script(letter: str) -> str:
    script = unicodedata.name(letter, "UNKNOWN").split()[0]
    return "CJK" if script.startswith(("HIRAGANA", "KATAKANA")) else script
