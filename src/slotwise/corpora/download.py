"""Fetching a corpus: all of it, checked, or none of it."""

import tarfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pooch

from slotwise.corpora.catalogue import GENERATED, RELEASES, RemoteFile, how_to_get
from slotwise.corpora.load import read_release
from slotwise.errors import SlotwiseError, unknown
from slotwise.files import atomically, refuse_existing

_TARBALL = ".tar.gz"

Progress = Callable[[str, int, int], None]
"""Told what is being fetched, the bytes of it received, and the bytes expected (0 if unknown)."""


def download(name: str, progress: Progress = lambda *_: None) -> Path:
    """Fetch a named corpus into `$SLOTWISE_DATA`, and return its folder."""
    if name in GENERATED:
        raise SlotwiseError(f"{name} is made when it is needed, and has nothing to download. Use it by its name.")
    if name not in RELEASES:
        raise unknown("corpus", name, RELEASES)
    release = RELEASES[name]
    if not release.files:
        raise SlotwiseError(f"{name} has no pinned address to download from. {how_to_get(name)}.")
    refuse_existing(release.home)
    with atomically(release.home) as scratch:
        for number, file in enumerate(release.files, start=1):
            _fetch(file, scratch / file.path, _Meter(f"{file.path} ({number} of {len(release.files)})", progress))
        # Most files have no known checksum, so the release's own counts vouch for them.
        corpus = read_release(release, name, scratch)
        if corpus.caveat:
            found = {split: len(corpus.split(split)) for split in corpus.splits}
            raise SlotwiseError(
                f"The download of {name} has {found} dialogues, but the release has {corpus.release_sizes}. "
                f"Nothing was kept. To use it all the same, put the files in {release.home} yourself."
            )
    return release.home


@dataclass
class _Meter:
    """As much of a tqdm bar as pooch calls."""

    title: str
    progress: Progress
    total: int = 0
    received: int = 0

    def update(self, count: int) -> None:
        self.received += count
        self.progress(self.title, min(self.received, self.total or self.received), self.total)

    def reset(self) -> None:
        self.received = 0

    def close(self) -> None:
        """There is nothing to release."""


def _fetch(file: RemoteFile, target: Path, meter: _Meter) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        pooch.HTTPDownloader(progressbar=meter, chunk_size=1 << 16)(file.url, target, None)
    except OSError as error:  # Network errors are of this kind too.
        raise SlotwiseError(
            f"Could not download {file.url} ({error}). Nothing was kept. Check the connection and try again."
        ) from error
    if file.sha256 and pooch.file_hash(target) != file.sha256:
        raise SlotwiseError(f"{file.url} does not have the pinned checksum. Nothing was kept. Try again later.")
    if target.name.endswith(_TARBALL):
        _unpack(file, target)


def _unpack(file: RemoteFile, archive: Path) -> None:
    try:
        with tarfile.open(archive) as opened:
            opened.extractall(archive.with_name(archive.name.removesuffix(_TARBALL)), filter="data")
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise SlotwiseError(f"{file.url} could not be unpacked ({error}). Nothing was kept. Try again.") from error
    archive.unlink()
