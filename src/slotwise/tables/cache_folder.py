"""The private folder of cached tables. An entry is named by digests of its file's path and of its bytes."""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

import platformdirs

MOST_BYTES = 500 * 10**6
MOST_UNUSED_DAYS = 30


class Entry:
    """The one entry that a file may have. Each method may raise `OSError`."""

    def __init__(self, file: Path, digest: str = "") -> None:
        self._folder = platformdirs.user_cache_path("slotwise") / "tables"
        self._place, self._digest = hashlib.sha256(bytes(file.resolve())).hexdigest()[:32], digest[:32]
        self._path = self._folder / f"{self._place}.{self._digest}"

    def load(self, key: bytes) -> bytes | None:
        """Return what was saved under this key, unless it has been damaged."""
        self._check_private()
        checksum, _, contents = self._path.read_bytes().partition(b"\n")
        if checksum != _checksum(key, contents):
            return None
        os.utime(self._path)
        return contents

    def save(self, key: bytes, contents: bytes) -> None:
        if len(contents) > MOST_BYTES or not self._folder.is_absolute():  # An account may have no home.
            return
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        self._check_private()
        # Only its owner can read it, and by its name it is removed like the entry if a crash leaves it behind.
        with NamedTemporaryFile(dir=self._folder, prefix=f"{self._path.name}.", delete=False) as scratch:
            scratch.writelines([_checksum(key, contents), b"\n", contents])
        Path(scratch.name).replace(self._path)
        self.prune()

    def remove(self) -> None:
        """Remove what is kept of the file, also from before it was edited, or moved."""
        for path in self._folder.iterdir():
            if {self._place, self._digest} & {*path.name.split(".")[:2]}:
                path.unlink(missing_ok=True)

    def prune(self) -> None:
        """Of all the entries, keep those that were used last."""
        entries, size = [], 0
        for path in self._folder.glob(f"{'[0-9a-f]' * 32}.*"):
            with suppress(FileNotFoundError):  # Another process may have removed it.
                entries.append((path.stat(), path))
        for status, path in sorted(entries, key=lambda it: -it[0].st_mtime_ns):
            size += status.st_size
            if size > MOST_BYTES or time.time() - status.st_mtime > MOST_UNUSED_DAYS * 86_400:
                path.unlink(missing_ok=True)

    def _check_private(self) -> None:
        status = self._folder.lstat()
        if os.name == "posix" and (status.st_uid != os.getuid() or status.st_mode & 0o077):
            raise PermissionError(f"{self._folder} is open to other users")


def _checksum(key: bytes, contents: bytes) -> bytes:
    return hashlib.sha256(key + hashlib.sha256(contents).digest()).hexdigest().encode()
