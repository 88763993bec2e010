"""The corpus `simdial`: our own simulation of the ZSDG paper's six domains. It is not the paper's data."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from slotwise.corpora import Corpus
from slotwise.corpora.seeds import draw_seeds
from slotwise.dialogue import Dialogue, Schema, Seed
from slotwise.domains import load_domain
from slotwise.files import read_toml
from slotwise.simulation.behaviour import SPOKEN
from slotwise.simulation.dialogues import simulate
from slotwise.simulation.phrasebooks import extended

SOURCES = ("restaurant", "bus", "weather")
TARGETS = ("restaurant_new_values", "restaurant_new_wording", "movie")
# For each split, its seed and each domain's number of dialogues.
_SPLITS = {
    "train": (0, dict.fromkeys(SOURCES, 900)),
    "dev": (1, dict.fromkeys((*SOURCES, *TARGETS), 100)),
    "test": (2, dict.fromkeys(("restaurant", *TARGETS), 500)),
}
_SEED_RESPONSES, _THEIR_SEED = 100, 3


def simdial(name: str) -> Corpus:
    """Return the corpus. Its name, and so every signature, has a digest of some of its dialogues and their labels."""
    wording, opened = read_toml(Path(__file__).with_suffix(".toml")), {}
    for domain in (*SOURCES, *TARGETS):
        loaded = load_domain(domain)
        assert loaded.database
        opened[domain] = loaded.database, extended(wording, filter(None, [loaded.phrasebook]))
    schema = Schema(tuple(database.schema.domain(domain) for domain, (database, _) in opened.items()))

    def dialogues(seed: int, counts: dict[str, int]) -> Iterator[Dialogue]:
        for domain, count in counts.items():
            database, book = opened[domain]
            made = simulate(database, count, seed=seed, behaviour=SPOKEN, phrasebook=book, system="operator")
            yield from (replace(it, id=f"{domain}-{seed}-{at}", domains=(domain,)) for at, it in enumerate(made))

    def seeds() -> list[Seed]:
        return draw_seeds(dialogues(_THEIR_SEED, dict.fromkeys(opened, _SEED_RESPONSES)), schema, _SEED_RESPONSES)

    sample = [
        (turn.system, turn.user, turn.asr, it.state, it.requests, it.acts, it.domain, it.response, it.response_acts)
        for dialogue in dialogues(0, dict.fromkeys(opened, 20))
        for turn, it in zip(dialogue.turns, dialogue.labels, strict=True)
    ]
    return Corpus(
        f"{name} #{hashlib.sha256(json.dumps(sample).encode()).hexdigest()[:8]}",
        schema,
        {split: partial(dialogues, *plan) for split, plan in _SPLITS.items()},
        tables={domain: it.rows(domain, {}, limit=it.count(domain, {})) for domain, (it, _) in opened.items()},
        seeds=seeds,
    )
