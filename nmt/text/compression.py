"""The content of a file that may be compressed, up to the expansion limit."""

import re
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from xopen import xopen

from nmt.errors import UserError

BLOCK_BYTES = 1 << 20
MAX_EXPANSION = 200  # text compresses about fourfold
ALWAYS_ALLOWED_BYTES = 100_000_000
_MEASURED_FIRST_BYTES = 5_000_000


class DamagedError(UserError):
    """Compressed data that cannot be read to its end."""


def plain_name(path: Path) -> str:
    """A file's name in lower case, without the suffix of its compression."""
    return re.sub(r"\.(gz|bz2|xz|zst)$", "", path.name.lower())


def check_expansion(name: object, packed: int, unpacked: int) -> None:
    if unpacked > max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * packed):
        raise UserError(
            f"{name} expands more than {MAX_EXPANSION}-fold. If you trust it, unpack it first."
        )


def read_file(path: Path) -> Iterator[bytes]:
    """Yield the content in blocks. A small file is measured before any time is spent on it."""
    if path.is_file() and path.stat().st_size < _MEASURED_FIRST_BYTES:
        deque(decompress(path), maxlen=0)
    yield from decompress(path)


def decompress(path: Path) -> Iterator[bytes]:
    size = 0
    with xopen(path, "rb", threads=0) as stream:
        while True:
            try:
                block = stream.read(BLOCK_BYTES)
            except Exception as error:  # each decompressor has an error class of its own
                raise DamagedError(f"{path} is damaged or cut short: {error}") from None
            if not block:
                return
            size += len(block)
            if path.is_file():  # a pipe has no size
                check_expansion(path, path.stat().st_size, size)
            yield block
