"""What the readers of links, attention, dictionaries and glossaries share."""

import logging
import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from locale import locale_alias
from pathlib import Path

from nmt.errors import UserError
from nmt.tables import read_table
from nmt.text.lines import display_name, normalize

_SOURCE_LABELS = {"source", "src", "original", "term", "word", "phrase", "text", "language"}
_TARGET_LABELS = {"target", "tgt", "trg", "translation"}

log = logging.getLogger(__name__)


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


def read_word_pairs(path: Path, encoding: str) -> Iterator[tuple[int, str, str, list[str]]]:
    """The line number, source, target and further cells of each row below any header."""
    rows = read_table(path, encoding)
    first = list(islice(rows, 1))
    if first and _is_header(first[0].cells):
        line, cells = first.pop()
        if _TARGET_LABELS.intersection(_words(cells[0])):
            raise UserError(f"{path}, line {line}: the source must be the first column.")
        log.info(f"{path}, line {line}: skipped as a header.")
    for line, cells in chain(first, rows):
        if len(cells) > 1 and (source := normalize(cells[0])) and (target := normalize(cells[1])):
            yield line, source, target, cells[2:]
        else:
            raise UserError(
                f"{path}, line {line}: expected a source and a target, with a tab, comma or "
                "semicolon between them. To keep a term as it is, give it in both columns."
            )


def _is_header(cells: list[str]) -> bool:
    """Whether two cells name different things: `en, fr` do, and `French, français` do not."""
    labels = [{_label(word) for word in _words(cell)} for cell in cells[:2]]
    return len(labels) == 2 and labels[0] != labels[1] and all(x and None not in x for x in labels)


def _words(cell: str) -> list[str]:
    without_region = re.sub(r"\(.*\)|(?<=\b[a-z]{2})[-_][a-z]{2}\b", "", normalize(cell).lower())
    return re.findall(r"[^\W_]+", without_region)


def _label(word: str) -> str | None:
    """A word that heads columns, with a language's name or code as its code."""
    if word in _SOURCE_LABELS | _TARGET_LABELS:
        return word
    return locale_alias[word][:2] if word in locale_alias else None
