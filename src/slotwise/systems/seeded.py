"""One recipe's runs under several seeds: a folder with a saved model for each."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, stdev
from typing import NamedTuple

_PREFIX = "seed-"


class Spread(NamedTuple):
    mean: float
    deviation: float
    """The sample standard deviation."""

    @classmethod
    def of(cls, figures: Sequence[float]) -> "Spread":
        return cls(fmean(figures), stdev(figures) if len(figures) > 1 else 0)


def seed_folder(out: Path, seed: int) -> Path:
    return out / f"{_PREFIX}{seed}"


def seed_folders(out: str | Path) -> dict[int, Path]:
    """The finished runs in `out`, by seed. A saved model has none."""
    folders = {path.name.removeprefix(_PREFIX): path for path in Path(out).expanduser().glob(f"{_PREFIX}*/")}
    return dict(sorted((int(seed), path) for seed, path in folders.items() if seed.removeprefix("-").isdecimal()))
