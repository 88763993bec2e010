"""The rows that the sides of a comparison stand for."""

from collections.abc import Iterator, Sequence

from slotwise.dialogue import COLUMNS_JOINED_BY, Domain, Row, Subject, Value
from slotwise.language.attributes import attributes_of
from slotwise.language.cues import Cues
from slotwise.language.faq import content_words
from slotwise.language.intents import is_pronoun
from slotwise.language.words import split_words
from slotwise.pipeline.state import TurnState
from slotwise.policy.state import PolicyState, Search

_MOST_IN_VIEW = 5


def find_subjects(turn: TurnState, domain: Domain, sides: Sequence[str]) -> tuple[list[Subject], list[str]]:
    """Return the sides that stand for some rows, and the words of those that stand for none.

    If each has rows within the search so far, they are compared within it: Dell or HP, among gaming laptops.
    """
    found, unknown, language = [], [], turn.schema.language
    for words in (side.strip() for side in sides):
        searches = (it for it in _searches(turn, domain, words) if turn.database.count(domain.name, it))
        if search := next(searches, None):
            found.append(Subject(words, search))
        elif content := content_words(words, language):
            unknown.append(words[content[0].start : content[-1].end])
    naming = {slot.name for slot in domain.slots if slot.names_row}
    held = {name: it for name, it in turn.before.belief.state.get(domain.name, {}).items() if name not in naming}
    narrowed = [Subject(it.words, held | it.constraints) for it in found]
    return narrowed if all(turn.database.count(domain.name, it.constraints) for it in narrowed) else found, unknown


def rows_in_view(turn: TurnState, domain: Domain, or_on_offer: bool = False) -> list[Subject]:
    """Return what was last compared, or else listed. With `or_on_offer`, a row on offer comes before the list."""
    if turn.before.belief.compared and turn.before.response.domain == domain.name:
        return list(turn.before.belief.compared)
    search = _search(turn, domain)
    if or_on_offer and search.key and search.position is not None:
        return [_subject(turn, domain, search.key)]
    rows = _rows(turn, domain, min(search.named - search.page, _MOST_IN_VIEW), search.page)
    return [_subject(turn, domain, row) for row in rows]


def _searches(turn: TurnState, domain: Domain, words: str) -> Iterator[dict[str, Value]]:
    """What the words may mean, the most exact first: a row by its place, a whole value, and words inside cells."""
    language, in_view = turn.schema.language, rows_in_view(turn, domain)
    if is_pronoun(words, language):
        yield from (it.constraints for it in rows_in_view(turn, domain, or_on_offer=True)[:1])
    place = Cues(words, language).place([domain.spoken_name, *domain.synonyms])
    if place and place[0] <= len(in_view) and in_view:
        yield in_view[place[0] - (place[0] > 0)].constraints
    nouns = attributes_of(turn.schema)[domain.name].nouns(split_words(words, language))
    content = [it for it in content_words(words, language) if not any(a <= it.start < b for a, b in nouns)]
    if not content:
        return
    start, end = content[0].start, content[-1].end
    whole: list[tuple[bool, bool, dict[str, Value]]] = [
        (origin != "exact", not slot.names_row, {slot.name: value})
        for (kind, number, value), origin, left, right, _ in turn.finder.mentions(words, None)
        if kind == "value" and origin in ("exact", "near") and left <= start and end <= right
        if (slot := turn.finder.slots[number]).type == "string"
        and turn.finder.keys[number].startswith(f"{domain.name}.")
    ]
    whole.sort(key=lambda it: it[:2])
    yield from (search for is_near, _, search in whole if not is_near)
    naming = [slot.name for slot in domain.slots if slot.names_row and slot.keywords]
    texts = [slot.name for slot in domain.slots if slot.keywords and slot.role != "prose"]
    for columns in filter(None, (naming, texts)):
        for phrases in ([words[start:end]], [words[it.start : it.end] for it in content]):
            if len(phrases) == 1 or words.isascii():
                yield {COLUMNS_JOINED_BY.join(columns): {"contains": phrases}}
    yield from (search for is_near, _, search in whole if is_near)


def _search(turn: TurnState, domain: Domain) -> Search:
    return PolicyState.model_validate(turn.before.response.memory).searches.get(domain.name, Search())


def _rows(turn: TurnState, domain: Domain, limit: int, offset: int) -> list[Row]:
    search = _search(turn, domain)
    constraints, order = search.nearest or (search.constraints, search.order)
    return turn.database.rows(domain.name, constraints, order=order, limit=limit, offset=offset) if limit > 0 else []


def _subject(turn: TurnState, domain: Domain, row: Row) -> Subject:
    """The search for one row, which is by its key."""
    lists = {slot.name for slot in domain.slots if slot.multiple}
    key = {name: cell for name, cell in domain.key_of(row).items() if cell is not None and name not in lists}
    constraints: dict[str, Value] = {name: {"any_of": [cell]} for name, cell in key.items()}
    found = turn.database.rows(domain.name, constraints, limit=1)
    return Subject(turn.nlg.name(domain, found[0]) if found else "", constraints)
