"""What typing does to a sentence: slips, pauses, case and punctuation."""

import re
from collections.abc import Sequence
from random import Random

from slotwise.simulation.behaviour import Behaviour
from slotwise.simulation.phrases import Phraser

_LONG_WORD = re.compile(r"[^\W\d\u4e00-\u9fff]{5,}")
_SPACE = re.compile(r"(?<=[^\W\d]) (?=[^\W\d])")
_SENTENCE_START = re.compile(r"(^|(?<!\.[\w.])[.?!] )(\W?)(\w)")
_KEYBOARD = "qwertyuiop asdfghjkl zxcvbnm"
_HOMOPHONES = dict(
    zip("的得在再以吗吧哪有想要个买找价位道做近内", "得的再在已嘛把那又像药各卖照家为到作进类", strict=True)
)


def mistype(text: str, rng: Random) -> str:
    """One slip of the finger, inside a word long enough to survive it. In Chinese it is a homophone."""
    words = list(_LONG_WORD.finditer(text))
    if not words and (places := [at for at, letter in enumerate(text) if letter in _HOMOPHONES]):
        at = rng.choice(places)
        return text[:at] + _HOMOPHONES[text[at]] + text[at + 1 :]
    if not words:
        return text
    word = rng.choice(words)
    at = rng.randrange(word.start() + 1, word.end() - 1)
    letter, following = text[at], text[at + 1]
    key = _KEYBOARD.find(letter)
    neighbour = rng.choice(_KEYBOARD[max(key - 1, 0) : key + 2].replace(letter, "").strip()) if key >= 0 else letter
    slips = [following, letter * 2 + following, following + letter, neighbour + following]
    return text[:at] + rng.choice(slips) + text[at + 2 :]


def typed(text: str, phraser: Phraser, behaviour: Behaviour) -> str:
    """The sentence as this user types it. Slips and pauses keep out of marked values."""
    rng = phraser.rng
    pieces = MARKED.split(text)
    at = rng.randrange(0, len(pieces), 2)
    if phraser.happens(behaviour.typos):
        pieces[at] = mistype(pieces[at], rng)
    if phraser.happens(behaviour.hesitation):
        if (spaces := list(_SPACE.finditer(pieces[at]))) and phraser.happens(0.6):
            start, end = rng.choice(spaces).span()
            pieces[at] = pieces[at][:start] + phraser.say("hesitation") + pieces[at][end:]
        else:
            pieces[0] = phraser.say("hesitant", text=pieces[0])
    if phraser.happens(behaviour.false_start) and (spaces := list(_SPACE.finditer(pieces[0]))):
        pieces[0] = phraser.say("false_start", start=pieces[0][: rng.choice(spaces[:2]).start()], text=pieces[0])
    text = "".join(pieces)
    if phraser.happens(behaviour.any_case):
        text = rng.choices([text.lower(), text, text.upper()], [15, 4, 1])[0]
    else:
        text = _SENTENCE_START.sub(lambda match: match[1] + match[2] + match[3].upper(), text)
    if phraser.happens(behaviour.no_punctuation):
        text = phraser.book.patterns["punctuation"].sub("", text) or text
        return text.replace("'", "") if phraser.happens(0.4) else text
    return text if phraser.book.patterns["finished"].search(text) else text + phraser.say("stop")


# Private-use characters that bracket a value while its sentence is built and roughened, and then become its span.
Spans = dict[str, tuple[int, int]]

_FIRST = 0xF0000
CLOSE = "\U0010fffd"
OPEN = "[\U000f0000-\U000ffffd]"
MARKED = re.compile(f"({OPEN}[^{CLOSE}]*{CLOSE})")


def mark(text: str, slot: int) -> str:
    """`slot` is the slot's place in the schema."""
    return f"{chr(_FIRST + slot)}{text}{CLOSE}"


def unmark(marked: str, keys: Sequence[str]) -> tuple[str, Spans]:
    """The plain text, and the span of each slot's last value in it."""
    text, spans = "", {}
    for position, piece in enumerate(MARKED.split(marked)):
        if position % 2:
            spans[keys[ord(piece[0]) - _FIRST]] = (len(text), len(text) + len(piece) - 2)
        text += piece[1:-1] if position % 2 else piece
    return text, spans
