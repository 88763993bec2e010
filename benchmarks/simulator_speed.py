"""Time whole runs of `slotwise simulate`, from its start to its written file, in dialogues a second.

python benchmarks/simulator_speed.py [--count N]
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

CASES = ("town", "restaurant", "movie --spoken")


def rate(case, count):
    with TemporaryDirectory() as folder:
        command = [Path(sys.executable).with_name("slotwise"), "simulate", *case.split(), "--count", str(count)]
        began = time.perf_counter()
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return round(count / (time.perf_counter() - began))


def main(count: int = 10_000):
    print(json.dumps({case: rate(case, count) for case in CASES}, indent=2))


if __name__ == "__main__":
    typer.run(main)
