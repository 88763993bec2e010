"""Reading text as people save it, and writing so that a crash leaves nothing half done."""

import gzip
import os
import shutil
import tomllib
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import chardet

from slotwise.errors import SlotwiseError


def decode(raw: bytes) -> str:
    """Text from bytes in whatever encoding they were saved."""
    return raw.decode(chardet.detect(raw, max_bytes=max(len(raw), 1))["encoding"] or "utf-8").removeprefix("\ufeff")


def read_text(path: Path) -> str:
    """The text of a file, which is gunzipped first if its name ends in `.gz`."""
    try:
        raw = path.read_bytes()
        return decode(gzip.decompress(raw) if path.suffix == ".gz" else raw)
    except UnicodeDecodeError as error:
        raise SlotwiseError(f"{path}: byte {error.start} is not text. Save the file as UTF-8.") from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise SlotwiseError(f"{path}: not a whole gzip file ({error}). Copy or compress it again.") from error
    except OSError as error:
        raise SlotwiseError(f"{path}: {error.strerror}. Check the path.") from error


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise SlotwiseError(f"{path}: not valid TOML: {error}. Correct that line.") from error


def refuse_existing(path: Path) -> None:
    """Stop before any work is spent on a result that would replace an earlier one."""
    if path.exists() and not (path.is_dir() and not any(path.iterdir())):
        raise SlotwiseError(f"{path} already exists and is never overwritten. Move it, or choose another path.")


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Yield a scratch path for a file or folder, and move it to `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".partial-{os.getpid()}-{path.name}")
    try:
        yield scratch
        if scratch.is_dir() and path.is_dir():
            path.rmdir()  # Fails unless it is empty.
        scratch.replace(path)
    finally:
        if scratch.is_dir():
            shutil.rmtree(scratch)
        else:
            scratch.unlink(missing_ok=True)
