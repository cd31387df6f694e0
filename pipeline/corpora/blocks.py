"""Pairs in blocks, for workers and for files."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

_BLOCK_LENGTH = 2_000_000

Row = TypeVar("Row", bound=Sequence[str])


def pair_blocks(pairs: Iterable[Row]) -> Iterator[list[Row]]:
    """Blocks are measured in characters, so that long lines cannot fill the memory."""
    block: list[Row] = []
    size = 0
    for pair in pairs:
        block.append(pair)
        size += len(pair[0]) + len(pair[1]) + 100
        if size > _BLOCK_LENGTH:
            yield block
            block, size = [], 0
    if block:
        yield block


def encoded(pairs: Sequence[Sequence[str]], tidy: Callable[[str], str] = str) -> list[bytes]:
    """The content of the source's file and of the target's."""
    return ["\n".join((*map(tidy, lines), "")).encode() for lines in zip(*pairs, strict=True)]
