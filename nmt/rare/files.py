"""What the readers of links, attention, dictionaries and glossaries share."""

import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nmt.errors import UserError
from nmt.text.lines import display_name, normalize, read_lines


@contextmanager
def at_line(path: Path, number: int) -> Iterator[None]:
    """Add the file and line to the message of a mistake found in one line."""
    try:
        yield
    except UserError as error:
        raise UserError(f"{display_name(path)}, line {number}: {error}") from None


def split_tokens(line: str) -> list[str]:
    """The tokens of a tokenized line, with accents composed as they are in vocabularies."""
    return unicodedata.normalize("NFC", line).split()


def read_word_pairs(path: Path, encoding: str) -> Iterator[tuple[int, list[str]]]:
    """Line numbers and rows of a table that starts with a source and a target column."""
    for number, line in enumerate(read_lines(path, encoding), 1):
        yield number, list(map(normalize, line.split("\t")))
