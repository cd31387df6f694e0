"""Pairs from two columns of a TSV or CSV file."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from nmt.errors import UserError
from nmt.formats.columns import choose_columns, is_header, listed, named_columns
from nmt.formats.reading import Pair, Reading, other_languages
from nmt.tables import Row, read_head, read_rows
from nmt.text.languages import named_language, named_pair, parse_tag


def read(path: Path, reading: Reading) -> Iterator[Pair]:
    """A title is skipped only above a header. Without one, it could be a broken pair."""
    rows = read_rows(path, reading.encoding)
    head = read_head(rows, path)
    if not head:
        return
    header = _find_header(head, reading)
    first = head[header or 0]
    if len(first.cells) == 1:
        raise _wrong_width(path, first, 2)
    # Spreadsheets pad rows with empty cells, which are columns only if they were asked for.
    names = first.cells if reading.columns else first.cells[: max(2, _filled_width(first))]
    if header is not None or reading.columns or len(names) > 2:
        source, target = choose_columns(names, reading, f"{path}, line {first.line}")
    else:
        source, target = ([column] for column in _order(path, head, reading))
    least = max(source + target) + 1
    for row in chain(head[0 if header is None else header + 1 :], rows):
        cells = row.cells
        if len(cells) != len(names) and (len(cells) < least or _filled_width(row) > len(names)):
            raise _wrong_width(path, row, len(names))
        yield " ".join([cells[i] for i in source]), " ".join([cells[i] for i in target])


def _find_header(head: list[Row], reading: Reading) -> int | None:
    """The header's index. Only narrower rows may stand above it: a full row is already data."""
    for index, row in enumerate(head):
        if is_header(row.cells, reading.langs, reading.columns):
            narrower = all(_filled_width(above) < _filled_width(row) for above in head[:index])
            return index if narrower else None
    return None


def _order(path: Path, head: list[Row], reading: Reading) -> list[int]:
    """Two columns without a header stand as the file's name says, or else as asked for."""
    codes = tuple(parse_tag(lang).code for lang in reading.langs)
    named = named_pair(path.name, reading.langs) or codes
    if set(named) != set(codes):
        raise other_languages(path, [f"{' and '.join(named)} by its name"], reading)
    order = [0, 1] if named == codes else [1, 0]
    for row in head:  # a header may hide under a wide title, or have one heading that is unknown
        languages = [named_language(cell, codes) for cell in row.cells[:2] if len(cell) > 3]
        found = [language and language.code for language in languages]
        half = row is head[0] and found in ([named[1], None], [None, named[0]])
        if half or named_columns(row.cells[:2], reading.langs, str(path)) == order[::-1]:
            raise UserError(
                f"{path}, line {row.line}: {listed(row.cells)} may be a header that turns the "
                f"columns round. Make the first row a header of {' and '.join(reading.langs)}."
            )
    return order


def _filled_width(row: Row) -> int:
    return max(i for i, cell in enumerate(row.cells, 1) if cell.strip())


def _wrong_width(path: Path, row: Row, expected: int) -> UserError:
    found = "one column" if len(row.cells) == 1 else f"{len(row.cells)} columns"
    return UserError(
        f"{path}, line {row.line}: {found} where {expected} are expected. "
        "Look for a missing or stray tab, comma or semicolon, or a row that is not a pair."
    )
