"""Examples of how to begin, made from the tables."""

from collections.abc import Iterator
from itertools import islice

from slotwise.assistant.assistant import Assistant
from slotwise.assistant.display.buttons import Button, button, saying
from slotwise.dialogue import Database, Domain, State
from slotwise.language.attributes import attributes_of
from slotwise.policy.nlg import TemplateNLG
from slotwise.policy.placeholders import capitalised
from slotwise.tables import SqlDatabase

_OPENINGS, _MOST_TRIED = 3, 8
_LONGEST = 48  # Characters.


class Openings:
    """A few first messages, each of which the assistant has been seen to understand."""

    def __init__(self, assistant: Assistant) -> None:
        self._assistant = assistant
        self._known: tuple[str, list[Button]] = ("", [])

    def current(self) -> list[Button]:
        """Return them. They are tried again only when the tables' columns or values have changed."""
        database = self._assistant.database
        if isinstance(database, SqlDatabase) and self._known[0] != database.schema.fingerprint:
            candidates = islice(_candidates(database), _MOST_TRIED)
            understood = (it for it, state in candidates if self._gives(it.payload, state))
            self._known = database.schema.fingerprint, list(islice(understood, _OPENINGS))
        return self._known[1]

    def _gives(self, text: str, state: State) -> bool:
        answer, conversation, service = self._assistant.rehearsal().propose(text)
        is_followed = conversation.insight().heard is not None and not (answer.unsure or answer.unused)
        return service.agent.guides and is_followed and answer.state == state and answer.matches > 0


def _candidates(database: Database) -> Iterator[tuple[Button, State]]:
    """Each with the state that it should give. Several tables have one each."""
    domains, language = database.schema.domains, database.schema.language
    each = 1 if len(domains) > 1 else _OPENINGS - 1
    for domain in domains:
        yield from islice(_searches(database, domain), each)
    if len(domains) == 1 and domains[0].price:
        yield button(language, "cheapest"), {}
    for domain in domains:
        yield button(language, "browse", nouns=TemplateNLG(language).many(domain)), {}


def _searches(database: Database, domain: Domain) -> Iterator[tuple[Button, State]]:
    """One for the commonest value of each column that customers choose by, if people would put it that way."""
    nlg, notable = TemplateNLG(database.schema.language), attributes_of(database.schema)[domain.name].notable
    slots = [it for it in domain.slots if it.informable and not (it.names_row or it.is_quantity or it.role)]
    for slot in sorted(slots, key=lambda it: notable.index(it.name) if it.name in notable else len(notable)):
        if len(tally := database.tally(domain.name, {}, slot.name)) > 1:
            value = True if slot.type == "boolean" else next(iter(tally))
            text = nlg.one(domain, {slot.name: value})
            is_plain = text != nlg.one(domain) and not (slot.type == "string" and slot.spoken_name in text)
            if is_plain and len(text) <= _LONGEST and not str(value)[0].isdigit():
                yield saying(capitalised(text)), {domain.name: {slot.name: value}}
