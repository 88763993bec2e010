"""From a DOMAIN to what the simulator needs: rows to look for, and words."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path
from random import Random
from typing import Any

from slotwise.corpora.values import map_slots
from slotwise.dialogue import Database, Row, Scalar, Schema, Slot
from slotwise.domains import load_domain
from slotwise.simulation.phrasebooks import read_phrasebooks
from slotwise.simulation.phrases import Phrasebook, Phraser
from slotwise.tables import rows_database

_ROWS, _VALUES = 100, 12


def open_domain(
    domain: str | Path, phrasebooks: Iterable[str | Path] = (), spoken: bool = False
) -> tuple[Database, dict[str, Any]]:
    """The domain's own phrasebook comes before those given. A schema with no rows gets made-up ones."""
    loaded = load_domain(domain)
    book = read_phrasebooks(loaded.schema.language, [*filter(None, [loaded.phrasebook]), *phrasebooks], spoken=spoken)
    return loaded.database or _made_up_rows(loaded.schema, Phraser(Phrasebook(book), Random(0))), book


def _made_up_rows(schema: Schema, phraser: Phraser) -> Database:
    pools = {
        key: slot.values or [_made_up(slot, phraser) for _ in range(_VALUES)] for key, slot in schema.slots.items()
    }
    tables: dict[str, list[Row]] = {
        domain.name: [
            {slot.name: phraser.rng.choice(pools[f"{domain.name}.{slot.name}"]) for slot in domain.slots}
            for _ in range(_ROWS)
        ]
        for domain in schema.domains
    }
    listed = map_slots(schema, lambda key, slot: replace(slot, values=tuple(dict.fromkeys(pools[key]))))
    return rows_database(listed, tables)


def _made_up(slot: Slot, phraser: Phraser) -> Scalar:
    rng = phraser.rng
    match slot.type:
        case "boolean":
            return phraser.happens(0.5)
        case "number":
            return round(rng.uniform(*slot.range or (1, 100)))
        case "time":
            return f"{rng.randint(6, 22):02}:{rng.choice([0, 15, 30, 45]):02}"
        case "date":
            return str(date(2030, 1, 1) + timedelta(rng.randrange(30)))
    return phraser.say("invented.word")
