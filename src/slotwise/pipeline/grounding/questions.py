"""Questions about a row, which must never get another column's value."""

from collections.abc import Mapping

from slotwise.language.wordlists import word_lists
from slotwise.pipeline.grounding.account import Account, Term


def asks_about(account: Account, term: Term) -> bool:
    """Whether the words are no search but a question about the row on offer, which the column that has them answers."""
    tag = account.tags[term.places[0]]
    if not tag.question or not term.phrase or not account.turn.before.response.memory.get("offered"):
        return False
    if not _points_at_row(account, term.places):
        return False
    found = [account.slots[it] for it in account.index.find(term.phrase)]
    if not any(account.key(it.name) in account.requests for it in found):
        account.requests += [account.key(it.name) for it in found if not it.names_row][:1]
    if is_answered := any(account.key(it.name) in account.requests for it in found):
        account.claim(term.places)
        account.answering.update(it.name for it in found)
    return is_answered


def _points_at_row(account: Account, places: range) -> bool:
    pronouns = (account.request.within(*span)[0] for span in account.request.spans("that_row"))
    return bool(account.in_clause(pronouns, places))


def review_requests(account: Account, unknown: list[range]) -> list[range]:
    """Drop the requests that the words do not bear out. Return the runs of words that are still unaccounted for."""
    asked = {key: account.slots[name] for key in account.requests if (name := key.partition(".")[2]) in account.slots}
    said = (it for it in account.mentions if any(account.tags[at].kind != "function" for at in it.places))
    mentioned = {it.slot for it in said} | account.answering
    borne_out = {key: account.evidence(slot.name) for key, slot in asked.items()}
    unknown = [it for it in unknown if not any(places.intersection(it) for places in borne_out.values())]
    if not (account.anchors or account.claims) and any(_is_the_subject(account, it, borne_out) for it in unknown):
        account.requests = [
            key for key in account.requests if not account.in_clause(borne_out.get(key, ()), unknown[0])
        ]
    for key, slot in ((key, slot) for key, slot in asked.items() if key in account.requests):
        if borne_out[key] or slot.name in mentioned or not slot.is_described:
            continue
        # "How many does it sleep?" may be about any column. A word that the lists know is about its own matter.
        loose = [it for it in unknown if account.tags[it[0]].question == "how"]
        loose = [it for it in loose if not any(account.tags[at].matters for at in it)]
        if loose and slot.type != "boolean" and not any(borne_out.values()):
            unknown.remove(loose[0])
        elif unknown or (slot.type == "boolean" and any(borne_out.values())):
            account.requests.remove(key)
        elif slot.type == "boolean" and (words := _asked_words(account)):
            account.requests.remove(key)
            unknown = [words]
    return unknown


def _is_the_subject(account: Account, places: range, borne_out: Mapping[str, set[int]]) -> bool:
    """As in "how much is the warranty?", which is not about the row's price."""
    tag, articles = account.tags[places[0]], word_lists(account.language).articles
    is_noun = bool(tag.matters) or account.tags[places[0] - 1].word.text in articles
    return bool(tag.question) and is_noun and not any(places.stop in it for it in borne_out.values())


def _asked_words(account: Account) -> range:
    places = [at for at, tag in enumerate(account.tags) if tag.question and tag.kind != "function"]
    places = [at for at in places if at not in account.spent and not any(at in it.places for it in account.anchors)]
    return range(places[0], places[-1] + 1) if places else range(0)
