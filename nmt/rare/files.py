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


def read_word_pairs(
    path: Path, encoding: str, langs: tuple[str, str] | None = None
) -> Iterator[tuple[int, str, str, list[str]]]:
    """The line number, source, target and further cells of each row below any header."""
    rows = read_table(path, encoding)
    first = list(islice(rows, 1))
    named = _named_columns(first[0].cells, langs) if first else None
    if named:
        log.info(f"{path}, line {first.pop().line}: taken as a header.")
    left, right = named or (0, 1)
    width = max(left, right) + 1
    for line, cells in chain(first, rows):
        if len(cells) >= width:
            source, target = normalize(cells[left]), normalize(cells[right])
            if source and target:
                yield line, source, target, cells[width:]
                continue
        raise UserError(
            f"{path}, line {line}: expected a source and a target, separated by a tab (in a CSV "
            "file, a comma or semicolon). To keep a term as it is, give it in both columns."
        )


def _named_columns(cells: list[str], langs: tuple[str, str] | None) -> tuple[int, int] | None:
    """The source and target column, if this is a header: `en, fr` is, `French, français` is not."""
    labels = [{_label(word) for word in _words(cell)} for cell in cells]
    named = [i for i, label in enumerate(labels) if label and None not in label]
    if len(named) > 2 and labels[0] == {"id"}:  # a key, not Indonesian
        del named[0]
    if named[:2] not in ([0, 1], [1, 2]) or labels[named[0]] == labels[named[1]]:
        return None
    by_language = [[i for i in named if code in labels[i]] for code in langs or ()]
    if by_language and all(by_language):
        return by_language[0][0], by_language[1][0]
    left, right = named[:2]
    return (right, left) if labels[left] & _TARGET_LABELS else (left, right)


def _words(cell: str) -> list[str]:
    without_region = re.sub(r"\(.*\)|(?<=\b[a-z]{2})[-_][a-z]{2}\b", "", normalize(cell).lower())
    return re.findall(r"[^\W_]+", without_region)


def _label(word: str) -> str | None:
    """A word that heads columns, with a language's name or code as its code."""
    if word in _SOURCE_LABELS | _TARGET_LABELS:
        return word
    return locale_alias[word][:2] if word in locale_alias else None
