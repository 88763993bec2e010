"""What typing does to a sentence: slips, pauses, case and punctuation."""

import re
from random import Random

from slotwise.simulation.behaviour import Behaviour
from slotwise.simulation.marks import MARKED
from slotwise.simulation.phrases import Phraser

_LONG_WORD = re.compile(r"[^\W\d]{5,}")
_SPACE = re.compile(r"(?<=[^\W\d]) (?=[^\W\d])")
_SENTENCE_START = re.compile(r"(^|(?<!\.[\w.])[.?!] )(\W?)(\w)")
_KEYBOARD = "qwertyuiop asdfghjkl zxcvbnm"


def mistype(text: str, rng: Random) -> str:
    """One slip of the finger, inside a word long enough to survive it."""
    words = list(_LONG_WORD.finditer(text))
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
    if phraser.chance(behaviour.typos):
        pieces[at] = mistype(pieces[at], rng)
    if phraser.chance(behaviour.hesitation):
        if (spaces := list(_SPACE.finditer(pieces[at]))) and phraser.chance(0.6):
            start, end = rng.choice(spaces).span()
            pieces[at] = pieces[at][:start] + phraser.say("hesitation") + pieces[at][end:]
        else:
            pieces[0] = phraser.say("hesitant", text=pieces[0])
    if phraser.chance(behaviour.false_start) and (spaces := list(_SPACE.finditer(pieces[0]))):
        pieces[0] = phraser.say("false_start", start=pieces[0][: rng.choice(spaces[:2]).start()], text=pieces[0])
    text = "".join(pieces)
    if phraser.chance(behaviour.any_case):
        text = rng.choices([text.lower(), text, text.upper()], [15, 4, 1])[0]
    else:
        text = _SENTENCE_START.sub(lambda match: match[1] + match[2] + match[3].upper(), text)
    if phraser.chance(behaviour.no_punctuation):
        text = phraser.book.patterns["punctuation"].sub("", text) or text
        return text.replace("'", "") if phraser.chance(0.4) else text
    return text if phraser.book.patterns["finished"].search(text) else text + phraser.say("stop")
