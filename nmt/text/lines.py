"""Lines in and out. Only a line feed ends a line; a file may be compressed, or `-`."""

import codecs
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from io import BufferedIOBase
from itertools import chain, zip_longest
from pathlib import Path
from typing import cast

import webencodings

from nmt.errors import UserError
from nmt.text.compression import BLOCK_BYTES, decompress, read_file

STANDARD_STREAM = Path("-")
MAX_LINE_LENGTH = 100_000  # characters that are worked on; each stage says what becomes of more
MAX_READ_LENGTH = 10_000_000  # characters of one line that are read at all


class NotTextError(UserError):
    """Bytes that are not text in the encoding that they were read in."""


def normalize(line: str) -> str:
    """Compose accents, and turn each run of white space into one space."""
    return single_spaced(unicodedata.normalize("NFC", line))


def single_spaced(line: str) -> str:
    if line.isprintable() and "  " not in line:  # the usual line: plain single spaces only
        return line.strip()
    return " ".join(line.split())


def display_name(path: Path) -> str:
    return "standard input" if path == STANDARD_STREAM else str(path)


def read_bytes(path: Path) -> Iterator[bytes]:
    """Yield the decompressed content in blocks; from a pipe, as soon as any has arrived."""
    if path == STANDARD_STREAM:
        yield from iter(partial(cast(BufferedIOBase, sys.stdin.buffer).read1, BLOCK_BYTES), b"")
    else:
        yield from read_file(path)


def text_encoding(name: str) -> webencodings.Encoding:
    """The encoding that the web or Python knows by this name."""
    with suppress(LookupError, UnicodeError):
        if not (known := webencodings.lookup(name)):
            "a".encode(name)  # Python also has codecs that are not for text, such as zlib
        return known or webencodings.Encoding(name, codecs.lookup(name))
    raise UserError(f"Unknown encoding {name!r}. Use a name such as utf-8, windows-1252 or cp932.")


def declared_encoding(path: Path, declaration: bytes) -> str | None:
    """The encoding that a pattern finds near a file's start, unless it says nothing of use."""
    match = re.search(declaration, next(decompress(path), b""))
    with suppress(UserError):  # such as a template's CHARSET
        # ASCII is part of all the others, and UTF-16 could not have been read by the pattern.
        if match and not re.search("ascii|utf-?16", name := match[1].decode().lower()):
            return text_encoding(name) and name
    return None


def decode(
    blocks: Iterable[bytes], name: str, encoding: str = "utf-8", declared: bool = False
) -> Iterator[str]:
    """Decode a stream of bytes. A byte-order mark overrides `encoding`."""
    decoder = webencodings.IncrementalDecoder(text_encoding(encoding), errors="strict")
    remedy = "Save it as UTF-8, or name its encoding with --encoding."
    if declared:
        remedy = "That is the encoding which the file declares: correct it there."
    line = 1
    for block in chain(blocks, [None]):
        # The decoder would hold back a pipe's first line if that is shorter than a mark.
        flush = block is None or (decoder.encoding is None and len(block) < 3 and b"\n" in block)
        try:
            text = decoder.decode(block or b"", final=flush)
        except UnicodeError as error:
            read = error.object[: error.start] if isinstance(error, UnicodeDecodeError) else b""
            text = "\n" * read.count(b"\n") + "\0"
        if "\0" in text:  # UTF-16 without its mark is valid UTF-8, full of these
            line += text[: text.index("\0")].count("\n")
            raise NotTextError(f"{name}, line {line}: not {encoding} text. {remedy}")
        line += text.count("\n")
        yield text


def split_lines(texts: Iterable[str], name: str = "The text") -> Iterator[list[str]]:
    """Regroup pieces of text into non-empty lists of whole lines, without their LF or CRLF.

    Excel's "CSV (Macintosh)" ends its lines with CR alone, and has no LF anywhere.
    """
    unfinished: list[str] = []
    count = length = 0
    macintosh = False
    for text in texts:
        unfinished.append(text)
        length += len(text)
        if length > MAX_READ_LENGTH and not count:
            macintosh = "\n" not in text and "".join(unfinished).count("\r") > 1
        if "\n" in text or macintosh:
            whole = "".join(unfinished).replace("\r\n", "\n")
            *lines, rest = re.split(r"\n|\r(?!\Z)", whole) if macintosh else whole.split("\n")
            if lines and len(lines[0]) <= MAX_READ_LENGTH:
                unfinished, length, count = [rest], len(rest), count + len(lines)
                yield lines
        if length > MAX_READ_LENGTH:
            raise _too_long(name, count + 1, MAX_READ_LENGTH)
    if last := "".join(unfinished):
        macintosh |= not count and last.count("\r") > 1
        yield last.removesuffix("\r").split("\r") if macintosh else [last]


def _too_long(name: str, line: int, limit: int) -> UserError:
    return UserError(
        f"{name}, line {line}: over the limit of {limit:,} characters. "
        "Put one sentence on each line."
    )


def refuse_long_lines(blocks: Iterable[list[str]], path: Path) -> Iterator[list[str]]:
    """Pass blocks of lines on, stopping at the first line over `MAX_LINE_LENGTH`."""
    number = 1
    for block in blocks:
        for offset, line in enumerate(block):
            if len(line) > MAX_LINE_LENGTH:
                raise _too_long(display_name(path), number + offset, MAX_LINE_LENGTH)
        number += len(block)
        yield block


def read_blocks(path: Path, encoding: str = "utf-8") -> Iterator[list[str]]:
    """Yield about a megabyte of lines at a time, or those that have arrived on a pipe."""
    name = display_name(path)
    return split_lines(decode(read_bytes(path), name, encoding), name)


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    return chain.from_iterable(read_blocks(path, encoding))


def read_text(path: Path, encoding: str = "utf-8") -> str:
    return "".join(decode(read_bytes(path), display_name(path), encoding))


def read_parallel(*paths: Path, encoding: str = "utf-8") -> Iterator[tuple[str, ...]]:
    """Yield one line of each file at a time.

    Unequal files are refused with their counts, unless only blank lines at the end are left over.
    """
    rows = zip_longest(*(read_lines(path, encoding) for path in paths))
    for shared, row in enumerate(rows):
        if None not in row:
            yield row
            continue
        counts, text_left = [shared] * len(paths), False
        for rest in chain([row], rows):
            counts = [n + (line is not None) for n, line in zip(counts, rest, strict=True)]
            text_left |= any(line and line.strip() for line in rest)
        if text_left:
            raise unequal_lengths(zip(map(display_name, paths), counts, strict=True))


def unequal_lengths(counts: Iterable[tuple[str, int]]) -> UserError:
    sizes = ", ".join(f"{name} has {count}" for name, count in counts)
    return UserError(f"Line counts differ: {sizes}. Parallel files need one line for each line.")


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)
