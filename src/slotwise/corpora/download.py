"""Fetching a corpus: it appears only when whole and checked, and a failed download is taken up where it stopped."""

import shutil
import tarfile
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pooch

from slotwise.corpora.catalogue import GENERATED, RELEASES, Release, RemoteFile, how_to_get
from slotwise.corpora.load import read_release
from slotwise.errors import SlotwiseError, unknown
from slotwise.files import atomically, refuse_existing

_TARBALL = ".tar.gz"
_RESUME = "Run the command again: it keeps the files that it has, and fetches the rest."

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
    staging = release.home.with_name(f".{release.folder}.download")
    for number, file in enumerate(release.files, start=1):
        _fetch(file, staging, _Meter(f"{file.path} ({number} of {len(release.files)})", progress))
    try:
        _check(release, name, staging)
    except SlotwiseError:
        shutil.rmtree(staging)  # Nothing shows which file is at fault.
        raise
    if release.home.is_dir():
        release.home.rmdir()  # It is empty.
    staging.rename(release.home)
    return release.home


def _check(release: Release, name: str, folder: Path) -> None:
    """Most files have no known checksum, so the release's own counts vouch for them."""
    # Windows cannot move or delete a folder while a zip file in it is open.
    with ExitStack() as archives:
        corpus = read_release(release, name, folder, archives)
        if corpus.caveat:
            found = {split: len(corpus.split(split)) for split in corpus.splits}
            raise SlotwiseError(
                f"The download of {name} has {found} dialogues, but the release has {corpus.release_sizes}. "
                f"Nothing was kept. To use it all the same, put the files in {release.home} yourself."
            )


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


def _fetch(file: RemoteFile, staging: Path, meter: _Meter) -> None:
    """Put the file in `staging`, unless an earlier attempt has. A file is there only once it is whole."""
    target = staging / file.path.removesuffix(_TARBALL)
    if target.exists():
        return
    with atomically(target) as scratch, TemporaryDirectory(dir=staging.parent, prefix=".fetching-") as folder:
        fetched = Path(folder, "file")
        try:
            pooch.HTTPDownloader(progressbar=meter, chunk_size=1 << 16)(file.url, fetched, None)
        except OSError as error:  # Network errors are of this kind too.
            raise SlotwiseError(f"Could not download {file.url} ({error}). Check the connection. {_RESUME}") from error
        if file.sha256 and pooch.file_hash(fetched) != file.sha256:
            raise SlotwiseError(f"{file.url} does not have the pinned checksum. {_RESUME}")
        if file.path.endswith(_TARBALL):
            _unpack(file, fetched, scratch)
        else:
            fetched.rename(scratch)


def _unpack(file: RemoteFile, archive: Path, folder: Path) -> None:
    try:
        with tarfile.open(archive) as opened:
            opened.extractall(folder, filter="data")
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise SlotwiseError(f"{file.url} could not be unpacked ({error}). {_RESUME}") from error
