"""Numbers with what they count, and which way they change a booking: "3 nights", "one more guest", "a day later"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from slotwise.language import Expression
from slotwise.language.scan import Scan, Span
from slotwise.language.words import fold_text
from slotwise.policy.form.filling.candidates import Candidates

DAYS = {"nights": 1, "days": 1, "weeks": 7, "fortnights": 14}
MINUTES = {"minutes": 1, "hours": 60}
SPANS_OF_TIME = (*DAYS, *MINUTES, "months")
PEOPLE = ("people", "adults", "children", "infants", "couples", "groups", "companion", "two_companions", "companions")
_SHIFTS = {"the_day_after": 1, "the_day_before": -1, "the_week_after": 7, "the_week_before": -7}
_MOST_ADJECTIVES = 2
_ORDINAL = re.compile(r"\d(?:st|nd|rd|th)$")


@dataclass
class Count:
    number: float | None
    """None if it is vague, or a range."""
    start: int
    end: int
    kind: str = ""
    """The list that its noun is on, "label" if the noun is only a slot's label, or "" if it has none."""
    slot: str | None = None
    noun: Span | None = None
    is_article: bool = False
    """Its number is said by "a" or "my"."""
    old: float | None = None
    """The 2 of "from 2 to 3"."""
    direction: str = ""
    """One of "more", "fewer", "later", "earlier" and "unclear", if it is a change to what the booking has."""
    is_inherited: bool = False
    """The direction is a verb's, which also covers a count that is joined to this one."""

    @property
    def signed(self) -> float | None:
        return None if self.number is None else -self.number if self.direction in ("fewer", "earlier") else self.number


def find_counts(candidates: Candidates, amounts: Sequence[Expression]) -> list[Count]:
    """In the order of the text."""
    scan, counts = candidates.scan, list[Count]()
    for count in _numbers(scan, amounts):
        if counts and count.start < counts[-1].end:
            continue
        if not _add_label_before(candidates, count, counts[-1].end if counts else 0):
            _add_noun(candidates, count)
        # "My Son Nguyen" and "A Day" are names, if one was asked for.
        is_name = (
            candidates.asked in candidates.action.slots_of("name") and scan.text[count.start : count.end].istitle()
        )
        if (count.kind and not is_name) or not count.is_article:
            counts.append(count)
    for cue, days in _SHIFTS.items():
        for start, end in scan.free(cue):
            if scan.is_within("earlier", start) or scan.is_within("later", start):  # 前一天 in 提前一天.
                continue
            counts = [it for it in counts if it.end <= start or end <= it.start]
            counts.append(Count(abs(days), start, end, "days", direction="later" if days > 0 else "earlier"))
    return sorted(counts, key=lambda it: it.start)


def _numbers(scan: Scan, amounts: Sequence[Expression]) -> list[Count]:
    found = [Count(1, *span, is_article=True) for span in scan.free("single")]
    found += [Count(None, *span, is_article=True) for span in scan.free("vague")]
    for it in amounts:
        number = None if isinstance(it.value, str) else it.value
        is_article = (it.start, it.end) in scan.spans("single")
        count = Count(number, it.start, it.end, is_article=is_article)
        # "+1 night" and "-1 night" are changes, but the plus of "2 + 2" is a sum's.
        is_signed = re.search(r"(?<!\S)\+$", scan.text[: it.start]) and not any(each.end < it.start for each in amounts)
        if number is not None and (number < 0 or is_signed):
            count.number, count.direction = abs(number), "fewer" if number < 0 else "more"
        if it.ends and scan.follows("old_follows", it.start):
            count.old, count.number = (float(end.readings[0].first) for end in it.ends)
        # An ordinal counts nothing, and nor does a price.
        if not _ORDINAL.search(fold_text(scan.text[it.start : it.end], scan.language)) and scan.text[
            it.start - 1 : it.start
        ] not in tuple("$£€¥"):
            found.append(count)
    pronouns = scan.spans("pronouns")
    found = [it for it in found if not any(start <= it.start < end for start, end in pronouns)]
    return sorted(found, key=lambda it: (it.start, -it.end))


def _add_label_before(candidates: Candidates, count: Count, since: int) -> bool:
    """In a list such as "nights 4 guests 3", each number belongs to the label before it."""
    numbers, text = candidates.action.slots_of("number"), candidates.scan.text
    labels = [it for it in candidates.labels if it.key in numbers and it.quality != "partial" and it.start >= since]
    label = next((it for it in labels if it.end <= count.start and not text[it.end : count.start].strip(" :=")), None)
    is_list = any(candidates.scan.touches(count.end, it.start) for it in labels)
    is_first = (
        label is not None
        and not text[max(since, candidates.scan.clause(label.start, label.end)[0]) : label.start].strip()
    )
    if label and is_list and not count.is_article and is_first:
        count.start, count.kind, count.slot = label.start, candidates.kinds.get(label.key, "label"), label.key
        return True
    return False


def _add_noun(candidates: Candidates, count: Count) -> None:
    scan = candidates.scan
    # "An hour and a half" has its noun inside it.
    if inside := [(span, kind) for kind in SPANS_OF_TIME for span in scan.free(kind, count.start, count.end)]:
        count.kind = min(inside)[1]
        return
    place, adjectives = count.end, 0
    while not (nouns := list(_nouns_at(candidates, place, adjectives > 0))):
        if (end := scan.end_after("describing", place)) is None:
            word = scan.word_after(place)
            if word is None or adjectives == _MOST_ADJECTIVES or scan.is_ordinary(word) or word.text[0].isdigit():
                return
            end, adjectives = word.end, adjectives + 1
        place = end
    # 位 counts people, and also stands before another noun for them.
    if (end := scan.end_after("describing", place)) is not None:
        nouns += _nouns_at(candidates, end, is_described=False)
    count.noun, count.kind, count.slot = max(nouns, key=lambda it: it[0][1])
    count.end = count.noun[1]
    if (
        count.is_article
        and count.number
        and scan.text[: count.end].lower().endswith(tuple(scan.phrases("plural_endings")))
    ):
        count.number = None
    if count.kind == "two_companions" and count.is_article:
        count.number = 2


def _nouns_at(candidates: Candidates, place: int, is_described: bool) -> Iterator[tuple[Span, str, str | None]]:
    """Each with its kind and its slot, the best first. After an unknown word, only a room or the like will do."""
    scan, numbers = candidates.scan, candidates.action.slots_of("number")
    takes = (candidates.action.capacity and candidates.action.capacity.takes) or None
    labels = [it for it in candidates.labels if it.key in numbers and scan.touches(place, it.start)]
    for it in labels:
        if it.quality != "partial" and (not is_described or candidates.kinds.get(it.key) == "units"):
            yield (it.start, it.end), candidates.kinds.get(it.key, "label"), it.key
    for kind in ("units",) if is_described else (*SPANS_OF_TIME, *PEOPLE, "units"):
        slot = next((name for name, counted in candidates.kinds.items() if counted == kind), None)
        for span in (it for it in scan.free(kind) if scan.touches(place, it[0])):
            yield span, kind, slot or (takes if scan.is_within("places", span[0]) else None)
    yield from ((span, "units", None) for span in scan.free(candidates.context.nouns) if scan.touches(place, span[0]))
    if len(labels) == 1 and not is_described:
        yield (labels[0].start, labels[0].end), "label", labels[0].key


def add_directions(candidates: Candidates, counts: Sequence[Count]) -> None:
    """Give each count the word that makes it a change, and mark that word as read. The counts are marked already."""
    scan = candidates.scan
    for count in counts:
        if not count.direction and (found := _beside(scan, count)):
            count.direction = found[0]
            scan.use(*found[1])
    for before, count in zip([None, *counts], counts, strict=False):
        if count.direction or count.old is not None or scan.follows("total_follows", count.start):
            continue
        if found := _in_clause(candidates, count):
            count.direction, count.is_inherited = found[0], found[1][0] < count.start
            scan.use(*found[1])
        elif before and before.is_inherited and scan.text[before.end : count.start].strip() in scan.phrases("joining"):
            count.direction, count.is_inherited = before.direction, True


def _directions(count: Count) -> tuple[str, ...]:
    return ("later", "earlier", "more", "fewer") if count.kind in SPANS_OF_TIME else ("more", "fewer")


def _beside(scan: Scan, count: Count) -> tuple[str, Span] | None:
    """As in "2 more nights", "another night" and "a day later"."""
    noun_start = count.noun[0] if count.noun else count.end
    for direction in _directions(count):
        for start, end in scan.spans(f"{direction}_beside"):
            is_inside = count.start <= start and end <= noun_start
            is_next = scan.is_free(start, end) and not scan.is_within("neutral", start)
            if is_inside or (is_next and scan.touches(count.end, start) and not scan.is_before_noun(end)):
                return direction, (start, end)
        for start, end in scan.free(f"{direction}_before"):
            is_after_value = scan.surroundings(start, end)[0] > scan.clause(start, end)[0]
            is_sum = scan.is_within("plus", start) and (is_after_value or scan.follows("speaker", start))
            if scan.touches(end, count.start) and not scan.is_within("neutral", start) and not is_sum:
                return direction, (start, end)
    return None


def _in_clause(candidates: Candidates, count: Count) -> tuple[str, Span] | None:
    """As in "extend my stay by 2 nights" and "one of us can't come"."""
    scan = candidates.scan
    since, until = scan.surroundings(count.start, count.end)
    found = [
        (direction, span)
        for direction in _directions(count)
        for span in scan.free(direction, since, until)
        if not scan.is_within("neutral", span[0]) and not scan.is_within("ending", span[0])
    ]
    if count.kind in SPANS_OF_TIME:
        # "Push the booking back a day" has its verb in two parts.
        for direction in ("later", "earlier"):
            verbs, particles = (scan.free(f"{direction}_{part}", since, until) for part in ("verb", "particle"))
            if verbs and particles:
                found.append((direction, verbs[0]))
                scan.use(*particles[0])
        if not found and (dangling := scan.free("dangling", count.end, until)) and not scan.word_after(dangling[-1][1]):
            return "unclear", dangling[-1]  # "A week on."
        if not found and (unclear := scan.free("moving", since, until) or scan.free("somewhere", since, until)):
            return "unclear", unclear[0]
    elif not found and (by := scan.start_before("by", count.start)) is not None:
        return "unclear", (by, count.start)
    if not found:
        return None
    direction, span = found[0]
    between = (span[1], count.start) if span[0] < count.start else (count.end, span[0])
    # In "add breakfast for 2 people", it is not people that are added.
    is_clear = len({it for it, _ in found}) == 1 and not candidates.strange_words(*between)
    is_clear = is_clear and (count.kind in DAYS or not scan.follows("for", count.start))
    return (direction if is_clear else "unclear"), span
