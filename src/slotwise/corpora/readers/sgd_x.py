"""SGD-X (Lee et al. 2022): five rewordings of SGD's schemas, by people."""

from dataclasses import replace

from slotwise.corpora.catalogue import SGD_X
from slotwise.corpora.readers.release import read_bytes
from slotwise.corpora.readers.schema_guided import parse_services
from slotwise.dialogue import Domain, Schema
from slotwise.errors import SlotwiseError

VERSIONS = 5


def reworded_schema(schema: Schema, version: int) -> Schema:
    """Return SGD's schema with the labels and descriptions of a version, from 1 to 5. Names and values stay."""
    files = sorted(SGD_X.home.glob(f"**/v{version}/*/schema.json"))
    if not files:
        raise SlotwiseError(f"SGD-X is not in {SGD_X.home}. Put {SGD_X.by_hand} there, unpacked.")
    # Version 3 of Banks_1 is Banks_13.
    services = {it.name[:-1]: it for file in files for it in parse_services(read_bytes(file), file)}
    if services.keys().isdisjoint(domain.name for domain in schema.domains):
        raise SlotwiseError("SGD-X rewords none of this corpus's domains. Set `sgd_x` only for SGD.")
    return replace(schema, domains=tuple(_reworded(it, services.get(it.name, it)) for it in schema.domains))


def _reworded(domain: Domain, other: Domain) -> Domain:
    """Only their order tells which slot is which."""
    slots = (
        replace(slot, label=twin.spoken_name, description=twin.description)
        for slot, twin in zip(domain.slots, other.slots, strict=True)
    )
    return replace(domain, slots=tuple(slots), description=other.description)
