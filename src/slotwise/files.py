"""Reading text as people save it, and writing so that a crash leaves nothing half done."""

import codecs
import gzip
import io
import os
import shutil
import sys
import tomllib
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, cast

import chardet

from slotwise.errors import SlotwiseError

STANDARD_INPUT = Path("-")

_GZIP_SIGNATURE = b"\x1f\x8b"
_BLOCK_BYTES = 1 << 12
_SAMPLE_BYTES = 1 << 20


def decode(raw: bytes) -> str:
    """Text from bytes in whatever encoding they were saved."""
    return raw.decode(chardet.detect(raw, max_bytes=max(len(raw), 1))["encoding"] or "utf-8").removeprefix("\ufeff")


def read_text(path: Path) -> str:
    """The text of a file, which may be gzipped."""
    with _opened(path) as stream:
        try:
            return decode(stream.read())
        except UnicodeDecodeError as error:
            raise _not_text(path, error.start) from error


def stream_lines(path: Path) -> Iterator[str]:
    """The lines of `read_text`, without their endings. It reads once and holds little, so it suits a pipe."""
    unfinished: list[str] = []
    for text in _decoded_blocks(path):
        # Not splitlines, which also breaks at characters that a JSON string may hold.
        *lines, rest = text.split("\n")
        for line in lines:
            yield "".join([*unfinished, line])
            unfinished.clear()
        unfinished.append(rest)
    yield "".join(unfinished)


def place_of(path: Path) -> str:
    """What a message calls it."""
    return "standard input" if path == STANDARD_INPUT else str(path)


def _decoded_blocks(path: Path) -> Iterator[str]:
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    codec, position = codecs.getincrementaldecoder("ascii")(), 0
    is_settled = False
    with _opened(path) as stream:
        try:
            while block := stream.read(_BLOCK_BYTES):
                # ASCII says nothing of what follows it, so chardet's sample starts where that ends.
                if not is_settled and chardet.detect(block)["encoding"] != "ascii":
                    block += stream.read(_SAMPLE_BYTES)
                    encoding = chardet.detect(block, max_bytes=_SAMPLE_BYTES, prefer_superset=True)["encoding"]
                    codec, is_settled = codecs.getincrementaldecoder(encoding or "utf-8")(), True
                is_first, position = position == 0, position + len(block)
                text = newlines.decode(codec.decode(block))
                yield text.removeprefix("\ufeff") if is_first else text
            yield newlines.decode(codec.decode(b"", final=True), final=True)
        except UnicodeDecodeError as error:
            raise _not_text(path, position - len(error.object) + error.start) from error


@contextmanager
def _opened(path: Path) -> Iterator[io.BufferedIOBase]:
    place = place_of(path)
    try:
        with (
            nullcontext(cast(io.BufferedReader, sys.stdin.buffer))
            if path == STANDARD_INPUT
            else path.open("rb") as file
        ):
            is_gzipped = path.suffix == ".gz" or file.peek(2).startswith(_GZIP_SIGNATURE)
            yield gzip.GzipFile(fileobj=file) if is_gzipped else file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise SlotwiseError(f"{place}: not a whole gzip file ({error}). Copy or compress it again.") from error
    except OSError as error:
        raise SlotwiseError(f"{place}: {error.strerror}. Check the path.") from error


def _not_text(path: Path, byte: int) -> SlotwiseError:
    return SlotwiseError(f"{place_of(path)}: byte {byte} is not text. Save the file as UTF-8.")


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
