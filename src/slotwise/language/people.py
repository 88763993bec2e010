"""A person's name, read whole or not at all."""

import re
import unicodedata
from collections.abc import Sequence

from slotwise.language.contacts import Found
from slotwise.language.scan import Scan, Span
from slotwise.language.wordlists import word_lists
from slotwise.language.words import UNSPACED, Word, fold_text

_PIECE = re.compile(r"""[^\s,;:!?()"“”，。；：！？、]+|\S""")
_HAN = re.compile(f"[{UNSPACED}·•]+")
_MOST_NAME_WORDS = 8
_MOST_NAME_CHARACTERS = 4


def find_name(scan: Scan, values: Sequence[Span], *, is_asked: bool) -> Found | None:
    """After "my name is" and the like. If it was just asked for, it may stand alone.

    `values` are the dates and times. Those that could be names, as "Sunday" could, give way to it.
    """
    parts = [_name_at(scan, end, values) for cue in ("given_name", "family_name") for _, end in scan.free(cue)[:1]]
    if found := [it for it in parts if it]:
        # One part is a whole answer to the question, but it cannot replace a whole name.
        is_whole = all(it and it.value for it in parts) and (is_asked or len(found) == 2)
        value = " ".join(str(it.value) for it in found) if is_whole else None
        return Found(value, min(it.start for it in found), max(it.end for it in found))
    names = (_name_at(scan, end, values) for start, end in scan.free("name_follows") if not _is_owned(scan, start))
    name = next(filter(None, names), None) or (_bare_name(scan, values) if is_asked else None)
    return name._replace(value=None) if name and scan.has("spelling") else name


def whole_chinese_name(scan: Scan) -> Found | None:
    """A message that is just a surname and one or two characters, whatever else those mean."""
    name = scan.text.rstrip("。！.! ")
    is_shaped = (
        _HAN.fullmatch(name) and len(name) in (2, 3) and fold_text(name[0], scan.language) in scan.phrases("surnames")
    )
    return Found(name, 0, len(name)) if is_shaped and not scan.has("not_surnamed") else None


def _is_owned(scan: Scan, place: int) -> bool:
    """Whether the "name" at `place` is that of something else, as in "the restaurant name"."""
    before = [it for it in scan.strange_words(0, place) if scan.touches(it.end, place) and it.text.isascii()]
    return bool(before) and scan.text[before[0].start].islower() and scan.is_within("naming", place)


def _bare_name(scan: Scan, values: Sequence[Span]) -> Found | None:
    """It opens the message, or follows a greeting, "it's" or a pause, with only ordinary words before it."""
    leads = {end: start for cue in ("greeting", "name_if_asked") for start, end in scan.spans(cue)}
    starts = {0, *leads, *(it.end() for it in re.finditer(r"[,.!:;，。！：]| - ", scan.text))}
    starts |= {word.end for word in scan.words if not scan.is_free(word.start, word.end)}
    for start in sorted(starts):
        skipped = [it for it in scan.strange_words(0, start) if not _is_within(it, values)]
        if skipped or (scan.is_negated(start) and scan.start_before("no", start) != 0):
            return None
        # "Oh" is a greeting in "Oh it's Ann", and a name in "Oh Minji".
        lead = next((end for end, begin in leads.items() if scan.touches(start, begin)), None)
        is_lead_a_name = lead and fold_text(scan.text[start:lead].strip(), scan.language) in scan.phrases("also_names")
        if lead and not (is_lead_a_name and scan.end_after("name_if_asked", lead) is None):
            continue
        if (name := _name_at(scan, start, values)) is None:
            continue
        is_date = any(left <= name.start and name.end <= right for left, right in values)
        if is_date and (scan.has("correction") or scan.has("change") or scan.has("no")):
            return None
        # Whoever writes capitals gives a name one: "I'm vegetarian".
        if start and str(name.value).islower() and not scan.text.islower():
            return None
        is_question = scan.text[scan.clause(name.start, name.end)[1] :].startswith(("?", "？"))
        if name.value and not start and not is_question and _may_be_talk(scan, name):
            return Found(None, name.start, name.end, (name.value,))
        return None if is_question else name
    return None


def _may_be_talk(scan: Scan, name: Found) -> bool:
    """As "brb", "Sea view" and the "Bear" of "Bear with me" may be, if nothing has introduced them as a name."""
    words, text = [it for it in scan.words if name.start <= it.start < name.end], str(name.value)
    common = [it for it in words if scan.is_within("common", it.start) or scan.is_ordinary(it)]
    if len(words) == 1 and text.isascii():
        goes_on = (after := scan.word_after(name.end)) and scan.is_function_word(after.text) and after.text != "and"
        if text.islower() or goes_on or re.search(r"(?i)^.$|(.)\1\1", text):
            return True
    telling = [it for it in common if it.text not in scan.phrases("also_names") and scan.is_within("common", it.start)]
    return bool(telling) and (len(common) == len(words) or any(scan.text[it.start].islower() for it in telling))


def _is_within(word: Word, spans: Sequence[Span]) -> bool:
    return any(start <= word.start < end for start, end in spans)


def _name_at(scan: Scan, place: int, values: Sequence[Span]) -> Found | None:
    place = len(scan.text) - len(scan.text[place:].lstrip(" :：=-\"“'‘"))
    if han := _HAN.match(scan.text, place):
        return _unspaced_name(scan, *han.span(), values)
    pieces = [_Piece(scan, *it.span(), values) for it in _PIECE.finditer(scan.text, place)]
    length = 0
    while length < len(pieces) and _continues(pieces, length):
        length += 1
    name, rest = pieces[:length], pieces[length:]
    if not any(it.kind in ("plain", "date") for it in name):
        is_all_names = bool(name) and all(it.is_also_name and it.is_capitalised for it in name)
        if not is_all_names or (length == 1 and not name[0].is_lone_name):
            return None
    start, end = name[0].start, name[-1].end
    is_whole = length <= _MOST_NAME_WORDS and _ends_name(name, rest)
    return Found(scan.text[start:end].removesuffix(".").rstrip("'’") if is_whole else None, start, end)


class _Piece:
    """A word or a punctuation mark, as a possible part of a name."""

    def __init__(self, scan: Scan, start: int, end: int, values: Sequence[Span]) -> None:
        self.start, self.end, self.text = start, end, scan.text[start:end]
        self.folded = fold_text(self.text.rstrip("."), scan.language)
        self.is_capitalised = self.text[0].isupper() and not (len(self.text) > 2 and self.text.isupper())
        self.is_also_name = self.folded in scan.phrases("also_names")
        self.is_lone_name = self.folded in scan.phrases("lone_names")
        self.is_title = self.folded in scan.phrases("titles")
        self.is_function_word = scan.is_function_word(self.folded) or self.folded in scan.phrases("conjunction")
        is_short = self.is_title or all(len(part) < 2 for part in self.text.split("."))
        self.ends_sentence = self.text.endswith(".") and not is_short
        self.kind = self._kind(scan, values)

    def _kind(self, scan: Scan, values: Sequence[Span]) -> str:
        lists = word_lists(scan.language)
        if not scan.is_free(self.start, self.end):
            return "value"
        for start, end in (it for it in values if it[0] < self.end and self.start < it[1]):
            said = [word for word in scan.words if start <= word.start < end]
            calendar = {*lists.weekdays, *lists.months, *scan.phrases("also_names")}
            is_proper = self.is_capitalised and all(
                scan.text[it.start].isupper() and not scan.is_ordinary(it) for it in said
            )
            is_proper = is_proper and not any(it.spelled or it.text in lists.named_days for it in said)
            could_be_name = is_proper or all(it.text in calendar for it in said)
            could_be_name = could_be_name and (self.is_capitalised or self.folded not in scan.phrases("lead_in"))
            return "date" if could_be_name or (self.start < start and self.is_capitalised) else "value"
        if self.text == "&" or self.folded in scan.phrases("joining"):
            return "and"
        if not any(map(str.isalnum, self.text)):
            return "pause"
        if not all(unicodedata.category(it)[0] in "LM" or it in "'’.-·" for it in self.text):
            return "number" if self.text.isdecimal() else "junk"
        if any(start == self.start for start, _ in scan.spans("name_ends")):
            return "end"
        # Folding drops accents, which tell "Mỹ" from "my".
        is_english = self.text.replace("’", "").isascii() and not (len(self.text) == 2 and self.text[1] == ".")
        is_ordinary = scan.is_ordinary(Word(self.folded, self.start, self.end)) or self.folded[0].isdigit()
        return "ordinary" if is_ordinary and is_english and not self.is_title else "plain"


def _continues(pieces: Sequence[_Piece], at: int) -> bool:
    piece, following = pieces[at], pieces[at + 1] if at + 1 < len(pieces) else None
    if at and pieces[at - 1].ends_sentence:
        return False
    is_before_name = following is not None and following.kind == "plain"
    if piece.kind == "and":
        return at > 0 and is_before_name and (pieces[at + 1].is_capitalised or not pieces[0].is_capitalised)
    if piece.text == "," and following:  # "Lee, Ann" and "King, Jr."
        is_surname_first = at == 1 and is_before_name and pieces[0].is_capitalised and following.is_capitalised
        return at > 0 and (is_surname_first or following.is_title)
    if piece.kind != "ordinary":
        return piece.kind in ("plain", "date")
    is_last = following is None or following.kind in ("pause", "end") or piece.ends_sentence
    # A message's first capital tells nothing, and nor does that of "I".
    if piece.is_capitalised and (is_last or (at and piece.folded != "i") or pieces[at + 1].is_capitalised):
        return True
    is_last = is_last and not (following and following.kind == "end" and piece.folded == "my")
    return piece.is_also_name and (is_last or is_before_name) and (at > 0 or piece.is_lone_name)


def _ends_name(name: Sequence[_Piece], rest: Sequence[_Piece]) -> bool:
    """Whether what follows is clearly no part of it."""
    if name[-1].is_title and len(name) == 1:
        return False
    if len(name) > 2 and name[0].is_capitalised and name[-2].is_capitalised and name[-1].text.islower():
        return False  # "Ann Lee vegetarian"
    words = [it for it in rest if it.kind != "pause"]
    if len(name) == 1 and words and words[0] is rest[0] and words[0].kind == "end" and words[0].is_capitalised:
        return False  # "Ann Here"
    if not words or words[0].kind in ("value", "end", "and", "date"):
        return True
    word = words[0]
    if word is rest[0] and not name[-1].ends_sentence:
        return word.kind == "ordinary" and word.is_function_word and len(words) > 1 and word.folded != "or"
    if word.kind == "plain":
        return (name[-1].ends_sentence and len(name) > 1 and len(words) > 1) or (
            len(name) > 1 and not word.is_capitalised
        )
    # "Ann, sorry, Anna" corrects itself.
    return not any(it.kind == "plain" and it.is_capitalised for it in words[1:4]) or word.is_capitalised


def _unspaced_name(scan: Scan, start: int, end: int, values: Sequence[Span]) -> Found | None:
    """A Chinese name. A date that is a part of a short one, as 周一 is of 周一围, is no date."""
    stops = [left for cue in ("name_ends", "name_follows") for left, _ in scan.spans(cue)]
    stops += [at for at in range(start, end) if not scan.is_free(at, at + 1)]
    end = min([end, *(it for it in stops if it >= start)])
    if end - start != 3 or any(right - left == 3 for left, right in values):
        end = min([end, *(left for left, right in values if right > start)])
    if end <= start or scan.free("ordinary", start, end) or Scan(scan.text[start:end], scan.language).is_yes():
        return None
    name = scan.text[start:end]
    length = (scan.start_before("titles", end) or end) - start
    if fold_text(name, scan.language).isdecimal():
        return None
    return Found(name if length <= _MOST_NAME_CHARACTERS or "·" in name else None, start, end)
