"""Score a model on schemas that its training never met, and on the published split make that the current result.

    python benchmarks/unseen_schemas.py MODEL woz2|multiwoz21|sgd [--split dev] [--limit N]

WOZ and MultiWOZ are for `ranker-transfer`, and SGD for either recipe. The tracker is given the schema and the tables'
values, and nothing that was gathered from the corpus's dialogues.
"""

import json
from dataclasses import replace
from statistics import fmean

import publish
import typer

from slotwise.cli.shared import show_result, with_progress
from slotwise.corpora import load_corpus
from slotwise.corpora.readers import multiwoz_schema
from slotwise.corpora.values import map_slots
from slotwise.metrics import score
from slotwise.pipeline import track_dialogues
from slotwise.systems import load_model
from slotwise.systems.saved import find_model
from slotwise.training.run import RECORD

PUBLISHED = {"woz2": "test", "multiwoz21": "test", "sgd": "dev"}
DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
COUNTS = tuple(map(str, range(1, 9)))
# No table has these, so they are declared as MultiWOZ 2.2's schema declares them.
BOOKING = {"bookday": DAYS, "bookpeople": COUNTS, "bookstay": COUNTS}


def bare_schema(corpus):
    def bare(_, slot):
        declared = {"values": BOOKING[slot.name], "closed": True} if slot.name in BOOKING else {}
        return replace(slot, synonyms={}, **declared)

    return map_slots(multiwoz_schema.build_schema(corpus.tables, []) if corpus.tables else corpus.schema, bare)


def unseen_services(corpus, split):
    """SGD's dialogues about one service, which train lacks."""
    seen = {service for dialogue in corpus.split("train") for service in dialogue.domains}
    return corpus.without(split, [it.id for it in corpus.split(split) if len(it.domains) > 1 or it.domains[0] in seen])


def main(model: str, name: str, split: str = "", limit: int | None = None):
    corpus, split = load_corpus(name), split or PUBLISHED[name]
    corpus = unseen_services(corpus, split) if name == "sgd" else corpus
    dialogues = with_progress(corpus.split(split)[:limit])
    predictions = list(track_dialogues(load_model(model).tracker, bare_schema(corpus), dialogues))
    result = score(corpus, split, predictions, limit=limit)
    show_result(result, as_json=False, per_slot=True)
    mean = fmean(figures["joint_goal_accuracy"] for figures in result.per_domain.values())
    print(f"Mean of the domains' joint goal accuracy: {mean:.1f}")
    if split == PUBLISHED[name] and not limit:
        record = json.loads((find_model(model) / RECORD).read_text())
        scored_on = {"corpus": name, "split": split, "left_out": sorted(corpus.left_out)}
        title = record["recipe"] + "-multiwoz21" * (name == "multiwoz21")
        publish.write(title, {**result.to_dict(), "scored_on": scored_on, "domain_mean": mean, **record}, predictions)


if __name__ == "__main__":
    typer.run(main)
