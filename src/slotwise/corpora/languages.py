"""The language of a user's own corpus, which decides its default encoder and how its words are split."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import islice

import chardet

from slotwise.dialogue import Dialogue

_SAMPLE_TURNS = 2000
# Enough letters of another script to need an encoder that knows it.
_FOREIGN_SHARE = 0.2
# Common words that tell the languages of the Latin script apart. Guessing by letters takes "café" for French.
_COMMON_WORDS = {
    "en": "the i is and for to what of you it with please want in a",
    "de": "ich ein eine und der das ist nicht bitte mit für danke",
    "es": "el los una que por para quiero busco gracias es y del",
    "fr": "le les je une est et pour vous avec merci des dans",
    "it": "il che di per sono vorrei grazie della è cerco mi nel",
    "nl": "ik een het van voor niet wat graag naar zoek met dank",
    "pt": "um uma não eu quero obrigado obrigada você com em é qual",
}
_LEAST_COMMON_SHARE = 0.08


def infer_language(dialogues: Iterable[Dialogue]) -> str:
    """From what the users say. A language of the Latin script that is not listed above is taken for English."""
    text = " ".join(islice((turn.user for dialogue in dialogues for turn in dialogue.turns), _SAMPLE_TURNS))
    letters = Counter(filter(str.isalpha, unicodedata.normalize("NFKC", text)))
    scripts: Counter[str] = Counter()
    for letter, times in letters.items():
        scripts[unicodedata.name(letter, "").partition(" ")[0]] += times
    foreign = scripts.total() - scripts["LATIN"]
    if foreign > _FOREIGN_SHARE * scripts.total():
        if scripts["CJK"] > 0.9 * foreign:
            return "zh"
        return chardet.detect(re.sub("[A-Za-z]", "", text).encode(errors="ignore"))["language"] or "und"
    words = Counter(re.findall(r"[^\W\d]+", text.lower()))
    counts = {language: sum(words[word] for word in common.split()) for language, common in _COMMON_WORDS.items()}
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] > _LEAST_COMMON_SHARE * words.total() else "en"
