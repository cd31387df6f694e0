"""TSV and CSV files, as scripts write them and as spreadsheets save them."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from nmt.errors import UserError
from nmt.text.lines import display_name, read_blocks

MAX_TITLE_ROWS = 10_000
_HEAD_ROWS = 30
_SAMPLE_BLOCKS = 8
_SAMPLE_LINES = 20_000
_QUOTED_CELL = re.compile(r'(?<![^\t\n])"((?>(?:[^"\t]|"")*))"(?![^\t\n])')

log = logging.getLogger(__name__)


class Row(NamedTuple):
    line: int  # where the row starts, counted from 1
    cells: list[str]


def read_table(path: Path, encoding: str = "utf-8") -> Iterator[Row]:
    """Like `read_rows`, without a title: leading rows that fill only their first cell."""
    rows = read_rows(path, encoding)
    head = read_head(rows, path)
    start = next((i for i, row in enumerate(head) if not _is_title(row)), 0)
    for title in head[:start]:
        log.info("%s, line %d: skipped as a title.", display_name(path), title.line)
    yield from chain(head[start:], rows)


def read_head(rows: Iterator[Row], path: Path) -> list[Row]:
    """Take the rows among which a header may stand: any title, and a few more."""
    head = []
    for row in rows:
        head.append(row)
        if not _is_title(row):
            break
        if len(head) > MAX_TITLE_ROWS:
            raise UserError(f"{path}: its first {MAX_TITLE_ROWS:,} rows fill only one column.")
    return [*head, *islice(rows, _HEAD_ROWS)]


def _is_title(row: Row) -> bool:
    return not "".join(row.cells[1:]).strip()


def read_rows(path: Path, encoding: str = "utf-8") -> Iterator[Row]:
    """Yield every row that is not blank, a header too. Cells are unquoted, but not normalized."""
    name, blocks = display_name(path), read_blocks(path, encoding)
    lines = chain.from_iterable(islice(blocks, _SAMPLE_BLOCKS))  # however long the lines are
    sample = list(islice(lines, _SAMPLE_LINES))
    if sample and (declared := re.fullmatch(r'"?sep=(.)"?[\s,;]*', sample[0], re.IGNORECASE)):
        delimiter, sample[0] = declared[1], ""
    else:
        delimiter = _find_delimiter(sample[:200], path)
    lines = chain(sample, lines, chain.from_iterable(blocks))
    rows: Iterator[Row]
    if delimiter == "\t" and not _uses_quoting(sample):
        rows = (Row(number, line.split("\t")) for number, line in enumerate(lines, 1))
    else:
        rows = _quoted_rows(lines, delimiter, name)
    yield from (row for row in rows if "".join(row.cells).strip())


def _find_delimiter(sample: list[str], path: Path) -> str:
    """The delimiter that gives the most rows one width."""
    name, suffixes = display_name(path), {suffix.lower() for suffix in path.suffixes}
    if ".tsv" in suffixes:
        return "\t"
    regular = {}
    for delimiter in "\t;,":
        widths: Counter[int] = Counter()
        if delimiter == "\t":
            text = "\n".join(sample)
            if ".csv" in suffixes:  # a tab within quotation marks is a cell's own
                text = re.sub(r'"[^"]*"', "", text)
            widths.update(line.count("\t") + 1 for line in text.split("\n"))
        else:
            with suppress(UserError):
                widths.update(len(row.cells) for row in _quoted_rows(sample, delimiter, name))
        regular[delimiter] = max((n for width, n in widths.items() if width > 1), default=0)
    # Text holds commas by chance but hardly ever tabs, so fewer of those are proof enough.
    if regular["\t"] * (1 if ".csv" in suffixes else 2) >= max(regular.values()):
        return "\t" if regular["\t"] else ","
    if regular[";"] == regular[","]:
        raise UserError(
            f"{name}: its columns could be separated by commas or by semicolons. "
            "Add a first line that says `sep=,` or `sep=;`."
        )
    return max(";,", key=regular.__getitem__)


def _uses_quoting(sample: list[str]) -> bool:
    """Whether the quotation marks in tab-separated lines are a spreadsheet's, not the text's.

    A spreadsheet leaves no mark outside a quoted cell, and quotes every cell or only those that
    need it. No quoted cell may hold a tab, so two stray marks cannot join the rows between them.
    """
    parts = _QUOTED_CELL.split("\n".join(sample))
    bare, quoted = "".join(parts[::2]), parts[1::2]
    if not quoted or '"' in bare:
        return False
    return not re.search(r"[^\s\d.]", bare) or all(re.search(r'[",;\n]', c) for c in quoted)


def _quoted_rows(lines: Iterable[str], delimiter: str, name: str) -> Iterator[Row]:
    ended = (line.replace("\r", " ") + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=delimiter, skipinitialspace=delimiter != " ", strict=True)
    line = 1
    try:
        for cells in reader:
            yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"{name}, line {line}: {error}. Look for a quotation mark that is never closed, "
            "or is not doubled inside a quoted cell."
        ) from None
