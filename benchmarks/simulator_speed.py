"""Measure how many dialogues a second the simulator makes and writes, on one thread.

python benchmarks/simulator_speed.py [--count N]
"""

import json
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import typer

from slotwise.corpora import write_dialogues
from slotwise.simulation import Behaviour, simulate
from slotwise.simulation.behaviour import SPOKEN
from slotwise.simulation.sources import open_domain

SEEDS = range(3)
TYPED, TO_OPERATOR = {"behaviour": Behaviour()}, {"behaviour": SPOKEN, "system": "operator"}
CASES = {"town": ("town", TYPED), "restaurant": ("restaurant", TYPED), "movie, spoken": ("movie", TO_OPERATOR)}


def rate(domain, options, count, seed):
    database, phrasebook = open_domain(domain)
    with TemporaryDirectory() as folder:
        began = time.perf_counter()
        dialogues = simulate(database, count, seed=seed, phrasebook=phrasebook, **options)
        write_dialogues(Path(folder) / "dialogues.jsonl", dialogues)
        return count / (time.perf_counter() - began)


def main(count: int = 3000):
    rates = {title: round(median(rate(*case, count, seed) for seed in SEEDS)) for title, case in CASES.items()}
    print(json.dumps(rates, indent=2))


if __name__ == "__main__":
    typer.run(main)
