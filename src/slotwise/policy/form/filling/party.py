"""How many people are coming: "2 couples", "2 adults and 3 kids", "me, my wife and our son"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from slotwise.language.scan import Scan
from slotwise.policy.form.filling.candidates import Candidates
from slotwise.policy.form.filling.counts import Count

_COMPANIONS = ("companion", "two_companions", "companions")
_WHOLE = ("people", "")  # A number of these may be the whole party.


def party_sizes(candidates: Candidates, counts: Sequence[Count]) -> Iterator[Count]:
    """One for each list of people in the message, without a number if its size is in doubt.

    `counts` are those that are of people, or of nothing that is said.
    """
    scan = candidates.scan
    yield from (Count(1, *span, "people") for span in scan.free("alone") if not _is_joined(scan, span[1]))
    for chain in _chains(scan, counts):
        first, last = chain[0], chain[-1]
        direction = next((it.direction for it in chain if it.direction), "")
        is_part = scan.follows("including", first.start) or scan.free("including", first.end, last.end + 9)
        if (is_part and first is not counts[0]) or (not direction and _is_passing(candidates, chain)):
            continue
        if all(it.kind in ("", "speaker") for it in chain) and not _is_joined(scan, first.end):
            continue
        if len(chain) == 1 and first.kind in ("", "speaker") and not _is_unknown_next(scan, last.end):
            continue
        size = _change(chain) if direction else _size(scan, chain)
        is_open = _is_unknown_next(scan, last.end) or _is_unknown_before(scan, first.start)
        yield replace(
            first, number=None if is_open else size, end=last.end, kind="people", direction=direction, is_article=False
        )
        scan.take(first.start, last.end)


def _is_passing(candidates: Candidates, chain: Sequence[Count]) -> bool:
    """Whether people are spoken of and not counted: "it's for my wife", "one of us is vegan"."""
    scan, start, end = candidates.scan, chain[0].start, chain[-1].end
    if len(chain) == 1 and chain[0].is_article:
        return not (scan.free("inclusive") or scan.follows("plus", start))
    rest = scan.surroundings(start, end)[1]
    is_subject = scan.end_after("predicate", end) is not None or [(it.number, it.kind) for it in chain] == [
        (1, "people")
    ]
    return is_subject and bool(candidates.strange_words(end, rest) or scan.free("supposing", end, rest))


def _chains(scan: Scan, counts: Sequence[Count]) -> list[list[Count]]:
    """Runs of people with nothing but "and" and commas between them."""
    # In Chinese, "I" is also "my".
    speakers = [it for it in scan.free("speaker") if not any(scan.end_after(kind, it[1]) for kind in _COMPANIONS)]
    terms = [*counts, *(Count(1, *span, "speaker") for span in speakers)]
    # A Chinese noun needs no article, and nor does the "wife" of "me and wife".
    for kind, size in zip((*_COMPANIONS, "children", "infants"), (1, 2, None, None, None), strict=True):
        terms += [Count(size, *span, kind, is_article=True) for span in scan.free(kind)]
    chains: list[list[Count]] = []
    for term in sorted(terms, key=lambda it: it.start):
        if chains and term.start < chains[-1][-1].end:
            continue
        if chains and _continues(scan, chains[-1][-1], term):
            chains[-1].append(term)
        else:
            chains.append([term])
    return chains


def _continues(scan: Scan, last: Count, term: Count) -> bool:
    gap = scan.text[last.end : term.start]
    rest = scan.without(("joining", "with", "owning", "the"), last.end, term.start)
    if not re.fullmatch(r"[\s,，、+&:()]*", rest):
        return False
    is_joined = bool(re.search(r"[\w+&、]", gap))
    if term.kind == "speaker":
        # The "I" of "4 people and I want a window" starts a sentence.
        return (last.kind in _COMPANIONS and is_joined) or last.is_article or not scan.word_after(term.end)
    if last.kind == "speaker":
        return is_joined or (bool(gap.strip()) and term.kind not in _WHOLE)
    if not term.kind:
        return is_joined or (bool(last.kind) and scan.is_before_noun(term.end))
    return is_joined or bool(last.kind) or (bool(gap.strip()) and not term.is_article)


def _heads(terms: Sequence[Count]) -> float | None:
    """Whether a baby counts is the owner's affair, so it is asked about."""
    if any(it.number is None or it.kind in ("groups", "infants", "") for it in terms):
        return None
    return sum((it.number or 0) * (2 if it.kind == "couples" else 1) for it in terms)


def _change(chain: Sequence[Count]) -> float | None:
    is_one_way = len({it.direction for it in chain}) == 1 or all(not it.direction for it in chain[:-1])
    is_last_only = len(chain) > 1 and chain[-1].direction and not chain[0].direction
    return _heads(chain) if is_one_way and not is_last_only else None


def _size(scan: Scan, chain: Sequence[Count]) -> float | None:
    kinds = [it.kind for it in chain]
    if len(chain) > 1 and kinds[0] != "speaker":
        # A total may stand before or after its parts: "4 people: 3 adults and a child".
        is_added = bool(scan.spans("joining")) and bool(re.search(r"[\w+&]", scan.text[chain[0].end : chain[1].start]))
        if kinds[0] in _WHOLE or (kinds[0] == "adults" and "speaker" in kinds):
            return chain[0].number if not is_added and _heads(chain[1:]) == chain[0].number else None
        if kinds[-1] in _WHOLE:
            is_total = kinds[-1] or not scan.is_before_noun(chain[-1].end)  # The second 2 of "2 adults 2 kidz" is not.
            return chain[-1].number if is_total and _heads(chain[:-1]) == chain[-1].number else None
    if kinds == ["speaker", ""] and not scan.is_before_noun(chain[1].end):  # "Me plus one."
        return None if chain[1].number is None else chain[1].number + 1
    if "speaker" in kinds:
        is_whole = kinds.count("speaker") == 1 and not scan.follows("with", chain[kinds.index("speaker")].start)
        return _heads(chain) if is_whole else None
    # "3 friends" and "with 2 adults" may or may not count the speaker, and "2 kids" are seldom alone.
    is_beside_speaker = scan.follows("with", chain[0].start)
    is_whole = any(it in ("people", "adults", "couples") for it in kinds) and not set(kinds) & set(_COMPANIONS)
    return _heads(chain) if is_whole and not is_beside_speaker else None


def _is_joined(scan: Scan, place: int) -> bool:
    return scan.end_after("joining", place) is not None or scan.text[place:].lstrip().startswith(("+", "&"))


def _is_unknown_next(scan: Scan, place: int) -> bool:
    """Whether "and" leads on to someone who is not known, as in "2 adults and our neighbour" or "me and Tom"."""
    leads = scan.phrases("owning") | scan.phrases("single") | scan.phrases("the")
    words = [
        it for it in scan.words if it.start >= (scan.end_after("joining", place) or place) and it.text not in leads
    ]
    if not (_is_joined(scan, place) and words):
        return False
    others = scan.end_after("including", words[0].end)  # "4 of us and 2 of them" may be 4 or 6.
    return words[0] in scan.strange_words() or (others is not None and not scan.word_after(others))


def _is_unknown_before(scan: Scan, place: int) -> bool:
    """As in "3 scouts and 2 adults"."""
    start = scan.start_before("joining", place)
    return (
        start is not None
        and scan.is_free(start, start + 1)
        and any(scan.touches(it.end, start) for it in scan.strange_words())
    )
