"""ZSDG's models on domains that they know only by seed responses. It scores test, and rewrites the docs' tables.

python benchmarks/zero_shot.py RUNS_FOLDER [simdial | kvret]...
"""

from pathlib import Path
from typing import Annotated

import typer
from experiments import Variant, compare

from slotwise.errors import unknown

NO_COPYING, NO_MATCHING = "model.copying=false", "model.action_matching=false"
VARIANTS = {
    "simdial": [
        Variant("Attention", "zsdg-simdial", [NO_COPYING, NO_MATCHING]),
        Variant("Copying", "zsdg-simdial", [NO_MATCHING]),
        Variant("Attention, Action Matching", "zsdg-simdial", [NO_COPYING]),
        Variant("Copying, Action Matching", "zsdg-simdial", []),
    ],
    "kvret": [
        Variant(f"{domain}: {title}", "zsdg-kvret", [f"held_out=['{domain}']", *settings])
        for domain in ("navigate", "schedule", "weather")
        for title, settings in {"Copying": [NO_MATCHING], "Copying, Action Matching": []}.items()
    ],
}


def main(runs: Path, corpora: Annotated[list[str] | None, typer.Argument()] = None):
    for name in set(corpora or ()) - VARIANTS.keys():
        raise typer.BadParameter(str(unknown("corpus", name, VARIANTS)))
    for name in corpora or VARIANTS:
        compare(runs, f"zero-shot/{name}", VARIANTS[name], split="test")


if __name__ == "__main__":
    typer.run(main)
