"""Lines in and out. Only a line feed ends a line; a file may be compressed, or `-`."""

import sys
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from io import BufferedIOBase
from itertools import chain, zip_longest
from pathlib import Path
from typing import cast

import webencodings
from xopen import xopen

from nmt.errors import UserError

STANDARD_STREAM = Path("-")
MAX_LINE_LENGTH = 100_000  # characters
_BLOCK_BYTES = 1 << 20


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
    piped = path == STANDARD_STREAM
    with nullcontext(sys.stdin.buffer) if piped else xopen(path, "rb", threads=0) as stream:
        read = cast(BufferedIOBase, stream).read1 if piped else stream.read
        try:
            while block := read(_BLOCK_BYTES):
                yield block
        except Exception as error:  # each decompressor has an error class of its own
            raise UserError(f"{display_name(path)} is damaged or cut short: {error}") from None


def decode(blocks: Iterable[bytes], name: str, encoding: str = "utf-8") -> Iterator[str]:
    """Decode a stream of bytes. A byte-order mark overrides `encoding`."""
    try:
        decoder = webencodings.IncrementalDecoder(encoding, errors="strict")
    except LookupError:
        raise UserError(
            f"Unknown encoding {encoding!r}. Use a name such as utf-8, latin1 or windows-1252."
        ) from None
    line = 1
    for block in chain(blocks, [None]):
        # The decoder would hold back a pipe's first line if that is shorter than a mark.
        flush = block is None or (decoder.encoding is None and len(block) < 3 and b"\n" in block)
        try:
            text = decoder.decode(block or b"", final=flush)
        except UnicodeDecodeError as error:
            line += error.object[: error.start].count(b"\n")
            raise _wrong_encoding(name, line, encoding) from None
        if "\0" in text:  # UTF-16 without its mark is valid UTF-8, full of these
            raise _wrong_encoding(name, line + text[: text.index("\0")].count("\n"), encoding)
        line += text.count("\n")
        yield text


def _wrong_encoding(name: str, line: int, encoding: str) -> UserError:
    return UserError(
        f"{name}, line {line}: not {encoding} text. "
        "Save it as UTF-8, or name its encoding with --encoding."
    )


def split_lines(texts: Iterable[str]) -> Iterator[list[str]]:
    """Regroup pieces of text into non-empty lists of whole lines, without their LF or CRLF."""
    unfinished: list[str] = []
    ended_any = False
    for text in texts:
        unfinished.append(text)
        if "\n" in text:
            *lines, rest = "".join(unfinished).replace("\r\n", "\n").split("\n")
            unfinished, ended_any = [rest], True
            yield lines
    if last := "".join(unfinished):
        # Excel's "CSV (Macintosh)" ends its lines with CR alone, and has no LF anywhere.
        macintosh = not ended_any and last.count("\r") > 1
        yield last.removesuffix("\r").split("\r") if macintosh else [last]


def refuse_long_lines(blocks: Iterable[list[str]], path: Path) -> Iterator[list[str]]:
    """Pass blocks of lines on, stopping at the first line over `MAX_LINE_LENGTH`."""
    number = 1
    for block in blocks:
        for offset, line in enumerate(block):
            if len(line) > MAX_LINE_LENGTH:
                raise UserError(
                    f"{display_name(path)}, line {number + offset}: {len(line):,} characters, "
                    f"over the limit of {MAX_LINE_LENGTH:,}. Put one sentence on each line."
                )
        number += len(block)
        yield block


def read_blocks(path: Path, encoding: str = "utf-8") -> Iterator[list[str]]:
    """Yield about a megabyte of lines at a time, or those that have arrived on a pipe."""
    return split_lines(decode(read_bytes(path), display_name(path), encoding))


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
