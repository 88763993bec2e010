"""Which of several tables a message is about, before the tracker has read it."""

from slotwise.dialogue import Database, Domain
from slotwise.policy.form.message import Message
from slotwise.policy.nlg import TemplateNLG


def nouns_of(domain: Domain, nlg: TemplateNLG) -> tuple[str, ...]:
    """Return what a table's rows are called."""
    return domain.spoken_name, nlg.many(domain), *domain.synonyms


def tables_meant(message: Message, database: Database, nlg: TemplateNLG, in_view: str | None) -> list[str]:
    """Return those with a row that it names, or else whose noun it has, or else with its values, or else all.

    Where the one `in_view` is among them, it alone is meant.
    """
    domains = database.schema.domains
    if len(domains) == 1:
        return [domains[0].name]

    def has_value(domain: Domain, value: str, *, as_name: bool) -> bool:
        slots = (it for it in domain.slots if it.type == "string" and it.informable and it.names_row == as_name)
        return any(database.count(domain.name, {it.name: value}) for it in slots)

    values = {it.name for it in message.cells if it.is_whole}
    meant = (
        [it for it in domains if any(has_value(it, name, as_name=True) for name in message.whole_rows)]
        or [it for it in domains if message.has(nouns_of(it, nlg))]
        or [it for it in domains if any(has_value(it, value, as_name=False) for value in values)]
        or domains
    )
    names = [it.name for it in meant]
    return [in_view] if in_view and in_view in names else names
