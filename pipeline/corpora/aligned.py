"""Pairs from two files, one for each language: lines of text, or WMT's SGML."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import cast

from nmt.errors import UserError
from nmt.formats.reading import Pair
from nmt.text.lines import read_lines, read_parallel, unequal_lengths

SGML_SUFFIXES = {".sgm", ".sgml"}
_SEGMENT_START = re.compile(r"<seg\b[^<>]*>", re.IGNORECASE)
_SEGMENT_END = re.compile(r"</seg\s*>", re.IGNORECASE)


def read_aligned(source: Path, target: Path, encoding: str) -> Iterator[Pair]:
    if not SGML_SUFFIXES & {suffix.lower() for suffix in source.suffixes + target.suffixes}:
        return cast(Iterator[Pair], read_parallel(source, target, encoding=encoding))
    sources, targets = (_segments(path, encoding) for path in (source, target))
    if len(sources) != len(targets):
        raise unequal_lengths([(str(source), len(sources)), (str(target), len(targets))])
    return zip(sources, targets, strict=True)


def _segments(path: Path, encoding: str) -> list[str]:
    """WMT's files escape nothing, so a parser would refuse `S&P` or rewrite it.

    As in sacreBLEU, a segment is whatever stands between its two tags.
    """
    lines = list(read_lines(path, encoding))
    if not SGML_SUFFIXES & {suffix.lower() for suffix in path.suffixes}:
        return lines
    segments = []
    for number, rest in enumerate(_SEGMENT_START.split("\n".join(lines))[1:], 1):
        if not (end := _SEGMENT_END.search(rest)):
            raise UserError(f"{path}: segment {number} has no </seg>. Is the file cut short?")
        segments.append(rest[: end.start()])
    return segments
