"""The cost of loading a table, in all and for each row, and of a turn on it, at several sizes (Linux).

    python benchmarks/table_size.py [ROWS ...]

The sizes are 1,000 and 100,000 rows unless given. Each runs in a process of its own, and times are CPU time. Every row
has its own name, and the bounds differ from one conversation to the next, so that few constraints are cached.
"""

import csv
import json
import os
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from random import Random
from statistics import fmean, quantiles
from tempfile import TemporaryDirectory

SIZES, CONVERSATIONS = (1000, 100_000), 40
BRANDS = ["Nimbus", "Orbit", "Quokka", "Tundra", "Vesper", "Willow", "Yonder", "Zephyr"]
COLOURS = ["black", "silver", "white", "blue", "red"]
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


def write_table(path, size):
    rng = Random(0)
    series = ["".join(rng.choices(SYLLABLES, k=3)).title() for _ in range(size // 20)]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["sku", "name", "brand", "colour", "price", "memory", "weight (kg)", "touchscreen", "released"])
        for number in range(size):
            name = f"{series[number // 20]} {rng.choice(['Air', 'Pro', 'Flex'])} {100 + 10 * (number % 20)}"
            looks = [rng.choice(BRANDS), rng.choice(COLOURS)]
            figures = [f"£{rng.randint(200, 3000):,}", f"{2 ** rng.randint(2, 6)} GB", rng.randint(8, 30) / 10]
            released = f"{rng.randint(2020, 2026)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
            writer.writerow([f"L{number:06}", name, *looks, *figures, rng.choice(["yes", "no"]), released])
    return series


def script(rng, series):
    yield f"I need a {rng.choice(BRANDS)} laptop under £{rng.randint(500, 2500)}"
    yield f"{rng.choice(COLOURS)} or {rng.choice(COLOURS)}, with at least {rng.randint(4, 32)} GB of memory"
    yield from ("the cheapest one", "what does it weigh?", "anything else?", f"make it under £{rng.randint(9, 199)}")
    yield from ("start again", f"tell me about the {rng.choice(series)}")


def measure(path, size, series):
    began = time.process_time()
    from slotwise import Assistant

    bot = Assistant(path)
    bot.conversation().say("a red laptop under £900")
    loading, seconds, rng = time.process_time() - began, [], Random(1)
    for _ in range(CONVERSATIONS):
        chat = bot.conversation()
        for line in script(rng, series):
            began = time.process_time()
            chat.say(line)
            seconds.append(time.process_time() - began)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return {
        "seconds_to_first_reply": round(loading, 1),
        "microseconds_a_row": round(1e6 * loading / size, 1),
        "peak_megabytes": round(peak / 1e6),
        "bytes_a_row": round(peak / size),
        "mean_turn_ms": round(1000 * fmean(seconds), 1),
        "95th_percentile_ms": round(1000 * quantiles(seconds, n=20)[-1], 1),
        "slowest_turn_ms": round(1000 * max(seconds), 1),
    }


if __name__ == "__main__":
    os.environ["SLOTWISE_NO_CACHE"] = "1"  # Each table is seen once, so an entry would only take up room.
    figures = {}
    for size in sorted(map(int, sys.argv[1:])) or SIZES:
        with TemporaryDirectory() as folder, ProcessPoolExecutor(1) as process:
            path = Path(folder) / "laptops.csv"
            figures[size] = process.submit(measure, path, size, write_table(path, size)).result()
    turns = [each["mean_turn_ms"] for each in figures.values()]
    print(json.dumps({**figures, "times_as_long": round(turns[-1] / turns[0], 2)}, indent=2))
