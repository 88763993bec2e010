"""Measure the peak memory of `slotwise track` on N simulated dialogues and on ten times as many (Linux).

python benchmarks/track_memory.py [N] [plain] [gzipped] [piped]
"""

import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path

SLOTWISE = [sys.executable, "-m", "slotwise"]
WAYS = ("plain", "gzipped", "piped")


def peak_megabytes(dialogues, way, count):
    source = {"plain": dialogues, "gzipped": f"{dialogues}.gz", "piped": "-"}[way]
    with tempfile.TemporaryFile() as predictions:
        track = subprocess.Popen([*SLOTWISE, "track", "town", source], stdin=subprocess.PIPE, stdout=predictions)
        with track.stdin, dialogues.open("rb") as file:
            if way == "piped":
                shutil.copyfileobj(file, track.stdin)
        _, status, usage = os.wait4(track.pid, 0)
        predictions.seek(0)
        if status or sum(1 for _ in predictions) != count:
            sys.exit(f"track did not predict all {count} dialogues.")
    return round(usage.ru_maxrss * 1024 / 1e6)


def copy_start(source, target, count):
    with source.open("rb") as lines, target.open("wb") as plain, gzip.open(f"{target}.gz", "wb") as gzipped:
        for line in islice(lines, count):
            plain.write(line)
            gzipped.write(line)


if __name__ == "__main__":
    few = int(sys.argv[1]) if sys.argv[1:] else 300
    figures = {way: {} for way in sys.argv[2:] or WAYS}
    with tempfile.TemporaryDirectory() as folder:
        simulated, dialogues = Path(folder, "simulated.jsonl"), Path(folder, "dialogues.jsonl")
        subprocess.run([*SLOTWISE, "simulate", "town", f"--count={10 * few}", f"--out={simulated}"], check=True)
        for count in (few, 10 * few):
            copy_start(simulated, dialogues, count)
            for way, peaks in figures.items():
                peaks[count] = peak_megabytes(dialogues, way, count)
    print(json.dumps({"peak_megabytes": figures}, indent=2))
