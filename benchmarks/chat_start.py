"""Measure the time from starting `slotwise chat` to its first reply, and its peak memory (Linux).

python benchmarks/chat_start.py [DOMAIN]
"""

import json
import resource
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

RUNS = 7


def seconds_to_first_reply():
    command = [Path(sys.executable).with_name("slotwise"), "chat", *sys.argv[1:], "--json"]
    began = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as chat:
        print("I need a cheap restaurant in the centre", file=chat.stdin, flush=True)
        json.loads(chat.stdout.readline())
        return time.perf_counter() - began


if __name__ == "__main__":
    seconds = [seconds_to_first_reply() for _ in range(RUNS)]
    figures = {
        "median_seconds": round(median(seconds), 2),
        "slowest_seconds": round(max(seconds), 2),
        "peak_megabytes": round(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6),
    }
    print(json.dumps(figures, indent=2))
