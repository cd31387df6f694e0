"""What the readers of links, attention, dictionaries and glossaries share."""

import logging
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

from nmt.errors import UserError
from nmt.formats.columns import is_header, listed, named_columns
from nmt.tables import read_table
from nmt.text.lines import display_name, normalize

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
    left, right = 0, 1
    if first and is_header(first[0].cells, langs or (), terms=True):
        line, names = first.pop()
        where = f"{path}, line {line}"
        if not (named := named_columns(names, langs or (), where)):
            raise UserError(
                f"{where}: the header {listed(names)} does not name one column each for "
                f"{' and '.join(langs or ('source', 'target'))}. Head them source and target."
            )
        log.info("%s: taken as a header.", where)
        left, right = named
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
