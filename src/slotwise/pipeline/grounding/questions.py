"""Questions about a row, which must never get another column's value."""

from collections.abc import Mapping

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


def add_named_requests(account: Account) -> None:
    """A question asks for the columns that it names, or else for the one that its words are about: 导演是谁, 在哪."""
    free = _asking_words(account)
    if not any(tag.question for tag in account.tags):  # A search asks for no column that it does not speak of.
        spoken_of = [it for it in account.slots if any(not account.tags[at].is_dropped for at in account.naming[it])]
        spoken_of += [it for it in account.slots if account.slots[it].role == "contact" and account.evidence(it)]
        others = set(map(account.key, account.slots.keys() - spoken_of))
        account.requests = [it for it in account.requests if it not in others]
    for flag in (it.name for it in account.slots.values() if it.type == "boolean" and account.has_named_row):
        if account.evidence(flag) & free:  # 故宫免费吗 is no search.
            account.put(flag, account.shown.get(flag))
    slots = [it for it in account.slots.values() if it.requestable and it.name not in account.changed()]
    slots = [it for it in slots if it.is_described or it.role == "link"]
    slots = [it for it in slots if it.type != "boolean" or account.has_named_row]
    named = {min(words): it for it in slots[::-1] if (words := account.naming[it.name] & free)}
    related = [it for it in slots if account.evidence(it.name) & free and not it.names_row]
    related += [it for it in slots if it.role == "prose" and free and account.request.has("asking_about")]
    related.sort(key=lambda it: it.role not in ("price", "contact"))
    meant = [it for it in slots if account.naming[it.name] & free] or related
    tracked = [it for it in meant if account.key(it.name) in account.requests]
    if meant and len(tracked) < max(len(named), 1):
        account.requests = [account.key(it.name) for it in [named[at] for at in sorted(named)] or related[:1]]


def _asking_words(account: Account) -> set[int]:
    """Not the 导演 of 诺兰导演的有哪些, which stands after a value and says where that belongs."""
    request, tags = account.request, account.tags
    taken = account.spent | {at for span in account.turn.used for at in request.within(*span)}
    taken |= {at for it in account.mentions if it.origin == "exact" for at in it.places}
    for end in (request.within(*span)[0] for span in request.spans("attributive")):
        if not (request.is_after("asking_how", end) or any(tags[at].question == "how" for at in range(end, len(tags)))):
            taken |= account.in_clause(range(end), range(end, end + 1))
    asking = {at for at, tag in enumerate(tags) if tag.question}
    # A message that ends with a column's name asks for it too: 三体的作者.
    last = max((at for at, tag in enumerate(tags) if tag.kind != "function"), default=0)
    for named in (
        it
        for it in account.naming.values()
        if last in it and tags[last].kind == "content" and not tags[last].is_dropped
    ):
        first = next(at for at in range(last, -2, -1) if at not in named)
        if last > first + 1 and (first < 0 or request.is_after("possessive", first + 1)):
            asking.update(range(first + 1, last + 1))
    return set() if account.turn.intent else asking - taken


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
    for places in (it for it in unknown if _is_asked_of(account, it)):
        account.requests = [key for key in account.requests if places.stop not in borne_out.get(key, ())]
    for key, slot in ((key, slot) for key, slot in asked.items() if key in account.requests):
        if borne_out[key] or slot.name in mentioned or not slot.is_described:
            continue
        # "How many does it sleep?" may be about any column. A word that the lists know is about its own matter.
        loose = [it for it in unknown if account.tags[it[0]].question == "how"]
        loose = [it for it in loose if not (any(account.tags[at].matters for at in it) or _is_asked_of(account, it))]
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
    tag = account.tags[places[0]]
    is_noun = bool(tag.matters) or account.request.is_noun(places[0])
    return bool(tag.question) and is_noun and not any(places.stop in it for it in borne_out.values())


def _is_asked_of(account: Account, places: range) -> bool:
    """The same in Chinese, where the subject stands just before the question word: 物业费多少钱."""
    request = account.request
    starts = (request.within(*span)[0] for span in request.spans("asking_of"))
    return request.is_noun(places[-1]) and places.stop in starts


def _asked_words(account: Account) -> range:
    places = [at for at, tag in enumerate(account.tags) if tag.question and tag.kind != "function"]
    places = [at for at in places if at not in account.spent and not any(at in it.places for it in account.anchors)]
    return range(places[0], places[-1] + 1) if places else range(0)
